//! Words and their counts. A word is bytes, so text that is not UTF-8 neither breaks nor merges.

use std::hash::BuildHasher;

use bstr::BStr;
use hashbrown::{DefaultHashBuilder, HashTable};

/// Distinct words, numbered in order of insertion.
#[derive(Clone, Debug, Default)]
pub struct Words {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    index: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

fn word_at<'a>(bytes: &'a [u8], ends: &[usize], id: usize) -> &'a [u8] {
    &bytes[id.checked_sub(1).map_or(0, |before| ends[before])..ends[id]]
}

impl Words {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, id: usize) -> &BStr {
        word_at(&self.bytes, &self.ends, id).into()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &BStr> {
        (0..self.len()).map(|id| self.get(id))
    }

    pub fn id(&self, word: impl AsRef<[u8]>) -> Option<usize> {
        let word = word.as_ref();
        let found =
            self.index.find(self.hasher.hash_one(word), |&id| self.get(id as usize) == word);
        found.map(|&id| id as usize)
    }

    /// Builds a larger index from the words in their order. The table's own growth would read
    /// them at random, which takes several times as long.
    fn make_room(&mut self, n_words: usize) {
        let hash = |&id: &u32| self.hasher.hash_one(word_at(&self.bytes, &self.ends, id as usize));
        let mut index = HashTable::with_capacity(n_words);
        (0..self.len() as u32).for_each(|id| _ = index.insert_unique(hash(&id), id, hash));
        self.index = index;
    }

    /// The id of `word`, which is added if it is new.
    pub fn insert(&mut self, word: &[u8]) -> usize {
        if self.len() == self.index.capacity() {
            self.make_room(2 * self.len());
        }
        let Self { bytes, ends, index, hasher } = self;
        let stored = |id: &u32| word_at(bytes, ends, *id as usize);
        let entry = index.entry(
            hasher.hash_one(word),
            |id| stored(id) == word,
            |id| hasher.hash_one(stored(id)),
        );
        let id = *entry.or_insert(ends.len() as u32).get() as usize;
        if id == ends.len() {
            bytes.extend_from_slice(word);
            ends.push(bytes.len());
        }
        id
    }
}

impl<W: AsRef<[u8]>> FromIterator<W> for Words {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Self {
        let mut all = Self::default();
        for word in words {
            all.insert(word.as_ref());
        }
        all
    }
}

/// The words that are trained, by falling count and then by their bytes.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    pub(crate) words: Words,
    pub(crate) counts: Vec<u64>,
}

impl Vocabulary {
    /// Words in the caller's own order, each with a count of at least 1.
    pub fn new(words: Words, counts: Vec<u64>) -> crate::Result<Self> {
        if words.len() < 2 || counts.len() != words.len() || counts.contains(&0) {
            return Err(crate::Error::Invalid(
                "training needs two words, and the count of each".into(),
            ));
        }
        Ok(Self { words, counts })
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn words(&self) -> &Words {
        &self.words
    }

    pub fn counts(&self) -> &[u64] {
        &self.counts
    }
}
