//! The racing schedule: every thread runs all stages on the same two tables, without locks.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::batch::Piece;
use super::input_table::InputTable;
use super::lane::Lane;
use super::output_stage::Tally;
use super::planner::{Planner, SlotIndex};
use super::turn::Joiner;
use super::{Setup, in_order};
use crate::Table;
use crate::kernel::Rows;

const PIECES_PER_TURN: usize = 16;

struct Raced<'a>(Rows<'a>);

// SAFETY: this is a deliberate data race, which Rust's memory model does not define. It relies on
// the compiler emitting plain loads and stores for the cells, and on the processor never tearing
// an aligned f32. The cells hold only floats, for which every bit pattern is valid; no reference
// to a float is formed, and no index or length depends on their values.
unsafe impl Sync for Raced<'_> {}

impl<'a> Raced<'a> {
    fn rows(&self) -> Rows<'a> {
        self.0
    }
}

pub(super) fn train(
    setup: &Setup,
    pieces: &[Piece],
    progress: Range<f64>,
    input: &mut InputTable,
    output: &mut Table,
) -> Tally {
    let (input, output) = (Raced(input.rows()), Raced(output.rows()));
    // All threads together may hold as many stale positions as the pipeline's two chunks.
    let chunk_len =
        (2 * setup.schedule.chunk / rayon::current_num_threads()).clamp(1, setup.schedule.chunk);

    let progress_at = |piece: usize| {
        progress.start + (progress.end - progress.start) * piece as f64 / pieces.len() as f64
    };
    let next_piece = AtomicUsize::new(0);
    let tallies = rayon::broadcast(|_| {
        let mut index = SlotIndex::new(setup.inputs.n_inputs());
        let (mut joiner, mut lane) = (Joiner::new(setup), Lane::new(setup, 0));
        loop {
            let start = next_piece.fetch_add(PIECES_PER_TURN, Ordering::Relaxed);
            let end = pieces.len().min(start + PIECES_PER_TURN);
            if start >= end {
                return lane.tally();
            }
            let progress = progress_at(start)..progress_at(end);
            let planner = Planner::new(setup, &mut index, chunk_len, &pieces[start..end], progress);
            in_order::train(setup, planner, &mut joiner, &mut lane, input.rows(), output.rows());
        }
    });
    tallies.into_iter().sum()
}
