//! TOML files and `--set` arguments, as flat lists of dotted names and values.

use std::path::Path;

use anyhow::{Result, anyhow};
use embed_core::files::read_text_file;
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

/// The file's entries, in the order in which it gives them.
pub fn file(path: &Path) -> Result<Vec<Entry>> {
    let text = read_text_file(path)?;
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let lines: Vec<&str> = text.lines().collect();
    let origin_at = |offset: usize| {
        let line = line_ends.partition_point(|&end| end < offset);
        Origin {
            place: format!("{}:{}", path.display(), line + 1),
            excerpt: lines.get(line).map(|line| line.chars().take(160).collect()),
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
