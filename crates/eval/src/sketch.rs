//! Unit vectors as a byte for each number. The neighbours of one vector cost what it takes to read
//! the table, so they are sought here, and only the few that can be best get their exact cosine.

use embed_core::Table;
use embed_core::kernel::{InstructionSet, dot};
use rayon::prelude::*;

use crate::search::Hit;

/// Rows that lie side by side, number by number.
const BLOCK: usize = 64;
/// Fewer blocks are not worth another thread.
const BLOCKS_PER_TASK: usize = 1024;

pub(crate) struct Sketch {
    columns: Vec<[i8; BLOCK]>,
    /// The value of a byte of 1.
    step: f32,
    /// The furthest that a row lies from its bytes.
    error: f32,
}

impl Sketch {
    pub fn new(units: &Table) -> Self {
        let (n_rows, dim) = (units.n_rows(), units.dim());
        let largest =
            |row| units.row(row).iter().fold(0.0, |most: f32, value| most.max(value.abs()));
        let step = (0..n_rows).into_par_iter().map(largest).reduce(|| 0.01, f32::max) / 127.0;
        let mut columns = vec![[0; BLOCK]; n_rows.div_ceil(BLOCK) * dim];
        let fill = |(block, columns): (usize, &mut [[i8; BLOCK]])| {
            let mut worst = 0f32;
            for (lane, row) in (block * BLOCK..n_rows).take(BLOCK).enumerate() {
                let mut squares = 0.0;
                for (column, &value) in columns.iter_mut().zip(units.row(row)) {
                    column[lane] = (value / step + 0.5f32.copysign(value)) as i8;
                    squares += (value - f32::from(column[lane]) * step).powi(2);
                }
                worst = worst.max(squares.sqrt());
            }
            worst
        };
        let error = columns.par_chunks_mut(dim).enumerate().map(fill).reduce(|| 0.0, f32::max);
        Self { columns, step, error }
    }

    /// What a search of all `units` for this unit vector finds, to the bit.
    pub fn nearest(
        &self,
        set: InstructionSet,
        units: &Table,
        unit: &[f32],
        excluded: &[usize],
        count: usize,
    ) -> Vec<Hit> {
        // A cosine of 1 comes out as `full`, which leaves a 16-bit sum room for every error.
        let dim = unit.len() as f32;
        let scale = (256.0 * self.step * 24_000.0 / (1.0 + self.error)).min(i16::MAX.into());
        let full = scale / (256.0 * self.step);
        let factors: Vec<i16> = unit.iter().map(|value| (value * scale).round() as i16).collect();
        // From the rows' rounding and the factors', and from the fraction that each product drops.
        let margin =
            2.0 * full * (self.error + (1.0 + self.error) * dim.sqrt() / scale) + dim + 2.0;

        let mut rough = vec![[0; BLOCK]; units.n_rows().div_ceil(BLOCK)];
        let tasks = rough
            .par_chunks_mut(BLOCKS_PER_TASK)
            .zip(self.columns.par_chunks(BLOCKS_PER_TASK * unit.len()));
        tasks.for_each(|(rough, columns)| {
            set.run(
                #[inline(always)]
                || {
                    for (sums, columns) in rough.iter_mut().zip(columns.chunks(factors.len())) {
                        *sums = rough_sums(columns, &factors);
                    }
                },
            )
        });
        let blocks = || rough.as_flattened()[..units.n_rows()].chunks(BLOCK);
        let tops: Vec<i16> =
            blocks().map(|sums| sums.iter().copied().fold(i16::MIN, i16::max)).collect();
        // So many blocks each hold a row that scores at least this.
        let n_needed = count.saturating_add(excluded.len());
        let assured = if n_needed < tops.len() {
            *tops.clone().select_nth_unstable_by(n_needed, |a, b| b.cmp(a)).1
        } else {
            i16::MIN
        };
        let may_be_best = |sum: i16| f32::from(sum) + margin >= f32::from(assured);

        let mut hits = Vec::new();
        set.run(
            #[inline(always)]
            || {
                for (block, sums) in
                    blocks().enumerate().filter(|&(block, _)| may_be_best(tops[block]))
                {
                    for (row, &sum) in (block * BLOCK..).zip(sums) {
                        if may_be_best(sum) && !excluded.contains(&row) {
                            hits.push((row, dot(unit, units.row(row))));
                        }
                    }
                }
            },
        );
        // Of equal scores the earlier row stays first.
        hits.sort_by(|a, b| (b.1 + 0.0).total_cmp(&(a.1 + 0.0)));
        hits.truncate(count);
        hits
    }
}

#[inline(always)]
fn rough_sums(columns: &[[i8; BLOCK]], factors: &[i16]) -> [i16; BLOCK] {
    let mut sums = [0i16; BLOCK];
    for (column, &factor) in columns.iter().zip(factors) {
        for (sum, &byte) in sums.iter_mut().zip(column) {
            // The high half of a product of 16-bit numbers is one instruction.
            let product = i32::from(i16::from(byte) << 8).wrapping_mul(factor.into());
            *sum = sum.wrapping_add((product >> 16) as i16);
        }
    }
    sums
}

#[test]
fn one_vector_finds_what_a_search_of_all_rows_finds() {
    let set = InstructionSet::from_env().unwrap();
    for (n_rows, dim) in [(5, 1), (3000, 2), (3000, 17), (1000, 300)] {
        let mut units = Table::seeded(n_rows, dim, 1).unwrap();
        for row in 0..n_rows {
            let length = dot(units.row(row), units.row(row)).sqrt();
            units.row_mut(row).iter_mut().for_each(|value| *value /= length);
        }
        let sketch = Sketch::new(&units);
        for (row, count) in [(0, 1), (1, 10), (2, 10), (3, 5000)] {
            let all = crate::search::Candidates::all(set, &units).neighbours(
                &[Some(units.row(row))],
                |_| vec![row],
                count,
            );
            assert_eq!(
                sketch.nearest(set, &units, units.row(row), &[row], count),
                all.unwrap().remove(0).unwrap().top
            );
        }
    }
}
