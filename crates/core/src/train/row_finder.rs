//! Completes a joined turn with its rows: the slots and input rows of its members, and the output
//! rows that its lanes share. No turn needs another for this, so several are completed at once.

use super::Setup;
use super::chunk::Chunk;
use super::turn::{Member, SharedRow, Turn};
use crate::kernel::{Target, prefetch};

/// Which lanes of the turn in hand use an output row.
#[derive(Clone, Copy, Default)]
struct Users {
    lanes: u32,
    /// In [`Turn::row_copies`]; 0 if the row is not copied.
    first_copy: u32,
}

pub(super) struct RowFinder {
    /// By output row; empty with one lane.
    users: Vec<Users>,
    used_rows: Vec<u32>,
}

impl RowFinder {
    pub fn new(setup: &Setup) -> Self {
        let n_rows = if setup.schedule.lanes > 1 { setup.n_outputs() } else { 0 };
        Self { users: vec![Users::default(); n_rows], used_rows: Vec::new() }
    }

    pub fn complete(
        &mut self,
        setup: &Setup,
        chunks: &mut [&mut Chunk],
        width: usize,
        turn: &mut Turn,
    ) {
        list_slots(chunks, turn);
        turn.make_slots(width);
        look_up_parts(setup, turn);
        if chunks.len() > 1 {
            setup.rules.set.run(
                #[inline(always)]
                || self.copy_shared_rows(setup, chunks, turn),
            );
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
fn look_up_parts(setup: &Setup, turn: &mut Turn) {
    const MEMBERS_AHEAD: usize = 6;
    let fetch = |member: &Member| {
        let parts = setup.inputs.parts(member.id);
        (0..=4).for_each(|quarter| prefetch(parts, parts.len() * quarter / 4));
    };
    turn.parts.clear();
    turn.members.iter().take(MEMBERS_AHEAD).for_each(fetch);
    for number in 0..turn.members.len() {
        if let Some(later) = turn.members.get(number + MEMBERS_AHEAD) {
            fetch(later);
        }
        let (member, start) = (&mut turn.members[number], turn.parts.len() as u32);
        turn.parts.extend_from_slice(setup.inputs.parts(member.id));
        member.parts = start..turn.parts.len() as u32;
        member.gain = setup.inputs.input(member.id).gain;
    }
}
