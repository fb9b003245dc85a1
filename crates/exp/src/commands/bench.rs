//! `exp bench`: whole processes timed in turn on the same text, and scored by one evaluator.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use embed_core::files::files_under;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use wait4::Wait4;

use crate::config::{Config, read_typed};
use crate::data::Library;
use crate::report::figure::{Figure, Marks, Panel, Point};
use crate::results::folder::Written;
use crate::results::provenance;
use crate::sheet::{Sheet, cell};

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
    /// The results folder [default: results/<file name>]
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
        let mut race: Race = toml::from_str(&read_typed(&self.file)?)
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
                    let lap = self
                        .lap(command, &race, case, &score)
                        .with_context(|| format!("{trainer} on {name}"))?;
                    eprintln!(
                        "[{repeat}/{}] {name}, {trainer}: {:.2} s",
                        self.repeats, lap.seconds
                    );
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
            .stderr(std::fs::File::create(&log)?);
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
        &Config::for_evaluation(&race.scoring)?,
    )?;
    Ok(move |vectors: &Path| {
        let table = vectors.with_extension("csv");
        let mut eval = Command::new(std::env::current_exe()?);
        eval.arg("eval")
            .arg(vectors)
            .args(&names)
            .arg("--csv")
            .args(race.scoring.iter().flat_map(|setting| ["--set", setting]));
        let output = eval.stdout(std::fs::File::create(&table)?).output()?;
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

fn measure_columns(race: &Race) -> Vec<&str> {
    race.measures.iter().map(String::as_str).collect()
}

fn rounded(value: Option<f64>, decimals: usize) -> String {
    cell(value.map(|value| format!("{value:.decimals$}")))
}

fn runs(race: &Race, laps: &Laps) -> Sheet {
    let mut sheet =
        Sheet::new(&[&["case", "trainer", "repeat", "seconds", "peak_mb"], &measure_columns(race)]);
    for (&(case, trainer), laps) in laps {
        for (repeat, lap) in (1..).zip(laps) {
            let about = [
                case.into(),
                trainer.into(),
                format!("{repeat}"),
                rounded(Some(lap.seconds), 3),
                rounded(Some(lap.peak_mb), 0),
            ];
            sheet.push(&[
                &about,
                &lap.scores.iter().map(|&score| rounded(score, 4)).collect::<Vec<_>>(),
            ]);
        }
    }
    sheet
}

/// `ratio` is a trainer's time over that of the first in its case, by the best and the median lap.
fn summary(race: &Race, laps: &Laps) -> Sheet {
    let times = |laps: &[Lap]| {
        let mut seconds: Vec<f64> = laps.iter().map(|lap| lap.seconds).collect();
        seconds.sort_by(f64::total_cmp);
        [seconds[0], f64::midpoint(seconds[(seconds.len() - 1) / 2], seconds[seconds.len() / 2])]
    };
    let mut sheet = Sheet::new(&[
        &["case", "trainer", "best_s", "median_s", "best_ratio", "median_ratio", "peak_mb"],
        &measure_columns(race),
    ]);
    for (&(case, trainer), own) in laps {
        let first =
            laps.iter().find(|((other, _), _)| *other == case).map_or(own, |(_, laps)| laps);
        let ([best, median], [first_best, first_median]) = (times(own), times(first));
        let peak = own.iter().map(|lap| lap.peak_mb).reduce(f64::max);
        let speed = [(best, 2), (median, 2), (best / first_best, 1), (median / first_median, 1)]
            .map(|(value, decimals)| rounded(Some(value), decimals));
        let mean = |measure: usize| {
            rounded(
                own.iter()
                    .map(|lap| lap.scores[measure])
                    .sum::<Option<f64>>()
                    .map(|sum| sum / own.len() as f64),
                3,
            )
        };
        sheet.push(&[
            &[case.into(), trainer.into()],
            &speed,
            &[rounded(peak, 0)],
            &(0..race.measures.len()).map(mean).collect::<Vec<_>>(),
        ]);
    }
    sheet
}

/// A panel for each case, under the first measure.
fn figure(race: &Race, summary: &Sheet) -> Figure {
    let trainers: IndexSet<&str> = summary.iter().map(|row| row.text("trainer")).collect();
    let measure = race.measures.first().map_or("", String::as_str);
    let point = |row: crate::sheet::Row| {
        let colour = trainers.get_index_of(row.text("trainer"))?;
        Some(Point {
            x: row.number("median_s")?.max(0.01),
            y: row.number(measure)?,
            label: row.text("trainer").replace("subword-lab-", ""),
            colour,
        })
    };
    let panel = |case: &String| {
        let marks = Marks::Scatter {
            points: summary
                .iter()
                .filter(|row| row.text("case") == case)
                .filter_map(point)
                .collect(),
            log_x: true,
        };
        Panel {
            title: case.clone(),
            x_label: "seconds for the whole process (log scale)".into(),
            y_label: measure.into(),
            marks,
        }
    };
    let legend = trainers.iter().map(|&trainer| trainer.to_owned()).collect();
    Figure {
        name: "time".into(),
        title: "Time against quality".into(),
        panels: race.cases.keys().map(panel).collect(),
        legend,
    }
}
