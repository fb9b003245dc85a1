//! With no true difference, each verdict and interval must err at about its stated rate.
//!
//! `cargo test -p exp --lib simulation -- --ignored --nocapture` prints the rates of `docs/studies.md`.

use embed_core::random::{Key, Stream};
use eval::{Benchmark, Outcome, Settings};
use rayon::prelude::*;

use super::field::Runs;
use super::selection::Contest;
use super::statistics::estimate;

#[derive(Clone, Copy, Debug)]
enum Design {
    /// Rated pairs.
    Similarity,
    /// Every two pairs of a section make a question, as in Google's set.
    AllQuestions,
    /// Each pair is in one question.
    PairsOnce,
}

/// The standard deviations of what moves a model's outcome, beside noise of 1 on each item.
#[derive(Clone, Copy, Debug)]
struct Noise {
    /// A setting suits some pairs better, whatever the seed.
    of_pairs: f64,
    /// A seed is better on all items.
    of_seeds: f64,
}

const DESIGNS: [Design; 3] = [Design::AllQuestions, Design::PairsOnce, Design::Similarity];
const NOISES: [Noise; 4] = [
    Noise { of_pairs: 0.0, of_seeds: 0.0 },
    Noise { of_pairs: 0.7, of_seeds: 0.0 },
    Noise { of_pairs: 0.0, of_seeds: 0.3 },
    Noise { of_pairs: 0.7, of_seeds: 0.15 },
];

struct World {
    benchmark: Benchmark,
    /// The two pairs of each item.
    items: Vec<[usize; 2]>,
    ratings: Vec<f64>,
    noise: Noise,
}

impl World {
    fn new(design: Design, noise: Noise, random: &mut Stream) -> Self {
        let items: Vec<[usize; 2]> = match design {
            Design::Similarity => (0..300).map(|pair| [pair; 2]).collect(),
            Design::PairsOnce => {
                (0..600).map(|question| [2 * question, 2 * question + 1]).collect()
            }
            Design::AllQuestions => {
                let ordered = (0..90).flat_map(|a| (0..30).map(move |b| [a, a / 30 * 30 + b]));
                ordered.filter(|[a, b]| a != b).collect()
            }
        };
        let is_rated = matches!(design, Design::Similarity);
        let ratings: Vec<f64> =
            items.iter().filter(|_| is_rated).map(|_| random.normal()).collect();
        let line = |(item, &[a, b]): (usize, &[usize; 2])| match ratings.get(item) {
            Some(rating) => format!("x{a} y{a} {rating}\n"),
            None => {
                format!(": s{}\nx{a} y{a} x{b} y{b}\n", a * 3 / (items[items.len() - 1][0] + 1))
            }
        };
        let text: String = items.iter().enumerate().map(line).collect();
        Self {
            benchmark: Benchmark::parse("b", text.as_bytes(), None).unwrap(),
            items,
            ratings,
            noise,
        }
    }

    /// Over all pairs and seeds that could be drawn, half the answers are right, and Pearson's r is [`Self::truth`].
    fn setting(&self, n_seeds: u64, random: &mut Stream) -> Runs {
        let suits: Vec<f64> = (0..1200).map(|_| self.noise.of_pairs * random.normal()).collect();
        let run = |seed| {
            let luck = self.noise.of_seeds * random.normal();
            let outcome = |(item, &[a, b]): (usize, &[usize; 2])| {
                let error = suits[a] + suits[b] + random.normal();
                let value = match self.ratings.get(item) {
                    Some(rating) => (1.0 + luck) * rating + error,
                    None => 1.0 + f64::from(error > luck),
                };
                Outcome { value: Some(value as f32), ..Outcome::default() }
            };
            (seed, self.items.iter().enumerate().map(outcome).collect())
        };
        (0..n_seeds).map(run).collect()
    }

    /// The main metric over all possible items, without luck of the seed.
    fn truth(&self) -> f64 {
        if self.ratings.is_empty() {
            return 0.5;
        }
        let pearson = (2.0 + 4.0 * self.noise.of_pairs.powi(2)).sqrt().recip();
        6.0 / std::f64::consts::PI * (pearson / 2.0).asin()
    }
}

