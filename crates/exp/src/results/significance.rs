//! Whether a difference between two settings stands against the noise of seeds and items together.

use std::collections::HashSet;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::over_seeds::BySeed;
use super::statistics::{estimate, holm, variance};

/// How far the seed moves a difference, as all the settings of a study show it. Three seeds of
/// two settings leave two degrees of freedom, on which even a wide gap fails a corrected test.
#[derive(Default)]
pub(super) struct SeedNoise {
    n_seeds: usize,
    variance: f64,
    degrees: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Test {
    p: f64,
    /// Of the plain t test of the two settings.
    p_alone: f64,
}

impl SeedNoise {
    /// From the settings that have all seeds, as an analysis of variance with the seeds as blocks.
    /// For two settings that is the paired t test.
    ///
    /// Each comes with its job. Settings that score the same models share their luck, so only the
    /// first of them counts.
    pub fn pooled<'a>(settings: impl Iterator<Item = (usize, &'a BySeed)>) -> Self {
        let mut jobs = HashSet::new();
        let distinct = settings.filter(|&(job, _)| jobs.insert(job));
        let mut settings: Vec<&BySeed> = distinct.map(|(_, values)| values).collect();
        let Some(&fullest) = settings.iter().max_by_key(|values| values.len()) else {
            return Self::default();
        };
        settings.retain(|values| fullest.keys().all(|seed| values.contains_key(seed)));
        let (n_seeds, n_settings) = (fullest.len(), settings.len() as f64);
        if n_seeds < 2 || settings.len() < 3 {
            return Self::default();
        }
        let seed_mean = |seed| settings.iter().map(|values| values[seed]).sum::<f64>() / n_settings;
        let seed_means: Vec<f64> = fullest.keys().map(seed_mean).collect();
        let residual_variance = |values: &&BySeed| {
            let residuals = fullest.keys().zip(&seed_means).map(|(seed, mean)| values[seed] - mean);
            variance(&Vec::from_iter(residuals))
        };
        let variances: Vec<f64> = settings.iter().map(residual_variance).collect();
        let sum: f64 = variances.iter().sum();
        // Satterthwaite's count: a few noisy settings give no more degrees than they have themselves.
        let n_counting = sum * sum / variances.iter().map(|one| one * one).sum::<f64>();
        Self {
            n_seeds,
            variance: 2.0 * sum / (n_settings - 1.0),
            degrees: (n_seeds - 1) as f64 * n_counting * (n_settings - 1.0) / n_settings,
        }
    }

    /// Two-sided, against a mean of zero.
    ///
    /// A difference stands at a level if it exceeds the root of the sum of two squared margins: that
    /// of a t test over the seeds, and the normal one of `item_variance` (Banerjee 1961).
    pub fn test(&self, differences: &[f64], item_variance: f64) -> Option<Test> {
        let alone = estimate(differences);
        let (mean, p_alone) = (alone.mean?, alone.p_value?);
        if mean == 0.0 {
            return Some(Test { p: p_alone, p_alone });
        }
        let n = differences.len() as f64;
        let (mut of_seeds, mut degrees) = (variance(differences), n - 1.0);
        if differences.len() == self.n_seeds && self.degrees > degrees {
            // A pair that is noisier than the rest keeps its own noise.
            (of_seeds, degrees) = (of_seeds.max(self.variance), self.degrees);
        }
        let (student, seed_error) =
            (StudentsT::new(0.0, 1.0, degrees).ok()?, (of_seeds / n).sqrt());
        let stands_at = |t: f64| {
            let z = -Normal::standard().inverse_cdf(student.sf(t));
            (t * seed_error).powi(2) + z * z * item_variance <= mean * mean
        };
        let (mut low, mut high) = (0.0, mean.abs() / seed_error);
        for _ in 0..44 {
            let middle = f64::midpoint(low, high);
            *if stands_at(middle) { &mut low } else { &mut high } = middle;
        }
        // The search has found only so many digits.
        Some(Test { p: format!("{:.6e}", 2.0 * student.sf(low)).parse().ok()?, p_alone })
    }
}

