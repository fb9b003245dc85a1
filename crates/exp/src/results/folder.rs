//! Writing into a results folder. A list of our own files, with their hashes, keeps a user's files
//! and edits from being overwritten or deleted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use embed_core::Error;
use embed_core::files::write_atomically;

use crate::{Lab, Result};

/// The sets of files that a folder has.
pub const TABLES: &str = "tables";
pub const REPORT: &str = "report";

/// A file name and its content.
pub type Output = (String, Vec<u8>);

/// File names, each with the hash of its content.
type Listing = BTreeSet<(String, String)>;

pub fn hash(content: &[u8]) -> String {
    blake3::hash(content).to_hex()[..12].to_owned()
}

/// A set of files that is replaced as a whole.
pub struct Written<'a> {
    lab: &'a Lab,
    folder: PathBuf,
    list: PathBuf,
}

impl<'a> Written<'a> {
    pub fn new(folder: &Path, kind: &str, lab: &'a Lab) -> Self {
        Self { lab, folder: folder.to_owned(), list: folder.join(format!(".written-{kind}")) }
    }

    fn listing(&self) -> Listing {
        let list = std::fs::read_to_string(&self.list).unwrap_or_default();
        list.lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(_, name)| Path::new(name).file_name() == Some(name.as_ref()))
            .map(|(hash, name)| (name.to_owned(), hash.to_owned()))
            .collect()
    }

    pub fn names(&self) -> Vec<String> {
        let names: BTreeSet<String> = self.listing().into_iter().map(|(name, _)| name).collect();
        names.into_iter().collect()
    }

    /// The files as they are now.
    pub fn read(&self) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for name in self.names() {
            let path = self.folder.join(&name);
            if path.exists() {
                outputs.push((name, std::fs::read(&path).map_err(Error::io(&path))?));
            }
        }
        Ok(outputs)
    }

    fn note(&self, listing: &Listing) -> Result<()> {
        Ok(write_atomically(&self.list, |file| {
            listing.iter().try_for_each(|(name, hash)| writeln!(file, "{hash} {name}"))
        })?)
    }

    pub fn check_free<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<()> {
        // Another runner lists a file before it writes it, so the list is read second.
        let present: Vec<&str> =
            names.into_iter().filter(|name| self.folder.join(name).exists()).collect();
        let ours = self.listing();
        match present.into_iter().find(|name| ours.iter().all(|(own, _)| own != name)) {
            Some(name) => bail!(
                "{} was not written by exp; move it, or choose another folder with --out",
                self.folder.join(name).display()
            ),
            None => Ok(()),
        }
    }

    /// Moves a file aside if it is no longer as we wrote it.
    fn keep_edits(&self, name: &str, ours: &Listing) -> Result<()> {
        let path = self.folder.join(name);
        if let Ok(hash) = std::fs::read(&path).map(|content| hash(&content))
            && !ours.contains(&(name.to_owned(), hash.clone()))
        {
            let aside = self.folder.join(format!("edited-{hash}-{name}"));
            std::fs::rename(&path, &aside).map_err(Error::io(&path))?;
            self.lab.notice(format!("{name} was edited, and is kept as {}", aside.display()));
        }
        Ok(())
    }

    /// Writes `outputs` and removes the earlier files that are not among them.
    pub fn replace(&self, outputs: &[Output]) -> Result<()> {
        let is_current = |(name, content): &Output| {
            std::fs::read(self.folder.join(name)).is_ok_and(|old| old == *content)
        };
        let changed: Vec<&Output> = outputs.iter().filter(|output| !is_current(output)).collect();
        self.check_free(changed.iter().map(|(name, _)| name.as_str()))?;
        let old = self.listing();
        let new = outputs.iter().map(|(name, content)| (name.clone(), hash(content))).collect();
        // Both are listed until the end, so that a killed run leaves no file unaccounted for.
        self.note(&(&old | &new))?;
        for (name, content) in changed {
            self.keep_edits(name, &old)?;
            write_atomically(&self.folder.join(name), |file| file.write_all(content))?;
        }
        for (stale, _) in old.iter().filter(|(name, _)| outputs.iter().all(|(new, _)| new != name))
        {
            self.keep_edits(stale, &old)?;
            let path = self.folder.join(stale);
            if path.exists() {
                std::fs::remove_file(&path).map_err(Error::io(&path))?;
            }
        }
        self.note(&new)
    }
}
