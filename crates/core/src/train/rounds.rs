//! Single training steps as public calls, on tables that the caller owns. They run on the
//! trainer's own output stage.

use ndarray::{ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, aview1};

use super::chunk::{Chunk, SPARE_SLOTS};
use super::loss::{add_negatives, add_path};
use super::output_stage::{OutputStage, Rules};
use super::{Architecture, Saturation, TrainSettings};
use crate::kernel::{Block, LANES, MAX_INPUTS, Rows, Target};
use crate::random::Key;
use crate::{Error, LockFactor, NoiseTable, Result};

/// Fills the short rows of a [`RoundBatch`].
pub const PADDING: usize = usize::MAX;

/// One example. In a skip-gram round each input predicts the target; in a CBOW round their mean does.
#[derive(Clone, Debug, Default)]
pub struct Round {
    /// Rows of the input table: the centre word, or the context.
    pub words: Vec<usize>,
    /// More rows of the input table, which train even while words are frozen.
    pub labels: Vec<usize>,
    /// For negative sampling.
    pub target: usize,
    /// Decides which negatives are drawn.
    pub random: u64,
    /// For hierarchical softmax: the inner nodes above the target, each with its code bit.
    pub path: Vec<(usize, bool)>,
    pub rate: f32,
}

/// The fields of [`Round`], with a row for each round. Unused ones may have no columns.
#[derive(Clone, Copy)]
pub struct RoundBatch<'a> {
    pub words: ArrayView2<'a, usize>,
    pub labels: ArrayView2<'a, usize>,
    pub targets: ArrayView1<'a, usize>,
    pub randoms: ArrayView1<'a, u64>,
    pub nodes: ArrayView2<'a, usize>,
    pub codes: ArrayView2<'a, bool>,
    pub rates: ArrayView1<'a, f32>,
}

pub struct NegativeSampling<'a> {
    /// A row for each word.
    pub output: ArrayViewMut2<'a, f32>,
    pub noise: &'a NoiseTable,
    pub negatives: usize,
}

/// The tables that rounds change in place. After an error nothing has changed.
///
/// ```
/// use embed_core::{Architecture, Round, Rounds};
/// use ndarray::Array2;
///
/// let (mut input, mut nodes) = (Array2::from_elem((2, 3), 0.5), Array2::zeros((1, 3)));
/// let round = Round { words: vec![1], path: vec![(0, false)], rate: 0.1, ..Round::default() };
/// let mut tables = Rounds { nodes: Some(nodes.view_mut()), ..Rounds::new(Architecture::SkipGram, input.view_mut()) };
/// tables.train(&round)?;
/// assert_eq!(nodes[[0, 0]], (1.0 - 0.5) * 0.1 * 0.5);
/// # Ok::<(), embed_core::Error>(())
/// ```
pub struct Rounds<'a> {
    /// `Cbow` and `Dm` average the inputs; the others train each on its own.
    pub architecture: Architecture,
    pub input: ArrayViewMut2<'a, f32>,
    pub negative_sampling: Option<NegativeSampling<'a>>,
    /// A row for each inner node, for hierarchical softmax.
    pub nodes: Option<ArrayViewMut2<'a, f32>>,
    /// A factor for each input row.
    pub locks: Option<&'a [LockFactor]>,
    pub train_words: bool,
}

/// The id of an inference vector among a chunk's inputs.
const INFERRED: u32 = u32::MAX;

impl<'a> Rounds<'a> {
    pub fn new(architecture: Architecture, input: ArrayViewMut2<'a, f32>) -> Self {
        Self {
            architecture,
            input,
            negative_sampling: None,
            nodes: None,
            locks: None,
            train_words: true,
        }
    }

    pub fn train(&mut self, round: &Round) -> Result<()> {
        self.run(std::slice::from_ref(round), None)
    }

