//! Finds a typed word in a vocabulary: as it is spelled, as the text was read, or in another case.

use std::borrow::Cow;
use std::sync::OnceLock;

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use crate::{TextRules, Words};

#[derive(Clone, Debug, PartialEq)]
pub enum Spelling<'a> {
    /// The id of the word that stands for it.
    Known(usize),
    /// The spelling to build it from.
    Unknown(Cow<'a, [u8]>),
}

pub struct Spellings<'a> {
    words: &'a Words,
    rules: &'a TextRules,
    fold_case: bool,
    /// Made once a word is not found as it is spelled.
    variants: OnceLock<Variants>,
}

/// The words that share a key.
struct Variants {
    keys: Words,
    /// By key, its first word; by word, the next one with the same key.
    first: Vec<usize>,
    next: Vec<Option<u32>>,
    has_capitals: bool,
}

/// Lower case keeps apart what upper case merges: ı and i, ß and ss.
fn key(word: &[u8], fold_case: bool) -> Cow<'_, [u8]> {
    match word.to_str() {
        Ok(text) if !text.is_ascii() && fold_case => {
            // The lower case of İ keeps a dot that i has already.
            let lower = text.to_lowercase().replace("i\u{307}", "i");
            lower.nfc().collect::<String>().into_bytes().into()
        }
        Ok(text) if !text.is_ascii() => text.nfc().collect::<String>().into_bytes().into(),
        _ if fold_case => word.to_ascii_lowercase().into(),
        _ => word.into(),
    }
}

impl Variants {
    fn new(words: &Words, fold_case: bool) -> Self {
        let (mut keys, mut first, mut next) =
            (Words::default(), Vec::new(), vec![None; words.len()]);
        for id in (0..words.len()).rev() {
            match first.get_mut(keys.insert(&key(words.get(id), fold_case))) {
                Some(first) => next[id] = Some(std::mem::replace(first, id) as u32),
                None => first.push(id),
            }
        }
        let has_capitals = words.iter().any(|word| word.chars().any(char::is_uppercase));
        Self { keys, first, next, has_capitals }
    }
}

impl<'a> Spellings<'a> {
    /// More frequent words come first in `words`.
    pub fn new(words: &'a Words, rules: &'a TextRules, fold_case: bool) -> Self {
        Self { words, rules, fold_case, variants: OnceLock::new() }
    }

    pub fn words(&self) -> &'a Words {
        self.words
    }

    pub fn rules(&self) -> &'a TextRules {
        self.rules
    }

    fn index(&self) -> &Variants {
        self.variants.get_or_init(|| Variants::new(self.words, self.fold_case))
    }

    /// The word with this id and all that differ from it only in case, most frequent first.
    pub fn variants_of(&self, id: usize) -> impl Iterator<Item = usize> {
        self.variants(self.words.get(id))
    }

    fn variants<'s>(&'s self, word: &[u8]) -> impl Iterator<Item = usize> + use<'s> {
        let Variants { keys, first, next, .. } = self.index();
        let first = keys.id(key(word, self.fold_case)).map(|key| first[key]);
        std::iter::successors(first, |&id| next[id].map(|next| next as usize))
    }

    /// The exact spelling wins, then the one that the text rules give, then the most frequent
    /// variant. Only the first `limit` words count.
    pub fn find<'w>(&self, typed: &'w [u8], limit: usize) -> Spelling<'w> {
        let exact = |word: &[u8]| self.words.id(word).filter(|&id| id < limit);
        if let Some(id) = exact(typed) {
            return Spelling::Known(id);
        }
        let word = self.rules.respell(typed);
        let variants = |word: &[u8]| self.variants(word).filter(|&id| id < limit);
        let in_same_case = |&id: &usize| key(self.words.get(id), false) == key(&word, false);
        let found = exact(&word)
            .or_else(|| variants(&word).find(in_same_case))
            .or_else(|| variants(&word).next())
            // In Turkish the lower case of I is ı.
            .or_else(|| variants(&word.replace("I", "ı")).next().filter(|_| self.fold_case));
        match found {
            Some(id) => Spelling::Known(id),
            // A model without capitals has no n-grams with them.
            None if self.fold_case && !self.index().has_capitals => {
                Spelling::Unknown(key(&word, true).into_owned().into())
            }
            None => Spelling::Unknown(word),
        }
    }

    /// The same among all words, or `None`.
    pub fn id(&self, typed: &[u8]) -> Option<usize> {
        self.find(typed, usize::MAX).id()
    }
}

impl Spelling<'_> {
    /// `words` are those that it was looked for in.
    pub fn word<'a>(&'a self, words: &'a Words) -> &'a [u8] {
        match self {
            Self::Known(id) => words.get(*id),
            Self::Unknown(word) => word,
        }
    }

    pub fn id(&self) -> Option<usize> {
        if let Self::Known(id) = self { Some(*id) } else { None }
    }
}
