//! Joins a model to the evaluator, and puts scores into rows and words.

use anyhow::Result;
use eval::{Score, Space};
use serde::{Deserialize, Serialize};
use subword::Model;

use crate::sheet::{Row, Sheet, cell};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scored {
    #[serde(rename = "input")]
    Input,
    /// Unknown words have no output vector, and keep their input vector.
    #[serde(rename = "input+output")]
    Sum,
}

/// The keys that change the vectors or how words find them, whatever is asked.
pub const SPACE_KEYS: &[&str] =
    &["eval.vectors", "eval.center", "eval.remove_directions", "eval.fold_case"];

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

pub const SCORE_COLUMNS: &[&str] = &[
    "benchmark",
    "section",
    "metric",
    "value",
    "answered",
    "in_vocab",
    "total",
    "ci_low",
    "ci_high",
];

pub fn score_cells(score: &Score) -> Vec<String> {
    let names = [&score.benchmark, &score.section, &score.metric].map(String::clone);
    let counts = [score.answered, score.in_vocab, score.total].map(|count| count.to_string());
    [&names[..], &[cell(score.value)], &counts, &[cell(score.ci_low), cell(score.ci_high)]].concat()
}

pub fn is_main_metric(row: &Row) -> bool {
    ["accuracy", "spearman"].contains(&row.text("metric"))
}

/// `0.612 [0.590, 0.634]`, from a row with `ci_low` and `ci_high`.
pub fn estimate_text(row: Row, column: &str) -> String {
    match (row.number(column), row.number("ci_low"), row.number("ci_high")) {
        (Some(value), Some(low), Some(high)) => format!("{value:.3} [{low:.3}, {high:.3}]"),
        (Some(value), ..) => format!("{value:.3}"),
        _ => "undefined".into(),
    }
}

/// Score rows for reading, with their coverage.
pub fn readable<'a>(rows: impl Iterator<Item = Row<'a>>) -> Sheet {
    let (names, counts) = (&SCORE_COLUMNS[..3], &SCORE_COLUMNS[4..7]);
    let mut sheet = Sheet::new(&[names, &["value [95% over word pairs]"], counts]);
    for row in rows {
        let cells = |columns: &[&str]| {
            columns.iter().map(|column| row.text(column).to_owned()).collect::<Vec<_>>()
        };
        sheet.push(&[&cells(names), &[estimate_text(row, "value")], &cells(counts)]);
    }
    sheet
}

/// A sentence for each benchmark whose score should not be taken at face value.
pub fn cautions(scores: &Sheet) -> Vec<String> {
    let mut cautions: Vec<(&str, String)> = Vec::new();
    let wholes = scores.iter().filter(|row| row.text("section") == "all" && is_main_metric(row));
    for row in wholes.clone() {
        let [benchmark, in_vocab, total] =
            ["benchmark", "in_vocab", "total"].map(|column| row.text(column));
        if cautions.iter().any(|(known, _)| *known == benchmark) {
            continue;
        }
        let caution = if row.number("in_vocab").map(|count| 2.0 * count) < row.number("total") {
            // That benchmark is made of such words.
            if benchmark == crate::catalogue::synthetic::BENCHMARKS[2] {
                continue;
            }
            let differs = |other: Row| {
                other.text("benchmark") == benchmark && other.text("in_vocab") != in_vocab
            };
            let whose = if wholes.clone().any(differs) { " of some trials" } else { "" };
            format!(
                "Most of {benchmark} is not in the vocabulary{whose}: only {in_vocab} of its {total} items are. Its \
                 score says little if the text is small, or in another language or domain."
            )
        } else if row.number("value").is_none() {
            format!(
                "The correlation on {benchmark} is undefined, since its ratings or the model's are constant."
            )
        } else {
            continue;
        };
        cautions.push((benchmark, caution));
    }
    cautions.into_iter().map(|(_, caution)| caution).collect()
}
