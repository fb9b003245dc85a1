//! A model's vectors, made ready for questions: post-processed, of unit length, found by word.

use std::borrow::Cow;

use bstr::{BString, ByteSlice};
use embed_core::kernel::InstructionSet;
use embed_core::{Table, Words};
use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use crate::linear::Principal;
use crate::search::{Formula, Query, Search};
use crate::{Error, Method, Oov, Result, Settings};

/// Builds the vector of a word outside the vocabulary, if it can.
pub type UnknownWords<'a> = &'a (dyn Fn(&[u8]) -> Option<Array1<f32>> + Sync);

#[derive(Clone, Debug, PartialEq)]
pub struct Neighbour {
    pub word: BString,
    pub score: f32,
}

/// Unit vectors, found by any spelling that folds to the same key.
pub(crate) struct Index {
    pub units: Table,
    fold_case: bool,
    keys: Words,
    /// By key, its first row; by row, the next row with the same key.
    first: Vec<usize>,
    next: Vec<Option<u32>>,
}

fn key(word: &[u8], fold_case: bool) -> Cow<'_, [u8]> {
    match word.to_str() {
        Ok(text) if !text.is_ascii() => {
            let folded = if fold_case { text.to_uppercase() } else { text.to_owned() };
            folded.nfc().collect::<String>().into_bytes().into()
        }
        _ if fold_case => word.to_ascii_uppercase().into(),
        _ => word.into(),
    }
}

impl Index {
    pub fn new(words: &Words, units: Table, fold_case: bool) -> Self {
        let mut index = Self {
            units,
            fold_case,
            keys: Words::default(),
            first: Vec::new(),
            next: vec![None; words.len()],
        };
        for row in (0..words.len()).rev() {
            match index.first.get_mut(index.keys.insert(&key(words.get(row), fold_case))) {
                Some(first) => index.next[row] = Some(std::mem::replace(first, row) as u32),
                None => index.first.push(row),
            }
        }
        index
    }

    /// The rows of all spellings of `word`, most frequent first.
    pub fn rows(&self, word: impl AsRef<[u8]>) -> impl Iterator<Item = usize> {
        let first = self.keys.id(key(word.as_ref(), self.fold_case)).map(|key| self.first[key]);
        std::iter::successors(first, |&row| self.next[row].map(|next| next as usize))
    }
}

pub struct Space<'a> {
    pub(crate) words: &'a Words,
    pub(crate) index: Index,
    pub(crate) settings: &'a Settings,
    pub(crate) set: InstructionSet,
    unknown: Option<UnknownWords<'a>>,
    /// Gives the words that `index.units` has no row for.
    later: Option<UnknownWords<'a>>,
    removed: Option<Principal>,
    /// Unknown words are lower-cased first, since a lower-cased model has no other n-grams.
    lower_unknown: bool,
}

fn prepare(vector: &mut [f32], removed: Option<&Principal>) {
    if let Some(removed) = removed {
        removed.remove_from(vector);
    }
    normalise(vector);
}

pub(crate) fn normalise(vector: &mut [f32]) {
    let length =
        vector.iter().map(|&value| f64::from(value) * f64::from(value)).sum::<f64>().sqrt();
    if length > 0.0 {
        vector.iter_mut().for_each(|value| *value = (f64::from(*value) / length) as f32);
    }
}

impl<'a> Space<'a> {
    /// Row `i` of `vectors` belongs to word `i`; more frequent words come first.
    pub fn new(
        words: &'a Words,
        vectors: ArrayView2<f32>,
        unknown: Option<UnknownWords<'a>>,
        settings: &'a Settings,
    ) -> Result<Self> {
        Self::from_table(words, Table::from_view(vectors)?, unknown, settings)
    }

    /// The same without a copy of the vectors, for large vocabularies.
    pub fn from_table(
        words: &'a Words,
        vectors: Table,
        unknown: Option<UnknownWords<'a>>,
        settings: &'a Settings,
    ) -> Result<Self> {
        Self::from_leading_rows(words, vectors, None, unknown, settings)
    }

