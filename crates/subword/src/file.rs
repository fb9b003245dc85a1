//! Our model file. `docs/formats.md` gives the layout.

use std::io::{self, Read, Write};
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use embed_core::{Error, Result, Table, Words};

use crate::{Model, Ngrams};

pub const MAGIC: [u8; 8] = *b"\x89SUBWORD";
const VERSION: u32 = 1;
/// Sections start at multiples of this, so that a mapped file can be used in place.
const ALIGNMENT: u64 = 64;

const _: () = assert!(cfg!(target_endian = "little"), "model files are little-endian");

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
    n_output_rows: u32,
    n_word_bytes: u64,
    /// The first bytes of the checksum of the fields above. Sizes are trusted only after it.
    check: [u8; 8],
}

impl Header {
    fn expected_check(&self) -> [u8; 8] {
        let fields = &bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, check)];
        *blake3::hash(fields).as_bytes().first_chunk().expect("a hash has 32 bytes")
    }
}

/// Hashes the bytes that pass through it.
struct Checked<T> {
    inner: T,
    hasher: blake3::Hasher,
}

impl<T> Checked<T> {
    fn new(inner: T) -> Self {
        Self { inner, hasher: blake3::Hasher::new() }
    }

    fn padding(&self) -> Vec<u8> {
        vec![0; (self.hasher.count().next_multiple_of(ALIGNMENT) - self.hasher.count()) as usize]
    }
}

/// Rows pass through the hasher in groups, since it is slow on small pieces.
fn rows_per_group(dim: usize) -> usize {
    (1 << 16) / dim + 1
}

impl<W: Write> Checked<W> {
    fn put<T: Pod>(&mut self, items: &[T]) -> io::Result<()> {
        self.hasher.update(bytemuck::cast_slice(items));
        self.inner.write_all(bytemuck::cast_slice(items))
    }

    fn put_section<T: Pod>(&mut self, items: &[T]) -> io::Result<()> {
        self.put(items)?;
        self.put(&self.padding())
    }

    fn put_table(&mut self, table: &Table) -> io::Result<()> {
        let mut group = Vec::new();
        for row in 0..table.n_rows() {
            group.extend_from_slice(table.row(row));
            if (row + 1) % rows_per_group(table.dim()) == 0 {
                self.put(&group)?;
                group.clear();
            }
        }
        self.put_section(&group)
    }
}

/// Returns the checksum in hexadecimal.
pub fn write(model: &Model, out: &mut dyn Write) -> io::Result<String> {
    let mut bytes = Vec::new();
    let mut ends = Vec::new();
    for word in model.words.iter() {
        bytes.extend_from_slice(word);
        ends.push(bytes.len() as u64);
    }
    let mut bucket_rows: Vec<[u32; 2]> =
        model.bucket_rows.iter().map(|(&bucket, &row)| [bucket, row]).collect();
    bucket_rows.sort_unstable_by_key(|&[bucket, _]| bucket);
    let ngrams = model.ngrams.as_ref();
    let mut header = Header {
        magic: MAGIC,
        version: VERSION,
        dim: model.dim() as u32,
        seed: model.seed,
        minn: ngrams.map_or(0, |ngrams| *ngrams.lengths().start()),
        maxn: ngrams.map_or(0, |ngrams| *ngrams.lengths().end()),
        n_buckets: ngrams.map_or(0, Ngrams::n_buckets),
        n_stored_buckets: bucket_rows.len() as u32,
        n_words: ends.len() as u32,
        n_counts: model.counts.len() as u32,
        n_input_rows: model.input.n_rows() as u32,
        n_output_rows: model.output.n_rows() as u32,
        n_word_bytes: bytes.len() as u64,
        check: [0; 8],
    };
    header.check = header.expected_check();

    let mut out = Checked::new(out);
    out.put_section(&[header])?;
    out.put_section(&ends)?;
    out.put_section(&bytes)?;
    out.put_section(&model.counts)?;
    out.put_section(&model.word_rows)?;
    out.put_section(&bucket_rows)?;
    out.put_table(&model.input)?;
    out.put_table(&model.output)?;
    let checksum = out.hasher.finalize();
    out.inner.write_all(checksum.as_bytes())?;
    Ok(checksum.to_string())
}

