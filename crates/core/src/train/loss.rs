//! How a target word becomes output rows with labels. A new loss goes here.

use serde::{Deserialize, Serialize};

use super::chunk::Chunk;
use super::{Saturation, TrainSettings};
use crate::kernel::{MAX_TARGETS, Target, prefetch};
use crate::noise::Draws;
use crate::random::Key;
use crate::{HuffmanTree, NoiseTable};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// Negative sampling.
    Ns,
    /// Hierarchical softmax.
    Hs,
    Both,
}

impl Loss {
    /// Whether each word has an output row, which negative sampling trains.
    pub fn has_negatives(self) -> bool {
        match self {
            Self::Ns | Self::Both => true,
            Self::Hs => false,
        }
    }

    /// Whether each inner node of the Huffman tree has an output row.
    pub fn has_paths(self) -> bool {
        match self {
            Self::Hs | Self::Both => true,
            Self::Ns => false,
        }
    }

    /// How hard one example pushes, against negative sampling. Every node of a path is a close
    /// call, while most negatives are not.
    pub(super) fn stiffness(self) -> f64 {
        match self {
            Self::Ns => 1.0,
            Self::Hs | Self::Both => 2.0,
        }
    }

    /// Rows of the output table: first one per word for negative sampling, then one per inner
    /// node for hierarchical softmax.
    pub fn output_rows(self, n_words: usize) -> (usize, usize) {
        let word_rows = if self.has_negatives() { n_words } else { 0 };
        let node_rows = if self.has_paths() { n_words.saturating_sub(1) } else { 0 };
        (word_rows, node_rows)
    }
}

/// A loss prepared for one vocabulary.
pub(super) struct Objective(Vec<Scoring>);

/// The output rows that a hidden vector meets before its inputs move.
pub(super) struct Scoring {
    paths: Option<Paths>,
    negatives: Option<Negatives>,
}

struct Paths {
    starts: Vec<usize>,
    nodes: Vec<Target>,
    longest: usize,
    saturation: Saturation,
}

impl Paths {
    fn new(counts: &[u64], first_row: usize, saturation: Saturation) -> Self {
        let tree = HuffmanTree::new(counts);
        let mut paths = Self { starts: vec![0], nodes: Vec::new(), longest: 0, saturation };
        for word in 0..counts.len() {
            let target = |(node, bit): (u32, bool)| Target::new(first_row as u32 + node, !bit);
            paths.nodes.extend(tree.path(word).map(target));
            paths.longest = paths.longest.max(paths.nodes.len() - paths.starts[word]);
            paths.starts.push(paths.nodes.len());
        }
        paths
    }
}

struct Negatives {
    noise: NoiseTable,
    count: usize,
    saturation: Saturation,
}

impl Objective {
    pub fn new(counts: &[u64], settings: &TrainSettings) -> Self {
        let paths = |first_row: usize| Some(Paths::new(counts, first_row, settings.hs_saturation));
        let negatives = || {
            Some(Negatives {
                noise: NoiseTable::from_counts(counts, settings.noise_exponent),
                count: settings.negatives,
                saturation: settings.ns_saturation,
            })
        };
        Self(match settings.loss {
            Loss::Ns => vec![Scoring { paths: None, negatives: negatives() }],
            Loss::Hs => vec![Scoring { paths: paths(0), negatives: None }],
            Loss::Both if settings.losses_in_turn => vec![
                Scoring { paths: paths(counts.len()), negatives: None },
                Scoring { paths: None, negatives: negatives() },
            ],
            Loss::Both => vec![Scoring { paths: paths(counts.len()), negatives: negatives() }],
        })
    }

    /// Each makes an example of its own.
    #[inline(always)]
    pub fn parts(&self) -> &[Scoring] {
        &self.0
    }

    /// The random values of a piece of text, which [`Scoring::add_targets`] draws from.
    pub fn draws(&self, key: Key) -> Draws<'_> {
        let negatives = self.0.iter().find_map(|part| part.negatives.as_ref());
        Draws::new(key.stream(), negatives.map(|negatives| &negatives.noise))
    }

    /// Starts to fetch the path of a word that will soon be a target.
    #[inline(always)]
    pub fn prefetch(&self, word: u32) {
        for Paths { starts, nodes, .. } in self.0.iter().flat_map(|part| &part.paths) {
            prefetch(nodes, starts[word as usize]);
            prefetch(nodes, starts[word as usize + 1]);
        }
    }

    /// The most output rows that one target is scored against.
    pub fn most_targets(&self) -> usize {
        let of_part = |part: &Scoring| {
            part.paths.as_ref().map_or(0, |paths| paths.longest)
                + part.negatives.as_ref().map_or(0, |negatives| 1 + negatives.count)
        };
        self.0.iter().map(of_part).sum()
    }
}

impl Scoring {
    /// Appends the output rows that `word` is scored against.
    #[inline(always)]
    pub fn add_targets(&self, word: u32, random: &mut Draws, chunk: &mut Chunk) {
        if let Some(Paths { starts, nodes, saturation, .. }) = &self.paths {
            add_path(&nodes[starts[word as usize]..starts[word as usize + 1]], *saturation, chunk);
        }
        if let Some(Negatives { noise, count, saturation }) = &self.negatives {
            add_negatives(word, noise, *count, *saturation, || random.bits(), chunk);
        }
    }
}

#[inline(always)]
pub(super) fn add_path(path: &[Target], saturation: Saturation, chunk: &mut Chunk) {
    for part in path.chunks(MAX_TARGETS) {
        chunk.targets.extend_from_slice(part);
        chunk.end_run(saturation);
    }
}

#[inline(always)]
pub(super) fn add_negatives(
    word: u32,
    noise: &NoiseTable,
    count: usize,
    saturation: Saturation,
    mut random_bits: impl FnMut() -> u64,
    chunk: &mut Chunk,
) {
    let start = chunk.targets.len();
    chunk.targets.push(Target::new(word, true));
    for _ in 0..count {
        chunk.targets.push(Target::new(noise.draw(random_bits()), false));
    }
    if count >= MAX_TARGETS || may_repeat(&chunk.targets[start..]) {
        split_at_repeats(start, saturation, chunk);
    }
    chunk.end_run(saturation);
}

/// A cheap filter: false only if all rows differ.
#[inline(always)]
fn may_repeat(targets: &[Target]) -> bool {
    let (mut low, mut high, mut seen_twice) = (0u64, 0u64, 0);
    for target in targets {
        let (low_bit, high_bit) = (target.row() % 64, target.row() / 64 % 64);
        seen_twice |= (low >> low_bit) & (high >> high_bit);
        low |= 1 << low_bit;
        high |= 1 << high_bit;
    }
    seen_twice & 1 == 1
}

/// Drops draws that equal the target at `start`. A row drawn again begins a new run, so that it
/// is scored as its first draw left it.
fn split_at_repeats(start: usize, saturation: Saturation, chunk: &mut Chunk) {
    let word = chunk.targets[start].row();
    let mut run_start = start;
    for negative in
        chunk.targets.split_off(start + 1).into_iter().filter(|negative| negative.row() != word)
    {
        let run = &chunk.targets[run_start..];
        if run.len() == MAX_TARGETS || run.contains(&negative) {
            chunk.end_run(saturation);
            run_start = chunk.targets.len();
        }
        chunk.targets.push(negative);
    }
}
