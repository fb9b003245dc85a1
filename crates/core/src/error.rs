use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names its cause. What to change in a config is for the caller to add.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}{}", path.display(), remedy(cause))]
    Io { path: PathBuf, cause: io::Error },
    /// A file whose content cannot be used. `place` is `file` or `file:line`.
    #[error("{place}: {problem}")]
    Content { place: String, problem: String },
    /// Arguments that have no meaning, or do not fit each other.
    #[error("{0}")]
    Invalid(String),
    #[error("{place}: expected {expected}, as in the other rows")]
    MisfitRow { place: String, expected: String },
    /// `choices` are the names of the fields, or else their numbers.
    #[error("{place}: {doubt}; it has {}", choices.join(", "))]
    UnclearField { place: String, doubt: String, choices: Vec<String> },
    #[error("{0}")]
    NotText(crate::files::StrayBytes),
    #[error("the corpus holds no words")]
    NoWords,
    #[error("the corpus repeats one word, and training needs two")]
    OneWord,
    #[error(
        "{kept} of the {distinct} distinct words in the corpus occur {min_count} times, and training needs two"
    )]
    TooFewWords { kept: usize, distinct: usize, min_count: u64 },
    #[error("nothing was trained, since no line kept two words")]
    NothingTrained,
    #[error("cannot make a table of {n_rows} rows of {dim} numbers ({:.1} GB): {cause}", *bytes as f64 / 1e9)]
    OutOfMemory { n_rows: usize, dim: usize, bytes: usize, cause: io::Error },
    #[error("training diverged in epoch {epoch} at rate {rate}")]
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
