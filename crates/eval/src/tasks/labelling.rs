//! Text classification. An item's value is the number of the label that it was given.

use embed_core::files::header::name_key;
use embed_core::{Table, Words};

use super::{commonest, excerpt, text_of};
use crate::probe::{Example, Features};
use crate::search::Candidates;
use crate::{
    Answered, BASELINE, Description, Measurer, Metric, Outcome, Result, Settings, Space, Task,
    Units,
};

#[derive(Clone, Copy, Debug)]
pub enum Classifier {
    /// A text takes the label of the nearest known one. A text without a vector is not answered.
    Nearest,
    /// The probe, which answers every text.
    Linear,
}

#[derive(Debug, Default, PartialEq)]
pub struct LabelledTexts {
    pub labels: Vec<Vec<u8>>,
    pub texts: Vec<Vec<u8>>,
}

#[derive(Debug)]
pub struct Labelling {
    classifier: Classifier,
    labels: Words,
    /// The known texts, and then those to label.
    texts: Vec<Vec<u8>>,
    classes: Vec<usize>,
    n_known: usize,
    majority: usize,
}

impl Labelling {
    pub fn new(known: LabelledTexts, asked: LabelledTexts, classifier: Classifier) -> Result<Self> {
        let (mut keys, mut labels, mut classes) = (Words::default(), Words::default(), Vec::new());
        for label in known.labels.iter().chain(&asked.labels) {
            classes.push(keys.insert(name_key(&String::from_utf8_lossy(label)).as_bytes()));
            if labels.len() < keys.len() {
                labels.insert(label);
            }
        }
        let (n_known, mut counts) = (known.texts.len(), vec![0; labels.len()]);
        classes[..n_known].iter().for_each(|&class| counts[class] += 1);
        if classes[n_known..].iter().all(|&class| counts[class] == 0) {
            return Err(crate::Error::NoSharedLabels);
        }
        let texts = known.texts.into_iter().chain(asked.texts).collect();
        Ok(Self { classifier, labels, texts, classes, n_known, majority: commonest(&counts) })
    }

    fn by_nearest(&self, space: &Space, units: &[Option<Vec<f32>>]) -> Result<Vec<Option<usize>>> {
        let (known, asked) = units.split_at(self.n_known);
        let ids: Vec<usize> = (0..known.len()).filter(|&id| known[id].is_some()).collect();
        let table: Table = space.table_of(ids.iter().map(|&id| known[id].as_deref()))?;
        let nearest = Candidates::all(space.set, &table).nearest(asked)?;
        Ok(nearest.into_iter().map(|row| Some(self.classes[ids[row?]])).collect())
    }

    fn by_probe(&self, space: &Space, units: &[Option<Vec<f32>>]) -> Result<Vec<Option<usize>>> {
        let vectors = space.table_of(units.iter().map(Option::as_deref))?;
        let features = Features::new(space.set, vectors, &vec![1; self.n_known])?;
        let example = |row: usize| Example { row, class: self.classes[row], count: 1 };
        let examples: Vec<Example> = (0..self.n_known).map(example).collect();
        let classes = features.classify(&examples, space.settings.probe_c)?;
        Ok(classes[self.n_known..].iter().copied().map(Some).collect())
    }
}

impl Task for Labelling {
    fn units(&self) -> Units {
        Units::independent(self.texts.len() - self.n_known)
    }

    fn answer(&self, space: &Space) -> Result<Vec<Outcome>> {
        let units = space.text_units(&self.texts);
        let classes = match self.classifier {
            Classifier::Nearest => self.by_nearest(space, &units)?,
            Classifier::Linear => self.by_probe(space, &units)?,
        };
        let outcome = |(class, unit): (Option<usize>, &Option<_>)| Outcome {
            value: class.map(|class| class as f32),
            rarest: None,
            in_vocab: unit.is_some(),
            predicted: class.map(|class| self.labels.get(class).into()),
        };
        Ok(classes.into_iter().zip(&units[self.n_known..]).map(outcome).collect())
    }

    fn miss(&self) -> f32 {
        self.labels.len() as f32
    }

    fn metrics(&self, _: &Settings) -> Vec<Metric> {
        ["accuracy", "macro_f1", BASELINE].map(Metric::new).into()
    }

    fn measurer(&self, items: &[Answered], _: &Settings) -> Measurer {
        let row = |answered: &Answered| {
            (answered.weight, self.classes[self.n_known + answered.item], answered.value as usize)
        };
        let (rows, n_classes, majority) =
            (Vec::from_iter(items.iter().map(row)), self.labels.len(), self.majority);
        Box::new(move |weights, metrics| {
            // The last place is for a miss.
            let [mut right, mut due, mut given] = [(); 3].map(|()| vec![0.0; n_classes + 1]);
            for &(place, class, predicted) in &rows {
                due[class] += weights[place];
                given[predicted] += weights[place];
                right[class] += if class == predicted { weights[place] } else { 0.0 };
            }
            let met = || (0..n_classes).filter(|&class| due[class] + given[class] > 0.0);
            let f1_sum: f64 =
                met().map(|class| 2.0 * right[class] / (due[class] + given[class])).sum();
            let total: f64 = due.iter().sum();
            metrics.extend([
                right.iter().sum::<f64>() / total,
                f1_sum / met().count() as f64,
                due[majority] / total,
            ]);
        })
    }

    fn describe(&self, item: usize, outcome: &Outcome) -> Description {
        Description {
            asked: excerpt(&self.texts[self.n_known + item]),
            expected: self.labels.get(self.classes[self.n_known + item]).to_string(),
            predicted: text_of(outcome.predicted.as_ref()),
            ..Description::default()
        }
    }

    fn reads_texts(&self) -> bool {
        true
    }
}
