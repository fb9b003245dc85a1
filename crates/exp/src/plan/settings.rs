//! Keys as the settings of the trainer and of the evaluator.

use std::sync::Arc;

use subword::{
    Bpe, InferSettings, LockFactor, Locks, Model, ModelSettings, Ngrams, Segmenter, TrainSettings,
};

use crate::config::{KeyType, Keyed, Keys, UnitKind};
use crate::data::{Library, word_list};
use crate::scoring::Scoring;
use crate::{Error, Lab, Result};

/// Whether the n-gram range is empty, which a sweep leaves out and a single run refuses.
pub fn has_empty_ngram_range(keys: &Keys) -> bool {
    keys.has_ngrams() && (1..*keys.subword.minn).contains(&keys.subword.maxn)
}

/// The keys, with this one given the value unless it is set.
pub fn fill<T: KeyType>(keys: Keys, key: &Keyed<T>, value: T) -> Keys {
    if key.is_set() { keys } else { keys.with(key, value) }
}

/// The keys, with those that a starting model gives filled in.
pub fn inherit(keys: &Keys, init: &Model) -> Keys {
    let subword = &keys.subword;
    let mut filled = fill(keys.clone(), &keys.model.dim, init.dim());
    if let Some(segmenter) = init.trainable_segmenter() {
        filled = fill(filled, &subword.word_row, init.has_word_rows());
        let ngrams = match segmenter {
            Segmenter::Ngrams(ngrams) => ngrams,
            Segmenter::Bpe(bpe) => {
                return fill(
                    fill(filled, &subword.kind, UnitKind::Bpe),
                    &subword.pieces,
                    bpe.n_pieces(),
                );
            }
            Segmenter::Listed(_) => return fill(filled, &subword.kind, UnitKind::File),
        };
        filled = fill(filled, &subword.minn, *ngrams.lengths().start());
        filled = fill(filled, &subword.maxn, *ngrams.lengths().end());
        filled = fill(filled, &subword.buckets, ngrams.n_buckets());
        filled = fill(filled, &subword.lengths, ngrams.listed_lengths().unwrap_or_default());
        return fill(filled, &subword.hashing, ngrams.is_hashed());
    }
    // Plain vectors start a subword model only if the config asks for one.
    let asks = keys.values.iter().any(|setting| {
        setting.is_set()
            && setting.key().is_inherited
            && setting.key().name != keys.model.dim.name()
    });
    if asks { filled } else { fill(filled, &subword.maxn, 0) }
}

pub fn locks(keys: &Keys, lab: &Lab) -> Result<Locks> {
    let locks = &keys.locks;
    let factor = |key: &Keyed<f64>| LockFactor::new(**key as f32);
    let unstated = factor(&locks.listed)?;
    let mut listed = Vec::new();
    if let Some(path) = locks.file.path() {
        for (word, factor) in word_list::read(&path, lab)? {
            // A lower-cased text has no `Paris` to lock. Labels keep their case.
            let is_lowered = *keys.corpus.lowercase && !word.starts_with(Locks::LABEL);
            let word = if is_lowered { word.to_lowercase() } else { word };
            listed.push((word.into_bytes(), factor.unwrap_or(unstated)));
        }
    }
    Ok(Locks {
        pretrained: factor(&locks.pretrained)?,
        outputs: factor(&locks.outputs)?,
        words: factor(&locks.words)?,
        ngrams: factor(&locks.ngrams)?,
        documents: factor(&locks.documents)?,
        top: match locks.top_words.given() {
            Some(n_words) => (n_words, factor(&locks.top)?),
            None => Locks::default().top,
        },
        listed,
        own_row_only: *locks.own_row_only,
        buckets: Vec::new(),
    })
}

fn ngrams(keys: &Keys) -> Result<Option<Ngrams>> {
    let subword = &keys.subword;
    let Some(maxn) = subword.maxn.given().filter(|_| keys.has_ngrams()) else { return Ok(None) };
    // Trials that differ only in an idle key share a model, so it must not reach the file.
    let buckets = if *subword.hashing { *subword.buckets } else { Ngrams::default().n_buckets() };
    let ngrams = match subword.lengths.given() {
        Some(lengths) => Ngrams::of_lengths(&lengths, buckets),
        None => Ngrams::new(*subword.minn, maxn, buckets),
    };
    let ngrams = ngrams.map_err(|error| {
        let blamed = [&subword.minn, &subword.maxn].into_iter().find(|key| key.is_set());
        blamed
            .unwrap_or(&subword.buckets)
            .error(format!("{error}; subword.maxn = 0 turns them off"))
    })?;
    Ok(Some(if *subword.hashing { ngrams } else { ngrams.without_hashing() }))
}

