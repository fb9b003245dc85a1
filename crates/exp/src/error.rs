//! The one error of this library: a kind to act on, and a message with the cause and the remedy.

use std::fmt::{self, Display};
use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorKind {
    /// Settings that have no meaning, or do not suit the data.
    Invalid,
    /// A file whose content cannot be used.
    Content,
    Io(io::ErrorKind),
    /// A file changed while it was in use.
    Changed,
    OutOfMemory,
    Diverged,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The same error, with `context` before its message.
    pub fn within(self, context: impl Display) -> Self {
        Self::new(self.kind, format!("{context}: {}", self.message))
    }

    pub(crate) fn with_remedy(self, remedy: impl Display) -> Self {
        Self::new(self.kind, format!("{}; {remedy}", self.message))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error)
    }
}

macro_rules! from_errors {
    ($kind:expr => $($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::new($kind, error)
            }
        }
    )*};
}

from_errors!(ErrorKind::Content => csv::Error, serde_json::Error, toml::de::Error, toml::ser::Error);
from_errors!(ErrorKind::Io(io::ErrorKind::Other) => png::EncodingError, rayon::ThreadPoolBuildError, ureq::Error);

/// Returns an error of the kind `Invalid`.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Error::invalid(format!($($message)*)))
    };
}

/// Returns an error of the kind `Invalid` unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            $crate::bail!($($message)*);
        }
    };
}
