//! The trainer: batches of text, planned into chunks, run through an input and an output stage.

mod architecture;
mod batch;
mod chunk;
mod hogwild;
mod input_stage;
mod loss;
mod output_stage;
mod pipeline;
mod planner;
mod schedule;
mod settings;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use architecture::Architecture;
pub use loss::Loss;
pub use schedule::Schedule;
pub use settings::{CbowGradient, CbowHidden, Parallel, Saturation, Sharing, TrainSettings};

use crate::kernel::InstructionSet;
use crate::{Corpus, Error, InputMap, LockFactor, Result, Table, Vocabulary};
use architecture::Pattern;
use batch::BatchSource;
use loss::Objective;
use output_stage::Tally;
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
struct Job {
    settings: TrainSettings,
    inputs: InputMap,
    pattern: Pattern,
    objective: Objective,
    schedule: Schedule,
    set: InstructionSet,
    /// By output row; empty if all train fully.
    output_locks: Vec<LockFactor>,
}

/// Trains step by step, on the threads of the current rayon pool.
pub struct Trainer<'a> {
    job: Job,
    source: BatchSource<'a>,
    index: SlotIndex,
    pub position: Position,
}

impl<'a> Trainer<'a> {
    /// `inputs` holds one input for each word of `vocabulary`.
    pub fn new(
        corpus: &'a Corpus,
        vocabulary: &Vocabulary,
        inputs: InputMap,
        settings: TrainSettings,
    ) -> Result<Self> {
        settings.check()?;
        if inputs.n_inputs() != vocabulary.len() {
            return Err(Error::Invalid(format!(
                "{} inputs for {} words",
                inputs.n_inputs(),
                vocabulary.len()
            )));
        }
        Ok(Self {
            source: BatchSource::new(corpus, vocabulary, &settings),
            index: SlotIndex::new(inputs.n_inputs()),
            position: Position::default(),
            job: Job {
                pattern: Pattern::new(&settings),
                objective: Objective::new(vocabulary.counts(), &settings),
                schedule: Schedule::new(vocabulary.counts(), &inputs, &settings),
                set: settings.instruction_set.map_or_else(InstructionSet::from_env, Ok)?,
                output_locks: Vec::new(),
                inputs,
                settings,
            },
        })
    }

    /// Gives the first output rows these factors. The others train fully.
    pub fn lock_outputs(&mut self, factors: Vec<LockFactor>) {
        self.job.output_locks = factors;
    }

    pub fn schedule(&self) -> Schedule {
        self.job.schedule
    }

    /// For each finished epoch, the mean log loss per scored output row, if any was scored.
    pub fn losses(&self) -> &[Option<f64>] {
        &self.position.losses
    }

    /// Trains both tables on the next million tokens or so; `None` once the run is over.
    ///
    /// `output` is laid out as [`Loss::output_rows`] says, and usually starts at zero.
    pub fn step(&mut self, input: &mut Table, output: &mut Table) -> Result<Option<Progress>> {
        let Self { job, source, index, position } = self;
        let epoch = position.losses.len();
        if epoch >= job.settings.epochs {
            return Ok(None);
        }
        job.check_shapes(input, output)?;
        let batch = source.batch(epoch, position.n_batches)?;
        let pieces = batch.pieces();
        let done_at = |n_ids: u64| {
            (epoch as f64 + n_ids as f64 / source.epoch_ids() as f64) / job.settings.epochs as f64
        };
        let span = done_at(position.n_ids)..done_at(position.n_ids + batch.n_ids);
        position.tally += match job.settings.parallel {
            Parallel::Deterministic => pipeline::train(
                job,
                Planner::new(job, index, job.schedule, &pieces, span.clone()),
                input,
                output,
            ),
            Parallel::Hogwild => hogwild::train(job, &pieces, span.clone(), input, output),
        };
        position.n_batches += 1;
        position.n_ids += batch.n_ids;
        let epoch_ended = position.n_ids >= source.epoch_ids();
        let loss = position.tally.mean_loss();
        if epoch_ended {
            position.losses.push(loss);
            *position =
                Position { losses: std::mem::take(&mut position.losses), ..Position::default() };
            job.check_epoch(&position.losses, input, output)?;
        }
        Ok(Some(Progress { epoch: epoch + 1, epoch_ended, done: span.end, loss }))
    }
}

impl Job {
    fn check_shapes(&self, input: &Table, output: &Table) -> Result<()> {
        let (word_rows, node_rows) = self.settings.loss.output_rows(self.inputs.n_inputs());
        let (n_inputs, n_outputs) = (self.inputs.n_rows(), word_rows + node_rows);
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
            return Err(Error::Invalid(
                "nothing was trained, since no line kept two words; if the text has one word a line, set \
                 corpus.boundary = \"blank_line\", and if it is tiny, set train.subsample = 0"
                    .into(),
            ));
        }
        Ok(())
    }
}
