//! A model within a number of bytes. Frequent words keep their whole vectors, and the units that
//! matter most build all others. Both are quantised, and the output rows are dropped.

mod quantiser;
mod units;

use std::sync::Arc;

use embed_core::kernel::InstructionSet;
use embed_core::{Table, Words};
use rayon::prelude::*;

use crate::formats::n_bytes_beside_codes;
use crate::matrix::{Matrix, Rest};
use crate::model::{BucketRows, check_finite};
use crate::{Error, Model, Result};
pub(crate) use quantiser::{Codebook, Coded};

/// Units are chosen for, and fitted to, this many of the most frequent words.
const MOST_FITTED_WORDS: usize = 300_000;
/// A row gets finer codes only once this many words fit with them.
const WANTED_WORDS: usize = 50_000;
/// From the finest code to the coarsest.
const NUMBERS_PER_BYTE: [usize; 4] = [1, 2, 3, 4];
/// Units kept for each word that is kept.
const UNITS_PER_WORD: f64 = 0.7;

/// The words by falling frequency, and the units by falling weight.
struct Candidates<'a> {
    model: &'a Model,
    ids: Vec<usize>,
    words: Vec<&'a [u8]>,
    buckets: Vec<u32>,
}

/// A model that has the leading candidates, but no rows yet.
struct Outline {
    model: Model,
    /// In rising order: as the large model numbers them, and as this one does.
    buckets: [Vec<u32>; 2],
}

impl Candidates<'_> {
    /// Beyond the whole vocabulary, `size` goes on adding units.
    fn outline(&self, size: usize) -> Result<Outline> {
        let ids = &self.ids[..size.min(self.ids.len())];
        let words: Words = self.words[..ids.len()].iter().collect();
        let mut old_buckets = self.buckets[..self
            .buckets
            .len()
            .min((size as f64 * units::xx("XU", UNITS_PER_WORD)).ceil() as usize)]
            .to_vec();
        old_buckets.sort_unstable();
        let (segmenter, buckets) =
            self.model.segmenter().map(|segmenter| segmenter.keeping(&old_buckets)).unzip();
        let buckets = buckets.unwrap_or_default();
        let mut model = Model {
            counts: self
                .model
                .counts()
                .map(|counts| ids.iter().map(|&id| counts[id]).collect())
                .unwrap_or_default(),
            bucket_rows: BucketRows {
                listed: buckets.iter().copied().zip(ids.len() as u32..).collect(),
                rest_from: None,
            },
            origin: self.model.origin.clone(),
            rules: self.model.rules.clone(),
            ..Model::of_rows(words, Table::zeros(0, self.model.dim())?.into())?
        };
        model.inputs.segmenter = segmenter;
        Ok(Outline { model, buckets: [old_buckets, buckets] })
    }

    fn n_bytes(&self, size: usize, n_parts: usize) -> Result<u64> {
        let Outline { model, buckets } = self.outline(size)?;
        let codebook = Codebook::blank(model.dim(), n_parts);
        let n_rows = model.words.len() + buckets[0].len();
        Ok(n_bytes_beside_codes(&model, &codebook) + (n_rows * codebook.code_bytes()) as u64)
    }

    fn n_parts(&self, most_bytes: u64) -> Result<usize> {
        let n_parts = NUMBERS_PER_BYTE.map(|n_numbers| self.model.dim().div_ceil(n_numbers));
        if units::xx("XQ", 0.0) > 0.0 {
            return Ok(units::xx("XQ", 0.0) as usize);
        }
        for n_parts in n_parts {
            if self.n_bytes(WANTED_WORDS.min(self.ids.len()), n_parts)? <= most_bytes {
                return Ok(n_parts);
            }
        }
        Ok(n_parts[n_parts.len() - 1])
    }

    /// The largest size that fits, to within a five-hundredth.
    fn size(&self, most_bytes: u64, n_parts: usize) -> Result<usize> {
        let least = self.n_bytes(1, n_parts)?;
        if least > most_bytes {
            return Err(Error::TooFewBytes { least });
        }
        let of_all =
            self.ids.len().max((self.buckets.len() as f64 / UNITS_PER_WORD).ceil() as usize);
        let (mut fits, mut too_large) = (1, 1 + of_all.min(most_bytes as usize));
        while too_large - fits > 1 + fits / 500 {
            let size = fits.midpoint(too_large);
            if self.n_bytes(size, n_parts)? <= most_bytes { fits = size } else { too_large = size }
        }
        Ok(if too_large > of_all && self.n_bytes(of_all, n_parts)? <= most_bytes {
            of_all
        } else {
            fits
        })
    }
}

impl Model {
    /// A model whose file takes at most `most_bytes`. It follows from this one's vectors alone, to
    /// the bit. It has no output rows and no paragraph vectors.
    pub fn compressed(&self, most_bytes: u64) -> Result<Self> {
        let ids = self.frequency_order().unwrap_or_else(|| (0..self.words.len()).collect());
        let words: Vec<&[u8]> = ids.iter().map(|&id| &**self.words.get(id)).collect();
        let n_fitted = words.len().min(MOST_FITTED_WORDS);
        let candidates = Candidates {
            model: self,
            buckets: units::ranked(self, &words[..n_fitted]),
            ids,
            words,
        };
        let n_parts = candidates.n_parts(most_bytes)?;
        let Outline { mut model, buckets: [old_buckets, buckets] } =
            candidates.outline(candidates.size(most_bytes, n_parts)?)?;

        let n_words = model.words.len();
        let vectors = self.vectors_of(&candidates.words[..n_words.max(n_fitted)])?;
        let mut unit_rows = Table::zeros(buckets.len(), self.dim())?;
        let copy_row = |(row, &bucket): (&mut [f32], &u32)| {
            self.inputs.add_bucket(bucket, self.bucket_rows.get(bucket), row)
        };
        unit_rows.par_rows_mut().zip(&old_buckets).for_each(copy_row);
        check_finite(&unit_rows)?;
        if let Some(segmenter) = model.segmenter() {
            units::refit(
                segmenter,
                &buckets,
                &mut unit_rows,
                &candidates.words[..n_fitted],
                &vectors,
            )?;
        }

        let mut rows = Table::zeros(n_words + buckets.len(), self.dim())?;
        rows.par_rows_mut().enumerate().for_each(|(at, row)| {
            row.copy_from_slice(if at < n_words {
                vectors.row(at)
            } else {
                unit_rows.row(at - n_words)
            });
        });
        let rest = Rest::Coded(Coded::encode(InstructionSet::from_env()?, rows, n_parts));
        model.inputs.matrix = Arc::new(Matrix { own: Table::zeros(0, self.dim())?, rest });
        Ok(model)
    }
}
