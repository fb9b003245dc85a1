//! `exp bench`: whole processes timed in turn on the same text, and scored by one evaluator.

mod tables;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use embed_core::files::{files_under, write_atomically};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use wait4::Wait4;

use super::evaluate::scoring_values;
use crate::data::Library;
use crate::results::folder::Written;
use crate::results::provenance;
use crate::sheet::Sheet;
use embed_core::files::read_text_file;
use tables::{figure, runs, summary};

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Race {
    /// As `benchmark` or `benchmark/section`.
    measures: Vec<String>,
    /// As for `exp eval --set`.
    scoring: Vec<String>,
    /// Command lines, which may quote each other by name. Each must leave one .vec file in `{out}`.
    trainers: IndexMap<String, String>,
    /// The value of each placeholder.
    defaults: toml::Table,
    cases: IndexMap<String, Case>,
}

#[derive(Deserialize)]
struct Case {
    /// The first is the one that the others are compared with.
    trainers: Vec<String>,
    #[serde(flatten)]
    values: toml::Table,
}

struct Lap {
    seconds: f64,
    peak_mb: f64,
    scores: Vec<Option<f64>>,
}

/// By case and trainer.
type Laps<'a> = IndexMap<(&'a str, &'a str), Vec<Lap>>;

impl Bench {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let mut race: Race = toml::from_str(&read_text_file(&self.file)?)
            .with_context(|| self.file.display().to_string())?;
        for setting in &self.set {
            let known = setting
                .split_once('=')
                .and_then(|(name, value)| Some((race.defaults.get_mut(name)?, value)));
            let (default, value) = known.with_context(|| {
                format!("--set {setting}: expected NAME=VALUE with a name from [defaults]")
            })?;
            *default = value.into();
        }
        for peer in &self.peer {
            let (name, command) = peer.split_once('=').context("--peer takes NAME=COMMAND")?;
            ensure!(
                race.cases.values().any(|case| case.trainers.iter().any(|known| known == name)),
                "no case lists `{name}` among its trainers; add it there"
            );
            race.trainers.insert(name.into(), command.into());
        }
        if let Some(name) = self.case.iter().find(|name| !race.cases.contains_key(*name)) {
            bail!("{} has no case `{name}`", self.file.display());
        }
        race.cases.retain(|name, _| self.case.is_empty() || self.case.contains(name));
        let folder = self.out.clone().unwrap_or_else(|| {
            Path::new("results").join(self.file.file_stem().unwrap_or_default())
        });
        let written = Written::new(&folder, "bench");
        written.check_free(["runs.csv", "summary.csv"])?;
        let score = scorer(&race)?;

        // Each trainer runs once before any runs again, so that a slow minute falls on all of them.
        let mut laps = Laps::new();
        for repeat in 1..=self.repeats.get() {
            for (name, case) in &race.cases {
                for (trainer, command) in
                    case.trainers.iter().filter_map(|trainer| race.trainers.get_key_value(trainer))
                {
                    let kept = folder.join(format!("models/{name}-{trainer}-{repeat}.vec"));
                    let score = |vectors: &Path| {
                        if self.keep {
                            write_atomically(&kept, |file| {
                                std::io::copy(&mut File::open(vectors)?, file)
                            })?;
                        }
                        score(vectors)
                    };
                    let lap = self
                        .lap(command, &race, case, &score)
                        .with_context(|| format!("{trainer} on {name}"))?;
                    say!("[{repeat}/{}] {name}, {trainer}: {:.2} s", self.repeats, lap.seconds);
                    laps.entry((name, trainer)).or_default().push(lap);
                }
            }
        }
        let summary = summary(&race, &laps);
        let mut outputs = vec![
            ("runs.csv".to_owned(), runs(&race, &laps).to_csv()?),
            ("summary.csv".into(), summary.to_csv()?),
        ];
        outputs.extend(crate::report::render(&figure(&race, &summary))?);
        outputs.push((provenance::FILE.into(), provenance::environment()?.to_string().into()));
        written.replace(&outputs)?;
        Ok(write!(out, "{}", summary.to_text())?)
    }

    fn lap(
        &self,
        command: &str,
        race: &Race,
        case: &Case,
        score: &dyn Fn(&Path) -> Result<Vec<Option<f64>>>,
    ) -> Result<Lap> {
        let scratch = tempfile::tempdir()?;
        let mut values = race.defaults.clone();
        values.extend(case.values.clone());
        let paths = [
            ("exp", &*std::env::current_exe()?),
            ("corpus", &self.corpus),
            ("out", scratch.path()),
        ];
        values.extend(
            paths.map(|(name, path)| (name.to_owned(), path.to_string_lossy().as_ref().into())),
        );
        values.insert("threads".into(), (rayon::current_num_threads() as i64).into());
        let fill = |word: String| {
            values.iter().fold(word, |word, (name, value)| {
                word.replace(
                    &format!("{{{name}}}"),
                    &value.as_str().map_or(value.to_string(), str::to_owned),
                )
            })
        };
        let command = race.trainers.iter().fold(command.to_owned(), |command, (name, other)| {
            command.replace(&format!("{{{name}}}"), other)
        });
        let words: Vec<String> =
            shlex::split(&command).unwrap_or_default().into_iter().map(fill).collect();
        let (program, arguments) =
            words.split_first().context("its command line is empty or has an open quote")?;

        let log = scratch.path().join("log");
        let mut process = Command::new(program);
        // An empty cache, so that nothing of an earlier lap is reused.
        process
            .args(arguments)
            .env("EXP_CACHE", scratch.path())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?);
        let started = Instant::now();
        let usage = process.spawn().with_context(|| format!("cannot start {program}"))?.wait4()?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(
            usage.status.success(),
            "it ended with {}: {}",
            usage.status,
            String::from_utf8_lossy(&std::fs::read(&log)?).trim()
        );
        let vectors = files_under(scratch.path())?
            .into_iter()
            .find(|file| file.extension().is_some_and(|end| end == "vec"));
        Ok(Lap {
            seconds,
            peak_mb: usage.rusage.maxrss as f64 / 1e6,
            scores: score(&vectors.context("it left no .vec file in {out}")?)?,
        })
    }
}

/// Scores a file in a child process: a parent that grew would inflate the peak memory of the
/// trainers that it starts later.
fn scorer(race: &Race) -> Result<impl Fn(&Path) -> Result<Vec<Option<f64>>>> {
    let measures: Vec<(&str, &str)> = race
        .measures
        .iter()
        .map(|measure| measure.split_once('/').unwrap_or((measure, "all")))
        .collect();
    let names: IndexSet<String> =
        measures.iter().map(|&(benchmark, _)| benchmark.to_owned()).collect();
    Library::default().benchmarks(
        &Vec::from_iter(names.clone()),
        Path::new(""),
        &scoring_values(&race.scoring)?,
    )?;
    Ok(move |vectors: &Path| {
        let table = vectors.with_extension("csv");
        let mut eval = Command::new(std::env::current_exe()?);
        eval.arg("eval")
            .arg(vectors)
            .args(&names)
            .arg("--csv")
            .args(race.scoring.iter().flat_map(|setting| ["--set", setting]));
        let output = eval.stdout(File::create(&table)?).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        let scores = Sheet::read(&table)?;
        let find = |&(benchmark, section): &(&str, &str)| {
            scores
                .iter()
                .find(|row| row.text("benchmark") == benchmark && row.text("section") == section)?
                .number("value")
        };
        Ok(measures.iter().map(find).collect())
    })
}
