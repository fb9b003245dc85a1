//! The tables of a report, rounded for reading.

use std::collections::HashMap;

use super::study::{Measure, Study};
use crate::scoring::{estimate_text, is_main_metric, readable};
use crate::sheet::{Row, Sheet};

const SMALLEST_P: f64 = 0.001;

/// The scores of a lone trial, or a row for each setting.
pub fn main_table(study: &Study) -> Sheet {
    if !study.is_single_trial() {
        return by_setting(study, "summary", |row| estimate_text(row, "mean"));
    }
    let is_shown = |row: &Row| {
        row.text("section") == "all"
            || study.measures.iter().any(|measure| {
                measure.benchmark == row.text("benchmark") && measure.section == row.text("section")
            })
    };
    readable(study.sheet("scores").iter().filter(is_main_metric).filter(is_shown))
}

/// A column for each shown measure, and a row for each setting that has any in the sheet.
fn by_setting(study: &Study, sheet: &str, text: impl Fn(Row) -> String) -> Sheet {
    let mut table = Sheet { columns: study.columns.clone(), rows: Vec::new() };
    table.columns.extend(
        study.measures.iter().map(|measure| format!("{} ({})", measure.title(), measure.metric)),
    );
    let by_labels = |measure: &Measure| {
        measure
            .rows(study.sheet(sheet))
            .map(|row| (row.labels(&study.columns), text(row)))
            .collect()
    };
    let columns: Vec<HashMap<_, _>> = study.measures.iter().map(by_labels).collect();
    for labels in study
        .settings
        .iter()
        .filter(|labels| columns.iter().any(|column| column.contains_key(*labels)))
    {
        table.push(&[
            labels,
            &columns
                .iter()
                .map(|column| column.get(labels).cloned().unwrap_or_default())
                .collect::<Vec<_>>(),
        ]);
    }
    table
}

fn p_text(p: f64) -> String {
    if p < SMALLEST_P { format!("< {SMALLEST_P}") } else { format!("{p:.3}") }
}

/// The study's columns and some others of a sheet, with numbers rounded for reading.
fn excerpt<'a>(study: &Study, rows: impl Iterator<Item = Row<'a>>, columns: &[&str]) -> Sheet {
    let mut table = Sheet {
        columns: study
            .columns
            .iter()
            .cloned()
            .chain(columns.iter().map(|&column| column.into()))
            .collect(),
        rows: Vec::new(),
    };
    for row in rows {
        let text = |&column: &&str| match row.number(column) {
            _ if column == "mean" => estimate_text(row, column),
            Some(p) if column == "p_holm" => p_text(p),
            Some(number) if row.text(column).contains('.') => format!("{number:.3}"),
            _ => row.text(column).to_owned(),
        };
        table.push(&[&row.labels(&study.columns), &columns.iter().map(text).collect::<Vec<_>>()]);
    }
    table
}

pub fn selection_table(study: &Study) -> Sheet {
    excerpt(study, study.sheet("best").iter(), &["benchmark", "dev", "mean", "p_holm", "verdict"])
}

/// Each table with its heading and explanation.
pub fn tables(study: &Study) -> [(&'static str, &'static str, Sheet); 9] {
    let all = |name| study.sheet(name).iter();
    let with_test = |row: Row| {
        estimate_text(row, "mean")
            + &row
                .number("p_holm")
                .map(|p| format!(", p {}{}", if p < SMALLEST_P { "" } else { "= " }, p_text(p)))
                .unwrap_or_default()
    };
    let first_seed = all("runs").next().map_or("", |run| run.text("seed"));
    let is_first_whole = |row: &Row| {
        row.text("section") == "all" && is_main_metric(row) && row.text("seed") == first_seed
    };
    let wholes = all("scores").filter(is_first_whole).filter(|_| !study.is_single_trial());
    let starts = all("epochs")
        .filter(is_first_whole)
        .filter(|row| row.text("epoch") == "0" && !study.sheet("moved").rows.is_empty());
    let scores = match study.is_single_trial() {
        true => {
            "Intervals come from resampling each benchmark's word pairs. Every section and metric is in scores.csv."
        }
        false => {
            "Means with 95% t intervals. They cover seeds only, not the choice of text or of test items. Every section and metric is in summary.csv."
        }
    };
    [
        ("Scores", scores, main_table(study)),
        (
            "Best setting",
            "Chosen on the dev half; the mean is on the test half. A setting differs only if both a test over seeds and a test over word pairs say so, after Holm's correction.",
            selection_table(study),
        ),
        (
            "Differences from the baseline",
            "Paired by seed, with 95% t intervals and Holm's correction within each column.",
            by_setting(study, "differences", with_test),
        ),
        (
            "On shared items",
            "The settings answer different items of these benchmarks. Here they are scored on those that all answer.",
            excerpt(study, all("shared"), &["benchmark", "shared", "total", "mean"]),
        ),
        (
            "Coverage",
            "Items answered, and items wholly in the vocabulary.",
            excerpt(study, wholes, &["benchmark", "answered", "in_vocab", "total"]),
        ),
        (
            "Before training",
            "The starting model's scores, for the first seed.",
            excerpt(study, starts, &["benchmark", "metric", "value", "answered"]),
        ),
        (
            "Movement",
            "The mean distance from the start of what the text touches, for the first seed.",
            excerpt(
                study,
                all("moved").filter(|row| row.text("seed") == first_seed),
                &["group", "count", "distance", "cosine_distance"],
            ),
        ),
        (
            "Stability",
            "The share of a word's ten nearest neighbours on which two seeds agree.",
            excerpt(study, all("stability"), &["neighbour_overlap"]),
        ),
        (
            "Failed trials",
            "These have no scores.",
            excerpt(
                study,
                all("runs").filter(|run| run.text("status") != "ok"),
                &["seed", "error"],
            ),
        ),
    ]
}
