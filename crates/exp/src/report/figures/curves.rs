//! Loss and scores by epoch.

use indexmap::IndexMap;

use super::{MOST_LINES, figure, mean_of, panel, panel_of};
use crate::report::figure::{Figure, Marks, Panel, Scale, Series};
use crate::report::names::Unit;
use crate::report::view::View;
use crate::tables::{Labels, Measure};

/// The mean over seeds at each epoch, for the first settings.
fn by_epoch<'a>(
    view: &View,
    factor: f64,
    rows: impl Iterator<Item = (&'a Labels, usize, Option<f64>)>,
) -> Option<Marks> {
    let mut settings: Vec<IndexMap<usize, Vec<f64>>> =
        vec![IndexMap::new(); view.settings.len().min(MOST_LINES)];
    for (labels, epoch, value) in rows {
        if let Some(epochs) =
            view.settings.get_index_of(labels).and_then(|index| settings.get_mut(index))
        {
            epochs.entry(epoch).or_default().extend(value);
        }
    }
    let curve = |(epochs, labels): (IndexMap<usize, Vec<f64>>, &Labels)| Series {
        style: view.styles.of(labels, None),
        points: epochs
            .iter()
            .filter_map(|(&epoch, values)| Some((epoch as f64, mean_of(values)?.scaled(factor))))
            .collect(),
        failed: Vec::new(),
    };
    let series: Vec<Series> = settings.into_iter().zip(&view.settings).map(curve).collect();
    series
        .iter()
        .any(|series| !series.points.is_empty())
        .then_some(Marks::Lines { series, scale: Scale::Linear })
}

fn curves(view: &View, name: &str, shown: &str, panels: Vec<Panel>) -> Option<Figure> {
    let whose = if view.settings.len() > MOST_LINES {
        format!(", for the first {MOST_LINES} settings")
    } else {
        String::new()
    };
    let is_trained = |labels: &&Labels| view.tables.loss.iter().any(|row| row.labels == **labels);
    let settings: Vec<&Labels> = view.settings.iter().take(MOST_LINES).filter(is_trained).collect();
    figure(name, format!("{shown}{whose}."), panels, view.styles.legend(view, &settings, None))
}

pub fn loss_curve(view: &View) -> Option<Figure> {
    let marks =
        by_epoch(view, 1.0, view.tables.loss.iter().map(|row| (&row.labels, row.epoch, row.loss)))?;
    curves(
        view,
        "loss",
        "Training loss per output row in each epoch",
        vec![panel(String::new(), ["Epoch", "Log loss"], marks)],
    )
}

pub fn learning_curves(view: &View) -> Option<Figure> {
    let one = |measure: &Measure| {
        let rows = view.tables.epochs.iter().filter(|row| row.measure == *measure);
        let marks = by_epoch(
            view,
            Unit::of(&measure.metric).factor,
            rows.map(|row| (&row.labels, row.epoch, row.compared)),
        )?;
        Some(panel_of(view, measure, ["Epoch", &view.names.metric_axis(&measure.metric)], marks))
    };
    curves(
        view,
        "learning",
        "Scores after each epoch",
        view.measures.iter().filter_map(one).collect(),
    )
}
