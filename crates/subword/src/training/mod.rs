//! From a corpus to a model.

mod checkpoint;
mod footprint;
mod identity;
mod layout;
mod learner;
mod locks;
mod movement;
mod precision;
mod start;

use std::sync::{Arc, OnceLock};

use embed_core::{Corpus, Progress, Schedule, TrainSettings, Trainer, Vocabulary, Words};

use crate::{Error, Model, Ngrams, Result, Segmenter};
pub use footprint::Footprint;
use identity::Identity;
pub use learner::Learner;
pub use locks::Locks;
pub use movement::Movement;
use movement::Watch;
pub use precision::Precision;

#[derive(Clone, Debug)]
pub struct ModelSettings {
    pub dim: usize,
    pub min_count: u64,
    /// Keep at most this many of the most frequent words.
    pub max_words: Option<usize>,
    /// `None` trains plain word2vec.
    pub ngrams: Option<Ngrams>,
    /// Units of any kind, in place of `ngrams`.
    pub segmenter: Option<Segmenter>,
    /// Whether a word that has units also has a row of its own.
    pub word_row: bool,
    /// A model to start from. Its dimension must be `dim`, and its units, if any, those asked for.
    pub init: Option<Arc<Model>>,
    /// If `init` lacks output rows: epochs that first train those alone, with the inputs frozen.
    pub warmup_epochs: usize,
    pub locks: Locks,
    /// It decides `train.half_rows`.
    pub precision: Precision,
    pub train: TrainSettings,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            dim: 100,
            min_count: 5,
            max_words: None,
            ngrams: Some(Ngrams::default()),
            segmenter: None,
            word_row: true,
            init: None,
            warmup_epochs: 1,
            locks: Locks::default(),
            precision: Precision::Auto,
            train: TrainSettings::default(),
        }
    }
}

impl ModelSettings {
    /// `segmenter`, or else `ngrams`.
    pub fn units(&self) -> Option<Segmenter> {
        self.segmenter.clone().or(self.ngrams.clone().map(Segmenter::Ngrams))
    }

    /// The settings in force for these words: the start's own units, or else new ones that cover them.
    fn resolved(
        &self,
        vocabulary: &Vocabulary,
        learn: impl FnOnce(Segmenter) -> Segmenter,
    ) -> Result<Self> {
        let mut init = self.init.clone();
        if let Some(compressed) = init.as_ref().filter(|init| init.is_compressed()) {
            let plain = Model::of_rows(compressed.words.clone(), compressed.vectors()?.into())?;
            init = Some(Arc::new(Model { counts: compressed.counts.clone(), ..plain }));
        }
        let supplied = init.iter().flat_map(|init| init.words.iter());
        let words: Words = supplied.chain(vocabulary.words().iter()).collect();
        let inherited = init.as_ref().and_then(|init| init.segmenter().cloned());
        let segmenter =
            inherited.or_else(|| self.units().map(learn)).map(|units| units.covering(&words));
        if let Some(Segmenter::Listed(listed)) = &segmenter
            && !words.iter().any(|word| listed.lists(word))
        {
            return Err(Error::NoListedWord);
        }
        let train = TrainSettings { half_rows: self.has_half_rows(), ..self.train.clone() };
        Ok(Self { segmenter, init, train, ..self.clone() })
    }

    /// The words of `corpus` that are trained.
    pub fn vocabulary(&self, corpus: &Corpus) -> Result<Vocabulary> {
        let none = Words::default();
        let known = self.init.as_ref().map_or(&none, |init| init.words());
        Ok(corpus.vocabulary_with(known, self.min_count, self.max_words)?)
    }
}

/// Trains a model to the end, on the threads of the current rayon pool.
pub fn train(corpus: &Corpus, settings: &ModelSettings) -> Result<Model> {
    let mut training = Training::new(corpus, settings)?;
    while training.steps(|_| true)?.is_some() {}
    Ok(training.into_model())
}

/// A run that can be watched, saved and resumed between its steps.
pub struct Training<'a> {
    warmup: Option<Trainer<'a>>,
    trainer: Trainer<'a>,
    model: Model,
    vocabulary: Vocabulary,
    watch: Option<Watch>,
    corpus: &'a Corpus,
    settings: ModelSettings,
    /// Found only for a checkpoint, since it reads the whole text and the whole start.
    identity: OnceLock<Identity>,
    /// Whether it took up a checkpoint of that method, and so keeps its shortcuts.
    is_of_method_1: bool,
}

