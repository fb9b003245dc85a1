//! Trains one job's model, with its checkpoints and its scores along the way.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use subword::{Corpus, Locks, Model, ModelSettings, Training};

use super::Runner;
use super::evaluate::outcomes;
use super::job::is_own_fault;
use super::progress::JobProgress;
use super::store::{JobRecord, Maker};
use crate::build_info::SCORER_CODE;
use crate::data::CorpusPlan;
use crate::plan::Job;
use crate::{Error, Result};

/// By evaluation id: why it could not score the model during training.
type Faults = HashMap<String, Error>;

pub struct Trained {
    pub model: Model,
    pub record: JobRecord,
    pub faults: Faults,
}

impl Trained {
    pub fn new(model: Model, record: JobRecord) -> Self {
        let (model_hash, n_words) = (Some(model.hash().to_owned()), Some(model.words().len()));
        Self { model, record: JobRecord { model_hash, n_words, ..record }, faults: Faults::new() }
    }
}

/// What a checkpoint holds beside the training state.
#[derive(Serialize, Deserialize)]
struct SoFar {
    #[serde(default)]
    maker: Maker,
    seconds: f64,
    /// The evaluations that have scored each epoch so far, with the code that did.
    #[serde(default)]
    watching: BTreeSet<String>,
}

impl Runner<'_> {
    pub(super) fn train(
        &self,
        job: &Job,
        plan: &CorpusPlan,
        settings: &ModelSettings,
        progress: &mut JobProgress,
    ) -> Result<Trained> {
        let corpus = self.corpora.get(plan)?;
        let settings = &self.corpora.with_learnt_units(plan, settings)?;
        let mut faults = Faults::new();
        let (mut training, mut so_far) = self.start(job, &corpus, settings, &mut faults)?;
        let n_to_train = corpus.n_tokens() as f64 * settings.train.epochs as f64;
        let mut saved_at = Instant::now();
        loop {
            let started = Instant::now();
            let is_due = || saved_at.elapsed().as_secs_f64() >= self.checkpoint_seconds;
            let goes_on = |step: embed_core::Progress| {
                let seconds = so_far.seconds + started.elapsed().as_secs_f64();
                progress.stepped(step, step.done * n_to_train / seconds);
                !is_due() && self.lab.check_cancelled().is_ok()
            };
            let Some(step) = training.steps(goes_on)? else { break };
            so_far.seconds += started.elapsed().as_secs_f64();
            if step.epoch_ended {
                self.score_epoch(job, training.model(), step.epoch, &mut faults)?;
            }
            let go_on = self.lab.check_cancelled();
            if go_on.is_err() || is_due() {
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
            listed_words: training.listed_shares().map(|[words, _]| words),
            ..JobRecord::default()
        };
        Ok(Trained { faults, ..Trained::new(training.into_model(), record) })
    }

    /// The run at its checkpoint, or else at its beginning.
    fn start<'c>(
        &self,
        job: &Job,
        corpus: &'c Corpus,
        settings: &ModelSettings,
        faults: &mut Faults,
    ) -> Result<(Training<'c>, SoFar)> {
        let started = Instant::now();
        let mut training = Training::new(corpus, settings)?;
        let seconds = started.elapsed().as_secs_f64();
        let watching = job.evaluations.iter().filter(|evaluation| evaluation.protocol.every_epoch);
        let watching =
            watching.map(|evaluation| format!("{} {SCORER_CODE}", evaluation.id)).collect();
        let fresh = SoFar { maker: Maker::trainer(), seconds, watching };
        for caution in cautions(&training, settings)? {
            self.lab.notice(format!("{}: {caution}", job.title));
        }
        self.score_epoch(job, training.model(), 0, faults)?;

        let mut ids = std::iter::once(&job.id).chain(&job.id_of_method_1);
        let Some(saved) =
            ids.find_map(|id| training.resume::<SoFar>(&self.store.checkpoint_path(id)).ok())
        else {
            return Ok((training, fresh));
        };
        // Scores of epochs that are past cannot be made up for.
        if !fresh.watching.is_subset(&saved.watching) || !self.store.accepts(&saved.maker) {
            drop(training);
            return Ok((Training::new(corpus, settings)?, fresh));
        }
        self.lab
            .notice(format!("{}: resuming after {:.0} s of training", job.title, saved.seconds));
        Ok((training, SoFar { watching: fresh.watching, ..saved }))
    }

    fn score_epoch(
        &self,
        job: &Job,
        model: &Model,
        epoch: usize,
        faults: &mut Faults,
    ) -> Result<()> {
        for evaluation in job
            .evaluations
            .iter()
            .filter(|evaluation| job.scored_epochs(evaluation).contains(&epoch))
        {
            match outcomes(model, &evaluation.protocol) {
                Ok(outcomes) => self.store.put_outcomes(evaluation, Some(epoch), &outcomes)?,
                Err(error) if is_own_fault(&error) => {
                    _ = faults.insert(evaluation.id.clone(), error)
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Where a run that is about to start differs from what its settings might suggest.
pub fn cautions(training: &Training, settings: &ModelSettings) -> Result<Vec<String>> {
    let mut cautions = Vec::from_iter(unmatched_locks(&settings.locks, training.model())?);
    if let Some([words, tokens]) =
        training.listed_shares().map(|shares| shares.map(|share| 100.0 * share))
    {
        cautions.push(format!("subword.file lists {words:.1}% of the vocabulary and {tokens:.1}% of its tokens; the other words have only their own rows."));
    }
    let (asked, taken) = (settings.train.lanes, training.schedule().lanes);
    if taken < asked {
        cautions.push(format!(
            "{asked} lanes would not train as well with these settings and this text, so it takes {taken}."
        ));
    }
    Ok(cautions)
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
