//! A generated language with planted meaning: an instrument whose truth is known.
//!
//! A word is a stem and an affix, and a stem is a concept in one of four roles (as "king" and
//! "queen" share a concept). Concepts, roles and affixes have latent vectors, and a word means
//! all three side by side. Each sentence draws a latent topic, and favours the words that lie
//! along it. Stems are spelled at random, so only the affixes show in a word's letters.

use std::collections::HashSet;
use std::fmt::Write;
use std::io::Read;

use embed_core::NoiseTable;
use embed_core::random::{Key, Stream};
use rayon::prelude::*;

pub const CORPUS: &str = "synthetic";
pub const BENCHMARKS: [&str; 3] = ["synthetic-analogy", "synthetic-similarity", "synthetic-unseen"];

const ROLES: usize = 4;
const LATENT_DIM: usize = 12;
const TOPICS: usize = 1000;
/// How strongly a topic favours concepts, roles and affixes.
const PULL: [f64; 3] = [1.6, 1.0, 1.0];
/// One inflected form in this many never occurs in the text.
const HELD_OUT: u64 = 16;
const PAIRS_PER_SECTION: usize = 25;
const RATED_PAIRS: usize = 600;

#[derive(Clone, Debug)]
pub struct Settings {
    pub tokens: u64,
    pub concepts: usize,
    pub affixes: usize,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tokens: 7_000_000, concepts: 800, affixes: 8, seed: 1 }
    }
}

type Latent = [f64; LATENT_DIM];
/// A concept, a role and an affix.
type Word = [usize; 3];

fn dot(a: &Latent, b: &Latent) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normal(random: &mut Stream) -> Latent {
    std::array::from_fn(|_| random.normal())
}

fn unit(random: &mut Stream) -> Latent {
    let vector = normal(random);
    vector.map(|value| value / dot(&vector, &vector).sqrt())
}

/// Distinct strings of consonant-vowel syllables, each followed by `ending`.
fn spellings(count: usize, syllables: usize, ending: &str, random: &mut Stream) -> Vec<String> {
    let mut pick = |letters: &[u8]| char::from(letters[random.below(letters.len())]);
    let mut seen = HashSet::new();
    let spell = || {
        (0..syllables).flat_map(|_| [pick(b"bdfghjklmnprstvz"), pick(b"aeiou")]).collect::<String>()
            + ending
    };
    std::iter::repeat_with(spell)
        .filter(|spelling| seen.insert(spelling.clone()))
        .take(count)
        .collect()
}

pub struct Language {
    settings: Settings,
    /// Of the concepts, the roles and the affixes.
    latents: [Vec<Latent>; 3],
    stems: Vec<String>,
    affixes: Vec<String>,
}

impl Language {
    pub fn new(settings: &Settings) -> Self {
        let random = &mut Key::new(settings.seed, "language").stream();
        Self {
            latents: [settings.concepts, ROLES, settings.affixes]
                .map(|count| (0..count).map(|_| unit(random)).collect()),
            stems: spellings(settings.concepts * ROLES, 3, "", random),
            affixes: spellings(settings.affixes, 1, "n", random),
            settings: settings.clone(),
        }
    }

    fn key(&self, purpose: &str) -> Key {
        Key::new(self.settings.seed, purpose)
    }

    fn parts(&self, [concept, role, affix]: Word) -> [&str; 2] {
        [&self.stems[concept * ROLES + role], &self.affixes[affix]]
    }

    fn spell(&self, word: Word) -> String {
        self.parts(word).concat()
    }

    fn is_held_out(&self, [concept, role, affix]: Word) -> bool {
        affix > 0
            && self
                .key("")
                .at(concept as u64)
                .at((affix * ROLES + role) as u64)
                .bits()
                .is_multiple_of(HELD_OUT)
    }

    /// The cosine of two words' meanings, each part weighted as the text weighs it.
    fn similarity(&self, a: Word, b: Word) -> f64 {
        let part = |part: usize| {
            PULL[part]
                * PULL[part]
                * dot(&self.latents[part][a[part]], &self.latents[part][b[part]])
        };
        (0..3).map(part).sum::<f64>() / PULL.iter().map(|pull| pull * pull).sum::<f64>()
    }

