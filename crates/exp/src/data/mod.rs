//! Corpora, benchmarks and models by name or path, and the hashes of their content.

mod benchmarks;
pub mod cache;
mod corpus;
mod segmentation;
mod source;
pub mod summary;
mod texts;
pub mod word_list;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use subword::{Model, Segmentation};

use crate::catalogue::{self, Supply};
use crate::config::{Keys, Kind, Setting, Stage, rebase};
use crate::{Lab, Result, models};
pub use benchmarks::LoadedBenchmark;
pub use corpus::CorpusPlan;
pub use source::Source;

/// Data as a config names it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Reference {
    Named(String),
    /// As typed, and the folder that it starts from.
    Path(String, PathBuf),
    /// The same for a MODEL.
    Model(String, PathBuf),
}

impl Reference {
    /// A name of the catalogue, or else a path.
    pub fn of_data(typed: &str, folder: &Path) -> Self {
        if catalogue::is_name(typed) {
            Self::Named(typed.into())
        } else {
            Self::Path(typed.into(), folder.into())
        }
    }

    pub fn of_setting(setting: &Setting) -> impl Iterator<Item = Self> {
        setting.data_names().map(|typed| match setting.key().kind.item() {
            Kind::Data => Self::of_data(typed, &setting.place.folder),
            Kind::Model => Self::Model(typed.into(), setting.place.folder.clone()),
            _ => Self::Path(typed.into(), setting.place.folder.clone()),
        })
    }

    /// As a config in `folder` would give it.
    pub fn seen_from(&self, folder: &Path) -> String {
        match self {
            Self::Named(name) => name.clone(),
            Self::Path(typed, from) | Self::Model(typed, from) => rebase(typed, from, folder),
        }
    }

    /// False for what is part of the program.
    fn is_on_disk(&self) -> bool {
        let Self::Named(name) = self else { return true };
        name == catalogue::STANDARD_INPUT
            || catalogue::find(name)
                .is_some_and(|set| !matches!(set.supply, Supply::Generated | Supply::BuiltIn(_)))
    }
}

/// Finds, hashes and reads each data set once, however many trials use it.
pub struct Library {
    pub lab: Lab,
    /// All the files and folders that were asked for.
    pub sources: IndexMap<Reference, Arc<Source>>,
    models: HashMap<PathBuf, Arc<Model>>,
    benchmarks: HashMap<String, Arc<LoadedBenchmark>>,
    /// By file, and whether it was lower-cased.
    segmentations: HashMap<(PathBuf, bool), Segmentation>,
}

impl Library {
    pub fn new(lab: &Lab) -> Self {
        Self {
            lab: lab.clone(),
            sources: IndexMap::new(),
            models: HashMap::new(),
            benchmarks: HashMap::new(),
            segmentations: HashMap::new(),
        }
    }

    pub fn source(&mut self, reference: &Reference) -> Result<Arc<Source>> {
        if let Some(known) = self.sources.get(reference) {
            return Ok(known.clone());
        }
        if *reference == Reference::Named(catalogue::STANDARD_INPUT.into()) {
            let source =
                Source::of_stream(Path::new("standard input"), std::io::stdin().lock(), &self.lab)?;
            return Ok(self.sources.entry(reference.clone()).or_insert(Arc::new(source)).clone());
        }
        let path = self.locate(reference)?;
        let source = match self.sources.values().find(|known| known.path == path) {
            Some(known) => known.clone(),
            None => Arc::new(Source::new(&path, &self.lab)?),
        };
        self.sources.insert(reference.clone(), source.clone());
        Ok(source)
    }

    fn locate(&self, reference: &Reference) -> Result<PathBuf> {
        match reference {
            Reference::Named(name) => match catalogue::find(name) {
                Some(set) => set.obtain(&self.lab),
                None => bail!("`{name}` stands for benchmarks; write ./{name} for a file"),
            },
            Reference::Model(typed, folder) => models::model_file(&folder.join(typed)),
            Reference::Path(typed, folder) => {
                let path = folder.join(typed);
                ensure!(
                    embed_core::files::exists(&path),
                    "`{typed}` is neither a file nor a name that `exp data` lists{}",
                    catalogue::suggestion(typed)
                );
                Ok(path)
            }
        }
    }

    /// The files of a key. An error points at its line.
    pub fn sources_of(&mut self, setting: &Setting) -> Result<Vec<Arc<Source>>> {
        let on_disk = Reference::of_setting(setting).filter(Reference::is_on_disk);
        on_disk
            .map(|reference| self.source(&reference).map_err(|error| setting.place.locate(error)))
            .collect()
    }

    pub fn model(&mut self, source: &Source) -> Result<Arc<Model>> {
        if let Some(known) = self.models.get(&source.path) {
            return Ok(known.clone());
        }
        let model = Arc::new(Model::open(&source.path)?);
        self.models.insert(source.path.clone(), model.clone());
        Ok(model)
    }

    pub fn segmentation(&mut self, path: &Path, lowercase: bool) -> Result<Segmentation> {
        let key = (path.to_owned(), lowercase);
        if !self.segmentations.contains_key(&key) {
            self.segmentations.insert(key.clone(), segmentation::read(path, lowercase, &self.lab)?);
        }
        Ok(self.segmentations[&key].clone())
    }

    /// All that the keys of a stage decide, for an id. Files count by their content. Defaults are
    /// left out, so that a release with new keys keeps the old ids, and so are idle keys.
    pub fn fingerprint(&mut self, keys: &Keys, stage: Stage) -> Result<String> {
        let mut fingerprint = String::new();
        for setting in keys.changed(|key| key.stage == stage && (key.applies)(keys)) {
            let value = if setting.key().kind.names_data() {
                self.sources_of(setting)?.iter().map(|source| source.hash.as_str()).collect()
            } else {
                setting.value.to_string()
            };
            if !value.is_empty() {
                fingerprint += &format!("{}={value};", setting.key().name);
            }
        }
        Ok(fingerprint)
    }
}
