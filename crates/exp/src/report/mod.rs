//! Figures and reports, made from a folder's CSV files and its resolved config alone.

mod axis;
mod citations;
mod comparability;
mod document;
pub mod figure;
mod figures;
mod findings;
mod latex;
mod layout;
mod markup;
mod methods;
mod names;
mod notes;
mod paint;
mod paper_table;
mod plot;
mod side_by_side;
mod style;
mod tables;
mod tuned;
mod view;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::config::Width;
use crate::results::folder::{Output, REPORT, Written};
use crate::tables::{RUNS_FILE, Sheet, Tables};
use crate::{Lab, Result};
use citations::Citations;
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

/// The figure as PDF, SVG and PNG, and as a LaTeX float with its caption.
pub fn render(study: &str, figure: &Figure, width: Width) -> Result<[Output; 4]> {
    let canvas = layout::draw(figure, width);
    let files = [
        ("pdf", canvas.pdf()?),
        ("svg", canvas.svg().into()),
        ("png", canvas.png()?),
        ("tex", latex::figure(study, figure, width).into()),
    ];
    Ok(files.map(|(extension, content)| (format!("{}.{extension}", figure.name), content)))
}

impl Lab {
    /// Writes the figures and reports of a results folder.
    pub fn report(&self, folder: &Path) -> Result<Report> {
        self.restyle(folder, &[])
    }

    /// The same with another look. `arguments` are `KEY=VALUE` of `[plot]` and `[labels]`.
    pub fn restyle(&self, folder: &Path, arguments: &[String]) -> Result<Report> {
        let view = View::read(folder, arguments)?;
        let mut citations = Citations::default();
        let methods = Vec::from_iter(methods::paragraph(&view, &mut citations));
        self.write_report(notes::notes(&view), view, methods, &citations, folder)
    }

    /// Writes one report into `out` that shows the folders side by side, such as one study in three languages.
    pub fn report_together(
        &self,
        folders: &[PathBuf],
        out: &Path,
        arguments: &[String],
    ) -> Result<Report> {
        ensure!(!folders.is_empty(), "name a results folder");
        ensure!(
            !out.join(RUNS_FILE).exists(),
            "{} holds a study's own report; choose another folder with --out",
            out.display()
        );
        let views: Vec<View> =
            folders.iter().map(|folder| View::read(folder, arguments)).collect::<Result<_>>()?;
        let (mut citations, mut methods, mut notes) =
            (Citations::default(), Vec::new(), Vec::new());
        for view in &views {
            let named = |text: String| format!("{}: {text}", view.names.variant(&view.name));
            methods.extend(methods::paragraph(view, &mut citations).map(named));
            notes.extend(notes::notes(view).into_iter().map(named));
        }
        let name = std::path::absolute(out)?
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        self.write_report(notes, side_by_side::joined(&views, name)?, methods, &citations, out)
    }

    fn write_report(
        &self,
        notes: Vec<String>,
        view: View,
        methods: Vec<String>,
        citations: &Citations,
        out: &Path,
    ) -> Result<Report> {
        view.unused_labels().for_each(|name| {
            self.notice(format!("labels: nothing in this study is called `{name}`"))
        });
        let (figures, width) = (figures::choose(&view), *view.keys.plot.width);
        let pictures = figures.par_iter().map(|figure| render(&view.name, figure, width));
        let mut outputs: Vec<Output> =
            pictures.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let table = paper_table::paper_table(&view, MOST_ROWS);
        outputs.push(("table.tex".into(), latex::table(&view.name, &table, width).into()));
        if !methods.is_empty() {
            outputs.push(("methods.txt".into(), (methods.join("\n\n") + "\n").into()));
            outputs.push(("references.bib".into(), citations.bibtex().into()));
        }

        // The answer comes first.
        let mut figures = figures.into_iter().map(|figure| Block::Figure {
            svgs: [Width::Page, Width::Column].map(|width| layout::draw(&figure, width).svg()),
            name: figure.name,
            caption: figure.caption,
        });
        let mut blocks = Vec::from_iter(view.keys.study.question.given().map(Block::Paragraph));
        blocks.extend(figures.next());
        blocks.extend(
            Some(findings::findings(&view))
                .filter(|sentences| !sentences.is_empty())
                .map(Block::List),
        );
        let sections = [
            ("Before you rely on this", notes.iter().cloned().map(Block::Paragraph).collect()),
            ("Scores", Vec::from_iter((!table.columns.is_empty()).then_some(Block::Scores(table)))),
            ("More figures", figures.collect()),
            ("Methods", methods.into_iter().map(Block::Paragraph).collect()),
        ];
        for (heading, content) in sections.into_iter().filter(|(_, content)| !content.is_empty()) {
            blocks.push(Block::Heading(heading.into()));
            blocks.extend(content);
        }
        blocks.extend(tables::exhibits(&view).into_iter().flat_map(exhibit_blocks));
        let title = view.names.variant(&view.name);
        outputs.push(("README.md".into(), document::markdown(&title, &blocks).into()));
        outputs.push(("report.html".into(), document::html(&title, &blocks).into()));
        Written::new(out, REPORT, self).replace(&outputs)?;
        Ok(Report {
            headlines: vec![tables::main_table(&view), tables::selection_table(&view)],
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
    [
        Block::Heading(heading.into()),
        Block::Paragraph(explanation),
        Block::Table(sheet.without_empty_columns()),
    ]
}
