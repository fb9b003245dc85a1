//! The only code that touches the output table: trains the slots of a chunk on its examples.

use std::cell::Cell;
use std::iter::{empty, once};

use fearless_simd::{f32x16, prelude::*};

use super::chunk::{Chunk, Example, slice};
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
            let Some(&lock) = self.rules.output_locks.get(target.row() as usize) else { continue };
            if lock == LockFactor::FREE {
                continue;
            }
            for (cell, before) in outputs.row(target.row()).iter().zip(before) {
                let after = cell.get();
                cell.set(Block(std::array::from_fn(|lane| {
                    before.0[lane] + lock.get() * (after.0[lane] - before.0[lane])
                })));
            }
        }
    }

    #[inline(always)]
    fn train_examples<S: Simd>(&mut self, simd: S, outputs: Rows, chunk: &mut Chunk) {
        let mut blocks = std::mem::take(&mut chunk.slots);
        let slots = Rows::new(&mut blocks, outputs.width);
        let (hidden, gradient) = (chunk.ids.len() as u32, chunk.ids.len() as u32 + 1);
        let work = Workspace { chunk, slots, outputs, hidden, gradient };
        work.clear(simd, gradient);
        for example in &chunk.examples {
            let inputs = Bag::new(self.rules, chunk, example);
            let hidden = if self.rules.joins_inputs {
                work.join(simd, &inputs);
                std::slice::from_ref(&work.hidden)
            } else {
                inputs.slots
            };
            // Over several runs a lone hidden vector holds still, and its gradient adds up apart.
            let is_apart = self.rules.joins_inputs || (hidden.len() == 1 && example.runs.len() > 1);
            self.meet_outputs(simd, &work, hidden, example, is_apart.then_some(gradient));
            if is_apart {
                work.pass_back(simd, &inputs);
            }
        }
        chunk.slots = blocks;
    }

    /// Trains `hidden` slots against the example's output rows. Their gradient goes to the slot
    /// `gradient` or, without one, straight to each.
    #[inline(always)]
    fn meet_outputs<S: Simd>(
        &mut self,
        simd: S,
        &Workspace { chunk, slots, outputs, .. }: &Workspace,
        hidden: &[u32],
        example: &Example,
        gradient: Option<u32>,
    ) {
        for hidden in hidden.chunks(self.rules.tile_inputs) {
            for run in slice(&chunk.runs, &example.runs) {
                let targets = slice(&chunk.targets, &run.targets);
                let horizon = chunk.targets.len().min(run.targets.end as usize + TARGETS_AHEAD);
                let tile = Tile {
                    hidden,
                    receiver: gradient.unwrap_or(hidden[0]),
                    slots,
                    gains: &chunk.gains,
                    targets,
                    upcoming: &chunk.targets[horizon - targets.len()..horizon],
                    outputs,
                    rate: chunk.rate,
                    skip_saturated: run.saturation == Saturation::Skip,
                };
                self.train_tile(simd, &tile);
            }
        }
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

/// The inputs of one example, and how each weighs in a joined hidden vector and in its gradient.
struct Bag<'a> {
    slots: &'a [u32],
    hidden_scale: f32,
    gradient_scale: f32,
    /// With position weights: the output row of the first input's position.
    first_position: Option<u32>,
}

impl<'a> Bag<'a> {
    #[inline(always)]
    fn new(rules: &Rules, chunk: &'a Chunk, example: &Example) -> Self {
        let slots = slice(&chunk.inputs, &example.inputs);
        let per_row = if rules.joins_inputs {
            slots.iter().map(|&slot| chunk.sizes[slot as usize]).sum::<f32>().recip()
        } else {
            1.0
        };
        Self {
            slots,
            hidden_scale: match rules.cbow_hidden {
                CbowHidden::Mean => per_row,
                CbowHidden::Sum => 1.0,
            },
            gradient_scale: match rules.cbow_gradient {
                CbowGradient::Divided => per_row,
                CbowGradient::Whole => 1.0,
            },
            first_position: rules.position_after.map(|row| row - example.n_before),
        }
    }
}

/// The rows that a chunk works on, with its two spare slots.
struct Workspace<'a> {
    chunk: &'a Chunk,
    slots: Rows<'a>,
    outputs: Rows<'a>,
    hidden: u32,
    gradient: u32,
}

impl Workspace<'_> {
    #[inline(always)]
    fn clear<S: Simd>(&self, simd: S, slot: u32) {
        gather(simd, self.slots.row(slot), self.slots, empty());
    }

    #[inline(always)]
    fn weight(&self, inputs: &Bag, slot: u32) -> f32 {
        self.chunk.sizes[slot as usize] * inputs.hidden_scale
    }

    #[inline(always)]
    fn gain(&self, inputs: &Bag, slot: u32) -> f32 {
        self.chunk.gains[slot as usize] * inputs.gradient_scale
    }

    /// Makes the hidden slot the weighted sum of the inputs.
    #[inline(always)]
    fn join<S: Simd>(&self, simd: S, inputs: &Bag) {
        let hidden = self.slots.row(self.hidden);
        let Some(first) = inputs.first_position else {
            let terms =
                inputs.slots.iter().map(|&slot| Weighted::new(slot, self.weight(inputs, slot)));
            return gather(simd, hidden, self.slots, terms);
        };
        self.clear(simd, self.hidden);
        for (position, &slot) in (first..).zip(inputs.slots) {
            let (input, position) = (self.slots.row(slot), self.outputs.row(position));
            add_positioned(simd, hidden, input, position, self.weight(inputs, slot));
        }
    }

    /// Adds the gradient slot to the inputs, and clears it.
    #[inline(always)]
    fn pass_back<S: Simd>(&self, simd: S, inputs: &Bag) {
        let gradient = self.slots.row(self.gradient);
        if let Some(first) = inputs.first_position {
            for (position, &slot) in (first..).zip(inputs.slots) {
                let (input, position) = (self.slots.row(slot), self.outputs.row(position));
                let (weight, gain) = (self.weight(inputs, slot), self.gain(inputs, slot));
                update_positioned(simd, gradient, input, position, weight, gain);
            }
        } else {
            let terms =
                inputs.slots.iter().map(|&slot| Weighted::new(slot, self.gain(inputs, slot)));
            scatter(simd, gradient, self.slots, terms);
        }
        self.clear(simd, self.gradient);
    }
}