    /// Equal to its rounds one by one.
    pub fn train_batch(&mut self, batch: RoundBatch) -> Result<()> {
        let RoundBatch { words, labels, targets, randoms, nodes, codes, rates } = batch;
        if [words.nrows(), labels.nrows(), targets.len(), randoms.len(), nodes.nrows()]
            != [rates.len(); 5]
            || nodes.dim() != codes.dim()
        {
            return Err(Error::Invalid(
                "each array of a batch needs a row for each round, and codes the shape of nodes"
                    .into(),
            ));
        }
        let unpadded =
            |row: ArrayView1<usize>| row.iter().copied().filter(|&id| id != PADDING).collect();
        let round = |at: usize| Round {
            words: unpadded(words.row(at)),
            labels: unpadded(labels.row(at)),
            target: targets[at],
            random: randoms[at],
            path: nodes
                .row(at)
                .iter()
                .copied()
                .zip(codes.row(at).iter().copied())
                .filter(|step| step.0 != PADDING)
                .collect(),
            rate: rates[at],
        };
        self.run(&(0..rates.len()).map(round).collect::<Vec<_>>(), None)
    }

    /// Trains `passes` times, with fresh negatives and a rate that falls linearly to `min_rate`.
    pub fn repeat(&mut self, round: &Round, passes: usize, min_rate: f32) -> Result<()> {
        self.run(&repeats(round, passes, min_rate), None)
    }

    /// As [`Self::repeat`], but `vector` is one more input, and the only thing that changes.
    pub fn infer(
        &mut self,
        vector: ArrayViewMut1<f32>,
        round: &Round,
        passes: usize,
        min_rate: f32,
    ) -> Result<()> {
        self.run(&repeats(round, passes, min_rate), Some(vector))
    }

