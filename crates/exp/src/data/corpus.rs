//! The text that a config names, and its tokens from the cache or from the files.

use std::path::Path;

use anyhow::Result;
use embed_core::{Error, files};
use subword::{Corpus, TextSettings};

use super::{Library, Source, generated_language};
use crate::METHOD_VERSION;
use crate::catalogue::{self, Supply, synthetic};
use crate::config::keys::Stage;
use crate::config::{Setting, Values};
use crate::folders::cache_folder;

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
        let cache = cache_folder();
        self.read_through(&cache).map_err(|error| match error.downcast_ref() {
            Some(Error::Io { path, .. }) if *path == cache => {
                error.context("cannot use the cache, which EXP_CACHE can put elsewhere")
            }
            _ => error,
        })
    }

    fn read_through(&self, cache: &Path) -> Result<Corpus> {
        let sources = match &self.text {
            Text::Files(sources) => sources,
            Text::Generated(settings) => {
                let language = synthetic::Language::new(settings);
                return Ok(Corpus::from_reader(&mut language.text(), &self.settings, cache)?);
            }
        };
        let cached = cache.join(format!("{}-{METHOD_VERSION}.tokens", &self.id[..32]));
        if let Ok(corpus) = Corpus::open(&cached, &self.settings, cache) {
            return Ok(corpus);
        }
        let paths: Vec<&Path> = sources.iter().map(|source| source.path.as_path()).collect();
        let corpus = Corpus::read(&paths, &self.settings, cache);
        // A file that is still being written explains any other error too.
        sources.iter().try_for_each(Source::check_unchanged)?;
        let corpus = corpus?;
        files::remove_abandoned_drafts(cache);
        if let Err(error) = corpus.save(&cached) {
            say!("The tokens were not cached, so the next run reads the text again: {error}");
        }
        Ok(corpus)
    }
}

/// The values, with the label columns of a named corpus filled in.
fn with_label_columns(values: &Values, columns: &[i64]) -> Result<Values> {
    const KEY: &str = "corpus.label_columns";
    let mut values = values.clone();
    if values.optional::<Vec<usize>>(KEY).is_none() {
        values.set(&Setting::new(KEY, &columns.to_vec().into(), &Default::default())?);
    }
    Ok(values)
}

impl Library {
    pub fn corpus(&self, values: &Values) -> Result<CorpusPlan> {
        let origin = &values.setting("corpus.source").origin;
        let names: Vec<String> = values.get("corpus.source");
        let entries: Vec<_> = names.iter().filter_map(|name| catalogue::find(name)).collect();
        let label_columns = match entries.first().map(|entry| &entry.role) {
            Some(catalogue::Role::Corpus { label_columns, .. }) => *label_columns,
            _ => &[],
        };
        let values = &with_label_columns(values, label_columns)?;
        let mut settings = TextSettings {
            tokenizer: values.get("corpus.tokenizer"),
            lowercase: values.get("corpus.lowercase"),
            boundary: values.get("corpus.boundary"),
            max_tokens: values.optional("corpus.max_tokens"),
            label_columns: values.get("corpus.label_columns"),
        };
        let mut default_benchmarks = catalogue::ENGLISH;
        for entry in entries {
            let catalogue::Role::Corpus { benchmarks, first_tokens, .. } = entry.role else {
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
            let generated = generated_language(values);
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
}

#[test]
fn text_that_changes_after_it_was_planned_is_refused_and_not_cached() {
    let folder = tempfile::tempdir().unwrap();
    let (text, cache) = (folder.path().join("text"), folder.path().join("cache"));
    std::fs::write(&text, "a b c\n").unwrap();
    let source = format!("corpus.source={}", text.display());
    let values = crate::config::Config::load(None, &[source]).unwrap().base;
    let plan = Library::default().corpus(&values).unwrap();

    std::fs::write(&text, "a b c\nd e f\n").unwrap();
    assert!(plan.read_through(&cache).unwrap_err().to_string().contains("changed during the run"));
    std::fs::write(&text, "a b c\n").unwrap();
    assert_eq!(plan.read_through(&cache).unwrap().n_tokens(), 3);
}
