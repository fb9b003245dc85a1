//! Runs the unfinished jobs of a plan side by side, within the cores and memory at hand.

mod evaluate;
mod job;
mod progress;
pub mod resources;
pub mod store;
mod train;

use std::collections::VecDeque;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::export::Format;
use crate::plan::{Job, Plan};
use crate::{Error, ErrorKind, Lab, Result};
use progress::RunProgress;
use resources::{Corpora, Need, available_memory, size_text};
use store::Store;
pub use train::cautions;

pub struct Runner<'a> {
    pub lab: &'a Lab,
    pub store: &'a Store,
    pub corpora: Corpora,
    pub exports: &'a [Format],
    pub checkpoint_seconds: f64,
}

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub job: &'a Job,
    pub keeps_model: bool,
}

/// The jobs that are still to do, and what they take.
pub struct Pending<'a> {
    pub wanted: Vec<Wanted<'a>>,
    pub needs: Vec<Need>,
    /// How many repeatable jobs run at once. Whole trials scale better than the threads of one.
    pub n_at_once: usize,
}

/// Returns the bytes that are free, unless the job needs more.
pub fn check_memory(job: &Job, needed: u64) -> Result<u64> {
    let available = available_memory();
    if needed <= available {
        return Ok(available);
    }
    let [needed, available] = [needed, available].map(size_text);
    let problem = format!("the trial {} needs about {needed}, and {available} is free", job.title);
    Err(Error::new(ErrorKind::OutOfMemory, problem)
        .with_remedy("lower model.dim or vocab.max_size, or raise vocab.min_count"))
}

impl Pending<'_> {
    /// The threads that each job gets.
    pub fn n_threads(&self) -> usize {
        (embed_core::n_threads() / self.n_at_once).max(1)
    }

    /// A rough figure for all the training.
    pub fn seconds(&self) -> f64 {
        let each = self.needs.iter().map(|need| need.seconds(self.n_threads()));
        (each.clone().sum::<f64>() / self.n_at_once.min(embed_core::n_threads()) as f64)
            .max(each.fold(0.0, f64::max))
    }
}

impl<'a> Runner<'a> {
    pub fn new(lab: &'a Lab, store: &'a Store, plan: &'a Plan) -> Self {
        Self {
            lab,
            store,
            corpora: Corpora::new(lab),
            exports: &plan.keys.output.export,
            checkpoint_seconds: *plan.keys.output.checkpoint_seconds,
        }
    }

    /// Refuses a job that the memory at hand cannot hold.
    pub fn pending<'j>(&self, wanted: &[Wanted<'j>]) -> Result<Pending<'j>> {
        let wanted: Vec<Wanted> =
            wanted.par_iter().copied().filter(|&wanted| !self.is_finished(wanted)).collect();
        let jobs: Vec<&Job> = wanted.iter().map(|wanted| wanted.job).collect();
        let needs = self.corpora.needs(&jobs)?;
        let Some((most, job)) =
            needs.iter().map(|need| need.memory).zip(&jobs).max_by_key(|(memory, _)| *memory)
        else {
            return Ok(Pending { wanted, needs, n_at_once: 1 });
        };
        let available = check_memory(job, most)?;
        let n_repeatable = jobs.iter().filter(|job| job.is_repeatable()).count();
        let n_at_once =
            rayon::current_num_threads().min(n_repeatable.max(1)).min((available / most) as usize);
        Ok(Pending { wanted, needs, n_at_once })
    }

    /// Returns once each job has a record, whether this runner made it or another did.
    pub fn run(&self, Pending { wanted, n_at_once, .. }: Pending) -> Result<()> {
        let progress = RunProgress::new(self.lab, wanted.len());
        // Racing threads are the point of hogwild, so such a trial gets them all.
        let (repeatable, racing) =
            wanted.into_iter().partition(|wanted| wanted.job.is_repeatable());
        self.run_side_by_side(repeatable, n_at_once, &progress)?;
        self.run_side_by_side(racing, 1, &progress)
    }

    fn run_side_by_side(
        &self,
        pending: Vec<Wanted>,
        n_workers: usize,
        progress: &RunProgress,
    ) -> Result<()> {
        if pending.is_empty() {
            return Ok(());
        }
        // A job that another runner holds goes to the back, and is waited for when it comes up again.
        let queue =
            Mutex::new(pending.into_iter().map(|wanted| (wanted, false)).collect::<VecDeque<_>>());
        let queue = || queue.lock().expect("no holder panics");
        let next = || queue().pop_front();
        let work = || -> Result<()> {
            while let Some((wanted, waits)) = next() {
                self.lab.check_cancelled()?;
                let Job { id, title, .. } = wanted.job;
                let held = if waits {
                    Some(self.store.lock(id, self.lab)?)
                } else {
                    self.store.try_lock(id)?
                };
                match held {
                    None => queue().push_back((wanted, true)),
                    Some(_held) if self.is_finished(wanted) => progress.job(title).finished(None),
                    Some(_held) => self.run_job(wanted, progress.job(title))?,
                }
            }
            Ok(())
        };
        let n_threads = rayon::current_num_threads();
        let worker = |index: usize| {
            let share = n_threads / n_workers + usize::from(index < n_threads % n_workers);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(share).build()?;
            pool.install(work).inspect_err(|_| queue().clear())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (0..n_workers).map(|index| scope.spawn(move || worker(index))).collect();
            workers.into_iter().try_for_each(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }
}