    fn check(&self, round: &Round, inferred: Option<usize>) -> Result<()> {
        let (n_inputs, dim) = self.input.dim();
        let outputs = self.negative_sampling.as_ref().map(|sampling| sampling.output.dim());
        let nodes = self.nodes.as_ref().map(|nodes| nodes.dim());
        let problem = if dim == 0
            || outputs.or(nodes).is_none()
            || outputs
                .into_iter()
                .chain(nodes)
                .map(|shape| shape.1)
                .chain(inferred)
                .any(|other| other != dim)
        {
            "rounds need an output table, and all tables and vectors equally wide"
        } else if self.locks.is_some_and(|locks| locks.len() != n_inputs) {
            "rounds need one lock factor for each input row"
        } else if self.negative_sampling.as_ref().is_some_and(|sampling| {
            sampling.noise.n_ids() != sampling.output.nrows()
                || round.target >= sampling.output.nrows()
        }) {
            "the target, and each id of the noise table, needs an output row"
        } else if round.words.iter().chain(&round.labels).any(|&row| row >= n_inputs)
            || (round.words.len() + round.labels.len() == 0 && inferred.is_none())
        {
            "a round needs at least one input, and each must be a row of the input table"
        } else if round.path.iter().any(|step| step.0 >= nodes.map_or(0, |shape| shape.0)) {
            "each node of a path must be a row of the table of nodes"
        } else if !round.rate.is_finite() {
            "the rate must be finite"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem.into()))
    }

    fn run(&mut self, rounds: &[Round], mut inferred: Option<ArrayViewMut1<f32>>) -> Result<()> {
        rounds.iter().try_for_each(|round| {
            self.check(round, inferred.as_ref().map(|vector| vector.len()))
        })?;
        let rules = Rules::new(
            &TrainSettings { architecture: self.architecture, ..TrainSettings::default() },
            MAX_INPUTS,
            0,
        )?;
        let (mut stage, mut chunk, mut outputs) =
            (OutputStage::new(&rules), Chunk::default(), Vec::new());
        let (dim, width) = (self.input.ncols(), self.input.ncols().div_ceil(LANES));
        for round in rounds {
            let output_rows = self.plan(round, inferred.is_some(), &mut chunk);
            chunk.slots.clear();
            outputs.clear();
            for &id in &chunk.ids {
                push_padded(
                    &mut chunk.slots,
                    inferred
                        .as_ref()
                        .filter(|_| id == INFERRED)
                        .map_or_else(|| self.input.row(id as usize), |vector| vector.view()),
                );
            }
            chunk.slots.resize(chunk.slots.len() + SPARE_SLOTS * width, Block::default());
            output_rows
                .iter()
                .for_each(|&row| push_padded(&mut outputs, self.output_row(row).view()));

            stage.train(Rows::new(&mut outputs, width), &mut chunk);

            let unpadded = |blocks| aview1(&bytemuck::cast_slice::<Block, f32>(blocks)[..dim]);
            for (&id, change) in chunk.ids.iter().zip(chunk.slots.chunks(width)) {
                match &mut inferred {
                    Some(vector) if id == INFERRED => *vector += &unpadded(change),
                    Some(_) => {}
                    None => self.input.row_mut(id as usize).scaled_add(1.0, &unpadded(change)),
                }
            }
            for (&row, trained) in
                output_rows.iter().zip(outputs.chunks(width)).filter(|_| inferred.is_none())
            {
                self.output_row(row).assign(&unpadded(trained));
            }
        }
        Ok(())
    }

    fn n_word_outputs(&self) -> usize {
        self.negative_sampling.as_ref().map_or(0, |sampling| sampling.output.nrows())
    }

    /// The nodes are numbered after the words.
    fn output_row(&mut self, row: u32) -> ArrayViewMut1<'_, f32> {
        match (
            (row as usize).checked_sub(self.n_word_outputs()),
            &mut self.nodes,
            &mut self.negative_sampling,
        ) {
            (Some(node), Some(nodes), _) => nodes.row_mut(node),
            (_, _, sampling) => {
                sampling.as_mut().expect("the round was checked").output.row_mut(row as usize)
            }
        }
    }

    /// Makes `chunk` this one example, and returns the output rows that its targets now index.
    fn plan(&self, round: &Round, is_inference: bool, chunk: &mut Chunk) -> Vec<u32> {
        chunk.clear_plan();
        let inputs = round
            .words
            .iter()
            .chain(&round.labels)
            .map(|&row| row as u32)
            .chain(is_inference.then_some(INFERRED));
        inputs.for_each(|id| chunk.inputs.push(place_of(id, &mut chunk.ids)));
        let gain = |&id: &u32| match id {
            INFERRED => 1.0,
            _ if is_inference || !(self.train_words || round.labels.contains(&(id as usize))) => {
                0.0
            }
            _ => self.locks.map_or(1.0, |locks| locks[id as usize].get()),
        };
        chunk.gains = chunk.ids.iter().map(gain).chain([1.0; SPARE_SLOTS]).collect();
        (chunk.sizes, chunk.rate) = (vec![1.0; chunk.ids.len()], round.rate);

        let path: Vec<Target> = round
            .path
            .iter()
            .map(|&(node, code)| Target::new((self.n_word_outputs() + node) as u32, !code))
            .collect();
        add_path(&path, Saturation::Saturate, chunk);
        if let Some(NegativeSampling { noise, negatives, .. }) = &self.negative_sampling {
            add_negatives(
                round.target as u32,
                noise,
                *negatives,
                Saturation::Saturate,
                &mut Key::new(round.random, "round").stream(),
                chunk,
            );
        }
        chunk.end_example(0);
        let mut rows = Vec::new();
        chunk.targets.iter_mut().for_each(|target| {
            *target = Target::new(place_of(target.row(), &mut rows), target.label())
        });
        rows
    }
}

fn repeats(round: &Round, passes: usize, min_rate: f32) -> Vec<Round> {
    let rate = |pass: usize| {
        round.rate + (min_rate - round.rate) * pass as f32 / (passes.max(2) - 1) as f32
    };
    (0..passes)
        .map(|pass| Round {
            rate: rate(pass),
            random: round.random.wrapping_add(pass as u64),
            ..round.clone()
        })
        .collect()
}

/// Where `id` is in `distinct`, which gains it if it is new.
fn place_of(id: u32, distinct: &mut Vec<u32>) -> u32 {
    let place = distinct.iter().position(|&known| known == id).unwrap_or(distinct.len());
    distinct.extend((place == distinct.len()).then_some(id));
    place as u32
}

fn push_padded(blocks: &mut Vec<Block>, row: ArrayView1<f32>) {
    let start = blocks.len();
    blocks.resize(start + row.len().div_ceil(LANES), Block::default());
    ndarray::aview_mut1(&mut bytemuck::cast_slice_mut(&mut blocks[start..])[..row.len()])
        .assign(&row);
}
