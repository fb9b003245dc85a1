//! A tuned study is shown as one whose settings are the chosen points, without their tuned keys.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::view::View;
use crate::tables::{Labels, Tables};

/// A chosen point.
pub struct Choice {
    labels: Labels,
    /// Whether a tuned number is the least or the most that was tried.
    is_on_edge: bool,
}

pub fn keep_chosen(tables: &mut Tables, tuned: &[String]) -> Vec<Choice> {
    if tuned.is_empty() {
        return Vec::new();
    }
    let columns = tables.columns.clone();
    let chosen: IndexSet<Labels> = tables.summary.iter().map(|row| row.labels.clone()).collect();
    let is_on_edge = |labels: &Labels, column: usize| {
        let rivals = tables
            .runs
            .iter()
            .filter(|run| run.labels.without(&columns, tuned) == labels.without(&columns, tuned));
        let tried: Vec<f64> = rivals.filter_map(|run| run.labels[column].parse().ok()).collect();
        labels[column].parse().is_ok_and(|value: f64| {
            tried.iter().all(|&other| other <= value) || tried.iter().all(|&other| other >= value)
        })
    };
    let choice = |labels: &Labels| Choice {
        labels: labels.clone(),
        is_on_edge: (0..columns.len())
            .any(|column| tuned.contains(&columns[column]) && is_on_edge(labels, column)),
    };
    let choices = chosen.iter().map(choice).collect();

    macro_rules! keep {
        ($($table:ident)*) => {$(
            tables.$table.retain(|row| chosen.contains(&row.labels));
            tables.$table.iter_mut().for_each(|row| row.labels = row.labels.without(&columns, tuned));
        )*};
    }
    keep!(runs scores loss summary differences summary_beside differences_beside stability epochs moved shared best);
    let name = |labels: &Labels| labels.join(" ").trim().to_owned();
    let renamed: HashMap<String, String> = chosen
        .iter()
        .map(|labels| (name(labels), name(&labels.without(&columns, tuned))))
        .collect();
    for row in tables.differences.iter_mut().chain(&mut tables.differences_beside) {
        row.baseline = renamed.get(&row.baseline).cloned().unwrap_or_default();
    }
    choices
}

/// What was chosen for each setting.
pub fn note(view: &View) -> Option<String> {
    let (study, columns) = (&view.keys.study, &view.tables.columns);
    let tuned: Vec<usize> =
        (0..columns.len()).filter(|&column| study.tune.contains(&columns[column])).collect();
    let describe = |Choice { labels, is_on_edge }: &Choice| {
        let values = Vec::from_iter(
            tuned.iter().map(|&column| view.names.value(&columns[column], &labels[column])),
        );
        let edge = if *is_on_edge { " (edge)" } else { "" };
        format!(
            "{}: {}{edge}",
            view.setting(&labels.without(columns, &study.tune)),
            values.join(" and ")
        )
    };
    let choices: Vec<String> = view
        .choices
        .iter()
        .filter(|choice| tuned.iter().any(|&column| !choice.labels[column].is_empty()))
        .map(describe)
        .collect();
    let warning = if view.choices.iter().any(|choice| choice.is_on_edge) {
        " Beyond an edge of the grid there may be a better value."
    } else {
        ""
    };
    let (keys, benchmark) = (study.tune.join(" and "), view.names.benchmark(&study.select));
    (!choices.is_empty()).then(|| format!("Each setting is shown at its own best {keys} on the dev half of {benchmark}. {}.{warning}", choices.join("; ")))
}
