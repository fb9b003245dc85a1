//! The labels of documents: from columns of tab-separated lines, or else the documents' numbers.

use std::io::Read;
use std::path::Path;

use super::labelled::for_each_labelled;
use super::reader::Reader;
use super::tokenizer::is_separator;
use crate::{Result, Words};

#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub(super) names: Words,
    /// The labels of all documents in a row, and where each document's labels end.
    pub(super) ids: Vec<u32>,
    pub(super) ends: Vec<u64>,
}

impl Labels {
    /// Each document has its number, from 1, as its label.
    pub(super) fn numbered(n_documents: usize) -> Self {
        Self {
            names: (1..=n_documents).map(|number| number.to_string()).collect(),
            ids: (0..n_documents as u32).collect(),
            ends: (1..=n_documents as u64).collect(),
        }
    }

    pub fn names(&self) -> &Words {
        &self.names
    }

    /// Indices into [`Self::names`].
    pub fn of(&self, document: usize) -> &[u32] {
        let end = |document: usize| self.ends[document] as usize;
        &self.ids[document.checked_sub(1).map_or(0, end)..end(document)]
    }

    pub fn n_documents(&self) -> usize {
        self.ends.len()
    }

    /// Drops the documents that `max_tokens` cut off, and the labels that only they had.
    pub(super) fn truncate(&mut self, n_documents: usize) {
        self.ends.truncate(n_documents);
        self.ids.truncate(self.ends.last().map_or(0, |&end| end as usize));
        self.names = self
            .names
            .iter()
            .take(self.ids.iter().max().map_or(0, |&last| last as usize + 1))
            .collect();
    }

    /// Keeps the labels of each line, and gives `reader` its text.
    pub(super) fn read(
        &mut self,
        name: &Path,
        bytes: &mut dyn Read,
        columns: &[usize],
        reader: &mut Reader,
    ) -> Result<()> {
        let mut texts = Vec::new();
        for_each_labelled(name, bytes, columns, |labels, text| {
            if !text.iter().all(|&byte| is_separator(byte)) {
                self.ids.extend(labels.iter().map(|label| self.names.insert(label) as u32));
                self.ends.push(self.ids.len() as u64);
                texts.extend_from_slice(text);
                texts.extend(b"\n\n");
            }
            if texts.len() > 1 << 20 {
                reader.read(name, &mut &std::mem::take(&mut texts)[..])?;
            }
            Ok(())
        })?;
        reader.read(name, &mut &texts[..])
    }

    /// Whether these are sound labels for that many documents.
    pub(super) fn fit(&self, n_documents: usize) -> bool {
        self.ends.len() == n_documents
            && self.ends.is_sorted()
            && self.ends.last().map_or(0, |&end| end) == self.ids.len() as u64
            && self.ids.iter().all(|&id| (id as usize) < self.names.len())
    }
}
