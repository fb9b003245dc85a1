//! The table of scores as a paper prints it.

use indexmap::IndexSet;

use super::names::Unit;
use super::view::{View, items_text};
use crate::results::statistics::deviation;
use crate::tables::readable::count_text;
use crate::tables::{Basis, Labels, Measure, SIGNIFICANCE, SummaryRow};

#[derive(Clone, Default)]
pub struct Number {
    pub mean: String,
    /// `±0.4`, if there are seeds.
    pub spread: String,
    pub is_bold: bool,
}

pub struct Column {
    pub benchmark: String,
    /// The section, the metric, and the number of items.
    pub headings: [String; 3],
    pub numbers: Vec<Number>,
}

pub struct PaperTable {
    pub caption: String,
    pub keys: Vec<String>,
    /// For each setting, its value of each key.
    pub settings: Vec<Vec<String>>,
    pub columns: Vec<Column>,
}

fn count_heading(rows: &[&SummaryRow]) -> String {
    let Basis { items, total, .. } = &rows[0].basis;
    let is_one_set = rows
        .iter()
        .all(|row| !row.basis.is(Basis::OWN) && row.basis.version == rows[0].basis.version);
    match (is_one_set, items == total) {
        (true, true) => format!("all {}", count_text(items.unwrap_or(0))),
        (true, false) => format!("{} shared", count_text(items.unwrap_or(0))),
        (false, _) => items_text(rows.iter().map(|row| &row.basis)),
    }
}

fn column(
    view: &View,
    settings: &[&Labels],
    measure: &Measure,
    table: &[SummaryRow],
) -> Option<Column> {
    let rows: Vec<&SummaryRow> =
        table.iter().filter(|row| row.measure == *measure && row.score.mean.is_some()).collect();
    let (unit, failed) = (Unit::of(&measure.metric), view.failed());
    let number = |labels: &&Labels| {
        let mark = if failed.contains(labels) { "×" } else { "" };
        let Some(row) = rows.iter().find(|row| row.labels == **labels) else {
            return Number {
                mean: if mark.is_empty() { "–" } else { mark }.into(),
                ..Number::default()
            };
        };
        let rivals = || rows.iter().filter(|other| other.basis.version == row.basis.version);
        let is_best = rivals().all(|other| other.score.mean <= row.score.mean);
        let spread = row
            .score
            .ci_low
            .zip(row.score.ci_high)
            .and_then(|ends| deviation(ends.into(), row.score.n));
        Number {
            mean: unit.text(row.score.mean.unwrap_or_default()),
            spread: spread.map(|spread| format!("±{}", unit.text(spread))).unwrap_or_default()
                + mark,
            is_bold: rivals().any(|other| other.p_best.is_some())
                && (is_best || row.p_best.is_some_and(|p| p >= SIGNIFICANCE)),
        }
    };
    let section =
        if measure.is_whole() { String::new() } else { view.names.section(&measure.section) };
    let metric = match &*measure.metric {
        "spearman" => "ρ".into(),
        "accuracy" => "%".into(),
        metric => view.names.metric_axis(metric),
    };
    (!rows.is_empty()).then(|| Column {
        benchmark: view.names.benchmark(&measure.benchmark),
        headings: [section, metric, count_heading(&rows)],
        numbers: settings.iter().map(number).collect(),
    })
}

/// Adds a row for always giving the commonest label, if a column has such a score.
fn add_majority(view: &View, table: &mut PaperTable, of_columns: &[(&Measure, &[SummaryRow])]) {
    let number = |(measure, rows): &(&Measure, &[SummaryRow])| {
        let baseline = Measure { metric: eval::BASELINE.into(), ..(*measure).clone() };
        let row = rows.iter().find(|row| {
            row.measure == baseline && row.score.mean.is_some() && measure.metric == "accuracy"
        });
        row.and_then(|row| row.score.mean).map(|mean| Unit::of(eval::BASELINE).text(mean))
    };
    let numbers: Vec<Option<String>> = of_columns.iter().map(number).collect();
    if numbers.iter().any(Option::is_some) {
        let mut name = vec![String::new(); table.keys.len()];
        name[0] = view.names.metric(eval::BASELINE);
        table.settings.push(name);
        for (column, mean) in table.columns.iter_mut().zip(numbers) {
            column.numbers.push(Number { mean: mean.unwrap_or_default(), ..Number::default() });
        }
    }
}