fn damaged(name: &Path, why: &str) -> Error {
    Error::in_file(name, format!("the model file is damaged ({why}); copy it again or retrain"))
}

struct Reader<'a, R> {
    name: &'a Path,
    bytes: Checked<R>,
}

impl<R: Read> Reader<'_, R> {
    /// Memory grows only as bytes arrive.
    fn take<T: Pod>(&mut self, len: u64) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while (items.len() as u64) < len {
            let start = items.len();
            items.resize(len.min(start as u64 + (1 << 20)) as usize, T::zeroed());
            let part = bytemuck::cast_slice_mut(&mut items[start..]);
            self.bytes.inner.read_exact(part).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => damaged(self.name, "it is cut short"),
                _ => Error::io(self.name)(error),
            })?;
            self.bytes.hasher.update(part);
        }
        Ok(items)
    }

    fn take_section<T: Pod>(&mut self, len: impl Into<u64>) -> Result<Vec<T>> {
        let items = self.take(len.into())?;
        self.take::<u8>(self.bytes.padding().len() as u64)?;
        Ok(items)
    }

    fn take_table(&mut self, n_rows: u32, dim: u32) -> Result<Table> {
        let (n_rows, dim) = (n_rows as usize, dim as usize);
        let mut table = Table::zeros(n_rows, dim)
            .map_err(|error| Error::in_file(self.name, error.to_string()))?;
        for first in (0..n_rows).step_by(rows_per_group(dim)) {
            let group: Vec<f32> =
                self.take((rows_per_group(dim).min(n_rows - first) * dim) as u64)?;
            for (row, values) in (first..).zip(group.chunks(dim)) {
                table.row_mut(row).copy_from_slice(values);
            }
        }
        self.take_section::<u8>(0u64)?;
        Ok(table)
    }
}

pub fn read(name: &Path, bytes: impl Read) -> Result<Model> {
    let mut file = Reader { name, bytes: Checked::new(bytes) };
    let header: Header = file.take_section(1u64)?[0];
    if header.version != VERSION {
        let problem = format!(
            "the model has format version {}, and this release reads {VERSION}; upgrade",
            header.version
        );
        return Err(Error::in_file(name, problem));
    }
    if header.check != header.expected_check() {
        return Err(damaged(name, "the header's checksum differs"));
    }
    let ends: Vec<u64> = file.take_section(header.n_words)?;
    let bytes: Vec<u8> = file.take_section(header.n_word_bytes)?;
    let counts = file.take_section(header.n_counts)?;
    let word_rows: Vec<u32> = file.take_section(header.n_words)?;
    let bucket_rows: Vec<[u32; 2]> = file.take_section(header.n_stored_buckets)?;
    let input = file.take_table(header.n_input_rows, header.dim)?;
    let output = file.take_table(header.n_output_rows, header.dim)?;
    if file.bytes.hasher.finalize() != file.take::<u8>(blake3::OUT_LEN as u64)?[..] {
        return Err(damaged(name, "its checksum differs"));
    }

    let starts = std::iter::once(&0).chain(&ends);
    let words: Words = starts
        .zip(&ends)
        .map_while(|(&start, &end)| bytes.get(start as usize..end as usize))
        .collect();
    let mut rows = word_rows.iter().chain(bucket_rows.iter().map(|[_, row]| row));
    if words.len() != ends.len()
        || ![0, header.n_words].contains(&header.n_counts)
        || rows.any(|&row| row >= header.n_input_rows)
    {
        return Err(damaged(name, "its sections disagree"));
    }
    let ngrams = (header.maxn > 0)
        .then(|| Ngrams::new(header.minn, header.maxn, header.n_buckets))
        .transpose();
    Ok(Model {
        words,
        counts,
        ngrams: ngrams.map_err(|error| damaged(name, &error.to_string()))?,
        seed: header.seed,
        input,
        word_rows,
        bucket_rows: bucket_rows.into_iter().map(Into::into).collect(),
        output,
    })
}
