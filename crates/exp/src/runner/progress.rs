//! Sums up the progress of jobs that run side by side, for the observer.

use std::sync::Mutex;

use crate::{Event, Lab};

pub struct RunProgress<'a> {
    lab: &'a Lab,
    n_models: usize,
    /// In whole models, and those that have finished.
    done: Mutex<(f64, usize)>,
}

impl<'a> RunProgress<'a> {
    pub fn new(lab: &'a Lab, n_models: usize) -> Self {
        Self { lab, n_models, done: Mutex::default() }
    }

    pub fn job(&'a self, title: &'a str) -> JobProgress<'a> {
        JobProgress { all: self, title, done: 0.0 }
    }
}

pub struct JobProgress<'a> {
    all: &'a RunProgress<'a>,
    title: &'a str,
    done: f64,
}

impl JobProgress<'_> {
    fn advance_to(&mut self, done: f64, n_finished: usize) -> (f64, usize) {
        let mut all = self.all.done.lock().expect("no holder panics");
        *all = (all.0 + done - self.done, all.1 + n_finished);
        self.done = done;
        *all
    }

    pub fn stepped(&mut self, step: embed_core::Progress, tokens_per_second: f64) {
        let n_models = self.all.n_models;
        let done = self.advance_to(step.done, 0).0 / n_models as f64;
        self.all.lab.tell(Event::Stepped { done, n_models, step, tokens_per_second });
    }

    pub fn finished(mut self, error: Option<String>) {
        let (n_finished, n_models) = (self.advance_to(1.0, 1).1, self.all.n_models);
        self.all.lab.tell(Event::Finished {
            title: self.title.to_owned(),
            error,
            n_finished,
            n_models,
        });
    }
}
