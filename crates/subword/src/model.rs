//! A trained or imported model, and the vectors that it gives.

use std::fmt;
use std::sync::{Arc, OnceLock};

use embed_core::random::Key;
use embed_core::{Architecture, Loss, Table, TextRules, Words};
use hashbrown::HashMap;
use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::documents::Documents;
use crate::matrix::Matrix;
use crate::{Error, Ngrams, Result, Segmenter};

/// In place of an output row that was never trained, or of a word's own row where it has none.
pub(crate) const ZERO_ROW: u32 = u32::MAX;

/// How a model was last trained.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub architecture: Architecture,
    pub loss: Loss,
    pub window: usize,
    pub negatives: usize,
    pub epochs: usize,
    pub min_count: u64,
    pub subsample: f64,
    pub tokens: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub position_weights: bool,
    /// A loss of fastText that we lack, for which `loss` says `Ns`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub foreign_loss: Option<String>,
}

/// The input rows, and the rule by which words are made of them.
#[derive(Clone)]
pub(crate) struct Inputs {
    pub segmenter: Option<Segmenter>,
    /// Gives the buckets that are not stored their values.
    pub seed: u64,
    pub matrix: Arc<Matrix>,
}

pub(crate) fn bucket_start(seed: u64, bucket: u32) -> Key {
    Key::new(seed, "bucket").at(bucket.into())
}

impl Inputs {
    pub fn buckets(&self, word: &[u8]) -> Vec<u32> {
        self.segmenter.as_ref().map(|segmenter| segmenter.buckets(word)).unwrap_or_default()
    }

    pub fn add_bucket(&self, bucket: u32, stored_at: Option<u32>, sum: &mut [f32]) {
        match stored_at {
            Some(row) => self.matrix.add_to(row, sum),
            None => bucket_start(self.seed, bucket).add_start(sum),
        }
    }

    /// Turns a zero `vector` into the mean of the word's rows; false if it has none.
    pub fn compose(
        &self,
        word: &[u8],
        own_row: Option<u32>,
        bucket_row: impl Fn(u32) -> Option<u32>,
        vector: &mut [f32],
    ) -> bool {
        // A compressed word's own row is its whole vector, and a pruned unit is left out.
        let is_compressed = self.matrix.coded().is_some();
        let buckets =
            if is_compressed && own_row.is_some() { Vec::new() } else { self.buckets(word) };
        // Finding all rows first lets their cache misses overlap.
        let mut buckets: Vec<_> =
            buckets.into_iter().map(|bucket| (bucket, bucket_row(bucket))).collect();
        buckets.retain(|(_, row)| row.is_some() || !is_compressed);
        buckets
            .iter()
            .filter_map(|&(_, row)| row)
            .chain(own_row)
            .for_each(|row| self.matrix.prefetch(row));
        own_row.inspect(|&row| self.matrix.add_to(row, vector));
        buckets.iter().for_each(|&(bucket, row)| self.add_bucket(bucket, row, vector));
        let n_rows = buckets.len() + usize::from(own_row.is_some());
        let share = 1.0 / n_rows.max(1) as f32;
        vector.iter_mut().for_each(|value| *value *= share);
        n_rows > 0
    }
}

/// Where the buckets are in the input matrix.
#[derive(Clone, Default)]
pub(crate) struct BucketRows {
    pub listed: HashMap<u32, u32>,
    /// In a fastText model, every other bucket is stored in order from this row on.
    pub rest_from: Option<u32>,
}

impl BucketRows {
    pub fn get(&self, bucket: u32) -> Option<u32> {
        self.listed.get(&bucket).copied().or(self.rest_from.map(|first| first + bucket))
    }
}

/// How large a model is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Size {
    /// The input rows that it stores.
    pub rows: usize,
    /// The mean over its words, without their own rows.
    pub units_per_word: f64,
    pub file_bytes: u64,
}

/// A word's vector is the mean of its own row and the rows of its units. Clones share their rows.
#[derive(Clone)]
pub struct Model {
    pub(crate) words: Words,
    /// Empty for plain vectors.
    pub(crate) counts: Vec<u64>,
    pub(crate) inputs: Inputs,
    /// Words and buckets that were trained alike share a row.
    pub(crate) word_rows: Vec<u32>,
    pub(crate) bucket_rows: BucketRows,
    pub(crate) output: Arc<Matrix>,
    /// The output row of each word, if there was negative sampling.
    pub(crate) output_rows: Vec<u32>,
    /// The output row of each inner node of the Huffman tree over the trained words, if that was trained.
    pub(crate) node_rows: std::ops::Range<u32>,
    pub(crate) origin: Option<Origin>,
    pub(crate) documents: Option<Documents>,
    /// `None` for a model of another tool.
    pub(crate) rules: Option<TextRules>,
    /// Whether this is a classifier of fastText, which has its own rule for sentences.
    pub(crate) is_supervised: bool,
    /// The checksum and the length of its own file.
    pub(crate) file: OnceLock<(String, u64)>,
}

/// A fastText file has no checksum, and may come from a run that diverged. Its rows are checked as
/// they are used, since most of a large one are never read.
pub(crate) fn check_finite(rows: &Table) -> Result<()> {
    if rows.is_finite() { Ok(()) } else { Err(Error::NotFinite) }
}

fn finite(vectors: Table) -> Result<Table> {
    check_finite(&vectors).map(|()| vectors)
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Model({} words, dim {}, {:?})", self.words.len(), self.dim(), self.segmenter())
    }
}

impl Model {
    /// A model with neither subwords nor output rows.
    pub fn from_vectors(words: Words, vectors: ArrayView2<f32>) -> Result<Self> {
        if words.len() != vectors.nrows() {
            let problem = format!("{} vectors for {} words", vectors.nrows(), words.len());
            return Err(embed_core::Error::Invalid(problem).into());
        }
        Ok(Self::of_rows(words, finite(Table::from_view(vectors)?)?.into())?)
    }

