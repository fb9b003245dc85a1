//! A race: whole processes timed in turn on the same text, and scored by one evaluator.

mod tables;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use embed_core::files::{files_under, read_text_file, write_atomically};
use eval::Score;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use wait4::Wait4;

use crate::config::Reach;
use crate::data::Library;
use crate::guard::check_apart;
use crate::results::earlier;
use crate::results::folder::Written;
use crate::results::provenance::Provenance;
use crate::tables::{Measure, Sheet};
use crate::{Config, Error, Lab, Result};

const FILES: &str = "bench";

pub struct RaceOptions {
    /// A TOML file of trainers and cases.
    pub file: PathBuf,
    /// Plain text to train on.
    pub corpus: PathBuf,
    /// The `exp` command.
    pub program: PathBuf,
    /// More trainers, as `NAME=COMMAND`.
    pub peers: Vec<String>,
    /// Other defaults for the placeholders, as `NAME=VALUE`.
    pub defaults: Vec<String>,
    /// The cases to run; all if empty.
    pub cases: Vec<String>,
    pub repeats: std::num::NonZero<usize>,
    pub keeps_vectors: bool,
    pub out: PathBuf,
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
    /// The number of items behind each score.
    answered: Vec<usize>,
}

/// By case and trainer.
type Laps<'a> = IndexMap<(&'a str, &'a str), Vec<Lap>>;

/// A race's file over the one that it `extends`, whose trainers and defaults it adds to.
fn extended(file: &Path) -> Result<toml::Table> {
    let read = |file: &Path| -> Result<toml::Table> {
        toml::from_str(&read_text_file(file)?)
            .map_err(|error| Error::from(error).within(file.display()))
    };
    let mut own = read(file)?;
    let Some(parent) = own.remove("extends") else { return Ok(own) };
    let mut all = read(&file.with_file_name(parent.as_str().unwrap_or_default()))?;
    for (key, value) in own {
        match (all.get_mut(&key), value) {
            (Some(toml::Value::Table(inherited)), toml::Value::Table(added)) if key != "cases" => {
                inherited.extend(added)
            }
            (_, value) => _ = all.insert(key, value),
        }
    }
    Ok(all)
}

impl Race {
    fn read(options: &RaceOptions) -> Result<Self> {
        let file = options.file.display();
        let mut race: Self = extended(&options.file)?
            .try_into()
            .map_err(|error| Error::from(error).within(&file))?;
        for setting in &options.defaults {
            let known = setting
                .split_once('=')
                .and_then(|(name, value)| Some((race.defaults.get_mut(name)?, value)));
            let Some((default, value)) = known else {
                bail!("--set {setting}: expected NAME=VALUE with a name from [defaults]");
            };
            *default = value.into();
        }
        for peer in &options.peers {
            let Some((name, command)) = peer.split_once('=') else {
                bail!("--peer takes NAME=COMMAND")
            };
            ensure!(
                race.cases.values().any(|case| case.trainers.iter().any(|known| known == name)),
                "no case lists `{name}` among its trainers; add it there"
            );
            race.trainers.insert(name.into(), command.into());
        }
        if let Some(name) = options.cases.iter().find(|name| !race.cases.contains_key(*name)) {
            bail!("{file} has no case `{name}`");
        }
        race.cases.retain(|name, _| options.cases.is_empty() || options.cases.contains(name));
        Ok(race)
    }

