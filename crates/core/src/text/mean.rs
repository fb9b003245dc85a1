//! A text as the mean of its words.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::short_key;
use crate::kernel::InstructionSet;
use crate::{TextRules, Words};

/// The vectors of the words that one thread has met.
#[derive(Default)]
struct Met {
    words: Words,
    /// Finds most of them faster.
    short: HashMap<[u32; 4], u32>,
    vectors: Vec<Option<Vec<f32>>>,
}

impl Met {
    fn id(&mut self, word: &[u8], vector_of: impl Fn(&[u8]) -> Option<Vec<f32>>) -> u32 {
        let mut insert = || {
            let id = self.words.insert(word);
            if id == self.vectors.len() {
                self.vectors.push(vector_of(word));
            }
            id as u32
        };
        let mut padded = [0; 16];
        padded.iter_mut().zip(word).for_each(|(to, &byte)| *to = byte);
        match short_key(&padded, word.len()) {
            Some(key) => *self.short.entry(key).or_insert_with(insert),
            None => insert(),
        }
    }

    #[inline(always)]
    fn mean(&self, ids: &[u32]) -> Option<Vec<f32>> {
        let (mut sum, mut n_words) = (Vec::new(), 0);
        for vector in ids.iter().filter_map(|&id| self.vectors[id as usize].as_ref()) {
            sum.resize(vector.len(), 0.0);
            sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
            n_words += 1;
        }
        (n_words > 0).then(|| sum.into_iter().map(|sum| sum / n_words as f32).collect())
    }
}

impl TextRules {
    /// For each text, the mean of what `vector_of` gives for its words; `None` if that is nothing.
    pub fn mean_vectors<T: AsRef<[u8]> + Sync>(
        &self,
        set: InstructionSet,
        texts: &[T],
        vector_of: impl Fn(&[u8]) -> Option<Vec<f32>> + Sync,
    ) -> Vec<Option<Vec<f32>>> {
        let of_part = |texts: &[T]| {
            let (mut met, mut means) = (Met::default(), Vec::new());
            for text in texts {
                let mut ids = Vec::new();
                self.for_each_word(text.as_ref(), |word| ids.push(met.id(word, &vector_of)));
                means.push(set.run(
                    #[inline(always)]
                    || met.mean(&ids),
                ));
            }
            means
        };
        let texts_per_thread = texts.len().div_ceil(rayon::current_num_threads()).max(1);
        texts.par_chunks(texts_per_thread).flat_map_iter(of_part).collect()
    }
}
