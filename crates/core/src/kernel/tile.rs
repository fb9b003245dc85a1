//! The training step: a few hidden vectors against a few output rows, held in registers.
//!
//! For hidden vector h, output row o and label y, with g = (y - sigmoid(h·o)) × rate, the input's
//! gradient gains g·o and the row gains g·h. All pairs are scored before anything moves.
#![expect(
    clippy::needless_range_loop,
    reason = "constant ranges over several arrays unroll into registers"
)]

use fearless_simd::{f32x16, prelude::*};

use super::dots::sum_each;
use super::logistic::{LossSum, SATURATION, sigmoid};
use super::rows::{Block, Fused, LANES, Row, Rows, load, store, with_const};

pub(crate) const MAX_INPUTS: usize = 10;
pub(crate) const MAX_TARGETS: usize = 32;
const MAX_PAIRS: usize = MAX_INPUTS * MAX_TARGETS;

/// An output row and its label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target(u32);

impl Target {
    #[inline(always)]
    pub fn new(row: u32, label: bool) -> Self {
        Self(row << 1 | u32::from(label))
    }

    #[inline(always)]
    pub fn row(self) -> u32 {
        self.0 >> 1
    }

    #[inline(always)]
    pub fn label(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Working memory, indexed by pair: target by target, and within that input by input.
pub(crate) struct TileScratch {
    partials: [Block; MAX_PAIRS],
    labels: [f32; MAX_PAIRS + LANES],
    steps: [Block; MAX_PAIRS / LANES],
    pub loss: LossSum,
}

impl TileScratch {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            partials: [Block::default(); _],
            labels: [0.0; _],
            steps: [Block::default(); _],
            loss: LossSum::default(),
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Tile<'a> {
    /// The hidden vectors, as rows of `slots`; at most [`MAX_INPUTS`].
    pub hidden: &'a [u32],
    /// A lone hidden vector's gradient is added to this row of `slots`. Several hidden vectors
    /// each take their own.
    pub receiver: u32,
    pub slots: Rows<'a>,
    /// The factor on a gradient, by receiving row.
    pub gains: &'a [f32],
    /// At most [`MAX_TARGETS`].
    pub targets: &'a [Target],
    /// As many rows again, which a later tile needs and this one prefetches.
    pub upcoming: &'a [Target],
    pub outputs: Rows<'a>,
    pub rate: f32,
    /// Make no update for a score beyond ±6, even a wrong one.
    pub skip_saturated: bool,
}

/// Runs `$body` on the range of all `$count` inputs or, if the registers cannot hold a block of
/// each, on one half after the other.
macro_rules! for_each_group {
    ($inputs:ident in $count:ident => $body:block) => {
        let half = const { if $count <= n_registers::<S>() { $count } else { $count.div_ceil(2) } };
        let $inputs = 0..half;
        $body
        if half < $count {
            let $inputs = half..$count;
            $body
        }
    };
}

impl Tile<'_> {
    #[inline(always)]
    pub fn train<S: Simd>(&self, simd: S, scratch: &mut TileScratch) {
        with_const!(M = self.hidden.len(), if M <= MAX_INPUTS => {
            self.sized_apart::<S, M>(simd, scratch)
        });
    }

    /// All sizes inlined into one function take several times as long to compile.
    #[inline(never)]
    fn sized_apart<S: Simd, const M: usize>(&self, simd: S, scratch: &mut TileScratch) {
        simd.vectorize(
            #[inline(always)]
            || self.sized::<S, M>(simd, scratch),
        );
    }

    #[inline(always)]
    fn sized<S: Simd, const M: usize>(&self, simd: S, scratch: &mut TileScratch) {
        let mut hidden: [Row; M] = [&[]; M];
        for i in 0..M {
            hidden[i] = self.slots.row(self.hidden[i]);
        }
        self.score(simd, &hidden, scratch);
        self.find_steps(simd, M * self.targets.len(), scratch);
        self.update(simd, &hidden, scratch);
    }

    #[inline(always)]
    fn score<S: Simd, const M: usize>(
        &self,
        simd: S,
        hidden: &[Row; M],
        scratch: &mut TileScratch,
    ) {
        let mut first = 0;
        while first < self.targets.len() {
            let count = (self.targets.len() - first).min(targets_at_once::<S>(M));
            first += with_const!(N = count, if N <= targets_at_once::<S>(M) => {
                self.score_some::<S, M, N>(simd, hidden, first, scratch)
            });
        }
    }

    #[inline(always)]
    fn score_some<S: Simd, const M: usize, const N: usize>(
        &self,
        simd: S,
        hidden: &[Row; M],
        first: usize,
        scratch: &mut TileScratch,
    ) {
        let width = self.slots.width;
        let targets = &self.targets[first..][..N];
        let mut outputs: [Row; N] = [&[]; N];
        for j in 0..N {
            outputs[j] = Rows { width, ..self.outputs }.row(targets[j].row());
            scratch.labels[(first + j) * M..][..LANES].fill(u8::from(targets[j].label()).into());
        }
        let partials = &mut scratch.partials[first * M..][..N * M];
        for_each_group!(inputs in M => {
            let mut sums = [[f32x16::splat(simd, 0.0); M]; N];
            for column in 0..width {
                for i in inputs.clone() {
                    let h = load(simd, &hidden[i][column]);
                    for j in 0..N {
                        sums[j][i] = h.fma(load(simd, &outputs[j][column]), sums[j][i]);
                    }
                }
            }
            for j in 0..N {
                for i in inputs.clone() {
                    partials[j * M + i] = Block(sums[j][i].to_array());
                }
            }
        });
    }

    #[inline(always)]
    fn find_steps<S: Simd>(&self, simd: S, n_pairs: usize, scratch: &mut TileScratch) {
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let lanes = f32x16::from_fn(simd, |lane| lane as f32);
        for group in 0..n_pairs.div_ceil(LANES) {
            let scores = sum_each(simd, &scratch.partials.as_chunks().0[group]);
            let labels = f32x16::load_array_ref(simd, &scratch.labels.as_chunks().0[group]);
            let errors = labels - sigmoid(simd, scores);
            let saturated = if self.skip_saturated {
                zero
            } else {
                labels - scores.simd_gt(zero).select(one, zero)
            };
            let steps = scores.abs().simd_gt(SATURATION).select(saturated, errors) * self.rate;
            scratch.steps[group] = Block(steps.to_array());
            let in_use = lanes.simd_lt((n_pairs - group * LANES) as u32 as f32);
            scratch.loss.add(simd, in_use.select(one - errors.abs(), one));
        }
    }

    #[inline(always)]
    fn update<S: Simd, const M: usize>(&self, simd: S, hidden: &[Row; M], scratch: &TileScratch) {
        let mut receivers: [(Row, f32); M] = [(&[], 0.0); M];
        for i in 0..M {
            let (slot, row) = if M == 1 {
                (self.receiver, self.slots.row(self.receiver))
            } else {
                (self.hidden[i], hidden[i])
            };
            receivers[i] = (row, self.gains[slot as usize]);
        }
        if const { 2 * M >= n_registers::<S>() } {
            return self.update_in_two_passes(simd, hidden, &receivers, scratch);
        }
        let mut from = 0;
        while from < self.slots.width {
            let count = (self.slots.width - from).min(columns_at_once::<S>(M));
            from += with_const!(C = count, if C <= columns_at_once::<S>(M) => {
                self.update_columns::<S, M, C>(simd, hidden, &receivers, from, scratch)
            });
        }
    }

    /// The same sums as [`Self::update_columns`], where inputs and gradients do not fit in the
    /// registers together.
    #[inline(always)]
    fn update_in_two_passes<S: Simd, const M: usize>(
        &self,
        simd: S,
        hidden: &[Row; M],
        receivers: &[(Row, f32); M],
        scratch: &TileScratch,
    ) {
        let steps: &[[f32; M]] = bytemuck::cast_slice::<_, f32>(&scratch.steps).as_chunks().0;
        for column in 0..self.slots.width {
            let mut gradients = [Block::default(); M];
            for_each_group!(inputs in M => {
                let mut sums = [f32x16::splat(simd, 0.0); M];
                for (target, steps) in self.targets.iter().zip(steps) {
                    let output = load(simd, &self.outputs.span::<1>(target.row(), column)[0]);
                    for i in inputs.clone() {
                        sums[i] = output.fma(steps[i], sums[i]);
                    }
                }
                for i in inputs.clone() {
                    gradients[i] = Block(sums[i].to_array());
                }
            });
            // Keeps the gradients in memory, and so the registers free.
            let gradients = std::hint::black_box(&gradients);
            for_each_group!(inputs in M => {
                let mut h = [f32x16::splat(simd, 0.0); M];
                for i in inputs.clone() {
                    h[i] = load(simd, &hidden[i][column]);
                }
                for ((target, upcoming), steps) in self.targets.iter().zip(self.upcoming).zip(steps) {
                    self.outputs.prefetch::<1>(upcoming.row(), column);
                    let cell = &self.outputs.span::<1>(target.row(), column)[0];
                    let mut output = load(simd, cell);
                    for i in inputs.clone() {
                        output = h[i].fma(steps[i], output);
                    }
                    store(cell, output);
                }
            });
            for i in 0..M {
                let (row, gain) = receivers[i];
                let gradient = f32x16::load_array_ref(simd, &gradients[i].0);
                store(&row[column], gradient.fma(gain, load(simd, &row[column])));
            }
        }
    }

    #[inline(always)]
    fn update_columns<S: Simd, const M: usize, const C: usize>(
        &self,
        simd: S,
        hidden: &[Row; M],
        receivers: &[(Row, f32); M],
        from: usize,
        scratch: &TileScratch,
    ) {
        let steps: &[[f32; M]] = bytemuck::cast_slice::<_, f32>(&scratch.steps).as_chunks().0;
        let mut gradients = [[f32x16::splat(simd, 0.0); C]; M];
        let mut h = gradients;
        for i in 0..M {
            for c in 0..C {
                h[i][c] = load(simd, &hidden[i][from + c]);
            }
        }
        for ((target, upcoming), steps) in self.targets.iter().zip(self.upcoming).zip(steps) {
            self.outputs.prefetch::<C>(upcoming.row(), from);
            let cells = self.outputs.span::<C>(target.row(), from);
            for c in 0..C {
                let before = load(simd, &cells[c]);
                let mut after = before;
                for i in 0..M {
                    gradients[i][c] = before.fma(steps[i], gradients[i][c]);
                    after = h[i][c].fma(steps[i], after);
                }
                store(&cells[c], after);
            }
        }
        for i in 0..M {
            let (row, gain) = receivers[i];
            for c in 0..C {
                store(&row[from + c], gradients[i][c].fma(gain, load(simd, &row[from + c])));
            }
        }
    }
}

/// How many 16-lane values fit in registers with room left to work. The blocking that follows
/// from it changes no sum's order.
const fn n_registers<S: Simd>() -> usize {
    if S::f32s::LEN == LANES { 24 } else { 6 }
}

/// How many things of `size` such values fit, from 1 to `most`.
const fn in_registers<S: Simd>(size: usize, most: usize) -> usize {
    match n_registers::<S>() / size {
        0 => 1,
        count if count > most => most,
        count => count,
    }
}

/// Scoring holds a sum for each pair.
const fn targets_at_once<S: Simd>(n_inputs: usize) -> usize {
    in_registers::<S>(n_inputs, 6)
}

/// Updating holds each block of each input, and its gradient.
const fn columns_at_once<S: Simd>(n_inputs: usize) -> usize {
    in_registers::<S>(2 * n_inputs, 8)
}
