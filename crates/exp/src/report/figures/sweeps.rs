//! Scores along the swept keys.

use indexmap::{IndexMap, IndexSet};

use super::{MOST_LEVELS, figure, panel, suits_log, titled};
use crate::config::AxisScale;
use crate::report::canvas::PALETTE;
use crate::report::figure::{Figure, Marks, Scale};
use crate::report::view::View;
use crate::tables::Measure;

/// A score against a numeric key, with a line for each combination of the other keys.
pub fn lines(view: &View, column: usize) -> Option<Figure> {
    let key = &view.tables.columns[column];
    let xs: Vec<f64> =
        view.levels(column).iter().map(|label| label.parse().ok()).collect::<Option<_>>()?;
    let others: Vec<usize> = view.varying().into_iter().filter(|&other| other != column).collect();
    let names: IndexSet<String> =
        view.settings.iter().map(|labels| view.describe(labels, &others)).collect();
    let chosen = &*view.keys.plot.x;
    if names.len() > PALETTE.len()
        || names.len() == view.settings.len()
        || (!chosen.is_empty() && chosen != key)
    {
        return None;
    }
    let log_x = match *view.keys.plot.scale {
        AxisScale::Linear => false,
        AxisScale::Log => xs.iter().all(|&x| x > 0.0),
        AxisScale::Auto => suits_log(&xs),
    };
    let one = |measure: &Measure| {
        let mut series = vec![Vec::new(); names.len()];
        for (labels, value) in view.means(measure) {
            // An outside model has no x, and runs level across the plot.
            let at = labels[column].parse().map_or(xs.clone(), |x| vec![x]);
            series[names.get_index_of(&view.describe(labels, &others))?]
                .extend(at.into_iter().map(|x| (x, value)));
        }
        series.iter_mut().for_each(|points| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let scale = if log_x { Scale::Log } else { Scale::Linear };
        Some(panel(view.title(measure), [key, &measure.metric], Marks::Lines { series, scale }))
    };
    let name = format!("by-{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    figure(
        &name,
        &titled(view, &format!("Scores by {key}")),
        view.measures.iter().filter_map(one).collect(),
        names.iter().cloned().collect(),
    )
}

/// The two keys with the most levels that do not vary together, and a panel for each level of the rest.
pub fn heat_map(view: &View) -> Option<Figure> {
    let mut rest = view.varying();
    rest.sort_by_key(|&column| std::cmp::Reverse(view.levels(column).len()));
    let first = *rest.first()?;
    let crosses = |&other: &usize| {
        view.settings
            .iter()
            .map(|labels| (&labels[first], &labels[other]))
            .filter(|(a, b)| !a.is_empty() && !b.is_empty())
            .collect::<IndexSet<_>>()
            .len()
            > view.levels(first).len()
    };
    let second = rest.iter().copied().find(crosses)?;
    rest.retain(|column| ![first, second].contains(column));
    let (y, x) = (first.min(second), first.max(second));
    let (xs, ys) = (view.levels(x), view.levels(y));
    let mut grids: IndexMap<String, Vec<Vec<Option<f64>>>> = IndexMap::new();
    for measure in view.measures.iter().filter(|_| xs.len().max(ys.len()) <= MOST_LEVELS) {
        for (labels, value) in view.means(measure) {
            if let (Some(column), Some(row)) =
                (xs.get_index_of(labels[x].as_str()), ys.get_index_of(labels[y].as_str()))
            {
                let title = format!(
                    "{} {}  {}",
                    measure.metric,
                    view.title(measure),
                    view.describe(labels, &rest)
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
            [&view.tables.columns[x], &view.tables.columns[y]],
            Marks::Heat { xs: owned(&xs), ys: owned(&ys), cells },
        )
    };
    figure(
        "heatmap",
        &format!("Mean scores by {} and {}", view.tables.columns[y], view.tables.columns[x]),
        grids.into_iter().map(one).collect(),
        Vec::new(),
    )
}
