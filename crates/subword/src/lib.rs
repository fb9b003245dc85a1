//! Word embeddings with or without character n-grams: train, query, save and open them.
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

mod documents;
mod error;
mod formats;
mod inference;
mod matrix;
mod model;
mod ngrams;
mod queries;
mod training;

pub use embed_core::{Corpus, LockFactor, TextSettings, TrainSettings};
pub use error::{Error, Result};
pub use formats::Peek;
pub use inference::{InferSettings, Inferrer};
pub use model::{Model, Origin};
pub use ngrams::Ngrams;
pub use training::{Footprint, Locks, ModelSettings, Movement, Precision, Training, train};
