//! Scores along the swept keys.

use indexmap::{IndexMap, IndexSet};

use super::{MOST_LEVELS, figure, panel, suits_log, titled};
use crate::report::canvas::PALETTE;
use crate::report::figure::{Figure, Marks, Scale};
use crate::report::study::{Measure, Study};

/// A score against a numeric key, with a line for each combination of the other keys.
pub fn lines(study: &Study, column: usize) -> Option<Figure> {
    let key = &study.columns[column];
    let xs: Vec<f64> =
        study.levels(column).iter().map(|label| label.parse().ok()).collect::<Option<_>>()?;
    let others: Vec<usize> = study.varying().into_iter().filter(|&other| other != column).collect();
    let names: IndexSet<String> =
        study.settings.iter().map(|labels| study.describe(labels, &others)).collect();
    let chosen = study.get::<String>("plot.x");
    if names.len() > PALETTE.len()
        || names.len() == study.settings.len()
        || (!chosen.is_empty() && chosen != *key)
    {
        return None;
    }
    let log_x = match study.get::<String>("plot.scale").as_str() {
        "linear" => false,
        "log" => xs.iter().all(|&x| x > 0.0),
        _ => suits_log(&xs),
    };
    let one = |measure: &Measure| {
        let mut series = vec![Vec::new(); names.len()];
        for (labels, value) in study.values("summary", measure) {
            // An outside model has no x, and runs level across the plot.
            let at = labels[column].parse().map_or(xs.clone(), |x| vec![x]);
            series[names.get_index_of(&study.describe(&labels, &others))?]
                .extend(at.into_iter().map(|x| (x, value)));
        }
        series.iter_mut().for_each(|points| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let scale = if log_x { Scale::Log } else { Scale::Linear };
        Some(panel(measure.title(), [key, &measure.metric], Marks::Lines { series, scale }))
    };
    let name = format!("by-{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    figure(
        &name,
        &titled(study, &format!("Scores by {key}")),
        study.measures.iter().filter_map(one).collect(),
        names.iter().cloned().collect(),
    )
}

/// The two keys with the most levels that do not vary together, and a panel for each level of the rest.
pub fn heat_map(study: &Study) -> Option<Figure> {
    let mut rest = study.varying();
    rest.sort_by_key(|&column| std::cmp::Reverse(study.levels(column).len()));
    let first = *rest.first()?;
    let crosses = |&other: &usize| {
        study
            .settings
            .iter()
            .map(|labels| (&labels[first], &labels[other]))
            .filter(|(a, b)| !a.is_empty() && !b.is_empty())
            .collect::<IndexSet<_>>()
            .len()
            > study.levels(first).len()
    };
    let second = rest.iter().copied().find(crosses)?;
    rest.retain(|column| ![first, second].contains(column));
    let (y, x) = (first.min(second), first.max(second));
    let (xs, ys) = (study.levels(x), study.levels(y));
    let mut grids: IndexMap<String, Vec<Vec<Option<f64>>>> = IndexMap::new();
    for measure in study.measures.iter().filter(|_| xs.len().max(ys.len()) <= MOST_LEVELS) {
        for (labels, value) in study.values("summary", measure) {
            if let (Some(column), Some(row)) =
                (xs.get_index_of(labels[x].as_str()), ys.get_index_of(labels[y].as_str()))
            {
                let title = format!(
                    "{} {}  {}",
                    measure.title(),
                    measure.metric,
                    study.describe(&labels, &rest)
                );
                grids
                    .entry(title.trim().to_owned())
                    .or_insert_with(|| vec![vec![None; xs.len()]; ys.len()])[row][column] =
                    Some(value.mean);
            }
        }
    }
    // A variant that the sweep hardly concerns would leave its panels nearly empty.
    grids.retain(|_, cells| cells.iter().flatten().flatten().count() > 1);
    let owned = |levels: &IndexSet<&str>| levels.iter().map(|&level| level.to_owned()).collect();
    let one = |(title, cells)| {
        panel(
            title,
            [&study.columns[x], &study.columns[y]],
            Marks::Heat { xs: owned(&xs), ys: owned(&ys), cells },
        )
    };
    figure(
        "heatmap",
        &format!("Mean scores by {} and {}", study.columns[y], study.columns[x]),
        grids.into_iter().map(one).collect(),
        Vec::new(),
    )
}
