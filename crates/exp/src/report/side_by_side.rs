//! Several results folders as one, in which each has its own benchmarks.

use indexmap::IndexSet;

use super::names::{Names, OF_FOLDER};
use super::style::Styles;
use super::view::View;
use crate::Result;
use crate::tables::readable::MainMetrics;
use crate::tables::{Labels, Measure, Tables, VARIANT};

/// Moves the rows that compare settings into `all`, under the folder's name and the joint columns.
fn add(all: &mut Tables, view: &View) {
    let own = &view.tables;
    let places: Vec<_> = all
        .columns
        .iter()
        .map(|column| own.columns.iter().position(|name| name == column))
        .collect();
    let widened = |labels: &Labels| {
        Labels(
            places
                .iter()
                .map(|place| place.map(|at| labels[at].clone()).unwrap_or_default())
                .collect(),
        )
    };
    let named = |benchmark: &str| format!("{}{OF_FOLDER}{benchmark}", view.name);
    macro_rules! add_rows {
        ($($table:ident)*, |$row:ident| $change:expr) => {$(
            for mut $row in own.$table.iter().cloned() {
                $row.labels = widened(&$row.labels);
                $change;
                all.$table.push($row);
            }
        )*};
    }
    add_rows!(runs, |row| row.trial = named(&row.trial));
    add_rows!(scores, |row| row.score.benchmark = named(&row.score.benchmark));
    add_rows!(best tuning, |row| row.benchmark = named(&row.benchmark));
    add_rows!(summary summary_beside, |row| row.measure.benchmark = named(&row.measure.benchmark));
    add_rows!(differences differences_beside, |row| {
        row.measure.benchmark = named(&row.measure.benchmark);
        let baseline = view.baseline(&row.baseline).map(|labels| widened(labels).join(" "));
        row.baseline = baseline.unwrap_or_default().trim().into();
    });
}

/// The first folder gives the look.
pub fn joined(views: &[View], name: String) -> Result<View> {
    let names: IndexSet<&str> = views.iter().map(|view| view.name.as_str()).collect();
    ensure!(
        names.len() == views.len(),
        "two of the folders have one name; rename one, or link to it under another"
    );
    let mut columns: IndexSet<&String> =
        views.iter().flat_map(|view| &view.tables.columns).collect();
    columns.sort_by_key(|column| *column != VARIANT);
    let mut tables =
        Tables { columns: columns.into_iter().cloned().collect(), ..Tables::default() };
    views.iter().for_each(|view| add(&mut tables, view));

    let named = |view: &View, measure: &Measure| Measure {
        benchmark: format!("{}{OF_FOLDER}{}", view.name, measure.benchmark),
        ..measure.clone()
    };
    // The first of each folder, then the second of each, and so on.
    let most = views.iter().map(|view| view.measures.len()).max().unwrap_or(0);
    let measures = (0..most).flat_map(|at| {
        views.iter().filter_map(move |view| Some(named(view, view.measures.get(at)?)))
    });
    let view = View {
        name,
        config: views[0].config.clone(),
        keys: views[0].keys.clone(),
        settings: tables.runs.iter().map(|run| run.labels.clone()).collect(),
        measures: measures.collect(),
        scored: views
            .iter()
            .flat_map(|view| view.scored.iter().map(move |measure| named(view, measure)))
            .collect(),
        main: MainMetrics::new(tables.scores.iter().map(|row| &row.score)),
        names: Names(views.iter().rev().flat_map(|view| view.names.0.clone()).collect()),
        styles: Styles::default(),
        n_folders: views.len(),
        tables,
    };
    Ok(View { styles: Styles::new(&view), ..view })
}
