//! Running the library without holding the interpreter.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use exp::{Event, Lab};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::exception;

/// A forked process has none of its parent's threads, so each process gets its own pool.
fn pool(_attached: Python) -> exp::Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let (mut held, process) = (POOL.lock().expect("no holder panics"), std::process::id());
    if let Some((_, pool)) = held.filter(|&(owner, _)| owner == process) {
        return Ok(pool);
    }
    Ok(held.insert((process, Box::leak(ThreadPoolBuilder::new().build()?.into()))).1)
}

/// For a short job.
pub fn detached<T: Send>(py: Python, job: impl FnOnce() -> exp::Result<T> + Send) -> PyResult<T> {
    // A scorer is called on the threads of its trial, and keeps to them.
    if rayon::current_thread_index().is_some() {
        return py.detach(job).map_err(exception);
    }
    let pool = pool(py).map_err(exception)?;
    py.detach(|| pool.install(job)).map_err(exception)
}

/// A long job, which reports its progress and can be interrupted.
pub struct Work {
    pub lab: Lab,
    events: Receiver<Option<Event>>,
    /// Sends `None` once the job has ended.
    ending: mpsc::Sender<Option<Event>>,
}

impl Work {
    pub fn new() -> Self {
        let (sender, events) = mpsc::channel();
        let ending = sender.clone();
        Self {
            lab: Lab::default().with_observer(move |event| _ = sender.send(Some(event))),
            events,
            ending,
        }
    }

    /// After Ctrl-C the job gets a moment to clear up. If its step takes longer, it ends by itself later.
    pub fn run<T: Send + 'static>(
        self,
        py: Python,
        threads: Option<usize>,
        progress: &Bound<PyAny>,
        job: impl FnOnce(&Lab) -> exp::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        const BETWEEN_SIGNALS: Duration = Duration::from_millis(50);
        const TIME_TO_END: Duration = Duration::from_millis(600);
        let Self { lab, events, ending } = self;
        let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
        let (pool, own_lab) = (pool.map_err(|error| exception(error.into()))?, lab.clone());
        let worker = std::thread::spawn(move || {
            let result = pool.install(|| job(&own_lab));
            _ = ending.send(None);
            result
        });
        let events = Mutex::new(events);
        loop {
            let shown = match py
                .detach(|| events.lock().expect("no holder panics").recv_timeout(BETWEEN_SIGNALS))
            {
                Ok(Some(event)) => show(progress, event),
                Err(RecvTimeoutError::Timeout) if !worker.is_finished() => Ok(()),
                Ok(None) | Err(_) => break,
            };
            if let Err(interruption) = shown.and_then(|()| py.check_signals()) {
                lab.cancel();
                let deadline = Instant::now() + TIME_TO_END;
                py.detach(|| {
                    while !worker.is_finished() && Instant::now() < deadline {
                        std::thread::sleep(BETWEEN_SIGNALS)
                    }
                });
                return Err(interruption);
            }
        }
        let result = py.detach(|| worker.join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(exception)
    }
}

fn show(progress: &Bound<PyAny>, event: Event) -> PyResult<()> {
    match event {
        Event::Notice(text) => progress.call_method1("say", (text,)),
        Event::Downloading { received, total } => {
            let done = total.map_or(0.0, |total| received as f64 / total.max(1) as f64);
            progress.call_method1("show", (done, format!("downloaded {} MB", received / 1_000_000)))
        }
        Event::Stepped { done, step, tokens_per_second, .. } => progress.call_method1(
            "show",
            (done, format!("epoch {}  {:.1}M tokens/s", step.epoch, tokens_per_second / 1e6)),
        ),
        Event::Finished { title, error: Some(error), .. } => {
            progress.call_method1("say", (format!("{title}: {error}"),))
        }
        Event::Finished { error: None, .. } => return Ok(()),
    }
    .map(drop)
}
