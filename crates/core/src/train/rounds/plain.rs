//! The rule of the method in f64, one output row at a time, with nothing tuned.

use ndarray::{Array1, Array2};

use crate::Saturation;
use crate::kernel::{MAX_INPUTS, Target};
use crate::train::chunk::{Chunk, Run, slice};

/// The output rows of some runs, each with its rule.
pub(in crate::train) fn targets_of(chunk: &Chunk, runs: &[Run]) -> Vec<(Target, Saturation)> {
    let of_run = |run: &Run| {
        let saturation = run.saturation;
        slice(&chunk.targets, &run.targets).iter().map(move |&target| (target, saturation))
    };
    runs.iter().flat_map(of_run).collect()
}

/// Moves each output row in turn, by all `hidden` vectors at once. Returns their gradients, and
/// the log loss with scores clamped to ±6.
pub(in crate::train) fn meet(
    hidden: &[Array1<f64>],
    targets: &[(Target, Saturation)],
    rate: f64,
    outputs: &mut Array2<f64>,
) -> (Vec<Array1<f64>>, f64) {
    let (mut gradients, mut loss) = (vec![Array1::zeros(outputs.ncols()); hidden.len()], 0.0);
    let sigmoid = |score: f64| 1.0 / (1.0 + libm::exp(-score));
    for &(target, saturation) in targets {
        let mut output = outputs.row_mut(target.row() as usize);
        let (label, before) = (f64::from(target.label()), output.to_owned());
        for (h, gradient) in hidden.iter().zip(&mut gradients) {
            let score = h.dot(&before);
            loss -= libm::log(1.0 - (label - sigmoid(score.clamp(-6.0, 6.0))).abs());
            let error = match saturation {
                _ if score.abs() <= 6.0 => label - sigmoid(score),
                Saturation::Saturate => label - f64::from(score > 0.0),
                Saturation::Skip => 0.0,
            };
            gradient.scaled_add(error * rate, &before);
            output.scaled_add(error * rate, h);
        }
    }
    (gradients, loss)
}

/// What the output stage does with a chunk of rounds.
pub(super) fn train(
    chunk: &Chunk,
    joins_inputs: bool,
    slots: &mut Array2<f64>,
    outputs: &mut Array2<f64>,
) {
    for example in &chunk.examples {
        let (inputs, runs) =
            (slice(&chunk.inputs, &example.inputs), slice(&chunk.runs, &example.runs));
        // A bag is the inputs behind one hidden vector. Several hidden vectors move after each run.
        let bags: Vec<&[u32]> =
            inputs.chunks(if joins_inputs { inputs.len() } else { 1 }).collect();
        let n_runs = if bags.len() == 1 { runs.len().max(1) } else { 1 };
        for (bags, runs) in bags
            .chunks(MAX_INPUTS)
            .flat_map(|bags| runs.chunks(n_runs).map(move |runs| (bags, runs)))
        {
            let mean = |bag: &&[u32]| {
                let rows = bag.iter().map(|&slot| slots.row(slot as usize));
                rows.fold(Array1::zeros(slots.ncols()), |sum, row| sum + row) / bag.len() as f64
            };
            let hidden: Vec<_> = bags.iter().map(mean).collect();
            let (gradients, _) =
                meet(&hidden, &targets_of(chunk, runs), example.rate.into(), outputs);
            for (bag, gradient) in bags.iter().zip(gradients) {
                for &slot in *bag {
                    slots
                        .row_mut(slot as usize)
                        .scaled_add(chunk.gains[slot as usize].into(), &gradient);
                }
            }
        }
    }
}
