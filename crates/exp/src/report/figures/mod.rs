//! Chooses figures from the shape of a study. A new kind of figure goes here.

mod curves;
mod frequency;
mod scores;
mod sweeps;

use super::figure::{Figure, Marks, Panel, Value};
use super::study::Study;
use crate::config::keys::FigureKind;
use crate::results::statistics::estimate;

/// Beyond these sizes a figure cannot be read, and the tables serve better.
const MOST_ROWS: usize = 60;
const MOST_LEVELS: usize = 20;
const MOST_PANELS: usize = 12;

pub fn choose(study: &Study) -> Vec<Figure> {
    let of_kind = |kind| match kind {
        FigureKind::Lines => {
            study.varying().into_iter().map(|column| sweeps::lines(study, column)).collect()
        }
        FigureKind::Heatmap => vec![sweeps::heat_map(study)],
        FigureKind::Settings => vec![scores::settings(study)],
        FigureKind::Effects => vec![scores::effects(study)],
        FigureKind::Frequency => vec![frequency::frequency(study)],
        FigureKind::Sections => vec![scores::sections(study)],
        FigureKind::Time => vec![scores::time_against_quality(study)],
        FigureKind::Learning => vec![curves::learning_curves(study)],
        FigureKind::Loss => vec![curves::loss_curve(study)],
        FigureKind::Map => vec![scores::word_map(study)],
    };
    let kinds: Vec<FigureKind> = study.get("plot.figures");
    let mut figures: Vec<Figure> = kinds.into_iter().flat_map(of_kind).flatten().collect();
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

fn has_seeds(study: &Study) -> bool {
    study.sheet("runs").rows.len() > study.settings.len()
}

fn titled(study: &Study, title: &str) -> String {
    if has_seeds(study) { format!("{title} (95% intervals over seeds)") } else { title.to_owned() }
}

/// Whether values spread like a geometric series, over a factor of ten or more.
fn suits_log(values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (Some(&low), Some(&high)) = (sorted.first(), sorted.last()) else { return false };
    low > 0.0 && high >= 8.0 * low && sorted[(sorted.len() - 1) / 2] < low + 0.4 * (high - low)
}
