//! From what users lock (words, groups, a pretrained start) to a factor for each row.

use embed_core::{LockFactor, Words};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::ModelSettings;
use crate::Model;
use crate::model::ZERO_ROW;

/// Where several factors meet, the smallest holds. A word's factor holds for its buckets too, so
/// a word locked at 0 keeps its vector.
#[derive(Clone, Debug, PartialEq)]
pub struct Locks {
    /// The words and buckets that the starting model supplies.
    pub pretrained: LockFactor,
    /// The output rows that the starting model supplies.
    pub outputs: LockFactor,
    /// Every word.
    pub words: LockFactor,
    /// Every bucket.
    pub ngrams: LockFactor,
    /// Every document label.
    pub documents: LockFactor,
    /// This many of the most frequent words in the text.
    pub top: (usize, LockFactor),
    /// Words, labels as `label:NAME`, and units of any kind as `ngram:<th`.
    pub listed: Vec<(Vec<u8>, LockFactor)>,
    /// A word's factor holds for its own row alone, so its vector still moves with its buckets.
    pub own_row_only: bool,
    /// Single buckets, as [`crate::Segmenter::bucket`] numbers them.
    pub buckets: Vec<(u32, LockFactor)>,
}

impl Locks {
    /// Marks a document label among the listed words.
    pub const LABEL: &str = "label:";
    /// Marks a unit, whose factor holds for all that shares its bucket.
    pub const UNIT: &str = "ngram:";

    /// The listed words, labels and units that the model lacks, which may be misspelt.
    pub fn unmatched<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = &'a [u8]> {
        let labels: Words =
            model.documents.iter().flat_map(|documents| &documents.labels).collect();
        self.listed.iter().map(|(name, _)| &name[..]).filter(move |name| {
            if let Some(unit) = name.strip_prefix(UNIT) {
                return model
                    .segmenter()
                    .and_then(|units| model.bucket_rows.get(units.bucket(unit)?))
                    .is_none();
            }
            name.strip_prefix(LABEL)
                .map_or(model.words.id(name), |label| labels.id(label))
                .is_none()
        })
    }
}

const LABEL: &[u8] = Locks::LABEL.as_bytes();
const UNIT: &[u8] = Locks::UNIT.as_bytes();

impl Default for Locks {
    fn default() -> Self {
        let free = LockFactor::FREE;
        Self {
            pretrained: free,
            outputs: free,
            words: free,
            ngrams: free,
            documents: free,
            top: (0, LockFactor::FROZEN),
            listed: Vec::new(),
            own_row_only: false,
            buckets: Vec::new(),
        }
    }
}

/// The factor of each trained word.
pub(super) fn of_words(trained: &Words, settings: &ModelSettings) -> Vec<LockFactor> {
    let ModelSettings { locks, init, train, .. } = settings;
    let factor = |(rank, word): (usize, _)| {
        let is_supplied = init.as_ref().is_some_and(|init| init.words.id(word).is_some());
        let others = [
            (is_supplied, locks.pretrained),
            (rank < locks.top.0, locks.top.1),
            (train.architecture.has_documents() && !train.train_words, LockFactor::FROZEN),
        ];
        others
            .into_iter()
            .filter(|(holds, _)| *holds)
            .fold(locks.words, |least, (_, factor)| least.min(factor))
    };
    let mut factors: Vec<LockFactor> = trained.iter().enumerate().map(factor).collect();
    for (id, factor) in
        locks.listed.iter().filter_map(|(word, factor)| Some((trained.id(word)?, *factor)))
    {
        factors[id] = factors[id].min(factor);
    }
    factors
}

pub(super) fn of_labels(labels: &Words, locks: &Locks) -> Vec<LockFactor> {
    let mut factors = vec![locks.documents; labels.len()];
    for (id, factor) in locks
        .listed
        .iter()
        .filter_map(|(name, factor)| Some((labels.id(name.strip_prefix(LABEL)?)?, *factor)))
    {
        factors[id] = factors[id].min(factor);
    }
    factors
}

/// The factor of every row, given each trained word's own row and all its rows.
pub(super) fn of_rows(
    word_factors: &[LockFactor],
    word_rows: &[u32],
    rows: &[Vec<u32>],
    bucket_rows: &HashMap<u32, u32>,
    settings: &ModelSettings,
) -> Vec<LockFactor> {
    let ModelSettings { locks, init, segmenter, .. } = settings;
    let n_own_rows = word_rows.iter().filter(|&&row| row != ZERO_ROW).count();
    let mut factors = vec![LockFactor::FREE; n_own_rows + bucket_rows.len()];
    let mut lock =
        |row: u32, factor: LockFactor| factors[row as usize] = factors[row as usize].min(factor);
    for ((rows, own_row), &factor) in rows.iter().zip(word_rows).zip(word_factors) {
        rows.iter()
            .filter(|row| !locks.own_row_only || *row == own_row)
            .for_each(|&row| lock(row, factor));
    }
    bucket_rows.values().for_each(|&row| lock(row, locks.ngrams));
    let Some(segmenter) = segmenter else { return factors };
    let of_unit = |(name, factor): &(Vec<u8>, LockFactor)| {
        Some((segmenter.bucket(name.strip_prefix(UNIT)?)?, *factor))
    };
    for (bucket, factor) in
        locks.listed.iter().filter_map(of_unit).chain(locks.buckets.iter().copied())
    {
        bucket_rows.get(&bucket).into_iter().for_each(|&row| lock(row, factor));
    }
    if locks.own_row_only {
        return factors;
    }
    // Words that the text lacks share buckets with those that it has, and must hold too.
    let rows_of = |word: &[u8]| {
        segmenter.buckets(word).into_iter().filter_map(|bucket| bucket_rows.get(&bucket).copied())
    };
    for (word, factor) in
        locks.listed.iter().filter(|(word, _)| !word.starts_with(LABEL) && !word.starts_with(UNIT))
    {
        rows_of(word).for_each(|row| lock(row, *factor));
    }
    if let Some(init) = init
        .as_ref()
        .filter(|_| locks.pretrained != LockFactor::FREE || locks.words != LockFactor::FREE)
    {
        bucket_rows
            .iter()
            .filter(|(bucket, _)| init.bucket_rows.get(**bucket).is_some())
            .for_each(|(_, &row)| lock(row, locks.pretrained));
        let used: Vec<u32> = (0..init.words.len())
            .into_par_iter()
            .flat_map_iter(|id| rows_of(init.words.get(id)))
            .collect();
        used.into_iter().for_each(|row| lock(row, locks.pretrained.min(locks.words)));
    }
    factors
}
