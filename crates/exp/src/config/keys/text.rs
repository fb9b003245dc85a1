//! The keys that decide the tokens.

use embed_core::{Boundary, Tokenizer};
use subword::TextSettings;

use super::*;
use crate::catalogue::synthetic;

fn text() -> TextSettings {
    TextSettings::default()
}

section!(CorpusKeys {
    /// Catalogue names, files or folders; plain, gz, bz2, xz, zst, zip or tar.
    source: Vec<DataName> = vec![DataName(synthetic::CORPUS.into())];
    /// `words` splits at white space, trims punctuation from the ends and normalises to NFC.
    /// `whitespace` takes tokens as they stand, split as fastText does.
    tokenizer: Tokenizer = text().tokenizer;
    /// Lower-case the text.
    lowercase: bool = text().lowercase;
    /// What windows never cross, and what ends a document. `blank_line` suits hard-wrapped text.
    boundary: Boundary = text().boundary;
    /// Read only this many tokens; 0 reads all.
    max_tokens: u64 = 0;
    /// For tab-separated lines: the columns, from 1, that hold a document's labels, split by
    /// commas. The text is the last column, or the one that a header calls `text`. Without them a
    /// document's label is its number.
    label_columns: Vec<usize> = vec![], within(1, 1000);
});

fn generated() -> synthetic::Settings {
    synthetic::Settings::default()
}

section!(SyntheticKeys {
    /// Length of the generated corpus.
    tokens: u64 = generated().tokens, within(1, 1e10), when(Keys::is_generated), reach(Reach::Benchmarks);
    /// Meanings in the generated language. Each has four stems.
    concepts: usize = generated().concepts, within(50, 20_000), when(Keys::is_generated), reach(Reach::Benchmarks);
    /// Endings that every stem takes: the richness of its morphology.
    affixes: usize = generated().affixes, within(2, 32), when(Keys::is_generated), reach(Reach::Benchmarks);
    /// Seeds the language and its text.
    seed: u64 = generated().seed, when(Keys::is_generated), reach(Reach::Benchmarks);
});

impl Keys {
    pub fn is_generated(&self) -> bool {
        matches!(&self.corpus.source[..], [only] if only.0 == synthetic::CORPUS)
    }

    pub fn language(&self) -> synthetic::Settings {
        let SyntheticKeys { tokens, concepts, affixes, seed } = &self.synthetic;
        synthetic::Settings {
            tokens: **tokens,
            concepts: **concepts,
            affixes: **affixes,
            seed: **seed,
        }
    }

    pub fn text_settings(&self) -> TextSettings {
        let corpus = &self.corpus;
        TextSettings {
            tokenizer: *corpus.tokenizer,
            lowercase: *corpus.lowercase,
            boundary: *corpus.boundary,
            max_tokens: corpus.max_tokens.given(),
            label_columns: corpus.label_columns.to_vec(),
        }
    }
}
