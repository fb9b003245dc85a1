//! The libraries name causes. Here each gets its remedy, in the words of a config.

use crate::error::ErrorKind::{Content, Diverged, Invalid, Io, OutOfMemory};
use crate::{Error, ErrorKind};

fn remedied(kind: ErrorKind, cause: impl std::fmt::Display, remedy: &str) -> Error {
    let error = Error::new(kind, cause);
    if remedy.is_empty() { error } else { error.with_remedy(remedy) }
}

impl From<embed_core::Error> for Error {
    fn from(error: embed_core::Error) -> Self {
        use embed_core::Error as Core;
        let (kind, remedy) = match &error {
            Core::Io { cause, .. } => (Io(cause.kind()), ""),
            Core::Content { .. } => (Content, ""),
            Core::Invalid(_) => (Invalid, ""),
            Core::MisfitRow { .. } => (
                Content,
                "correct the row, or check corpus.format, corpus.field and corpus.label_columns",
            ),
            Core::UnclearField { .. } => (
                Content,
                "choose with corpus.field and corpus.label_fields, or set corpus.format = \"text\"",
            ),
            Core::NotText(_) => (
                Content,
                "if the file is text, name its corpus.encoding, such as windows-1252, utf-16le or bytes; if it is binary, leave it out",
            ),
            Core::NoWords | Core::OneWord => (Invalid, "check corpus.source"),
            Core::TooFewWords { .. } => (Invalid, "lower vocab.min_count or give more text"),
            Core::NothingTrained => (
                Invalid,
                "if the text has one word a line, set corpus.boundary = \"blank_line\", and if it is tiny, set train.subsample = 0",
            ),
            Core::OutOfMemory { .. } => {
                (OutOfMemory, "lower model.dim or subword.buckets, or raise vocab.min_count")
            }
            Core::Diverged { .. } => (Diverged, "lower train.lr"),
        };
        remedied(kind, error, remedy)
    }
}

impl From<subword::Error> for Error {
    fn from(error: subword::Error) -> Self {
        use subword::Error as Subword;
        let remedy = match error {
            Subword::Core(core) => return core.into(),
            Subword::NoNegatives => "set model.negatives to 1 or more, or model.loss to \"hs\"",
            Subword::HalfRowsWouldMove => "set train.precision to \"auto\"",
            Subword::StartWordRows => "leave subword.word_row unset beside train.init",
            Subword::NoListedWord => "check subword.file, and corpus.lowercase",
            Subword::TooFewBytes { .. } => "allow more megabytes",
            Subword::NoCounts => "start from our model file or a fastText .bin",
            Subword::NoStartToLock => "locks.pretrained and locks.outputs need train.init",
            Subword::StartDimension { .. } => "leave model.dim unset beside train.init",
            Subword::StartNgrams { .. } => "leave the [subword] keys unset beside train.init",
            Subword::NoOutputsToLock => "leave locks.outputs at 1",
            Subword::NoParagraphVectors => "train with model.architecture = \"dbow\" or \"dm\"",
            Subword::NoOutputVectors => "set eval.vectors to \"input\"",
            Subword::NotFinite | Subword::SupervisedSentences => "",
            Subword::NotFasttext { .. } => {
                "export a .model, which holds it all, or a .vec of its words"
            }
            Subword::FasttextTooLarge { .. } => "train with fewer subword.buckets, or export vec",
        };
        remedied(Invalid, error, remedy)
    }
}

impl From<eval::Error> for Error {
    fn from(error: eval::Error) -> Self {
        use eval::Error as Eval;
        let (kind, remedy) = match error {
            Eval::Core(core) => return core.into(),
            Eval::BadColumns => (Invalid, "correct eval.columns".into()),
            Eval::NotABenchmark { .. } => {
                (Content, "if there are more columns, choose them with eval.columns".into())
            }
            Eval::AmbiguousColumns { .. } => (
                Content,
                "choose them, counted from 1, with eval.columns = [WORD, WORD, SCORE]".into(),
            ),
            Eval::UnclearLabels(_) => (
                Content,
                "call the columns label and text, or choose them with eval.columns = [LABEL, TEXT]"
                    .into(),
            ),
            Eval::NoSharedLabels => {
                (Content, "check the files, or eval.columns = [LABEL, TEXT]".into())
            }
            Eval::NoParagraphVectors => (Invalid, "set eval.self_retrieval = 0".into()),
            Eval::NoCandidates => {
                (Invalid, "eval.candidates takes a file with one word a line".into())
            }
            Eval::TooManyDirections { .. } => (Invalid, "lower eval.remove_directions".into()),
            Eval::NoSharedWords => (Invalid, String::new()),
        };
        remedied(kind, error, &remedy)
    }
}
