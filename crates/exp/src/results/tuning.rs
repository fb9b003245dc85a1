//! With `study.tune`, the points that differ only in the tuned keys count as one setting, at the
//! point that is best on dev. Each benchmark chooses for itself, unless `study.select` does for all.

use std::collections::HashMap;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::field::Field;
use super::over_seeds::over_seeds;
use super::selection::Standing;
use super::{Finished, Results};
use crate::Result;
use crate::plan::Trial;
use crate::tables::{Labels, TuningRow};

/// Without tuning, every point stands for itself.
#[derive(Default)]
pub(super) struct Tuning {
    /// For each benchmark that chooses, and each point: the one that stands for it.
    choices: IndexMap<String, Vec<Option<usize>>>,
    pub rows: Vec<TuningRow>,
}

impl Tuning {
    /// A benchmark that does not choose follows the first that does.
    pub fn chosen(&self, benchmark: &str, point: usize) -> Option<usize> {
        let first = || self.choices.values().find(|choices| choices.iter().any(Option::is_some));
        match self.choices.get(benchmark).or_else(first) {
            Some(choices) => choices[point],
            None => Some(point),
        }
    }

    pub fn is_chosen(&self, benchmark: &str, trial: &Trial) -> bool {
        self.chosen(benchmark, trial.point) == Some(trial.point)
    }
}

impl Results<'_> {
    /// Whether the trial diverged, while at other values of the tuned keys all seeds were scored.
    pub fn is_tuned_away(&self, finished: &Finished) -> bool {
        let has_diverged = finished.job.error.is_some() && !finished.job.retry;
        let own = self.setting_of(finished.trial.point);
        has_diverged
            && self.settings().any(|(point, trials)| {
                self.setting_of(point) == own
                    && trials.len() == self.plan.keys.top.seeds.len()
                    && trials.iter().all(|trial| trial.failure().is_none())
            })
    }

    fn setting_of(&self, point: usize) -> Labels {
        self.plan.points[point].without(&self.plan.columns, &self.plan.keys.study.tune)
    }

    pub(super) fn tuning(&self, fields: &[Field]) -> Result<Tuning> {
        let (plan, mut tuning) = (self.plan, Tuning::default());
        for field in fields.iter().filter(|field| field.tunes()) {
            let by_point = field.by_setting();
            let metric = self.choosing_metric(field);
            let standings = by_point.par_iter().map(|entrants| {
                let runs = field.runs(entrants, plan.items())?;
                let standing =
                    Standing::new(field.benchmark, &field.settings(entrants[0]), metric, &runs);
                Ok((entrants[0].finished.trial.point, standing))
            });
            let standings: Vec<(usize, Standing)> = standings.collect::<Result<_>>()?;

            // The seeds that survive a rate at which others diverge say too little of it.
            let mut best: HashMap<Labels, (usize, (usize, f64))> = HashMap::new();
            for (point, standing) in &standings {
                let Some(dev) = over_seeds(&standing.dev).mean else { continue };
                let merit = (standing.dev.len(), dev);
                let held = best.entry(self.setting_of(*point)).or_insert((*point, merit));
                if merit > held.1 {
                    *held = (*point, merit);
                }
            }

            let name = &field.benchmark.name;
            let choices =
                tuning.choices.entry(name.clone()).or_insert(vec![None; plan.points.len()]);
            for (point, choice) in choices.iter_mut().enumerate() {
                *choice = best.get(&self.setting_of(point)).map(|best| best.0).or(*choice);
            }
            let metrics = field.benchmark.task.metrics(&field.settings(field.entrants[0]));
            tuning.rows.extend(standings.iter().map(|(point, standing)| TuningRow {
                labels: plan.points[*point].clone(),
                benchmark: name.clone(),
                metric: metrics[metric].name.clone(),
                dev: over_seeds(&standing.dev).mean,
                test: over_seeds(&standing.test).into(),
                chosen: choices[*point] == Some(*point),
            }));
        }
        Ok(tuning)
    }
}
