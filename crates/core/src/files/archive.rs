//! Compressed files and archives. An archive reads as its folder would: by name, without what is
//! hidden, and with each member unpacked in its turn.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use super::Compression;
use super::find::is_hidden;
use crate::{Error, Result};

type Visit<'a> = dyn FnMut(&Path, &mut dyn Read) -> Result<()> + 'a;

/// An archive can hold itself.
const MAX_DEPTH: usize = 8;

enum Packing {
    Compressed(Compression),
    Zip,
    Tar,
}

impl Packing {
    /// Enough to tell them apart.
    const START_BYTES: u64 = 512;

    fn of(start: &[u8]) -> Option<Self> {
        if start.starts_with(b"PK\x03\x04") {
            return Some(Self::Zip);
        }
        if matches!(start.get(257..265), Some(b"ustar\x0000" | b"ustar  \x00")) {
            return Some(Self::Tar);
        }
        Compression::of_start(start).map(Self::Compressed)
    }
}

fn read_start(name: &Path, bytes: &mut dyn Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(Packing::START_BYTES).read_to_end(&mut start).map_err(Error::io(name))?;
    Ok(start)
}

/// Whether [`for_each_member`] gives anything but the file's own bytes.
pub fn is_packed(path: &Path) -> Result<bool> {
    let mut file = File::open(path).map_err(Error::io(path))?;
    Ok(Packing::of(&read_start(path, &mut file)?).is_some())
}

/// Calls `visit` with the name and unpacked bytes of a plain or compressed file (gz, bz2, xz,
/// zst), or of each member of a zip or tar archive.
pub fn for_each_member(path: &Path, visit: &mut Visit) -> Result<()> {
    let mut file = File::open(path).map_err(Error::io(path))?;
    let start = read_start(path, &mut file)?;
    match Packing::of(&start) {
        Some(Packing::Zip) if path.is_file() => unzip(path, file, 0, visit),
        _ => unpack(path, &mut start.chain(file), 0, visit),
    }
}

fn unpack(name: &Path, bytes: &mut dyn Read, depth: usize, visit: &mut Visit) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::in_file(name, "it is packed too many times over; unpack it first"));
    }
    let start = read_start(name, bytes)?;
    let mut bytes = BufReader::with_capacity(1 << 16, start.chain(bytes));
    match Packing::of(&start) {
        None => visit(name, &mut bytes),
        Some(Packing::Compressed(compression)) => {
            let mut unpacked = compression.reader(Box::new(bytes)).map_err(Error::io(name))?;
            unpack(name, &mut unpacked, depth + 1, visit)
        }
        Some(Packing::Zip) => {
            let mut copy = scratch_file()?;
            io::copy(&mut bytes, &mut copy).map_err(Error::io(name))?;
            unzip(name, copy, depth, visit)
        }
        Some(Packing::Tar) => untar(name, &mut bytes, depth, visit),
    }
}

fn scratch_file() -> Result<File> {
    tempfile::tempfile().map_err(Error::io(&std::env::temp_dir()))
}

/// The path within the archive's folder, unless it is hidden.
fn visible(member: &Path) -> Option<PathBuf> {
    let parts = member.components().filter(|part| matches!(part, Component::Normal(_)));
    Some(parts.collect::<PathBuf>()).filter(|path| !path.iter().any(is_hidden))
}

fn unzip(name: &Path, file: File, depth: usize, visit: &mut Visit) -> Result<()> {
    let failed = |error: zip::result::ZipError| Error::io(name)(error.into());
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(failed)?;
    let mut members = BTreeMap::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(failed)?;
        let path = visible(String::from_utf8_lossy(member.name_raw()).as_ref().as_ref());
        members.extend(path.filter(|_| member.is_file()).map(|path| (path, index)));
    }
    for (path, index) in members {
        unpack(&name.join(path), &mut archive.by_index(index).map_err(failed)?, depth + 1, visit)?;
    }
    Ok(())
}

/// Members come in any order, so they wait in a temporary file.
fn untar(name: &Path, bytes: &mut dyn Read, depth: usize, visit: &mut Visit) -> Result<()> {
    let (failed, mut copies) = (Error::io(name), scratch_file()?);
    let (mut members, mut end) = (BTreeMap::new(), 0);
    for member in tar::Archive::new(bytes).entries().map_err(&failed)? {
        let mut member = member.map_err(&failed)?;
        let Some(path) = visible(&member.path().map_err(&failed)?) else { continue };
        let kind = member.header().entry_type();
        if kind.is_symlink() || kind.is_hard_link() {
            let problem = "this is a link; unpack the archive and name its folder";
            return Err(Error::in_file(&name.join(path), problem));
        }
        if kind.is_file() || kind.is_gnu_sparse() {
            let len = io::copy(&mut member, &mut copies).map_err(&failed)?;
            members.insert(path, (end, len));
            end += len;
        }
    }
    for (path, (start, len)) in members {
        copies.seek(SeekFrom::Start(start)).map_err(&failed)?;
        unpack(&name.join(path), &mut (&copies).take(len), depth + 1, visit)?;
    }
    Ok(())
}
