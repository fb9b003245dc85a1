//! Joins a model to the evaluator.

use std::sync::Arc;

use embed_core::{Table, Words};
use eval::{Paragraphs, Space, UnknownWords};
use serde::{Deserialize, Serialize};
use subword::{InferSettings, Model};

use crate::Result;
use crate::data::LoadedBenchmark;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scored {
    #[serde(rename = "input")]
    Input,
    /// Unknown words have no output vector, and keep their input vector.
    #[serde(rename = "input+output")]
    Sum,
}

/// How any model is put to the evaluator.
#[derive(Clone)]
pub struct Scoring {
    pub settings: eval::Settings,
    pub vectors: Scored,
    pub inference: InferSettings,
}

impl Scoring {
    /// Runs `work` on the vectors of all the model's words.
    pub fn with_space<T>(
        &self,
        model: &Model,
        work: impl FnOnce(&Space) -> Result<T>,
    ) -> Result<T> {
        self.with_leading(model, usize::MAX, |space| work(&space))
    }

    /// The same for benchmarks, which look up only a few words beyond `top_words`. Of a huge
    /// vocabulary the rest stays on disk.
    pub fn with_benchmark_space<T>(
        &self,
        model: &Model,
        benchmarks: &[Arc<LoadedBenchmark>],
        work: impl FnOnce(&Space) -> Result<T>,
    ) -> Result<T> {
        let eval::Settings { center, remove_directions, top_words, .. } = self.settings;
        let needs_all = self.vectors == Scored::Sum || center || remove_directions > 0;
        let n_rows =
            if needs_all { usize::MAX } else { top_words.max(eval::Settings::default().top_words) };
        if !model.has_paragraph_vectors()
            || !benchmarks.iter().any(|loaded| loaded.benchmark.task.reads_texts())
        {
            return self.with_leading(model, n_rows, |space| work(&space));
        }
        let (inferrer, (labels, vectors)) = (model.inferrer(&self.inference)?, model.labels()?);
        let infer = |texts: &[Vec<u8>]| inferrer.infer(texts);
        self.with_leading(model, n_rows, |space| {
            work(&space.with_paragraphs(Paragraphs { infer: &infer, labels, vectors }))
        })
    }

    fn with_leading<T>(
        &self,
        model: &Model,
        n_rows: usize,
        work: impl FnOnce(Space) -> Result<T>,
    ) -> Result<T> {
        work(self.space(model, &Ranking::of(model), &|word| model.vector(word), n_rows)?)
    }

    /// `vector` is that of the model. Only its first `n_rows` words can be neighbours.
    pub(crate) fn space<'a>(
        &'a self,
        model: &'a Model,
        ranking: &'a Ranking,
        vector: UnknownWords<'a>,
        n_rows: usize,
    ) -> Result<Space<'a>> {
        let words = ranking.0.as_ref().map_or(model.words(), |(_, words)| words);
        let rows = match (self.vectors, &ranking.0) {
            (Scored::Input, None) => model.leading_vectors(n_rows)?,
            (Scored::Input, Some(_)) => {
                model.vectors_of(&Vec::from_iter(words.iter().take(n_rows)))?
            }
            (Scored::Sum, None) => model.vectors_plus_outputs()?,
            (Scored::Sum, Some((order, _))) => Table::from_view(
                model.vectors_plus_outputs()?.view().select(ndarray::Axis(0), order).view(),
            )?,
        };
        let unknown = model.segmenter().map(|_| vector);
        let space = Space::from_leading_rows(words, rows, Some(vector), unknown, &self.settings)?;
        Ok(match model.text_rules() {
            Some(rules) => space.with_rules(rules),
            None => space,
        })
    }
}

/// A model's ids and words by falling frequency, unless that is their own order.
pub(crate) struct Ranking(Option<(Vec<usize>, Words)>);

impl Ranking {
    pub fn of(model: &Model) -> Self {
        let with_words = |order: Vec<usize>| {
            let words = order.iter().map(|&id| model.words().get(id)).collect();
            (order, words)
        };
        Self(model.frequency_order().map(with_words))
    }
}
