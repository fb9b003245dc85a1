//! Progress as a bar on a terminal, and as plain lines in a log. Both go to standard error.

use std::sync::Mutex;

use crate::Event;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TICKS: f64 = 100_000.0;

/// The bar of the work in hand, if any.
#[derive(Default)]
pub struct Terminal(Mutex<Option<ProgressBar>>);

fn new_bar(length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

fn say_above(bar: &Option<ProgressBar>, line: &str) {
    match bar {
        Some(bar) => bar.suspend(|| say!("{line}")),
        None => say!("{line}"),
    }
}

impl Terminal {
    pub fn show(&self, event: Event) {
        let mut bar = self.0.lock().expect("no holder panics");
        match event {
            Event::Notice(text) => say_above(&bar, &text),
            Event::Downloading { received, total } if total == Some(received) => *bar = None,
            Event::Downloading { received, total } => bar
                .get_or_insert_with(|| {
                    new_bar(total, "{wide_bar} {bytes}/{total_bytes} {eta} left")
                })
                .set_position(received),
            Event::Stepped { done, n_models, step, tokens_per_second } => {
                let bar = bar.get_or_insert_with(|| {
                    new_bar(Some(TICKS as u64), "{wide_bar} {percent:>3}%  {msg}  {eta} left")
                });
                bar.set_position((done * TICKS) as u64);
                let loss = step.loss.map_or("none".into(), |loss| format!("{loss:.4}"));
                let status = format!(
                    "epoch {}  {:.1}M tokens/s  loss {loss}",
                    step.epoch,
                    tokens_per_second / 1e6
                );
                if step.epoch_ended && n_models == 1 && bar.is_hidden() {
                    say!("{status}  {}s left", bar.eta().as_secs());
                }
                bar.set_message(status);
            }
            Event::Finished { title, error, n_finished, n_models } => {
                if n_models > 1 {
                    say_above(
                        &bar,
                        &format!(
                            "[{n_finished}/{n_models}] {title}: {}",
                            error.as_deref().unwrap_or("ok")
                        ),
                    );
                }
                if n_finished == n_models {
                    *bar = None;
                }
            }
        }
    }
}
