//! Tables that sum each setting up over its seeds.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::statistics::{Estimate, estimate, holm};
use super::{Finished, Results};
use crate::tables::{DifferenceRow, Measure, OverSeeds, SummaryRow, VARIANT};

/// A value for each seed that has one.
pub(super) type BySeed = IndexMap<u64, f64>;

impl From<Estimate> for OverSeeds {
    fn from(Estimate { n, mean, interval, .. }: Estimate) -> Self {
        let [ci_low, ci_high] = [0, 1].map(|end| interval.map(|interval| interval[end]));
        Self { n, mean, ci_low, ci_high, ci_covers: interval.map(|_| "seeds only".into()) }
    }
}

pub(super) fn over_seeds(values: &BySeed) -> Estimate {
    estimate(&values.values().copied().collect::<Vec<_>>())
}

/// The difference on the seeds that both have.
pub(super) fn paired(values: &BySeed, baseline: &BySeed) -> Estimate {
    let difference = |(seed, value): (&u64, &f64)| Some(value - baseline.get(seed)?);
    estimate(&values.iter().filter_map(difference).collect::<Vec<_>>())
}

impl Results<'_> {
    fn values(&self) -> IndexMap<(usize, Measure), BySeed> {
        let mut values: IndexMap<_, BySeed> = IndexMap::new();
        for Finished { trial, scored, .. } in &self.trials {
            for score in &scored.scores {
                values
                    .entry((trial.point, Measure::of(score)))
                    .or_default()
                    .extend(score.value.map(|value| (trial.seed, value)));
            }
        }
        values
    }

    pub(super) fn summary(&self) -> Vec<SummaryRow> {
        let row = |((point, measure), values): ((usize, _), _)| SummaryRow {
            labels: self.plan.points[point].clone(),
            measure,
            score: over_seeds(&values).into(),
        };
        self.values().into_iter().map(row).collect()
    }

    /// For each setting, the one that it is compared with: the baseline variant at the same point
    /// of the sweep or, without variants, the first point.
    fn baselines(&self) -> Vec<Option<usize>> {
        let points = &self.plan.points;
        if self.plan.columns.first().is_none_or(|column| column != VARIANT) {
            return vec![Some(0); points.len()];
        }
        let name = self.plan.keys.study.baseline.given().unwrap_or(points[0][0].clone());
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
    pub(super) fn differences(&self) -> Vec<DifferenceRow> {
        let (values, baselines) = (self.values(), self.baselines());
        let mut families: IndexMap<&Measure, Vec<DifferenceRow>> = IndexMap::new();
        for ((point, measure), own) in &values {
            if let Some(baseline) = baselines[*point].filter(|baseline| baseline != point)
                && let Some(theirs) = values.get(&(baseline, measure.clone()))
            {
                let difference = paired(own, theirs);
                families.entry(measure).or_default().push(DifferenceRow {
                    labels: self.plan.points[*point].clone(),
                    baseline: self.plan.points[baseline].join(" ").trim().to_owned(),
                    measure: measure.clone(),
                    difference: difference.into(),
                    p: difference.p_value,
                    p_holm: None,
                });
            }
        }
        for family in families.values_mut() {
            let adjusted = holm(&family.iter().map(|row| row.p).collect::<Vec<_>>());
            family.iter_mut().zip(adjusted).for_each(|(row, p)| row.p_holm = p);
        }
        families.into_values().flatten().collect()
    }
}
