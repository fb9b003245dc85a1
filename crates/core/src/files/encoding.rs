//! Bytes as text. An encoding is named or marked, never guessed.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    #[default]
    Utf8,
    Other(&'static encoding_rs::Encoding),
    /// Words are whatever bytes the file has.
    Bytes,
}

impl Encoding {
    /// Any label of the WHATWG standard, or `bytes`.
    pub fn of_label(label: &str) -> Option<Self> {
        if label.eq_ignore_ascii_case("bytes") {
            return Some(Self::Bytes);
        }
        let named = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?;
        Some(if named == encoding_rs::UTF_8 { Self::Utf8 } else { Self::Other(named) })
    }

    fn decode(self, bytes: impl Read) -> impl Read {
        let named = if let Self::Other(named) = self { Some(named) } else { None };
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(named).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes)
    }

    /// Lets `read` read the text as UTF-8, and says how much of it was none.
    /// More than stray bytes are refused.
    pub fn read<T>(
        self,
        name: &Path,
        bytes: &mut dyn Read,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<(T, Option<StrayBytes>)> {
        let mut text = self.decode(bytes);
        if self == Self::Bytes {
            return Ok((read(&mut text)?, None));
        }
        let mut checked = Checked { text, tally: Tally::default() };
        let result = read(&mut checked);
        let mut tally = checked.tally;
        tally.n_invalid += tally.cut_short.len() as u64;
        let count = tally.n_invalid + tally.n_zeros;
        let stray = (count > 0).then(|| StrayBytes {
            place: format!("{}:{}", name.display(), tally.n_lines_before + 1),
            count,
        });
        match stray {
            // This explains any other error too.
            Some(stray) if tally.is_more_than_stray() => Err(Error::NotText(stray)),
            _ => Ok((result?, stray)),
        }
    }
}

/// Drops a byte order mark and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub fn decode(bytes: impl Read) -> impl Read {
    Encoding::Utf8.decode(bytes)
}

/// Bytes that are zero or not UTF-8.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StrayBytes {
    /// The file and line of the first.
    pub place: String,
    pub count: u64,
}

impl fmt::Display for StrayBytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes are not UTF-8 text, the first at {}", self.count, self.place)
    }
}

#[derive(Default)]
struct Tally {
    n_bytes: u64,
    n_invalid: u64,
    /// UTF-16 and binary files are full of these.
    n_zeros: u64,
    n_lines_before: usize,
    /// The start of a character that the next block may end.
    cut_short: Vec<u8>,
}

impl Tally {
    fn is_more_than_stray(&self) -> bool {
        let share = self.n_bytes / 1000;
        self.n_invalid > share.max(10) || self.n_zeros > share.max(2)
    }

    fn add(&mut self, block: &[u8]) {
        self.n_bytes += block.len() as u64;
        let joined;
        let mut rest = block;
        if !self.cut_short.is_empty() {
            joined = [&std::mem::take(&mut self.cut_short), block].concat();
            rest = &joined;
        }
        loop {
            let (valid, after) = rest.split_at(encoding_rs::Encoding::utf8_valid_up_to(rest));
            let first_zero = valid.find_byte(0);
            if self.n_invalid + self.n_zeros == 0 {
                self.n_lines_before += count(&valid[..first_zero.unwrap_or(valid.len())], b'\n');
            }
            self.n_zeros += first_zero.map_or(0, |_| count(valid, 0)) as u64;
            let Err(error) = str::from_utf8(&after[..after.len().min(4)]) else { return };
            let Some(len) = error.error_len() else { return self.cut_short.extend(after) };
            self.n_invalid += len as u64;
            rest = &after[len..];
        }
    }
}

pub(super) fn count(bytes: &[u8], wanted: u8) -> usize {
    memchr::memchr_iter(wanted, bytes).count()
}

struct Checked<R> {
    text: R,
    tally: Tally,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, block: &mut [u8]) -> io::Result<usize> {
        /// So much tells, and the rest of a large file need not be read.
        const ENOUGH_BYTES: u64 = 1 << 20;
        if self.tally.n_bytes > ENOUGH_BYTES && self.tally.is_more_than_stray() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let n_read = self.text.read(block)?;
        self.tally.add(&block[..n_read]);
        Ok(n_read)
    }
}
