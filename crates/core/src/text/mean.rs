//! A text as the mean of its words.

use rayon::prelude::*;

use crate::{TextRules, Words};

impl TextRules {
    /// For each text, the mean of what `vector_of` gives for its words; `None` if that is nothing.
    pub fn mean_vectors(
        &self,
        texts: &[impl AsRef<[u8]> + Sync],
        vector_of: impl Fn(&[u8]) -> Option<Vec<f32>> + Sync,
    ) -> Vec<Option<Vec<f32>>> {
        let texts_per_thread = texts.len().div_ceil(rayon::current_num_threads()).max(1);
        let of_part = |texts: &[_]| {
            let (mut met, mut vectors) = (Words::default(), Vec::new());
            let mean = |text: &dyn AsRef<[u8]>| {
                let (mut sum, mut n_words) = (Vec::new(), 0);
                self.for_each_word(text.as_ref(), |word| {
                    let id = met.insert(word);
                    if id == vectors.len() {
                        vectors.push(vector_of(word));
                    }
                    if let Some(vector) = &vectors[id] {
                        sum.resize(vector.len(), 0.0);
                        sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value);
                        n_words += 1;
                    }
                });
                (n_words > 0).then(|| sum.into_iter().map(|sum| sum / n_words as f32).collect())
            };
            texts.iter().map(|text| text as _).map(mean).collect::<Vec<_>>()
        };
        texts.par_chunks(texts_per_thread).flat_map_iter(of_part).collect()
    }
}
