//! The only code that touches the output table: trains the slots of a chunk on its examples.

use std::cell::Cell;
use std::iter::{empty, once};

use fearless_simd::{f32x16, prelude::*};

use super::chunk::{Chunk, slice};
use super::{CbowGradient, CbowHidden, Saturation, TrainSettings};
use crate::kernel::{
    Block, InstructionSet, Rows, Target, Tile, TileScratch, Weighted, add_positioned, dispatch,
    gather, prefetch, scatter, update_positioned,
};
use crate::{LockFactor, Result};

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

/// What the output stage needs to know of a run.
pub(super) struct Rules {
    pub set: InstructionSet,
    joins_inputs: bool,
    tile_inputs: usize,
    cbow_hidden: CbowHidden,
    cbow_gradient: CbowGradient,
    /// With position weights: the output row of the position just after the centre.
    position_after: Option<u32>,
    /// By output row; empty if all train fully.
    pub output_locks: Vec<LockFactor>,
}

impl Rules {
    pub fn new(settings: &TrainSettings, tile_inputs: usize, n_words: usize) -> Result<Self> {
        Ok(Self {
            set: settings.instruction_set.map_or_else(InstructionSet::from_env, Ok)?,
            joins_inputs: settings.architecture.joins_inputs(),
            tile_inputs,
            cbow_hidden: settings.cbow_hidden,
            cbow_gradient: settings.cbow_gradient,
            position_after: settings
                .has_positions()
                .then(|| (settings.output_rows(n_words) - settings.window) as u32),
            output_locks: Vec::new(),
        })
    }
}

pub(super) struct OutputStage<'a> {
    rules: &'a Rules,
    scratch: Box<TileScratch>,
    /// The slots as a chunk began, and after it their changes, which the next chunk carries over.
    starts: Vec<Block>,
    /// The output rows of a run as they were before it, if rows are locked.
    held: Vec<Block>,
    pub tally: Tally,
}

impl<'a> OutputStage<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            scratch: TileScratch::new(),
            starts: Vec::new(),
            held: Vec::new(),
            tally: Tally::default(),
        }
    }

    pub fn train(&mut self, outputs: Rows, chunk: &mut Chunk) {
        dispatch!(self.rules.set, simd => self.train_with(simd, outputs, chunk));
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
                .rules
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
        let rules = self.rules;
        let mut blocks = std::mem::take(&mut chunk.slots);
        let slots = Rows::new(&mut blocks, outputs.width);
        let (joined, gradient) = ([chunk.ids.len() as u32], chunk.ids.len() as u32 + 1);
        // An empty sum clears a row.
        gather(simd, slots.row(gradient), slots, empty());
        for example in &chunk.examples {
            let (inputs, runs) =
                (slice(&chunk.inputs, &example.inputs), slice(&chunk.runs, &example.runs));
            let per_row = if rules.joins_inputs {
                inputs.iter().map(|&slot| chunk.sizes[slot as usize]).sum::<f32>().recip()
            } else {
                1.0
            };
            let hidden_scale = if rules.cbow_hidden == CbowHidden::Mean { per_row } else { 1.0 };
            let gradient_scale =
                if rules.cbow_gradient == CbowGradient::Divided { per_row } else { 1.0 };
            let weight = |slot: u32| chunk.sizes[slot as usize] * hidden_scale;
            let gain = |slot: u32| chunk.gains[slot as usize] * gradient_scale;
            let first_position = rules.position_after.map(|row| row - example.n_before);

            if let Some(first) = first_position {
                gather(simd, slots.row(joined[0]), slots, empty());
                for (position, &slot) in (first..).zip(inputs) {
                    add_positioned(
                        simd,
                        slots.row(joined[0]),
                        slots.row(slot),
                        outputs.row(position),
                        weight(slot),
                    );
                }
            } else if rules.joins_inputs {
                gather(
                    simd,
                    slots.row(joined[0]),
                    slots,
                    inputs.iter().map(|&slot| Weighted::new(slot, weight(slot))),
                );
            }

            // Over several runs a lone hidden vector holds still, and its gradient adds up apart.
            let in_place = !rules.joins_inputs && (inputs.len() > 1 || runs.len() == 1);
            for hidden in
                if rules.joins_inputs { &joined } else { inputs }.chunks(rules.tile_inputs)
            {
                for run in runs {
                    let targets = slice(&chunk.targets, &run.targets);
                    let horizon = chunk.targets.len().min(run.targets.end as usize + TARGETS_AHEAD);
                    self.train_tile(
                        simd,
                        &Tile {
                            hidden,
                            receiver: if in_place { hidden[0] } else { gradient },
                            slots,
                            gains: &chunk.gains,
                            targets,
                            upcoming: &chunk.targets[horizon - targets.len()..horizon],
                            outputs,
                            rate: chunk.rate,
                            skip_saturated: run.saturation == Saturation::Skip,
                        },
                    );
                }
            }
            if in_place {
                continue;
            }

            if let Some(first) = first_position {
                for (position, &slot) in (first..).zip(inputs) {
                    update_positioned(
                        simd,
                        slots.row(gradient),
                        slots.row(slot),
                        outputs.row(position),
                        weight(slot),
                        gain(slot),
                    );
                }
            } else {
                scatter(
                    simd,
                    slots.row(gradient),
                    slots,
                    inputs.iter().map(|&slot| Weighted::new(slot, gain(slot))),
                );
            }
            gather(simd, slots.row(gradient), slots, empty());
        }
        chunk.slots = blocks;
    }

    #[inline(always)]
    fn train_tile<S: Simd>(&mut self, simd: S, tile: &Tile) {
        let has_locks = !self.rules.output_locks.is_empty();
        if has_locks {
            self.hold(tile.outputs, tile.targets);
        }
        tile.train(simd, &mut self.scratch);
        if has_locks {
            self.pull_back(tile.outputs, tile.targets);
        }
        self.tally.n_scored += (tile.hidden.len() * tile.targets.len()) as u64;
    }
}
