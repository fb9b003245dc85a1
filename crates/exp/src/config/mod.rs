//! A config as its files and arguments describe it: checked values, and the shape of the study.

pub mod keys;
mod kind;
mod parse;
mod record;
pub mod schema;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use toml::Value;

use keys::{KEYS, Stage};
use parse::Entry;
pub use values::{Origin, Setting, Values};

const MAX_EXTENDS: usize = 32;

/// Keys that take their values together, one step at a time.
#[derive(Clone, Debug)]
pub struct Axis {
    pub steps: Vec<Vec<Arc<Setting>>>,
}

impl Axis {
    pub fn names(&self) -> Vec<&'static str> {
        self.steps[0].iter().map(|setting| setting.key().name).collect()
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
    pub origin: Origin,
}

/// A point is left out if, for each inner list, it has one of its settings.
pub type Exclusion = Vec<Vec<Arc<Setting>>>;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub base: Values,
    pub axes: Vec<Axis>,
    pub variants: Vec<Variant>,
    pub exclusions: Vec<Exclusion>,
    pub outside: Vec<Outside>,
}

impl Config {
    /// Later layers win: the files that it extends, the file itself, then each `KEY=VALUE`.
    pub fn load(file: Option<&Path>, arguments: &[String]) -> Result<Self> {
        let mut config = Self::default();
        if let Some(file) = file {
            config.add_file(file, &mut Vec::new())?;
        }
        for argument in arguments {
            config.add(parse::argument(argument)?)?;
        }
        Ok(config)
    }

    fn add_file(&mut self, file: &Path, extending: &mut Vec<PathBuf>) -> Result<()> {
        let (parents, mut entries): (Vec<_>, Vec<_>) =
            parse::file(file)?.into_iter().partition(|entry| entry.path == ["extends"]);
        extending.push(file.canonicalize().unwrap_or(file.to_owned()));
        for Entry { value, origin, .. } in parents {
            let parent = origin
                .folder
                .join(value.as_str().ok_or_else(|| origin.error("extends must be one path"))?);
            let real = parent
                .canonicalize()
                .map_err(|cause| origin.error(format!("{}: {cause}", parent.display())))?;
            if extending.contains(&real) {
                return Err(origin.error("extends leads in a cycle; remove one of its steps"));
            }
            if extending.len() > MAX_EXTENDS {
                return Err(origin.error(format!("extends may go {MAX_EXTENDS} files deep")));
            }
            self.add_file(&parent, extending)?;
        }
        // Within one file a sweep wins over a plain value.
        entries.sort_by_key(|entry| entry.path[0].starts_with("sweep"));
        entries.into_iter().try_for_each(|entry| self.add(entry))
    }

    fn add(&mut self, Entry { path, value, origin }: Entry) -> Result<()> {
        let is_empty = value.as_table().is_some_and(toml::Table::is_empty);
        let is_section = |name: &str| {
            ["sweep", "variants", "outside"].contains(&name)
                || KEYS.iter().any(|key| key.name.split('.').next() == Some(name))
        };
        match (path[0].as_str(), &path[1..]) {
            (section, []) if is_empty && is_section(section) => {}
            ("sweep", names @ [_, ..]) => self.add_axis(&names.join("."), &value, &origin)?,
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
                    let setting = varying(&key.join("."), &value, &origin)?;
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
                    origin.error("an outside model is a path, or a list with a path for each run")
                })?;
                self.outside.retain(|earlier| earlier.name != *name);
                self.outside.push(Outside { name: name.clone(), files, origin });
            }
            ("exclude", []) => {
                for rule in items(&value) {
                    let mut exclusion = Vec::new();
                    add_conditions(rule, "", &origin, &mut exclusion)?;
                    self.exclusions.push(exclusion);
                }
            }
            ("sweep" | "variants" | "outside" | "exclude" | "extends", _) => {
                return Err(origin.error("expected [sweep], [variants.NAME], [outside] or [[exclude]] with keys below, or extends at the top of a file"));
            }
            _ => {
                let setting = Setting::new(&path.join("."), &value, &origin)?;
                self.stop_sweeping(setting.key().name);
                self.base.set(&setting);
            }
        }
        Ok(())
    }

    /// `names` is a key, or several keys joined by commas.
    fn add_axis(&mut self, names: &str, value: &Value, origin: &Origin) -> Result<()> {
        let names: Vec<&str> = names.split(',').map(str::trim).collect();
        let mut axis = Axis { steps: Vec::new() };
        let mut seen = std::collections::HashSet::new();
        for step in items(value) {
            let values = if names.len() == 1 { std::slice::from_ref(step) } else { items(step) };
            if values.len() != names.len() {
                return Err(origin.error(format!(
                    "each step needs {} values, one for each key; {step} has not",
                    names.len()
                )));
            }
            let settings: Vec<_> = names
                .iter()
                .zip(values)
                .map(|(name, value)| varying(name, value, origin))
                .collect::<Result<_>>()?;
            if !seen
                .insert(settings.iter().map(|setting| setting.label.clone()).collect::<Vec<_>>())
            {
                return Err(origin.error(format!("the sweep lists {step} twice")));
            }
            axis.steps.push(settings);
        }
        if axis.steps.is_empty() {
            return Err(origin.error("a sweep needs at least one value"));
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
            let mut seen = std::collections::HashSet::new();
            axis.steps.retain(|step| {
                seen.insert(step.iter().map(|setting| setting.label.clone()).collect::<Vec<_>>())
            });
        }
        self.axes.retain(|axis| !axis.steps[0].is_empty());
    }

    /// The values of `--set` arguments, for a command that reads only the `used` keys.
    pub fn of_arguments(arguments: &[String], used: &[&str]) -> Result<Values> {
        let mut values = Values::default();
        for argument in arguments {
            let Entry { path, value, origin } = parse::argument(argument)?;
            let setting = Setting::new(&path.join("."), &value, &origin)?;
            if !used.contains(&setting.key().name) {
                return Err(origin.error(format!("this command takes only {}", used.join(", "))));
            }
            values.set(&setting);
        }
        Ok(values)
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A setting that may differ between the trials of a run.
fn varying(name: &str, value: &Value, origin: &Origin) -> Result<Arc<Setting>> {
    let setting = Setting::new(name, value, origin)?;
    if setting.key().stage() == Stage::Run {
        return Err(origin.error(format!(
            "{name} holds for the whole run; set it outside the sweep and the variants"
        )));
    }
    Ok(setting)
}

fn add_conditions(
    value: &Value,
    name: &str,
    origin: &Origin,
    exclusion: &mut Exclusion,
) -> Result<()> {
    match value.as_table() {
        Some(table) if !table.is_empty() => table.iter().try_for_each(|(key, value)| {
            add_conditions(
                value,
                format!("{name}.{key}").trim_start_matches('.'),
                origin,
                exclusion,
            )
        }),
        _ => items(value)
            .iter()
            .map(|value| varying(name, value, origin))
            .collect::<Result<_>>()
            .map(|any| exclusion.push(any)),
    }
}
