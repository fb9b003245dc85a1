//! Files with a word on each line and perhaps a number, as typed or saved from a spreadsheet.

use std::path::Path;

use anyhow::Result;
use embed_core::{Error, LockFactor};
use unicode_normalization::UnicodeNormalization;

use crate::config::read_typed;

/// A word, which may be quoted, and the text after its separator.
fn split(line: &str) -> (String, &str) {
    let is_padding = |c: char| c.is_whitespace() || ",;|".contains(c);
    let line = line.trim_matches(is_padding);
    let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (word, rest) = quoted.or_else(|| line.split_once(is_padding)).unwrap_or((line, ""));
    (word.nfc().collect(), rest.trim_matches(|c| is_padding(c) || c == '"'))
}

fn rows(path: &Path) -> Result<Vec<(usize, String, String)>> {
    let text = read_typed(path)?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.starts_with("# "));
    Ok(lines
        .map(|(number, line)| (number, split(line)))
        .filter(|(_, (word, _))| !word.is_empty())
        .map(|(number, (word, rest))| (number, word, rest.to_owned()))
        .collect())
}

/// The first word of each line; a count may follow it.
pub fn read_words(path: &Path) -> Result<Vec<String>> {
    Ok(rows(path)?.into_iter().map(|(_, word, _)| word).collect())
}

/// Words with their lock factors, where the file gives any.
pub fn read(path: &Path) -> Result<Vec<(String, Option<LockFactor>)>> {
    let number = |text: &str| text.replace(',', ".").parse::<f32>().ok();
    let mut rows = rows(path)?;
    // A header names the second column, and may have a title above it.
    let is_header = |rest: &str| {
        ["factor", "lock", "lock_factor", "lock factor", "value", "weight"]
            .contains(&rest.to_lowercase().as_str())
    };
    let header_end =
        rows.iter().take(4).position(|(.., rest)| is_header(rest)).map_or(0, |header| header + 1);
    for (line, word, rest) in rows.drain(..header_end) {
        eprintln!("Passed over as a title or header: {}:{line}: {word} {rest}", path.display());
    }
    let entry = |(line, word, rest): (usize, String, String)| {
        match number(&rest).and_then(|factor| LockFactor::new(factor).ok()) {
        None if !rest.is_empty() => Err(Error::at_line(path, line, format!("expected a word and perhaps a factor from 0 to 1, found `{rest}` after `{word}`; a header must be `word,factor`, and a word with a comma needs quotes")).into()),
        factor => Ok((word, factor)),
    }
    };
    rows.into_iter().map(entry).collect()
}
