//! Which units a small model keeps, and the rows with which those alone best build a word.

use embed_core::kernel::dot;
use embed_core::{Result, Table};
use hashbrown::HashMap;
use rayon::prelude::*;

use crate::{Model, Segmenter};

pub fn xx(n: &str, d: f64) -> f64 {
    std::env::var(n).map_or(d, |v| v.parse().unwrap())
}

/// More passes fit the known words better, and unknown ones no better.
const PASSES: usize = 2;

/// The buckets of these words, from the one that adds most to their vectors.
pub fn ranked(model: &Model, words: &[&[u8]]) -> Vec<u32> {
    let buckets: Vec<Vec<u32>> = words.par_iter().map(|word| model.inputs.buckets(word)).collect();
    let mut shares: HashMap<u32, f32> = HashMap::new();
    for buckets in &buckets {
        buckets.iter().for_each(|&bucket| {
            *shares.entry(bucket).or_default() += (buckets.len() as f32).recip()
        });
    }
    let power = xx("XN", 1.0) as f32;
    let weigh = |(bucket, share): (u32, f32)| {
        let row = model.inputs.matrix.row(model.bucket_rows.get(bucket)?);
        Some((share * dot(&row, &row).powf(power), bucket))
    };
    let mut weighed: Vec<(f32, u32)> =
        Vec::from_iter(shares).into_par_iter().filter_map(weigh).collect();
    weighed.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    weighed.into_iter().map(|(_, bucket)| bucket).collect()
}

/// Moves `rows` so that the mean of each word's kept units comes nearer its whole vector in
/// `targets`. `buckets` are in rising order, with a row each.
pub fn refit(
    segmenter: &Segmenter,
    buckets: &[u32],
    rows: &mut Table,
    words: &[&[u8]],
    targets: &Table,
) -> Result<()> {
    let place_of: HashMap<u32, u32> = buckets.iter().copied().zip(0..).collect();
    let places = |word: &&[u8]| {
        segmenter.buckets(word).iter().filter_map(|bucket| place_of.get(bucket).copied()).collect()
    };
    let places: Vec<Vec<u32>> = words.par_iter().map(places).collect();
    let mut users = vec![Vec::new(); buckets.len()];
    for (word, places) in places.iter().enumerate() {
        places.iter().for_each(|&place| users[place as usize].push(word));
    }
    let mut errors = Table::zeros(words.len(), rows.dim())?;
    let damping = xx("XD", 1.0) as f32;
    for _ in 0..xx("XI", PASSES as f64) as usize {
        errors.par_rows_mut().zip(&places).enumerate().for_each(|(word, (error, places))| {
            error.copy_from_slice(targets.row(word));
            places.iter().for_each(|&place| {
                add_scaled(error, -(places.len() as f32).recip(), rows.row(place as usize))
            });
        });
        // Counting one more user keeps a rare unit from learning its few words by heart.
        rows.par_rows_mut().zip(&users).for_each(|(row, users)| {
            users.iter().for_each(|&word| {
                add_scaled(row, (users.len() as f32 + damping).recip(), errors.row(word))
            });
        });
    }
    Ok(())
}

fn add_scaled(sum: &mut [f32], factor: f32, values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
