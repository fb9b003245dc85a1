//! From a corpus to a model: lays out the rows that the vocabulary needs and trains them.

use embed_core::random::Key;
use embed_core::{
    Corpus, InputMap, LockFactor, Progress, Result, Schedule, Table, TrainSettings, Trainer, Words,
};
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::model::bucket_start;
use crate::{Model, Ngrams};

#[derive(Clone, Debug)]
pub struct ModelSettings {
    pub dim: usize,
    pub min_count: u64,
    /// Keep at most this many of the most frequent words.
    pub max_words: Option<usize>,
    /// `None` trains plain word2vec.
    pub ngrams: Option<Ngrams>,
    /// Words that train at less than the full rate. A word's factor holds for its buckets too,
    /// and a bucket takes the smallest factor asked of it.
    pub locks: Vec<(Vec<u8>, LockFactor)>,
    pub train: TrainSettings,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            dim: 100,
            min_count: 5,
            max_words: None,
            ngrams: Some(Ngrams::default()),
            locks: Vec::new(),
            train: TrainSettings::default(),
        }
    }
}

/// Trains a model to the end, on the threads of the current rayon pool.
pub fn train(corpus: &Corpus, settings: &ModelSettings) -> Result<Model> {
    let mut training = Training::new(corpus, settings)?;
    while training.step()?.is_some() {}
    Ok(training.into_model())
}

/// A run that can be watched between its steps.
pub struct Training<'a> {
    trainer: Trainer<'a>,
    model: Model,
}

impl<'a> Training<'a> {
    pub fn new(corpus: &'a Corpus, settings: &ModelSettings) -> Result<Self> {
        let vocabulary = corpus.vocabulary(settings.min_count, settings.max_words)?;
        let layout = Layout::new(vocabulary.words(), settings);
        let (word_rows, node_rows) = settings.train.loss.output_rows(vocabulary.len());
        let model = Model {
            words: vocabulary.words().clone(),
            counts: vocabulary.counts().to_vec(),
            ngrams: settings.ngrams.clone(),
            seed: settings.train.seed,
            input: layout.start_table(vocabulary.words(), settings)?,
            word_rows: layout.word_rows,
            bucket_rows: layout.bucket_rows.into_iter().collect(),
            output: Table::zeros(word_rows + node_rows, settings.dim)?,
        };
        Ok(Self {
            trainer: Trainer::new(corpus, &vocabulary, layout.inputs, settings.train.clone())?,
            model,
        })
    }

    /// Trains on the next million tokens or so; `None` once the run is over.
    pub fn step(&mut self) -> Result<Option<Progress>> {
        self.trainer.step(&mut self.model.input, &mut self.model.output)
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
}

/// Where each word and each bucket in use lives in the input table.
struct Layout {
    inputs: InputMap,
    word_rows: Vec<u32>,
    bucket_rows: Vec<(u32, u32)>,
}

impl Layout {
    fn new(words: &Words, settings: &ModelSettings) -> Self {
        let buckets_of = |id| {
            settings.ngrams.as_ref().map(|ngrams| ngrams.buckets(words.get(id))).unwrap_or_default()
        };
        let mut rows: Vec<Vec<u32>> = (0..words.len()).into_par_iter().map(buckets_of).collect();
        // Rows are numbered as the words first use them, which keeps the busy ones together.
        let mut bucket_rows = HashMap::new();
        let mut word_rows = Vec::with_capacity(words.len());
        for rows in &mut rows {
            for bucket in rows.iter_mut() {
                let next = (word_rows.len() + bucket_rows.len()) as u32;
                *bucket = *bucket_rows.entry(*bucket).or_insert(next);
            }
            word_rows.push((word_rows.len() + bucket_rows.len()) as u32);
            rows.extend(word_rows.last());
        }
        let mut locks = vec![LockFactor::FREE; word_rows.len() + bucket_rows.len()];
        for (word, factor) in &settings.locks {
            for &row in words.id(word).iter().flat_map(|&id| &rows[id]) {
                locks[row as usize] = locks[row as usize].min(*factor);
            }
        }
        let (inputs, tied) = InputMap::tied(&rows, &locks);
        Self {
            inputs,
            word_rows: word_rows.into_iter().map(|row| tied[row as usize]).collect(),
            bucket_rows: bucket_rows
                .into_iter()
                .map(|(bucket, row)| (bucket, tied[row as usize]))
                .collect(),
        }
    }

    /// Each row starts at the mean of the seeded starts of the words and buckets that share it.
    fn start_table(&self, words: &Words, settings: &ModelSettings) -> Result<Table> {
        let seed = settings.train.seed;
        let of_words = self
            .word_rows
            .iter()
            .zip(words.iter())
            .map(|(&row, word)| (row, Key::new(seed, "word").with_bytes(word)));
        let of_buckets =
            self.bucket_rows.iter().map(|&(bucket, row)| (row, bucket_start(seed, bucket)));
        let mut starts: Vec<(u32, Key)> = of_words.chain(of_buckets).collect();
        starts.par_sort_unstable_by_key(|&(row, key)| (row, key.bits()));
        let members: Vec<_> = starts.chunk_by(|a, b| a.0 == b.0).collect();
        let mut table = Table::zeros(self.inputs.n_rows(), settings.dim)?;
        table.par_rows_mut().zip(members).for_each_init(
            || vec![0.0; settings.dim],
            |start, (row, members)| {
                for (_, key) in members {
                    key.fill_start(start);
                    row.iter_mut().zip(&*start).for_each(|(sum, value)| *sum += value);
                }
                row.iter_mut().for_each(|sum| *sum /= members.len() as f32);
            },
        );
        Ok(table)
    }
}
