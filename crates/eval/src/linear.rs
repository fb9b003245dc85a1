//! Principal directions and rotations. Large sums have a fixed order, unlike a GEMM library's.

use embed_core::kernel::InstructionSet;
use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

/// `leftᵀ · right`.
fn cross_product(
    set: InstructionSet,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
) -> DMatrix<f64> {
    const PARTS: usize = 16;
    let part_rows = left.nrows().div_ceil(PARTS).max(1);
    let width = right.ncols();
    let parts = left
        .axis_chunks_iter(Axis(0), part_rows)
        .into_par_iter()
        .zip(right.axis_chunks_iter(Axis(0), part_rows));
    let part_sum = |(left, right): (ArrayView2<f32>, ArrayView2<f32>)| {
        let mut sums = vec![0.0; left.ncols() * width];
        for (left, right) in left.rows().into_iter().zip(right.rows()) {
            let right: Vec<f64> = right.iter().map(|&value| value.into()).collect();
            set.run(
                #[inline(always)]
                || {
                    for (sums, &factor) in sums.chunks_mut(width).zip(left) {
                        for (sum, value) in sums.iter_mut().zip(&right) {
                            *sum += f64::from(factor) * value;
                        }
                    }
                },
            );
        }
        DMatrix::from_row_slice(left.ncols(), width, &sums)
    };
    let sums: Vec<_> = parts.map(part_sum).collect();
    sums.into_iter().fold(DMatrix::zeros(left.ncols(), width), |total, part| total + part)
}

/// The mean of some vectors and their top principal directions, one a row.
pub(crate) struct Principal {
    pub mean: Array1<f32>,
    pub directions: Array2<f32>,
}

impl Principal {
    pub fn new(set: InstructionSet, vectors: ArrayView2<f32>, n_directions: usize) -> Self {
        let (n_rows, dim) = (vectors.nrows().max(1) as f64, vectors.ncols());
        let mean = vectors.fold_axis(Axis(0), 0.0, |sum, &value| sum + f64::from(value)) / n_rows;
        let mut directions = Array2::zeros((n_directions, dim));
        if n_directions > 0 {
            let moments = cross_product(set, vectors, vectors);
            let eigen =
                DMatrix::from_fn(dim, dim, |i, j| moments[(i, j)] / n_rows - mean[i] * mean[j])
                    .symmetric_eigen();
            let mut order: Vec<usize> = (0..dim).collect();
            order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
            for (mut row, index) in directions.rows_mut().into_iter().zip(order) {
                let direction = eigen.eigenvectors.column(index);
                let sign = direction[direction.iamax()].signum();
                row.assign(
                    &direction.iter().map(|value| (value * sign) as f32).collect::<Array1<f32>>(),
                );
            }
        }
        Self { mean: mean.mapv(|value| value as f32), directions }
    }

    /// Subtracts the mean and the vector's part along each direction.
    pub fn remove_from(&self, vector: &mut [f32]) {
        let mut vector = ndarray::aview_mut1(vector);
        vector -= &self.mean;
        for direction in self.directions.rows() {
            let along = direction.dot(&vector);
            vector.scaled_add(-along, &direction);
        }
    }
}

/// Each vector's place along the two top principal directions, for a map.
pub fn principal_coordinates(vectors: ArrayView2<f32>) -> crate::Result<Vec<[f32; 2]>> {
    let Principal { mean, directions } = Principal::new(InstructionSet::from_env()?, vectors, 2);
    Ok(vectors
        .rows()
        .into_iter()
        .map(|vector| [0, 1].map(|axis| directions.row(axis).dot(&(&vector - &mean))))
        .collect())
}

/// The rotation R that brings `from · R` closest to `to` (orthogonal Procrustes).
pub(crate) fn procrustes(
    set: InstructionSet,
    from: ArrayView2<f32>,
    to: ArrayView2<f32>,
) -> Array2<f32> {
    let svd = cross_product(set, from, to).svd(true, true);
    let (left, right) = (svd.u.expect("asked for"), svd.v_t.expect("asked for"));
    Array2::from_shape_fn((from.ncols(), to.ncols()), |(i, j)| {
        left.row(i).transpose().dot(&right.column(j)) as f32
    })
}