    /// The same with rows for the first words only, which must cover `top_words`. `later` gives the
    /// others when a benchmark asks for them; they are never neighbours, nor part of the mean.
    pub fn from_leading_rows(
        words: &'a Words,
        mut units: Table,
        later: Option<UnknownWords<'a>>,
        unknown: Option<UnknownWords<'a>>,
        settings: &'a Settings,
    ) -> Result<Self> {
        let vectors = units.view();
        let n_needed =
            if later.is_some() { settings.top_words.min(words.len()) } else { words.len() };
        if !(n_needed..=words.len()).contains(&vectors.nrows()) {
            let problem = format!("{} vectors for {} words", vectors.nrows(), words.len());
            return Err(embed_core::Error::Invalid(problem).into());
        }
        if settings.remove_directions >= vectors.ncols() {
            return Err(Error::TooManyDirections { dim: vectors.ncols() });
        }
        let set = InstructionSet::from_env()?;
        let removed = (settings.center || settings.remove_directions > 0)
            .then(|| Principal::new(set, vectors, settings.remove_directions));
        units.par_rows_mut().for_each(|row| prepare(row, removed.as_ref()));
        Ok(Self {
            words,
            index: Index::new(words, units, settings.fold_case),
            settings,
            set,
            unknown: unknown.filter(|_| settings.oov == Oov::Subword),
            later,
            removed,
            lower_unknown: settings.fold_case
                && !words.iter().any(|word| word.chars().any(char::is_uppercase)),
        })
    }

    /// The word's unit vector. Rows from `limit` on are used only by a model with subwords.
    pub(crate) fn unit(&self, word: &[u8], limit: usize) -> Option<Cow<'_, [f32]>> {
        match self.index.rows(word).next() {
            Some(row) if row < limit || self.unknown.is_some() => self.row_unit(row),
            _ => {
                let lowered =
                    word.to_str().ok().filter(|_| self.lower_unknown).map(str::to_lowercase);
                self.built_unit(self.unknown?, lowered.as_ref().map_or(word, String::as_bytes))
            }
        }
    }

    fn built_unit(&self, build: UnknownWords, word: &[u8]) -> Option<Cow<'_, [f32]>> {
        let mut vector = build(word)?.to_vec();
        prepare(&mut vector, self.removed.as_ref());
        Some(vector.into())
    }

    pub(crate) fn row_unit(&self, row: usize) -> Option<Cow<'_, [f32]>> {
        if row < self.index.units.n_rows() {
            Some(self.index.units.row(row).into())
        } else {
            self.built_unit(self.later?, self.words.get(row))
        }
    }

    /// As in a benchmark, except that a word spelled exactly as in the model keeps its own vector.
    fn typed_unit(&self, word: &[u8]) -> Option<Cow<'_, [f32]>> {
        self.words
            .id(word)
            .and_then(|row| self.row_unit(row))
            .or_else(|| self.unit(word, usize::MAX))
    }

    pub fn has_vector(&self, word: &[u8]) -> bool {
        self.typed_unit(word).is_some()
    }

    pub(crate) fn analogy_formula(&self) -> Formula {
        match self.settings.method {
            Method::CosAdd => Formula::CosAdd,
            Method::CosMul => Formula::CosMul { epsilon: self.settings.cosmul_epsilon },
        }
    }

    /// The `count` nearest other words to each word; `None` for a word without a vector.
    pub fn neighbours(&self, words: &[&[u8]], count: usize) -> Result<Vec<Option<Vec<Neighbour>>>> {
        let questions: Vec<[&[u8]; 3]> = words.iter().map(|&word| [word; 3]).collect();
        self.best_words(&questions, Formula::Cosine, usize::MAX, count)
    }

    /// The `count` best answers to each "a is to a* as b is to what?".
    pub fn analogies(
        &self,
        questions: &[[&[u8]; 3]],
        count: usize,
    ) -> Result<Vec<Option<Vec<Neighbour>>>> {
        self.best_words(questions, self.analogy_formula(), self.settings.top_words, count)
    }

    fn best_words(
        &self,
        questions: &[[&[u8]; 3]],
        formula: Formula,
        limit: usize,
        n_top: usize,
    ) -> Result<Vec<Option<Vec<Neighbour>>>> {
        let words: Words = questions.iter().flatten().collect();
        let vectors: Vec<_> = words.iter().map(|word| self.typed_unit(word)).collect();
        let query = |question: &[&[u8]; 3]| {
            let terms = question.map(|word| words.id(word).expect("collected above"));
            let excluded = question.iter().flat_map(|word| self.index.rows(word)).collect();
            terms.iter().all(|&term| vectors[term].is_some()).then_some(Query {
                terms,
                excluded,
                answers: Vec::new(),
            })
        };
        let queries: Vec<Option<Query>> = questions.iter().map(query).collect();
        let terms: Vec<&[f32]> =
            vectors.iter().map(|vector| vector.as_deref().unwrap_or_default()).collect();
        let search = Search {
            set: self.set,
            candidates: &self.index.units,
            n_candidates: limit.min(self.index.units.n_rows()),
            terms: &terms,
            formula,
            n_top,
        };
        let named = |(row, score)| Neighbour { word: self.words.get(row).into(), score };
        Ok(search
            .run(&queries)?
            .into_iter()
            .map(|found| Some(found?.top.into_iter().map(named).collect()))
            .collect())
    }
}
