//! The repeatable schedule. While the output stage trains chunk n, the input stage writes chunk
//! n - 1 back and composes chunk n + 1. Each stage sees the chunks in a fixed order, so the
//! result is the same whichever thread runs it, and whenever.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::chunk::Chunk;
use super::output_stage::{OutputStage, Tally};
use super::planner::Planner;
use super::{Setup, input_stage};
use crate::Table;

/// Chunks in flight, which lets planning fill the gaps in the other stages.
const RING: usize = 8;

/// Keeps what one thread writes off the cache lines that another polls.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

#[derive(Default)]
struct Counter(Padded<AtomicUsize>);

impl Counter {
    fn get(&self) -> usize {
        self.0.0.load(Acquire)
    }

    fn set(&self, value: usize) {
        self.0.0.store(value, Release);
    }
}

struct Pipeline<'a, 'p> {
    setup: &'a Setup,
    planner: Padded<Mutex<Planner<'p>>>,
    input: Padded<Mutex<&'a mut Table>>,
    output: Padded<Mutex<(OutputStage<'a>, &'a mut Table)>>,
    ring: [Padded<Mutex<Chunk>>; RING],
    /// Chunks that have passed each step.
    planned: Counter,
    composed: Counter,
    trained: Counter,
    written: Counter,
    /// `usize::MAX` until planning has ended.
    total: Counter,
    input_threads: Counter,
}

pub(super) fn train(
    setup: &Setup,
    planner: Planner,
    input: &mut Table,
    output: &mut Table,
) -> Tally {
    let pipeline = Pipeline {
        setup,
        planner: Padded(Mutex::new(planner)),
        input: Padded(Mutex::new(input)),
        output: Padded(Mutex::new((OutputStage::new(&setup.rules), output))),
        ring: Default::default(),
        planned: Counter::default(),
        composed: Counter::default(),
        trained: Counter::default(),
        written: Counter::default(),
        total: Counter::default(),
        input_threads: Counter::default(),
    };
    pipeline.total.set(usize::MAX);
    if rayon::current_num_threads() == 1 {
        pipeline.train_outputs();
    } else {
        rayon::join(|| pipeline.train_outputs(), || pipeline.serve_inputs());
    }
    pipeline.output.0.into_inner().expect("a panic has ended the run before").0.tally
}

impl Pipeline<'_, '_> {
    /// Each table stays with one thread, and so in one core's cache. Until a second thread
    /// arrives, which in a busy pool may be never, this one serves the inputs too.
    fn train_outputs(&self) {
        self.work(|| self.try_output() || (self.input_threads.get() == 0 && self.try_input()));
    }

    fn serve_inputs(&self) {
        self.input_threads.set(1);
        self.work(|| self.try_input());
    }

    /// Whoever would otherwise wait plans ahead.
    fn work(&self, own_step: impl Fn() -> bool) {
        const SPINS_BEFORE_YIELDING: u32 = 1000;
        let mut n_waits = 0;
        while self.written.get() != self.total.get() {
            if own_step() || self.try_plan() {
                n_waits = 0;
            } else if n_waits < SPINS_BEFORE_YIELDING {
                n_waits += 1;
                std::hint::spin_loop();
            } else {
                assert!(!self.has_panicked(), "another training thread panicked");
                std::thread::yield_now();
            }
        }
    }

    fn has_panicked(&self) -> bool {
        self.planner.0.is_poisoned() || self.input.0.is_poisoned() || self.output.0.is_poisoned()
    }

    /// Runs `step` on the chunk that `counter` points at, if it is ready and `stage` is free.
    fn try_step<T>(
        &self,
        stage: &Mutex<T>,
        counter: &Counter,
        is_ready: impl Fn(usize) -> bool,
        step: impl FnOnce(&mut T, &mut Chunk) -> bool,
    ) -> bool {
        if !is_ready(counter.get()) {
            return false;
        }
        let Ok(mut stage) = stage.try_lock() else { return false };
        let next = counter.get();
        let advanced = is_ready(next)
            && step(
                &mut stage,
                &mut self.ring[next % RING].0.lock().expect("another training thread panicked"),
            );
        if advanced {
            counter.set(next + 1);
        }
        advanced
    }

    fn try_plan(&self) -> bool {
        let is_ready = |next| next < self.written.get() + RING && next < self.total.get();
        self.try_step(&self.planner.0, &self.planned, is_ready, |planner, chunk| {
            let planned = planner.plan(chunk);
            if !planned {
                self.total.set(self.planned.get());
            }
            planned
        })
    }

    fn try_input(&self) -> bool {
        let Setup { rules, inputs, schedule, .. } = self.setup;
        let lag = usize::from(schedule.lag);
        let can_compose = |next| next <= self.written.get() + lag && next < self.planned.get();
        let can_write = |next: usize| {
            next < self.trained.get() && self.composed.get() >= self.total.get().min(next + 1 + lag)
        };
        self.try_step(&self.input.0, &self.composed, can_compose, |table, chunk| {
            input_stage::compose(rules.set, inputs, table.rows(), chunk);
            true
        }) || self.try_step(&self.input.0, &self.written, can_write, |table, chunk| {
            input_stage::write_back(rules.set, table.rows(), chunk);
            true
        })
    }

    fn try_output(&self) -> bool {
        self.try_step(
            &self.output.0,
            &self.trained,
            |next| next < self.composed.get(),
            |(stage, table), chunk| {
                stage.train(table.rows(), chunk);
                true
            },
        )
    }
}
