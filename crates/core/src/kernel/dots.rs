//! Dot products and matrix products with one fixed order of summation.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use super::rows::{Fused, store};
use super::{Block, InstructionSet, LANES, Rows, dispatch};
use crate::Table;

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
    // With 16 candidates laid side by side in the lanes, no sum has to cross lanes.
    const WIDTH: usize = 2;
    let mut columns = vec![[Block::default(); WIDTH]; table.dim()];
    for (group, first) in candidates.clone().step_by(WIDTH * LANES).enumerate() {
        for (lane, candidate) in (first..candidates.end).take(WIDTH * LANES).enumerate() {
            for (column, &value) in columns.iter_mut().zip(table.row(candidate)) {
                column[lane / LANES].0[lane % LANES] = value;
            }
        }
        let right = columns.as_flattened();
        Product {
            left: queries,
            right,
            width: WIDTH,
            result: result.rows(),
            first_block: group * WIDTH,
        }
        .run(set);
    }
}

/// The matrix product `left · right`, the same to the bit on every instruction set.
///
/// # Panics
/// If the shapes of the three tables do not fit.
pub fn multiply(set: InstructionSet, left: &Table, right: &Table, result: &mut Table) {
    assert_eq!(
        (left.dim(), left.n_rows(), right.dim()),
        (right.n_rows(), result.n_rows(), result.dim())
    );
    let (width, right) = (right.width(), bytemuck::cast_slice(right.bytes()));
    Product { left, right, width, result: result.rows(), first_block: 0 }.run(set);
}

#[derive(Clone, Copy)]
struct Product<'a> {
    left: &'a Table,
    /// A row of `width` blocks for each column of `left`.
    right: &'a [Block],
    width: usize,
    result: Rows<'a>,
    /// Where the product starts in each row of the result.
    first_block: usize,
}

impl Product<'_> {
    fn run(self, set: InstructionSet) {
        let is_wide = set.name() == "avx512";
        dispatch!(set, simd => self.in_tiles(simd, is_wide));
    }

    /// A tile's sums must fit the registers: 12 blocks with AVX-512, and otherwise 6.
    #[inline(always)]
    fn in_tiles<S: Simd>(self, simd: S, is_wide: bool) {
        let mut row = 0;
        while row < self.left.n_rows() {
            row += match self.left.n_rows() - row {
                1 | 2 | 4 => self.strip::<S, 2, 3>(simd, row),
                3 => self.strip::<S, 3, 2>(simd, row),
                _ if is_wide => self.strip::<S, 6, 2>(simd, row),
                _ => self.strip::<S, 6, 1>(simd, row),
            };
        }
    }

    /// Makes `ROWS` rows of the result, and returns their number. Past an edge the last row or
    /// block is made again.
    #[inline(always)]
    fn strip<S: Simd, const ROWS: usize, const BLOCKS: usize>(
        self,
        simd: S,
        first_row: usize,
    ) -> usize {
        let (dim, last_row) = (self.left.dim(), self.left.n_rows() - 1);
        let mut rows: [&[f32]; ROWS] = [&[]; ROWS];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = &self.left.row(last_row.min(first_row + at))[..dim];
        }
        for first in (0..self.width).step_by(BLOCKS) {
            let blocks: [usize; BLOCKS] =
                std::array::from_fn(|at| (first + at).min(self.width - 1));
            let mut sums = [[f32x16::splat(simd, 0.0); BLOCKS]; ROWS];
            for (index, right) in (0..dim).zip(self.right.chunks_exact(self.width)) {
                for at in 0..BLOCKS {
                    let block = f32x16::load_array_ref(simd, &right[blocks[at]].0);
                    for row in 0..ROWS {
                        sums[row][at] = block.fma(rows[row][index], sums[row][at]);
                    }
                }
            }
            for (row, sums) in (first_row..=last_row).zip(sums) {
                for (block, sum) in blocks.into_iter().zip(sums) {
                    if let Some(cell) = self.result.row(row as u32).get(self.first_block + block) {
                        store(cell, sum);
                    }
                }
            }
        }
        ROWS
    }
}

#[test]
fn products_equal_plain_sums_for_every_shape_and_instruction_set() {
    for (n_rows, set) in (1..15)
        .flat_map(|n_rows| InstructionSet::available().into_iter().map(move |set| (n_rows, set)))
    {
        let [left, right] =
            [(n_rows, 7), (7, 9 * n_rows)].map(|(rows, dim)| Table::seeded(rows, dim, 1).unwrap());
        let turned = Table::from_view(right.view().t()).unwrap();
        let [mut product, mut dots] = [(); 2].map(|()| Table::zeros(n_rows, right.dim()).unwrap());
        multiply(set, &left, &right, &mut product);
        all_dots(set, &left, &turned, 0..turned.n_rows(), &mut dots);
        let plain = ndarray::Array2::from_shape_fn(product.view().dim(), |(l, r)| {
            dot(left.row(l), turned.row(r))
        });
        assert!(product.view() == plain && dots.view() == plain);
    }
}
