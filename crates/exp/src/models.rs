//! What a MODEL names: a file in any format, a results folder, or `FOLDER/VARIANT` or `FOLDER/TRIAL`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use subword::Model;

use crate::Result;
use crate::tables::{BestRow, RUNS_FILE, RunRow, Tables};

/// A model, which it derefs to, and the files that it came from.
#[derive(Clone)]
pub struct LoadedModel {
    model: Arc<Model>,
    /// What no output may overwrite.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) results_folder: Option<PathBuf>,
}

impl std::ops::Deref for LoadedModel {
    type Target = Arc<Model>;

    fn deref(&self) -> &Arc<Model> {
        &self.model
    }
}

impl LoadedModel {
    /// The same, with more files that no export of it may overwrite.
    pub(crate) fn protecting(mut self, inputs: impl IntoIterator<Item = PathBuf>) -> Self {
        self.inputs.extend(inputs);
        self
    }
}

impl From<Model> for LoadedModel {
    fn from(model: Model) -> Self {
        Self { model: Arc::new(model), inputs: Vec::new(), results_folder: None }
    }
}

pub fn open(path: &Path) -> Result<LoadedModel> {
    let file = model_file(path)?;
    let model = Arc::new(Model::open(&file)?);
    let results_folder = results_folder(path).map(Path::to_owned);
    let mut inputs = vec![file];
    if let Some(folder) = &results_folder {
        // A model is found by the folder's tables, and repeated from its config.
        let beside = folder.read_dir()?.flatten().map(|entry| entry.path());
        inputs.extend(
            beside.filter(|file| file.extension().is_some_and(|end| end == "csv" || end == "toml")),
        );
    }
    Ok(LoadedModel { model, inputs, results_folder })
}

/// Where a results folder keeps a model, or an export of it. Since the name follows from the
/// content, no model can take the place of another.
pub(crate) fn kept_name(model_hash: &str, extension: &str) -> String {
    format!("models/{}.{extension}", model_hash.get(..16).unwrap_or(model_hash))
}

/// The folder whose tables say which file `path` means, unless it is a file itself.
pub(crate) fn results_folder(path: &Path) -> Option<&Path> {
    if path.exists() {
        return path.is_dir().then_some(path);
    }
    let nearest = path.ancestors().find(|ancestor| ancestor.exists())?;
    nearest.join(RUNS_FILE).exists().then_some(nearest)
}

pub fn model_file(path: &Path) -> Result<PathBuf> {
    let Some(folder) = results_folder(path) else { return Ok(path.to_owned()) };
    let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
    let tables = Tables::read_models(folder)?;
    let run = chosen_run(&tables, &name, folder)?;
    let by_hash = run.model_hash.as_ref().map(|hash| kept_name(hash, "model"));
    let files = run.model.iter().chain(&by_hash).map(|name| folder.join(name));
    if let Some(file) = files.into_iter().find(|file| file.exists()) {
        return Ok(file);
    }
    let (folder, trial) = (folder.display(), &run.trial);
    if let (None, Some(error)) = (&run.model_hash, &run.error) {
        bail!("the trial {trial} of {folder} made no model: {error}");
    }
    ensure!(
        run.repeatable.is_some(),
        "the trial {trial} of {folder} scored an outside model; name its own file"
    );
    bail!("{folder} holds no model of the trial {trial}; `exp rebuild {folder} {trial}` makes it")
}

/// The trial of that id; or the first seed of the best setting, or of the only one, in that
/// variant or, without a name, in the whole study.
fn chosen_run<'a>(tables: &'a Tables, name: &str, folder: &Path) -> Result<&'a RunRow> {
    if let Some(run) = tables.runs.iter().find(|run| run.trial == name) {
        return Ok(run);
    }
    let is_named =
        |labels: &[String]| name.is_empty() || (tables.has_variants() && labels[0] == name);
    let mut runs: Vec<&RunRow> = tables.runs.iter().filter(|run| is_named(&run.labels)).collect();
    ensure!(
        !runs.is_empty(),
        "{} has no file, variant or trial `{name}`; its runs.csv lists them",
        folder.display()
    );
    if let Some(best) = best_of(tables.best.iter().filter(|row| is_named(&row.labels))) {
        runs.retain(|run| run.labels == best.labels);
    }
    if runs.iter().any(|run| run.model_hash.is_some()) {
        runs.retain(|run| run.model_hash.is_some());
    }
    // Settings that differ only in how they are scored have one model.
    let first = *runs.first().unwrap_or(&&tables.runs[0]);
    let models: IndexSet<_> =
        runs.iter().filter(|run| run.seed == first.seed).map(|run| &run.model_hash).collect();
    let example =
        if tables.has_variants() && name.is_empty() { &first.labels[0] } else { &first.trial };
    ensure!(
        models.len() == 1,
        "{} has {} settings and no study.select; name a variant or a trial of its runs.csv, as in {}",
        folder.join(name).display(),
        models.len(),
        folder.join(example).display()
    );
    Ok(first)
}

/// Of equal ones the first, as the selection chooses.
fn best_of<'a>(rows: impl Iterator<Item = &'a BestRow>) -> Option<&'a BestRow> {
    rows.filter(|row| row.dev.is_some())
        .reduce(|best, row| if row.dev > best.dev { row } else { best })
}
