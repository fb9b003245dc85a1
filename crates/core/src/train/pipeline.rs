//! The repeatable schedule. While the lanes train turn n, the panels of the input stage write turn
//! n - 1 back and compose turn n + 1, and later turns are planned. Each stage sees the turns in a
//! fixed order, so the result is the same whichever thread runs it, and whenever.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::Setup;
use super::chunk::Chunk;
use super::crew::{self, Padded, Stage, Work, least_steps};
use super::input_stage::Panel;
use super::input_table::InputTable;
use super::lane::{self, Lane};
use super::output_stage::Tally;
use super::planner::Planner;
use super::roles::Roles;
use super::row_finder::RowFinder;
use super::turn::{Joiner, Turn};
use crate::Table;
use crate::kernel::Rows;

#[derive(Clone, Copy)]
enum Task {
    Plan(usize),
    Join,
    Find(usize),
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
    /// The turns in flight: enough to let planning fill the gaps in the other stages.
    ring: Vec<Place>,
    planners: Vec<Stage<Planner<'p>>>,
    joiner: Stage<&'a mut Joiner>,
    /// They take the turns in rotation.
    finders: Vec<Stage<&'a mut RowFinder>>,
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
    finders: &mut [RowFinder],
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
        ring: (0..6 + 2 * finders.len()).map(place).collect(),
        planners: planners.into_iter().map(Stage::new).collect(),
        joiner: Stage::new(joiner),
        finders: finders.iter_mut().map(Stage::new).collect(),
        panels: input.panels().into_iter().map(Stage::new).collect(),
        lanes: (0..n_lanes).map(|index| Stage::new(Lane::new(setup, index))).collect(),
        mergers: (0..n_lanes).filter(|_| n_lanes > 1).map(|_| Stage::new(())).collect(),
        n_turns: Padded(AtomicUsize::new(usize::MAX)),
    };
    let roles = Roles::new(setup, pipeline.outputs.dim);
    crew::run(&pipeline, &pipeline.tasks(roles), roles.n_threads());
    pipeline.lanes.into_iter().map(|lane| lane.into_state().tally()).sum()
}

impl Pipeline<'_, '_> {
    /// Most urgent first, each with its thread. Plans are short, and any thread that is free makes one.
    fn tasks(&self, roles: Roles) -> Vec<(Task, Option<usize>)> {
        let Roles { training, serving, preparing } = roles;
        let of_lane = |lane: usize| Some(lane % training);
        let of_merger = |part: usize| of_lane(part).filter(|_| roles.n_threads() > training);
        let of_panel = |panel: usize| (panel < serving).then_some(training + panel);
        let of_finder = |finder: usize| Some(training + serving + finder.checked_rem(preparing)?);
        let (n_lanes, n_finders) = (self.lanes.len(), self.finders.len());
        let mut tasks = Vec::new();
        tasks.extend((0..self.mergers.len()).map(|part| (Task::Merge(part), of_merger(part))));
        tasks.extend((0..n_lanes).map(|lane| (Task::Train(lane), of_lane(lane))));
        tasks.extend((0..self.panels.len()).map(|panel| (Task::Panel(panel), of_panel(panel))));
        tasks.extend((0..n_finders).map(|finder| (Task::Find(finder), of_finder(finder))));
        tasks.push((Task::Join, of_finder(n_finders)));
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

    fn place(&self, number: usize) -> &Place {
        &self.ring[number % self.ring.len()]
    }

    fn is_complete(&self, number: usize) -> bool {
        number / self.finders.len() < self.finders[number % self.finders.len()].n_steps()
    }

    fn turn(&self, number: usize) -> RwLockReadGuard<'_, Turn> {
        read(&self.place(number).turn)
    }

    fn plan(&self, lane: usize) -> bool {
        // Panels run at most `delay` steps ahead of the lanes, so a turn that lies this far behind
        // them is written back, and the turn after it has taken over its changes.
        let has_room =
            |next: usize| next + self.delay() + 1 < least_steps(&self.panels) + self.ring.len();
        self.planners[lane].try_step(has_room, |planner, next| {
            let chunk = &mut write(&self.place(next).chunks[lane]);
            planner.plan(chunk);
        })
    }

    fn join(&self) -> bool {
        let is_ready = |next| next < least_steps(&self.planners) && next < self.n_turns();
        self.joiner.try_step(is_ready, |joiner, next| {
            let Place { chunks, turn } = self.place(next);
            let held: Vec<_> = chunks.iter().map(read).collect();
            let chunks: Vec<&Chunk> = held.iter().map(|chunk| &**chunk).collect();
            if chunks.iter().all(|chunk| chunk.n_centres == 0) {
                return self.n_turns.0.store(next, Release);
            }
            joiner.join(&chunks, &mut write(turn));
        })
    }

    fn find_rows(&self, finder: usize) -> bool {
        let turn_at = |step: usize| step * self.finders.len() + finder;
        let is_ready =
            |next| turn_at(next) < self.joiner.n_steps() && turn_at(next) < self.n_turns();
        self.finders[finder].try_step(is_ready, |finder, next| {
            let Place { chunks, turn } = self.place(turn_at(next));
            let mut held: Vec<_> = chunks.iter().map(write).collect();
            let mut chunks: Vec<&mut Chunk> = held.iter_mut().map(|chunk| &mut **chunk).collect();
            finder.complete(self.setup, &mut chunks, self.outputs.width, &mut write(turn));
        })
    }

    fn serve_panel(&self, panel: usize) -> bool {
        let is_ready = |next: usize| {
            next < self.n_trained() + self.delay()
                && (self.is_complete(next) || next >= self.n_turns())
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
            let chunk = read(&self.place(next).chunks[lane]);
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
            Task::Find(finder) => self.find_rows(finder),
            Task::Panel(panel) => self.serve_panel(panel),
            Task::Train(lane) => self.train(lane),
            Task::Merge(part) => self.merge(part),
        }
    }

    fn is_done(&self) -> bool {
        least_steps(&self.panels) >= self.n_turns().saturating_add(self.delay())
    }
}
