//! Chooses figures from the shape of a study. A new kind of figure goes here.

mod curves;
mod frequency;
mod scores;
mod sweeps;

use super::figure::{Figure, Marks, Panel, Value};
use super::view::View;
use crate::config::FigureKind;
use crate::results::statistics::estimate;

/// Beyond these sizes a figure cannot be read, and the tables serve better.
const MOST_ROWS: usize = 60;
const MOST_LEVELS: usize = 20;
const MOST_PANELS: usize = 12;

pub fn choose(view: &View) -> Vec<Figure> {
    let of_kind = |kind| match kind {
        FigureKind::Lines => {
            view.varying().into_iter().map(|column| sweeps::lines(view, column)).collect()
        }
        FigureKind::Heatmap => vec![sweeps::heat_map(view)],
        FigureKind::Settings => vec![scores::settings(view)],
        FigureKind::Effects => vec![scores::effects(view)],
        FigureKind::Frequency => vec![frequency::frequency(view)],
        FigureKind::Sections => vec![scores::sections(view)],
        FigureKind::Time => vec![scores::time_against_quality(view)],
        FigureKind::Learning => vec![curves::learning_curves(view)],
        FigureKind::Loss => vec![curves::loss_curve(view)],
        FigureKind::Map => vec![scores::word_map(view)],
    };
    let mut figures: Vec<Figure> =
        view.keys.plot.figures.iter().copied().flat_map(of_kind).flatten().collect();
    figures.retain(|figure| !figure.panels.is_empty());
    figures.iter_mut().for_each(|figure| figure.panels.truncate(MOST_PANELS));
    figures
}

fn figure(name: &str, title: &str, panels: Vec<Panel>, legend: Vec<String>) -> Option<Figure> {
    Some(Figure {
        name: name.into(),
        title: title.into(),
        panels,
        legend: if legend.len() > 1 { legend } else { Vec::new() },
    })
}

fn panel(title: String, [x_label, y_label]: [&str; 2], marks: Marks) -> Panel {
    Panel { title, x_label: x_label.into(), y_label: y_label.into(), marks }
}

fn mean_of(values: &[f64]) -> Option<Value> {
    let estimate = estimate(values);
    Some(Value { mean: estimate.mean?, interval: estimate.interval })
}

fn has_seeds(view: &View) -> bool {
    view.tables.runs.len() > view.settings.len()
}

fn titled(view: &View, title: &str) -> String {
    if has_seeds(view) { format!("{title} (95% intervals over seeds)") } else { title.to_owned() }
}

/// Whether values spread like a geometric series, over a factor of ten or more.
fn suits_log(values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (Some(&low), Some(&high)) = (sorted.first(), sorted.last()) else { return false };
    low > 0.0 && high >= 8.0 * low && sorted[(sorted.len() - 1) / 2] < low + 0.4 * (high - low)
}
