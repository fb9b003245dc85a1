//! The tuned path against a plain reference in f64, and that reference against finite differences.

use ndarray::{Array1, Array2};

use super::chunk::{Chunk, slice};
use super::planner::Planner;
use super::rounds::plain;
use super::*;
use crate::kernel::{InstructionSet, Target};
use crate::random::Key;
use crate::{HuffmanTree, TextSettings};

/// Input ids, and the output rows that they are scored against.
struct Example {
    inputs: Vec<u32>,
    targets: Vec<(Target, Saturation)>,
    rate: f64,
    n_before: usize,
}

/// Words made of overlapping rows, some repeated and some locked.
struct Case {
    corpus: Corpus,
    vocabulary: Vocabulary,
    rows: Vec<Vec<u32>>,
    locks: Vec<LockFactor>,
    settings: TrainSettings,
    dim: usize,
    /// The size of the start values.
    spread: f32,
}

type Tables = [Array2<f64>; 2];

fn plain(architecture: Architecture, loss: Loss) -> TrainSettings {
    TrainSettings {
        architecture,
        loss,
        negative_sharing: Sharing::None,
        chunk: Some(1),
        lag: false,
        subsample: 0.0,
        epochs: 1,
        ..TrainSettings::default()
    }
}

fn every_variant() -> Vec<TrainSettings> {
    let mut variants = Vec::new();
    for loss in [Loss::Ns, Loss::Hs, Loss::Both] {
        variants.push(plain(Architecture::SkipGram, loss));
        variants.push(plain(Architecture::Dm, loss));

        variants.push(plain(Architecture::Dbow, loss));
        variants.push(TrainSettings { train_words: false, ..plain(Architecture::Dbow, loss) });
        for cbow_hidden in [CbowHidden::Mean, CbowHidden::Sum] {
            for cbow_gradient in [CbowGradient::Whole, CbowGradient::Divided] {
                variants.push(TrainSettings {
                    cbow_hidden,
                    cbow_gradient,
                    lr: 0.01,
                    ..plain(Architecture::Cbow, loss)
                });
            }
        }
    }
    variants
}

impl Case {
    fn new(text: &str, settings: TrainSettings, dim: usize) -> Self {
        let corpus = Corpus::from_text(text, &TextSettings::default()).unwrap();
        let vocabulary = corpus.vocabulary(1, None).unwrap();
        let n_labels =
            if settings.architecture.has_documents() { corpus.labels().names().len() } else { 0 };
        let n_words = (vocabulary.len() + n_labels) as u32;
        let rows = (0..n_words)
            .map(|word| {
                [word, n_words + word % 3, n_words + word % 4]
                    [..if (word as usize) < vocabulary.len() { 1 + word as usize % 3 } else { 1 }]
                    .to_vec()
            })
            .collect();
        let locks = (0..n_words + 4)
            .map(|row| LockFactor::new([1.0, 1.0, 0.5, 1.0, 0.0][row as usize % 5]).unwrap())
            .collect();
        Self { corpus, vocabulary, rows, locks, settings, dim, spread: 1.0 }
    }

    fn with_one_row_each(mut self) -> Self {
        self.rows = (0..self.vocabulary.len() as u32).map(|word| vec![word]).collect();
        self
    }

