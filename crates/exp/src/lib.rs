//! The laboratory as a library: config, plan, trials, tables, report. The `exp` command and the
//! Python package are thin layers over it, and only [`command`] prints.
//!
//! ```
//! use exp::{Config, Event, Lab};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let (folder, cache) = (scratch.path().join("results"), scratch.path().join("cache"));
//! let lab = Lab::default().with_cache(cache).with_observer(|event| {
//!     if let Event::Notice(text) = event {
//!         println!("{text}");
//!     }
//! });
//! let mut config = Config::default();
//! config.set("synthetic.tokens", 50_000)?;
//! config.set("sweep.model.dim", vec![8, 16])?;
//!
//! let outcome = lab.plan(config)?.run(&folder)?;
//! let tables = outcome.report.expect("all trials have finished").tables;
//! assert_eq!(tables.runs.len(), 2);
//!
//! let model = exp::open(&lab.rebuild(&folder, &tables.runs[1].trial, &Default::default())?)?;
//! assert_eq!(model.dim(), 16);
//! # Ok::<(), exp::Error>(())
//! ```

#[macro_use]
mod error;

mod build_info;
mod catalogue;
pub mod command;
mod compress;
mod config;
mod data;
mod examples;
mod export;
mod guard;
mod inside;
mod lab;
mod lone;
mod models;
mod own_scorers;
mod plan;
mod queries;
mod race;
mod remedy;
mod repeat;
mod report;
mod results;
mod runner;
mod score;
mod scoring;
mod slurm;
mod study;
mod supply;
pub mod tables;

pub use catalogue::DataSetState;
pub use config::{Config, Reach, reference, schema};
pub use error::{Error, ErrorKind, Result};
pub use export::{Format, export};
pub use inside::{UnitMatches, unit_table};
pub use lab::{Event, Lab};
pub use lone::Texts;
pub use models::{LoadedModel, model_file, open};
pub use queries::{NO_VECTOR, Queries};
pub use race::RaceOptions;
pub use repeat::{Checked, Moved, Verification};
pub use report::Report;
pub use score::{Answers, Scorer};
pub use slurm::{Submission, quoted};
pub use study::{Outcome, Preview, Shard, Study};
