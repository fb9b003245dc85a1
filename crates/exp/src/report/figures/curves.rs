//! Loss and scores by epoch.

use indexmap::IndexMap;

use super::{figure, mean_of, panel, titled};
use crate::report::canvas::PALETTE;
use crate::report::figure::{Figure, Marks, Panel, Scale};
use crate::report::view::View;
use crate::tables::{Labels, Measure};

/// The mean over seeds at each epoch, for as many settings as there are colours.
fn by_epoch<'a>(
    view: &View,
    rows: impl Iterator<Item = (&'a Labels, usize, Option<f64>)>,
) -> Option<Marks> {
    let mut settings: Vec<IndexMap<usize, Vec<f64>>> =
        vec![IndexMap::new(); view.settings.len().min(PALETTE.len())];
    for (labels, epoch, value) in rows {
        if let Some(epochs) =
            view.settings.get_index_of(labels).and_then(|index| settings.get_mut(index))
        {
            epochs.entry(epoch).or_default().extend(value);
        }
    }
    let curve = |epochs: IndexMap<usize, Vec<f64>>| {
        epochs
            .iter()
            .filter_map(|(&epoch, values)| Some((epoch as f64, mean_of(values)?)))
            .collect()
    };
    let series: Vec<Vec<_>> = settings.into_iter().map(curve).collect();
    series
        .iter()
        .any(|points| !points.is_empty())
        .then_some(Marks::Lines { series, scale: Scale::Linear })
}

fn curves(view: &View, name: &str, title: &str, panels: Vec<Panel>) -> Option<Figure> {
    let (varying, n_shown) = (view.varying(), PALETTE.len());
    let title = if view.settings.len() > n_shown {
        format!("{title}, first {n_shown} settings")
    } else {
        title.to_owned()
    };
    figure(
        name,
        &titled(view, &title),
        panels,
        view.settings.iter().take(n_shown).map(|labels| view.describe(labels, &varying)).collect(),
    )
}

pub fn loss_curve(view: &View) -> Option<Figure> {
    let marks =
        by_epoch(view, view.tables.loss.iter().map(|row| (&row.labels, row.epoch, row.loss)))?;
    curves(
        view,
        "loss",
        "Training loss",
        vec![panel(String::new(), ["epoch", "log loss per output row"], marks)],
    )
}

pub fn learning_curves(view: &View) -> Option<Figure> {
    let one = |measure: &Measure| {
        let rows = view.tables.epochs.iter().filter(|row| row.measure == *measure);
        Some(panel(
            view.title(measure),
            ["epoch", &measure.metric],
            by_epoch(view, rows.map(|row| (&row.labels, row.epoch, row.compared)))?,
        ))
    };
    curves(
        view,
        "learning",
        "Scores after each epoch",
        view.measures.iter().filter_map(one).collect(),
    )
}
