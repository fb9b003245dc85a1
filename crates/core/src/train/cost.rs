//! A rough model of the time that training takes. It shares work among threads and estimates a
//! study's time, and never decides a result.

use super::TrainSettings;
use crate::kernel::LANES;

/// Nanoseconds on one core at 3 GHz with AVX2, from profiles. All but the last are for each block
/// of a row.
const PER_INPUT_ROW: f64 = 2.6;
const PER_PAIR: f64 = 1.3;
const PER_OUTPUT_ROW: f64 = 3.5;
const PLANNING_PER_TARGET: f64 = 15.0;

/// The nanoseconds that each stage spends on one kept token.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub input: f64,
    pub output: f64,
    pub planning: f64,
}

impl Cost {
    /// A token's input has `mean_rows` rows.
    pub fn new(
        settings: &TrainSettings,
        dim: usize,
        n_words: usize,
        mean_rows: f64,
        shares_negatives: bool,
    ) -> Self {
        let window =
            if settings.fixed_window { 2 * settings.window } else { settings.window + 1 } as f64;
        let mut targets = 0.0;
        if settings.loss.has_negatives() {
            targets += 1.0 + settings.negatives as f64;
        }
        if settings.loss.has_paths() {
            targets += 0.9 * libm::log2(n_words as f64);
        }
        let (pairs, output_rows) = if settings.architecture.joins_inputs() {
            (targets + window, targets)
        } else if settings.architecture.has_documents() && !settings.train_words {
            (targets, targets)
        } else if shares_negatives {
            (targets * window, targets)
        } else {
            (targets * window, targets * window)
        };
        let blocks = dim.div_ceil(LANES) as f64;
        Self {
            input: blocks * PER_INPUT_ROW * mean_rows,
            output: blocks * (PER_PAIR * pairs + PER_OUTPUT_ROW * output_rows),
            planning: PLANNING_PER_TARGET * output_rows,
        }
    }

    pub fn total(self) -> f64 {
        self.input + self.output + self.planning
    }

    /// The time that passes, where the output stage has `n_lanes`.
    pub fn elapsed(self, n_threads: usize, n_lanes: usize) -> f64 {
        (self.total() / n_threads as f64).max(self.output / n_lanes as f64)
    }
}
