//! Benchmarks by name or path.

use std::path::{Component, Path};
use std::sync::Arc;

use eval::Benchmark;
use indexmap::IndexSet;

use super::{Library, Reference};
use crate::Result;
use crate::catalogue::{self, Role, Supply, synthetic};
use crate::config::Keys;

pub struct LoadedBenchmark {
    pub benchmark: Benchmark,
    /// Equal for equal items.
    pub hash: String,
}

/// The parts of what a benchmark may be called: its folders, and last its name without the extension.
fn name_parts(reference: &Reference) -> Vec<String> {
    let (typed, folder) = match reference {
        Reference::Named(name) => return vec![name.clone()],
        Reference::Path(typed, folder) | Reference::Model(typed, folder) => (typed, folder),
    };
    let path = folder.join(typed);
    let path = if path.is_file() { path.with_extension("") } else { path };
    let named = path.components().filter(|part| matches!(part, Component::Normal(_)));
    let parts = named.map(|part| part.as_os_str().to_string_lossy());
    // Of a pattern, what comes before its first wildcard.
    let plain = parts.map(|part| {
        part.split(['*', '?']).next().unwrap_or("").trim_end_matches(['-', '_', '.']).to_owned()
    });
    plain.filter(|part| !part.is_empty()).collect()
}

/// A short name for each. Files that would share one are told apart by their folders, or else
/// called as they were typed.
fn distinct_names(references: &IndexSet<Reference>) -> Vec<String> {
    let parts: Vec<Vec<String>> = references.iter().map(name_parts).collect();
    let ending =
        |parts: &[String], n_parts: usize| parts[parts.len().saturating_sub(n_parts)..].join("/");
    let name = |(reference, own): (&Reference, &Vec<String>)| {
        let is_unique = |&n_parts: &usize| {
            parts.iter().filter(|other| ending(other, n_parts) == ending(own, n_parts)).count() == 1
        };
        match ((1..=own.len()).find(is_unique), reference) {
            (Some(n_parts), _) => ending(own, n_parts),
            (
                None,
                Reference::Named(typed) | Reference::Path(typed, _) | Reference::Model(typed, _),
            ) => typed.clone(),
        }
    };
    references.iter().zip(&parts).map(name).collect()
}

impl Library {
    /// Each of `typed` is a catalogue name, or a path from `folder`. Those that `keys` name follow.
    pub fn benchmarks<'a>(
        &mut self,
        typed: impl IntoIterator<Item = &'a str>,
        folder: &Path,
        keys: &Keys,
    ) -> Result<Vec<Arc<LoadedBenchmark>>> {
        let references: IndexSet<Reference> =
            typed.into_iter().map(|name| Reference::of_data(name, folder)).collect();
        let names = distinct_names(&references);
        let mut benchmarks = Vec::new();
        for (reference, name) in references.iter().zip(names) {
            benchmarks.push(self.benchmark(reference, &name, keys)?);
        }
        benchmarks.extend(self.text_benchmarks(keys)?);
        for (at, loaded) in benchmarks.iter().enumerate() {
            let name = &loaded.benchmark.name;
            let is_unique = benchmarks[..at].iter().all(|other| other.benchmark.name != *name);
            ensure!(is_unique, "two benchmarks are called `{name}`; rename the file");
        }
        Ok(benchmarks)
    }

    fn benchmark(
        &mut self,
        reference: &Reference,
        name: &str,
        keys: &Keys,
    ) -> Result<Arc<LoadedBenchmark>> {
        let set = if let Reference::Named(name) = reference { catalogue::find(name) } else { None };
        ensure!(
            !set.is_some_and(|set| matches!(set.role, Role::Corpus { .. })),
            "`{name}` is a corpus, not a benchmark"
        );
        match set.map(|set| &set.supply) {
            Some(Supply::Generated) => {
                let language = synthetic::Settings { tokens: 0, ..keys.language() };
                self.remembered(format!("{name} {language:?}"), || {
                    parsed(name, synthetic::Language::new(&language).benchmark(name).as_bytes())
                })
            }
            Some(Supply::BuiltIn(text)) => self.remembered(name.into(), || parsed(name, text)),
            _ => {
                let (source, lab) = (self.source(reference)?, self.lab.clone());
                let columns = keys.eval.columns.given().filter(|_| set.is_none());
                let hash = match &columns {
                    Some(columns) => format!("{} {columns:?}", source.hash),
                    None => source.hash.clone(),
                };
                self.remembered(format!("{name} {hash}"), || {
                    let benchmark = Benchmark::open(name, &source.path, columns.as_deref())?;
                    for line in benchmark.skipped.iter().filter(|_| set.is_none()) {
                        lab.notice(format!("Passed over as a title, header or comment: {line}"));
                    }
                    Ok(LoadedBenchmark { benchmark, hash })
                })
            }
        }
    }

    pub(super) fn remembered(
        &mut self,
        key: String,
        load: impl FnOnce() -> Result<LoadedBenchmark>,
    ) -> Result<Arc<LoadedBenchmark>> {
        if !self.benchmarks.contains_key(&key) {
            self.benchmarks.insert(key.clone(), Arc::new(load()?));
        }
        Ok(self.benchmarks[&key].clone())
    }
}

fn parsed(name: &str, text: &[u8]) -> Result<LoadedBenchmark> {
    Ok(LoadedBenchmark {
        benchmark: Benchmark::parse(name, text, None)?,
        hash: blake3::hash(text).to_string(),
    })
}
