//! Figures and reports, made from a folder's CSV files and its resolved config alone.

mod axis;
mod canvas;
mod document;
mod draw;
pub mod figure;
mod figures;
mod methods;
pub mod study;

use std::collections::HashMap;
use std::f64::consts::LN_2;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::catalogue::synthetic;
use crate::results::folder::{Output, Written};
use crate::scoring::{cautions, estimate_text, is_main_metric, readable};
use crate::sheet::{Row, Sheet};
use document::Block;
use figure::Figure;
use study::Study;

/// Longer tables are left to the CSV files.
const MOST_ROWS: usize = 200;

/// The figure's SVG and PNG files, in that order.
pub fn render(figure: &Figure) -> Result<[Output; 2]> {
    let canvas = draw::draw(figure);
    Ok([
        (format!("{}.svg", figure.name), canvas.svg()?.into()),
        (format!("{}.png", figure.name), canvas.png()?),
    ])
}

pub fn write(folder: &Path) -> Result<Study> {
    let study = Study::read(folder)?;
    let figures = figures::choose(&study);
    let pictures: Vec<[Output; 2]> = figures.par_iter().map(render).collect::<Result<_>>()?;
    let methods = study.config.as_ref().map(methods::paragraph);

    let mut blocks: Vec<Block> = [study.get::<String>("study.question")]
        .into_iter()
        .chain(notes(&study))
        .filter(|text| !text.is_empty())
        .map(Block::Paragraph)
        .collect();
    for (heading, explanation, mut sheet) in
        tables(&study).into_iter().filter(|(.., sheet)| !sheet.rows.is_empty())
    {
        let cut = if sheet.rows.len() > MOST_ROWS {
            format!(" The first {MOST_ROWS} rows are shown.")
        } else {
            String::new()
        };
        sheet.rows.truncate(MOST_ROWS);
        blocks.extend([
            Block::Heading(heading.into()),
            Block::Paragraph(format!("{explanation}{cut}")),
            Block::Table(sheet),
        ]);
    }
    blocks.extend((!figures.is_empty()).then(|| Block::Heading("Figures".into())));
    for (Figure { name, title, .. }, [svg, _]) in figures.into_iter().zip(&pictures) {
        blocks.push(Block::Figure { name, title, svg: String::from_utf8(svg.1.clone())? });
    }
    blocks.extend(
        methods.iter().flat_map(|methods| {
            [Block::Heading("Methods".into()), Block::Paragraph(methods.clone())]
        }),
    );

    let mut outputs: Vec<Output> = pictures.into_iter().flatten().collect();
    outputs.push(("README.md".into(), document::markdown(&study.name, &blocks).into()));
    outputs.push(("report.html".into(), document::html(&study.name, &blocks).into()));
    outputs.push(("table.tex".into(), document::latex(&main_table(&study)).into()));
    outputs.extend(methods.map(|methods| ("methods.txt".into(), (methods + "\n").into())));
    Written::new(folder, "report").replace(&outputs)?;
    Ok(study)
}

/// What a reader must know before trusting the scores.
pub fn notes(study: &Study) -> Vec<String> {
    let mut notes = cautions(study.sheet("scores"));
    let is_generated = study
        .sheet("scores")
        .iter()
        .any(|row| synthetic::BENCHMARKS.contains(&row.text("benchmark")));
    if is_generated {
        notes.push("The synthetic corpus and its benchmarks are generated, with planted meaning. They test the method, and say nothing about a real language.".into());
    }
    let last_losses: HashMap<&str, Option<f64>> =
        study.sheet("loss").iter().map(|row| (row.text("trial"), row.number("loss"))).collect();
    // An untrained model has a loss of ln 2.
    let n_unstable = last_losses.values().filter(|&&loss| loss > Some(LN_2 + 0.01)).count();
    if n_unstable > 0 {
        notes.push(format!(
            "{n_unstable} of {} trials ended with a higher loss than an untrained model has; lower their train.lr.",
            last_losses.len()
        ));
    }
    if study.sheet("runs").iter().any(|run| run.text("repeatable") == "false") {
        notes.push("Trials with train.parallel = \"hogwild\" do not repeat: another run gives other models and scores.".into());
    }
    notes
}

/// The scores of a lone trial, or a row for each setting.
pub fn main_table(study: &Study) -> Sheet {
    if !study.is_single_trial() {
        return by_setting(study, "summary", |row| estimate_text(row, "mean"));
    }
    let is_shown = |row: &Row| {
        row.text("section") == "all"
            || study.measures.iter().any(|measure| {
                measure.benchmark == row.text("benchmark") && measure.section == row.text("section")
            })
    };
    readable(study.sheet("scores").iter().filter(is_main_metric).filter(is_shown))
}

