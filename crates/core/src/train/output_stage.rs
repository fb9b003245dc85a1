//! The only code that touches the output table: trains the slots of a chunk on its examples.

use std::cell::Cell;
use std::iter::{empty, once};

use fearless_simd::{f32x16, prelude::*};

use super::architecture::Meeting;
use super::chunk::{Chunk, slice};
use super::{CbowGradient, CbowHidden, Job, Saturation};
use crate::LockFactor;
use crate::kernel::{
    Block, InstructionSet, Rows, Target, Tile, TileScratch, Weighted, dispatch, gather, prefetch,
    scatter,
};

/// How far ahead output rows are prefetched.
const TARGETS_AHEAD: usize = 16;

/// The log loss and the number of output rows scored.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Tally {
    pub loss: f64,
    pub n_scored: u64,
}

impl Tally {
    /// `None` if nothing was scored.
    pub fn mean_loss(self) -> Option<f64> {
        (self.n_scored > 0).then(|| self.loss / self.n_scored as f64)
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.loss += other.loss;
        self.n_scored += other.n_scored;
    }
}

pub(super) struct OutputStage<'a> {
    set: InstructionSet,
    meeting: Meeting,
    tile_inputs: usize,
    cbow_hidden: CbowHidden,
    cbow_gradient: CbowGradient,
    scratch: Box<TileScratch>,
    /// The slots as a chunk began, and after it their changes, which the next chunk carries over.
    starts: Vec<Block>,
    output_locks: &'a [LockFactor],
    /// The output rows of a run as they were before it, if rows are locked.
    held: Vec<Block>,
    pub tally: Tally,
}

impl<'a> OutputStage<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            set: job.set,
            meeting: job.pattern.meeting(),
            tile_inputs: job.schedule.tile,
            cbow_hidden: job.settings.cbow_hidden,
            cbow_gradient: job.settings.cbow_gradient,
            scratch: TileScratch::new(),
            starts: Vec::new(),
            output_locks: &job.output_locks,
            held: Vec::new(),
            tally: Tally::default(),
        }
    }

    pub fn train(&mut self, outputs: Rows, chunk: &mut Chunk) {
        dispatch!(self.set, simd => self.train_with(simd, outputs, chunk));
        self.tally.loss += self.scratch.loss.take();
    }

    #[inline(always)]
    fn train_with<S: Simd>(&mut self, simd: S, outputs: Rows, chunk: &mut Chunk) {
        let width = outputs.width;
        for target in chunk.targets.iter().take(TARGETS_AHEAD) {
            (0..width)
                .for_each(|column| prefetch(outputs.cells, target.row() as usize * width + column));
        }
        for &(here, there) in &chunk.carried {
            let change = Rows::new(&mut self.starts, width).row(there);
            scatter(
                simd,
                change,
                Rows::new(&mut chunk.slots, width),
                once(Weighted::new(here, 1.0)),
            );
        }
        self.starts.clear();
        self.starts.extend_from_slice(&chunk.slots[..chunk.ids.len() * width]);

        self.train_examples(simd, outputs, chunk);

        for (slot, start) in chunk.slots.iter_mut().zip(&mut self.starts) {
            let change = f32x16::load_array(simd, slot.0) - f32x16::load_array(simd, start.0);
            *start = Block(change.to_array());
            *slot = *start;
        }
    }

    fn hold(&mut self, outputs: Rows, targets: &[Target]) {
        self.held.clear();
        self.held
            .extend(targets.iter().flat_map(|target| outputs.row(target.row())).map(Cell::get));
    }

    /// Takes back the locked share of each row's step, which keeps locks out of the kernel.
    fn pull_back(&self, outputs: Rows, targets: &[Target]) {
        for (target, before) in targets.iter().zip(self.held.chunks(outputs.width)) {
            let lock = self
                .output_locks
                .get(target.row() as usize)
                .filter(|&&lock| lock != LockFactor::FREE);
            for (lock, (cell, before)) in
                lock.into_iter().cycle().zip(outputs.row(target.row()).iter().zip(before))
            {
                let after = cell.get();
                cell.set(Block(std::array::from_fn(|lane| {
                    before.0[lane] + lock.get() * (after.0[lane] - before.0[lane])
                })));
            }
        }
    }

    #[inline(always)]
    fn train_examples<S: Simd>(&mut self, simd: S, outputs: Rows, chunk: &mut Chunk) {
        let slots = Rows::new(&mut chunk.slots, outputs.width);
        let (gains, sizes) = (&chunk.gains[..], &chunk.sizes[..]);
        let (joined, gradient) = ([chunk.ids.len() as u32], chunk.ids.len() as u32 + 1);
        // An empty sum clears a row.
        gather(simd, slots.row(gradient), slots, empty());
        for example in &chunk.examples {
            let (inputs, runs) =
                (slice(&chunk.inputs, &example.inputs), slice(&chunk.runs, &example.runs));
            // Over several runs a lone hidden vector holds still, and its gradient adds up apart.
            let in_place = self.meeting == Meeting::Each && (inputs.len() > 1 || runs.len() == 1);
            let (mut hidden, mut gradient_scale) = (inputs, 1.0);
            if self.meeting == Meeting::Joined {
                let per_row = inputs.iter().map(|&slot| sizes[slot as usize]).sum::<f32>().recip();
                let scale = if self.cbow_hidden == CbowHidden::Mean { per_row } else { 1.0 };
                gather(
                    simd,
                    slots.row(joined[0]),
                    slots,
                    inputs.iter().map(|&slot| Weighted::new(slot, sizes[slot as usize] * scale)),
                );
                hidden = &joined;
                gradient_scale =
                    if self.cbow_gradient == CbowGradient::Divided { per_row } else { 1.0 };
            }
            for hidden in hidden.chunks(self.tile_inputs) {
                let receiver = if in_place { hidden[0] } else { gradient };
                for run in runs {
                    let targets = slice(&chunk.targets, &run.targets);
                    let horizon = chunk.targets.len().min(run.targets.end as usize + TARGETS_AHEAD);
                    let upcoming = &chunk.targets[horizon - targets.len()..horizon];
                    let skip_saturated = run.saturation == Saturation::Skip;
                    let tile = Tile {
                        hidden,
                        receiver,
                        slots,
                        gains,
                        targets,
                        upcoming,
                        outputs,
                        rate: chunk.rate,
                        skip_saturated,
                    };
                    if !self.output_locks.is_empty() {
                        self.hold(outputs, targets);
                    }
                    tile.train(simd, &mut self.scratch);
                    if !self.output_locks.is_empty() {
                        self.pull_back(outputs, targets);
                    }
                    self.tally.n_scored += (hidden.len() * targets.len()) as u64;
                }
            }
            if !in_place {
                let moved = inputs
                    .iter()
                    .map(|&slot| Weighted::new(slot, gains[slot as usize] * gradient_scale));
                scatter(simd, slots.row(gradient), slots, moved);
                gather(simd, slots.row(gradient), slots, empty());
            }
        }
    }
}
