//! Product quantisation (Jégou et al. 2011). A row is a byte for its length, and for each part of
//! its direction a byte that names the nearest of 256 centres.

use std::ops::Range;
use std::sync::Arc;

use embed_core::Table;
use embed_core::kernel::{InstructionSet, dot};
use half::f16;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::matrix::Bytes;

const N_CENTRES: usize = 256;
/// Centres are fitted to about this many rows, spread over all.
const SAMPLE: usize = 12_000;
const ITERATIONS: usize = 6;
/// Lengths run from 2^-11 to 2^10, 6% apart; code 0 is length 0.
const STEPS_PER_OCTAVE: f64 = 12.0;
const CODE_OF_LENGTH_1: f64 = 132.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Codebook {
    n_parts: usize,
    /// Little-endian 16-bit floats: each centre as a whole row, with its parts side by side.
    centres: Vec<[u8; 2]>,
}

/// One part of some rows, or of the centres, column by column.
type Columns = Vec<[f32; N_CENTRES]>;

fn part_columns(dim: usize, n_parts: usize, part: usize) -> Range<usize> {
    dim * part / n_parts..dim * (part + 1) / n_parts
}

#[inline(always)]
fn nearest(centres: &Columns, values: &[f32]) -> u8 {
    let mut distances = [0f32; N_CENTRES];
    for (column, value) in centres.iter().zip(values) {
        for (distance, centre) in distances.iter_mut().zip(column) {
            *distance += (centre - value) * (centre - value);
        }
    }
    // Floats that are not negative order as their bits do, so the number rides in the last byte.
    let keys = (0..N_CENTRES).map(|centre| distances[centre].to_bits() & !0xff | centre as u32);
    keys.fold(u32::MAX, u32::min) as u8
}

/// Lloyd's algorithm, from points spread evenly over the list.
fn fit(set: InstructionSet, points: &[&[f32]]) -> Columns {
    let start =
        |column| std::array::from_fn(|centre| points[centre * points.len() / N_CENTRES][column]);
    let mut centres: Columns = (0..points[0].len()).map(start).collect();
    for _ in 0..ITERATIONS {
        let (mut sums, mut counts) = (vec![[0.0; N_CENTRES]; centres.len()], [0.0; N_CENTRES]);
        set.run(
            #[inline(always)]
            || {
                for point in points {
                    let centre = usize::from(nearest(&centres, point));
                    counts[centre] += 1.0;
                    sums.iter_mut().zip(*point).for_each(|(sums, value)| sums[centre] += value);
                }
            },
        );
        for (column, sums) in centres.iter_mut().zip(sums) {
            for centre in (0..N_CENTRES).filter(|&centre| counts[centre] > 0.0) {
                column[centre] = sums[centre] / counts[centre];
            }
        }
    }
    centres
}

impl Codebook {
    /// One of the right size, to plan with.
    pub fn blank(dim: usize, n_parts: usize) -> Self {
        Self { n_parts, centres: vec![[0; 2]; N_CENTRES * dim] }
    }

    pub fn code_bytes(&self) -> usize {
        self.n_parts.saturating_add(1)
    }
}

/// Rows as codes, which are decoded when asked for.
#[derive(Clone)]
pub struct Coded {
    codebook: Arc<Codebook>,
    centres: Arc<[f32]>,
    bytes: Bytes,
    place: Range<usize>,
}

impl Coded {
    /// `None` if the codebook is not one for `dim`.
    pub fn new(codebook: Codebook, dim: usize, bytes: Bytes, place: Range<usize>) -> Option<Self> {
        let centres: Arc<[f32]> =
            codebook.centres.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect();
        let fits = centres.len() == N_CENTRES * dim && (1..=dim).contains(&codebook.n_parts);
        fits.then(|| Self { codebook: codebook.into(), centres, bytes, place })
    }

    /// `rows` must not be empty.
    pub fn encode(set: InstructionSet, mut rows: Table, n_parts: usize) -> Self {
        let to_direction = |row: &mut [f32]| {
            let length = dot(row, row).sqrt();
            if length == 0.0 {
                return 0;
            }
            row.iter_mut().for_each(|value| *value /= length);
            (libm::log2(length.into()) * STEPS_PER_OCTAVE + CODE_OF_LENGTH_1)
                .round()
                .clamp(1.0, 255.0) as u8
        };
        let lengths: Vec<u8> = rows.par_rows_mut().map(to_direction).collect();
        let (dim, n_rows) = (rows.dim(), rows.n_rows());
        let columns = |part| part_columns(dim, n_parts, part);
        let fit_part = |part| {
            let sample = (0..n_rows).step_by(n_rows.div_ceil(SAMPLE));
            let mut centres =
                fit(set, &Vec::from_iter(sample.map(|row| &rows.row(row)[columns(part)])));
            centres
                .as_flattened_mut()
                .iter_mut()
                .for_each(|value| *value = f16::from_f32(*value).to_f32());
            centres
        };
        let parts: Vec<Columns> = (0..n_parts).into_par_iter().map(fit_part).collect();

        let mut codes = vec![0; n_rows * (1 + n_parts)];
        codes.par_chunks_mut(1 + n_parts).enumerate().for_each(|(row, code)| {
            code[0] = lengths[row];
            set.run(
                #[inline(always)]
                || {
                    for (part, centres) in parts.iter().enumerate() {
                        code[1 + part] = nearest(centres, &rows.row(row)[columns(part)]);
                    }
                },
            );
        });
        let centre = |centre: usize| {
            parts.iter().flatten().map(move |column| f16::from_f32(column[centre]).to_le_bytes())
        };
        let codebook = Codebook { n_parts, centres: (0..N_CENTRES).flat_map(centre).collect() };
        let place = 0..codes.len();
        Self::new(codebook, dim, Arc::new(codes), place).expect("it was made for this dimension")
    }

    pub fn codebook(&self) -> &Codebook {
        &self.codebook
    }

    pub fn n_rows(&self) -> usize {
        self.place.len() / self.codebook.code_bytes()
    }

    pub fn code(&self, row: u32) -> &[u8] {
        let n_bytes = self.codebook.code_bytes();
        &(*self.bytes).as_ref()[self.place.start + row as usize * n_bytes..][..n_bytes]
    }

    pub fn row(&self, row: u32) -> Vec<f32> {
        let (code, dim) = (self.code(row), self.centres.len() / N_CENTRES);
        let octaves = (f64::from(code[0]) - CODE_OF_LENGTH_1) / STEPS_PER_OCTAVE;
        let length = if code[0] == 0 { 0.0 } else { libm::exp2(octaves) as f32 };
        let mut values = Vec::with_capacity(dim);
        for (part, &centre) in code[1..].iter().enumerate() {
            let centre = &self.centres[usize::from(centre) * dim..]
                [part_columns(dim, self.codebook.n_parts, part)];
            values.extend(centre.iter().map(|value| value * length));
        }
        values
    }
}
