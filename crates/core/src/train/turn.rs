//! A turn: one chunk of each lane, all trained from the same state of the tables.
//!
//! An input, or an output row, that several lanes use is copied for each, and the changes of the
//! copies are summed in lane order. An output row that one lane uses is trained in place.

use std::cell::Cell;
use std::ops::Range;

use super::Setup;
use super::chunk::{Chunk, slice};
use crate::input::Part;
use crate::kernel::{Block, Rows, Target, fetching_ahead, prefetch};

/// A distinct input of a turn.
#[derive(Clone)]
pub(super) struct Member {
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
    copies: Vec<u32>,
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

    #[inline(always)]
    pub fn slots_of(&self, member: &Member) -> &[u32] {
        slice(&self.copies, &member.copies)
    }
}

/// Which lanes of the turn in hand use an output row.
#[derive(Clone, Copy, Default)]
struct Users {
    lanes: u32,
    /// In [`Turn::row_copies`]; 0 if the row is not copied.
    first_copy: u32,
}

/// Joins planned chunks into turns. Like planning, it reads no weight.
pub(super) struct Joiner {
    /// The member number of each input. An entry counts only if that member has the id.
    numbers: Vec<u32>,
    previous_ids: Vec<u32>,
    ids: Vec<u32>,
    /// By output row; empty with one lane.
    users: Vec<Users>,
    used_rows: Vec<u32>,
}

impl Joiner {
    pub fn new(setup: &Setup) -> Self {
        let n_rows = if setup.schedule.lanes > 1 { setup.n_outputs() } else { 0 };
        Self {
            numbers: vec![0; setup.inputs.n_inputs()],
            previous_ids: Vec::new(),
            ids: Vec::new(),
            users: vec![Users::default(); n_rows],
            used_rows: Vec::new(),
        }
    }

    /// The next turn carries nothing over.
    pub fn restart(&mut self) {
        self.ids.clear();
    }

    pub fn join(
        &mut self,
        setup: &Setup,
        chunks: &mut [&mut Chunk],
        width: usize,
        turn: &mut Turn,
    ) {
        self.find_members(chunks, turn);
        list_slots(chunks, turn);
        look_up_parts(setup, &self.ids, turn);
        if chunks.len() > 1 {
            setup.rules.set.run(
                #[inline(always)]
                || self.copy_shared_rows(setup, chunks, turn),
            );
        }
        turn.width = width;
        turn.slots.resize(turn.slots.len().max(turn.member_at.len() * width), Cell::default());
    }

    /// Leaves the number of each member's slots as the end of its `copies`.
    fn find_members(&mut self, chunks: &[&mut Chunk], turn: &mut Turn) {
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
                    turn.members.push(Member { gain: 0.0, parts: 0..0, copies: 0..0, carried });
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

    /// Points each lane at its own copy of every output row that another lane uses too.
    #[inline(always)]
    fn copy_shared_rows(&mut self, setup: &Setup, chunks: &mut [&mut Chunk], turn: &mut Turn) {
        let n_targets = chunks.iter().map(|chunk| chunk.targets.len()).sum();
        self.used_rows.resize(n_targets, 0);
        let mut n_used = 0;
        for (lane, chunk) in chunks.iter().enumerate() {
            for target in &chunk.targets {
                let users = &mut self.users[target.row() as usize];
                self.used_rows[n_used] = target.row();
                n_used += usize::from(users.lanes == 0);
                users.lanes |= 1 << lane;
            }
        }
        self.used_rows.truncate(n_used);

        // A lane's copies lie together, since a processor also fetches the neighbours of what it uses.
        let room = setup.n_spare_outputs() / chunks.len();
        turn.shared_rows.clear();
        turn.row_copies.resize(1, 0);
        let mut share = |row: u32, mut lanes: u32| {
            let first = turn.row_copies.len() as u32;
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                let copy = (setup.n_outputs() + lane * room + chunks[lane].copies.len()) as u32;
                chunks[lane].copies.push((copy, row));
                turn.row_copies.push(copy);
                lanes &= lanes - 1;
            }
            turn.shared_rows.push(SharedRow { row, copies: first..turn.row_copies.len() as u32 });
            first
        };
        for row in setup.rules.position_rows.clone() {
            share(row, u32::MAX >> (32 - setup.schedule.lanes));
        }
        for &row in &self.used_rows {
            let users = &mut self.users[row as usize];
            if users.lanes & (users.lanes - 1) != 0 {
                users.first_copy = share(row, users.lanes);
            }
        }

        for (lane, chunk) in chunks.iter_mut().enumerate() {
            for target in &mut chunk.targets {
                let Users { lanes, first_copy } = self.users[target.row() as usize];
                let copy = turn.row_copies
                    [(first_copy + (lanes & ((1 << lane) - 1)).count_ones()) as usize];
                let row = std::hint::select_unpredictable(first_copy == 0, target.row(), copy);
                *target = Target::new(row, target.label());
            }
        }
        self.used_rows.iter().for_each(|&row| self.users[row as usize] = Users::default());
    }
}

fn list_slots(chunks: &[&mut Chunk], turn: &mut Turn) {
    let mut n_copies = 0;
    for member in &mut turn.members {
        let n_own = member.copies.end;
        member.copies = n_copies..n_copies;
        n_copies += n_own;
    }
    turn.copies.resize(n_copies as usize, 0);
    for (chunk, &first) in chunks.iter().zip(&turn.first_slots) {
        for slot in first..first + chunk.ids.len() as u32 {
            let member = &mut turn.members[turn.member_at[slot as usize] as usize];
            turn.copies[member.copies.end as usize] = slot;
            member.copies.end += 1;
        }
    }
}

/// Copies what the map says about the members, which is scattered over memory.
fn look_up_parts(setup: &Setup, ids: &[u32], turn: &mut Turn) {
    let fetch = |&id: &u32| {
        let parts = setup.inputs.parts(id);
        (0..=4).for_each(|quarter| prefetch(parts, parts.len() * quarter / 4));
    };
    turn.parts.clear();
    for (member, &id) in turn.members.iter_mut().zip(fetching_ahead(ids.iter(), 6, fetch)) {
        let start = turn.parts.len() as u32;
        turn.parts.extend_from_slice(setup.inputs.parts(id));
        member.parts = start..turn.parts.len() as u32;
        member.gain = setup.inputs.input(id).gain;
    }
}
