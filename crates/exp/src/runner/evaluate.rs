//! Scores one model by one method.

use anyhow::Result;
use embed_core::random::Key;
use eval::{Outcome, Score, Space};
use subword::Model;

use super::store::EvaluationRecord;
use crate::plan::Method;
use crate::scoring::with_benchmark_space;

/// Stability over seeds is measured on this many words, spread over the most frequent ones.
const PROBES: usize = 250;
const PROBED_WORDS: usize = 10_000;
const NEIGHBOURS: usize = 10;

fn answer_all(
    space: &Space,
    method: &Method,
    settings: &eval::Settings,
) -> Result<(Vec<Vec<Outcome>>, Vec<Score>)> {
    let benchmarks = || method.benchmarks.iter().map(|loaded| &loaded.benchmark);
    let outcomes: Vec<_> =
        benchmarks().map(|benchmark| space.answer(benchmark)).collect::<Result<_, _>>()?;
    let scores = benchmarks()
        .zip(&outcomes)
        .flat_map(|(benchmark, outcomes)| eval::scores(benchmark, outcomes, settings))
        .collect();
    Ok((outcomes, scores))
}

/// Scores without intervals.
pub fn quick_scores(model: &Model, method: &Method) -> Result<Vec<Score>> {
    let settings = eval::Settings { resamples: 0, ..method.settings.clone() };
    with_benchmark_space(model, method.vectors, &settings, |space| {
        Ok(answer_all(space, method, &settings)?.1)
    })
}

pub fn evaluate(model: &Model, method: &Method) -> Result<(Vec<Vec<Outcome>>, EvaluationRecord)> {
    if method.benchmarks.is_empty() {
        return Ok(Default::default());
    }
    with_benchmark_space(model, method.vectors, &method.settings, |space| {
        let (outcomes, scores) = answer_all(space, method, &method.settings)?;
        let answered = |outcomes: &Vec<Outcome>| {
            let flags: Vec<u8> =
                outcomes.iter().map(|outcome| u8::from(outcome.value.is_some())).collect();
            blake3::hash(&flags).to_hex()[..16].to_owned()
        };
        let stride = model.words().len().min(PROBED_WORDS).div_ceil(PROBES);
        let probes: Vec<&[u8]> =
            model.words().iter().take(PROBED_WORDS).step_by(stride).map(|word| &**word).collect();
        let hashes = |nearest: Vec<eval::Neighbour>| {
            nearest
                .iter()
                .map(|near| Key::new(0, "").with_bytes(&near.word).bits() as u32)
                .collect()
        };
        let neighbours =
            space.neighbours(&probes, NEIGHBOURS)?.into_iter().flatten().map(hashes).collect();
        let record = EvaluationRecord {
            scores,
            answered: outcomes.iter().map(answered).collect(),
            neighbours,
            ..EvaluationRecord::default()
        };
        Ok((outcomes, record))
    })
}
