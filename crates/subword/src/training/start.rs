//! The model before its first update: seeded, or grown from a supplied one. Of a supplied model
//! only the rows that the new text touches are copied.

use std::sync::Arc;

use embed_core::random::Key;
use embed_core::{LockFactor, Table, TextRules, Vocabulary, Words};
use rayon::prelude::*;

use super::ModelSettings;
use super::layout::Layout;
use crate::documents::Documents;
use crate::matrix::{Matrix, Rest};
use crate::model::{BucketRows, Inputs, ZERO_ROW, bucket_start, check_finite};
use crate::{Error, Model, Origin, Result};

impl ModelSettings {
    /// Refuses settings that cannot train, or that contradict the starting model.
    pub fn check(&self) -> Result<()> {
        if self.train.loss.has_negatives() && self.train.negatives == 0 {
            return Err(Error::NoNegatives);
        }
        self.train.check()?;
        if self.precision == super::Precision::Half && !self.allows_half_rows() {
            return Err(Error::HalfRowsWouldMove);
        }
        let locks_outputs = self.locks.outputs != LockFactor::FREE;
        let Some(init) = &self.init else {
            if locks_outputs || self.locks.pretrained != LockFactor::FREE {
                return Err(Error::NoStartToLock);
            }
            return Ok(());
        };
        if init.dim() != self.dim {
            return Err(Error::StartDimension { ours: self.dim, theirs: init.dim() });
        }
        if let Some(theirs) =
            init.trainable_segmenter().filter(|&theirs| Some(theirs) != self.units().as_ref())
        {
            return Err(Error::StartNgrams { theirs: format!("{theirs:?}") });
        }
        if self.units().is_some() && self.word_row != init.has_word_rows() {
            return Err(Error::StartWordRows);
        }
        if locks_outputs && (init.output_rows.is_empty() || !self.train.loss.has_negatives()) {
            return Err(Error::NoOutputsToLock);
        }
        Ok(())
    }
}

pub(super) struct Start {
    pub model: Model,
    pub output_locks: Vec<LockFactor>,
    /// Whether the starting model supplied every kind of output row that the loss needs.
    pub has_outputs: bool,
}

impl Start {
    pub fn new(
        vocabulary: &Vocabulary,
        labels: &Words,
        layout: &Layout,
        settings: &ModelSettings,
        n_tokens: u64,
        rules: Option<&TextRules>,
    ) -> Result<Self> {
        let train = &settings.train;
        let (n_word_rows, n_node_rows) = train.loss.output_rows(vocabulary.len());
        let seed = settings
            .init
            .as_ref()
            .filter(|init| init.segmenter().is_some())
            .map_or(train.seed, |init| init.inputs.seed);
        let model = Model {
            words: vocabulary.words().clone(),
            counts: vocabulary.counts().to_vec(),
            inputs: Inputs {
                segmenter: settings.segmenter.clone(),
                seed,
                matrix: Arc::new(
                    seeded_table(vocabulary.words(), labels, layout, seed, settings)?.into(),
                ),
            },
            word_rows: layout.word_rows.clone(),
            bucket_rows: BucketRows { listed: layout.bucket_rows.clone(), rest_from: None },
            output: Arc::new(
                Table::zeros(train.output_rows(vocabulary.len()), settings.dim)?.into(),
            ),
            output_rows: (0..n_word_rows as u32).collect(),
            node_rows: n_word_rows as u32..(n_word_rows + n_node_rows) as u32,
            origin: Some(Origin {
                architecture: train.architecture,
                loss: train.loss,
                window: train.window,
                negatives: if train.loss.has_negatives() { train.negatives } else { 0 },
                epochs: train.epochs,
                min_count: settings.min_count,
                subsample: train.subsample,
                tokens: n_tokens,
                position_weights: train.has_positions(),
                foreign_loss: None,
            }),
            documents: train.architecture.has_documents().then(|| Documents {
                text_of_method_1: None,
                train: train.clone(),
                trained: (0..).zip(vocabulary.counts().iter().copied()).collect(),
                labels: labels.iter().map(ToString::to_string).collect(),
                label_rows: layout.label_rows.clone(),
            }),
            rules: rules.cloned(),
            is_supervised: false,
            file: Default::default(),
        };
        let mut start = Self { model, output_locks: Vec::new(), has_outputs: false };
        if let Some(init) = &settings.init {
            let supplied: Vec<Option<usize>> =
                vocabulary.words().iter().map(|word| init.words.id(word)).collect();
            start.copy_outputs(init, &supplied, settings.locks.outputs);
            let words = if init.segmenter().is_none() && settings.segmenter.is_some() {
                Arc::new(with_subwords(init, &start.model.inputs)?)
            } else {
                init.clone()
            };
            start.copy_inputs(&words, &supplied);
            super::own_tables(&mut start.model)
                .into_iter()
                .try_for_each(|rows| check_finite(rows))?;
            start.add_the_rest(init, &words, &supplied);
        }
        Ok(start)
    }

