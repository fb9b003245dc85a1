//! Tab-separated lines of labels and a text.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result, files};

const TEXT_HEADINGS: [&str; 5] = ["text", "document", "sentence", "body", "content"];
/// A header may have this many lines of title above it.
const MAX_TITLE: usize = 3;

fn bare(cell: &[u8]) -> &[u8] {
    cell.trim_with(|c| c.is_whitespace() || c == '"')
}

/// The columns of the text, if this row is a header.
fn named_text(cells: &[&[u8]]) -> Option<Range<usize>> {
    let is_text = |cell: &&[u8]| {
        TEXT_HEADINGS.iter().any(|name| bare(cell).eq_ignore_ascii_case(name.as_bytes()))
    };
    let start = cells.iter().position(is_text).filter(|_| cells.len() > 1)?;
    let is_last = cells[start + 1..].iter().all(|cell| bare(cell).is_empty());
    Some(start..if is_last { usize::MAX } else { start + 1 })
}

fn labels(cells: &[&[u8]], columns: &[usize], text: &Range<usize>) -> Option<Vec<Vec<u8>>> {
    let cell = |column: &usize| cells.get(column.checked_sub(1).filter(|at| !text.contains(at))?);
    let composed = |label: &[u8]| {
        label.to_str().map_or(label.to_vec(), |label| label.nfc().collect::<String>().into())
    };
    let labels: Vec<Vec<u8>> = (columns.iter().map(cell).collect::<Option<Vec<_>>>()?.into_iter())
        .flat_map(|cell| cell.split_str(",").map(bare))
        .filter(|label| !label.is_empty())
        .map(composed)
        .collect();
    (!labels.is_empty() && cells.len() > text.start).then_some(labels)
}

/// Calls `visit` with the labels and the text of each line. The labels are in `columns` (from 1),
/// split by commas. The text is the column that a header calls `text`; or else it starts at the last
/// column of the first row, and may hold tabs.
pub fn for_each_labelled(
    name: &Path,
    bytes: &mut dyn Read,
    columns: &[usize],
    mut visit: impl FnMut(&[Vec<u8>], &[u8]) -> Result<()>,
) -> Result<()> {
    let misfit = |line: usize| Error::Unlabelled {
        place: format!("{}:{line}", name.display()),
        columns: columns.to_vec(),
    };
    let (mut text_columns, mut title) = (None, Vec::new());
    files::for_each_line(name, bytes, |number, line| {
        let cells: Vec<&[u8]> = line.split_str("\t").collect();
        let text = match &text_columns {
            Some(text) => text,
            None => {
                let last = cells.iter().rposition(|cell| !bare(cell).is_empty()).unwrap_or(0);
                text_columns = named_text(&cells);
                if text_columns.is_some() {
                    title.clear();
                    return Ok(());
                } else if last == 0 && title.len() < MAX_TITLE {
                    // A label whose text is empty fits, whether or not a header follows.
                    title.push(Some(number).filter(|_| cells.len() == 1));
                    return Ok(());
                } else if let Some(&line) = title.iter().flatten().next() {
                    return Err(misfit(line));
                }
                text_columns
                    .insert(last.max(columns.iter().copied().max().unwrap_or(0))..usize::MAX)
            }
        };
        let labels = labels(&cells, columns, text).ok_or_else(|| misfit(number))?;
        visit(&labels, &cells[text.start..text.end.min(cells.len())].join(&b' '))
    })?;
    title.into_iter().flatten().next().map_or(Ok(()), |line| Err(misfit(line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str, column: usize) -> Result<String> {
        let mut found = String::new();
        for_each_labelled(Path::new("f"), &mut file.as_bytes(), &[column], |labels, text| {
            found += &format!("{}:{};", labels.join(&b'+').as_bstr(), text.trim_ascii().as_bstr());
            Ok(())
        })?;
        Ok(found)
    }

    #[test]
    fn every_form_gives_the_same_documents() {
        for (file, column) in [
            ("é,x\ta b\ny\tc d\n", 1),
            ("e\u{301}, x\ta b\t\r\n\t\t\r\ny\tc\td\t\r\n", 1),
            ("é,x\t17\ta b\ny\t18\tc d", 1),
            ("My posts\n\nLabel\tText\n\"é,x\"\ta b\ny\tc d\n", 1),
            ("Posts\t\t\ntext\tlabel\tdate\na b\té,x\tMay\nc d\ty\tJune\n", 2),
        ] {
            assert_eq!(read(file, column).unwrap(), "é+x:a b;y:c d;", "{file}");
        }
    }

    #[test]
    fn a_row_that_does_not_fit_is_named() {
        for (file, place) in
            [("x,a b\n", "f:1"), ("no tab\nx\ta\n", "f:1"), ("x\t1\ta\ny\tb\n", "f:2")]
        {
            assert!(read(file, 1).unwrap_err().to_string().starts_with(place), "{file}");
        }
    }
}
