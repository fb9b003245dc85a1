//! How much of a text repeats itself.

use rayon::prelude::*;

use super::{BLOCK_IDS, Corpus};
use crate::Result;
use crate::random::Key;

/// Ids in a passage, line ends included. In prose few passages this long occur twice.
const PASSAGE: usize = 8;
/// About this many passages are compared, chosen by their content so that all copies of one are.
const SAMPLE: u64 = 1 << 16;

impl Corpus {
    /// The share of passages that are a copy of an earlier one, from 0 to 1.
    pub fn repetition(&self) -> Result<f64> {
        if let Some(&share) = self.repetition.get() {
            return Ok(share);
        }
        let threshold = u64::MAX / self.stream.len().div_ceil(SAMPLE).max(1);
        let sample_block = |block: u64| {
            let ids = self.stream.read(self.stream.block(block))?;
            let marks: Vec<u64> =
                ids.iter().map(|&id| Key::new(id.into(), "").at(0).bits()).collect();
            let hash = |passage: &[u64]| {
                passage.iter().fold(0u64, |hash, mark| hash.rotate_left(7) ^ mark)
            };
            let mut sample: Vec<u64> =
                marks.windows(PASSAGE).map(hash).filter(|&hash| hash <= threshold).collect();
            let n_sampled = sample.len();
            // One passage over and over must not fill the memory.
            sample.sort_unstable();
            sample.dedup();
            Ok((n_sampled, sample))
        };
        let blocks = (0..self.stream.len().div_ceil(BLOCK_IDS)).into_par_iter();
        let (counts, samples): (Vec<usize>, Vec<Vec<u64>>) =
            blocks.map(sample_block).collect::<Result<_>>()?;
        let mut distinct = samples.concat();
        distinct.sort_unstable();
        distinct.dedup();
        // An empty sample means that the text has hardly any distinct passages.
        let share = 1.0 - distinct.len() as f64 / counts.iter().sum::<usize>().max(1) as f64;
        Ok(*self.repetition.get_or_init(|| share))
    }
}