    fn copy_inputs(&mut self, init: &Model, supplied: &[Option<usize>]) {
        let Model { word_rows, bucket_rows, .. } = &self.model;
        let of_words = word_rows
            .iter()
            .zip(supplied)
            .filter_map(|(&row, id)| Some((row, init.own_row((*id)?)?)));
        let of_buckets = bucket_rows
            .listed
            .iter()
            .filter_map(|(&bucket, &row)| Some((row, init.bucket_rows.get(bucket)?)));
        let pairs: Vec<(u32, u32)> = of_words.chain(of_buckets).collect();
        let [input, _] = super::own_tables(&mut self.model);
        copy_rows(&init.inputs.matrix, input, pairs);
    }

    /// A tree follows the counts of its text, so its nodes carry over only to the same counts.
    fn copy_outputs(&mut self, init: &Model, supplied: &[Option<usize>], factor: LockFactor) {
        let Model { output_rows, node_rows, counts, .. } = &self.model;
        let row_of = |id: &Option<usize>| {
            init.output_rows.get((*id)?).copied().filter(|&row| {
                row != ZERO_ROW && init.output.row(row).iter().any(|&value| value != 0.0)
            })
        };
        let mut pairs: Vec<(u32, u32)> = output_rows
            .iter()
            .zip(supplied)
            .filter_map(|(&row, id)| Some((row, row_of(id)?)))
            .collect();
        if factor != LockFactor::FREE {
            self.output_locks =
                supplied.iter().map(|id| row_of(id).map_or(LockFactor::FREE, |_| factor)).collect();
        }
        let same_tree = !init.node_rows.is_empty()
            && init.documents.as_ref().is_none_or(|documents| {
                documents.trained.iter().copied().eq((0..).zip(counts.iter().copied()))
            })
            && init.counts == *counts
            && (0..).zip(supplied).all(|(rank, &id)| id == Some(rank));
        self.has_outputs =
            (output_rows.is_empty() || !pairs.is_empty()) && (node_rows.is_empty() || same_tree);
        pairs.extend(node_rows.clone().zip(init.node_rows.clone()).filter(|_| same_tree));
        let [_, output] = super::own_tables(&mut self.model);
        copy_rows(&init.output, output, pairs);
    }

