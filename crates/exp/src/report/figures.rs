//! Chooses figures from the shape of a study. A new kind of figure goes here.

use indexmap::{IndexMap, IndexSet};

use super::canvas::PALETTE;
use super::figure::{Figure, Marks, Panel, Point, RowStyle, Value};
use super::study::{Labels, Measure, Study, value};
use crate::results::statistics::estimate;
use crate::scoring::is_main_metric;
use crate::sheet::Row;

/// Beyond these sizes a figure cannot be read, and the tables serve better.
const MOST_ROWS: usize = 60;
const MOST_LEVELS: usize = 20;
const MOST_PANELS: usize = 12;

pub fn choose(study: &Study) -> Vec<Figure> {
    let mut figures: Vec<Figure> =
        study.varying().into_iter().filter_map(|column| lines(study, column)).collect();
    figures.extend(
        [
            heat_map(study),
            settings(study),
            effects(study),
            sections(study),
            time_against_quality(study),
        ]
        .into_iter()
        .flatten(),
    );
    figures
        .extend([learning_curves(study), loss_curve(study), word_map(study)].into_iter().flatten());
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
pub fn suits_log(values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (Some(&low), Some(&high)) = (sorted.first(), sorted.last()) else { return false };
    low > 0.0 && high >= 8.0 * low && sorted[(sorted.len() - 1) / 2] < low + 0.4 * (high - low)
}

/// A score against a numeric key, with a line for each combination of the other keys.
fn lines(study: &Study, column: usize) -> Option<Figure> {
    let key = &study.columns[column];
    let xs: Vec<f64> =
        study.levels(column).iter().map(|label| label.parse().ok()).collect::<Option<_>>()?;
    let others: Vec<usize> = study.varying().into_iter().filter(|&other| other != column).collect();
    let names: IndexSet<String> =
        study.settings.iter().map(|labels| study.describe(labels, &others)).collect();
    let chosen = study.text("plot.x");
    if names.len() > PALETTE.len()
        || names.len() == study.settings.len()
        || (!chosen.is_empty() && chosen != *key)
    {
        return None;
    }
    let log_x = match study.text("plot.scale").as_str() {
        "linear" => false,
        "log" => xs.iter().all(|&x| x > 0.0),
        _ => suits_log(&xs),
    };
    let one = |measure: &Measure| {
        let mut series = vec![Vec::new(); names.len()];
        for (labels, value) in study.values("summary", measure) {
            // An outside model has no x, and runs level across the plot.
            let at = labels[column].parse().map_or(xs.clone(), |x| vec![x]);
            series[names.get_index_of(&study.describe(&labels, &others))?]
                .extend(at.into_iter().map(|x| (x, value)));
        }
        series.iter_mut().for_each(|points| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
        Some(panel(measure.title(), [key, &measure.metric], Marks::Lines { series, log_x }))
    };
    let name = format!("by-{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    figure(
        &name,
        &titled(study, &format!("Scores by {key}")),
        study.measures.iter().filter_map(one).collect(),
        names.iter().cloned().collect(),
    )
}

/// The two keys with the most levels that do not vary together, and a panel for each level of the rest.
fn heat_map(study: &Study) -> Option<Figure> {
    let mut rest = study.varying();
    rest.sort_by_key(|&column| std::cmp::Reverse(study.levels(column).len()));
    let first = *rest.first()?;
    let crosses = |&other: &usize| {
        study
            .settings
            .iter()
            .map(|labels| (&labels[first], &labels[other]))
            .filter(|(a, b)| !a.is_empty() && !b.is_empty())
            .collect::<IndexSet<_>>()
            .len()
            > study.levels(first).len()
    };
    let second = rest.iter().copied().find(crosses)?;
    rest.retain(|column| ![first, second].contains(column));
    let (y, x) = (first.min(second), first.max(second));
    let (xs, ys) = (study.levels(x), study.levels(y));
    let mut grids: IndexMap<String, Vec<Vec<Option<f64>>>> = IndexMap::new();
    for measure in study.measures.iter().filter(|_| xs.len().max(ys.len()) <= MOST_LEVELS) {
        for (labels, value) in study.values("summary", measure) {
            if let (Some(column), Some(row)) =
                (xs.get_index_of(labels[x].as_str()), ys.get_index_of(labels[y].as_str()))
            {
                let title = format!(
                    "{} {}  {}",
                    measure.title(),
                    measure.metric,
                    study.describe(&labels, &rest)
                );
                grids
                    .entry(title.trim().to_owned())
                    .or_insert_with(|| vec![vec![None; xs.len()]; ys.len()])[row][column] =
                    Some(value.mean);
            }
        }
    }
    let owned = |levels: &IndexSet<&str>| levels.iter().map(|&level| level.to_owned()).collect();
    let one = |(title, cells)| {
        panel(
            title,
            [&study.columns[x], &study.columns[y]],
            Marks::Heat { xs: owned(&xs), ys: owned(&ys), cells },
        )
    };
    figure(
        "heatmap",
        &format!("Mean scores by {} and {}", study.columns[y], study.columns[x]),
        grids.into_iter().map(one).collect(),
        Vec::new(),
    )
}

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

fn settings(study: &Study) -> Option<Figure> {
    figure(
        "settings",
        &titled(study, "Scores of each setting"),
        rows_by_setting(study, "summary", RowStyle::Dots),
        Vec::new(),
    )
}

fn effects(study: &Study) -> Option<Figure> {
    let panels = rows_by_setting(study, "differences", RowStyle::Differences);
    figure("effects", &titled(study, "Differences from the baseline"), panels, Vec::new())
        .filter(|_| study.columns.first().is_some_and(|column| column == crate::plan::VARIANT))
}

/// For a lone setting: each section of each analogy set, and the similarity sets side by side.
fn sections(study: &Study) -> Option<Figure> {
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

fn time_against_quality(study: &Study) -> Option<Figure> {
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
    series.iter().any(|points| !points.is_empty()).then_some(Marks::Lines { series, log_x: false })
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

fn loss_curve(study: &Study) -> Option<Figure> {
    let marks = by_epoch(study, study.sheet("loss").iter(), "loss")?;
    curves(
        study,
        "loss",
        "Training loss",
        vec![panel(String::new(), ["epoch", "log loss per output row"], marks)],
    )
}

fn learning_curves(study: &Study) -> Option<Figure> {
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

fn word_map(study: &Study) -> Option<Figure> {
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
