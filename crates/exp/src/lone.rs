//! One model for a program's own use, with no results folder.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::Instant;

use subword::{Learner, Training};

use crate::config::{Keys, Stage};
use crate::data::cache;
use crate::plan::{Plan, Recipe, settings};
use crate::runner::resources::Corpora;
use crate::runner::{cautions, check_memory};
use crate::{Config, Event, Lab, LoadedModel, Result};

/// Texts that are not in a file, kept on disk, since training reads them more than once. Each is
/// read as a record of JSON lines is.
pub struct Texts {
    folder: tempfile::TempDir,
    file: BufWriter<File>,
}

impl Texts {
    const NAME: &str = "texts.jsonl";

    pub fn new(lab: &Lab) -> Result<Self> {
        let folder = cache::scratch_folder(lab)?;
        Ok(Self {
            file: BufWriter::with_capacity(1 << 20, File::create(folder.path().join(Self::NAME))?),
            folder,
        })
    }

    pub fn push(&mut self, text: &str) -> Result<()> {
        self.file.write_all(b"{\"text\":")?;
        serde_json::to_writer(&mut self.file, text).map_err(std::io::Error::from)?;
        Ok(self.file.write_all(b"}\n")?)
    }
}

/// Refuses a config that is more than one model's.
fn lone_keys(config: &Config) -> Result<Keys> {
    let keys = config.keys();
    let is_study =
        config.varied().next().is_some() || !config.outside.is_empty() || keys.top.seeds.len() > 1;
    ensure!(!is_study, "these settings describe several models; run them as a study");
    Ok(keys)
}

impl Lab {
    /// Trains the config's one model to the bytes that a run gives, on `texts` if there are any.
    pub fn train(&self, mut config: Config, mut texts: Option<Texts>) -> Result<LoadedModel> {
        let keys = lone_keys(&config)?;
        if let Some(Texts { folder, file }) = &mut texts {
            file.flush()?;
            config.set(
                keys.corpus.source.name(),
                &*folder.path().join(Texts::NAME).to_string_lossy(),
            )?;
        }
        let unused = keys.changed(|key| {
            matches!(key.stage, Stage::Evaluation | Stage::Run) && key.name != keys.top.seeds.name()
        });
        let unused: Vec<&str> = unused.map(|setting| &*setting.key().name).collect();
        if !unused.is_empty() {
            self.notice(format!("Only a study uses {}.", unused.join(", ")));
        }
        config.change_values(|setting| {
            if unused.contains(&&*setting.key().name) {
                setting.key().default.clone()
            } else {
                setting.value.clone()
            }
        });
        config.set(keys.eval.benchmarks.name(), Vec::<String>::new())?;
        config.set(keys.eval.self_retrieval.name(), 0)?;

        let plan = Plan::new(config, self)?;
        let (job, corpora) = (&plan.jobs[0], Corpora::new(self));
        let Recipe::Train { corpus, settings } = &job.recipe else {
            unreachable!("it is no outside model")
        };
        check_memory(job, corpora.needs(&[job])?[0].memory)?;
        let settings = &corpora.with_learnt_units(corpus, settings)?;
        let corpus = corpora.get(corpus)?;
        let (started, mut training) = (Instant::now(), Training::new(&corpus, settings)?);
        cautions(&training, settings)?.into_iter().for_each(|caution| self.notice(caution));
        let n_to_train = corpus.n_tokens() as f64 * settings.train.epochs as f64;
        let mut goes_on = |step: embed_core::Progress| {
            let tokens_per_second = step.done * n_to_train / started.elapsed().as_secs_f64();
            self.tell(Event::Stepped { done: step.done, n_models: 1, step, tokens_per_second });
            self.check_cancelled().is_ok()
        };
        while training.steps(&mut goes_on)?.is_some() {
            self.check_cancelled()?;
        }
        job.check_unchanged()?;
        let read = plan.sources.values().map(|source| source.path.clone());
        Ok(LoadedModel::from(training.into_model()).protecting(read))
    }

    /// Makes `model` ready to train on batches. The architecture, loss, window, negatives and
    /// subsampling are those that it was trained with, unless the config sets them.
    pub fn learner(&self, model: &LoadedModel, config: &Config) -> Result<Learner> {
        let mut keys = lone_keys(config)?;
        let Keys { top, model: shape, train, .. } = keys.clone();
        let unused = [
            shape.dim.name(),
            train.epochs.name(),
            train.lr.name(),
            train.min_lr.name(),
            train.shuffle.name(),
            train.init.name(),
            train.warmup_epochs.name(),
            train.precision.name(),
        ];
        let is_used = |name: &str| {
            name == top.seeds.name()
                || (["model.", "train.", "locks."].iter().any(|section| name.starts_with(section))
                    && !unused.contains(&name))
        };
        if let Some(setting) =
            keys.values.iter().find(|setting| setting.is_set() && !is_used(&setting.key().name))
        {
            return Err(setting
                .place
                .error("batches do not use this key: the model or the caller decides it"));
        }
        if let Some(origin) = model.origin() {
            keys = settings::fill(keys, &shape.architecture, origin.architecture);
            keys = settings::fill(keys, &shape.loss, origin.loss);
            keys = settings::fill(keys, &shape.window, origin.window.max(1));
            keys = settings::fill(keys, &train.subsample, origin.subsample);
            keys = settings::fill(
                keys,
                &shape.negatives,
                Some(origin.negatives).filter(|&count| count > 0).unwrap_or(*shape.negatives),
            );
        }
        let train = subword::TrainSettings {
            seed: top.seeds.first().copied().unwrap_or(1),
            ..settings::train(&keys)
        };
        Ok(Learner::new((**model).clone(), train, settings::locks(&keys, self)?)?)
    }
}
