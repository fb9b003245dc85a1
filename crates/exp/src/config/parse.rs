//! TOML files and `--set` arguments, as flat lists of dotted names and values.

use std::path::Path;

use embed_core::files::read_text_file;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Value;
use toml::de::{DeTable, DeValue};

use super::keys::KEYS;
use super::reference;
use super::values::Place;
use crate::{Error, Result};

pub struct Assignment {
    /// The keys from the top of the file down to the value.
    pub path: Vec<String>,
    pub value: Value,
    pub place: Place,
}

/// The file's entries, in the order in which it gives them.
pub fn file(path: &Path) -> Result<Vec<Assignment>> {
    text(&read_text_file(path)?, &path.display().to_string(), path.parent().unwrap_or(path))
}

/// The same of a text called `name`, whose paths start from `folder`.
pub fn text(text: &str, name: &str, folder: &Path) -> Result<Vec<Assignment>> {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
    let lines: Vec<&str> = text.lines().collect();
    let place_at = |offset: usize| {
        let line = line_ends.partition_point(|&end| end < offset);
        Place {
            name: format!("{name}:{}", line + 1),
            excerpt: lines.get(line).map(|line| line.chars().take(160).collect()),
            folder: folder.to_owned(),
        }
    };
    let table = DeTable::parse(text).map_err(|error| {
        place_at(error.span().map_or(0, |span| span.start)).error(error.message())
    })?;
    let mut entries = Vec::new();
    flatten(table.into_inner(), &[], &place_at, &mut entries)?;
    Ok(entries)
}

fn flatten(
    table: DeTable,
    above: &[String],
    place_at: &dyn Fn(usize) -> Place,
    entries: &mut Vec<Assignment>,
) -> Result<()> {
    for (key, value) in table {
        let place = place_at(key.span().start);
        let path = [above, &[key.into_inner().into_owned()]].concat();
        match value.get_ref() {
            DeValue::Table(table) if !table.is_empty() => {
                flatten(table.clone(), &path, place_at, entries)?
            }
            _ => {
                let value = Value::deserialize(value.into_deserializer())
                    .map_err(|error| place.error(error.message()))?;
                entries.push(Assignment { path, value, place });
            }
        }
    }
    Ok(())
}

/// `KEY=VALUE`. Text needs no quotes, since shells tend to remove them.
pub fn argument(argument: &str) -> Result<Assignment> {
    let (name, text) = argument.split_once('=').ok_or_else(|| {
        Error::invalid(format!("--set {argument}: expected KEY=VALUE, as in --set model.dim=300"))
    })?;
    let (name, text) = (name.trim().replace('"', ""), text.trim());
    let is_textual = name.starts_with("labels.")
        || reference::position(&name).is_some_and(|index| KEYS[index].kind.is_textual());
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
    let place = Place { name: format!("--set {argument}"), ..Place::default() };
    Ok(Assignment { path: name.split('.').map(str::to_owned).collect(), value, place })
}
