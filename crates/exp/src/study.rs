//! A planned study, and its run: train what is missing, write the tables and the report.

use std::collections::HashMap;
use std::path::Path;

use crate::plan::{Job, Plan};
use crate::results::{self, Results};
use crate::runner::resources::{size_text, time_text};
use crate::runner::store::Store;
use crate::runner::{Pending, Runner, Wanted};
use crate::tables::Sheet;
use crate::{Config, Lab, Report, Result};

/// A config whose every trial has been checked, and whose data is at hand.
pub struct Study {
    pub(crate) lab: Lab,
    pub(crate) plan: Plan,
}

/// One of several parts of a study, which runners on a shared folder each take.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 0 or from 1: the last part has both numbers.
    pub index: usize,
    pub count: std::num::NonZero<usize>,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: std::num::NonZero::<usize>::MIN };

    fn has(self, job: usize) -> bool {
        job % self.count == self.index % self.count
    }
}

/// What a run would do.
pub struct Preview {
    /// Each trial, with its labels and its estimated memory and time.
    pub trials: Sheet,
    pub n_settings: usize,
    pub n_excluded: usize,
    pub n_models: usize,
    pub n_to_make: usize,
    pub n_at_once: usize,
    pub peak_memory_bytes: u64,
    /// A rough figure for the training, without the scoring.
    pub time: String,
}

pub struct Outcome {
    pub n_trials: usize,
    /// Fewer while other shards are at work.
    pub n_finished: usize,
    /// Each trial of this shard that failed, in words, and why.
    pub failures: Vec<(String, String)>,
    /// `None` until all trials have finished, or if none could even begin.
    pub report: Option<Report>,
}

impl Lab {
    /// Checks every trial, and finds or downloads the data.
    pub fn plan(&self, config: Config) -> Result<Study> {
        Ok(Study { lab: self.clone(), plan: Plan::new(config, self)? })
    }
}

impl Study {
    pub(crate) fn store(&self, folder: &Path) -> Result<Store> {
        results::check_folder(&self.plan, folder, &self.lab)?;
        Ok(Store::new(folder, *self.plan.keys.output.keep_old_results))
    }

