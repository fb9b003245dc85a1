//! Which inputs predict which target. A new architecture goes here.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::TrainSettings;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    SkipGram,
    Cbow,
    /// A document's labels predict each of its words.
    Dbow,
    /// A document's labels join the CBOW mean.
    Dm,
}

impl Architecture {
    pub fn has_documents(self) -> bool {
        match self {
            Self::SkipGram | Self::Cbow => false,
            Self::Dbow | Self::Dm => true,
        }
    }

    /// Whether the inputs of an example join into one hidden vector, rather than each being its own.
    pub fn joins_inputs(self) -> bool {
        match self {
            Self::SkipGram | Self::Dbow => false,
            Self::Cbow | Self::Dm => true,
        }
    }

    /// Whether each input of an example has a place in the window, which a weight can be learnt for.
    pub fn has_positions(self) -> bool {
        match self {
            Self::Cbow => true,
            Self::SkipGram | Self::Dbow | Self::Dm => false,
        }
    }
}

/// `len` consecutive positions from `first`, leaving out `gap`; and perhaps the document's labels.
#[derive(Clone, Copy)]
pub(super) struct Inputs {
    first: usize,
    len: usize,
    gap: usize,
    pub with_labels: bool,
}

impl Inputs {
    #[inline(always)]
    pub fn positions(self) -> impl Iterator<Item = usize> {
        (self.first..self.first + self.len)
            .map(move |position| position + usize::from(position >= self.gap))
    }

    /// How many lie before the gap.
    #[inline(always)]
    pub fn n_before(self) -> usize {
        (self.gap - self.first).min(self.len)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum WordRole {
    PredictNothing,
    CentrePredictsWindow,
    WindowPredictsCentre,
    /// The same, but with an example for each word of the window.
    EachPredictsCentre,
}

/// An architecture with the settings that shape its examples.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pattern {
    words: WordRole,
    labels_predict_centre: bool,
}

impl Pattern {
    pub fn new(settings: &TrainSettings, shares_negatives: bool) -> Self {
        let skip_gram = match (shares_negatives, settings.context_predicts) {
            (true, _) => WordRole::WindowPredictsCentre,
            (false, true) => WordRole::EachPredictsCentre,
            (false, false) => WordRole::CentrePredictsWindow,
        };
        let words = match settings.architecture {
            Architecture::SkipGram => skip_gram,
            Architecture::Dbow if settings.train_words => skip_gram,
            Architecture::Dbow => WordRole::PredictNothing,
            Architecture::Cbow | Architecture::Dm => WordRole::WindowPredictsCentre,
        };
        Self { words, labels_predict_centre: settings.architecture.has_documents() }
    }

    /// How far from the centre an input can lie; `None` if no word is an input.
    pub fn input_reach(self, window: usize) -> Option<usize> {
        match self.words {
            WordRole::PredictNothing => None,
            WordRole::CentrePredictsWindow => Some(0),
            WordRole::WindowPredictsCentre | WordRole::EachPredictsCentre => Some(window),
        }
    }

    /// Calls `example` with its inputs and the position of its target, for each example of a
    /// window that includes its centre.
    #[inline(always)]
    pub fn examples(
        self,
        window: Range<usize>,
        centre: usize,
        mut example: impl FnMut(Inputs, usize),
    ) {
        if let WordRole::CentrePredictsWindow | WordRole::EachPredictsCentre = self.words {
            for other in window.clone().filter(|&position| position != centre) {
                let (first, target) = if self.words == WordRole::EachPredictsCentre {
                    (other, centre)
                } else {
                    (centre, other)
                };
                example(Inputs { first, len: 1, gap: usize::MAX, with_labels: false }, target);
            }
        }
        let len = if self.words == WordRole::WindowPredictsCentre { window.len() - 1 } else { 0 };
        if len > 0 || self.labels_predict_centre {
            example(
                Inputs {
                    first: window.start,
                    len,
                    gap: centre,
                    with_labels: self.labels_predict_centre,
                },
                centre,
            );
        }
    }
}
