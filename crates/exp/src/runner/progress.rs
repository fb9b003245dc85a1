//! A bar on a terminal, and plain lines in a log. Both go to standard error.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressStyle};

const TICKS_PER_JOB: u64 = 1000;

pub struct Progress {
    bar: ProgressBar,
    n_jobs: usize,
    n_finished: AtomicUsize,
}

impl Progress {
    pub fn new(n_jobs: usize) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}  {eta} left")
            .expect("the template is valid");
        Self {
            bar: ProgressBar::new(n_jobs as u64 * TICKS_PER_JOB).with_style(style),
            n_jobs,
            n_finished: AtomicUsize::new(0),
        }
    }

    pub fn say(&self, line: &str) {
        self.bar.suspend(|| say!("{line}"));
    }

    pub fn job<'a>(&'a self, title: &'a str) -> JobProgress<'a> {
        JobProgress { all: self, title, ticks: 0 }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub struct JobProgress<'a> {
    pub all: &'a Progress,
    title: &'a str,
    ticks: u64,
}

impl JobProgress<'_> {
    fn advance_to(&mut self, ticks: u64) {
        self.all.bar.inc(ticks.saturating_sub(self.ticks));
        self.ticks = ticks;
    }

    pub fn stepped(&mut self, step: &embed_core::Progress, tokens_per_second: f64) {
        self.advance_to((step.done * TICKS_PER_JOB as f64) as u64);
        let loss = step.loss.map_or("none".into(), |loss| format!("{loss:.4}"));
        let status =
            format!("epoch {}  {:.1}M tokens/s  loss {loss}", step.epoch, tokens_per_second / 1e6);
        if step.epoch_ended && self.all.n_jobs == 1 && self.all.bar.is_hidden() {
            self.all.say(&format!("{status}  {}s left", self.all.bar.eta().as_secs()));
        }
        self.all.bar.set_message(status);
    }

    pub fn finished(mut self, error: Option<&str>) {
        self.advance_to(TICKS_PER_JOB);
        let n_finished = self.all.n_finished.fetch_add(1, Relaxed) + 1;
        if self.all.n_jobs > 1 {
            self.all.say(&format!(
                "[{n_finished}/{}] {}: {}",
                self.all.n_jobs,
                self.title,
                error.unwrap_or("ok")
            ));
        }
    }
}
