//! The examples that the output stage trains in one go.

use std::ops::Range;

use super::Saturation;
use crate::InputMap;

use crate::kernel::Target;

/// Slots after those of the inputs, in which the output stage keeps a hidden vector and its gradient.
pub(super) const SPARE_SLOTS: usize = 2;

/// Ranges in [`Chunk::inputs`] and [`Chunk::runs`].
#[derive(Clone, Debug)]
pub(super) struct Example {
    pub inputs: Range<u32>,
    pub runs: Range<u32>,
    /// How many of the inputs stand before the centre.
    pub n_before: u32,
    pub rate: f32,
}

/// Distinct output rows that are scored together, as a range in [`Chunk::targets`].
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub targets: Range<u32>,
    pub saturation: Saturation,
}

/// Consecutive examples, with a private vector (a slot) for each distinct input among them.
#[derive(Default)]
pub(super) struct Chunk {
    /// That of the examples which are added next.
    pub rate: f32,
    /// The positions that it covers; 0 once the text has run out.
    pub n_centres: usize,
    /// The input id of each slot.
    pub ids: Vec<u32>,
    pub examples: Vec<Example>,
    /// Slot numbers.
    pub inputs: Vec<u32>,
    pub runs: Vec<Run>,
    pub targets: Vec<Target>,
    /// By slot, from [`crate::input::Input`].
    pub gains: Vec<f32>,
    pub sizes: Vec<f32>,
    /// With lanes: for each output row that this chunk has a copy of, the copy and the row.
    /// Those of the position weights come first.
    pub copies: Vec<(u32, u32)>,
}

impl Chunk {
    pub fn clear_plan(&mut self) {
        self.n_centres = 0;
        self.ids.clear();
        self.copies.clear();
        self.examples.clear();
        self.inputs.clear();
        self.runs.clear();
        self.targets.clear();
    }

    /// Those of the inputs, and the spare ones.
    pub fn n_slots(&self) -> usize {
        self.ids.len() + SPARE_SLOTS
    }

    /// The output row that `row` is, or is a copy of.
    pub fn original(&self, row: u32) -> u32 {
        self.copies
            .binary_search_by_key(&row, |&(copy, _)| copy)
            .map_or(row, |at| self.copies[at].1)
    }

    #[inline(always)]
    pub fn weigh_slots(&mut self, map: &InputMap) {
        self.gains.clear();
        self.gains.extend(self.ids.iter().map(|&id| map.input(id).gain).chain([1.0; SPARE_SLOTS]));
        self.sizes.clear();
        self.sizes.extend(self.ids.iter().map(|&id| map.input(id).size));
    }

    /// Makes a run of the targets pushed since the last one.
    #[inline(always)]
    pub fn end_run(&mut self, saturation: Saturation) {
        let start = self.runs.last().map_or(0, |run| run.targets.end);
        self.runs.push(Run { targets: start..self.targets.len() as u32, saturation });
    }

    /// Makes an example of the inputs and runs pushed since the last one.
    #[inline(always)]
    pub fn end_example(&mut self, n_before: usize) {
        let (inputs, runs) =
            self.examples.last().map_or((0, 0), |last| (last.inputs.end, last.runs.end));
        self.examples.push(Example {
            inputs: inputs..self.inputs.len() as u32,
            runs: runs..self.runs.len() as u32,
            n_before: n_before as u32,
            rate: self.rate,
        });
    }
}

#[inline(always)]
pub(super) fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}
