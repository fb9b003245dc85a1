//! Ranks all candidates for many queries at once, in bounded memory.
//!
//! Queries share their words, so each word's cosines are computed once and then combined. Equal
//! scores go to the earlier candidate.

use std::ops::{Deref, Range};

use embed_core::kernel::{InstructionSet, all_dots, dot};
use embed_core::{Result, Table};
use hashbrown::HashMap;
use rayon::prelude::*;

const CANDIDATES_PER_BLOCK: usize = 256;
const QUERIES_PER_TASK: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) enum Formula {
    /// The cosine to the last term alone.
    Cosine,
    CosAdd,
    CosMul {
        epsilon: f32,
    },
}

impl Formula {
    #[inline(always)]
    fn score(self, [a, a_star, b]: [f32; 3]) -> f32 {
        let shifted = |cosine: f32| (0.5 + 0.5 * cosine).max(0.0);
        match self {
            Self::Cosine => b,
            Self::CosAdd => a_star - a + b,
            Self::CosMul { epsilon } => shifted(a_star) * shifted(b) / (shifted(a) + epsilon),
        }
    }
}

pub(crate) struct Query {
    /// a, a* and b, as indices of the search's terms.
    pub terms: [usize; 3],
    pub excluded: Vec<usize>,
    /// The candidates that are right.
    pub answers: Vec<usize>,
}

/// A candidate and its score.
pub(crate) type Hit = (usize, f32);

pub(crate) struct Found {
    /// Best first.
    pub top: Vec<Hit>,
    best_answer: Option<Hit>,
    n_before_answer: usize,
}

impl Found {
    /// The place of the best right answer, from 1.
    pub fn rank(&self) -> Option<usize> {
        self.best_answer.map(|_| self.n_before_answer + 1)
    }
}

fn beats(hit: Hit, other: Hit) -> bool {
    hit.1 > other.1 || (hit.1 == other.1 && hit.0 < other.0)
}

/// Unit vectors, of which the first `count` are ranked.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'a> {
    pub set: InstructionSet,
    pub units: &'a Table,
    pub count: usize,
}

impl<'a> Candidates<'a> {
    pub fn all(set: InstructionSet, units: &'a Table) -> Self {
        Self { set, units, count: units.n_rows() }
    }

    /// The `n_top` best for each query. One that is `None`, or that has a term without a vector,
    /// keeps its place in the result.
    pub fn search(
        self,
        terms: &[Option<impl Deref<Target = [f32]>>],
        queries: impl Iterator<Item = Option<Query>>,
        formula: Formula,
        n_top: usize,
    ) -> Result<Vec<Option<Found>>> {
        let has_terms = |query: &Query| query.terms.iter().all(|&term| terms[term].is_some());
        let queries: Vec<Option<Query>> = queries.map(|query| query.filter(has_terms)).collect();
        let terms: Vec<&[f32]> =
            terms.iter().map(|term| term.as_deref().unwrap_or_default()).collect();
        let Self { set, units: candidates, count: n_candidates } = self;
        let search = Search { set, candidates, n_candidates, terms: &terms, formula, n_top };

        let asked: Vec<&Query> = queries.iter().flatten().collect();
        let per_task =
            asked.len().div_ceil(rayon::current_num_threads()).clamp(1, QUERIES_PER_TASK);
        let parts = asked.par_chunks(per_task).map(|part| search.run_part(part));
        let mut found = parts.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        Ok(queries.iter().map(|query| query.as_ref().and_then(|_| found.next())).collect())
    }

    /// The `n_top` nearest to each vector, apart from those that are `excluded` for its index.
    pub fn neighbours(
        self,
        vectors: &[Option<impl Deref<Target = [f32]>>],
        excluded: impl Fn(usize) -> Vec<usize>,
        n_top: usize,
    ) -> Result<Vec<Option<Found>>> {
        let query =
            |term| Some(Query { terms: [term; 3], excluded: excluded(term), answers: Vec::new() });
        self.search(vectors, (0..vectors.len()).map(query), Formula::Cosine, n_top)
    }

    pub fn nearest(self, vectors: &[Option<Vec<f32>>]) -> Result<Vec<Option<usize>>> {
        let found = self.neighbours(vectors, |_| Vec::new(), 1)?;
        Ok(found.into_iter().map(|found| Some(found?.top.first()?.0)).collect())
    }
}

