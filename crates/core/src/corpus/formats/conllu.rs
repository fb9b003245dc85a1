//! CoNLL-U, the format of Universal Dependencies.

use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

use super::{Record, Records};
use crate::files::{self, Encoding, Input};
use crate::{Error, Result};

const N_COLUMNS: usize = 10;

/// A syntactic word: `zum` is the two words `zu` and `dem`. A missing value is `_`.
pub struct Word<'a> {
    pub form: &'a [u8],
    pub part_of_speech: &'a [u8],
    /// As `Case=Dat|Number=Sing`.
    pub features: &'a [u8],
}

enum Line<'a> {
    Word(usize, Word<'a>),
    /// A token as it was written, and the number of the last word that it stands for.
    Range(usize, &'a [u8]),
    /// A comment, or an empty node, which has no place in the text.
    Aside,
    Blank,
}

fn parse(line: &[u8]) -> Option<Line<'_>> {
    if line.iter().all(u8::is_ascii_whitespace) {
        return Some(Line::Blank);
    }
    if line.starts_with(b"#") {
        return Some(Line::Aside);
    }
    let mut cells = line.split(|&byte| byte == b'\t');
    let mut next = || cells.next();
    let [id, form, _lemma, part_of_speech, _tag, features] =
        [next()?, next()?, next()?, next()?, next()?, next()?];
    cells.nth(N_COLUMNS - 7)?;
    let whole = |digits: &[u8]| digits.to_str().ok()?.parse::<usize>().ok();
    let Some(mark) = id.iter().position(|byte| !byte.is_ascii_digit()) else {
        return Some(Line::Word(whole(id)?, Word { form, part_of_speech, features }));
    };
    let (_, last) = (whole(&id[..mark])?, whole(&id[mark + 1..])?);
    match id[mark] {
        b'-' => Some(Line::Range(last, form)),
        b'.' => Some(Line::Aside),
        _ => None,
    }
}

/// Whether the first line after the comments is a word or a range.
pub fn is_start(start: &[u8]) -> bool {
    let first = files::lines(start)
        .map(parse)
        .find(|line| !matches!(line, Some(Line::Aside | Line::Blank)));
    match first {
        Some(Some(Line::Word(1, word))) => !word.part_of_speech.iter().any(u8::is_ascii_digit),
        other => matches!(other, Some(Some(Line::Range(..)))),
    }
}

/// Shows `visit` the words and ranges of the next sentence; false if there is none.
fn next_sentence(input: &mut Input, mut visit: impl FnMut(Line)) -> Result<bool> {
    let (name, mut has_words) = (input.name, false);
    while let Some((number, line)) = input.next_line()? {
        let problem = "expected the ten columns of CoNLL-U, split by tabs; correct the line or start it with #";
        match parse(line).ok_or_else(|| Error::at_line(name, number, problem))? {
            Line::Blank if has_words => break,
            Line::Blank | Line::Aside => {}
            line => {
                has_words = true;
                visit(line);
            }
        }
    }
    Ok(has_words)
}

/// Calls `visit` with each syntactic word, and the number of its sentence from 0.
pub fn for_each_word(
    name: &Path,
    bytes: &mut dyn Read,
    mut visit: impl FnMut(usize, Word),
) -> Result<()> {
    let mut n_sentences = 0;
    let mut take = |line: Line| {
        if let Line::Word(number, word) = line {
            n_sentences += usize::from(number == 1);
            visit(n_sentences.saturating_sub(1), word);
        }
    };
    let read = |text: &mut dyn Read| {
        let mut input = Input::new(name, text);
        while next_sentence(&mut input, &mut take)? {}
        Ok(())
    };
    Encoding::Utf8.read(name, bytes, read).map(drop)
}

/// Each sentence, with its tokens as they were written.
pub(super) struct Sentences;

impl Records for Sentences {
    fn next(&mut self, input: &mut Input, record: &mut Record) -> Result<bool> {
        let mut covered = 0;
        next_sentence(input, |line| {
            let form = match line {
                Line::Range(last, form) => {
                    covered = last;
                    form
                }
                Line::Word(number, word) if number > covered => word.form,
                _ => return,
            };
            record.text.extend(form);
            record.text.push(b' ');
        })
    }
}
