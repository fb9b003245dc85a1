//! Opening a model in any format, and saving it in those that hold subwords.

mod compact;
mod fasttext;
mod native;
mod sections;

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use embed_core::{Error, Result, Table, files, formats};

use crate::Model;
use crate::matrix::{Bytes, map};
pub(crate) use compact::n_bytes_beside_codes;
pub use native::Peek;
pub(crate) use sections::stored_rows;

/// Reads a format whose rows are used where they lie.
type InPlace = fn(&Path, &Bytes) -> Result<Model>;

fn recognise(start: &[u8]) -> Option<InPlace> {
    if start.starts_with(&sections::MAGIC) {
        Some(if compact::is_start(start) { compact::read } else { native::read })
    } else {
        fasttext::is_start(start).then_some(fasttext::read)
    }
}

impl Model {
    /// Opens our own file, a fastText .bin, .vec, GloVe text or word2vec binary, compressed or not.
    /// Our own file is checked against its checksum.
    pub fn open(path: &Path) -> crate::Result<Self> {
        if path.is_file()
            && let Ok(bytes) = File::open(path).and_then(|file| map(&file))
            && let Some(read) = recognise((*bytes).as_ref())
        {
            return Ok(read(path, &bytes)?);
        }
        let mut found = None;
        files::for_each_member(path, &mut |name, stream| {
            if found.is_some() {
                return Err(Error::in_file(
                    path,
                    "the archive holds several files; unpack the one to use",
                ));
            }
            let mut bytes = Vec::new();
            stream.take(12).read_to_end(&mut bytes).map_err(Error::io(name))?;
            found = Some(match recognise(&bytes) {
                Some(read) => stream
                    .read_to_end(&mut bytes)
                    .map_err(Error::io(name))
                    .and_then(|_| read(name, &(Arc::new(bytes) as Bytes))),
                None => {
                    formats::read_vectors(name, bytes.chain(stream)).and_then(|(words, vectors)| {
                        Self::of_rows(words, Table::from_view(vectors.view())?.into())
                    })
                }
            }?);
            Ok(())
        })?;
        Ok(found.ok_or_else(|| Error::in_file(path, "the archive is empty"))?)
    }

    /// Opens what [`Self::to_bytes`] gave.
    pub fn from_bytes(bytes: Vec<u8>) -> crate::Result<Self> {
        let name = Path::new("the model");
        let read =
            recognise(&bytes).ok_or_else(|| Error::in_file(name, "these bytes are no model"))?;
        Ok(read(name, &(Arc::new(bytes) as Bytes))?)
    }

    /// The content of its own file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("a vector takes everything");
        bytes
    }

    /// Version 1 where that can hold the model, so that it keeps its hash and opens in more releases.
    fn write(&self, out: &mut dyn Write) -> io::Result<(String, u64)> {
        let fits_version_1 = self.segmenter().is_none_or(|segmenter| segmenter.ngrams().is_some())
            && self.has_word_rows()
            && !self.is_compressed();
        let mut out = Counted { out, n_bytes: 0 };
        let hash = if fits_version_1 {
            native::write(self, &mut out)
        } else {
            compact::write(self, &mut out)
        }?;
        Ok((hash, out.n_bytes))
    }

    /// Writes our own format, atomically; compressed if the name says so.
    pub fn save(&self, path: &Path) -> crate::Result<()> {
        Ok(files::write_packed(path, |out| self.write(out).map(|file| _ = self.file.set(file)))?)
    }

    pub(crate) fn file(&self) -> &(String, u64) {
        if let Some(file) = self.file.get() {
            return file;
        }
        // Writing uses the thread pool, whose other tasks may ask too, so no lock is held over it.
        let file = self.write(&mut io::sink()).expect("a sink takes everything");
        self.file.get_or_init(|| file)
    }

    /// The BLAKE3 checksum that ends the model's own file, in hexadecimal.
    pub fn hash(&self) -> &str {
        &self.file().0
    }

    /// Writes a .bin that fastText and gensim load, with the same vectors for all words.
    pub fn save_fasttext(&self, path: &Path) -> crate::Result<()> {
        fasttext::check_fits(self, path)?;
        Ok(files::write_packed(path, |out| fasttext::write(self, out))?)
    }
}

struct Counted<'a> {
    out: &'a mut dyn Write,
    n_bytes: u64,
}

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&n_written| self.n_bytes += n_written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Walks through a file. No size is used before the file is known to be that long.
struct Cursor<'a> {
    name: &'a Path,
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn damaged(&self, why: &str) -> Error {
        Error::in_file(
            self.name,
            format!("the model file is damaged ({why}); copy it again or retrain"),
        )
    }

    /// Passes over `count` items of `size` bytes, and says where they are.
    fn skip(&mut self, count: u64, size: usize) -> Result<Range<usize>> {
        let end = usize::try_from(count)
            .ok()
            .and_then(|count| count.checked_mul(size)?.checked_add(self.at));
        let end = end
            .filter(|&end| end <= self.bytes.len())
            .ok_or_else(|| self.damaged("it is cut short"))?;
        Ok(std::mem::replace(&mut self.at, end)..end)
    }

    fn take<T: Pod>(&mut self) -> Result<T> {
        Ok(bytemuck::pod_read_unaligned(&self.bytes[self.skip(1, size_of::<T>())?]))
    }
}
