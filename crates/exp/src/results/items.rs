//! Tables that need the outcome of each item: comparison on shared items, and choosing on dev.

use eval::{Benchmark, Half, Outcome};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::over_seeds::{BySeed, over_seeds, paired};
use super::statistics::{bootstrap_p, holm};
use super::{Finished, Results};
use crate::tables::{BestRow, SharedRow};
use crate::{Error, Result};

const SIGNIFICANCE: f64 = 0.05;

pub struct Selection {
    pub rows: Vec<BestRow>,
    /// The job of the best setting's first seed.
    pub job: usize,
}

/// The trials that were scored on one benchmark, each with that benchmark's place in its list.
struct Field<'a> {
    results: &'a Results<'a>,
    benchmark: &'a Benchmark,
    trials: Vec<(&'a Finished<'a>, usize)>,
}

impl<'a> Field<'a> {
    fn outcomes(&self, &(finished, index): &(&Finished, usize)) -> Result<Vec<Outcome>> {
        let evaluation = self.results.plan.evaluation(finished.trial);
        self.results
            .store
            .outcomes(evaluation, index)
            .ok_or_else(|| Error::invalid("a record vanished during the run; run again"))
    }

    fn covers_alike(&self) -> bool {
        let answered =
            |(finished, index): &(&'a Finished, usize)| finished.scored.answered.get(*index);
        self.trials.iter().all(|trial| answered(trial) == answered(&self.trials[0]))
    }

    /// The items that all answer. A trial that answers none has no say.
    fn shared_items(&self) -> Result<Vec<usize>> {
        let mut items: Vec<usize> = (0..self.benchmark.n_items()).collect();
        for trial in &self.trials {
            let outcomes = self.outcomes(trial)?;
            if outcomes.iter().any(|outcome| outcome.value.is_some()) {
                items.retain(|&item| outcomes[item].value.is_some());
            }
        }
        Ok(items)
    }

    /// The main score of each setting and seed on `items`.
    fn scores(&self, items: &[usize]) -> Result<IndexMap<usize, BySeed>> {
        let score = |trial| Ok(eval::main_score(self.benchmark, &self.outcomes(trial)?, items));
        let scores: Vec<Option<f64>> = self.trials.par_iter().map(score).collect::<Result<_>>()?;
        let mut by_point: IndexMap<usize, BySeed> = IndexMap::new();
        for ((finished, _), score) in self.trials.iter().zip(scores) {
            by_point
                .entry(finished.trial.point)
                .or_default()
                .extend(score.map(|score| (finished.trial.seed, score)));
        }
        Ok(by_point)
    }

    fn first_trial(&self, point: usize) -> &(&'a Finished<'a>, usize) {
        &self.trials[self.trials.partition_point(|(finished, _)| finished.trial.point < point)]
    }
}

impl Results<'_> {
    fn fields(&self) -> Vec<Field<'_>> {
        let mut fields = IndexMap::new();
        for finished in self.trials.iter().filter(|finished| finished.failure().is_none()) {
            for (index, loaded) in
                self.plan.evaluation(finished.trial).protocol.benchmarks.iter().enumerate()
            {
                let new =
                    || Field { results: self, benchmark: &loaded.benchmark, trials: Vec::new() };
                fields
                    .entry((&loaded.benchmark.name, &loaded.hash, loaded.benchmark.n_items()))
                    .or_insert_with(new)
                    .trials
                    .push((finished, index));
            }
        }
        fields.into_values().collect()
    }

    /// Where trials answer different items of a benchmark: their scores on those that all answer.
    pub(super) fn shared(&self) -> Result<Vec<SharedRow>> {
        let mut rows = Vec::new();
        for field in self.fields().into_iter().filter(|field| !field.covers_alike()) {
            let (items, benchmark) = (field.shared_items()?, field.benchmark);
            for (point, values) in field.scores(&items)? {
                rows.push(SharedRow {
                    labels: self.plan.points[point].clone(),
                    benchmark: benchmark.name.clone(),
                    metric: benchmark.main_metric().into(),
                    shared: items.len(),
                    total: benchmark.n_items(),
                    score: over_seeds(&values).into(),
                });
            }
        }
        Ok(rows)
    }

    /// Chooses on the dev half of `study.select` and reports on the test half, both on shared items.
    ///
    /// A setting is told from the best only if the difference stands against both sources of noise:
    /// the seeds, and the benchmark's choice of word pairs.
    pub fn select(&self) -> Result<Option<Selection>> {
        let name: String = self.plan.keys.study.select.to_string();
        let Some(field) = self.fields().into_iter().find(|field| field.benchmark.name == name)
        else {
            return Ok(None);
        };
        let settings = &self.plan.evaluation(field.trials[0].0.trial).protocol.settings;
        let (shared, halves) = (field.shared_items()?, field.benchmark.halves(settings.seed));
        let [dev_items, test_items] = [Half::Dev, Half::Test].map(|half| {
            shared.iter().copied().filter(|&item| halves[item] == Some(half)).collect::<Vec<_>>()
        });
        let (dev, test) = (field.scores(&dev_items)?, field.scores(&test_items)?);
        let means =
            dev.iter().rev().filter_map(|(&point, values)| Some((point, over_seeds(values).mean?)));
        let Some((best, _)) = means.max_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(None) };

        let on_test = |point: usize| {
            let mut outcomes = field.outcomes(field.first_trial(point))?;
            (0..)
                .zip(&mut outcomes)
                .filter(|(item, _)| test_items.binary_search(item).is_err())
                .for_each(|(_, outcome)| outcome.value = None);
            Result::<_>::Ok(outcomes)
        };
        let of_best = on_test(best)?;
        let p_value = |(&point, values): (&usize, &BySeed)| {
            let over_items =
                eval::paired_test(field.benchmark, [&on_test(point)?, &of_best], settings);
            Ok(bootstrap_p(&over_items, settings.resamples)
                .into_iter()
                .chain(paired(values, &test[&best]).p_value)
                .reduce(f64::max)
                .filter(|_| point != best))
        };
        let adjusted = holm(&test.iter().map(p_value).collect::<Result<Vec<_>>>()?);

        let mut rows = Vec::new();
        for ((&point, values), p) in test.iter().zip(adjusted) {
            let verdict = match p {
                _ if point == best => BestRow::CHOSEN,
                Some(p) if p < SIGNIFICANCE => "differs from the best",
                Some(_) => "cannot be told from the best",
                None => "not tested",
            };
            rows.push(BestRow {
                labels: self.plan.points[point].clone(),
                benchmark: name.clone(),
                metric: field.benchmark.main_metric().into(),
                dev: over_seeds(&dev[&point]).mean,
                test_items: test_items.len(),
                test: over_seeds(values).into(),
                p_holm: p,
                verdict: verdict.into(),
            });
        }
        Ok(Some(Selection { rows, job: field.first_trial(best).0.trial.job }))
    }
}
