//! The repeatable schedule. While the lanes train turn n, the panels of the input stage write turn
//! n - 1 back and compose turn n + 1, and later turns are planned. Each stage sees the turns in a
//! fixed order, so the result is the same whichever thread runs it, and whenever.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::chunk::Chunk;
use super::crew::{self, Padded, Stage, Work, least_steps};
use super::input_stage::Panel;
use super::input_table::InputTable;
use super::lane::{self, Lane};
use super::output_stage::Tally;
use super::planner::Planner;
use super::turn::{Joiner, Turn};
use super::{Cost, Setup};
use crate::Table;
use crate::kernel::{LANES, Rows};

/// Turns in flight, which lets planning fill the gaps in the other stages.
const RING: usize = 8;

#[derive(Clone, Copy)]
enum Task {
    Plan(usize),
    Join,
    Panel(usize),
    Train(usize),
    Merge(usize),
}

struct Place {
    chunks: Vec<Padded<RwLock<Chunk>>>,
    turn: Padded<RwLock<Turn>>,
}

fn read<T>(lock: &Padded<RwLock<T>>) -> RwLockReadGuard<'_, T> {
    lock.0.read().expect("another training thread panicked")
}

fn write<T>(lock: &Padded<RwLock<T>>) -> RwLockWriteGuard<'_, T> {
    lock.0.write().expect("another training thread panicked")
}

struct Pipeline<'a, 'p> {
    setup: &'a Setup,
    outputs: Rows<'a>,
    ring: [Place; RING],
    planners: Vec<Stage<Planner<'p>>>,
    joiner: Stage<&'a mut Joiner>,
    /// Step n writes back the turn `1 + lag` before n, and composes turn n.
    panels: Vec<Stage<Panel<'a>>>,
    lanes: Vec<Stage<Lane<'a>>>,
    /// Empty with one lane, which shares no row.
    mergers: Vec<Stage<()>>,
    /// `usize::MAX` until planning has ended.
    n_turns: Padded<AtomicUsize>,
}

#[allow(unsafe_code)]
// SAFETY: the cells of the two tables and of the turns are all that is not `Sync`. Between two
// counted steps, which order all access, no cell that one thread writes is touched by another:
// a panel has its own columns of the input table and of the slots; a lane has its own slots, its
// own copies and the output rows that no other lane uses; a merger has its own shared rows; and
// the conditions in `attempt` keep lanes from mergers, and both from the panels on the same turn.
unsafe impl Sync for Pipeline<'_, '_> {}

/// Trains what the planners give, one for each lane. `output` needs [`Setup::n_spare_outputs`].
pub(super) fn train(
    setup: &Setup,
    planners: Vec<Planner>,
    joiner: &mut Joiner,
    input: &mut InputTable,
    output: &mut Table,
) -> Tally {
    let n_lanes = planners.len();
    joiner.restart();
    let place = |_| Place {
        chunks: (0..n_lanes).map(|_| Padded::default()).collect(),
        turn: Padded::default(),
    };

    let pipeline = Pipeline {
        setup,
        outputs: output.rows(),
        ring: std::array::from_fn(place),
        planners: planners.into_iter().map(Stage::new).collect(),
        joiner: Stage::new(joiner),
        panels: input.panels().into_iter().map(Stage::new).collect(),
        lanes: (0..n_lanes).map(|index| Stage::new(Lane::new(setup, index))).collect(),
        mergers: (0..n_lanes).filter(|_| n_lanes > 1).map(|_| Stage::new(())).collect(),
        n_turns: Padded(AtomicUsize::new(usize::MAX)),
    };
    // Planning and joining can keep two more threads at work.
    let n_threads = crew::n_threads().min(n_lanes + pipeline.panels.len() + 2);
    crew::run(&pipeline, &pipeline.tasks(n_threads), n_threads);
    pipeline.lanes.into_iter().map(|lane| lane.into_state().tally()).sum()
}

/// How many threads should serve the input table. A panel that changes threads loses its cache.
pub(super) fn n_input_threads(setup: &Setup, dim: usize) -> usize {
    let cost = Cost::new(
        &setup.settings,
        dim,
        setup.n_words as usize,
        setup.load.mean_rows(),
        setup.schedule.shares_negatives,
    );
    let n_threads = crew::n_threads();
    let by_work = (n_threads as f64 * cost.input / cost.total()).round() as usize;
    by_work.max(n_threads.saturating_sub(setup.schedule.lanes)).min(n_threads - 1)
}

