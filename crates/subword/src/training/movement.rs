//! How far training moved each group of words and rows from its start.

use embed_core::kernel::dot;
use embed_core::{LockFactor, Result, Table, Words};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ModelSettings;
use super::layout::Layout;
use crate::Model;

/// Groups cover only what the text touches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Movement {
    pub group: String,
    pub count: usize,
    /// The mean Euclidean distance from the start.
    pub distance: f64,
    /// The mean cosine distance from the start, where both vectors have a direction.
    pub cosine_distance: Option<f64>,
}

#[derive(Clone, Copy)]
enum Watched {
    Word(usize),
    Input(u32),
    Output(u32),
}

impl Watched {
    fn add_to(self, model: &Model, vector: &mut [f32]) {
        match self {
            Self::Word(id) => drop(model.compose(model.words.get(id), Some(id), vector)),
            Self::Input(row) => model.inputs.matrix.add_to(row, vector),
            Self::Output(row) => model.output.add_to(row, vector),
        }
    }
}

/// Each group's members and their start values.
pub(super) struct Watch(Vec<(&'static str, Vec<Watched>, Table)>);

impl Watch {
    pub fn new(
        model: &Model,
        trained: &Words,
        layout: &Layout,
        settings: &ModelSettings,
    ) -> Result<Self> {
        let n_supplied = settings.init.as_ref().map_or(0, |init| init.words.len());
        let words = |holds: &dyn Fn(usize, LockFactor) -> bool| {
            let ids =
                trained.iter().filter_map(|word| model.words.id(word)).zip(&layout.word_factors);
            ids.filter(|&(id, &factor)| holds(id, factor))
                .map(|(id, _)| Watched::Word(id))
                .collect()
        };
        let mut bucket_rows: Vec<u32> = layout.bucket_rows.values().copied().collect();
        bucket_rows.sort_unstable();
        let groups: [(_, Vec<Watched>); 8] = [
            ("supplied words", words(&|id, _| id < n_supplied)),
            ("new words", words(&|id, _| id >= n_supplied)),
            ("locked words", words(&|_, factor| factor != LockFactor::FREE)),
            ("unlocked words", words(&|_, factor| factor == LockFactor::FREE)),
            (
                "word rows",
                layout
                    .word_rows
                    .iter()
                    .copied()
                    .filter(|&row| row != crate::model::ZERO_ROW)
                    .map(Watched::Input)
                    .collect(),
            ),
            ("n-gram rows", bucket_rows.into_iter().map(Watched::Input).collect()),
            ("document labels", layout.label_rows.iter().copied().map(Watched::Input).collect()),
            ("output rows", (0..model.output.own.n_rows() as u32).map(Watched::Output).collect()),
        ];
        let with_start = |(name, members): (_, Vec<Watched>)| {
            let mut start = Table::zeros(members.len(), model.dim())?;
            start
                .par_rows_mut()
                .zip(&members)
                .for_each(|(vector, member)| member.add_to(model, vector));
            Ok((name, members, start))
        };
        groups
            .into_iter()
            .filter(|(_, members)| !members.is_empty())
            .map(with_start)
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn measure(&self, model: &Model) -> Vec<Movement> {
        let measure = |(group, members, start): &(&str, Vec<Watched>, Table)| {
            let distances = |(index, member): (usize, &Watched)| {
                let (before, mut after) = (start.row(index), vec![0.0; model.dim()]);
                member.add_to(model, &mut after);
                let change: Vec<f32> =
                    after.iter().zip(before).map(|(after, before)| after - before).collect();
                let [moved, both, old, new] = [
                    (&change[..], &change[..]),
                    (before, &after),
                    (before, before),
                    (&after, &after),
                ]
                .map(|(a, b)| f64::from(dot(a, b)));
                (
                    moved.sqrt(),
                    (old * new > 0.0).then(|| (1.0 - both / (old * new).sqrt()).max(0.0)),
                )
            };
            let (distances, angles): (Vec<f64>, Vec<Option<f64>>) =
                members.par_iter().enumerate().map(distances).unzip();
            let mean = |values: &[f64]| {
                (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
            };
            let cosine_distance = mean(&angles.into_iter().flatten().collect::<Vec<_>>());
            Movement {
                group: (*group).to_owned(),
                count: members.len(),
                distance: mean(&distances).unwrap_or(0.0),
                cosine_distance,
            }
        };
        self.0.iter().map(measure).collect()
    }
}
