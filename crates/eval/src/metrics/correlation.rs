//! Pearson and Spearman correlation of items that may count several times, as in a bootstrap.

/// Two series over the same items, sorted once for all resamples.
pub(crate) struct Series {
    values: [Vec<f64>; 2],
    orders: [Vec<usize>; 2],
}

impl Series {
    pub fn new(x: Vec<f64>, y: Vec<f64>) -> Self {
        let values = [x, y];
        let orders = values.each_ref().map(|values| {
            let mut order: Vec<usize> = (0..values.len()).collect();
            order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
            order
        });
        Self { values, orders }
    }

    /// `None` if either series is constant.
    pub fn pearson(&self, weights: &[f64]) -> Option<f64> {
        pearson(&self.values[0], &self.values[1], weights)
    }

    /// Ties take their mean rank.
    pub fn spearman(&self, weights: &[f64]) -> Option<f64> {
        let [x, y] = [0, 1].map(|side| {
            let values = &self.values[side];
            let mut ranks = vec![0.0; values.len()];
            let mut n_below = 0.0;
            for tied in self.orders[side].chunk_by(|&a, &b| values[a] == values[b]) {
                let n_tied: f64 = tied.iter().map(|&item| weights[item]).sum();
                tied.iter().for_each(|&item| ranks[item] = n_below + n_tied / 2.0);
                n_below += n_tied;
            }
            ranks
        });
        pearson(&x, &y, weights)
    }
}

fn pearson(x: &[f64], y: &[f64], weights: &[f64]) -> Option<f64> {
    // Measuring from a member makes a constant series exactly zero, whatever the rounding.
    let origin = weights.iter().position(|&weight| weight > 0.0)?;
    let [mut n, mut sum_x, mut sum_y, mut xx, mut yy, mut xy] = [0.0; 6];
    for ((value_x, value_y), weight) in x.iter().zip(y).zip(weights) {
        let (dx, dy) = (value_x - x[origin], value_y - y[origin]);
        n += weight;
        sum_x += weight * dx;
        sum_y += weight * dy;
        xx += weight * dx * dx;
        yy += weight * dy * dy;
        xy += weight * dx * dy;
    }
    let spread = ((n * xx - sum_x * sum_x) * (n * yy - sum_y * sum_y)).sqrt();
    (spread > 0.0).then(|| ((n * xy - sum_x * sum_y) / spread).clamp(-1.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_answers_with_ties() {
        let series = Series::new(vec![1.0, 2.0, 3.0, 4.0, 5.0], vec![5.0, 6.0, 7.0, 8.0, 7.0]);
        assert!((series.spearman(&[1.0; 5]).unwrap() - 8.0 / 95f64.sqrt()).abs() < 1e-12);
        assert!((series.pearson(&[1.0; 5]).unwrap() - 6.0 / 52f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn a_weight_is_a_repeat() {
        let weighted = Series::new(vec![1.0, 2.0, 3.0, 4.0], vec![2.0, 9.0, 1.0, 5.0]);
        let repeated = Series::new(vec![1.0, 1.0, 1.0, 3.0, 4.0], vec![2.0, 2.0, 2.0, 1.0, 5.0]);
        assert_eq!(weighted.spearman(&[3.0, 0.0, 1.0, 1.0]), repeated.spearman(&[1.0; 5]));
    }

    #[test]
    fn a_constant_series_has_no_correlation() {
        let series = Series::new(vec![0.1; 3], vec![1.0, 2.0, 3.0]);
        assert_eq!((series.pearson(&[1.0; 3]), series.spearman(&[1.0; 3])), (None, None));
    }
}
