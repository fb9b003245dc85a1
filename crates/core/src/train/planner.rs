//! Turns pieces of text into chunks of examples. Planning never reads a weight, so it can run
//! ahead on any thread.

use std::cell::Cell;
use std::ops::Range;

use super::batch::Piece;
use super::chunk::Chunk;
use super::{Setup, TrainSettings};
use crate::kernel::{fetching_ahead, prefetch};
use crate::noise::Draws;
use crate::random::below;

/// Ends a chunk early, so that huge windows with many negatives stay small in memory.
const MAX_CHUNK_TARGETS: usize = 1 << 16;
/// Roughly how far a chunk may overshoot that, between two looks at its size.
const MAX_TARGETS_AT_ONCE: usize = 1 << 21;

/// Finds the slot of an id. It is never cleared: an entry counts only if that slot holds the id.
pub(super) struct SlotIndex(Vec<u32>);

impl SlotIndex {
    pub fn new(n_inputs: usize) -> Self {
        Self(vec![0; n_inputs])
    }
}

pub(super) struct Planner<'a> {
    setup: &'a Setup,
    index: &'a mut SlotIndex,
    chunk_len: usize,
    pieces: std::slice::Iter<'a, Piece<'a>>,
    /// What is left of the piece in hand.
    current: Option<(Piece<'a>, Draws<'a>)>,
    /// The slot of each position within reach, then of each label.
    slot_at: Vec<u32>,
    progress: Range<f64>,
    n_planned: usize,
    n_centres: usize,
}

impl<'a> Planner<'a> {
    /// `progress` is the part of the whole run, from 0 to 1, that these pieces make up.
    pub fn new(
        setup: &'a Setup,
        index: &'a mut SlotIndex,
        chunk_len: usize,
        pieces: &'a [Piece<'a>],
        progress: Range<f64>,
    ) -> Self {
        Self {
            setup,
            index,
            chunk_len,
            pieces: pieces.iter(),
            current: None,
            slot_at: Vec::new(),
            progress,
            n_planned: 0,
            n_centres: pieces.iter().map(|piece| piece.centres.len()).sum(),
        }
    }

    /// Fills `chunk` with the next examples; false if none are left.
    pub fn plan(&mut self, chunk: &mut Chunk) -> bool {
        chunk.clear_plan();
        if self.n_planned == self.n_centres {
            chunk.weigh_slots(&self.setup.inputs);
            return false;
        }
        let done = self.n_planned as f64 / self.n_centres as f64;
        chunk.rate = self
            .setup
            .settings
            .rate(self.progress.start + (self.progress.end - self.progress.start) * done);
        let end = self.n_centres.min(self.n_planned.saturating_add(self.chunk_len));
        let TrainSettings { window, negatives, .. } = self.setup.settings;
        let most_centres = (MAX_TARGETS_AT_ONCE / window / negatives.saturating_add(1)).max(1);
        while self.n_planned < end && chunk.targets.len() < MAX_CHUNK_TARGETS {
            let (mut piece, mut random) = self.current.take().unwrap_or_else(|| {
                let piece = self.pieces.next().expect("centres are left");
                (piece.clone(), self.setup.objective.draws(piece.key))
            });
            let n_taken = piece.centres.len().min(end - self.n_planned).min(most_centres);
            self.plan_centres(
                &piece,
                piece.centres.start..piece.centres.start + n_taken,
                &mut random,
                chunk,
            );
            self.n_planned += n_taken;
            chunk.n_centres += n_taken;
            piece.centres.start += n_taken;
            self.current = (!piece.centres.is_empty()).then_some((piece, random));
        }
        chunk.weigh_slots(&self.setup.inputs);
        true
    }

    fn plan_centres(
        &mut self,
        &Piece { line, places, labels, .. }: &Piece,
        centres: Range<usize>,
        random: &mut Draws,
        chunk: &mut Chunk,
    ) {
        let Setup { settings, pattern, objective, n_words, .. } = self.setup;
        let around = |range: Range<usize>, radius: usize| {
            range.start.saturating_sub(radius)..line.len().min(range.end.saturating_add(radius))
        };
        let reached = pattern
            .input_reach(settings.window)
            .map_or(0..0, |reach| around(centres.clone(), reach));
        self.assign_slots(
            line[reached.clone()].iter().copied().chain(labels.iter().map(|label| n_words + label)),
            chunk,
        );
        for centre in fetching_ahead(centres, 6, |centre| objective.prefetch(line[centre])) {
            let radius = if settings.fixed_window {
                settings.window
            } else {
                1 + below(random.bits(), settings.window)
            };
            let mut window = around(centre..centre + 1, radius);
            if !places.is_empty() {
                let is_near = |position: &usize| {
                    places[*position].abs_diff(places[centre]) as usize <= radius
                };
                window = window.clone().find(is_near).unwrap_or(centre)
                    ..window.rfind(is_near).unwrap_or(centre) + 1;
            }
            pattern.examples(
                window,
                centre,
                #[inline(always)]
                |inputs, target| {
                    for part in objective.parts() {
                        chunk.inputs.extend(
                            inputs
                                .positions()
                                .map(|position| self.slot_at[position - reached.start]),
                        );
                        if inputs.with_labels {
                            chunk.inputs.extend_from_slice(&self.slot_at[reached.len()..]);
                        }
                        part.add_targets(line[target], random, chunk);
                        chunk.end_example(inputs.n_before());
                    }
                },
            );
        }
    }

    fn assign_slots(&mut self, ids: impl Iterator<Item = u32> + Clone, chunk: &mut Chunk) {
        let (index, inputs) = (Cell::from_mut(&mut self.index.0[..]), &self.setup.inputs);
        let index = index.as_slice_of_cells();
        let fetch = |id: u32| {
            prefetch(index, id as usize);
            inputs.prefetch(id);
        };
        self.slot_at.clear();
        for id in fetching_ahead(ids, 12, fetch) {
            let slot = &index[id as usize];
            if !holds(&chunk.ids, slot.get(), id) {
                slot.set(chunk.ids.len() as u32);
                chunk.ids.push(id);
            }
            self.slot_at.push(slot.get());
        }
    }
}

/// Whether `ids` has `id` at `place`.
#[inline(always)]
pub(super) fn holds(ids: &[u32], place: u32, id: u32) -> bool {
    // Clamped rather than tested for range, which would be one more unpredictable branch.
    let clamped = (place as usize).min(ids.len().wrapping_sub(1));
    ids.get(clamped) == Some(&id)
}
