//! The tables of a results folder, made afresh from the plan and the finished work.

mod by_trial;
pub mod earlier;
mod field;
pub mod folder;
mod item_noise;
mod over_seeds;
pub mod provenance;
mod selection;
mod significance;
#[cfg(test)]
mod simulation;
mod stability;
pub mod statistics;
mod tuning;

use std::path::Path;

use rayon::prelude::*;

use crate::plan::{Plan, Trial};
use crate::runner::store::{EvaluationRecord, JobRecord, Store};
use crate::tables::{CONFIG_FILE, Tables};
use crate::{Lab, Result};
use folder::{REPORT, TABLES, Written};
use provenance::Provenance;

pub struct Finished<'a> {
    pub trial: &'a Trial,
    pub job: JobRecord,
    /// Empty if the trial failed.
    pub scored: EvaluationRecord,
}

impl Finished<'_> {
    /// Why it has no scores.
    pub fn failure(&self) -> Option<&String> {
        self.job.error.as_ref().or(self.scored.error.as_ref())
    }
}

pub struct Results<'a> {
    lab: &'a Lab,
    plan: &'a Plan,
    store: &'a Store,
    pub trials: Vec<Finished<'a>>,
}

/// Refuses, before any training, a folder whose files would be overwritten or are read.
pub fn check_folder(plan: &Plan, out: &Path, lab: &Lab) -> Result<()> {
    let [tables, report] = [TABLES, REPORT].map(|kind| Written::new(out, kind, lab));
    plan.check_apart_from(out, &[tables.names(), report.names()].concat())?;
    tables.check_free(
        Tables::ALWAYS_WRITTEN.iter().copied().chain([CONFIG_FILE, provenance::FILE]),
    )?;
    report.check_free(["README.md", "report.html"])
}

impl<'a> Results<'a> {
    /// Those of `trials` that have finished.
    pub fn collect(lab: &'a Lab, plan: &'a Plan, store: &'a Store, trials: &[&'a Trial]) -> Self {
        let finished = |&trial: &&'a Trial| {
            let job = store.job(&plan.jobs[trial.job])?;
            let scored = match job.error {
                Some(_) => EvaluationRecord::default(),
                None => store.evaluation(&job, plan.evaluation(trial))?,
            };
            Some(Finished { trial, job, scored })
        };
        Self { lab, plan, store, trials: trials.par_iter().filter_map(finished).collect() }
    }

    /// The trials of each setting.
    fn settings(&self) -> impl Iterator<Item = (usize, &[Finished<'a>])> {
        self.trials
            .chunk_by(|a, b| a.trial.point == b.trial.point)
            .map(|trials| (trials[0].trial.point, trials))
    }

    /// All but the selection and the map, which need models to be kept.
    pub fn tables(&self) -> Result<Tables> {
        let mut tables = Tables { columns: self.plan.columns.clone(), ..Tables::default() };
        self.trials.iter().for_each(|finished| self.add_trial(finished, &mut tables));
        let fields = self.fields()?;
        self.add_comparisons(&fields, &mut tables)?;
        tables.epochs = self.epochs(&fields)?;
        tables.stability = self.stability();
        Ok(tables)
    }

    pub fn write(&self, tables: &Tables, out: &Path) -> Result<()> {
        let mut outputs = Vec::new();
        for (name, sheet) in tables.sheets() {
            outputs.push((name.to_owned(), sheet.to_csv()?));
        }
        outputs.push((CONFIG_FILE.into(), self.plan.config.record(out).into()));
        outputs.push(self.provenance(out)?.output()?);
        earlier::keep_displaced(out, tables, self.lab)?;
        Written::new(out, TABLES, self.lab).replace(&outputs)
    }

    fn provenance(&self, out: &Path) -> Result<Provenance> {
        let mut provenance = Provenance::here()?;
        provenance.repeatable = Some(self.plan.jobs.iter().all(|job| job.is_repeatable()));
        for (reference, source) in &self.plan.sources {
            provenance.content_blake3.insert(reference.seen_from(out), source.hash.clone());
        }
        for Finished { job, scored, .. } in &self.trials {
            let scorer = job.error.is_none().then_some(&scored.maker);
            for old in
                std::iter::once(&job.maker).chain(scorer).filter(|maker| !maker.is_this_code())
            {
                let commit = if old.commit.is_empty() { "unknown" } else { &old.commit };
                provenance.kept_from.insert(commit.to_owned());
            }
        }
        Ok(provenance)
    }
}
