//! The keys as a JSON Schema, by which editors complete and check configs.

use serde_json::{Value, json};

use super::key::{Key, Stage};
use super::keys::KEYS;
use super::kind::Kind;

fn one_or_several(one: Value) -> Value {
    json!({ "anyOf": [one, { "type": "array", "items": one }] })
}

fn of_kind(kind: &Kind) -> Value {
    match kind {
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Whole(min, i64::MAX) => json!({ "type": "integer", "minimum": min }),
        Kind::Whole(min, max) => json!({ "type": "integer", "minimum": min, "maximum": max }),
        Kind::Number(min, max) => json!({ "type": "number", "minimum": min, "maximum": max }),
        Kind::Choice(names) => json!({ "enum": names }),
        Kind::Text | Kind::Path | Kind::Model | Kind::Data => json!({ "type": "string" }),
        Kind::List(item) => one_or_several(of_kind(item)),
    }
}

/// A table that takes each key in its section or by its quoted name, and nothing else.
fn table<'a>(keys: impl Iterator<Item = &'a Key>, shape: fn(Value) -> Value) -> Value {
    let closed = || json!({ "type": "object", "additionalProperties": false, "properties": {} });
    let mut table = closed();
    for key in keys {
        let value = shape(json!({ "$ref": format!("#/definitions/{}", key.name) }));
        if let Some((section, name)) = key.name.split_once('.') {
            let section = &mut table["properties"][section];
            if section.is_null() {
                *section = closed();
            }
            section["properties"][name] = value.clone();
        }
        table["properties"][&key.name] = value;
    }
    table
}

/// The JSON Schema of configs. It is on one line, since nobody reads or edits it.
pub fn schema() -> String {
    let varying = || KEYS.iter().filter(|key| key.stage != Stage::Run);
    let mut schema = table(KEYS.iter(), |value| value);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "Subword Lab config".into();
    for key in KEYS.iter() {
        let definition = &mut schema["definitions"][&key.name];
        *definition = of_kind(&key.kind);
        (definition["description"], definition["default"]) =
            (key.help.as_str().into(), json!(key.default));
    }

    let mut sweep = table(varying(), one_or_several);
    sweep["patternProperties"] = json!({ ",": { "type": "array", "items": { "type": "array" } } });
    let by_name = |each: Value| json!({ "type": "object", "additionalProperties": each });
    let path = json!({ "type": "string" });
    for (name, mut value, help) in [
        ("extends", path.clone(), "A config to start from."),
        (
            "labels",
            json!({ "type": "object" }),
            "What reports call keys, values, variants and benchmarks.",
        ),
        ("sweep", sweep, "Keys with the values to try. Keys joined by commas vary together."),
        ("variants", by_name(table(varying(), |value| value)), "Named sets of keys to compare."),
        (
            "exclude",
            one_or_several(table(varying(), one_or_several)),
            "Leaves out the points that meet all of these.",
        ),
        (
            "outside",
            by_name(one_or_several(path)),
            "Models trained elsewhere, with a file for each run.",
        ),
    ] {
        value["description"] = help.into();
        schema["properties"][name] = value;
    }
    format!("{schema}\n")
}
