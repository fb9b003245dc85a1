//! TOML files and `--set` arguments, as flat lists of dotted names and values.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, anyhow};
use embed_core::{Error, files};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Value;
use toml::de::{DeTable, DeValue};

use super::keys::{self, KEYS};
use super::values::Origin;

pub struct Entry {
    /// The keys from the top of the file down to the value.
    pub path: Vec<String>,
    pub value: Value,
    pub origin: Origin,
}

/// The text of a small file that a user typed.
pub fn read_typed(path: &Path) -> Result<String> {
    let bytes = files::read_text(path, File::open(path).map_err(Error::io(path))?)?;
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + error.as_bytes()[..error.utf8_error().valid_up_to()]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        Error::at_line(path, line, "this is not UTF-8; save the file as UTF-8").into()
    })
}

/// The file's entries, in the order in which it gives them.
pub fn file(path: &Path) -> Result<Vec<Entry>> {
    let text = read_typed(path)?;
    let origin_at = |offset: usize| {
        let line = text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count();
        Origin {
            place: format!("{}:{}", path.display(), line + 1),
            excerpt: text.lines().nth(line).map(|line| line.chars().take(160).collect()),
            folder: path.parent().unwrap_or(path).to_owned(),
        }
    };
    let table = DeTable::parse(&text).map_err(|error| {
        origin_at(error.span().map_or(0, |span| span.start)).error(error.message())
    })?;
    let mut entries = Vec::new();
    flatten(table.into_inner(), &[], &origin_at, &mut entries)?;
    Ok(entries)
}

fn flatten(
    table: DeTable,
    above: &[String],
    origin_at: &dyn Fn(usize) -> Origin,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    for (key, value) in table {
        let origin = origin_at(key.span().start);
        let path = [above, &[key.into_inner().into_owned()]].concat();
        match value.get_ref() {
            DeValue::Table(table) if !table.is_empty() => {
                flatten(table.clone(), &path, origin_at, entries)?
            }
            _ => {
                let value = Value::deserialize(value.into_deserializer())
                    .map_err(|error| origin.error(error.message()))?;
                entries.push(Entry { path, value, origin });
            }
        }
    }
    Ok(())
}

/// `KEY=VALUE`. Text needs no quotes, since shells tend to remove them.
pub fn argument(argument: &str) -> Result<Entry> {
    let (name, text) = argument.split_once('=').ok_or_else(|| {
        anyhow!("--set {argument}: expected KEY=VALUE, as in --set model.dim=300")
    })?;
    let (name, text) = (name.trim().replace('"', ""), text.trim());
    let is_textual = keys::find(&name).is_ok_and(|index| KEYS[index].kind.is_textual());
    let lone = |text: &str| {
        let parsed = text
            .trim()
            .parse::<Value>()
            .ok()
            .filter(|value| !is_textual || value.is_str() || value.is_array());
        parsed.unwrap_or_else(|| text.trim().into())
    };
    let value = match (lone(text), text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))) {
        (Value::String(_), Some(items)) => Value::Array(items.split(',').map(lone).collect()),
        (value, _) => value,
    };
    let origin = Origin { place: format!("--set {argument}"), ..Origin::default() };
    Ok(Entry { path: name.split('.').map(str::to_owned).collect(), value, origin })
}
