//! The trainer: batches of text, planned into chunks, run through an input and an output stage.

mod architecture;
mod batch;
mod chunk;
mod cost;
mod crew;
mod hogwild;
mod in_order;
mod inference;
mod input_stage;
mod input_table;
mod lane;
mod loss;
mod output_stage;
mod pipeline;
mod planner;
mod roles;
mod rounds;
mod row_finder;
mod schedule;
mod sentences;
mod settings;
mod setup;
#[cfg(test)]
mod tests;
mod turn;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use architecture::Architecture;
pub use batch::kept_counts;
pub use cost::Cost;
pub use crew::n_threads;
pub use inference::Inference;
pub use loss::Loss;
pub use rounds::{NegativeSampling, PADDING, Real, Round, RoundBatch, Rounds};
pub use schedule::Schedule;
pub use sentences::SentenceTrainer;
pub use settings::{
    CbowGradient, CbowHidden, KeepPlaces, Parallel, Saturation, Sharing, TrainSettings,
};

use crate::{Corpus, Error, InputMap, Labels, LockFactor, Result, Table, Vocabulary};
use batch::BatchSource;
use output_stage::Tally;
use setup::{Lookups, Setup};

/// The state of a run after a step.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Counts from 1.
    pub epoch: usize,
    pub epoch_ended: bool,
    /// The part of the whole run that is done, from 0 to 1.
    pub done: f64,
    /// The mean loss of the epoch so far.
    pub loss: Option<f64>,
}

/// How far a run has come. With the two tables, it is all that resuming needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    /// One for each finished epoch.
    losses: Vec<Option<f64>>,
    n_batches: usize,
    n_ids: u64,
    tally: Tally,
}

/// Trains step by step, on the threads of the current rayon pool.
pub struct Trainer<'a> {
    setup: Setup,
    source: BatchSource<'a>,
    labels: Option<Cow<'a, Labels>>,
    lookups: Lookups,
    pub position: Position,
}

impl<'a> Trainer<'a> {
    /// `inputs` holds an input for each word of `vocabulary` and then, for DBOW and DM, for each of
    /// the corpus's labels.
    pub fn new(
        corpus: &'a Corpus,
        vocabulary: &Vocabulary,
        inputs: InputMap,
        settings: TrainSettings,
    ) -> Result<Self> {
        let labels = settings.architecture.has_documents().then(|| corpus.labels());
        let n_needed = vocabulary.len() + labels.as_ref().map_or(0, |labels| labels.names().len());
        if inputs.n_inputs() != n_needed {
            return Err(Error::Invalid(format!(
                "{} inputs for {n_needed} words and labels",
                inputs.n_inputs()
            )));
        }
        let source = BatchSource::new(corpus, vocabulary, &settings);
        let is_asked =
            settings.negative_sharing == Sharing::Auto && !settings.architecture.joins_inputs();
        let repetition = if is_asked { corpus.repetition()? } else { 0.0 };
        let setup = Setup::new(vocabulary.counts(), inputs, settings, repetition)?;
        Ok(Self {
            source,
            labels,
            lookups: Lookups::new(&setup),
            position: Position::default(),
            setup,
        })
    }

    /// Gives the first output rows these factors. The others train fully.
    pub fn lock_outputs(&mut self, factors: Vec<LockFactor>) {
        self.setup.rules.output_locks = factors;
    }

    /// Goes on with the shortcuts of method 1, for a run that it began: full precision, and shared
    /// negatives by the rate alone.
    pub fn keep_to_method_1(&mut self) {
        let mut settings = TrainSettings { half_rows: false, ..self.setup.settings.clone() };
        if settings.negative_sharing == Sharing::Window {
            settings.negative_sharing = Sharing::Auto;
        }
        self.setup.load.repetition = 0.0;
        self.setup.reschedule(settings);
    }

    pub fn schedule(&self) -> Schedule {
        self.setup.schedule
    }

    /// For each finished epoch, the mean log loss per scored output row, if any was scored.
    pub fn losses(&self) -> &[Option<f64>] {
        &self.position.losses
    }

    /// Trains both tables on the next million tokens or so; `None` once the run is over.
    ///
    /// `output` is laid out as [`TrainSettings::output_rows`] says, and usually starts at zero.
    pub fn step(&mut self, input: &mut Table, output: &mut Table) -> Result<Option<Progress>> {
        self.steps(input, output, |_| false)
    }

    /// Takes steps until the epoch ends or `goes_on`, which sees each, says no. Returns the last.
    /// With half rows this is faster than single steps, and gives the same bytes.
    pub fn steps(
        &mut self,
        input: &mut Table,
        output: &mut Table,
        mut goes_on: impl FnMut(Progress) -> bool,
    ) -> Result<Option<Progress>> {
        let Self { setup, source, labels, lookups, position } = self;
        let (epoch, epochs) = (position.losses.len(), setup.settings.epochs);
        if epoch >= epochs {
            return Ok(None);
        }
        setup.check_shapes(input, output)?;
        output.reserve(setup.n_spare_outputs())?;
        let mut in_training = setup.input_table(input);
        let epoch_ids = source.epoch_ids();
        let done_at = |n_ids: u64| (epoch as f64 + n_ids as f64 / epoch_ids as f64) / epochs as f64;
        let progress = loop {
            let batch = source.batch(epoch, position.n_batches)?;
            let pieces = batch.pieces(labels.as_deref());
            let span = done_at(position.n_ids)..done_at(position.n_ids + batch.n_ids);
            let done = span.end;
            position.tally += setup.train(&pieces, span, lookups, &mut in_training, output);
            position.n_batches += 1;
            position.n_ids += batch.n_ids;
            let epoch_ended = position.n_ids >= epoch_ids;
            let progress =
                Progress { epoch: epoch + 1, epoch_ended, done, loss: position.tally.mean_loss() };
            if !goes_on(progress) || epoch_ended {
                break progress;
            }
        };
        drop(in_training);
        if progress.epoch_ended {
            position.losses.push(progress.loss);
            *position =
                Position { losses: std::mem::take(&mut position.losses), ..Position::default() };
            setup.check_epoch(&position.losses, input, output)?;
        }
        Ok(Some(progress))
    }
}