struct Search<'a> {
    set: InstructionSet,
    candidates: &'a Table,
    n_candidates: usize,
    terms: &'a [&'a [f32]],
    formula: Formula,
    n_top: usize,
}

impl Search<'_> {
    fn score_to_beat(&self, top: &[Hit]) -> f32 {
        top.get(self.n_top.wrapping_sub(1)).map_or(f32::NEG_INFINITY, |last| last.1)
    }

    fn run_part(&self, queries: &[&Query]) -> Result<Vec<Found>> {
        let mut row_of_term = HashMap::new();
        let mut row_of = |term| {
            let next = row_of_term.len();
            *row_of_term.entry(term).or_insert(next)
        };
        let rows: Vec<[usize; 3]> =
            queries.iter().map(|query| query.terms.map(&mut row_of)).collect();
        let mut terms = Table::zeros(row_of_term.len(), self.candidates.dim())?;
        for (term, row) in row_of_term {
            terms.row_mut(row).copy_from_slice(self.terms[term]);
        }
        let mut cosines = Table::zeros(terms.n_rows(), CANDIDATES_PER_BLOCK)?;
        let mut found: Vec<Found> = queries
            .iter()
            .map(|query| {
                self.set.run(
                    #[inline(always)]
                    || self.start(query),
                )
            })
            .collect();
        for first in (0..self.n_candidates).step_by(CANDIDATES_PER_BLOCK) {
            let block = first..self.n_candidates.min(first + CANDIDATES_PER_BLOCK);
            all_dots(self.set, &terms, self.candidates, block.clone(), &mut cosines);
            self.set.run(
                #[inline(always)]
                || {
                    let mut scores = [0.0; CANDIDATES_PER_BLOCK];
                    for ((query, rows), found) in queries.iter().zip(&rows).zip(&mut found) {
                        let (a, a_star, b) =
                            (cosines.row(rows[0]), cosines.row(rows[1]), cosines.row(rows[2]));
                        for (((score, a), a_star), b) in scores.iter_mut().zip(a).zip(a_star).zip(b)
                        {
                            *score = self.formula.score([*a, *a_star, *b]);
                        }
                        self.take_block(query, block.clone(), &mut scores[..block.len()], found);
                    }
                },
            );
        }
        Ok(found)
    }

    #[inline(always)]
    fn start(&self, query: &Query) -> Found {
        let mut best_answer = None;
        for &answer in query.answers.iter().filter(|answer| !query.excluded.contains(answer)) {
            let [a, a_star, b] = query.terms.map(|term| self.terms[term]);
            let row = self.candidates.row(answer);
            let hit = (answer, self.formula.score([dot(a, row), dot(a_star, row), dot(b, row)]));
            if best_answer.is_none_or(|best| beats(hit, best)) {
                best_answer = Some(hit);
            }
        }
        Found { top: Vec::new(), best_answer, n_before_answer: 0 }
    }

    #[inline(always)]
    fn take_block(
        &self,
        query: &Query,
        block: Range<usize>,
        scores: &mut [f32],
        found: &mut Found,
    ) {
        for excluded in query.excluded.iter().filter(|id| block.contains(id)) {
            scores[excluded - block.start] = f32::NEG_INFINITY;
        }
        if let Some((answer, score)) = found.best_answer {
            let (earlier, later) =
                scores.split_at(answer.clamp(block.start, block.end) - block.start);
            found.n_before_answer +=
                count_above(earlier, score.next_down()) + count_above(later, score);
        }
        let mut threshold = self.score_to_beat(&found.top);
        if count_above(scores, threshold) > 0 {
            for hit in block.zip(scores.iter().copied()) {
                if hit.1 > threshold {
                    found.top.insert(found.top.partition_point(|&other| beats(other, hit)), hit);
                    found.top.truncate(self.n_top);
                    threshold = self.score_to_beat(&found.top);
                }
            }
        }
    }
}

#[inline(always)]
fn count_above(scores: &[f32], threshold: f32) -> usize {
    let mut count = 0u32;
    for &score in scores {
        // A checked sum would not be vectorised.
        count = count.wrapping_add(u32::from(score > threshold));
    }
    count as usize
}
