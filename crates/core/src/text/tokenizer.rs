//! How a run of bytes between ASCII separators becomes words.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tokenizer {
    /// Split at Unicode white space, trim sentence punctuation from the ends, normalise to NFC.
    #[default]
    Words,
    /// The same, but trim all punctuation and ASCII symbols, so that `C++` is `C`.
    Bare,
    /// Tokens as they stand, split as fastText does.
    Whitespace,
}

/// The bytes at which fastText splits.
pub(crate) fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r' | 0)
}

fn is_punctuation(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_punctuation();
    }
    c.general_category_group() == GeneralCategoryGroup::Punctuation
        || c.general_category() == GeneralCategory::Format
}

/// At the end of a word, these make it another word.
fn is_part_of_word(c: char) -> bool {
    "#$%&@+=^~_‰′″\u{200c}\u{200d}".contains(c)
}

/// The word within `field`, which is empty if there is only punctuation.
fn without_sentence_punctuation(field: &[u8]) -> &[u8] {
    let bare = field.trim_with(is_punctuation);
    if bare.is_empty() {
        return bare;
    }
    let is_trimmed = |c: char| is_punctuation(c) && !is_part_of_word(c);
    let mut start = field.len() - field.trim_start_with(is_trimmed).len();
    let mut end = field.trim_end_with(is_trimmed).len();

    // One mark in front can belong to the word, as in `.5`, `.NET` and `-5`; several never do.
    let mut keep = |mark: &str, is_next: fn(&u8) -> bool| {
        let before = field[..start].strip_suffix(mark.as_bytes());
        if before.is_some_and(|before| !before.ends_with_str(mark)) && is_next(&field[start]) {
            start -= mark.len();
        }
    };
    keep(".", u8::is_ascii_alphanumeric);
    for minus in ["-", "–"] {
        keep(minus, |next| next.is_ascii_digit() || b".$".contains(next));
    }
    // So do angle brackets on both sides, as in `<unk>` and `</s>`.
    let opening = [&b"<"[..], b"</"].into_iter().find(|mark| field[..start].ends_with(mark));
    if let Some(opening) = opening
        && field[end..].starts_with(b">")
    {
        (start, end) = (start - opening.len(), end + 1);
    }
    &field[start..end]
}

/// A quick check, which most words pass, that neither lower-casing nor NFC changes a word.
fn is_spelled_already(word: &str, lowercase: bool) -> bool {
    is_nfc_quick(word.chars()) == IsNormalized::Yes
        && (!lowercase || word.chars().all(|c| c.is_lowercase() || c.is_ascii_digit()))
}

impl Tokenizer {
    pub(crate) fn split(self, raw: &[u8], lowercase: bool, mut emit: impl FnMut(&[u8])) {
        let mut respell = |word: &[u8]| {
            if word.is_ascii() && !(lowercase && word.iter().any(u8::is_ascii_uppercase)) {
                return emit(word);
            }
            if str::from_utf8(word).is_ok_and(|word| is_spelled_already(word, lowercase)) {
                return emit(word);
            }
            let mut spelled = Vec::with_capacity(word.len());
            for chunk in <[u8]>::utf8_chunks(word) {
                let mut text =
                    if lowercase { chunk.valid().to_lowercase() } else { chunk.valid().to_owned() };
                if self != Self::Whitespace {
                    text = text.nfc().collect();
                }
                spelled.extend(text.as_bytes().iter().chain(chunk.invalid()));
            }
            emit(&spelled);
        };
        if self == Self::Whitespace || raw.iter().all(u8::is_ascii_alphanumeric) {
            return respell(raw);
        }
        let words = raw.fields_with(char::is_whitespace).map(|field| match self {
            Self::Bare => field.trim_with(is_punctuation),
            Self::Words | Self::Whitespace => without_sentence_punctuation(field),
        });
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
    fn what_makes_another_word_stays() {
        let kept = "C++ C# C $5 5% -5 -.5 5 .NET #rust @rust <unk> </s> __init__ അവന്\u{200d}";
        for word in kept.split(' ') {
            check(Tokenizer::Words, false, word.as_bytes(), &[word.as_bytes()]);
            check(Tokenizer::Words, false, format!("(“{word}”),").as_bytes(), &[word.as_bytes()]);
        }
        for raw in ["„radio”,", "...radio", "--radio", "-radio", ">radio", "*radio*", "{radio}"]
        {
            check(Tokenizer::Words, false, raw.as_bytes(), &[b"radio"]);
        }
        check(Tokenizer::Words, false, b"==", &[]);
        check(Tokenizer::Bare, false, b"C++", &[b"C"]);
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
    fn no_character_that_passes_the_quick_check_would_change() {
        for word in ('\0'..=char::MAX).map(String::from).filter(|c| is_spelled_already(c, true)) {
            assert_eq!(word.to_lowercase().nfc().collect::<String>(), word);
        }
    }

    #[test]
    fn bytes_that_are_not_utf8_survive() {
        check(Tokenizer::Words, true, b"X\xfe.", &[b"x\xfe"]);
    }
}
