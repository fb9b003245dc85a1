//! One lane's part of a turn: fill its slots and copies, train them, and leave their changes.

use std::iter::once;

use fearless_simd::Simd;

use super::Setup;
use super::chunk::{Chunk, slice};
use super::output_stage::{OutputStage, Tally};
use super::turn::Turn;
use crate::kernel::{Rows, Weighted, copy_row, dispatch, gather, scatter};

/// How many rows ahead those that another core wrote are prefetched.
const ROWS_AHEAD: usize = 6;

pub(super) struct Lane<'a> {
    setup: &'a Setup,
    index: usize,
    stage: OutputStage<'a>,
}

impl<'a> Lane<'a> {
    pub fn new(setup: &'a Setup, index: usize) -> Self {
        Self { setup, index, stage: OutputStage::new(&setup.rules) }
    }

    pub fn tally(&self) -> Tally {
        self.stage.tally
    }

    /// `lagging` is the turn before, if its changes were not in the rows when this one was composed.
    pub fn train(&mut self, outputs: Rows, chunk: &Chunk, turn: &Turn, lagging: Option<&Turn>) {
        let (set, first_slot) = (self.setup.rules.set, turn.first_slots[self.index]);
        dispatch!(set, simd => self.fill(simd, outputs, chunk, turn, lagging));
        self.stage.train(outputs, turn.slots().skip(first_slot), chunk);
        dispatch!(set, simd => for &(copy, row) in &chunk.copies {
            scatter(simd, outputs.row(row), outputs, once(Weighted::new(copy, -1.0)));
        });
    }

    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        outputs: Rows,
        chunk: &Chunk,
        turn: &Turn,
        lagging: Option<&Turn>,
    ) {
        let (slots, first) = (turn.slots(), turn.first_slots[self.index]);
        let numbers = &turn.member_at[first as usize..][..chunk.ids.len()];
        for (at, &number) in numbers.iter().enumerate() {
            let slot = first + at as u32;
            let Some((before, there)) = lagging.zip(turn.members[number as usize].carried) else {
                continue;
            };
            let copies = before.slots_of(&before.members[there as usize]);
            let share = self.setup.schedule.share_of_copy(copies.len());
            for &copy in copies {
                scatter(simd, before.slots().row(copy), slots, once(Weighted::new(slot, share)));
            }
        }
        for (at, &(copy, row)) in chunk.copies.iter().enumerate() {
            if let Some(&(later_copy, later_row)) = chunk.copies.get(at + ROWS_AHEAD) {
                outputs.prefetch_row(later_row);
                outputs.prefetch_row(later_copy);
            }
            copy_row(outputs.row(row), outputs.row(copy));
        }
    }
}

/// Once all lanes have trained, adds the changes of the copies to one `part` of the shared rows.
pub(super) fn merge(setup: &Setup, outputs: Rows, turn: &Turn, part: usize) {
    let [start, end] =
        [part, part + 1].map(|part| turn.shared_rows.len() * part / setup.schedule.lanes);
    let rows = &turn.shared_rows[start..end];
    dispatch!(setup.rules.set, simd => for (at, shared) in rows.iter().enumerate() {
        if let Some(later) = rows.get(at + ROWS_AHEAD / 2) {
            slice(&turn.row_copies, &later.copies).iter().chain([&later.row]).for_each(|&row| outputs.prefetch_row(row));
        }
        let share = setup.schedule.share_of_copy(shared.copies.len());
        let changes = slice(&turn.row_copies, &shared.copies).iter().map(|&copy| Weighted::new(copy, share));
        gather(simd, outputs.row(shared.row), outputs, changes.chain([Weighted::new(shared.row, 1.0)]));
    });
}
