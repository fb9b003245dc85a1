//! Version 1 of our model file. `docs/formats.md` gives the layout.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use embed_core::{Error, Result, Spellings, TextRules, Tokenizer, Words, files};
use ndarray::Array1;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Cursor;
use super::sections::{
    ALIGNMENT, MAGIC, StoredRows, is_sound, put_outputs, put_rows, put_section, stored_rows,
};
use crate::documents::Documents;
use crate::matrix::{Bytes, Matrix, map};
use crate::model::{BucketRows, Inputs};
use crate::{Model, Ngrams, Origin, Segmenter};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    dim: u32,
    seed: u64,
    minn: u32,
    maxn: u32,
    n_buckets: u32,
    n_stored_buckets: u32,
    n_words: u32,
    n_counts: u32,
    n_input_rows: u32,
    n_word_outputs: u32,
    n_node_outputs: u32,
    n_notes_bytes: u32,
    n_word_bytes: u64,
    /// The first bytes of the checksum of the fields above.
    check: [u8; 8],
}

impl Header {
    fn expected_check(&self) -> [u8; 8] {
        let fields = &bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, check)];
        *blake3::hash(fields).as_bytes().first_chunk().expect("a hash has 32 bytes")
    }
}

/// The section of JSON.
#[derive(Serialize, Deserialize)]
struct Notes {
    #[serde(flatten)]
    origin: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ngram_lengths: Option<Vec<u32>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    ngram_table: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    documents: Option<Documents>,
    /// Left out at its default.
    #[serde(default, skip_serializing_if = "is_default")]
    text: TextRules,
}

fn is_default(rules: &TextRules) -> bool {
    *rules == TextRules::default()
}

impl Notes {
    /// Method 1 kept the rules only for documents, and its `words` is today's `bare`.
    fn migrated(mut self) -> Self {
        if let Some(old) =
            self.documents.as_mut().and_then(|documents| documents.text_of_method_1.take())
        {
            let tokenizer =
                if old.tokenizer == Tokenizer::Words { Tokenizer::Bare } else { old.tokenizer };
            self.text = TextRules::new(tokenizer, old.lowercase);
        }
        self
    }
}

/// Returns the checksum in hexadecimal.
pub fn write(model: &Model, out: &mut dyn Write) -> io::Result<String> {
    let ends: Vec<u64> = model
        .words
        .iter()
        .scan(0, |end, word| {
            *end += word.len() as u64;
            Some(*end)
        })
        .collect();
    let mut alphabetical: Vec<u32> = (0..ends.len() as u32).collect();
    alphabetical.par_sort_unstable_by_key(|&id| model.words.get(id as usize));
    let ngrams = model.ngrams();
    let n_buckets = ngrams.map_or(0, Ngrams::n_buckets);
    let StoredRows { rows, word_rows, buckets, bucket_rows, documents } = stored_rows(model);
    let notes = serde_json::to_vec(&Notes {
        origin: model.origin.clone(),
        ngram_lengths: ngrams.and_then(Ngrams::listed_lengths),
        ngram_table: ngrams.is_some_and(|ngrams| !ngrams.is_hashed()),
        documents,
        text: model.rules.clone().unwrap_or(TextRules::VERBATIM),
    })?;
    let mut header = Header {
        magic: MAGIC,
        version: VERSION,
        dim: model.dim() as u32,
        seed: model.inputs.seed,
        minn: ngrams.map_or(0, |ngrams| *ngrams.lengths().start()),
        maxn: ngrams.map_or(0, |ngrams| *ngrams.lengths().end()),
        n_buckets,
        n_stored_buckets: buckets.len() as u32,
        n_words: ends.len() as u32,
        n_counts: model.counts.len() as u32,
        n_input_rows: rows.len() as u32,
        n_word_outputs: model.output_rows.len() as u32,
        n_node_outputs: model.node_rows.len() as u32,
        n_notes_bytes: notes.len() as u32,
        n_word_bytes: ends.last().copied().unwrap_or(0),
        check: [0; 8],
    };
    header.check = header.expected_check();

    let checksum = files::write_sealed(out, |out| {
        for section in [bytemuck::bytes_of(&header), &notes, bytemuck::cast_slice(&ends)] {
            put_section(out, [section])?;
        }
        put_section(out, model.words.iter().map(|word| &**word))?;
        put_section(out, [bytemuck::cast_slice::<_, u8>(&model.counts)])?;
        for section in [alphabetical, word_rows, buckets, bucket_rows] {
            put_section(out, [bytemuck::cast_slice::<_, u8>(&section)])?;
        }
        put_rows(&model.inputs.matrix, &rows, out)?;
        put_outputs(model, out)
    })?;
    Ok(checksum.to_string())
}

