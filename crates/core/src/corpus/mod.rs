//! Text, tokenised once into a stream of ids that lives on disk.

mod cache;
mod labelled;
mod labels;
mod reader;
mod stream;
mod tokenizer;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Vocabulary, Words, files};
pub use labelled::for_each_labelled;
pub use labels::Labels;
use reader::Reader;
pub(crate) use stream::{BLOCK_IDS, BOUNDARY, Stream};
pub use tokenizer::Tokenizer;

/// What a window never crosses, and what ends a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Boundary {
    #[default]
    Line,
    /// For hard-wrapped text.
    BlankLine,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextSettings {
    pub tokenizer: Tokenizer,
    pub lowercase: bool,
    pub boundary: Boundary,
    /// Reading stops after this many tokens.
    pub max_tokens: Option<u64>,
    /// If any: lines are tab-separated, with labels in these columns (from 1); see [`for_each_labelled`].
    pub label_columns: Vec<usize>,
}

impl TextSettings {
    /// Calls `emit` with each word that a corpus would find in `text`.
    pub fn for_each_word(&self, text: &[u8], mut emit: impl FnMut(&[u8])) {
        let raw_tokens =
            text.split(|&byte| tokenizer::is_separator(byte)).filter(|raw| !raw.is_empty());
        raw_tokens.for_each(|raw| self.tokenizer.split(raw, self.lowercase, &mut emit));
    }
}

/// Memory follows the number of distinct words; the ids are in a nameless temporary file.
#[derive(Debug)]
pub struct Corpus {
    words: Words,
    counts: Vec<u64>,
    pub(crate) stream: Stream,
    /// Empty without label columns.
    labels: Labels,
    settings: TextSettings,
}

impl Corpus {
    /// Reads files and folders, plain or compressed. The ids take four bytes a token in `scratch`.
    pub fn read(
        sources: &[impl AsRef<Path>],
        settings: &TextSettings,
        scratch: &Path,
    ) -> Result<Self> {
        let (mut reader, mut labels) = (Reader::new(settings, scratch)?, Labels::default());
        for source in sources {
            for file in files::files_under(source.as_ref())? {
                files::for_each_member(&file, &mut |name, bytes| {
                    reader.read_labelled(name, bytes, &mut labels)
                })?;
            }
        }
        Ok(reader.finish(labels))
    }

    pub fn from_reader(
        text: &mut dyn Read,
        settings: &TextSettings,
        scratch: &Path,
    ) -> Result<Self> {
        let (mut reader, mut labels) = (Reader::new(settings, scratch)?, Labels::default());
        reader.read_labelled(Path::new("the text"), text, &mut labels)?;
        Ok(reader.finish(labels))
    }

    pub fn from_text(text: &str, settings: &TextSettings) -> Result<Self> {
        Self::from_reader(&mut text.as_bytes(), settings, &std::env::temp_dir())
    }

    pub fn n_tokens(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The `max_size` most frequent words among those seen at least `min_count` times.
    pub fn vocabulary(&self, min_count: u64, max_size: Option<usize>) -> Result<Vocabulary> {
        self.vocabulary_with(&Words::default(), min_count, max_size)
    }

    /// The same, and beside them every `known` word that occurs at all.
    pub fn vocabulary_with(
        &self,
        known: &Words,
        min_count: u64,
        max_size: Option<usize>,
    ) -> Result<Vocabulary> {
        let is_known = |id: usize| !known.is_empty() && known.id(self.words.get(id)).is_some();
        let mut ids: Vec<usize> = (0..self.words.len())
            .filter(|&id| self.counts[id] > 0 && (self.counts[id] >= min_count || is_known(id)))
            .collect();
        ids.sort_unstable_by(|&a, &b| {
            self.counts[b]
                .cmp(&self.counts[a])
                .then_with(|| self.words.get(a).cmp(self.words.get(b)))
        });
        let mut rank = 0;
        ids.retain(|&id| {
            rank += 1;
            max_size.is_none_or(|most| rank <= most) || is_known(id)
        });
        let problem = match (self.words.len(), ids.len()) {
            (0, _) => "the corpus holds no words; check corpus.source".to_owned(),
            (1, _) => "the corpus repeats one word, and training needs two; check corpus.source"
                .to_owned(),
            (distinct, kept @ (0 | 1)) => format!(
                "vocab.min_count = {min_count} keeps {kept} of the {distinct} distinct words in the corpus, \
                 and training needs two; lower it or give more text"
            ),
            _ => {
                let words = ids.iter().map(|&id| self.words.get(id)).collect();
                return Ok(Vocabulary {
                    words,
                    counts: ids.iter().map(|&id| self.counts[id]).collect(),
                });
            }
        };
        Err(Error::Invalid(problem))
    }

    /// Every distinct word, indexed by the ids of the stream.
    pub(crate) fn words(&self) -> &Words {
        &self.words
    }

    pub fn settings(&self) -> &TextSettings {
        &self.settings
    }

    /// Without label columns, each document is labelled with its number.
    pub fn labels(&self) -> Cow<'_, Labels> {
        if self.settings.label_columns.is_empty() {
            Cow::Owned(Labels::numbered(self.stream.n_documents()))
        } else {
            Cow::Borrowed(&self.labels)
        }
    }

    /// The words of a document, from 0, joined by spaces.
    pub fn document(&self, document: usize) -> Result<Vec<u8>> {
        Ok(bstr::join(
            " ",
            self.stream.document(document)?.into_iter().map(|id| self.words.get(id as usize)),
        ))
    }
}
