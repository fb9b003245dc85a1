//! Writing into a results folder. A list of our own files keeps a user's files from being
//! overwritten or deleted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use embed_core::Error;
use embed_core::files::write_atomically;

/// A file name and its content.
pub type Output = (String, Vec<u8>);

/// A set of files that is replaced as a whole.
pub struct Written {
    folder: PathBuf,
    list: PathBuf,
}

impl Written {
    pub fn new(folder: &Path, kind: &str) -> Self {
        Self { folder: folder.to_owned(), list: folder.join(format!(".written-{kind}")) }
    }

    fn names(&self) -> BTreeSet<String> {
        let list = std::fs::read_to_string(&self.list).unwrap_or_default();
        list.lines()
            .filter(|name| Path::new(name).file_name() == Some(name.as_ref()))
            .map(str::to_owned)
            .collect()
    }

    fn note<'a>(&self, mut names: impl Iterator<Item = &'a String>) -> Result<()> {
        Ok(write_atomically(&self.list, |file| {
            names.try_for_each(|name| writeln!(file, "{name}"))
        })?)
    }

    pub fn check_free<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<()> {
        // Another runner lists a file before it writes it, so the list is read second.
        let present: Vec<&str> =
            names.into_iter().filter(|name| self.folder.join(name).exists()).collect();
        let ours = self.names();
        match present.into_iter().find(|name| !ours.contains(*name)) {
            Some(name) => bail!(
                "{} was not written by exp; move it, or choose another folder with --out",
                self.folder.join(name).display()
            ),
            None => Ok(()),
        }
    }

    /// Writes `outputs` and removes the earlier files that are not among them.
    pub fn replace(&self, outputs: &[Output]) -> Result<()> {
        let changed: Vec<&Output> = outputs
            .iter()
            .filter(|(name, content)| {
                !std::fs::read(self.folder.join(name)).is_ok_and(|old| old == *content)
            })
            .collect();
        self.check_free(changed.iter().map(|(name, _)| name.as_str()))?;
        let (old, new) = (self.names(), outputs.iter().map(|(name, _)| name.clone()).collect());
        self.note(old.union(&new))?;
        for (name, content) in changed {
            write_atomically(&self.folder.join(name), |file| file.write_all(content))?;
        }
        for stale in
            old.difference(&new).map(|name| self.folder.join(name)).filter(|path| path.exists())
        {
            std::fs::remove_file(&stale).map_err(Error::io(&stale))?;
        }
        self.note(new.iter())
    }
}
