//! Joins a model to the evaluator, and puts scores into rows and words.

use eval::{Score, Space};
use serde::{Deserialize, Serialize};
use subword::Model;

use crate::Result;
use crate::tables::{Measure, Sheet};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scored {
    #[serde(rename = "input")]
    Input,
    /// Unknown words have no output vector, and keep their input vector.
    #[serde(rename = "input+output")]
    Sum,
}

/// Runs `work` on the model's vectors as the evaluator sees them.
pub fn with_space<T>(
    model: &Model,
    scored: Scored,
    settings: &eval::Settings,
    work: impl FnOnce(&Space) -> Result<T>,
) -> Result<T> {
    let vectors =
        if scored == Scored::Sum { model.vectors_plus_outputs() } else { model.vectors() }?;
    let from_subwords = |word: &[u8]| model.vector(word);
    work(&Space::from_table(
        model.words(),
        vectors,
        model.ngrams().map(|_| &from_subwords as _),
        settings,
    )?)
}

/// The same for benchmarks, which look up only a few words beyond `top_words`. Of a huge
/// vocabulary the rest stays on disk.
pub fn with_benchmark_space<T>(
    model: &Model,
    scored: Scored,
    settings: &eval::Settings,
    work: impl FnOnce(&Space) -> Result<T>,
) -> Result<T> {
    if scored == Scored::Sum || settings.center || settings.remove_directions > 0 {
        return with_space(model, scored, settings, work);
    }
    let leading =
        model.leading_vectors(settings.top_words.max(eval::Settings::default().top_words))?;
    let vector = |word: &[u8]| model.vector(word);
    work(&Space::from_leading_rows(
        model.words(),
        leading,
        Some(&vector),
        model.ngrams().map(|_| &vector as _),
        settings,
    )?)
}

pub fn is_main_metric(metric: &str) -> bool {
    ["accuracy", "spearman"].contains(&metric)
}

/// `0.612 [0.590, 0.634]`.
pub fn estimate_text(value: Option<f64>, low: Option<f64>, high: Option<f64>) -> String {
    match (value, low, high) {
        (Some(value), Some(low), Some(high)) => format!("{value:.3} [{low:.3}, {high:.3}]"),
        (Some(value), ..) => format!("{value:.3}"),
        _ => "undefined".into(),
    }
}

/// Scores for reading, with their coverage.
pub fn readable<'a>(scores: impl Iterator<Item = &'a Score>) -> Sheet {
    let mut sheet = Sheet::new(&[&[
        "benchmark",
        "section",
        "metric",
        "value [95% over word pairs]",
        "answered",
        "in_vocab",
        "total",
    ]]);
    for score in scores {
        sheet.push(&[
            &[score.benchmark.clone(), score.section.clone(), score.metric.clone()],
            &[estimate_text(score.value, score.ci_low, score.ci_high)],
            &[score.answered, score.in_vocab, score.total].map(|count| count.to_string()),
        ]);
    }
    sheet
}

/// A sentence for each benchmark whose score should not be taken at face value.
pub fn cautions<'a>(scores: impl Iterator<Item = &'a Score>) -> Vec<String> {
    let mut by_benchmark: indexmap::IndexMap<&str, Vec<&Score>> = Default::default();
    for score in
        scores.filter(|score| score.section == Measure::WHOLE && is_main_metric(&score.metric))
    {
        by_benchmark.entry(&score.benchmark).or_default().push(score);
    }
    by_benchmark.values().filter_map(|wholes| caution(wholes)).collect()
}

/// `wholes` has the main score of each trial on one benchmark.
fn caution(wholes: &[&Score]) -> Option<String> {
    let benchmark = &wholes[0].benchmark;
    if let Some(Score { in_vocab, total, .. }) =
        wholes.iter().find(|score| 2 * score.in_vocab < score.total)
    {
        // That benchmark is made of such words.
        if benchmark == crate::catalogue::synthetic::BENCHMARKS[2] {
            return None;
        }
        let whose = if wholes.iter().any(|other| other.in_vocab != *in_vocab) {
            " of some trials"
        } else {
            ""
        };
        return Some(format!(
            "Most of {benchmark} is not in the vocabulary{whose}: only {in_vocab} of its {total} items are. Its \
             score says little if the text is small, or in another language or domain."
        ));
    }
    wholes.iter().any(|score| score.value.is_none()).then(|| {
        format!("The correlation on {benchmark} is undefined, since its ratings or the model's are constant.")
    })
}
