//! A model made ready for many small questions. What they share is made on first use, and kept.

use std::borrow::Cow;
use std::sync::OnceLock;

use embed_core::{Spelling, Spellings};
use eval::{Neighbour, Space};
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use subword::{InferSettings, Model};

use crate::scoring::{Ranking, Scored, Scoring};
use crate::{LoadedModel, Result};

/// What is said after a word that has none.
pub const NO_VECTOR: &str =
    "has no vector: it is not in the vocabulary, and has no subwords to be built from";

type Builder = Box<dyn Fn(&[u8]) -> Option<Array1<f32>> + Send + Sync>;

struct Searched {
    model: LoadedModel,
    scoring: Scoring,
    ranking: Ranking,
    vector: Builder,
}

self_cell::self_cell!(
    struct Search {
        owner: Searched,
        #[not_covariant]
        dependent: Space,
    }
);

self_cell::self_cell!(
    struct Finder {
        owner: LoadedModel,
        #[covariant]
        dependent: Spellings,
    }
);

/// Words are taken as people type them, as by the commands.
pub struct Queries {
    finder: Finder,
    /// The vector of each word that has been asked for.
    known: OnceLock<Vec<OnceLock<Box<[f32]>>>>,
    search: OnceLock<Search>,
}

impl Queries {
    pub fn new(model: LoadedModel) -> Self {
        Self {
            finder: Finder::new(model, |model| model.spellings()),
            known: OnceLock::new(),
            search: OnceLock::new(),
        }
    }

    pub fn model(&self) -> &LoadedModel {
        self.finder.borrow_owner()
    }

    fn spellings(&self) -> &Spellings<'_> {
        self.finder.borrow_dependent()
    }

    /// Whether the word is in the vocabulary, perhaps in another case.
    pub fn knows(&self, word: &[u8]) -> bool {
        self.spellings().id(word).is_some()
    }

    /// `None` for an unknown word that has no units.
    pub fn vector(&self, word: &[u8]) -> Option<Cow<'_, [f32]>> {
        let model: &Model = self.model();
        let id = match self.spellings().find(word, usize::MAX) {
            Spelling::Known(id) => id,
            Spelling::Unknown(word) => return Some(model.vector(word)?.to_vec().into()),
        };
        let known =
            self.known.get_or_init(|| model.words().iter().map(|_| OnceLock::new()).collect());
        let compose = || {
            model
                .vector(model.words().get(id))
                .map_or(vec![0.0; model.dim()], |vector| vector.to_vec())
                .into()
        };
        Some(Cow::Borrowed(known[id].get_or_init(compose)))
    }

    /// Writes each word's vector into `rows`. Fails with the place of the first that has none.
    pub fn vectors_into(&self, words: &[&[u8]], rows: &mut [f32]) -> Result<(), usize> {
        let is_missing = |(row, word): (&mut [f32], &&[u8])| {
            self.vector(word).map(|vector| row.copy_from_slice(&vector)).is_none()
        };
        let missing = rows
            .par_chunks_mut(self.model().dim())
            .zip(words)
            .with_min_len(256)
            .position_first(is_missing);
        missing.map_or(Ok(()), Err)
    }

    fn with_space<T>(&self, work: impl FnOnce(&Space) -> eval::Result<T>) -> Result<T> {
        if self.search.get().is_none() {
            let (model, for_builder) = (self.model().clone(), self.model().clone());
            let searched = Searched {
                scoring: Scoring {
                    settings: Default::default(),
                    vectors: Scored::Input,
                    inference: Default::default(),
                },
                ranking: Ranking::of(&model),
                vector: Box::new(move |word| for_builder.vector(word)),
                model,
            };
            let search =
                Search::try_new(searched, |Searched { model, scoring, ranking, vector }| {
                    scoring.space(model, ranking, &**vector, usize::MAX)
                })?;
            _ = self.search.set(search);
        }
        Ok(self.search.get().expect("set above").with_dependent(|_, space| work(space))?)
    }

    /// As `exp nn`; `None` for a word without a vector.
    pub fn neighbours(&self, words: &[&[u8]], count: usize) -> Result<Vec<Option<Vec<Neighbour>>>> {
        self.with_space(|space| space.neighbours(words, count))
    }

    pub fn nearest_to(&self, vector: &[f32], count: usize) -> Result<Vec<Neighbour>> {
        self.with_space(|space| space.nearest_to(vector, count))
    }

    /// As `exp analogy`.
    pub fn analogy(&self, question: [&[u8]; 3], count: usize) -> Result<Option<Vec<Neighbour>>> {
        Ok(self.with_space(|space| space.analogies(&[question], count))?.remove(0))
    }

    /// As `exp vectors --sentences`; a text without a vector gets zeros.
    pub fn sentence_vectors(&self, texts: &[&[u8]]) -> Result<Array2<f32>> {
        Ok(self.stacked(self.model().sentence_vectors(texts, self.spellings())?))
    }

    /// As `exp infer`; a text without a known word gets zeros.
    pub fn infer(&self, texts: &[&[u8]], settings: &InferSettings) -> Result<Array2<f32>> {
        let vectors = self.stacked(self.model().inferrer(settings)?.infer(texts));
        ensure!(
            vectors.iter().all(|value| value.is_finite()),
            "inference diverged; lower its rate"
        );
        Ok(vectors)
    }

    fn stacked(&self, vectors: Vec<Option<Array1<f32>>>) -> Array2<f32> {
        let mut rows = Array2::zeros((vectors.len(), self.model().dim()));
        for (mut row, vector) in rows.rows_mut().into_iter().zip(vectors) {
            vector.inspect(|vector| row.assign(vector));
        }
        rows
    }
}
