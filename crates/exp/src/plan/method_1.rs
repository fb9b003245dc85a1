//! The ids that method 1 gave its models, under which its killed runs left their checkpoints.

use embed_core::{Sharing, Tokenizer};
use subword::ModelSettings;

use super::short_hash;
use crate::config::{Keys, Stage};
use crate::data::CorpusPlan;

pub fn job_id(keys: &Keys, corpus: &CorpusPlan, settings: &ModelSettings) -> String {
    let mut keys = keys.with(&keys.corpus.label_columns, corpus.label_columns.clone());
    if *keys.corpus.tokenizer == Tokenizer::Bare {
        keys = keys.with(&keys.corpus.tokenizer, Tokenizer::Words);
    }
    if *keys.train.negative_sharing == Sharing::Window {
        keys = keys.with(&keys.train.negative_sharing, Sharing::Auto);
    }
    let keys = &keys;
    let spelled = |stage: Stage| -> String {
        keys.changed(|key| key.stage == stage && (key.applies)(keys) && !key.kind.is_textual())
            .map(|setting| format!("{}={};", setting.key().name, setting.label))
            .collect()
    };
    let content: String =
        corpus.sources().iter().map(|source| source.stored_hash.as_str()).collect();
    let max_tokens = corpus.settings.max_tokens.unwrap_or(0);
    let corpus_id =
        blake3::hash(format!("{content} {} {max_tokens}", spelled(Stage::Text)).as_bytes());
    let start = settings.init.as_ref().map_or("", |init| init.hash());
    let (listed, seed) = (&settings.locks.listed, settings.train.seed);
    short_hash(
        'm',
        &["1", &format!("{corpus_id} {} {start} {listed:?} {seed}", spelled(Stage::Training))],
    )
}
