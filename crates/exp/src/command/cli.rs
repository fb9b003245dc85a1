//! The commands and their arguments.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::tables::Sheet;
use crate::{Config, Format, Lab, Result, quoted};
use clap::{CommandFactory, Parser, Subcommand};
use embed_core::kernel::InstructionSet;

use super::terminal::Terminal;
use super::{Invocation, bench, evaluate, inspect, nearest, repeat, run, vectors};

const EXAMPLES: &str = "\
Examples:
  exp init                                            write the example configs into this folder
  exp configs/sg_ns.toml                              train on the generated corpus, score and plot
  exp configs/sg_ns.toml --set corpus.source=my.txt   the same on your own text
  exp experiments/synthetic.toml --dry-run            check a study and show its plan
  exp eval results/sg_ns google my/pairs.csv          score a model
  exp nn results/sg_ns WORD                           nearest neighbours
  exp export results/sg_ns vectors.vec                write vectors for other tools

MODEL is a file in any format that exp reads, or a results folder: its only or best trial, or
FOLDER/VARIANT, or FOLDER/TRIAL.

Environment:
  EXP_DATA      the folder of downloaded or supplied data sets
  EXP_CACHE     the folder for tokenised corpora
  EXP_CACHE_MB  how much of them it keeps
  EXP_MIRROR    a server that holds the catalogue's downloads
  EXP_SIMD      avx512, avx2, neon or none: caps the instruction set";

/// Train word embeddings, score them, and run ablation studies that repeat to the bit.
#[derive(Parser)]
#[command(name = "exp", version, after_help = EXAMPLES, arg_required_else_help = true, subcommand_negates_reqs = true)]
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
    /// Print the tokens that the trainer sees, with a line for each sentence or document
    Text {
        config: PathBuf,
        /// Override a key of the config, as in --set corpus.source=my.jsonl
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
    },
    /// Download all the named data that configs need, for machines that are offline
    Fetch {
        /// Config files, or names that `exp data` lists
        #[arg(required = true, value_name = "CONFIG")]
        configs: Vec<String>,
        /// Override a key of the configs
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
    },
    /// Score a model on benchmarks
    Eval(evaluate::Evaluate),
    /// Write a model's vectors for other tools
    Export {
        model: PathBuf,
        /// An ending of .gz, .bz2, .xz or .zst compresses it
        file: PathBuf,
        /// [default: by the file's extension]
        #[arg(long)]
        format: Option<Format>,
    },
    /// Write a small model that still builds unknown words
    Compress {
        model: PathBuf,
        /// A name that ends in .model
        file: PathBuf,
        /// The most that the file may take
        #[arg(long, value_name = "N")]
        megabytes: f64,
    },
    /// List the units of a word and how much each matters, or match those of two words
    Subwords(inspect::Subwords),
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
    /// Rebuild the figures and reports of a results folder from its CSV files, or show several side by side
    Report {
        #[arg(required = true, value_name = "DIR")]
        dirs: Vec<PathBuf>,
        /// Change a key of [plot] or [labels], as in --set plot.width=column
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
        /// The folder of a joint report [default: beside the first, as A+B]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Retrain a results folder and check that its model hashes and scores match
    Verify(repeat::Verify),
    /// Retrain one trial of a results folder and keep its model
    Rebuild(repeat::Rebuild),
    /// Submit a study to Slurm, as a job array and a report job
    Slurm(run::Slurm),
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
    pub(super) fn run(self, exp: &Invocation, out: &mut dyn Write) -> Result<()> {
        InstructionSet::from_env()?;
        let n_threads = self.threads.map_or(0, usize::from);
        rayon::ThreadPoolBuilder::new().num_threads(n_threads).build_global()?;
        let terminal = Terminal::default();
        let lab = &Lab::default().with_observer(move |event| terminal.show(event));
        match self.command {
            None => self.run.run(exp, lab, out),
            Some(_) if self.run.is_given() => bail!("a command's own options go after its name"),
            Some(command) => command.run(exp, lab, out),
        }
    }
}

