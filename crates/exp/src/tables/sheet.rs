//! A table of text, and its forms as CSV and on a terminal.

use std::path::Path;

use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// A number as a cell that reads back exactly; empty if it is undefined.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Whether a spreadsheet would run the cell, once any guarding apostrophes are gone.
fn is_formula(cell: &str) -> bool {
    let bare = cell.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !bare.parse().is_ok_and(f64::is_finite)
}

impl Sheet {
    pub fn new(parts: &[&[&str]]) -> Self {
        Self { columns: parts.concat().into_iter().map(str::to_owned).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, parts: &[&[String]]) {
        self.rows.push(parts.concat());
    }

    pub fn without_empty_columns(self) -> Self {
        let is_filled = |&column: &usize| self.rows.iter().any(|row| !row[column].is_empty());
        self.only(&Vec::from_iter((0..self.columns.len()).filter(is_filled)))
    }

    fn only(&self, columns: &[usize]) -> Self {
        let kept = |row: &Vec<String>| columns.iter().map(|&column| row[column].clone()).collect();
        Self { columns: kept(&self.columns), rows: self.rows.iter().map(kept).collect() }
    }

    /// Text that a spreadsheet would take for a formula is guarded by an apostrophe.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(&self.columns).chain(&self.rows) {
            for cell in row {
                if is_formula(cell) {
                    csv.write_field(format!("'{cell}"))
                } else {
                    csv.write_field(cell)
                }?;
            }
            csv.write_record(None::<&[u8]>)?;
        }
        csv.into_inner().map_err(|error| error.into_error().into())
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let unguarded = |cell: &str| {
                cell.strip_prefix('\'').filter(|_| is_formula(cell)).unwrap_or(cell).to_owned()
            };
            let mut csv = csv::Reader::from_path(path)?;
            let columns = csv.headers()?.iter().map(unguarded).collect();
            let rows = csv
                .records()
                .map(|row| Ok(row?.iter().map(unguarded).collect()))
                .collect::<csv::Result<_>>()?;
            Ok::<_, csv::Error>(Self { columns, rows })
        };
        read().map_err(|error| unreadable(path, error.into()))
    }

    /// Several tables that each fit a terminal, and each start with the first `n_labels` columns.
    /// What a heading says in brackets goes on a line of its own.
    pub fn to_narrow_text(&self, n_labels: usize) -> String {
        const WIDTH: usize = 120;
        let split = |heading: &String| match heading.split_once(" (") {
            Some((name, rest)) => (name.to_owned(), format!("({rest}")),
            None => (heading.clone(), String::new()),
        };
        let (names, remarks): (Vec<String>, Vec<String>) = self.columns.iter().map(split).unzip();
        let has_remarks = remarks.iter().any(|remark| !remark.is_empty());
        let rows =
            has_remarks.then_some(remarks).into_iter().chain(self.rows.iter().cloned()).collect();
        let whole = Self { columns: names, rows };
        if !has_remarks {
            return whole.to_text();
        }
        let text_of = |columns: &[usize]| {
            whole.only(&[&Vec::from_iter(0..n_labels), columns].concat()).to_text()
        };
        let (mut parts, mut columns) = (Vec::new(), Vec::new());
        for column in n_labels..whole.columns.len() {
            columns.push(column);
            if columns.len() > 1
                && text_of(&columns).lines().any(|line| line.chars().count() > WIDTH)
            {
                parts.push(text_of(&columns[..columns.len() - 1]));
                columns = vec![column];
            }
        }
        parts.push(text_of(&columns));
        parts.join("\n")
    }

    pub fn to_text(&self) -> String {
        let all = || std::iter::once(&self.columns).chain(&self.rows);
        let widths: Vec<usize> = (0..self.columns.len())
            .map(|column| all().map(|row| row[column].chars().count()).max().unwrap_or(0))
            .collect();
        let line = |row: &Vec<String>| {
            let padded: String =
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            format!("{}\n", padded.trim_end())
        };
        all().map(line).collect()
    }
}

pub(super) fn unreadable(path: &Path, cause: Error) -> Error {
    cause
        .within(format!("cannot read {}", path.display()))
        .with_remedy("run its config to write it again")
}
