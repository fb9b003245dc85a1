//! A file is written as a draft beside its place, and renamed once it is whole.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::Compression;
use crate::{Error, Result};

const DRAFT_PREFIX: &str = ".subword-lab-draft-";

/// A draft names its machine, since a lock on a cluster's file system may be seen only there.
static OWN_PREFIX: LazyLock<String> = LazyLock::new(|| {
    let machine = blake3::hash(gethostname::gethostname().as_encoded_bytes());
    format!("{DRAFT_PREFIX}{}-", &machine.to_hex()[..8])
});

/// A draft of another machine counts as abandoned once nothing was written to it for this long.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);

/// Replaces `path` with what `fill` writes, or leaves it as it was.
pub fn write_atomically<T>(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> Result<T> {
    let write = || {
        let old = std::fs::metadata(path).ok();
        let is_redirection = path == "/dev/stdout" || path.starts_with("/dev/fd");
        if is_redirection || old.as_ref().is_some_and(|old| !old.is_file() && !old.is_dir()) {
            // A pipe, a device or what a shell has opened is written to, never replaced.
            return fill(&mut File::options().append(true).open(path)?);
        }
        // Renaming would get round the protection of a file, and would replace a link to it.
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let path = &path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        // `create_new` gives the file the user's usual permissions.
        let draft = tempfile::Builder::new()
            .prefix(&*OWN_PREFIX)
            .make_in(folder, |draft| File::create_new(draft))?;
        // The lock marks the draft as live. A file system without locks keeps all its drafts.
        let _ = draft.as_file().lock();
        if let Some(old) = old {
            // Not every file system has permissions to keep.
            let _ = draft.as_file().set_permissions(old.permissions());
        }
        let value = fill_durably(draft.as_file(), fill)?;
        draft.persist(path)?;
        Ok(value)
    };
    write().map_err(Error::io(path))
}

/// Returns once all that `fill` wrote is on the disk. A long file goes there while it is filled.
fn fill_durably<T>(
    file: &File,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> io::Result<T> {
    const SYNC_EVERY: Duration = Duration::from_millis(100);
    let (filling, filled) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let syncer = std::thread::Builder::new().spawn_scoped(scope, move || {
            while filled.recv_timeout(SYNC_EVERY) == Err(RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            io::Result::Ok(())
        })?;
        let mut writer = BufWriter::with_capacity(1 << 18, file);
        let value = fill(&mut writer)?;
        writer.flush()?;
        drop(filling);
        syncer.join().expect("syncing does not panic")?;
        file.sync_data()?;
        Ok(value)
    })
}

/// As [`write_atomically`], but compressed if the name ends in `.gz`, `.bz2`, `.xz` or `.zst`.
pub fn write_packed(
    path: &Path,
    mut fill: impl FnMut(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    write_atomically(path, |file| match Compression::of_name(path) {
        Some(compression) => compression.write(file, &mut fill),
        None => fill(file),
    })
}

/// Frees the space of the writes in `folder` whose process was killed.
pub fn remove_abandoned_drafts(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if is_abandoned(&entry).unwrap_or(false) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(entry: &std::fs::DirEntry) -> io::Result<bool> {
    let name = entry.file_name();
    let name = name.as_encoded_bytes();
    if !name.starts_with(DRAFT_PREFIX.as_bytes()) {
        return Ok(false);
    }
    let draft = entry.metadata()?;
    let is_old = draft.modified()?.elapsed().is_ok_and(|pause| pause > LONGEST_PAUSE);
    // An empty draft may be one that its writer has yet to lock.
    let lock_tells = name.starts_with(OWN_PREFIX.as_bytes()) && draft.len() > 0;
    Ok((is_old || lock_tells) && File::open(entry.path())?.try_lock_shared().is_ok())
}
