//! What tells one run's checkpoints from those of another.

use embed_core::{Corpus, KeepPlaces, LockFactor, Result, TrainSettings, Vocabulary};
use serde::{Deserialize, Serialize};

use super::{Locks, ModelSettings};
use crate::{Ngrams, Segmenter};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Identity {
    /// Kept whole, so that a field which a later release adds is compared at its default.
    train: TrainSettings,
    /// A hash of the text, the start and the other settings.
    rest: String,
}

impl Identity {
    pub fn new(corpus: &Corpus, settings: &ModelSettings) -> Result<Self> {
        let ModelSettings {
            dim,
            min_count,
            max_words,
            ngrams: _,
            segmenter,
            word_row,
            init,
            warmup_epochs,
            locks,
            precision: _,
            train,
        } = settings;
        let Locks {
            pretrained,
            outputs,
            words,
            ngrams: buckets,
            documents,
            top,
            listed,
            own_row_only,
            buckets: single_buckets,
        } = locks;
        let single_buckets: Vec<_> =
            single_buckets.iter().map(|(bucket, factor)| (bucket, factor.get())).collect();
        let listed: Vec<_> = listed.iter().map(|(word, factor)| (word, factor.get())).collect();
        let factors =
            [pretrained, outputs, words, buckets, documents, &top.1].map(|factor| factor.get());
        let parts = (
            corpus.fingerprint()?.to_string(),
            init.as_ref().map(|init| init.hash()),
            (dim, min_count, max_words, warmup_epochs),
            (format!("{segmenter:?}"), word_row),
            (factors, top.0, listed, own_row_only, single_buckets),
        );
        Ok(Self { train: train.clone(), rest: blake3::hash(&json(&parts)).to_string() })
    }

    /// The instruction set is not stored, so a run may resume on another processor.
    pub fn is_same(&self, other: &Self) -> bool {
        json(self) == json(other)
    }
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("settings are plain values")
}

/// The identity that checkpoints of format 1 hold: a hash of the counts, and of the settings
/// spelled exactly like this. It knows a start only by its shape.
pub(super) fn of_format_1(settings: &ModelSettings, vocabulary: &Vocabulary) -> String {
    let ModelSettings {
        dim,
        min_count,
        max_words,
        segmenter,
        init,
        warmup_epochs,
        locks,
        train,
        ..
    } = settings;
    let ngrams = segmenter.as_ref().and_then(Segmenter::ngrams);
    if !settings.word_row || !locks.buckets.is_empty() || ngrams.is_none() != segmenter.is_none() {
        return String::new();
    }
    let factor = |factor: LockFactor| format!("LockFactor({:?})", factor.get());
    let init = init.as_ref().map_or("None".into(), |init| {
        let (n_words, ngrams) = (init.words().len(), ngrams_of_format_1(init.ngrams()));
        format!("Some(Model({n_words} words, dim {}, {ngrams}))", init.dim())
    });
    let listed: Vec<String> =
        locks.listed.iter().map(|(word, lock)| format!("({word:?}, {})", factor(*lock))).collect();
    let locks = format!(
        "Locks {{ pretrained: {}, outputs: {}, words: {}, ngrams: {}, documents: {}, \
         top: ({}, {}), listed: [{}], own_row_only: {} }}",
        factor(locks.pretrained),
        factor(locks.outputs),
        factor(locks.words),
        factor(locks.ngrams),
        factor(locks.documents),
        locks.top.0,
        factor(locks.top.1),
        listed.join(", "),
        locks.own_row_only,
    );
    let spelled = format!(
        "ModelSettings {{ dim: {dim}, min_count: {min_count}, max_words: {max_words:?}, ngrams: {}, \
         init: {init}, warmup_epochs: {warmup_epochs}, locks: {locks}, train: {} }}",
        ngrams_of_format_1(ngrams),
        train_of_format_1(train),
    );
    let mut hasher = blake3::Hasher::new();
    hasher.update(spelled.as_bytes()).update(bytemuck::cast_slice(vocabulary.counts()));
    hasher.finalize().to_string()
}

fn ngrams_of_format_1(ngrams: Option<&Ngrams>) -> String {
    let Some(ngrams) = ngrams else { return "None".into() };
    let (minn, maxn) = ngrams.lengths().into_inner();
    let lengths = match ngrams.listed_lengths() {
        Some(lengths) => format!("subword.lengths = {lengths:?}"),
        None => format!("subword.minn = {minn}, subword.maxn = {maxn}"),
    };
    if ngrams.is_hashed() {
        format!("Some({lengths} and subword.buckets = {})", ngrams.n_buckets())
    } else {
        format!("Some({lengths} and subword.hashing = false)")
    }
}

fn train_of_format_1(train: &TrainSettings) -> String {
    macro_rules! fields {
        ($($field:ident)*) => { [$(format!("{}: {:?}", stringify!($field), train.$field)),*] };
    }
    // What was `Window` is now `Auto`. A run that method 1 could not make gets no identity of it.
    let is_of_method_1 = train.lanes == 1
        && train.keep_places == KeepPlaces::None
        && !(train.context_predicts || train.losses_in_turn);
    if !is_of_method_1 {
        return String::new();
    }
    let fields = fields!(
        seed architecture loss window fixed_window negatives noise_exponent cbow_hidden cbow_gradient
        position_weights train_words ns_saturation hs_saturation epochs lr min_lr
        subsample shuffle negative_sharing chunk lag parallel
    );
    format!(
        "TrainSettings {{ {}, instruction_set: None }}",
        fields.join(", ").replace("Auto", "Window")
    )
}
