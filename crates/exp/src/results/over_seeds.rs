//! Tables that sum each setting up over its seeds.

use std::collections::HashMap;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::field::Field;
use super::item_noise::ItemNoise;
use super::significance::{SeedNoise, corrected};
use super::statistics::{Estimate, estimate, holm};
use super::tuning::Tuning;
use super::{Finished, Results};
use crate::Result;
use crate::config::Items;
use crate::plan::Plan;
use crate::tables::{
    Basis, DifferenceRow, Labels, Measure, OverSeeds, SharedRow, SummaryRow, Tables, VARIANT,
};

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

/// The difference on each seed that both have.
pub(super) fn differences(values: &BySeed, baseline: &BySeed) -> Vec<f64> {
    values.iter().filter_map(|(seed, value)| Some(value - baseline.get(seed)?)).collect()
}

/// By setting and measure.
type Values = IndexMap<(usize, Measure), (BySeed, Basis)>;

fn values<'a>(
    fields: impl Iterator<Item = &'a Field<'a>>,
    items: Items,
    tuning: &Tuning,
) -> Result<Values> {
    let mut values = Values::new();
    for field in fields {
        let mut entrants = field.entrants.clone();
        entrants.retain(|entrant| tuning.is_chosen(&field.benchmark.name, entrant.finished.trial));
        let scores = entrants.par_iter().map(|&entrant| field.scores(entrant, None, items));
        for (entrant, scores) in entrants.iter().zip(scores.collect::<Result<Vec<_>>>()?) {
            let trial = entrant.finished.trial;
            for score in scores {
                let new = || (BySeed::new(), field.basis(&score, items));
                let (by_seed, _) =
                    values.entry((trial.point, Measure::of(&score))).or_insert_with(new);
                by_seed.extend(score.value.map(|value| (trial.seed, value)));
            }
        }
    }
    values.sort_by(|(a, _), _, (b, _), _| a.cmp(b));
    Ok(values)
}

/// The places of the values that compare: those of one measure, on one version of its benchmark.
fn families(values: &Values) -> Vec<Vec<usize>> {
    let mut families: IndexMap<_, Vec<usize>> = IndexMap::new();
    for (at, ((_, measure), (_, basis))) in values.iter().enumerate() {
        families.entry((measure, basis.version)).or_default().push(at);
    }
    families.into_values().collect()
}

fn seed_noise(plan: &Plan, values: &Values, family: &[usize]) -> SeedNoise {
    SeedNoise::pooled(family.iter().map(|&at| (plan.first_job(key(values, at).0), &values[at].0)))
}

fn key(values: &Values, at: usize) -> &(usize, Measure) {
    values.get_index(at).expect("it was enumerated").0
}

/// For each of the values, the p of its difference from the highest mean of its measure. That one
/// was picked by these very scores, so the correction is for all pairs of settings.
fn against_the_best(plan: &Plan, values: &Values, noise: &ItemNoise) -> Vec<Option<f64>> {
    let mut p_values = vec![None; values.len()];
    for family in families(values) {
        let mean = |&at: &usize| Some((at, over_seeds(&values[at].0).mean?));
        let means: Vec<(usize, f64)> = family.iter().filter_map(mean).collect();
        let Some(&(best, _)) = means.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)) else {
            continue;
        };
        let (of_seeds, (best_point, measure)) =
            (seed_noise(plan, values, &family), key(values, best));
        let test = |&at: &usize| {
            let of_items = noise.variance_of_difference([key(values, at).0, *best_point], measure);
            let by_seed = differences(&values[at].0, &values[best].0);
            of_seeds.test(&by_seed, of_items.filter(|_| at != best)?)
        };
        let tests: Vec<_> = family.iter().map(test).collect();
        let adjusted = corrected(&tests, means.len() as f64 / 2.0);
        family.iter().zip(adjusted).for_each(|(&at, p)| p_values[at] = p);
    }
    p_values
}

/// The main score of each setting on the shared items, for the benchmarks of `beside`.
fn shared_rows(summary: &[SummaryRow], beside: &[SummaryRow]) -> Vec<SharedRow> {
    let mut main: HashMap<&str, &Measure> = HashMap::new();
    beside.iter().for_each(|row| _ = main.entry(&row.measure.benchmark).or_insert(&row.measure));
    let is_wanted = |row: &&SummaryRow| {
        row.basis.is(Basis::SHARED) && main.get(&*row.measure.benchmark) == Some(&&row.measure)
    };
    let shared_row = |row: &SummaryRow| SharedRow {
        labels: row.labels.clone(),
        benchmark: row.measure.benchmark.clone(),
        metric: row.measure.metric.clone(),
        shared: row.basis.items.unwrap_or(0),
        total: row.basis.total.unwrap_or(0),
        score: row.score.clone(),
    };
    summary.iter().chain(beside).filter(is_wanted).map(shared_row).collect()
}

