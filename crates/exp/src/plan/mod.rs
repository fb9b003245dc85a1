//! A config becomes a typed plan: trials for the tables, and the distinct work behind them.
//!
//! Work is named by a hash of all that decides its result, so it is never done twice and never
//! answered from other data.

mod builder;
mod method_1;
mod points;
pub mod settings;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use embed_core::Parallel;
use indexmap::IndexMap;
use subword::{ModelSettings, TrainSettings};

use crate::config::{Config, Items, Keys, Setting};
use crate::data::{CorpusPlan, LoadedBenchmark, Reference, Source};
use crate::guard::{check_apart, real_path};
use crate::scoring::Scoring;
use crate::tables::Labels;
use crate::{Lab, Result, models};
use builder::Builder;

fn short_hash(prefix: char, parts: &[&str]) -> String {
    // The letter keeps spreadsheets from reading an id as a number.
    format!("{prefix}{}", &blake3::hash(parts.join("\0").as_bytes()).to_hex()[..15])
}

pub enum Recipe {
    Train { corpus: Box<CorpusPlan>, settings: Box<ModelSettings> },
    Outside(Arc<Source>),
}

/// One model, and every way in which it is scored.
pub struct Job {
    pub id: String,
    /// Found only if old results are kept.
    pub id_of_method_1: Option<String>,
    pub recipe: Recipe,
    /// The models that it maps into memory, and so reads until it ends.
    pub sources: Vec<Arc<Source>>,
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
        match self.train_settings().map(|train| train.parallel) {
            None | Some(Parallel::Deterministic) => true,
            Some(Parallel::Hogwild) => false,
        }
    }

    /// The epochs after which the evaluation scores the model too, where 0 is the start.
    pub fn scored_epochs(&self, evaluation: &Evaluation) -> Range<usize> {
        let Recipe::Train { settings, .. } = &self.recipe else { return 0..0 };
        if evaluation.protocol.every_epoch {
            return 0..settings.train.epochs + 1;
        }
        0..usize::from(settings.init.is_some())
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.sources.iter().try_for_each(|source| source.check_unchanged())
    }
}

pub struct Evaluation {
    pub id: String,
    pub protocol: Arc<Protocol>,
}

/// How a model is scored.
pub struct Protocol {
    pub scoring: Scoring,
    pub benchmarks: Vec<Arc<LoadedBenchmark>>,

    pub every_epoch: bool,
    pub own_scorers: crate::own_scorers::OwnScorers,
    /// The size that the model is compressed to first.
    pub most_bytes: Option<u64>,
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
    /// Those outside the sweep and the variants.
    pub keys: Keys,
    /// The variant and the swept keys.
    pub columns: Vec<String>,
    /// The labels of each setting.
    pub points: Vec<Labels>,
    pub n_excluded: usize,
    pub trials: Vec<Trial>,
    pub jobs: Vec<Job>,
    /// Every file and folder that the plan reads.
    pub sources: IndexMap<Reference, Arc<Source>>,
}

/// The settings of a config, for work that needs no plan.
pub fn keys_of_points(config: &Config) -> Result<Vec<Keys>> {
    let (points, _) = points::expand(config, 1)?;
    Ok(points.into_iter().map(|point| Keys::new(point.values)).collect())
}

impl Plan {
    pub fn new(config: Config, lab: &Lab) -> Result<Self> {
        let keys = config.keys();
        let seeds = &keys.top.seeds;
        if seeds.is_empty() || seeds.iter().collect::<HashSet<_>>().len() < seeds.len() {
            return Err(seeds.error("seeds must list at least one seed, and none twice"));
        }
        let (points, n_excluded) = points::expand(&config, seeds.len())?;
        let mut builder = Builder::new(lab);
        for (index, point) in points.iter().enumerate() {
            lab.check_cancelled()?;
            builder.add(index, point)?;
        }
        let Builder { trials, jobs, library, .. } = builder;
        library.sources.values().try_for_each(|source| source.check_unchanged())?;
        let plan = Self {
            columns: points::columns(&config).into_iter().map(str::to_owned).collect(),
            points: points.into_iter().map(|point| point.labels).collect(),
            sources: library.sources,
            n_excluded,
            trials,
            jobs,
            keys,
            config,
        };
        plan.check_names()?;
        Ok(plan)
    }

    pub fn evaluation(&self, trial: &Trial) -> &Evaluation {
        &self.jobs[trial.job].evaluations[trial.evaluation]
    }

    /// The job of a setting's first seed. Settings that share it score the same models.
    pub fn first_job(&self, point: usize) -> usize {
        self.trials[self.trials.partition_point(|trial| trial.point < point)].job
    }

