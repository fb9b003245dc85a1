//! The seam for every kind of score. A new one implements [`Task`] in `tasks/`, and gets coverage,
//! intervals, shared items, dev and test halves, selection, tables and figures.

use std::any::Any;
use std::fmt::Debug;

use bstr::BString;

use crate::{Result, Settings, Space, Units};

#[derive(Debug)]
pub struct Benchmark {
    pub name: String,
    pub task: Box<dyn Task>,
    /// Titles, headers and comments that were passed over, as `file:line: text`.
    pub skipped: Vec<String>,
    pub(crate) units: Units,
}

pub trait Task: Any + Debug + Send + Sync {
    /// The items, by what each is made of.
    fn units(&self) -> Units;

    /// One outcome for each item.
    fn answer(&self, space: &Space) -> Result<Vec<Outcome>>;

    /// The value of an item that was not answered, where it must count.
    fn miss(&self) -> f32;

    /// The main one comes first.
    fn metrics(&self, settings: &Settings) -> Vec<Metric>;

    /// Prepares the metrics of some items, which are then taken under many weights.
    fn measurer(&self, items: &[Answered], settings: &Settings) -> Measurer;

    /// The subsets that are scored apart, beside the whole and its halves.
    fn parts(&self, _outcomes: &[Outcome]) -> Vec<Part> {
        Vec::new()
    }

    fn describe(&self, item: usize, outcome: &Outcome) -> Description;

    /// Whether it asks for the vectors of whole texts, which a paragraph model infers.
    fn reads_texts(&self) -> bool {
        false
    }

    /// Whether answers are chosen among the model's words, so that more words make it harder.
    fn ranks_words(&self) -> bool {
        false
    }
}

/// What a model made of one item.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// What the metrics need, such as a cosine or a rank. `None` if the item was not answered.
    pub value: Option<f32>,
    /// The frequency rank, from 0, of the item's rarest word. `None` if the model lacks one.
    pub rarest: Option<usize>,
    /// Whether the item needed nothing beyond the words that the model may use.
    pub in_vocab: bool,
    pub predicted: Option<BString>,
}

#[derive(Clone, Copy, Debug)]
pub struct Answered {
    pub item: usize,
    /// The place of its weight. Items of the same units share one.
    pub weight: usize,
    pub value: f32,
}

/// Given the weights, adds a value for each metric to the list: NaN where it is undefined.
pub type Measurer = Box<dyn Fn(&[f64], &mut Vec<f64>) + Send + Sync>;

#[derive(Clone, Debug)]
pub struct Metric {
    pub name: String,
    /// It is given only for the whole, and for a part that pools several sections.
    pub is_over_sections: bool,
}

impl Metric {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_over_sections: false }
    }

    pub fn over_sections(name: &str) -> Self {
        Self { name: name.into(), is_over_sections: true }
    }
}

/// A named subset of the items.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub items: Vec<usize>,
    pub pools_sections: bool,
}

impl Part {
    pub fn new(name: impl Into<String>, items: impl IntoIterator<Item = usize>) -> Self {
        Self { name: name.into(), items: items.into_iter().collect(), pools_sections: false }
    }

    pub fn pooling(self) -> Self {
        Self { pools_sections: true, ..self }
    }
}

/// An item and its outcome, in words.
#[derive(Clone, Debug, Default)]
pub struct Description {
    pub section: String,
    pub asked: String,
    pub expected: String,
    pub predicted: String,
    pub rank: Option<f32>,
}

impl Benchmark {
    pub fn new(name: &str, task: impl Task) -> Self {
        Self {
            name: name.to_owned(),
            units: task.units(),
            task: Box::new(task),
            skipped: Vec::new(),
        }
    }

    pub fn n_items(&self) -> usize {
        self.units.n_items()
    }

    pub fn units(&self) -> &Units {
        &self.units
    }

    /// The task, if it is of this type.
    pub fn as_task<T: Task>(&self) -> Option<&T> {
        (&*self.task as &dyn Any).downcast_ref()
    }

    /// Makes every item count: one that was not answered as wrong, or as similarity 0.
    pub fn count_misses(&self, outcomes: &mut [Outcome]) {
        for outcome in outcomes {
            outcome.value.get_or_insert(self.task.miss());
        }
    }
}
