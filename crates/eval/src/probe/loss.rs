//! The summed log loss of a softmax over the classes, plus the squared weights over 2C.

use embed_core::Table;
use embed_core::kernel::InstructionSet;
use rayon::prelude::*;

use super::{Example, Features, products};
use crate::Result;

/// Blocks are summed in order, so the threads do not matter.
const ROWS_PER_BLOCK: usize = 512;

struct Block {
    rows: Table,
    transposed: Table,
    /// Those of each row.
    examples: Vec<Vec<Example>>,
}

pub(super) struct Loss {
    set: InstructionSet,
    blocks: Vec<Block>,
    n_classes: usize,
    /// For each column; the intercept has none.
    penalties: Vec<f64>,
}

impl Loss {
    pub fn new(features: &Features, examples: &[Example], c: f64) -> Result<Self> {
        let dim = features.rows.dim();
        let by_row: Vec<&[Example]> = examples.chunk_by(|a, b| a.row == b.row).collect();
        let block = |by_row: &[&[Example]]| {
            let mut rows = Table::zeros(by_row.len(), dim)?;
            for (row, examples) in by_row.iter().enumerate() {
                rows.row_mut(row).copy_from_slice(features.rows.row(examples[0].row));
            }
            let examples = by_row.iter().map(|examples| examples.to_vec()).collect();
            Ok(Block { transposed: Table::from_view(rows.view().t())?, rows, examples })
        };
        let n_classes = examples.iter().map(|example| example.class + 1).max().unwrap_or(1);
        // Two classes are fitted as one vector elsewhere, which is the difference of our two.
        let mut penalties = vec![if n_classes == 2 { 2.0 } else { 1.0 } / c; dim];
        penalties[dim - 1] = 0.0;
        let blocks = by_row.chunks(ROWS_PER_BLOCK).map(block).collect::<Result<_>>()?;
        Ok(Self { set: features.set, blocks, n_classes, penalties })
    }

    /// A row for each class.
    pub fn table_of(&self, weights: &[f64]) -> Result<Table> {
        let mut table = Table::zeros(self.n_classes, self.penalties.len())?;
        table.view_mut().iter_mut().zip(weights).for_each(|(to, &weight)| *to = weight as f32);
        Ok(table)
    }

    /// For each weight, about the inverse of the loss's curvature along it.
    pub fn scales(&self) -> Vec<f64> {
        /// The usual p(1 - p) of a class on a row.
        const SPREAD: f64 = 0.2;
        let scale = |(column, penalty): (usize, &f64)| {
            let values = self.blocks.iter().flat_map(|block| block.transposed.row(column));
            let squares: f64 = values.map(|&value| f64::from(value * value)).sum();
            (SPREAD / self.n_classes as f64 * squares + penalty).recip()
        };
        self.penalties.iter().enumerate().map(scale).collect::<Vec<_>>().repeat(self.n_classes)
    }

    /// The loss and its gradient.
    pub fn at(&self, weights: &[f64]) -> Result<(f64, Vec<f64>)> {
        let table = self.table_of(weights)?;
        let of_blocks: Vec<(f64, Table)> = self
            .blocks
            .par_iter()
            .map(|block| self.of_block(block, &table))
            .collect::<Result<_>>()?;
        let penalties = self.penalties.iter().cycle();
        let mut gradient: Vec<f64> =
            weights.iter().zip(penalties).map(|(weight, penalty)| weight * penalty).collect();
        let mut loss = 0.5 * super::lbfgs::dot(weights, &gradient);
        for (block_loss, by_column) in of_blocks {
            loss += block_loss;
            gradient
                .iter_mut()
                .zip(by_column.view().t())
                .for_each(|(sum, &part)| *sum += f64::from(part));
        }
        Ok((loss, gradient))
    }

    fn of_block(&self, block: &Block, weights: &Table) -> Result<(f64, Table)> {
        let mut scores = products(self.set, &block.rows, weights)?;
        let mut loss = 0.0;
        for (row, examples) in block.examples.iter().enumerate() {
            loss += into_errors(scores.row_mut(row), examples);
        }
        let errors = Table::from_view(scores.view().t())?;
        Ok((loss, products(self.set, &block.transposed, &errors)?))
    }
}

/// Turns a row's scores into the gradient of its loss, and returns that loss.
fn into_errors(scores: &mut [f32], examples: &[Example]) -> f64 {
    let highest = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let count: usize = examples.iter().map(|example| example.count).sum();
    let shortfall =
        |example: &Example| example.count as f64 * f64::from(highest - scores[example.class]);
    let shortfall: f64 = examples.iter().map(shortfall).sum();

    scores.iter_mut().for_each(|score| *score = libm::expf(*score - highest));
    let sum: f64 = scores.iter().map(|&odds| f64::from(odds)).sum();
    scores.iter_mut().for_each(|odds| *odds *= (count as f64 / sum) as f32);
    examples.iter().for_each(|example| scores[example.class] -= example.count as f32);
    shortfall + count as f64 * libm::log(sum)
}

#[test]
fn the_gradient_equals_finite_differences() {
    let set = InstructionSet::from_env().unwrap();
    let features = Features::new(set, Table::seeded(600, 3, 1).unwrap(), &[1; 600]).unwrap();
    let example = |at: usize| Example { row: at / 2, class: at % 3, count: 1 + at % 5 };
    let loss = Loss::new(&features, &Vec::from_iter((0..1200).map(example)), 0.01).unwrap();
    let weights: Vec<f64> = (0..12).map(|at| f64::from(at * 7 % 5) / 4.0 - 0.5).collect();
    for (at, slope) in loss.at(&weights).unwrap().1.into_iter().enumerate() {
        let [above, below] = [0.01, -0.01].map(|step| {
            let mut moved = weights.clone();
            moved[at] += step;
            loss.at(&moved).unwrap().0
        });
        assert!(((above - below) / 0.02 - slope).abs() < 0.05, "{at}: {slope}");
    }
}
