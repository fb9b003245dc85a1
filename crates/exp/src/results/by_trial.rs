//! The rows that each trial has by itself.

use std::path::Path;

use ndarray::Array2;
use rayon::prelude::*;
use subword::Model;

use super::field::{Entrant, Field};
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
        for moved in &job.movement {
            tables.moved.push(of_trial!(MovedRow { moved: moved.clone() }));
        }
    }

    /// Each trial's own scores after each epoch, and those on the items of the study.
    pub(super) fn epochs(&self, fields: &[Field]) -> Result<Vec<EpochRow>> {
        let mut places = Vec::new();
        for field in fields {
            for &entrant in &field.entrants {
                let trial = entrant.finished.trial;
                let epochs = self.plan.jobs[trial.job].scored_epochs(self.plan.evaluation(trial));
                places.extend(epochs.map(|epoch| (entrant, epoch, field)));
            }
        }
        let seed_place =
            |seed: u64| self.plan.keys.top.seeds.iter().position(|&listed| listed == seed);
        places.sort_by_cached_key(|&(Entrant { finished, .. }, epoch, _)| {
            (finished.trial.point, seed_place(finished.trial.seed), epoch)
        });
        let rows_at = |&(entrant, epoch, field): &(Entrant, usize, &Field)| {
            let compared = field.scores(entrant, Some(epoch), self.plan.items())?;
            let own = eval::values(
                field.benchmark,
                &field.outcomes(entrant, Some(epoch))?,
                field.own_settings(entrant),
            );
            let trial = entrant.finished.trial;
            let row = |score: eval::Score| EpochRow {
                trial: trial.id.clone(),
                labels: self.plan.points[trial.point].clone(),
                seed: trial.seed,
                epoch,
                measure: Measure::of(&score),
                value: score.value,
                answered: score.answered,
                in_vocab: score.in_vocab,
                total: score.total,
                compared: compared
                    .iter()
                    .find(|same| same.section == score.section && same.metric == score.metric)
                    .and_then(|same| same.value),
            };
            Ok(own.into_iter().map(row).collect())
        };
        Ok(places.par_iter().map(rows_at).collect::<Result<Vec<Vec<_>>>>()?.concat())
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
        let Finished { trial, job: record, scored } = finished;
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
                .and(record.schedule)
                .map(|schedule| schedule.shares_negatives),
            rows: scored.size.map(|size| size.rows),
            units_per_word: scored.size.map(|size| Rounded(size.units_per_word)),
            megabytes: scored.size.map(|size| Rounded(size.file_bytes as f64 / 1e6)),
            listed_words: record.listed_words.map(Rounded),
            half_rows: record.schedule.map(|schedule| schedule.half_rows),
            lanes: record.schedule.map(|schedule| schedule.lanes),
            collision_rate: record.collision_rate.map(Rounded),
            error: self.fault(finished).cloned(),
            exports: (!exports.is_empty()).then(|| exports.join(" ")),
            candidates: scored.candidates.as_ref().map(|(count, _)| *count),
            candidates_hash: scored.candidates.as_ref().map(|(_, hash)| hash.clone()),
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
        let spellings = model.spellings();
        for word in words.iter() {
            let Some(vector) = model.vector_of(&spellings.find(word.as_bytes(), usize::MAX)) else {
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
