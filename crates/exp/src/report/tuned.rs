//! A tuned study is shown as one whose settings are the chosen points, without their tuned keys.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::names::listed;
use super::view::View;
use crate::tables::{Labels, Sheet, Tables, TuningRow};

const EDGE: &str = " (edge)";

/// Only `tuning` keeps all the points.
pub fn keep_chosen(tables: &mut Tables, tuned: &[String]) {
    let first = tables.tuning.iter().find(|row| row.chosen).or(tables.tuning.first());
    let Some(first) = first.map(|row| row.benchmark.clone()) else { return };
    let columns = tables.columns.clone();
    let setting = |labels: &Labels| labels.without(&columns, tuned);
    let mut choices: HashMap<String, HashSet<Labels>> = HashMap::new();
    for row in &tables.tuning {
        let chosen = choices.entry(row.benchmark.clone()).or_default();
        chosen.extend(row.chosen.then(|| row.labels.clone()));
    }
    let is_chosen = |benchmark: &str, labels: &Labels| {
        choices.get(benchmark).unwrap_or(&choices[&first]).contains(labels)
    };
    let all: IndexSet<&Labels> = choices.values().flatten().collect();
    let have_choice: HashSet<Labels> = all.iter().map(|labels| setting(labels)).collect();

    // A setting that failed at every point must not vanish.
    tables
        .runs
        .retain(|run| all.contains(&run.labels) || !have_choice.contains(&setting(&run.labels)));
    tables.scores.retain(|row| is_chosen(&row.score.benchmark, &row.labels));
    tables.epochs.retain(|row| is_chosen(&row.measure.benchmark, &row.labels));
    macro_rules! keep_those_of_the_first {
        ($($table:ident)*) => {$(tables.$table.retain(|row| is_chosen(&first, &row.labels));)*};
    }
    keep_those_of_the_first!(loss stability moved best);
    macro_rules! drop_tuned_keys {
        ($($table:ident)*) => {$(
            tables.$table.iter_mut().for_each(|row| row.labels = setting(&row.labels));
        )*};
    }
    drop_tuned_keys!(runs scores loss summary differences summary_beside differences_beside stability epochs moved shared best);

    let name = |labels: &Labels| labels.join(" ").trim().to_owned();
    let renamed: HashMap<String, String> =
        all.iter().map(|labels| (name(labels), name(&setting(labels)))).collect();
    for row in tables.differences.iter_mut().chain(&mut tables.differences_beside) {
        row.baseline = renamed.get(&row.baseline).cloned().unwrap_or_default();
    }
}

/// The tuned values of a chosen point. A number is marked if none above it has all seeds, or none below.
fn values_text(view: &View, chosen: &TuningRow) -> String {
    let (columns, tuned) = (&view.tables.columns, &view.keys.study.tune);
    let setting = chosen.labels.without(columns, tuned);
    let is_on_edge = |column: usize| {
        let rivals = view.tables.tuning.iter().filter(|row| {
            row.benchmark == chosen.benchmark
                && row.test.n >= chosen.test.n
                && row.labels.without(columns, tuned) == setting
        });
        let tried: Vec<f64> = rivals.filter_map(|row| row.labels[column].parse().ok()).collect();
        chosen.labels[column].parse().is_ok_and(|value: f64| {
            tried.iter().all(|&other| other <= value) || tried.iter().all(|&other| other >= value)
        })
    };
    let text = |column: usize| {
        let edge = if is_on_edge(column) { EDGE } else { "" };
        view.names.value(&columns[column], &chosen.labels[column]) + edge
    };
    let is_tuned =
        |&column: &usize| tuned.contains(&columns[column]) && !chosen.labels[column].is_empty();
    Vec::from_iter((0..columns.len()).filter(is_tuned).map(text)).join(" and ")
}

/// A row for each setting, and a column for each benchmark that chose.
pub fn table(view: &View) -> Sheet {
    let (columns, tuned) = (&view.tables.columns, &view.keys.study.tune);
    let mut by_benchmark: IndexMap<&str, HashMap<Labels, String>> = IndexMap::new();
    for row in view.tables.tuning.iter().filter(|row| row.chosen) {
        let choices = by_benchmark.entry(&row.benchmark).or_default();
        choices.insert(row.labels.without(columns, tuned), values_text(view, row));
    }
    let names = by_benchmark.keys().map(|name| view.names.benchmark(name));
    let mut sheet =
        Sheet { columns: columns.iter().cloned().chain(names).collect(), rows: Vec::new() };
    for labels in view.settings.iter().filter(|_| !by_benchmark.is_empty()) {
        let choices = by_benchmark.values().map(|choices| choices.get(labels).cloned());
        sheet.push(&[labels, &Vec::from_iter(choices.map(Option::unwrap_or_default))]);
    }
    sheet
}

/// For captions and methods.
pub fn sentence(view: &View) -> Option<String> {
    let study = &view.keys.study;
    let keys = Vec::from_iter(study.tune.iter().map(|key| view.names.key(key).to_lowercase()));
    let chooser = match study.select.given() {
        Some(name) => view.names.benchmark(&name),
        None => "each benchmark".into(),
    };
    (!view.tables.tuning.is_empty()).then(|| {
        format!(
            "Each setting has its own best {} on the dev half of {chooser}, which is scored on its test half.",
            listed(&keys, "and")
        )
    })
}

/// Names the benchmarks of which one half gives no score.
pub fn unchosen(view: &View) -> Option<String> {
    let rows = || view.tables.tuning.iter();
    let mut names: IndexSet<&str> = rows().map(|row| &*row.benchmark).collect();
    rows()
        .filter(|row| row.chosen && row.test.mean.is_some())
        .for_each(|row| _ = names.shift_remove(&*row.benchmark));
    (!names.is_empty()).then(|| {
        format!(
            "{} has too few answered items for a dev and a test half, so it is left out. Name another benchmark in study.select to choose for all.",
            listed(&Vec::from_iter(names), "and")
        )
    })
}

pub fn edges(view: &View) -> Option<String> {
    let chosen = Vec::from_iter(view.tables.tuning.iter().filter(|row| row.chosen));
    let n_on_edge = chosen.iter().filter(|row| values_text(view, row).contains(EDGE)).count();
    (n_on_edge > 0).then(|| {
        format!(
            "{n_on_edge} of {} tuned values lie on an edge of the grid, and a better one may lie beyond.",
            chosen.len()
        )
    })
}
