//! A model's vectors, made ready for questions: post-processed, of unit length, found by word.

use std::borrow::Cow;
use std::sync::OnceLock;

use bstr::BString;
use embed_core::kernel::InstructionSet;
use embed_core::{Spelling, Spellings, Table, TextRules, Words};
use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;

use crate::linear::Principal;
use crate::search::{Candidates, Formula, Query};
use crate::sketch::Sketch;
use crate::{Benchmark, Error, Method, Oov, Outcome, Result, Settings};

static VERBATIM: TextRules = TextRules::VERBATIM;

/// Builds the vector of a word outside the vocabulary, if it can.
pub type UnknownWords<'a> = &'a (dyn Fn(&[u8]) -> Option<Array1<f32>> + Sync);

#[derive(Clone, Debug, PartialEq)]
pub struct Neighbour {
    pub word: BString,
    pub score: f32,
}

/// The vector of each text, where it has one.
type Infer<'a> = &'a (dyn Fn(&[Vec<u8>]) -> Vec<Option<Array1<f32>>> + Sync);

/// What a model with paragraph vectors adds.
pub struct Paragraphs<'a> {
    pub infer: Infer<'a>,
    pub labels: &'a [String],
    /// A row for each label.
    pub vectors: Table,
}

pub struct Space<'a> {
    pub(crate) spellings: Spellings<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) set: InstructionSet,
    pub(crate) paragraphs: Option<Paragraphs<'a>>,
    units: Table,
    /// How texts are split, which for a model without rules is not how its words are found.
    text_rules: Cow<'a, TextRules>,
    unknown: Option<UnknownWords<'a>>,
    /// Gives the words that `units` has no row for.
    later: Option<UnknownWords<'a>>,
    removed: Option<Principal>,
    /// Made for the first lone question.
    sketch: OnceLock<Sketch>,
}

fn prepare(vector: &mut [f32], removed: Option<&Principal>) {
    if let Some(removed) = removed {
        removed.remove_from(vector);
    }
    normalise(vector);
}

