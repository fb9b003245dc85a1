//! Arithmetic that several tasks share, over items that may count more or less than once.

mod correlation;

use crate::{Answered, Measurer, Metric};
use correlation::Series;

pub(crate) fn correlation_names() -> Vec<Metric> {
    vec![Metric::new("spearman"), Metric::new("pearson")]
}

/// Of the items' values with their ratings.
pub(crate) fn correlations(items: &[Answered], rating: impl Fn(usize) -> f64) -> Measurer {
    let places: Vec<usize> = items.iter().map(|answered| answered.weight).collect();
    let (ratings, values) =
        items.iter().map(|answered| (rating(answered.item), f64::from(answered.value))).unzip();
    let series = Series::new(ratings, values);
    Box::new(move |weights, metrics| {
        let weights: Vec<f64> = places.iter().map(|&place| weights[place]).collect();
        metrics.extend(
            [series.spearman(&weights), series.pearson(&weights)]
                .map(|value| value.unwrap_or(f64::NAN)),
        );
    })
}

/// The mean of each of up to three credits, and last the mean of the sections' first.
/// `of_item` gives an item's section and its credits.
pub(crate) fn means<const N: usize>(
    items: &[Answered],
    of_item: impl Fn(&Answered) -> (usize, [f64; N]),
) -> Measurer {
    const COUNT: usize = 3;
    let mut rows: Vec<(usize, usize, [f64; 4])> = Vec::new();
    for answered in items {
        let ((section, credits), mut sums) = (of_item(answered), [0.0, 0.0, 0.0, 1.0]);
        sums[..COUNT][..N].copy_from_slice(&credits);
        rows.push((section, answered.weight, sums));
    }
    // Items that share a weight are summed once, and not in each resample.
    rows.sort_by_key(|&(section, weight, _)| (section, weight));
    rows.dedup_by(|row, kept| {
        let is_same = (row.0, row.1) == (kept.0, kept.1);
        if is_same {
            kept.2 = add(kept.2, 1.0, row.2);
        }
        is_same
    });
    let sections: Vec<Vec<(usize, [f64; 4])>> = rows
        .chunk_by(|a, b| a.0 == b.0)
        .map(|rows| rows.iter().map(|&(_, weight, sums)| (weight, sums)).collect())
        .collect();
    Box::new(move |weights, metrics| {
        let (mut total, mut section_means, mut n_sections) = ([0.0; 4], 0.0, 0.0);
        for section in &sections {
            let sums =
                section.iter().fold([0.0; 4], |sums, &(place, row)| add(sums, weights[place], row));
            total = add(total, 1.0, sums);
            if sums[COUNT] > 0.0 {
                section_means += sums[0] / sums[COUNT];
                n_sections += 1.0;
            }
        }
        metrics.extend(total[..N].iter().map(|sum| sum / total[COUNT]));
        metrics.push(section_means / n_sections);
    })
}

fn add(sums: [f64; 4], weight: f64, row: [f64; 4]) -> [f64; 4] {
    std::array::from_fn(|at| sums[at] + weight * row[at])
}
