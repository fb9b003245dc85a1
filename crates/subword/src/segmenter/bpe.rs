//! Byte-pair encoding (Sennrich et al. 2016) over the characters of `<word>`.

use std::fmt;
use std::sync::Arc;

use bstr::ByteSlice;
use embed_core::Words;
use hashbrown::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bpe_learning;

/// A longer word is encoded in stretches of this many characters, which bounds the time.
pub(super) const STRETCH: usize = 128;
/// In place of a character that the text lacked.
const UNKNOWN: u32 = u32::MAX;

pub(super) type Pair = [u32; 2];

/// The pieces, and how they were made.
#[derive(Default)]
pub(super) struct Merges {
    /// The characters in order, and then the merged pieces.
    pub pieces: Words,
    n_characters: usize,
    /// In the order of learning.
    pairs: Vec<Pair>,
    /// The place in that order, and the piece that results.
    ranks: HashMap<Pair, (usize, u32)>,
    /// What each merged piece was first made of.
    parts: Vec<Pair>,
}

impl Merges {
    pub fn new(characters: Words) -> Self {
        Self { n_characters: characters.len(), pieces: characters, ..Self::default() }
    }

    /// Returns the merged piece, which an earlier merge may have made too.
    pub fn add(&mut self, pair: Pair) -> u32 {
        let spelling = pair.map(|piece| &**self.pieces.get(piece as usize)).concat();
        let piece = self.pieces.insert(&spelling);
        if piece == self.n_characters + self.parts.len() {
            self.parts.push(pair);
        }
        self.ranks.entry(pair).or_insert((self.pairs.len(), piece as u32));
        self.pairs.push(pair);
        piece as u32
    }

    /// The characters of `<word>`, as pieces.
    pub fn characters(&self, word: &[u8]) -> Vec<u32> {
        let piece = |character| self.pieces.id(character).map_or(UNKNOWN, |piece| piece as u32);
        characters(word).map(piece).collect()
    }

    fn encode(&self, word: &[u8]) -> Vec<u32> {
        let mut encoded = Vec::new();
        for stretch in self.characters(word).chunks(STRETCH) {
            let mut pieces = stretch.to_vec();
            loop {
                let rank =
                    |(at, pair): (usize, &[u32])| Some((*self.ranks.get(&[pair[0], pair[1]])?, at));
                let Some(((_, merged), at)) = pieces.windows(2).enumerate().filter_map(rank).min()
                else {
                    break;
                };
                pieces[at] = merged;
                pieces.remove(at + 1);
            }
            encoded.extend(pieces.into_iter().filter(|&piece| piece != UNKNOWN));
        }
        encoded
    }
}

pub(super) fn characters(word: &[u8]) -> impl Iterator<Item = &[u8]> {
    let own = word.char_indices().map(|(start, end, _)| &word[start..end]);
    [&b"<"[..]].into_iter().chain(own).chain([&b">"[..]])
}

/// A vocabulary of pieces, which training learns from the counts of all words of its text.
#[derive(Clone)]
pub struct Bpe {
    n_pieces: usize,
    merges: Option<Arc<Merges>>,
    /// By piece, once there is a model. One that it lacks is split into its parts again.
    has_row: Option<Arc<[bool]>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    n_pieces: usize,
    characters: Vec<Vec<u8>>,
    pairs: Vec<Pair>,
    has_row: Vec<bool>,
}

impl Bpe {
    /// `n_pieces` counts the characters too, which are all kept.
    pub fn new(n_pieces: usize) -> Self {
        Self { n_pieces, merges: None, has_row: None }
    }

    pub fn n_pieces(&self) -> usize {
        self.n_pieces
    }

    /// The same with its pieces, unless it has them already.
    pub fn learnt(&self, words: &Words, counts: &[u64]) -> Self {
        let learn = || bpe_learning::learn(words, counts, self.n_pieces).into();
        Self { merges: Some(self.merges.clone().unwrap_or_else(learn)), ..self.clone() }
    }

