//! The tuned path against the reference, and against finite differences.

use super::*;

#[test]
fn the_plain_schedule_is_the_plain_algorithm_at_awkward_sizes() {
    for settings in every_variant() {
        for (dim, negatives) in [(1, 5), (17, 0), (100, 40), (300, 25)] {
            Case::new(&random_text(60, 12), TrainSettings { negatives, ..settings.clone() }, dim)
                .check_against_reference();
        }
    }
}

#[test]
fn the_variants_of_gensim_follow_the_reference() {
    for architecture in [Architecture::SkipGram, Architecture::Cbow] {
        let settings = TrainSettings {
            context_predicts: true,
            losses_in_turn: true,
            ..plain(architecture, Loss::Both)
        };
        Case::new(&random_text(60, 12), settings, 17).with_one_row_each().check_against_reference();
    }
}

#[test]
fn both_saturation_rules_follow_the_reference() {
    for (ns_saturation, hs_saturation) in
        [(Saturation::Skip, Saturation::Saturate), (Saturation::Saturate, Saturation::Skip)]
    {
        let settings = TrainSettings {
            ns_saturation,
            hs_saturation,
            ..plain(Architecture::SkipGram, Loss::Both)
        };
        Case { spread: 5.0, ..Case::new(&random_text(60, 12), settings, 17) }
            .check_against_reference();
    }
}

/// With one row a word, chunks and lag change nothing, since changes are carried over.
#[test]
fn tiles_of_every_size_follow_the_reference_through_the_pipeline() {
    for (loss, negatives) in [(Loss::Hs, 0), (Loss::Ns, 0), (Loss::Ns, 1)] {
        for dim in [1, 17, 128, 300] {
            let settings = TrainSettings {
                negative_sharing: Sharing::Window,
                negatives,
                chunk: Some(7),
                lag: true,
                lr: 0.02,
                ..plain(Architecture::SkipGram, loss)
            };
            Case::new(&random_text(200, 90), settings, dim)
                .with_one_row_each()
                .check_against_reference();
        }
    }
}

#[test]
fn updates_are_gradients_up_to_the_count_factor() {
    const RATE: f64 = 1e-3;
    let shared = [Loss::Ns, Loss::Hs, Loss::Both].map(|loss| TrainSettings {
        negative_sharing: Sharing::Window,
        ..plain(Architecture::SkipGram, loss)
    });
    for settings in every_variant()
        .into_iter()
        .chain(shared)
        .chain([TrainSettings { position_weights: true, ..plain(Architecture::Cbow, Loss::Both) }])
    {
        let mut case = Case::new(
            "a b c d e f",
            TrainSettings { lr: RATE, min_lr: RATE, fixed_window: true, ..settings },
            5,
        );
        let n_inputs = case.rows.len() as u32;
        case.rows = (0..n_inputs).map(|id| vec![id, n_inputs + id % 4]).collect();
        case.spread = 0.5;
        let examples = case.examples();
        let size =
            if case.settings.architecture.joins_inputs() { examples[0].inputs.len() } else { 1 };
        let total_loss = |[input, output]: &Tables| {
            let of = |example: &Example| {
                let positioned = |(index, &id): (usize, &u32)| {
                    (&output.row(output.nrows() - 5 - example.n_before + index) + 1.0)
                        * case.hidden(&[id], input)
                        / 5.0
                };
                let hidden = example.inputs.chunks(size).map(|inputs| {
                    match case.settings.position_weights {
                        true => inputs
                            .iter()
                            .enumerate()
                            .map(positioned)
                            .fold(Array1::zeros(case.dim), |sum, part| sum + part),
                        false => case.hidden(inputs, input),
                    }
                });
                hidden
                    .map(|h| {
                        example
                            .targets
                            .iter()
                            .map(|&(target, _)| {
                                log_loss(h.dot(&output.row(target.row() as usize)), target)
                            })
                            .sum::<f64>()
                    })
                    .sum::<f64>()
            };
            examples.iter().map(of).sum::<f64>()
        };
        let (start, (trained, _)) = (widened(case.start()), case.tuned());
        let (_, weight, share) = case.bag(&examples[0].inputs[..size]);
        for table in 0..2 {
            let update = (&trained[table] - &start[table]) / RATE;
            for (place, &update) in update.indexed_iter() {
                let [up, down] = [1e-5, -1e-5].map(|nudge| {
                    let mut tables = start.clone();
                    tables[table][place] += nudge;
                    total_loss(&tables)
                });
                let factor = if table == 0 {
                    f64::from(case.locks[place.0].get()) * share / weight
                } else {
                    1.0
                };
                let expected = -factor * (up - down) / 2e-5;
                assert!(
                    (update - expected).abs() < 0.03 * expected.abs() + 0.02,
                    "{update} for {expected} in table {table}, {:?}",
                    case.settings
                );
            }
        }
    }
}
