//! From a word to its units. A new kind of unit is a file here and a variant of [`Segmenter`].
//!
//! Each unit has a bucket: a number that finds its row, and that hashed n-grams may share.

mod bpe;
mod bpe_learning;
mod listed;
mod ngrams;

use std::fmt;

use embed_core::{Corpus, Words};
use serde::{Deserialize, Serialize};

pub use bpe::Bpe;
pub use listed::Segmentation;
pub use ngrams::Ngrams;

/// Equal if they follow the same rule, whatever they have learnt since.
#[derive(Clone, PartialEq)]
pub enum Segmenter {
    Ngrams(Ngrams),
    Bpe(Bpe),
    Listed(Segmentation),
}

/// A segmenter in a model file. New variants go last.
#[derive(Serialize, Deserialize)]
pub(crate) enum Stored {
    Ngrams(ngrams::Stored),
    Bpe(bpe::Stored),
    Listed(listed::Stored),
}

impl Segmenter {
    /// Calls `visit` with the spelling and the bucket of each unit in order, repeats included.
    pub fn for_each_unit(&self, word: &[u8], visit: impl FnMut(&[u8], u32)) {
        match self {
            Self::Ngrams(ngrams) => ngrams.for_each_unit(word, visit),
            Self::Bpe(bpe) => bpe.for_each_unit(word, visit),
            Self::Listed(listed) => listed.for_each_unit(word, visit),
        }
    }

    /// The bucket of the unit that is spelled so, if it has one.
    pub fn bucket(&self, unit: &[u8]) -> Option<u32> {
        match self {
            Self::Ngrams(ngrams) => ngrams.bucket(unit).filter(|_| ngrams.could_have(unit)),
            Self::Bpe(bpe) => bpe.bucket(unit),
            Self::Listed(listed) => listed.bucket(unit),
        }
    }

    /// The same with all that it learns from the text, which many runs can share.
    pub fn learnt(&self, corpus: &Corpus) -> Self {
        match self {
            Self::Bpe(bpe) => Self::Bpe(bpe.learnt(corpus.words(), corpus.counts())),
            Self::Ngrams(_) | Self::Listed(_) => self.clone(),
        }
    }

    /// The same for a model with these words. A unit that none of them has is never trained, so
    /// only hashed n-grams, which follow fastText, go on using it.
    pub(crate) fn covering(&self, words: &Words) -> Self {
        match self {
            Self::Ngrams(ngrams) => Self::Ngrams(ngrams.covering(words.iter())),
            Self::Bpe(bpe) => Self::Bpe(bpe.covering(words)),
            Self::Listed(listed) => Self::Listed(listed.covering(words)),
        }
    }

    /// The same for a model that has only these buckets, in rising order; and their new numbers.
    pub(crate) fn keeping(&self, buckets: &[u32]) -> (Self, Vec<u32>) {
        match self {
            Self::Ngrams(ngrams) => {
                let (ngrams, buckets) = ngrams.keeping(buckets);
                (Self::Ngrams(ngrams), buckets)
            }
            Self::Bpe(bpe) => (Self::Bpe(bpe.keeping(buckets)), buckets.to_vec()),
            Self::Listed(_) => (self.clone(), buckets.to_vec()),
        }
    }

    pub(crate) fn to_stored(&self) -> Stored {
        match self {
            Self::Ngrams(ngrams) => Stored::Ngrams(ngrams.to_stored()),
            Self::Bpe(bpe) => Stored::Bpe(bpe.to_stored()),
            Self::Listed(listed) => Stored::Listed(listed.to_stored()),
        }
    }

    /// `None` if it makes no sense.
    pub(crate) fn from_stored(stored: Stored) -> Option<Self> {
        match stored {
            Stored::Ngrams(stored) => Ngrams::from_stored(stored).map(Self::Ngrams),
            Stored::Bpe(stored) => Bpe::from_stored(stored).map(Self::Bpe),
            Stored::Listed(stored) => Segmentation::from_stored(stored).map(Self::Listed),
        }
    }

    pub fn buckets(&self, word: &[u8]) -> Vec<u32> {
        let mut buckets = Vec::with_capacity(4 * word.len());
        self.for_each_unit(word, |_, bucket| buckets.push(bucket));
        buckets
    }

    pub fn ngrams(&self) -> Option<&Ngrams> {
        if let Self::Ngrams(ngrams) = self { Some(ngrams) } else { None }
    }
}

/// It differs between rules that differ.
impl fmt::Debug for Segmenter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ngrams(ngrams) => ngrams.fmt(f),
            Self::Bpe(bpe) => bpe.fmt(f),
            Self::Listed(listed) => listed.fmt(f),
        }
    }
}

pub(crate) fn spelled_out(words: &Words) -> Vec<Vec<u8>> {
    words.iter().map(|word| word.to_vec()).collect()
}

/// `None` if a word is there twice.
pub(crate) fn distinct_words(spelled: Vec<Vec<u8>>) -> Option<Words> {
    let words = Words::from_iter(&spelled);
    (words.len() == spelled.len()).then_some(words)
}