/// Our model file, opened without reading it, to answer for a few words at once. Only the header
/// is checked against its checksum.
pub struct Peek {
    bytes: Bytes,
    header: Header,
    inputs: Inputs,
    notes: Notes,
    ends: Range<usize>,
    word_bytes: Range<usize>,
    counts: Range<usize>,
    alphabetical: Range<usize>,
    word_rows: Range<usize>,
    buckets: Range<usize>,
    bucket_rows: Range<usize>,
    output: Range<usize>,
}

impl Peek {
    /// `None` if the file is in another format or version, is compressed, or has a table of n-grams to build.
    pub fn open(path: &Path) -> crate::Result<Option<Self>> {
        if !path.is_file() {
            return Ok(None);
        }
        let Ok(bytes) = File::open(path).and_then(|file| map(&file)) else { return Ok(None) };
        if !(*bytes).as_ref().starts_with(&MAGIC) || super::compact::is_start((*bytes).as_ref()) {
            return Ok(None);
        }
        Ok(Some(Self::new(path, &bytes)?).filter(|peek| !peek.notes.ngram_table))
    }

    fn new(name: &Path, bytes: &Bytes) -> Result<Self> {
        let mut file = Cursor { name, bytes: (**bytes).as_ref(), at: 0 };
        let header: Header = file.take()?;
        if header.version != VERSION {
            let problem = format!(
                "the model has format version {}, and this release reads 1 and 2; upgrade",
                header.version
            );
            return Err(Error::in_file(name, problem));
        }
        if header.check != header.expected_check() {
            return Err(file.damaged("the header's checksum differs"));
        }
        // With a row in the file, the file's length bounds that of a vector.
        if header.dim == 0 || header.n_input_rows == 0 {
            return Err(file.damaged("it holds no vectors"));
        }
        file.at = file.at.next_multiple_of(ALIGNMENT);
        let notes = serde_json::from_slice::<Notes>(
            &file.bytes[file.skip(header.n_notes_bytes.into(), 1)?],
        );
        let notes = notes.map_err(|error| file.damaged(&error.to_string()))?.migrated();
        let ngrams = (header.maxn > 0).then(|| match &notes.ngram_lengths {
            Some(lengths) => Ngrams::of_lengths(lengths, header.n_buckets),
            None => Ngrams::new(header.minn, header.maxn, header.n_buckets),
        });
        let ngrams = ngrams.transpose().map_err(|error| file.damaged(&error.to_string()))?;
        let (ngrams, dim) = (
            ngrams.map(|ngrams| if notes.ngram_table { ngrams.without_hashing() } else { ngrams }),
            header.dim as usize,
        );
        let mut section = |count: u64, size: usize| {
            file.at = file.at.next_multiple_of(ALIGNMENT);
            file.skip(count, size)
        };
        let peek = Self {
            notes,
            ends: section(header.n_words.into(), 8)?,
            word_bytes: section(header.n_word_bytes, 1)?,
            counts: section(header.n_counts.into(), 8)?,
            alphabetical: section(header.n_words.into(), 4)?,
            word_rows: section(header.n_words.into(), 4)?,
            buckets: section(header.n_stored_buckets.into(), 4)?,
            bucket_rows: section(header.n_stored_buckets.into(), 4)?,
            inputs: Inputs {
                segmenter: ngrams.map(Segmenter::Ngrams),
                seed: header.seed,
                matrix: Arc::new(Matrix::in_file(
                    bytes,
                    section(header.n_input_rows.into(), 4 * dim)?,
                    dim,
                )?),
            },
            output: section(
                u64::from(header.n_word_outputs) + u64::from(header.n_node_outputs),
                4 * dim,
            )?,
            bytes: bytes.clone(),
            header,
        };
        if section(1, files::SEAL_BYTES)?.end != file.bytes.len() {
            return Err(file.damaged("it goes on after its end"));
        }
        Ok(peek)
    }

    pub fn dim(&self) -> usize {
        self.inputs.matrix.dim()
    }

    pub fn has_subwords(&self) -> bool {
        self.inputs.segmenter.is_some()
    }