    /// Further training keeps the pieces of its start, whose words would otherwise change.
    pub(super) fn covering(&self, words: &Words) -> Self {
        let (Some(merges), None) = (&self.merges, &self.has_row) else { return self.clone() };
        let used: Vec<u32> = (0..words.len())
            .into_par_iter()
            .flat_map_iter(|id| merges.encode(words.get(id)))
            .collect();
        self.keeping(&used)
    }

    pub(super) fn keeping(&self, pieces: &[u32]) -> Self {
        let mut has_row = vec![false; self.merges.as_ref().map_or(0, |merges| merges.pieces.len())];
        pieces.iter().for_each(|&piece| has_row[piece as usize] = true);
        Self { has_row: Some(has_row.into()), ..self.clone() }
    }

    fn has_row(&self, piece: usize) -> bool {
        self.has_row.as_ref().is_none_or(|has_row| has_row[piece])
    }

    pub(super) fn for_each_unit(&self, word: &[u8], mut visit: impl FnMut(&[u8], u32)) {
        let Some(merges) = &self.merges else { return };
        let mut pending = merges.encode(word);
        pending.reverse();
        while let Some(piece) = pending.pop() {
            let spelling = merges.pieces.get(piece as usize);
            // A lone bracket says nothing, as with n-grams.
            if self.has_row(piece as usize) && spelling != "<" && spelling != ">" {
                visit(spelling, piece);
            } else if let Some(merged) = (piece as usize).checked_sub(merges.n_characters) {
                pending.extend(merges.parts[merged].iter().rev());
            }
        }
    }

    pub(super) fn bucket(&self, unit: &[u8]) -> Option<u32> {
        let piece = self.merges.as_ref()?.pieces.id(unit)?;
        self.has_row(piece).then_some(piece as u32)
    }

    pub(super) fn to_stored(&self) -> Stored {
        let merges = self.merges.clone().unwrap_or_default();
        Stored {
            n_pieces: self.n_pieces,
            characters: merges
                .pieces
                .iter()
                .take(merges.n_characters)
                .map(|piece| piece.to_vec())
                .collect(),
            pairs: merges.pairs.clone(),
            has_row: (0..merges.pieces.len()).map(|piece| self.has_row(piece)).collect(),
        }
    }

    pub(super) fn from_stored(
        Stored { n_pieces, characters, pairs, has_row }: Stored,
    ) -> Option<Self> {
        let mut merges = Merges::new(super::distinct_words(characters)?);
        for pair in pairs {
            let n_bytes = |piece: u32| {
                (merges.pieces.len() > piece as usize)
                    .then(|| merges.pieces.get(piece as usize).len())
            };
            let lengths = [n_bytes(pair[0])?, n_bytes(pair[1])?];
            if lengths.contains(&0) || lengths[0] + lengths[1] > 4 * STRETCH {
                return None;
            }
            merges.add(pair);
        }
        let is_whole = has_row.len() == merges.pieces.len();
        is_whole.then(|| Self {
            n_pieces,
            merges: Some(merges.into()),
            has_row: Some(has_row.into()),
        })
    }
}

impl PartialEq for Bpe {
    fn eq(&self, other: &Self) -> bool {
        self.n_pieces == other.n_pieces
    }
}

impl fmt::Debug for Bpe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} pieces of BPE", self.n_pieces)
    }
}

#[test]
fn the_commonest_pair_merges_first_and_pieces_without_a_row_are_split() {
    let words = Words::from_iter(["low", "lower", "newest", "widest"]);
    let units = |bpe: &Bpe, word: &str| {
        let mut units = Vec::new();
        bpe.for_each_unit(word.as_bytes(), |unit, _| units.push(unit.to_str_lossy().into_owned()));
        units.join(" ")
    };
    // After the 12 characters: es, t>, est> (9 times each), then <l, ow, <low (7 times each).
    let bpe = Bpe::new(18).learnt(&words, &[5, 2, 6, 3]);
    assert_eq!(
        ["lowest", "lost", "löw"].map(|word| units(&bpe, word)),
        ["<low est>", "<l o s t>", "<l w"]
    );
    assert_eq!(units(&bpe.covering(&words), "lowish"), "<low i");
}
