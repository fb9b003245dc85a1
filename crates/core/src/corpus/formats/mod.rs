//! From the bytes of a file to its records: texts, perhaps with labels. A new format is a
//! [`Format`], and a file here that implements [`Records`].

mod columns;
pub mod conllu;
mod json;
mod table;
pub mod wiki;

use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::files::{Compression, Encoding, Input};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// By the extension, or else by the first line.
    #[default]
    Auto,
    Text,
    Jsonl,
    Csv,
    Tsv,
    Conllu,
    Wikiextractor,
}

/// Where the text is in a file. None of it reaches a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub format: Format,
    pub encoding: Encoding,
    /// A JSON key, a heading, or the number of a column from 1.
    pub field: String,
    /// The same of each document's labels.
    pub label_fields: Vec<String>,
}

impl Layout {
    /// As a field, these two also find a column that evidently has their role.
    pub const TEXT: &str = "text";
    pub const LABEL: &str = "label";
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            format: Format::Auto,
            encoding: Encoding::Utf8,
            field: Self::TEXT.into(),
            label_fields: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Record {
    pub labels: Vec<Vec<u8>>,
    /// It may have line breaks.
    pub text: Vec<u8>,
}

impl Record {
    fn add_label(&mut self, label: &[u8]) {
        // Labels are stored a line each.
        let words: Vec<&[u8]> = label.fields_with(|c| c.is_ascii_whitespace()).collect();
        let label = words.join(&b' ');
        if !label.is_empty() {
            let composed = label.to_str().map(|label| label.nfc().collect::<String>().into());
            self.labels.push(composed.unwrap_or(label));
        }
    }
}

pub(crate) trait Records {
    /// Fills an empty `record` with the next one; false at the end.
    fn next(&mut self, input: &mut Input, record: &mut Record) -> Result<bool>;
}

impl Format {
    pub fn of_name(name: &Path) -> Option<Self> {
        let name =
            if Compression::of_name(name).is_some() { &name.with_extension("") } else { name };
        match name.extension()?.to_ascii_lowercase().to_str()? {
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "conllu" => Some(Self::Conllu),
            _ => None,
        }
    }

    fn of_start(name: &Path, start: &[u8]) -> Self {
        let start = start.trim_ascii_start();
        let is_json_name =
            name.to_string_lossy().to_lowercase().split('.').skip(1).any(|end| end == "json");
        if start.starts_with(b"<doc ") || wiki::is_json_start(start) {
            Self::Wikiextractor
        } else if json::is_start(start) || (is_json_name && start.starts_with(b"[")) {
            Self::Jsonl
        } else if conllu::is_start(start) {
            Self::Conllu
        } else if table::starts_with_header(start) {
            Self::Csv
        } else {
            Self::Text
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Auto | Self::Text => "plain text",
            Self::Jsonl => "JSON lines",
            Self::Csv => "CSV",
            Self::Tsv => "TSV",
            Self::Conllu => "CoNLL-U",
            Self::Wikiextractor => "WikiExtractor output",
        }
    }
}

impl Layout {
    /// The file's format, and its records unless it is plain text.
    pub(crate) fn open(&self, input: &mut Input) -> Result<(Format, Option<Box<dyn Records>>)> {
        input.read_more()?;
        let mut format = self.format;
        if format == Format::Auto {
            format = Format::of_name(input.name)
                .unwrap_or_else(|| Format::of_start(input.name, input.ahead()));
            if format == Format::Text && *self != self.without_fields() {
                format = Format::Tsv;
            }
        }
        let has_fields = !matches!(format, Format::Text | Format::Conllu);
        if !has_fields && *self != self.without_fields() {
            return Err(Error::in_file(
                input.name,
                format!("{} has no fields to choose", format.title()),
            ));
        }
        let records: Box<dyn Records> = match format {
            Format::Auto | Format::Text => return Ok((format, None)),
            Format::Jsonl => Box::new(json::JsonLines(self.clone())),
            Format::Csv | Format::Tsv => Box::new(table::Table::new(input, format, self)?),
            Format::Conllu => Box::new(conllu::Sentences),
            Format::Wikiextractor => Box::new(wiki::Articles::new(input, self)),
        };
        Ok((format, Some(records)))
    }

    fn without_fields(&self) -> Self {
        Self { format: self.format, encoding: self.encoding, ..Self::default() }
    }

    /// All records of a file. Those of plain text are its lines that are not blank.
    pub fn read(&self, name: &Path, bytes: &mut dyn Read) -> Result<Vec<Record>> {
        let read = |text: &mut dyn Read| {
            let (mut input, mut all) = (Input::new(name, text), Vec::new());
            let mut records = self.open(&mut input)?.1.unwrap_or(Box::new(Lines));
            let mut record = Record::default();
            while records.next(&mut input, &mut record)? {
                all.push(std::mem::take(&mut record));
            }
            Ok(all)
        };
        Ok(self.encoding.read(name, bytes, read)?.0)
    }
}

struct Lines;

impl Records for Lines {
    fn next(&mut self, input: &mut Input, record: &mut Record) -> Result<bool> {
        while let Some((_, line)) = input.next_line()? {
            if !line.trim_ascii().is_empty() {
                record.text.extend(line);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
