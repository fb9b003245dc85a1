//! How far the seeds of a setting agree on nearest neighbours.

use std::collections::HashMap;

use super::Results;
use crate::tables::StabilityRow;

/// Over all pairs of models: the share of a word's neighbours that both have. Each model gives,
/// for each word, the word and then its neighbours. Counting who names a neighbour covers all
/// pairs in one pass.
fn overlap(models: &[&Vec<Vec<u32>>]) -> Option<f64> {
    let mut naming: HashMap<[u32; 2], u64> = HashMap::new();
    let mut asked: HashMap<u32, u64> = HashMap::new();
    let (mut n_same, mut n_compared) = (0, 0);
    for list in models.iter().copied().flatten() {
        let Some((&word, nearest)) = list.split_first() else { continue };
        let n_neighbours = asked.entry(word).or_default();
        n_compared += *n_neighbours;
        *n_neighbours += nearest.len() as u64;
        for &neighbour in nearest {
            let n_before = naming.entry([word, neighbour]).or_default();
            n_same += *n_before;
            *n_before += 1;
        }
    }
    (n_compared > 0).then(|| n_same as f64 / n_compared as f64)
}

impl Results<'_> {
    pub(super) fn stability(&self) -> Vec<StabilityRow> {
        let mut rows = Vec::new();
        for (point, trials) in self.settings() {
            let lists = trials.iter().map(|finished| &finished.scored.neighbours);
            let models: Vec<_> = lists.filter(|lists| !lists.is_empty()).collect();
            rows.extend(overlap(&models).map(|neighbour_overlap| StabilityRow {
                labels: self.plan.points[point].clone(),
                seed_pairs: models.len() * (models.len() - 1) / 2,
                neighbour_overlap,
            }));
        }
        rows
    }
}

#[test]
fn the_overlap_is_the_mean_over_pairs_on_the_words_that_both_were_asked() {
    let [a, b, c] = [vec![vec![9, 1, 2]], vec![vec![9, 2, 1], vec![8, 1, 2]], vec![vec![9, 1, 3]]];
    assert_eq!(overlap(&[&a, &b, &c]), Some((1.0 + 0.5 + 0.5) / 3.0));
    assert_eq!(overlap(&[&a]), None);
}
