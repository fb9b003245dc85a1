use std::path::Path;

use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::{Error, Result, Words, files};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// The .vec format, with the shortest decimals that read back exactly.
    Text,
    /// word2vec's binary format.
    Binary,
}

/// Appends each number after a separator.
pub fn push_numbers<'a>(
    line: &mut Vec<u8>,
    separator: u8,
    numbers: impl IntoIterator<Item = &'a f32>,
) {
    const AT_ONCE: usize = 8;
    let mut buffers: [zmij::Buffer; AT_ONCE] = Default::default();
    let mut numbers = numbers.into_iter().peekable();
    while numbers.peek().is_some() {
        // Copying digits stalls if they were written just now.
        let texts = buffers.each_mut().map(|digits| Some(digits.format(*numbers.next()?)));
        for text in texts.into_iter().flatten() {
            line.push(separator);
            line.extend_from_slice(text.as_bytes());
        }
    }
}

/// Writes row `i` of `vectors` under word `i`, compressed if the name says so.
pub fn write_vectors(
    path: &Path,
    words: &Words,
    vectors: ArrayView2<f32>,
    encoding: Encoding,
) -> Result<()> {
    const ROWS_PER_TASK: usize = 128;
    const USUAL_NUMBER_BYTES: usize = 14;
    const ROWS_IN_MEMORY: usize = 32 * ROWS_PER_TASK;
    if words.len() != vectors.nrows() {
        return Err(Error::Invalid(format!(
            "{} vectors for {} words",
            vectors.nrows(),
            words.len()
        )));
    }
    if let Some(word) =
        words.iter().find(|word| word.is_empty() || word.iter().any(u8::is_ascii_whitespace))
    {
        return Err(Error::in_file(
            path,
            format!("this format cannot hold the word {word:?}: it splits at white space"),
        ));
    }
    let encode = |first: usize| {
        // Threads that grow their buffers wait for each other in the allocator.
        let mut bytes =
            Vec::with_capacity(ROWS_PER_TASK * USUAL_NUMBER_BYTES * (vectors.ncols() + 2));
        for id in first..words.len().min(first + ROWS_PER_TASK) {
            bytes.extend_from_slice(words.get(id));
            if encoding == Encoding::Text {
                push_numbers(&mut bytes, b' ', vectors.row(id));
            } else {
                bytes.push(b' ');
                bytes.extend(vectors.row(id).iter().flat_map(|value| value.to_le_bytes()));
            }
            bytes.push(b'\n');
        }
        bytes
    };
    files::write_packed(path, |file| {
        writeln!(file, "{} {}", words.len(), vectors.ncols())?;
        // One part is written while the next is encoded.
        let mut ready: Vec<Vec<u8>> = Vec::new();
        for first in (0..words.len() + ROWS_IN_MEMORY).step_by(ROWS_IN_MEMORY) {
            let tasks = (first..words.len().min(first + ROWS_IN_MEMORY))
                .into_par_iter()
                .step_by(ROWS_PER_TASK);
            let mut next = Vec::new();
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = tasks.map(encode).collect());
                ready.iter().try_for_each(|bytes| file.write_all(bytes))
            })?;
            ready = next;
        }
        Ok(())
    })
}
