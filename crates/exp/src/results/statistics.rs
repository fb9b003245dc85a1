//! Means, t intervals and tests over seeds.

use statrs::distribution::{ContinuousCDF, StudentsT};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    pub n: usize,
    pub mean: Option<f64>,
    /// The 95% t interval; it needs two values.
    pub interval: Option<[f64; 2]>,
    /// Two-sided, against a mean of zero.
    pub p_value: Option<f64>,
}

/// The distributions use the platform's logarithm, whose last bits must not reach the tables.
fn portable(value: f64) -> f64 {
    format!("{value:.10e}").parse().unwrap_or(value)
}

/// Of a sample of two or more.
pub fn variance(values: &[f64]) -> f64 {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / (n - 1.0)
}

pub fn estimate(values: &[f64]) -> Estimate {
    let n = values.len() as f64;
    let mean = (n > 0.0).then(|| values.iter().sum::<f64>() / n);
    let (Some(mean), Ok(student)) = (mean, StudentsT::new(0.0, 1.0, n - 1.0)) else {
        return Estimate { n: values.len(), mean, ..Estimate::default() };
    };
    let error = (variance(values) / n).sqrt();
    let margin = critical_value(&student, values.len()) * error;
    // Equal values give no measure of their noise, so they prove no difference.
    let p_value = if values.iter().any(|&value| value != values[0]) {
        Some(portable(2.0 * student.sf((mean / error).abs())))
    } else {
        (mean == 0.0).then_some(1.0)
    };
    Estimate {
        n: values.len(),
        mean: Some(mean),
        interval: Some([mean - margin, mean + margin]),
        p_value,
    }
}

/// The standard deviation of the `n` values whose 95% interval this is.
pub fn deviation([low, high]: [f64; 2], n: usize) -> Option<f64> {
    let student = StudentsT::new(0.0, 1.0, n as f64 - 1.0).ok()?;
    Some((high - low) / 2.0 / critical_value(&student, n) * (n as f64).sqrt())
}

/// Inverting the distribution is slow, and a study asks for the same few values many times.
fn critical_value(student: &StudentsT, n: usize) -> f64 {
    static KNOWN: [std::sync::OnceLock<f64>; 64] = [const { std::sync::OnceLock::new() }; 64];
    let invert = || portable(student.inverse_cdf(0.975));
    KNOWN.get(n).map_or_else(invert, |known| *known.get_or_init(invert))
}

/// Holm's step-down correction. Tests that could not be made do not count.
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut order: Vec<(usize, f64)> =
        p_values.iter().enumerate().filter_map(|(index, p)| Some((index, (*p)?))).collect();
    order.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut adjusted, mut highest) = (vec![None; p_values.len()], 0.0f64);
    for (rank, &(index, p)) in order.iter().enumerate() {
        highest = highest.max((order.len() - rank) as f64 * p).min(1.0);
        adjusted[index] = Some(highest);
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(values: &[f64], expected: [f64; 3]) {
        let Estimate { interval: Some([low, high]), p_value: Some(p), .. } = estimate(values)
        else {
            panic!("undefined")
        };
        for (found, expected) in [low, high, p].into_iter().zip(expected) {
            assert!((found - expected).abs() < 1e-9, "{found} against {expected}");
        }
    }

    /// From `scipy.stats.ttest_1samp(values, 0)` and its `confidence_interval()`.
    #[test]
    fn intervals_and_tests_equal_scipys() {
        check(&[0.61, 0.64], [0.434406928957, 0.815593071043, 0.015275942006]);
        check(&[0.012, -0.004, 0.021], [-0.021788180454, 0.041121513788, 0.317032347619]);
        check(
            &[0.5, 0.47, 0.58, 0.52, 0.49, 0.55, 0.51],
            [0.482656201325, 0.551629512960, 0.000000027338],
        );
    }

    #[test]
    fn one_value_has_no_interval() {
        assert_eq!(
            estimate(&[0.5]),
            Estimate { n: 1, mean: Some(0.5), interval: None, p_value: None }
        );
    }

    #[test]
    fn equal_values_are_no_proof() {
        assert_eq!([0.1, 0.0].map(|value| estimate(&[value; 3]).p_value), [None, Some(1.0)]);
    }

    #[test]
    fn holm_steps_down_and_stays_monotone() {
        let adjusted = holm(&[Some(0.01), Some(0.04), None, Some(0.03), Some(0.005)]);
        assert_eq!(adjusted, [Some(0.03), Some(0.06), None, Some(0.06), Some(0.02)]);
    }
}
