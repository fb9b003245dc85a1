//! Single training steps as public calls, on tables that the caller owns. Tables of f32 run on the
//! trainer's own output stage, and tables of f64 on the plain rule that it is tested against.

mod group;
pub(super) mod plain;
mod real;

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2};
use rayon::prelude::*;

use super::{Architecture, Saturation};
use crate::{Error, LockFactor, NoiseTable, Result};
use group::{Group, Recipe};
pub use real::Real;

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

pub struct NegativeSampling<'a, F = f32> {
    /// A row for each word.
    pub output: ArrayViewMut2<'a, F>,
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
pub struct Rounds<'a, F = f32> {
    /// `Cbow` and `Dm` average the inputs; the others train each on its own.
    pub architecture: Architecture,
    pub input: ArrayViewMut2<'a, F>,
    pub negative_sampling: Option<NegativeSampling<'a, F>>,
    /// A row for each inner node, for hierarchical softmax.
    pub nodes: Option<ArrayViewMut2<'a, F>>,
    /// A factor for each input row.
    pub locks: Option<&'a [LockFactor]>,
    pub train_words: bool,
    /// What happens at a score beyond ±6, with either loss.
    pub saturation: Saturation,
}

impl<'a> Rounds<'a> {
    pub fn new(architecture: Architecture, input: ArrayViewMut2<'a, f32>) -> Self {
        Self::of(architecture, input)
    }
}

impl<'a> Rounds<'a, f64> {
    pub fn new_f64(architecture: Architecture, input: ArrayViewMut2<'a, f64>) -> Self {
        Self::of(architecture, input)
    }
}

impl RoundBatch<'_> {
    fn check(&self, locked: Option<ArrayView2<bool>>) -> Result<()> {
        let Self { words, labels, targets, randoms, nodes, codes, rates } = self;
        let n_rows = [words.nrows(), labels.nrows(), targets.len(), randoms.len(), nodes.nrows()];
        if n_rows != [rates.len(); 5]
            || nodes.dim() != codes.dim()
            || locked.is_some_and(|locked| locked.dim() != words.dim())
        {
            let problem = "each array of a batch needs a row for each round, codes the shape of nodes, and locks that of words";
            return Err(Error::Invalid(problem.into()));
        }
        Ok(())
    }

    /// Makes `round` the one at `at`, and `locks` its row of `locked`.
    fn fill(
        &self,
        at: usize,
        locked: Option<ArrayView2<bool>>,
        (round, locks): &mut (Round, Vec<bool>),
    ) {
        let Round { words, labels, target, random, path, rate } = round;
        for (ids, rows) in [(words, self.words), (labels, self.labels)] {
            ids.clear();
            ids.extend(rows.row(at).iter().filter(|&&id| id != PADDING));
        }
        path.clear();
        let steps = self.nodes.row(at).into_iter().zip(self.codes.row(at));
        path.extend(steps.filter(|step| *step.0 != PADDING).map(|(&node, &code)| (node, code)));
        locks.clear();
        if let Some(locked) = locked {
            let places = self.words.row(at).into_iter().zip(locked.row(at));
            locks.extend(places.filter(|place| *place.0 != PADDING).map(|place| place.1));
        }
        (*target, *random, *rate) = (self.targets[at], self.randoms[at], self.rates[at]);
    }
}

impl<'a, F: Real> Rounds<'a, F> {
    fn of(architecture: Architecture, input: ArrayViewMut2<'a, F>) -> Self {
        Self {
            architecture,
            input,
            negative_sampling: None,
            nodes: None,
            locks: None,
            train_words: true,
            saturation: Saturation::Saturate,
        }
    }

    pub fn train(&mut self, round: &Round) -> Result<()> {
        self.train_locked(round, &vec![false; round.words.len()])
    }

    /// The same, but each of `round.words` whose place is `locked` takes part and does not move.
    pub fn train_locked(&mut self, round: &Round, locked: &[bool]) -> Result<()> {
        self.check(round, None)?;
        if locked.len() != round.words.len() {
            return Err(Error::Invalid("a round needs one lock for each of its words".into()));
        }
        let mut group = Group::default();
        group.add(&self.recipe(), round, locked);
        self.run(&[group])
    }

    /// Equal to its rounds one by one. The threads of the current pool prepare later rounds while
    /// one trains, so the bytes do not depend on them.
    pub fn train_batch(&mut self, batch: RoundBatch) -> Result<()> {
        self.train_rounds(batch, None)
    }

    /// The same with a lock for each place of `batch.words`, as in [`Self::train_locked`].
    pub fn train_batch_locked(
        &mut self,
        batch: RoundBatch,
        locked: ArrayView2<bool>,
    ) -> Result<()> {
        self.train_rounds(batch, Some(locked))
    }

