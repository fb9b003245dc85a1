//! What a reader must know before trusting the scores.

use std::collections::HashMap;
use std::f64::consts::LN_2;

use super::tuned;
use super::view::View;
use crate::catalogue::synthetic;
use crate::config::Kind;
use crate::tables::readable::cautions;
use crate::tables::{BestRow, Labels, RunRow};

pub fn notes(view: &View) -> Vec<String> {
    let mut notes = cautions(&Vec::from_iter(view.tables.scores.iter().map(|row| &row.score)));
    notes.extend(super::comparability::notes(view));
    notes.extend(edges(view));
    notes.extend(shortcuts(view));
    notes.extend(
        [tuned::unchosen, tuned::edges, generated, unstable, racing]
            .iter()
            .filter_map(|note| note(view)),
    );
    notes
}

fn generated(view: &View) -> Option<String> {
    let is_generated =
        view.tables.scores.iter().any(|row| synthetic::BENCHMARKS.contains(&&*row.score.benchmark));
    is_generated.then(|| {
        "The synthetic corpus and its benchmarks are generated, with planted meaning. They test the method, \
         and say nothing about a real language."
            .into()
    })
}

fn unstable(view: &View) -> Option<String> {
    let last_losses: HashMap<&str, Option<f64>> =
        view.tables.loss.iter().map(|row| (&*row.trial, row.loss)).collect();
    // An untrained model has a loss of ln 2.
    let n_unstable = last_losses.values().filter(|&&loss| loss > Some(LN_2 + 0.01)).count();
    (n_unstable > 0).then(|| {
        format!(
            "{n_unstable} of {} trials ended with a higher loss than an untrained model has; lower their train.lr.",
            last_losses.len()
        )
    })
}

/// For each numeric key whose chosen value is the least or the most that was tried, and could be passed.
fn edges(view: &View) -> Vec<String> {
    let Some(best) = view.tables.best.iter().find(|row| row.verdict == BestRow::CHOSEN) else {
        return Vec::new();
    };
    let edge = |(column, name): (usize, &String)| {
        let is_rival =
            |labels: &&Labels| !view.tables.has_variants() || labels[0] == best.labels[0];
        let tried = view.settings.iter().filter(is_rival);
        let tried: Vec<f64> = tried.filter_map(|labels| labels[column].parse().ok()).collect();
        let chosen: f64 = best.labels[column].parse().ok()?;
        let [least, most] =
            match view.keys.values.iter().find(|setting| setting.key().name == *name)?.key().kind {
                Kind::Whole(least, most) => [least as f64, most as f64],
                Kind::Number(least, most) => [least, most],
                _ => return None,
            };
        let side = match [
            tried.iter().any(|&value| value < chosen),
            tried.iter().any(|&value| value > chosen),
        ] {
            [false, true] if chosen > least => "lowest",
            [true, false] if chosen < most => "highest",
            _ => return None,
        };
        Some(format!(
            "The chosen setting lies on the edge of its grid: {name} = {} is the {side} value that was tried, and a better one may lie beyond.",
            best.labels[column]
        ))
    };
    view.tables.columns.iter().enumerate().filter_map(edge).collect()
}

/// Where the trainer chose other shortcuts for some settings, which their labels do not show.
fn shortcuts(view: &View) -> Vec<String> {
    type Column = fn(&RunRow) -> Option<usize>;
    let columns: [(&str, &str, Column); 3] = [
        ("window_shared", "train.negative_sharing", |run| run.window_shared.map(usize::from)),
        ("half_rows", "train.precision", |run| run.half_rows.map(usize::from)),
        ("lanes", "train.lanes", |run| run.lanes),
    ];
    let note = |(column, key, value): (&str, &str, Column)| {
        let is_varied = view
            .config
            .iter()
            .flat_map(|config| config.varied())
            .any(|setting| setting.key().name == key);
        let first = view.tables.runs.iter().find_map(value).filter(|_| !is_varied)?;
        let mut others =
            view.tables.runs.iter().filter(|run| value(run).is_some_and(|value| value != first));
        let example = view.setting(&others.next()?.labels);
        Some(format!(
            "The trials ran under different shortcuts: {} of them, such as {example}, differ from the first in the column {column} of runs.csv. To rule that out as a cause, set {key} to a value that suits all.",
            1 + others.count()
        ))
    };
    columns.into_iter().filter_map(note).collect()
}

fn racing(view: &View) -> Option<String> {
    view.tables.runs.iter().any(|run| run.repeatable == Some(false)).then(|| {
        "Trials with train.parallel = \"hogwild\" do not repeat: another run gives other models and scores.".into()
    })
}
