//! The tables of a results folder, made afresh from the plan and the finished work.

pub mod folder;
mod items;
mod over_seeds;
pub mod provenance;
pub mod statistics;

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use subword::{Model, Movement};

use crate::plan::{Plan, Trial};
use crate::runner::store::{EvaluationRecord, JobRecord, Store};
use crate::scoring::{SCORE_COLUMNS, score_cells};
use crate::sheet::{Sheet, cell};
use folder::Written;
pub use items::Selection;

pub const CONFIG: &str = "resolved.toml";

pub struct Finished<'a> {
    pub trial: &'a Trial,
    pub job: JobRecord,
    /// Empty if the trial failed.
    pub scored: EvaluationRecord,
}

pub struct Results<'a> {
    plan: &'a Plan,
    store: &'a Store,
    pub trials: Vec<Finished<'a>>,
}

/// Refuses, before any training, a folder whose files would be overwritten.
pub fn check_folder(out: &Path) -> Result<()> {
    Written::new(out, "tables").check_free([
        "runs.csv",
        "scores.csv",
        "loss.csv",
        "summary.csv",
        CONFIG,
        provenance::FILE,
    ])?;
    Written::new(out, "report").check_free(["README.md", "report.html"])
}

impl<'a> Results<'a> {
    /// Those of `trials` that have finished.
    pub fn collect(plan: &'a Plan, store: &'a Store, trials: &[&'a Trial]) -> Self {
        let finished = |&trial: &&'a Trial| {
            let job = store.job(&plan.jobs[trial.job])?;
            let scored = if job.error.is_some() {
                EvaluationRecord::default()
            } else {
                store.evaluation(&job, plan.evaluation(trial))?
            };
            Some(Finished { trial, job, scored })
        };
        Self { plan, store, trials: trials.par_iter().filter_map(finished).collect() }
    }

    pub fn write(&self, out: &Path, selection: Option<&Selection>) -> Result<()> {
        let always = [
            ("runs", self.runs()),
            ("scores", self.scores()),
            ("loss", self.loss()),
            ("summary", self.summary()),
        ];
        let if_any = [
            ("differences", self.differences()),
            ("stability", self.stability()),
            ("epochs", self.epochs()),
            ("moved", self.moved()),
            ("shared", self.shared()?),
            ("best", selection.map(|selection| selection.sheet.clone()).unwrap_or_default()),
            ("map", self.map()?),
        ];
        let sheets = always
            .into_iter()
            .chain(if_any.into_iter().filter(|(_, sheet)| !sheet.rows.is_empty()));
        let mut outputs = sheets
            .map(|(name, sheet)| Ok((format!("{name}.csv"), sheet.to_csv()?)))
            .collect::<Result<Vec<_>>>()?;
        outputs.push((CONFIG.into(), self.plan.config.record(out).into()));
        outputs.push((provenance::FILE.into(), provenance::of_run(self.plan)?.into()));
        Written::new(out, "tables").replace(&outputs)
    }

    /// A sheet that starts with the trial, the swept keys and the seed.
    fn by_trial(&self, columns: &[&str], rows: impl Fn(&Finished) -> Vec<Vec<String>>) -> Sheet {
        let mut sheet = Sheet::new(&[&["trial"], &self.plan.columns, &["seed"], columns]);
        for finished in &self.trials {
            let Trial { id, point, seed, .. } = finished.trial;
            for row in rows(finished) {
                sheet.push(&[
                    std::slice::from_ref(id),
                    &self.plan.points[*point],
                    &[seed.to_string()],
                    &row,
                ]);
            }
        }
        sheet
    }

    fn runs(&self) -> Sheet {
        let columns = [
            "status",
            "seconds",
            "model",
            "model_hash",
            "repeatable",
            "words",
            "tokens",
            "chunk",
            "lag",
            "tile",
            "window_shared",
            "collision_rate",
            "error",
        ];
        self.by_trial(&columns, |Finished { trial, job: record, .. }| {
            let job = &self.plan.jobs[trial.job];
            let is_kept = record.error.is_none() && self.store.model_path(job, "model").exists();
            vec![vec![
                if record.error.is_none() { "ok" } else { "failed" }.into(),
                cell(record.seconds.map(|seconds| format!("{seconds:.3}"))),
                cell(is_kept.then(|| Store::model_name(job, "model"))),
                cell(record.model_hash.as_ref()),
                cell(job.train_settings().map(|_| job.is_repeatable())),
                cell(record.n_words),
                cell(record.n_tokens),
                cell(record.schedule.map(|schedule| schedule.chunk)),
                cell(record.schedule.map(|schedule| schedule.lag)),
                cell(record.schedule.map(|schedule| schedule.tile)),
                cell(
                    job.train_settings()
                        .filter(|train| !train.architecture.joins_inputs())
                        .map(|train| train.shares_negatives()),
                ),
                cell(record.collision_rate.map(|rate| format!("{rate:.4}"))),
                cell(record.error.as_ref()),
            ]]
        })
    }

    pub fn scores(&self) -> Sheet {
        self.by_trial(SCORE_COLUMNS, |finished| {
            finished.scored.scores.iter().map(score_cells).collect()
        })
    }

    pub fn loss(&self) -> Sheet {
        let row = |(epoch, loss): (usize, &Option<f64>)| vec![epoch.to_string(), cell(*loss)];
        self.by_trial(&["epoch", "loss"], |finished| {
            (1..).zip(&finished.job.losses).map(row).collect()
        })
    }

    fn epochs(&self) -> Sheet {
        let without_interval = SCORE_COLUMNS.len() - 2;
        let row = |(epoch, score): &(usize, _)| {
            [&[epoch.to_string()], &score_cells(score)[..without_interval]].concat()
        };
        self.by_trial(&[&["epoch"], &SCORE_COLUMNS[..without_interval]].concat(), |finished| {
            finished.scored.epochs.iter().map(row).collect()
        })
    }

    fn moved(&self) -> Sheet {
        let row = |moved: &Movement| {
            vec![
                moved.group.clone(),
                moved.count.to_string(),
                moved.distance.to_string(),
                cell(moved.cosine_distance),
            ]
        };
        self.by_trial(&["group", "count", "distance", "cosine_distance"], |finished| {
            finished.job.movement.iter().map(row).collect()
        })
    }

    /// Where `plot.words` lie along the top two principal directions of their unit vectors.
    fn map(&self) -> Result<Sheet> {
        let mut sheet = Sheet::new(&[&["word", "x", "y"]]);
        let words: Vec<String> = self.plan.config.base.get("plot.words");
        if words.is_empty() || self.trials[0].job.error.is_some() {
            return Ok(sheet);
        }
        let model = Model::open(&self.store.model_path(&self.plan.jobs[0], "model"))?;
        let (mut vectors, mut placed) = (ndarray::Array2::zeros((0, model.dim())), Vec::new());
        for word in words {
            match model.vector(&word) {
                Some(vector) => {
                    vectors.push_row(
                        (&vector / vector.dot(&vector).sqrt().max(f32::MIN_POSITIVE)).view(),
                    )?;
                    placed.push(word);
                }
                None => say!("plot.words: `{word}` has no vector and is left off the map"),
            }
        }
        for (word, [x, y]) in placed.into_iter().zip(eval::principal_coordinates(vectors.view())?) {
            sheet.push(&[&[word, x.to_string(), y.to_string()]]);
        }
        Ok(sheet)
    }
}
