//! How alike two models are, with no benchmark.

use ndarray::{Array2, aview1};
use rayon::prelude::*;

use crate::linear::procrustes;
use crate::search::Candidates;
use crate::{Error, Neighbour, Result, Space};

#[derive(Clone, Debug)]
pub struct Comparison {
    /// The mean share of a word's nearest neighbours that are the same in both models.
    pub overlap: f64,
    /// Every compared word with its cosine distance after Procrustes alignment, furthest first.
    pub moved: Vec<Neighbour>,
    /// From the second model to the first.
    rotation: Array2<f32>,
}

impl Comparison {
    /// The cosine distance, after alignment, of a unit vector of each model.
    pub fn distance(&self, first: &[f32], second: &[f32]) -> f32 {
        (1.0 - self.rotation.dot(&aview1(second)).dot(&aview1(first))).max(0.0)
    }
}

/// Compares on the `n_words` most frequent words of the first model that the second knows too.
pub fn compare(spaces: [&Space; 2], n_words: usize, n_neighbours: usize) -> Result<Comparison> {
    let [first, second] = spaces;
    let words = first.spellings.words();
    let in_both = words.iter().enumerate().filter_map(|(row, word)| {
        let other = second.rank(word)?;
        // Another spelling matches only the word that it would find in turn.
        (first.rank(second.spellings.words().get(other)) == Some(row)).then_some([row, other])
    });
    let rows: Vec<[usize; 2]> = in_both.take(n_words).collect();
    if rows.len() < 2 {
        return Err(Error::NoSharedWords);
    }
    let shared = |side: usize| -> Result<_> {
        let units: Vec<_> = rows.par_iter().map(|rows| spaces[side].row_unit(rows[side])).collect();
        let table = spaces[side].table_of(units.iter().map(Option::as_deref))?;
        let found =
            Candidates::all(first.set, &table).neighbours(&units, |row| vec![row], n_neighbours)?;
        let nearest: Vec<_> = found.into_iter().flatten().map(|found| found.top).collect();
        Ok((table, nearest))
    };
    let ((from, nearest_from), (to, nearest_to)) = (shared(0)?, shared(1)?);
    let n_same: usize = nearest_from
        .iter()
        .zip(&nearest_to)
        .map(|(a, b)| a.iter().filter(|a| b.iter().any(|b| a.0 == b.0)).count())
        .sum();

    let mut comparison = Comparison {
        overlap: n_same as f64 / nearest_from.iter().map(Vec::len).sum::<usize>() as f64,
        moved: Vec::new(),
        rotation: procrustes(first.set, from.view(), to.view()),
    };
    let distance = |row: usize| Neighbour {
        word: words.get(rows[row][0]).into(),
        score: comparison.distance(from.row(row), to.row(row)),
    };
    comparison.moved = (0..rows.len()).into_par_iter().map(distance).collect();
    comparison.moved.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(comparison)
}
