//! Learns BPE: merges the commonest pair of pieces, over and over. Of equally common pairs the one
//! with the earlier pieces wins, so the result follows from the counts alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use embed_core::Words;
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::bpe::{Merges, Pair, STRETCH, characters};

/// The pieces of a word, or of a stretch of a long one.
struct Entry {
    pieces: Vec<u32>,
    count: u64,
}

#[derive(Default)]
struct Occurrences {
    count: u64,
    /// Those that have had the pair, some of which no longer do.
    entries: Vec<u32>,
}

#[derive(Default)]
struct Pairs {
    all: HashMap<Pair, Occurrences>,
    /// Those that were first seen since the queue last took them.
    new: Vec<Pair>,
}

impl Pairs {
    fn add(&mut self, pair: Pair, entry: u32, count: u64) {
        let occurrences = self.all.entry(pair).or_default();
        if occurrences.entries.is_empty() {
            self.new.push(pair);
        }
        occurrences.count += count;
        if occurrences.entries.last() != Some(&entry) {
            occurrences.entries.push(entry);
        }
    }

    fn remove(&mut self, pair: Pair, count: u64) {
        if let Some(occurrences) = self.all.get_mut(&pair) {
            occurrences.count -= count;
        }
    }

    fn count(&self, pair: Pair) -> u64 {
        self.all.get(&pair).map_or(0, |occurrences| occurrences.count)
    }

    /// Replaces each `pair` of the entry, from the left.
    fn merge(&mut self, pair: Pair, merged: u32, id: u32, Entry { pieces, count }: &mut Entry) {
        let mut at = 0;
        while at + 1 < pieces.len() {
            if pieces[at..at + 2] == pair {
                if let Some(&before) = pieces[..at].last() {
                    self.remove([before, pair[0]], *count);
                    self.add([before, merged], id, *count);
                }
                if let Some(&after) = pieces.get(at + 2) {
                    self.remove([pair[1], after], *count);
                    self.add([merged, after], id, *count);
                }
                pieces[at] = merged;
                pieces.remove(at + 1);
            }
            at += 1;
        }
    }
}

pub(super) fn learn(words: &Words, counts: &[u64], n_pieces: usize) -> Merges {
    let seen: Vec<usize> = (0..words.len()).filter(|&id| counts[id] > 0).collect();
    let alphabet: HashSet<&[u8]> = seen.iter().flat_map(|&id| characters(words.get(id))).collect();
    let mut alphabet = Vec::from_iter(alphabet);
    alphabet.sort_unstable();
    let mut merges = Merges::new(alphabet.into_iter().collect());

    let entries_of = |&id: &usize| {
        let entry = |stretch: &[u32]| Entry { pieces: stretch.to_vec(), count: counts[id] };
        Vec::from_iter(merges.characters(words.get(id)).chunks(STRETCH).map(entry))
    };
    let mut entries: Vec<Entry> = seen.par_iter().flat_map_iter(entries_of).collect();
    let mut pairs = Pairs::default();
    for (id, entry) in (0..).zip(&entries) {
        entry.pieces.windows(2).for_each(|pair| pairs.add([pair[0], pair[1]], id, entry.count));
    }

    // A count in the queue may be too high by now, and is corrected when it comes up.
    let mut queue = BinaryHeap::new();
    while merges.pieces.len() < n_pieces {
        let new = std::mem::take(&mut pairs.new);
        queue.extend(new.into_iter().map(|pair| (pairs.count(pair), Reverse(pair))));
        let Some((queued, Reverse(pair))) = queue.pop().filter(|&(count, _)| count > 0) else {
            break;
        };
        if queued != pairs.count(pair) {
            queue.push((pairs.count(pair), Reverse(pair)));
            continue;
        }
        let merged = merges.add(pair);
        for id in pairs.all.remove(&pair).unwrap_or_default().entries {
            pairs.merge(pair, merged, id, &mut entries[id as usize]);
        }
    }
    merges
}
