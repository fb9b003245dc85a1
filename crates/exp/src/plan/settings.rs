//! Checked config values as the libraries' typed settings.

use std::sync::Arc;

use anyhow::Result;
use subword::{LockFactor, Locks, Model, ModelSettings, Ngrams, TextSettings, TrainSettings};
use toml::Value;

use crate::config::keys::INHERITED;
use crate::config::{Setting, Values};
use crate::data::word_list;

/// Whether the n-gram range is empty, which a sweep leaves out and a single run refuses.
pub fn has_empty_ngram_range(values: &Values) -> bool {
    (1..values.get("subword.minn")).contains(&values.get::<u32>("subword.maxn"))
}

/// The values, with those that a starting model gives filled in.
pub fn inherit(values: &Values, init: &Model) -> Result<Values> {
    let mut values = values.clone();
    let origin = values.setting("train.init").origin.clone();
    let mut given: Vec<Option<Value>> = vec![Some((init.dim() as u32).into())];
    given.extend(match init.ngrams() {
        Some(ngrams) => {
            let numbers = [*ngrams.lengths().start(), *ngrams.lengths().end(), ngrams.n_buckets()]
                .map(|number| Some(number.into()));
            [
                &numbers[..],
                &[ngrams.listed_lengths().map(Value::from), Some(ngrams.is_hashed().into())],
            ]
            .concat()
        }
        // Plain vectors start a subword model only if the config asks for one.
        None => {
            vec![None, INHERITED[1..].iter().all(|key| !values.is_set(key)).then_some(0.into())]
        }
    });
    for (key, value) in INHERITED.into_iter().zip(given) {
        if let Some(value) = value.filter(|_| !values.is_set(key)) {
            values.set(&Setting::new(key, &value, &origin)?);
        }
    }
    Ok(values)
}

fn locks(values: &Values, text: &TextSettings) -> Result<Locks> {
    let factor = |key| LockFactor::new(values.get(key));
    let listed = values
        .path("locks.file")
        .map(|path| word_list::read(&path))
        .transpose()?
        .unwrap_or_default();
    let unstated = factor("locks.listed")?;
    // A lower-cased text has no `Paris` to lock. Labels keep their case.
    let spelled = |word: String| {
        if text.lowercase && !word.starts_with(Locks::LABEL) { word.to_lowercase() } else { word }
    };
    Ok(Locks {
        pretrained: factor("locks.pretrained")?,
        outputs: factor("locks.outputs")?,
        words: factor("locks.words")?,
        ngrams: factor("locks.ngrams")?,
        documents: factor("locks.documents")?,
        top: (
            values.get("locks.top_words"),
            if values.get::<u64>("locks.top_words") > 0 {
                factor("locks.top")?
            } else {
                LockFactor::FROZEN
            },
        ),
        listed: listed
            .into_iter()
            .map(|(word, factor)| (spelled(word).into_bytes(), factor.unwrap_or(unstated)))
            .collect(),
        own_row_only: values.get("locks.own_row_only"),
    })
}

pub fn model(
    values: &Values,
    text: &TextSettings,
    init: Option<Arc<Model>>,
) -> Result<ModelSettings> {
    let ngrams = values.optional("subword.maxn").map(|maxn| {
        let is_hashed = values.get("subword.hashing");
        // Trials that differ only in an idle key share a model, so it must not reach the file.
        let buckets =
            if is_hashed { values.get("subword.buckets") } else { Ngrams::default().n_buckets() };
        let listed = values.optional::<Vec<u32>>("subword.lengths");
        let ngrams = listed.map_or_else(
            || Ngrams::new(values.get("subword.minn"), maxn, buckets),
            |lengths| Ngrams::of_lengths(&lengths, buckets),
        );
        ngrams.map(|ngrams| if is_hashed { ngrams } else { ngrams.without_hashing() })
    });
    let blamed = ["subword.minn", "subword.maxn", "subword.buckets"]
        .into_iter()
        .find(|key| values.is_set(key))
        .unwrap_or("subword.minn");
    Ok(ModelSettings {
        dim: values.get("model.dim"),
        min_count: values.get("vocab.min_count"),
        max_words: values.optional("vocab.max_size"),
        ngrams: ngrams.transpose().map_err(|error| {
            values.setting(blamed).origin.error(format!("{error}; subword.maxn = 0 turns them off"))
        })?,
        init,
        warmup_epochs: values.get("train.warmup_epochs"),
        locks: locks(values, text)?,
        train: TrainSettings {
            // Each trial sets its own.
            seed: 0,
            architecture: values.get("model.architecture"),
            loss: values.get("model.loss"),
            window: values.get("model.window"),
            fixed_window: values.get("model.fixed_window"),
            negatives: values.get("model.negatives"),
            noise_exponent: values.get("model.noise_exponent"),
            cbow_hidden: values.get("model.cbow_hidden"),
            cbow_gradient: values.get("model.cbow_gradient"),
            position_weights: values.get("model.position_weights"),
            train_words: values.get("model.train_words"),
            ns_saturation: values.get("model.ns_saturation"),
            hs_saturation: values.get("model.hs_saturation"),
            epochs: values.get("train.epochs"),
            lr: values.get("train.lr"),
            min_lr: values.get("train.min_lr"),
            subsample: values.get("train.subsample"),
            shuffle: values.get("train.shuffle"),
            negative_sharing: values.get("train.negative_sharing"),
            chunk: values.optional("train.chunk"),
            lag: values.get("train.lag"),
            parallel: values.get("train.parallel"),
            instruction_set: None,
        },
    })
}

pub fn evaluation(values: &Values) -> Result<eval::Settings> {
    let candidates =
        values.path("eval.candidates").map(|path| word_list::read_words(&path)).transpose()?;
    Ok(eval::Settings {
        method: values.get("eval.method"),
        cosmul_epsilon: values.get("eval.cosmul_epsilon"),
        oov: values.get("eval.oov"),
        fold_case: values.get("eval.fold_case"),
        top_words: values.get("eval.top_words"),
        candidates,
        top_k: values.get("eval.top_k"),
        center: values.get("eval.center"),
        remove_directions: values.get("eval.remove_directions"),
        resamples: values.get("eval.resamples"),
        split: values.get("eval.split") || values.optional::<String>("study.select").is_some(),
        seed: values.get("eval.seed"),
    })
}
