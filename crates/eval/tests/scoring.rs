use embed_core::random::Key;
use eval::tasks::Analogies;
use eval::{Benchmark, Half, Method, Oov, Outcome, Score, Settings, Space, Words};
use ndarray::{Array1, Array2, Axis, array};

fn random_vectors(n_words: usize, dim: usize, seed: u64) -> (Words, Array2<f32>) {
    let mut random = Key::new(seed, "vectors").stream();
    (
        (0..n_words).map(|id| format!("w{id}")).collect(),
        Array2::from_shape_simple_fn((n_words, dim), || random.normal() as f32),
    )
}

fn parse(text: &str) -> Benchmark {
    Benchmark::parse("b", text.as_bytes(), None).unwrap()
}

/// Every ordered two of the pairs (w0, w1), (w2, w3), ...
fn all_questions(n_pairs: usize) -> Benchmark {
    let ordered = (0..n_pairs)
        .flat_map(|a| (0..n_pairs).map(move |b| (2 * a, 2 * b)))
        .filter(|(a, b)| a != b);
    parse(&ordered.map(|(a, b)| format!("w{a} w{} w{b} w{}\n", a + 1, b + 1)).collect::<String>())
}

fn answer(
    words: &Words,
    vectors: &Array2<f32>,
    benchmark: &Benchmark,
    settings: &Settings,
) -> Vec<Outcome> {
    Space::new(words, vectors.view(), None, settings).unwrap().answer(benchmark).unwrap()
}

fn ranked(ranks: impl Iterator<Item = f32>) -> Vec<Outcome> {
    ranks.map(|rank| Outcome { value: Some(rank), ..Outcome::default() }).collect()
}

#[test]
fn ranks_and_predictions_equal_a_brute_force_search() {
    let ((words, vectors), benchmark) = (random_vectors(700, 19, 1), all_questions(6));
    let analogies = benchmark.as_task::<Analogies>().unwrap();
    let wide = vectors.mapv(f64::from);
    let units = &wide / &wide.map_axis(Axis(1), |row| row.dot(&row).sqrt()).insert_axis(Axis(1));
    let cosines = units.dot(&units.t());
    let by_method = [Method::CosAdd, Method::CosMul].map(|method| {
        let outcomes = answer(
            &words,
            &vectors,
            &benchmark,
            &Settings { method, top_words: 600, ..Settings::default() },
        );
        for (outcome, pairs) in outcomes.iter().zip(&analogies.questions) {
            let [a, b] = pairs.map(|pair| words.id(&analogies.pairs[pair].word).unwrap());
            let score = |word: usize| {
                let [a, a_star, b] = [a, a + 1, b].map(|term| cosines[[word, term]]);
                if method == Method::CosAdd {
                    a_star - a + b
                } else {
                    (1.0 + a_star) * (1.0 + b) / ((1.0 + a) / 2.0 + 1e-3)
                }
            };
            let mut order: Vec<usize> =
                (0..600).filter(|word| ![a, a + 1, b].contains(word)).collect();
            order.sort_by(|&x, &y| score(y).total_cmp(&score(x)));
            assert_eq!(
                outcome.value,
                order.iter().position(|&word| word == b + 1).map(|place| place as f32 + 1.0)
            );
            assert_eq!(outcome.predicted.as_ref().unwrap(), words.get(order[0]));
        }
        outcomes
    });
    assert_ne!(by_method[0], by_method[1]);
}

#[test]
fn a_missing_spelling_finds_its_variant_and_variants_are_excluded() {
    let words: Words = ["man", "woman", "King", "king", "Queen", "other"].into_iter().collect();
    let vectors = array![
        [1.0, 0.0, 0.0],
        [1.0, 1.0, 0.0],
        [0.0, 0.0, 1.0],
        [-0.3, 0.7, 1.0],
        [0.0, 1.0, 1.0],
        [-1.0, 1.0, 0.0]
    ];
    let question = parse("man woman king queen");
    assert_eq!(answer(&words, &vectors, &question, &Settings::default())[0].value, Some(1.0));
    assert_eq!(
        answer(&words, &vectors, &question, &Settings { fold_case: false, ..Settings::default() })
            [0]
        .value,
        None
    );
}

#[test]
fn equal_scores_go_to_the_earlier_word() {
    let words: Words = ["a", "b", "c", "first", "second"].into_iter().collect();
    let outcomes = answer(
        &words,
        &Array2::ones((5, 2)),
        &parse("a b c first\na b c second"),
        &Settings::default(),
    );
    assert_eq!([outcomes[0].value, outcomes[1].value], [Some(1.0), Some(2.0)]);
}