    /// Each measure's benchmark and section.
    fn measures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.measures
            .iter()
            .map(|measure| measure.split_once('/').unwrap_or((measure, Measure::WHOLE)))
    }

    fn benchmarks(&self) -> IndexSet<&str> {
        self.measures().map(|(benchmark, _)| benchmark).collect()
    }

    /// The words of a trainer's command line, with the placeholders filled in.
    fn command(
        &self,
        trainer: &str,
        case: &Case,
        options: &RaceOptions,
        out: &Path,
    ) -> Vec<String> {
        let mut values = self.defaults.clone();
        values.extend(case.values.clone());
        for (name, path) in [("exp", &*options.program), ("corpus", &options.corpus), ("out", out)]
        {
            values.insert(name.into(), path.to_string_lossy().as_ref().into());
        }
        values.insert("threads".into(), (rayon::current_num_threads() as i64).into());
        let mut line = self.trainers[trainer].clone();
        for (name, other) in &self.trainers {
            line = line.replace(&format!("{{{name}}}"), other);
        }
        let mut words = shlex::split(&line).unwrap_or_default();
        for (name, value) in &values {
            let value = value.as_str().map_or(value.to_string(), str::to_owned);
            words.iter_mut().for_each(|word| *word = word.replace(&format!("{{{name}}}"), &value));
        }
        words
    }

    /// Scores a file in a child process: a parent that grew would inflate the peak memory of the
    /// trainers that it starts later.
    fn score(&self, vectors: &Path, program: &Path) -> Result<(Vec<Option<f64>>, Vec<usize>)> {
        let table = vectors.with_extension("csv");
        let mut eval = Command::new(program);
        eval.arg("eval").arg(vectors).args(self.benchmarks()).arg("--csv");
        eval.args(self.scoring.iter().flat_map(|setting| ["--set", setting]));
        let output = eval.stdout(File::create(&table)?).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        let scores: Vec<Score> = Sheet::read(&table)?.typed(&table, &[])?;
        let find = |(benchmark, section)| {
            let score = scores
                .iter()
                .find(|score| score.benchmark == benchmark && score.section == section);
            score.map_or((None, 0), |score| (score.value, score.answered))
        };
        Ok(self.measures().map(find).unzip())
    }

    /// Runs one trainer once. Its vectors are copied to `kept`, if there is one.
    fn lap(
        &self,
        trainer: &str,
        case: &Case,
        options: &RaceOptions,
        kept: Option<&Path>,
    ) -> Result<Lap> {
        let scratch = tempfile::tempdir()?;
        let words = self.command(trainer, case, options, scratch.path());
        let Some((program, arguments)) = words.split_first() else {
            bail!("its command line is empty or has an open quote");
        };
        let log = scratch.path().join("log");
        let mut process = Command::new(program);
        // An empty cache, so that nothing of an earlier lap is reused.
        process
            .args(arguments)
            .env("EXP_CACHE", scratch.path())
            .stdout(Stdio::null())
            .stderr(File::create(&log)?);
        let started = Instant::now();
        let child = process
            .spawn()
            .map_err(|error| Error::from(error).within(format!("cannot start {program}")))?;
        let usage = child.wait4()?;
        let seconds = started.elapsed().as_secs_f64();
        let said = std::fs::read(&log)?;
        ensure!(
            usage.status.success(),
            "it ended with {}: {}",
            usage.status,
            String::from_utf8_lossy(&said).trim()
        );

        let is_vec = |file: &PathBuf| file.extension().is_some_and(|end| end == "vec");
        let Some(vectors) = files_under(scratch.path())?.into_iter().find(is_vec) else {
            bail!("it left no .vec file in {{out}}");
        };
        if let Some(kept) = kept {
            write_atomically(kept, |file| std::io::copy(&mut File::open(&vectors)?, file))?;
        }
        let (scores, answered) = self.score(&vectors, &options.program)?;
        Ok(Lap { seconds, peak_mb: usage.rusage.maxrss as f64 / 1e6, scores, answered })
    }
}

impl Lab {
    /// Times the trainers of each case in turn, and returns the summary that it writes.
    pub fn race(&self, options: &RaceOptions) -> Result<Sheet> {
        let (race, out) = (Race::read(options)?, &options.out);
        let written = Written::new(out, FILES, self);
        written.check_free(["runs.csv", "summary.csv"])?;
        for name in written.names() {
            check_apart(&out.join(name), [&*options.file, &options.corpus])?;
        }
        let keys =
            Config::default().with_arguments(&race.scoring)?.keys_within(Reach::Benchmarks)?;
        Library::new(self).benchmarks(race.benchmarks(), Path::new(""), &keys)?;

        // Times do not repeat, and nor do the peers' vectors, so those of an earlier race are kept.
        let earlier_files = written.read()?;
        let earlier = earlier::place_for(out, &earlier_files);
        if !earlier_files.is_empty() {
            Written::new(&earlier, FILES, self).replace(&earlier_files)?;
            self.notice(format!("The earlier race is kept in {}", earlier.display()));
        }

        // Each trainer runs once before any runs again, so that a slow minute falls on all of them.
        let mut laps = Laps::new();
        for repeat in 1..=options.repeats.get() {
            for (name, case) in &race.cases {
                for trainer in
                    case.trainers.iter().filter(|trainer| race.trainers.contains_key(*trainer))
                {
                    self.check_cancelled()?;
                    let vectors = format!("models/{name}-{trainer}-{repeat}.vec");
                    let kept = options.keeps_vectors.then(|| out.join(&vectors));
                    if let Some(kept) = kept
                        .as_ref()
                        .filter(|kept| kept.exists() && !earlier.join(&vectors).exists())
                    {
                        std::fs::create_dir_all(earlier.join("models"))?;
                        std::fs::rename(kept, earlier.join(&vectors))?;
                    }
                    let lap = race.lap(trainer, case, options, kept.as_deref());
                    let lap = lap.map_err(|error| error.within(format!("{trainer} on {name}")))?;
                    self.notice(format!(
                        "[{repeat}/{}] {name}, {trainer}: {:.2} s",
                        options.repeats, lap.seconds
                    ));
                    laps.entry((name, trainer)).or_default().push(lap);
                }
            }
        }
        let summary = tables::summary(&race, &laps);
        let mut outputs = vec![
            ("runs.csv".to_owned(), tables::runs(&race, &laps).to_csv()?),
            ("summary.csv".into(), summary.to_csv()?),
            Provenance::here()?.output()?,
        ];
        outputs.extend(crate::report::render(
            "race",
            &tables::figure(&race, &laps),
            crate::config::Width::Page,
        )?);
        written.replace(&outputs)?;
        Ok(summary)
    }
}
