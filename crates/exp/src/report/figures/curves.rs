//! Loss and scores by epoch.

use indexmap::IndexMap;

use super::{figure, mean_of, panel, titled};
use crate::report::canvas::PALETTE;
use crate::report::figure::{Figure, Marks, Panel, Scale};
use crate::report::study::{Measure, Study};
use crate::sheet::Row;

/// The mean over seeds at each epoch, for as many settings as there are colours.
fn by_epoch<'a>(study: &Study, rows: impl Iterator<Item = Row<'a>>, column: &str) -> Option<Marks> {
    let mut settings: Vec<IndexMap<&str, Vec<f64>>> =
        vec![IndexMap::new(); study.settings.len().min(PALETTE.len())];
    for (row, value) in rows.filter_map(|row| Some((row, row.number(column)?))) {
        if let Some(epochs) = study
            .settings
            .get_index_of(&row.labels(&study.columns))
            .and_then(|index| settings.get_mut(index))
        {
            epochs.entry(row.text("epoch")).or_default().push(value);
        }
    }
    let curve = |epochs: IndexMap<&str, Vec<f64>>| {
        epochs
            .iter()
            .filter_map(|(epoch, values)| Some((epoch.parse().ok()?, mean_of(values)?)))
            .collect()
    };
    let series: Vec<Vec<_>> = settings.into_iter().map(curve).collect();
    series
        .iter()
        .any(|points| !points.is_empty())
        .then_some(Marks::Lines { series, scale: Scale::Linear })
}

fn curves(study: &Study, name: &str, title: &str, panels: Vec<Panel>) -> Option<Figure> {
    let (varying, n_shown) = (study.varying(), PALETTE.len());
    let title = if study.settings.len() > n_shown {
        format!("{title}, first {n_shown} settings")
    } else {
        title.to_owned()
    };
    figure(
        name,
        &titled(study, &title),
        panels,
        study
            .settings
            .iter()
            .take(n_shown)
            .map(|labels| study.describe(labels, &varying))
            .collect(),
    )
}

pub fn loss_curve(study: &Study) -> Option<Figure> {
    let marks = by_epoch(study, study.sheet("loss").iter(), "loss")?;
    curves(
        study,
        "loss",
        "Training loss",
        vec![panel(String::new(), ["epoch", "log loss per output row"], marks)],
    )
}

pub fn learning_curves(study: &Study) -> Option<Figure> {
    let one = |measure: &Measure| {
        Some(panel(
            measure.title(),
            ["epoch", &measure.metric],
            by_epoch(study, measure.rows(study.sheet("epochs")), "value")?,
        ))
    };
    curves(
        study,
        "learning",
        "Scores after each epoch",
        study.measures.iter().filter_map(one).collect(),
    )
}
