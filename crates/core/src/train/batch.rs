//! The order of an epoch. The stream is cut into blocks, the blocks are shuffled, and each batch
//! of blocks is read, subsampled and shuffled line by line. Memory holds one batch at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::{KeepPlaces, TrainSettings};
use crate::corpus::{BLOCK_IDS, BOUNDARY};
use crate::random::Key;
use crate::{Corpus, Labels, Result, Vocabulary};

const BATCH_BLOCKS: usize = 256;
/// Longer lines are shuffled in pieces of this many kept tokens. Windows reach across the cuts.
pub(super) const PIECE_TOKENS: usize = 128;

/// Consecutive kept tokens of one line.
#[derive(Clone, Debug)]
pub(super) struct Piece<'a> {
    /// The tokens around the centres too, as far as any window reaches.
    pub line: &'a [u32],
    /// The place of each in the text, if tokens that are left out keep theirs; or else empty.
    pub places: &'a [u32],
    pub centres: Range<usize>,
    pub labels: &'a [u32],
    pub key: Key,
}

/// The kept tokens and boundaries of a block, between the context that its windows need.
pub(super) struct KeptBlock {
    tokens: Vec<u32>,
    places: Vec<u32>,
    own: Range<usize>,
    /// The document of the first token.
    document: usize,
    key: Key,
}

pub(super) struct Batch {
    blocks: Vec<KeptBlock>,
    shuffle: Option<Key>,
    /// Length in the stream, before subsampling.
    pub n_ids: u64,
}

impl Batch {
    /// Every kept token is a centre of exactly one piece.
    pub fn pieces<'a>(&'a self, labels: Option<&'a Labels>) -> Vec<Piece<'a>> {
        let mut pieces: Vec<_> =
            self.blocks.par_iter().flat_map_iter(|block| block.pieces(labels)).collect();
        if let Some(key) = self.shuffle {
            key.stream().shuffle(&mut pieces);
        }
        pieces
    }
}

impl KeptBlock {
    /// Turns the gaps among the tokens into the places of the others.
    fn without_gaps(self) -> Self {
        let n_kept = |end: usize| self.tokens[..end].iter().filter(|&&id| id != GAP).count();
        let own = n_kept(self.own.start)..n_kept(self.own.end);
        let (places, tokens) = (0u32..).zip(&self.tokens).filter(|(_, id)| **id != GAP).unzip();
        Self { tokens, places, own, ..self }
    }

    fn pieces<'a>(&'a self, labels: Option<&'a Labels>) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        let mut offset = 0;
        for (document, line) in (self.document..).zip(self.tokens.split(|&id| id == BOUNDARY)) {
            let end = self.own.end.saturating_sub(offset).min(line.len());
            for start in (self.own.start.saturating_sub(offset)..end).step_by(PIECE_TOKENS) {
                let key = self.key.at(pieces.len() as u64);
                let labels = labels.map_or(&[][..], |labels| labels.of(document));
                pieces.push(Piece {
                    line,
                    labels,
                    places: self.places.get(offset..offset + line.len()).unwrap_or_default(),
                    centres: start..end.min(start + PIECE_TOKENS),
                    key,
                });
            }
            offset += line.len() + 1;
        }
        pieces
    }
}

/// What becomes of an id of the stream.
#[derive(Clone, Copy)]
struct Fate {
    id: u32,
    /// Kept if a 31-bit draw falls below this.
    threshold: u32,
}

const ALWAYS: u32 = 1 << 31;
/// Holds the place of a token that is not trained.
const GAP: u32 = BOUNDARY - 1;

pub(super) struct BatchSource<'a> {
    corpus: &'a Corpus,
    settings: TrainSettings,
    /// The epoch in hand and the order of its blocks.
    order: Option<(usize, Vec<u64>)>,
    /// By stream id; the last entry serves boundaries.
    fates: Vec<Fate>,
}

/// The probability of keeping each word.
pub(super) fn keep_probabilities(counts: &[u64], threshold: f64) -> Vec<f64> {
    let allowed = threshold * counts.iter().sum::<u64>() as f64;
    let keep = |ratio: f64| if threshold == 0.0 { 1.0 } else { (ratio.sqrt() + ratio).min(1.0) };
    counts.iter().map(|&count| keep(allowed / count as f64)).collect()
}

/// How many tokens of each word an epoch keeps, on average.
pub fn kept_counts(counts: &[u64], threshold: f64) -> Vec<f64> {
    counts
        .iter()
        .zip(keep_probabilities(counts, threshold))
        .map(|(&count, keep)| count as f64 * keep)
        .collect()
}

