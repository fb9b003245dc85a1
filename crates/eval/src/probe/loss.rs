//! The summed log loss of a softmax over the classes, plus the squared weights over 2C.

use embed_core::Table;
use embed_core::kernel::{InstructionSet, multiply};
use rayon::prelude::*;

use super::{Example, Features};
use crate::Result;

/// Blocks are summed in order, so the threads do not matter.
const ROWS_PER_BLOCK: usize = 256;

struct Block {
    rows: Table,
    transposed: Table,
    /// With their rows counted from the block's first.
    examples: Vec<Example>,
    /// How many each row stands for.
    counts: Vec<f32>,
    /// A row for each class: first its scores, and then their gradient.
    scores: Table,
    gradient: Table,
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
        let n_classes = examples.iter().map(|example| example.class + 1).max().unwrap_or(1);
        let block = |by_row: &[&[Example]]| {
            let mut rows = Table::zeros(by_row.len(), dim)?;
            for (row, examples) in by_row.iter().enumerate() {
                rows.row_mut(row).copy_from_slice(features.rows.row(examples[0].row));
            }
            let renumbered = (0..).zip(by_row).flat_map(|(row, examples)| {
                examples.iter().map(move |&example| Example { row, ..example })
            });
            let count =
                |examples: &&[Example]| examples.iter().map(|example| example.count as f32).sum();
            Ok(Block {
                transposed: Table::from_view(rows.view().t())?,
                rows,
                examples: renumbered.collect(),
                counts: by_row.iter().map(count).collect(),
                scores: Table::zeros(n_classes, by_row.len())?,
                gradient: Table::zeros(n_classes, dim)?,
            })
        };
        // Two classes are fitted as one vector elsewhere, which is the difference of our two.
        let mut penalties = vec![if n_classes == 2 { 2.0 } else { 1.0 } / c; dim];
        penalties[dim - 1] = 0.0;
        let blocks = by_row.par_chunks(ROWS_PER_BLOCK).map(block).collect::<Result<_>>()?;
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
    pub fn at(&mut self, weights: &[f64]) -> Result<(f64, Vec<f64>)> {
        let (set, table) = (self.set, self.table_of(weights)?);
        let losses: Vec<f64> =
            self.blocks.par_iter_mut().map(|block| block.score(set, &table)).collect();
        let penalties = self.penalties.iter().cycle();
        let mut gradient: Vec<f64> =
            weights.iter().zip(penalties).map(|(weight, penalty)| weight * penalty).collect();
        let penalty = 0.5 * super::lbfgs::dot(weights, &gradient);
        for block in &self.blocks {
            for (class, sums) in gradient.chunks_mut(self.penalties.len()).enumerate() {
                sums.iter_mut()
                    .zip(block.gradient.row(class))
                    .for_each(|(sum, &part)| *sum += f64::from(part));
            }
        }
        Ok((penalty + losses.iter().sum::<f64>(), gradient))
    }
}

impl Block {
    /// Returns its loss, and leaves its gradient.
    fn score(&mut self, set: InstructionSet, weights: &Table) -> f64 {
        multiply(set, weights, &self.transposed, &mut self.scores);
        let loss = set.run(
            #[inline(always)]
            || self.turn_scores_into_errors(),
        );
        multiply(set, &self.scores, &self.rows, &mut self.gradient);
        loss
    }

    /// Every loop runs along the rows of the block, so that it is vectorised for any number of classes.
    #[inline(always)]
    fn turn_scores_into_errors(&mut self) -> f64 {
        let Self { scores, examples, counts, .. } = self;
        let (mut highest, mut sums) =
            ([f32::NEG_INFINITY; ROWS_PER_BLOCK], [0.0f32; ROWS_PER_BLOCK]);
        for class in 0..scores.n_rows() {
            highest
                .iter_mut()
                .zip(scores.row(class))
                .for_each(|(highest, &score)| *highest = highest.max(score));
        }
        let shortfall = |&Example { row, class, count }: &Example| {
            count as f64 * f64::from(highest[row] - scores.row(class)[row])
        };
        let mut loss: f64 = examples.iter().map(shortfall).sum();

        for class in 0..scores.n_rows() {
            for ((score, highest), sum) in
                scores.row_mut(class).iter_mut().zip(&highest).zip(&mut sums)
            {
                *score = exp(*score - highest);
                *sum += *score;
            }
        }
        for (sum, &count) in sums.iter_mut().zip(&*counts) {
            loss += f64::from(count * libm::logf(*sum));
            *sum = count / *sum;
        }
        for class in 0..scores.n_rows() {
            scores.row_mut(class).iter_mut().zip(&sums).for_each(|(odds, share)| *odds *= share);
        }
        examples
            .iter()
            .for_each(|example| scores.row_mut(example.class)[example.row] -= example.count as f32);
        loss
    }
}

/// For `x` up to 0, within a few millionths. It has no branch, and rounds alike on every processor.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding this leaves a whole number in the lowest bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    // Smaller results would make products subnormal, and those are slow.
    let x = x.max(-40.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let mut series = 1.0 / 720.0;
    for factor in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + factor;
    }
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[test]
fn exp_equals_that_of_the_library() {
    for x in (0..400).map(|step| step as f32 / -10.0) {
        assert!((exp(x) / libm::expf(x) - 1.0).abs() < 5e-6, "{x}");
    }
}

#[test]
fn the_gradient_equals_finite_differences() {
    let set = InstructionSet::from_env().unwrap();
    let features = Features::new(set, Table::seeded(600, 3, 1).unwrap(), &[1; 600]).unwrap();
    let example = |at: usize| Example { row: at / 2, class: at % 3, count: 1 + at % 5 };
    let mut loss = Loss::new(&features, &Vec::from_iter((0..1200).map(example)), 0.01).unwrap();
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
