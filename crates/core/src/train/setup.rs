//! A run made ready: its settings as the stages need them, and the schedule that drives them.

use std::ops::Range;

use super::architecture::Pattern;
use super::batch::{self, Piece};
use super::input_table::InputTable;
use super::lane::Lane;
use super::loss::Objective;
use super::output_stage::{Rules, Tally};
use super::planner::{Planner, SlotIndex};
use super::roles::{self, Roles};
use super::row_finder::RowFinder;
use super::schedule::{Load, Schedule};
use super::turn::Joiner;
use super::{Parallel, TrainSettings, hogwild, in_order, pipeline};
use crate::{Error, InputMap, Result, Table};

/// What every stage reads and none changes.
pub(super) struct Setup {
    pub settings: TrainSettings,
    pub inputs: InputMap,
    pub pattern: Pattern,
    pub objective: Objective,
    pub schedule: Schedule,
    pub rules: Rules,
    /// The inputs of labels follow those of the words.
    pub n_words: u32,
    pub load: Load,
}

/// Tables as large as the vocabulary, which a run keeps from batch to batch.
pub(super) struct Lookups {
    /// One for each lane.
    pub indices: Vec<SlotIndex>,
    pub joiner: Joiner,
    pub finders: Vec<RowFinder>,
}

impl Lookups {
    pub fn new(setup: &Setup) -> Self {
        let n_lanes = setup.schedule.lanes;
        Self {
            indices: (0..n_lanes).map(|_| SlotIndex::new(setup.inputs.n_inputs())).collect(),
            joiner: Joiner::new(setup),
            finders: (0..roles::n_finders(n_lanes.min(super::n_threads())))
                .map(|_| RowFinder::new(setup))
                .collect(),
        }
    }
}

impl Setup {
    pub fn new(
        counts: &[u64],
        inputs: InputMap,
        settings: TrainSettings,
        repetition: f64,
    ) -> Result<Self> {
        settings.check()?;
        let load = Load::new(counts, &inputs, settings.subsample, repetition);
        let schedule = Schedule::new(&load, &settings);
        Ok(Self {
            pattern: Pattern::new(&settings, schedule.shares_negatives),
            objective: Objective::new(counts, &settings),
            rules: Rules::new(&settings, schedule.tile, counts.len())?,
            n_words: counts.len() as u32,
            load,
            schedule,
            inputs,
            settings,
        })
    }

    /// Trains at this constant rate from now on. With one lane the tables keep their shape.
    pub fn set_rate(&mut self, rate: f64) -> Result<()> {
        let settings = TrainSettings { lr: rate, min_lr: rate, ..self.settings.clone() };
        settings.check()?;
        self.reschedule(settings);
        Ok(())
    }

    /// `settings` may differ in their rates and shortcuts, but not in their lanes.
    pub fn reschedule(&mut self, settings: TrainSettings) {
        self.schedule = Schedule::new(&self.load, &settings);
        self.pattern = Pattern::new(&settings, self.schedule.shares_negatives);
        self.rules.tile_inputs = self.schedule.tile;
        self.settings = settings;
    }

    pub fn n_outputs(&self) -> usize {
        self.settings.output_rows(self.n_words as usize)
    }

    /// The most copies of output rows that the lanes of a turn can need.
    pub fn n_spare_outputs(&self) -> usize {
        let Schedule { lanes, chunk, .. } = self.schedule;
        if lanes == 1 {
            return 0;
        }
        let of_centre = (2 * self.settings.window + 1) * self.objective.most_targets();
        lanes
            * self.n_outputs().min(chunk.saturating_mul(of_centre) + self.rules.position_rows.len())
    }

    /// Whether the repeatable schedule has stages that can work side by side.
    fn is_pipelined(&self) -> bool {
        self.settings.parallel == Parallel::Deterministic
            && (self.schedule.lag || self.schedule.lanes > 1)
    }

    pub fn input_table<'a>(&'a self, input: &'a mut Table) -> InputTable<'a> {
        let n_panels = if self.is_pipelined() { Roles::new(self, input.dim()).serving } else { 1 };
        InputTable::new(self, input, n_panels)
    }

    /// `span` is the part of the whole run, from 0 to 1, that these pieces make up.
    pub fn train(
        &self,
        pieces: &[Piece],
        span: Range<f64>,
        Lookups { indices, joiner, finders }: &mut Lookups,
        input: &mut InputTable,
        output: &mut Table,
    ) -> Tally {
        if self.settings.parallel == Parallel::Hogwild {
            return hogwild::train(self, pieces, span, input, output);
        }
        let shares = batch::deal(pieces, indices.len());
        let planner =
            |(index, pieces)| Planner::new(self, index, self.schedule.chunk, pieces, span.clone());
        let mut planners: Vec<Planner> = indices.iter_mut().zip(shares).map(planner).collect();
        if self.is_pipelined() {
            return pipeline::train(self, planners, joiner, finders, input, output);
        }
        let mut lane = Lane::new(self, 0);
        in_order::train(self, planners.remove(0), joiner, &mut lane, input.rows(), output.rows());
        lane.tally()
    }

    pub fn check_shapes(&self, input: &Table, output: &Table) -> Result<()> {
        let (n_inputs, n_outputs) = (self.inputs.n_rows(), self.n_outputs());
        if (input.n_rows(), output.n_rows(), input.dim()) == (n_inputs, n_outputs, output.dim()) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "training needs tables of {n_inputs} and {n_outputs} rows and equal dimension"
        )))
    }

    pub fn check_epoch(&self, losses: &[Option<f64>], input: &Table, output: &Table) -> Result<()> {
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
