//! What both versions of our model file are made of.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::Model;
use crate::documents::Documents;
use crate::matrix::Matrix;
use crate::model::ZERO_ROW;

pub(super) const MAGIC: [u8; 8] = *b"\x89SUBWORD";
pub(super) const ALIGNMENT: usize = 64;

pub(super) fn put_section(
    out: &mut dyn Write,
    pieces: impl IntoIterator<Item = impl AsRef<[u8]>>,
) -> io::Result<()> {
    let mut len = 0usize;
    for piece in pieces {
        out.write_all(piece.as_ref())?;
        len += piece.as_ref().len();
    }
    pad(len, out)
}

fn pad(len: usize, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[0; ALIGNMENT][..len.next_multiple_of(ALIGNMENT) - len])
}

/// The input rows that a file holds, and what points at them by their places there.
pub(crate) struct StoredRows {
    /// In the model's matrix. Those that further training has replaced are left behind.
    pub rows: Vec<u32>,
    pub word_rows: Vec<u32>,
    /// In rising order.
    pub buckets: Vec<u32>,
    pub bucket_rows: Vec<u32>,
    pub documents: Option<Documents>,
}

pub(crate) fn stored_rows(model: &Model) -> StoredRows {
    let mut buckets: Vec<u32> =
        match model.ngrams().filter(|_| model.bucket_rows.rest_from.is_some()) {
            Some(ngrams) => (0..ngrams.n_buckets()).collect(),
            None => model.bucket_rows.listed.keys().copied().collect(),
        };
    buckets.par_sort_unstable();
    let mut bucket_rows: Vec<u32> =
        buckets.par_iter().filter_map(|&bucket| model.bucket_rows.get(bucket)).collect();
    let (mut word_rows, mut documents) = (model.word_rows.clone(), model.documents.clone());
    let label_rows = documents.as_mut().map_or(&mut [][..], |documents| &mut documents.label_rows);
    let mut used: Vec<&mut u32> = word_rows
        .iter_mut()
        .chain(&mut bucket_rows)
        .chain(label_rows)
        .filter(|row| **row != ZERO_ROW)
        .collect();
    let mut rows: Vec<u32> = used.iter().map(|row| **row).collect();
    rows.par_sort_unstable();
    rows.dedup();
    let mut places = vec![0; rows.last().map_or(0, |&last| last as usize + 1)];
    (0..).zip(&rows).for_each(|(place, &row)| places[row as usize] = place);
    used.iter_mut().for_each(|row| **row = places[**row as usize]);
    StoredRows { rows, word_rows, buckets, bucket_rows, documents }
}

pub(super) fn put_outputs(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    put_rows(
        &model.output,
        &Vec::from_iter(model.output_rows.iter().copied().chain(model.node_rows.clone())),
        out,
    )
}

/// A section of rows, in blocks large enough for all threads to copy and to hash.
pub(super) fn put_rows(matrix: &Matrix, rows: &[u32], out: &mut dyn Write) -> io::Result<()> {
    const BLOCK_BYTES: usize = 4 << 20;
    let (row_bytes, mut block) = (4 * matrix.dim(), Vec::new());
    for rows in rows.chunks(BLOCK_BYTES.div_ceil(row_bytes)) {
        block.resize(rows.len() * row_bytes, 0);
        block.par_chunks_mut(row_bytes).zip(rows).for_each(|(bytes, &row)| {
            if row == ZERO_ROW {
                bytes.fill(0)
            } else {
                bytes.copy_from_slice(&matrix.row_bytes(row))
            }
        });
        out.write_all(&block)?;
    }
    pad(rows.len() * row_bytes, out)
}

/// Whether the parts of a model that was read fit each other.
pub(super) fn is_sound(model: &Model) -> bool {
    let (n_words, n_rows) = (model.words.len(), model.inputs.matrix.n_rows());
    let is_row = |&row: &u32| (row as usize) < n_rows;
    let n_trained = model.documents.as_ref().map_or(n_words, |documents| documents.trained.len());
    let has_sound_documents = model.documents.as_ref().is_none_or(|documents| {
        documents.train.check().is_ok()
            && documents.labels.len() == documents.label_rows.len()
            && documents.label_rows.iter().all(is_row)
            && documents.trained.iter().all(|&(id, count)| (id as usize) < n_words && count > 0)
    });
    has_sound_documents
        && model.word_rows.len() == n_words
        && model
            .word_rows
            .iter()
            .filter(|&&row| row != ZERO_ROW)
            .chain(model.bucket_rows.listed.values())
            .all(is_row)
        && [model.counts.len(), model.output_rows.len()]
            .iter()
            .all(|count| [0, n_words].contains(count))
        && [1, n_trained].contains(&(model.node_rows.len() + 1))
}
