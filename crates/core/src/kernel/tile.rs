//! The training step: a few hidden vectors against a few output rows, held in registers.
//!
//! For hidden vector h, output row o and label y, with g = (y - sigmoid(h·o)) × rate, the input's
//! gradient gains g·o and the row gains g·h. All pairs are scored before anything moves.

use std::cell::Cell;

use fearless_simd::{f32x16, prelude::*};

use super::logistic::{LossSum, SATURATION, sigmoid};
use super::rows::{
    Block, Fused, LANES, Register, Row, Rows, load, prefetch, registers, registers_per_block,
    with_const,
};
use super::sums::sum_each;

pub(crate) const MAX_INPUTS: usize = 10;
pub(crate) const MAX_TARGETS: usize = 32;
const MAX_PAIRS: usize = MAX_INPUTS * MAX_TARGETS;
/// The most registers of a row that are updated at once.
const MAX_COLUMNS: usize = 8;
/// In blocks.
const SHORT_ROW: usize = 10;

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
    /// Once they are summed, the room serves the update.
    partials: [Block; MAX_PAIRS],
    labels: [f32; MAX_PAIRS + LANES],
    steps: [Block; MAX_PAIRS / LANES],
    /// By target: the register at which its row starts, and that of its upcoming one.
    places: [[usize; 2]; MAX_TARGETS],
    pub loss: LossSum,
}

