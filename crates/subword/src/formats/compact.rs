//! Version 2 of our model file, for any units, words without rows, and compressed rows. Its lists
//! are packed, since they would outweigh a compressed model's rows. `docs/formats.md` gives the layout.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use embed_core::{Result, Table, TextRules, files};
use serde::{Deserialize, Serialize};

use super::Cursor;
use super::sections::{
    ALIGNMENT, MAGIC, StoredRows, is_sound, put_outputs, put_rows, put_section, stored_rows,
};
use crate::compression::{Codebook, Coded};
use crate::documents::Documents;
use crate::matrix::{Bytes, Matrix, Rest};
use crate::model::{BucketRows, Inputs};
use crate::segmenter::{self, Segmenter, distinct_words, spelled_out};
use crate::{Model, Origin};

const VERSION: u32 = 2;

pub fn is_start(bytes: &[u8]) -> bool {
    bytes.strip_prefix(&MAGIC).is_some_and(|rest| rest.starts_with(&VERSION.to_le_bytes()))
}

/// As JSON, where later releases can add fields.
#[derive(Serialize, Deserialize)]
struct Notes {
    dim: u32,
    seed: u64,
    input_rows: u32,
    word_outputs: u32,
    node_outputs: u32,
    origin: Option<Origin>,
    documents: Option<Documents>,
    text: Option<TextRules>,
}

/// As postcard, where a small number takes one byte. Rows and buckets are given as steps.
#[derive(Serialize, Deserialize)]
struct Lists {
    words: Vec<Vec<u8>>,
    counts: Vec<u64>,
    word_rows: Vec<i32>,
    buckets: Vec<i32>,
    bucket_rows: Vec<i32>,
    segmenter: Option<segmenter::Stored>,
    codebook: Option<Codebook>,
}

fn steps(values: &[u32]) -> Vec<i32> {
    let before = [&0].into_iter().chain(values);
    values.iter().zip(before).map(|(value, before)| value.wrapping_sub(*before) as i32).collect()
}

fn sums(steps: Vec<i32>) -> Vec<u32> {
    let add = |sum: &mut u32, step| {
        *sum = sum.wrapping_add_signed(step);
        Some(*sum)
    };
    steps.into_iter().scan(0, add).collect()
}

/// All that comes before the rows, and which rows follow.
fn head(model: &Model, codebook: Option<Codebook>) -> io::Result<(Vec<u8>, Vec<u32>)> {
    let StoredRows { rows, word_rows, buckets, bucket_rows, documents } = stored_rows(model);
    let notes = serde_json::to_vec(&Notes {
        dim: model.dim() as u32,
        seed: model.inputs.seed,
        input_rows: rows.len() as u32,
        word_outputs: model.output_rows.len() as u32,
        node_outputs: model.node_rows.len() as u32,
        origin: model.origin.clone(),
        documents,
        text: model.rules.clone(),
    })?;
    let lists = Lists {
        words: spelled_out(&model.words),
        counts: model.counts.clone(),
        word_rows: steps(&word_rows),
        buckets: steps(&buckets),
        bucket_rows: steps(&bucket_rows),
        segmenter: model.segmenter().map(Segmenter::to_stored),
        codebook,
    };
    let lists = postcard::to_vec(&lists).map_err(io::Error::other)?;
    let lengths = [notes.len() as u64, lists.len() as u64];
    let head = [&MAGIC[..], &VERSION.to_le_bytes(), bytemuck::bytes_of(&lengths), &notes, &lists];
    Ok((head.concat(), rows))
}

/// At most the size of the file that `model` would have with this codebook, less its codes.
pub fn n_bytes_beside_codes(model: &Model, codebook: &Codebook) -> u64 {
    let (head, _) = head(model, Some(codebook.clone())).expect("the lists are plain values");
    (head.len() + 2 * ALIGNMENT + files::SEAL_BYTES) as u64
}

/// Returns the checksum in hexadecimal.
pub fn write(model: &Model, out: &mut dyn Write) -> io::Result<String> {
    let matrix = &model.inputs.matrix;
    let (head, rows) = head(model, matrix.coded().map(|coded| coded.codebook().clone()))?;
    let checksum = files::write_sealed(out, |out| {
        put_section(out, [head])?;
        match matrix.coded() {
            Some(coded) => put_section(out, rows.iter().map(|&row| coded.code(row)))?,
            None => put_rows(matrix, &rows, out)?,
        }
        put_outputs(model, out)
    })?;
    Ok(checksum.to_string())
}

pub fn read(name: &Path, bytes: &Bytes) -> Result<Model> {
    let mut file =
        Cursor { name, bytes: (**bytes).as_ref(), at: MAGIC.len() + size_of_val(&VERSION) };
    let (_, hash) =
        files::unseal(file.bytes).ok_or_else(|| file.damaged("its checksum differs"))?;
    let [n_notes_bytes, n_lists_bytes]: [u64; 2] = file.take()?;
    let notes = serde_json::from_slice(&file.bytes[file.skip(n_notes_bytes, 1)?]);
    let notes: Notes = notes.map_err(|error| file.damaged(&error.to_string()))?;
    let lists = postcard::from_bytes(&file.bytes[file.skip(n_lists_bytes, 1)?]);
    let lists: Lists = lists.map_err(|error| file.damaged(&error.to_string()))?;

    let dim = notes.dim as usize;
    let mut section = |count: u64, size: usize| {
        file.at = file.at.next_multiple_of(ALIGNMENT);
        file.skip(count, size)
    };
    let inputs = section(
        notes.input_rows.into(),
        lists.codebook.as_ref().map_or(4 * dim, Codebook::code_bytes),
    )?;
    let outputs = section(u64::from(notes.word_outputs) + u64::from(notes.node_outputs), 4 * dim)?;
    let is_whole = section(1, files::SEAL_BYTES)?.end == file.bytes.len() && !inputs.is_empty();
    let model = || {
        let rest = match lists.codebook {
            Some(codebook) => Rest::Coded(Coded::new(codebook, dim, bytes.clone(), inputs)?),
            None => Rest::File(bytes.clone(), inputs),
        };
        let segmenter = match lists.segmenter {
            Some(stored) => Some(Segmenter::from_stored(stored)?),
            None => None,
        };
        let listed = sums(lists.buckets).into_iter().zip(sums(lists.bucket_rows)).collect();
        let matrix = Arc::new(Matrix { own: Table::zeros(0, dim).ok()?, rest });
        Some(Model {
            words: distinct_words(lists.words).filter(|words| !words.is_empty())?,
            counts: lists.counts,
            inputs: Inputs { segmenter, seed: notes.seed, matrix },
            word_rows: sums(lists.word_rows),
            bucket_rows: BucketRows { listed, rest_from: None },
            output: Arc::new(Matrix::in_file(bytes, outputs, dim).ok()?),
            output_rows: (0..notes.word_outputs).collect(),
            node_rows: notes.word_outputs..notes.word_outputs.checked_add(notes.node_outputs)?,
            origin: notes.origin,
            documents: notes.documents,
            rules: notes.text,
            is_supervised: false,
            file: (hash.to_string(), file.bytes.len() as u64).into(),
        })
    };
    is_whole
        .then(model)
        .flatten()
        .filter(is_sound)
        .ok_or_else(|| file.damaged("its sections disagree"))
}
