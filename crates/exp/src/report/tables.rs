//! The tables of a report, rounded for reading.

use std::collections::HashMap;

use super::view::{View, items_text};
use crate::tables::readable::{count_text, estimate_text, is_fine_detail, readable, rounded};
use crate::tables::{
    Basis, DifferenceRow, Labels, Measure, OverSeeds, RunRow, Sheet, SummaryRow, cell,
};

const DECIMALS: usize = 3;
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

/// What a table of settings has in one cell.
struct TableCell<'a> {
    labels: &'a Labels,
    measure: &'a Measure,
    basis: &'a Basis,
    text: String,
}

impl<'a> TableCell<'a> {
    fn of_mean(row: &'a SummaryRow) -> Self {
        Self {
            labels: &row.labels,
            measure: &row.measure,
            basis: &row.basis,
            text: mean_text(&row.score),
        }
    }

    fn of_difference(row: &'a DifferenceRow) -> Self {
        let test = |p: f64| format!(", p {}{}", if p < SMALLEST_P { "" } else { "= " }, p_text(p));
        let text = mean_text(&row.difference) + &cell(row.p_holm.map(test));
        Self { labels: &row.labels, measure: &row.measure, basis: &row.basis, text }
    }
}

/// The heading and the cells of one measure; `None` if it has no entries.
fn column<'a>(
    view: &View,
    measure: &Measure,
    entries: &[TableCell<'a>],
) -> Option<(String, HashMap<&'a Labels, String>)> {
    let entries: Vec<&TableCell> =
        entries.iter().filter(|entry| entry.measure == measure).collect();
    let first = entries.first()?;
    let is_on_own_items = |entry: &&TableCell| {
        entry.basis.is(Basis::OWN) || entry.basis.version != first.basis.version
    };
    let is_mixed = entries.iter().any(is_on_own_items);
    let text = |entry: &TableCell| match entry.basis.items.filter(|_| is_mixed) {
        Some(items) => format!("{} on {}", entry.text, count_text(items)),
        None => entry.text.clone(),
    };
    let mut heading = format!(
        "{} ({}, {}",
        measure.title(),
        measure.metric,
        items_text(entries.iter().map(|entry| entry.basis))
    );

    let baseline = Measure { metric: eval::BASELINE.into(), ..measure.clone() };
    let mut rows = view.tables.summary.iter().chain(&view.tables.summary_beside);
    if let Some(row) = rows.find(|row| row.measure == baseline && row.basis == *first.basis)
        && measure.metric == "accuracy"
        && !is_mixed
    {
        heading += &format!(", majority {}", rounded(row.score.mean, DECIMALS));
    }
    Some((heading + ")", entries.iter().map(|entry| (entry.labels, text(entry))).collect()))
}

