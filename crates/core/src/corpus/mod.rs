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

/// Models store these, so a new field needs a default that keeps older models as they were.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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

/// Makes a corpus of texts that the caller opens, one after another.
pub struct CorpusReader<'a> {
    reader: Reader<'a>,
    labels: Labels,
}

impl<'a> CorpusReader<'a> {
    pub fn new(settings: &'a TextSettings, scratch: &Path) -> Result<Self> {
        Ok(Self { reader: Reader::new(settings, scratch)?, labels: Labels::default() })
    }

    pub fn add(&mut self, name: &Path, bytes: &mut dyn Read) -> Result<()> {
        self.reader.read_labelled(name, bytes, &mut self.labels)
    }

    pub fn finish(self) -> Corpus {
        self.reader.finish(self.labels)
    }
}

impl Corpus {
    /// Reads files and folders, plain or compressed. The ids take four bytes a token in `scratch`.
    pub fn read(
        sources: &[impl AsRef<Path>],
        settings: &TextSettings,
        scratch: &Path,
    ) -> Result<Self> {
        let mut reader = CorpusReader::new(settings, scratch)?;
        for source in sources {
            for file in files::files_under(source.as_ref())? {
                files::for_each_member(&file, &mut |name, bytes| reader.add(name, bytes))?;
            }
        }
        Ok(reader.finish())
    }

    pub fn from_reader(
        text: &mut dyn Read,
        settings: &TextSettings,
        scratch: &Path,
    ) -> Result<Self> {
        let mut reader = CorpusReader::new(settings, scratch)?;
        reader.add(Path::new("the text"), text)?;
        Ok(reader.finish())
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
        match (self.words.len(), ids.len()) {
            (0, _) => Err(Error::NoWords),
            (1, _) => Err(Error::OneWord),
            (distinct, kept @ (0 | 1)) => Err(Error::TooFewWords { kept, distinct, min_count }),
            _ => Ok(Vocabulary {
                words: ids.iter().map(|&id| self.words.get(id)).collect(),
                counts: ids.iter().map(|&id| self.counts[id]).collect(),
            }),
        }
    }

    /// Equal for corpora with the same words and labels in the same order. Reads all the ids.
    pub fn fingerprint(&self) -> Result<blake3::Hash> {
        const IDS_AT_ONCE: u64 = 1 << 20;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&cache::joined(&self.words)).update(&cache::joined(&self.labels.names));
        hasher.update(bytemuck::cast_slice(&self.labels.ids));
        hasher.update(bytemuck::cast_slice(&self.labels.ends));
        for start in (0..self.stream.len()).step_by(IDS_AT_ONCE as usize) {
            let ids = self.stream.read(start..self.stream.len().min(start + IDS_AT_ONCE))?;
            hasher.update(bytemuck::cast_slice(&ids));
        }
        Ok(hasher.finalize())
    }

    /// Every distinct word, indexed by the ids of the stream.
    pub fn words(&self) -> &Words {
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

    /// The number of distinct labels, without making them.
    pub fn n_labels(&self) -> usize {
        if self.settings.label_columns.is_empty() {
            self.stream.n_documents()
        } else {
            self.labels.names.len()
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