    fn wanted(&self, shard: Shard) -> Vec<Wanted<'_>> {
        let draws_map = !self.plan.keys.plot.words.is_empty();
        let jobs = self.plan.jobs.iter().enumerate().filter(|(index, _)| shard.has(*index));
        let selects = !self.plan.keys.study.select.is_empty();
        let wanted = |(index, job): (usize, _)| {
            // A racing trial that turns out best could not be made again.
            let may_be_lost = selects && !Job::is_repeatable(job);
            Wanted {
                job,
                keeps_model: self.plan.keeps_models() || may_be_lost || (draws_map && index == 0),
            }
        };
        jobs.map(wanted).collect()
    }

    /// Reads the text, but trains and writes nothing.
    pub fn preview(&self, folder: &Path, shard: Shard) -> Result<Preview> {
        let (plan, store) = (&self.plan, self.store(folder)?);
        let pending = Runner::new(&self.lab, &store, plan).pending(&self.wanted(shard))?;
        let Pending { ref wanted, ref needs, n_at_once } = pending;
        let need_of: HashMap<&str, _> =
            wanted.iter().map(|wanted| wanted.job.id.as_str()).zip(needs).collect();
        let columns: Vec<&str> = plan.columns.iter().map(String::as_str).collect();
        let mut trials = Sheet::new(&[&["trial"], &columns, &["seed", "estimated memory", "time"]]);
        for trial in &plan.trials {
            let need = match need_of.get(plan.jobs[trial.job].id.as_str()) {
                Some(need) => {
                    [size_text(need.memory), time_text(need.seconds(pending.n_threads()))]
                }
                None => ["nothing to do".into(), String::new()],
            };
            trials.push(&[
                std::slice::from_ref(&trial.id),
                &plan.points[trial.point],
                &[trial.seed.to_string()],
                &need,
            ]);
        }
        Ok(Preview {
            trials,
            n_settings: plan.points.len(),
            n_excluded: plan.n_excluded,
            n_models: plan.jobs.len(),
            n_to_make: wanted.len(),
            n_at_once,
            peak_memory_bytes: needs.iter().map(|need| need.memory).max().unwrap_or(0)
                * n_at_once as u64,
            time: time_text(pending.seconds()),
        })
    }

    /// Does what `folder` still lacks, on as many threads as the current rayon pool has.
    pub fn run(&self, folder: &Path) -> Result<Outcome> {
        self.run_shard(folder, Shard::WHOLE)
    }

    /// The last shard to finish writes the tables.
    pub fn run_shard(&self, folder: &Path, shard: Shard) -> Result<Outcome> {
        let Self { lab, plan } = self;
        let store = self.store(folder)?;
        let runner = Runner::new(lab, &store, plan);
        let wanted = self.wanted(shard);
        let pending = runner.pending(&wanted)?;
        self.announce(&pending, wanted.len(), &store);
        store.prepare()?;
        runner.run(pending)?;

        let _held = store.lock("tables", lab)?;
        let collect = || Results::collect(lab, plan, &store, &Vec::from_iter(&plan.trials));
        let mut results = collect();
        let mut outcome = Outcome {
            n_trials: plan.trials.len(),
            n_finished: results.trials.len(),
            failures: self.failures(&results, shard),
            report: None,
        };
        // If nothing could be trained at all, earlier tables are worth more than these.
        if outcome.n_finished < outcome.n_trials
            || results.trials.iter().all(|finished| finished.job.retry)
        {
            return Ok(outcome);
        }
        let mut best = Vec::new();
        if let Some(selection) = results.select()? {
            best = selection.rows;
            let chosen = Wanted { job: &plan.jobs[selection.job], keeps_model: true };
            runner.run(runner.pending(&[chosen])?)?;
            results = collect();
        }
        let tables = crate::tables::Tables { best, map: results.map()?, ..results.tables()? };
        results.write(&tables, folder)?;
        outcome.report = Some(lab.report(folder)?);
        Ok(outcome)
    }

    /// A tuned key is meant to be tried beyond its best, so there a value that diverges is a result.
    fn failures(&self, results: &Results, shard: Shard) -> Vec<(String, String)> {
        let mut failures = Vec::new();
        for finished in results.trials.iter().filter(|finished| shard.has(finished.trial.job)) {
            let Some(fault) = results.fault(finished) else { continue };
            let title = self.plan.title(finished.trial);
            if results.is_tuned_away(finished) {
                self.lab.notice(format!("{title} diverged, so it is not chosen."));
            } else {
                failures.push((title, fault.clone()));
            }
        }
        failures
    }

    /// For a long run whose one lane leaves cores idle.
    fn suggest_lanes(&self, pending: &Pending) {
        const LONG_SECONDS: f64 = 60.0;
        let n_lanes = pending.n_threads().min(16);
        let leaves_cores_idle = |need: &crate::runner::resources::Need| {
            let Some((cost, 1)) = need.cost else { return false };
            cost.elapsed(n_lanes, 1) > 2.0 * cost.elapsed(n_lanes, n_lanes)
        };
        if !self.plan.keys.train.lanes.is_set()
            && pending.seconds() > LONG_SECONDS
            && pending.needs.iter().any(leaves_cores_idle)
        {
            self.lab.notice(format!("This takes about {} and leaves cores idle. train.lanes = {n_lanes} uses them, and repeats too, with other bytes.", time_text(pending.seconds())));
        }
    }

    /// Says what is done already, what is done again and why, and what keeping the models would take.
    fn announce(&self, pending: &Pending, n_wanted: usize, store: &Store) {
        let n_pending = pending.wanted.len();
        if 0 < n_pending && n_pending < n_wanted {
            self.lab.notice(format!(
                "{} of {n_wanted} models are finished already.",
                n_wanted - n_pending
            ));
        }
        let earlier: Vec<_> =
            pending.wanted.iter().filter_map(|wanted| store.any_job(wanted.job)).collect();
        let n_outdated = earlier.iter().filter(|record| !store.accepts(&record.maker)).count();
        if n_outdated > 0 {
            self.lab.notice(format!(
                "The code has changed since {n_outdated} of these models were made, so they are made again; \
                 output.keep_old_results = true would keep them."
            ));
        }
        self.suggest_lanes(pending);
        let bytes: u64 = pending.needs.iter().map(|need| need.disk).sum();
        if !self.plan.keeps_models() && !self.plan.keys.output.keep_models.is_set() && bytes > 0 {
            self.lab.notice(format!(
                "These models are not kept, so each benchmark or [eval] key that is added later trains them again; \
                 output.keep_models = true keeps them, in about {}.",
                size_text(bytes)
            ));
        }
    }
}
