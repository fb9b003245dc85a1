//! Tables that sum each setting up over its seeds.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::statistics::{Estimate, estimate, holm};
use super::{Finished, Results};
use crate::plan::VARIANT;
use crate::sheet::{Sheet, cell};

/// A benchmark, a section and a metric.
type Measure<'a> = [&'a str; 3];
/// A value for each seed that has one.
pub(super) type BySeed = Vec<(u64, f64)>;

const MEASURE_COLUMNS: &[&str] = &["benchmark", "section", "metric"];
pub(super) const ESTIMATE_COLUMNS: &[&str] = &["n", "mean", "ci_low", "ci_high", "ci_covers"];

pub(super) fn estimate_cells(estimate: Estimate) -> [String; 5] {
    let [low, high] = [0, 1].map(|end| cell(estimate.interval.map(|interval| interval[end])));
    [
        estimate.n.to_string(),
        cell(estimate.mean),
        low,
        high,
        cell(estimate.interval.map(|_| "seeds only")),
    ]
}

pub(super) fn over_seeds(values: &BySeed) -> Estimate {
    estimate(&values.iter().map(|&(_, value)| value).collect::<Vec<_>>())
}

/// The difference on the seeds that both have.
pub(super) fn paired(values: &BySeed, baseline: &BySeed) -> Estimate {
    let difference = |&(seed, value): &(u64, f64)| {
        Some(value - baseline.iter().find(|other| other.0 == seed)?.1)
    };
    estimate(&values.iter().filter_map(difference).collect::<Vec<_>>())
}

impl Results<'_> {
    /// The trials of each setting.
    pub(super) fn settings(&self) -> impl Iterator<Item = (usize, &[Finished<'_>])> {
        self.trials
            .chunk_by(|a, b| a.trial.point == b.trial.point)
            .map(|trials| (trials[0].trial.point, trials))
    }

    fn values(&self) -> IndexMap<(usize, Measure<'_>), BySeed> {
        let mut values: IndexMap<_, BySeed> = IndexMap::new();
        for Finished { trial, scored, .. } in &self.trials {
            for score in &scored.scores {
                let measure = [score.benchmark.as_str(), &score.section, &score.metric];
                values
                    .entry((trial.point, measure))
                    .or_default()
                    .extend(score.value.map(|value| (trial.seed, value)));
            }
        }
        values
    }

    pub fn summary(&self) -> Sheet {
        let mut sheet = Sheet::new(&[&self.plan.columns, MEASURE_COLUMNS, ESTIMATE_COLUMNS]);
        for ((point, measure), values) in self.values() {
            sheet.push(&[
                &self.plan.points[point],
                &measure.map(str::to_owned),
                &estimate_cells(over_seeds(&values)),
            ]);
        }
        sheet
    }

    /// For each setting, the one that it is compared with: the baseline variant at the same point
    /// of the sweep or, without variants, the first point.
    fn baselines(&self) -> Vec<Option<usize>> {
        let points = &self.plan.points;
        if self.plan.columns.first() != Some(&VARIANT) {
            return vec![Some(0); points.len()];
        }
        let name = self.plan.config.base.optional("study.baseline").unwrap_or(points[0][0].clone());
        let baselines: Vec<(usize, &[String])> = points
            .iter()
            .enumerate()
            .filter(|(_, labels)| labels[0] == name)
            .map(|(index, labels)| (index, &labels[1..]))
            .collect();
        let exact: HashMap<&[String], usize> =
            baselines.iter().map(|&(index, labels)| (labels, index)).collect();
        // An outside model has no label for a training key, and meets the first that fits.
        let fits = |a: &[String], b: &[String]| {
            a.iter().zip(b).all(|(a, b)| a == b || a.is_empty() || b.is_empty())
        };
        let find = |labels: &[String]| {
            exact
                .get(labels)
                .copied()
                .or_else(|| Some(baselines.iter().find(|(_, other)| fits(labels, other))?.0))
        };
        let is_alone = self.plan.config.variants.len() < 2
            && self.plan.config.outside.iter().all(|outside| outside.name != name);
        points
            .iter()
            .map(|labels| if is_alone && labels[0] == name { Some(0) } else { find(&labels[1..]) })
            .collect()
    }

    /// Holm's correction covers all settings under one benchmark, section and metric.
    pub(super) fn differences(&self) -> Sheet {
        let (values, baselines) = (self.values(), self.baselines());
        let mut families: IndexMap<Measure, Vec<(usize, usize, Estimate)>> = IndexMap::new();
        for (&(point, measure), own) in &values {
            if let Some(baseline) = baselines[point].filter(|&baseline| baseline != point)
                && let Some(theirs) = values.get(&(baseline, measure))
            {
                families.entry(measure).or_default().push((point, baseline, paired(own, theirs)));
            }
        }
        let mut sheet = Sheet::new(&[
            &self.plan.columns,
            &["baseline"],
            MEASURE_COLUMNS,
            ESTIMATE_COLUMNS,
            &["p", "p_holm"],
        ]);
        for (measure, family) in families {
            let adjusted =
                holm(&family.iter().map(|(.., difference)| difference.p_value).collect::<Vec<_>>());
            for ((point, baseline, difference), adjusted) in family.into_iter().zip(adjusted) {
                let baseline = [self.plan.points[baseline].join(" ").trim().to_owned()];
                let tests = [cell(difference.p_value), cell(adjusted)];
                sheet.push(&[
                    &self.plan.points[point],
                    &baseline,
                    &measure.map(str::to_owned),
                    &estimate_cells(difference),
                    &tests,
                ]);
            }
        }
        sheet
    }

    /// The share of a word's ten nearest neighbours that two seeds agree on.
    pub(super) fn stability(&self) -> Sheet {
        let mut sheet = Sheet::new(&[&self.plan.columns, &["seed_pairs", "neighbour_overlap"]]);
        for (point, trials) in self.settings() {
            // Outside runs may differ in vocabulary, and then in their probe words.
            let comparable =
                trials.iter().filter(|finished| finished.job.n_words == trials[0].job.n_words);
            let lists: Vec<_> = comparable
                .map(|finished| &finished.scored.neighbours)
                .filter(|lists| !lists.is_empty())
                .collect();
            let overlap = |a: &[Vec<u32>], b: &[Vec<u32>]| {
                let n_same: usize = a
                    .iter()
                    .zip(b)
                    .map(|(a, b)| a.iter().filter(|word| b.contains(word)).count())
                    .sum();
                n_same as f64 / a.iter().map(Vec::len).sum::<usize>().max(1) as f64
            };
            let pairs =
                (0..lists.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
            let overlaps: Vec<f64> = pairs.map(|(a, b)| overlap(lists[a], lists[b])).collect();
            if !overlaps.is_empty() {
                sheet.push(&[
                    &self.plan.points[point],
                    &[overlaps.len().to_string(), cell(estimate(&overlaps).mean)],
                ]);
            }
        }
        sheet
    }
}
