//! Results that new ones would displace are kept, as a results folder of their own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::folder::{Output, REPORT, TABLES, Written, hash};
use crate::tables::{CONFIG_FILE, RUNS_FILE, Sheet, Tables};
use crate::{Config, Lab, Result};

/// Named by its content, so that a run that is killed meanwhile makes the same one again.
pub fn place_for(folder: &Path, files: &[Output]) -> PathBuf {
    let hashes: String = files.iter().map(|(_, content)| hash(content)).collect();
    folder.join("earlier").join(hash(hashes.as_bytes()))
}

/// Whether every model and every score of `old` is in `new` too, as when a study has only grown.
fn is_within(old: &Tables, new: &Tables) -> bool {
    let models: HashSet<_> = new.runs.iter().map(|run| &run.model_hash).collect();
    let scores = |tables: &Tables| -> HashSet<_> {
        let scores = tables.scores.iter().map(|row| &row.score);
        scores
            .map(|score| (crate::tables::Measure::of(score), score.value.map(f64::to_bits)))
            .collect()
    };
    old.runs.iter().all(|run| run.model_hash.is_none() || models.contains(&run.model_hash))
        && scores(old).is_subset(&scores(new))
}

/// Copies the folder's tables and report to `earlier/ID`, unless `new` holds all their results.
pub fn keep_displaced(folder: &Path, new: &Tables, lab: &Lab) -> Result<()> {
    let mut tables = Written::new(folder, TABLES, lab).read()?;
    let old = Tables::read(folder).ok();
    if tables.is_empty() || old.as_ref().is_some_and(|old| is_within(old, new)) {
        return Ok(());
    }
    let place = place_for(folder, &tables);
    // The models and the data stay where they are, so their paths are respelled.
    for (name, content) in &mut tables {
        if name == CONFIG_FILE
            && let Ok(config) = Config::load(&folder.join(CONFIG_FILE))
        {
            *content = config.record(&place).into();
        } else if name == RUNS_FILE
            && let Some(old) = &old
        {
            let mut runs = old.runs.clone();
            for files in
                runs.iter_mut().flat_map(|run| [&mut run.model, &mut run.exports]).flatten()
            {
                *files = files.replace("models/", "../../models/");
            }
            *content = Sheet::of(&runs, &old.columns).to_csv()?;
        }
    }
    Written::new(&place, TABLES, lab).replace(&tables)?;
    Written::new(&place, REPORT, lab).replace(&Written::new(folder, REPORT, lab).read()?)?;
    lab.notice(format!(
        "{} held other results, which are kept in {}",
        folder.display(),
        place.display()
    ));
    Ok(())
}
