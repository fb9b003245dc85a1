pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names its cause. What to change in a config is for the caller to add.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Core(#[from] embed_core::Error),
    #[error(
        "columns count from 1, and name two words and a score, four words, or a label and a text"
    )]
    BadColumns,
    #[error("{place}: expected rows of two words and a score, or of four words")]
    NotABenchmark { place: String },
    #[error("{place}: {doubt}")]
    AmbiguousColumns { place: String, doubt: String },
    /// The label or the text of a probe's table.
    #[error(transparent)]
    UnclearLabels(embed_core::Error),
    #[error("the model has no paragraph vectors")]
    NoParagraphVectors,
    #[error("no text to test on has a label of the texts to fit on")]
    NoSharedLabels,
    #[error("the model has no vector for any of the candidates")]
    NoCandidates,
    #[error("fewer directions must be removed than the model's {dim}")]
    TooManyDirections { dim: usize },
    #[error("the models share fewer than two words")]
    NoSharedWords,
}
