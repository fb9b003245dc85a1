//! The cache holds only what can be made again, and stays within a size.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use crate::{Error, Lab, Result};

/// The extensions of our files. Nothing else in the folder is touched.
pub const TOKENS: &str = "tokens";
pub const HASHES: &str = "hashes";

const USUAL_MEGABYTES: u64 = 4000;

pub fn unusable(error: embed_core::Error) -> Error {
    Error::from(error).within("cannot use the cache, which EXP_CACHE can put elsewhere")
}

/// A folder that goes when it is dropped. The system's own may be too small for a corpus.
pub fn scratch_folder(lab: &Lab) -> Result<tempfile::TempDir> {
    let cache = lab.cache_folder();
    std::fs::create_dir_all(cache)
        .and_then(|()| tempfile::Builder::new().prefix("scratch-").tempdir_in(cache))
        .map_err(|error| unusable(embed_core::Error::io(cache)(error)))
}

pub fn mark_used(file: &Path) {
    // At worst it goes early.
    let _ = File::options()
        .append(true)
        .open(file)
        .and_then(|file| file.set_modified(SystemTime::now()));
}

fn is_ours(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    name.get(..32).is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit))
        && file.extension().is_some_and(|end| end == TOKENS || end == HASHES)
}

/// Removes what was used longest ago, until the rest fits `EXP_CACHE_MB`. The file that is about
/// to be written comes on top, so that even a huge corpus is read only once.
pub fn make_room(folder: &Path) -> Result<()> {
    embed_core::files::remove_abandoned_drafts(folder);
    let megabytes = match std::env::var("EXP_CACHE_MB") {
        Ok(text) => text.parse().map_err(|_| {
            Error::invalid(format!("EXP_CACHE_MB is `{text}`; give a whole number"))
        })?,
        Err(_) => USUAL_MEGABYTES,
    };
    let entries =
        folder.read_dir().into_iter().flatten().flatten().filter(|entry| is_ours(&entry.path()));
    let describe = |entry: std::fs::DirEntry| {
        let file = entry.metadata().ok()?;
        Some((file.modified().ok()?, file.len(), entry.path()))
    };
    let mut files: Vec<_> = entries.filter_map(describe).collect();
    files.sort();
    let mut total = 0;
    for (_, len, path) in files.into_iter().rev() {
        total += len;
        if total > megabytes.saturating_mul(1_000_000) {
            // Another run may have removed it.
            let _ = std::fs::remove_file(path);
        }
    }
    Ok(())
}
