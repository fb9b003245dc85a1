//! Character n-grams and their buckets, exactly as fastText finds them.

use std::ops::RangeInclusive;

use embed_core::{Error, Result};

/// Which n-grams a word has, and how many buckets they are hashed into.
#[derive(Clone, Debug, PartialEq)]
pub struct Ngrams {
    lengths: RangeInclusive<u32>,
    buckets: u32,
}

impl Ngrams {
    pub fn new(minn: u32, maxn: u32, buckets: u32) -> Result<Self> {
        if minn == 0 || minn > maxn || buckets == 0 {
            return Err(Error::Invalid(format!(
                "subwords need 1 <= minn <= maxn and a bucket, not minn {minn}, maxn {maxn} and {buckets} buckets"
            )));
        }
        Ok(Self { lengths: minn..=maxn, buckets })
    }

    pub fn lengths(&self) -> RangeInclusive<u32> {
        self.lengths.clone()
    }

    pub fn n_buckets(&self) -> u32 {
        self.buckets
    }

    /// The bucket of each n-gram of `<word>`, by start and then by length, repeats included.
    pub fn buckets(&self, word: &[u8]) -> Vec<u32> {
        let mut buckets = Vec::with_capacity(4 * word.len());
        if word == b"</s>" {
            // fastText's end-of-line token has no n-grams.
            return buckets;
        }
        let bracketed = [b"<", word, b">"].concat();
        let starts_character = |at: usize| bracketed.get(at).is_none_or(|byte| byte & 0xc0 != 0x80);
        for start in (0..bracketed.len()).filter(|&at| starts_character(at)) {
            let (mut hash, mut length) = (2_166_136_261u32, 0);
            for (at, &byte) in bracketed.iter().enumerate().skip(start) {
                // FNV-1a, but with fastText's sign extension of each byte.
                hash = (hash ^ byte as i8 as u32).wrapping_mul(16_777_619);
                if !starts_character(at + 1) {
                    continue;
                }
                length += 1;
                let is_lone_bracket = length == 1 && (start == 0 || at + 1 == bracketed.len());
                if self.lengths.contains(&length) && !is_lone_bracket {
                    buckets.push(hash % self.buckets);
                }
                if length == *self.lengths.end() {
                    break;
                }
            }
        }
        buckets
    }
}

impl Default for Ngrams {
    fn default() -> Self {
        Self { lengths: 3..=6, buckets: 2_000_000 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(word: &str, minn: u32, maxn: u32, expected: &[u32]) {
        assert_eq!(Ngrams::new(minn, maxn, 2_000_000).unwrap().buckets(word.as_bytes()), expected);
    }

    #[test]
    fn ascii_buckets_equal_fasttexts() {
        check("a", 3, 6, &[1087600]);
        check("a", 1, 2, &[1008750, 2220, 1614806]);
        check("a", 4, 6, &[]);
        check("cat", 3, 6, &[916747, 1988973, 1428137, 289031, 1127995, 351106]);
        check("where", 3, 3, &[167652, 420941, 1473420, 1529033, 867498]);
        check("aaaa", 3, 3, &[542365, 991330, 991330, 81963]);
        check("", 2, 3, &[446367]);
        check("</s>", 3, 6, &[]);
        assert_eq!(Ngrams::new(3, 6, 1000).unwrap().buckets(b"cat"), [747, 973, 137, 31, 995, 106]);
    }

    #[test]
    fn other_buckets_equal_fasttexts() {
        check("\u{e9}", 3, 6, &[806231]);
        check("e\u{301}", 3, 6, &[604793, 102469, 1990259]);
        check("na\u{ef}ve", 5, 5, &[878190, 832043, 1505331]);
        check("да", 3, 6, &[705111, 821707, 1132789]);
        check("日本語", 1, 2, &[1752687, 1514749, 387409, 1825417, 460575, 1408283, 1432255]);
        check("\u{1f600}", 3, 6, &[870420]);
        check("\u{1f44d}\u{1f3fd}", 3, 6, &[419533, 1999497, 1102991]);
        check("a\u{a0}b", 3, 3, &[1018860, 76628, 737307]);
    }
}
