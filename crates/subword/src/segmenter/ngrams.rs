//! Character n-grams and their buckets, exactly as fastText finds them.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use embed_core::random::Key;
use embed_core::{Error, Result, Words};
use rayon::prelude::*;

const LONGEST: u32 = 127;

/// Which n-grams a word has, and how they find their buckets.
#[derive(Clone)]
pub struct Ngrams {
    /// Bit n is set if n-grams of n characters count.
    lengths: u128,
    buckets: u32,
    /// In place of hashing: a bucket for each n-gram of the vocabulary, and none for any other.
    table: Option<Arc<Words>>,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Stored {
    lengths: Vec<u32>,
    buckets: u32,
    table: Option<Vec<Vec<u8>>>,
}

impl Ngrams {
    pub fn new(minn: u32, maxn: u32, buckets: u32) -> Result<Self> {
        if minn == 0 || minn > maxn || buckets == 0 {
            return Err(Error::Invalid(format!(
                "subwords need 1 <= minn <= maxn and a bucket, not minn {minn}, maxn {maxn} and {buckets} buckets"
            )));
        }
        Self::of_lengths(
            &(minn..=maxn.min(minn.saturating_add(LONGEST))).collect::<Vec<_>>(),
            buckets,
        )
    }

    pub fn of_lengths(lengths: &[u32], buckets: u32) -> Result<Self> {
        if lengths.is_empty()
            || buckets == 0
            || !lengths.iter().all(|length| (1..=LONGEST).contains(length))
        {
            return Err(Error::Invalid(format!(
                "subwords need a bucket, and n-grams of 1 to {LONGEST} characters"
            )));
        }
        Ok(Self {
            lengths: lengths.iter().fold(0, |set, length| set | 1 << length),
            buckets,
            table: None,
        })
    }

    /// The same lengths, with a collision-free table that training fills from its vocabulary.
    pub fn without_hashing(self) -> Self {
        Self { table: Some(Arc::default()), ..self }
    }

    /// The same lengths, hashed into this many buckets.
    pub(crate) fn hashed_into(&self, buckets: u32) -> Self {
        Self { lengths: self.lengths, buckets, table: None }
    }

    /// Fills the table, if there is one.
    pub(crate) fn covering<'a>(&self, words: impl Iterator<Item = &'a bstr::BStr>) -> Self {
        Self { table: self.table.as_ref().map(|_| Arc::new(self.distinct(words))), ..self.clone() }
    }