    /// Word `i` is row `i`, and there is nothing else.
    pub(crate) fn of_rows(words: Words, matrix: Matrix) -> embed_core::Result<Self> {
        Ok(Self {
            counts: Vec::new(),
            word_rows: (0..words.len() as u32).collect(),
            bucket_rows: BucketRows::default(),
            output: Arc::new(Table::zeros(0, matrix.dim())?.into()),
            output_rows: Vec::new(),
            node_rows: 0..0,
            origin: None,
            documents: None,
            rules: None,
            is_supervised: false,
            file: OnceLock::new(),
            inputs: Inputs { segmenter: None, seed: 0, matrix: Arc::new(matrix) },
            words,
        })
    }

    pub fn dim(&self) -> usize {
        self.inputs.matrix.dim()
    }

    /// Most frequent first. Words learnt after a pretrained start follow the supplied ones.
    pub fn words(&self) -> &Words {
        &self.words
    }

    /// Each word's count in the training text, where that is known.
    pub fn counts(&self) -> Option<&[u64]> {
        Some(&self.counts[..]).filter(|counts| !counts.is_empty())
    }

    /// `None` without subwords.
    pub fn segmenter(&self) -> Option<&Segmenter> {
        self.inputs.segmenter.as_ref()
    }

    /// `None` unless its units are n-grams.
    pub fn ngrams(&self) -> Option<&Ngrams> {
        self.segmenter()?.ngrams()
    }

    /// Whether every word has a row of its own.
    pub fn has_word_rows(&self) -> bool {
        !self.word_rows.contains(&ZERO_ROW)
    }

    pub fn is_compressed(&self) -> bool {
        self.inputs.matrix.coded().is_some()
    }

    /// The units that training from this model goes on with. A compressed one gives only its words' vectors.
    pub fn trainable_segmenter(&self) -> Option<&Segmenter> {
        self.segmenter().filter(|_| !self.is_compressed())
    }

    pub(crate) fn own_row(&self, id: usize) -> Option<u32> {
        Some(self.word_rows[id]).filter(|&row| row != ZERO_ROW)
    }

    pub fn size(&self) -> Size {
        let n_units: usize = (0..self.words.len())
            .into_par_iter()
            .map(|id| self.inputs.buckets(self.words.get(id)).len())
            .sum();
        Size {
            rows: crate::formats::stored_rows(self).rows.len(),
            units_per_word: n_units as f64 / self.words.len() as f64,
            file_bytes: self.file().1,
        }
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    pub(crate) fn compose(&self, word: &[u8], id: Option<usize>, vector: &mut [f32]) -> bool {
        self.inputs.compose(
            word,
            id.and_then(|id| self.own_row(id)),
            |bucket| self.bucket_rows.get(bucket),
            vector,
        )
    }

    /// The word is taken as it is spelled; see [`Self::spellings`]. `None` for an unknown word
    /// that has no units.
    pub fn vector(&self, word: impl AsRef<[u8]>) -> Option<Array1<f32>> {
        let mut vector = vec![0.0; self.dim()];
        self.compose(word.as_ref(), self.words.id(&word), &mut vector).then(|| vector.into())
    }

    /// The vector of every word, in the order of [`Self::words`]. `view()` gives it as an ndarray.
    pub fn vectors(&self) -> Result<Table> {
        self.leading_vectors(self.words.len())
    }

    /// The vectors of at most the first `count` words.
    pub fn leading_vectors(&self, count: usize) -> Result<Table> {
        let mut vectors = Table::zeros(count.min(self.words.len()), self.dim())?;
        vectors
            .par_rows_mut()
            .enumerate()
            .for_each(|(id, vector)| _ = self.compose(self.words.get(id), Some(id), vector));
        finite(vectors)
    }

    /// The vectors of any words, made side by side. A word that has none gets zeros.
    pub fn vectors_of(&self, words: &[impl AsRef<[u8]> + Sync]) -> Result<Table> {
        let mut vectors = Table::zeros(words.len(), self.dim())?;
        vectors.par_rows_mut().zip(words).for_each(|(vector, word)| {
            _ = self.compose(word.as_ref(), self.words.id(word), vector)
        });
        finite(vectors)
    }

    /// Each word's vector plus its output vector, which only negative sampling gives.
    pub fn vectors_plus_outputs(&self) -> Result<Table> {
        if self.output_rows.is_empty() {
            return Err(Error::NoOutputVectors);
        }
        let mut vectors = self.vectors()?;
        let trained =
            vectors.par_rows_mut().zip(&self.output_rows).filter(|(_, row)| **row != ZERO_ROW);
        trained.for_each(|(vector, &row)| self.output.add_to(row, vector));
        finite(vectors)
    }

    /// The ids of the words from the most frequent on, unless that is their own order. After a
    /// pretrained start, a word ranks by its better place: among the supplied words, or in the new text.
    pub fn frequency_order(&self) -> Option<Vec<usize>> {
        // The rows of the text that was trained last come first, by falling count.
        if self.word_rows.iter().filter(|&&row| row != ZERO_ROW).is_sorted()
            && (self.has_word_rows() || self.counts.iter().rev().is_sorted())
        {
            return None;
        }
        let mut order: Vec<usize> = (0..self.words.len()).collect();
        if self.has_word_rows() {
            order.par_sort_by_key(|&id| self.word_rows[id]);
        } else {
            order.par_sort_by_key(|&id| std::cmp::Reverse(self.counts.get(id)));
        }
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &id)| ranks[id] = place.min(id));
        order.par_sort_by_key(|&id| ranks[id]);
        Some(order)
    }
}
