//! Differences between models, which are scored on the same resamples of the same items.

use std::f64::consts::SQRT_2;

use crate::bootstrap::{Bootstrap, Resamples, interval, variance};
use crate::score::defined;
use crate::{Benchmark, Outcome, Settings};

/// Two models under the main metric, on the items that both answer.
#[derive(Clone, Debug, PartialEq)]
pub struct PairedTest {
    pub shared: usize,
    pub values: [Option<f64>; 2],
    /// The first model's value less the second's.
    pub difference: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// Two-sided.
    pub p_value: Option<f64>,
}

/// One metric of several models, on the items that all of them answer.
struct Together {
    n_items: usize,
    /// Items of the same units count as one.
    n_independent: usize,
    values: Vec<f64>,
    resamples: Resamples,
}

impl Together {
    fn new(
        benchmark: &Benchmark,
        models: &[&[Outcome]],
        metric: usize,
        settings: &Settings,
    ) -> Self {
        let is_shared = |item: usize| models.iter().all(|outcomes| outcomes[item].value.is_some());
        let bootstrap = Bootstrap::new(&benchmark.units, is_shared);
        let measurer = |outcomes: &&[Outcome]| {
            benchmark.task.measurer(&bootstrap.answered(0..outcomes.len(), outcomes), settings)
        };
        let measurers: Vec<_> = models.iter().map(measurer).collect();
        let values = |weights: &[f64]| {
            let of_model = |measure: &crate::Measurer| {
                let mut metrics = Vec::new();
                measure(weights, &mut metrics);
                metrics[metric]
            };
            measurers.iter().map(of_model).collect()
        };
        Self {
            n_items: (0..benchmark.n_items()).filter(|&item| is_shared(item)).count(),
            n_independent: bootstrap.even().len(),
            values: values(&bootstrap.even()),
            resamples: bootstrap.run(settings, values),
        }
    }
}

/// Twice the share of resampled differences on the rarer side of zero. Where there is none, the
/// normal tail of their spread goes on from there.
fn p_value(difference: f64, resampled: &[f64]) -> f64 {
    let on_side = |sign: f64| resampled.iter().filter(|&&value| sign * value >= 0.0).count();
    let n_crossing = on_side(1.0).min(on_side(-1.0));
    let counted = 2.0 * (1 + n_crossing) as f64 / (1 + resampled.len()) as f64;
    // A few resamples do not tell their spread.
    if n_crossing > 0 || resampled.len() < 100 {
        return counted.min(1.0);
    }
    counted.min(libm::erfc(difference.abs() / variance(resampled).sqrt() / SQRT_2))
}

pub fn paired_test(
    benchmark: &Benchmark,
    outcomes: [&[Outcome]; 2],
    settings: &Settings,
) -> PairedTest {
    let Together { n_items, n_independent, values, resamples } =
        Together::new(benchmark, &outcomes, 0, settings);
    let difference = values[0] - values[1];
    let resampled = resamples.spread(difference, |values| values[0] - values[1]);
    // So few items prove no more than the same side of as many coins does.
    let least_p = libm::exp2(1.0 - n_independent as f64).clamp(f64::MIN_POSITIVE, 1.0);
    PairedTest {
        shared: n_items,
        values: [defined(values[0]), defined(values[1])],
        difference: defined(difference),
        interval: interval(&resampled),
        p_value: (!resampled.is_empty()).then(|| p_value(difference, &resampled).max(least_p)),
    }
}

/// For two settings with a pair of models for each seed: the variance that the choice of items
/// gives their difference, whatever the seed. It is the covariance of two seeds' differences over
/// the resamples. `metric` counts from 0. `None` without two seeds, or without resamples.
pub fn item_variance(
    benchmark: &Benchmark,
    seeds: &[[&[Outcome]; 2]],
    metric: usize,
    settings: &Settings,
) -> Option<f64> {
    if seeds.len() < 2 || settings.resamples < 2 {
        return None;
    }
    let resamples = Together::new(benchmark, seeds.as_flattened(), metric, settings).resamples;
    let difference = |values: &[f64], seed: usize| values[2 * seed] - values[2 * seed + 1];
    let mut between =
        resamples.variance(|values| (0..seeds.len()).map(|seed| difference(values, seed)).sum());
    for seed in 0..seeds.len() {
        let own = resamples.variance(|values| difference(values, seed));
        between = [between[0] - own[0], between[1] - own[1]];
    }
    let [estimated, least] = between;
    Some(estimated.max(least).max(0.0) / (seeds.len() * (seeds.len() - 1)) as f64)
}
