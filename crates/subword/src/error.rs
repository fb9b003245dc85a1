use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names its cause. What to change in a config is for the caller to add.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] embed_core::Error),
    #[error("negative sampling without negatives pulls all vectors together")]
    NoNegatives,
    #[error("the starting model differs in whether words have rows of their own")]
    StartWordRows,
    #[error("the segmentation lists no word of the vocabulary")]
    NoListedWord,
    #[error("this model takes at least {:.2} MB", (*least as f64 / 1e4).ceil() / 100.0)]
    TooFewBytes { least: u64 },
    #[error("the model has no word counts, which decide the negatives and the subsampling")]
    NoCounts,
    #[error("half precision would round supplied and locked rows")]
    HalfRowsWouldMove,
    #[error("supplied rows are locked, but there is no model to start from")]
    NoStartToLock,
    #[error("the starting model has {theirs} dimensions, not {ours}")]
    StartDimension { ours: usize, theirs: usize },
    #[error("the starting model has {theirs}")]
    StartNgrams { theirs: String },
    #[error("the starting model supplies no output rows for this loss, so they cannot be locked")]
    NoOutputsToLock,
    #[error("this model has no paragraph vectors")]
    NoParagraphVectors,
    #[error("this model has no output vectors, which only negative sampling gives")]
    NoOutputVectors,
    #[error(
        "the model holds numbers that are not finite; copy its file again, or retrain it at a lower rate"
    )]
    NotFinite,
    #[error(
        "this is a classifier of fastText, whose sentence vectors follow another rule; ask fastText for them"
    )]
    SupervisedSentences,
    #[error("{}: a fastText file cannot express {what}", path.display())]
    NotFasttext { path: PathBuf, what: String },
    #[error(
        "{}: a fastText file stores every bucket, and {buckets} of {dim} numbers would take {gigabytes} GB; \
         the limits are 200 GB and 2^31 rows",
        path.display()
    )]
    FasttextTooLarge { path: PathBuf, buckets: u64, dim: u64, gigabytes: u64 },
}
