use embed_core::random::Key;
use embed_core::{
    Architecture, LockFactor, NegativeSampling, NoiseTable, PADDING, Round, RoundBatch, Rounds,
    Saturation,
};
use ndarray::{Array1, Array2, Axis};

/// The input, the word outputs and the nodes.
type Tables = [Array2<f32>; 3];

fn start() -> Tables {
    let mut random = Key::new(1, "tables").stream();
    [(); 3].map(|()| Array2::from_shape_simple_fn((6, 19), || random.normal() as f32 / 4.0))
}

/// The tables after `work`. Every negative is word 5, unless `noise` says otherwise.
fn after(architecture: Architecture, noise: &[f64], work: impl FnOnce(Rounds)) -> Tables {
    let (mut tables, noise) = (start(), NoiseTable::from_weights(noise));
    let [input, output, nodes] = tables.each_mut().map(|table| table.view_mut());
    work(Rounds {
        negative_sampling: Some(NegativeSampling { output, noise: &noise, negatives: 2 }),
        nodes: Some(nodes),
        ..Rounds::new(architecture, input)
    });
    tables
}

const FIVE: &[f64] = &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0];

fn round(words: &[usize], labels: &[usize]) -> Round {
    Round {
        words: words.to_vec(),
        labels: labels.to_vec(),
        target: 2,
        random: 7,
        path: vec![(0, true), (3, false)],
        rate: 0.1,
    }
}

#[test]
fn a_round_follows_the_rule_of_the_method() {
    for (architecture, words) in
        [(Architecture::SkipGram, &[1][..]), (Architecture::Cbow, &[1, 4, 1])]
    {
        let mut expected = start();
        let h = expected[0].select(Axis(0), words).mean_axis(Axis(0)).unwrap();
        let mut gradient = Array1::zeros(19);
        for (table, row, label) in [(2, 0, 0.0), (2, 3, 1.0), (1, 2, 1.0), (1, 5, 0.0), (1, 5, 0.0)]
        {
            let mut output = expected[table].row_mut(row);
            let step = (label - 1.0 / (1.0 + (-output.dot(&h)).exp())) * 0.1;
            gradient.scaled_add(step, &output);
            output.scaled_add(step, &h);
        }
        words.iter().for_each(|&word| expected[0].row_mut(word).scaled_add(1.0, &gradient));
        let trained =
            after(architecture, FIVE, |mut rounds| rounds.train(&round(words, &[])).unwrap());
        assert!(
            trained.iter().zip(&expected).flat_map(|(a, b)| a - b).all(|error| error.abs() < 1e-6)
        );
    }
}

#[test]
fn a_ragged_batch_equals_its_rounds_one_by_one() {
    const N: usize = 9000;
    let words =
        Array2::from_shape_fn(
            (N, 3),
            |(at, place)| if place > at % 3 { PADDING } else { (at + place) % 5 },
        );
    let nodes =
        Array2::from_shape_fn(
            (N, 2),
            |(at, place)| if place > at % 2 { PADDING } else { (at + place) % 6 },
        );
    let (labels, codes) =
        (Array2::from_elem((N, 1), 5), Array2::from_shape_fn((N, 2), |(at, _)| at % 7 < 3));
    let (targets, randoms, rates) = (
        Array1::from_shape_fn(N, |at| at % 6),
        Array1::from_iter(0..N as u64),
        Array1::linspace(0.1, 0.01, N),
    );
    let batch = RoundBatch {
        words: words.view(),
        labels: labels.view(),
        targets: targets.view(),
        randoms: randoms.view(),
        nodes: nodes.view(),
        codes: codes.view(),
        rates: rates.view(),
    };
    let single = |at: usize| Round {
        words: words.row(at).to_vec()[..=at % 3].to_vec(),
        labels: vec![5],
        target: at % 6,
        random: at as u64,
        path: (0..=at % 2).map(|place| (nodes[[at, place]], codes[[at, place]])).collect(),
        rate: rates[at],
    };
    let locked = Array2::from_shape_fn((N, 3), |(at, place)| (at + place) % 11 == 0);
    for (architecture, n_threads) in
        [(Architecture::SkipGram, 1), (Architecture::SkipGram, 3), (Architecture::Cbow, 3)]
    {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        let run =
            |work: &(dyn Fn(Rounds) + Sync)| pool.install(|| after(architecture, &[1.0; 6], work));
        assert_eq!(
            run(&|mut rounds| rounds.train_batch(batch).unwrap()),
            run(&|mut rounds| (0..N).for_each(|at| rounds.train(&single(at)).unwrap()))
        );
        let locks = |at: usize| locked.row(at).to_vec()[..=at % 3].to_vec();
        assert_eq!(
            run(&|mut rounds| rounds.train_batch_locked(batch, locked.view()).unwrap()),
            run(&|mut rounds| (0..N)
                .for_each(|at| rounds.train_locked(&single(at), &locks(at)).unwrap()))
        );
    }
}

