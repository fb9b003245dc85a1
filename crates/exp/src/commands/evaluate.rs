//! `exp eval`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use embed_core::files::write_atomically;
use eval::{Benchmark, Outcome, Task};

use crate::config::keys::KEYS;
use crate::config::{Config, Values};
use crate::data::Library;
use crate::models::open;
use crate::plan::settings;
use crate::results::CONFIG;
use crate::scoring::{
    SCORE_COLUMNS, cautions, is_main_metric, readable, score_cells, with_benchmark_space,
};
use crate::sheet::{Sheet, cell};

#[derive(clap::Args)]
pub struct Evaluate {
    model: PathBuf,
    /// Names that `exp data` lists, files, or folders such as BATS
    #[arg(required = true, value_name = "BENCHMARK")]
    benchmarks: Vec<String>,
    /// Change a key of [eval], as in --set eval.method=3cosmul
    #[arg(long, value_name = "eval.KEY=VALUE")]
    set: Vec<String>,
    /// Print every section and metric as CSV
    #[arg(long)]
    csv: bool,
    /// Test the difference from another model, on the items that both answer
    #[arg(long, value_name = "MODEL")]
    against: Option<PathBuf>,
    /// Write what the model made of each item to a CSV file
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
}

/// The values of `--set`, which may name what scores a finished model on benchmarks of words.
pub fn scoring_values(arguments: &[String]) -> Result<Values> {
    const OF_A_RUN: [&str; 7] = [
        "benchmarks",
        "every_epoch",
        "rated_texts",
        "labelled_texts",
        "self_retrieval",
        "infer_passes",
        "infer_lr",
    ];
    let is_used = |name: &&str| {
        name.strip_prefix("eval.")
            .map_or(name.starts_with("synthetic."), |name| !OF_A_RUN.contains(&name))
    };
    Config::of_arguments(
        arguments,
        &KEYS.iter().map(|key| key.name).filter(is_used).collect::<Vec<_>>(),
    )
}

impl Evaluate {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let mut values = scoring_values(&self.set)?;
        // The generated benchmarks of a results folder are those of its own language.
        if let Some(record) = Some(self.model.join(CONFIG)).filter(|record| record.is_file()) {
            let recorded = Config::load(Some(&record), &[])?.base;
            let unset: Vec<_> = recorded
                .iter()
                .filter(|setting| {
                    setting.key().name.starts_with("synthetic.")
                        && !values.is_set(setting.key().name)
                })
                .collect();
            unset.into_iter().for_each(|setting| values.set(setting));
        }
        let settings = settings::evaluation(&values)?;
        let loaded = Library::default().benchmarks(&self.benchmarks, Path::new(""), &values)?;
        let benchmarks: Vec<&Benchmark> = loaded.iter().map(|loaded| &loaded.benchmark).collect();
        let answer = |model: &Path| {
            with_benchmark_space(&open(model)?, values.get("eval.vectors"), &settings, |space| {
                Ok(benchmarks
                    .iter()
                    .map(|benchmark| space.answer(benchmark))
                    .collect::<Result<Vec<_>, _>>()?)
            })
        };
        let outcomes = answer(&self.model)?;
        if let Some(file) = &self.predictions {
            let csv = predictions(&benchmarks, &outcomes).to_csv()?;
            write_atomically(file, |file| file.write_all(&csv))?;
        }

        let mut scores = Sheet::new(&[SCORE_COLUMNS]);
        let sheet = if let Some(other) = &self.against {
            tests(&benchmarks, [&outcomes, &answer(other)?], &settings, self.csv)
        } else {
            scores.rows = benchmarks
                .iter()
                .zip(&outcomes)
                .flat_map(|(benchmark, outcomes)| eval::scores(benchmark, outcomes, &settings))
                .map(|score| score_cells(&score))
                .collect();
            if self.csv {
                scores.clone()
            } else {
                readable(
                    scores.iter().filter(|row| is_main_metric(row) || row.text("section") == "all"),
                )
            }
        };
        out.write_all(&if self.csv { sheet.to_csv()? } else { sheet.to_text().into() })?;
        out.flush()?;
        cautions(&scores).iter().for_each(|caution| say!("{caution}"));
        Ok(())
    }
}

fn tests(
    benchmarks: &[&Benchmark],
    [first, second]: [&[Vec<Outcome>]; 2],
    settings: &eval::Settings,
    exact: bool,
) -> Sheet {
    let mut sheet = Sheet::new(&[&[
        "benchmark",
        "metric",
        "shared",
        "total",
        "value",
        "other",
        "difference",
        "ci_low",
        "ci_high",
        "p",
    ]]);
    for (index, benchmark) in benchmarks.iter().enumerate() {
        let test = eval::paired_test(benchmark, [&first[index], &second[index]], settings);
        let [low, high] = [0, 1].map(|end| test.interval.map(|interval| interval[end]));
        let numbers = [test.values[0], test.values[1], test.difference, low, high, test.p_value];
        let about = [
            benchmark.name.clone(),
            benchmark.main_metric().into(),
            test.shared.to_string(),
            benchmark.n_items().to_string(),
        ];
        sheet.push(&[
            &about,
            &numbers.map(|number| {
                if exact { cell(number) } else { cell(number.map(|number| format!("{number:.4}"))) }
            }),
        ]);
    }
    sheet
}

fn predictions(benchmarks: &[&Benchmark], outcomes: &[Vec<Outcome>]) -> Sheet {
    let mut sheet = Sheet::new(&[&[
        "benchmark",
        "section",
        "words",
        "expected",
        "predicted",
        "rank",
        "answered",
        "in_vocab",
    ]]);
    for (benchmark, outcomes) in benchmarks.iter().zip(outcomes) {
        for (item, outcome) in outcomes.iter().enumerate() {
            let about = match &benchmark.task {
                Task::Similarity(pairs) => [
                    String::new(),
                    pairs[item].words.join(" "),
                    pairs[item].rating.to_string(),
                    cell(outcome.value),
                    String::new(),
                ],
                Task::Analogy(analogies) => {
                    let [example, asked] =
                        analogies.questions[item].map(|pair| &analogies.pairs[pair]);
                    let words = format!("{} {} {}", example.word, example.answers[0], asked.word);
                    let rank = cell(outcome.value.filter(|rank| rank.is_finite()));
                    [
                        analogies.sections[asked.section].name.clone(),
                        words,
                        asked.answers.join("/"),
                        cell(outcome.predicted.as_ref()),
                        rank,
                    ]
                }
            };
            sheet.push(&[
                std::slice::from_ref(&benchmark.name),
                &about,
                &[outcome.value.is_some(), outcome.rarest.is_some()].map(|flag| flag.to_string()),
            ]);
        }
    }
    sheet
}
