//! A trained or imported model, and the vectors that it gives.

use std::io::Read;
use std::path::Path;

use embed_core::random::Key;
use embed_core::{Error, Result, Table, Words, files, formats};
use hashbrown::HashMap;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, Zip, aview1, s};

use crate::{Ngrams, file};

/// A word's vector is the mean of its own row and the rows of its n-gram buckets.
#[derive(Debug)]
pub struct Model {
    pub(crate) words: Words,
    /// Empty for vectors from other tools.
    pub(crate) counts: Vec<u64>,
    pub(crate) ngrams: Option<Ngrams>,
    pub(crate) seed: u64,
    /// Words and buckets that were trained alike share a row.
    pub(crate) input: Table,
    pub(crate) word_rows: Vec<u32>,
    /// Only the buckets that some word uses. The others keep their start values.
    pub(crate) bucket_rows: HashMap<u32, u32>,
    /// The rows of negative sampling, then those of hierarchical softmax; either may be absent.
    pub(crate) output: Table,
}

pub(crate) fn bucket_start(seed: u64, bucket: u32) -> Key {
    Key::new(seed, "bucket").at(bucket.into())
}

impl Model {
    /// Opens our own model file, .vec, GloVe text or word2vec binary, compressed or not.
    pub fn open(path: &Path) -> Result<Self> {
        let mut found = None;
        files::for_each_member(path, &mut |name, bytes| {
            if found.is_some() {
                return Err(Error::in_file(
                    path,
                    "the archive holds several files; unpack the one to use",
                ));
            }
            found = Some(Self::read(name, bytes)?);
            Ok(())
        })?;
        found.ok_or_else(|| Error::in_file(path, "the archive is empty"))
    }

    fn read(name: &Path, bytes: &mut dyn Read) -> Result<Self> {
        let mut magic = Vec::new();
        bytes.take(file::MAGIC.len() as u64).read_to_end(&mut magic).map_err(Error::io(name))?;
        let bytes = magic.chain(bytes);
        if magic == file::MAGIC {
            return file::read(name, bytes);
        }
        let (words, vectors) = formats::read_vectors(name, bytes)?;
        Self::from_vectors(words, vectors.view())
    }

    /// A model with neither subwords nor output rows.
    pub fn from_vectors(words: Words, vectors: ArrayView2<f32>) -> Result<Self> {
        if words.len() != vectors.nrows() {
            return Err(Error::Invalid(format!(
                "{} vectors for {} words",
                vectors.nrows(),
                words.len()
            )));
        }
        Ok(Self {
            counts: Vec::new(),
            ngrams: None,
            seed: 0,
            input: Table::from_view(vectors)?,
            word_rows: (0..words.len() as u32).collect(),
            bucket_rows: HashMap::new(),
            output: Table::zeros(0, vectors.ncols())?,
            words,
        })
    }

    /// Writes the model atomically and returns its hash.
    pub fn save(&self, path: &Path) -> Result<String> {
        files::write_atomically(path, |out| file::write(self, out))
    }

    /// The BLAKE3 checksum that ends the model's file, in hexadecimal.
    pub fn hash(&self) -> String {
        file::write(self, &mut std::io::sink()).expect("a sink takes everything")
    }

    pub fn dim(&self) -> usize {
        self.input.dim()
    }

    /// Most frequent first.
    pub fn words(&self) -> &Words {
        &self.words
    }

    /// Each word's count in the training text, where that is known.
    pub fn counts(&self) -> Option<&[u64]> {
        Some(&self.counts[..]).filter(|counts| !counts.is_empty())
    }

    pub fn ngrams(&self) -> Option<&Ngrams> {
        self.ngrams.as_ref()
    }

    /// `None` for an unknown word that has no n-grams.
    pub fn vector(&self, word: impl AsRef<[u8]>) -> Option<Array1<f32>> {
        let mut vector = Array1::zeros(self.dim());
        self.compose(word.as_ref(), vector.view_mut()).then_some(vector)
    }

    /// The vector of every word, in the order of [`Self::words`].
    pub fn vectors(&self) -> Array2<f32> {
        let mut vectors = Array2::zeros((self.words.len(), self.dim()));
        Zip::indexed(vectors.rows_mut()).par_for_each(|id, vector| {
            self.compose(self.words.get(id), vector);
        });
        vectors
    }

    /// Each word's output vector, if the model was trained with negative sampling.
    pub fn output_vectors(&self) -> Option<ArrayView2<'_, f32>> {
        (self.output.n_rows() >= self.words.len())
            .then(|| self.output.view().slice_move(s![..self.words.len(), ..]))
    }

    /// Adds the mean of the word's rows to a zero `vector`; false if it has none.
    fn compose(&self, word: &[u8], mut vector: ArrayViewMut1<f32>) -> bool {
        let buckets = self.ngrams.as_ref().map(|ngrams| ngrams.buckets(word)).unwrap_or_default();
        let own_row = self.words.id(word).map(|id| self.word_rows[id]);
        if let Some(row) = own_row {
            vector.assign(&aview1(self.input.row(row as usize)));
        }
        let mut unstored = Vec::new();
        for &bucket in &buckets {
            vector += &aview1(match self.bucket_rows.get(&bucket) {
                Some(&row) => self.input.row(row as usize),
                None => {
                    unstored.resize(self.dim(), 0.0);
                    bucket_start(self.seed, bucket).fill_start(&mut unstored);
                    &unstored
                }
            });
        }
        let n_rows = buckets.len() + usize::from(own_row.is_some());
        vector *= 1.0 / n_rows.max(1) as f32;
        n_rows > 0
    }
}