/// How often `errs` does, in worlds of their own.
fn rate(
    design: Design,
    noise: Noise,
    n_worlds: u64,
    errs: impl Fn(&World, &mut Stream, &Settings) -> bool + Sync,
) -> f64 {
    let one = |&seed: &u64| {
        let mut random = Key::new(seed, "world").stream();
        let resamples = if n_worlds < 1000 { 100 } else { 400 };
        errs(
            &World::new(design, noise, &mut random),
            &mut random,
            &Settings { seed, resamples, split: true, ..Settings::default() },
        )
    };
    (0..n_worlds).into_par_iter().filter(one).count() as f64 / n_worlds as f64
}

fn interval_misses(world: &World, random: &mut Stream, settings: &Settings) -> bool {
    let settings = &Settings { split: false, ..settings.clone() };
    let score = &eval::scores(&world.benchmark, &world.setting(1, random)[0].1, settings)[0];
    !(score.ci_low..=score.ci_high).contains(&Some(world.truth()))
}

fn two_models_differ(world: &World, random: &mut Stream, settings: &Settings) -> bool {
    let [first, second] = [(); 2].map(|()| world.setting(1, random).remove(0).1);
    eval::paired_test(&world.benchmark, [&first, &second], settings).p_value < Some(0.05)
}

fn seeds_differ(world: &World, random: &mut Stream, settings: &Settings) -> bool {
    let value = |run: &(u64, Vec<Outcome>)| {
        eval::values(&world.benchmark, &run.1, settings)[0].value.unwrap()
    };
    let runs = world.setting(6, random);
    let differences: Vec<f64> = runs.chunks(2).map(|two| value(&two[0]) - value(&two[1])).collect();
    estimate(&differences).p_value.is_some_and(|p| p < 0.05)
}

fn any_differs_from_the_best(
    n_settings: usize,
    n_seeds: u64,
) -> impl Fn(&World, &mut Stream, &Settings) -> bool + Sync {
    move |world, random, settings| {
        let all: Vec<Runs> = (0..n_settings).map(|_| world.setting(n_seeds, random)).collect();
        let runs_of = |setting: usize| Ok(all[setting].clone());
        let contest = Contest {
            benchmark: &world.benchmark,
            settings,
            metric: 0,
            jobs: &Vec::from_iter(0..n_settings),
            runs_of: &runs_of,
        };
        let (_, standings) = contest.decide().unwrap().unwrap();
        standings.iter().any(|standing| standing.p.is_some_and(|p| p < 0.05))
    }
}

#[test]
fn intervals_and_tests_err_neither_often_nor_never() {
    for design in DESIGNS {
        let rates = [
            rate(design, NOISES[1], 300, interval_misses),
            rate(design, NOISES[0], 300, two_models_differ),
            rate(design, NOISES[3], 300, any_differs_from_the_best(2, 5)),
        ];
        assert!(rates.iter().all(|rate| (0.012..0.09).contains(rate)), "{design:?}: {rates:?}");
    }
}

#[test]
#[ignore = "it takes minutes"]
fn all_rates() {
    const N_WORLDS: u64 = 1000;
    for (design, noise) in
        DESIGNS.into_iter().flat_map(|design| NOISES.map(|noise| (design, noise)))
    {
        // These two speak of given models, so a lucky seed is a true difference.
        let of_models = (noise.of_seeds == 0.0).then(|| {
            [
                rate(design, noise, N_WORLDS, interval_misses),
                rate(design, noise, N_WORLDS, two_models_differ),
            ]
        });
        let over_seeds = rate(design, noise, N_WORLDS, seeds_differ);
        let verdicts = [(2, 3), (2, 10), (5, 5), (8, 3)]
            .map(|(n, seeds)| rate(design, noise, N_WORLDS, any_differs_from_the_best(n, seeds)));
        println!(
            "{design:?} {noise:?}: interval and paired test {of_models:?}, over seeds {over_seeds}, verdicts {verdicts:?}"
        );
    }
}
