//! Whether a training text, inferred again, is nearest to its own label. An item's value is 1 or 0.

use bstr::BString;

use super::{excerpt, text_of};
use crate::search::Candidates;
use crate::{
    Answered, Description, Error, Measurer, Metric, Outcome, Result, Settings, Space, Task, Units,
    metrics,
};

#[derive(Debug)]
pub struct Retrieval {
    pub texts: Vec<Vec<u8>>,
    /// Those of each text.
    pub labels: Vec<Vec<BString>>,
}

impl Task for Retrieval {
    fn units(&self) -> Units {
        Units::independent(self.texts.len())
    }

    fn answer(&self, space: &Space) -> Result<Vec<Outcome>> {
        let paragraphs = space.paragraphs.as_ref().ok_or(Error::NoParagraphVectors)?;
        let nearest = Candidates::all(space.set, &paragraphs.vectors)
            .nearest(&space.text_units(&self.texts))?;
        let outcome = |(nearest, own): (Option<usize>, &Vec<BString>)| {
            let predicted = nearest.map(|label| BString::from(paragraphs.labels[label].as_str()));
            let value = predicted.as_ref().map(|label| f32::from(own.contains(label)));
            Outcome { value, rarest: None, in_vocab: value.is_some(), predicted }
        };
        Ok(nearest.into_iter().zip(&self.labels).map(outcome).collect())
    }

    fn miss(&self) -> f32 {
        0.0
    }

    fn metrics(&self, _: &Settings) -> Vec<Metric> {
        vec![Metric::new("accuracy")]
    }

    fn measurer(&self, items: &[Answered], _: &Settings) -> Measurer {
        let means = metrics::means(items, |answered| (0, [f64::from(answered.value)]));
        Box::new(move |weights, metrics| {
            means(weights, metrics);
            // There are no sections to take the mean of.
            metrics.pop();
        })
    }

    fn describe(&self, item: usize, outcome: &Outcome) -> Description {
        Description {
            asked: excerpt(&self.texts[item]),
            expected: BString::from(bstr::join(",", &self.labels[item])).to_string(),
            predicted: text_of(outcome.predicted.as_ref()),
            ..Description::default()
        }
    }

    fn reads_texts(&self) -> bool {
        true
    }
}
