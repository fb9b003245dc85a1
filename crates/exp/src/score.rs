//! Scoring and searching a finished model, outside a study.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use embed_core::files::write_packed;
use eval::{Benchmark, Outcome, Score, Space};

use crate::config::{Keys, Reach};
use crate::data::{Library, LoadedBenchmark};
use crate::guard::check_apart;
use crate::plan::settings;
use crate::scoring::Scoring;
use crate::tables::readable::{self, MainMetrics, is_fine_detail};
use crate::tables::{CONFIG_FILE, Measure, PairedRow, PredictionRow, Sheet};
use crate::{Config, Lab, LoadedModel, Result};

/// The `[eval]` keys of a config, checked and ready for any model.
pub struct Scorer {
    lab: Lab,
    keys: Keys,
    scoring: Scoring,
}

/// What a model made of every item of some benchmarks.
pub struct Answers {
    benchmarks: Vec<Arc<LoadedBenchmark>>,
    outcomes: Vec<Vec<Outcome>>,
    settings: eval::Settings,
    /// The files that were read.
    inputs: Vec<PathBuf>,
    /// The words that analogies could answer with, if there are any.
    candidates: embed_core::Words,
}

impl Lab {
    /// Refuses a config that sets a key which work of this `reach` would ignore.
    pub fn scorer(&self, config: &Config, reach: Reach) -> Result<Scorer> {
        let keys = config.keys_within(reach)?;
        Ok(Scorer { lab: self.clone(), scoring: settings::scoring(&keys, self)?, keys })
    }
}

impl Scorer {
    /// Runs `work` on the model's vectors, ready for neighbours and analogies.
    pub fn with_space<T>(
        &self,
        model: &LoadedModel,
        work: impl FnOnce(&Space) -> Result<T>,
    ) -> Result<T> {
        self.scoring.with_space(model, work)
    }

    /// `benchmarks` are names of the catalogue, or paths.
    pub fn answer(&self, model: &LoadedModel, benchmarks: &[String]) -> Result<Answers> {
        let mut library = Library::new(&self.lab);
        let names = benchmarks.iter().map(String::as_str);
        let benchmarks = library.benchmarks(names, Path::new(""), &self.keys_for(model)?)?;
        ensure!(
            !benchmarks.is_empty(),
            "name a benchmark, or set eval.labelled_texts or eval.rated_texts"
        );
        let eval = &self.keys.eval;
        let infers = model.has_paragraph_vectors()
            && benchmarks.iter().any(|loaded| loaded.benchmark.task.reads_texts());
        ensure!(
            infers || !(eval.infer_passes.is_set() || eval.infer_lr.is_set()),
            "eval.infer_passes and eval.infer_lr need a model with paragraph vectors and a benchmark of texts"
        );
        let read = library.sources.values().map(|source| source.path.clone());
        self.answer_loaded(
            model,
            benchmarks,
            read.chain(self.keys.eval.candidates.path()).collect(),
        )
    }

    /// What another model makes of the same benchmarks.
    pub fn answer_again(&self, model: &LoadedModel, first: &Answers) -> Result<Answers> {
        self.answer_loaded(model, first.benchmarks.clone(), first.inputs.clone())
    }

    fn answer_loaded(
        &self,
        model: &LoadedModel,
        benchmarks: Vec<Arc<LoadedBenchmark>>,
        mut inputs: Vec<PathBuf>,
    ) -> Result<Answers> {
        let (outcomes, candidates) =
            self.scoring.with_benchmark_space(model, &benchmarks, |space| {
                let answer = |loaded: &Arc<LoadedBenchmark>| {
                    self.lab.check_cancelled()?;
                    Ok(space.answer(&loaded.benchmark)?)
                };
                let ranks_words =
                    benchmarks.iter().any(|loaded| loaded.benchmark.task.ranks_words());
                let candidates = if ranks_words { space.candidates()? } else { Default::default() };
                Ok((benchmarks.iter().map(answer).collect::<Result<_>>()?, candidates))
            })?;
        inputs.extend_from_slice(&model.inputs);
        Ok(Answers {
            benchmarks,
            outcomes,
            settings: self.scoring.settings.clone(),
            inputs,
            candidates,
        })
    }

