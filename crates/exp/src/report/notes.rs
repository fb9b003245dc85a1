//! What a reader must know before trusting the scores.

use std::collections::HashMap;
use std::f64::consts::LN_2;

use super::view::View;
use crate::catalogue::synthetic;
use crate::config::Kind;
use crate::tables::readable::cautions;
use crate::tables::{BestRow, Labels};

pub fn notes(view: &View) -> Vec<String> {
    let mut notes = cautions(&Vec::from_iter(view.tables.scores.iter().map(|row| &row.score)));
    notes.extend(super::comparability::notes(view));
    notes.extend(edges(view));
    notes.extend([generated, unstable, racing].iter().filter_map(|note| note(view)));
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

fn racing(view: &View) -> Option<String> {
    view.tables.runs.iter().any(|run| run.repeatable == Some(false)).then(|| {
        "Trials with train.parallel = \"hogwild\" do not repeat: another run gives other models and scores.".into()
    })
}
