//! `exp bench`.

use std::io::Write;
use std::path::PathBuf;

use crate::{Lab, RaceOptions, Result};

#[derive(clap::Args)]
pub struct Bench {
    /// A TOML file of trainers and cases, such as peers/speed.toml
    file: PathBuf,
    /// Plain text to train on
    corpus: PathBuf,
    /// Another trainer, as a command line with the file's {placeholders}; the cases name those they suit
    #[arg(long, value_name = "NAME=COMMAND")]
    peer: Vec<String>,
    /// Change a placeholder's default, as in --set dim=300
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Run only this case; may be given several times
    #[arg(long, value_name = "NAME")]
    case: Vec<String>,
    /// Times that each trainer runs each case
    #[arg(long, default_value = "3")]
    repeats: std::num::NonZero<usize>,
    /// Keep the vectors as models/CASE-TRAINER-REPEAT.vec, to be outside rows of a study
    #[arg(long)]
    keep: bool,
    /// The results folder [default: results/FILE]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Bench {
    pub(super) fn run(self, exp: &super::Invocation, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        let summary = lab.race(&RaceOptions {
            out: super::run::results_folder(&self.file, self.out),
            file: self.file,
            corpus: self.corpus,
            program: exp.program.into(),
            peers: self.peer,
            defaults: self.set,
            cases: self.case,
            repeats: self.repeats,
            keeps_vectors: self.keep,
        })?;
        Ok(write!(out, "{}", summary.to_text())?)
    }
}
