//! The keys that decide the model. `plan/settings.rs` hands them to the trainer.

use embed_core::{
    Architecture, CbowGradient, CbowHidden, KeepPlaces, Loss, Parallel, Saturation, Sharing,
};
use subword::{ModelSettings, Ngrams, Precision, TrainSettings};

use super::*;

fn model() -> ModelSettings {
    ModelSettings::default()
}

fn train() -> TrainSettings {
    TrainSettings::default()
}

/// What words are split into.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnitKind {
    Ngrams,
    Bpe,
    File,
}

impl Keys {
    pub fn has_ngrams(&self) -> bool {
        *self.subword.kind == UnitKind::Ngrams && *self.subword.maxn > 0
    }

    pub fn has_subwords(&self) -> bool {
        *self.subword.kind != UnitKind::Ngrams || *self.subword.maxn > 0
    }
}

fn has_negatives(keys: &Keys) -> bool {
    keys.model.loss.has_negatives()
}

fn joins_inputs(keys: &Keys) -> bool {
    keys.model.architecture.joins_inputs()
}

section!(VocabKeys {
    /// Rarer words are left out.
    min_count: u64 = model().min_count, at_least(1);
    /// Keep only this many of the most frequent words; 0 keeps all.
    max_size: usize = 0, within(0, 1 << 29);
});

section!(ModelKeys {
    /// Which inputs predict which target.
    architecture: Architecture = train().architecture;
    /// Negative sampling, hierarchical softmax, or both together.
    loss: Loss = train().loss;
    /// Numbers in a vector.
    dim: usize = model().dim, within(1, 10_000), inherited();
    /// The largest distance from a word to its context.
    window: usize = train().window, within(1, TrainSettings::MAX_WINDOW);
    /// Always use the whole window, rather than a radius drawn for each position.
    fixed_window: bool = train().fixed_window;
    /// Which tokens that are left out still take up a place in the window: words outside the
    /// vocabulary, or `all`, with the subsampled ones.
    keep_places: KeepPlaces = train().keep_places;
    /// In skip-gram without shared negatives: each context word predicts the centre, as in gensim's
    /// word2vec. Otherwise the centre predicts each, as in fastText.
    context_predicts: bool = train().context_predicts, when(|keys: &Keys| !joins_inputs(keys));
    /// With both losses: the inputs move between the path and the negatives, as in gensim.
    losses_in_turn: bool = train().losses_in_turn, when(|keys: &Keys| *keys.model.loss == Loss::Both);
    /// Noise words for each example; at least 1 with negative sampling.
    negatives: usize = train().negatives, within(0, TrainSettings::MAX_NEGATIVES), when(has_negatives);
    /// Noise words are drawn by their count to this power.
    noise_exponent: f64 = train().noise_exponent, within(-10, 10), when(has_negatives);
    /// How CBOW and DM join the rows of a window.
    cbow_hidden: CbowHidden = train().cbow_hidden, when(joins_inputs);
    /// Whether each row of a CBOW window gets the whole gradient, or that divided by the number of rows.
    cbow_gradient: CbowGradient = train().cbow_gradient, when(joins_inputs);
    /// Multiply each input of CBOW by a learnt vector for its position in the window.
    position_weights: bool = train().position_weights, when(|keys: &Keys| keys.model.architecture.has_positions());
    /// With `dbow` and `dm`: train the word rows too. DBOW does so by skip-gram.
    train_words: bool = train().train_words, when(Keys::has_documents);
    /// For a negative-sampling score beyond ±6: take the sigmoid as 0 or 1, or skip the update.
    ns_saturation: Saturation = train().ns_saturation, when(has_negatives);
    /// The same for hierarchical softmax.
    hs_saturation: Saturation = train().hs_saturation, when(|keys: &Keys| keys.model.loss.has_paths());
});

