//! The rows that each trial has by itself.

use std::path::Path;

use ndarray::Array2;
use subword::Model;

use super::{Finished, Results};
use crate::Result;
use crate::export::Format;
use crate::tables::{
    EpochRow, LossRow, MapRow, Measure, MovedRow, Rounded, RunRow, ScoreRow, Tables,
};

impl Results<'_> {
    pub(super) fn add_trial(&self, finished: &Finished, tables: &mut Tables) {
        let Finished { trial, job, scored } = finished;
        let labels = &self.plan.points[trial.point];
        macro_rules! of_trial {
            ($row:ident { $($fields:tt)* }) => {
                $row { trial: trial.id.clone(), labels: labels.clone(), seed: trial.seed, $($fields)* }
            };
        }
        tables.runs.push(self.run_row(finished));
        for score in &scored.scores {
            tables.scores.push(of_trial!(ScoreRow { score: score.clone() }));
        }
        for (epoch, &loss) in (1..).zip(&job.losses) {
            tables.loss.push(of_trial!(LossRow { epoch, loss }));
        }
        for &(epoch, ref score) in &scored.epochs {
            let (measure, &eval::Score { value, answered, in_vocab, total, .. }) =
                (Measure::of(score), score);
            tables.epochs.push(of_trial!(EpochRow {
                epoch,
                measure,
                value,
                answered,
                in_vocab,
                total
            }));
        }
        for moved in &job.movement {
            tables.moved.push(of_trial!(MovedRow { moved: moved.clone() }));
        }
    }

    /// Why the trial has no scores, or else why an export that this run asks for is missing.
    pub fn fault<'f>(&self, finished: &'f Finished) -> Option<&'f String> {
        let is_asked = |extension: &str| {
            self.plan.keys.output.export.iter().any(|format| format.extension() == extension)
        };
        let refused =
            finished.job.refused_exports.iter().find(|(extension, _)| is_asked(extension));
        finished.failure().or(refused.map(|(_, why)| why))
    }

    fn run_row(&self, finished: &Finished) -> RunRow {
        let Finished { trial, job: record, .. } = finished;
        let job = &self.plan.jobs[trial.job];
        let train = job.train_settings();
        let kept = |format: Format| self.store.kept(record, format.extension());
        let mut exports = Vec::new();
        for &format in self.plan.keys.output.export.iter() {
            let files = kept(format).map(|name| format.files(Path::new(&name))).unwrap_or_default();
            exports.extend(files.iter().map(|file| file.display().to_string()));
        }
        RunRow {
            trial: trial.id.clone(),
            labels: self.plan.points[trial.point].clone(),
            seed: trial.seed,
            status: if finished.failure().is_none() { RunRow::OK } else { RunRow::FAILED }.into(),
            seconds: record.seconds.map(Rounded),
            model: kept(Format::Model),
            model_hash: record.model_hash.clone(),
            repeatable: train.map(|_| job.is_repeatable()),
            words: record.n_words,
            tokens: record.n_tokens,
            chunk: record.schedule.map(|schedule| schedule.chunk),
            lag: record.schedule.map(|schedule| schedule.lag),
            tile: record.schedule.map(|schedule| schedule.tile),
            window_shared: train
                .filter(|train| !train.architecture.joins_inputs())
                .map(|train| train.shares_negatives()),
            collision_rate: record.collision_rate.map(Rounded),
            error: self.fault(finished).cloned(),
            exports: (!exports.is_empty()).then(|| exports.join(" ")),
        }
    }

    /// Where `plot.words` lie along the top two principal directions of their unit vectors.
    pub fn map(&self) -> Result<Vec<MapRow>> {
        let words = &self.plan.keys.plot.words;
        let Some(hash) = self.trials[0].job.model_hash.as_ref().filter(|_| !words.is_empty())
        else {
            return Ok(Vec::new());
        };
        let model = Model::open(&self.store.model_path(hash, Format::Model.extension()))?;
        let (mut vectors, mut placed) = (Array2::zeros((0, model.dim())), Vec::new());
        for word in words.iter() {
            let Some(vector) = model.vector(word) else {
                self.lab
                    .notice(format!("plot.words: `{word}` has no vector and is left off the map"));
                continue;
            };
            let unit = &vector / vector.dot(&vector).sqrt().max(f32::MIN_POSITIVE);
            vectors.push_row(unit.view()).expect("the model's vectors are equally long");
            placed.push(word.clone());
        }
        let places = eval::principal_coordinates(vectors.view())?;
        Ok(placed.into_iter().zip(places).map(|(word, [x, y])| MapRow { word, x, y }).collect())
    }
}