    fn trainer(&self) -> Trainer<'_> {
        Trainer::new(
            &self.corpus,
            &self.vocabulary,
            InputMap::new(&self.rows, &self.locks),
            self.settings.clone(),
        )
        .unwrap()
    }

    fn start(&self) -> [Table; 2] {
        [(self.locks.len(), 1), (self.settings.output_rows(self.vocabulary.len()), 2)].map(
            |(n_rows, seed)| {
                let mut table = Table::seeded(n_rows, self.dim, seed).unwrap();
                table
                    .view_mut()
                    .mapv_inplace(|value| value * self.spread * (self.dim as f32).powf(0.75));
                table
            },
        )
    }

    fn tuned(&self) -> (Tables, f64) {
        let ([mut input, mut output], mut trainer) = (self.start(), self.trainer());
        while trainer.step(&mut input, &mut output).unwrap().is_some() {}
        (widened([input, output]), trainer.losses()[0].unwrap())
    }

    /// What the planner asks for in the first epoch.
    fn examples(&self) -> Vec<Example> {
        let Trainer { setup, mut source, labels, mut indices, .. } = self.trainer();
        let batch = source.batch(0, 0).unwrap();
        let pieces = batch.pieces(labels.as_deref());
        let (mut planner, mut chunk) = (
            Planner::new(&setup, &mut indices[0], setup.schedule.chunk, &pieces, 0.0..1.0),
            Chunk::default(),
        );
        let mut examples = Vec::new();
        while planner.plan(&mut chunk) {
            examples.extend(examples_of(&chunk));
        }
        examples
    }

    /// The rows of a hidden vector, their weight in it, and the share of its gradient that each gets.
    fn bag(&self, inputs: &[u32]) -> (Vec<usize>, f64, f64) {
        let rows: Vec<usize> = inputs
            .iter()
            .flat_map(|&id| &self.rows[id as usize])
            .map(|&row| row as usize)
            .collect();
        let (per_row, is_cbow) =
            (1.0 / rows.len() as f64, self.settings.architecture.joins_inputs());
        let weight =
            if is_cbow && self.settings.cbow_hidden == CbowHidden::Sum { 1.0 } else { per_row };
        (
            rows,
            weight,
            if is_cbow && self.settings.cbow_gradient == CbowGradient::Divided {
                per_row
            } else {
                1.0
            },
        )
    }

    fn hidden(&self, inputs: &[u32], input: &Array2<f64>) -> Array1<f64> {
        let (rows, weight, _) = self.bag(inputs);
        rows.iter().fold(Array1::zeros(self.dim), |sum, &row| sum + &input.row(row) * weight)
    }

    /// The rule of the method, one output row at a time. A skip-gram window meets each row at once.
    fn reference_step(&self, example: &Example, [input, output]: &mut Tables) -> f64 {
        let size = if self.settings.architecture.joins_inputs() { example.inputs.len() } else { 1 };
        let hidden: Vec<_> =
            example.inputs.chunks(size).map(|inputs| self.hidden(inputs, input)).collect();
        let (gradients, loss) = plain::meet(&hidden, &example.targets, example.rate, output);
        for (inputs, gradient) in example.inputs.chunks(size).zip(gradients) {
            let (rows, _, share) = self.bag(inputs);
            rows.into_iter().for_each(|row| {
                input.row_mut(row).scaled_add(share * f64::from(self.locks[row].get()), &gradient)
            });
        }
        loss / hidden.len() as f64
    }

    #[track_caller]
    fn check_against_reference(mut self) {
        let (mut expected, examples) = (widened(self.start()), self.examples());
        let pairs = |example: &Example| {
            if self.settings.architecture.joins_inputs() {
                1.0
            } else {
                example.inputs.len() as f64
            }
        };
        let total: f64 = examples
            .iter()
            .map(|example| pairs(example) * self.reference_step(example, &mut expected))
            .sum();
        let mean_loss = total
            / examples
                .iter()
                .map(|example| pairs(example) * example.targets.len() as f64)
                .sum::<f64>();
        let mut first = None;
        for set in InstructionSet::available() {
            self.settings.instruction_set = Some(set);
            let (tables, loss) = self.tuned();
            let worst = tables
                .iter()
                .zip(&expected)
                .flat_map(|(a, b)| a - b)
                .fold(0.0, |worst: f64, error| worst.max(error.abs()));
            assert!(
                worst < 2e-4 && (loss - mean_loss).abs() < 1e-3,
                "off by {worst}, loss {loss} for {mean_loss}, dim {}, {:?}",
                self.dim,
                self.settings
            );
            assert!(
                *first.get_or_insert((tables.clone(), loss)) == (tables, loss),
                "{} gives other bits",
                set.name()
            );
        }
    }
}

fn examples_of(chunk: &Chunk) -> Vec<Example> {
    let read = |example: &super::chunk::Example| Example {
        inputs: slice(&chunk.inputs, &example.inputs)
            .iter()
            .map(|&slot| chunk.ids[slot as usize])
            .collect(),
        targets: plain::targets_of(chunk, slice(&chunk.runs, &example.runs)),
        rate: example.rate.into(),
        n_before: example.n_before as usize,
    };
    chunk.examples.iter().map(read).collect()
}

fn widened(tables: [Table; 2]) -> Tables {
    tables.map(|table| table.view().mapv(f64::from))
}

fn log_loss(score: f64, target: Target) -> f64 {
    (if target.label() { -score } else { score }).exp().ln_1p()
}

fn random_text(n_tokens: usize, n_words: usize) -> String {
    let mut random = Key::new(7, "text").stream();
    (1..=n_tokens)
        .map(|position| {
            format!("w{}{}", random.below(n_words), if position % 23 == 0 { '\n' } else { ' ' })
        })
        .collect()
}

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
        let Trainer { setup, mut source, labels, mut indices, .. } = case.trainer();
        assert_eq!(setup.schedule.lanes, lanes);
        let n_in_full = if case.settings.architecture.joins_inputs() { 4.0 } else { 2.0 };
        let batch = source.batch(0, 0).unwrap();
        let pieces = batch.pieces(labels.as_deref());
        let shares = super::batch::deal(&pieces, lanes);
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
