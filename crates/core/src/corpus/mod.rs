//! Text, tokenised once into a stream of ids that lives on disk.

mod reader;
mod tokenizer;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Vocabulary, Words, files};
use reader::Reader;
pub use tokenizer::Tokenizer;

/// Stands in the stream wherever windows must stop.
pub(crate) const BOUNDARY: u32 = u32::MAX;

/// What a window never crosses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Boundary {
    #[default]
    Line,
    /// For hard-wrapped text.
    BlankLine,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextSettings {
    pub tokenizer: Tokenizer,
    pub lowercase: bool,
    pub boundary: Boundary,
    /// Reading stops after this many tokens.
    pub max_tokens: Option<u64>,
}

/// Memory follows the number of distinct words; the ids are in a nameless temporary file.
#[derive(Debug)]
pub struct Corpus {
    words: Words,
    counts: Vec<u64>,
    stream: Mutex<File>,
    /// Tokens and boundaries in the stream.
    len: u64,
}

impl Corpus {
    /// Reads files and folders, plain or compressed. The ids take four bytes a token in `scratch`.
    pub fn read(
        sources: &[impl AsRef<Path>],
        settings: &TextSettings,
        scratch: &Path,
    ) -> Result<Self> {
        let mut reader = Reader::new(settings, scratch)?;
        for source in sources {
            for file in files::files_under(source.as_ref())? {
                files::for_each_member(&file, &mut |name, bytes| reader.read(name, bytes))?;
            }
        }
        Ok(reader.finish())
    }

    pub fn from_reader(
        text: &mut dyn Read,
        settings: &TextSettings,
        scratch: &Path,
    ) -> Result<Self> {
        let mut reader = Reader::new(settings, scratch)?;
        reader.read(Path::new("the text"), text)?;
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

    pub(crate) fn stream_len(&self) -> u64 {
        self.len
    }

    pub(crate) fn read_ids(&self, positions: Range<u64>) -> Result<Vec<u32>> {
        let mut ids = vec![0; (positions.end - positions.start) as usize];
        let mut stream = self.stream.lock().expect("no reader panics");
        stream
            .seek(SeekFrom::Start(positions.start * 4))
            .and_then(|_| stream.read_exact(bytemuck::cast_slice_mut(&mut ids)))
            .map_err(Error::io(Path::new("the temporary file of token ids")))?;
        Ok(ids)
    }
}
