//! Text, tokenised once into a stream of ids that lives on disk.

mod cache;
pub mod formats;
mod labels;
mod lookup;
mod phrases;
mod reader;
mod repetition;
mod scanner;
mod stream;

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{BitArray, Error, Layout, Result, TextRules, Tokenizer, Vocabulary, Words, files};
pub use labels::Labels;
pub use phrases::{PhraseScore, PhraseSettings};
pub use reader::{CorpusReader, Reading};
pub(crate) use stream::{BLOCK_IDS, BOUNDARY, Stream};

/// What a window never crosses, and what ends a document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Boundary {
    #[default]
    Line,
    /// For hard-wrapped text.
    BlankLine,
}

/// How a corpus is read. What queries need of it is in [`Corpus::rules`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextSettings {
    pub layout: Layout,
    pub tokenizer: Tokenizer,
    pub lowercase: bool,
    pub boundary: Boundary,
    /// Reading stops after this many tokens.
    pub max_tokens: Option<u64>,
    /// A record is one document, whatever line breaks it has. One with labels always is.
    pub whole_records: bool,
    pub phrases: PhraseSettings,
}

impl TextSettings {
    pub fn has_labels(&self) -> bool {
        !self.layout.label_fields.is_empty()
    }
}

/// Memory follows the number of distinct words; the ids are in a nameless temporary file.
#[derive(Debug)]
pub struct Corpus {
    repetition: std::sync::OnceLock<f64>,
    words: Words,
    counts: Vec<u64>,
    pub(crate) stream: Stream,
    /// Empty without label fields.
    labels: Labels,
    /// For each line, whether it is a document. Empty where documents are not lines.
    filled_lines: BitArray,
    settings: TextSettings,
    rules: TextRules,
    reading: Reading,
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
        reader.finish()
    }

    pub fn from_reader(
        text: &mut dyn Read,
        settings: &TextSettings,
        scratch: &Path,
    ) -> Result<Self> {
        let mut reader = CorpusReader::new(settings, scratch)?;
        reader.add(Path::new("the text"), text)?;
        reader.finish()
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
        ids.par_sort_unstable_by(|&a, &b| {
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
        let mut hasher = blake3::Hasher::new();
        hasher.update(&cache::joined(&self.words)).update(&cache::joined(&self.labels.names));
        hasher.update(bytemuck::cast_slice(&self.labels.ids));
        hasher.update(bytemuck::cast_slice(&self.labels.ends));
        for ids in self.stream.in_parts() {
            hasher.update(bytemuck::cast_slice(&ids?));
        }
        Ok(hasher.finalize())
    }

    /// Every distinct word, indexed by the ids of the stream.
    pub fn words(&self) -> &Words {
        &self.words
    }

    /// The count of each of [`Self::words`].
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    pub fn rules(&self) -> &TextRules {
        &self.rules
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// Without label fields, each document is labelled with the number of its line or paragraph.
    pub fn labels(&self) -> Cow<'_, Labels> {
        if self.settings.has_labels() {
            return Cow::Borrowed(&self.labels);
        }
        let numbers = (1..).filter(|number| self.filled_lines.get(number - 1) != Some(false));
        Cow::Owned(Labels::numbered(numbers.take(self.stream.n_documents())))
    }

    /// Writes the words as the trainer sees them, with a line for each document.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        const IDS_PER_TASK: usize = 1 << 16;
        let spell = |(before, ids): (u32, &[u32])| {
            let (mut text, mut is_open) = (Vec::new(), before != BOUNDARY);
            for &id in ids {
                if id == BOUNDARY {
                    text.push(b'\n');
                } else {
                    text.extend(is_open.then_some(b' '));
                    text.extend_from_slice(self.words.get(id as usize));
                }
                is_open = id != BOUNDARY;
            }
            text
        };
        let mut last = BOUNDARY;
        for ids in self.stream.in_parts() {
            let ids = ids.map_err(io::Error::other)?;
            let tasks = ids
                .chunks(IDS_PER_TASK)
                .map(|ids| (std::mem::replace(&mut last, ids[ids.len() - 1]), ids));
            let texts: Vec<Vec<u8>> = Vec::from_iter(tasks).into_par_iter().map(spell).collect();
            texts.iter().try_for_each(|text| out.write_all(text))?;
        }
        out.write_all(if last == BOUNDARY { b"" } else { b"\n" })
    }

    /// The number of distinct labels, without making them.
    pub fn n_labels(&self) -> usize {
        if self.settings.has_labels() { self.labels.names.len() } else { self.stream.n_documents() }
    }

    /// The words of a document, from 0, joined by spaces.
    pub fn document(&self, document: usize) -> Result<Vec<u8>> {
        Ok(bstr::join(
            " ",
            self.stream.document(document)?.into_iter().map(|id| self.words.get(id as usize)),
        ))
    }
}