    fn section(&self, place: &Range<usize>) -> &[u8] {
        &(*self.bytes).as_ref()[place.clone()]
    }

    fn numbers(&self, place: &Range<usize>) -> &[[u8; 4]] {
        self.section(place).as_chunks().0
    }

    /// The word at this rank, from 0.
    pub fn word(&self, id: usize) -> Option<&[u8]> {
        let end = |id: usize| {
            self.section(&self.ends)
                .as_chunks()
                .0
                .get(id)
                .map(|&bytes| u64::from_le_bytes(bytes) as usize)
        };
        self.section(&self.word_bytes).get(id.checked_sub(1).map_or(Some(0), end)?..end(id)?)
    }

    /// The row at `index` of a section of rows, unless it points outside the matrix.
    fn row(&self, rows: &Range<usize>, index: usize) -> Option<u32> {
        self.numbers(rows)
            .get(index)
            .map(|&bytes| u32::from_le_bytes(bytes))
            .filter(|&row| row < self.header.n_input_rows)
    }

    /// All words, for [`Self::spellings`].
    pub fn words(&self) -> Words {
        (0..self.header.n_words as usize).map_while(|id| self.word(id)).collect()
    }

    /// As [`Model::spellings`].
    pub fn spellings<'a>(&'a self, words: &'a Words) -> Spellings<'a> {
        crate::queries::spellings(words, Some(&self.notes.text))
    }

    /// The rank of the word that is spelled exactly so.
    pub fn id(&self, word: &[u8]) -> Option<usize> {
        let id_at = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes) as usize;
        let ids = self.numbers(&self.alphabetical);
        let place = ids.binary_search_by(|id| self.word(id_at(id)).cmp(&Some(word))).ok()?;
        Some(id_at(&ids[place]))
    }

    /// As [`Model::vector`].
    pub fn vector(&self, word: &[u8]) -> Option<Array1<f32>> {
        let bucket_row = |bucket| {
            self.row(
                &self.bucket_rows,
                self.numbers(&self.buckets)
                    .binary_search_by_key(&bucket, |&bytes| u32::from_le_bytes(bytes))
                    .ok()?,
            )
        };
        let mut vector = vec![0.0; self.dim()];
        self.inputs
            .compose(
                word,
                self.id(word).and_then(|id| self.row(&self.word_rows, id)),
                bucket_row,
                &mut vector,
            )
            .then(|| vector.into())
    }
}

pub fn read(name: &Path, bytes: &Bytes) -> Result<Model> {
    let mut file = Peek::new(name, bytes)?;
    let whole = Cursor { name, bytes: (**bytes).as_ref(), at: 0 };
    let (_, hash) =
        files::unseal(whole.bytes).ok_or_else(|| whole.damaged("its checksum differs"))?;
    let Header { n_words, n_stored_buckets, n_word_outputs, n_node_outputs, .. } = file.header;
    let parts = || {
        let words: Words = (0..n_words as usize).map(|id| file.word(id)).collect::<Option<_>>()?;
        let rows = |place, count: u32| {
            (0..count as usize).map(|index| file.row(place, index)).collect::<Option<Vec<u32>>>()
        };
        n_word_outputs.checked_add(n_node_outputs)?;
        Some((words, rows(&file.word_rows, n_words)?, rows(&file.bucket_rows, n_stored_buckets)?))
    };
    let (words, word_rows, bucket_rows) =
        parts().ok_or_else(|| whole.damaged("its sections disagree"))?;
    file.inputs.segmenter = file.inputs.segmenter.map(|segmenter| segmenter.covering(&words));
    let buckets = file.numbers(&file.buckets).iter().map(|&bytes| u32::from_le_bytes(bytes));
    let model = Model {
        words,
        counts: bytemuck::pod_collect_to_vec(file.section(&file.counts)),
        word_rows,
        bucket_rows: BucketRows { listed: buckets.zip(bucket_rows).collect(), rest_from: None },
        output: Arc::new(Matrix::in_file(bytes, file.output.clone(), file.dim())?),
        output_rows: (0..n_word_outputs).collect(),
        node_rows: n_word_outputs..n_word_outputs + n_node_outputs,
        origin: file.notes.origin,
        documents: file.notes.documents,
        rules: Some(file.notes.text),
        is_supervised: false,
        file: (hash.to_string(), whole.bytes.len() as u64).into(),
        inputs: file.inputs,
    };
    Some(model).filter(is_sound).ok_or_else(|| whole.damaged("its sections disagree"))
}
