//! Scores along the swept keys.

use indexmap::{IndexMap, IndexSet};

use super::{MOST_LEVELS, MOST_LINES, figure, panel_of, suits_log};
use crate::config::AxisScale;
use crate::report::figure::{Cell, Figure, Marks, Scale, Series};
use crate::report::names::Unit;
use crate::report::view::View;
use crate::tables::{Labels, Measure, RunRow};

/// A key's name within a sentence.
fn spoken(view: &View, column: usize) -> String {
    let name = view.names.key(&view.tables.columns[column]);
    let is_plain = name.chars().skip(1).take(1).all(char::is_lowercase);
    let mut chars = name.chars();
    if is_plain {
        chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
    } else {
        name
    }
}

/// A score against a numeric key, with a line for each combination of the other keys.
pub fn lines(view: &View, column: usize) -> Option<Figure> {
    let (key, xs, chosen) =
        (&view.tables.columns[column], view.numbers(column)?, &*view.keys.plot.x);
    let others: Vec<usize> = view.varying().into_iter().filter(|&other| other != column).collect();
    let line_of =
        |labels: &Labels| Vec::from_iter(others.iter().map(|&other| labels[other].clone()));
    let lines: IndexMap<_, &Labels> =
        view.settings.iter().map(|labels| (line_of(labels), labels)).collect();
    // Two values make a line only for want of a better axis.
    let has_longer =
        others.iter().any(|&other| view.numbers(other).is_some_and(|values| values.len() > 2));
    let is_wanted = if chosen.is_empty() { xs.len() > 2 || !has_longer } else { chosen == key };
    if lines.len() > MOST_LINES || lines.len() == view.settings.len() || !is_wanted {
        return None;
    }
    let log_x = match *view.keys.plot.scale {
        AxisScale::Linear => false,
        AxisScale::Log => xs.iter().all(|&x| x > 0.0),
        AxisScale::Auto => suits_log(&xs),
    };
    let one = |measure: &Measure| {
        let empty = |labels: &&Labels| Series {
            style: view.styles.of(labels, Some(column)),
            ..Series::default()
        };
        let mut series: Vec<Series> = lines.values().map(empty).collect();
        for (labels, value) in view.means(measure) {
            // An outside model has no x, and runs level across the plot.
            let at = labels[column].parse().map_or(xs.clone(), |x| vec![x]);
            series[lines.get_index_of(&line_of(labels))?]
                .points
                .extend(at.into_iter().map(|x| (x, value)));
        }
        for labels in view.failed() {
            series[lines.get_index_of(&line_of(labels))?]
                .failed
                .extend(labels[column].parse::<f64>());
        }
        series.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let scale = if log_x { Scale::Log } else { Scale::Linear };
        let axes = [view.names.key(key), view.names.metric_axis(&measure.metric)];
        Some(panel_of(view, measure, [&axes[0], &axes[1]], Marks::Lines { series, scale }))
    };
    figure(
        &format!("by-{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "-")),
        format!(
            "Scores by {}{}.",
            spoken(view, column),
            if log_x { ", on a logarithmic axis" } else { "" }
        ),
        view.measures.iter().filter_map(one).collect(),
        view.styles.legend(view, &Vec::from_iter(&view.settings), Some(column)),
    )
}

/// Scores against the size of the model's file, with a line along compression if that is swept.
pub fn size(view: &View) -> Option<Figure> {
    fn sizes_of<'a>(runs: impl Iterator<Item = &'a RunRow>) -> IndexMap<&'a Labels, f64> {
        runs.filter_map(|run| Some((&run.labels, run.megabytes?.0))).collect()
    }
    let sizes = sizes_of(view.tables.runs.iter());
    let along =
        view.tables.columns.iter().position(|column| column == view.keys.compress.megabytes.name());
    let line_of = |labels: &Labels| {
        Vec::from_iter(
            view.varying()
                .into_iter()
                .filter(|&column| Some(column) != along)
                .map(|column| labels[column].clone()),
        )
    };
    let lines: IndexMap<_, &Labels> =
        sizes.keys().map(|&labels| (line_of(labels), labels)).collect();
    let (least, most) =
        (sizes.values().copied().reduce(f64::min)?, sizes.values().copied().reduce(f64::max)?);
    if most < 2.0 * least || least <= 0.0 || lines.len() > MOST_LINES {
        return None;
    }
    let one = |measure: &Measure| {
        let empty =
            |labels: &&Labels| Series { style: view.styles.of(labels, along), ..Series::default() };
        let mut series: Vec<Series> = lines.values().map(empty).collect();
        let sizes = sizes_of(view.runs_behind(measure));
        for (labels, value) in view.means(measure) {
            if let Some((line, &size)) = lines.get_index_of(&line_of(labels)).zip(sizes.get(labels))
            {
                series[line].points.push((size, value));
            }
        }
        series.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let axes = ["Model file (MB)", &view.names.metric_axis(&measure.metric)];
        panel_of(view, measure, axes, Marks::Lines { series, scale: Scale::Log })
    };
    figure(
        "size",
        "Scores by the size of the model’s file, on a logarithmic axis.".into(),
        view.measures.iter().map(one).collect(),
        view.styles.legend(view, &Vec::from_iter(sizes.keys().copied()), along),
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
    if xs.len().max(ys.len()) > MOST_LEVELS {
        return None;
    }
    let (failed, mut grids) = (view.failed(), IndexMap::new());
    for measure in &view.measures {
        let means: IndexMap<_, _> = view.means(measure).into_iter().collect();
        for labels in &view.settings {
            if let (Some(column), Some(row)) =
                (xs.get_index_of(&*labels[x]), ys.get_index_of(&*labels[y]))
            {
                let empty = || vec![vec![Cell::default(); xs.len()]; ys.len()];
                let cell = Cell {
                    value: means.get(labels).map(|value| value.mean),
                    has_failed: failed.contains(labels),
                };
                grids.entry((measure, view.describe(labels, &rest))).or_insert_with(empty)[row]
                    [column] = cell;
            }
        }
    }
    // A variant that the sweep hardly concerns would leave its panels nearly empty.
    grids.retain(|_, cells| cells.iter().flatten().filter(|cell| cell.value.is_some()).count() > 1);
    let [x_key, y_key] = [x, y].map(|column| &view.tables.columns[column]);
    let one = |((measure, whose), cells): ((&Measure, String), _)| {
        let named = |key: &str, levels: &IndexSet<&str>| {
            levels.iter().map(|level| view.names.value(key, level)).collect()
        };
        let marks = Marks::Heat {
            xs: named(x_key, &xs),
            ys: named(y_key, &ys),
            cells,
            decimals: Unit::of(&measure.metric).decimals,
        };
        let y_label =
            if y_key == crate::tables::VARIANT { String::new() } else { view.names.key(y_key) };
        let mut panel = panel_of(view, measure, [&view.names.key(x_key), &y_label], marks);
        let parts = [panel.title, view.names.metric_axis(&measure.metric), whose];
        panel.title = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ");
        panel
    };
    let caption = format!(
        "Scores by {} and {}; darker is higher within each panel.",
        spoken(view, y),
        spoken(view, x)
    );
    figure("heatmap", caption, grids.into_iter().map(one).collect(), Vec::new())
}
