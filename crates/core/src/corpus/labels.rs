//! The labels of documents: from the fields of their records, or else their numbers.

use crate::Words;

#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub(super) names: Words,
    /// The labels of all documents in a row, and where each document's labels end.
    pub(super) ids: Vec<u32>,
    pub(super) ends: Vec<u64>,
}

impl Labels {
    pub(super) fn numbered(numbers: impl Iterator<Item = usize>) -> Self {
        let names: Words = numbers.map(|number| number.to_string()).collect();
        Self {
            ids: (0..names.len() as u32).collect(),
            ends: (1..=names.len() as u64).collect(),
            names,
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

    /// Adds a document.
    pub(super) fn push(&mut self, labels: &[Vec<u8>]) {
        self.ids.extend(labels.iter().map(|label| self.names.insert(label) as u32));
        self.ends.push(self.ids.len() as u64);
    }

    /// Whether these are sound labels for that many documents.
    pub(super) fn fit(&self, n_documents: usize) -> bool {
        self.ends.len() == n_documents
            && self.ends.is_sorted()
            && self.ends.last().map_or(0, |&end| end) == self.ids.len() as u64
            && self.ids.iter().all(|&id| (id as usize) < self.names.len())
    }
}
