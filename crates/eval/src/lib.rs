//! Scores for any word vectors: analogies, similarity, neighbours, and their uncertainty.
//!
//! Results are the same to the bit on every instruction set and at every thread count.
//!
//! ```
//! use eval::{Benchmark, Settings, Space};
//!
//! let words = ["cat", "dog", "car"].into_iter().collect();
//! let vectors = ndarray::array![[1.0, 0.1], [1.0, 0.3], [0.0, 1.0]];
//! let settings = Settings::default();
//! let space = Space::new(&words, vectors.view(), None, &settings)?;
//!
//! let pairs = Benchmark::parse("pets", b"cat dog 9\ndog car 3\ncat car 1\n", None)?;
//! let scores = eval::scores(&pairs, &space.answer(&pairs)?, &settings);
//! assert_eq!((scores[0].metric.as_str(), scores[0].value), ("spearman", Some(1.0)));
//! # Ok::<(), eval::Error>(())
//! ```

mod answer;
mod benchmark;
mod bootstrap;
mod compare;
mod correlation;
pub mod documents;
mod error;
mod linear;
mod read;
mod score;
mod search;
mod settings;
mod space;

pub use answer::Outcome;
pub use benchmark::{Analogies, Benchmark, Half, RatedPair, Section, Task, WordPair};
pub use compare::{Comparison, compare};
pub use embed_core::Words;
pub use error::{Error, Result};
pub use linear::principal_coordinates;
pub use score::{PairedTest, Score, frequency_bands, main_score, paired_test, scores};
pub use settings::{Method, Oov, Settings};
pub use space::{Neighbour, Space, UnknownWords};