/// A column for each shown measure, and a row for each setting that has any in the sheet.
fn by_setting(study: &Study, sheet: &str, text: impl Fn(Row) -> String) -> Sheet {
    let mut table = Sheet { columns: study.columns.clone(), rows: Vec::new() };
    table.columns.extend(
        study.measures.iter().map(|measure| format!("{} ({})", measure.title(), measure.metric)),
    );
    let by_labels = |measure: &study::Measure| {
        measure
            .rows(study.sheet(sheet))
            .map(|row| (row.labels(&study.columns), text(row)))
            .collect()
    };
    let columns: Vec<HashMap<_, _>> = study.measures.iter().map(by_labels).collect();
    for labels in study
        .settings
        .iter()
        .filter(|labels| columns.iter().any(|column| column.contains_key(*labels)))
    {
        table.push(&[
            labels,
            &columns
                .iter()
                .map(|column| column.get(labels).cloned().unwrap_or_default())
                .collect::<Vec<_>>(),
        ]);
    }
    table
}

/// The study's columns and some others of a sheet, with numbers rounded for reading.
fn excerpt<'a>(study: &Study, rows: impl Iterator<Item = Row<'a>>, columns: &[&str]) -> Sheet {
    let mut table = Sheet {
        columns: study
            .columns
            .iter()
            .cloned()
            .chain(columns.iter().map(|&column| column.into()))
            .collect(),
        rows: Vec::new(),
    };
    for row in rows {
        let text = |&column: &&str| match row.number(column) {
            _ if column == "mean" => estimate_text(row, column),
            Some(number) if row.text(column).contains('.') => format!("{number:.3}"),
            _ => row.text(column).to_owned(),
        };
        table.push(&[&row.labels(&study.columns), &columns.iter().map(text).collect::<Vec<_>>()]);
    }
    table
}

pub fn selection_table(study: &Study) -> Sheet {
    excerpt(study, study.sheet("best").iter(), &["benchmark", "dev", "mean", "p_holm", "verdict"])
}

/// Each table with its heading and explanation.
fn tables(study: &Study) -> [(&'static str, &'static str, Sheet); 9] {
    let all = |name| study.sheet(name).iter();
    let with_test = |row: Row| {
        estimate_text(row, "mean")
            + &row.number("p_holm").map(|p| format!(", p = {p:.3}")).unwrap_or_default()
    };
    let first_seed = all("runs").next().map_or("", |run| run.text("seed"));
    let is_first_whole = |row: &Row| {
        row.text("section") == "all" && is_main_metric(row) && row.text("seed") == first_seed
    };
    let wholes = all("scores").filter(is_first_whole).filter(|_| !study.is_single_trial());
    let starts = all("epochs")
        .filter(is_first_whole)
        .filter(|row| row.text("epoch") == "0" && !study.sheet("moved").rows.is_empty());
    let scores = match study.is_single_trial() {
        true => {
            "Intervals come from resampling each benchmark's word pairs. Every section and metric is in scores.csv."
        }
        false => {
            "Means with 95% t intervals. They cover seeds only, not the choice of text or of test items. Every section and metric is in summary.csv."
        }
    };
    [
        ("Scores", scores, main_table(study)),
        (
            "Best setting",
            "Chosen on the dev half; the mean is on the test half. A setting differs only if both a test over seeds and a test over word pairs say so, after Holm's correction.",
            selection_table(study),
        ),
        (
            "Differences from the baseline",
            "Paired by seed, with 95% t intervals and Holm's correction within each column.",
            by_setting(study, "differences", with_test),
        ),
        (
            "On shared items",
            "The settings answer different items of these benchmarks. Here they are scored on those that all answer.",
            excerpt(study, all("shared"), &["benchmark", "shared", "total", "mean"]),
        ),
        (
            "Coverage",
            "Items answered, and items wholly in the vocabulary.",
            excerpt(study, wholes, &["benchmark", "answered", "in_vocab", "total"]),
        ),
        (
            "Before training",
            "The starting model's scores, for the first seed.",
            excerpt(study, starts, &["benchmark", "metric", "value", "answered"]),
        ),
        (
            "Movement",
            "The mean distance from the start of what the text touches, for the first seed.",
            excerpt(
                study,
                all("moved").filter(|row| row.text("seed") == first_seed),
                &["group", "count", "distance", "cosine_distance"],
            ),
        ),
        (
            "Stability",
            "The share of a word's ten nearest neighbours on which two seeds agree.",
            excerpt(study, all("stability"), &["neighbour_overlap"]),
        ),
        (
            "Failed trials",
            "These have no scores.",
            excerpt(
                study,
                all("runs").filter(|run| run.text("status") != "ok"),
                &["seed", "error"],
            ),
        ),
    ]
}
