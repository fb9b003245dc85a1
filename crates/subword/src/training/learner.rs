//! Training a model step by step, on the caller's own batches.

use std::sync::Arc;

use embed_core::{SentenceTrainer, TrainSettings, Vocabulary, Words};

use rayon::prelude::*;

use super::layout::Layout;
use super::start::Start;
use super::{Locks, ModelSettings, own_tables};
use crate::{Error, Model, Result};

/// A model that trains on batches of sentences, each at a rate of the caller's choosing. Its
/// vocabulary stays as it is. The same batches give the same bytes.
///
/// ```
/// use subword::{Corpus, Learner, ModelSettings, TrainSettings};
///
/// let corpus = Corpus::from_text(&"the cat sat on the mat\n".repeat(9), &Default::default())?;
/// let train = TrainSettings { epochs: 0, subsample: 0.0, ..TrainSettings::default() };
/// let untrained = subword::train(&corpus, &ModelSettings { train: train.clone(), ..Default::default() })?;
///
/// let mut learner = Learner::new(untrained.into(), train, Default::default())?;
/// assert_eq!(learner.train(&[vec!["the", "unknown", "cat", "sat"]], 0.05)?, 3);
/// assert!(learner.model().vector("cat").is_some());
/// # Ok::<(), subword::Error>(())
/// ```
pub struct Learner {
    model: Model,
    trainer: SentenceTrainer,
}

impl Learner {
    /// The model's own counts decide the subsampling, the negatives and the tree. The epochs and
    /// the rates of `train` are not used.
    pub fn new(model: Arc<Model>, train: TrainSettings, locks: Locks) -> Result<Self> {
        let counts = model.counts().ok_or(Error::NoCounts)?.iter().map(|&count| count.max(1));
        let vocabulary = Vocabulary::new(model.words.clone(), counts.collect())?;
        let settings = ModelSettings {
            dim: model.dim(),
            min_count: model.origin().map_or(1, |origin| origin.min_count),
            ngrams: None,
            segmenter: model.trainable_segmenter().cloned(),
            word_row: model.has_word_rows(),
            init: Some(model.clone()),
            locks,
            train,
            ..ModelSettings::default()
        };
        settings.check()?;
        let settings = &settings.resolved(&vocabulary, |units| units)?;
        let (no_labels, n_tokens) = (&Words::default(), vocabulary.counts().iter().sum());
        let layout = Layout::new(vocabulary.words(), no_labels, settings);
        let start =
            Start::new(&vocabulary, no_labels, &layout, settings, n_tokens, model.text_rules())?;
        let mut trainer =
            SentenceTrainer::new(vocabulary.counts(), layout.inputs, settings.train.clone())?;
        trainer.lock_outputs(start.output_locks);
        Ok(Self { model: start.model, trainer })
    }

    /// Returns how many words were trained, which leaves out the unknown and the subsampled ones.
    /// Words are taken as they are spelled.
    pub fn train(&mut self, sentences: &[Vec<impl AsRef<[u8]>>], rate: f64) -> Result<usize> {
        let id = |word| self.model.words.id(word).map(|id| id as u32);
        let sentences: Vec<Vec<_>> =
            sentences.iter().map(|words| words.iter().map(id).collect()).collect();
        self.train_ids(&sentences, rate)
    }

    /// The same for texts, which are read as the model's training text was.
    pub fn train_texts(&mut self, texts: &[impl AsRef<[u8]> + Sync], rate: f64) -> Result<usize> {
        let spellings = self.model.spellings();
        let ids = |text: &_| {
            let mut ids = Vec::new();
            spellings.rules().for_each_word(AsRef::as_ref(text), |word| {
                ids.push(self.model.words.id(word).map(|id| id as u32))
            });
            ids
        };
        self.train_ids(&texts.par_iter().map(ids).collect::<Vec<_>>(), rate)
    }

    fn train_ids(&mut self, sentences: &[Vec<Option<u32>>], rate: f64) -> Result<usize> {
        let [input, output] = own_tables(&mut self.model);
        Ok(self.trainer.train(sentences, rate, input, output)?)
    }

    /// A clone of it keeps the state that it was taken in.
    pub fn model(&self) -> &Model {
        &self.model
    }
}
