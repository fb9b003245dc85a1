//! The text that a config names, and its tokens from the cache or from the files.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use embed_core::CorpusReader;
use subword::{Corpus, TextSettings};

use super::{Library, Source, cache};
use crate::build_info::TRAINER_CODE;
use crate::catalogue::{self, Role, Supply, synthetic};
use crate::config::{Keys, Stage};
use crate::{Lab, Result};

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
    /// After a named corpus has added its own.
    pub label_columns: Vec<usize>,
    pub default_benchmarks: &'static [&'static str],
}

impl CorpusPlan {
    pub fn sources(&self) -> &[Arc<Source>] {
        match &self.text {
            Text::Generated(_) => &[],
            Text::Files(sources) => sources,
        }
    }

    /// Equal for equal content, whatever the settings.
    pub fn content(&self) -> String {
        match &self.text {
            Text::Generated(settings) => format!("{settings:?}"),
            Text::Files(sources) => sources.iter().map(|source| source.hash.as_str()).collect(),
        }
    }

    pub fn read(&self, lab: &Lab) -> Result<Corpus> {
        let folder = lab.cache_folder();
        let whole = if self.settings.whole_records { "-documents" } else { "" };
        let cached =
            folder.join(format!("{}{whole}-{TRAINER_CODE}.{}", &self.id[..32], cache::TOKENS));
        if let Ok(corpus) = Corpus::open(&cached, &self.settings, folder) {
            cache::mark_used(&cached);
            return Ok(corpus);
        }
        let corpus = self.tokenise(lab);
        // These explain any other error too.
        lab.check_cancelled()?;
        self.sources().iter().try_for_each(|source| source.check_unchanged())?;
        let corpus = corpus?;
        if let Text::Files(_) = self.text {
            cache::make_room(folder)?;
            if let Err(error) = corpus.save(&cached) {
                lab.notice(format!(
                    "The tokens were not cached, so the next run reads the text again: {error}"
                ));
            }
        }
        Ok(corpus)
    }

    fn tokenise(&self, lab: &Lab) -> Result<Corpus> {
        let blamed = |error: embed_core::Error| match &error {
            embed_core::Error::Io { path, .. } if path == lab.cache_folder() => {
                cache::unusable(error)
            }
            _ => error.into(),
        };
        let mut reader = CorpusReader::new(&self.settings, lab.cache_folder()).map_err(blamed)?;
        let mut add = |name: &Path, bytes: &mut dyn Read| {
            reader.add(name, &mut lab.cancellable(bytes)).map_err(blamed)
        };
        if let Text::Generated(settings) = &self.text {
            add(Path::new(synthetic::CORPUS), &mut synthetic::Language::new(settings).text())?;
        }
        self.sources().iter().try_for_each(|source| source.for_each_file(&mut add))?;
        reader.finish().map_err(blamed)
    }
}

impl Library {
    pub fn corpus(&mut self, keys: &Keys) -> Result<CorpusPlan> {
        let source = &keys.corpus.source;
        let (mut keys, mut default_benchmarks) = (keys.clone(), catalogue::ENGLISH);
        for set in source.iter().filter_map(|name| catalogue::find(&name.0)) {
            let Role::Corpus { benchmarks, start_of, label_columns } = set.role else {
                return Err(source.error(format!("`{}` is a benchmark, not a corpus", set.name)));
            };
            if source.len() > 1 && (start_of.is_some() || matches!(set.supply, Supply::Generated)) {
                return Err(
                    source.error(format!("`{}` cannot be joined with other text", set.name))
                );
            }
            default_benchmarks = benchmarks;
            // Also where the set has its own file, so that both give the same bytes.
            if let Some((_, most)) = start_of {
                let max_tokens = keys.corpus.max_tokens.given().map_or(most, |own| own.min(most));
                keys = keys.with(&keys.corpus.max_tokens, max_tokens);
            }
            if keys.corpus.label_columns.is_empty()
                && keys.corpus.label_fields.is_empty()
                && !label_columns.is_empty()
            {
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
        let label_columns = keys.corpus.label_columns.to_vec();
        Ok(CorpusPlan {
            text,
            settings: keys.text_settings()?,
            id,
            label_columns,
            default_benchmarks,
        })
    }
}
