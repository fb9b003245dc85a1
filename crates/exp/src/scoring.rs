//! Joins a model to the evaluator.

use std::sync::Arc;

use embed_core::{Table, Words};
use eval::{Paragraphs, Space};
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
        let order = model.frequency_order();
        let reordered: Option<Words> =
            order.as_ref().map(|order| order.iter().map(|&id| model.words().get(id)).collect());
        let words = reordered.as_ref().unwrap_or(model.words());
        let rows = match (self.vectors, order) {
            (Scored::Input, None) => model.leading_vectors(n_rows)?,
            (Scored::Input, Some(_)) => {
                model.vectors_of(&Vec::from_iter(words.iter().take(n_rows)))?
            }
            (Scored::Sum, None) => model.vectors_plus_outputs()?,
            (Scored::Sum, Some(order)) => Table::from_view(
                model.vectors_plus_outputs()?.view().select(ndarray::Axis(0), &order).view(),
            )?,
        };
        let vector = |word: &[u8]| model.vector(word);
        let unknown = model.segmenter().map(|_| &vector as _);
        let space = Space::from_leading_rows(words, rows, Some(&vector), unknown, &self.settings)?;
        work(match model.text_rules() {
            Some(rules) => space.with_rules(rules),
            None => space,
        })
    }
}