#[test]
fn each_policy_for_unknown_words_has_its_own_coverage() {
    let (words, vectors) = random_vectors(50, 4, 1);
    let build = |_: &[u8]| Some(Array1::ones(4));
    let coverage = |text: &str, settings: Settings| {
        let benchmark = parse(text);
        let outcomes = Space::new(&words, vectors.view(), Some(&build), &settings)
            .unwrap()
            .answer(&benchmark)
            .unwrap();
        let Score { answered, in_vocab, total, .. } =
            eval::scores(&benchmark, &outcomes, &settings)[0];
        [answered, in_vocab, total]
    };
    let (pairs, questions) =
        ("w0 w1 1\nw2 w40 2\nw3 new 3", "w0 w1 w2 w3\nnew w1 w2 w3\nw0 w1 w2 w40");
    for (oov, n_pairs, n_questions) in [(Oov::Skip, 2, 1), (Oov::Subword, 3, 2), (Oov::Zero, 3, 3)]
    {
        let settings = Settings { oov, top_words: 10, ..Settings::default() };
        assert_eq!(
            [coverage(pairs, settings.clone()), coverage(questions, settings)],
            [[n_pairs, 2, 3], [n_questions, 1, 3]]
        );
    }
    assert_eq!(
        coverage(
            questions,
            Settings {
                oov: Oov::Skip,
                candidates: Some(vec!["w40".into()]),
                ..Settings::default()
            }
        ),
        [1, 2, 3]
    );
}

#[test]
fn metrics_have_their_known_values() {
    let benchmark = parse(": one\na b c d\n: gram-two\ne f g h\ng h e f\ne f i j\n");
    let scores = eval::scores(
        &benchmark,
        &ranked([1.0, 1.0, 4.0, f32::INFINITY].into_iter()),
        &Settings::default(),
    );
    let value = |section: &str, metric: &str| {
        scores
            .iter()
            .find(|score| score.section == section && score.metric == metric)
            .unwrap()
            .value
            .unwrap()
    };
    assert_eq!(
        [value("all", "accuracy"), value("all", "top5_accuracy"), value("all", "mrr")],
        [0.5, 0.75, 0.5625]
    );
    assert_eq!(
        [
            value("all", "macro_accuracy"),
            value("semantic", "accuracy"),
            value("syntactic", "accuracy")
        ],
        [2.0 / 3.0, 1.0, 1.0 / 3.0]
    );
}

#[test]
fn analogy_intervals_reflect_the_number_of_pairs_not_of_questions() {
    // Half of 40 pairs are always right and half never: the standard error is that of 40 coins.
    let benchmark = all_questions(40);
    let analogies = benchmark.as_task::<Analogies>().unwrap();
    let outcomes = ranked(analogies.questions.iter().map(|&[_, asked]| 1.0 + (asked % 2) as f32));
    let score = &eval::scores(&benchmark, &outcomes, &Settings::default())[0];
    assert!(
        (score.ci_high.unwrap() - score.ci_low.unwrap() - 3.92 * 0.5 / 40f64.sqrt()).abs() < 0.04
    );

    let perfect = ranked(outcomes.iter().map(|_| 1.0));
    let [better, same] = [&perfect, &outcomes]
        .map(|first| eval::paired_test(&benchmark, [first, &outcomes], &Settings::default()));
    assert!(
        better.difference == Some(0.5) && better.p_value < Some(1e-6) && same.p_value == Some(1.0)
    );

    let halves = benchmark.units().halves(1);
    let pairs_in = |half| {
        analogies
            .questions
            .iter()
            .zip(&halves)
            .filter(|(_, of)| **of == Some(half))
            .flat_map(|(pairs, _)| *pairs)
            .collect::<std::collections::HashSet<_>>()
    };
    assert!(
        pairs_in(Half::Dev).is_disjoint(&pairs_in(Half::Test))
            && pairs_in(Half::Dev).len() + pairs_in(Half::Test).len() == 40
    );
}

#[test]
fn removing_the_mean_and_the_top_direction_uncovers_the_rest() {
    let (words, mut clean) = random_vectors(50_000, 6, 1);
    clean.column_mut(0).fill(0.0);
    let mut covered = &clean + 5.0;
    covered.column_mut(0).assign(&(&random_vectors(50_000, 1, 2).1.column(0) * 30.0));
    let pairs = parse("w0 w1 1\nw2 w3 2\nw4 w5 3");
    let uncovered =
        answer(&words, &covered, &pairs, &Settings { remove_directions: 1, ..Settings::default() });
    for (found, expected) in
        uncovered.iter().zip(answer(&words, &clean, &pairs, &Settings::default()))
    {
        assert!((found.value.unwrap() - expected.value.unwrap()).abs() < 0.06);
    }
}