impl<'a> BatchSource<'a> {
    pub fn new(corpus: &'a Corpus, vocabulary: &Vocabulary, settings: &TrainSettings) -> Self {
        let threshold = if settings.keep_places == KeepPlaces::None { 0 } else { ALWAYS };
        let mut fates = vec![Fate { id: GAP, threshold }; corpus.words().len()];
        for (id, keep) in
            keep_probabilities(vocabulary.counts(), settings.subsample).into_iter().enumerate()
        {
            if let Some(stream_id) = corpus.words().id(vocabulary.words().get(id)) {
                fates[stream_id] =
                    Fate { id: id as u32, threshold: (keep * f64::from(ALWAYS)) as u32 };
            }
        }
        fates.push(Fate { id: BOUNDARY, threshold: ALWAYS });
        Self { corpus, settings: settings.clone(), order: None, fates }
    }

    fn key(&self, purpose: &str, epoch: usize) -> Key {
        Key::new(self.settings.seed, purpose).at(epoch as u64)
    }

    pub fn epoch_ids(&self) -> u64 {
        self.corpus.stream.len()
    }

    /// The batch at `index` of an epoch, which has as many as it takes to cover [`Self::epoch_ids`].
    pub fn batch(&mut self, epoch: usize, index: usize) -> Result<Batch> {
        let shuffle = self.settings.shuffle.then(|| self.key("shuffle", epoch));
        let (_, order) = self.order.take().filter(|&(of, _)| of == epoch).unwrap_or_else(|| {
            let mut order: Vec<u64> = (0..self.epoch_ids().div_ceil(BLOCK_IDS)).collect();
            shuffle.inspect(|key| key.stream().shuffle(&mut order));
            (epoch, order)
        });
        let blocks = order.chunks(BATCH_BLOCKS).nth(index).unwrap_or_default();
        let batch = Batch {
            blocks: blocks
                .par_iter()
                .map(|&block| self.read_block(block, epoch))
                .collect::<Result<_>>()?,
            shuffle: shuffle.map(|key| key.at(index as u64)),
            n_ids: blocks
                .iter()
                .map(|&block| self.corpus.stream.block(block))
                .map(|at| at.end - at.start)
                .sum(),
        };
        self.order = Some((epoch, order));
        Ok(batch)
    }

    fn read_block(&self, block: u64, epoch: usize) -> Result<KeptBlock> {
        const STEP: u64 = 128;
        let Range { mut start, mut end } = self.corpus.stream.block(block);
        let draws = self.key("subsample", epoch);
        let own = self.read_kept(start..end, draws)?;
        let falls_short = |context: &[u32]| {
            !own.is_empty() && context.len() < self.settings.window && !context.contains(&BOUNDARY)
        };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        while start > 0 && falls_short(&before) {
            before.splice(..0, self.read_kept(start - STEP..start, draws)?);
            start -= STEP;
        }
        while end < self.corpus.stream.len() && falls_short(&after) {
            let further = self.corpus.stream.len().min(end + STEP);
            after.extend(self.read_kept(end..further, draws)?);
            end = further;
        }
        let kept = KeptBlock {
            places: Vec::new(),
            document: self.corpus.stream.first_document(block)
                - before.iter().filter(|&&id| id == BOUNDARY).count(),
            own: before.len()..before.len() + own.len(),
            tokens: [before, own, after].concat(),
            key: self.key("examples", epoch).at(block),
        };
        Ok(if self.settings.keep_places == KeepPlaces::None { kept } else { kept.without_gaps() })
    }

    /// A token's fate depends on its position alone, so neighbouring blocks agree on it.
    fn read_kept(&self, positions: Range<u64>, draws: Key) -> Result<Vec<u32>> {
        let mut ids = self.corpus.stream.read(positions.clone())?;
        let (mut n_kept, keeps_all_places) = (0, self.settings.keep_places == KeepPlaces::All);
        for (index, position) in positions.enumerate() {
            let fate = self.fates[(ids[index] as usize).min(self.fates.len() - 1)];
            let is_kept = ((draws.at(position).bits() >> 33) as u32) < fate.threshold;
            ids[n_kept] = std::hint::select_unpredictable(is_kept, fate.id, GAP);
            n_kept += usize::from(is_kept | keeps_all_places);
        }
        ids.truncate(n_kept);
        Ok(ids)
    }
}

/// Cuts the pieces into `n_lanes` runs of about as many centres.
pub(super) fn deal<'p, 'a>(mut pieces: &'p [Piece<'a>], n_lanes: usize) -> Vec<&'p [Piece<'a>]> {
    let mut n_left: usize = pieces.iter().map(|piece| piece.centres.len()).sum();
    let take = |lanes_left: usize| {
        let (n_after, mut count) = (n_left - n_left.div_ceil(lanes_left), 0);
        while n_left > n_after {
            n_left -= pieces[count].centres.len();
            count += 1;
        }
        pieces.split_off(..count).unwrap_or_default()
    };
    (1..=n_lanes).rev().map(take).collect()
}
