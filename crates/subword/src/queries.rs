//! Words and sentences as people type them, read as the training text was.

use embed_core::kernel::InstructionSet;
use embed_core::{Spelling, Spellings, TextRules, Words};
use ndarray::Array1;

use crate::{Error, Model, Result};

static VERBATIM: TextRules = TextRules::VERBATIM;

/// A model of another tool, which has no `rules`, answers as that tool would.
pub(crate) fn spellings<'a>(words: &'a Words, rules: Option<&'a TextRules>) -> Spellings<'a> {
    Spellings::new(words, rules.unwrap_or(&VERBATIM), rules.is_some())
}

impl Model {
    /// How its text was split into words; `None` for a model of another tool.
    pub fn text_rules(&self) -> Option<&TextRules> {
        self.rules.as_ref()
    }

    /// Finds typed words. Keep it for many: the first word that it lacks takes a pass over all.
    pub fn spellings(&self) -> Spellings<'_> {
        spellings(&self.words, self.text_rules())
    }

    /// The vector of what [`Self::spellings`] found.
    pub fn vector_of(&self, spelling: &Spelling) -> Option<Array1<f32>> {
        self.vector(spelling.word(&self.words))
    }

    /// For each sentence, the mean of its words' unit vectors, as in fastText. `None` if no word
    /// has one. `spellings` are this model's.
    pub fn sentence_vectors(
        &self,
        sentences: &[impl AsRef<[u8]> + Sync],
        spellings: &Spellings,
    ) -> Result<Vec<Option<Array1<f32>>>> {
        if self.is_supervised {
            return Err(Error::SupervisedSentences);
        }
        let unit = |word: &[u8]| {
            let vector = self.vector_of(&spellings.find(word, usize::MAX))?;
            let length = vector.dot(&vector).sqrt();
            (length != 0.0).then(|| (vector / length).to_vec())
        };
        let means = spellings.rules().mean_vectors(InstructionSet::from_env()?, sentences, unit);
        if !means.iter().flatten().flatten().all(|value| value.is_finite()) {
            return Err(Error::NotFinite);
        }
        Ok(means.into_iter().map(|mean| mean.map(Array1::from)).collect())
    }
}
