//! From outcomes to scores, over a whole benchmark and over its parts. A new metric goes here.

use serde::{Deserialize, Serialize};

use crate::bootstrap::{interval, resample};
use crate::correlation::Series;
use crate::{Benchmark, Half, Outcome, Settings, Task};

/// Upper ends of the bands of frequency rank.
const BANDS: [(usize, &str); 4] =
    [(1000, "top-1k"), (10_000, "1k-10k"), (100_000, "10k-100k"), (usize::MAX, "100k+")];

const UNKNOWN_BAND: &str = "unknown";

/// The names in the sections `frequency:<band>`, from the most frequent words on.
pub fn frequency_bands() -> impl Iterator<Item = &'static str> {
    BANDS.into_iter().map(|band| band.1).chain([UNKNOWN_BAND])
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub benchmark: String,
    /// `all`, a group, a section, `frequency:<band>`, `dev` or `test`.
    pub section: String,
    pub metric: String,
    /// `None` if it is undefined: nothing was answered, or one side of a correlation is constant.
    pub value: Option<f64>,
    pub answered: usize,
    pub in_vocab: usize,
    pub total: usize,
    /// The 95% bootstrap interval over the benchmark's word pairs.
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
}

/// The metrics of some answered items, as a function of the weights of all items.
enum Measure {
    /// For each section: its items, with their credit under accuracy, top-k accuracy and MRR.
    Ranks(Vec<Vec<(usize, [f64; 3])>>),
    Ratings(Vec<usize>, Series),
}

impl Measure {
    fn new(benchmark: &Benchmark, outcomes: &[Outcome], items: &[usize], top_k: usize) -> Self {
        let answered =
            items.iter().filter_map(|&item| Some((item, f64::from(outcomes[item].value?))));
        match &benchmark.task {
            Task::Analogy(analogies) => {
                let mut sections = vec![Vec::new(); analogies.sections.len()];
                for (item, rank) in answered {
                    let credit =
                        [f64::from(rank <= 1.0), f64::from(rank <= top_k as f64), rank.recip()];
                    sections[analogies.pairs[analogies.questions[item][0]].section]
                        .push((item, credit));
                }
                sections.retain(|section| !section.is_empty());
                Self::Ranks(sections)
            }
            Task::Similarity(pairs) => {
                let (items, cosines): (Vec<usize>, Vec<f64>) = answered.unzip();
                let series =
                    Series::new(items.iter().map(|&item| pairs[item].rating).collect(), cosines);
                Self::Ratings(items, series)
            }
        }
    }

    /// The main metric comes first.
    fn names(&self, top_k: usize) -> Vec<String> {
        match self {
            Self::Ranks(_) => vec![
                "accuracy".into(),
                format!("top{top_k}_accuracy"),
                "mrr".into(),
                "macro_accuracy".into(),
            ],
            Self::Ratings(..) => vec!["spearman".into(), "pearson".into()],
        }
    }

    fn values(&self, weights: &[f64]) -> [Option<f64>; 4] {
        match self {
            Self::Ranks(sections) => {
                let (mut credits, mut total, mut accuracies, mut n_sections) =
                    ([0.0; 3], 0.0, 0.0, 0.0);
                for section in sections {
                    let (right_before, total_before) = (credits[0], total);
                    for &(item, credit) in section {
                        total += weights[item];
                        (0..3).for_each(|metric| credits[metric] += weights[item] * credit[metric]);
                    }
                    if total > total_before {
                        accuracies += (credits[0] - right_before) / (total - total_before);
                        n_sections += 1.0;
                    }
                }
                [
                    credits[0] / total,
                    credits[1] / total,
                    credits[2] / total,
                    accuracies / n_sections,
                ]
                .map(|value| (total > 0.0).then_some(value))
            }
            Self::Ratings(items, series) => {
                let weights: Vec<f64> = items.iter().map(|&item| weights[item]).collect();
                [series.spearman(&weights), series.pearson(&weights), None, None]
            }
        }
    }
}

/// A named subset of a benchmark.
struct Part {
    name: String,
    items: Vec<usize>,
    /// Made of several whole sections, which a macro average weighs equally.
    has_sections: bool,
}

