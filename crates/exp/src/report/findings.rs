//! The answer of a study, as sentences that its tables bear out.

use super::names::{Unit, listed};
use super::view::View;
use crate::tables::{BestRow, DifferenceRow, Measure, SIGNIFICANCE};

const MOST_DIFFERENCES: usize = 5;

pub fn findings(view: &View) -> Vec<String> {
    if view.settings.len() == 1 {
        return view
            .measures
            .iter()
            .filter(|measure| measure.is_whole())
            .filter_map(|measure| lone_score(view, measure))
            .collect();
    }
    let chosen = view.tables.best.iter().filter(|row| row.verdict == BestRow::CHOSEN);
    let mut sentences: Vec<String> = chosen.filter_map(|best| selection(view, best)).collect();
    let tested = |measure: &Measure| -> Vec<&DifferenceRow> {
        view.tables
            .differences
            .iter()
            .filter(|row| row.measure == *measure && row.p_with_items.is_some())
            .collect()
    };
    let mut wholes_first = view.measures.clone();
    wholes_first.sort_by_key(|measure| !measure.is_whole());
    let holding =
        wholes_first.iter().filter_map(|measure| largest_difference(view, &tested(measure)));
    sentences.extend(holding.take(MOST_DIFFERENCES));

    let is_level = |measure: &&Measure| {
        !tested(measure).is_empty() && !tested(measure).iter().any(|row| holds(row))
    };
    let level: Vec<String> =
        view.measures.iter().filter(is_level).map(|measure| view.names.measure(measure)).collect();
    if !level.is_empty() {
        sentences.push(format!(
            "On {}, no difference from the baseline holds against the noise of seeds and items.",
            listed(&level, "and")
        ));
    }
    if view.n_seeds() == 1 {
        sentences.push("With one seed, no difference is tested.".into());
    }
    sentences
}

fn holds(row: &DifferenceRow) -> bool {
    row.p_with_items.is_some_and(|p| p < SIGNIFICANCE)
}

fn lone_score(view: &View, measure: &Measure) -> Option<String> {
    let (unit, names) = (Unit::of(&measure.metric), &view.names);
    let mean = view.tables.summary.iter().find(|row| row.measure == *measure)?.score.mean?;
    let items = view.items(measure).replace(" shared of ", " of ");
    Some(format!(
        "{} on {} is {}{}, on {items}.",
        names.metric(&measure.metric),
        names.measure(measure),
        unit.text(mean),
        unit.sign
    ))
}

fn selection(view: &View, best: &BestRow) -> Option<String> {
    let rivals = || {
        view.tables
            .best
            .iter()
            .filter(|row| row.benchmark == best.benchmark && row.labels != best.labels)
    };
    let n_tested = rivals().filter(|row| row.p_holm.is_some()).count();
    let n_level = rivals().filter(|row| row.p_holm.is_some_and(|p| p >= SIGNIFICANCE)).count();
    let others = match (n_tested, n_level) {
        (0, _) => String::new(),
        (1, 1) => " The other setting cannot be told from it there.".into(),
        (_, 0) => " Every other tested setting differs from it there.".into(),
        _ => format!(" Of the {n_tested} others, {n_level} cannot be told from it there."),
    };
    let unit = Unit::of(&best.metric);
    Some(format!(
        "The dev half of {} chooses “{}”, which scores {}{} on the test half.{others}",
        view.names.benchmark(&best.benchmark),
        view.setting(&best.labels),
        unit.text(best.test.mean?),
        unit.sign
    ))
}

/// `rows` are the tested differences of one measure.
fn largest_difference(view: &View, rows: &[&DifferenceRow]) -> Option<String> {
    let mean = |row: &DifferenceRow| row.difference.mean.unwrap_or(0.0);
    let row = rows
        .iter()
        .filter(|row| holds(row))
        .max_by(|a, b| mean(a).abs().total_cmp(&mean(b).abs()))?;
    let (unit, baseline) = (Unit::of(&row.measure.metric), view.baseline(&row.baseline)?);
    let (differing, same): (Vec<usize>, Vec<usize>) =
        view.varying().into_iter().partition(|&column| row.labels[column] != baseline[column]);
    let place = if same.iter().all(|&column| baseline[column].is_empty()) {
        String::new()
    } else {
        format!(" at “{}”", view.describe(baseline, &same))
    };
    let comparison = format!(
        "“{}” scores {}{} {} “{}”{place}",
        view.describe(&row.labels, &differing),
        unit.text(mean(row).abs()),
        if unit.sign.is_empty() { "" } else { " points" },
        if mean(row) > 0.0 { "above" } else { "below" },
        view.describe(baseline, &differing),
    );
    let on = format!(
        "On {} ({}; {})",
        view.names.measure(&row.measure),
        view.names.metric(&row.measure.metric),
        view.items(&row.measure)
    );
    if rows.len() == 1 {
        return Some(format!("{on}, {comparison}."));
    }
    let n_on_side =
        |sign: f64| rows.iter().filter(|row| holds(row) && sign * mean(row) > 0.0).count();
    let counts = [(n_on_side(1.0), "higher"), (n_on_side(-1.0), "lower")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let counts: Vec<String> = counts.map(|(count, side)| format!("{side} in {count}")).collect();
    Some(format!(
        "{on}, {comparison}. This is the largest gap that holds; scores are {} of {} comparisons.",
        counts.join(" and "),
        rows.len()
    ))
}