    /// The corpus, a sentence a line, made as it is read.
    pub fn text(&self) -> impl Read {
        let table = |part: usize, topic: usize| {
            let topic = normal(&mut self.key("topics").at(part as u64).at(topic as u64).stream());
            // Concepts and affixes follow Zipf's law; roles are equally common.
            let weight = |(rank, latent)| {
                libm::exp(PULL[part] * dot(&topic, latent))
                    / if part == 1 { 1.0 } else { rank as f64 }
            };
            NoiseTable::from_weights(
                &(2..).zip(&self.latents[part]).map(weight).collect::<Vec<_>>(),
            )
        };
        Text {
            language: self,
            topics: [0, 1, 2]
                .map(|part| (0..TOPICS).into_par_iter().map(|topic| table(part, topic)).collect()),
            random: self.key("text").stream(),
            tokens_left: self.settings.tokens,
            sentence: Default::default(),
        }
    }

    /// The file of one of [`BENCHMARKS`].
    pub fn benchmark(&self, name: &str) -> String {
        let random = &mut self.key(name).stream();
        if name == BENCHMARKS[0] {
            self.analogies(random)
        } else {
            self.rated_pairs(name == BENCHMARKS[2], random)
        }
    }

    /// Benchmarks draw on the commoner half of the concepts.
    fn some_word(&self, random: &mut Stream) -> Word {
        [self.settings.concepts / 2, ROLES, self.settings.affixes].map(|count| random.below(count))
    }

    fn analogies(&self, random: &mut Stream) -> String {
        let roles = (1..ROLES).map(|role| (format!("role-{role}"), role, 0));
        let affixes = (1..self.settings.affixes)
            .map(|affix| (format!("gram-{}", self.affixes[affix]), 0, affix));
        let mut file = String::new();
        for (section, role, affix) in roles.chain(affixes) {
            let mut concepts: Vec<usize> = (0..self.settings.concepts / 2).collect();
            random.shuffle(&mut concepts);
            concepts.retain(|&concept| !self.is_held_out([concept, role, affix]));
            let pair = |&concept: &usize| {
                format!("{} {}", self.spell([concept, 0, 0]), self.spell([concept, role, affix]))
            };
            let pairs: Vec<String> = concepts.iter().take(PAIRS_PER_SECTION).map(pair).collect();
            let _ = writeln!(file, ": {section}");
            for example in &pairs {
                pairs
                    .iter()
                    .filter(|asked| *asked != example)
                    .for_each(|asked| file += &format!("{example} {asked}\n"));
            }
        }
        file
    }

    /// The two words never share a stem, so spelling alone says little about the rating.
    fn rated_pairs(&self, first_is_unseen: bool, random: &mut Stream) -> String {
        let pairs = std::iter::repeat_with(|| [self.some_word(random), self.some_word(random)]);
        let usable = |[a, b]: &[Word; 2]| {
            self.is_held_out(*a) == first_is_unseen && !self.is_held_out(*b) && a[..2] != b[..2]
        };
        let line = |[a, b]: [Word; 2]| {
            format!("{}\t{}\t{:.4}\n", self.spell(a), self.spell(b), self.similarity(a, b))
        };
        pairs.filter(usable).take(RATED_PAIRS).map(line).collect()
    }
}

struct Text<'a> {
    language: &'a Language,
    topics: [Vec<NoiseTable>; 3],
    random: Stream,
    tokens_left: u64,
    sentence: std::collections::VecDeque<u8>,
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.sentence.is_empty() {
            let tables = self.topics.each_ref().map(|tables| &tables[self.random.below(TOPICS)]);
            let length = self.tokens_left.min(8 + self.random.below(13) as u64);
            self.tokens_left -= length;
            for left in (0..length).rev() {
                let mut word = tables.map(|table| table.draw(self.random.bits()) as usize);
                if self.language.is_held_out(word) {
                    word[2] = 0;
                }
                self.language
                    .parts(word)
                    .iter()
                    .for_each(|part| self.sentence.extend(part.as_bytes()));
                self.sentence.push_back(if left == 0 { b'\n' } else { b' ' });
            }
        }
        self.sentence.read(buffer)
    }
}
