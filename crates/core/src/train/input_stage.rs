//! The only code that trains the input table. All rows of an input get the same gradient, so
//! they are read once before a turn and written once after it.
//!
//! Each column is worked on by itself, so any split into panels gives the same bytes.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::Simd;

use super::Setup;
use super::turn::Turn;
use crate::input::Part;
use crate::kernel::{Block, Rows, Weighted, copy_row, dispatch, gather, gather_from, scatter_to};

/// How far ahead input rows are prefetched.
const BLOCKS_AHEAD: usize = 168;

/// Some blocks of every row of the input table.
pub(super) struct Panel<'a> {
    setup: &'a Setup,
    table: Rows<'a>,
    columns: Range<usize>,
    rows_ahead: usize,
    /// Where the changes of a member's copies are summed.
    sum: Vec<Cell<Block>>,
}

impl<'a> Panel<'a> {
    /// `table` holds just these `columns`.
    pub fn new(setup: &'a Setup, table: Rows<'a>, columns: Range<usize>) -> Self {
        let rows_ahead = BLOCKS_AHEAD.div_ceil(columns.len().min(7));
        Self { setup, table, sum: vec![Cell::default(); columns.len()], columns, rows_ahead }
    }

    /// Finds the mean of each member's rows.
    pub fn compose(&self, turn: &Turn) {
        if self.setup.schedule.half_rows {
            dispatch!(self.setup.rules.set, simd => self.compose_with::<_, true>(simd, turn));
        } else {
            dispatch!(self.setup.rules.set, simd => self.compose_with::<_, false>(simd, turn));
        }
    }

    /// Adds each member's change to its rows.
    pub fn write_back(&self, turn: &Turn) {
        if self.setup.schedule.half_rows {
            dispatch!(self.setup.rules.set, simd => self.write_back_with::<_, true>(simd, turn));
        } else {
            dispatch!(self.setup.rules.set, simd => self.write_back_with::<_, false>(simd, turn));
        }
    }

    /// The rows in `range`, each with a later one to prefetch.
    #[inline(always)]
    fn weighted(
        &self,
        parts: &[Part],
        range: &Range<u32>,
        weight: impl Fn(&Part) -> f32 + Clone,
    ) -> impl Iterator<Item = Weighted> + Clone {
        let horizon = parts.len().min(range.end as usize + self.rows_ahead);
        let upcoming = &parts[horizon - range.len()..horizon];
        let term = move |(part, upcoming): (&Part, &Part)| Weighted {
            row: part.row,
            weight: weight(part),
            upcoming: Some(upcoming.row),
        };
        super::chunk::slice(parts, range).iter().zip(upcoming).map(term)
    }

    #[inline(always)]
    fn compose_with<S: Simd, const HALVES: bool>(&self, simd: S, turn: &Turn) {
        let slots = turn.slots().panel(self.columns.clone());
        for member in &turn.members {
            let terms = self.weighted(&turn.parts, &member.parts, |part| part.share);
            let copies = turn.slots_of(member);
            gather_from::<S, HALVES>(simd, slots.row(copies[0]), self.table, terms);
            copies[1..].iter().for_each(|&copy| copy_row(slots.row(copies[0]), slots.row(copy)));
        }
    }

    #[inline(always)]
    fn write_back_with<S: Simd, const HALVES: bool>(&self, simd: S, turn: &Turn) {
        let slots = turn.slots().panel(self.columns.clone());
        for (number, member) in turn.members.iter().enumerate() {
            // The changes were written by another core.
            if let Some(later) = turn.members.get(number + 4) {
                turn.slots_of(later).iter().for_each(|&slot| slots.prefetch_row(slot));
            }
            if member.gain < f32::MIN_POSITIVE {
                continue;
            }
            let change = match turn.slots_of(member) {
                &[only] => slots.row(only),
                copies => {
                    let share = self.setup.schedule.share_of_copy(copies.len());
                    let terms = copies.iter().map(|&slot| Weighted::new(slot, share));
                    gather(simd, &self.sum[..], slots, terms);
                    &self.sum[..]
                }
            };
            // The slot moved by `gain` times its gradient.
            let per_pull = member.gain.recip();
            let terms = self.weighted(&turn.parts, &member.parts, |part| part.pull * per_pull);
            scatter_to::<S, HALVES>(simd, change, self.table, terms);
        }
    }
}