impl TileScratch {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            partials: [Block::default(); _],
            labels: [0.0; _],
            steps: [Block::default(); _],
            places: [[0; 2]; _],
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

const _: () = assert!(MAX_INPUTS <= 5 * 2, "`for_each_group` has five groups, of two or more");
const _: () = assert!(MAX_TARGETS * MAX_COLUMNS <= MAX_PAIRS, "`partials` holds unfinished rows");

/// Runs `$body` on ranges of up to `$size` of the `$count` inputs, each a constant.
macro_rules! for_each_group {
    ($inputs:ident of $size:ident in $count:ident => $body:block) => {
        for_each_group!(@ $inputs $size $count $body 0 1 2 3 4)
    };
    (@ $inputs:ident $size:ident $count:ident $body:block $($group:literal)*) => {{$(
        let $inputs = $group * $size..$count.min(($group + 1) * $size);
        if !$inputs.is_empty() $body
    )*}};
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
        // One input's update is over so soon that many of its prefetches of long rows are dropped.
        let fetches_twice = M == 1 && width > SHORT_ROW;
        let group = const { inputs_at_once::<S>(M) };
        for_each_group!(inputs of group in M => {
            let mut sums = [[f32x16::splat(simd, 0.0); M]; N];
            for column in 0..width {
                if fetches_twice {
                    for upcoming in &self.upcoming[first..][..N] {
                        self.outputs.prefetch::<1>(upcoming.row(), column);
                    }
                }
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
    fn update<S: Simd, const M: usize>(
        &self,
        simd: S,
        hidden: &[Row; M],
        scratch: &mut TileScratch,
    ) {
        let n_registers = self.outputs.dim.div_ceil(S::f32s::LEN);
        let mut inputs = [Input::<S> { hidden: &[], receiver: &[], gain: 0.0 }; M];
        for i in 0..M {
            let slot = if M == 1 { self.receiver } else { self.hidden[i] };
            let receiver = if M == 1 { self.slots.row(slot) } else { hidden[i] };
            inputs[i] = Input {
                hidden: &registers::<S>(hidden[i])[..n_registers],
                receiver: &registers::<S>(receiver)[..n_registers],
                gain: self.gains[slot as usize],
            };
        }
        for (places, (target, upcoming)) in
            scratch.places.iter_mut().zip(self.targets.iter().zip(self.upcoming))
        {
            let place = |row| self.outputs.place(row, 0).wrapping_mul(registers_per_block::<S>());
            *places = [place(target.row()), place(upcoming.row())];
        }
        let mut from = 0;
        while from < n_registers {
            let count = (n_registers - from).min(columns_at_once::<S>(M));
            from += with_const!(C = count, if C <= columns_at_once::<S>(M) => {
                self.update_columns::<S, M, C>(simd, &inputs, from, scratch)
            });
        }
    }

    /// Updates `C` registers of every row.
    #[inline(always)]
    fn update_columns<S: Simd, const M: usize, const C: usize>(
        &self,
        simd: S,
        inputs: &[Input<S>; M],
        from: usize,
        scratch: &mut TileScratch,
    ) {
        let read = |cell: &Cell<Register<S>>| S::f32s::load_array(simd, cell.get());
        let steps: &[[f32; M]] = bytemuck::cast_slice::<_, f32>(&scratch.steps).as_chunks().0;
        let outputs = registers::<S>(self.outputs.cells);
        // An output row must hold still until the last group of inputs has read it.
        let unfinished = Cell::from_mut(&mut scratch.partials[..]).as_slice_of_cells();
        let unfinished: &[[_; C]] = registers::<S>(unfinished).as_chunks().0;
        let mut gradients = [[S::f32s::splat(simd, 0.0); C]; M];
        let mut h = gradients;
        for i in 0..M {
            for c in 0..C {
                h[i][c] = read(&inputs[i].hidden[from + c]);
            }
        }
        let size = const { inputs_updated_at_once::<S>(M) };
        for_each_group!(group of size in M => {
            let (is_first, is_last) = (group.start == 0, group.end == M);
            let targets = scratch.places[..self.targets.len()].iter().zip(steps).zip(unfinished);
            for ((&[place, upcoming], steps), unfinished) in targets {
                if is_first {
                    for c in (0..C).step_by(registers_per_block::<S>()) {
                        prefetch(outputs, upcoming.wrapping_add(from).wrapping_add(c));
                    }
                }
                let start = place.wrapping_add(from);
                // One index is quicker to check than a range.
                let cells = if C == 1 {
                    std::slice::from_ref(&outputs[start])
                } else {
                    &outputs[start..start.wrapping_add(C)]
                };
                for c in 0..C {
                    let before = read(&cells[c]);
                    let mut after = if is_first { before } else { read(&unfinished[c]) };
                    for i in group.clone() {
                        gradients[i][c] = before.fma(steps[i], gradients[i][c]);
                        after = h[i][c].fma(steps[i], after);
                    }
                    if is_last { &cells[c] } else { &unfinished[c] }.set(after.to_array());
                }
            }
            for i in group {
                for c in 0..C {
                    let cell = &inputs[i].receiver[from + c];
                    cell.set(gradients[i][c].fma(inputs[i].gain, read(cell)).to_array());
                }
            }
        });
    }
}

/// A hidden vector, and where its gradient goes.
#[derive(Clone, Copy)]
struct Input<'a, S: Simd> {
    hidden: &'a [Cell<Register<S>>],
    receiver: &'a [Cell<Register<S>>],
    gain: f32,
}

/// How many registers can hold values, with room left to work. The blocking that follows from it
/// changes no sum's order.
const fn n_free_registers<S: Simd>() -> usize {
    // AVX2 has 16 registers, and AVX-512 and NEON 32.
    if S::f32s::LEN == 8 { 12 } else { 24 }
}

/// How many things of `size` registers fit, from 1 to `most`.
const fn in_registers<S: Simd>(size: usize, most: usize) -> usize {
    match n_free_registers::<S>() / size {
        0 => 1,
        count if count > most => most,
        count => count,
    }
}

/// Scoring holds a block of sums for each pair. With room for only six, two inputs by three targets
/// take the fewest loads.
const fn inputs_at_once<S: Simd>(n_inputs: usize) -> usize {
    if S::f32s::LEN == LANES || n_inputs == 1 { n_inputs } else { 2 }
}

const fn targets_at_once<S: Simd>(n_inputs: usize) -> usize {
    in_registers::<S>(inputs_at_once::<S>(n_inputs) * registers_per_block::<S>(), 6)
}

/// Updating holds a register of each input, and one of its gradient.
const fn inputs_updated_at_once<S: Simd>(n_inputs: usize) -> usize {
    if 2 * n_inputs <= n_free_registers::<S>() { n_inputs } else { n_inputs.div_ceil(2) }
}

const fn columns_at_once<S: Simd>(n_inputs: usize) -> usize {
    in_registers::<S>(2 * n_inputs, MAX_COLUMNS)
}
