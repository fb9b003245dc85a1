//! Logistic regression on frozen vectors, the same to the bit everywhere. It minimises what
//! scikit-learn's `LogisticRegression` does after a `StandardScaler`.

mod lbfgs;
mod loss;

use embed_core::Table;
use embed_core::kernel::{InstructionSet, all_dots};
use ndarray::s;
use rayon::prelude::*;

use crate::Result;
use crate::linear::Principal;
use loss::Loss;

/// A row of the features that has this class `count` times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Example {
    pub row: usize,
    pub class: usize,
    pub count: usize,
}

/// Standardised vectors, each with a last number of 1 for the intercept.
pub(crate) struct Features {
    set: InstructionSet,
    rows: Table,
}

/// `result[l][r]` is the dot product of row `l` of `left` and row `r` of `right`.
fn products(set: InstructionSet, left: &Table, right: &Table) -> Result<Table> {
    let mut result = Table::zeros(left.n_rows(), right.n_rows())?;
    all_dots(set, left, right, 0..right.n_rows(), &mut result);
    Ok(result)
}

fn standardise(vectors: &mut Table, counts: &[usize]) {
    let total = counts.iter().sum::<usize>() as f64;
    let means_of = |of: &dyn Fn(usize, f64) -> f64| {
        let mut means = vec![0.0; vectors.dim()];
        for (row, &count) in counts.iter().enumerate() {
            for (column, (mean, &value)) in means.iter_mut().zip(vectors.row(row)).enumerate() {
                *mean += count as f64 / total * of(column, value.into());
            }
        }
        means
    };
    let means = means_of(&|_, value| value);
    let variances = means_of(&|column, value| (value - means[column]) * (value - means[column]));
    // A constant column stays as it is, at zero.
    let deviations: Vec<f64> = variances
        .iter()
        .map(|&variance| if variance > 1e-20 { variance.sqrt() } else { 1.0 })
        .collect();
    vectors.par_rows_mut().for_each(|row| {
        for ((value, mean), deviation) in row.iter_mut().zip(&means).zip(&deviations) {
            *value = ((f64::from(*value) - mean) / deviation) as f32;
        }
    });
}

impl Features {
    /// The first rows of `vectors` are those to fit on, and `counts` says how often each occurs.
    pub fn new(set: InstructionSet, mut vectors: Table, counts: &[usize]) -> Result<Self> {
        /// So many rows show the principal axes well enough.
        const SAMPLE_ROWS: usize = 4000;
        standardise(&mut vectors, counts);
        // A rotation changes neither the penalty nor the fit. On its principal axes, one scale
        // for each column lets the search go nearly straight to the optimum.
        let (dim, step) = (vectors.dim(), counts.len().div_ceil(SAMPLE_ROWS).max(1));
        let axes =
            Principal::new(set, vectors.view().slice(s![..counts.len();step, ..]), dim).directions;
        let rotated = products(set, &vectors, &Table::from_view(axes.view())?)?;
        let mut rows = Table::zeros(vectors.n_rows(), dim + 1)?;
        rows.view_mut().slice_mut(s![.., ..dim]).assign(&rotated.view());
        rows.view_mut().column_mut(dim).fill(1.0);
        Ok(Self { set, rows })
    }

    /// Fits the examples, which are in order of their rows, and gives the class of every row.
    /// Their classes are numbered from 0 without a gap.
    pub fn classify(&self, examples: &[Example], c: f64) -> Result<Vec<usize>> {
        let mut loss = Loss::new(self, examples, c)?;
        let scales = loss.scales();
        let weights = lbfgs::minimise(|weights| loss.at(weights), &scales)?;
        let scores = products(self.set, &self.rows, &loss.table_of(&weights)?)?;
        let best = |row: usize| {
            let scores = scores.row(row);
            (0..scores.len()).rev().max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0)
        };
        Ok((0..scores.n_rows()).map(best).collect())
    }
}
