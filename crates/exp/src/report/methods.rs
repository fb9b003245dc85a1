//! The methods paragraph: the settings of a study, and each departure from fastText.

use indexmap::{IndexMap, IndexSet};

use crate::config::Config;
use crate::config::keys::Stage;

/// Where our defaults are not fastText's. Its other defaults equal ours.
const FASTTEXT: [(&str, &str); 6] = [
    ("corpus.tokenizer", "whitespace"),
    ("model.noise_exponent", "0.5"),
    ("train.shuffle", "false"),
    ("train.negative_sharing", "none"),
    ("train.chunk", "1"),
    ("train.lag", "false"),
];

/// Stated whatever their values. Any other key is stated where it departs from fastText.
const ALWAYS: [&str; 14] = [
    "corpus.source",
    "vocab.min_count",
    "model.architecture",
    "model.loss",
    "model.dim",
    "model.window",
    "model.negatives",
    "subword.minn",
    "subword.maxn",
    "subword.buckets",
    "train.epochs",
    "train.lr",
    "train.subsample",
    "seeds",
];

pub fn paragraph(config: &Config) -> String {
    let mut varied: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for setting in config.axes.iter().flat_map(|axis| axis.steps.iter().flatten()) {
        varied.entry(setting.key().name).or_default().insert(&setting.label);
    }
    for setting in config.variants.iter().flat_map(|variant| &variant.settings) {
        let key = setting.key().name;
        let keeps_base = config
            .variants
            .iter()
            .any(|variant| variant.settings.iter().all(|other| other.key().name != key));
        varied.entry(key).or_default().extend(
            keeps_base
                .then_some(config.base.setting(key).label.as_str())
                .into_iter()
                .chain([setting.label.as_str()]),
        );
    }
    let (mut stated, mut scoring, mut departures) = (Vec::new(), Vec::new(), Vec::new());
    for setting in config.base.iter() {
        let key = setting.key();
        let labels: Vec<&str> = varied
            .get(key.name)
            .map_or(vec![&setting.label], |labels| labels.iter().copied().collect());
        let spoken = labels.iter().map(|&label| if label.is_empty() { "none" } else { label });
        let said = format!("{} = {}", key.name, spoken.collect::<Vec<_>>().join(" or "));
        let is_default = !varied.contains_key(key.name) && setting.value == key.default;
        let theirs = FASTTEXT.iter().find(|(name, _)| *name == key.name).map(|&(_, theirs)| theirs);
        let counts = varied.contains_key(key.name)
            || ((key.applies)(&config.base) && config.states(key.name));
        match (key.stage(), theirs) {
            _ if !counts => {}
            _ if ALWAYS.contains(&key.name) => stated.push(said),
            (Stage::Evaluation, _)
                if !is_default
                    || ["eval.method", "eval.oov", "eval.top_words", "eval.fold_case"]
                        .contains(&key.name) =>
            {
                scoring.push(said)
            }
            (_, Some(theirs)) if labels != [theirs] => {
                departures.push(format!("{said} (fastText: {theirs})"))
            }
            (Stage::Text | Stage::Training, None) if !is_default => departures.push(said),
            _ => {}
        }
    }
    let departures = if departures.is_empty() {
        String::new()
    } else {
        format!("These settings depart from fastText: {}. ", departures.join("; "))
    };
    format!(
        "Vectors were trained with Subword Lab, with {}. {departures}A chunk of 0 is the automatic length, which runs.csv \
         records, and windows share no negatives at a rate above 0.15. Unlike fastText, the trainer has no end-of-line token, makes exact passes over the text, measures \
         frequencies among the words that it keeps, skips a negative that equals the target, and saturates the sigmoid \
         at ±6 rather than ±8. Scores use {}.",
        stated.join("; "),
        scoring.join("; "),
    )
}
