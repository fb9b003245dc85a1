//! What this program was built from.

/// Raise this, once for each release, with any change to a default, a model's bytes or a score.
pub const METHOD_VERSION: u32 = 2;

pub const COMMIT: &str = env!("EXP_COMMIT");

/// A hash of the source that shapes a model. Work that other code did is not reused.
pub const TRAINER_CODE: &str = env!("EXP_TRAINER_CODE");

/// The same for a score.
pub const SCORER_CODE: &str = env!("EXP_SCORER_CODE");
