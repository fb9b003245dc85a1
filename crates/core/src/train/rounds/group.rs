//! Consecutive rounds as one chunk, which trains on copies of the rows that they use.

use hashbrown::HashMap;
use ndarray::{Array1, ArrayView1, ArrayViewMut1};

use super::real::{Bench, Real, Side};
use super::{Round, Rounds};
use crate::kernel::{MAX_INPUTS, Target, prefetch};
use crate::random::Key;
use crate::train::chunk::{Chunk, SPARE_SLOTS};
use crate::train::loss::{add_negatives, add_path};
use crate::train::output_stage::Rules;
use crate::{LockFactor, NoiseTable, Result, Saturation, TrainSettings};

/// The id of an inference vector among a chunk's inputs.
const INFERRED: u32 = u32::MAX;

/// All that planning needs, which leaves the tables free to train.
pub(super) struct Recipe<'a> {
    /// With the number of negatives.
    pub noise: Option<(&'a NoiseTable, usize)>,
    /// The nodes are numbered after the words' output rows.
    pub first_node: usize,
    pub locks: Option<&'a [LockFactor]>,
    pub train_words: bool,
    pub saturation: Saturation,
}

impl Recipe<'_> {
    /// Each input's row, and whether it holds still.
    fn inputs<'r>(
        &self,
        round: &'r Round,
        locked: &'r [bool],
    ) -> impl Iterator<Item = (u32, bool)> + 'r {
        let train_words = self.train_words;
        let word = move |(place, row): (usize, &usize)| {
            (
                *row as u32,
                locked.get(place) == Some(&true) || !(train_words || round.labels.contains(row)),
            )
        };
        round
            .words
            .iter()
            .enumerate()
            .map(word)
            .chain(round.labels.iter().map(|&row| (row as u32, false)))
    }
}

#[derive(Default)]
pub(super) struct Group {
    chunk: Chunk,
    /// The output row that each copy is of.
    output_rows: Vec<u32>,
    /// A row has one slot for the places where it moves, and one for those where it holds still.
    slots: HashMap<(u32, bool), u32>,
    copies: HashMap<u32, u32>,
}

/// `assign` takes several times as long on rows that lie in one piece.
fn copy<F: Copy>(from: ArrayView1<F>, mut to: ArrayViewMut1<F>) {
    match (from.as_slice(), to.as_slice_mut()) {
        (Some(from), Some(to)) => to.copy_from_slice(from),
        _ => to.assign(&from),
    }
}

impl Group {
    /// One with room for about so many rounds.
    pub fn with_room(n_rounds: usize) -> Self {
        let mut group = Self::default();
        group.slots.reserve(2 * n_rounds);
        group.copies.reserve(6 * n_rounds);
        group.output_rows.reserve(6 * n_rounds);
        group.chunk.targets.reserve(6 * n_rounds);
        group
    }

    pub fn of_inference(recipe: &Recipe, round: &Round) -> Self {
        let mut group = Self::default();
        let still = recipe.inputs(round, &[]).map(|(row, _)| (row, true));
        group.add_example(
            &Recipe { locks: None, ..*recipe },
            round,
            still.chain([(INFERRED, false)]),
        );
        group
    }

    /// False if the round would read a still copy of a row that has moved within the group.
    pub fn can_take(&self, recipe: &Recipe, round: &Round, locked: &[bool]) -> bool {
        !recipe
            .inputs(round, locked)
            .any(|(row, is_still)| is_still && self.slots.contains_key(&(row, false)))
    }

    pub fn add(&mut self, recipe: &Recipe, round: &Round, locked: &[bool]) {
        self.add_example(recipe, round, recipe.inputs(round, locked));
    }

