//! The only code that touches the input table. All rows of an input get the same gradient, so
//! they are read once before a chunk and written once after it.

use std::ops::Range;

use fearless_simd::Simd;

use super::chunk::Chunk;
use crate::InputMap;
use crate::input::Part;
use crate::kernel::{Block, InstructionSet, Rows, Weighted, dispatch, gather, prefetch, scatter};

/// How far ahead input rows are prefetched.
const ROWS_AHEAD: usize = 24;

pub(super) fn compose(set: InstructionSet, map: &InputMap, table: Rows, chunk: &mut Chunk) {
    dispatch!(set, simd => compose_with(simd, map, table, chunk));
}

pub(super) fn write_back(set: InstructionSet, table: Rows, chunk: &mut Chunk) {
    dispatch!(set, simd => write_back_with(simd, table, chunk));
}

/// Copies what the map says about the chunk's inputs, which is scattered over memory.
#[inline(always)]
fn look_up(map: &InputMap, chunk: &mut Chunk) {
    chunk.weigh_slots(map);
    let Chunk { ids, parts, part_ends, .. } = chunk;
    for &id in ids.iter() {
        prefetch(map.parts(id), 0);
        prefetch(map.parts(id), map.parts(id).len() / 2);
        prefetch(map.parts(id), map.parts(id).len());
    }
    parts.clear();
    part_ends.clear();
    for &id in ids.iter() {
        parts.extend_from_slice(map.parts(id));
        part_ends.push(parts.len());
    }
}

/// The rows in `range`, each with a later one to prefetch.
#[inline(always)]
fn weighted(
    parts: &[Part],
    range: Range<usize>,
    weight: impl Fn(&Part) -> f32 + Clone,
) -> impl Iterator<Item = Weighted> + Clone {
    let horizon = parts.len().min(range.end + ROWS_AHEAD);
    let upcoming = &parts[horizon - range.len()..horizon];
    let term = move |(part, upcoming): (&Part, &Part)| Weighted {
        row: part.row,
        weight: weight(part),
        upcoming: Some(upcoming.row),
    };
    parts[range].iter().zip(upcoming).map(term)
}

#[inline(always)]
fn compose_with<S: Simd>(simd: S, map: &InputMap, table: Rows, chunk: &mut Chunk) {
    look_up(map, chunk);
    let n_blocks = chunk.gains.len() * table.width;
    chunk.slots.resize(n_blocks.max(chunk.slots.len()), Block::default());
    let slots = Rows::new(&mut chunk.slots, table.width);
    let mut start = 0;
    for (slot, &end) in chunk.part_ends.iter().enumerate() {
        gather(
            simd,
            slots.row(slot as u32),
            table,
            weighted(&chunk.parts, start..end, |part| part.share),
        );
        start = end;
    }
}

#[inline(always)]
fn write_back_with<S: Simd>(simd: S, table: Rows, chunk: &mut Chunk) {
    let slots = Rows::new(&mut chunk.slots, table.width);
    let mut start = 0;
    for (slot, (&end, &gain)) in chunk.part_ends.iter().zip(&chunk.gains).enumerate() {
        // The changes were written by another core.
        (0..table.width)
            .for_each(|column| prefetch(slots.cells, (slot + 4) * table.width + column));
        if gain >= f32::MIN_POSITIVE {
            // The slot moved by `gain` times its gradient.
            let per_pull = gain.recip();
            scatter(
                simd,
                slots.row(slot as u32),
                table,
                weighted(&chunk.parts, start..end, |part| part.pull * per_pull),
            );
        }
        start = end;
    }
}
