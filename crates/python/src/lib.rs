//! `subword_lab._native`: Python values in, calls of the `exp` library, Python values out.

mod convert;
mod model;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use exp::tables::Tables;
use exp::{Config, ErrorKind, LoadedModel, Texts};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use convert::{exception, table};
use model::{Learner, Model};
use work::Work;

/// A config file, if there is one, and then tables of settings, of which the later win.
fn config(file: Option<PathBuf>, settings: &[Bound<PyDict>]) -> PyResult<Config> {
    let mut config =
        file.map_or(Ok(Config::default()), |file| Config::load(&file)).map_err(exception)?;
    for settings in settings {
        config = config.with_table(table(settings)?).map_err(exception)?;
    }
    Ok(config)
}

#[pyfunction]
fn train(
    py: Python,
    file: Option<PathBuf>,
    settings: Vec<Bound<PyDict>>,
    texts: Option<Bound<PyAny>>,
    threads: Option<usize>,
    progress: Bound<PyAny>,
) -> PyResult<Model> {
    let (config, work) = (config(file, &settings)?, Work::new());
    let mut spooled = None;
    if let Some(texts) = texts {
        let (spooled, mut text) =
            (spooled.insert(Texts::new(&work.lab).map_err(exception)?), String::new());
        for item in texts.try_iter()? {
            convert::read_text(&item?, &mut text)?;
            spooled.push(&text).map_err(exception)?;
            py.check_signals()?;
        }
    }
    work.run(py, threads, &progress, move |lab| lab.train(config, spooled)).map(Model::from)
}

/// Returns the report's notes.
#[pyfunction]
fn run(
    file: Option<PathBuf>,
    settings: Vec<Bound<PyDict>>,
    out: PathBuf,
    scorers: Vec<(String, Py<PyAny>)>,
    threads: Option<usize>,
    progress: Bound<PyAny>,
) -> PyResult<Vec<String>> {
    let (config, mut work) = (config(file, &settings)?, Work::new());
    let raised = Arc::new(Mutex::new(None));
    for (name, scorer) in scorers {
        let raised = raised.clone();
        work.lab = work.lab.with_scorer(&name, move |model: LoadedModel| {
            let numbers =
                Python::try_attach(|py| scorer.call1(py, (Model::from(model),))?.extract(py));
            let stopped = exp::Error::new(ErrorKind::Cancelled, "a scorer failed");
            numbers.ok_or(stopped.clone())?.map_err(|error| {
                raised.lock().expect("no holder panics").get_or_insert(error);
                stopped
            })
        });
    }
    let outcome =
        work.run(progress.py(), threads, &progress, move |lab| lab.plan(config)?.run(&out));
    let outcome = outcome
        .map_err(|error| raised.lock().expect("no holder panics").take().unwrap_or(error))?;
    if let Some((title, error)) = outcome.failures.first()
        && (outcome.report.is_none() || outcome.failures.len() == outcome.n_trials)
    {
        return Err(exception(exp::Error::invalid(error).within(title)));
    }
    Ok(outcome.report.map(|report| report.notes).unwrap_or_default())
}

/// A header, and the rows below it.
type Rows = Vec<Vec<String>>;

/// Each table of a results folder, with its file name.
#[pyfunction]
fn tables(folder: PathBuf) -> PyResult<Vec<(&'static str, Rows)>> {
    let sheets = Tables::read(&folder).map_err(exception)?.sheets().into_iter();
    Ok(sheets.map(|(name, sheet)| (name, [vec![sheet.columns], sheet.rows].concat())).collect())
}

/// Opens any MODEL: a file in a format that `exp` reads, or a results folder.
#[pyfunction]
fn load(py: Python, path: PathBuf) -> PyResult<Model> {
    work::detached(py, || exp::open(&path)).map(Model::from)
}

#[pyfunction]
fn from_bytes(py: Python, content: &[u8]) -> PyResult<Model> {
    work::detached(py, || Ok(LoadedModel::from(subword::Model::from_bytes(content.to_vec())?)))
        .map(Model::from)
}

#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>, program: PathBuf) -> u8 {
    py.detach(|| exp::command::main(arguments, &program))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Learner, Model, command, from_bytes, load, run, tables, train};
}
