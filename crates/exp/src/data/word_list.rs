//! Files with a word on each line and perhaps a number, as typed or saved from a spreadsheet.

use std::path::Path;

use embed_core::files::header::{Heading, MAX_TITLE_LINES, is_comment, is_empty_row};
use embed_core::files::{number, read_text_file, split_cells};
use embed_core::{Error, LockFactor};
use unicode_normalization::UnicodeNormalization;

use crate::{Lab, Result};

const SEPARATORS: &str = "\t;,|";

struct ListedWord {
    line: usize,
    word: String,
    /// What stands in the place of a factor.
    rest: String,
}

/// The columns that a header of two cells or more names.
struct Header {
    separator: Option<u8>,
    word: usize,
    factor: usize,
    width: usize,
}

impl Header {
    fn of(line: &str) -> Option<Self> {
        let separator = SEPARATORS.bytes().find(|byte| line.as_bytes().contains(byte));
        let cells = split_cells(&line.to_lowercase(), separator);

        let is_heading = |at: &usize| {
            cells.get(*at).is_some_and(|cell| !cell.is_empty() && number(cell).is_none())
        };
        let (word, factor) = match (Heading::Word.find(&cells), Heading::Factor.find(&cells)) {
            (Some(word), Some(factor)) => (word, factor),
            (None, Some(factor)) => (factor.checked_sub(1)?, factor),
            (Some(word), None) => (word, Some(word + 1).filter(is_heading)?),
            (None, None) => return None,
        };
        Some(Self { separator, word, factor, width: cells.len() })
    }

    fn split(&self, line: &str) -> [String; 2] {
        let cells = split_cells(line, self.separator);
        let cell = |column: usize| cells.get(column).cloned().unwrap_or_default();
        let is_last = self.factor + 1 == self.width;
        // Cells beyond the header's belong to the last one, as the half after a decimal comma does.
        let rest = cells.get(self.factor..).filter(|_| is_last).map(|rest| rest.join(","));
        [cell(self.word), rest.map_or(cell(self.factor), |rest| rest.trim_end_matches(',').into())]
    }
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || SEPARATORS.contains(c)
}

/// Without a header: a word, which may be quoted, and the text after its separator.
fn split(line: &str) -> [String; 2] {
    let line = line.trim_matches(is_padding);
    let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (word, rest) = quoted.or_else(|| line.split_once(is_padding)).unwrap_or((line, ""));
    [word, rest.trim_matches(|c| is_padding(c) || c == '"')].map(str::to_owned)
}

fn entries(path: &Path, lab: &Lab) -> Result<Vec<ListedWord>> {
    let text = read_text_file(path)?;

    let mut lines: Vec<(usize, &str)> = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !is_empty_row(line) && !is_comment(line))
        .collect();
    let header = (0..lines.len().min(MAX_TITLE_LINES + 1))
        .rev()
        .find_map(|index| Some((index + 1, Header::of(lines[index].1)?)));
    // Further down, a lone `word` is more likely a word.
    let has_lone_heading =
        lines.first().is_some_and(|(_, line)| split(&line.to_lowercase()) == ["word", ""]);
    let n_skipped = header.as_ref().map_or(has_lone_heading.into(), |(end, _)| *end);
    for (number, line) in lines.drain(..n_skipped) {
        lab.notice(format!(
            "Passed over as a title or header: {}:{number}: {line}",
            path.display()
        ));
    }
    if lines.is_empty() {
        return Err(Error::in_file(path, "the file lists no words; give one a line").into());
    }
    let entry = |(line, text): (usize, &str)| {
        let [word, rest] =
            header.as_ref().map_or_else(|| split(text), |(_, header)| header.split(text));
        // A cell with a line break in it leaves its quote open.
        if word.is_empty() || (text.starts_with('"') && text.matches('"').count() == 1) {
            return Err(Error::at_line(
                path,
                line,
                "expected one word; correct or remove the line",
            )
            .into());
        }
        Ok(ListedWord { line, word: word.nfc().collect(), rest })
    };
    lines.into_iter().map(entry).collect()
}

/// The word of each line; a count may follow it.
pub fn read_words(path: &Path, lab: &Lab) -> Result<Vec<String>> {
    Ok(entries(path, lab)?.into_iter().map(|entry| entry.word).collect())
}

/// Words with their lock factors, where the file gives any.
pub fn read(path: &Path, lab: &Lab) -> Result<Vec<(String, Option<LockFactor>)>> {
    let with_factor = |ListedWord { line, word, rest }| {
        let factor = number(&rest).and_then(|factor| LockFactor::new(factor as f32).ok());
        if factor.is_none() && !rest.is_empty() {
            let problem = format!(
                "expected a word and perhaps a factor from 0 to 1, found `{rest}` beside `{word}`; \
                 other columns need a header with `word` and `factor`, and a word with a comma needs quotes"
            );
            return Err(Error::at_line(path, line, problem).into());
        }
        Ok((word, factor))
    };
    entries(path, lab)?.into_iter().map(with_factor).collect()
}
