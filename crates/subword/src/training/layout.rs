//! Where each trained word and each of their buckets lives in the input table.

use embed_core::{InputMap, LockFactor, Words};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::{ModelSettings, locks};
use crate::documents::label_size;

pub(super) struct Layout {
    pub inputs: InputMap,
    pub word_rows: Vec<u32>,
    pub bucket_rows: HashMap<u32, u32>,
    pub label_rows: Vec<u32>,
    pub word_factors: Vec<LockFactor>,
}

impl Layout {
    pub fn new(words: &Words, labels: &Words, settings: &ModelSettings) -> Self {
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
        let word_factors = locks::of_words(words, settings);
        let mut factors = locks::of_rows(&word_factors, &rows, &bucket_rows, settings);
        let mut label_rows: Vec<u32> = (factors.len() as u32..).take(labels.len()).collect();
        rows.extend(label_rows.iter().map(|&row| vec![row]));
        factors.extend(locks::of_labels(labels, &settings.locks));
        let mut inputs = if settings.init.is_some() {
            // Supplied rows differ in ways that words outside this text depend on, so they stay apart.
            InputMap::new(&rows, &factors)
        } else {
            let (inputs, tied) = InputMap::tied(&rows, &factors);
            word_rows
                .iter_mut()
                .chain(bucket_rows.values_mut())
                .chain(&mut label_rows)
                .for_each(|row| *row = tied[*row as usize]);
            inputs
        };
        let size = label_size(rows[..words.len()].iter().map(Vec::len));
        (words.len()..rows.len()).for_each(|label| inputs.set_size(label, size));
        Self { inputs, word_rows, bucket_rows, label_rows, word_factors }
    }
}
