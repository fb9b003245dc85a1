//! The kinds of benchmark. Each is a [`crate::Task`].

mod analogy;
mod labelling;
mod rated_texts;
mod retrieval;
mod similarity;
mod tagging;

pub use analogy::{Analogies, Section, WordPair};
pub use labelling::{Classifier, LabelledTexts, Labelling};
pub use rated_texts::RatedTexts;
pub use retrieval::Retrieval;
pub use similarity::{RatedPair, Similarity};
pub use tagging::{Tagging, Treebank};

/// `None` if the model lacks one of the words.
fn rarest(ranks: &[Option<usize>]) -> Option<usize> {
    ranks.iter().try_fold(0, |rarest, &rank| Some(rarest.max(rank?)))
}

fn text_of(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The start of a text, to know it by.
fn excerpt(text: &[u8]) -> String {
    bstr::ByteSlice::chars(text).take(80).collect()
}

/// The index of the largest count, and of equal ones the first.
fn commonest(counts: &[usize]) -> usize {
    (0..counts.len()).rev().max_by_key(|&class| counts[class]).unwrap_or(0)
}
