//! A config becomes a typed plan: trials for the tables, and the distinct work behind them.
//!
//! Work is named by a hash of all that decides its result, so it is never done twice and never
//! answered from other data.

mod points;
pub mod settings;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Result, bail};
use embed_core::{Loss, Parallel};
use subword::ModelSettings;

use crate::config::keys::{Stage, has_documents};
use crate::config::{Config, Values};
use crate::data::documents::DocumentBenchmarks;
use crate::data::{CorpusPlan, Library, LoadedBenchmark, Source, Text};
use crate::export::Format;
use crate::results::model_file;
use crate::scoring::Scored;
use points::Point;
pub use points::VARIANT;

/// Raise this with any change that alters a default, a model's bytes or a score.
pub const METHOD_VERSION: u32 = 1;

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
    pub fn is_repeatable(&self) -> bool {
        !matches!(&self.recipe, Recipe::Train { settings, .. } if settings.train.parallel == Parallel::Hogwild)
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
    pub documents: Option<DocumentBenchmarks>,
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

fn short_hash(prefix: char, parts: &[&str]) -> String {
    // The letter keeps spreadsheets from reading an id as a number.
    format!("{prefix}{}", &blake3::hash(parts.join("\0").as_bytes()).to_hex()[..15])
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
        let names: Vec<&str> =
            names.into_iter().chain(["rated-texts", "labelled-texts", "self-retrieval"]).collect();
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

#[derive(Default)]
struct Builder {
    library: Library,
    methods: HashMap<String, Arc<Method>>,
    job_index: HashMap<String, usize>,
    trials: Vec<Trial>,
    jobs: Vec<Job>,
    data: BTreeMap<String, String>,
}

impl Builder {
    fn add(&mut self, index: usize, point: &Point, columns: &[&str], seeds: &[u64]) -> Result<()> {
        let init_origin = &point.values.setting("train.init").origin;
        let init = point
            .values
            .path("train.init")
            .map(|path| self.library.model(&path))
            .transpose()
            .map_err(|error| init_origin.error(format!("{error:#}")))?;
        let values = &init
            .as_ref()
            .map_or(Ok(point.values.clone()), |init| settings::inherit(&point.values, init))?;
        let corpus = self.library.corpus(values)?;
        let method = self.method(values, &corpus)?;
        let described = columns.iter().zip(&point.labels).filter(|(_, label)| !label.is_empty());
        let title: String = described.map(|(column, label)| format!("{column}={label} ")).collect();
        let mut runs = Vec::new();
        if let Some(outside) = point.outside {
            for (run, file) in (1..).zip(&outside.files) {
                let source = model_file(&outside.origin.folder.join(file))
                    .and_then(|file| self.library.source(&file))
                    .map_err(|error| outside.origin.error(error))?;
                self.data.insert(format!("{} {run}", outside.name), source.hash.clone());
                runs.push((
                    seeds.get(run - 1).copied().unwrap_or(run as u64),
                    source.hash.clone(),
                    Recipe::Outside(source),
                ));
            }
        } else {
            if let Text::Files(sources) = &corpus.text {
                let names = sources.iter().map(|source| {
                    source.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
                });
                self.data.extend(names.zip(sources.iter().map(|source| source.hash.clone())));
            }
            let settings = settings::model(values, init)?;
            settings.check_init().map_err(|error| init_origin.error(error))?;
            check_scorable(values, &settings, &method)?;
            let init_hash = settings.init.as_ref().map_or("", |init| init.hash());
            self.data.extend(
                settings
                    .init
                    .as_ref()
                    .map(|_| (format!("train.init {}", &init_hash[..8]), init_hash.to_owned())),
            );
            let keys =
                values.fingerprint(|key| key.stage() == Stage::Training && (key.applies)(values));
            let content = format!("{} {keys} {init_hash} {:?}", corpus.id, settings.locks.listed);
            for &seed in seeds {
                let mut settings = Box::new(settings.clone());
                settings.train.seed = seed;
                runs.push((
                    seed,
                    format!("{content} {seed}"),
                    Recipe::Train { corpus: corpus.clone(), settings },
                ));
            }
        }
        let idle_keys = values.fingerprint(|key| !(key.applies)(values));
        for (seed, content, recipe) in runs {
            let id = short_hash('m', &[&METHOD_VERSION.to_string(), &content]);
            let job = *self.job_index.entry(id.clone()).or_insert(self.jobs.len());
            if job == self.jobs.len() {
                self.jobs.push(Job {
                    id: id.clone(),
                    recipe,
                    evaluations: Vec::new(),
                    title: format!("{title}seed={seed}"),
                });
            }
            let id = short_hash('e', &[&id, &method.fingerprint]);
            let evaluations = &mut self.jobs[job].evaluations;
            let evaluation =
                evaluations.iter().position(|known| known.id == id).unwrap_or(evaluations.len());
            self.trials.push(Trial {
                id: short_hash('t', &[&id, &idle_keys]),
                point: index,
                seed,
                job,
                evaluation,
            });
            if evaluation == evaluations.len() {
                evaluations.push(Evaluation { id, method: method.clone() });
            }
        }
        Ok(())
    }

    fn method(&mut self, values: &Values, corpus: &CorpusPlan) -> Result<Arc<Method>> {
        let own =
            values.fingerprint(|key| key.stage() == Stage::Evaluation && (key.applies)(values));
        let texts = has_documents(values).then(|| {
            ["eval.rated_texts", "eval.labelled_texts"].map(|key| &values.setting(key).label)
        });
        let (named, candidates) =
            (values.setting("eval.benchmarks"), &values.setting("eval.candidates").label);
        let lookup =
            [own.as_str(), &named.label, candidates, &corpus.id, &format!("{texts:?}")].join("\0");
        if let Some(method) = self.methods.get(&lookup) {
            return Ok(method.clone());
        }
        let defaults = || corpus.default_benchmarks.iter().map(|&name| name.to_owned()).collect();
        let names: Vec<String> = values
            .get::<Vec<String>>("eval.benchmarks")
            .into_iter()
            .flat_map(|name| if name == "default" { defaults() } else { vec![name] })
            .collect();
        let benchmarks = self
            .library
            .benchmarks(&names, &named.origin.folder, values)
            .map_err(|error| named.origin.error(format!("{error:#}")))?;
        let documents =
            texts.map(|_| DocumentBenchmarks::read(values, &self.library)).transpose()?;
        let mut content: Vec<_> = benchmarks
            .iter()
            .map(|loaded| (loaded.benchmark.name.clone(), loaded.hash.clone()))
            .collect();
        content.extend(documents.iter().flat_map(|documents| documents.hashes.clone()));
        let settings = settings::evaluation(values)?;
        let fingerprint = blake3::hash(
            format!("{own} {content:?} {:?} {}", settings.candidates, settings.split).as_bytes(),
        )
        .to_string();
        self.data.extend(content);
        let method = Method {
            settings,
            vectors: values.get("eval.vectors"),
            benchmarks,
            documents,
            every_epoch: values.get("eval.every_epoch"),
            fingerprint,
        };
        Ok(self.methods.entry(lookup).or_insert(Arc::new(method)).clone())
    }
}

fn check_scorable(values: &Values, settings: &ModelSettings, method: &Method) -> Result<()> {
    let (key, problem) = if method.vectors != Scored::Input && settings.train.loss == Loss::Hs {
        (
            "eval.vectors",
            "hierarchical softmax gives words no output vectors; score \"input\", or exclude this combination",
        )
    } else if method.settings.remove_directions >= settings.dim {
        ("eval.remove_directions", "eval.remove_directions must be below model.dim")
    } else {
        return Ok(());
    };
    Err(values.setting(key).origin.error(problem))
}
