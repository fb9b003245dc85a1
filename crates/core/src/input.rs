//! The table from an input id to the rows that it is made of.

use hashbrown::HashMap;
use rayon::prelude::*;

use crate::kernel::prefetch;
use crate::{Error, Result};

const INPUTS_PER_TASK: usize = 1024;

/// Share of each update that reaches an input row: 0 freezes it, 1 trains it fully.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LockFactor(f32);

impl LockFactor {
    pub const FREE: Self = Self(1.0);
    pub const FROZEN: Self = Self(0.0);

    pub fn new(share: f32) -> Result<Self> {
        let refused =
            || Error::Invalid(format!("a lock factor lies between 0 and 1, not at {share}"));
        (0.0..=1.0).contains(&share).then_some(Self(share)).ok_or_else(refused)
    }

    pub fn get(self) -> f32 {
        self.0
    }

    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
}

/// One row of an input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub row: u32,
    /// The row's weight in the input's mean.
    pub share: f32,
    /// How far the row moves for each unit of the input's gradient.
    pub pull: f32,
}

/// What the trainer needs to move an input's mean without touching its rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Input {
    start: u32,
    end: u32,
    /// Rows behind the mean, which weigh the input in CBOW's flat mean.
    pub size: f32,
    /// How far the mean moves for each unit of gradient: 1 unless rows are locked or repeated.
    pub gain: f32,
}

/// Says which rows are averaged into each input: one for a plain word, many with subwords.
#[derive(Clone, Debug)]
pub struct InputMap {
    inputs: Vec<Input>,
    parts: Vec<Part>,
    n_rows: usize,
}

impl InputMap {
    pub fn one_row_each(n_inputs: usize) -> Self {
        let rows: Vec<[u32; 1]> = (0..n_inputs as u32).map(|row| [row]).collect();
        Self::new(&rows, &vec![LockFactor::FREE; n_inputs])
    }

    /// `rows[id]` lists the rows of an input, repeats included; `locks` has a factor for each row.
    ///
    /// # Panics
    /// If a row has no lock factor.
    pub fn new(rows: &[impl AsRef<[u32]>], locks: &[LockFactor]) -> Self {
        Self::build(rows, locks, &(0..locks.len() as u32).collect::<Vec<_>>())
    }

    /// Like [`Self::new`], but rows that would get the same updates throughout become one row of a
    /// smaller table. Also returns the new row of each given row. If a new row starts at the mean
    /// of its members, every input trains as it would untied.
    pub fn tied(rows: &[impl AsRef<[u32]>], locks: &[LockFactor]) -> (Self, Vec<u32>) {
        // Partition refinement: rows start grouped by lock, and each input splits every group
        // into the rows that it uses and the rest.
        let mut by_lock = HashMap::new();
        let mut group_of: Vec<u32> =
            locks.iter().map(|lock| first_seen(&mut by_lock, lock.0.to_bits())).collect();
        let mut last_split = vec![(usize::MAX, 0); by_lock.len()];
        for (input, rows) in rows.iter().enumerate() {
            for &row in rows.as_ref() {
                let group = &mut group_of[row as usize];
                if last_split[*group as usize].0 != input {
                    last_split[*group as usize] = (input, last_split.len() as u32);
                    last_split.push((usize::MAX, 0));
                }
                *group = last_split[*group as usize].1;
            }
        }
        let mut numbers = HashMap::new();
        let tied: Vec<u32> =
            group_of.iter().map(|&group| first_seen(&mut numbers, group)).collect();
        (Self::build(rows, locks, &tied), tied)
    }

    fn build(rows: &[impl AsRef<[u32]>], locks: &[LockFactor], tied: &[u32]) -> Self {
        let n_rows = tied.iter().max().map_or(0, |&last| last as usize + 1);
        let mut members = vec![0u32; n_rows];
        tied.iter().for_each(|&row| members[row as usize] += 1);
        let rows: Vec<&[u32]> = rows.iter().map(AsRef::as_ref).collect();
        let of_some = |rows| Self::of_some(rows, locks, tied, &members);
        let pieces: Vec<Self> = rows.par_chunks(INPUTS_PER_TASK).map(of_some).collect();
        let n_parts = pieces.iter().map(|piece| piece.parts.len()).sum();
        let mut map = Self { inputs: Vec::new(), parts: Vec::with_capacity(n_parts), n_rows };
        for Self { inputs, parts, .. } in pieces {
            let first = map.parts.len() as u32;
            let moved = |input: Input| Input {
                start: first + input.start,
                end: first + input.end,
                ..input
            };
            map.inputs.extend(inputs.into_iter().map(moved));
            map.parts.extend(parts);
        }
        map
    }

    /// The map of these inputs alone. `members` counts the given rows behind each tied one.
    fn of_some(rows: &[&[u32]], locks: &[LockFactor], tied: &[u32], members: &[u32]) -> Self {
        let n_uses = rows.iter().map(|rows| rows.len()).sum();
        let mut map =
            Self { inputs: Vec::new(), parts: Vec::with_capacity(n_uses), n_rows: members.len() };
        let mut sorted = Vec::new();
        for rows in rows {
            sorted.clear();
            sorted.extend(rows.iter().map(|&row| (tied[row as usize], locks[row as usize])));
            sorted.sort_unstable_by_key(|&(row, _)| row);
            let (start, size) = (map.parts.len() as u32, sorted.len() as f32);
            let mut moved = 0.0;
            for same in sorted.chunk_by(|a, b| a.0 == b.0) {
                let (row, lock) = same[0];
                let repeats = same.len() as u32 / members[row as usize];
                let pull = repeats as f32 * lock.0;
                moved += same.len() as f32 * pull;
                map.parts.push(Part { row, share: same.len() as f32 / size, pull });
            }
            map.inputs.push(Input {
                start,
                end: map.parts.len() as u32,
                size,
                gain: moved / size.max(1.0),
            });
        }
        map
    }

    /// Makes an input count as `size` rows wherever inputs join into one mean.
    pub fn set_size(&mut self, id: usize, size: usize) {
        self.inputs[id].size = size as f32;
    }

    /// The same inputs with every row frozen.
    pub fn frozen(&self) -> Self {
        let mut map = self.clone();
        map.inputs.iter_mut().for_each(|input| input.gain = 0.0);
        map.parts.iter_mut().for_each(|part| part.pull = 0.0);
        map
    }

    pub fn n_inputs(&self) -> usize {
        self.inputs.len()
    }

    /// Rows of the table that this map points into.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// Starts to fetch what [`Self::input`] reads.
    #[inline(always)]
    pub(crate) fn prefetch(&self, id: u32) {
        prefetch(&self.inputs, id as usize);
    }

    #[inline(always)]
    pub(crate) fn input(&self, id: u32) -> &Input {
        &self.inputs[id as usize]
    }

    #[inline(always)]
    pub(crate) fn parts(&self, id: u32) -> &[Part] {
        let input = self.input(id);
        &self.parts[input.start as usize..input.end as usize]
    }
}

/// Numbers keys in order of first appearance.
fn first_seen(numbers: &mut HashMap<u32, u32>, key: u32) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(key).or_insert(next)
}

#[test]
fn rows_are_tied_only_if_used_and_locked_alike() {
    let mut locks = [LockFactor::FREE; 7];
    locks[6] = LockFactor::FROZEN;
    let (_, tied) = InputMap::tied(&[vec![0, 1, 2, 3, 4, 4, 6], vec![2, 3, 5]], &locks);
    assert_eq!(tied, [0, 0, 1, 1, 2, 3, 4]);
}
