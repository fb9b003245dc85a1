//! Resamples of a benchmark, as a weight for each item.
//!
//! Analogy questions are not independent: a few hundred word pairs make thousands of them. So the
//! pairs of each section are resampled, and a question weighs the product of its two pairs' counts.

use embed_core::random::Key;
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::{Benchmark, Settings, Task};

/// What `statistic` gives on each resample.
pub(crate) fn resample<T: Send>(
    benchmark: &Benchmark,
    settings: &Settings,
    statistic: impl Fn(&[f64]) -> T + Sync,
) -> Vec<T> {
    let mut unit_of_pair = Vec::new();
    let strata: Vec<Vec<usize>> = match &benchmark.task {
        Task::Similarity(pairs) => vec![(0..pairs.len()).collect()],
        Task::Analogy(analogies) => {
            let mut strata = vec![Vec::new(); analogies.sections.len()];
            let mut units = HashMap::new();
            for pair in &analogies.pairs {
                let next = units.len();
                unit_of_pair.push(*units.entry(pair.identity()).or_insert_with(|| {
                    strata[pair.section].push(next);
                    next
                }));
            }
            strata
        }
    };
    let one = |index: usize| {
        let mut random = Key::new(settings.seed, "bootstrap").at(index as u64).stream();
        let mut counts = vec![0.0; strata.iter().map(Vec::len).sum()];
        for stratum in &strata {
            (0..stratum.len()).for_each(|_| counts[stratum[random.below(stratum.len())]] += 1.0);
        }
        if let Task::Analogy(analogies) = &benchmark.task {
            counts = analogies
                .questions
                .iter()
                .map(|&[a, b]| counts[unit_of_pair[a]] * counts[unit_of_pair[b]])
                .collect();
        }
        statistic(&counts)
    };
    (0..settings.resamples).into_par_iter().map(one).collect()
}

/// The central 95% of the values.
pub(crate) fn interval(mut values: Vec<f64>) -> Option<[f64; 2]> {
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1).filter(|&last| last > 0)?;
    Some([0.025, 0.975].map(|share| {
        let place = share * last as f64;
        let below = values[place as usize];
        below + place.fract() * (values[place as usize + 1] - below)
    }))
}
