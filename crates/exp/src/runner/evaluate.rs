//! Scores one model by one protocol.

use embed_core::random::Key;
use eval::{Outcome, Space};
use subword::Model;

use super::store::EvaluationRecord;
use crate::Result;
use crate::plan::Protocol;

/// Stability over seeds is measured on this many words, spread over the most frequent ones.
const SAMPLED_WORDS: usize = 250;
const FREQUENT_WORDS: usize = 10_000;
const NEIGHBOURS: usize = 10;

/// Those of each benchmark.
type Outcomes = Vec<Vec<Outcome>>;

fn answer_all(space: &Space, protocol: &Protocol) -> Result<Outcomes> {
    protocol.benchmarks.iter().map(|loaded| Ok(space.answer(&loaded.benchmark)?)).collect()
}

fn compressed(model: &Model, protocol: &Protocol) -> Result<Option<Model>> {
    Ok(protocol.most_bytes.map(|most_bytes| model.compressed(most_bytes)).transpose()?)
}

pub fn outcomes(model: &Model, protocol: &Protocol) -> Result<Outcomes> {
    let small = compressed(model, protocol)?;
    let model = small.as_ref().unwrap_or(model);
    protocol
        .scoring
        .with_benchmark_space(model, &protocol.benchmarks, |space| answer_all(space, protocol))
}

fn word_hash(word: &[u8]) -> u64 {
    Key::new(0, "").with_bytes(word).bits()
}

fn neighbours(model: &Model, space: &Space) -> Result<Vec<Vec<u32>>> {
    let stride = model.words().len().min(FREQUENT_WORDS).div_ceil(SAMPLED_WORDS);
    let sample: Vec<&[u8]> =
        model.words().iter().take(FREQUENT_WORDS).step_by(stride).map(|word| &**word).collect();
    let mut lists = Vec::new();
    for (&word, nearest) in sample.iter().zip(space.neighbours(&sample, NEIGHBOURS)?) {
        let words = std::iter::once(word).chain(nearest.iter().flatten().map(|near| &**near.word));
        lists.push(words.map(|word| word_hash(word) as u32).collect());
    }
    Ok(lists)
}

pub fn evaluate(model: &Model, protocol: &Protocol) -> Result<(Outcomes, EvaluationRecord)> {
    let small = compressed(model, protocol)?;
    let model = small.as_ref().unwrap_or(model);
    let (outcomes, mut record) = on_benchmarks(model, protocol)?;
    protocol.own_scorers.score(model, &mut record.scores)?;
    Ok((outcomes, EvaluationRecord { size: Some(model.size()), ..record }))
}

fn on_benchmarks(model: &Model, protocol: &Protocol) -> Result<(Outcomes, EvaluationRecord)> {
    let Protocol { scoring, benchmarks, .. } = protocol;
    if benchmarks.is_empty() {
        return Ok(Default::default());
    }
    scoring.with_benchmark_space(model, benchmarks, |space| {
        let outcomes = answer_all(space, protocol)?;
        let mut record =
            EvaluationRecord { neighbours: neighbours(model, space)?, ..Default::default() };
        for (loaded, outcomes) in benchmarks.iter().zip(&outcomes) {
            record.scores.extend(eval::scores(&loaded.benchmark, outcomes, &scoring.settings));
            let flags: Vec<u8> =
                outcomes.iter().map(|outcome| u8::from(outcome.value.is_some())).collect();
            record.answered.push(blake3::hash(&flags).to_hex()[..16].to_owned());
        }
        if benchmarks.iter().any(|loaded| loaded.benchmark.task.ranks_words()) {
            let words = space.candidates()?;
            let in_any_order =
                words.iter().fold(0u64, |sum, word| sum.wrapping_add(word_hash(word)));
            // The letter keeps spreadsheets from reading it as a number.
            record.candidates = Some((words.len(), format!("c{:08x}", in_any_order as u32)));
        }
        Ok((outcomes, record))
    })
}
