//! Threads that work through stages. A stage takes its steps in order and one at a time, so which
//! thread runs it, and when, decides only the speed.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

/// A thread without work spins, then takes the work of others and yields, and then sleeps.
const SPINNING: Duration = Duration::from_micros(100);
const YIELDING: Duration = Duration::from_millis(1);
const NAP: Duration = Duration::from_micros(200);

/// Keeps what one thread writes off the cache lines that another polls.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Padded<T>(pub T);

pub(super) struct Stage<T> {
    state: Padded<Mutex<T>>,
    n_steps: Padded<AtomicUsize>,
}

impl<T> Stage<T> {
    pub fn new(state: T) -> Self {
        Self { state: Padded(Mutex::new(state)), n_steps: Padded::default() }
    }

    /// Whoever sees a step counted sees all that it wrote.
    pub fn n_steps(&self) -> usize {
        self.n_steps.0.load(Acquire)
    }

    /// Takes the next step if that is ready and no other thread is at it.
    pub fn try_step(
        &self,
        is_ready: impl Fn(usize) -> bool,
        step: impl FnOnce(&mut T, usize),
    ) -> bool {
        if !is_ready(self.n_steps()) {
            return false;
        }
        let Ok(mut state) = self.state.0.try_lock() else { return false };
        let next = self.n_steps();
        if !is_ready(next) {
            return false;
        }
        step(&mut state, next);
        self.n_steps.0.store(next + 1, Release);
        true
    }

    pub fn into_state(self) -> T {
        self.state.0.into_inner().expect("a panic has ended the run before")
    }
}

/// The steps that all of these stages have taken.
pub(super) fn least_steps<T>(stages: &[Stage<T>]) -> usize {
    stages.iter().map(Stage::n_steps).min().unwrap_or(0)
}

pub(super) trait Work: Sync {
    type Task: Copy + Sync;

    /// Takes a step of this task if it can.
    fn attempt(&self, task: Self::Task) -> bool;

    fn is_done(&self) -> bool;
}

/// The threads of the current pool that have a core to run on.
pub fn n_threads() -> usize {
    static N_CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    // Tests must reach the schedules of larger machines.
    if cfg!(test) {
        rayon::current_num_threads()
    } else {
        rayon::current_num_threads().min(*N_CORES)
    }
}

/// Tells the other threads to stop if this one panics.
struct Alarm<'a>(&'a AtomicBool);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.store(true, Relaxed);
        }
    }
}

/// Does all the work on up to `n_threads` threads. `tasks` come most urgent first, each with the
/// thread whose cache its data should stay in. While that thread is absent, which in a busy pool
/// may be always, any other stands in.
pub(super) fn run<W: Work>(work: &W, tasks: &[(W::Task, Option<usize>)], n_threads: usize) {
    let is_present: Vec<AtomicBool> = (0..n_threads).map(|_| AtomicBool::new(false)).collect();
    let has_panicked = AtomicBool::new(false);
    let serve = |thread: usize| {
        let _alarm = Alarm(&has_panicked);
        let mut tasks = tasks.to_vec();
        tasks.sort_by_key(|&(_, home)| home != Some(thread));
        let mut idle_since: Option<Instant> = None;
        is_present[thread].store(true, Relaxed);
        loop {
            let idle = idle_since.map_or(Duration::ZERO, |since| since.elapsed());
            let is_open =
                |home: usize| home == thread || idle > SPINNING || !is_present[home].load(Relaxed);
            if tasks.iter().any(|&(task, home)| home.is_none_or(is_open) && work.attempt(task)) {
                idle_since = None;
                continue;
            }
            if work.is_done() || has_panicked.load(Relaxed) {
                return;
            }
            idle_since.get_or_insert_with(Instant::now);
            if idle <= SPINNING {
                (0..4).for_each(|_| std::hint::spin_loop());
            } else if idle <= YIELDING {
                std::thread::yield_now();
            } else {
                is_present[thread].store(false, Relaxed);
                std::thread::sleep(NAP);
                is_present[thread].store(true, Relaxed);
            }
        }
    };
    rayon::scope(|scope| {
        for thread in 1..n_threads {
            scope.spawn(move |_| serve(thread));
        }
        serve(0);
    });
}
