use serde::{Deserialize, Serialize};

use super::{Architecture, Loss};
use crate::kernel::InstructionSet;
use crate::{Error, Result};

/// How CBOW joins the rows of a window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CbowHidden {
    Mean,
    Sum,
}

/// What each row of a CBOW window is given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CbowGradient {
    Whole,
    /// Divided by the number of rows.
    Divided,
}

/// What happens at a score beyond ±6.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Saturation {
    /// The sigmoid counts as 0 or 1.
    Saturate,
    /// No update is made, as in gensim.
    Skip,
}

/// Whether the pairs of a skip-gram window share their output rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    /// `Window` where that trains as well as `None` does.
    Auto,
    /// Each word of the window predicts the centre, against one set of negatives.
    Window,
    /// Every pair has fresh negatives.
    None,
}

/// Which tokens that are not trained still take up a place in the window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeepPlaces {
    None,
    /// Words outside the vocabulary.
    Unknown,
    /// Those, and the tokens that subsampling drops.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parallel {
    /// The same bytes at any thread count.
    Deterministic,
    /// Threads race on shared tables: it scales to many cores and does not repeat.
    Hogwild,
}

/// Everything that decides the result of training, beside the text and the start values.
///
/// Paragraph models and checkpoints store these. A field that they lack takes its default, which
/// must therefore train as before the field existed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct TrainSettings {
    pub seed: u64,
    pub architecture: Architecture,
    pub loss: Loss,
    pub window: usize,
    /// Use the whole window everywhere, rather than a radius drawn from `1..=window`.
    pub fixed_window: bool,
    pub negatives: usize,
    pub noise_exponent: f64,
    pub cbow_hidden: CbowHidden,
    pub cbow_gradient: CbowGradient,
    /// CBOW multiplies each input by a learnt vector for its position in the window.
    pub position_weights: bool,
    /// DBOW also trains skip-gram on the words. To freeze the words of DM, lock their rows.
    pub train_words: bool,
    pub ns_saturation: Saturation,
    pub hs_saturation: Saturation,
    pub epochs: usize,
    pub lr: f64,
    pub min_lr: f64,
    /// The threshold t of subsampling; 0 keeps every token.
    pub subsample: f64,
    pub shuffle: bool,
    pub negative_sharing: Sharing,
    /// Positions trained between two updates of the input rows. `None` picks a stable length.
    pub chunk: Option<usize>,
    /// Compose a chunk before the last one is written back, so that two threads overlap.
    pub lag: bool,
    pub parallel: Parallel,
    /// Chunks that train side by side. The schedule takes fewer where so many would be unstable.
    #[serde(skip_serializing_if = "is_one")]
    pub lanes: usize,
    /// Hold the input rows as 16-bit floats, rounded after each write. It rounds locked rows too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub half_rows: bool,
    /// In skip-gram without shared negatives, each word of the window predicts the centre.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub context_predicts: bool,
    /// With both losses, the inputs move between the path and the negatives.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub losses_in_turn: bool,
    #[serde(skip_serializing_if = "keeps_none")]
    pub keep_places: KeepPlaces,
    /// `None` follows `EXP_SIMD`.
    #[serde(skip)]
    pub instruction_set: Option<InstructionSet>,
}

fn is_one(count: &usize) -> bool {
    *count == 1
}

fn keeps_none(places: &KeepPlaces) -> bool {
    *places == KeepPlaces::None
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            seed: 1,
            architecture: Architecture::SkipGram,
            loss: Loss::Ns,
            window: 5,
            fixed_window: false,
            negatives: 5,
            noise_exponent: 0.75,
            cbow_hidden: CbowHidden::Mean,
            cbow_gradient: CbowGradient::Whole,
            position_weights: false,
            train_words: true,
            ns_saturation: Saturation::Saturate,
            hs_saturation: Saturation::Saturate,
            epochs: 5,
            lr: 0.05,
            min_lr: 0.0,
            subsample: 1e-4,
            shuffle: true,
            negative_sharing: Sharing::Auto,
            chunk: None,
            lag: true,
            parallel: Parallel::Deterministic,
            lanes: 1,
            half_rows: false,
            context_predicts: false,
            losses_in_turn: false,
            keep_places: KeepPlaces::None,
            instruction_set: None,
        }
    }
}

impl TrainSettings {
    pub const MAX_WINDOW: usize = 1000;
    pub const MAX_NEGATIVES: usize = 1000;
    pub const MAX_EPOCHS: usize = 100_000;
    pub const MAX_LANES: usize = 32;

    /// Refuses what has no meaning, or lies past a limit.
    pub fn check(&self) -> Result<()> {
        for (name, value, most) in [
            ("window", self.window, Self::MAX_WINDOW),
            ("negatives", self.negatives, Self::MAX_NEGATIVES),
            ("lanes", self.lanes, Self::MAX_LANES),
            ("epochs or passes", self.epochs, Self::MAX_EPOCHS),
        ] {
            if value > most {
                return Err(Error::Invalid(format!("{name} may be at most {most}, not {value}")));
            }
        }
        let amounts = [self.lr, self.min_lr, self.subsample];
        let problem = if self.window == 0 || self.chunk == Some(0) || self.lanes == 0 {
            "window, chunk and lanes must be at least 1"
        } else if self.lanes > 1 && self.parallel == Parallel::Hogwild {
            "hogwild has no lanes; use one or the other"
        } else if self.has_positions() && self.keep_places != KeepPlaces::None {
            "position weights need windows without gaps, so keep_places must be none"
        } else if !amounts.iter().all(|amount| (0.0..f64::INFINITY).contains(amount)) {
            "lr, min_lr and subsample must be finite and not negative"
        } else if !(-10.0..=10.0).contains(&self.noise_exponent) {
            "noise_exponent must lie between -10 and 10"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem.into()))
    }

    /// Whether position weights are in force, which takes CBOW.
    pub fn has_positions(&self) -> bool {
        self.position_weights && self.architecture.has_positions()
    }

    /// The rows of the output table: those of [`Loss::output_rows`], then any position weights.
    pub fn output_rows(&self, n_words: usize) -> usize {
        let (word_rows, node_rows) = self.loss.output_rows(n_words);
        word_rows + node_rows + if self.has_positions() { 2 * self.window } else { 0 }
    }

    /// The rate after `progress` (0 to 1) of the run.
    pub(super) fn rate(&self, progress: f64) -> f32 {
        (self.lr + (self.min_lr - self.lr) * progress) as f32
    }
}