    /// The generated benchmarks of a results folder are those of its own language.
    fn keys_for(&self, model: &LoadedModel) -> Result<Keys> {
        let record = model.results_folder.as_ref().map(|folder| folder.join(CONFIG_FILE));
        let Some(record) = record.filter(|record| record.is_file()) else {
            return Ok(self.keys.clone());
        };
        let (recorded, mut keys) = (Config::load(&record)?.keys(), self.keys.values.clone());
        for setting in recorded
            .changed(|key| key.stage == crate::config::Stage::Text && key.reach < Reach::Study)
        {
            if !keys.of_same_key(setting).is_set() {
                keys.set(setting);
            }
        }
        Ok(Keys::new(keys))
    }
}

impl Answers {
    fn each(&self) -> impl Iterator<Item = (&Benchmark, &Vec<Outcome>)> {
        self.benchmarks.iter().map(|loaded| &loaded.benchmark).zip(&self.outcomes)
    }

    /// Every metric on every section.
    pub fn scores(&self) -> Vec<Score> {
        self.each()
            .flat_map(|(benchmark, outcomes)| eval::scores(benchmark, outcomes, &self.settings))
            .collect()
    }

    /// The main ones of `scores`, rounded for reading.
    pub fn readable(scores: &[Score]) -> Sheet {
        let main = MainMetrics::new(scores.iter());
        readable::readable(&Vec::from_iter(scores), |score| {
            score.section == Measure::WHOLE
                || (main.has(&score.benchmark, &score.metric) && !is_fine_detail(&score.section))
        })
    }

    /// A sentence for each benchmark whose score should not be taken at face value.
    pub fn cautions(scores: &[Score]) -> Vec<String> {
        readable::cautions(&Vec::from_iter(scores))
    }

    /// A paired test of each benchmark against the answers of [`Scorer::answer_again`].
    pub fn against(&self, other: &Self) -> Vec<PairedRow> {
        let row = |((benchmark, own), theirs): ((&Benchmark, &Vec<Outcome>), &Vec<Outcome>)| {
            let test = eval::paired_test(benchmark, [own, theirs], &self.settings);
            let is_uneven =
                own.iter().zip(theirs).any(|(a, b)| a.value.is_some() != b.value.is_some());
            let on_all = is_uneven.then(|| {
                let mut both = [own.clone(), theirs.clone()];
                both.iter_mut().for_each(|outcomes| benchmark.count_misses(outcomes));
                eval::paired_test(benchmark, [&both[0], &both[1]], &self.settings)
            });
            let on_all = on_all.as_ref();
            PairedRow {
                benchmark: benchmark.name.clone(),
                metric: benchmark.task.metrics(&self.settings).remove(0).name,
                shared: test.shared,
                total: benchmark.n_items(),
                value: test.values[0],
                other: test.values[1],
                difference: test.difference,
                ci_low: test.interval.map(|[low, _]| low),
                ci_high: test.interval.map(|[_, high]| high),
                p: test.p_value,
                value_all: on_all.and_then(|test| test.values[0]),
                other_all: on_all.and_then(|test| test.values[1]),
                difference_all: on_all.and_then(|test| test.difference),
                p_all: on_all.and_then(|test| test.p_value),
            }
        };
        self.each().zip(&other.outcomes).map(row).collect()
    }

    /// What a reader of [`Self::against`] must know.
    pub fn cautions_against(&self, other: &Self) -> Vec<String> {
        let [own, theirs] = [self, other].map(|answers| &answers.candidates);
        let is_same = own.len() == theirs.len() && own.iter().all(|word| theirs.id(word).is_some());
        Vec::from_iter((!is_same).then(|| readable::other_candidates([own.len(), theirs.len()])))
    }

    pub fn predictions(&self) -> Vec<PredictionRow> {
        let mut rows = Vec::new();
        for (benchmark, outcomes) in self.each() {
            for (item, outcome) in outcomes.iter().enumerate() {
                let eval::Description { section, asked: words, expected, predicted, rank } =
                    benchmark.task.describe(item, outcome);
                rows.push(PredictionRow {
                    benchmark: benchmark.name.clone(),
                    section,
                    words,
                    expected,
                    predicted,
                    rank,
                    answered: outcome.value.is_some(),
                    in_vocab: outcome.in_vocab,
                });
            }
        }
        rows
    }

    /// Refuses a file that these answers, or the `other` ones, were made from.
    pub fn write_predictions(&self, file: &Path, other: Option<&Self>) -> Result<()> {
        let inputs = self.inputs.iter().chain(other.into_iter().flat_map(|other| &other.inputs));
        check_apart(file, inputs.map(PathBuf::as_path))?;
        let csv = Sheet::of(&self.predictions(), &[]).to_csv()?;
        Ok(write_packed(file, |file| file.write_all(&csv))?)
    }
}
