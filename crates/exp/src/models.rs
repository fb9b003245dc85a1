//! What a MODEL argument names: a file in any format, or the results folder of a single trial.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use subword::Model;

use crate::sheet::Sheet;

pub fn open(path: &Path) -> Result<Model> {
    Ok(Model::open(&model_file(path)?)?)
}

pub fn model_file(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let runs = Sheet::read(&path.join("runs.csv"))?;
    let models: std::collections::BTreeSet<&str> =
        runs.iter().map(|run| run.text("model")).filter(|model| !model.is_empty()).collect();
    match Vec::from_iter(models)[..] {
        [model] if path.join(model).exists() => Ok(path.join(model)),
        [] | [_] => bail!(
            "{0} holds no model; `exp rebuild {0} TRIAL` makes that of a trial in runs.csv",
            path.display()
        ),
        ref several => bail!(
            "{} holds {} models; name one from runs.csv, such as {}",
            path.display(),
            several.len(),
            path.join(several[0]).display()
        ),
    }
}
