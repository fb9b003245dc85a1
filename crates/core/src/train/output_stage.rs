//! The only code that touches the output table: trains the slots of a chunk on its examples.

use std::cell::Cell;
use std::iter::empty;
use std::ops::{Range, RangeFrom};

use fearless_simd::{f32x16, prelude::*};

use super::chunk::{Chunk, Example, slice};
use super::{CbowGradient, CbowHidden, Saturation, TrainSettings};
use crate::kernel::{
    Block, InstructionSet, MAX_TARGETS, Rows, Target, Tile, TileScratch, Weighted, add_positioned,
    copy_row, dispatch, gather, scatter, update_positioned,
};
use crate::{LockFactor, Result};

/// How far ahead output rows are prefetched.
pub(super) const TARGETS_AHEAD: usize = 16;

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

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        tallies.for_each(|tally| total += tally);
        total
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
    pub joins_inputs: bool,
    pub tile_inputs: usize,
    cbow_hidden: CbowHidden,
    cbow_gradient: CbowGradient,
    /// The output rows of the position weights, if there are any.
    pub position_rows: Range<u32>,

    /// By output row; empty if all train fully.
    pub output_locks: Vec<LockFactor>,
}

impl Rules {
    pub fn new(settings: &TrainSettings, tile_inputs: usize, n_words: usize) -> Result<Self> {
        let (word_rows, node_rows) = settings.loss.output_rows(n_words);
        Ok(Self {
            set: settings.instruction_set.map_or_else(InstructionSet::from_env, Ok)?,
            joins_inputs: settings.architecture.joins_inputs(),
            tile_inputs,
            cbow_hidden: settings.cbow_hidden,
            cbow_gradient: settings.cbow_gradient,
            position_rows: (word_rows + node_rows) as u32..settings.output_rows(n_words) as u32,
            output_locks: Vec::new(),
        })
    }
}

pub(super) struct OutputStage<'a> {
    rules: &'a Rules,
    scratch: Box<TileScratch>,
    /// The slots as a chunk began.
    starts: Vec<Block>,
    /// Copies of the output rows of a run, if rows are locked.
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

    /// Trains the chunk's `slots` where they are.
    pub fn train_in_place(&mut self, outputs: Rows, slots: Rows, chunk: &Chunk) {
        dispatch!(self.rules.set, simd => self.train_examples(simd, outputs, slots, chunk));
        self.tally.loss += self.scratch.loss.take();
    }

    /// The same, but leaves in each slot how far it moved.
    pub fn train(&mut self, outputs: Rows, slots: Rows, chunk: &Chunk) {
        let cells = &slots.cells[..chunk.ids.len() * slots.width];
        self.starts.clear();
        self.starts.extend(cells.iter().map(Cell::get));
        self.train_in_place(outputs, slots, chunk);
        dispatch!(self.rules.set, simd => for (cell, start) in cells.iter().zip(&self.starts) {
            let change = f32x16::load_array(simd, cell.get().0) - f32x16::load_array(simd, start.0);
            cell.set(Block(change.to_array()));
        });
    }

    /// Trains copies of the tile's rows, and gives each row its share of its copy's step. That keeps
    /// locks out of the kernel, and a whole step out of sight of racing threads.
    #[inline(always)]
    fn train_locked<S: Simd>(&mut self, simd: S, tile: &Tile, chunk: &Chunk) {
        let Tile { outputs, targets, .. } = *tile;
        self.held.clear();
        self.held
            .extend(targets.iter().flat_map(|target| outputs.row(target.row())).map(Cell::get));
        let held = Rows::new(&mut self.held, outputs.width);
        let mut copies = [targets[0]; MAX_TARGETS];
        for (copy, target) in targets.iter().enumerate() {
            copies[copy] = Target::new(copy as u32, target.label());
        }
        let copies = &copies[..targets.len()];
        Tile { outputs: held, targets: copies, upcoming: copies, ..*tile }
            .train(simd, &mut self.scratch);
        for (copy, target) in (0..).zip(targets) {
            let lock = self.rules.output_locks.get(chunk.original(target.row()) as usize).copied();
            let (trained, row) = (held.row(copy), outputs.row(target.row()));
            let Some(lock) = lock.filter(|&lock| lock != LockFactor::FREE) else {
                copy_row(trained, row);
                continue;
            };
            for (cell, trained) in row.iter().zip(trained) {
                let (before, after) = (cell.get().0, trained.get().0);
                cell.set(Block(std::array::from_fn(|lane| {
                    before[lane] + lock.get() * (after[lane] - before[lane])
                })));
            }
        }
    }

    #[inline(always)]
    fn train_examples<S: Simd>(&mut self, simd: S, outputs: Rows, slots: Rows, chunk: &Chunk) {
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
                    rate: example.rate,
                    skip_saturated: run.saturation == Saturation::Skip,
                };
                if self.rules.output_locks.is_empty() {
                    tile.train(simd, &mut self.scratch);
                } else {
                    self.train_locked(simd, &tile, chunk);
                }
                self.tally.n_scored += (hidden.len() * targets.len()) as u64;
            }
        }
    }
}

/// The inputs of one example, and how each weighs in a joined hidden vector and in its gradient.
struct Bag<'a> {
    slots: &'a [u32],
    hidden_scale: f32,
    gradient_scale: f32,
    /// With position weights: the output row of each input's position.
    positions: Option<RangeFrom<u32>>,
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
            positions: (!rules.position_rows.is_empty()).then(|| {
                let first =
                    chunk.copies.first().map_or(rules.position_rows.start, |&(copy, _)| copy);
                first + rules.position_rows.len() as u32 / 2 - example.n_before..
            }),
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
        let Some(positions) = inputs.positions.clone() else {
            let terms =
                inputs.slots.iter().map(|&slot| Weighted::new(slot, self.weight(inputs, slot)));
            return gather(simd, hidden, self.slots, terms);
        };
        self.clear(simd, self.hidden);
        for (position, &slot) in positions.zip(inputs.slots) {
            let (input, position) = (self.slots.row(slot), self.outputs.row(position));
            add_positioned(simd, hidden, input, position, self.weight(inputs, slot));
        }
    }

    /// Adds the gradient slot to the inputs, and clears it.
    #[inline(always)]
    fn pass_back<S: Simd>(&self, simd: S, inputs: &Bag) {
        let gradient = self.slots.row(self.gradient);
        if let Some(positions) = inputs.positions.clone() {
            for (position, &slot) in positions.zip(inputs.slots) {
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
