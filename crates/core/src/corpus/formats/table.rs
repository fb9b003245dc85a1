//! CSV and TSV.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::columns::{Columns, Sample};
use super::{Format, Layout, Record, Records};
use crate::files::header::Heading;
use crate::files::{self, Input, split_cells, split_row};
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b"\t;,|";

/// Whether the first line is single words, of which one is `text`.
pub(super) fn starts_with_header(start: &[u8]) -> bool {
    let line = files::lines(start).next().unwrap_or_default();
    let is_header = |separator: u8| {
        let cells = split_cells(&line.to_str_lossy(), Some(separator));
        cells.len() > 1
            && cells.iter().all(|cell| !cell.contains(' '))
            && cells.iter().any(|cell| cell.eq_ignore_ascii_case(Layout::TEXT))
    };
    line.len() < 10_000 && SEPARATORS.into_iter().any(is_header)
}

pub(super) struct Table {
    separator: u8,
    columns: Columns,
    /// Rows of title and header that are still to pass over.
    n_above: usize,
}

impl Table {
    pub fn new(input: &mut Input, format: Format, layout: &Layout) -> Result<Self> {
        let usual = if format == Format::Tsv { b'\t' } else { b',' };
        while !input.is_whole && Sample::new(input, usual, layout).rows.len() < 10 {
            input.read_more()?;
        }
        // Another separator needs a header or evenly split rows to speak for it, and in a TSV file all rows.
        let evidence = |sample: &Sample| {
            let names_text =
                sample.header().is_some_and(|header| Heading::Text.find(header).is_some());
            let has_header = sample.header().is_some_and(|header| header.len() > 1);
            let counts = format == Format::Csv
                || sample.separator == usual
                || sample.n_even_rows() == sample.rows.len().max(3);
            (names_text, has_header, if counts { sample.n_even_rows() } else { 0 })
        };
        let mut best = Sample::new(input, usual, layout);
        for separator in SEPARATORS {
            let other = Sample::new(input, separator, layout);
            if evidence(&other) > evidence(&best) {
                best = other;
            }
        }
        Ok(Self {
            separator: best.separator,
            columns: best.columns(input.name, layout)?,
            n_above: best.n_above,
        })
    }

    /// `None` if the row lacks a cell, or has one too many.
    fn take(&self, cells: &[Cow<[u8]>], record: &mut Record) -> Option<()> {
        let Columns { text, labels, width } = &self.columns;
        record.text.extend(&**cells.get(*text)?);
        for extra in cells.iter().skip(*width).filter(|cell| !cell.is_empty()) {
            // Text in the last column may hold the separator.
            (text + 1 == *width).then_some(())?;
            record.text.extend([self.separator, b' ']);
            record.text.extend(&**extra);
        }
        for &column in labels {
            cells.get(column)?.split_str(",").for_each(|label| record.add_label(label));
        }
        (labels.is_empty() || !record.labels.is_empty()).then_some(())
    }
}

impl Records for Table {
    fn next(&mut self, input: &mut Input, record: &mut Record) -> Result<bool> {
        while !(input.is_whole && input.ahead().is_empty()) {
            let Some((cells, len)) = split_row(input.ahead(), self.separator, input.is_whole)
            else {
                input.read_more()?;
                continue;
            };
            let is_filled = cells.iter().any(|cell| !cell.is_empty());
            let is_data = is_filled && self.n_above == 0;
            if is_data && self.take(&cells, record).is_none() {
                let place = format!("{}:{}", input.name.display(), input.line);
                return Err(Error::MisfitRow { place, expected: self.columns.to_string() });
            }
            self.n_above -= usize::from(is_filled && !is_data);
            input.advance(len);
            if is_data {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
