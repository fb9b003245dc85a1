//! A model within a number of bytes. Frequent words keep their whole vectors, and the units that
//! matter most build all others. Both are quantised, and the output rows are dropped.

mod quantiser;

use std::sync::Arc;

use embed_core::kernel::{InstructionSet, dot};
use embed_core::{Table, Words};
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::formats::n_bytes_beside_codes;
use crate::matrix::{Matrix, Rest};
use crate::model::{BucketRows, check_finite};
use crate::{Error, Model, Result};
pub(crate) use quantiser::{Codebook, Coded};

/// Units are chosen for this many of the most frequent words.
const MOST_WEIGHED_WORDS: usize = 300_000;
/// A row gets finer codes only once this many words fit with them.
const WANTED_WORDS: usize = 50_000;
/// From the finest code to the coarsest.
const NUMBERS_PER_BYTE: [usize; 4] = [1, 2, 3, 4];
/// Units kept for each word that is kept.
const UNITS_PER_WORD: f64 = 0.4;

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
    /// Those of its units in the large model, in rising order.
    buckets: Vec<u32>,
}

/// The buckets of these words, from the one that adds most length to their vectors. Every word
/// counts alike, since rare words are the best guide to unknown ones.
fn ranked_buckets(model: &Model, words: &[&[u8]]) -> Vec<u32> {
    let buckets: Vec<Vec<u32>> = words.par_iter().map(|word| model.inputs.buckets(word)).collect();
    let mut shares: HashMap<u32, f32> = HashMap::new();
    for buckets in &buckets {
        buckets.iter().for_each(|&bucket| {
            *shares.entry(bucket).or_default() += (buckets.len() as f32).recip()
        });
    }
    let weigh = |(bucket, share): (u32, f32)| {
        let row = model.inputs.matrix.row(model.bucket_rows.get(bucket)?);
        Some((share * dot(&row, &row).sqrt(), bucket))
    };
    let mut weighed: Vec<(f32, u32)> =
        Vec::from_iter(shares).into_par_iter().filter_map(weigh).collect();
    weighed.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    weighed.into_iter().map(|(_, bucket)| bucket).collect()
}

impl Candidates<'_> {
    /// Beyond the whole vocabulary, `size` goes on adding units.
    fn outline(&self, size: usize) -> Result<Outline> {
        let ids = &self.ids[..size.min(self.ids.len())];
        let words: Words = self.words[..ids.len()].iter().collect();
        let mut old_buckets = self.buckets
            [..self.buckets.len().min((size as f64 * UNITS_PER_WORD).ceil() as usize)]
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
        Ok(Outline { model, buckets: old_buckets })
    }

    fn n_bytes(&self, size: usize, n_parts: usize) -> Result<u64> {
        let Outline { model, buckets } = self.outline(size)?;
        let codebook = Codebook::blank(model.dim(), n_parts);
        let n_rows = model.words.len() + buckets.len();
        Ok(n_bytes_beside_codes(&model, &codebook) + (n_rows * codebook.code_bytes()) as u64)
    }

    fn n_parts(&self, most_bytes: u64) -> Result<usize> {
        let n_parts = NUMBERS_PER_BYTE.map(|n_numbers| self.model.dim().div_ceil(n_numbers));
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

        let candidates = Candidates {
            model: self,
            buckets: ranked_buckets(self, &words[..words.len().min(MOST_WEIGHED_WORDS)]),
            ids,
            words,
        };
        let n_parts = candidates.n_parts(most_bytes)?;
        let Outline { mut model, buckets } =
            candidates.outline(candidates.size(most_bytes, n_parts)?)?;

        let n_words = model.words.len();
        let mut rows = Table::zeros(n_words + buckets.len(), self.dim())?;
        rows.par_rows_mut().enumerate().for_each(|(at, row)| match at.checked_sub(n_words) {
            None => _ = self.compose(candidates.words[at], Some(candidates.ids[at]), row),
            Some(unit) => {
                self.inputs.add_bucket(buckets[unit], self.bucket_rows.get(buckets[unit]), row)
            }
        });
        check_finite(&rows)?;
        let rest = Rest::Coded(Coded::encode(InstructionSet::from_env()?, rows, n_parts));
        model.inputs.matrix = Arc::new(Matrix { own: Table::zeros(0, self.dim())?, rest });
        Ok(model)
    }
}
