//! How a run of bytes between ASCII separators becomes words.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tokenizer {
    /// Split at Unicode white space, trim punctuation from the ends, normalise to NFC.
    #[default]
    Words,
    /// Tokens as they stand, split as fastText does.
    Whitespace,
}

/// The bytes at which fastText splits.
pub(super) fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r' | 0)
}

fn is_punctuation(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_punctuation();
    }
    c.general_category_group() == GeneralCategoryGroup::Punctuation
        || c.general_category() == GeneralCategory::Format
}

impl Tokenizer {
    pub(super) fn split(self, raw: &[u8], lowercase: bool, mut emit: impl FnMut(&[u8])) {
        let mut respell = |word: &[u8]| {
            if word.is_ascii() && !(lowercase && word.iter().any(u8::is_ascii_uppercase)) {
                return emit(word);
            }
            let mut spelled = Vec::with_capacity(word.len());
            for chunk in <[u8]>::utf8_chunks(word) {
                let mut text =
                    if lowercase { chunk.valid().to_lowercase() } else { chunk.valid().to_owned() };
                if self == Self::Words {
                    text = text.nfc().collect();
                }
                spelled.extend(text.as_bytes().iter().chain(chunk.invalid()));
            }
            emit(&spelled);
        };
        if self == Self::Whitespace || raw.iter().all(u8::is_ascii_alphanumeric) {
            return respell(raw);
        }
        let words =
            raw.fields_with(char::is_whitespace).map(|field| field.trim_with(is_punctuation));
        words.filter(|word| !word.is_empty()).for_each(respell);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(tokenizer: Tokenizer, lowercase: bool, raw: &[u8], expected: &[&[u8]]) {
        let mut words = Vec::new();
        tokenizer.split(raw, lowercase, |word| words.push(word.to_vec()));
        assert_eq!(words, expected);
    }

    #[test]
    fn words_are_trimmed_split_and_composed() {
        check(Tokenizer::Words, false, "„Don't!“".as_bytes(), &[b"Don't"]);
        check(Tokenizer::Words, false, "a,\u{a0}b".as_bytes(), &[b"a", b"b"]);
        check(Tokenizer::Words, true, "E\u{301}TE\u{301}".as_bytes(), &["été".as_bytes()]);
        check(Tokenizer::Words, false, "—".as_bytes(), &[]);
    }

    #[test]
    fn whitespace_leaves_tokens_alone() {
        check(
            Tokenizer::Whitespace,
            false,
            "(e\u{301}\u{a0}b)".as_bytes(),
            &["(e\u{301}\u{a0}b)".as_bytes()],
        );
    }

    #[test]
    fn bytes_that_are_not_utf8_survive() {
        check(Tokenizer::Words, true, b"X\xfe.", &[b"x\xfe"]);
    }
}
