//! Word embeddings with or without subwords: train, query, save and open them.
//!
//! ```
//! use subword::{Corpus, Model, ModelSettings, TextSettings};
//!
//! let text = "the cat sat on the mat\nthe dog lay on the rug\n".repeat(500);
//! let corpus = Corpus::from_text(&text, &TextSettings::default())?;
//! let model = subword::train(&corpus, &ModelSettings::default())?;
//!
//! let unseen = model.vector("cats").expect("built from n-grams");
//! assert_eq!(unseen.len(), 100);
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("pets.model");
//! model.save(&path)?;
//! assert_eq!(Model::open(&path)?.vector("cats"), Some(unseen));
//! # Ok::<(), subword::Error>(())
//! ```

mod compression;
mod documents;
mod error;
mod formats;
mod inference;
mod inspection;
mod matrix;
mod model;
mod queries;
mod segmenter;
mod training;

pub use embed_core::{Corpus, LockFactor, TextSettings, TrainSettings};
pub use error::{Error, Result};
pub use formats::Peek;
pub use inference::{InferSettings, Inferrer};
pub use inspection::{Unit, UnitUse};
pub use model::{Model, Origin, Size};
pub use segmenter::{Bpe, Ngrams, Segmentation, Segmenter};
pub use training::{
    Footprint, Learner, Locks, ModelSettings, Movement, Precision, Training, train,
};