    fn distinct<'a>(&self, words: impl Iterator<Item = &'a bstr::BStr>) -> Words {
        let mut ngrams = Words::default();
        words.for_each(|word| self.for_each(word, |ngram| _ = ngrams.insert(ngram)));
        ngrams
    }

    pub fn is_hashed(&self) -> bool {
        self.table.is_none()
    }

    /// From the shortest to the longest.
    pub fn lengths(&self) -> RangeInclusive<u32> {
        self.lengths.trailing_zeros()..=self.lengths.ilog2()
    }

    /// The lengths, if they are not all of [`Self::lengths`].
    pub fn listed_lengths(&self) -> Option<Vec<u32>> {
        let listed: Vec<u32> =
            self.lengths().filter(|length| self.lengths >> length & 1 == 1).collect();
        (listed.len() < self.lengths().count()).then_some(listed)
    }

    /// The number that hashing spreads n-grams over.
    pub fn n_buckets(&self) -> u32 {
        self.buckets
    }

    /// The bucket of each n-gram of `<word>`, by start and then by length, repeats included.
    pub fn buckets(&self, word: &[u8]) -> Vec<u32> {
        let mut buckets = Vec::with_capacity(4 * word.len());
        self.for_each_unit(word, |_, bucket| buckets.push(bucket));
        buckets
    }

    pub(super) fn for_each_unit(&self, word: &[u8], mut visit: impl FnMut(&[u8], u32)) {
        self.for_each(word, |ngram| {
            if let Some(bucket) = self.bucket(ngram) {
                visit(ngram, bucket)
            }
        });
    }

    /// Whether it has one of the lengths.
    pub(super) fn could_have(&self, ngram: &[u8]) -> bool {
        let length = ngram.iter().filter(|&byte| byte & 0xc0 != 0x80).count();
        length <= LONGEST as usize && self.lengths >> length & 1 == 1
    }

    pub(super) fn keeping(&self, buckets: &[u32]) -> (Self, Vec<u32>) {
        let Some(table) = &self.table else { return (self.clone(), buckets.to_vec()) };
        let kept: Words = buckets.iter().map(|&bucket| table.get(bucket as usize)).collect();
        (Self { table: Some(kept.into()), ..self.clone() }, (0..buckets.len() as u32).collect())
    }

    pub(super) fn to_stored(&self) -> Stored {
        let lengths = self.listed_lengths().unwrap_or_else(|| self.lengths().collect());
        Stored {
            lengths,
            buckets: self.buckets,
            table: self.table.as_deref().map(super::spelled_out),
        }
    }

    pub(super) fn from_stored(Stored { lengths, buckets, table }: Stored) -> Option<Self> {
        let table = match table {
            Some(table) => Some(super::distinct_words(table)?.into()),
            None => None,
        };
        Some(Self { table, ..Self::of_lengths(&lengths, buckets).ok()? })
    }

    /// The share of the words' distinct n-grams that share their bucket with another.
    pub fn collision_rate(&self, words: &Words) -> f64 {
        // Hashes stand for the n-grams, whose bytes would outweigh the model.
        let mut ngrams: Vec<u64> = Vec::new();
        ngrams.par_extend((0..words.len()).into_par_iter().flat_map_iter(|id| {
            let mut own = Vec::with_capacity(4 * words.get(id).len());
            self.for_each_unit(words.get(id), |ngram, bucket| {
                let hash = Key::new(0, "").with_bytes(ngram).bits() as u32;
                own.push(u64::from(bucket) << 32 | u64::from(hash));
            });
            own
        }));
        ngrams.par_sort_unstable();
        ngrams.dedup();
        let sharers = ngrams.chunk_by(|a, b| a >> 32 == b >> 32).map(<[_]>::len);
        sharers.filter(|&count| count > 1).sum::<usize>() as f64 / ngrams.len().max(1) as f64
    }

    pub(super) fn bucket(&self, ngram: &[u8]) -> Option<u32> {
        match &self.table {
            Some(table) => table.id(ngram).map(|id| id as u32),
            // FNV-1a, but with fastText's sign extension of each byte.
            None => Some(
                ngram.iter().fold(2_166_136_261u32, |hash, &byte| {
                    (hash ^ byte as i8 as u32).wrapping_mul(16_777_619)
                }) % self.buckets,
            ),
        }
    }

    fn for_each(&self, word: &[u8], mut visit: impl FnMut(&[u8])) {
        if word == b"</s>" {
            // fastText's end-of-line token has no n-grams.
            return;
        }
        let bracketed = [b"<", word, b">"].concat();
        let starts_character =
            |at: &usize| bracketed.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
        for start in (0..bracketed.len()).filter(starts_character) {
            for (length, end) in (1..=self.lengths.ilog2())
                .zip((start + 1..=bracketed.len()).filter(starts_character))
            {
                let is_lone_bracket = length == 1 && (start == 0 || end == bracketed.len());
                if self.lengths >> length & 1 == 1 && !is_lone_bracket {
                    visit(&bracketed[start..end]);
                }
            }
        }
    }
}

impl Default for Ngrams {
    fn default() -> Self {
        Self::new(3, 6, 2_000_000).expect("these are valid")
    }
}

/// Equal if they follow the same rule, whatever their tables hold.
impl PartialEq for Ngrams {
    fn eq(&self, other: &Self) -> bool {
        (self.lengths, self.is_hashed()) == (other.lengths, other.is_hashed())
            && (self.buckets == other.buckets || !self.is_hashed())
    }
}

impl fmt::Debug for Ngrams {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.listed_lengths() {
            Some(lengths) => write!(f, "n-grams of {lengths:?} characters"),
            None => write!(
                f,
                "n-grams of {} to {} characters",
                self.lengths().start(),
                self.lengths().end()
            ),
        }?;
        if self.is_hashed() {
            write!(f, " in {} buckets", self.buckets)
        } else {
            write!(f, " without hashing")
        }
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
    fn listed_lengths_and_collisions_are_counted_as_defined() {
        assert_eq!(Ngrams::of_lengths(&[5, 3], 1000).unwrap().buckets(b"cat"), [747, 137, 31, 106]);
        let rate = |buckets| {
            Ngrams::new(3, 3, buckets).unwrap().collision_rate(&Words::from_iter(["cat", "cats"]))
        };
        assert_eq!([rate(1), rate(2_000_000)], [1.0, 0.0]);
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
