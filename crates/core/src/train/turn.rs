//! A turn: one chunk of each lane, all trained from the same state of the tables.
//!
//! An input, or an output row, that several lanes use is copied for each, and the changes of the
//! copies are summed in lane order. An output row that one lane uses is trained in place.

use std::cell::Cell;
use std::ops::Range;

use super::Setup;
use super::chunk::{Chunk, slice};
use crate::input::Part;
use crate::kernel::{Block, Rows, fetching_ahead, prefetch};

/// A distinct input of a turn.
#[derive(Clone)]
pub(super) struct Member {
    pub id: u32,
    pub gain: f32,
    /// In [`Turn::parts`].
    pub parts: Range<u32>,
    /// In [`Turn::copies`].
    pub copies: Range<u32>,
    /// Its number in the turn before, whose change to it is not yet in its rows.
    pub carried: Option<u32>,
}

/// An output row that several lanes use.
pub(super) struct SharedRow {
    pub row: u32,
    /// In [`Turn::row_copies`].
    pub copies: Range<u32>,
}

/// What the lanes of a turn have in common.
#[derive(Default)]
pub(super) struct Turn {
    pub members: Vec<Member>,
    /// The input rows of every member.
    pub parts: Vec<Part>,
    /// The slots of every member.
    pub copies: Vec<u32>,
    /// Where each lane's slots start, and the member in each slot but the spare ones.
    pub first_slots: Vec<u32>,
    pub member_at: Vec<u32>,
    pub shared_rows: Vec<SharedRow>,
    /// Spare rows of the output table, after a first entry that stands for no copy.
    pub row_copies: Vec<u32>,
    /// The slots of all lanes: the mean of a member's rows and, once trained, how far that moved.
    slots: Vec<Cell<Block>>,
    width: usize,
}

impl Turn {
    pub fn slots(&self) -> Rows<'_> {
        Rows::of_cells(&self.slots, self.width)
    }

    pub fn make_slots(&mut self, width: usize) {
        self.width = width;
        self.slots.resize(self.slots.len().max(self.member_at.len() * width), Cell::default());
    }

    #[inline(always)]
    pub fn slots_of(&self, member: &Member) -> &[u32] {
        slice(&self.copies, &member.copies)
    }
}

/// Finds the members of each turn. It must see the turns in order and, like planning, reads no weight.
pub(super) struct Joiner {
    /// The member number of each input. An entry counts only if that member has the id.
    numbers: Vec<u32>,
    previous_ids: Vec<u32>,
    ids: Vec<u32>,
}

impl Joiner {
    pub fn new(setup: &Setup) -> Self {
        Self {
            numbers: vec![0; setup.inputs.n_inputs()],
            previous_ids: Vec::new(),
            ids: Vec::new(),
        }
    }

    /// The next turn carries nothing over.
    pub fn restart(&mut self) {
        self.ids.clear();
    }

    /// Leaves the number of each member's slots as the end of its `copies`, for a [`super::row_finder::RowFinder`].
    pub fn join(&mut self, chunks: &[&Chunk], turn: &mut Turn) {
        std::mem::swap(&mut self.ids, &mut self.previous_ids);
        self.ids.clear();
        turn.members.clear();
        turn.member_at.clear();
        turn.first_slots.clear();
        let numbers = Cell::from_mut(&mut self.numbers[..]).as_slice_of_cells();
        for chunk in chunks {
            let first_slot = turn.member_at.len();
            turn.first_slots.push(first_slot as u32);
            for &id in fetching_ahead(chunk.ids.iter(), 16, |&id| prefetch(numbers, id as usize)) {
                let mut number = numbers[id as usize].get();
                if first_slot == 0 || !super::planner::holds(&self.ids, number, id) {
                    let is_carried = super::planner::holds(&self.previous_ids, number, id);
                    let carried = is_carried.then_some(number);
                    turn.members.push(Member { id, gain: 0.0, parts: 0..0, copies: 0..0, carried });
                    number = self.ids.len() as u32;
                    numbers[id as usize].set(number);
                    self.ids.push(id);
                }
                turn.members[number as usize].copies.end += 1;
                turn.member_at.push(number);
            }
            turn.member_at.resize(first_slot + chunk.n_slots(), 0);
        }
    }
}
