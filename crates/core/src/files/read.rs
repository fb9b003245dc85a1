//! Texts, whole or line by line.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

use super::decode;
use super::encoding::count;
use crate::{Error, Result};

/// Far above any config, benchmark or word list, and low enough to refuse a corpus or a model
/// that was named in their place.
const MAX_SMALL_TEXT_BYTES: u64 = 64 << 20;

/// All of a small text, decoded, with `\n` for every kind of line end.
pub fn read_text(name: &Path, bytes: impl Read) -> Result<String> {
    let mut text = Vec::new();
    decode(bytes).take(MAX_SMALL_TEXT_BYTES + 1).read_to_end(&mut text).map_err(Error::io(name))?;
    if text.len() as u64 > MAX_SMALL_TEXT_BYTES {
        let problem = format!(
            "a config, benchmark or word list may have {} MiB; check that this is the right file",
            MAX_SMALL_TEXT_BYTES >> 20
        );
        return Err(Error::in_file(name, problem));
    }
    String::from_utf8(text.replace("\r\n", "\n").replace("\r", "\n")).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.find_iter("\n").count();
        Error::at_line(name, line, "this is not UTF-8 text; save the file as UTF-8 text or CSV")
    })
}

/// The same of a plain file.
pub fn read_text_file(path: &Path) -> Result<String> {
    read_text(path, File::open(path).map_err(Error::io(path))?)
}

/// The same of a file that may be compressed, or an archive of one file.
pub fn read_packed_text(path: &Path) -> Result<String> {
    let mut texts = Vec::new();
    super::for_each_member(path, &mut |name, bytes| {
        if !texts.is_empty() {
            return Err(Error::in_file(
                path,
                "the archive holds several files; unpack the one to use",
            ));
        }
        read_text(name, bytes).map(|text| texts.push(text))
    })?;
    Ok(texts.concat())
}

/// Calls `visit` with the number and the bytes of each line that is not blank.
pub fn for_each_line(
    name: &Path,
    bytes: impl Read,
    mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut text = decode(bytes);
    let mut input = Input::new(name, &mut text);
    while let Some((number, line)) = input.next_line()? {
        if !line.trim_ascii().is_empty() {
            visit(number, line)?;
        }
    }
    Ok(())
}

/// A text that is taken piece by piece, and can be looked ahead in.
pub(crate) struct Input<'a> {
    pub name: &'a Path,
    text: &'a mut dyn Read,
    buffer: Vec<u8>,
    at: usize,
    /// Whether [`Self::ahead`] is all that is left.
    pub is_whole: bool,
    /// The number of the line that comes next.
    pub line: usize,
}

impl<'a> Input<'a> {
    pub fn new(name: &'a Path, text: &'a mut dyn Read) -> Self {
        Self { name, text, buffer: Vec::new(), at: 0, is_whole: false, line: 1 }
    }

    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.at..]
    }

    /// At least doubles what lies ahead, unless the text ends.
    pub fn read_more(&mut self) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.at));
        let wanted = self.buffer.len().max(1 << 18);
        self.buffer.reserve(wanted);
        let n_read = self.text.take(wanted as u64).read_to_end(&mut self.buffer);
        self.is_whole = n_read.map_err(Error::io(self.name))? < wanted;
        Ok(())
    }

    /// Passes over whole lines.
    pub fn advance(&mut self, len: usize) {
        self.line += count(&self.ahead()[..len], b'\n').max(1);
        self.at += len;
    }

    /// A line with its number, and without its end.
    pub fn next_line(&mut self) -> Result<Option<(usize, &[u8])>> {
        let (len, with_end) = loop {
            let ahead = self.ahead();
            let len = memchr::memchr2(b'\n', b'\r', ahead).unwrap_or(ahead.len());
            if let Some(end) = line_end(&ahead[len..], self.is_whole) {
                break (len, len + end);
            }
            self.read_more()?;
        };
        let (number, start) = (self.line, self.at);
        (self.line, self.at) = (number + 1, start + with_end);
        Ok((with_end > 0).then(|| (number, &self.buffer[start..start + len])))
    }

    /// All that has not been taken.
    pub fn rest(&mut self) -> impl Read {
        (&self.buffer[self.at..]).chain(&mut *self.text)
    }
}

/// The length of the line end that `text` starts with, unless more text must tell.
pub(super) fn line_end(text: &[u8], is_whole: bool) -> Option<usize> {
    match text {
        [b'\r', b'\n', ..] => Some(2),
        [] | [b'\r'] if !is_whole => None,
        _ => Some(text.len().min(1)),
    }
}

/// Splits at LF, CRLF or a bare CR.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    ByteSlice::lines(text).flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split_str("\r"))
}
