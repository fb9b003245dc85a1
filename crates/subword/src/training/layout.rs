//! Where each trained word and each of their buckets lives in the input table.

use embed_core::{InputMap, LockFactor, Words};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::{ModelSettings, locks};
use crate::documents::label_size;
use crate::model::ZERO_ROW;

pub(super) struct Layout {
    pub inputs: InputMap,
    /// A word without units has its own row whatever the settings say.
    pub word_rows: Vec<u32>,
    pub bucket_rows: HashMap<u32, u32>,
    pub label_rows: Vec<u32>,
    pub word_factors: Vec<LockFactor>,
}

impl Layout {
    /// `settings` are those in force, with their units in `segmenter`.
    pub fn new(words: &Words, labels: &Words, settings: &ModelSettings) -> Self {
        let buckets_of = |id| {
            settings
                .segmenter
                .as_ref()
                .map(|units| units.buckets(words.get(id)))
                .unwrap_or_default()
        };
        let mut rows: Vec<Vec<u32>> = (0..words.len()).into_par_iter().map(buckets_of).collect();
        // Rows are numbered as the words first use them, which keeps the busy ones together.
        let mut bucket_rows = HashMap::new();
        let (mut word_rows, mut n_own_rows) = (Vec::with_capacity(words.len()), 0);
        for (rows, word) in rows.iter_mut().zip(words.iter()) {
            for bucket in rows.iter_mut() {
                let next = (n_own_rows + bucket_rows.len()) as u32;
                *bucket = *bucket_rows.entry(*bucket).or_insert(next);
            }
            let supplied =
                settings.init.as_ref().and_then(|init| Some(init.own_row(init.words.id(word)?)));
            if supplied.map_or(settings.word_row || rows.is_empty(), |own_row| own_row.is_some()) {
                word_rows.push((n_own_rows + bucket_rows.len()) as u32);
                rows.extend(word_rows.last());
                n_own_rows += 1;
            } else {
                word_rows.push(ZERO_ROW);
            }
        }
        let word_factors = locks::of_words(words, settings);
        let mut factors = locks::of_rows(&word_factors, &word_rows, &rows, &bucket_rows, settings);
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
                .filter(|row| **row != ZERO_ROW)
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
