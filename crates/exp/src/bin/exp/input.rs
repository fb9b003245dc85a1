//! Questions on standard input.

use std::io::{Read, Write};
use std::path::Path;

use bstr::ByteSlice;
use embed_core::{Error, files};
use exp::Result;

pub const NO_VECTOR: &str =
    "has no vector: it is not in the vocabulary, and has no subwords to be built from";

/// Calls `answer` with the whole lines of standard input as they arrive, so that a pipe is
/// answered in batches and a person line by line.
pub fn for_each_batch(
    out: &mut dyn Write,
    mut answer: impl FnMut(&[&[u8]], &mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut input = files::decode(std::io::stdin().lock());
    let (mut block, mut pending) = (vec![0; 1 << 18], Vec::new());
    loop {
        let n_read = input.read(&mut block).map_err(Error::io(Path::new("standard input")))?;
        pending.extend_from_slice(&block[..n_read]);
        // A carriage return at the very end may be half of a line end.
        let last_end = pending.strip_suffix(b"\r").unwrap_or(&pending).rfind_byteset(b"\n\r");
        let n_whole = if n_read == 0 { pending.len() } else { last_end.map_or(0, |end| end + 1) };
        answer(&files::lines(&pending[..n_whole]).collect::<Vec<_>>(), out)?;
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
