//! How far the tuned path may stray from one-pair-at-a-time updates and stay as stable.
//!
//! Updates made from the same stale start add up and overshoot. Both limits here therefore shrink
//! as the rate grows and as words share more of their rows.

use super::batch::keep_probabilities;
use super::{CbowGradient, CbowHidden, TrainSettings};
use crate::InputMap;
use crate::kernel::MAX_INPUTS;

/// Longer chunks are no faster.
const MAX_CHUNK: usize = 128;
/// Both budgets are a fraction of what first showed harm with one-letter n-grams, a four-letter
/// alphabet and rates up to 0.5; `tests/model/stability.rs` in the `subword` crate holds those cases.
const CHUNK_BUDGET: f64 = 0.3;
const TILE_BUDGET: f64 = 0.55;

/// The chunk length and lag in force. They follow from the settings and the text, never from the
/// thread count.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Schedule {
    pub chunk: usize,
    pub lag: bool,
    /// How many inputs of a window meet the same output rows at once.
    pub tile: usize,
}

impl Schedule {
    pub(super) fn new(counts: &[u64], inputs: &InputMap, settings: &TrainSettings) -> Self {
        let keep = keep_probabilities(counts, settings.subsample);
        let mut frequencies: Vec<f64> =
            counts.iter().zip(keep).map(|(&count, keep)| count as f64 * keep).collect();
        let total: f64 = frequencies.iter().sum();
        frequencies.iter_mut().for_each(|frequency| *frequency /= total);

        let overlap = overlap(&frequencies, inputs);
        let pairs = settings.window as f64 * if settings.fixed_window { 2.0 } else { 1.2 };
        let rate = settings.lr.max(settings.min_lr) * settings.loss.stiffness();
        let mut push = rate * pairs * overlap;
        if (settings.architecture.joins_inputs(), settings.cbow_hidden, settings.cbow_gradient)
            == (true, CbowHidden::Sum, CbowGradient::Whole)
        {
            let mean_rows: f64 = (0..)
                .zip(&frequencies)
                .map(|(id, share)| share * f64::from(inputs.input(id).size))
                .sum();
            push *= pairs * mean_rows;
        }
        let within = |allowed: f64, most: usize| (allowed as usize).clamp(1, most);
        let stable_chunk = within(CHUNK_BUDGET / push, MAX_CHUNK);
        Self {
            chunk: settings.chunk.unwrap_or(stable_chunk),
            lag: settings.lag && (settings.chunk.is_some() || stable_chunk > 1),
            tile: within(TILE_BUDGET / (rate * (1.0 + 10.0 * overlap)), MAX_INPUTS),
        }
    }
}

/// How far a unit step of one random token moves another word's mean, through the rows they share.
fn overlap(frequencies: &[f64], inputs: &InputMap) -> f64 {
    // By row: the share and the pull of the words before this one.
    let mut before = vec![(0.0, 0.0); inputs.n_rows()];
    let mut overlap = 0.0;
    for (id, frequency) in (0..).zip(frequencies) {
        for part in inputs.parts(id) {
            let (share, pull) =
                (frequency * f64::from(part.share), frequency * f64::from(part.pull));
            let (shares, pulls) = &mut before[part.row as usize];
            overlap += share * *pulls + pull * *shares;
            *shares += share;
            *pulls += pull;
        }
    }
    overlap
}
