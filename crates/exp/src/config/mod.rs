//! A config as its files and arguments describe it: checked values, and the shape of the study.

mod key;
mod keys;
mod kind;
mod parse;
mod record;
mod reference;
mod schema;
mod values;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::Value;

use crate::Result;
pub use key::{DataName, KeyType, Keyed, Reach, Stage};
use keys::KEYS;
pub use keys::{AxisScale, FigureKind, Items, Keys, UnitKind, Width};
pub use kind::Kind;
use parse::Assignment;
pub use reference::reference;
pub use schema::schema;
use values::items;
pub use values::{Place, Setting, Values, rebase};

const MAX_EXTENDS: usize = 32;

/// Keys that take their values together, one step at a time.
#[derive(Clone, Debug)]
pub struct Axis {
    pub steps: Vec<Vec<Arc<Setting>>>,
}

impl Axis {
    pub fn names(&self) -> Vec<&'static str> {
        self.steps[0].iter().map(|setting| setting.key().name.as_str()).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub settings: Vec<Arc<Setting>>,
}

/// Models trained elsewhere, one file for each run.
#[derive(Clone, Debug)]
pub struct Outside {
    pub name: String,
    pub files: Vec<String>,
    pub place: Place,
}

/// A point is left out if, for each inner list, it has one of its settings.
pub type Exclusion = Vec<Vec<Arc<Setting>>>;

/// One model or a study. Every key has a default, and later settings win over earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(crate) base: Values,
    pub(crate) axes: Vec<Axis>,
    pub(crate) variants: Vec<Variant>,
    pub(crate) exclusions: Vec<Exclusion>,
    pub(crate) outside: Vec<Outside>,
    /// What reports call keys, values, variants, benchmarks, sections and metrics.
    pub(crate) labels: indexmap::IndexMap<String, String>,
}

impl Config {
    /// Reads a TOML file, after those that it extends.
    pub fn load(file: &Path) -> Result<Self> {
        let mut config = Self::default();
        config.add_file(file, &mut Vec::new())?;
        Ok(config)
    }

    /// The same of TOML in memory, whose paths start from `folder`.
    pub fn from_toml(text: &str, folder: &Path) -> Result<Self> {
        let mut config = Self::default();
        config.add_all(parse::text(text, "config", folder)?, &mut Vec::new())?;
        Ok(config)
    }

