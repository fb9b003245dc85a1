//! From outcomes to scores, over a whole benchmark and over its parts.

use serde::{Deserialize, Serialize};

use crate::bootstrap::{Bootstrap, Resamples, interval};
use crate::{Benchmark, Half, Outcome, Part, Settings};

/// The metric that says what always giving the commonest label would score.
pub const BASELINE: &str = "majority_baseline";

/// The sections that have a meaning of their own.
pub mod section {
    pub const WHOLE: &str = "all";
    pub const DEV: &str = "dev";
    pub const TEST: &str = "test";
    /// Starts the name of a band.
    pub const FREQUENCY: &str = "frequency:";
    /// Those that a report shows beside the whole.
    pub const MAIN_GROUPS: [&str; 4] = ["semantic", "syntactic", "upos", "features"];
}

/// Upper ends of the bands of frequency rank.
const BANDS: [(usize, &str); 4] =
    [(1000, "top-1k"), (10_000, "1k-10k"), (100_000, "10k-100k"), (usize::MAX, "100k+")];

const UNKNOWN_BAND: &str = "unknown";

/// The names in the sections `frequency:<band>`, from the most frequent words on.
pub fn frequency_bands() -> impl Iterator<Item = &'static str> {
    BANDS.into_iter().map(|band| band.1).chain([UNKNOWN_BAND])
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub benchmark: String,
    /// `all`, a group, a section, `frequency:<band>`, `dev` or `test`.
    pub section: String,
    pub metric: String,
    /// `None` if it is undefined: nothing was answered, or one side of a correlation is constant.
    pub value: Option<f64>,
    pub answered: usize,
    pub in_vocab: usize,
    pub total: usize,
    /// The 95% bootstrap interval over the benchmark's units.
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
}

/// The items by the frequency of their rarest word.
pub(crate) fn frequency_parts(outcomes: &[Outcome]) -> Vec<Part> {
    let mut parts: Vec<Part> =
        frequency_bands().map(|band| Part::new([section::FREQUENCY, band].concat(), [])).collect();
    for (item, outcome) in outcomes.iter().enumerate() {
        let band = outcome.rarest.and_then(|rank| BANDS.iter().position(|band| rank < band.0));
        parts[band.unwrap_or(BANDS.len())].items.push(item);
    }
    parts
}

/// A name from a user's file, changed if it would pass for one of ours or for one in `parts`.
pub(crate) fn free_name(name: &str, parts: &[Part]) -> String {
    let is_taken = |name: &str| {
        [section::WHOLE, section::DEV, section::TEST].contains(&name)
            || name.starts_with(section::FREQUENCY)
            || parts.iter().any(|part| part.name == name)
    };
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.insert_str(0, "section:");
    }
    name
}

fn parts(benchmark: &Benchmark, outcomes: &[Outcome], settings: &Settings) -> Vec<Part> {
    let mut parts = vec![Part::new(section::WHOLE, 0..outcomes.len()).pooling()];
    parts.extend(benchmark.task.parts(outcomes));
    if settings.split {
        let halves = benchmark.units.halves(settings.seed);
        for (name, half) in [(section::DEV, Half::Dev), (section::TEST, Half::Test)] {
            parts.push(Part::new(
                name,
                (0..halves.len()).filter(|&item| halves[item] == Some(half)),
            ));
        }
    }
    parts.retain(|part| !part.items.is_empty());
    parts
}

pub(crate) fn defined(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}

/// Every score as the mean of several models that answer the same items, under the same resamples.
pub struct Resampled {
    /// With their intervals. The first is the main metric of the whole.
    pub scores: Vec<Score>,
    /// For each score, its place among the resampled values.
    places: Vec<usize>,
    resamples: Resamples,
}

impl Resampled {
    /// # Panics
    /// Without a model.
    pub fn new(benchmark: &Benchmark, models: &[&[Outcome]], settings: &Settings) -> Self {
        let (task, outcomes) = (&benchmark.task, models[0]);
        let (parts, metrics) = (parts(benchmark, outcomes, settings), task.metrics(settings));
        let bootstrap = Bootstrap::new(&benchmark.units, |item| outcomes[item].value.is_some());
        let mut measurers = Vec::new();
        for outcomes in models {
            let answered =
                parts.iter().map(|part| bootstrap.answered(part.items.iter().copied(), outcomes));
            measurers.extend(answered.map(|items| task.measurer(&items, settings)));
        }
        let means = |weights: &[f64]| {
            let (mut values, n_values) = (Vec::new(), parts.len() * metrics.len());
            measurers.iter().for_each(|measure| measure(weights, &mut values));
            let mean = |at: usize| {
                values[at..].iter().step_by(n_values).sum::<f64>() / models.len() as f64
            };
            (0..n_values).map(mean).collect::<Vec<_>>()
        };
        let (values, resamples) = (means(&bootstrap.even()), bootstrap.run(settings, means));

        let (mut scores, mut places) = (Vec::new(), Vec::new());
        for (part, first) in parts.iter().zip((0..).step_by(metrics.len())) {
            let count = |test: fn(&Outcome) -> bool| {
                part.items.iter().filter(|&&item| test(&outcomes[item])).count()
            };
            let (answered, in_vocab) =
                (count(|outcome| outcome.value.is_some()), count(|outcome| outcome.in_vocab));
            for (metric, at) in metrics
                .iter()
                .zip(first..)
                .filter(|(metric, _)| part.pools_sections || !metric.is_over_sections)
            {
                let value = defined(values[at]);
                let interval =
                    value.and_then(|value| interval(&resamples.spread(value, |values| values[at])));
                places.push(at);
                scores.push(Score {
                    benchmark: benchmark.name.clone(),
                    section: part.name.clone(),
                    metric: metric.name.clone(),
                    value,
                    answered,
                    in_vocab,
                    total: part.items.len(),
                    ci_low: interval.map(|[low, _]| low),
                    ci_high: interval.map(|[_, high]| high),
                });
            }
        }
        Self { scores, places, resamples }
    }

    /// The variance that the choice of items gives the difference of two of [`Self::scores`], by their
    /// indices. `other` must have the same items and seed. `None` without resamples.
    pub fn variance_against(&self, own: usize, other: &Self, theirs: usize) -> Option<f64> {
        self.resamples.less(self.places[own], &other.resamples, other.places[theirs])
    }
}

/// Every metric on the whole benchmark and on each part. The first is the main metric of the whole.
pub fn scores(benchmark: &Benchmark, outcomes: &[Outcome], settings: &Settings) -> Vec<Score> {
    Resampled::new(benchmark, &[outcomes], settings).scores
}

/// The same without intervals, which is quick.
pub fn values(benchmark: &Benchmark, outcomes: &[Outcome], settings: &Settings) -> Vec<Score> {
    scores(benchmark, outcomes, &Settings { resamples: 0, candidates: None, ..*settings })
}
