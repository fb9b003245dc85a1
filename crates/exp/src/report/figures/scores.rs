//! Settings, sections and words, side by side.

use eval::section::{DEV, FREQUENCY, TEST};
use indexmap::{IndexMap, IndexSet};

use super::{MOST_LEVELS, MOST_ROWS, figure, mean_of, panel, suits_log, titled};
use crate::report::figure::{Figure, Marks, Panel, Point, RowStyle, Value};
use crate::report::view::View;
use crate::tables::readable::is_fine_detail;
use crate::tables::{Labels, MapRow, Measure};

fn rows_by_setting(view: &View, style: RowStyle) -> Vec<Panel> {
    let varying = view.varying();
    let one = |measure: &Measure| {
        let values = if style == RowStyle::Differences {
            view.differences(measure)
        } else {
            view.means(measure)
        };
        let rows: Vec<_> = values
            .into_iter()
            .map(|(labels, value)| (view.describe(labels, &varying), value))
            .collect();
        let x_label = if style == RowStyle::Differences {
            format!("difference in {}", measure.metric)
        } else {
            measure.metric.clone()
        };
        (!rows.is_empty())
            .then(|| panel(view.title(measure), [&x_label, ""], Marks::Rows { rows, style }))
    };
    view.measures
        .iter()
        .filter(|_| (2..=MOST_ROWS).contains(&view.settings.len()))
        .filter_map(one)
        .collect()
}

pub fn settings(view: &View) -> Option<Figure> {
    figure(
        "settings",
        &titled(view, "Scores of each setting"),
        rows_by_setting(view, RowStyle::Dots),
        Vec::new(),
    )
}

pub fn effects(view: &View) -> Option<Figure> {
    let panels = rows_by_setting(view, RowStyle::Differences);
    figure("effects", &titled(view, "Differences from the baseline"), panels, Vec::new())
        .filter(|_| view.tables.has_variants())
}

/// For a lone setting: each section of the benchmarks that have them, and the others side by side.
pub fn sections(view: &View) -> Option<Figure> {
    let values: Vec<(Measure, Option<Value>)> = if view.is_single_trial() {
        let scores = view.tables.scores.iter().map(|row| &row.score);
        scores
            .map(|score| (Measure::of(score), Value::new(score.value, score.ci_low, score.ci_high)))
            .collect()
    } else if view.settings.len() == 1 {
        view.tables.summary.iter().map(|row| (row.measure.clone(), Value::of(&row.score))).collect()
    } else {
        return None;
    };
    let mut groups: IndexMap<(&str, &str), Vec<(String, Value)>> = IndexMap::new();
    let is_section = |Measure { section, .. }: &Measure| {
        !section.starts_with(FREQUENCY) && !is_fine_detail(section)
    };
    let is_own_section = |measure: &&Measure| {
        is_section(measure) && !measure.is_whole() && ![DEV, TEST].contains(&&*measure.section)
    };
    let with_sections: IndexSet<&str> =
        view.scored.iter().filter(is_own_section).map(|measure| &*measure.benchmark).collect();
    for (measure, value) in values.iter().filter(|(measure, _)| view.scored.contains(measure)) {
        let Measure { benchmark, section, metric } = measure;
        let has_sections = with_sections.contains(benchmark.as_str());
        let (group, label) = if has_sections {
            (benchmark.as_str(), section)
        } else {
            ("whole benchmarks", benchmark)
        };
        if let Some(value) = value
            && (measure.is_whole() || (has_sections && is_section(measure)))
        {
            groups.entry((group, metric)).or_default().push((label.clone(), *value));
        }
    }
    let one = |((title, metric), mut rows): ((&str, &str), Vec<_>)| {
        rows.truncate(MOST_ROWS);
        panel(title.into(), [metric, ""], Marks::Rows { rows, style: RowStyle::Bars })
    };
    let title = if view.is_single_trial() {
        "Scores by section (95% intervals over items)".into()
    } else {
        titled(view, "Scores by section")
    };
    figure("sections", &title, groups.into_iter().map(one).collect(), Vec::new())
}

pub fn time_against_quality(view: &View) -> Option<Figure> {
    let mut seconds: IndexMap<&Labels, Vec<f64>> = IndexMap::new();
    for run in &view.tables.runs {
        if let Some(time) = run.seconds {
            seconds.entry(&run.labels).or_default().push(time.0);
        }
    }
    let varying = view.varying();
    let numbered = (1..)
        .zip(seconds.keys())
        .map(|(number, labels)| format!("{number}: {}", view.describe(labels, &varying)));
    let legend: Vec<String> = numbered.filter(|_| seconds.len() <= MOST_LEVELS).collect();
    let one = |measure: &Measure| {
        let point = |(labels, y): (&Labels, Value)| {
            let (index, _, times) = seconds.get_full(&labels)?;
            let (label, colour) = if legend.is_empty() {
                (String::new(), 0)
            } else {
                ((index + 1).to_string(), index)
            };
            Some(Point { x: mean_of(times)?.mean, y: y.mean, label, colour })
        };
        let points: Vec<Point> = view.means(measure).into_iter().filter_map(point).collect();
        let log_x = suits_log(&points.iter().map(|point| point.x).collect::<Vec<_>>());
        (points.len() > 1).then(|| {
            panel(
                view.title(measure),
                ["seconds of training", &measure.metric],
                Marks::Scatter { points, log_x },
            )
        })
    };
    let panels =
        view.measures.iter().filter(|measure| measure.is_whole()).filter_map(one).collect();
    figure("time", "Time against quality", panels, legend)
}

pub fn word_map(view: &View) -> Option<Figure> {
    let point = |row: &MapRow| Point {
        x: row.x.into(),
        y: row.y.into(),
        label: row.word.clone(),
        colour: 0,
    };
    let points: Vec<Point> = view.tables.map.iter().map(point).collect();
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
