//! A vector for a new text: a fresh label is trained on it, with all else frozen.

use rayon::prelude::*;

use super::batch::{Piece, keep_probabilities};
use super::chunk::{Chunk, SPARE_SLOTS};
use super::output_stage::OutputStage;
use super::planner::{Planner, SlotIndex};
use super::{Setup, TrainSettings};
use crate::kernel::{Block, Rows, Target, prefetch};
use crate::random::Key;
use crate::{Error, InputMap, LockFactor, Result, Table};

/// Short enough for a chunk's output rows to stay in the first cache.
const CHUNK: usize = 8;

pub struct Inference {
    setup: Setup,
    keep: Vec<f64>,
    words: Table,
    output: Table,
}

impl Inference {
    /// `words` holds each word's vector, and `sizes` the weight in a mean of each word and then
    /// of the label. The settings are those
    /// of training, with the passes as `epochs` and the rates and the seed of inference.
    pub fn new(
        counts: &[u64],
        sizes: &[usize],
        words: Table,
        output: Table,
        settings: TrainSettings,
    ) -> Result<Self> {
        let shapes = [sizes.len(), words.n_rows(), output.n_rows(), output.dim()];
        if !settings.architecture.has_documents()
            || shapes
                != [counts.len() + 1, counts.len(), settings.output_rows(counts.len()), words.dim()]
        {
            return Err(Error::Invalid("inference needs the tables of a dbow or dm model".into()));
        }
        let rows: Vec<[u32; 1]> = (0..sizes.len() as u32).map(|row| [row]).collect();
        let locks = [vec![LockFactor::FROZEN; counts.len()], vec![LockFactor::FREE]].concat();
        let mut inputs = InputMap::new(&rows, &locks);
        sizes.iter().enumerate().for_each(|(id, &size)| inputs.set_size(id, size));
        let keep = keep_probabilities(counts, settings.subsample);
        let settings = TrainSettings {
            train_words: false,
            chunk: Some(CHUNK),
            lag: false,
            lanes: 1,
            half_rows: false,
            ..settings
        };
        Ok(Self { setup: Setup::new(counts, inputs, settings, 0.0)?, keep, words, output })
    }

    /// The vector of each text of word ids, or `None` for an empty one. Each depends on its own
    /// text alone.
    ///
    /// # Panics
    /// If an id is not a word's.
    pub fn infer(&self, texts: &[Vec<u32>]) -> Vec<Option<Vec<f32>>> {
        let workspace = || {
            (
                SlotIndex::new(self.setup.inputs.n_inputs()),
                OutputStage::new(&self.setup.rules),
                Chunk::default(),
            )
        };
        texts
            .par_iter()
            .map_init(workspace, |(index, stage, chunk), text| {
                (!text.is_empty()).then(|| self.infer_one(text, index, stage, chunk))
            })
            .collect()
    }

    fn infer_one(
        &self,
        text: &[u32],
        index: &mut SlotIndex,
        stage: &mut OutputStage,
        chunk: &mut Chunk,
    ) -> Vec<f32> {
        let settings = &self.setup.settings;
        let key =
            text.iter().fold(Key::new(settings.seed, "inference"), |key, &id| key.at(id.into()));
        let (dim, width) = (self.words.dim(), self.words.width());
        let (mut vector, mut slots, mut copies) =
            (vec![Block::default(); width], Vec::new(), Vec::new());
        key.add_start(&mut bytemuck::cast_slice_mut(&mut vector)[..dim]);
        for pass in 0..settings.epochs {
            let mut random = key.at(pass as u64).stream();
            let line: Vec<u32> =
                text.iter().copied().filter(|&id| random.unit() < self.keep[id as usize]).collect();
            let pieces = [Piece {
                line: &line,
                places: &[],
                centres: 0..line.len(),
                labels: &[0],
                key: Key::new(random.bits(), ""),
            }];
            let [from, to] = [pass, pass + 1].map(|pass| pass as f64 / settings.epochs as f64);
            let mut planner = Planner::new(&self.setup, index, CHUNK, &pieces, from..to);
            while planner.plan(chunk) {
                let label_slot = self.fill(chunk, &vector, &mut slots, &mut copies);
                stage.train(Rows::new(&mut copies, width), Rows::new(&mut slots, width), chunk);
                let change: &[f32] = bytemuck::cast_slice(&slots[label_slot * width..][..width]);
                bytemuck::cast_slice_mut::<_, f32>(&mut vector)
                    .iter_mut()
                    .zip(change)
                    .for_each(|(value, change)| *value += change);
            }
        }
        bytemuck::cast_slice(&vector)[..dim].to_vec()
    }

    /// Gives every target a copy of its row, which is thrown away after its update. Returns the
    /// slot of the label.
    fn fill(
        &self,
        chunk: &mut Chunk,
        vector: &[Block],
        slots: &mut Vec<Block>,
        copies: &mut Vec<Block>,
    ) -> usize {
        let label = self.words.n_rows() as u32;
        for row in chunk.targets.iter().map(|target| self.output.blocks(target.row())) {
            (0..row.len()).for_each(|column| prefetch(row, column));
        }
        slots.clear();
        chunk.ids.iter().for_each(|&id| {
            slots.extend_from_slice(if id == label { vector } else { self.words.blocks(id) })
        });
        slots.resize(slots.len() + SPARE_SLOTS * vector.len(), Block::default());

        copies.clear();
        for (copy, target) in (0..).zip(&mut chunk.targets) {
            copies.extend_from_slice(self.output.blocks(target.row()));
            *target = Target::new(copy, target.label());
        }
        chunk.ids.iter().position(|&id| id == label).expect("every example has the label")
    }
}
