//! A config written out in full, as the record that a results folder is repeated from.

use std::path::Path;
use std::sync::Arc;

use toml::{Table, Value};

use super::values::rebase;
use super::{Config, Setting};

impl Config {
    /// False for an unset key whose value follows from the shape of the study or from `train.init`.
    pub(crate) fn states(&self, setting: &Setting) -> bool {
        let keys = self.keys();
        let is_start = |other: &Arc<Setting>| {
            other.key().name == keys.train.init.name() && !other.is_default()
        };
        let has_start = self.base.iter().chain(self.varied()).any(is_start);
        let follows = [keys.output.keep_models.name(), keys.study.items.name()]
            .contains(&setting.key().name.as_str())
            || (setting.key().is_inherited && has_start);
        setting.is_set() || !follows
    }

    /// A config file for `folder` that depends on no other file and on no default.
    pub(crate) fn record(&self, folder: &Path) -> String {
        let values = |settings: &[Arc<Setting>]| {
            settings.iter().map(|setting| setting.seen_from(folder)).collect::<Vec<_>>()
        };
        let mut top = Table::new();
        for setting in self.base.iter().filter(|setting| self.states(setting)) {
            match setting.key().name.split_once('.') {
                Some((section, name)) => {
                    section_of(&mut top, section).insert(name.into(), setting.seen_from(folder))
                }
                None => top.insert(setting.key().name.clone(), setting.seen_from(folder)),
            };
        }
        for axis in &self.axes {
            let step = |step: &Vec<Arc<Setting>>| {
                if step.len() == 1 { step[0].seen_from(folder) } else { values(step).into() }
            };
            section_of(&mut top, "sweep").insert(
                axis.names().join(", "),
                Value::Array(axis.steps.iter().map(step).collect()),
            );
        }
        for variant in &self.variants {
            let settings = variant
                .settings
                .iter()
                .map(|setting| (setting.key().name.clone(), setting.seen_from(folder)));
            section_of(&mut top, "variants")
                .insert(variant.name.clone(), Value::Table(settings.collect()));
        }
        for outside in &self.outside {
            let files: Vec<String> = outside
                .files
                .iter()
                .map(|file| rebase(file, &outside.place.folder, folder))
                .collect();
            section_of(&mut top, "outside").insert(outside.name.clone(), files.into());
        }
        for (name, label) in &self.labels {
            section_of(&mut top, "labels").insert(name.clone(), label.as_str().into());
        }
        if !self.exclusions.is_empty() {
            let condition = |any: &Vec<Arc<Setting>>| {
                Some((any.first()?.key().name.clone(), values(any).into()))
            };
            let rules = self
                .exclusions
                .iter()
                .map(|rule| Value::Table(rule.iter().filter_map(condition).collect()));
            top.insert("exclude".into(), Value::Array(rules.collect()));
        }
        top.to_string()
    }
}

fn section_of<'a>(top: &'a mut Table, name: &str) -> &'a mut Table {
    top.entry(name).or_insert(Table::new().into()).as_table_mut().expect("sections are tables")
}
