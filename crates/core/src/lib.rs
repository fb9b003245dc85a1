//! Corpora, SIMD kernels and a word2vec trainer whose result does not depend on the thread
//! count or the processor.
//!
//! This crate knows no n-grams: an [`InputMap`] says which rows make up each word. Most programs
//! use it through the `subword` crate.
//!
//! ```
//! use embed_core::{Corpus, InputMap, Table, TextSettings, TrainSettings, Trainer};
//!
//! let corpus = Corpus::from_text(&"the cat sat on the mat\n".repeat(100), &TextSettings::default())?;
//! let vocabulary = corpus.vocabulary(1, None)?;
//! let settings = TrainSettings { subsample: 0.0, ..TrainSettings::default() };
//! let mut input = Table::seeded(vocabulary.len(), 16, settings.seed)?;
//! let mut output = Table::zeros(vocabulary.len(), 16)?;
//!
//! let inputs = InputMap::one_row_each(vocabulary.len());
//! let mut trainer = Trainer::new(&corpus, &vocabulary, inputs, settings)?;
//! while trainer.step(&mut input, &mut output)?.is_some() {}
//! assert!(trainer.losses()[4] < trainer.losses()[0]);
//! # Ok::<(), embed_core::Error>(())
//! ```

mod corpus;
mod error;
pub mod files;
pub mod formats;
mod huffman;
mod input;
pub mod kernel;
mod noise;
pub mod random;
mod table;
mod text;
mod train;
mod vocabulary;

pub use corpus::formats::{self as records, Format, Layout};
pub use corpus::{
    Boundary, Corpus, CorpusReader, Labels, PhraseScore, PhraseSettings, Reading, TextSettings,
};
pub use error::{Error, Result};
use huffman::HuffmanTree;
pub use huffman::{BitArray, HuffmanCodec};
pub use input::{InputMap, LockFactor};
pub use noise::NoiseTable;
pub use table::Table;
pub use text::{Spelling, Spellings, TextRules, Tokenizer};
pub use train::*;
pub use vocabulary::{Vocabulary, Words};

const _: () =
    assert!(cfg!(target_endian = "little"), "files and bit arrays are read as little-endian");
