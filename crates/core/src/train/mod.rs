//! The trainer: batches of text, planned into chunks, run through an input and an output stage.

mod architecture;
mod batch;
mod chunk;
mod hogwild;
mod inference;
mod input_stage;
mod loss;
mod output_stage;
mod pipeline;
mod planner;
mod rounds;
mod schedule;
mod settings;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use architecture::Architecture;
pub use inference::Inference;
pub use loss::Loss;
pub use rounds::{NegativeSampling, PADDING, Round, RoundBatch, Rounds};
pub use schedule::Schedule;
pub use settings::{CbowGradient, CbowHidden, Parallel, Saturation, Sharing, TrainSettings};

use crate::{Corpus, Error, InputMap, Labels, LockFactor, Result, Table, Vocabulary};
use architecture::Pattern;
use batch::BatchSource;
use loss::Objective;
use output_stage::{Rules, Tally};
use planner::{Planner, SlotIndex};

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

/// What every stage reads and none changes.
struct Setup {
    settings: TrainSettings,
    inputs: InputMap,
    pattern: Pattern,
    objective: Objective,
    schedule: Schedule,
    rules: Rules,
    /// The inputs of labels follow those of the words.
    n_words: u32,
}

/// Trains step by step, on the threads of the current rayon pool.
pub struct Trainer<'a> {
    setup: Setup,
    source: BatchSource<'a>,
    labels: Option<Cow<'a, Labels>>,
    index: SlotIndex,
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
        Ok(Self {
            source: BatchSource::new(corpus, vocabulary, &settings),
            labels,
            index: SlotIndex::new(inputs.n_inputs()),
            position: Position::default(),
            setup: Setup::new(vocabulary.counts(), inputs, settings)?,
        })
    }

    /// Gives the first output rows these factors. The others train fully.
    pub fn lock_outputs(&mut self, factors: Vec<LockFactor>) {
        self.setup.rules.output_locks = factors;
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
        let Self { setup, source, labels, index, position } = self;
        let epoch = position.losses.len();
        if epoch >= setup.settings.epochs {
            return Ok(None);
        }
        setup.check_shapes(input, output)?;
        let batch = source.batch(epoch, position.n_batches)?;
        let pieces = batch.pieces(labels.as_deref());
        let done_at = |n_ids: u64| {
            (epoch as f64 + n_ids as f64 / source.epoch_ids() as f64) / setup.settings.epochs as f64
        };
        let span = done_at(position.n_ids)..done_at(position.n_ids + batch.n_ids);
        position.tally += match setup.settings.parallel {
            Parallel::Deterministic => pipeline::train(
                setup,
                Planner::new(setup, index, setup.schedule, &pieces, span.clone()),
                input,
                output,
            ),
            Parallel::Hogwild => hogwild::train(setup, &pieces, span.clone(), input, output),
        };
        position.n_batches += 1;
        position.n_ids += batch.n_ids;
        let epoch_ended = position.n_ids >= source.epoch_ids();
        let loss = position.tally.mean_loss();
        if epoch_ended {
            position.losses.push(loss);
            *position =
                Position { losses: std::mem::take(&mut position.losses), ..Position::default() };
            setup.check_epoch(&position.losses, input, output)?;
        }
        Ok(Some(Progress { epoch: epoch + 1, epoch_ended, done: span.end, loss }))
    }
}

impl Setup {
    fn new(counts: &[u64], inputs: InputMap, settings: TrainSettings) -> Result<Self> {
        settings.check()?;
        let schedule = Schedule::new(counts, &inputs, &settings);
        Ok(Self {
            pattern: Pattern::new(&settings),
            objective: Objective::new(counts, &settings),
            rules: Rules::new(&settings, schedule.tile, counts.len())?,
            n_words: counts.len() as u32,
            schedule,
            inputs,
            settings,
        })
    }

    fn check_shapes(&self, input: &Table, output: &Table) -> Result<()> {
        let (n_inputs, n_outputs) =
            (self.inputs.n_rows(), self.settings.output_rows(self.n_words as usize));
        if (input.n_rows(), output.n_rows(), input.dim()) == (n_inputs, n_outputs, output.dim()) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "training needs tables of {n_inputs} and {n_outputs} rows and equal dimension"
        )))
    }

    fn check_epoch(&self, losses: &[Option<f64>], input: &Table, output: &Table) -> Result<()> {
        let (epoch, epochs) = (losses.len(), self.settings.epochs);
        // An input row that overflows takes output rows with it, so the large table is scanned once.
        if !output.is_finite() || (epoch == epochs && !input.is_finite()) {
            return Err(Error::Diverged {
                epoch,
                rate: self.settings.rate((epoch - 1) as f64 / epochs as f64),
            });
        }
        if epoch == epochs && losses.iter().all(Option::is_none) {
            return Err(Error::NothingTrained);
        }
        Ok(())
    }
}
