//! Turns text into ids in one pass. The tokenizer sees each distinct raw token only once.

use std::io::Read;
use std::path::Path;

use fearless_simd::{prelude::*, u8x64};
use hashbrown::HashMap;

use super::stream::StreamWriter;
use super::{BOUNDARY, Boundary, TextSettings};
use crate::kernel::{InstructionSet, dispatch};
use crate::text::{is_separator, short_key};
use crate::{BitArray, Error, Result, Words};

const READ_BYTES: u64 = 1 << 18;
const MAX_TOKEN_BYTES: usize = 1 << 20;
/// Lets the scan and the short keys read whole words past the end of the text.
const PADDING: [u8; 64] = [b'x'; 64];
/// In the cache: a raw token that gives no word.
const NO_WORD: u32 = u32::MAX;

pub(super) struct Scanner<'a> {
    settings: &'a TextSettings,
    /// The word of each raw token of up to 15 bytes, keyed by those bytes and their number.
    short: HashMap<[u32; 4], u32>,
    pub words: Words,
    pub counts: Vec<u64>,
    pub filled_lines: BitArray,
    ids: Vec<u32>,
    pub stream: StreamWriter,
    tokens_left: u64,
    line: usize,
    line_ends_since_text: usize,
    after_carriage_return: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(settings: &'a TextSettings, scratch: &Path) -> Result<Self> {
        Ok(Self {
            settings,
            short: HashMap::new(),
            words: Words::default(),
            counts: Vec::new(),
            filled_lines: BitArray::default(),
            ids: Vec::new(),
            stream: StreamWriter::new(scratch)?,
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
            let n_scanned = dispatch!(set, simd => self.scan(simd, &buffer));
            buffer.truncate(len);
            buffer.drain(..n_scanned);
            while n_read == 0 && self.line_ends_since_text < self.line_ends_needed() {
                self.line_end();
            }
            self.flush()?;
            if buffer.len() > MAX_TOKEN_BYTES {
                let problem = "over 1 MiB without white space; split the text into words first";
                return Err(Error::at_line(name, self.line, problem));
            }
            if n_read == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Takes in every token that has a separator after it, and returns where the rest begins.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, padded: &[u8]) -> usize {
        let mut start = 0;
        for (index, block) in padded.as_chunks::<64>().0.iter().enumerate() {
            let mut candidates = u8x64::load_array_ref(simd, block).simd_le(b' ').to_bitmask();
            while candidates != 0 {
                let end = index * 64 + candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                let byte = padded[end];
                if byte != b' ' && !is_separator(byte) {
                    continue;
                }
                if end > start {
                    self.token(&padded[start..], end - start);
                }
                if byte == b'\r' || (byte == b'\n' && !(self.after_carriage_return && end == start))
                {
                    self.line_end();
                }
                self.after_carriage_return = byte == b'\r';
                start = end + 1;
            }
        }
        start
    }

    #[inline(always)]
    fn token(&mut self, text: &[u8], len: usize) {
        self.line_ends_since_text = 0;
        let key = short_key(text, len);
        match key.and_then(|key| self.short.get(&key)) {
            Some(&NO_WORD) => {}
            Some(&id) => self.ids.push(id),
            None => self.new_token(&text[..len], key),
        }
    }

    #[inline(never)]
    fn new_token(&mut self, raw: &[u8], key: Option<[u32; 4]>) {
        let before = self.ids.len();
        let TextSettings { tokenizer, lowercase, .. } = *self.settings;
        tokenizer.split(raw, lowercase, |word| self.ids.push(self.words.insert(word) as u32));
        match (key, &self.ids[before..]) {
            (Some(key), []) => self.short.insert(key, NO_WORD),
            (Some(key), &[id]) => self.short.insert(key, id),
            _ => None,
        };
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

    fn flush(&mut self) -> Result<()> {
        self.counts.resize(self.words.len(), 0);
        let mut kept = 0;
        for &id in &self.ids {
            if self.tokens_left == 0 {
                break;
            }
            if id != BOUNDARY {
                self.counts[id as usize] += 1;
                self.tokens_left -= 1;
            }
            kept += 1;
        }
        self.stream.write(&self.ids[..kept])?;
        self.ids.clear();
        Ok(())
    }
}
