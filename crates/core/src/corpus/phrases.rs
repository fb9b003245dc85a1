//! Joins the pairs of words that occur together far more often than by chance.
//!
//! Counts go by spelling, as in gensim's `Phrases`: `new_york city` and `new york_city` are one
//! phrase, and so is a word that was `new_york_city` already.

use std::path::Path;

use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::stream::StreamWriter;
use super::{BOUNDARY, Corpus};
use crate::text::{JOINER, Pairs};
use crate::{Result, Words};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PhraseScore {
    /// That of Mikolov et al. 2013, scaled by the number of distinct words and pairs.
    #[default]
    Word2vec,
    /// Normalised pointwise mutual information (Bouma 2009), which is at most 1.
    Npmi,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhraseSettings {
    /// Each pass can double the length of a phrase.
    pub passes: usize,
    pub score: PhraseScore,
    /// A pair is joined if it scores more; by default 10, or 0.5 under NPMI.
    pub threshold: Option<f64>,
    pub min_count: u64,
}

impl Default for PhraseSettings {
    fn default() -> Self {
        Self { passes: 0, score: PhraseScore::Word2vec, threshold: None, min_count: 5 }
    }
}

type Pair = u64;

fn pair(first: u32, second: u32) -> Pair {
    u64::from(first) << 32 | u64::from(second)
}

fn parts(pair: Pair) -> [usize; 2] {
    [(pair >> 32) as usize, pair as u32 as usize]
}

/// A count for each pair, in parts that are filled side by side and each fit a cache.
struct PairCounts(Vec<HashMap<Pair, u64>>);

impl PairCounts {
    const PARTS: usize = 256;

    fn part_of(pair: Pair) -> usize {
        (pair.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
    }

    fn new(corpus: &Corpus) -> Result<Self> {
        let mut counts = vec![HashMap::new(); Self::PARTS];
        let (mut waiting, mut last) = (vec![Vec::new(); Self::PARTS], BOUNDARY);
        for ids in corpus.stream.in_parts() {
            for id in ids? {
                if last != BOUNDARY && id != BOUNDARY {
                    waiting[Self::part_of(pair(last, id))].push(pair(last, id));
                }
                last = id;
            }
            counts.par_iter_mut().zip(&mut waiting).for_each(|(counts, pairs)| {
                pairs.drain(..).for_each(|pair| *counts.entry(pair).or_default() += 1);
            });
        }
        Ok(Self(counts))
    }

    fn get(&self, pair: Pair) -> u64 {
        self.0[Self::part_of(pair)].get(&pair).copied().unwrap_or(0)
    }

    fn all(&self) -> impl ParallelIterator<Item = (Pair, u64)> {
        self.0.par_iter().flat_map_iter(|part| part.iter().map(|(&pair, &count)| (pair, count)))
    }
}

/// The counts of one pass.
struct Counts<'a> {
    corpus: &'a Corpus,
    pairs: PairCounts,
    /// For each word, whether it holds the joiner, so that another pair may spell the same.
    is_joined: Vec<bool>,
}

impl Counts<'_> {
    /// Each pair that the text has and that spells `phrase`, with its count.
    fn pairs_of<'s>(&'s self, phrase: &'s [u8]) -> impl Iterator<Item = (Pair, u64)> {
        memchr::memchr_iter(JOINER, phrase).filter_map(|at| {
            let words = &self.corpus.words;
            let pair = pair(words.id(&phrase[..at])? as u32, words.id(&phrase[at + 1..])? as u32);
            Some((pair, self.pairs.get(pair))).filter(|&(_, count)| count > 0)
        })
    }

    /// The pairs and words whose spelling others share, with the count of them all; and by how
    /// many the distinct spellings are fewer for it.
    fn shared_spellings(&self) -> (HashMap<Pair, u64>, HashMap<usize, u64>, usize) {
        let Corpus { words, counts, .. } = self.corpus;
        let is_shared = |phrase: &Vec<u8>| self.pairs_of(phrase).nth(1).is_some();
        let of_pairs =
            self.pairs.all().filter(|&(pair, _)| parts(pair).iter().any(|&id| self.is_joined[id]));
        let mut shared: Vec<Vec<u8>> =
            of_pairs.map(|(pair, _)| spelling(words, pair, JOINER)).filter(is_shared).collect();
        shared.extend(
            (0..words.len()).filter(|&id| self.is_joined[id]).map(|id| words.get(id).to_vec()),
        );

        let (mut of_pairs, mut of_words, mut n_fewer) = (HashMap::new(), HashMap::new(), 0);
        for phrase in shared.into_iter().collect::<HashSet<_>>() {
            let word = words.id(&phrase).filter(|&id| counts[id] > 0);
            let pairs: Vec<(Pair, u64)> = self.pairs_of(&phrase).collect();
            let total =
                word.map_or(0, |id| counts[id]) + pairs.iter().map(|pair| pair.1).sum::<u64>();
            n_fewer += (pairs.len() + usize::from(word.is_some())).saturating_sub(1);
            of_pairs.extend(pairs.into_iter().map(|(pair, _)| (pair, total)));
            of_words.extend(word.map(|id| (id, total)));
        }
        (of_pairs, of_words, n_fewer)
    }

    /// The pairs to join, in order of their words' ids.
    fn chosen(&self, settings: &PhraseSettings) -> Vec<Pair> {
        let Corpus { words, counts, .. } = self.corpus;
        let (of_pairs, of_words, n_fewer) = self.shared_spellings();
        let n_pairs: usize = self.pairs.0.iter().map(HashMap::len).sum();
        let n_distinct = counts.iter().filter(|&&count| count > 0).count() + n_pairs - n_fewer;
        let (n_tokens, least) = (self.corpus.n_tokens() as f64, settings.min_count);
        let is_phrase = |&(pair, count): &(Pair, u64)| {
            let count = of_pairs.get(&pair).copied().unwrap_or(count);
            if count < least {
                return false;
            }
            let [first, second] =
                parts(pair).map(|id| of_words.get(&id).copied().unwrap_or(counts[id]) as f64);
            let (score, usual) = match settings.score {
                PhraseScore::Word2vec => {
                    ((count - least) as f64 / (first * second) * n_distinct as f64, 10.0)
                }
                PhraseScore::Npmi => {
                    let [first, second, both] =
                        [first, second, count as f64].map(|count| count / n_tokens);
                    (libm::log(both / (first * second)) / -libm::log(both), 0.5)
                }
            };
            // Models store their phrases as text.
            score > settings.threshold.unwrap_or(usual)
                && parts(pair).iter().all(|&id| words.get(id).is_utf8())
        };
        let mut chosen: Vec<Pair> =
            self.pairs.all().filter(is_phrase).map(|(pair, _)| pair).collect();
        chosen.sort_unstable();
        chosen
    }
}

