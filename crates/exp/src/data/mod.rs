//! Corpora and benchmarks by name or path, and the hashes of their content.

mod corpus;
mod source;
pub mod texts;
pub mod word_list;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use embed_core::Error;
use eval::Benchmark;
use subword::Model;

use crate::catalogue::{self, Supply, synthetic};
use crate::config::Values;
pub use corpus::{CorpusPlan, Text};
pub use source::Source;

fn generated_language(values: &Values) -> synthetic::Settings {
    synthetic::Settings {
        tokens: values.get("synthetic.tokens"),
        concepts: values.get("synthetic.concepts"),
        affixes: values.get("synthetic.affixes"),
        seed: values.get("synthetic.seed"),
    }
}

pub struct LoadedBenchmark {
    pub benchmark: Benchmark,
    pub hash: String,
}

/// Finds, hashes and reads each data set once, however many trials use it.
#[derive(Default)]
pub struct Library {
    sources: Mutex<HashMap<PathBuf, Source>>,
    models: Mutex<HashMap<PathBuf, Arc<Model>>>,
    located: Mutex<HashMap<&'static str, PathBuf>>,
    benchmarks: Mutex<HashMap<String, Arc<LoadedBenchmark>>>,
}

fn remembered<K: Eq + std::hash::Hash, V: Clone>(
    memory: &Mutex<HashMap<K, V>>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    use std::collections::hash_map::Entry::{Occupied, Vacant};
    Ok(match memory.lock().expect("no holder panics").entry(key) {
        Occupied(known) => known.get().clone(),
        Vacant(place) => place.insert(make()?).clone(),
    })
}

impl Library {
    pub fn source(&self, path: &Path) -> Result<Source> {
        remembered(&self.sources, path.to_owned(), || Source::new(path))
    }

    pub fn model(&self, path: &Path) -> Result<Arc<Model>> {
        remembered(&self.models, path.to_owned(), || crate::models::open(path).map(Arc::new))
    }

    fn locate(&self, typed: &str, folder: &Path) -> Result<Source> {
        if let Some(entry) = catalogue::find(typed) {
            return self.source(&remembered(&self.located, entry.name, || entry.obtain())?);
        }
        let path = folder.join(typed);
        self.source(&path).with_context(|| match path.exists() {
            true => format!("cannot read `{typed}`"),
            false => format!(
                "`{typed}` is neither a file nor a name that `exp data` lists{}",
                catalogue::suggestion(typed)
            ),
        })
    }

    /// `typed` is a catalogue name, or a path from `folder`.
    pub fn benchmark(
        &self,
        typed: &str,
        folder: &Path,
        values: &Values,
    ) -> Result<Arc<LoadedBenchmark>> {
        let entry = catalogue::find(typed);
        let columns: Option<Vec<usize>> =
            values.optional("eval.columns").filter(|_| entry.is_none());
        let generated = entry
            .filter(|entry| matches!(entry.supply, Supply::Generated))
            .map(|_| generated_language(values));
        remembered(
            &self.benchmarks,
            format!("{typed} {folder:?} {columns:?} {generated:?}"),
            || {
                let parsed = |text: &[u8]| {
                    Ok::<_, Error>((
                        Benchmark::parse(typed, text, None)?,
                        blake3::hash(text).to_string(),
                    ))
                };
                let (benchmark, hash) =
                    match (entry.map(|entry| (&entry.role, &entry.supply)), &generated) {
                        (Some((catalogue::Role::Corpus { .. }, _)), _) => {
                            bail!("`{typed}` is a corpus, not a benchmark")
                        }
                        (_, Some(settings)) => {
                            parsed(synthetic::Language::new(settings).benchmark(typed).as_bytes())?
                        }
                        (Some((_, Supply::BuiltIn(text))), _) => parsed(text)?,
                        _ => {
                            let source = self.locate(typed, folder)?;
                            let stem = source
                                .path
                                .file_stem()
                                .filter(|_| source.path.is_file())
                                .or(source.path.file_name());
                            let name = stem
                                .filter(|_| entry.is_none())
                                .map_or(typed.into(), |stem| stem.to_string_lossy());
                            let benchmark =
                                Benchmark::open(&name, &source.path, columns.as_deref())?;
                            for line in benchmark.skipped.iter().filter(|_| entry.is_none()) {
                                say!("Passed over as a title, header or comment: {line}");
                            }
                            (benchmark, source.hash)
                        }
                    };
                Ok(Arc::new(LoadedBenchmark { benchmark, hash }))
            },
        )
    }

    /// Benchmarks with distinct names: files that would share one are called by their whole path.
    pub fn benchmarks(
        &self,
        typed: &[String],
        folder: &Path,
        values: &Values,
    ) -> Result<Vec<Arc<LoadedBenchmark>>> {
        let mut all: Vec<Arc<LoadedBenchmark>> = Vec::new();
        for (index, name) in
            typed.iter().enumerate().filter(|(index, name)| !typed[..*index].contains(name))
        {
            let mut loaded = self.benchmark(name, folder, values)?;
            let is_taken = |short: &String| {
                all.iter().any(|other| other.benchmark.name == *short)
                    || typed[index + 1..].contains(short)
            };
            if is_taken(&loaded.benchmark.name) && loaded.benchmark.name != *name {
                loaded = Arc::new(LoadedBenchmark {
                    benchmark: Benchmark { name: name.clone(), ..loaded.benchmark.clone() },
                    hash: loaded.hash.clone(),
                });
            }
            all.push(loaded);
        }
        Ok(all)
    }
}
