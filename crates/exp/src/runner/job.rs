//! One job: get its model, by training or from disk, then score and save what is still missing.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use embed_core::Error;
use eval::Score;
use serde::{Deserialize, Serialize};
use subword::{Locks, Model, ModelSettings, Training};

use super::Runner;
use super::evaluate::{evaluate, quick_scores};
use super::progress::JobProgress;
use super::store::{EvaluationRecord, JobRecord};
use crate::data::CorpusPlan;
use crate::plan::{Evaluation, Job, Recipe};

/// By evaluation id: the scores after each epoch, where epoch 0 is the start.
type EpochScores = BTreeMap<String, Vec<(usize, Score)>>;

/// What a checkpoint holds beside the training state.
#[derive(Serialize, Deserialize)]
struct SoFar {
    seconds: f64,
    epochs: EpochScores,
}

impl Runner<'_> {
    fn missing<'j>(
        &self,
        job: &'j Job,
        record: &JobRecord,
    ) -> impl Iterator<Item = &'j Evaluation> {
        let is_stored = |evaluation: &Evaluation| {
            self.store.evaluation(record, evaluation).is_some()
                && self.store.has_outcomes(evaluation)
        };
        job.evaluations
            .iter()
            .filter(|evaluation| !is_stored(evaluation))
            .collect::<Vec<_>>()
            .into_iter()
    }

    /// The extensions of the files that this job should leave in `models`.
    fn files(&self, job: &Job, keep_model: bool) -> impl Iterator<Item = &'static str> {
        let is_trained = matches!(job.recipe, Recipe::Train { .. });
        keep_model
            .then_some("model")
            .into_iter()
            .chain(self.exports.iter().map(|format| format.extension()))
            .filter(move |_| is_trained)
    }

    pub(super) fn is_finished(&self, job: &Job, keep_model: bool) -> bool {
        self.store.job(job).is_some_and(|record| match record.error {
            Some(_) => !record.retry,
            None => {
                self.missing(job, &record).next().is_none()
                    && self
                        .files(job, keep_model)
                        .all(|file| self.store.model_path(job, file).exists())
            }
        })
    }

    /// A fault of the trial's own settings or file is recorded. Any other, such as a full disk, is returned.
    pub(super) fn run_job(
        &self,
        job: &Job,
        keep_model: bool,
        mut progress: JobProgress,
    ) -> Result<()> {
        let made = self.make(job, keep_model, &mut progress);
        if made
            .as_ref()
            .err()
            .is_none_or(|error| matches!(error.downcast_ref(), Some(Error::Diverged { .. })))
        {
            // There is none unless the run was long.
            let _ = std::fs::remove_file(self.store.checkpoint_path(job));
        }
        let Err(error) = made else {
            progress.finished(None);
            return Ok(());
        };
        let retry = match error.downcast_ref() {
            Some(Error::Diverged { .. }) => !job.is_repeatable(),
            Some(Error::Invalid(_)) => true,
            Some(Error::Content { .. }) if matches!(job.recipe, Recipe::Outside(_)) => true,
            _ => return Err(error),
        };
        progress.finished(Some(&error.to_string()));
        self.store.put_record(
            &job.id,
            &JobRecord { error: Some(error.to_string()), retry, ..JobRecord::default() },
        )
    }

    fn make(&self, job: &Job, keep_model: bool, progress: &mut JobProgress) -> Result<()> {
        let earlier = self.store.job(job).unwrap_or_default();
        let path = self.store.model_path(job, "model");
        let (model, mut record, mut epochs) = match &job.recipe {
            Recipe::Outside(source) => {
                let model = Model::open(&source.path)?;
                source.check_unchanged()?;
                (model, JobRecord::default(), EpochScores::new())
            }
            Recipe::Train { corpus, settings } => {
                let needs_epochs = self
                    .missing(job, &earlier)
                    .any(|evaluation| evaluation.method.every_epoch || settings.init.is_some());
                match Model::open(&path).ok().filter(|model| {
                    !needs_epochs && earlier.model_hash.as_deref() == Some(model.hash())
                }) {
                    Some(model) => (model, earlier.clone(), EpochScores::new()),
                    None => {
                        let trained = self.train(job, corpus, settings, progress)?;
                        if keep_model || path.exists() {
                            trained.0.save(&path)?;
                        }
                        trained
                    }
                }
            }
        };
        let hash = model.hash().to_owned();
        let is_new = earlier.model_hash.as_ref() != Some(&hash);
        record.seconds = if is_new { record.seconds } else { earlier.seconds };
        (record.model_hash, record.n_words) = (Some(hash.clone()), Some(model.words().len()));

        let is_wanted = |extension| {
            self.files(job, keep_model).any(|file| file == extension)
                && (is_new || !self.store.model_path(job, extension).exists())
        };
        for format in self.exports.iter().filter(|format| is_wanted(format.extension())) {
            format.write(&model, &self.store.model_path(job, format.extension()))?;
        }
        for evaluation in self.missing(job, &record) {
            let (outcomes, mut scored) = evaluate(&model, &evaluation.method)?;
            let texts = &evaluation.method.texts;
            let retrieved = match &job.recipe {
                Recipe::Train { corpus, .. } if texts.n_retrieved > 0 => {
                    Some(self.corpora.get(corpus)?)
                }
                _ => None,
            };
            scored.scores.extend(texts.scores(&model, retrieved.as_deref())?);
            self.store.put_outcomes(evaluation, &outcomes)?;
            let epochs = epochs.remove(&evaluation.id).unwrap_or_default();
            self.store.put_record(
                &evaluation.id,
                &EvaluationRecord { model_hash: hash.clone(), epochs, ..scored },
            )?;
        }
        self.store.put_record(&job.id, &record)
    }

    fn train(
        &self,
        job: &Job,
        corpus: &CorpusPlan,
        settings: &ModelSettings,
        progress: &mut JobProgress,
    ) -> Result<(Model, JobRecord, EpochScores)> {
        let corpus = self.corpora.get(corpus)?;
        let started = Instant::now();
        let mut training = Training::new(&corpus, settings)?;
        let mut so_far =
            SoFar { seconds: started.elapsed().as_secs_f64(), epochs: EpochScores::new() };
        if let Some(caution) = unmatched_locks(&settings.locks, training.model())? {
            progress.all.say(&format!("{}: {caution}", job.title));
        }
        let score = |model: &Model, epoch: usize, epochs: &mut EpochScores| {
            for evaluation in job.evaluations.iter().filter(|evaluation| {
                evaluation.method.every_epoch || (epoch == 0 && settings.init.is_some())
            }) {
                let scores = quick_scores(model, &evaluation.method)?;
                epochs
                    .entry(evaluation.id.clone())
                    .or_default()
                    .extend(scores.into_iter().map(|score| (epoch, score)));
            }
            anyhow::Ok(())
        };
        score(training.model(), 0, &mut so_far.epochs)?;

        let checkpoint = self.store.checkpoint_path(job);
        if let Ok(saved) = training.resume::<SoFar>(&checkpoint) {
            // Scores of epochs that are past cannot be made up for.
            if so_far.epochs.keys().all(|id| saved.epochs.contains_key(id)) {
                progress.all.say(&format!(
                    "{}: resuming after {:.0} s of training",
                    job.title, saved.seconds
                ));
                so_far = saved;
            } else {
                training = Training::new(&corpus, settings)?;
            }
        }
        let n_to_train = corpus.n_tokens() as f64 * settings.train.epochs as f64;
        let mut saved_at = Instant::now();
        loop {
            let started = Instant::now();
            let Some(step) = training.step()? else { break };
            so_far.seconds += started.elapsed().as_secs_f64();
            progress.stepped(&step, step.done * n_to_train / so_far.seconds);
            if step.epoch_ended {
                score(training.model(), step.epoch, &mut so_far.epochs)?;
            }
            if saved_at.elapsed().as_secs_f64() >= self.checkpoint_seconds {
                training.save_checkpoint(&checkpoint, &so_far)?;
                saved_at = Instant::now();
            }
        }
        let record = JobRecord {
            seconds: Some(so_far.seconds),
            losses: training.losses().to_vec(),
            schedule: Some(training.schedule()),
            n_tokens: Some(corpus.n_tokens()),
            movement: training.movement(),
            collision_rate: training.collision_rate(),
            ..JobRecord::default()
        };
        Ok((training.into_model(), record, so_far.epochs))
    }
}

/// A misspelt word is not locked, so it is reported. A file in which nothing matches is the wrong one.
fn unmatched_locks(locks: &Locks, model: &Model) -> Result<Option<String>, Error> {
    if locks.listed.is_empty() {
        return Ok(None);
    }
    let unmatched: Vec<&[u8]> = locks.unmatched(model).collect();
    let Some(first) = unmatched.first() else { return Ok(None) };
    let caution = format!(
        "{} of the {} entries of locks.file are not in the model, such as `{}`",
        unmatched.len(),
        locks.listed.len(),
        String::from_utf8_lossy(first)
    );
    if unmatched.len() == locks.listed.len() {
        return Err(Error::Invalid(format!("{caution}; check its spelling and its columns")));
    }
    Ok(Some(caution))
}
