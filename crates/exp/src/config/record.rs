//! A config written out in full, as the record that a results folder is repeated from.

use std::path::Path;
use std::sync::Arc;

use toml::{Table, Value};

use super::keys::INHERITED;
use super::values::rebase;
use super::{Config, Setting};

impl Config {
    /// False for an unset key whose value follows from the number of trials or from `train.init`.
    pub fn states(&self, name: &str) -> bool {
        let varied = self
            .axes
            .iter()
            .flat_map(|axis| &axis.steps)
            .chain(self.variants.iter().map(|variant| &variant.settings))
            .flatten();
        let has_init = || {
            self.base
                .iter()
                .chain(varied)
                .any(|setting| setting.key().name == "train.init" && !setting.label.is_empty())
        };
        self.base.is_set(name)
            || !(name == "output.keep_models" || (INHERITED.contains(&name) && has_init()))
    }

    /// A config file for `folder` that depends on no other file and on no default.
    pub fn record(&self, folder: &Path) -> String {
        let values = |settings: &[Arc<Setting>]| {
            settings.iter().map(|setting| setting.seen_from(folder)).collect::<Vec<_>>()
        };
        let mut top = Table::new();
        for setting in self.base.iter().filter(|setting| self.states(setting.key().name)) {
            match setting.key().name.split_once('.') {
                Some((section, name)) => {
                    section_of(&mut top, section).insert(name.into(), setting.seen_from(folder))
                }
                None => top.insert(setting.key().name.into(), setting.seen_from(folder)),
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
                .map(|setting| (setting.key().name.into(), setting.seen_from(folder)));
            section_of(&mut top, "variants")
                .insert(variant.name.clone(), Value::Table(settings.collect()));
        }
        for outside in &self.outside {
            let files: Vec<String> = outside
                .files
                .iter()
                .map(|file| rebase(file, &outside.origin.folder, folder))
                .collect();
            section_of(&mut top, "outside").insert(outside.name.clone(), files.into());
        }
        if !self.exclusions.is_empty() {
            let condition = |any: &Vec<Arc<Setting>>| {
                Some((any.first()?.key().name.into(), values(any).into()))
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