/// A row for each setting and a column for each measure. A whole benchmark that has entries
/// `beside` gets a second column.
fn by_setting<'a, R>(
    view: &View,
    measures: &[Measure],
    [main, beside]: [&'a [R]; 2],
    entry: fn(&'a R) -> TableCell<'a>,
) -> Sheet {
    let [main, beside] = [main, beside].map(|rows| rows.iter().map(entry).collect::<Vec<_>>());
    let mut columns = Vec::new();
    for measure in measures {
        columns.extend(column(view, measure, &main));
        columns.extend(
            column(view, measure, &beside)
                .filter(|_| measure.is_whole() || !view.keys.plot.benchmarks.is_empty()),
        );
    }
    let mut sheet = Sheet { columns: view.tables.columns.clone(), rows: Vec::new() };
    sheet.columns.extend(columns.iter().map(|(heading, _)| heading.clone()));
    for labels in &view.settings {
        let row: Vec<String> = columns.iter().map(|(_, cells)| cell(cells.get(labels))).collect();
        if row.iter().any(|text| !text.is_empty()) {
            sheet.push(&[labels, &row]);
        }
    }
    sheet
}

/// The scores of a lone trial, or a row for each setting.
pub fn main_table(view: &View) -> Sheet {
    let tables = &view.tables;
    if !view.is_single_trial() {
        return by_setting(
            view,
            &view.measures,
            [&tables.summary, &tables.summary_beside],
            TableCell::of_mean,
        );
    }
    let scores: Vec<_> = tables.scores.iter().map(|row| &row.score).collect();
    readable(&scores, |score| {
        view.is_headline(&Measure::of(score)) || view.measures.contains(&Measure::of(score))
    })
}

fn probes(view: &View) -> Sheet {
    let is_breakdown = |measure: &&Measure| {
        let of = measure.section.split_once(':').map(|(of, _)| of);
        of.is_some_and(|of| eval::section::MAIN_GROUPS.contains(&of))
            && !is_fine_detail(&measure.section)
    };
    let measures: Vec<Measure> = view.scored.iter().filter(is_breakdown).cloned().collect();
    by_setting(view, &measures, [&view.tables.summary, &[]], TableCell::of_mean)
}

pub fn selection_table(view: &View) -> Sheet {
    let rows = view.tables.best.iter().map(|row| {
        let cells = [
            row.benchmark.clone(),
            rounded(row.dev, DECIMALS),
            mean_text(&row.test),
            format!(
                "{} {}",
                count_text(row.test_items),
                row.compared_on.as_deref().unwrap_or(Basis::SHARED)
            ),
            cell(row.p_holm.map(p_text)),
            row.verdict.clone(),
        ];
        (&row.labels, cells)
    });
    listing(view, ["benchmark", "dev", "mean", "test items", "p_holm", "verdict"], rows)
}

fn differences(view: &View) -> Sheet {
    by_setting(
        view,
        &view.measures,
        [&view.tables.differences, &view.tables.differences_beside],
        TableCell::of_difference,
    )
}

/// For a folder of method 1, whose other tables lack these.
fn shared(view: &View) -> Sheet {
    let rows =
        view.tables.shared.iter().filter(|_| view.tables.summary_beside.is_empty()).map(|row| {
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

fn coverage(view: &View) -> Sheet {
    let rows = view.tables.scores.iter().filter(|row| {
        !view.is_single_trial()
            && is_first_seed(view, row.seed)
            && view.is_headline(&Measure::of(&row.score))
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
            && view.is_headline(&row.measure)
    });
    let rows = rows.map(|row| {
        (
            &row.labels,
            [
                format!("{}, {}", row.measure.title(), view.items(&row.measure)),
                row.measure.metric.clone(),
                rounded(row.compared, DECIMALS),
            ],
        )
    });
    listing(view, ["benchmark", "metric", "value"], rows)
}

fn movement(view: &View) -> Sheet {
    let rows = view.tables.moved.iter().filter(|row| is_first_seed(view, row.seed)).map(|row| {
        let moved = &row.moved;
        (
            &row.labels,
            [
                moved.group.clone(),
                moved.count.to_string(),
                rounded(Some(moved.distance), DECIMALS),
                rounded(moved.cosine_distance, DECIMALS),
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
        .map(|row| (&row.labels, [rounded(Some(row.neighbour_overlap), DECIMALS)]));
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
        "Intervals come from resampling each benchmark's word pairs, sentences or texts. Every section and metric is in scores.csv."
    } else {
        "Means with 95% t intervals. They cover seeds only, not the choice of text or of test items. Every section and metric is in summary.csv."
    };
    let all = [
        ("Scores with intervals", scores, main_table(view)),
        (
            "Best setting",
            "Chosen on the dev half; the mean is on the test half. A setting differs only if the difference stands against the noise of seeds and of items together, after Holm's correction. That takes two seeds.",
            selection_table(view),
        ),
        (
            "Tuned values",
            "Each setting's best on the dev half. At an edge, no value beyond was tried with success. tuning.csv has every point's scores.",
            super::tuned::table(view),
        ),
        (
            "Differences from the baseline",
            "Paired by seed, with 95% t intervals and Holm's correction within each column.",
            differences(view),
        ),
        (
            "Probes in detail",
            "Words that the model knows or not, by one vocabulary for all settings, and words that the probe saw or not.",
            probes(view),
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
