//! Makes a corpus of files in any format.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::formats::{Format, Record, Records};
use super::scanner::Scanner;
use super::{Boundary, Corpus, Labels, TextSettings};
use crate::files::{Input, StrayBytes};
use crate::text::is_separator;
use crate::{Result, TextRules};

/// What a corpus was read from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub n_files: usize,
    pub formats: Vec<Format>,
    /// Of all files together.
    pub stray: Option<StrayBytes>,
}

/// Takes texts that the caller opens, one after another.
pub struct CorpusReader<'a> {
    settings: &'a TextSettings,
    scratch: PathBuf,
    scanner: Scanner<'a>,
    labels: Labels,
    reading: Reading,
}

impl<'a> CorpusReader<'a> {
    pub fn new(settings: &'a TextSettings, scratch: &Path) -> Result<Self> {
        Ok(Self {
            settings,
            scratch: scratch.to_owned(),
            scanner: Scanner::new(settings, scratch)?,
            labels: Labels::default(),
            reading: Reading::default(),
        })
    }

    pub fn add(&mut self, name: &Path, bytes: &mut dyn Read) -> Result<()> {
        if self.scanner.is_full() {
            return Ok(());
        }
        let layout = &self.settings.layout;
        let (format, stray) = layout.encoding.read(name, bytes, |text| {
            let mut input = Input::new(name, text);
            let (format, records) = layout.open(&mut input)?;
            match records {
                Some(mut records) => self.add_records(&mut input, &mut *records)?,
                None => self.scanner.read(name, &mut input.rest())?,
            }
            Ok(format)
        })?;
        let reading = &mut self.reading;
        reading.n_files += 1;
        if !reading.formats.contains(&format) {
            reading.formats.push(format);
        }
        match (&mut reading.stray, stray) {
            (Some(all), Some(more)) => all.count += more.count,
            (all @ None, first) => *all = first,
            (Some(_), None) => {}
        }
        Ok(())
    }

    /// Gives the scanner the plain text that the records stand for. It scans one part while the next is read.
    fn add_records(&mut self, input: &mut Input, records: &mut dyn Records) -> Result<()> {
        let (Self { settings, scanner, labels, .. }, name) = (self, input.name);
        let mut plain = next_part(input, records, settings, labels)?;
        while !plain.is_empty() && !scanner.is_full() {
            let mut scanned = Ok(());
            let next = rayon::in_place_scope(|scope| {
                scope.spawn(|_| scanned = scanner.read(name, &mut &plain[..]));
                next_part(input, records, settings, labels)
            });
            scanned?;
            if !scanner.is_full() {
                plain = next?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Corpus> {
        let Self { settings, scratch, scanner, mut labels, reading } = self;
        let stream = scanner.store.stream.finish();
        labels.truncate(stream.n_documents());
        let mut corpus = Corpus {
            repetition: Default::default(),
            words: scanner.known.words,
            counts: scanner.store.counts,
            filled_lines: scanner.filled_lines,
            stream,
            labels,
            settings: settings.clone(),
            rules: TextRules::new(settings.tokenizer, settings.lowercase),
            reading,
        };
        for _ in 0..settings.phrases.passes {
            corpus.join_phrases(&scratch)?;
        }
        Ok(corpus)
    }
}

/// The plain text of the next records, whose labels are added to `labels`. Empty at the end.
fn next_part(
    input: &mut Input,
    records: &mut dyn Records,
    settings: &TextSettings,
    labels: &mut Labels,
) -> Result<Vec<u8>> {
    const PART_BYTES: usize = 1 << 17;
    let end: &[u8] = match settings.boundary {
        Boundary::Line => b"\n",
        Boundary::BlankLine => b"\n\n",
    };
    let (mut record, mut plain) = (Record::default(), Vec::new());
    while plain.len() < PART_BYTES && records.next(input, &mut record)? {
        if settings.has_labels() && !record.text.iter().all(|&byte| is_separator(byte)) {
            labels.push(&record.labels);
        }
        if settings.has_labels() || settings.whole_records {
            let unbroken = |byte: u8| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte };
            record.text.iter_mut().for_each(|byte| *byte = unbroken(*byte));
        }
        plain.append(&mut record.text);
        plain.extend(end);
        record.labels.clear();
    }
    Ok(plain)
}
