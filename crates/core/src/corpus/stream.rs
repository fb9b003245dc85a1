//! The ids of a corpus, in a nameless temporary file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::{Error, Result};

/// Stands in the stream wherever windows must stop. It ends a document.
pub(crate) const BOUNDARY: u32 = u32::MAX;
/// The stream is shuffled and indexed in blocks of this many ids.
pub(crate) const BLOCK_IDS: u64 = 4096;

#[derive(Debug)]
pub(crate) struct Stream {
    file: Mutex<File>,
    folder: PathBuf,
    /// Tokens and boundaries.
    len: u64,
    /// For each block, the document that it begins in.
    first_documents: Vec<usize>,
    n_boundaries: usize,
    ends_in_a_word: bool,
}

pub(super) struct StreamWriter(Stream);

impl StreamWriter {
    pub fn new(folder: &Path) -> Result<Self> {
        let file = std::fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .map_err(Error::io(folder))?;
        Ok(Self(Stream {
            file: file.into(),
            folder: folder.to_owned(),
            len: 0,
            first_documents: Vec::new(),
            n_boundaries: 0,
            ends_in_a_word: false,
        }))
    }

    pub fn len(&self) -> u64 {
        self.0.len
    }

    pub fn write(&mut self, ids: &[u32]) -> Result<()> {
        let stream = &mut self.0;
        stream
            .file
            .get_mut()
            .expect("not shared yet")
            .write_all(bytemuck::cast_slice(ids))
            .map_err(Error::io(&stream.folder))?;
        let (head, rest) = ids.split_at(
            ids.len().min((stream.len.next_multiple_of(BLOCK_IDS) - stream.len) as usize),
        );
        let n_boundaries = |ids: &[u32]| ids.iter().filter(|&&id| id == BOUNDARY).count();
        stream.n_boundaries += n_boundaries(head);
        for block in rest.chunks(BLOCK_IDS as usize) {
            stream.first_documents.push(stream.n_boundaries);
            stream.n_boundaries += n_boundaries(block);
        }
        stream.len += ids.len() as u64;
        stream.ends_in_a_word = ids.last().map_or(stream.ends_in_a_word, |&id| id != BOUNDARY);
        Ok(())
    }

    pub fn finish(self) -> Stream {
        self.0
    }
}

impl Stream {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn n_documents(&self) -> usize {
        self.n_boundaries + usize::from(self.ends_in_a_word)
    }

    pub fn first_document(&self, block: u64) -> usize {
        self.first_documents[block as usize]
    }

    pub fn block(&self, block: u64) -> Range<u64> {
        block * BLOCK_IDS..self.len.min((block + 1) * BLOCK_IDS)
    }

    pub fn read(&self, positions: Range<u64>) -> Result<Vec<u32>> {
        let mut ids = vec![0; (positions.end - positions.start) as usize];
        let mut file = self.file.lock().expect("no reader panics");
        let read = file
            .seek(SeekFrom::Start(positions.start * 4))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut ids)));
        read.map_err(Error::io(&self.folder))?;
        Ok(ids)
    }

    /// All the ids, a few megabytes at a time.
    pub fn in_parts(&self) -> impl Iterator<Item = Result<Vec<u32>>> {
        const PART_IDS: u64 = 1 << 21;
        (0..self.len)
            .step_by(PART_IDS as usize)
            .map(|start| self.read(start..self.len.min(start + PART_IDS)))
    }

    pub fn document(&self, document: usize) -> Result<Vec<u32>> {
        let first_block =
            self.first_documents.partition_point(|&first| first < document).saturating_sub(1);
        let (mut at, mut ids) = (self.first_documents[first_block], Vec::new());
        for block in first_block..self.first_documents.len() {
            for id in self.read(self.block(block as u64))? {
                match id {
                    BOUNDARY if at == document => return Ok(ids),
                    BOUNDARY => at += 1,
                    _ if at == document => ids.push(id),
                    _ => {}
                }
            }
        }
        Ok(ids)
    }
}
