//! Data is known by the hash of its content, never by its name or date.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use embed_core::{Error, files};

/// A hash of the bytes of a file, or of all files in a folder.
fn content_hash(path: &Path) -> Result<String> {
    let mut of_all = blake3::Hasher::new();
    for file in files::files_under(path)? {
        if !file.is_file() {
            bail!(
                "{}: this is not a regular file, and data is read more than once; save it to a file first",
                file.display()
            );
        }
        let mut of_file = blake3::Hasher::new();
        std::fs::File::open(&file)
            .and_then(|bytes| of_file.update_reader(bytes).map(drop))
            .map_err(Error::io(&file))?;
        of_all.update(of_file.finalize().as_bytes());
    }
    Ok(of_all.finalize().to_string())
}

/// A file or folder, as it was when the run was planned.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub hash: String,
}

impl Source {
    /// The name that its hash is recorded under.
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn new(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), hash: content_hash(path)? })
    }

    /// Call after reading, so that no result is filed under content that it was not made from.
    pub fn check_unchanged(&self) -> Result<()> {
        if content_hash(&self.path)? != self.hash {
            bail!("{} changed during the run; run again once it is complete", self.path.display());
        }
        Ok(())
    }
}
