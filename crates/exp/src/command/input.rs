//! Questions on standard input.

use std::io::{Read, Write};
use std::path::Path;

use crate::Result;
use bstr::ByteSlice;
use embed_core::{Error, files};

pub const FROM_SUBWORDS: &str = "is not in the vocabulary, and is built from its subwords";

/// Calls `answer` with the whole lines of standard input as they arrive, so that a pipe is
/// answered in batches and a person line by line.
pub fn for_each_batch(
    out: &mut dyn Write,
    mut answer: impl FnMut(&[&[u8]], &mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut input = files::decode(std::io::stdin().lock());
    let (mut block, mut pending, mut has_line_feed) = (vec![0; 1 << 18], Vec::new(), false);
    loop {
        let n_read = input.read(&mut block).map_err(Error::io(Path::new("standard input")))?;
        pending.extend_from_slice(&block[..n_read]);
        let last_end = pending.rfind_byte(b'\n');
        let n_whole = if n_read == 0 { pending.len() } else { last_end.map_or(0, |end| end + 1) };
        // A bare carriage return ends no line here, so that the output keeps in step with `wc -l`.
        // Only input that has no other line end is split at them.
        has_line_feed |= last_end.is_some();
        let whole = &pending[..n_whole];
        let lines: Vec<&[u8]> =
            if has_line_feed { whole.lines().collect() } else { files::lines(whole).collect() };
        answer(&lines, out)?;
        out.flush()?;
        pending.drain(..n_whole);
        if n_read == 0 {
            return Ok(());
        }
    }
}

pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}
