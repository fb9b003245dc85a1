//! Checked values, and where each came from.

use std::fmt;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use toml::Value;

use super::key::Key;
use super::keys::KEYS;
use super::kind::Kind;
use super::reference;
use crate::guard::real_path;
use crate::{Error, Result, catalogue};

/// A line of a config file, or an argument.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Empty for a default.
    pub name: String,
    pub excerpt: Option<String>,
    /// What paths are relative to.
    pub folder: PathBuf,
}

impl Place {
    pub fn error(&self, problem: impl fmt::Display) -> Error {
        self.locate(Error::invalid(problem))
    }

    /// The error, with this place before it and its line after it.
    pub fn locate(&self, error: Error) -> Error {
        let excerpt = self.excerpt.as_ref().map(|line| format!("\n    {line}")).unwrap_or_default();
        let separator = if self.name.is_empty() { "" } else { ": " };
        Error::new(error.kind(), format!("{}{separator}{error}{excerpt}", self.name))
    }
}

/// One key with a value of its kind.
#[derive(Debug)]
pub struct Setting {
    index: usize,
    pub value: Value,
    /// The value as tables show it.
    pub label: String,
    pub place: Place,
}

pub fn label(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(label).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

impl Setting {
    pub fn new(name: &str, value: &Value, place: &Place) -> Result<Arc<Self>> {
        let index =
            reference::position(name).ok_or_else(|| place.error(reference::unknown_key(name)))?;
        let kind = &KEYS[index].kind;
        let value = kind.accept(value).ok_or_else(|| {
            place.error(format!("{name} is {value}, but must be {}", kind.describe()))
        })?;
        Ok(Arc::new(Self { index, label: label(&value), value, place: place.clone() }))
    }

    pub fn key(&self) -> &'static Key {
        &KEYS[self.index]
    }

    /// Whether a file or an argument gave the value.
    pub fn is_set(&self) -> bool {
        !self.place.name.is_empty()
    }

    pub fn is_default(&self) -> bool {
        self.value == self.key().default
    }

    /// The same key and place with another value of its kind.
    pub fn with_value(&self, value: Value) -> Arc<Self> {
        Arc::new(Self { index: self.index, label: label(&value), value, place: self.place.clone() })
    }

    /// The files, folders and catalogue names that the value gives, as they were typed.
    pub fn data_names(&self) -> impl Iterator<Item = &str> {
        let named = if self.key().kind.names_data() { items(&self.value) } else { &[] };
        named.iter().filter_map(Value::as_str).filter(|name| !name.is_empty())
    }

    /// Whether one of [`Self::data_names`] is a path, rather than a name of the catalogue.
    pub fn is_path(&self, name: &str) -> bool {
        !(matches!(self.key().kind.item(), Kind::Data) && catalogue::is_name(name))
    }

    /// The value with each of its paths respelled.
    pub fn with_paths(&self, mut respell: impl FnMut(&str) -> String) -> Value {
        let mut item = |item: &Value| match item.as_str() {
            Some(name)
                if self.key().kind.names_data() && !name.is_empty() && self.is_path(name) =>
            {
                respell(name).into()
            }
            _ => item.clone(),
        };
        match &self.value {
            Value::Array(items) => Value::Array(items.iter().map(item).collect()),
            lone => item(lone),
        }
    }

    /// The value as a config file in `folder` would have to give it.
    pub fn seen_from(&self, folder: &Path) -> Value {
        self.with_paths(|path| rebase(path, &self.place.folder, folder))
    }
}

/// A lone value counts as a list of one.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A path typed in the folder `from`, as it is reached from the folder `to`.
pub fn rebase(typed: &str, from: &Path, to: &Path) -> String {
    let real = |folder: &Path| real_path(&Path::new(".").join(folder));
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
                Setting::new(&key.name, &key.default, &Place::default())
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

    pub fn iter(&self) -> std::slice::Iter<'_, Arc<Setting>> {
        self.0.iter()
    }

    /// What these values hold for the key of `other`.
    pub fn of_same_key(&self, other: &Setting) -> &Arc<Setting> {
        &self.0[other.index]
    }
}