    fn add_example(
        &mut self,
        recipe: &Recipe,
        round: &Round,
        inputs: impl Iterator<Item = (u32, bool)>,
    ) {
        let Self { chunk, output_rows, slots, copies } = self;
        chunk.gains.truncate(chunk.ids.len());
        for (row, is_still) in inputs {
            let slot = *slots.entry((row, is_still)).or_insert(chunk.ids.len() as u32);
            if slot as usize == chunk.ids.len() {
                let lock = recipe.locks.map_or(1.0, |locks| locks[row as usize].get());
                chunk.ids.push(row);
                chunk.gains.push(if is_still { 0.0 } else { lock });
                chunk.sizes.push(1.0);
            }
            chunk.inputs.push(slot);
        }
        chunk.gains.extend([1.0; SPARE_SLOTS]);

        let first_target = chunk.targets.len();
        let target =
            |&(node, code): &(usize, bool)| Target::new((recipe.first_node + node) as u32, !code);
        add_path(&Vec::from_iter(round.path.iter().map(target)), recipe.saturation, chunk);
        if let Some((noise, count)) = recipe.noise {
            let mut random = Key::new(round.random, "round").stream();
            add_negatives(
                round.target as u32,
                noise,
                count,
                recipe.saturation,
                || random.bits(),
                chunk,
            );
        }
        for target in &mut chunk.targets[first_target..] {
            let copy = *copies.entry(target.row()).or_insert(output_rows.len() as u32);
            if copy as usize == output_rows.len() {
                output_rows.push(target.row());
            }
            *target = Target::new(copy, target.label());
        }
        chunk.rate = round.rate;
        chunk.end_example(0);
    }
}

impl<F: Real> Rounds<'_, F> {
    pub(super) fn rules(&self) -> Result<Rules> {
        Rules::new(
            &TrainSettings { architecture: self.architecture, ..TrainSettings::default() },
            MAX_INPUTS,
            0,
        )
    }

    pub(super) fn run(&mut self, groups: &[Group]) -> Result<()> {
        let rules = self.rules()?;
        let mut bench = F::bench(&rules, self.input.ncols());
        for group in groups {
            self.train_copies(&mut bench, group, None);
            for (slot, (&row, &gain)) in group.chunk.ids.iter().zip(&group.chunk.gains).enumerate()
            {
                if gain != 0.0 {
                    copy(bench.row(Side::Slots, slot).view(), self.input.row_mut(row as usize));
                }
            }
            for (at, &row) in group.output_rows.iter().enumerate() {
                copy(bench.row(Side::Outputs, at).view(), self.output_row(row));
            }
        }
        Ok(())
    }

    /// Where `vector` is after a group of inference.
    pub(super) fn infer_once(
        &mut self,
        bench: &mut F::Bench<'_>,
        group: &Group,
        vector: ArrayView1<F>,
    ) -> Array1<F> {
        self.train_copies(bench, group, Some(vector));
        bench.row(Side::Slots, group.chunk.ids.len() - 1).to_owned()
    }

    fn train_copies(
        &mut self,
        bench: &mut F::Bench<'_>,
        group: &Group,
        inferred: Option<ArrayView1<F>>,
    ) {
        const ROWS_AHEAD: usize = 8;
        bench.resize(group.chunk.n_slots(), group.output_rows.len());
        for (slot, &id) in group.chunk.ids.iter().enumerate() {
            match inferred.filter(|_| id == INFERRED) {
                Some(vector) => copy(vector, bench.row(Side::Slots, slot)),
                None => copy(self.input.row(id as usize), bench.row(Side::Slots, slot)),
            }
        }
        for (at, &row) in group.output_rows.iter().enumerate() {
            if let Some(&later) = group.output_rows.get(at + ROWS_AHEAD)
                && let Some(values) = self.output_row(later).as_slice()
            {
                (0..values.len()).step_by(64 / size_of::<F>()).for_each(|at| prefetch(values, at));
            }
            copy(self.output_row(row).view(), bench.row(Side::Outputs, at));
        }
        bench.train(&group.chunk);
    }

    #[inline]
    fn output_row(&mut self, row: u32) -> ArrayViewMut1<'_, F> {
        let node = (row as usize).checked_sub(self.n_word_outputs());
        match (node, &mut self.nodes, &mut self.negative_sampling) {
            (Some(node), Some(nodes), _) => nodes.row_mut(node),
            (_, _, sampling) => {
                sampling.as_mut().expect("the round was checked").output.row_mut(row as usize)
            }
        }
    }
}
