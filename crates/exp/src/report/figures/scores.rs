//! Settings, sections and words, side by side.

use eval::section::{DEV, FREQUENCY, TEST};
use indexmap::{IndexMap, IndexSet};

use super::{MOST_ROWS, figure, mean_of, panel, panel_of, suits_log};
use crate::report::figure::{Figure, Marks, Panel, Point, Row, RowStyle, Style, Value};
use crate::report::names::Unit;
use crate::report::view::View;
use crate::tables::readable::is_fine_detail;
use crate::tables::{Labels, MapRow, Measure};

fn rows_by_setting(view: &View, style: RowStyle) -> Vec<Panel> {
    let (failed, are_differences) = (view.failed(), style == RowStyle::Differences);
    let is_baseline = |labels: &Labels| {
        view.tables.differences.iter().all(|row| row.labels != *labels) && !failed.contains(labels)
    };
    let settings: Vec<&Labels> =
        view.settings.iter().filter(|labels| !(are_differences && is_baseline(labels))).collect();
    let one = |measure: &Measure| {
        let values: IndexMap<_, _> =
            if are_differences { view.differences(measure) } else { view.means(measure) }
                .into_iter()
                .collect();
        let row = |&labels: &&Labels| Row {
            label: view.setting(labels),
            style: view.styles.of(labels, None),
            value: values.get(labels).copied(),
            has_failed: failed.contains(labels),
        };
        let axis = format!(
            "{}{}",
            if are_differences { "Δ " } else { "" },
            view.names.metric_axis(&measure.metric)
        );
        (!values.is_empty()).then(|| {
            panel_of(
                view,
                measure,
                [&axis, ""],
                Marks::Rows { rows: settings.iter().map(row).collect(), style },
            )
        })
    };
    if !(2..=MOST_ROWS).contains(&view.settings.len()) {
        return Vec::new();
    }
    view.measures.iter().filter_map(one).collect()
}

pub fn settings(view: &View) -> Option<Figure> {
    figure(
        "settings",
        "Scores of each setting.".into(),
        rows_by_setting(view, RowStyle::Dots),
        Vec::new(),
    )
}

pub fn effects(view: &View) -> Option<Figure> {
    let baseline = view.baseline_text().filter(|_| view.tables.has_variants())?;
    let caption = format!("Differences from the baseline, {baseline}, paired by seed.");
    figure("effects", caption, rows_by_setting(view, RowStyle::Differences), Vec::new())
}

/// For a lone setting: each section of the benchmarks that have them, and the others side by side.
pub fn sections(view: &View) -> Option<Figure> {
    let values: Vec<(Measure, Option<Value>)> = if view.is_single_trial() {
        let scores = view.tables.scores.iter().map(|row| &row.score);
        scores
            .map(|score| (Measure::of(score), Value::new(score.value, score.ci_low, score.ci_high)))
            .collect()
    } else if view.settings.len() == 1 {
        let rows = view.tables.summary.iter();
        rows.map(|row| {
            (row.measure.clone(), Value::new(row.score.mean, row.score.ci_low, row.score.ci_high))
        })
        .collect()
    } else {
        return None;
    };
    let is_section = |Measure { section, .. }: &Measure| {
        !section.starts_with(FREQUENCY) && !is_fine_detail(section)
    };
    let is_own_section = |measure: &&Measure| {
        is_section(measure) && !measure.is_whole() && ![DEV, TEST].contains(&&*measure.section)
    };
    let with_sections: IndexSet<&str> =
        view.scored.iter().filter(is_own_section).map(|measure| &*measure.benchmark).collect();

    let mut groups: IndexMap<(Option<&str>, &str), Vec<Row>> = IndexMap::new();
    for (measure, value) in
        values.iter().filter(|(measure, value)| value.is_some() && view.scored.contains(measure))
    {
        let group = with_sections.get(measure.benchmark.as_str()).copied();
        if measure.is_whole() || (group.is_some() && is_section(measure)) {
            let name = if group.is_some() {
                view.names.section(&measure.section)
            } else {
                view.names.measure(measure)
            };
            let items = view
                .tables
                .summary
                .iter()
                .find(|row| row.measure == *measure)
                .and_then(|row| row.basis.items);
            let label =
                format!("{name} ({})", crate::tables::readable::count_text(items.unwrap_or(0)));
            let value = value.map(|value| value.scaled(Unit::of(&measure.metric).factor));
            groups.entry((group, &measure.metric)).or_default().push(Row {
                label,
                style: Style::nth(0),
                value,
                has_failed: false,
            });
        }
    }
    let one = |((benchmark, metric), mut rows): ((Option<&str>, &str), Vec<_>)| {
        rows.truncate(MOST_ROWS);
        let title = benchmark.map(|name| view.names.benchmark(name)).unwrap_or_default();
        panel(
            title,
            [&view.names.metric_axis(metric), ""],
            Marks::Rows { rows, style: RowStyle::Bars },
        )
    };
    let whiskers = if view.is_single_trial() {
        " Whiskers are 95% bootstrap intervals over the items."
    } else {
        ""
    };
    let caption =
        format!("Scores by section, with the number of items answered in brackets.{whiskers}");
    figure("sections", caption, groups.into_iter().map(one).collect(), Vec::new())
}

pub fn time_against_quality(view: &View) -> Option<Figure> {
    let one = |measure: &Measure| {
        let mut seconds: IndexMap<&Labels, Vec<f64>> = IndexMap::new();
        for run in view.runs_behind(measure) {
            seconds.entry(&run.labels).or_default().extend(run.seconds.map(|time| time.0));
        }
        let point = |(labels, y): (&Labels, Value)| {
            Some(Point {
                x: mean_of(seconds.get(labels)?)?.mean,
                y: y.mean,
                label: String::new(),
                style: view.styles.of(labels, None),
            })
        };
        let points: Vec<Point> = view.means(measure).into_iter().filter_map(point).collect();
        let log_x = suits_log(&points.iter().map(|point| point.x).collect::<Vec<_>>());
        let axes = ["Training time (s)", &view.names.metric_axis(&measure.metric)];
        (points.len() > 1).then(|| panel_of(view, measure, axes, Marks::Scatter { points, log_x }))
    };
    // Sections are shown only on request.
    let is_shown = |measure: &&Measure| measure.is_whole() || !view.keys.plot.benchmarks.is_empty();
    let panels = view.measures.iter().filter(is_shown).filter_map(one).collect();
    let timed = view.tables.runs.iter().filter(|run| run.seconds.is_some());
    let timed = Vec::from_iter(timed.map(|run| &run.labels).collect::<IndexSet<_>>());
    figure(
        "time",
        "Scores against the time of training.".into(),
        panels,
        view.styles.legend(view, &timed, None),
    )
    .filter(|_| timed.len() <= MOST_ROWS)
}

pub fn word_map(view: &View) -> Option<Figure> {
    let point = |row: &MapRow| Point {
        x: row.x.into(),
        y: row.y.into(),
        label: row.word.clone(),
        style: Style::nth(0),
    };
    let points: Vec<Point> = view.tables.map.iter().map(point).collect();
    let axes = ["First principal component", "Second principal component"];
    let panel = (!points.is_empty())
        .then(|| panel(String::new(), axes, Marks::Scatter { points, log_x: false }));
    figure(
        "map",
        "Chosen words in the first trial's model.".into(),
        panel.into_iter().collect(),
        Vec::new(),
    )
}
