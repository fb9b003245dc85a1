//! How alike two models are, with no benchmark.

use embed_core::Table;
use ndarray::aview1;
use rayon::prelude::*;

use crate::linear::procrustes;
use crate::search::{Formula, Query, Search};
use crate::{Error, Neighbour, Result, Space};

#[derive(Clone, Debug)]
pub struct Comparison {
    /// The mean share of a word's nearest neighbours that are the same in both models.
    pub overlap: f64,
    /// Every compared word with its cosine distance after Procrustes alignment, furthest first.
    pub moved: Vec<Neighbour>,
}

/// Compares on the `n_words` most frequent words of the first model that the second knows too.
pub fn compare(spaces: [&Space; 2], n_words: usize, n_neighbours: usize) -> Result<Comparison> {
    let [first, second] = spaces;
    let in_both = first.words.iter().enumerate().filter_map(|(row, word)| {
        // A word that is spelled otherwise in the second model is matched by its main variant only.
        let variant = || {
            second.index.rows(word).next().filter(|_| first.index.rows(word).next() == Some(row))
        };
        Some([row, second.words.id(word).or_else(variant)?])
    });
    let rows: Vec<[usize; 2]> = in_both.take(n_words).collect();
    if rows.len() < 2 {
        return Err(Error::NoSharedWords);
    }
    let shared = |side: usize| -> Result<_> {
        let mut table = Table::zeros(rows.len(), spaces[side].index.units.dim())?;
        table.par_rows_mut().zip(&rows).for_each(|(vector, rows)| {
            _ = spaces[side].row_unit(rows[side]).map(|unit| vector.copy_from_slice(&unit))
        });
        let terms: Vec<&[f32]> = (0..rows.len()).map(|row| table.row(row)).collect();
        let queries: Vec<_> = (0..rows.len())
            .map(|row| Some(Query { terms: [row; 3], excluded: vec![row], answers: Vec::new() }))
            .collect();
        let search = Search {
            set: first.set,
            candidates: &table,
            n_candidates: rows.len(),
            terms: &terms,
            formula: Formula::Cosine,
            n_top: n_neighbours,
        };
        let nearest: Vec<_> =
            search.run(&queries)?.into_iter().flatten().map(|found| found.top).collect();
        Ok((table, nearest))
    };
    let ((from, nearest_from), (to, nearest_to)) = (shared(0)?, shared(1)?);
    let n_same: usize = nearest_from
        .iter()
        .zip(&nearest_to)
        .map(|(a, b)| a.iter().filter(|a| b.iter().any(|b| a.0 == b.0)).count())
        .sum();

    let rotation = procrustes(first.set, from.view(), to.view());
    let distance = |row: usize| Neighbour {
        word: first.words.get(rows[row][0]).into(),
        score: (1.0 - rotation.dot(&aview1(to.row(row))).dot(&aview1(from.row(row)))).max(0.0),
    };
    let mut moved: Vec<Neighbour> = (0..rows.len()).into_par_iter().map(distance).collect();
    moved.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(Comparison {
        overlap: n_same as f64 / nearest_from.iter().map(Vec::len).sum::<usize>() as f64,
        moved,
    })
}