#[test]
fn comparison_sees_through_a_rotation_and_finds_the_word_that_moved() {
    let ((words, vectors), settings) = (random_vectors(400, 3, 1), Settings::default());
    let mut rotated = vectors.dot(&array![[0.6, 0.8, 0.0], [0.0, 0.0, 1.0], [0.8, -0.6, 0.0]]);
    rotated.row_mut(17).mapv_inplace(|value| -value);
    let [first, second] = [&vectors, &rotated]
        .map(|vectors| Space::new(&words, vectors.view(), None, &settings).unwrap());
    let comparison = eval::compare([&first, &second], 400, 10).unwrap();
    assert!(comparison.overlap > 0.98 && comparison.overlap < 1.0);
    assert!(
        comparison.moved[0].word == "w17"
            && comparison.moved[0].score > 1.99
            && comparison.moved[1].score < 1e-3
    );
}

fn score_of(rows: &[(&str, [f32; 2])], pairs: &str) -> Option<f64> {
    let words: Words = rows.iter().map(|row| row.0).collect();
    let (vectors, benchmark) =
        (Array2::from(Vec::from_iter(rows.iter().map(|row| row.1))), parse(pairs));
    let settings = Settings::default();
    eval::values(&benchmark, &answer(&words, &vectors, &benchmark, &settings), &settings)[0].value
}

#[test]
fn the_exact_spelling_wins_and_folding_merges_no_distinct_words() {
    let turkish =
        [("kır", [1.0, 0.0]), ("kir", [0.0, 1.0]), ("çayır", [1.0, 0.1]), ("leke", [0.1, 1.0])];
    for pairs in [
        "kir leke 9\nkır çayır 8\nkir çayır 1\nkır leke 2",
        "KİR Leke 9\nKır Çayır 8\nKir ÇAYIR 1\nkır leke 2",
    ] {
        assert!((score_of(&turkish, pairs).unwrap() - 0.894).abs() < 5e-4, "{pairs}");
    }
    let mut rows =
        [("cat", [1.0, 0.0]), ("Cat", [0.0, 1.0]), ("dog", [1.0, 0.1]), ("car", [0.1, 1.0])];
    for _ in 0..2 {
        assert_eq!(score_of(&rows, "cat dog 9\ncat car 1\ndog car 2"), Some(1.0));
        rows.swap(0, 1);
    }
}

#[test]
fn an_answer_may_differ_from_its_question_in_case_alone() {
    let words: Words = ["essen", "Essen", "leben", "Leben", "und"].into_iter().collect();
    let vectors =
        array![[1.0, 0.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0], [0.0, 1.0, 1.0], [1.0, 1.0, 0.0]];
    assert_eq!(
        answer(&words, &vectors, &parse("essen Essen leben Leben"), &Settings::default())[0].value,
        Some(1.0)
    );
}

#[test]
fn a_section_cannot_pass_for_the_whole_or_for_a_half() {
    let benchmark = parse(": all\na b c d\n: dev\ne f g h\n: frequency:unknown\ni j k l\n");
    let scores =
        eval::values(&benchmark, &ranked([1.0, 2.0, 2.0].into_iter()), &Settings::default());
    let accuracies = scores.iter().filter(|score| score.metric == "accuracy");
    assert_eq!(
        Vec::from_iter(accuracies.map(|score| (&*score.section, score.total))),
        [
            ("all", 3),
            ("section:all", 1),
            ("section:dev", 1),
            ("section:frequency:unknown", 1),
            ("frequency:unknown", 3)
        ]
    );
}

#[test]
fn vectos_rule_counts_a_question_with_an_unknown_first_answer_as_wrong() {
    let words: Words = ["a", "as", "b", "bs"].into_iter().collect();
    let benchmark = Benchmark::parse("[set]", b"a\tas\nb\tunknown/bs\n", None).unwrap();
    let ranks = [false, true].map(|needs_first_answer| {
        let settings = Settings { needs_first_answer, oov: Oov::Zero, ..Settings::default() };
        answer(&words, &Array2::eye(4), &benchmark, &settings)[0].value
    });
    assert_eq!(ranks, [Some(1.0), Some(f32::INFINITY)]);
}
