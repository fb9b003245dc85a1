//! Scores one model by one protocol.

use embed_core::random::Key;
use eval::{Outcome, Score, Space};
use subword::Model;

use super::store::EvaluationRecord;
use crate::Result;
use crate::plan::Protocol;
use crate::scoring::with_benchmark_space;

/// Stability over seeds is measured on this many words, spread over the most frequent ones.
const PROBES: usize = 250;
const PROBED_WORDS: usize = 10_000;
const NEIGHBOURS: usize = 10;

fn answer_all(
    space: &Space,
    protocol: &Protocol,
    settings: &eval::Settings,
) -> Result<(Vec<Vec<Outcome>>, Vec<Score>)> {
    let benchmarks = || protocol.benchmarks.iter().map(|loaded| &loaded.benchmark);
    let outcomes: Vec<_> =
        benchmarks().map(|benchmark| space.answer(benchmark)).collect::<Result<_, _>>()?;
    let scores = benchmarks()
        .zip(&outcomes)
        .flat_map(|(benchmark, outcomes)| eval::scores(benchmark, outcomes, settings))
        .collect();
    Ok((outcomes, scores))
}

/// Scores without intervals.
pub fn quick_scores(model: &Model, protocol: &Protocol) -> Result<Vec<Score>> {
    let settings = eval::Settings { resamples: 0, ..protocol.settings.clone() };
    with_benchmark_space(model, protocol.vectors, &settings, |space| {
        Ok(answer_all(space, protocol, &settings)?.1)
    })
}

pub fn evaluate(
    model: &Model,
    protocol: &Protocol,
) -> Result<(Vec<Vec<Outcome>>, EvaluationRecord)> {
    if protocol.benchmarks.is_empty() {
        return Ok(Default::default());
    }
    with_benchmark_space(model, protocol.vectors, &protocol.settings, |space| {
        let (outcomes, scores) = answer_all(space, protocol, &protocol.settings)?;
        let answered = |outcomes: &Vec<Outcome>| {
            let flags: Vec<u8> =
                outcomes.iter().map(|outcome| u8::from(outcome.value.is_some())).collect();
            blake3::hash(&flags).to_hex()[..16].to_owned()
        };
        let stride = model.words().len().min(PROBED_WORDS).div_ceil(PROBES);
        let probes: Vec<&[u8]> =
            model.words().iter().take(PROBED_WORDS).step_by(stride).map(|word| &**word).collect();
        let short_hash = |word: &[u8]| Key::new(0, "").with_bytes(word).bits() as u32;
        let mut neighbours = Vec::new();
        for (&word, nearest) in probes.iter().zip(space.neighbours(&probes, NEIGHBOURS)?) {
            let nearest = nearest.iter().flatten().map(|near| short_hash(&near.word));
            neighbours.push(std::iter::once(short_hash(word)).chain(nearest).collect());
        }
        let record = EvaluationRecord {
            scores,
            answered: outcomes.iter().map(answered).collect(),
            neighbours,
            ..EvaluationRecord::default()
        };
        Ok((outcomes, record))
    })
}
