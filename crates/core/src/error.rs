use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}{}", path.display(), remedy(cause))]
    Io { path: PathBuf, cause: io::Error },
    /// A file whose content cannot be used. `place` is `file` or `file:line`.
    #[error("{place}: {problem}")]
    Content { place: String, problem: String },
    /// Settings or data that cannot be trained on.
    #[error("{0}")]
    Invalid(String),
    #[error("training diverged in epoch {epoch} at rate {rate}; lower train.lr")]
    Diverged { epoch: usize, rate: f32 },
}

fn remedy(cause: &io::Error) -> &'static str {
    use io::ErrorKind::{
        FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        UnexpectedEof,
    };
    match cause.kind() {
        StorageFull | QuotaExceeded => "; free some space and run again",
        FileTooLarge => "; raise the limit on file size, or choose another place",
        PermissionDenied | ReadOnlyFilesystem => {
            "; change its permissions, or choose another place"
        }
        UnexpectedEof => "; the file is cut short, so copy it again",
        _ => "",
    }
}

impl Error {
    /// For `map_err`: attaches the path that an I/O error is about.
    pub fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub fn in_file(path: &Path, problem: impl Into<String>) -> Self {
        Self::Content { place: path.display().to_string(), problem: problem.into() }
    }

    pub fn at_line(path: &Path, line: usize, problem: impl Into<String>) -> Self {
        Self::Content { place: format!("{}:{line}", path.display()), problem: problem.into() }
    }
}