    /// Puts the supplied words first, and points at the supplied model for all that is not trained.
    fn add_the_rest(&mut self, init: &Model, inputs: &Model, supplied: &[Option<usize>]) {
        let model = &mut self.model;
        let [n_inputs, n_outputs] =
            [&model.inputs.matrix, &model.output].map(|matrix| matrix.own.n_rows() as u32);
        let mut words = init.words.clone();
        let ids: Vec<usize> = model.words.iter().map(|word| words.insert(word)).collect();
        let merged = |inherited: &[u32], offset: u32, trained: &[u32]| {
            let mut rows: Vec<u32> =
                inherited.iter().map(|row| row.saturating_add(offset)).collect();
            rows.resize(
                if inherited.is_empty() && trained.is_empty() { 0 } else { words.len() },
                ZERO_ROW,
            );
            ids.iter().zip(trained).for_each(|(&id, &row)| rows[id] = row);
            rows
        };
        model.word_rows = merged(&inputs.word_rows, n_inputs, &model.word_rows);
        model.output_rows = merged(&init.output_rows, n_outputs, &model.output_rows);
        for (&bucket, &row) in &inputs.bucket_rows.listed {
            model.bucket_rows.listed.entry(bucket).or_insert(row + n_inputs);
        }
        model.bucket_rows.rest_from = inputs.bucket_rows.rest_from.map(|row| row + n_inputs);

        let mut counts = init.counts.clone();
        counts.resize(words.len(), 0);
        ids.iter().zip(&model.counts).for_each(|(&id, &count)| counts[id] = counts[id].max(count));
        // The saved nodes must belong to the tree of saved counts, which document models keep apart.
        if let Some(documents) = &mut model.documents {
            documents.trained.iter_mut().zip(&ids).for_each(|(trained, &id)| trained.0 = id as u32);
        } else if counts != model.counts || !(0..).zip(supplied).all(|(rank, &id)| id == Some(rank))
        {
            model.node_rows = 0..0;
        }
        (model.words, model.counts) = (words, counts);
        for (ours, theirs) in
            [(&mut model.inputs.matrix, &inputs.inputs.matrix), (&mut model.output, &init.output)]
        {
            Arc::get_mut(ours).expect("not shared yet").rest = Rest::Inherited(theirs.clone());
        }
    }
}

/// Each pair is a row of `to` and the row of `from` that it takes.
fn copy_rows(from: &Matrix, to: &mut Table, pairs: Vec<(u32, u32)>) {
    for (row, source) in pairs {
        bytemuck::cast_slice_mut(to.row_mut(row as usize)).copy_from_slice(&from.row_bytes(source));
    }
}

/// Plain vectors as a subword model: each own row makes up for the seeded buckets beside it, so
/// that the mean is the supplied vector.
fn with_subwords(plain: &Model, like: &Inputs) -> Result<Model> {
    let mut table = plain.vectors()?;
    table.par_rows_mut().enumerate().for_each(|(id, row)| {
        let buckets = like.buckets(plain.words.get(id));
        let mut seeded = vec![0.0; row.len()];
        buckets.iter().for_each(|&bucket| like.add_bucket(bucket, None, &mut seeded));
        row.iter_mut()
            .zip(seeded)
            .for_each(|(value, seeded)| *value = *value * (buckets.len() + 1) as f32 - seeded);
    });
    Ok(Model::of_rows(plain.words.clone(), table.into())?)
}

/// Each row starts at the mean of the seeded starts of the words and buckets that share it.
fn seeded_table(
    words: &Words,
    labels: &Words,
    layout: &Layout,
    bucket_seed: u64,
    settings: &ModelSettings,
) -> Result<Table> {
    let word_key = Key::new(settings.train.seed, "word");
    let of_words = layout
        .word_rows
        .iter()
        .zip(words.iter())
        .filter(|(row, _)| **row != ZERO_ROW)
        .map(|(&row, word)| (row, word_key.with_bytes(word)));
    let of_buckets =
        layout.bucket_rows.iter().map(|(&bucket, &row)| (row, bucket_start(bucket_seed, bucket)));
    let label_key = Key::new(settings.train.seed, "label");
    let of_labels = layout
        .label_rows
        .iter()
        .zip(labels.iter())
        .map(|(&row, label)| (row, label_key.with_bytes(label)));
    let mut starts: Vec<(u32, Key)> = of_words.chain(of_buckets).chain(of_labels).collect();
    starts.par_sort_unstable_by_key(|&(row, key)| (row, key.bits()));
    let members: Vec<_> = starts.chunk_by(|a, b| a.0 == b.0).collect();
    let mut table = Table::zeros(layout.inputs.n_rows(), settings.dim)?;
    table.par_rows_mut().zip(members).for_each(|(row, members)| {
        members.iter().for_each(|(_, key)| key.add_start(row));
        row.iter_mut().for_each(|sum| *sum /= members.len() as f32);
    });
    Ok(table)
}
