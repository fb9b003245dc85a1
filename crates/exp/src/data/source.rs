//! Data is known by the hash of its content, never by its name, its date or its compression.

use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use embed_core::files;

use super::cache;
use crate::build_info::TRAINER_CODE;
use crate::{Error, ErrorKind, Lab, Result};

/// A file or folder, as it was when the run was planned.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    /// Of the unpacked bytes of each file, so that every packing of one text has one hash.
    pub hash: String,
    /// Of the bytes on disk, which is what the folders of method 1 record.
    pub stored_hash: String,
    stamps: Vec<Stamp>,
    /// Holds what a pipe gave, since data is read more than once.
    copy: Option<tempfile::TempDir>,
}

/// Differs after any write, even one that is undone again.
#[derive(Debug, PartialEq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    changed: (i64, i64),
}

impl Stamp {
    fn new(file: &Metadata) -> Self {
        // A copy can keep the time of modification, but not this one.
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (file.ctime(), file.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        Self { len: file.len(), modified: file.modified().ok(), changed }
    }
}

fn stamps(files: &[PathBuf]) -> Result<Vec<Stamp>> {
    let stamp =
        |file: &PathBuf| Ok(Stamp::new(&file.metadata().map_err(embed_core::Error::io(file))?));
    files.iter().map(stamp).collect()
}

fn hash_of(name: &Path, bytes: impl Read, lab: &Lab) -> embed_core::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(lab.cancellable(bytes)).map_err(embed_core::Error::io(name))?;
    Ok(hasher.finalize())
}

/// Morfessor writes the time into the first line of a segmentation. That is no content: with it,
/// nobody who makes the file again could verify a study. `None` for any other file.
fn undated_hash(file: &Path, lab: &Lab) -> embed_core::Result<Option<blake3::Hash>> {
    let mut bytes = BufReader::new(File::open(file).map_err(embed_core::Error::io(file))?);
    if !bytes
        .fill_buf()
        .map_err(embed_core::Error::io(file))?
        .starts_with(b"# Output from Morfessor")
    {
        return Ok(None);
    }
    bytes.skip_until(b'\n').map_err(embed_core::Error::io(file))?;
    hash_of(file, bytes, lab).map(Some)
}

/// The hashes of what a packed file holds, joined. Unpacking is slow, so they are cached.
fn member_hashes(file: &Path, stored: blake3::Hash, lab: &Lab) -> embed_core::Result<Vec<u8>> {
    let cached = lab.cache_folder().join(format!(
        "{}-{TRAINER_CODE}.{}",
        &stored.to_hex()[..32],
        cache::HASHES
    ));
    if let Some((hashes, _)) = files::unseal(&std::fs::read(&cached).unwrap_or_default()) {
        return Ok(hashes.to_vec());
    }
    let mut hashes = Vec::new();
    files::for_each_member(file, &mut |name, bytes| {
        hashes.extend(hash_of(name, bytes, lab)?.as_bytes());
        Ok(())
    })?;
    // Without a cache the next run only takes longer.
    let _ = files::write_atomically(&cached, |out| {
        files::write_sealed(out, |out| out.write_all(&hashes))
    });
    Ok(hashes)
}

impl Source {
    pub fn of_stream(name: &Path, bytes: impl Read, lab: &Lab) -> Result<Self> {
        let copy = cache::scratch_folder(lab)?;
        let path = copy.path().join(name.file_name().unwrap_or_default());
        let copied = File::create(&path)
            .and_then(|mut file| std::io::copy(&mut lab.cancellable(bytes), &mut file));
        lab.check_cancelled()?;
        copied.map_err(embed_core::Error::io(&path))?;
        Ok(Self { copy: Some(copy), ..Self::new(&path, lab)? })
    }

    pub fn is_stream(&self) -> bool {
        self.copy.is_some()
    }

    /// Calls `visit` with the name and the unpacked bytes of each file.
    pub fn for_each_file(
        &self,
        mut visit: impl FnMut(&Path, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let mut result = Ok(());
        for file in files::files_under(&self.path)? {
            files::for_each_member(&file, &mut |name, bytes| {
                let own_name = self.copy.as_ref().and_then(|copy| name.strip_prefix(copy).ok());
                if result.is_ok() {
                    result = visit(own_name.unwrap_or(name), bytes);
                }
                Ok(())
            })?;
            std::mem::replace(&mut result, Ok(()))?;
        }
        Ok(())
    }

    pub fn new(path: &Path, lab: &Lab) -> Result<Self> {
        if path.exists() && !path.is_file() && !path.is_dir() {
            return Self::of_stream(
                path,
                File::open(path).map_err(embed_core::Error::io(path))?,
                lab,
            );
        }
        let files = files::files_under(path)?;
        if let Some(file) = files.iter().find(|file| !file.is_file()) {
            bail!(
                "{}: this is not a regular file; name it by itself, or take it out of the folder",
                file.display()
            );
        }
        let stamps = stamps(&files)?;
        let (mut of_stored, mut of_content) = (blake3::Hasher::new(), blake3::Hasher::new());
        let hashed = files.iter().try_for_each(|file| {
            let stored =
                hash_of(file, File::open(file).map_err(embed_core::Error::io(file))?, lab)?;
            of_stored.update(stored.as_bytes());
            if files::is_packed(file)? {
                of_content.update(&member_hashes(file, stored, lab)?);
            } else {
                of_content.update(undated_hash(file, lab)?.unwrap_or(stored).as_bytes());
            }
            embed_core::Result::Ok(())
        });
        lab.check_cancelled()?;
        hashed.map_err(|error: embed_core::Error| Error::from(error))?;
        let [hash, stored_hash] =
            [of_content, of_stored].map(|hasher| hasher.finalize().to_string());
        Ok(Self { path: path.to_owned(), hash, stored_hash, stamps, copy: None })
    }

    /// Call after reading, so that no result is filed under content that it was not made from.
    pub fn check_unchanged(&self) -> Result<()> {
        let now = files::files_under(&self.path).ok().and_then(|files| stamps(&files).ok());
        if now.as_ref() == Some(&self.stamps) {
            return Ok(());
        }
        let problem = format!(
            "{} changed during the run; run again once it is complete",
            self.path.display()
        );
        Err(Error::new(ErrorKind::Changed, problem))
    }
}
