//! What a reader must know before trusting the scores.

use std::collections::HashMap;
use std::f64::consts::LN_2;

use super::view::View;
use crate::catalogue::synthetic;
use crate::scoring::cautions;

pub fn notes(view: &View) -> Vec<String> {
    let mut notes = cautions(view.tables.scores.iter().map(|row| &row.score));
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

fn racing(view: &View) -> Option<String> {
    view.tables.runs.iter().any(|run| run.repeatable == Some(false)).then(|| {
        "Trials with train.parallel = \"hogwild\" do not repeat: another run gives other models and scores.".into()
    })
}
