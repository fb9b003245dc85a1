//! Turns text into ids in one pass. Known tokens are looked up on all threads; new words are then
//! numbered in the order of the text, so the ids are the same on any number of them.

use std::io::Read;
use std::path::Path;

use fearless_simd::Simd;
use rayon::prelude::*;

use super::lookup::{Found, Known, LINE_END, NO_WORD, PADDING, UNKNOWN};
use super::stream::StreamWriter;
use super::{BOUNDARY, Boundary, TextSettings};
use crate::kernel::{InstructionSet, dispatch};
use crate::text::is_separator;
use crate::{BitArray, Error, Result};

const READ_BYTES: u64 = 1 << 18;
/// Each is a task for one thread.
const PARTS_OF_A_READ: usize = 32;
const MAX_TOKEN_BYTES: usize = 1 << 20;

pub(super) struct Scanner<'a> {
    settings: &'a TextSettings,
    pub known: Known<'a>,
    found: [Found; PARTS_OF_A_READ],
    pub filled_lines: BitArray,
    ids: Vec<u32>,
    pub store: Store,
    tokens_left: u64,
    line: usize,
    line_ends_since_text: usize,
    after_carriage_return: bool,
}

/// Counts and writes the ids of one read while the next is looked up.
pub(super) struct Store {
    waiting: Vec<u32>,
    pub counts: Vec<u64>,
    pub stream: StreamWriter,
}

impl Store {
    fn flush(&mut self, n_words: usize) -> Result<()> {
        self.counts.resize(n_words, 0);
        for &id in self.waiting.iter().filter(|&&id| id != BOUNDARY) {
            self.counts[id as usize] += 1;
        }
        self.stream.write(&self.waiting)?;
        self.waiting.clear();
        Ok(())
    }
}

impl<'a> Scanner<'a> {
    pub fn new(settings: &'a TextSettings, scratch: &Path) -> Result<Self> {
        Ok(Self {
            settings,
            known: Known::new(settings),
            found: Default::default(),
            filled_lines: BitArray::default(),
            ids: Vec::new(),
            store: Store {
                waiting: Vec::new(),
                counts: Vec::new(),
                stream: StreamWriter::new(scratch)?,
            },
            tokens_left: settings.max_tokens.unwrap_or(u64::MAX),
            line: 1,
            line_ends_since_text: 2,
            after_carriage_return: false,
        })
    }

    pub fn is_full(&self) -> bool {
        self.tokens_left == 0
    }

    /// Reads a text to its end, which also ends its last line and paragraph.
    pub fn read(&mut self, name: &Path, text: &mut dyn Read) -> Result<()> {
        let set = InstructionSet::from_env()?;
        self.line = 1;
        let mut buffer = Vec::new();
        while self.tokens_left > 0 {
            let n_read = text.take(READ_BYTES).read_to_end(&mut buffer).map_err(Error::io(name))?;
            if n_read == 0 {
                buffer.push(b' ');
            }
            let len = buffer.len();
            buffer.extend(PADDING);
            let n_scanned = self.scan(set, &buffer)?;
            buffer.truncate(len);
            buffer.drain(..n_scanned);
            while n_read == 0 && self.line_ends_since_text < self.line_ends_needed() {
                self.line_end();
            }
            self.hand_over();
            if buffer.len() > MAX_TOKEN_BYTES {
                let problem = "over 1 MiB without white space; split the text into words first";
                return Err(Error::at_line(name, self.line, problem));
            }
            if n_read == 0 {
                break;
            }
        }
        self.store.flush(self.known.words.len())
    }

    /// Takes in every token that has a separator after it, and returns where the rest begins.
    fn scan(&mut self, set: InstructionSet, padded: &[u8]) -> Result<usize> {
        let after_last_separator = |end: usize| {
            padded[..end].iter().rposition(|&byte| is_separator(byte)).map_or(0, |at| at + 1)
        };
        let len = after_last_separator(padded.len());
        let ends_old_line = self.after_carriage_return && padded[0] == b'\n';
        let cut = |part: usize| {
            after_last_separator(len * part / PARTS_OF_A_READ).max(usize::from(ends_old_line))
        };
        let (known, mut found) = (&self.known, std::mem::take(&mut self.found));
        let look_up = |(part, found): (usize, &mut Found)| {
            let part = cut(part)..cut(part + 1);
            dispatch!(set, simd => known.look_up(simd, padded, part, found));
        };
        let (stored, ()) = rayon::join(
            || self.store.flush(known.words.len()),
            || found.par_iter_mut().enumerate().for_each(look_up),
        );
        stored?;
        found.iter_mut().for_each(|found| self.take_in(padded, found));
        self.found = found;
        self.after_carriage_return = padded[..len].ends_with(b"\r");
        Ok(len)
    }

    fn take_in(&mut self, padded: &[u8], found: &mut Found) {
        let mut unknown = found.unknown.drain(..);
        for &mark in &found.marks {
            match mark {
                LINE_END => {
                    self.line_end();
                    continue;
                }
                NO_WORD => {}
                UNKNOWN => {
                    let token = unknown.next().expect("each mark has one");
                    self.known.learn(padded, token, &mut self.ids);
                }
                id => self.ids.push(id),
            }
            self.line_ends_since_text = 0;
        }
    }

    /// How many line ends in a row end a document.
    fn line_ends_needed(&self) -> usize {
        match self.settings.boundary {
            Boundary::Line => 1,
            Boundary::BlankLine => 2,
        }
    }

    fn line_end(&mut self) {
        self.line += 1;
        self.line_ends_since_text += 1;
        let ends_document = self.line_ends_since_text == self.line_ends_needed();
        if ends_document {
            self.ids.push(BOUNDARY);
        }
        if self.settings.boundary == Boundary::Line {
            self.filled_lines.push(ends_document);
        }
    }

    /// Gives the store the ids so far, up to the last token that is wanted.
    fn hand_over(&mut self) {
        let is_token = |id: &u32| *id != BOUNDARY;
        let n_tokens = self.ids.iter().filter(|id| is_token(id)).count() as u64;
        if n_tokens >= self.tokens_left {
            let mut ends = (1..).zip(&self.ids).filter(|(_, id)| is_token(id));
            let last = ends.nth(self.tokens_left as usize - 1).expect("there are so many");
            self.ids.truncate(last.0);
        }
        self.tokens_left = self.tokens_left.saturating_sub(n_tokens);
        self.store.waiting.append(&mut self.ids);
    }
}
