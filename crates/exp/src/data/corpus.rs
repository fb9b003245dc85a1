//! The text that a config names, and its tokens from the cache or from the files.

use std::path::Path;
use std::sync::Arc;

use embed_core::{CorpusReader, files};
use subword::{Corpus, TextSettings};

use super::{Library, Source};
use crate::build_info::TRAINER_CODE;
use crate::catalogue::{self, Role, Supply, synthetic};
use crate::config::{Keys, Stage};
use crate::{Error, Lab, Result};

#[derive(Clone, Debug)]
pub enum Text {
    Generated(synthetic::Settings),
    Files(Vec<Arc<Source>>),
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
    pub fn sources(&self) -> &[Arc<Source>] {
        match &self.text {
            Text::Generated(_) => &[],
            Text::Files(sources) => sources,
        }
    }

    pub fn read(&self, lab: &Lab) -> Result<Corpus> {
        let cache = lab.cache_folder();
        let cached = cache.join(format!("{}-{TRAINER_CODE}.tokens", &self.id[..32]));
        if let Ok(corpus) = Corpus::open(&cached, &self.settings, cache) {
            return Ok(corpus);
        }
        let corpus = self.tokenise(lab);
        // These explain any other error too.
        lab.check_cancelled()?;
        self.sources().iter().try_for_each(|source| source.check_unchanged())?;
        let corpus = corpus.map_err(|error| match &error {
            embed_core::Error::Io { path, .. } if path == cache => {
                Error::from(error).within("cannot use the cache, which EXP_CACHE can put elsewhere")
            }
            _ => error.into(),
        })?;
        if let Text::Files(_) = self.text {
            files::remove_abandoned_drafts(cache);
            if let Err(error) = corpus.save(&cached) {
                lab.notice(format!(
                    "The tokens were not cached, so the next run reads the text again: {error}"
                ));
            }
        }
        Ok(corpus)
    }

    fn tokenise(&self, lab: &Lab) -> embed_core::Result<Corpus> {
        let mut reader = CorpusReader::new(&self.settings, lab.cache_folder())?;
        if let Text::Generated(settings) = &self.text {
            let language = synthetic::Language::new(settings);
            reader.add(Path::new(synthetic::CORPUS), &mut lab.cancellable(language.text()))?;
        }
        for source in self.sources() {
            for file in files::files_under(&source.path)? {
                files::for_each_member(&file, &mut |name, bytes| {
                    reader.add(name, &mut lab.cancellable(bytes))
                })?;
            }
        }
        Ok(reader.finish())
    }
}

impl Library {
    pub fn corpus(&mut self, keys: &Keys) -> Result<CorpusPlan> {
        let source = &keys.corpus.source;
        let (mut keys, mut default_benchmarks) = (keys.clone(), catalogue::ENGLISH);
        for set in source.iter().filter_map(|name| catalogue::find(&name.0)) {
            let Role::Corpus { benchmarks, first_tokens, label_columns } = set.role else {
                return Err(source.error(format!("`{}` is a benchmark, not a corpus", set.name)));
            };
            if source.len() > 1
                && (first_tokens.is_some() || matches!(set.supply, Supply::Generated))
            {
                return Err(
                    source.error(format!("`{}` cannot be joined with other text", set.name))
                );
            }
            default_benchmarks = benchmarks;
            if let Some(most) = first_tokens {
                let max_tokens = keys.corpus.max_tokens.given().map_or(most, |own| own.min(most));
                keys = keys.with(&keys.corpus.max_tokens, max_tokens);
            }
            if keys.corpus.label_columns.is_empty() && !label_columns.is_empty() {
                keys = keys.with(&keys.corpus.label_columns, label_columns.to_vec());
            }
        }
        if source.is_empty() {
            return Err(source.error("corpus.source names no text"));
        }
        let text = if keys.is_generated() {
            Text::Generated(keys.language())
        } else {
            Text::Files(self.sources_of(&source.setting)?)
        };
        let id = blake3::hash(self.fingerprint(&keys, Stage::Text)?.as_bytes()).to_string();
        Ok(CorpusPlan { text, settings: keys.text_settings(), id, default_benchmarks })
    }
}
