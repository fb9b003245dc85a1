//! Cosines of word pairs against human ratings.

use embed_core::kernel::dot;

use super::{rarest, text_of};
use crate::score::frequency_parts;
use crate::{
    Answered, Description, Measurer, Metric, Outcome, Part, Result, Settings, Space, Task, Units,
    metrics,
};

#[derive(Clone, Debug, PartialEq)]
pub struct RatedPair {
    pub words: [String; 2],
    pub rating: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Similarity(pub Vec<RatedPair>);

impl Task for Similarity {
    fn units(&self) -> Units {
        let mut units = Units::default();
        for RatedPair { words: [first, second], .. } in &self.0 {
            let unit = units.of_pair(0, [first, second]);
            units.add_item(unit);
        }
        units
    }

    fn answer(&self, space: &Space) -> Result<Vec<Outcome>> {
        let rate = |pair: &RatedPair| {
            let words = pair.words.each_ref().map(String::as_bytes);
            let [first, second] = words.map(|word| space.unit(word));
            let rarest = rarest(&words.map(|word| space.rank(word)));
            Outcome {
                value: first.zip(second).map(|(first, second)| dot(&first, &second)),
                rarest,
                in_vocab: rarest.is_some(),
                predicted: None,
            }
        };
        Ok(self.0.iter().map(rate).collect())
    }

    fn miss(&self) -> f32 {
        0.0
    }

    fn metrics(&self, _: &Settings) -> Vec<Metric> {
        metrics::correlation_names()
    }

    fn measurer(&self, items: &[Answered], _: &Settings) -> Measurer {
        metrics::correlations(items, |item| self.0[item].rating)
    }

    fn parts(&self, outcomes: &[Outcome]) -> Vec<Part> {
        frequency_parts(outcomes)
    }

    fn describe(&self, item: usize, outcome: &Outcome) -> Description {
        Description {
            asked: self.0[item].words.join(" "),
            expected: self.0[item].rating.to_string(),
            predicted: text_of(outcome.value),
            ..Description::default()
        }
    }
}