fn spelling(words: &Words, pair: Pair, between: u8) -> Vec<u8> {
    parts(pair).map(|id| &**words.get(id)).join(&between)
}

impl Corpus {
    /// One pass: from left to right, and no word twice.
    pub(super) fn join_phrases(&mut self, scratch: &Path) -> Result<()> {
        let is_joined = self.words.iter().map(|word| word.contains(&JOINER)).collect();
        let chosen = Counts { corpus: self, pairs: PairCounts::new(self)?, is_joined }
            .chosen(&self.settings.phrases);
        let spelled =
            chosen.iter().map(|&pair| spelling(&self.words, pair, b' ')).collect::<Words>();
        self.rules.phrases.push(Pairs(spelled.into()));

        let mut phrase_ids = HashMap::new();
        for pair in chosen {
            let phrase = spelling(&self.words, pair, JOINER);
            phrase_ids.insert(pair, self.words.insert(&phrase) as u32);
        }
        self.counts.resize(self.words.len(), 0);
        let (mut stream, mut waiting) = (StreamWriter::new(scratch)?, None);
        for ids in self.stream.in_parts() {
            let mut joined = Vec::new();
            for id in ids? {
                let Some(first) = waiting.replace(id) else { continue };
                let Some(&phrase) = phrase_ids.get(&pair(first, id)) else {
                    joined.push(first);
                    continue;
                };
                self.counts[first as usize] -= 1;
                self.counts[id as usize] -= 1;
                self.counts[phrase as usize] += 1;
                joined.push(phrase);
                waiting = None;
            }
            stream.write(&joined)?;
        }
        stream.write(waiting.as_slice())?;
        self.stream = stream.finish();
        Ok(())
    }
}
