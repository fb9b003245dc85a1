//! Which examples the planner makes of a text.

use super::*;

#[test]
fn every_pair_within_a_line_is_trained_exactly_once() {
    // One line spans several blocks, and every token is a word of its own.
    let lines = [0..10_000, 10_000..10_003, 10_003..10_004, 10_004..10_006];
    let text: String = lines
        .iter()
        .map(|line| line.clone().map(|word| format!("{word:05} ")).collect::<String>() + "\n")
        .collect();
    let settings = TrainSettings {
        fixed_window: true,
        window: 3,
        negatives: 0,
        negative_sharing: Sharing::Window,
        chunk: None,
        ..plain(Architecture::SkipGram, Loss::Ns)
    };
    let examples = Case::new(&text, settings, 1).examples();
    let mut pairs: Vec<(u32, u32)> = examples
        .iter()
        .flat_map(|example| example.inputs.iter().map(|&input| (input, example.targets[0].0.row())))
        .collect();
    assert!(!pairs.is_sorted_by_key(|pair| pair.1), "the line was not shuffled");
    pairs.sort_unstable();
    let near = |line: &std::ops::Range<u32>| {
        line.clone()
            .flat_map(|a| {
                (a.saturating_sub(3)..=a + 3)
                    .filter(move |b| *b != a && line.contains(b))
                    .map(move |b| (a, b))
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(pairs, lines.iter().flat_map(near).collect::<Vec<_>>());
}

#[test]
fn windows_subsampling_and_rate_follow_their_rules() {
    let settings = TrainSettings {
        subsample: 0.01,
        min_lr: 0.01,
        negative_sharing: Sharing::Window,
        ..plain(Architecture::SkipGram, Loss::Hs)
    };
    let examples = Case::new(&"a a a b ".repeat(25_000), settings, 1).examples();
    let keep = |frequency: f64| (0.01 / frequency).sqrt() + 0.01 / frequency;
    let n_expected = 75_000.0 * keep(0.75) + 25_000.0 * keep(0.25);
    assert!((examples.len() as f64 / n_expected - 1.0).abs() < 0.02);
    let mean_window = examples.iter().map(|example| example.inputs.len()).sum::<usize>() as f64
        / examples.len() as f64;
    assert!((mean_window - 6.0).abs() < 0.1);
    for (index, rate) in [(0, 0.05), (examples.len() / 2, 0.03), (examples.len() - 1, 0.01)] {
        assert!((examples[index].rate - rate).abs() < 1e-4);
    }
}

#[test]
fn a_path_has_the_opposite_of_its_code_bits_as_labels() {
    let case = Case::new(
        "a a a a b b c c d e",
        TrainSettings {
            negative_sharing: Sharing::Window,
            shuffle: false,
            ..plain(Architecture::SkipGram, Loss::Hs)
        },
        1,
    );
    let path: Vec<_> = case.examples()[9]
        .targets
        .iter()
        .map(|(target, _)| (target.row(), !target.label()))
        .collect();
    assert_eq!(path, HuffmanTree::new(&[4, 2, 2, 1, 1]).path(4).collect::<Vec<_>>());
}

#[test]
fn each_token_meets_the_labels_of_its_own_document() {
    let lengths = [5000, 1, 3, 4091, 9000, 2];
    let text: String = (0..)
        .zip(lengths)
        .map(|(document, length)| format!("w{document} ").repeat(length) + "\n\n")
        .collect();
    let case = Case::new(
        &text,
        TrainSettings {
            train_words: false,
            negatives: 0,
            chunk: None,
            ..plain(Architecture::Dbow, Loss::Ns)
        },
        1,
    );
    let examples = case.examples();
    assert_eq!(examples.len(), lengths.iter().sum::<usize>());
    for Example { inputs, targets, .. } in examples {
        assert_eq!(
            case.vocabulary.words().get(targets[0].0.row() as usize),
            &format!("w{}", inputs[0] - 6)
        );
    }
    assert!((0..6).all(|document| case.corpus.document(document).unwrap()
        == vec![format!("w{document}"); lengths[document]].join(" ").as_bytes()));
}

/// The input and the target of each example of a text in its own order, with `X` as an unknown word.
fn pairs_of(text: &str, settings: TrainSettings) -> Vec<(Vec<u32>, u32)> {
    let mut case = Case::new(
        text,
        TrainSettings { negatives: 0, fixed_window: true, shuffle: false, ..settings },
        1,
    );
    let ids = (0..case.vocabulary.len()).filter(|&id| case.vocabulary.words().get(id) != "X");
    let (words, counts): (Vec<_>, _) =
        ids.map(|id| (case.vocabulary.words().get(id), case.vocabulary.counts()[id])).unzip();
    case.vocabulary = Vocabulary::new(words.into_iter().collect(), counts).unwrap();
    let examples = case.with_one_row_each().examples();
    examples.into_iter().map(|example| (example.inputs, example.targets[0].0.row())).collect()
}

#[test]
fn each_context_word_can_predict_the_centre() {
    let settings = TrainSettings { window: 1, ..plain(Architecture::SkipGram, Loss::Ns) };
    let pairs = |settings| {
        Vec::from_iter(
            pairs_of("a b c", settings).into_iter().map(|(inputs, target)| (inputs[0], target)),
        )
    };
    assert_eq!(pairs(settings.clone()), [(0, 1), (1, 0), (1, 2), (2, 1)]);
    assert_eq!(
        pairs(TrainSettings { context_predicts: true, ..settings }),
        [(1, 0), (0, 1), (2, 1), (1, 2)]
    );
}

#[test]
fn tokens_that_are_left_out_can_keep_their_places() {
    let settings = |keep_places, subsample| TrainSettings {
        window: 2,
        keep_places,
        subsample,
        ..plain(Architecture::Cbow, Loss::Ns)
    };
    let pairs = |keep_places| pairs_of("a X b X X c", settings(keep_places, 0.0));
    assert_eq!(pairs(KeepPlaces::None), [(vec![1, 2], 0), (vec![0, 2], 1), (vec![0, 1], 2)]);
    assert_eq!(pairs(KeepPlaces::Unknown), [(vec![1], 0), (vec![0], 1)]);

    // Subsampling drops nearly every `a`, and none of the words that occur once.
    let text: String = (0..3000).map(|word| format!("a a a w{word} ")).collect();
    let n_rare_pairs = |keep_places| {
        let pairs = pairs_of(&text, settings(keep_places, 1e-4));
        pairs
            .iter()
            .filter(|(inputs, target)| *target != 0 && inputs.iter().any(|&id| id != 0))
            .count()
    };
    assert_eq!(
        [KeepPlaces::Unknown, KeepPlaces::All].map(|places| n_rare_pairs(places) / 100),
        [30, 0]
    );
    assert_eq!(n_rare_pairs(KeepPlaces::All), 0);
}

#[test]
fn losses_in_turn_make_an_example_of_the_path_and_one_of_the_negatives() {
    let settings = TrainSettings { losses_in_turn: true, ..plain(Architecture::Cbow, Loss::Both) };
    // With two words, row 2 is the root.
    assert_eq!(pairs_of("a b", settings), [(vec![1], 2), (vec![1], 0), (vec![0], 2), (vec![0], 1)]);
}
