//! Which inputs predict which target. A new architecture goes here.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Sharing, TrainSettings};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    SkipGram,
    Cbow,
}

/// How the inputs of one example meet its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meeting {
    /// Each input is a hidden vector of its own.
    Each,
    /// The inputs join into one hidden vector.
    Joined,
}

/// `len` consecutive positions from `first`, leaving out `gap`.
#[derive(Clone, Copy)]
pub(super) struct Inputs {
    first: usize,
    len: usize,
    gap: usize,
}

impl Inputs {
    #[inline(always)]
    pub fn positions(self) -> impl Iterator<Item = usize> {
        (self.first..self.first + self.len)
            .map(move |position| position + usize::from(position >= self.gap))
    }
}

/// An architecture with the settings that shape its examples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pattern {
    CentrePredictsWindow,
    WindowPredictsCentre(Meeting),
}

impl Pattern {
    pub fn new(settings: &TrainSettings) -> Self {
        match (settings.architecture, settings.negative_sharing) {
            (Architecture::SkipGram, Sharing::None) => Self::CentrePredictsWindow,
            (Architecture::SkipGram, Sharing::Window) => Self::WindowPredictsCentre(Meeting::Each),
            (Architecture::Cbow, _) => Self::WindowPredictsCentre(Meeting::Joined),
        }
    }

    pub fn meeting(self) -> Meeting {
        match self {
            Self::CentrePredictsWindow => Meeting::Each,
            Self::WindowPredictsCentre(meeting) => meeting,
        }
    }

    /// How far from the centre an input can lie.
    pub fn input_reach(self, window: usize) -> usize {
        if self == Self::CentrePredictsWindow { 0 } else { window }
    }

    /// Calls `example` with the positions of its inputs and of its target, for each example of a
    /// window that includes its centre.
    #[inline(always)]
    pub fn examples(
        self,
        window: Range<usize>,
        centre: usize,
        mut example: impl FnMut(Inputs, usize),
    ) {
        match self {
            Self::CentrePredictsWindow => {
                for target in window.filter(|&position| position != centre) {
                    example(Inputs { first: centre, len: 1, gap: usize::MAX }, target);
                }
            }
            Self::WindowPredictsCentre(_) if window.len() > 1 => {
                example(Inputs { first: window.start, len: window.len() - 1, gap: centre }, centre);
            }
            Self::WindowPredictsCentre(_) => {}
        }
    }
}