fn normalise(vector: &mut [f32]) {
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
            spellings: Spellings::new(words, &VERBATIM, settings.fold_case),
            settings,
            set,
            paragraphs: None,
            units,
            text_rules: Cow::Owned(TextRules::default()),
            unknown: unknown.filter(|_| settings.oov == Oov::Subword),
            later,
            removed,
            sketch: OnceLock::new(),
        })
    }

    /// Reads every word and text as the model's training text was read.
    pub fn with_rules(self, rules: &'a TextRules) -> Self {
        let spellings = Spellings::new(self.spellings.words(), rules, self.settings.fold_case);
        Self { spellings, text_rules: Cow::Borrowed(rules), ..self }
    }

    /// Infers the vectors of texts, in place of taking the mean of their words.
    pub fn with_paragraphs(self, mut paragraphs: Paragraphs<'a>) -> Self {
        paragraphs.vectors.par_rows_mut().for_each(normalise);
        Self { paragraphs: Some(paragraphs), ..self }
    }

    /// One outcome for each item of the benchmark.
    pub fn answer(&self, benchmark: &Benchmark) -> Result<Vec<Outcome>> {
        let mut outcomes = benchmark.task.answer(self)?;
        if self.settings.oov == Oov::Zero {
            benchmark.count_misses(&mut outcomes);
        }
        Ok(outcomes)
    }

    /// The word's place by frequency, from 0; `None` if it is not in the vocabulary.
    pub fn rank(&self, word: &[u8]) -> Option<usize> {
        self.spellings.id(word)
    }

    /// The word's vector, of length 1.
    pub fn unit(&self, word: &[u8]) -> Option<Cow<'_, [f32]>> {
        self.unit_within(word, usize::MAX)
    }

    /// Words from `limit` on are known only to a model with subwords, which could build them anyway.
    pub(crate) fn unit_within(&self, word: &[u8], limit: usize) -> Option<Cow<'_, [f32]>> {
        let mut found = self.spellings.find(word, limit);
        if found.id().is_none() && self.unknown.is_some() && limit < self.spellings.words().len() {
            found = self.spellings.find(word, usize::MAX);
        }
        match found {
            Spelling::Known(row) => self.row_unit(row),
            Spelling::Unknown(word) => self.built_unit(self.unknown?, &word),
        }
    }

    fn built_unit(&self, build: UnknownWords, word: &[u8]) -> Option<Cow<'_, [f32]>> {
        let mut vector = build(word)?.to_vec();
        prepare(&mut vector, self.removed.as_ref());
        Some(vector.into())
    }

    pub(crate) fn row_unit(&self, row: usize) -> Option<Cow<'_, [f32]>> {
        if row < self.units.n_rows() {
            Some(self.units.row(row).into())
        } else {
            self.built_unit(self.later?, self.spellings.words().get(row))
        }
    }

    /// The vector of each text, of length 1: inferred, or else the mean of its words' unit vectors.
    pub fn text_units(&self, texts: &[Vec<u8>]) -> Vec<Option<Vec<f32>>> {
        let mut vectors = match &self.paragraphs {
            Some(paragraphs) => {
                (paragraphs.infer)(texts).into_iter().map(|vector| Some(vector?.to_vec())).collect()
            }
            None => self
                .text_rules
                .mean_vectors(self.set, texts, |word| self.unit(word).map(Cow::into_owned)),
        };
        vectors.iter_mut().flatten().for_each(|vector| normalise(vector));
        vectors
    }

    /// A row for each vector, with zeros where there is none.
    pub(crate) fn table_of<'v>(
        &self,
        vectors: impl ExactSizeIterator<Item = Option<&'v [f32]>>,
    ) -> Result<Table> {
        let mut table = Table::zeros(vectors.len(), self.units.dim())?;
        for (row, vector) in vectors.enumerate() {
            vector.inspect(|vector| table.row_mut(row).copy_from_slice(vector));
        }
        Ok(table)
    }

    /// The most frequent words.
    pub(crate) fn leading(&self, count: usize) -> Candidates<'_> {
        Candidates { set: self.set, units: &self.units, count: count.min(self.units.n_rows()) }
    }

    /// Those of `Settings::candidates` that have vectors, if it lists any.
    pub(crate) fn listed_candidates(&self) -> Result<Option<(Words, Table)>> {
        let Some(listed) = &self.settings.candidates else { return Ok(None) };
        let words: Words =
            listed.iter().filter(|word| self.unit(word.as_bytes()).is_some()).collect();
        if words.is_empty() {
            return Err(Error::NoCandidates);
        }
        let units: Vec<_> = words.iter().map(|word| self.unit(word)).collect();
        let table = self.table_of(units.iter().map(Option::as_deref))?;
        Ok(Some((words, table)))
    }

    /// The words among which analogies are answered.
    pub fn candidates(&self) -> Result<Words> {
        Ok(match self.listed_candidates()? {
            Some((words, _)) => words,
            None => self.spellings.words().iter().take(self.settings.top_words).collect(),
        })
    }

    pub(crate) fn analogy_formula(&self) -> Formula {
        match self.settings.method {
            Method::CosAdd => Formula::CosAdd,
            Method::CosMul => Formula::CosMul { epsilon: self.settings.cosmul_epsilon },
        }
    }

    /// The `count` nearest other words to each word; `None` for a word without a vector.
    pub fn neighbours(&self, words: &[&[u8]], count: usize) -> Result<Vec<Option<Vec<Neighbour>>>> {
        if let [word] = words {
            let excluded = Vec::from_iter(
                self.rank(word).into_iter().flat_map(|id| self.spellings.variants_of(id)),
            );
            return Ok(vec![
                self.unit(word).map(|unit| self.nearest_to_unit(&unit, &excluded, count)),
            ]);
        }
        let questions: Vec<[&[u8]; 3]> = words.iter().map(|&word| [word; 3]).collect();
        self.best_words(&questions, Formula::Cosine, usize::MAX, count)
    }

    /// The `count` nearest words to any vector of the model, such as a unit's.
    pub fn nearest_to(&self, vector: &[f32], count: usize) -> Result<Vec<Neighbour>> {
        if vector.len() != self.units.dim() || !vector.iter().all(|value| value.is_finite()) {
            return Err(embed_core::Error::Invalid(format!(
                "a vector needs {} finite numbers",
                self.units.dim()
            ))
            .into());
        }
        let mut unit = vector.to_vec();
        prepare(&mut unit, self.removed.as_ref());
        Ok(self.nearest_to_unit(&unit, &[], count))
    }

    fn nearest_to_unit(&self, unit: &[f32], excluded: &[usize], count: usize) -> Vec<Neighbour> {
        // Making it uses the thread pool, whose other tasks may ask too, so no lock is held over that.
        let sketch = self.sketch.get().unwrap_or_else(|| {
            let made = Sketch::new(&self.units);
            self.sketch.get_or_init(|| made)
        });
        sketch
            .nearest(self.set, &self.units, unit, excluded, count)
            .into_iter()
            .map(|hit| self.named(hit))
            .collect()
    }

    fn named(&self, (row, score): (usize, f32)) -> Neighbour {
        Neighbour { word: self.spellings.words().get(row).into(), score }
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
        let terms: Vec<_> = words.iter().map(|word| self.unit(word)).collect();
        let query = |question: &[&[u8]; 3]| {
            let given = question.iter().filter_map(|word| self.rank(word));
            Some(Query {
                terms: question.map(|word| words.id(word).expect("collected above")),
                excluded: given.flat_map(|id| self.spellings.variants_of(id)).collect(),
                answers: Vec::new(),
            })
        };
        let found =
            self.leading(limit).search(&terms, questions.iter().map(query), formula, n_top)?;
        Ok(found
            .into_iter()
            .map(|found| Some(found?.top.into_iter().map(|hit| self.named(hit)).collect()))
            .collect())
    }
}
