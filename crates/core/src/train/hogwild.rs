//! The racing schedule: every thread runs all stages on the same two tables, without locks.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::batch::Piece;
use super::chunk::Chunk;
use super::output_stage::{OutputStage, Tally};
use super::planner::{Planner, SlotIndex};
use super::{Schedule, Setup, input_stage};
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
    input: &mut Table,
    output: &mut Table,
) -> Tally {
    let (input, output) = (Raced(input.rows()), Raced(output.rows()));
    // All threads together may hold as many stale positions as the pipeline's two chunks.
    let chunk =
        (2 * setup.schedule.chunk / rayon::current_num_threads()).clamp(1, setup.schedule.chunk);
    let schedule = Schedule { chunk, lag: false, ..setup.schedule };
    let progress_at = |piece: usize| {
        progress.start + (progress.end - progress.start) * piece as f64 / pieces.len() as f64
    };
    let next_piece = AtomicUsize::new(0);
    let tallies = rayon::broadcast(|_| {
        let mut index = SlotIndex::new(setup.inputs.n_inputs());
        let (mut stage, mut chunk) = (OutputStage::new(&setup.rules), Chunk::default());
        loop {
            let start = next_piece.fetch_add(PIECES_PER_TURN, Ordering::Relaxed);
            let end = pieces.len().min(start + PIECES_PER_TURN);
            if start >= end {
                return stage.tally;
            }
            let progress = progress_at(start)..progress_at(end);
            let mut planner =
                Planner::new(setup, &mut index, schedule, &pieces[start..end], progress);
            while planner.plan(&mut chunk) {
                input_stage::compose(setup.rules.set, &setup.inputs, input.rows(), &mut chunk);
                stage.train(output.rows(), &mut chunk);
                input_stage::write_back(setup.rules.set, input.rows(), &mut chunk);
            }
        }
    });
    let mut total = Tally::default();
    tallies.into_iter().for_each(|tally| total += tally);
    total
}
