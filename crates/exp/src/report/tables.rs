//! The tables of a report, rounded for reading.

use std::collections::HashMap;

use super::view::View;
use crate::scoring::{estimate_text, is_main_metric, readable};
use crate::tables::{Labels, Measure, OverSeeds, RunRow, Sheet, cell};

const SMALLEST_P: f64 = 0.001;

/// A table with its heading and its explanation.
pub struct Exhibit {
    pub heading: &'static str,
    pub explanation: String,
    pub sheet: Sheet,
}

fn mean_text(score: &OverSeeds) -> String {
    estimate_text(score.mean, score.ci_low, score.ci_high)
}

fn rounded(number: Option<f64>) -> String {
    cell(number.map(|number| format!("{number:.3}")))
}

fn p_text(p: f64) -> String {
    if p < SMALLEST_P { format!("< {SMALLEST_P}") } else { format!("{p:.3}") }
}

/// The study's columns and `columns`, with a row for each of `rows`.
fn listing<'a, const N: usize>(
    view: &View,
    columns: [&str; N],
    rows: impl Iterator<Item = (&'a Labels, [String; N])>,
) -> Sheet {
    let mut sheet = Sheet {
        columns: [&view.tables.columns[..], &columns.map(str::to_owned)].concat(),
        rows: Vec::new(),
    };
    rows.for_each(|(labels, cells)| sheet.push(&[labels, &cells]));
    sheet
}

/// A column for each shown measure, and a row for each setting that has any of `cells`.
fn by_setting<'a>(
    view: &View,
    cells: impl Iterator<Item = (&'a Labels, &'a Measure, String)>,
) -> Sheet {
    let cells: HashMap<_, _> =
        cells.map(|(labels, measure, text)| ((labels, measure), text)).collect();
    let heading = |measure: &Measure| format!("{} ({})", measure.title(), measure.metric);
    let mut sheet = Sheet { columns: view.tables.columns.clone(), rows: Vec::new() };
    sheet.columns.extend(view.measures.iter().map(heading));
    for labels in &view.settings {
        let row: Vec<String> =
            view.measures.iter().map(|measure| cell(cells.get(&(labels, measure)))).collect();
        if row.iter().any(|text| !text.is_empty()) {
            sheet.push(&[labels, &row]);
        }
    }
    sheet
}

/// The scores of a lone trial, or a row for each setting.
pub fn main_table(view: &View) -> Sheet {
    if !view.is_single_trial() {
        let rows = view.tables.summary.iter().filter(|row| view.measures.contains(&row.measure));
        return by_setting(
            view,
            rows.map(|row| (&row.labels, &row.measure, mean_text(&row.score))),
        );
    }
    let is_shown = |measure: Measure| {
        is_main_metric(&measure.metric) && (measure.is_whole() || view.measures.contains(&measure))
    };
    readable(
        view.tables
            .scores
            .iter()
            .map(|row| &row.score)
            .filter(|score| is_shown(Measure::of(score))),
    )
}

pub fn selection_table(view: &View) -> Sheet {
    let rows = view.tables.best.iter().map(|row| {
        let cells = [
            row.benchmark.clone(),
            rounded(row.dev),
            mean_text(&row.test),
            cell(row.p_holm.map(p_text)),
            row.verdict.clone(),
        ];
        (&row.labels, cells)
    });
    listing(view, ["benchmark", "dev", "mean", "p_holm", "verdict"], rows)
}

fn differences(view: &View) -> Sheet {
    let rows = view.tables.differences.iter().filter(|row| view.measures.contains(&row.measure));
    let test = |p: f64| format!(", p {}{}", if p < SMALLEST_P { "" } else { "= " }, p_text(p));
    by_setting(
        view,
        rows.map(|row| {
            (&row.labels, &row.measure, mean_text(&row.difference) + &cell(row.p_holm.map(test)))
        }),
    )
}

fn shared(view: &View) -> Sheet {
    let rows = view.tables.shared.iter().map(|row| {
        (
            &row.labels,
            [
                row.benchmark.clone(),
                row.shared.to_string(),
                row.total.to_string(),
                mean_text(&row.score),
            ],
        )
    });
    listing(view, ["benchmark", "shared", "total", "mean"], rows)
}

