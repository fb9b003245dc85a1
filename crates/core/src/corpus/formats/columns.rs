//! Which columns of a table hold the text and the labels, judged by its first rows.

use std::fmt;
use std::path::Path;

use bstr::ByteSlice;

use super::Layout;
use crate::files::header::{Heading, MAX_TITLE_LINES, counts_columns, is_running};
use crate::files::{Input, number, split_row};
use crate::{Error, Result};

const SAMPLE_ROWS: usize = 200;

/// Counted from 0.
pub(super) struct Columns {
    pub text: usize,
    pub labels: Vec<usize>,
    pub width: usize,
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} columns with the text in column {}", self.width, self.text + 1)?;
        self.labels.iter().try_for_each(|label| write!(f, " and a label in column {}", label + 1))
    }
}

/// The first rows that are not empty, under one separator.
pub(super) struct Sample {
    pub separator: u8,
    pub rows: Vec<Vec<String>>,
    /// The header, if there is one, is the last of these.
    pub n_above: usize,
}

fn n_words(cell: &str) -> usize {
    cell.split_whitespace().take(10).count()
}

fn filled_width(row: &[String]) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

impl Sample {
    pub fn new(input: &Input, separator: u8, layout: &Layout) -> Self {
        let (mut rest, mut rows) = (input.ahead(), Vec::new());
        while !rest.is_empty()
            && rows.len() < SAMPLE_ROWS
            && let Some((cells, len)) = split_row(rest, separator, input.is_whole)
        {
            if cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(cells.iter().map(|cell| cell.to_str_lossy().into_owned()).collect());
            }
            rest = &rest[len..];
        }
        let mut sample = Self { separator, rows, n_above: 0 };
        sample.n_above = sample.find_header(layout).map_or(0, |row| row + 1);
        sample
    }

    fn find_header(&self, layout: &Layout) -> Option<usize> {
        let is_asked = |cell: &str| {
            let mut fields = layout.label_fields.iter().chain([&layout.field]);
            number(cell).is_none()
                && fields.any(|field| field.to_lowercase() == cell.to_lowercase())
        };
        let is_heading = |cell: &String| {
            is_asked(cell)
                || [Heading::Text, Heading::Label, Heading::Index]
                    .iter()
                    .any(|heading| heading.is(cell))
        };
        // A title fills one cell.
        let n_titles =
            self.rows.iter().take(MAX_TITLE_LINES).take_while(|row| filled_width(row) == 1).count();
        let lone = self.rows[..n_titles].iter().position(|row| is_heading(&row[0]));
        let Some(row) = self.rows.get(n_titles).filter(|_| lone.is_none()) else { return lone };

        let below = &self.rows[n_titles + 1..];
        let stands_out = |(column, cell): (usize, &String)| {
            let all_below = |test: fn(&str) -> bool| {
                below.len() > 2
                    && below.iter().all(|row| row.get(column).is_some_and(|cell| test(cell)))
            };
            let is_name = n_words(cell) == 1 && number(cell).is_none();
            is_name
                && (all_below(|cell| number(cell).is_some()) || all_below(|cell| n_words(cell) > 4))
        };
        let is_header = row.iter().any(is_heading)
            || counts_columns(row.iter().map(String::as_str).filter(|cell| !cell.is_empty()))
            || row.iter().enumerate().any(stands_out);
        (is_header && row.iter().all(|cell| n_words(cell) <= 3)).then_some(n_titles)
    }

    pub fn header(&self) -> Option<&[String]> {
        let header = &self.rows[self.n_above.checked_sub(1)?];
        Some(&header[..filled_width(header)])
    }

    fn data(&self) -> &[Vec<String>] {
        &self.rows[self.n_above..]
    }

    /// That of the header, or else the commonest, or of those the least.
    fn width(&self) -> usize {
        let widths: Vec<usize> = self.data().iter().map(|row| filled_width(row)).collect();
        let rank = |&width: &usize| {
            (
                widths.iter().filter(|&&other| other == width).count(),
                width > 1,
                std::cmp::Reverse(width),
            )
        };
        self.header()
            .map_or_else(|| widths.iter().copied().max_by_key(rank).unwrap_or(1), <[String]>::len)
    }

    /// How many rows have the table's width, if that is more than one column.
    pub fn n_even_rows(&self) -> usize {
        let width = self.width();
        self.data().iter().filter(|row| width > 1 && filled_width(row) == width).count()
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.data()
            .iter()
            .filter_map(move |row| row.get(column))
            .map(String::as_str)
            .filter(|cell| !cell.is_empty())
    }

    fn is_mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        2 * self.cells(column).filter(|cell| test(cell)).count() > self.cells(column).count()
    }

    fn is_index(&self, column: usize) -> bool {
        match self.header() {
            Some(header) if header[column].is_empty() || Heading::Index.is(&header[column]) => true,
            _ => self.data().len() > 2 && is_running(self.cells(column)),
        }
    }

    fn by_name_or_number(&self, field: &str) -> Option<usize> {
        let header = self.header().unwrap_or_default();
        let named = header.iter().position(|cell| cell.to_lowercase() == field.to_lowercase());
        field.parse::<usize>().map_or(named, |number| number.checked_sub(1))
    }

    fn label_column(&self, field: &str) -> Option<usize> {
        let evident = || {
            let may_be = |&column: &usize| {
                !self.is_index(column)
                    && !self.is_mostly(column, |cell| n_words(cell) > 3)
                    && self.header().is_none_or(|header| !Heading::Text.is(&header[column]))
            };
            let columns: Vec<usize> = (0..self.width()).filter(may_be).collect();
            match self.header() {
                Some(header) => Heading::Label.find(header).or(only(&columns)),
                None => columns.first().copied(),
            }
        };
        self.by_name_or_number(field).or_else(|| evident().filter(|_| field == Layout::LABEL))
    }

    fn text_column(&self, field: &str, labels: &[usize]) -> Option<usize> {
        if field != Layout::TEXT || self.by_name_or_number(field).is_some() {
            return self.by_name_or_number(field);
        }
        let others: Vec<usize> =
            (0..self.width()).filter(|column| !labels.contains(column)).collect();
        let those = |test: &dyn Fn(usize) -> bool| -> Vec<usize> {
            others.iter().copied().filter(|&column| test(column)).collect()
        };
        only(&others).or_else(|| match self.header() {
            Some(header) => only(&those(&|column| Heading::Text.is(&header[column])))
                .or(only(&those(&|column| !self.is_index(column)))),
            None => only(&those(&|column| !self.is_mostly(column, |cell| number(cell).is_some())))
                .or(only(&those(&|column| self.is_mostly(column, |cell| n_words(cell) > 1)))),
        })
    }

    pub fn columns(&self, name: &Path, layout: &Layout) -> Result<Columns> {
        let width = self.width();
        let unclear = |field: &str| {
            let numbered = || {
                let start = |column| {
                    self.cells(column).next().unwrap_or("").chars().take(20).collect::<String>()
                };
                (0..width.min(20))
                    .map(|column| format!("{} (`{}`)", column + 1, start(column)))
                    .collect()
            };
            Error::UnclearField {
                place: name.display().to_string(),
                doubt: format!("it is not clear which column is `{field}`"),
                choices: self.header().map_or_else(numbered, <[String]>::to_vec),
            }
        };
        if self.data().is_empty() {
            return Ok(Columns { text: 0, labels: Vec::new(), width });
        }
        let label = |field: &String| self.label_column(field).ok_or_else(|| unclear(field));
        let labels: Vec<usize> = layout.label_fields.iter().map(label).collect::<Result<_>>()?;
        let text = self.text_column(&layout.field, &labels).filter(|text| !labels.contains(text));
        let text = text.ok_or_else(|| unclear(&layout.field))?;
        Ok(Columns { text, labels, width: width.max(text + 1) })
    }
}

fn only(columns: &[usize]) -> Option<usize> {
    if let &[column] = columns { Some(column) } else { None }
}