#[test]
fn locks_frozen_words_and_inference_hold_what_they_should() {
    let moved_rows = |tables: Tables| {
        (0..6).filter(|&row| tables[0].row(row) != start()[0].row(row)).collect::<Vec<_>>()
    };
    let mut locks = [LockFactor::FREE; 6];
    locks[1] = LockFactor::FROZEN;
    let mut tables = start();
    let [input, _, nodes] = tables.each_mut().map(|table| table.view_mut());
    Rounds { locks: Some(&locks), nodes: Some(nodes), ..Rounds::new(Architecture::Cbow, input) }
        .train(&round(&[0, 1], &[4]))
        .unwrap();
    assert_eq!(moved_rows(tables), [0, 4]);
    assert_eq!(
        moved_rows(after(Architecture::Cbow, FIVE, |rounds| Rounds {
            train_words: false,
            ..rounds
        }
        .train(&round(&[0, 1], &[4]))
        .unwrap())),
        [4]
    );

    let mut vector = Array1::zeros(19);
    assert_eq!(
        after(Architecture::Cbow, FIVE, |mut rounds| rounds
            .infer(vector.view_mut(), &round(&[0], &[]), 30, 0.01)
            .unwrap()),
        start()
    );
    assert!(vector.dot(&start()[1].row(2)) > 0.5 && vector.dot(&start()[1].row(5)) < -0.5);
}

#[test]
fn repeats_fall_to_the_last_rate() {
    let by_hand = after(Architecture::SkipGram, FIVE, |mut rounds| {
        [0.5, 0.375, 0.25]
            .into_iter()
            .for_each(|rate| rounds.train(&Round { rate, ..round(&[1], &[]) }).unwrap())
    });
    assert_eq!(
        after(Architecture::SkipGram, FIVE, |mut rounds| rounds
            .repeat(&Round { rate: 0.5, ..round(&[1], &[]) }, 3, 0.25)
            .unwrap()),
        by_hand
    );
}

#[test]
fn wrong_shapes_and_indices_are_errors_that_change_nothing() {
    let good = round(&[1], &[]);
    let bad = [
        round(&[6], &[]),
        round(&[], &[]),
        Round { target: 6, ..good.clone() },
        Round { path: vec![(6, true)], ..good.clone() },
        Round { rate: f32::NAN, ..good.clone() },
    ];
    let untouched = after(Architecture::Cbow, FIVE, |mut rounds| {
        assert!(bad.iter().all(|round| rounds.train(round).is_err()));
        assert!(rounds.infer(Array1::zeros(3).view_mut(), &good, 1, 0.0).is_err());
    });
    assert_eq!(untouched, start());
    assert_eq!(
        after(Architecture::Cbow, &[1.0; 7], |mut rounds| assert!(rounds.train(&good).is_err())),
        start()
    );
}

