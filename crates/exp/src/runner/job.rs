//! One job: get its model, by training or from disk, then save and score what is still missing.

use subword::Model;

use super::evaluate::evaluate;
use super::progress::JobProgress;
use super::store::{EvaluationRecord, JobRecord, Maker};
use super::train::Trained;
use super::{Runner, Wanted};
use crate::export::Format;
use crate::plan::{Evaluation, Job, Recipe};
use crate::{Error, ErrorKind, Result};

/// Whether the fault lies in a trial's own settings or model, so that the others can go on.
pub(super) fn is_own_fault(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Invalid | ErrorKind::Content | ErrorKind::Diverged => true,
        ErrorKind::Io(_) | ErrorKind::Changed | ErrorKind::OutOfMemory | ErrorKind::Cancelled => {
            false
        }
    }
}

impl Runner<'_> {
    fn missing_evaluations<'j>(&self, job: &'j Job, record: &JobRecord) -> Vec<&'j Evaluation> {
        let is_stored = |evaluation: &Evaluation| {
            let mut times = job.scored_epochs(evaluation).map(Some).chain([None]);
            self.store.evaluation(record, evaluation).is_some_and(|scored| {
                scored.error.is_some()
                    || times.all(|epoch| self.store.has_outcomes(evaluation, epoch))
            })
        };
        job.evaluations.iter().filter(|evaluation| !is_stored(evaluation)).collect()
    }

    /// The files that this job should leave in `models`.
    fn formats(&self, Wanted { job, keeps_model }: Wanted) -> Vec<Format> {
        let kept = keeps_model.then_some(Format::Model);
        match job.recipe {
            Recipe::Train { .. } => kept.into_iter().chain(self.exports.iter().copied()).collect(),
            Recipe::Outside(_) => Vec::new(),
        }
    }

    fn is_settled(&self, record: &JobRecord, format: Format) -> bool {
        self.store.kept(record, format.extension()).is_some()
            || record.refused_exports.iter().any(|(extension, _)| extension == format.extension())
    }

    pub(super) fn is_finished(&self, wanted: Wanted) -> bool {
        let Some(record) = self.store.job(wanted.job) else { return false };
        if record.error.is_some() {
            return !record.retry;
        }
        self.missing_evaluations(wanted.job, &record).is_empty()
            && self.formats(wanted).into_iter().all(|format| self.is_settled(&record, format))
    }

    /// A fault of the trial's own is recorded. Any other, such as a full disk, is returned.
    pub(super) fn run_job(&self, wanted: Wanted, mut progress: JobProgress) -> Result<()> {
        let job = wanted.job;
        let earlier = self.store.job(job);
        let obtained = self.obtain(job, earlier.as_ref(), &mut progress);
        // A start that changed explains any other error too.
        job.check_unchanged()?;
        let fault = match obtained {
            Ok((trained, is_new)) => self.finish(wanted, trained, is_new)?,
            Err(error) if is_own_fault(&error) => {
                let retry = error.kind() != ErrorKind::Diverged || !job.is_repeatable();
                let error = Some(error.to_string());
                let failed =
                    JobRecord { maker: Maker::trainer(), error, retry, ..JobRecord::default() };
                self.store.put_record(&job.id, &failed)?;
                failed.error
            }
            Err(error) => return Err(error),
        };
        // There is none unless the run was long.
        let _ = std::fs::remove_file(self.store.checkpoint_path(&job.id));
        progress.finished(fault);
        Ok(())
    }

    /// The model, and whether it was trained just now.
    fn obtain(
        &self,
        job: &Job,
        earlier: Option<&JobRecord>,
        progress: &mut JobProgress,
    ) -> Result<(Trained, bool)> {
        let (corpus, settings) = match &job.recipe {
            Recipe::Train { corpus, settings } => (corpus, settings),
            Recipe::Outside(source) => {
                let record = JobRecord { maker: Maker::trainer(), ..JobRecord::default() };
                return Ok((Trained::new(Model::open(&source.path)?, record), false));
            }
        };
        if let Some(record) = earlier
            && let Some(model) = self.kept_model(job, record)
        {
            return Ok((Trained::new(model, record.clone()), false));
        }
        let mut trained = self.train(job, corpus, settings, progress)?;
        if let Some(earlier) =
            earlier.filter(|earlier| earlier.model_hash == trained.record.model_hash)
        {
            trained.record.seconds = earlier.seconds;
        }
        Ok((trained, true))
    }

    /// The kept model, unless the missing scores need it as it was during training.
    fn kept_model(&self, job: &Job, record: &JobRecord) -> Option<Model> {
        if self
            .missing_evaluations(job, record)
            .iter()
            .any(|evaluation| !job.scored_epochs(evaluation).is_empty())
        {
            return None;
        }
        let hash = record.model_hash.as_ref()?;
        Model::open(&self.store.model_path(hash, Format::Model.extension()))
            .ok()
            .filter(|model| model.hash() == hash)
    }

    /// Saves, records and scores, in that order, so that a later fault loses no earlier work.
    /// Returns the first fault of an export or a score.
    fn finish(&self, wanted: Wanted, trained: Trained, is_new: bool) -> Result<Option<String>> {
        let Trained { model, mut record, mut faults } = trained;
        let job = wanted.job;
        for format in self.formats(wanted) {
            if is_new || !self.is_settled(&record, format) {
                self.save(job, &model, format, &mut record)?;
            }
        }
        self.store.put_record(&job.id, &record)?;

        let mut fault = record.refused_exports.first().map(|(_, why)| why.clone());
        for evaluation in self.missing_evaluations(job, &record) {
            self.lab.check_cancelled()?;
            let scored =
                faults.remove(&evaluation.id).map_or_else(|| self.score(&model, evaluation), Err);
            job.check_unchanged()?;
            let scored = match scored {
                Ok(scored) => scored,
                Err(error) if is_own_fault(&error) => EvaluationRecord {
                    error: Some(error.to_string()),
                    ..EvaluationRecord::default()
                },
                Err(error) => return Err(error),
            };
            fault = fault.or(scored.error.clone());
            let stamp = evaluation.protocol.own_scorers.stamp.clone();
            let (maker, model_hash) = (Maker::scorer(), model.hash().to_owned());
            self.store.put_record(
                &evaluation.id,
                &EvaluationRecord { maker, model_hash, stamp, ..scored },
            )?;
        }
        Ok(fault)
    }

    fn save(&self, job: &Job, model: &Model, format: Format, record: &mut JobRecord) -> Result<()> {
        let path = self.store.model_path(model.hash(), format.extension());
        let written = format.write(model, &path);
        if let Err(changed) = job.check_unchanged() {
            // Part of it may have come from the other start.
            let _ = std::fs::remove_file(path);
            return Err(changed);
        }
        match written {
            Err(error) if is_own_fault(&error) => {
                record.refused_exports.push((format.extension().into(), error.to_string()));
                Ok(())
            }
            written => written,
        }
    }

    fn score(&self, model: &Model, evaluation: &Evaluation) -> Result<EvaluationRecord> {
        let (outcomes, scored) = evaluate(model, &evaluation.protocol)?;
        self.store.put_outcomes(evaluation, None, &outcomes)?;
        Ok(scored)
    }
}
