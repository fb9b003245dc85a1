//! The keys that decide the tokens.

use embed_core::files::Encoding;
use embed_core::{Boundary, Format, Layout, PhraseScore, PhraseSettings, Tokenizer};
use subword::TextSettings;

use super::*;
use crate::catalogue::synthetic;

fn text() -> TextSettings {
    TextSettings::default()
}

section!(CorpusKeys {
    /// Catalogue names, files, folders or patterns, or `-` for standard input; plain, gz, bz2, xz,
    /// zst, zip or tar.
    source: Vec<DataName> = vec![DataName(synthetic::CORPUS.into())];
    /// `auto` goes by each file's extension, or else by its first line.
    format: Format = text().layout.format;
    /// The JSON key or the column that holds the text: its name, or its number from 1.
    field: String = text().layout.field;
    /// Any label of the WHATWG standard, such as `windows-1252`; or `bytes`, which takes words as they are.
    encoding: String = "utf-8".into();
    /// `words` splits at white space, trims sentence punctuation from the ends and normalises to
    /// NFC. `bare` trims all punctuation, so that `C++` is `C`. `whitespace` takes tokens as they
    /// stand, split as fastText does.
    tokenizer: Tokenizer = text().tokenizer;
    /// Lower-case the text.
    lowercase: bool = text().lowercase;
    /// What windows never cross, and what ends a document. `blank_line` suits hard-wrapped text.
    boundary: Boundary = text().boundary;
    /// Read only this many tokens; 0 reads all.
    max_tokens: u64 = 0;
    /// The JSON keys or the columns that hold a document's labels, which commas split in a table.
    /// Without any, a document's label is its number.
    label_fields: Vec<String> = vec![];
    /// The same for columns without a header, counted from 1.
    label_columns: Vec<usize> = vec![], within(1, 1000);
    /// Passes that join frequent pairs of words, as `new_york`.
    phrases: usize = text().phrases.passes, within(0, 8);
    /// How a pair is scored: as word2vec does, or by normalised pointwise mutual information.
    phrase_score: PhraseScore = text().phrases.score, when(Keys::has_phrases);
    /// A pair is joined if it scores more; 0 takes 10, or 0.5 under `npmi`.
    phrase_threshold: f64 = 0.0, within(0, 1e12), when(Keys::has_phrases);
    /// A rarer pair is never joined.
    phrase_min_count: u64 = text().phrases.min_count, at_least(1), when(Keys::has_phrases);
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

    fn has_phrases(&self) -> bool {
        *self.corpus.phrases > 0
    }

    pub fn text_settings(&self) -> crate::Result<TextSettings> {
        let corpus = &self.corpus;
        let encoding = Encoding::of_label(&corpus.encoding).ok_or_else(|| {
            corpus.encoding.error(
                "this is no encoding; name one such as utf-8, windows-1252, koi8-r or utf-16le",
            )
        })?;
        if self.has_phrases()
            && *corpus.phrase_score == PhraseScore::Npmi
            && *corpus.phrase_threshold >= 1.0
        {
            return Err(corpus
                .phrase_threshold
                .error("NPMI is at most 1, so no pair would be joined; try 0.5"));
        }
        let numbered = corpus.label_columns.iter().map(ToString::to_string);
        Ok(TextSettings {
            layout: Layout {
                format: *corpus.format,
                encoding,
                field: corpus.field.to_string(),
                label_fields: numbered.chain(corpus.label_fields.to_vec()).collect(),
            },
            tokenizer: *corpus.tokenizer,
            lowercase: *corpus.lowercase,
            boundary: *corpus.boundary,
            max_tokens: corpus.max_tokens.given(),
            whole_records: self.has_documents(),
            phrases: PhraseSettings {
                passes: *corpus.phrases,
                score: *corpus.phrase_score,
                threshold: corpus.phrase_threshold.given(),
                min_count: *corpus.phrase_min_count,
            },
        })
    }
}
