//! The two kinds of number that rounds train, and where each holds its copies of rows.

#![expect(private_interfaces, reason = "`Bench` cannot be named outside this crate")]

use ndarray::{Array2, ArrayViewMut1, LinalgScalar, aview_mut1};

use super::plain;
use crate::kernel::{Block, LANES, Rows};
use crate::train::chunk::Chunk;
use crate::train::output_stage::{OutputStage, Rules};

/// `f32` or `f64`.
pub trait Real: LinalgScalar + Send + Sync {
    #[doc(hidden)]
    type Bench<'a>: Bench<Self>;

    #[doc(hidden)]
    fn bench(rules: &Rules, dim: usize) -> Self::Bench<'_>;
}

#[derive(Clone, Copy)]
pub enum Side {
    Slots,
    Outputs,
}

/// Holds the slots and the output rows of a chunk, and trains them.
pub trait Bench<F> {
    fn resize(&mut self, n_slots: usize, n_outputs: usize);

    fn row(&mut self, side: Side, row: usize) -> ArrayViewMut1<'_, F>;

    fn train(&mut self, chunk: &Chunk);
}

pub struct Tuned<'a> {
    stage: OutputStage<'a>,
    sides: [Vec<Block>; 2],
    dim: usize,
}

impl Real for f32 {
    type Bench<'a> = Tuned<'a>;

    fn bench(rules: &Rules, dim: usize) -> Tuned<'_> {
        Tuned { stage: OutputStage::new(rules), sides: Default::default(), dim }
    }
}

impl Bench<f32> for Tuned<'_> {
    fn resize(&mut self, n_slots: usize, n_outputs: usize) {
        for (blocks, n_rows) in self.sides.iter_mut().zip([n_slots, n_outputs]) {
            blocks.resize(blocks.len().max(n_rows * self.dim.div_ceil(LANES)), Block::default());
        }
    }

    #[inline]
    fn row(&mut self, side: Side, row: usize) -> ArrayViewMut1<'_, f32> {
        let blocks = &mut self.sides[side as usize][row * self.dim.div_ceil(LANES)..];
        aview_mut1(&mut bytemuck::cast_slice_mut(blocks)[..self.dim])
    }

    fn train(&mut self, chunk: &Chunk) {
        let [slots, outputs] =
            self.sides.each_mut().map(|blocks| Rows::new(blocks, self.dim.div_ceil(LANES)));
        self.stage.train_in_place(outputs, slots, chunk);
    }
}

pub struct Plain {
    joins_inputs: bool,
    sides: [Array2<f64>; 2],
    dim: usize,
}

impl Real for f64 {
    type Bench<'a> = Plain;

    fn bench(rules: &Rules, dim: usize) -> Plain {
        Plain { joins_inputs: rules.joins_inputs, sides: Default::default(), dim }
    }
}

impl Bench<f64> for Plain {
    fn resize(&mut self, n_slots: usize, n_outputs: usize) {
        self.sides = [n_slots, n_outputs].map(|n_rows| Array2::zeros((n_rows, self.dim)));
    }

    fn row(&mut self, side: Side, row: usize) -> ArrayViewMut1<'_, f64> {
        self.sides[side as usize].row_mut(row)
    }

    fn train(&mut self, chunk: &Chunk) {
        let [slots, outputs] = &mut self.sides;
        plain::train(chunk, self.joins_inputs, slots, outputs);
    }
}