fn parts(benchmark: &Benchmark, outcomes: &[Outcome], settings: &Settings) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut add = |name: &str, has_sections: bool, holds: &dyn Fn(usize) -> bool| {
        if !name.is_empty() && parts.iter().all(|part| part.name != name) {
            parts.push(Part {
                name: name.to_owned(),
                items: (0..outcomes.len()).filter(|&item| holds(item)).collect(),
                has_sections,
            });
        }
    };
    add("all", matches!(benchmark.task, Task::Analogy(_)), &|_| true);
    if let Task::Analogy(analogies) = &benchmark.task {
        let section_of = |item: usize| {
            &analogies.sections[analogies.pairs[analogies.questions[item][0]].section]
        };
        for group in analogies.sections.iter().filter_map(|section| section.group.as_ref()) {
            add(group, true, &|item| section_of(item).group.as_ref() == Some(group));
        }
        for section in &analogies.sections {
            add(&section.name, false, &|item| section_of(item).name == section.name);
        }
    }
    let band = |item: usize| {
        outcomes[item]
            .rarest
            .and_then(|rank| BANDS.iter().find(|band| rank < band.0))
            .map_or(UNKNOWN_BAND, |band| band.1)
    };
    for name in frequency_bands() {
        add(&format!("frequency:{name}"), false, &|item| band(item) == name);
    }
    if settings.split {
        let halves = benchmark.halves(settings.seed);
        add("dev", false, &|item| halves[item] == Some(Half::Dev));
        add("test", false, &|item| halves[item] == Some(Half::Test));
    }
    parts.retain(|part| !part.items.is_empty());
    parts
}

/// Every metric on the whole benchmark and on each part. The first is the main metric of the whole.
pub fn scores(benchmark: &Benchmark, outcomes: &[Outcome], settings: &Settings) -> Vec<Score> {
    let parts = parts(benchmark, outcomes, settings);
    let measures: Vec<Measure> = parts
        .iter()
        .map(|part| Measure::new(benchmark, outcomes, &part.items, settings.top_k))
        .collect();
    let all_values = |weights: &[f64]| {
        measures.iter().map(|measure| measure.values(weights)).collect::<Vec<_>>()
    };
    let (values, resampled) =
        (all_values(&vec![1.0; outcomes.len()]), resample(benchmark, settings, all_values));
    let mut scores = Vec::new();
    for (index, (part, measure)) in parts.iter().zip(&measures).enumerate() {
        let count = |test: fn(&Outcome) -> bool| {
            part.items.iter().filter(|&&item| test(&outcomes[item])).count()
        };
        let n_metrics = if part.has_sections { 4 } else { 3 };
        for (column, metric) in
            measure.names(settings.top_k).into_iter().take(n_metrics).enumerate()
        {
            let interval =
                interval(resampled.iter().filter_map(|values| values[index][column]).collect());
            scores.push(Score {
                benchmark: benchmark.name.clone(),
                section: part.name.clone(),
                metric,
                value: values[index][column],
                answered: count(|outcome| outcome.value.is_some()),
                in_vocab: count(|outcome| outcome.rarest.is_some()),
                total: part.items.len(),
                ci_low: interval.map(|[low, _]| low),
                ci_high: interval.map(|[_, high]| high),
            });
        }
    }
    scores
}

/// The main metric on the given items alone.
pub fn main_score(benchmark: &Benchmark, outcomes: &[Outcome], items: &[usize]) -> Option<f64> {
    Measure::new(benchmark, outcomes, items, 1).values(&vec![1.0; outcomes.len()])[0]
}

/// Two models under the main metric, on the items that both answer.
#[derive(Clone, Debug, PartialEq)]
pub struct PairedTest {
    pub shared: usize,
    pub values: [Option<f64>; 2],
    /// The first model's value less the second's.
    pub difference: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// Two-sided: twice the share of resampled differences on the rarer side of zero.
    pub p_value: Option<f64>,
}

/// A paired bootstrap: both models are scored on the same resamples.
pub fn paired_test(
    benchmark: &Benchmark,
    outcomes: [&[Outcome]; 2],
    settings: &Settings,
) -> PairedTest {
    let shared: Vec<usize> = (0..benchmark.n_items())
        .filter(|&item| outcomes.iter().all(|of| of[item].value.is_some()))
        .collect();
    let measures = outcomes.map(|outcomes| Measure::new(benchmark, outcomes, &shared, 1));
    let both = |weights: &[f64]| measures.each_ref().map(|measure| measure.values(weights)[0]);
    let difference = |[first, second]: [Option<f64>; 2]| Some(first? - second?);
    let resampled: Vec<f64> = resample(benchmark, settings, |weights| difference(both(weights)))
        .into_iter()
        .flatten()
        .collect();
    let on_side =
        |sign: f64| resampled.iter().filter(|&&difference| sign * difference >= 0.0).count();
    let p_value = 2.0 * (1 + on_side(1.0).min(on_side(-1.0))) as f64 / (1 + resampled.len()) as f64;
    let values = both(&vec![1.0; benchmark.n_items()]);
    PairedTest {
        shared: shared.len(),
        values,
        difference: difference(values),
        p_value: (!resampled.is_empty()).then_some(p_value.min(1.0)),
        interval: interval(resampled),
    }
}
