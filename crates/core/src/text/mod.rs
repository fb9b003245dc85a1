//! How text becomes words, the same in training and in every query.

mod mean;
mod spellings;
mod tokenizer;

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Words, files};
pub use spellings::{Spelling, Spellings};
pub use tokenizer::Tokenizer;
pub(crate) use tokenizer::is_separator;

/// Stands between the words of a phrase.
pub(crate) const JOINER: u8 = b'_';

/// The first `len` bytes of `text` and their number, if those are under 16 and `text` has 16.
#[inline(always)]
pub(crate) fn short_key(text: &[u8], len: usize) -> Option<[u32; 4]> {
    let bytes = text.first_chunk().filter(|_| len < 16)?;
    let own_bytes = u128::from_le_bytes(*bytes) & ((1 << (8 * len)) - 1);
    Some(bytemuck::cast(own_bytes | (len as u128) << 120))
}

/// Models store these, so a new field needs a default that keeps older models as they were.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TextRules {
    pub tokenizer: Tokenizer,
    pub lowercase: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) phrases: Vec<Pairs>,
}

/// The pairs that one pass joins, each as two words and a space.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub(crate) struct Pairs(pub Arc<Words>);

impl From<Vec<String>> for Pairs {
    fn from(pairs: Vec<String>) -> Self {
        Self(Arc::new(pairs.into_iter().collect()))
    }
}

impl From<Pairs> for Vec<String> {
    fn from(pairs: Pairs) -> Self {
        pairs.0.iter().map(ToString::to_string).collect()
    }
}

impl PartialEq for Pairs {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().eq(other.0.iter())
    }
}

impl Pairs {
    /// From left to right, and no word twice.
    fn join(&self, words: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let (mut joined, mut words) = (Vec::new(), words.into_iter().peekable());
        while let Some(mut word) = words.next() {
            let is_second = |next: &Vec<u8>| self.0.id([&word[..], next].join(&b' ')).is_some();
            if let Some(second) = words.next_if(is_second) {
                word.push(JOINER);
                word.extend(second);
            }
            joined.push(word);
        }
        joined
    }
}

impl TextRules {
    /// For a model of another tool: tokens as they stand, split as fastText does.
    pub const VERBATIM: Self = Self::new(Tokenizer::Whitespace, false);

    pub const fn new(tokenizer: Tokenizer, lowercase: bool) -> Self {
        Self { tokenizer, lowercase, phrases: Vec::new() }
    }

    /// The pairs that each pass joins, as two words and a space.
    pub fn phrases(&self) -> impl Iterator<Item = &Words> {
        self.phrases.iter().map(|pairs| &*pairs.0)
    }

    fn for_each_token(&self, text: &[u8], mut emit: impl FnMut(&[u8])) {
        let raw_tokens = text.split(|&byte| is_separator(byte)).filter(|raw| !raw.is_empty());
        raw_tokens.for_each(|raw| self.tokenizer.split(raw, self.lowercase, &mut emit));
    }

    /// Calls `emit` with each word that the training would have found in `text`.
    pub fn for_each_word(&self, text: &[u8], mut emit: impl FnMut(&[u8])) {
        if self.phrases.is_empty() {
            return self.for_each_token(text, emit);
        }
        for line in files::lines(text) {
            let mut words = Vec::new();
            self.for_each_token(line, |word| words.push(word.to_vec()));
            for pairs in &self.phrases {
                words = pairs.join(words);
            }
            words.iter().for_each(|word| emit(word));
        }
    }

    /// The one word that these rules make of `typed`. If they make none or several, `typed` itself.
    pub fn respell<'a>(&self, typed: &'a [u8]) -> Cow<'a, [u8]> {
        let mut words = Vec::new();
        self.for_each_word(typed, |word| words.push(word.to_vec()));
        if words.len() == 1 { words.remove(0).into() } else { typed.into() }
    }
}
