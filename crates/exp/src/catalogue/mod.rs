//! Named data: where it is looked for, and how it is had.

mod download;
mod recipes;
mod sets;
pub mod synthetic;
mod transfer;

use std::path::{Path, PathBuf};

use embed_core::files::Compression;

use crate::{Lab, Result};
use download::Download;
use sets::DATA_SETS;
pub use sets::ENGLISH;

/// Stands for the benchmarks that belong to the corpus.
pub const DEFAULT_BENCHMARKS: &str = "default";

pub const STANDARD_INPUT: &str = "-";

pub enum Role {
    Corpus {
        benchmarks: &'static [&'static str],
        /// Another corpus that begins with this one, and this one's tokens. It serves where it is at hand.
        start_of: Option<(&'static str, u64)>,
        label_columns: &'static [usize],
    },
    Benchmark,
}

pub enum Supply {
    Generated,
    BuiltIn(&'static [u8]),
    /// A file or folder of one of these names anywhere in the data folder, or else at this path of the system.
    Installed(&'static [&'static str], &'static str),
    /// The same, or else downloaded under the first name. A name with `*` stands for several files.
    Download(&'static [&'static str], Download),
}

pub struct DataSet {
    pub name: &'static str,
    pub role: Role,
    pub supply: Supply,
    pub credit: &'static str,
    pub licence: &'static str,
}

pub fn find(name: &str) -> Option<&'static DataSet> {
    DATA_SETS.iter().find(|entry| entry.name == name)
}

pub fn is_name(name: &str) -> bool {
    [DEFAULT_BENCHMARKS, STANDARD_INPUT].contains(&name) || find(name).is_some()
}

/// The end of a message about an unknown name.
pub fn suggestion(typed: &str) -> String {
    let likeness = |entry: &DataSet| strsim::jaro_winkler(entry.name, &typed.to_lowercase());
    let best = DATA_SETS
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|entry| likeness(entry) > 0.75);
    best.map(|entry| format!("; did you mean `{}`?", entry.name)).unwrap_or_default()
}

/// Where `name` is below `folder`, compressed or not.
fn search(folder: &Path, name: &str) -> Option<PathBuf> {
    let walk = walkdir::WalkDir::new(folder).max_depth(5).follow_links(true).sort_by_file_name();
    // Downloads in progress are in hidden folders.
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut entries = walk.into_iter().filter_entry(is_visible).flatten();
    if name.contains('*') {
        let folders = entries.filter(|entry| entry.file_type().is_dir());
        return folders
            .map(|entry| entry.path().join(format!("{name}*")))
            .find(|pattern| embed_core::files::exists(pattern));
    }
    let is_named = |path: &Path| {
        path.ends_with(name)
            || (Compression::of_name(path).is_some() && path.with_extension("").ends_with(name))
    };
    entries.find(|entry| is_named(entry.path())).map(walkdir::DirEntry::into_path)
}

impl DataSet {
    /// What it may be called in the data folder; nothing if it is part of the program.
    fn names(&self) -> &'static [&'static str] {
        match self.supply {
            Supply::Generated | Supply::BuiltIn(_) => &[],
            Supply::Installed(names, _) | Supply::Download(names, _) => names,
        }
    }

    fn on_disk(&self, lab: &Lab) -> Option<PathBuf> {
        let found = lab
            .data_folders()
            .find_map(|folder| self.names().iter().find_map(|name| search(&folder, name)));
        match self.supply {
            Supply::Installed(_, path) => {
                found.or(Some(PathBuf::from(path)).filter(|path| path.exists()))
            }
            _ => found,
        }
    }

    /// Its own file, or else that of a longer corpus that starts with it.
    fn at_hand(&self, lab: &Lab) -> Option<PathBuf> {
        let longer = if let Role::Corpus { start_of, .. } = self.role { start_of } else { None };
        self.on_disk(lab).or_else(|| find(longer?.0)?.on_disk(lab))
    }

    fn state(&self, lab: &Lab) -> String {
        match &self.supply {
            Supply::Generated => "generated".into(),
            Supply::BuiltIn(_) => "built in".into(),
            _ if self.at_hand(lab).is_some() => "present".into(),
            Supply::Download(..) => "downloads on first use".into(),
            Supply::Installed(names, _) => format!("needs {}", names[0]),
        }
    }

    /// Its path, after a download if need be.
    pub fn obtain(&self, lab: &Lab) -> Result<PathBuf> {
        if let Some(path) = self.at_hand(lab) {
            if path.starts_with(lab.cache_folder()) && !path.starts_with(lab.data_folder()) {
                let [old, new] = [&path, &lab.data_folder()].map(|path| path.display().to_string());
                lab.notice(format!(
                    "{old} would be lost if the cache were emptied; move it to {new}."
                ));
            }
            return Ok(path);
        }
        let (folder, file) = (lab.data_folder(), self.names().first().unwrap_or(&self.name));
        let remedy = format!(
            "put it at {}, or set EXP_DATA to a folder that holds it",
            folder.join(file).display()
        );
        let Supply::Download(_, download) = &self.supply else {
            bail!("`{}` ({}) has no download; {remedy}", self.name, self.credit);
        };
        let remedy = format!(
            "could not download `{}`; try again, or take {file} from {} and {remedy}",
            self.name,
            download.origin()
        );
        let client = transfer::Client::new(lab);
        lab.notice(format!(
            "Downloading {} from {}",
            self.name,
            client.mirror.as_deref().unwrap_or(download.origin())
        ));
        download.fetch(file, &folder, &client).map_err(|error| error.within(remedy))?;
        self.on_disk(lab).ok_or_else(|| {
            crate::Error::invalid(format!("{file} vanished from {}", folder.display()))
        })
    }
}

/// A named data set, and whether it is at hand.
pub struct DataSetState {
    pub name: &'static str,
    pub kind: &'static str,
    pub state: String,
    pub licence: &'static str,
    pub credit: &'static str,
}

impl Lab {
    pub fn data_sets(&self) -> Vec<DataSetState> {
        let describe = |set: &DataSet| DataSetState {
            name: set.name,
            kind: match set.role {
                Role::Corpus { .. } => "corpus",
                Role::Benchmark => "benchmark",
            },
            state: set.state(self),
            licence: set.licence,
            credit: set.credit,
        };
        DATA_SETS.iter().map(describe).collect()
    }
}