    /// Says which trial this is, in messages.
    pub fn title(&self, trial: &Trial) -> String {
        format!("{}seed={}", points::title(&self.columns, &self.points[trial.point]), trial.seed)
    }

    pub fn keeps_models(&self) -> bool {
        let keep = &self.keys.output.keep_models;
        if keep.is_set() { **keep } else { self.trials.len() == 1 }
    }

    /// The items on which its settings are compared.
    pub fn items(&self) -> Items {
        let items = &self.keys.study.items;
        let mut policies = self.protocols().map(|protocol| protocol.scoring.settings.oov);
        let first = policies.next();
        let varies_oov = policies.any(|policy| Some(policy) != first);
        if varies_oov && !items.is_set() { Items::All } else { **items }
    }

    fn protocols(&self) -> impl Iterator<Item = &Protocol> {
        self.jobs.iter().flat_map(|job| &job.evaluations).map(|evaluation| &*evaluation.protocol)
    }

    /// Checks the names that `[study]` and `[plot]` refer to, before anything is trained.
    fn check_names(&self) -> Result<()> {
        let check = |setting: &Setting, name: &str, known: &[&str]| {
            if name.is_empty() || known.contains(&name) {
                return Ok(());
            }
            let (key, known) = (&setting.key().name, known.join(", "));
            Err(setting.place.error(format!("{key} is `{name}`, but this study has only: {known}")))
        };
        let Keys { study, plot, .. } = &self.keys;
        let variants = self.config.variants.iter().map(|variant| variant.name.as_str());
        let outside = self.config.outside.iter().map(|outside| outside.name.as_str());
        check(&study.baseline.setting, &study.baseline, &Vec::from_iter(variants.chain(outside)))?;
        check(&plot.x.setting, &plot.x, &Vec::from_iter(self.columns.iter().map(String::as_str)))?;

        let swept = Vec::from_iter(self.config.axes.iter().flat_map(|axis| axis.names()));
        study.tune.iter().try_for_each(|name| check(&study.tune.setting, name, &swept))?;
        let (mut names, mut metrics, mut selected) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for Protocol { scoring, benchmarks, .. } in self.protocols() {
            for LoadedBenchmark { benchmark, hash } in benchmarks.iter().map(|loaded| &**loaded) {
                let own = benchmark.task.metrics(&scoring.settings);
                names.insert(benchmark.name.as_str());
                if benchmark.name == *study.select {
                    selected.insert(hash);
                    let choosable = own
                        .iter()
                        .filter(|metric| !metric.is_over_sections && metric.name != eval::BASELINE);
                    check(
                        &study.metric.setting,
                        &study.metric,
                        &Vec::from_iter(choosable.map(|metric| metric.name.as_str())),
                    )?;
                }
                metrics.extend(own.into_iter().map(|metric| metric.name));
            }
        }
        let (names, metrics) =
            (Vec::from_iter(names), Vec::from_iter(metrics.iter().map(String::as_str)));
        check(&study.select.setting, &study.select, &names)?;
        if selected.len() > 1 {
            return Err(study.select.error(
                "this benchmark has other items in some settings, so it cannot choose among them",
            ));
        }
        if selected.is_empty() && !study.metric.is_empty() {
            return Err(study.metric.error(
                "study.metric is what study.select chooses by; set that too, or use plot.metrics",
            ));
        }
        plot.metrics
            .iter()
            .try_for_each(|metric| check(&plot.metrics.setting, metric, &metrics))?;
        let is_own = |shown: &&String| {
            self.protocols().any(|protocol| protocol.own_scorers.could_give(shown))
        };
        for shown in plot.benchmarks.iter().filter(|shown| !is_own(shown)) {
            let is_whole_of =
                |name: &&&str| shown.strip_prefix(**name).is_some_and(|rest| rest.starts_with('/'));
            let whole = names.iter().find(is_whole_of).map_or(shown.as_str(), |name| name);
            check(&plot.benchmarks.setting, whole, &names)?;
        }
        Ok(())
    }

    /// Refuses a results folder whose `own_files`, or new ones, this run or the next would read.
    pub fn check_apart_from(&self, out: &Path, own_files: &[String]) -> Result<()> {
        for (reference, source) in &self.sources {
            if let Reference::Model(typed, folder) = reference
                && let Some(folder) = models::results_folder(&folder.join(typed))
            {
                ensure!(
                    real_path(folder) != real_path(out),
                    "the model `{typed}` is found by the tables that this run would replace; \
                     choose another folder with --out, or name its file, {}",
                    source.path.display()
                );
            }
            check_apart(out, [source.path.as_path()])?;
            own_files
                .iter()
                .try_for_each(|name| check_apart(&out.join(name), [source.path.as_path()]))?;
        }
        Ok(())
    }
}
