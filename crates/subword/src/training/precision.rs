//! When the input rows train as 16-bit floats.

use embed_core::CbowGradient;
use serde::{Deserialize, Serialize};

use super::{Locks, ModelSettings};

/// Shorter rows gain little, since the output stage then takes as long as the input stage.
const LEAST_DIM: usize = 200;
/// Smaller steps would be lost in the rounding.
const LEAST_RATE: f64 = 0.025;

/// How the input rows are held during training. A model always holds 32-bit floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// `Half` where that is faster and trains as well.
    #[default]
    Auto,
    Half,
    Full,
}

impl ModelSettings {
    /// Supplied and locked rows must keep their exact values.
    pub(super) fn allows_half_rows(&self) -> bool {
        self.init.is_none() && self.locks == Locks::default()
    }

    pub(super) fn has_half_rows(&self) -> bool {
        let train = &self.train;
        let is_divided =
            train.architecture.joins_inputs() && train.cbow_gradient == CbowGradient::Divided;
        let has_large_steps = train.lr >= LEAST_RATE && !is_divided;
        let is_excepted = train.chunk == Some(1) || train.architecture.has_documents();
        match self.precision {
            Precision::Half => true,
            Precision::Full => false,
            Precision::Auto => {
                self.units().is_some_and(|units| units.ngrams().is_some())
                    && self.dim >= LEAST_DIM
                    && has_large_steps
                    && !is_excepted
                    && self.allows_half_rows()
            }
        }
    }
}
