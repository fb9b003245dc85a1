//! Runs the unfinished jobs of a plan side by side, within the cores and memory at hand.

mod evaluate;
mod job;
mod progress;
pub mod resources;
pub mod store;

use std::collections::VecDeque;
use std::sync::Mutex;

use anyhow::{Result, bail};
use rayon::prelude::*;

use crate::export::Format;
use crate::plan::{Job, Plan};
use progress::Progress;
use resources::{Corpora, available_memory};
use store::Store;

pub struct Runner<'a> {
    pub store: &'a Store,
    pub corpora: Corpora,
    pub exports: &'a [Format],
    pub checkpoint_seconds: f64,
}

/// A job, and whether its model is to be saved.
pub type Wanted<'a> = (&'a Job, bool);

impl<'a> Runner<'a> {
    pub fn new(store: &'a Store, plan: &'a Plan) -> Self {
        Self {
            store,
            corpora: Corpora::default(),
            exports: &plan.exports,
            checkpoint_seconds: plan.config.base.get("output.checkpoint_seconds"),
        }
    }

    pub fn unfinished<'j>(&self, wanted: &[Wanted<'j>]) -> Vec<Wanted<'j>> {
        wanted
            .par_iter()
            .copied()
            .filter(|&(job, keep_model)| !self.is_finished(job, keep_model))
            .collect()
    }

    /// Returns once each job has a record, whether this runner made it or another did.
    pub fn run(&self, wanted: &[Wanted]) -> Result<()> {
        let pending = self.unfinished(wanted);
        if pending.is_empty() {
            return Ok(());
        }
        self.store.prepare()?;
        let n_workers = self.side_by_side(&pending)?;
        let progress = Progress::new(pending.len());
        if pending.len() < wanted.len() {
            progress.say(&format!(
                "{} of {} models are finished already.",
                wanted.len() - pending.len(),
                wanted.len()
            ));
        }
        // Racing threads are the point of hogwild, so such a trial gets them all.
        let (repeatable, racing) = pending.into_iter().partition(|(job, _)| job.is_repeatable());
        self.run_side_by_side(repeatable, n_workers, &progress)?;
        self.run_side_by_side(racing, 1, &progress)
    }

    fn run_side_by_side(
        &self,
        pending: Vec<Wanted>,
        n_workers: usize,
        progress: &Progress,
    ) -> Result<()> {
        // A job that another runner holds goes to the back, and is waited for when it comes up again.
        let queue =
            Mutex::new(pending.into_iter().map(|wanted| (wanted, false)).collect::<VecDeque<_>>());
        let queue = || queue.lock().expect("no holder panics");
        let next = || queue().pop_front();
        let work = || {
            while let Some(((job, keep_model), wait)) = next() {
                match self.store.lock(&job.id, wait)? {
                    None => queue().push_back(((job, keep_model), true)),
                    Some(_held) if self.is_finished(job, keep_model) => {
                        progress.job(&job.title).finished(None)
                    }
                    Some(_held) => self.run_job(job, keep_model, progress.job(&job.title))?,
                }
            }
            anyhow::Ok(())
        };
        let n_threads = rayon::current_num_threads();
        let worker = |index: usize| {
            let share = n_threads / n_workers + usize::from(index < n_threads % n_workers);
            rayon::ThreadPoolBuilder::new()
                .num_threads(share)
                .build()?
                .install(work)
                .inspect_err(|_| queue().clear())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (0..n_workers).map(|index| scope.spawn(move || worker(index))).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    /// How many repeatable jobs run at once. Whole trials scale better than the threads of one.
    pub fn side_by_side(&self, pending: &[Wanted]) -> Result<usize> {
        let jobs: Vec<&Job> = pending.iter().map(|&(job, _)| job).collect();
        let needs = self.corpora.memory(&jobs)?;
        let Some((&most, job)) = needs.iter().zip(&jobs).max_by_key(|(need, _)| **need) else {
            return Ok(1);
        };
        let available = available_memory();
        if most > available {
            let [most, available] = [most, available].map(|bytes| bytes as f64 / 1e9);
            bail!(
                "the trial {} needs about {most:.1} GB, and {available:.1} GB is free; lower model.dim or vocab.max_size, or raise vocab.min_count",
                job.title
            );
        }
        let n_repeatable = jobs.iter().filter(|job| job.is_repeatable()).count();
        Ok(rayon::current_num_threads().min(n_repeatable.max(1)).min((available / most) as usize))
    }
}
