//! The plan that a results folder records, with its data found again and checked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::data::{Reference, Source};
use crate::models::model_file;
use crate::plan::{Plan, Trial};
use crate::results::provenance::{self, Provenance};
use crate::tables::{CONFIG_FILE, Measure, RunRow, Tables};
use crate::{Lab, Result, catalogue};

/// Where the data of a results folder is now.
#[derive(Clone, Debug, Default)]
pub struct Moved {
    /// Files, and folders to look through. What is missing is found there by its content.
    pub data: Vec<PathBuf>,
    /// `KEY=VALUE`, as typed after `--set`.
    pub arguments: Vec<String>,
}

pub struct Record {
    pub provenance: Provenance,
    pub tables: Tables,
    pub plan: Plan,
}

impl Provenance {
    /// `name` is the one in the record, unless the data has been given another since.
    fn has(&self, name: &str, source: &Source) -> bool {
        match self.content_blake3.get(name) {
            Some(recorded) => *recorded == source.hash,
            None => {
                self.content_blake3.values().any(|recorded| *recorded == source.hash)
                    || self.data_blake3.values().any(|recorded| *recorded == source.stored_hash)
            }
        }
    }
}

impl Record {
    pub fn read(folder: &Path, moved: &Moved, lab: &Lab) -> Result<Self> {
        let (provenance, mut tables) = (Provenance::read(folder)?, Tables::read(folder)?);
        let n_scores = tables.scores.len();
        tables.scores.retain(|row| row.score.metric != Measure::OF_OWN_SCORER);
        tables.summary.retain(|row| row.measure.metric != Measure::OF_OWN_SCORER);
        if tables.scores.len() < n_scores {
            lab.notice("The scores of the study's own scorers are not checked, since a folder holds no code.");
        }
        let is_recorded = |name: &str, path: &Path| {
            // A folder is a MODEL, or else data.
            let file = model_file(path).unwrap_or(path.to_owned());
            Source::new(&file, lab).is_ok_and(|source| provenance.has(name, &source))
        };
        let mut config = Config::load(&folder.join(CONFIG_FILE))?;
        if provenance.method_version == 1 {
            // Its `window` gave way at high rates, as `auto` does.
            let sharing = config.keys().train.negative_sharing.name();
            config.change_values(|setting| {
                if setting.key().name == sharing && setting.label == "window" {
                    "auto".into()
                } else {
                    setting.value.clone()
                }
            });
        }
        // Nothing is drawn, and the choice may name an own scorer.
        config.set(config.keys().plot.benchmarks.name(), Vec::<String>::new())?;
        let mut found: HashMap<String, String> = HashMap::new();
        config.respell_paths(&mut |typed, from| {
            let find = || {
                let path = from.join(typed);
                if embed_core::files::exists(&path)
                    || model_file(&path).is_ok_and(|file| file.exists())
                {
                    return None;
                }
                let place =
                    candidates(typed, &moved.data).find(|place| is_recorded(typed, place))?;
                Some(std::path::absolute(place).ok()?.to_string_lossy().into_owned())
            };
            found
                .entry(typed.to_owned())
                .or_insert_with(|| find().unwrap_or(typed.to_owned()))
                .clone()
        });
        let mut config = config.with_arguments(&moved.arguments)?;
        // Other tools do not repeat, so only their authors have the very files.
        for outside in &mut config.outside {
            if !outside.files.iter().all(|file| is_recorded(file, &outside.place.folder.join(file)))
            {
                outside.files.clear();
            }
        }
        let plan = Plan::new(config, lab).map_err(|error| {
            crate::Error::new(
                error.kind(),
                format!("{error}\nIf the data has moved, --data FOLDER finds it there."),
            )
        })?;
        let record = Self { provenance, tables, plan };
        record.check_data(folder, lab)?;
        Ok(record)
    }

    fn check_data(&self, folder: &Path, lab: &Lab) -> Result<()> {
        let is_older = !self.provenance.data_blake3.is_empty();
        for (reference, source) in &self.plan.sources {
            let name = reference.seen_from(folder);
            if self.provenance.has(&name, source) {
                continue;
            }
            // Older records lack some files, and know others only in one packing. A named set may be
            // at hand in another form, and the scores and hashes will tell.
            ensure!(
                is_older
                    || matches!(reference, Reference::Named(name) if catalogue::find(name).is_some()),
                "no match: `{name}` is not the data that made these results; {} has the hash that it had",
                folder.join(provenance::FILE).display()
            );
            lab.notice(format!(
                "The record does not show whether `{name}` is the data that it had."
            ));
        }
        Ok(())
    }

    /// Each recorded run with its trial, or `None` for an outside model that is not at hand. They
    /// are paired by their order, since ids follow the method and labels may be paths.
    pub fn runs(&self) -> Result<Vec<(&RunRow, Option<&Trial>)>> {
        let has_variants = self.tables.has_variants();
        let mut by_variant: HashMap<&str, std::collections::VecDeque<&Trial>> = HashMap::new();
        for trial in &self.plan.trials {
            let variant = if has_variants { &self.plan.points[trial.point][0] } else { "" };
            by_variant.entry(variant).or_default().push_back(trial);
        }
        let mut runs = Vec::new();
        for run in &self.tables.runs {
            let variant = if has_variants { &run.labels[0] } else { "" };
            let trial = by_variant.get_mut(variant).and_then(|trials| trials.pop_front());
            ensure!(
                trial.map_or(run.repeatable.is_none(), |trial| trial.seed == run.seed),
                "{CONFIG_FILE} describes no trial `{}`; --set must not change what is swept",
                run.trial
            );
            runs.push((run, trial));
        }
        ensure!(
            by_variant.values().all(|left| left.is_empty()),
            "{CONFIG_FILE} describes trials that runs.csv lacks"
        );
        Ok(runs)
    }

    pub fn check_has(&self, id: &str) -> Result<()> {
        ensure!(
            self.tables.runs.iter().any(|run| run.trial == id),
            "there is no trial `{id}`; the first column of runs.csv lists them"
        );
        Ok(())
    }
}

/// Each of `places`, and all below them that has the file name of `typed`.
fn candidates(typed: &str, places: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let name = Path::new(typed).file_name();
    let below = places
        .iter()
        .flat_map(|place| walkdir::WalkDir::new(place).follow_links(true).sort_by_file_name());
    let named = below.flatten().filter(move |entry| Some(entry.file_name()) == name);
    named
        .map(walkdir::DirEntry::into_path)
        .chain(places.iter().filter(|place| place.is_file()).cloned())
}