section!(SubwordKeys {
    /// The units of a word: character n-grams, pieces that BPE learns from the text, or those that a file lists.
    kind: UnitKind = UnitKind::Ngrams, inherited();
    /// The size of a BPE vocabulary, with the text's characters.
    pieces: usize = 10_000, within(1, 10_000_000), inherited(), when(|keys: &Keys| *keys.subword.kind == UnitKind::Bpe);
    /// A file with a word and its pieces on each line.
    file: FileName = FileName::default(), inherited(), when(|keys: &Keys| *keys.subword.kind == UnitKind::File);
    /// Whether a word that has units also has a row of its own.
    word_row: bool = true, inherited(), when(Keys::has_subwords);
    /// The shortest n-gram, in characters; at least 1 with subwords.
    minn: u32 = *Ngrams::default().lengths().start(), within(0, 100), when(Keys::has_ngrams), inherited();
    /// The longest n-gram; 0 turns n-grams off.
    maxn: u32 = *Ngrams::default().lengths().end(), within(0, 100), inherited(),
        when(|keys: &Keys| *keys.subword.kind == UnitKind::Ngrams);
    /// N-grams are hashed into this many buckets. Only those in use take memory.
    buckets: u32 = Ngrams::default().n_buckets(), within(0, 1u32 << 31), inherited(),
        when(|keys: &Keys| keys.has_ngrams() && *keys.subword.hashing);
    /// The n-gram lengths to use, in place of `minn` to `maxn`.
    lengths: Vec<u32> = vec![], within(1, 100), when(Keys::has_ngrams), inherited();
    /// False gives each n-gram of the vocabulary a row of its own, and any other n-gram none.
    hashing: bool = true, when(Keys::has_ngrams), inherited();
});

section!(TrainKeys {
    /// Passes over the text.
    epochs: usize = train().epochs, within(0, TrainSettings::MAX_EPOCHS);
    /// The learning rate at the start.
    lr: f64 = train().lr, within(0, 1e12);
    /// The rate falls linearly to this.
    min_lr: f64 = train().min_lr, within(0, 1e12);
    /// A word of frequency f is kept with probability sqrt(t/f) + t/f; 0 keeps all.
    subsample: f64 = train().subsample, within(0, 1);
    /// Shuffle the lines in every epoch.
    shuffle: bool = train().shuffle;
    /// `window` trains a whole skip-gram window against one set of output rows, and `none` draws
    /// fresh negatives for every pair. `auto` shares them where that trains as well.
    negative_sharing: Sharing = train().negative_sharing, when(|keys: &Keys| !joins_inputs(keys));
    /// Positions between two updates of the input rows; 0 picks a stable length, and 1 is the plain algorithm.
    chunk: usize = 0, within(0, 100_000);
    /// Compose each chunk before the last one is written back, so that two threads can overlap.
    lag: bool = train().lag;
    /// `half` holds the input rows as 16-bit floats while they train. `auto` does so with n-grams from dim 200 on.
    precision: Precision = model().precision;
    /// More lanes let one trial use more cores. The bytes follow this key, never the threads.
    lanes: usize = train().lanes, within(1, TrainSettings::MAX_LANES);
    /// `hogwild` lets threads race, and does not repeat.
    parallel: Parallel = train().parallel;
    /// A model to start from, in any format. It gives `model.dim` and the `[subword]` keys, unless they are set.
    init: ModelName = ModelName::default();
    /// If `train.init` lacks output rows: epochs that first train those alone, with the inputs frozen.
    warmup_epochs: usize = model().warmup_epochs, within(0, TrainSettings::MAX_EPOCHS),
        when(|keys: &Keys| keys.train.init.path().is_some());
});

section!(LockKeys {
    /// The lock factor of the words and buckets that `train.init` supplies: 0 freezes, 1 trains fully.
    pretrained: f64 = 1.0, within(0, 1);
    /// The factor of the output rows that `train.init` supplies.
    outputs: f64 = 1.0, within(0, 1);
    /// The factor of every word.
    words: f64 = 1.0, within(0, 1);
    /// The factor of every n-gram bucket, or other unit.
    ngrams: f64 = 1.0, within(0, 1);
    /// The factor of every document label.
    documents: f64 = 1.0, within(0, 1), when(Keys::has_documents);
    /// This many of the text's most frequent words take `locks.top`.
    top_words: usize = 0;
    /// Their factor.
    top: f64 = 0.0, within(0, 1), when(|keys: &Keys| *keys.locks.top_words > 0);
    /// A file with a word, `label:NAME` or `ngram:UNIT` on each line, and optionally its factor.
    file: FileName = FileName::default();
    /// The factor of a word that `locks.file` gives none.
    listed: f64 = 0.0, within(0, 1), when(|keys: &Keys| keys.locks.file.path().is_some());
    /// A word's factor holds for its own row alone, rather than for its buckets too.
    own_row_only: bool = false;
});
