//! A config becomes a typed plan: trials for the tables, and the distinct work behind them.
//!
//! Work is named by a hash of all that decides its result, so it is never done twice and never
//! answered from other data.

mod builder;
mod points;
pub mod settings;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use embed_core::Parallel;
use subword::{ModelSettings, TrainSettings};

use crate::config::Config;
use crate::data::texts::{self, TextBenchmarks};
use crate::data::{CorpusPlan, LoadedBenchmark, Source, Text};
use crate::export::Format;
use crate::scoring::Scored;
use builder::Builder;
pub use points::VARIANT;

pub enum Recipe {
    Train { corpus: CorpusPlan, settings: Box<ModelSettings> },
    Outside(Source),
}

/// One model, and every way in which it is scored.
pub struct Job {
    pub id: String,
    pub recipe: Recipe,
    pub evaluations: Vec<Evaluation>,
    /// Says which trial it is for, in messages.
    pub title: String,
}

impl Job {
    /// `None` for an outside model.
    pub fn train_settings(&self) -> Option<&TrainSettings> {
        match &self.recipe {
            Recipe::Train { settings, .. } => Some(&settings.train),
            Recipe::Outside(_) => None,
        }
    }

    pub fn is_repeatable(&self) -> bool {
        self.train_settings().is_none_or(|train| train.parallel != Parallel::Hogwild)
    }
}

pub struct Evaluation {
    pub id: String,
    pub method: Arc<Method>,
}

/// How a model is scored.
pub struct Method {
    pub settings: eval::Settings,
    pub vectors: Scored,
    pub benchmarks: Vec<Arc<LoadedBenchmark>>,
    pub texts: TextBenchmarks,
    pub every_epoch: bool,
    fingerprint: String,
}

/// A row of the tables.
pub struct Trial {
    pub id: String,
    /// Index of its setting, which it shares with the other seeds.
    pub point: usize,
    pub seed: u64,
    pub job: usize,
    pub evaluation: usize,
}

pub struct Plan {
    pub config: Config,
    /// The variant and the swept keys.
    pub columns: Vec<&'static str>,
    /// For each setting, its label in each column.
    pub points: Vec<Vec<String>>,
    pub n_excluded: usize,
    pub trials: Vec<Trial>,
    pub jobs: Vec<Job>,
    pub keep_models: bool,
    pub exports: Vec<Format>,
    /// The content hash of each data set, by the name that it was given.
    pub data: BTreeMap<String, String>,
}

impl Plan {
    pub fn new(config: Config) -> Result<Self> {
        let seeds: Vec<u64> = config.base.get("seeds");
        if seeds.is_empty()
            || seeds.iter().collect::<std::collections::HashSet<_>>().len() < seeds.len()
        {
            return Err(config
                .base
                .setting("seeds")
                .origin
                .error("seeds must list at least one seed, and none twice"));
        }
        let (points, n_excluded) = points::expand(&config, seeds.len())?;
        let mut builder = Builder::default();
        for (index, point) in points.iter().enumerate() {
            builder.add(index, point, &points::columns(&config), &seeds)?;
        }
        let Builder { trials, jobs, data, .. } = builder;
        let keep_models = if config.base.is_set("output.keep_models") {
            config.base.get("output.keep_models")
        } else {
            trials.len() == 1
        };
        let plan = Self {
            columns: points::columns(&config),
            points: points.into_iter().map(|point| point.labels).collect(),
            exports: config.base.get("output.export"),
            n_excluded,
            trials,
            jobs,
            keep_models,
            data,
            config,
        };
        plan.check_study()?;
        Ok(plan)
    }

    pub fn evaluation(&self, trial: &Trial) -> &Evaluation {
        &self.jobs[trial.job].evaluations[trial.evaluation]
    }

    /// Checks the names that `[study]` and `[plot]` refer to, before anything is trained.
    fn check_study(&self) -> Result<()> {
        let base = &self.config.base;
        let check = |key: &str, name: &str, known: Vec<&str>| {
            if name.is_empty() || known.contains(&name) {
                return Ok(());
            }
            Err(base
                .setting(key)
                .origin
                .error(format!("{key} is `{name}`, but this study has only: {}", known.join(", "))))
        };
        let variants = self
            .config
            .variants
            .iter()
            .map(|variant| &variant.name)
            .chain(self.config.outside.iter().map(|outside| &outside.name));
        check(
            "study.baseline",
            &base.get::<String>("study.baseline"),
            variants.map(String::as_str).collect(),
        )?;
        check("plot.x", &base.get::<String>("plot.x"), self.columns.clone())?;
        let methods =
            self.jobs.iter().flat_map(|job| &job.evaluations).map(|evaluation| &evaluation.method);
        let names: std::collections::BTreeSet<&str> = methods
            .flat_map(|method| &method.benchmarks)
            .map(|loaded| loaded.benchmark.name.as_str())
            .collect();
        check(
            "study.select",
            &base.get::<String>("study.select"),
            names.iter().copied().collect(),
        )?;
        let names: Vec<&str> = names.into_iter().chain(texts::BENCHMARKS).collect();
        for shown in base.get::<Vec<String>>("plot.benchmarks") {
            let whole = names
                .iter()
                .find(|name| shown.strip_prefix(**name).is_some_and(|rest| rest.starts_with('/')));
            check("plot.benchmarks", whole.map_or(&shown, |name| name), names.clone())?;
        }
        Ok(())
    }

    /// Refuses a results folder that a later run would read as text.
    pub fn check_apart_from(&self, out: &std::path::Path) -> Result<()> {
        let out = std::path::absolute(out)?;
        for job in &self.jobs {
            if let Recipe::Train { corpus: CorpusPlan { text: Text::Files(sources), .. }, .. } =
                &job.recipe
                && let Some(source) = sources.iter().find(|source| {
                    source.path.is_dir()
                        && source.path.canonicalize().is_ok_and(|folder| out.starts_with(folder))
                })
            {
                bail!(
                    "the results would lie inside the corpus folder {}; choose another with --out",
                    source.path.display()
                );
            }
        }
        Ok(())
    }
}
