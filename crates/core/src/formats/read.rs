use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use bstr::ByteSlice;
use ndarray::Array2;
use rayon::prelude::*;

use crate::files::lines;
use crate::{Error, Result, Words, files};

const READ_BYTES: u64 = 1 << 22;

/// Reads .vec, GloVe text or word2vec binary. Of two rows for one word the first stands.
///
/// Memory grows with the rows found, never with the sizes that a header claims.
pub fn read_vectors(name: &Path, bytes: impl Read) -> Result<(Words, Array2<f32>)> {
    let mut bytes = files::decode(bytes);
    let mut start = Vec::new();
    bytes.by_ref().take(READ_BYTES).read_to_end(&mut start).map_err(Error::io(name))?;
    if let [0x80, 2..=5, ..] = start[..] {
        let problem = "this is a Python pickle, such as gensim saves; load it there, and write it with \
                       save_word2vec_format or save_facebook_model";
        return Err(Error::in_file(name, problem));
    }
    let mut lines = lines(&start).enumerate().filter(|(_, line)| !line.trim_ascii().is_empty());
    let (first_index, first) =
        lines.next().ok_or_else(|| Error::in_file(name, "the file is empty"))?;
    let header = header(first);
    let dim = header.map_or(fields(first).count() - 1, |(_, dim)| dim);
    if dim == 0 {
        return Err(Error::at_line(
            name,
            first_index + 1,
            "expected `rows dim`, or a word and its numbers",
        ));
    }
    let mut vectors = Vectors { name, dim, words: Words::default(), values: Vec::new(), n_rows: 0 };
    match header {
        None => vectors.read_text(start.chain(bytes), 1)?,
        Some((n_rows, _)) => {
            let body = &start[first.as_ptr().addr() - start.as_ptr().addr() + first.len()..];
            let is_text_row =
                lines.next().is_some_and(|(_, line)| parse_row(line, dim, &mut Vec::new()).is_ok());
            if !is_text_row && holds_raw_floats(body, dim) {
                vectors.read_binary(BufReader::new(body.chain(bytes)))?;
            } else {
                vectors.read_text(body.chain(bytes), first_index + 1)?;
            }
            if vectors.n_rows != n_rows {
                let found = vectors.n_rows;
                let problem = format!(
                    "the header promises {n_rows} rows but {found} follow; copy the file again, or correct the header"
                );
                return Err(Error::at_line(name, first_index + 1, problem));
            }
        }
    }
    if vectors.words.is_empty() {
        return Err(Error::in_file(name, "the file holds no vectors"));
    }
    let matrix = Array2::from_shape_vec((vectors.words.len(), dim), vectors.values);
    Ok((vectors.words, matrix.expect("each word added one row")))
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(is_blank).filter(|field| !field.is_empty())
}

fn header(line: &[u8]) -> Option<(usize, usize)> {
    let numbers: Option<Vec<usize>> =
        fields(line).map(|field| field.to_str().ok()?.parse().ok()).collect();
    numbers?.try_into().ok().map(|[n_rows, dim]: [usize; 2]| (n_rows, dim))
}

/// Whether what follows the first word is anything but text.
fn holds_raw_floats(body: &[u8], dim: usize) -> bool {
    let after_word = body.trim_ascii_start().iter().skip_while(|byte| !is_blank(byte)).skip(1);
    after_word
        .take(dim.saturating_mul(4))
        .any(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace())
}

