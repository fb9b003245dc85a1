//! A look inside a word: its units, and how much each matters.

use bstr::BString;
use embed_core::kernel::dot;
use hashbrown::HashMap;
use ndarray::Array1;
use rayon::prelude::*;

use crate::Model;

/// One of the rows that a word is the mean of.
#[derive(Clone, Debug)]
pub struct Unit {
    /// For the word's own row, the word.
    pub spelling: BString,
    /// `None` for the word's own row.
    pub bucket: Option<u32>,
    /// How often the word has it.
    pub repeats: usize,
    pub vector: Array1<f32>,
    /// The cosine distance by which the word's vector turns without it; `None` if nothing is left.
    pub turn: Option<f32>,
}

/// Who else has a unit.
#[derive(Clone, Debug, Default)]
pub struct UnitUse {
    /// The words of the vocabulary that have it.
    pub n_words: usize,
    /// The other units of the vocabulary in its bucket, each with its number of words; most first.
    pub collisions: Vec<(BString, usize)>,
}

impl Unit {
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        cosine(&self.vector, &other.vector)
    }
}

fn cosine(a: &Array1<f32>, b: &Array1<f32>) -> Option<f32> {
    let (a, b) = (a.as_slice()?, b.as_slice()?);
    let lengths = dot(a, a).sqrt() * dot(b, b).sqrt();
    (lengths > 0.0).then(|| dot(a, b) / lengths)
}

impl Model {
    fn bucket_vector(&self, bucket: u32) -> Option<Array1<f32>> {
        let (row, mut vector) = (self.bucket_rows.get(bucket), vec![0.0; self.dim()]);
        self.inputs.add_bucket(bucket, row, &mut vector);
        (row.is_some() || !self.is_compressed()).then(|| vector.into())
    }

    /// The row of the unit that is spelled so, such as `<th`, if training has touched it.
    pub fn unit_vector(&self, unit: &[u8]) -> Option<Array1<f32>> {
        let row = self.bucket_rows.get(self.segmenter()?.bucket(unit)?)?;
        Some(self.inputs.matrix.row(row).into())
    }

    /// The word's own row, if it has one, and then its distinct units in order. The word is taken
    /// as it is spelled.
    pub fn units(&self, word: &[u8]) -> Vec<Unit> {
        let own_row = self.words.id(word).and_then(|id| self.own_row(id));
        let unit = |spelling: &[u8], bucket, vector| Unit {
            spelling: spelling.into(),
            bucket,
            repeats: 1,
            vector,
            turn: None,
        };
        let mut units =
            Vec::from_iter(own_row.map(|row| unit(word, None, self.inputs.matrix.row(row).into())));
        let mut places: HashMap<BString, usize> = HashMap::new();
        if let Some(segmenter) =
            self.segmenter().filter(|_| !self.is_compressed() || own_row.is_none())
        {
            segmenter.for_each_unit(word, |spelling, bucket| {
                if let Some(&place) = places.get(bstr::BStr::new(spelling)) {
                    units[place].repeats += 1;
                } else if let Some(vector) = self.bucket_vector(bucket) {
                    places.insert(spelling.into(), units.len());
                    units.push(unit(spelling, Some(bucket), vector));
                }
            });
        }
        let share = |unit: &Unit| &unit.vector * unit.repeats as f32;
        let sum = units.iter().fold(Array1::zeros(self.dim()), |sum, unit| sum + share(unit));
        for unit in &mut units {
            unit.turn = cosine(&sum, &(&sum - share(unit))).map(|cosine| (1.0 - cosine).max(0.0));
        }
        units
    }

    /// One for each of `units`. It takes a pass over the vocabulary.
    pub fn uses(&self, units: &[Unit]) -> Vec<UnitUse> {
        let asked: hashbrown::HashSet<u32> = units.iter().filter_map(|unit| unit.bucket).collect();
        let of_word = |id: usize| {
            let mut found: Vec<(u32, BString)> = Vec::new();
            if let Some(segmenter) = self.segmenter() {
                segmenter.for_each_unit(self.words.get(id), |spelling, bucket| {
                    found.extend(asked.contains(&bucket).then(|| (bucket, spelling.into())));
                });
            }
            found.sort_unstable();
            found.dedup();
            found
        };
        let mut found: Vec<_> =
            (0..self.words.len()).into_par_iter().flat_map_iter(of_word).collect();
        found.par_sort_unstable();
        let counted: Vec<_> =
            found.chunk_by(|a, b| a == b).map(|same| (&same[0], same.len())).collect();
        let use_of = |unit: &Unit| {
            let mut used =
                UnitUse { n_words: usize::from(unit.bucket.is_none()), collisions: Vec::new() };
            let first = counted.partition_point(|((bucket, _), _)| Some(*bucket) < unit.bucket);
            for &((_, spelling), n_words) in
                counted[first..].iter().take_while(|((bucket, _), _)| Some(*bucket) == unit.bucket)
            {
                if *spelling == unit.spelling {
                    used.n_words = n_words;
                } else {
                    used.collisions.push((spelling.clone(), n_words));
                }
            }
            used.collisions.sort_by_key(|&(_, n_words)| std::cmp::Reverse(n_words));
            used
        };
        units.iter().map(use_of).collect()
    }
}
