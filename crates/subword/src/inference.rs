//! The paragraph vectors of a DBOW or DM model, and inference for new texts.

use embed_core::{Inference, Spellings, Table, TextRules, TrainSettings, Words};
use ndarray::Array1;
use rayon::prelude::*;

use crate::documents::{Documents, label_size};
use crate::model::ZERO_ROW;
use crate::{Error, Model, Result};

#[derive(Clone, Debug, Default)]
pub struct InferSettings {
    /// By default as many as the epochs of training.
    pub passes: Option<usize>,
    /// By default the rates of training.
    pub lr: Option<f64>,
    pub min_lr: Option<f64>,
    /// By default the seed of training.
    pub seed: Option<u64>,
    /// Leave out a word that the model knows only in another case.
    pub exact_case: bool,
}

/// A model made ready for inference.
pub struct Inferrer {
    inference: Inference,
    rules: TextRules,
    fold_case: bool,
    words: Words,
}

impl Inferrer {
    /// The vector of each text, or `None` if it has no known word. It is a pure function of the
    /// model, that text and the settings.
    pub fn infer(&self, texts: &[impl AsRef<[u8]> + Sync]) -> Vec<Option<Array1<f32>>> {
        let spellings = Spellings::new(&self.words, &self.rules, self.fold_case);
        let ids = |text: &[u8]| {
            let mut ids = Vec::new();
            self.rules
                .for_each_word(text, |word| ids.extend(spellings.id(word).map(|id| id as u32)));
            ids
        };
        let texts: Vec<Vec<u32>> = texts.par_iter().map(|text| ids(text.as_ref())).collect();
        self.inference.infer(&texts).into_iter().map(|vector| vector.map(Array1::from)).collect()
    }
}

impl Model {
    pub fn has_paragraph_vectors(&self) -> bool {
        self.documents.is_some()
    }

    fn documents(&self) -> Result<&Documents> {
        self.documents.as_ref().ok_or(Error::NoParagraphVectors)
    }

    /// The labels of the training documents, with their vectors.
    pub fn labels(&self) -> Result<(&[String], Table)> {
        let Documents { labels, label_rows, .. } = self.documents()?;
        let mut vectors = Table::zeros(labels.len(), self.dim())?;
        vectors
            .par_rows_mut()
            .zip(label_rows)
            .for_each(|(vector, &row)| self.inputs.matrix.add_to(row, vector));
        Ok((labels, vectors))
    }

    pub fn inferrer(&self, settings: &InferSettings) -> Result<Inferrer> {
        let Documents { train, trained, .. } = self.documents()?;
        let (ids, counts): (Vec<usize>, Vec<u64>) =
            trained.iter().map(|&(id, count)| (id as usize, count)).unzip();
        let words: Words = ids.iter().map(|&id| self.words.get(id)).collect();
        let mut sizes: Vec<usize> = ids
            .par_iter()
            .map(|&id| {
                usize::from(self.own_row(id).is_some())
                    + self.inputs.buckets(self.words.get(id)).len()
            })
            .collect();
        sizes.push(label_size(sizes.iter().copied()));
        let mut vectors = Table::zeros(ids.len(), self.dim())?;
        vectors
            .par_rows_mut()
            .zip(&ids)
            .for_each(|(vector, &id)| _ = self.compose(self.words.get(id), Some(id), vector));

        let of_words = ids
            .iter()
            .take(train.loss.output_rows(ids.len()).0)
            .map(|&id| self.output_rows.get(id).copied().unwrap_or(ZERO_ROW));
        let rows: Vec<u32> = of_words.chain(self.node_rows.clone()).collect();
        let mut output = Table::zeros(rows.len(), self.dim())?;
        output
            .par_rows_mut()
            .zip(rows)
            .filter(|(_, row)| *row != ZERO_ROW)
            .for_each(|(vector, row)| self.output.add_to(row, vector));

        let train = TrainSettings {
            epochs: settings.passes.unwrap_or(train.epochs),
            lr: settings.lr.unwrap_or(train.lr),
            min_lr: settings.min_lr.unwrap_or(train.min_lr),
            seed: settings.seed.unwrap_or(train.seed),
            ..train.clone()
        };
        Ok(Inferrer {
            inference: Inference::new(&counts, &sizes, vectors, output, train)?,
            rules: self.rules.clone().unwrap_or_default(),
            fold_case: !settings.exact_case,
            words,
        })
    }
}