impl Command {
    fn run(self, exp: &Invocation, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Init { dir } => init(exp, lab, &dir, out),
            Self::Text { config, set } => {
                Ok(lab.corpus(&Config::load(&config)?.with_arguments(&set)?)?.write_text(out)?)
            }
            Self::Fetch { configs, set } => fetch(lab, &configs, &set, out),
            Self::Eval(command) => command.run(lab, out),
            Self::Export { model, file, format } => {
                let written = crate::export(&crate::open(&model)?, &file, format)?;
                written.iter().for_each(|file| say!("Wrote {}", file.display()));
                Ok(())
            }
            Self::Compress { model, file, megabytes } => {
                let model = crate::open(&model)?;
                let small = model.compress_into(&file, megabytes)?;
                let (size, n_words) = (small.size(), small.words().len());
                say!(
                    "Wrote {}: {:.2} MB, with {n_words} of {} words and {} units.",
                    file.display(),
                    size.file_bytes as f64 / 1e6,
                    model.words().len(),
                    size.rows - n_words
                );
                Ok(())
            }
            Self::Subwords(command) => command.run(lab, out),
            Self::Vectors(command) => command.run(out),
            Self::Infer(command) => command.run(out),
            Self::Nn(command) => command.run::<1>(lab, out),
            Self::Analogy(command) => command.run::<3>(lab, out),
            Self::Info { model } => inspect::info(&crate::open(&model)?, out),
            Self::Compare(command) => command.run(lab, out),
            Self::Report { dirs, set, out: folder } => {
                let folder = report(lab, &dirs, &set, folder)?;
                Ok(writeln!(out, "{}", folder.join("report.html").display())?)
            }
            Self::Verify(command) => command.run(lab, out),
            Self::Rebuild(command) => command.run(lab, out),
            Self::Slurm(command) => command.run(exp, lab, out),
            Self::Bench(command) => command.run(exp, lab, out),
            Self::Data => list_data(lab, out),
            Self::Keys => Ok(write!(out, "{}", crate::reference())?),
            Self::Schema => Ok(write!(out, "{}", crate::schema())?),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "exp", &mut script);
                Ok(out.write_all(&script)?)
            }
        }
    }
}

fn init(exp: &Invocation, lab: &Lab, dir: &Path, out: &mut dyn Write) -> Result<()> {
    lab.write_examples(dir)?;
    let (exp, first) = (exp.name(), quoted(dir.join("configs").join("sg_ns.toml")));
    Ok(writeln!(out, "The examples are in configs and experiments. Next:\n  {exp} {first}")?)
}

/// Returns the folder that it wrote to.
fn report(lab: &Lab, dirs: &[PathBuf], set: &[String], out: Option<PathBuf>) -> Result<PathBuf> {
    if let ([dir], None) = (dirs, &out) {
        return lab.restyle(dir, set).map(|_| dir.clone());
    }
    let names: Vec<_> =
        dirs.iter().map(|dir| dir.file_name().unwrap_or_default().to_string_lossy()).collect();
    let out = out.unwrap_or_else(|| dirs[0].with_file_name(names.join("+")));
    lab.report_together(dirs, &out, set).map(|_| out)
}

fn fetch(lab: &Lab, configs: &[String], set: &[String], out: &mut dyn Write) -> Result<()> {
    let mut listed = indexmap::IndexMap::new();
    for config in configs {
        listed.extend(if Path::new(config).is_file() {
            lab.fetch(&Config::load(config.as_ref())?.with_arguments(set)?)?
        } else {
            lab.fetch_named(config)?
        });
    }
    Ok(listed.iter().try_for_each(|(name, path)| writeln!(out, "{name}\t{}", path.display()))?)
}

fn list_data(lab: &Lab, out: &mut dyn Write) -> Result<()> {
    let mut sheet = Sheet::new(&[&["name", "kind", "state", "licence", "credit"]]);
    for set in lab.data_sets() {
        sheet
            .push(&[&[set.name, set.kind, &set.state, set.licence, set.credit].map(str::to_owned)]);
    }
    let folder = lab.data_folder();
    Ok(writeln!(
        out,
        "{}\nFiles are looked for anywhere in {} (EXP_DATA).",
        sheet.to_text(),
        folder.display()
    )?)
}
