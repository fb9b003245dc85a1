//! Chooses a setting on the dev half of a benchmark, and tests the others against it on the test half.

use eval::{Benchmark, Half, Outcome, section};
use rayon::prelude::*;

use super::Results;
use super::field::Entrant;
use super::over_seeds::{BySeed, differences, over_seeds};
use super::statistics::{holm, p_over_seeds_and_items};
use crate::Result;
use crate::tables::{Basis, BestRow, SIGNIFICANCE};

pub struct Selection {
    pub rows: Vec<BestRow>,
    /// The job of the best setting's first seed.
    pub job: usize,
}

/// The outcomes of one setting, for each of its seeds.
pub(super) type Runs = Vec<(u64, Vec<Outcome>)>;

pub(super) struct Contest<'a> {
    pub benchmark: &'a Benchmark,
    pub settings: &'a eval::Settings,
    /// From 0, among those of the benchmark.
    pub metric: usize,
    pub n_settings: usize,
    /// One setting at a time, since a large study's do not fit in memory.
    pub runs_of: &'a (dyn Fn(usize) -> Result<Runs> + Sync),
}

#[derive(Default)]
pub(super) struct Standing {
    dev: BySeed,
    test: BySeed,
    n_test_items: usize,
    /// Against the best, after Holm's correction.
    pub p: Option<f64>,
}

impl Contest<'_> {
    fn standing(&self, setting: usize) -> Result<Standing> {
        let name = &self.benchmark.task.metrics(self.settings)[self.metric].name;
        let mut standing = Standing::default();
        for (seed, outcomes) in (self.runs_of)(setting)? {
            for score in eval::values(self.benchmark, &outcomes, self.settings)
                .iter()
                .filter(|score| score.metric == *name)
            {
                let value = score.value.map(|value| (seed, value));
                if score.section == section::DEV {
                    standing.dev.extend(value);
                } else if score.section == section::TEST {
                    standing.test.extend(value);
                    standing.n_test_items = score.answered;
                }
            }
        }
        Ok(standing)
    }

    fn on_test_half(&self, setting: usize) -> Result<Runs> {
        let (mut runs, halves) =
            ((self.runs_of)(setting)?, self.benchmark.units().halves(self.settings.seed));
        for (_, outcomes) in &mut runs {
            let others =
                outcomes.iter_mut().zip(&halves).filter(|(_, half)| **half != Some(Half::Test));
            others.for_each(|(outcome, _)| outcome.value = None);
        }
        Ok(runs)
    }

    /// The best setting and the standing of each; `None` if none has a score on dev.
    pub fn decide(&self) -> Result<Option<(usize, Vec<Standing>)>> {
        let standings = (0..self.n_settings).into_par_iter().map(|setting| self.standing(setting));
        let mut standings: Vec<Standing> = standings.collect::<Result<_>>()?;
        let means = (0..self.n_settings)
            .rev()
            .filter_map(|at| Some((at, over_seeds(&standings[at].dev).mean?)));
        let Some((best, _)) = means.max_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(None) };

        let (of_best, mut p_values) = (self.on_test_half(best)?, vec![None; self.n_settings]);
        for setting in (0..self.n_settings).filter(|&setting| setting != best) {
            let runs = self.on_test_half(setting)?;
            let mut pairs: Vec<[&[Outcome]; 2]> = Vec::new();
            for (seed, outcomes) in &runs {
                let theirs = of_best.iter().find(|(other, _)| other == seed);
                pairs.extend(theirs.map(|(_, theirs)| [&outcomes[..], theirs]));
            }
            let of_items = eval::item_variance(self.benchmark, &pairs, self.metric, self.settings);
            let by_seed = differences(&standings[setting].test, &standings[best].test);
            p_values[setting] =
                of_items.and_then(|variance| p_over_seeds_and_items(&by_seed, variance));
        }
        standings.iter_mut().zip(holm(&p_values)).for_each(|(standing, p)| standing.p = p);
        Ok(Some((best, standings)))
    }
}

impl Results<'_> {
    pub fn select(&self) -> Result<Option<Selection>> {
        let (study, items) = (&self.plan.keys.study, self.plan.items());
        if study.select.is_empty() {
            return Ok(None);
        }
        let Some(field) =
            self.fields()?.into_iter().find(|field| field.benchmark.name == *study.select)
        else {
            return Ok(None);
        };
        let by_setting = field.by_setting();
        let runs_of = |setting: usize| {
            let run = |&entrant: &Entrant| {
                Ok((
                    entrant.finished.trial.seed,
                    field.restricted(field.outcomes(entrant, None)?, items),
                ))
            };
            by_setting[setting].iter().map(run).collect()
        };
        let (benchmark, settings) = (field.benchmark, &field.settings(field.entrants[0]));
        let metrics = benchmark.task.metrics(settings);
        let metric = metrics.iter().position(|metric| metric.name == *study.metric).unwrap_or(0);
        let contest = Contest {
            benchmark,
            settings,
            metric,
            n_settings: by_setting.len(),
            runs_of: &runs_of,
        };
        let Some((best, standings)) = contest.decide()? else { return Ok(None) };

        let (compared_on, mut rows) = (field.compared_on(items), Vec::new());
        for (setting, standing) in standings.iter().enumerate() {
            let p = standing.p.filter(|_| compared_on != Basis::OWN);
            let verdict = match p {
                _ if setting == best => BestRow::CHOSEN,
                Some(p) if p < SIGNIFICANCE => "differs from the best",
                Some(_) => "cannot be told from the best",
                None => "not tested",
            };
            rows.push(BestRow {
                labels: self.plan.points[by_setting[setting][0].finished.trial.point].clone(),
                benchmark: benchmark.name.clone(),
                metric: metrics[metric].name.clone(),
                dev: over_seeds(&standing.dev).mean,
                test_items: standing.n_test_items,
                test: over_seeds(&standing.test).into(),
                p_holm: p,
                verdict: verdict.into(),
                compared_on: Some(compared_on.into()),
            });
        }
        Ok(Some(Selection { rows, job: by_setting[best][0].finished.trial.job }))
    }
}
