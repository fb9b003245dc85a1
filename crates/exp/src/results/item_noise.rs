//! How far the choice of items moves each setting's means, and their differences.

use std::collections::HashMap;

use eval::Resampled;

use super::field::{Entrant, Field};
use super::tuning::Tuning;
use crate::Result;
use crate::config::Items;
use crate::tables::{Basis, Measure};

/// Fewer than behind one trial's intervals, since a study has many scores.
const MOST_RESAMPLES: usize = 200;
const MOST_SEEDS: usize = 3;
/// A report shows no more rows than this.
const MOST_SETTINGS: usize = 200;

#[derive(Default)]
pub(super) struct ItemNoise {
    settings: Vec<Resampled>,
    /// By setting and measure: the index into those, and into its scores.
    places: HashMap<(usize, Measure), [usize; 2]>,
}

impl ItemNoise {
    pub fn new(fields: &[Field], items: Items, tuning: &Tuning) -> Result<Self> {
        let mut noise = Self::default();
        for field in fields.iter().filter(|field| field.compared_on(items) != Basis::OWN) {
            let mut by_setting = field.by_setting();
            by_setting.retain(|entrants| {
                tuning.is_chosen(&field.benchmark.name, entrants[0].finished.trial)
            });
            for entrants in by_setting.iter().filter(|_| by_setting.len() <= MOST_SETTINGS) {
                let outcomes = |&entrant: &Entrant| field.compared(entrant, None, items);
                let outcomes: Vec<_> =
                    entrants.iter().take(MOST_SEEDS).map(outcomes).collect::<Result<_>>()?;
                let mut settings = field.settings(entrants[0]);
                settings.resamples = settings.resamples.min(MOST_RESAMPLES);
                let resampled = Resampled::new(
                    field.benchmark,
                    &Vec::from_iter(outcomes.iter().map(Vec::as_slice)),
                    &settings,
                );
                for (at, score) in resampled.scores.iter().enumerate() {
                    noise.places.insert(
                        (entrants[0].finished.trial.point, Measure::of(score)),
                        [noise.settings.len(), at],
                    );
                }
                noise.settings.push(resampled);
            }
        }
        Ok(noise)
    }

    /// The 95% interval, as distances from the mean.
    pub fn margins(&self, of: &(usize, Measure)) -> Option<[f64; 2]> {
        let &[setting, at] = self.places.get(of)?;
        let score = &self.settings[setting].scores[at];
        Some([score.ci_low? - score.value?, score.ci_high? - score.value?])
    }

    pub fn variance_of_difference(&self, points: [usize; 2], measure: &Measure) -> Option<f64> {
        if measure.metric == Measure::OF_OWN_SCORER {
            return Some(0.0);
        }
        let [own, other] = points.map(|point| self.places.get(&(point, measure.clone())));
        let (&[own, at], &[other, theirs]) = (own?, other?);
        self.settings[own].variance_against(at, &self.settings[other], theirs)
    }
}
