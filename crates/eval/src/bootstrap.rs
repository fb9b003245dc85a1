//! How far a statistic would move if the benchmark had drawn other units.
//!
//! An item of two units weighs the product of their draws. That counts what is peculiar to the item
//! three times (Owen 2007). So the items are also resampled by themselves, and twice that variance
//! is taken off again.

use embed_core::random::Key;
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::{Answered, Outcome, Settings, Units};

/// The units of some items, ready to be drawn.
pub(crate) struct Bootstrap {
    /// For each item, the place of its weight.
    places: Vec<Option<usize>>,
    /// For each weight, its units.
    weights: Vec<[u32; 2]>,
    n_units: usize,
    unit_strata: Vec<Vec<usize>>,
    weight_strata: Vec<Vec<usize>>,
}

/// The values of some statistics under each resample.
pub(crate) struct Resamples {
    by_units: Vec<Vec<f64>>,
    /// Empty unless items have two units.
    by_items: Vec<Vec<f64>>,
    /// Where n units all meet each other, each is measured against a mean that holds it, and the
    /// variance that units cause comes out 3/n too low. This factor makes up for that.
    few_units: f64,
}

/// One draw fewer than a stratum has members, scaled up, so that small strata vary enough.
fn draw(strata: &[Vec<usize>], len: usize, key: Key) -> Vec<f64> {
    let (mut random, mut counts) = (key.stream(), vec![0.0; len]);
    for stratum in strata.iter().filter(|stratum| !stratum.is_empty()) {
        let n_draws = (stratum.len() - 1).max(1);
        let weight = stratum.len() as f64 / n_draws as f64;
        (0..n_draws).for_each(|_| counts[stratum[random.below(stratum.len())]] += weight);
    }
    counts
}

impl Bootstrap {
    pub fn new(units: &Units, counts: impl Fn(usize) -> bool) -> Self {
        let n_strata = units.strata.iter().max().map_or(0, |last| last + 1);
        let mut all = Self {
            places: vec![None; units.n_items()],
            weights: Vec::new(),
            n_units: units.strata.len(),
            unit_strata: vec![Vec::new(); n_strata],
            weight_strata: vec![Vec::new(); n_strata],
        };
        let (mut places, mut is_used) = (HashMap::new(), vec![false; all.n_units]);
        for (item, &two) in units.of_items.iter().enumerate().filter(|&(item, _)| counts(item)) {
            let place = *places.entry(two).or_insert(all.weights.len());
            all.places[item] = Some(place);
            if place == all.weights.len() {
                all.weights.push(two);
                all.weight_strata[units.strata[two[0] as usize]].push(place);
                two.iter().for_each(|&unit| is_used[unit as usize] = true);
            }
        }
        for unit in (0..all.n_units).filter(|&unit| is_used[unit]) {
            all.unit_strata[units.strata[unit]].push(unit);
        }
        all
    }

    /// Those of `items` that count and have a value.
    pub fn answered(
        &self,
        items: impl IntoIterator<Item = usize>,
        outcomes: &[Outcome],
    ) -> Vec<Answered> {
        let answered = |item: usize| {
            Some(Answered { item, weight: self.places[item]?, value: outcomes[item].value? })
        };
        items.into_iter().filter_map(answered).collect()
    }

    /// The weights of the benchmark as it is.
    pub fn even(&self) -> Vec<f64> {
        vec![1.0; self.weights.len()]
    }

    pub fn run(
        &self,
        settings: &Settings,
        statistics: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Resamples {
        let key = |purpose, index: usize| Key::new(settings.seed, purpose).at(index as u64);
        let by_units = |index| {
            let counts = draw(&self.unit_strata, self.n_units, key("bootstrap", index));
            let weight = |&[a, b]: &[u32; 2]| {
                counts[a as usize] * if a == b { 1.0 } else { counts[b as usize] }
            };
            statistics(&self.weights.iter().map(weight).collect::<Vec<_>>())
        };
        let by_items =
            |index| statistics(&draw(&self.weight_strata, self.weights.len(), key("items", index)));
        let has_two = self.weights.iter().any(|[a, b]| a != b);
        let strata = self.unit_strata.iter().filter(|stratum| !stratum.is_empty());
        let usual_size =
            (strata.clone().map(Vec::len).sum::<usize>() as f64 / strata.count() as f64).max(6.0);
        Resamples {
            few_units: if has_two { usual_size / (usual_size - 3.0) } else { 1.0 },
            by_units: (0..settings.resamples).into_par_iter().map(by_units).collect(),
            by_items: (0..if has_two { settings.resamples } else { 0 })
                .into_par_iter()
                .map(by_items)
                .collect(),
        }
    }
}

fn defined(resamples: &[Vec<f64>], of: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    resamples.iter().map(|values| of(values)).filter(|value| !value.is_nan()).collect()
}

pub(crate) fn variance(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    if values.len() < 2 { 0.0 } else { squares / (values.len() - 1) as f64 }
}

impl Resamples {
    /// The variance of a function of the statistics: as estimated, and the least that it can be.
    pub fn variance(&self, of: impl Fn(&[f64]) -> f64) -> [f64; 2] {
        let of_items = variance(&defined(&self.by_items, &of));
        let of_units = variance(&defined(&self.by_units, &of)) - 3.0 * of_items;
        [self.few_units * of_units + of_items, of_items]
    }

    /// The variance of one statistic less one of `other`.
    pub fn less(&self, own: usize, other: &Self, theirs: usize) -> Option<f64> {
        let differences = |ours: &[Vec<f64>], others: &[Vec<f64>]| {
            ours.iter().zip(others).map(|(a, b)| vec![a[own] - b[theirs]]).collect::<Vec<_>>()
        };
        let both = Self {
            by_units: differences(&self.by_units, &other.by_units),
            by_items: differences(&self.by_items, &other.by_items),
            few_units: self.few_units,
        };
        let [estimated, least] = both.variance(|values| values[0]);
        (both.by_units.len() > 1).then_some(estimated.max(least))
    }

    /// The resampled values of that function, in order, spread around `actual` by its variance.
    pub fn spread(&self, actual: f64, of: impl Fn(&[f64]) -> f64) -> Vec<f64> {
        let mut values = defined(&self.by_units, &of);
        let too_much = variance(&values);
        if !self.by_items.is_empty() && too_much > 0.0 {
            let [estimated, least] = self.variance(&of);
            let share = (estimated.max(least) / too_much).sqrt();
            values.iter_mut().for_each(|value| *value = actual + share * (*value - actual));
        }
        values.sort_by(f64::total_cmp);
        values
    }
}

/// The central 95% of values that are in order.
pub(crate) fn interval(values: &[f64]) -> Option<[f64; 2]> {
    let last = values.len().checked_sub(1).filter(|&last| last > 0)?;
    Some([0.025, 0.975].map(|share| {
        let place = share * last as f64;
        let below = values[place as usize];
        below + place.fract() * (values[place as usize + 1] - below)
    }))
}
