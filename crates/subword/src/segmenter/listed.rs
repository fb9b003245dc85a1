//! Pieces that another tool, or a gold standard, gives for each word.

use std::fmt;
use std::sync::Arc;

use embed_core::Words;
use serde::{Deserialize, Serialize};

use super::{distinct_words, spelled_out};

#[derive(Default)]
struct List {
    words: Words,
    pieces: Words,
    /// By word.
    of_word: Vec<Vec<u32>>,
    hash: String,
}

/// It keeps the words that the text lacks too, so that they can be built from their pieces.
#[derive(Clone)]
pub struct Segmentation {
    list: Arc<List>,
    /// By piece, once there is a model.
    has_row: Option<Arc<[bool]>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    words: Vec<Vec<u8>>,
    pieces: Vec<Vec<u8>>,
    of_word: Vec<Vec<u32>>,
    has_row: Vec<bool>,
}

impl Segmentation {
    /// Each word with its pieces, which need not spell it. Of two entries for a word, the first stands.
    pub fn new<W: AsRef<[u8]>>(entries: impl IntoIterator<Item = (W, Vec<W>)>) -> Self {
        let mut list = List::default();
        for (word, pieces) in entries {
            if list.words.insert(word.as_ref()) == list.of_word.len() {
                let pieces = pieces.iter().map(|piece| list.pieces.insert(piece.as_ref()) as u32);
                list.of_word.push(pieces.collect());
            }
        }
        Self::of_list(list)
    }

    fn of_list(mut list: List) -> Self {
        let content = (spelled_out(&list.words), spelled_out(&list.pieces), &list.of_word);
        let bytes = postcard::to_vec(&content).expect("lists are plain values");
        list.hash = blake3::hash(&bytes).to_hex()[..16].into();
        Self { list: list.into(), has_row: None }
    }

    pub fn lists(&self, word: &[u8]) -> bool {
        self.list.words.id(word).is_some()
    }

    fn pieces(&self, word: &[u8]) -> &[u32] {
        self.list.words.id(word).map_or(&[], |id| &self.list.of_word[id])
    }

    pub(super) fn covering(&self, words: &Words) -> Self {
        let mut has_row = vec![false; self.list.pieces.len()];
        words
            .iter()
            .flat_map(|word| self.pieces(word))
            .for_each(|&piece| has_row[piece as usize] = true);
        Self { list: self.list.clone(), has_row: Some(has_row.into()) }
    }

    fn has_row(&self, piece: usize) -> bool {
        self.has_row.as_ref().is_none_or(|has_row| has_row[piece])
    }

    pub(super) fn for_each_unit(&self, word: &[u8], mut visit: impl FnMut(&[u8], u32)) {
        for &piece in self.pieces(word).iter().filter(|&&piece| self.has_row(piece as usize)) {
            visit(self.list.pieces.get(piece as usize), piece);
        }
    }

    pub(super) fn bucket(&self, unit: &[u8]) -> Option<u32> {
        self.list.pieces.id(unit).filter(|&piece| self.has_row(piece)).map(|piece| piece as u32)
    }

    pub(super) fn to_stored(&self) -> Stored {
        let List { words, pieces, of_word, .. } = &*self.list;
        let has_row = (0..pieces.len()).map(|piece| self.has_row(piece)).collect();
        Stored {
            words: spelled_out(words),
            pieces: spelled_out(pieces),
            of_word: of_word.clone(),
            has_row,
        }
    }

    pub(super) fn from_stored(Stored { words, pieces, of_word, has_row }: Stored) -> Option<Self> {
        let (words, pieces) = (distinct_words(words)?, distinct_words(pieces)?);
        let is_whole = (of_word.len(), has_row.len()) == (words.len(), pieces.len())
            && of_word.iter().flatten().all(|&piece| (piece as usize) < pieces.len());
        let list = is_whole.then_some(List { words, pieces, of_word, hash: String::new() })?;
        Some(Self { has_row: Some(has_row.into()), ..Self::of_list(list) })
    }
}

impl PartialEq for Segmentation {
    fn eq(&self, other: &Self) -> bool {
        self.list.hash == other.list.hash
    }
}

impl fmt::Debug for Segmentation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the listed pieces of {} words (list {})", self.list.words.len(), self.list.hash)
    }
}
