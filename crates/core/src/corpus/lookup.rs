//! Finds the tokens of a part of a text among those that are known. It changes nothing, so the
//! parts of a text are looked up side by side.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};
use hashbrown::HashMap;

use super::TextSettings;
use crate::Words;
use crate::text::{is_separator, short_key};

/// Lets the scan and the short keys read whole words past the end of the text.
pub(super) const PADDING: [u8; 64] = [b'x'; 64];

/// Marks that stand among the ids of words.
pub(super) const NO_WORD: u32 = u32::MAX;
pub(super) const UNKNOWN: u32 = u32::MAX - 1;
pub(super) const LINE_END: u32 = u32::MAX - 2;

/// The words so far. The tokenizer sees each distinct short token only once.
pub(super) struct Known<'a> {
    settings: &'a TextSettings,
    /// The word of each raw token of up to 15 bytes, keyed by those bytes and their number.
    short: HashMap<[u32; 4], u32>,
    pub words: Words,
}

#[derive(Default)]
pub(super) struct Found {
    /// Ids and marks, in the order of the text.
    pub marks: Vec<u32>,
    /// Where each token that is marked [`UNKNOWN`] stands in the text.
    pub unknown: Vec<Range<usize>>,
}

impl<'a> Known<'a> {
    pub fn new(settings: &'a TextSettings) -> Self {
        Self { settings, short: HashMap::new(), words: Words::default() }
    }

    /// `part` of the padded text starts after a separator, and ends with one.
    #[inline(always)]
    pub fn look_up<S: Simd>(&self, simd: S, padded: &[u8], part: Range<usize>, found: &mut Found) {
        found.marks.clear();
        found.unknown.clear();
        let mut start = part.start;
        for first in part.clone().step_by(64) {
            let block = padded[first..].first_chunk().expect("the text is padded");
            let mut candidates = u8x64::load_array_ref(simd, block).simd_le(b' ').to_bitmask();
            candidates &= u64::MAX >> 64usize.saturating_sub(part.end - first);
            while candidates != 0 {
                let end = first + candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                let byte = padded[end];
                if byte != b' ' && !is_separator(byte) {
                    continue;
                }
                if end > start {
                    self.look_up_token(padded, start..end, found);
                }
                if byte == b'\r' || (byte == b'\n' && !padded[..end].ends_with(b"\r")) {
                    found.marks.push(LINE_END);
                }
                start = end + 1;
            }
        }
    }

    #[inline(always)]
    fn look_up_token(&self, padded: &[u8], token: Range<usize>, found: &mut Found) {
        let id = match short_key(&padded[token.start..], token.len()) {
            Some(key) => self.short.get(&key).copied(),
            None => self.only_word_of(&padded[token.clone()]),
        };
        found.marks.push(id.unwrap_or(UNKNOWN));
        if id.is_none() {
            found.unknown.push(token);
        }
    }

    /// `None` unless the token is one known word.
    #[inline(never)]
    fn only_word_of(&self, raw: &[u8]) -> Option<u32> {
        let (mut id, mut n_words) = (None, 0);
        self.settings.tokenizer.split(raw, self.settings.lowercase, |word| {
            id = self.words.id(word);
            n_words += 1;
        });
        id.filter(|_| n_words == 1).map(|id| id as u32)
    }

    /// Adds the ids of a token's words to `ids`, and numbers those that are new.
    pub fn learn(&mut self, padded: &[u8], token: Range<usize>, ids: &mut Vec<u32>) {
        let key = short_key(&padded[token.start..], token.len());
        // It may have been learnt since it was looked up.
        if let Some(&id) = key.and_then(|key| self.short.get(&key)) {
            return ids.extend((id != NO_WORD).then_some(id));
        }
        let (before, TextSettings { tokenizer, lowercase, .. }) = (ids.len(), self.settings);
        tokenizer
            .split(&padded[token], *lowercase, |word| ids.push(self.words.insert(word) as u32));
        match (key, &ids[before..]) {
            (Some(key), []) => self.short.insert(key, NO_WORD),
            (Some(key), &[id]) => self.short.insert(key, id),
            _ => None,
        };
    }
}
