//! What all work shares: the folders that outlast a run, who watches, and whether to stop.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub enum Event {
    /// Something that the user should read.
    Notice(String),
    /// Bytes of a download so far. The last event of each has `received == total`.
    Downloading { received: u64, total: Option<u64> },
    /// One of the `n_models` still to make has trained on another million tokens or so.
    Stepped {
        /// The share of all of them that is done, from 0 to 1.
        done: f64,
        n_models: usize,
        step: embed_core::Progress,
        tokens_per_second: f64,
    },
    /// A model is trained and scored, or has failed.
    Finished { title: String, error: Option<String>, n_finished: usize, n_models: usize },
}

/// The way in to the library. Clones share their observer, and are cancelled together.
#[derive(Clone)]
pub struct Lab {
    cache: PathBuf,
    data: PathBuf,
    observer: Arc<dyn Fn(Event) + Send + Sync>,
    is_cancelled: Arc<AtomicBool>,
    pub(crate) scorers: crate::own_scorers::OwnScorers,
}

fn folder_from_env(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A silent one, with the folders that the environment names.
impl Default for Lab {
    fn default() -> Self {
        let home = std::env::home_dir().unwrap_or(std::env::temp_dir());
        let user_cache = folder_from_env("XDG_CACHE_HOME").unwrap_or(home.join(".cache"));
        let user_data = folder_from_env("XDG_DATA_HOME").unwrap_or(home.join(".local/share"));
        Self {
            cache: folder_from_env("EXP_CACHE").unwrap_or(user_cache.join("subword-lab")),
            data: folder_from_env("EXP_DATA").unwrap_or(user_data.join("subword-lab")),
            observer: Arc::new(|_| {}),
            is_cancelled: Arc::default(),
            scorers: Default::default(),
        }
    }
}

impl Lab {
    /// `observer` is told of progress and notices, from any thread.
    pub fn with_observer(self, observer: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { observer: Arc::new(observer), ..self }
    }

    pub fn with_cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: folder.into(), ..self }
    }

    pub fn with_data(self, folder: impl Into<PathBuf>) -> Self {
        Self { data: folder.into(), ..self }
    }

    /// Where tokenised corpora are kept. It may be emptied at any time.
    pub fn cache_folder(&self) -> &Path {
        &self.cache
    }

    /// Where named data sets are looked for and downloaded to. It is never emptied.
    pub fn data_folder(&self) -> PathBuf {
        self.data.clone()
    }

    /// That folder, and the one in the cache where users of method 1 were told to put their data.
    pub(crate) fn data_folders(&self) -> impl Iterator<Item = PathBuf> {
        [self.data_folder(), self.cache.join("data")].into_iter()
    }

    /// Ends all work of this lab at its next step, with [`ErrorKind::Cancelled`]. Finished trials
    /// stay, and those in training leave a checkpoint for another lab to resume from.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "the work was cancelled"));
        }
        Ok(())
    }

    /// `bytes`, which fail once the lab is cancelled. Check [`Self::check_cancelled`] after reading.
    pub(crate) fn cancellable<R: Read>(&self, bytes: R) -> Cancellable<'_, R> {
        Cancellable { lab: self, bytes }
    }

    pub(crate) fn tell(&self, event: Event) {
        (self.observer)(event);
    }

    pub(crate) fn notice(&self, text: impl Into<String>) {
        self.tell(Event::Notice(text.into()));
    }
}

pub(crate) struct Cancellable<'a, R> {
    lab: &'a Lab,
    bytes: R,
}

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.lab.check_cancelled().map_err(io::Error::other)?;
        self.bytes.read(buffer)
    }
}
