//! Several lanes, and many threads.

use super::*;
use crate::train::input_table::InputTable;

/// Each lane trains its own copy of both tables by the plain rule, and the changes are summed.
#[test]
fn lanes_follow_a_reference_that_copies_whole_tables() {
    for (settings, lanes) in every_variant().into_iter().zip([2, 3, 7].into_iter().cycle()) {
        let settings = TrainSettings {
            lanes,
            lr: 0.1,
            min_lr: 0.1,
            fixed_window: true,
            window: 2,
            ..settings
        };
        let mut case = Case::new(&random_text(180, 40), settings, 17);
        case.rows = (0..case.rows.len() as u32).map(|id| vec![id]).collect();
        case.spread = 0.2;
        let Trainer { setup, mut source, labels, lookups, .. } = case.trainer();
        let mut indices = lookups.indices;
        assert_eq!(setup.schedule.lanes, lanes);
        let n_in_full = if case.settings.architecture.joins_inputs() { 4.0 } else { 2.0 };
        let batch = source.batch(0, 0).unwrap();
        let pieces = batch.pieces(labels.as_deref());
        let shares = batch::deal(&pieces, lanes);
        let mut planners: Vec<_> = indices
            .iter_mut()
            .zip(shares)
            .map(|(index, pieces)| Planner::new(&setup, index, 1, pieces, 0.0..1.0))
            .collect();
        let (mut expected, mut chunk) = (widened(case.start()), Chunk::default());
        for _turn in 0..180 {
            let train_lane = |planner: &mut Planner| {
                planner.plan(&mut chunk);
                let mut own = expected.clone();
                examples_of(&chunk)
                    .iter()
                    .for_each(|example| _ = case.reference_step(example, &mut own));
                own
            };
            let copies: Vec<Tables> = planners.iter_mut().map(train_lane).collect();
            for (table, expected) in expected.iter_mut().enumerate() {
                for (row, mut expected) in expected.rows_mut().into_iter().enumerate() {
                    let changes = copies.iter().map(|own| &own[table].row(row) - &expected);
                    let changes: Vec<_> =
                        changes.filter(|change| change.iter().any(|&value| value != 0.0)).collect();
                    let share = f64::min(1.0, n_in_full / changes.len() as f64);
                    changes.iter().for_each(|change| expected.scaled_add(share, change));
                }
            }
        }
        let errors =
            case.tuned().0.into_iter().zip(&expected).flat_map(|(ours, expected)| ours - expected);
        let worst = errors.fold(0.0, |worst: f64, error| worst.max(error.abs()));
        assert!(worst < 2e-4, "off by {worst} for {:?}", case.settings);
    }
}

#[test]
fn any_number_of_threads_and_so_of_panels_gives_the_same_bits() {
    for (lanes, half_rows, lag) in
        [(1, false, true), (1, true, true), (6, true, true), (6, false, false)]
    {
        let settings = TrainSettings {
            lanes,
            half_rows,
            lag,
            chunk: Some(4),
            lr: 0.01,
            ..plain(Architecture::SkipGram, Loss::Both)
        };
        let case = Case::new(&random_text(3000, 200), settings, 170);
        assert_eq!(case.trainer().schedule().lanes, lanes);
        let on_threads = |n_threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(n_threads)
                .build()
                .unwrap()
                .install(|| case.tuned())
        };
        let expected = on_threads(1);
        assert!([2, 3, 5, 16].into_iter().all(|n_threads| on_threads(n_threads) == expected));
    }
}

#[test]
fn a_large_table_comes_back_from_half_rows_with_each_number_rounded() {
    let settings = TrainSettings { half_rows: true, ..plain(Architecture::SkipGram, Loss::Ns) };
    let case = Case::new(&random_text(100, 10), settings, 100);
    let setup = case.trainer().setup;
    for (dim, n_panels) in [(16, 1), (100, 1), (100, 3), (300, 4)] {
        let mut table = Table::seeded(2_500_000 / dim, dim, 1).unwrap();
        let expected = table.view().mapv(|value| half::f16::from_f32_const(value).to_f32_const());
        drop(InputTable::new(&setup, &mut table, n_panels));
        assert!(table.view() == expected, "dim {dim} in {n_panels} panels");
    }
}
