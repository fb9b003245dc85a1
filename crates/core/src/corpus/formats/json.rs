//! A JSON object on each line.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use serde_json::value::RawValue;

use super::{Layout, Record, Records};
use crate::files::Input;
use crate::{Error, Result};

pub(super) type Object<'a> = BTreeMap<String, &'a RawValue>;

/// The first line may be cut short.
pub(super) fn is_start(start: &[u8]) -> bool {
    let opens =
        start.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
    let first = serde_json::Deserializer::from_slice(start).into_iter::<Object>().next();
    opens && first.is_some_and(|first| first.map_or_else(|error| error.is_eof(), |_| true))
}

/// The strings of a value: itself, or the items of a list. `None` for an object.
fn strings(value: &RawValue) -> Option<Vec<BString>> {
    let json = value.get();
    match json.as_bytes().first()? {
        // As bytes, so that half of a surrogate pair does not end the run.
        b'"' => serde_json::from_str(json).ok().map(|text| vec![text]),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            let flat = items
                .into_iter()
                .map(|item| strings(item).filter(|_| !item.get().starts_with('[')));
            Some(flat.collect::<Option<Vec<_>>>()?.concat())
        }
        b'{' => None,
        b'n' => Some(Vec::new()),
        _ => Some(vec![json.into()]),
    }
}

pub(super) struct JsonLines(pub Layout);

impl Records for JsonLines {
    fn next(&mut self, input: &mut Input, record: &mut Record) -> Result<bool> {
        let name = input.name;
        while let Some((number, line)) = input.next_line()? {
            if line.trim_ascii().is_empty() {
                continue;
            }
            let line = line.to_str_lossy();
            let object: Object = serde_json::from_str(&line).map_err(|error| {
                let problem = format!(
                    "expected one JSON object a line, and column {} does not fit; `jq -c '.[]'` makes lines of a list",
                    error.column()
                );
                Error::at_line(name, number, problem)
            })?;
            let field = |key: &String| {
                object.get(key).and_then(|value| strings(value)).ok_or_else(|| {
                    Error::UnclearField {
                        place: format!("{}:{number}", name.display()),
                        doubt: format!("there is no text under `{key}`"),
                        choices: object.keys().cloned().collect(),
                    }
                })
            };
            record.text = bstr::join(" ", field(&self.0.field)?);
            for key in &self.0.label_fields {
                field(key)?.iter().for_each(|label| record.add_label(label));
            }
            if record.labels.is_empty() && !self.0.label_fields.is_empty() {
                return Err(Error::at_line(
                    name,
                    number,
                    "this record has no label; give it one or remove it",
                ));
            }
            return Ok(true);
        }
        Ok(false)
    }
}
