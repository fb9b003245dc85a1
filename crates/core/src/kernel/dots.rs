//! Dot products with one fixed order of summation.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::rows::{Fused, store};
use super::{Block, InstructionSet, LANES, dispatch};
use crate::Table;

/// Lane `i` of the result is the sum of `partials[i]`. Far cheaper than 16 separate sums.
#[inline(always)]
pub(super) fn sum_each<S: Simd>(simd: S, partials: &[Block; LANES]) -> f32x16<S> {
    let mut sums = [f32x16::splat(simd, 0.0); 8];
    for pair in 0..8 {
        let (a_low, a_high) = f32x16::load_array_ref(simd, &partials[2 * pair].0).split();
        let (b_low, b_high) = f32x16::load_array_ref(simd, &partials[2 * pair + 1].0).split();
        sums[pair] = a_low.combine(b_low) + a_high.combine(b_high);
    }
    for n_pairs in [4, 2, 1] {
        for pair in 0..n_pairs {
            let (even, odd) = sums[2 * pair].deinterleave(sums[2 * pair + 1]);
            sums[pair] = even + odd;
        }
    }
    sums[0]
}

/// Equals what [`all_dots`] gives for the same two rows, to the bit.
#[inline(always)]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).fold(0.0, |sum, (a, b)| a.mul_add(*b, sum))
}

/// The dot product of each row of `queries` with each of the `candidates` rows of `table`, the
/// same to the bit on every instruction set. Row `q` of the result belongs to query `q`.
///
/// # Panics
/// If the tables differ in dimension, or `result` is not `queries.n_rows()` by at least
/// `candidates.len()`.
pub fn all_dots(
    set: InstructionSet,
    queries: &Table,
    table: &Table,
    candidates: Range<usize>,
    result: &mut Table,
) {
    assert_eq!((queries.dim(), queries.n_rows()), (table.dim(), result.n_rows()));
    assert!(candidates.len() <= result.dim());
    dispatch!(set, simd => dots_by_columns(simd, queries, table, candidates, result));
}

/// With 16 candidates laid side by side in the lanes, no sum has to cross lanes.
#[inline(always)]
fn dots_by_columns<S: Simd>(
    simd: S,
    queries: &Table,
    table: &Table,
    candidates: Range<usize>,
    result: &mut Table,
) {
    const QUERIES: usize = 6;
    const BLOCKS: usize = 2;
    let dim = table.dim();
    let mut columns = vec![[Block::default(); BLOCKS]; dim];
    let result = result.rows();
    for (group, first) in candidates.clone().step_by(BLOCKS * LANES).enumerate() {
        for (lane, candidate) in (first..candidates.end).take(BLOCKS * LANES).enumerate() {
            for (column, &value) in columns.iter_mut().zip(table.row(candidate)) {
                column[lane / LANES].0[lane % LANES] = value;
            }
        }
        for first_query in (0..queries.n_rows()).step_by(QUERIES) {
            let ids: [usize; QUERIES] =
                std::array::from_fn(|q| (first_query + q).min(queries.n_rows() - 1));
            let mut rows: [&[f32]; QUERIES] = [&[]; QUERIES];
            for q in 0..QUERIES {
                rows[q] = &queries.row(ids[q])[..dim];
            }
            let mut sums = [[f32x16::splat(simd, 0.0); BLOCKS]; QUERIES];
            for (index, column) in columns[..dim].iter().enumerate() {
                for q in 0..QUERIES {
                    for (sum, block) in sums[q].iter_mut().zip(column) {
                        *sum = f32x16::load_array_ref(simd, &block.0).fma(rows[q][index], *sum);
                    }
                }
            }
            for q in 0..QUERIES {
                for (block, &sum) in sums[q].iter().enumerate() {
                    if let Some(cell) = result.row(ids[q] as u32).get(group * BLOCKS + block) {
                        store(cell, sum);
                    }
                }
            }
        }
    }
}
