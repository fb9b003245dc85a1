//! Settings, sections and words, side by side.

use indexmap::IndexMap;

use super::{MOST_LEVELS, MOST_ROWS, figure, mean_of, panel, suits_log, titled};
use crate::report::figure::{Figure, Marks, Panel, Point, RowStyle, Value};
use crate::report::study::{Labels, Measure, Study, value};
use crate::scoring::is_main_metric;
use crate::sheet::Row;

fn rows_by_setting(study: &Study, sheet: &str, style: RowStyle) -> Vec<Panel> {
    let varying = study.varying();
    let one = |measure: &Measure| {
        let rows: Vec<_> = study
            .values(sheet, measure)
            .into_iter()
            .map(|(labels, value)| (study.describe(&labels, &varying), value))
            .collect();
        let x_label = if style == RowStyle::Differences {
            format!("difference in {}", measure.metric)
        } else {
            measure.metric.clone()
        };
        (!rows.is_empty())
            .then(|| panel(measure.title(), [&x_label, ""], Marks::Rows { rows, style }))
    };
    study
        .measures
        .iter()
        .filter(|_| (2..=MOST_ROWS).contains(&study.settings.len()))
        .filter_map(one)
        .collect()
}

pub fn settings(study: &Study) -> Option<Figure> {
    figure(
        "settings",
        &titled(study, "Scores of each setting"),
        rows_by_setting(study, "summary", RowStyle::Dots),
        Vec::new(),
    )
}

pub fn effects(study: &Study) -> Option<Figure> {
    let panels = rows_by_setting(study, "differences", RowStyle::Differences);
    figure("effects", &titled(study, "Differences from the baseline"), panels, Vec::new())
        .filter(|_| study.columns.first().is_some_and(|column| column == crate::plan::VARIANT))
}

/// For a lone setting: each section of each analogy set, and the similarity sets side by side.
pub fn sections(study: &Study) -> Option<Figure> {
    let (sheet, column) =
        if study.is_single_trial() { ("scores", "value") } else { ("summary", "mean") };
    let mut groups: IndexMap<(&str, &str), Vec<(String, Value)>> = IndexMap::new();
    for row in
        study.sheet(sheet).iter().filter(|row| study.settings.len() == 1 && is_main_metric(row))
    {
        let [benchmark, section, metric] =
            ["benchmark", "section", "metric"].map(|column| row.text(column));
        let (group, label) = if metric == "accuracy" {
            (benchmark, section)
        } else {
            ("word similarity", benchmark)
        };
        if let Some(value) = value(row, column).filter(|_| {
            section == "all" || (metric == "accuracy" && !section.starts_with("frequency:"))
        }) {
            groups.entry((group, metric)).or_default().push((label.to_owned(), value));
        }
    }
    let one = |((title, metric), mut rows): ((&str, &str), Vec<_>)| {
        rows.truncate(MOST_ROWS);
        panel(title.into(), [metric, ""], Marks::Rows { rows, style: RowStyle::Bars })
    };
    let title = if study.is_single_trial() {
        "Scores by section (95% intervals over word pairs)".into()
    } else {
        titled(study, "Scores by section")
    };
    figure("sections", &title, groups.into_iter().map(one).collect(), Vec::new())
}

pub fn time_against_quality(study: &Study) -> Option<Figure> {
    let mut seconds: IndexMap<Labels, Vec<f64>> = IndexMap::new();
    for (run, time) in
        study.sheet("runs").iter().filter_map(|run| Some((run, run.number("seconds")?)))
    {
        seconds.entry(run.labels(&study.columns)).or_default().push(time);
    }
    let varying = study.varying();
    let numbered = (1..)
        .zip(seconds.keys())
        .map(|(number, labels)| format!("{number}: {}", study.describe(labels, &varying)));
    let legend: Vec<String> = numbered.filter(|_| seconds.len() <= MOST_LEVELS).collect();
    let one = |measure: &Measure| {
        let point = |(labels, y): (Labels, Value)| {
            let (index, _, times) = seconds.get_full(&labels)?;
            let (label, colour) = if legend.is_empty() {
                (String::new(), 0)
            } else {
                ((index + 1).to_string(), index)
            };
            Some(Point { x: mean_of(times)?.mean, y: y.mean, label, colour })
        };
        let points: Vec<Point> =
            study.values("summary", measure).into_iter().filter_map(point).collect();
        let log_x = suits_log(&points.iter().map(|point| point.x).collect::<Vec<_>>());
        (points.len() > 1).then(|| {
            panel(
                measure.title(),
                ["seconds of training", &measure.metric],
                Marks::Scatter { points, log_x },
            )
        })
    };
    let panels =
        study.measures.iter().filter(|measure| measure.section == "all").filter_map(one).collect();
    figure("time", "Time against quality", panels, legend)
}

pub fn word_map(study: &Study) -> Option<Figure> {
    let point = |row: Row| {
        Some(Point {
            x: row.number("x")?,
            y: row.number("y")?,
            label: row.text("word").into(),
            colour: 0,
        })
    };
    let points: Vec<Point> = study.sheet("map").iter().filter_map(point).collect();
    let axes = ["first principal component", "second principal component"];
    figure(
        "map",
        "Chosen words in the first trial's model",
        (!points.is_empty())
            .then(|| panel(String::new(), axes, Marks::Scatter { points, log_x: false }))
            .into_iter()
            .collect(),
        Vec::new(),
    )
}
