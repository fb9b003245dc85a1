//! Opening a model in any format, and saving it in those that hold subwords.

mod fasttext;
mod native;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use embed_core::{Error, Result, Table, files, formats};

use crate::Model;
use crate::matrix::{Bytes, map};
pub use native::Peek;

/// Reads a format whose rows are used where they lie.
type InPlace = fn(&Path, &Bytes) -> Result<Model>;

fn recognise(start: &[u8]) -> Option<InPlace> {
    if start.starts_with(&native::MAGIC) {
        Some(native::read)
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
            stream.take(8).read_to_end(&mut bytes).map_err(Error::io(name))?;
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

    /// Writes our own format, atomically; compressed if the name says so.
    pub fn save(&self, path: &Path) -> crate::Result<()> {
        Ok(files::write_packed(path, |out| {
            let hash = native::write(self, out)?;
            self.hash.get_or_init(|| hash);
            Ok(())
        })?)
    }

    /// The BLAKE3 checksum that ends the model's own file, in hexadecimal.
    pub fn hash(&self) -> &str {
        self.hash
            .get_or_init(|| native::write(self, &mut io::sink()).expect("a sink takes everything"))
    }

    /// Writes a .bin that fastText and gensim load, with the same vectors for all words.
    pub fn save_fasttext(&self, path: &Path) -> crate::Result<()> {
        fasttext::check_fits(self, path)?;
        Ok(files::write_packed(path, |out| fasttext::write(self, out))?)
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