impl Results<'_> {
    /// On the study's items; and where the trials answer different ones, by the other rule too.
    pub(super) fn add_comparisons(&self, fields: &[Field], tables: &mut Tables) -> Result<()> {
        let items = self.plan.items();
        let other = if items == Items::Shared { Items::All } else { Items::Shared };
        let (tuning, baselines) = (self.tuning(fields)?, self.baselines());
        let mut main = values(fields.iter(), items, &tuning)?;
        self.add_own_scores(&mut main, &tuning);
        let beside = values(fields.iter().filter(|field| field.is_uneven), other, &tuning)?;
        let (noise, none) = (ItemNoise::new(fields, items, &tuning)?, ItemNoise::default());
        (tables.summary, tables.summary_beside) =
            (self.summary(&main, &noise), self.summary(&beside, &none));
        (tables.differences, tables.differences_beside) = (
            self.differences(&main, &baselines, &tuning, &noise),
            self.differences(&beside, &baselines, &tuning, &none),
        );
        tables.shared = shared_rows(&tables.summary, &tables.summary_beside);
        tables.tuning = tuning.rows;
        Ok(())
    }

    fn add_own_scores(&self, values: &mut Values, tuning: &Tuning) {
        let basis = Basis {
            items: None,
            total: None,
            compared_on: Some(Basis::NO_ITEMS.into()),
            version: None,
            half: None,
        };
        for Finished { trial, scored, .. } in &self.trials {
            let is_shown = |score: &&eval::Score| {
                score.metric == Measure::OF_OWN_SCORER && tuning.is_chosen(&score.benchmark, trial)
            };
            for score in scored.scores.iter().filter(is_shown) {
                let (by_seed, _) = values
                    .entry((trial.point, Measure::of(score)))
                    .or_insert_with(|| (BySeed::new(), basis.clone()));
                by_seed.extend(score.value.map(|value| (trial.seed, value)));
            }
        }
        values.sort_by_key(|(point, _), _| *point);
    }

    fn summary(&self, values: &Values, noise: &ItemNoise) -> Vec<SummaryRow> {
        let mut rows = Vec::new();
        for ((of, (by_seed, basis)), p_best) in
            values.iter().zip(against_the_best(self.plan, values, noise))
        {
            let score: OverSeeds = over_seeds(by_seed).into();
            let [items_low, items_high] =
                [0, 1].map(|end| Some(score.mean? + noise.margins(of)?[end]));
            let labels = self.plan.points[of.0].clone();
            rows.push(SummaryRow {
                labels,
                measure: of.1.clone(),
                score,
                basis: basis.clone(),
                items_low,
                items_high,
                p_best,
            });
        }
        rows
    }

    /// For each setting, the one that it is compared with: the baseline variant at the same point
    /// of the sweep or, without variants, the first point.
    fn baselines(&self) -> Vec<Option<usize>> {
        let points = &self.plan.points;
        if self.plan.columns.first().is_none_or(|column| column != VARIANT) {
            return vec![Some(0); points.len()];
        }
        let name = self.plan.keys.study.baseline.given().unwrap_or(points[0][0].clone());
        // Any values of the tuned keys will do, since the chosen point stands for them all.
        let (columns, tuned) = (&self.plan.columns, &self.plan.keys.study.tune);
        let place = |labels: &Labels| labels.without(columns, tuned)[1..].to_vec();
        let mut baselines: IndexMap<Vec<String>, usize> = IndexMap::new();
        for (index, labels) in points.iter().enumerate().filter(|(_, labels)| labels[0] == name) {
            baselines.entry(place(labels)).or_insert(index);
        }
        // An outside model has no label for a training key, and meets the first that fits.
        let fits = |a: &[String], b: &[String]| {
            a.iter().zip(b).all(|(a, b)| a == b || a.is_empty() || b.is_empty())
        };
        let find = |labels: &Labels| {
            let place = place(labels);
            let first_fit = || Some(baselines.iter().find(|(other, _)| fits(&place, other))?.1);
            baselines.get(&place).or_else(first_fit).copied()
        };
        let is_alone = self.plan.config.variants.len() < 2
            && self.plan.config.outside.iter().all(|outside| outside.name != name);
        // In a tuned study the other swept keys belong to the settings, and the baseline may lack some.
        let first = baselines.first().map(|(_, &index)| index).filter(|_| !tuned.is_empty());
        let of = |labels: &Labels| {
            if is_alone && labels[0] == name { Some(0) } else { find(labels).or(first) }
        };
        points.iter().map(of).collect()
    }

    /// Holm's correction covers all settings under one benchmark, section and metric.
    fn differences(
        &self,
        values: &Values,
        baselines: &[Option<usize>],
        tuning: &Tuning,
        noise: &ItemNoise,
    ) -> Vec<DifferenceRow> {
        let mut by_measure: IndexMap<&Measure, (Vec<DifferenceRow>, Vec<_>)> = IndexMap::new();
        for family in families(values) {
            let of_seeds = seed_noise(self.plan, values, &family);
            for at in family {
                let ((point, measure), (own, basis)) = (key(values, at), &values[at]);
                let baseline =
                    baselines[*point].and_then(|point| tuning.chosen(&measure.benchmark, point));
                if let Some(baseline) = baseline.filter(|baseline| baseline != point)
                    && let Some((theirs, their_basis)) = values.get(&(baseline, measure.clone()))
                    && basis.version == their_basis.version
                {
                    let by_seed = differences(own, theirs);
                    let difference = estimate(&by_seed);
                    let of_items = noise.variance_of_difference([*point, baseline], measure);
                    let (rows, tests) = by_measure.entry(measure).or_default();
                    tests.push(of_items.and_then(|variance| of_seeds.test(&by_seed, variance)));
                    rows.push(DifferenceRow {
                        labels: self.plan.points[*point].clone(),
                        baseline: self.plan.points[baseline].join(" ").trim().to_owned(),
                        measure: measure.clone(),
                        difference: difference.into(),
                        p: difference.p_value,
                        p_holm: None,
                        basis: basis.clone(),
                        p_with_items: None,
                    });
                }
            }
        }
        for (rows, tests) in by_measure.values_mut() {
            let adjusted = holm(&rows.iter().map(|row| row.p).collect::<Vec<_>>());
            rows.iter_mut().zip(adjusted).for_each(|(row, p)| row.p_holm = p);
            rows.iter_mut().zip(corrected(tests, 1.0)).for_each(|(row, p)| row.p_with_items = p);
        }
        by_measure.into_values().flat_map(|(rows, _)| rows).collect()
    }
}