    /// Sets a key by its dotted name, which may start with `sweep.`, `variants.NAME.` or
    /// `outside.`. Paths start from the working folder.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let place = Place { name: name.to_owned(), ..Place::default() };
        self.add(Assignment {
            path: name.split('.').map(str::to_owned).collect(),
            value: value.into(),
            place,
        })
    }

    /// Sets all that a file with this content would. Its top keys may be dotted, and its paths
    /// start from the working folder.
    pub fn with_table(mut self, table: toml::Table) -> Result<Self> {
        fn flatten(path: Vec<String>, value: Value, all: &mut Vec<Assignment>) {
            match value {
                Value::Table(table) if !table.is_empty() => {
                    for (key, value) in table {
                        flatten([path.clone(), vec![key]].concat(), value, all);
                    }
                }
                value => all.push(Assignment {
                    place: Place { name: path.join("."), ..Place::default() },
                    path,
                    value,
                }),
            }
        }
        let mut all = Vec::new();
        for (key, value) in table {
            flatten(key.split('.').map(str::to_owned).collect(), value, &mut all);
        }
        self.add_all(all, &mut Vec::new())?;
        Ok(self)
    }

    /// Sets each `KEY=VALUE`, as typed after `--set`.
    pub fn with_arguments(mut self, arguments: &[String]) -> Result<Self> {
        for argument in arguments {
            self.add(parse::argument(argument)?)?;
        }
        Ok(self)
    }

    /// The same for a finished study, where only its look can change.
    pub(crate) fn restyled(self, arguments: &[String]) -> Result<Self> {
        let keys = self.keys();
        for argument in arguments {
            let Assignment { path, place, .. } = parse::argument(argument)?;
            let name = path.join(".");
            let is_look = ["plot", "labels"].contains(&path[0].as_str())
                || name == keys.study.question.name();
            if !is_look || name == keys.plot.words.name() {
                return Err(place.error("a report takes study.question, [labels] and [plot] but for plot.words; for this key, run the study again"));
            }
        }
        self.with_arguments(arguments)
    }

    /// The keys outside the sweep and the variants.
    pub(crate) fn keys(&self) -> Keys {
        Keys::new(self.base.clone())
    }

    /// The keys, for a use of a finished model. One that it would ignore is refused.
    pub(crate) fn keys_within(&self, reach: Reach) -> Result<Keys> {
        let beyond =
            self.base.iter().filter(|setting| setting.is_set() && setting.key().reach > reach);
        let places = beyond.chain(self.varied()).map(|setting| &setting.place);
        if let Some(place) = places.chain(self.outside.iter().map(|outside| &outside.place)).next()
        {
            let used: Vec<&str> =
                KEYS.iter().filter(|key| key.reach <= reach).map(|key| key.name.as_str()).collect();
            return Err(place.error(format!("this command takes only {}", used.join(", "))));
        }
        Ok(self.keys())
    }

    /// The settings of the sweep and of the variants.
    pub(crate) fn varied(&self) -> impl Iterator<Item = &Arc<Setting>> {
        let steps = self.axes.iter().flat_map(|axis| &axis.steps);
        steps.chain(self.variants.iter().map(|variant| &variant.settings)).flatten()
    }

    /// Respells every path, given as typed and with the folder that it starts from.
    pub(crate) fn respell_paths(&mut self, respell: &mut dyn FnMut(&str, &Path) -> String) {
        self.change_values(|setting| {
            setting.with_paths(|path| respell(path, &setting.place.folder))
        });
        for Outside { files, place, .. } in &mut self.outside {
            files.iter_mut().for_each(|file| *file = respell(file, &place.folder));
        }
    }

    /// Gives every setting, wherever it stands, the value that `change` finds for it.
    pub(crate) fn change_values(&mut self, mut change: impl FnMut(&Setting) -> Value) {
        for setting in self.base.clone().iter() {
            self.base.set(&setting.with_value(change(setting)));
        }
        let steps = self.axes.iter_mut().flat_map(|axis| &mut axis.steps);
        let variants = self.variants.iter_mut().map(|variant| &mut variant.settings);
        for setting in steps.chain(variants).chain(self.exclusions.iter_mut().flatten()).flatten() {
            *setting = setting.with_value(change(setting));
        }
    }

    fn add_file(&mut self, file: &Path, extending: &mut Vec<PathBuf>) -> Result<()> {
        extending.push(file.canonicalize().unwrap_or(file.to_owned()));
        self.add_all(parse::file(file)?, extending)
    }

    fn add_all(&mut self, all: Vec<Assignment>, extending: &mut Vec<PathBuf>) -> Result<()> {
        let (parents, mut entries): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|entry| entry.path == ["extends"]);
        for Assignment { value, place, .. } in parents {
            let parent = place
                .folder
                .join(value.as_str().ok_or_else(|| place.error("extends must be one path"))?);
            let real = parent
                .canonicalize()
                .map_err(|cause| place.error(format!("{}: {cause}", parent.display())))?;
            if extending.contains(&real) {
                return Err(place.error("extends leads in a cycle; remove one of its steps"));
            }
            if extending.len() > MAX_EXTENDS {
                return Err(place.error(format!("extends may go {MAX_EXTENDS} files deep")));
            }
            self.add_file(&parent, extending)?;
        }
        // Within one file a sweep wins over a plain value.
        entries.sort_by_key(|entry| entry.path[0].starts_with("sweep"));
        entries.into_iter().try_for_each(|entry| self.add(entry))
    }

    fn add(&mut self, Assignment { path, value, place }: Assignment) -> Result<()> {
        let is_empty = value.as_table().is_some_and(toml::Table::is_empty);
        let is_section = |name: &str| {
            ["sweep", "variants", "outside", "labels"].contains(&name)
                || KEYS.iter().any(|key| key.name.split('.').next() == Some(name))
        };
        match (path[0].as_str(), &path[1..]) {
            (section, []) if is_empty && is_section(section) => {}
            ("sweep", names @ [_, ..]) => self.add_axis(&names.join("."), &value, &place)?,
            ("variants", [name, key @ ..]) => {
                let index = self
                    .variants
                    .iter()
                    .rposition(|variant| variant.name == *name)
                    .unwrap_or(self.variants.len());
                if index == self.variants.len() {
                    self.variants.push(Variant { name: name.clone(), settings: Vec::new() });
                }
                if !(key.is_empty() && is_empty) {
                    let setting = varying(&key.join("."), &value, &place)?;
                    self.variants[index]
                        .settings
                        .retain(|earlier| earlier.key().name != setting.key().name);
                    self.variants[index].settings.push(setting);
                }
            }
            ("outside", [name]) => {
                let files: Option<Vec<String>> =
                    items(&value).iter().map(|file| file.as_str().map(str::to_owned)).collect();
                let files = files.ok_or_else(|| {
                    place.error("an outside model is a path, or a list with a path for each run")
                })?;
                self.outside.retain(|earlier| earlier.name != *name);
                self.outside.push(Outside { name: name.clone(), files, place });
            }
            ("labels", names @ [_, ..]) => {
                let label =
                    value.as_str().ok_or_else(|| place.error("a label is text in quotes"))?;
                self.labels.insert(names.join("."), label.into());
            }
            ("exclude", []) => {
                for rule in items(&value) {
                    let mut exclusion = Vec::new();
                    add_conditions(rule, "", &place, &mut exclusion)?;
                    self.exclusions.push(exclusion);
                }
            }
            ("sweep" | "variants" | "outside" | "labels" | "exclude" | "extends", _) => {
                return Err(place.error("expected [sweep], [variants.NAME], [outside], [labels] or [[exclude]] with keys below, or extends at the top of a file"));
            }
            _ => {
                let setting = Setting::new(&path.join("."), &value, &place)?;
                self.stop_sweeping(&setting.key().name);
                self.base.set(&setting);
            }
        }
        Ok(())
    }

    /// `names` is a key, or several keys joined by commas.
    fn add_axis(&mut self, names: &str, value: &Value, place: &Place) -> Result<()> {
        let names: Vec<&str> = names.split(',').map(str::trim).collect();
        let mut axis = Axis { steps: Vec::new() };
        let mut seen = HashSet::new();
        for step in items(value) {
            let values = if names.len() == 1 { std::slice::from_ref(step) } else { items(step) };
            if values.len() != names.len() {
                return Err(place.error(format!(
                    "each step needs {} values, one for each key; {step} has not",
                    names.len()
                )));
            }
            let settings: Vec<_> = names
                .iter()
                .zip(values)
                .map(|(name, value)| varying(name, value, place))
                .collect::<Result<_>>()?;
            if !seen
                .insert(settings.iter().map(|setting| setting.label.clone()).collect::<Vec<_>>())
            {
                return Err(place.error(format!("the sweep lists {step} twice")));
            }
            axis.steps.push(settings);
        }
        if axis.steps.is_empty() {
            return Err(place.error("a sweep needs at least one value"));
        }
        names.iter().for_each(|name| self.stop_sweeping(name));
        self.axes.push(axis);
        Ok(())
    }

    fn stop_sweeping(&mut self, name: &str) {
        for axis in self.axes.iter_mut().filter(|axis| axis.names().contains(&name)) {
            axis.steps
                .iter_mut()
                .for_each(|step| step.retain(|setting| setting.key().name != name));
            let mut seen = HashSet::new();
            axis.steps.retain(|step| {
                seen.insert(step.iter().map(|setting| setting.label.clone()).collect::<Vec<_>>())
            });
        }
        self.axes.retain(|axis| !axis.steps[0].is_empty());
    }
}

/// A setting that may differ between the trials of a run.
fn varying(name: &str, value: &Value, place: &Place) -> Result<Arc<Setting>> {
    let setting = Setting::new(name, value, place)?;
    if setting.key().stage == Stage::Run {
        return Err(place.error(format!(
            "{name} holds for the whole run; set it outside the sweep and the variants"
        )));
    }
    Ok(setting)
}

fn add_conditions(
    value: &Value,
    name: &str,
    place: &Place,
    exclusion: &mut Exclusion,
) -> Result<()> {
    match value.as_table() {
        Some(table) if !table.is_empty() => table.iter().try_for_each(|(key, value)| {
            add_conditions(value, format!("{name}.{key}").trim_start_matches('.'), place, exclusion)
        }),
        _ => items(value)
            .iter()
            .map(|value| varying(name, value, place))
            .collect::<Result<_>>()
            .map(|any| exclusion.push(any)),
    }
}
