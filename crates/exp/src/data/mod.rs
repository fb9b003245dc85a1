//! Corpora and benchmarks by name or path, and the hashes of their content.

pub mod catalogue;
pub mod documents;
mod download;
pub mod synthetic;
pub mod word_list;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use embed_core::{Error, files};
use eval::Benchmark;
use subword::{Corpus, Model, TextSettings};

use crate::config::Values;
use crate::config::keys::Stage;
use crate::plan::METHOD_VERSION;
use catalogue::Supply;

/// Where tokenised corpora are kept. It may be emptied at any time.
pub fn cache_folder() -> PathBuf {
    let from_env =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache =
        || from_env("XDG_CACHE_HOME").or(std::env::home_dir().map(|home| home.join(".cache")));
    from_env("EXP_CACHE")
        .unwrap_or_else(|| user_cache().unwrap_or(std::env::temp_dir()).join("subword-lab"))
}

/// Where named data sets are looked for and downloaded to.
pub fn data_folder() -> PathBuf {
    std::env::var_os("EXP_DATA")
        .filter(|value| !value.is_empty())
        .map_or(cache_folder().join("data"), PathBuf::from)
}

/// A hash of the bytes of a file, or of all files in a folder.
pub fn content_hash(path: &Path) -> Result<String> {
    let mut of_all = blake3::Hasher::new();
    for file in files::files_under(path)? {
        if !file.is_file() {
            bail!(
                "{}: this is not a regular file, and data is read more than once; save it to a file first",
                file.display()
            );
        }
        let mut of_file = blake3::Hasher::new();
        std::fs::File::open(&file)
            .and_then(|bytes| of_file.update_reader(bytes).map(drop))
            .map_err(Error::io(&file))?;
        of_all.update(of_file.finalize().as_bytes());
    }
    Ok(of_all.finalize().to_string())
}

/// A file or folder, as it was when the run was planned.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub hash: String,
}

impl Source {
    /// Call after reading, so that no result is filed under content that it was not made from.
    pub fn check_unchanged(&self) -> Result<()> {
        if content_hash(&self.path)? != self.hash {
            bail!("{} changed during the run; run again once it is complete", self.path.display());
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub enum Text {
    Generated(synthetic::Settings),
    Files(Vec<Source>),
}

#[derive(Clone, Debug)]
pub struct CorpusPlan {
    pub text: Text,
    pub settings: TextSettings,
    /// Equal for equal content and settings.
    pub id: String,
    pub default_benchmarks: &'static [&'static str],
}

impl CorpusPlan {
    pub fn read(&self) -> Result<Corpus> {
        match &self.text {
            Text::Generated(settings) => Ok(Corpus::from_reader(
                &mut synthetic::Language::new(settings).text(),
                &self.settings,
                &cache_folder(),
            )?),
            Text::Files(sources) => {
                let cached =
                    cache_folder().join(format!("{}-{METHOD_VERSION}.tokens", &self.id[..32]));
                if let Ok(corpus) = Corpus::open(&cached, &self.settings, &cache_folder()) {
                    return Ok(corpus);
                }
                let paths: Vec<&Path> =
                    sources.iter().map(|source| source.path.as_path()).collect();
                let corpus = Corpus::read(&paths, &self.settings, &cache_folder())?;
                sources.iter().try_for_each(Source::check_unchanged)?;
                if let Err(error) = corpus.save(&cached) {
                    eprintln!(
                        "The tokens were not cached, so the next run reads the text again: {error}"
                    );
                }
                Ok(corpus)
            }
        }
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
        remembered(&self.sources, path.to_owned(), || {
            Ok(Source { path: path.to_owned(), hash: content_hash(path)? })
        })
    }

    pub fn model(&self, path: &Path) -> Result<Arc<Model>> {
        remembered(&self.models, path.to_owned(), || {
            Ok(Arc::new(Model::open(&crate::results::model_file(path)?)?))
        })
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

    pub fn corpus(&self, values: &Values) -> Result<CorpusPlan> {
        let origin = &values.setting("corpus.source").origin;
        let names: Vec<String> = values.get("corpus.source");
        let entries: Vec<_> = names.iter().filter_map(|name| catalogue::find(name)).collect();
        let mut settings = TextSettings {
            tokenizer: values.get("corpus.tokenizer"),
            lowercase: values.get("corpus.lowercase"),
            boundary: values.get("corpus.boundary"),
            max_tokens: values.optional("corpus.max_tokens"),
            label_columns: values.get("corpus.label_columns"),
        };
        let mut default_benchmarks = catalogue::ENGLISH;
        for entry in entries {
            let catalogue::Role::Corpus { benchmarks, first_tokens } = entry.role else {
                return Err(origin.error(format!("`{}` is a benchmark, not a corpus", entry.name)));
            };
            if names.len() > 1
                && (first_tokens.is_some() || matches!(entry.supply, Supply::Generated))
            {
                return Err(
                    origin.error(format!("`{}` cannot be joined with other text", entry.name))
                );
            }
            default_benchmarks = benchmarks;
            settings.max_tokens = settings.max_tokens.into_iter().chain(first_tokens).min();
        }
        let (text, content) = if names == [synthetic::CORPUS] {
            let generated = synthetic::Settings::from(values);
            (Text::Generated(generated), String::new())
        } else {
            let sources = names
                .iter()
                .map(|name| self.locate(name, &origin.folder))
                .collect::<Result<Vec<_>>>();
            let sources = sources.map_err(|error| origin.error(format!("{error:#}")))?;
            let content = sources.iter().map(|source| source.hash.as_str()).collect();
            (Text::Files(sources), content)
        };
        let keys = values.fingerprint(|key| key.stage() == Stage::Text && (key.applies)(values));
        let id = blake3::hash(
            format!("{content} {keys} {}", settings.max_tokens.unwrap_or(0)).as_bytes(),
        )
        .to_string();
        Ok(CorpusPlan { text, settings, id, default_benchmarks })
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
            .map(|_| synthetic::Settings::from(values));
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
                                eprintln!("Passed over as a title, header or comment: {line}");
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
