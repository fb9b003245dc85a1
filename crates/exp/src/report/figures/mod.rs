//! Chooses figures from the shape of a study. A new kind of figure goes here.

mod curves;
mod frequency;
mod scores;
mod sweeps;

use indexmap::{IndexMap, IndexSet};

use super::figure::{Figure, LegendRow, Marks, Panel, Value};
use super::names::listed;
use super::view::View;
use crate::config::FigureKind;
use crate::results::statistics::estimate;
use crate::tables::Measure;

/// Beyond these sizes a figure cannot be read, and the tables serve better.
const MOST_ROWS: usize = 60;
const MOST_LEVELS: usize = 20;
const MOST_PANELS: usize = 12;
const MOST_LINES: usize = 12;

pub fn choose(view: &View) -> Vec<Figure> {
    let of_kind = |kind| match kind {
        // These show one run's models, or would mix the folders.
        FigureKind::Time
        | FigureKind::Size
        | FigureKind::Learning
        | FigureKind::Loss
        | FigureKind::Map
            if view.n_folders > 1 =>
        {
            Vec::new()
        }
        FigureKind::Lines => {
            view.varying().into_iter().map(|column| sweeps::lines(view, column)).collect()
        }
        FigureKind::Heatmap => vec![sweeps::heat_map(view)],
        FigureKind::Settings => vec![scores::settings(view)],
        FigureKind::Effects => vec![scores::effects(view)],
        FigureKind::Frequency => vec![frequency::frequency(view)],
        FigureKind::Sections => vec![scores::sections(view)],
        FigureKind::Time => vec![scores::time_against_quality(view)],
        FigureKind::Size => vec![sweeps::size(view)],
        FigureKind::Learning => vec![curves::learning_curves(view)],
        FigureKind::Loss => vec![curves::loss_curve(view)],
        FigureKind::Map => vec![scores::word_map(view)],
    };
    let mut figures: Vec<Figure> =
        view.keys.plot.figures.iter().copied().flat_map(of_kind).flatten().collect();
    figures.retain(|figure| !figure.panels.is_empty());
    for figure in &mut figures {
        if figure.panels.len() > MOST_PANELS {
            figure.caption +=
                &format!(" The first {MOST_PANELS} of {} panels are shown.", figure.panels.len());
            figure.panels.truncate(MOST_PANELS);
        }
        figure.caption += &how_to_read(view, figure);
        figure.n_abreast = (view.n_folders > 1).then_some(view.n_folders);
    }
    figures
}

fn figure(
    name: &str,
    caption: String,
    panels: Vec<Panel>,
    legend: Vec<LegendRow>,
) -> Option<Figure> {
    Some(Figure { name: name.into(), caption, panels, legend, n_abreast: None })
}

fn panel(title: String, [x_label, y_label]: [&str; 2], marks: Marks) -> Panel {
    Panel {
        title,
        subtitle: String::new(),
        x_label: x_label.into(),
        y_label: y_label.into(),
        marks,
    }
}

/// One that says which items it rests on.
fn panel_of(view: &View, measure: &Measure, axes: [&str; 2], marks: Marks) -> Panel {
    Panel { subtitle: view.items(measure), ..panel(view.names.measure(measure), axes, marks) }
}

/// The part of a caption that says on how many items, and what the bands and marks are.
fn how_to_read(view: &View, figure: &Figure) -> String {
    let mut counts: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for panel in figure.panels.iter().filter(|panel| !panel.subtitle.is_empty()) {
        counts.entry(&panel.subtitle).or_default().insert(&panel.title);
    }
    let mut sentences = Vec::new();
    let values: Vec<Value> = figure.panels.iter().flat_map(|panel| panel.marks.values()).collect();
    let are_lines = matches!(figure.panels[0].marks, Marks::Lines { .. });
    if view.n_seeds() > 1 && figure.name != "map" {
        let spread = if are_lines { "; bands are" } else { "; bars are" };
        let has_intervals = values.iter().any(|value| value.interval.is_some());
        let intervals = if has_intervals {
            format!("{spread} 95% t intervals over seeds")
        } else {
            String::new()
        };
        sentences.push(format!("Means over {} seeds{intervals}.", view.n_seeds()));
    }
    sentences.extend(super::tuned::sentence(view).filter(|_| !counts.is_empty()));
    if values.iter().any(|value| value.over_items.is_some()) {
        sentences.push("Thin whiskers are 95% bootstrap intervals over the items.".into());
    }
    if figure.panels.iter().any(|panel| panel.marks.has_failures()) {
        sentences.push("A cross marks a setting of which a trial failed.".into());
    }
    let key = view.styles.unstyled.map(|column| view.names.key(&view.tables.columns[column]));
    if let Some(key) =
        key.filter(|key| !figure.legend.is_empty() && figure.panels[0].x_label != *key)
    {
        sentences.push(format!("Settings that look alike differ in “{key}”."));
    }
    let count = |(items, titles): (&&str, &IndexSet<&str>)| match counts.len() {
        1 => format!("Scored on {items}"),
        _ => format!("{}: {items}", listed(&Vec::from_iter(titles), "and")),
    };
    if !counts.is_empty() {
        sentences.push(format!("{}.", Vec::from_iter(counts.iter().map(count)).join("; ")));
    }
    sentences.iter().map(|sentence| format!(" {sentence}")).collect()
}

fn mean_of(values: &[f64]) -> Option<Value> {
    let estimate = estimate(values);
    Some(Value { mean: estimate.mean?, interval: estimate.interval, over_items: None })
}

/// Whether values spread like a geometric series, over a factor of ten or more.
fn suits_log(values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (Some(&low), Some(&high)) = (sorted.first(), sorted.last()) else { return false };
    low > 0.0 && high >= 8.0 * low && sorted[(sorted.len() - 1) / 2] < low + 0.4 * (high - low)
}
