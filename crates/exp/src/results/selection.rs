//! Chooses a setting on the dev half of a benchmark, and tests the others against it on the test half.

use eval::{Benchmark, Outcome, section};
use rayon::prelude::*;

use super::Results;
use super::field::{Entrant, Field, Runs, keep_test_half};
use super::over_seeds::{BySeed, differences, over_seeds};
use super::significance::{SeedNoise, corrected};
use crate::Result;
use crate::tables::{Basis, BestRow, SIGNIFICANCE};

pub struct Selection {
    pub rows: Vec<BestRow>,
    /// The job of the best setting's first seed.
    pub job: usize,
}

pub(super) struct Contest<'a> {
    pub benchmark: &'a Benchmark,
    pub settings: &'a eval::Settings,
    /// From 0, among those of the benchmark.
    pub metric: usize,
    /// For each setting, the job of its first seed.
    pub jobs: &'a [usize],
    /// One setting at a time, since a large study's do not fit in memory.
    pub runs_of: &'a (dyn Fn(usize) -> Result<Runs> + Sync),
}

#[derive(Default)]
pub(super) struct Standing {
    pub dev: BySeed,
    pub test: BySeed,
    n_test_items: usize,
    /// Against the best, after Holm's correction.
    pub p: Option<f64>,
}

impl Standing {
    pub fn new(
        benchmark: &Benchmark,
        settings: &eval::Settings,
        metric: usize,
        runs: &Runs,
    ) -> Self {
        let name = &benchmark.task.metrics(settings)[metric].name;
        let mut standing = Self::default();
        for (seed, outcomes) in runs {
            let scores = eval::values(benchmark, outcomes, settings);
            for score in scores.iter().filter(|score| score.metric == *name) {
                let value = score.value.map(|value| (*seed, value));
                if score.section == section::DEV {
                    standing.dev.extend(value);
                } else if score.section == section::TEST {
                    standing.test.extend(value);
                    standing.n_test_items = score.answered;
                }
            }
        }
        standing
    }
}

impl Contest<'_> {
    fn standing(&self, setting: usize) -> Result<Standing> {
        Ok(Standing::new(self.benchmark, self.settings, self.metric, &(self.runs_of)(setting)?))
    }

    fn on_test_half(&self, setting: usize) -> Result<Runs> {
        let (mut runs, halves) =
            ((self.runs_of)(setting)?, self.benchmark.units().halves(self.settings.seed));
        runs.iter_mut().for_each(|(_, outcomes)| keep_test_half(outcomes, &halves));
        Ok(runs)
    }

    /// The best setting and the standing of each; `None` if none has a score on dev.
    pub fn decide(&self) -> Result<Option<(usize, Vec<Standing>)>> {
        let standings = (0..self.jobs.len()).into_par_iter().map(|setting| self.standing(setting));
        let mut standings: Vec<Standing> = standings.collect::<Result<_>>()?;
        let means = (0..self.jobs.len())
            .rev()
            .filter_map(|at| Some((at, over_seeds(&standings[at].dev).mean?)));
        let Some((best, _)) = means.max_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(None) };

        let on_test = standings.iter().map(|standing| &standing.test);
        let noise = SeedNoise::pooled(self.jobs.iter().copied().zip(on_test));
        let (of_best, mut tests) = (self.on_test_half(best)?, vec![None; self.jobs.len()]);
        for setting in (0..self.jobs.len()).filter(|&setting| setting != best) {
            let runs = self.on_test_half(setting)?;
            let mut pairs: Vec<[&[Outcome]; 2]> = Vec::new();
            for (seed, outcomes) in &runs {
                let theirs = of_best.iter().find(|(other, _)| other == seed);
                pairs.extend(theirs.map(|(_, theirs)| [&outcomes[..], theirs]));
            }
            let of_items = eval::item_variance(self.benchmark, &pairs, self.metric, self.settings);
            let by_seed = differences(&standings[setting].test, &standings[best].test);
            tests[setting] = of_items.and_then(|variance| noise.test(&by_seed, variance));
        }
        standings.iter_mut().zip(corrected(&tests, 1.0)).for_each(|(standing, p)| standing.p = p);
        Ok(Some((best, standings)))
    }
}

impl Results<'_> {
    /// The place of `study.metric` among the benchmark's metrics, or else of its main one.
    pub(super) fn choosing_metric(&self, field: &Field) -> usize {
        let metrics = field.benchmark.task.metrics(&field.settings(field.entrants[0]));
        metrics.iter().position(|metric| metric.name == *self.plan.keys.study.metric).unwrap_or(0)
    }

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
        let runs_of = |setting: usize| field.runs(by_setting[setting], items);
        let (benchmark, settings) = (field.benchmark, &field.settings(field.entrants[0]));
        let (metrics, metric) = (benchmark.task.metrics(settings), self.choosing_metric(&field));
        let job_of = |entrants: &&[Entrant]| self.plan.first_job(entrants[0].finished.trial.point);
        let jobs = Vec::from_iter(by_setting.iter().map(job_of));
        let contest = Contest { benchmark, settings, metric, jobs: &jobs, runs_of: &runs_of };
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
