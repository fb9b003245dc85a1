//! Scores for reading: which of them matter most, rounded, and with their cautions.

use std::collections::HashMap;

use eval::{BASELINE, Score, section};
use indexmap::IndexMap;

use super::{Sheet, cell};

/// The metric that sums each benchmark up, which is the first that its rows have.
pub struct MainMetrics(HashMap<String, String>);

impl MainMetrics {
    pub fn new<'a>(scores: impl Iterator<Item = &'a Score>) -> Self {
        let mut main = HashMap::new();
        for Score { benchmark, metric, .. } in scores {
            if !main.contains_key(benchmark) {
                main.insert(benchmark.clone(), metric.clone());
            }
        }
        Self(main)
    }

    pub fn has(&self, benchmark: &str, metric: &str) -> bool {
        self.0.get(benchmark).is_some_and(|main| main == metric)
    }
}

/// Whether the section breaks down a single feature of a probe, as `Case:unseen` does.
pub fn is_fine_detail(name: &str) -> bool {
    name.rsplit_once(':').is_some_and(|(of, kind)| {
        ["known", "unknown", "seen", "unseen"].contains(&kind)
            && !section::MAIN_GROUPS.contains(&of)
            && !name.starts_with(section::FREQUENCY)
    })
}

/// Empty if there is no number.
pub fn rounded(number: Option<f64>, decimals: usize) -> String {
    cell(number.map(|number| format!("{number:.decimals$}")))
}

/// `0.612 [0.590, 0.634]`.
pub fn estimate_text(value: Option<f64>, low: Option<f64>, high: Option<f64>) -> String {
    match (value, low, high) {
        (Some(value), Some(low), Some(high)) => format!("{value:.3} [{low:.3}, {high:.3}]"),
        (Some(value), ..) => format!("{value:.3}"),
        _ => "undefined".into(),
    }
}

/// `12,345`.
pub fn count_text(count: impl ToString) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Those of `scores` that are shown, with their coverage and any majority baseline.
pub fn readable(scores: &[&Score], is_shown: impl Fn(&Score) -> bool) -> Sheet {
    let baselines: HashMap<_, _> = (scores.iter().filter(|score| score.metric == BASELINE))
        .map(|score| ((&score.benchmark, &score.section), score.value))
        .collect();
    let n_baselines = usize::from(!baselines.is_empty());
    let mut sheet = Sheet::new(&[
        &["benchmark", "section", "metric", "value [95% over items]"],
        &["majority"][..n_baselines],
        &["answered", "in_vocab", "total"],
    ]);
    for score in scores.iter().filter(|score| score.metric != BASELINE && is_shown(score)) {
        let baseline = baselines
            .get(&(&score.benchmark, &score.section))
            .filter(|_| score.metric == "accuracy");
        sheet.push(&[
            &[score.benchmark.clone(), score.section.clone(), score.metric.clone()],
            &[estimate_text(score.value, score.ci_low, score.ci_high)],
            &[baseline.map(|&value| estimate_text(value, None, None)).unwrap_or_default()]
                [..n_baselines],
            &[score.answered, score.in_vocab, score.total].map(|count| count.to_string()),
        ]);
    }
    sheet
}

/// `counts` are the fewest and the most, in any order.
pub fn other_candidates([a, b]: [usize; 2]) -> String {
    let sizes = if a == b {
        count_text(a)
    } else {
        format!("{} to {}", count_text(a.min(b)), count_text(a.max(b)))
    };
    format!(
        "The analogy candidates differ: the models choose their answers among other words ({sizes} of them), \
         and more words make a question harder. eval.candidates gives all the same list."
    )
}

/// The main score of one trial on one benchmark.
struct Whole<'a> {
    score: &'a Score,
    /// Items whose words the model has, however far down its list.
    n_known: usize,
}

/// A sentence for each benchmark whose score should not be taken at face value.
pub fn cautions(scores: &[&Score]) -> Vec<String> {
    let scores: &[&Score] = &Vec::from_iter(
        scores.iter().copied().filter(|score| score.metric != super::Measure::OF_OWN_SCORER),
    );
    let main = MainMetrics::new(scores.iter().copied());
    let mut by_benchmark: IndexMap<&str, Vec<Whole>> = IndexMap::new();
    for score in scores.iter().filter(|score| main.has(&score.benchmark, &score.metric)) {
        let wholes = by_benchmark.entry(&score.benchmark).or_default();
        let band = score.section.strip_prefix(section::FREQUENCY);
        if score.section == section::WHOLE {
            wholes.push(Whole { score, n_known: 0 });
        } else if let Some(whole) =
            wholes.last_mut().filter(|_| band.is_some_and(|band| band != "unknown"))
        {
            whole.n_known += score.total;
        }
    }
    by_benchmark.values().filter_map(|wholes| caution(wholes)).collect()
}

fn caution(wholes: &[Whole]) -> Option<String> {
    let benchmark = &wholes.first()?.score.benchmark;
    let Some(Whole { score, n_known }) =
        wholes.iter().find(|whole| 2 * whole.score.in_vocab < whole.score.total)
    else {
        return wholes.iter().any(|whole| whole.score.value.is_none()).then(|| {
            format!("The correlation on {benchmark} is undefined, since its ratings or the model's are constant.")
        });
    };
    // That benchmark is made of such words.
    if benchmark == crate::catalogue::synthetic::BENCHMARKS[2] {
        return None;
    }
    let Score { in_vocab, total, .. } = score;
    let whose = if wholes.iter().any(|other| other.score.in_vocab != *in_vocab) {
        " of some trials"
    } else {
        ""
    };
    if 2 * n_known >= *total {
        return Some(format!(
            "Most of {benchmark} lies beyond eval.top_words in the vocabulary{whose}: the words of {n_known} of its \
             {total} items are known, and those of only {in_vocab} are within that limit."
        ));
    }
    Some(format!(
        "Most of {benchmark} is not in the vocabulary{whose}: only {in_vocab} of its {total} items are. Its \
         score says little if the text is small, or in another language or domain."
    ))
}