/// Units other than n-grams.
fn segmenter(
    keys: &Keys,
    init: Option<&Model>,
    library: &mut Library,
) -> Result<Option<Segmenter>> {
    let subword = &keys.subword;
    match *subword.kind {
        UnitKind::Ngrams => Ok(None),
        UnitKind::Bpe => Ok(Some(Segmenter::Bpe(Bpe::new(*subword.pieces)))),
        UnitKind::File => match (subword.file.path(), init.and_then(Model::trainable_segmenter)) {
            (Some(path), _) => {
                Ok(Some(Segmenter::Listed(library.segmentation(&path, *keys.corpus.lowercase)?)))
            }
            (None, Some(listed @ Segmenter::Listed(_))) => Ok(Some(listed.clone())),
            (None, _) => Err(subword.kind.error("name the file of pieces in subword.file")),
        },
    }
}

pub fn train(keys: &Keys) -> TrainSettings {
    let Keys { model, train, .. } = keys;
    TrainSettings {
        // Each trial sets its own.
        seed: 0,
        architecture: *model.architecture,
        loss: *model.loss,
        window: *model.window,
        fixed_window: *model.fixed_window,
        negatives: *model.negatives,
        noise_exponent: *model.noise_exponent,
        cbow_hidden: *model.cbow_hidden,
        cbow_gradient: *model.cbow_gradient,
        position_weights: *model.position_weights,
        train_words: *model.train_words,
        ns_saturation: *model.ns_saturation,
        hs_saturation: *model.hs_saturation,
        epochs: *train.epochs,
        lr: *train.lr,
        min_lr: *train.min_lr,
        subsample: *train.subsample,
        shuffle: *train.shuffle,
        negative_sharing: *train.negative_sharing,
        chunk: train.chunk.given(),
        lag: *train.lag,
        parallel: *train.parallel,
        lanes: *train.lanes,
        // It follows from `train.precision`.
        half_rows: false,
        context_predicts: *model.context_predicts,
        losses_in_turn: *model.losses_in_turn,
        keep_places: *model.keep_places,
        instruction_set: None,
    }
}

pub fn model(
    keys: &Keys,
    init: Option<Arc<Model>>,
    library: &mut Library,
) -> Result<ModelSettings> {
    let settings = ModelSettings {
        dim: *keys.model.dim,
        min_count: *keys.vocab.min_count,
        max_words: keys.vocab.max_size.given(),
        ngrams: ngrams(keys)?,
        segmenter: segmenter(keys, init.as_deref(), library)?,
        word_row: *keys.subword.word_row || !keys.has_subwords(),
        init,
        warmup_epochs: *keys.train.warmup_epochs,
        locks: locks(keys, &library.lab)?,
        precision: *keys.train.precision,
        train: train(keys),
    };
    settings.check().map_err(|error| {
        let blamed = match error {
            subword::Error::NoNegatives => &keys.model.negatives.setting,
            subword::Error::HalfRowsWouldMove => &keys.train.precision.setting,
            subword::Error::Core(_) if settings.train.lanes > 1 => &keys.train.lanes.setting,
            subword::Error::Core(_) => &keys.model.keep_places.setting,
            _ => &keys.train.init.setting,
        };
        blamed.place.locate(Error::from(error))
    })?;
    Ok(settings)
}

pub fn scoring(keys: &Keys, lab: &Lab) -> Result<Scoring> {
    Ok(Scoring {
        settings: evaluation(keys, lab)?,
        vectors: *keys.eval.vectors,
        inference: InferSettings {
            passes: keys.eval.infer_passes.given(),
            lr: keys.eval.infer_lr.given(),
            exact_case: !*keys.eval.fold_case,
            ..InferSettings::default()
        },
    })
}

fn evaluation(keys: &Keys, lab: &Lab) -> Result<eval::Settings> {
    let eval = &keys.eval;
    Ok(eval::Settings {
        method: *eval.method,
        cosmul_epsilon: *eval.cosmul_epsilon as f32,
        oov: *eval.oov,
        fold_case: *eval.fold_case,
        top_words: *eval.top_words,
        candidates: eval
            .candidates
            .path()
            .map(|path| word_list::read_words(&path, lab))
            .transpose()?,
        needs_first_answer: *eval.needs_first_answer,
        probe_c: *eval.probe_c,
        top_k: *eval.top_k,
        center: *eval.center,
        remove_directions: *eval.remove_directions,
        resamples: *eval.resamples,
        split: *eval.split || !keys.study.select.is_empty() || !keys.study.tune.is_empty(),
        seed: *eval.seed,
    })
}
