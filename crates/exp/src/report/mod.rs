//! Figures and reports, made from a folder's CSV files and its resolved config alone.

mod axis;
mod canvas;
mod document;
mod draw;
pub mod figure;
mod figures;
mod methods;
pub mod study;
mod tables;

use std::collections::HashMap;
use std::f64::consts::LN_2;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::catalogue::synthetic;
use crate::results::folder::{Output, Written};
use crate::scoring::cautions;
use document::Block;
use figure::Figure;
use study::Study;
use tables::tables;
pub use tables::{main_table, selection_table};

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