fn is_first_seed(view: &View, seed: u64) -> bool {
    view.tables.runs.first().is_some_and(|run| run.seed == seed)
}

fn is_headline(measure: &Measure) -> bool {
    measure.is_whole() && is_main_metric(&measure.metric)
}

fn coverage(view: &View) -> Sheet {
    let rows = view.tables.scores.iter().filter(|row| {
        !view.is_single_trial()
            && is_first_seed(view, row.seed)
            && is_headline(&Measure::of(&row.score))
    });
    let rows = rows.map(|row| {
        let [answered, in_vocab, total] = [row.score.answered, row.score.in_vocab, row.score.total]
            .map(|count| count.to_string());
        (&row.labels, [row.score.benchmark.clone(), answered, in_vocab, total])
    });
    listing(view, ["benchmark", "answered", "in_vocab", "total"], rows)
}

fn before_training(view: &View) -> Sheet {
    let rows = view.tables.epochs.iter().filter(|row| {
        !view.tables.moved.is_empty()
            && row.epoch == 0
            && is_first_seed(view, row.seed)
            && is_headline(&row.measure)
    });
    let rows = rows.map(|row| {
        (
            &row.labels,
            [
                row.measure.benchmark.clone(),
                row.measure.metric.clone(),
                rounded(row.value),
                row.answered.to_string(),
            ],
        )
    });
    listing(view, ["benchmark", "metric", "value", "answered"], rows)
}

fn movement(view: &View) -> Sheet {
    let rows = view.tables.moved.iter().filter(|row| is_first_seed(view, row.seed)).map(|row| {
        let moved = &row.moved;
        (
            &row.labels,
            [
                moved.group.clone(),
                moved.count.to_string(),
                rounded(Some(moved.distance)),
                rounded(moved.cosine_distance),
            ],
        )
    });
    listing(view, ["group", "count", "distance", "cosine_distance"], rows)
}

fn stability(view: &View) -> Sheet {
    let rows = view
        .tables
        .stability
        .iter()
        .map(|row| (&row.labels, [rounded(Some(row.neighbour_overlap))]));
    listing(view, ["neighbour_overlap"], rows)
}

fn failures(view: &View) -> Sheet {
    let failed = view.tables.runs.iter().filter(|run| run.status != RunRow::OK);
    listing(
        view,
        ["seed", "error"],
        failed.map(|run| (&run.labels, [run.seed.to_string(), cell(run.error.as_ref())])),
    )
}

/// Those that have any rows.
pub fn exhibits(view: &View) -> Vec<Exhibit> {
    let scores = if view.is_single_trial() {
        "Intervals come from resampling each benchmark's word pairs. Every section and metric is in scores.csv."
    } else {
        "Means with 95% t intervals. They cover seeds only, not the choice of text or of test items. Every section and metric is in summary.csv."
    };
    let all = [
        ("Scores", scores, main_table(view)),
        (
            "Best setting",
            "Chosen on the dev half; the mean is on the test half. A setting differs only if both a test over seeds and a test over word pairs say so, after Holm's correction.",
            selection_table(view),
        ),
        (
            "Differences from the baseline",
            "Paired by seed, with 95% t intervals and Holm's correction within each column.",
            differences(view),
        ),
        (
            "On shared items",
            "The settings answer different items of these benchmarks. Here they are scored on those that all answer.",
            shared(view),
        ),
        ("Coverage", "Items answered, and items wholly in the vocabulary.", coverage(view)),
        (
            "Before training",
            "The starting model's scores, for the first seed.",
            before_training(view),
        ),
        (
            "Movement",
            "The mean distance from the start of what the text touches, for the first seed.",
            movement(view),
        ),
        (
            "Stability",
            "The share of a word's ten nearest neighbours on which two seeds agree.",
            stability(view),
        ),
        ("Failed trials", "These have no scores.", failures(view)),
    ];
    let filled = all.into_iter().filter(|(.., sheet)| !sheet.rows.is_empty());
    filled
        .map(|(heading, explanation, sheet)| Exhibit {
            heading,
            explanation: explanation.into(),
            sheet,
        })
        .collect()
}
