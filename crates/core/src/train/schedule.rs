//! How far the tuned path may stray from one-pair-at-a-time updates and stay as stable.
//!
//! Updates made from the same stale start add up and overshoot. Both limits here therefore shrink
//! as the rate grows and as words share more of their rows.

use super::batch::kept_counts;
use super::{CbowGradient, CbowHidden, Sharing, TrainSettings};
use crate::InputMap;
use crate::kernel::MAX_INPUTS;

/// Longer chunks are no faster.
const MAX_CHUNK: usize = 128;
/// Both budgets are a fraction of what first showed harm with one-letter n-grams, a four-letter
/// alphabet and rates up to 0.5; `tests/model/stability.rs` in the `subword` crate holds those cases.
const CHUNK_BUDGET: f64 = 0.3;
const TILE_BUDGET: f64 = 0.55;
/// The same for the positions of all lanes in a turn.
const TURN_BUDGET: f64 = 1.0;
/// Longer turns cost quality, and shorter chunks cost more than another lane gains.
const MAX_TURN: usize = 1024;
const LEAST_LANE_CHUNK: usize = 16;
/// The highest rate at which lanes were measured to train as one lane does.
const MAX_LANES_RATE: f64 = 0.15;
/// Scaling the copies down slows a run's start, which a run of fewer positions does not make up for.
const LEAST_SCALED_POSITIONS: f64 = 2e6;
/// The rate times the number of copies whose changes add up in full. An example of CBOW pushes
/// less than a window of skip-gram, so more of them may.
const COPIES_BUDGET: f64 = 0.2;
const CBOW_COPIES_BUDGET: f64 = 0.4;
/// On Wikipedia, sharing scores as the plain algorithm does up to this rate, and at 0.2 collapses
/// where that one still learns.
const MAX_SHARING_RATE: f64 = 0.15;
/// A text that is mostly copies is learnt by heart. The vectors of a window then grow long and
/// alike, and overshoot when they push one output row together.
const MAX_SHARING_REPETITION: f64 = 0.5;

/// What a schedule needs to know of the text and its inputs.
pub(super) struct Load {
    overlap: f64,
    /// The rows behind a token's input.
    mean_rows: f64,
    /// The positions of an epoch.
    n_kept: f64,
    pub repetition: f64,
}

impl Load {
    pub fn new(counts: &[u64], inputs: &InputMap, subsample: f64, repetition: f64) -> Self {
        let mut frequencies = kept_counts(counts, subsample);
        let total: f64 = frequencies.iter().sum();
        frequencies.iter_mut().for_each(|frequency| *frequency /= total);
        let rows =
            (0..).zip(&frequencies).map(|(id, share)| share * f64::from(inputs.input(id).size));
        Self {
            overlap: overlap(&frequencies, inputs),
            mean_rows: rows.sum(),
            n_kept: total,
            repetition,
        }
    }

    pub fn mean_rows(&self) -> f64 {
        self.mean_rows
    }
}

impl TrainSettings {
    fn peak_rate(&self) -> f64 {
        self.lr.max(self.min_lr)
    }

    /// Whether a skip-gram window shares its negatives, given [`crate::Corpus::repetition`].
    pub fn shares_negatives(&self, repetition: f64) -> bool {
        match self.negative_sharing {
            Sharing::Window => true,
            Sharing::None => false,
            Sharing::Auto => {
                self.peak_rate() <= MAX_SHARING_RATE && repetition <= MAX_SHARING_REPETITION
            }
        }
    }
}

/// The shortcuts in force. They follow from the settings and the text, never from the
/// thread count.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Schedule {
    pub chunk: usize,
    pub lag: bool,
    /// How many inputs of a window meet the same output rows at once.
    pub tile: usize,
    /// Whether a skip-gram window shares its negatives.
    pub shares_negatives: bool,
    pub lanes: usize,
    pub half_rows: bool,
    /// The changes that more lanes than this make to one row are scaled down to count as this many.
    pub full_copies: f32,
}

impl Schedule {
    pub(super) fn new(load: &Load, settings: &TrainSettings) -> Self {
        let joins_inputs = settings.architecture.joins_inputs();
        let pairs = settings.window as f64 * if settings.fixed_window { 2.0 } else { 1.2 };
        let rate = settings.peak_rate() * settings.loss.stiffness();
        let mut push = rate * pairs * load.overlap;
        if (joins_inputs, settings.cbow_hidden, settings.cbow_gradient)
            == (true, CbowHidden::Sum, CbowGradient::Whole)
        {
            push *= pairs * load.mean_rows;
        }
        let within = |allowed: f64, most: usize| (allowed as usize).clamp(1, most);
        let stable_chunk = within(CHUNK_BUDGET / push, MAX_CHUNK);
        let stable_turn = within(TURN_BUDGET / push, MAX_TURN);
        let full_copies = (if joins_inputs { CBOW_COPIES_BUDGET } else { COPIES_BUDGET }
            / settings.peak_rate())
        .max(1.0);
        let is_short = load.n_kept * (settings.epochs as f64) < LEAST_SCALED_POSITIONS;
        let most_lanes = if settings.peak_rate() > MAX_LANES_RATE {
            1
        } else if is_short && settings.chunk.is_none() {
            settings.lanes.min(full_copies as usize)
        } else {
            settings.lanes
        };
        let lanes = most_lanes.min(stable_turn / settings.chunk.unwrap_or(LEAST_LANE_CHUNK)).max(1);
        let lane_chunk = if lanes == 1 { stable_chunk } else { MAX_CHUNK.min(stable_turn / lanes) };
        Self {
            chunk: settings.chunk.unwrap_or(lane_chunk),
            lag: settings.lag && (settings.chunk.is_some() || stable_chunk > 1),
            tile: within(TILE_BUDGET / (rate * (1.0 + 10.0 * load.overlap)), MAX_INPUTS),
            shares_negatives: settings.shares_negatives(load.repetition),
            half_rows: settings.half_rows,
            lanes,
            full_copies: full_copies.min(lanes as f64) as f32,
        }
    }

    /// The weight of each copy's change, where a row has `n_copies`.
    #[inline(always)]
    pub(super) fn share_of_copy(&self, n_copies: usize) -> f32 {
        (self.full_copies / n_copies as f32).min(1.0)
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
