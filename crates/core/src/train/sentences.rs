//! Training on the caller's own batches of sentences, each at the caller's rate.

use super::batch::{PIECE_TOKENS, Piece, keep_probabilities};
use super::setup::Lookups;
use super::{KeepPlaces, Setup, TrainSettings};
use crate::random::Key;
use crate::{Error, InputMap, LockFactor, Result, Table};

/// Its draws follow from the seed and the number of the batch.
pub struct SentenceTrainer {
    setup: Setup,
    keep: Vec<f64>,
    lookups: Lookups,
    n_batches: u64,
}

impl SentenceTrainer {
    /// `counts` decide the subsampling, the negatives and the tree. The settings' epochs, rates
    /// and shuffling are left to the caller.
    pub fn new(counts: &[u64], inputs: InputMap, settings: TrainSettings) -> Result<Self> {
        if settings.architecture.has_documents()
            || settings.lanes > 1
            || inputs.n_inputs() != counts.len()
        {
            let problem = "batches of sentences train skip-gram or CBOW in one lane, with an input for each word";
            return Err(Error::Invalid(problem.into()));
        }
        let keep = keep_probabilities(counts, settings.subsample);
        let setup = Setup::new(counts, inputs, settings, 0.0)?;
        Ok(Self { keep, lookups: Lookups::new(&setup), n_batches: 0, setup })
    }

    /// As [`super::Trainer::lock_outputs`].
    pub fn lock_outputs(&mut self, factors: Vec<LockFactor>) {
        self.setup.rules.output_locks = factors;
    }

    /// Trains on the sentences in order, where `None` is an unknown word. Returns how many words
    /// were trained, which leaves out those and the subsampled ones.
    ///
    /// # Panics
    /// If an id is not a word's.
    pub fn train(
        &mut self,
        sentences: &[Vec<Option<u32>>],
        rate: f64,
        input: &mut Table,
        output: &mut Table,
    ) -> Result<usize> {
        self.setup.check_shapes(input, output)?;
        self.setup.set_rate(rate)?;
        let key = Key::new(self.setup.settings.seed, "sentences").at(self.n_batches);
        self.n_batches += 1;
        let lines: Vec<_> =
            (0..).zip(sentences).map(|(at, ids)| self.subsampled(ids, key.at(at))).collect();
        let mut pieces = Vec::new();
        for (line, places) in &lines {
            for start in (0..line.len()).step_by(PIECE_TOKENS) {
                let key = key.with_bytes(b"examples").at(pieces.len() as u64);
                let centres = start..line.len().min(start + PIECE_TOKENS);
                pieces.push(Piece { line, places, centres, labels: &[], key });
            }
        }
        let setup = &self.setup;
        let tally = setup.train(
            &pieces,
            0.0..0.0,
            &mut self.lookups,
            &mut setup.input_table(input),
            output,
        );
        // Scanning the tables would cost more than a batch, so the rows of its words stand for them.
        let is_finite = |&id: &u32| {
            setup
                .inputs
                .parts(id)
                .iter()
                .take(1)
                .all(|part| input.row(part.row as usize)[0].is_finite())
        };
        if !tally.loss.is_finite() || !lines.iter().flat_map(|(line, _)| line).all(is_finite) {
            return Err(Error::Diverged { epoch: 1, rate: rate as f32 });
        }
        Ok(lines.iter().map(|(line, _)| line.len()).sum())
    }

    /// The kept ids, and the place of each.
    fn subsampled(&self, ids: &[Option<u32>], key: Key) -> (Vec<u32>, Vec<u32>) {
        let (mut random, keep_places) = (key.stream(), self.setup.settings.keep_places);
        let (mut line, mut places, mut place) = (Vec::new(), Vec::new(), 0);
        for &id in ids {
            let kept = id.filter(|&id| random.unit() < self.keep[id as usize]);
            if let Some(id) = kept {
                line.push(id);
                places.push(place);
            }
            let takes_place = match keep_places {
                KeepPlaces::None => kept.is_some(),
                KeepPlaces::Unknown => kept.is_some() || id.is_none(),
                KeepPlaces::All => true,
            };
            place += u32::from(takes_place);
        }
        (line, places)
    }
}