/// Appends the last `dim` fields as numbers and returns the rest, so a word may hold spaces.
fn parse_row<'a>(line: &'a [u8], dim: usize, values: &mut Vec<f32>) -> Result<&'a [u8], String> {
    let wrong_count =
        || format!("expected a word and {dim} numbers, found {} fields", fields(line).count());
    let number = |field: &[u8]| fast_float2::parse::<f32, _>(field).ok();
    let start = values.len();
    let line = line.trim_ascii();
    let word_len = line.iter().position(is_blank).ok_or_else(wrong_count)?;
    let mut rest = line[word_len..].trim_ascii_start();
    while let Ok((value, len)) = fast_float2::parse_partial::<f32, _>(rest)
        && value.is_finite()
        && rest.get(len).is_none_or(is_blank)
    {
        values.push(value);
        rest = rest[len..].trim_ascii_start();
    }
    if rest.is_empty() && values.len() - start == dim {
        return Ok(&line[..word_len]);
    }
    values.truncate(start);
    let all: Vec<&[u8]> = fields(line).collect();
    let (word, numbers) = all.split_at(all.len().saturating_sub(dim));
    let last = word
        .last()
        .filter(|last| word.len() == 1 || number(last).is_none())
        .ok_or_else(wrong_count)?;
    for field in numbers {
        let value = number(field).filter(|value| value.is_finite());
        values.push(value.ok_or_else(|| {
            format!("`{}` is not a finite number with a decimal point", field.as_bstr())
        })?);
    }
    Ok(&line[..last.as_ptr().addr() - line.as_ptr().addr() + last.len()])
}

struct Vectors<'a> {
    name: &'a Path,
    dim: usize,
    words: Words,
    values: Vec<f32>,
    n_rows: usize,
}

impl Vectors<'_> {
    fn push(&mut self, word: &[u8], row: &[f32]) {
        self.n_rows += 1;
        if self.words.len() == self.words.insert(word) {
            self.values.extend_from_slice(row);
        }
    }

    fn read_text(&mut self, text: impl Read, mut first_line: usize) -> Result<()> {
        let mut text = BufReader::new(text);
        let mut block = Vec::new();
        loop {
            block.clear();
            text.by_ref().take(READ_BYTES).read_to_end(&mut block).map_err(Error::io(self.name))?;
            if text.read_until(b'\n', &mut block).map_err(Error::io(self.name))? == 0
                && block.is_empty()
            {
                return Ok(());
            }
            let lines: Vec<(usize, &[u8])> = (first_line..).zip(lines(&block)).collect();
            first_line += lines.len();
            let parts: Vec<Result<_>> =
                lines.par_chunks(64).map(|lines| self.parse_rows(lines)).collect();
            for part in parts {
                let (words, values) = part?;
                words
                    .iter()
                    .zip(values.chunks(self.dim))
                    .for_each(|(word, row)| self.push(word, row));
            }
        }
    }

    fn parse_rows<'a>(&self, lines: &[(usize, &'a [u8])]) -> Result<(Vec<&'a [u8]>, Vec<f32>)> {
        let (mut words, mut values) = (Vec::new(), Vec::new());
        for &(number, line) in lines.iter().filter(|(_, line)| !line.trim_ascii().is_empty()) {
            words.push(
                parse_row(line, self.dim, &mut values)
                    .map_err(|why| Error::at_line(self.name, number, why))?,
            );
        }
        Ok((words, values))
    }

    fn read_binary(&mut self, mut bytes: impl BufRead) -> Result<()> {
        let (mut word, mut raw) = (Vec::new(), Vec::new());
        loop {
            word.clear();
            raw.clear();
            bytes.read_until(b' ', &mut word).map_err(Error::io(self.name))?;
            let word = word.trim_ascii();
            let row_bytes = (self.dim as u64).saturating_mul(4);
            bytes.by_ref().take(row_bytes).read_to_end(&mut raw).map_err(Error::io(self.name))?;
            if word.is_empty() && raw.is_empty() {
                return Ok(());
            }
            let row: Vec<f32> =
                raw.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            if row.len() < self.dim || !row.iter().all(|value| value.is_finite()) {
                let problem = format!(
                    "row {} is cut short or not finite; copy or export the file again",
                    self.n_rows + 1
                );
                return Err(Error::in_file(self.name, problem));
            }
            self.push(word, &row);
        }
    }
}
