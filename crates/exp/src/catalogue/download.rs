//! Fetches a data set once. Nothing appears under its name until its checksums have matched.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use embed_core::{Error, files};

use super::recipes::Recipe;
use super::transfer::{Client, Wanted, check_sum};
use crate::Result;

pub enum Download {
    Single(Single),
    /// Files that are kept as they are, in a folder of this name.
    Folder(&'static str, Listed),
    /// Files that a recipe makes into one, which has this checksum.
    Made {
        listed: Listed,
        recipe: Recipe,
        sha256: &'static str,
    },
}

/// The set itself, or an archive that holds it as a file or as a folder of text files.
pub struct Single {
    pub url: &'static str,
    /// Of that file, or of the folder's files joined in order of name.
    pub sha256: &'static str,
}

/// The address of a folder, and then for each file a line: its SHA-256, its bytes (0 if they are
/// not known) and its path.
pub struct Listed {
    listing: &'static str,
    n_files: usize,
}

impl Listed {
    pub const fn new(listing: &'static str) -> Self {
        Self { listing, n_files: usize::MAX }
    }

    pub const fn first(self, n_files: usize) -> Self {
        Self { n_files, ..self }
    }

    fn folder_url(&self) -> &str {
        self.listing.lines().next().unwrap_or_default()
    }

    fn wanted(&self, folder: &Path) -> Vec<Wanted> {
        let file = |line: &'static str| {
            let (sha256, rest) = line.split_once(' ')?;
            let (n_bytes, path) = rest.split_once(' ')?;
            Some(Wanted {
                url: format!("{}/{}", self.folder_url(), super::transfer::escaped(path)),
                place: folder.join(path),
                sha256: Some(sha256),
                n_bytes: n_bytes.parse().ok().filter(|&n_bytes| n_bytes > 0),
            })
        };
        let files = self.listing.lines().skip(1).take(self.n_files);
        files.map(|line| file(line).expect("the listing is part of the program")).collect()
    }
}

impl Download {
    pub fn origin(&self) -> &str {
        match self {
            Self::Single(single) => single.url,
            Self::Folder(_, listed) | Self::Made { listed, .. } => listed.folder_url(),
        }
    }

    /// Puts the set in the `data` folder, as `name` unless it has a folder of its own. Files that
    /// arrived whole wait in a hidden folder, so that the next try goes on from them.
    pub fn fetch(&self, name: &str, data: &Path, client: &Client) -> Result<()> {
        let name = if let Self::Folder(folder, _) = self { folder } else { name };
        let (place, work) =
            (data.join(name), data.join(format!(".download-{}", name.replace('/', "-"))));
        std::fs::create_dir_all(&work).map_err(Error::io(&work))?;
        let lock = File::create(work.join("lock")).map_err(Error::io(&work))?;
        // Without locks two runs do the same work, and neither tears a file.
        let _ = lock.lock();
        if !place.exists() {
            let made = self.make(name, &work, client)?;
            std::fs::create_dir_all(place.parent().unwrap_or(data))
                .and_then(|()| std::fs::rename(made, &place))
                .or_else(|error| if place.exists() { Ok(()) } else { Err(error) })
                .map_err(Error::io(&place))?;
        }
        // The run that was first has removed it.
        let _ = std::fs::remove_dir_all(work);
        Ok(())
    }

    fn make(&self, name: &str, work: &Path, client: &Client) -> Result<PathBuf> {
        let (received, made) = (work.join("received"), work.join("made"));
        match self {
            Self::Single(Single { url, sha256 }) => {
                let is_itself = url.ends_with(name.rsplit('/').next().unwrap_or(name));
                let sum = is_itself.then_some(*sha256);
                client.receive(&[Wanted {
                    url: (*url).into(),
                    place: received.clone(),
                    sha256: sum,
                    n_bytes: None,
                }])?;
                if is_itself {
                    return Ok(received);
                }
                take_out(name, &received, &made)?;
                check_sum(&made.join(name), sha256)?;
                Ok(made.join(name))
            }
            Self::Folder(_, listed) => client.receive(&listed.wanted(&received)).map(|()| received),
            Self::Made { listed, recipe, sha256 } => {
                let wanted = listed.wanted(&received);
                client.receive(&wanted)?;
                let text =
                    recipe.make(&Vec::from_iter(wanted.into_iter().map(|file| file.place)))?;
                files::write_atomically(&made, |file| file.write_all(&text))?;
                check_sum(&made, sha256).map(|()| made)
            }
        }
    }
}

/// Copies the file or the folder of text files that is called `name` from an archive into `folder`.
fn take_out(name: &str, archive: &Path, folder: &Path) -> Result<()> {
    let mut members = BTreeMap::new();
    files::for_each_member(archive, &mut |member, bytes| {
        let inside: PathBuf = member
            .strip_prefix(archive)
            .unwrap_or(member)
            .iter()
            .skip_while(|part| *part != name)
            .collect();
        if inside == Path::new(name) || inside.extension().is_some_and(|end| end == "txt") {
            bytes.read_to_end(members.entry(inside).or_default()).map_err(Error::io(member))?;
        }
        Ok(())
    })?;
    ensure!(!members.is_empty(), "the download does not hold {name}");
    for (inside, bytes) in members {
        files::write_atomically(&folder.join(inside), |file| file.write_all(&bytes))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