    fn train_rounds(&mut self, batch: RoundBatch, locked: Option<ArrayView2<bool>>) -> Result<()> {
        /// The rows of a group fit in a core's cache, and a share of groups is worth a thread.
        const GROUP: usize = 64;
        const SHARE: usize = 64 * GROUP;
        batch.check(locked)?;
        let n_rounds = batch.rates.len();
        let fault = |round: &mut (Round, _), at| {
            batch.fill(at, locked, round);
            self.check(&round.0, None).err()
        };
        if let Some(error) = (0..n_rounds)
            .into_par_iter()
            .with_min_len(SHARE)
            .map_init(Default::default, fault)
            .find_map_first(|fault| fault)
        {
            return Err(error);
        }
        let recipe = self.recipe();
        let plan = |first: usize| {
            let (mut groups, mut round) = (vec![Group::with_room(GROUP)], Default::default());
            for at in first..n_rounds.min(first + GROUP) {
                batch.fill(at, locked, &mut round);
                if groups.last().is_some_and(|group| !group.can_take(&recipe, &round.0, &round.1)) {
                    groups.push(Group::default());
                }
                groups.last_mut().expect("there is one").add(&recipe, &round.0, &round.1);
            }
            groups
        };
        let plan_share = |first: usize| -> Vec<Group> {
            (first..n_rounds.min(first + SHARE))
                .into_par_iter()
                .step_by(GROUP)
                .flat_map_iter(plan)
                .collect()
        };
        let mut planned = plan_share(0);
        for first in (0..n_rounds).step_by(SHARE) {
            let (trained, next) = rayon::join(|| self.run(&planned), || plan_share(first + SHARE));
            trained?;
            planned = next;
        }
        Ok(())
    }

    /// Trains `passes` times, with fresh negatives and a rate that falls linearly to `min_rate`.
    pub fn repeat(&mut self, round: &Round, passes: usize, min_rate: f32) -> Result<()> {
        let rounds: Vec<Round> =
            (0..passes).map(|pass| at_pass(round, pass, passes, min_rate)).collect();
        rounds.iter().try_for_each(|round| self.check(round, None))?;
        rounds.iter().try_for_each(|round| self.train(round))
    }

    /// As [`Self::repeat`], but `vector` is one more input, and the only thing that changes.
    pub fn infer(
        &mut self,
        vector: ArrayViewMut1<F>,
        round: &Round,
        passes: usize,
        min_rate: f32,
    ) -> Result<()> {
        self.infer_rounds(vector, std::slice::from_ref(round), passes, min_rate)
    }

    /// The same for many targets. Each pass meets them all, at rates that fall from each round's
    /// own. In CBOW the vector moves after each; in skip-gram once a pass, by the sum of their gradients.
    pub fn infer_batch(
        &mut self,
        vector: ArrayViewMut1<F>,
        batch: RoundBatch,
        passes: usize,
        min_rate: f32,
    ) -> Result<()> {
        batch.check(None)?;
        let round = |at| {
            let mut round = Default::default();
            batch.fill(at, None, &mut round);
            round.0
        };
        self.infer_rounds(
            vector,
            &Vec::from_iter((0..batch.rates.len()).map(round)),
            passes,
            min_rate,
        )
    }

    fn infer_rounds(
        &mut self,
        mut vector: ArrayViewMut1<F>,
        rounds: &[Round],
        passes: usize,
        min_rate: f32,
    ) -> Result<()> {
        for round in rounds {
            self.check(round, Some(vector.len()))?;
            self.check(&Round { rate: min_rate, ..round.clone() }, Some(vector.len()))?;
        }
        let rules = self.rules()?;
        let mut bench = F::bench(&rules, vector.len());
        for pass in 0..passes {
            let mut pending = Array1::<F>::zeros(vector.len());
            for round in rounds {
                let group =
                    Group::of_inference(&self.recipe(), &at_pass(round, pass, passes, min_rate));
                let inferred = self.infer_once(&mut bench, &group, vector.view());
                if self.architecture.joins_inputs() {
                    vector.assign(&inferred);
                } else {
                    pending = pending + (inferred - &vector);
                }
            }
            vector.scaled_add(F::one(), &pending);
        }
        Ok(())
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

    fn recipe(&self) -> Recipe<'a> {
        let sampling = self.negative_sampling.as_ref();
        Recipe {
            noise: sampling.map(|sampling| (sampling.noise, sampling.negatives)),
            first_node: self.n_word_outputs(),
            locks: self.locks,
            train_words: self.train_words,
            saturation: self.saturation,
        }
    }

    fn n_word_outputs(&self) -> usize {
        self.negative_sampling.as_ref().map_or(0, |sampling| sampling.output.nrows())
    }
}

fn at_pass(round: &Round, pass: usize, passes: usize, min_rate: f32) -> Round {
    let rate = round.rate + (min_rate - round.rate) * pass as f32 / (passes.max(2) - 1) as f32;
    Round { rate, random: round.random.wrapping_add(pass as u64), ..round.clone() }
}
