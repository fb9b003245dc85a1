//! Figures and reports, made from a folder's CSV files and its resolved config alone.

mod axis;
mod canvas;
mod comparability;
mod document;
mod draw;
pub mod figure;
mod figures;
mod methods;
mod notes;
mod tables;
mod view;

use std::path::Path;

use rayon::prelude::*;

use crate::results::folder::{Output, REPORT, Written};
use crate::tables::{Sheet, Tables};
use crate::{Lab, Result};
use document::Block;
use figure::Figure;
use tables::Exhibit;
use view::View;

/// A results folder whose figures and reports have been written.
pub struct Report {
    pub tables: Tables,
    /// The main scores and any selection, rounded for reading.
    pub headlines: Vec<Sheet>,
    /// What a reader must know before trusting them.
    pub notes: Vec<String>,
}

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

impl Lab {
    /// Writes the figures and reports of a results folder.
    pub fn report(&self, folder: &Path) -> Result<Report> {
        let view = View::read(folder)?;
        let figures = figures::choose(&view);
        let pictures: Vec<[Output; 2]> = figures.par_iter().map(render).collect::<Result<_>>()?;
        let methods = view.config.as_ref().map(methods::paragraph);
        let notes = notes::notes(&view);

        let opening = view.keys.study.question.given().into_iter().chain(notes.clone());
        let mut blocks: Vec<Block> = opening.map(Block::Paragraph).collect();
        blocks.extend(tables::exhibits(&view).into_iter().flat_map(exhibit_blocks));
        if !figures.is_empty() {
            blocks.push(Block::Heading("Figures".into()));
        }
        for (Figure { name, title, .. }, [(_, svg), _]) in figures.into_iter().zip(&pictures) {
            blocks.push(Block::Figure {
                name,
                title,
                svg: String::from_utf8_lossy(svg).into_owned(),
            });
        }
        let mut outputs: Vec<Output> = pictures.into_iter().flatten().collect();
        if let Some(methods) = methods {
            outputs.push(("methods.txt".into(), format!("{methods}\n").into()));
            blocks.extend([Block::Heading("Methods".into()), Block::Paragraph(methods)]);
        }
        let main_table = tables::main_table(&view);
        outputs.push(("README.md".into(), document::markdown(&view.name, &blocks).into()));
        outputs.push(("report.html".into(), document::html(&view.name, &blocks).into()));
        outputs.push(("table.tex".into(), document::latex(&main_table).into()));
        Written::new(folder, REPORT, self).replace(&outputs)?;
        Ok(Report {
            headlines: vec![main_table, tables::selection_table(&view)],
            notes,
            tables: view.tables,
        })
    }
}

fn exhibit_blocks(Exhibit { heading, mut explanation, mut sheet }: Exhibit) -> [Block; 3] {
    if sheet.rows.len() > MOST_ROWS {
        explanation += &format!(" The first {MOST_ROWS} rows are shown.");
        sheet.rows.truncate(MOST_ROWS);
    }
    [Block::Heading(heading.into()), Block::Paragraph(explanation), Block::Table(sheet)]
}