impl<'a> Training<'a> {
    pub fn new(corpus: &'a Corpus, settings: &ModelSettings) -> Result<Self> {
        settings.check()?;
        let none = Words::default();
        let vocabulary = settings.vocabulary(corpus)?;
        let settings = &settings.resolved(&vocabulary, |units| units.learnt(corpus))?;
        let labels = settings.train.architecture.has_documents().then(|| corpus.labels());
        let labels = labels.as_ref().map_or(&none, |labels| labels.names());
        let layout = layout::Layout::new(vocabulary.words(), labels, settings);
        let start = start::Start::new(
            &vocabulary,
            labels,
            &layout,
            settings,
            corpus.n_tokens(),
            Some(corpus.rules()),
        )?;
        let needs_warmup = settings.init.is_some()
            && !start.has_outputs
            && settings.warmup_epochs > 0
            && settings.train.epochs > 0;
        let mut warmup = None;
        if needs_warmup {
            let train = TrainSettings { epochs: settings.warmup_epochs, ..settings.train.clone() };
            let trainer = Trainer::new(corpus, &vocabulary, layout.inputs.frozen(), train)?;
            warmup.insert(trainer).lock_outputs(start.output_locks.clone());
        }
        let watch = (settings.init.is_some() || settings.locks != Locks::default())
            .then(|| Watch::new(&start.model, vocabulary.words(), &layout, settings));
        let mut trainer = Trainer::new(corpus, &vocabulary, layout.inputs, settings.train.clone())?;
        trainer.lock_outputs(start.output_locks);
        Ok(Self {
            corpus,
            settings: settings.clone(),
            identity: OnceLock::new(),
            is_of_method_1: false,
            vocabulary,
            warmup,
            trainer,
            model: start.model,
            watch: watch.transpose()?,
        })
    }

    /// Trains on the next million tokens or so; `None` once the run is over. The warm-up reports
    /// itself as epoch 0.
    pub fn step(&mut self) -> Result<Option<Progress>> {
        self.steps(|_| false)
    }

    /// Takes steps until the epoch ends or `goes_on`, which sees each, says no. Returns the last.
    pub fn steps(&mut self, mut goes_on: impl FnMut(Progress) -> bool) -> Result<Option<Progress>> {
        let [input, output] = own_tables(&mut self.model);
        let warming = |progress| Progress { epoch: 0, epoch_ended: false, done: 0.0, ..progress };
        if let Some(warmup) = &mut self.warmup
            && let Some(last) = warmup.steps(input, output, |step| goes_on(warming(step)))?
        {
            return Ok(Some(warming(last)));
        }
        Ok(self.trainer.steps(input, output, goes_on)?)
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn into_model(self) -> Model {
        self.model
    }

    /// For each finished epoch, the mean log loss per scored output row, if any was scored.
    pub fn losses(&self) -> &[Option<f64>] {
        self.trainer.losses()
    }

    pub fn schedule(&self) -> Schedule {
        self.trainer.schedule()
    }

    /// With hashed n-grams: the share of those of the trained words that share a bucket.
    pub fn collision_rate(&self) -> Option<f64> {
        self.model
            .ngrams()
            .filter(|ngrams| ngrams.is_hashed())
            .map(|ngrams| ngrams.collision_rate(self.vocabulary.words()))
    }

    /// With listed pieces: the shares of the trained words, and of their tokens, that are listed.
    pub fn listed_shares(&self) -> Option<[f64; 2]> {
        let Some(Segmenter::Listed(listed)) = self.model.segmenter() else { return None };
        let (words, counts) = (self.vocabulary.words(), self.vocabulary.counts());
        let found: Vec<u64> = words
            .iter()
            .zip(counts)
            .filter(|(word, _)| listed.lists(word))
            .map(|(_, &count)| count)
            .collect();
        let n_tokens = |counts: &[u64]| counts.iter().sum::<u64>() as f64;
        Some([found.len() as f64 / counts.len() as f64, n_tokens(&found) / n_tokens(counts)])
    }

    /// How far each group of words and rows has moved. Empty for a run with no start and no locks.
    pub fn movement(&self) -> Vec<Movement> {
        self.watch.as_ref().map(|watch| watch.measure(&self.model)).unwrap_or_default()
    }
}

/// The input and output rows that this run trains, copied if a clone of the model has them too.
fn own_tables(model: &mut Model) -> [&mut embed_core::Table; 2] {
    model.file.take();
    [&mut model.inputs.matrix, &mut model.output].map(|matrix| &mut Arc::make_mut(matrix).own)
}
