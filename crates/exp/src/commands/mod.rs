//! The command line. Results go to standard output, and progress to standard error.

mod bench;
mod evaluate;
mod export;
mod init;
mod input;
mod inspect;
mod nearest;
mod repeat;
mod run;
mod slurm;
mod vectors;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use embed_core::kernel::InstructionSet;

use crate::catalogue::{ENTRIES, Role};
use crate::models::open;
use crate::sheet::Sheet;
use crate::{config, folders, report};

const EXAMPLES: &str = "\
Examples:
  exp init                                            write the example configs into this folder
  exp configs/sg_ns.toml                              train on the generated corpus, score and plot
  exp configs/sg_ns.toml --set corpus.source=my.txt   the same on your own text
  exp experiments/synthetic.toml --dry-run            check a study and show its plan
  exp eval results/sg_ns google my/pairs.csv          score a model
  exp nn results/sg_ns WORD                           nearest neighbours
  exp export results/sg_ns vectors.vec                write vectors for other tools

MODEL is a file in any format that exp reads, or the results folder of a single trial.

Environment:
  EXP_DATA    the folder of downloaded or supplied data sets
  EXP_CACHE   the folder for tokenised corpora
  EXP_MIRROR  a server that holds the catalogue's downloads
  EXP_SIMD    avx512, avx2, neon or none: caps the instruction set";

/// Train word embeddings, score them, and run ablation studies that repeat to the bit.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, arg_required_else_help = true, subcommand_negates_reqs = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
    /// Threads to use; the results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Write the example configs and studies, and a schema for editors
    Init {
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Score a model on benchmarks
    Eval(evaluate::Evaluate),
    /// Write a model's vectors for other tools
    Export(export::Export),
    /// Print the vector of each word on standard input
    Vectors(vectors::Vectors),
    /// Print a paragraph vector for each line of standard input
    Infer(vectors::Infer),
    /// Print the nearest neighbours of a word, or of each word on standard input
    Nn(nearest::Nearest),
    /// A is to B as C is to what? Without words, reads three a line from standard input
    Analogy(nearest::Nearest),
    /// Describe a model
    Info { model: PathBuf },
    /// Show how far two models agree on neighbours, and which words moved most
    Compare(inspect::Compare),
    /// Rebuild the figures and reports of a results folder from its CSV files
    Report { dir: PathBuf },
    /// Retrain a results folder and check that its model hashes and scores match
    Verify(repeat::Verify),
    /// Retrain one trial of a results folder and keep its model
    Rebuild(repeat::Rebuild),
    /// Submit a study to Slurm, as a job array and a report job
    Slurm(slurm::Slurm),
    /// Time this trainer and others in turn, and score them all alike
    Bench(bench::Bench),
    /// List the named corpora and benchmarks
    Data,
    /// List every config key
    Keys,
    /// Print the JSON Schema of configs
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        InstructionSet::from_env()?;
        let n_threads = self.threads.map_or(0, usize::from);
        rayon::ThreadPoolBuilder::new().num_threads(n_threads).build_global()?;
        match self.command {
            None => self.run.run(out),
            Some(_) if self.run.is_given() => {
                anyhow::bail!("a command's own options go after its name")
            }
            Some(command) => command.run(out),
        }
    }
}

impl Command {
    fn run(self, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Init { dir } => init::run(&dir, out),
            Self::Eval(command) => command.run(out),
            Self::Export(command) => command.run(),
            Self::Vectors(command) => command.run(out),
            Self::Infer(command) => command.run(out),
            Self::Nn(command) => command.run::<1>(out),
            Self::Analogy(command) => command.run::<3>(out),
            Self::Info { model } => inspect::info(&open(&model)?, out),
            Self::Compare(command) => command.run(out),
            Self::Report { dir } => report::write(&dir)
                .and_then(|_| Ok(writeln!(out, "{}", dir.join("report.html").display())?)),
            Self::Verify(command) => command.run(out),
            Self::Rebuild(command) => command.run(out),
            Self::Slurm(command) => command.run(out),
            Self::Bench(command) => command.run(out),
            Self::Data => list_data(out),
            Self::Keys => Ok(write!(out, "{}", config::keys::reference())?),
            Self::Schema => Ok(write!(out, "{}", config::schema::text())?),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "exp", &mut script);
                Ok(out.write_all(&script)?)
            }
        }
    }
}

/// A word that a POSIX shell reads as this text.
fn quoted(text: impl AsRef<std::ffi::OsStr>) -> String {
    let text = text.as_ref().to_string_lossy().replace('\0', "");
    shlex::try_quote(&text).map_or(text.clone(), Into::into)
}

/// How the user starts this program.
fn own_name() -> String {
    // Whoever came through cargo has no `exp` on their path.
    if std::env::var("CARGO_PKG_NAME").is_ok_and(|package| package == "exp") {
        "cargo run -q -p exp --".into()
    } else {
        quoted(std::env::args_os().next().unwrap_or("exp".into()))
    }
}

fn list_data(out: &mut dyn Write) -> Result<()> {
    let mut sheet = Sheet::new(&[&["name", "kind", "state", "licence", "credit"]]);
    for entry in ENTRIES {
        let kind = if matches!(entry.role, Role::Benchmark) { "benchmark" } else { "corpus" };
        sheet.push(&[
            &[entry.name, kind, &entry.state(), entry.licence, entry.credit].map(str::to_owned)
        ]);
    }
    Ok(writeln!(
        out,
        "{}\nFiles are looked for anywhere in {} (EXP_DATA).",
        sheet.to_text(),
        folders::data_folder().display()
    )?)
}