#[test]
fn tables_of_f64_follow_finite_differences_and_f32_follows_them() {
    let noise = NoiseTable::from_weights(FIVE);
    let wide = |architecture, round: &Round| {
        let mut tables = start().map(|table| table.mapv(f64::from));
        let [input, output, nodes] = tables.each_mut().map(|table| table.view_mut());
        let negative_sampling = Some(NegativeSampling { output, noise: &noise, negatives: 2 });
        Rounds { negative_sampling, nodes: Some(nodes), ..Rounds::new_f64(architecture, input) }
            .train(round)
            .unwrap();
        tables
    };
    for architecture in [Architecture::SkipGram, Architecture::Cbow] {
        for round in [round(&[1], &[]), round(&[1, 4, 1], &[0])] {
            let narrow = after(architecture, FIVE, |mut rounds| rounds.train(&round).unwrap());
            let errors = narrow
                .iter()
                .zip(wide(architecture, &round))
                .flat_map(|(narrow, wide)| narrow.mapv(f64::from) - wide);
            assert!(errors.into_iter().all(|error| error.abs() < 1e-6));
        }
    }

    // With the target 5 every negative is skipped, so each row is scored once.
    let [input, output, nodes] = start().map(|table| table.mapv(f64::from));
    let loss = |h: &Array1<f64>| {
        let scores = [h.dot(&nodes.row(0)), -h.dot(&nodes.row(3)), -h.dot(&output.row(5))];
        scores.map(|score| score.exp().ln_1p()).iter().sum::<f64>()
    };
    let [trained, ..] =
        wide(Architecture::SkipGram, &Round { target: 5, rate: 0.5, ..round(&[1], &[]) });
    for column in 0..19 {
        let nudge = Array1::from_shape_fn(19, |at| if at == column { 1e-5 } else { 0.0 });
        let slope = (loss(&(&input.row(1) + &nudge)) - loss(&(&input.row(1) - &nudge))) / 2e-5;
        assert!((trained[[1, column]] - input[[1, column]] + 0.5 * slope).abs() < 1e-9);
    }
}

#[test]
fn a_locked_place_takes_part_and_holds_still() {
    let moved = |locked: &[bool]| {
        let [input, ..] = after(Architecture::Cbow, FIVE, |mut rounds| {
            rounds.train_locked(&round(&[1, 4, 1], &[]), locked).unwrap()
        });
        [1, 4].map(|row| (&input.row(row) - &start()[0].row(row)).sum())
    };
    let [twice, once] = moved(&[false; 3]);
    assert!((twice - 2.0 * once).abs() < 1e-5 && once.abs() > 1e-3);
    let [half_locked, locked] = moved(&[true, true, false]);
    assert!((half_locked - once).abs() < 1e-5 && locked == 0.0);
}

#[test]
fn a_wrong_score_beyond_six_is_saturated_or_skipped() {
    let node_after = |saturation| {
        let (mut input, mut nodes) =
            (Array2::from_elem((1, 1), 4.0), Array2::from_elem((1, 1), -2.0));
        let round =
            Round { words: vec![0], path: vec![(0, false)], rate: 0.25, ..Round::default() };
        let rounds = Rounds::new(Architecture::SkipGram, input.view_mut());
        Rounds { nodes: Some(nodes.view_mut()), saturation, ..rounds }.train(&round).unwrap();
        nodes[[0, 0]]
    };
    assert_eq!([Saturation::Saturate, Saturation::Skip].map(node_after), [-1.0, -2.0]);
}

#[test]
fn a_pass_of_skip_gram_inference_sums_the_gradients_of_its_targets() {
    let none = Array2::from_elem((3, 0), 0);
    let (nodes, codes) = (ndarray::array![[0], [3], [4]], ndarray::array![[true], [false], [true]]);
    let (targets, randoms, rates) = (Array1::zeros(3), Array1::zeros(3), Array1::from_elem(3, 0.5));
    let batch = RoundBatch {
        words: none.view(),
        labels: none.view(),
        targets: targets.view(),
        randoms: randoms.view(),
        nodes: nodes.view(),
        codes: codes.view(),
        rates: rates.view(),
    };
    for architecture in [Architecture::SkipGram, Architecture::Cbow] {
        let mut expected = Array1::<f32>::zeros(19);
        for rate in [0.5, 0.3, 0.1] {
            let held = expected.clone();
            for (node, label) in [(0, 0.0), (3, 1.0), (4, 0.0)] {
                let (row, h) = (
                    start()[2].row(node).to_owned(),
                    if architecture == Architecture::Cbow {
                        expected.clone()
                    } else {
                        held.clone()
                    },
                );
                expected.scaled_add(rate * (label - 1.0 / (1.0 + (-row.dot(&h)).exp())), &row);
            }
        }
        let (mut tables, mut vector) = (start(), Array1::zeros(19));
        let [input, _, nodes] = tables.each_mut().map(|table| table.view_mut());
        Rounds { nodes: Some(nodes), ..Rounds::new(architecture, input) }
            .infer_batch(vector.view_mut(), batch, 3, 0.1)
            .unwrap();
        assert!(tables == start() && (vector - expected).iter().all(|error| error.abs() < 1e-5));
    }
}
