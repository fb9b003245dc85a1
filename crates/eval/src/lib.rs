//! Scores for any word vectors: analogies, similarity, probes, neighbours, and their uncertainty.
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

mod benchmark;
mod bootstrap;
mod compare;
mod error;
mod linear;
mod metrics;
mod paired;
mod probe;
mod read;
mod score;
mod search;
mod settings;
mod sketch;
mod space;
pub mod tasks;
mod units;

pub use benchmark::{Answered, Benchmark, Description, Measurer, Metric, Outcome, Part, Task};
pub use compare::{Comparison, compare};
pub use embed_core::Words;
pub use error::{Error, Result};
pub use linear::principal_coordinates;
pub use paired::{PairedTest, item_variance, paired_test};
pub use score::{BASELINE, Resampled, Score, frequency_bands, scores, section, values};
pub use settings::{Method, Oov, Settings};
pub use space::{Neighbour, Paragraphs, Space, UnknownWords};
pub use units::{Half, Units};