impl Pipeline<'_, '_> {
    fn tasks(&self, n_threads: usize) -> Vec<(Task, Option<usize>)> {
        let (n_lanes, n_panels) = (self.lanes.len(), self.panels.len());
        let n_serving = n_input_threads(self.setup, self.outputs.width * LANES).min(n_panels);
        let n_training = (n_threads - n_serving).min(n_lanes);
        let of_panel = |panel: usize| (panel < n_serving).then_some(n_training + panel);
        let mut tasks = Vec::new();
        tasks.extend(
            (0..self.mergers.len())
                .map(|part| (Task::Merge(part), (n_serving > 0).then_some(part % n_training))),
        );
        tasks.extend((0..n_lanes).map(|lane| (Task::Train(lane), Some(lane % n_training))));
        tasks.extend((0..n_panels).map(|panel| (Task::Panel(panel), of_panel(panel))));
        tasks.push((Task::Join, None));
        tasks.extend((0..n_lanes).map(|lane| (Task::Plan(lane), None)));
        tasks
    }

    fn n_turns(&self) -> usize {
        self.n_turns.0.load(Acquire)
    }

    /// How many turns after composing one its panels write it back.
    fn delay(&self) -> usize {
        1 + usize::from(self.setup.schedule.lag)
    }

    fn n_trained(&self) -> usize {
        if self.mergers.is_empty() { least_steps(&self.lanes) } else { least_steps(&self.mergers) }
    }

    fn turn(&self, number: usize) -> RwLockReadGuard<'_, Turn> {
        read(&self.ring[number % RING].turn)
    }

    fn plan(&self, lane: usize) -> bool {
        // Panels run at most `delay` steps ahead of the lanes, so a turn that lies this far behind
        // them is written back, and the turn after it has taken over its changes.
        let has_room = |next: usize| next + self.delay() + 1 < least_steps(&self.panels) + RING;
        self.planners[lane].try_step(has_room, |planner, next| {
            let chunk = &mut write(&self.ring[next % RING].chunks[lane]);
            planner.plan(chunk);
        })
    }

    fn join(&self) -> bool {
        let is_ready = |next| next < least_steps(&self.planners) && next < self.n_turns();
        self.joiner.try_step(is_ready, |joiner, next| {
            let Place { chunks, turn } = &self.ring[next % RING];
            let mut held: Vec<_> = chunks.iter().map(write).collect();
            let mut chunks: Vec<&mut Chunk> = held.iter_mut().map(|chunk| &mut **chunk).collect();
            if chunks.iter().all(|chunk| chunk.n_centres == 0) {
                return self.n_turns.0.store(next, Release);
            }
            joiner.join(self.setup, &mut chunks, self.outputs.width, &mut write(turn));
        })
    }

    fn serve_panel(&self, panel: usize) -> bool {
        let is_ready = |next: usize| {
            next < self.n_trained() + self.delay()
                && (next < self.joiner.n_steps() || next >= self.n_turns())
        };
        self.panels[panel].try_step(is_ready, |panel, next| {
            if let Some(trained) = next.checked_sub(self.delay()) {
                panel.write_back(&self.turn(trained));
            }
            if next < self.n_turns() {
                panel.compose(&self.turn(next));
            }
        })
    }

    fn train(&self, lane: usize) -> bool {
        let is_ready = |next| {
            next < least_steps(&self.panels) && next <= self.n_trained() && next < self.n_turns()
        };
        self.lanes[lane].try_step(is_ready, |trainer, next| {
            let chunk = read(&self.ring[next % RING].chunks[lane]);
            let lagging = next
                .checked_sub(1)
                .filter(|_| self.setup.schedule.lag)
                .map(|before| self.turn(before));
            trainer.train(self.outputs, &chunk, &self.turn(next), lagging.as_deref());
        })
    }

    fn merge(&self, part: usize) -> bool {
        self.mergers[part].try_step(
            |next| next < least_steps(&self.lanes),
            |(), next| lane::merge(self.setup, self.outputs, &self.turn(next), part),
        )
    }
}

impl Work for Pipeline<'_, '_> {
    type Task = Task;

    fn attempt(&self, task: Task) -> bool {
        match task {
            Task::Plan(lane) => self.plan(lane),
            Task::Join => self.join(),
            Task::Panel(panel) => self.serve_panel(panel),
            Task::Train(lane) => self.train(lane),
            Task::Merge(part) => self.merge(part),
        }
    }

    fn is_done(&self) -> bool {
        least_steps(&self.panels) >= self.n_turns().saturating_add(self.delay())
    }
}
