//! Training again from the record in a results folder.

mod record;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::build_info::METHOD_VERSION;
use crate::export::Format;
use crate::plan::Trial;
use crate::results::Results;
use crate::runner::store::Store;
use crate::runner::{Runner, Wanted};
use crate::tables::{Measure, Tables};
use crate::{Lab, Result};
pub use record::Moved;
use record::Record;

/// One trial beside its record.
#[derive(Clone, Debug)]
pub struct Checked {
    pub trial: String,
    pub same_model: bool,
    pub same_scores: bool,
    pub same_loss: bool,
    /// Among the scores of whole benchmarks: the one that moved most, then and now.
    pub largest_change: Option<(Measure, [f64; 2])>,
    /// Whether each of those is within its recorded interval. Another method promises no more.
    pub is_within_noise: bool,
}

impl Checked {
    pub fn matches(&self) -> bool {
        self.same_model && self.same_scores && self.same_loss
    }
}

#[derive(Clone, Debug)]
pub struct Verification {
    pub trials: Vec<Checked>,
    /// Hogwild trials, which do not repeat.
    pub n_racing: usize,
    /// Outside models whose files are missing or changed.
    pub n_absent: usize,
    /// Whether `summary.csv` follows from the trials. It is checked only with all of them.
    pub same_summary: Option<bool>,
    /// The method and the commit that made the folder, unless that is today's method.
    pub other_method: Option<(u32, String)>,
}

/// The scores and the losses of each trial.
type ByTrial<'a> = HashMap<&'a str, (Vec<&'a eval::Score>, Vec<Option<f64>>)>;

fn by_trial(tables: &Tables) -> ByTrial<'_> {
    let mut trials = ByTrial::new();
    tables.runs.iter().for_each(|run| _ = trials.insert(&run.trial, Default::default()));
    // Rows that share an id are equal, so each trial's are taken from its first setting.
    let first: HashMap<_, _> =
        tables.runs.iter().rev().map(|run| (&run.trial, (&run.labels, run.seed))).collect();
    for row in
        tables.scores.iter().filter(|row| first.get(&row.trial) == Some(&(&row.labels, row.seed)))
    {
        trials.entry(&row.trial).or_default().0.push(&row.score);
    }
    for row in
        tables.loss.iter().filter(|row| first.get(&row.trial) == Some(&(&row.labels, row.seed)))
    {
        trials.entry(&row.trial).or_default().1.push(row.loss);
    }
    trials
}

fn largest_change(old: &[&eval::Score], new: &[&eval::Score]) -> Option<(Measure, [f64; 2])> {
    let wholes = |scores: &[&eval::Score]| -> Vec<(Measure, f64)> {
        let valued = scores.iter().filter_map(|score| Some((Measure::of(score), score.value?)));
        valued.filter(|(measure, _)| measure.is_whole()).collect()
    };
    let new: HashMap<Measure, f64> = wholes(new).into_iter().collect();
    let both = wholes(old)
        .into_iter()
        .filter_map(|(measure, old)| Some(([old, *new.get(&measure)?], measure)));
    let size = |[old, new]: [f64; 2]| (new - old).abs();
    let (values, measure) = both.max_by(|a, b| size(a.0).total_cmp(&size(b.0)))?;
    (size(values) > 1e-12).then_some((measure, values))
}

/// A score without an interval may move by this much.
const SLACK: f64 = 0.02;

fn is_within_noise(old: &[&eval::Score], new: &[&eval::Score]) -> bool {
    let holds = |old: &&eval::Score| {
        let now =
            new.iter().find(|new| Measure::of(new) == Measure::of(old)).and_then(|new| new.value);
        old.value.is_none_or(|value| {
            let range = old.ci_low.unwrap_or(value - SLACK).min(value)
                ..=old.ci_high.unwrap_or(value + SLACK).max(value);
            now.is_some_and(|now| range.contains(&now))
        })
    };
    old.iter().filter(|old| old.section == Measure::WHOLE).all(holds)
}

