//! Trains one job's model, with its checkpoints and its scores along the way.

use std::collections::BTreeMap;
use std::time::Instant;

use eval::Score;
use serde::{Deserialize, Serialize};
use subword::{Corpus, Locks, Model, ModelSettings, Training};

use super::Runner;
use super::evaluate::quick_scores;
use super::job::is_own_fault;
use super::progress::JobProgress;
use super::store::{JobRecord, Maker};
use crate::Result;
use crate::data::CorpusPlan;
use crate::plan::Job;

/// By evaluation id: the scores after each epoch, where epoch 0 is the start.
pub type EpochScores = BTreeMap<String, Vec<(usize, Score)>>;

pub struct Trained {
    pub model: Model,
    pub record: JobRecord,
    pub epochs: EpochScores,
}

impl Trained {
    pub fn new(model: Model, record: JobRecord) -> Self {
        let (model_hash, n_words) = (Some(model.hash().to_owned()), Some(model.words().len()));
        Self {
            model,
            record: JobRecord { model_hash, n_words, ..record },
            epochs: EpochScores::new(),
        }
    }
}

/// What a checkpoint holds beside the training state.
#[derive(Serialize, Deserialize)]
struct SoFar {
    #[serde(default)]
    maker: Maker,
    seconds: f64,
    epochs: EpochScores,
}

impl Runner<'_> {
    pub(super) fn train(
        &self,
        job: &Job,
        corpus: &CorpusPlan,
        settings: &ModelSettings,
        progress: &mut JobProgress,
    ) -> Result<Trained> {
        let corpus = self.corpora.get(corpus)?;
        let (mut training, mut so_far) = self.start(job, &corpus, settings)?;
        let n_to_train = corpus.n_tokens() as f64 * settings.train.epochs as f64;
        let mut saved_at = Instant::now();
        loop {
            let started = Instant::now();
            let Some(step) = training.step()? else { break };
            so_far.seconds += started.elapsed().as_secs_f64();
            progress.stepped(step, step.done * n_to_train / so_far.seconds);
            if step.epoch_ended {
                score_epoch(job, training.model(), step.epoch, &mut so_far.epochs)?;
            }
            let go_on = self.lab.check_cancelled();
            if go_on.is_err() || saved_at.elapsed().as_secs_f64() >= self.checkpoint_seconds {
                job.check_unchanged()?;
                training.save_checkpoint(&self.store.checkpoint_path(&job.id), &so_far)?;
                saved_at = Instant::now();
            }
            go_on?;
        }
        let record = JobRecord {
            maker: so_far.maker,
            seconds: Some(so_far.seconds),
            losses: training.losses().to_vec(),
            schedule: Some(training.schedule()),
            n_tokens: Some(corpus.n_tokens()),
            movement: training.movement(),
            collision_rate: training.collision_rate(),
            ..JobRecord::default()
        };
        Ok(Trained { epochs: so_far.epochs, ..Trained::new(training.into_model(), record) })
    }

    /// The run at its checkpoint, or else at its beginning.
    fn start<'c>(
        &self,
        job: &Job,
        corpus: &'c Corpus,
        settings: &ModelSettings,
    ) -> Result<(Training<'c>, SoFar)> {
        let started = Instant::now();
        let mut training = Training::new(corpus, settings)?;
        let seconds = started.elapsed().as_secs_f64();
        let mut fresh = SoFar { maker: Maker::trainer(), seconds, epochs: EpochScores::new() };
        if let Some(caution) = unmatched_locks(&settings.locks, training.model())? {
            self.lab.notice(format!("{}: {caution}", job.title));
        }
        score_epoch(job, training.model(), 0, &mut fresh.epochs)?;

        let mut ids = std::iter::once(&job.id).chain(&job.id_of_method_1);
        let Some(mut saved) =
            ids.find_map(|id| training.resume::<SoFar>(&self.store.checkpoint_path(id)).ok())
        else {
            return Ok((training, fresh));
        };
        // Scores of epochs that are past cannot be made up for.
        let lacks_scores = job.evaluations.iter().any(|evaluation| {
            evaluation.protocol.every_epoch && !saved.epochs.contains_key(&evaluation.id)
        });
        if lacks_scores || !self.store.accepts(&saved.maker) {
            drop(training);
            return Ok((Training::new(corpus, settings)?, fresh));
        }
        self.lab
            .notice(format!("{}: resuming after {:.0} s of training", job.title, saved.seconds));
        fresh.epochs.append(&mut saved.epochs);
        Ok((training, SoFar { epochs: fresh.epochs, ..saved }))
    }
}

fn score_epoch(job: &Job, model: &Model, epoch: usize, epochs: &mut EpochScores) -> Result<()> {
    for evaluation in
        job.evaluations.iter().filter(|evaluation| job.scores_epoch(evaluation, epoch))
    {
        let scores = match quick_scores(model, &evaluation.protocol) {
            Ok(scores) => scores,
            // The final scoring meets it again, and fails that evaluation alone.
            Err(error) if is_own_fault(&error) => Vec::new(),
            Err(error) => return Err(error),
        };
        epochs
            .entry(evaluation.id.clone())
            .or_default()
            .extend(scores.into_iter().map(|score| (epoch, score)));
    }
    Ok(())
}

/// A misspelt word is not locked, so it is reported. A file in which nothing matches is the wrong one.
fn unmatched_locks(locks: &Locks, model: &Model) -> Result<Option<String>> {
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
    ensure!(unmatched.len() < locks.listed.len(), "{caution}; check its spelling and its columns");
    Ok(Some(caution))
}
