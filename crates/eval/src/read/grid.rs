//! A text file as rows of cells.

use std::path::Path;

use embed_core::files::header::{counts_columns, is_comment, is_empty_row, is_padding, is_running};
use embed_core::files::{number, split_cells};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// `None` splits at white space.
const SEPARATORS: [Option<u8>; 6] =
    [Some(b'\t'), Some(b';'), Some(b','), Some(b'|'), Some(b':'), None];
/// More lines than this above the data are not taken for a title and a header.
const MAX_PREAMBLE: usize = 10;

/// The lines that hold something, with their numbers.
pub(super) struct Lines<'a> {
    file: &'a Path,
    content: Vec<(usize, String)>,
    comments: Vec<(usize, String)>,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a Path, text: &str) -> Self {
        let mut lines = Self { file, content: Vec::new(), comments: Vec::new() };
        for (number, line) in (1..).zip(text.lines()) {
            if !is_empty_row(line) {
                let kind = if is_comment(line) { &mut lines.comments } else { &mut lines.content };
                kind.push((number, line.nfc().collect()));
            }
        }
        lines
    }

    pub fn not_a_benchmark(&self) -> Error {
        match self.content.first() {
            Some((number, _)) => {
                Error::NotABenchmark { place: format!("{}:{number}", self.file.display()) }
            }
            None => embed_core::Error::in_file(self.file, "the file has no rows").into(),
        }
    }
}

pub(super) struct Row<'a> {
    pub number: usize,
    pub text: &'a str,
    pub cells: Vec<String>,
}

impl Row<'_> {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn starts_with_hash(&self) -> bool {
        self.text.trim_start_matches(is_padding).starts_with('#')
    }

    /// For each filled cell, whether it is a number.
    fn shape(&self) -> impl Iterator<Item = bool> {
        self.filled().map(|cell| number(cell).is_some())
    }

    /// Whether it is a header that only counts the columns.
    pub fn counts_columns(&self) -> bool {
        counts_columns(self.filled())
    }
}

pub(super) struct Grid<'a> {
    lines: &'a Lines<'a>,
    separator: Option<u8>,
    pub rows: Vec<Row<'a>>,
    /// Those that start with `#` and do not look like the others.
    comments: Vec<Row<'a>>,
}

impl<'a> Grid<'a> {
    fn new(lines: &'a Lines<'a>, separator: Option<u8>, mut rows: Vec<Row<'a>>) -> Self {
        // A spreadsheet numbers its empty rows too.
        let is_bare_index = |row: &Row| row.filled().count() == 1 && is_running([row.cell(0)]);
        if rows.iter().rfind(|row| !is_bare_index(row)).is_some_and(|row| is_running([row.cell(0)]))
        {
            rows.retain(|row| !is_bare_index(row));
        }
        let last = rows.iter().rfind(|row| !row.starts_with_hash()).or(rows.last());
        let shape: Vec<bool> = last.into_iter().flat_map(Row::shape).take(4).collect();
        let is_data = |row: &Row| {
            let is_alike = row.shape().take(4).eq(shape.iter().copied());
            !row.starts_with_hash()
                || (is_alike && (shape.contains(&true) || row.filled().count() == shape.len()))
        };
        let (rows, comments) = rows.into_iter().partition(is_data);
        Self { lines, separator, rows, comments }
    }

    pub fn has_separator(&self) -> bool {
        self.separator.is_some()
    }

    /// The file split at each separator that it contains.
    pub fn each_split(lines: &'a Lines<'a>) -> impl Iterator<Item = Self> {
        let occurs = move |separator: u8| {
            2 * lines
                .content
                .iter()
                .filter(|(_, text)| text.as_bytes().contains(&separator))
                .count()
                >= lines.content.len()
        };
        SEPARATORS.into_iter().filter(move |separator| separator.is_none_or(occurs)).map(
            move |separator| {
                let rows = lines.content.iter().map(|(number, text)| Row {
                    number: *number,
                    text,
                    cells: split_cells(text, separator),
                });
                Self::new(lines, separator, rows.collect())
            },
        )
    }

    pub fn error(&self, row: &Row, problem: impl Into<String>) -> Error {
        embed_core::Error::at_line(self.lines.file, row.number, problem).into()
    }

    pub fn place(&self, row: &Row) -> String {
        format!("{}:{}", self.lines.file.display(), row.number)
    }

    /// Checks that every row from the first that `fits` does, and returns that row's index with a
    /// note on each line that is not data.
    pub fn data_start(
        &self,
        fits: impl Fn(&Row) -> bool,
        expected: &str,
    ) -> Result<(usize, Vec<String>)> {
        let start = self.rows.iter().position(&fits).unwrap_or(self.rows.len());
        let (preamble, data) = self.rows.split_at(start);
        let width = data.first().map_or(0, |row| row.filled().count());
        // The first full row is the header, so any row between it and the data is bad data.
        let is_full = |row: &Row| self.separator.is_some() && row.filled().count() >= width;
        let after_header = preamble.iter().skip_while(|row| !is_full(row)).nth(1);
        let misfit = after_header
            .or(preamble.get(MAX_PREAMBLE).and(preamble.first()))
            .or(data.iter().find(|row| !fits(row)));
        if let Some(row) = misfit {
            let found: String = row.text.trim().chars().take(80).collect();
            return Err(self.error(
                row,
                format!(
                    "expected {expected}, found `{found}`; correct the line, or put # and a space before it"
                ),
            ));
        }
        let comments = self.lines.comments.iter().map(|(number, text)| (*number, text.as_str()));
        let mut skipped: Vec<_> = preamble
            .iter()
            .chain(&self.comments)
            .map(|row| (row.number, row.text))
            .chain(comments)
            .collect();
        skipped.sort_unstable();
        let file = self.lines.file.display();
        Ok((
            start,
            skipped
                .iter()
                .map(|(number, text)| format!("{file}:{number}: {}", text.trim()))
                .collect(),
        ))
    }
}
