//! Plain, compressed and archived files, and the text in them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Compression;
use crate::{Error, Result};

/// Far above any config, benchmark or word list, and low enough to refuse a corpus or a model
/// that was named in their place.
const MAX_SMALL_TEXT_BYTES: u64 = 64 << 20;

/// `path` itself, or every file below it in name order. Hidden files are left out.
pub fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    std::fs::metadata(path).map_err(Error::io(path))?;
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in
        walk.into_iter().filter_entry(|e| e.depth() == 0 || !is_hidden(e.file_name().as_ref()))
    {
        let entry = entry.map_err(|error| Error::io(path)(error.into()))?;
        if !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

const ZIP_START: &[u8] = b"PK\x03\x04";

fn is_tar(path: &Path) -> bool {
    let ends_so = |name: &Path| name.extension().is_some_and(|end| end == "tar" || end == "tgz");
    ends_so(path) || ends_so(&path.with_extension(""))
}

/// Whether [`for_each_member`] gives anything but the file's own bytes.
pub fn is_packed(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(8).read_to_end(&mut start))
        .map_err(Error::io(path))?;
    Ok(is_tar(path) || start.starts_with(ZIP_START) || Compression::of_start(&start).is_some())
}

fn is_hidden(name: &Path) -> bool {
    name.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Calls `visit` with the name and unpacked bytes of a plain or compressed file (gz, bz2, xz,
/// zst), or of each member of a zip or tar archive.
pub fn for_each_member(
    path: &Path,
    visit: &mut dyn FnMut(&Path, &mut dyn Read) -> Result<()>,
) -> Result<()> {
    let failed = Error::io(path);
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(&failed)?);
    let mut visit_unless_hidden = |name: &Path, member: &mut dyn Read| {
        if is_hidden(name) { Ok(()) } else { visit(&path.join(name), member) }
    };
    if file.fill_buf().map_err(&failed)?.starts_with(ZIP_START) {
        let mut archive = zip::ZipArchive::new(file).map_err(|error| failed(error.into()))?;
        for index in 0..archive.len() {
            let mut member = archive.by_index(index).map_err(|error| failed(error.into()))?;
            if member.is_file() {
                let name = String::from_utf8_lossy(member.name_raw()).into_owned();
                visit_unless_hidden(name.as_ref(), &mut member)?;
            }
        }
        return Ok(());
    }
    let mut bytes = decompress(file).map_err(&failed)?;
    if !is_tar(path) {
        return visit(path, &mut bytes);
    }
    for member in tar::Archive::new(bytes).entries().map_err(&failed)? {
        let mut member = member.map_err(&failed)?;
        if member.header().entry_type().is_file() {
            let name = member.path().map_err(&failed)?.into_owned();
            visit_unless_hidden(&name, &mut member)?;
        }
    }
    Ok(())
}

fn decompress(mut file: BufReader<File>) -> io::Result<Box<dyn Read>> {
    match Compression::of_start(file.fill_buf()?) {
        Some(compression) => compression.reader(Box::new(file)),
        None => Ok(Box::new(file)),
    }
}

/// Drops a byte order mark and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub fn decode(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// All of a small text, decoded, with `\n` for every kind of line end.
pub fn read_text(name: &Path, bytes: impl Read) -> Result<String> {
    let mut text = Vec::new();
    decode(bytes).take(MAX_SMALL_TEXT_BYTES + 1).read_to_end(&mut text).map_err(Error::io(name))?;
    if text.len() as u64 > MAX_SMALL_TEXT_BYTES {
        let problem = format!(
            "a config, benchmark or word list may have {} MiB; check that this is the right file",
            MAX_SMALL_TEXT_BYTES >> 20
        );
        return Err(Error::in_file(name, problem));
    }
    String::from_utf8(text.replace("\r\n", "\n").replace("\r", "\n")).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.find_iter("\n").count();
        Error::at_line(name, line, "this is not UTF-8 text; save the file as UTF-8 text or CSV")
    })
}

/// The same of a plain file.
pub fn read_text_file(path: &Path) -> Result<String> {
    read_text(path, File::open(path).map_err(Error::io(path))?)
}

/// Calls `visit` with the number and the bytes of each line that is not blank.
pub fn for_each_line(
    name: &Path,
    bytes: impl Read,
    mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let (mut text, mut block, mut number) = (BufReader::new(decode(bytes)), Vec::new(), 0);
    while text.read_until(b'\n', &mut block).map_err(Error::io(name))? > 0 {
        for line in lines(&block) {
            number += 1;
            if !line.trim_ascii().is_empty() {
                visit(number, line)?;
            }
        }
        block.clear();
    }
    Ok(())
}

/// Splits at LF, CRLF or a bare CR.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    ByteSlice::lines(text).flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split_str("\r"))
}
