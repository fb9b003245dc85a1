//! The files that a path stands for: itself, those of a folder, or those that match a pattern.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

pub(super) fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// In order of name. The part of `pattern` that exists is taken as it is spelled.
fn matches(pattern: &Path) -> Vec<PathBuf> {
    let folder = pattern.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new(""));
    let rest = pattern.strip_prefix(folder).unwrap_or(pattern);
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(rest);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(&pattern.to_string_lossy(), options);
    let mut found: Vec<PathBuf> = found.into_iter().flatten().flatten().collect();
    found.sort();
    // A folder stands for all below it.
    found.dedup_by(|later, earlier| later.starts_with(earlier));
    found
}

/// Whether `path` is a file, a folder, or a pattern that matches one.
pub fn exists(path: &Path) -> bool {
    path.exists() || !matches(path).is_empty()
}

/// `path` itself, or every file below it in name order. Hidden files are left out. A path that
/// does not exist may be a pattern with `*`, `**`, `?` and `[...]`.
pub fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    let roots = match std::fs::metadata(path) {
        Ok(_) => vec![path.to_owned()],
        Err(error) => {
            Some(matches(path)).filter(|found| !found.is_empty()).ok_or(Error::io(path)(error))?
        }
    };
    let mut files = Vec::new();
    for root in roots {
        let walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|e| e.depth() == 0 || !is_hidden(e.file_name()))
        {
            let entry = entry.map_err(|error| Error::io(path)(error.into()))?;
            if !entry.file_type().is_dir() {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}
