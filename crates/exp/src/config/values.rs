//! Checked values, and where each came from.

use std::fmt;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use toml::Value;

use super::keys::{self, KEYS, Key};
use super::kind::Kind;
use crate::catalogue;

/// A line of a config file, or an argument.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// Empty for a default.
    pub place: String,
    pub excerpt: Option<String>,
    /// What paths are relative to.
    pub folder: PathBuf,
}

impl Origin {
    pub fn error(&self, problem: impl fmt::Display) -> anyhow::Error {
        let excerpt = self.excerpt.as_ref().map(|line| format!("\n    {line}")).unwrap_or_default();
        let separator = if self.place.is_empty() { "" } else { ": " };
        anyhow!("{}{separator}{problem}{excerpt}", self.place)
    }
}

/// One key with a value of its kind.
#[derive(Debug)]
pub struct Setting {
    index: usize,
    pub value: Value,
    /// The value as tables show it.
    pub label: String,
    pub origin: Origin,
}

pub fn label(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(label).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

impl Setting {
    pub fn new(name: &str, value: &Value, origin: &Origin) -> Result<Arc<Self>> {
        let index = keys::find(name).map_err(|problem| origin.error(problem))?;
        let kind = &KEYS[index].kind;
        let value = kind.accept(value).ok_or_else(|| {
            origin.error(format!("{name} is {value}, but must be {}", kind.describe()))
        })?;
        Ok(Arc::new(Self { index, label: label(&value), value, origin: origin.clone() }))
    }

    pub fn key(&self) -> &'static Key {
        &KEYS[self.index]
    }

    /// The value as a config file in `folder` would have to give it.
    pub fn seen_from(&self, folder: &Path) -> Value {
        self.rebased(&self.value, &self.key().kind, folder)
    }

    fn rebased(&self, value: &Value, kind: &Kind, folder: &Path) -> Value {
        match (value, kind) {
            (Value::Array(items), Kind::List(kind)) => {
                items.iter().map(|item| self.rebased(item, kind, folder)).collect::<Vec<_>>().into()
            }
            (Value::String(name), Kind::Data) if catalogue::is_name(name) => value.clone(),
            (Value::String(path), Kind::Data | Kind::Path) if !path.is_empty() => {
                rebase(path, &self.origin.folder, folder).into()
            }
            _ => value.clone(),
        }
    }
}

/// A path typed in the folder `from`, as it is reached from the folder `to`.
pub fn rebase(typed: &str, from: &Path, to: &Path) -> String {
    let real =
        |folder: &Path| Path::new(".").join(folder).canonicalize().unwrap_or(folder.to_owned());
    // Leading steps upwards are taken here, so that the result does not pass through `from`.
    let (mut from, mut typed) = (real(from), Path::new(typed));
    while let Ok(rest) = typed.strip_prefix("..")
        && from.pop()
    {
        typed = rest;
    }
    let way = pathdiff::diff_paths(from, real(to)).filter(|way| !way.as_os_str().is_empty());
    // Every system reads a forward slash, so the record can be verified on another.
    way.unwrap_or(".".into()).join(typed).to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A value for every key.
#[derive(Clone, Debug)]
pub struct Values(Vec<Arc<Setting>>);

impl Default for Values {
    fn default() -> Self {
        static DEFAULTS: LazyLock<Values> = LazyLock::new(|| {
            let default = |key: &Key| {
                Setting::new(key.name, &key.default, &Origin::default())
                    .expect("defaults are valid")
            };
            Values(KEYS.iter().map(default).collect())
        });
        DEFAULTS.clone()
    }
}

impl Values {
    pub fn set(&mut self, setting: &Arc<Setting>) {
        self.0[setting.index] = setting.clone();
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Setting>> {
        self.0.iter()
    }

    pub fn setting(&self, name: &str) -> &Arc<Setting> {
        &self.0[keys::find(name).expect("the code names only keys that exist")]
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> T {
        T::deserialize(self.setting(name).value.clone())
            .expect("values were checked against their kind")
    }

    /// `None` where the value is 0 or empty.
    pub fn optional<T: DeserializeOwned + Default + PartialEq>(&self, name: &str) -> Option<T> {
        Some(self.get(name)).filter(|value| *value != T::default())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.optional::<PathBuf>(name).map(|path| self.setting(name).origin.folder.join(path))
    }

    /// The values of the keys that `counts`, for an id. Defaults are left out, so that a release
    /// with new keys keeps the old ids, and so are names of data, which is known by its content.
    pub fn fingerprint(&self, counts: impl Fn(&Key) -> bool) -> String {
        let is_counted = |setting: &&Arc<Setting>| {
            setting.value != setting.key().default
                && !setting.key().kind.is_textual()
                && counts(setting.key())
        };
        self.iter()
            .filter(is_counted)
            .flat_map(|setting| [setting.key().name, "=", &setting.label, ";"])
            .collect()
    }

    /// Whether a file or an argument gave the value.
    pub fn is_set(&self, name: &str) -> bool {
        !self.setting(name).origin.place.is_empty()
    }
}
