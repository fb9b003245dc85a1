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
        let filled: Vec<usize> = (0..self.columns.len()).filter(is_filled).collect();
        let kept = |row: &Vec<String>| filled.iter().map(|&column| row[column].clone()).collect();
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
