//! What a DBOW or DM model holds beside its rows.

use embed_core::{TextRules, TrainSettings};
use serde::{Deserialize, Serialize};

/// What inference needs beside the rows.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Documents {
    /// Where those models have their text rules.
    #[serde(rename = "text", default, skip_serializing)]
    pub text_of_method_1: Option<TextRules>,
    pub train: TrainSettings,
    /// The id and the count of each word in the training text, by falling count.
    pub trained: Vec<(u32, u64)>,
    pub labels: Vec<String>,
    pub label_rows: Vec<u32>,
}

/// A label weighs in DM's mean as a word of average size does. As one row among the hundred of a
/// window with subwords, it would hardly be trained.
pub(crate) fn label_size(word_sizes: impl ExactSizeIterator<Item = usize>) -> usize {
    let n_words = word_sizes.len().max(1);
    word_sizes.sum::<usize>() / n_words
}
