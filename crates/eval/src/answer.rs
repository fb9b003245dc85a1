//! Puts a benchmark's items to a model.

use bstr::BString;
use embed_core::kernel::dot;
use embed_core::{Table, Words};

use crate::search::{Query, Search};
use crate::space::Index;
use crate::{Analogies, Benchmark, Error, Oov, RatedPair, Result, Space, Task};

/// What a model made of one question or rated pair.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The pair's cosine, or the rank of the best right answer (infinite if none can be reached).
    /// `None` if the item was not answered.
    pub value: Option<f32>,
    /// The frequency rank, from 0, of the item's rarest word. `None` if one is out of vocabulary.
    pub rarest: Option<usize>,
    /// The top answer to a question.
    pub predicted: Option<BString>,
}

fn rarest(ranks: &[Option<usize>]) -> Option<usize> {
    ranks.iter().try_fold(0, |rarest, &rank| Some(rarest.max(rank?)))
}

/// What analogies need to know of a word pair.
struct PreparedPair {
    /// The word and its first answer, as terms of the search.
    terms: [usize; 2],
    /// Candidates that spell the word, and those that spell any answer.
    word_rows: Vec<usize>,
    answer_rows: Vec<usize>,
    /// Frequency ranks of the word, its first answer and its most frequent answer.
    ranks: [Option<usize>; 3],
}

impl Space<'_> {
    /// One outcome for each item of the benchmark.
    pub fn answer(&self, benchmark: &Benchmark) -> Result<Vec<Outcome>> {
        match &benchmark.task {
            Task::Similarity(pairs) => Ok(pairs.iter().map(|pair| self.rate(pair)).collect()),
            Task::Analogy(analogies) => match &self.settings.candidates {
                None => self.solve(analogies, self.words, &self.index, self.settings.top_words),
                Some(listed) => {
                    let (words, index) = self.listed_candidates(listed)?;
                    self.solve(analogies, &words, &index, usize::MAX)
                }
            },
        }
    }

    fn rate(&self, pair: &RatedPair) -> Outcome {
        let [first, second] =
            pair.words.each_ref().map(|word| self.unit(word.as_bytes(), usize::MAX));
        Outcome {
            value: first.zip(second).map(|(first, second)| dot(&first, &second)).or((self
                .settings
                .oov
                == Oov::Zero)
                .then_some(0.0)),
            rarest: rarest(&pair.words.each_ref().map(|word| self.index.rows(word).next())),
            predicted: None,
        }
    }

    fn listed_candidates(&self, listed: &[String]) -> Result<(Words, Index)> {
        let words: Words =
            listed.iter().filter(|word| self.unit(word.as_bytes(), usize::MAX).is_some()).collect();
        if words.is_empty() {
            return Err(Error::NoCandidates);
        }
        let mut units = Table::zeros(words.len(), self.index.units.dim())?;
        for (row, unit) in words.iter().filter_map(|word| self.unit(word, usize::MAX)).enumerate() {
            units.row_mut(row).copy_from_slice(&unit);
        }
        let index = Index::new(&words, units, self.settings.fold_case);
        Ok((words, index))
    }

    /// A question is answered if a, a* and b have vectors and a right answer is a candidate.
    fn solve(
        &self,
        analogies: &Analogies,
        names: &Words,
        candidates: &Index,
        limit: usize,
    ) -> Result<Vec<Outcome>> {
        let mut words = Words::default();
        let rows = |word| candidates.rows(word).filter(|&row| row < limit);
        let rank = |word| self.index.rows(word).next().filter(|&row| row < limit);
        let pairs: Vec<PreparedPair> = (analogies.pairs.iter())
            .map(|pair| PreparedPair {
                terms: [&pair.word, &pair.answers[0]].map(|word| words.insert(word.as_bytes())),
                word_rows: rows(&pair.word).collect(),
                answer_rows: pair.answers.iter().flat_map(rows).collect(),
                ranks: [
                    rank(&pair.word),
                    rank(&pair.answers[0]),
                    pair.answers.iter().filter_map(rank).min(),
                ],
            })
            .collect();
        let vectors: Vec<_> = words.iter().map(|word| self.unit(word, limit)).collect();
        let questions =
            || analogies.questions.iter().map(|&[example, asked]| (&pairs[example], &pairs[asked]));
        let query = |(example, asked): (&PreparedPair, &PreparedPair)| {
            let terms = [example.terms[0], example.terms[1], asked.terms[0]];
            (terms.iter().all(|&term| vectors[term].is_some()) && !asked.answer_rows.is_empty())
                .then(|| Query {
                    terms,
                    excluded: [&example.word_rows[..], &example.answer_rows, &asked.word_rows]
                        .concat(),
                    answers: asked.answer_rows.clone(),
                })
        };
        let queries: Vec<Option<Query>> = questions().map(query).collect();
        let terms: Vec<&[f32]> =
            vectors.iter().map(|vector| vector.as_deref().unwrap_or_default()).collect();
        let n_candidates = limit.min(names.len());
        let search = Search {
            set: self.set,
            candidates: &candidates.units,
            n_candidates,
            terms: &terms,
            formula: self.analogy_formula(),
            n_top: 1,
        };
        let outcomes =
            search.run(&queries)?.into_iter().zip(questions()).map(|(found, (example, asked))| {
                Outcome {
                    value: (found.is_some() || self.settings.oov == Oov::Zero).then(|| {
                        found
                            .as_ref()
                            .and_then(|found| found.rank())
                            .map_or(f32::INFINITY, |rank| rank as f32)
                    }),
                    rarest: rarest(&[
                        example.ranks[0],
                        example.ranks[1],
                        asked.ranks[0],
                        asked.ranks[2],
                    ]),
                    predicted: found.and_then(|found| Some(names.get(found.top.first()?.0).into())),
                }
            });
        Ok(outcomes.collect())
    }
}
