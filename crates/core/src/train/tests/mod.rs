//! Small cases of training, and a plain reference in f64 to hold the tuned path against.

mod lanes;
mod plans;
mod steps;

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
        let Trainer { setup, mut source, labels, lookups, .. } = self.trainer();
        let mut indices = lookups.indices;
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
