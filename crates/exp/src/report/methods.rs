//! The methods paragraph: the settings of a study, and each departure from fastText.

use indexmap::{IndexMap, IndexSet};

use crate::config::{Config, Keys, Stage};

/// Where our defaults are not fastText's. Its other defaults equal ours.
fn fasttext_values(keys: &Keys) -> [(&'static str, &'static str); 6] {
    [
        (keys.corpus.tokenizer.name(), "whitespace"),
        (keys.model.noise_exponent.name(), "0.5"),
        (keys.train.shuffle.name(), "false"),
        (keys.train.negative_sharing.name(), "none"),
        (keys.train.chunk.name(), "1"),
        (keys.train.lag.name(), "false"),
    ]
}

/// Stated whatever their values. Any other key is stated where it departs from fastText.
fn always_stated(keys: &Keys) -> [&'static str; 18] {
    let Keys { top, corpus, vocab, model, subword, train, eval, .. } = keys;
    [
        corpus.source.name(),
        vocab.min_count.name(),
        model.architecture.name(),
        model.loss.name(),
        model.dim.name(),
        model.window.name(),
        model.negatives.name(),
        subword.minn.name(),
        subword.maxn.name(),
        subword.buckets.name(),
        train.epochs.name(),
        train.lr.name(),
        train.subsample.name(),
        top.seeds.name(),
        eval.method.name(),
        eval.oov.name(),
        eval.top_words.name(),
        eval.fold_case.name(),
    ]
}

pub fn paragraph(config: &Config) -> String {
    let mut varied: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for setting in config.axes.iter().flat_map(|axis| axis.steps.iter().flatten()) {
        varied.entry(&setting.key().name).or_default().insert(&setting.label);
    }
    for setting in config.variants.iter().flat_map(|variant| &variant.settings) {
        let key = setting.key().name.as_str();
        let keeps_base = config
            .variants
            .iter()
            .any(|variant| variant.settings.iter().all(|other| other.key().name != key));
        varied.entry(key).or_default().extend(
            keeps_base
                .then_some(config.base.of_same_key(setting).label.as_str())
                .into_iter()
                .chain([setting.label.as_str()]),
        );
    }
    let (mut stated, mut scoring, mut departures) = (Vec::new(), Vec::new(), Vec::new());
    let keys = config.keys();
    let (always, of_fasttext) = (always_stated(&keys), fasttext_values(&keys));
    for setting in config.base.iter() {
        let (key, name) = (setting.key(), setting.key().name.as_str());
        let counts = (key.applies)(&keys) && config.states(setting);
        if !counts && !varied.contains_key(name) {
            continue;
        }
        let labels: Vec<&str> = varied
            .get(name)
            .map_or(vec![&setting.label], |labels| labels.iter().copied().collect());
        let spoken = labels.iter().map(|&label| if label.is_empty() { "none" } else { label });
        let said = format!("{name} = {}", spoken.collect::<Vec<_>>().join(" or "));
        let is_default = !varied.contains_key(name) && setting.is_default();
        let theirs =
            of_fasttext.iter().find(|(known, _)| *known == name).map(|&(_, theirs)| theirs);
        match (key.stage, theirs) {
            (Stage::Evaluation, _) if !is_default || always.contains(&name) => scoring.push(said),
            _ if always.contains(&name) => stated.push(said),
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