impl Lab {
    /// Trains the folder's trials again, or only those with these `ids`, and compares them with it.
    pub fn verify(&self, folder: &Path, ids: &[String], moved: &Moved) -> Result<Verification> {
        let record = Record::read(folder, moved, self)?;
        let Record { provenance, tables: old, plan } = &record;
        ids.iter().try_for_each(|id| record.check_has(id))?;
        let mut runs = record.runs()?;
        runs.retain(|(run, _)| ids.is_empty() || ids.contains(&run.trial));
        let n_absent = runs.iter().filter(|(_, trial)| trial.is_none()).count();
        let (runs, racing): (Vec<_>, Vec<_>) = runs
            .into_iter()
            .filter_map(|(run, trial)| Some((run, trial?)))
            .partition(|(_, trial)| plan.jobs[trial.job].is_repeatable());
        ensure!(
            !runs.is_empty(),
            "nothing can be checked: hogwild trials do not repeat, and outside models need their very files"
        );

        let trials: Vec<&Trial> = runs.iter().map(|&(_, trial)| trial).collect();
        let new = self.train_afresh(&record, &trials)?;
        let (old_rows, new_rows) = (by_trial(old), by_trial(&new));
        let mut checked = Vec::new();
        for ((run, _), again) in runs.iter().zip(&new.runs) {
            let ((old_scores, old_loss), (new_scores, new_loss)) =
                (&old_rows[&*run.trial], &new_rows[&*again.trial]);
            checked.push(Checked {
                trial: run.trial.clone(),
                same_model: run.model_hash == again.model_hash,
                same_scores: old_scores == new_scores,
                same_loss: old_loss == new_loss,
                largest_change: largest_change(old_scores, new_scores),
                is_within_noise: is_within_noise(old_scores, new_scores),
            });
        }
        let is_same_method = provenance.method_version == METHOD_VERSION;
        let summary = |tables: &Tables| -> Vec<_> {
            tables.summary.iter().map(|row| (row.measure.clone(), row.score.clone())).collect()
        };
        Ok(Verification {
            same_summary: (is_same_method && checked.len() == old.runs.len())
                .then(|| summary(old) == summary(&new)),
            trials: checked,
            n_racing: racing.len(),
            n_absent,
            other_method: (!is_same_method)
                .then(|| (provenance.method_version, provenance.commit.clone())),
        })
    }

    fn train_afresh(&self, Record { plan, .. }: &Record, trials: &[&Trial]) -> Result<Tables> {
        let scratch = crate::data::cache::scratch_folder(self)?;
        let store = Store::new(scratch.path(), false);
        store.prepare()?;
        let jobs: BTreeSet<usize> = trials.iter().map(|trial| trial.job).collect();
        let wanted: Vec<Wanted> =
            jobs.iter().map(|&job| Wanted { job: &plan.jobs[job], keeps_model: false }).collect();
        let runner = Runner { exports: &[], ..Runner::new(self, &store, plan) };
        runner.run(runner.pending(&wanted)?)?;
        Results::collect(self, plan, &store, trials).tables()
    }

    /// Trains one trial of the folder again, and returns the file of its model.
    pub fn rebuild(&self, folder: &Path, id: &str, moved: &Moved) -> Result<PathBuf> {
        let record = Record::read(folder, moved, self)?;
        record.check_has(id)?;
        let (run, trial) =
            record.runs()?.into_iter().find(|(run, _)| run.trial == id).expect("checked above");
        let Some(job) = trial
            .map(|trial| &record.plan.jobs[trial.job])
            .filter(|job| job.train_settings().is_some())
        else {
            bail!("this trial scores an outside model");
        };
        ensure!(
            job.is_repeatable(),
            "this trial ran with train.parallel = \"hogwild\", so its model cannot be made again"
        );
        let store = Store::new(folder, false);
        store.prepare()?;
        let runner = Runner::new(self, &store, &record.plan);
        runner.run(runner.pending(&[Wanted { job, keeps_model: true }])?)?;

        let made = store.job(job).unwrap_or_default();
        let Some(hash) = &made.model_hash else { bail!("{}", made.error.unwrap_or_default()) };
        let file = store.model_path(hash, Format::Model.extension());
        ensure!(
            made.model_hash == run.model_hash,
            "this code gives another model than the one behind these results, which commit {} made; \
             the new one is {}",
            record.provenance.commit,
            file.display()
        );
        Ok(file)
    }
}
