//! Keys by name, and the reference page.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::key::Key;
use super::keys::KEYS;

/// What fastText and gensim call some of our keys.
const OTHER_TOOLS: [(&str, &str); 9] = [
    ("alpha", "lr"),
    ("learning_rate", "lr"),
    ("min_alpha", "min_lr"),
    ("vector_size", "dim"),
    ("size", "dim"),
    ("ws", "window"),
    ("sample", "subsample"),
    ("iter", "epochs"),
    ("input", "source"),
];

/// The key's place in [`KEYS`].
pub fn position(name: &str) -> Option<usize> {
    static PLACES: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        (0..).zip(KEYS.iter()).map(|(place, key)| (key.name.as_str(), place)).collect()
    });
    PLACES.get(name).copied()
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// The key that was probably meant, if one is close.
fn suggestion(name: &str) -> Option<&'static str> {
    const CLOSE: f64 = 0.7;
    let typed = name.to_lowercase();
    let renamed = OTHER_TOOLS.iter().find(|(theirs, _)| *theirs == last_part(&typed));
    let wanted = renamed.map_or(last_part(&typed), |(_, ours)| ours);
    let likeness = strsim::normalized_damerau_levenshtein;
    let is_close = |known: &&str| {
        likeness(last_part(known), wanted) >= CLOSE
            || (wanted.len() > 2 && last_part(known).starts_with(wanted))
    };
    let names = KEYS
        .iter()
        .map(|key| key.name.as_str())
        .chain(["extends", "sweep", "variants", "exclude", "outside"]);
    names.filter(is_close).max_by(|a, b| likeness(a, &typed).total_cmp(&likeness(b, &typed)))
}

pub fn unknown_key(name: &str) -> String {
    let guess =
        suggestion(name).map(|known| format!("did you mean `{known}`? ")).unwrap_or_default();
    format!("unknown key `{name}`; {guess}`exp keys` lists them all")
}

/// The reference of all keys, in Markdown.
pub fn reference() -> String {
    let row = |key: &Key| {
        format!("| `{}` | `{}` | {} | {} |\n", key.name, key.default, key.kind.describe(), key.help)
    };
    format!(
        "| Key | Default | Values | Meaning |\n|---|---|---|---|\n{}",
        KEYS.iter().map(row).collect::<String>()
    )
}