fn caption(view: &View, table: &PaperTable) -> String {
    let numbers = || table.columns.iter().flat_map(|column| &column.numbers);
    let has_metric = |sign: &str| table.columns.iter().any(|column| column.headings[1] == sign);
    let signs = [("%", "% is accuracy in percent"), ("ρ", "ρ is Spearman’s correlation")];
    let signs: Vec<&str> =
        signs.iter().filter(|(sign, _)| has_metric(sign)).map(|(_, meaning)| *meaning).collect();
    let mut sentences = vec![match view.n_seeds() {
        0 | 1 => "Scores of one seed, with the number of items above each column.".into(),
        n_seeds => format!(
            "Mean ± standard deviation over {n_seeds} seeds, with the number of items above each column."
        ),
    }];
    sentences.extend((!signs.is_empty()).then(|| format!("{}.", signs.join(", and "))));
    if table.columns.iter().any(|column| column.headings[2].contains("shared")) {
        sentences.push("Shared items are those that every setting answers; on all items, the others count as wrong or as similarity 0.".into());
    }
    sentences.extend(super::tuned::sentence(view));
    if numbers().any(|number| number.is_bold) {
        sentences.push("Bold: the best, and those that cannot be told from it at the 5% level, over seeds and items and corrected for all pairs of settings.".into());
    }
    sentences
        .extend(view.baseline_text().map(|baseline| format!("The baseline (†) is {baseline}.")));
    sentences.extend(
        (!view.failed().is_empty()).then(|| "× marks a setting of which a trial failed.".into()),
    );
    sentences.join(" ")
}

pub fn paper_table(view: &View, most_rows: usize) -> PaperTable {
    let (varying, settings) =
        (view.varying(), Vec::from_iter(view.settings.iter().take(most_rows)));
    let baselines: IndexSet<&str> =
        view.tables.differences.iter().map(|row| &*row.baseline).collect();
    let names = |labels: &&Labels| {
        let value = |&column: &usize| match (&view.tables.columns[column], &*labels[column]) {
            (key, "") if key != crate::tables::VARIANT => String::new(),
            (key, value) => view.names.value(key, value),
        };
        let mut names: Vec<String> = varying.iter().map(value).collect();
        names.resize(varying.len().max(1), "Model".into());
        names[0] += if baselines.contains(labels.join(" ").trim()) { "†" } else { "" };
        names
    };
    let key = |&column: &usize| {
        Some(&view.tables.columns[column])
            .filter(|key| *key != crate::tables::VARIANT)
            .map(|key| view.names.key(key))
    };
    let mut keys: Vec<String> = varying.iter().map(key).map(Option::unwrap_or_default).collect();
    keys.resize(varying.len().max(1), String::new());
    let mut table = PaperTable {
        caption: String::new(),
        keys,
        settings: settings.iter().map(names).collect(),
        columns: Vec::new(),
    };

    // A benchmark's columns stand together.
    let benchmarks: IndexSet<&String> =
        view.measures.iter().map(|measure| &measure.benchmark).collect();
    let mut of_columns = Vec::new();
    for measure in benchmarks
        .into_iter()
        .flat_map(|name| view.measures.iter().filter(move |measure| measure.benchmark == *name))
    {
        let beside = measure.is_whole().then_some(&view.tables.summary_beside[..]);
        for rows in [&view.tables.summary[..]].into_iter().chain(beside) {
            if let Some(column) = column(view, &settings, measure, rows) {
                table.columns.push(column);
                of_columns.push((measure, rows));
            }
        }
    }
    add_majority(view, &mut table, &of_columns);
    table.caption = caption(view, &table);
    if settings.len() < view.settings.len() {
        table.caption += &format!(" The first {most_rows} settings are shown.");
    }
    table
}