/// Holm's correction, where each test stands for `n_each`. No difference stands whose interval
/// over seeds covers zero.
pub(super) fn corrected(tests: &[Option<Test>], n_each: f64) -> Vec<Option<f64>> {
    let p_values: Vec<_> = tests.iter().map(|test| test.map(|test| test.p * n_each)).collect();
    holm(&p_values).into_iter().zip(tests).map(|(p, test)| Some(p?.max((*test)?.p_alone))).collect()
}

#[cfg(test)]
mod tests {
    use embed_core::random::Key;

    use super::super::over_seeds::differences;
    use super::*;

    #[test]
    fn each_source_of_noise_alone_gives_its_own_test() {
        let p = |values: &[f64], variance| Some(SeedNoise::default().test(values, variance)?.p);
        assert!((p(&[0.012, -0.004, 0.021], 0.0).unwrap() - 0.317032347619).abs() < 1e-6);
        // Three standard errors, by the tables of the normal distribution.
        assert!((p(&[3.0 - 1e-4, 3.0, 3.0 + 1e-4], 1.0).unwrap() - 0.0027).abs() < 1e-5);
        assert_eq!(p(&[3.0], 1.0), None);
    }

    /// The share of studies with three seeds in which some setting differs from the highest mean.
    /// The first setting is truly lower by `gap`, and each has its own spread over seeds.
    fn rate_of_verdicts(spreads: &[f64], gap: f64) -> f64 {
        const N_STUDIES: u64 = 1000;
        let has_verdict = |&study: &u64| {
            let mut random = Key::new(study, "study").stream();
            let luck = [(); 3].map(|()| random.normal());
            let mut settings: Vec<BySeed> = Vec::new();
            for spread in spreads {
                let values = luck.map(|luck| luck + spread * random.normal());
                settings.push((0..).zip(values).collect());
            }
            settings[0].values_mut().for_each(|value| *value -= gap);
            let sum = |values: &&BySeed| values.values().sum::<f64>();
            let best = settings.iter().max_by(|a, b| sum(a).total_cmp(&sum(b))).unwrap();
            let noise = SeedNoise::pooled(settings.iter().enumerate());
            let others = settings.iter().filter(|values| *values != best);
            let tests = Vec::from_iter(others.map(|own| noise.test(&differences(own, best), 0.0)));
            corrected(&tests, spreads.len() as f64 / 2.0).iter().any(|p| p.unwrap() < 0.05)
        };
        (0..N_STUDIES).filter(has_verdict).count() as f64 / N_STUDIES as f64
    }

    #[test]
    fn equal_settings_seldom_differ_however_their_noise_is_spread() {
        let one_noisy = [&[10.0][..], &[1.0; 10]].concat();
        let three_noisy = [&[5.0; 3][..], &[1.0; 8]].concat();
        let growing = Vec::from_iter((0..8).map(|step| 1.5f64.powi(step)));
        let all = [&[1.0; 3][..], &[1.0; 11], &[4.0, 1.0, 1.0], &one_noisy, &three_noisy, &growing];
        let rates = all.map(|spreads| rate_of_verdicts(spreads, 0.0));
        assert!(rates.iter().all(|&rate| rate < 0.06), "{rates:?}");
    }

    #[test]
    fn scoring_two_models_in_many_ways_leaves_the_paired_t_test() {
        let models = [[0.50, 0.52, 0.49], [0.55, 0.56, 0.56]];
        let [first, second] = models.map(|values| BySeed::from_iter((0..).zip(values)));
        let settings = [(0, &first), (1, &second)].into_iter().cycle().take(14);
        let test = SeedNoise::pooled(settings).test(&differences(&second, &first), 0.0).unwrap();
        // t = 6.047 on two degrees of freedom, where p = 1 - t / sqrt(2 + t²).
        assert!((test.p - 0.02627).abs() < 1e-4, "{}", test.p);
    }

    #[test]
    fn a_wide_gap_stands_among_many_settings_with_three_seeds() {
        let rate = rate_of_verdicts(&[1.0; 11], 8.0);
        assert!(rate > 0.9, "{rate}");
    }
}
