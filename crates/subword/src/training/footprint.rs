//! How much time and memory a run will take, and how large its model will be, without building either.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use embed_core::random::Key;
use embed_core::{Corpus, Cost, Words};
use rayon::prelude::*;

use super::{Locks, ModelSettings};
use crate::{Ngrams, Result, Segmenter};

/// What the sizes follow from. Finding it takes one pass over the vocabulary's n-grams.
#[derive(Clone, Debug)]
pub struct Footprint {
    n_words: u64,
    word_bytes: u64,
    n_labels: u64,
    ngrams: NgramCounts,
    counts: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
struct NgramCounts {
    /// Over all words, with repeats.
    n_uses: u64,
    /// The same for each word.
    uses: Vec<u32>,
    n_buckets: u64,
    /// Buckets that exactly the same words use are one row, and those of one word join its own.
    n_shared_rows: u64,
}

impl NgramCounts {
    fn new(words: &Words, units: &Segmenter) -> Self {
        /// More buckets are folded onto these, which counts a few rows too many.
        const MOST_BUCKETS: u32 = 1 << 23;
        let hashed = units.ngrams().filter(|ngrams| ngrams.is_hashed());
        let n_places = hashed.map_or(MOST_BUCKETS, |ngrams| ngrams.n_buckets().min(MOST_BUCKETS));
        let folded = units
            .ngrams()
            .map_or(units.clone(), |ngrams| Segmenter::Ngrams(ngrams.hashed_into(n_places)));
        // The sum of its words' marks tells one set of users from another.
        let mark = |id: usize| Key::new(0, "").at(id as u64).bits();
        let users: Vec<AtomicU64> = (0..n_places).map(|_| AtomicU64::new(0)).collect();
        let mark_buckets = |id: usize| {
            let mut buckets = folded.buckets(words.get(id));
            let n_uses = buckets.len() as u32;
            buckets.sort_unstable();
            buckets.dedup();
            buckets.iter().for_each(|&bucket| {
                _ = users[(bucket % n_places) as usize].fetch_add(mark(id), Relaxed)
            });
            n_uses
        };
        let uses: Vec<u32> = (0..words.len()).into_par_iter().map(mark_buckets).collect();
        let n_uses = uses.iter().copied().map(u64::from).sum();
        let mut sets: Vec<u64> =
            users.into_iter().map(AtomicU64::into_inner).filter(|&sum| sum != 0).collect();
        let mut n_buckets = sets.len() as u64;
        if hashed.is_none_or(|ngrams| ngrams.n_buckets() > n_places) {
            // As many as would leave this share of the places empty.
            let empty = 1.0 - n_buckets as f64 / (f64::from(n_places) + 1.0);
            n_buckets = ((-f64::from(n_places) * empty.ln()) as u64).min(n_uses);
        }
        sets.extend((0..words.len()).map(mark));
        sets.par_sort_unstable();
        sets.dedup();
        Self { n_uses, uses, n_buckets, n_shared_rows: (sets.len() - words.len()) as u64 }
    }
}

impl Footprint {
    pub fn new(corpus: &Corpus, settings: &ModelSettings) -> Result<Self> {
        let vocabulary = settings.vocabulary(corpus)?;
        let words = vocabulary.words();
        let has_documents = settings.train.architecture.has_documents();
        Ok(Self {
            counts: vocabulary.counts().to_vec(),
            n_words: words.len() as u64,
            word_bytes: words.iter().map(|word| word.len() as u64).sum(),
            n_labels: if has_documents { corpus.n_labels() as u64 } else { 0 },
            ngrams: settings
                .units()
                .map(|units| NgramCounts::new(words, &units.learnt(corpus)))
                .unwrap_or_default(),
        })
    }

    fn n_input_rows(&self, settings: &ModelSettings) -> u64 {
        // The rows of a supplied start are not tied.
        let of_buckets =
            if settings.init.is_some() { self.ngrams.n_buckets } else { self.ngrams.n_shared_rows };
        self.n_words + self.n_labels + of_buckets
    }

    /// The peak of training and then scoring, beside the corpus. `settings` may differ from those
    /// of [`Self::new`] in all but the vocabulary, the n-grams, the start and the use of labels.
    pub fn memory_bytes(&self, settings: &ModelSettings) -> u64 {
        let NgramCounts { n_uses, n_buckets, .. } = self.ngrams;
        let n_inputs = self.n_words + self.n_labels;
        let n_outputs = settings.train.output_rows(self.n_words as usize) as u64;
        let n_supplied = settings.init.as_ref().map_or(0, |init| init.words().len() as u64);

        // Scoring holds each word's and each label's vector once more.
        let mut n_rows = self.n_input_rows(settings) + n_outputs + n_inputs + n_supplied;
        if settings.init.is_some() || settings.locks != Locks::default() {
            // Movement is measured against a copy of each row, and two of each word's vector.
            n_rows += 2 * self.n_words + n_inputs + n_buckets + n_outputs;
        }
        let rows = n_rows * 4 * settings.dim.next_multiple_of(16) as u64;

        // Bytes for each thing in the lists and maps, with the slack of their growth. `docs/limits.md`
        // says how the sum compares with real peaks.
        let per_use = if settings.init.is_some() { 40 } else { 28 };
        let per_bucket = if settings
            .units()
            .is_some_and(|units| units.ngrams().is_some_and(Ngrams::is_hashed))
        {
            60
        } else {
            110
        };
        let per_path = if settings.train.loss.has_paths() { 160 } else { 0 };
        let lists = n_uses * per_use + n_buckets * per_bucket + n_inputs * 250 + n_supplied * 150;
        rows + lists + self.n_words * per_path + 4 * self.word_bytes
    }

    /// What each stage costs over the whole run, in the nanoseconds of [`Cost`].
    pub fn cost(&self, settings: &ModelSettings, repetition: f64) -> Cost {
        let train = &settings.train;
        let kept = embed_core::kept_counts(&self.counts, train.subsample);
        let n_kept: f64 = kept.iter().sum();
        let n_uses: f64 =
            kept.iter().zip(&self.ngrams.uses).map(|(kept, &uses)| kept * f64::from(uses)).sum();
        let each = Cost::new(
            train,
            settings.dim,
            kept.len(),
            1.0 + n_uses / n_kept,
            train.shares_negatives(repetition),
        );
        let n_tokens = n_kept * train.epochs as f64;
        Cost {
            input: each.input * n_tokens,
            output: each.output * n_tokens,
            planning: each.planning * n_tokens,
        }
    }

    /// The size of the saved model, without what only a start supplies.
    pub fn file_bytes(&self, settings: &ModelSettings) -> u64 {
        let n_rows =
            self.n_input_rows(settings) + settings.train.output_rows(self.n_words as usize) as u64;
        let lists =
            24 * self.n_words + self.word_bytes + 8 * self.ngrams.n_buckets + 16 * self.n_labels;
        n_rows * 4 * settings.dim as u64 + lists
    }
}
