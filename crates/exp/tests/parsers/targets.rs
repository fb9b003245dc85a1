//! Each of our parsers as a function of any bytes, which says whether they were accepted. What is
//! accepted is also used. Checksums are made to fit first, so that damage reaches the checks behind
//! them. A coverage-guided fuzzer can call these as they are.

use std::path::Path;

use embed_core::Table;
use eval::{Benchmark, Space};
use subword::{Corpus, InferSettings, Model, ModelSettings, Peek, TextSettings};

const OUR_MAGIC: &[u8] = b"\x89SUBWORD";
const HEADER_FIELDS: usize = 72;
const CACHE_MAGIC: usize = 16;

fn seal_model(bytes: &mut [u8]) {
    if bytes.starts_with(OUR_MAGIC) && bytes.len() > HEADER_FIELDS + 8 + blake3::OUT_LEN {
        if bytes[OUR_MAGIC.len()] == 1 {
            let check = blake3::hash(&bytes[..HEADER_FIELDS]);
            bytes[HEADER_FIELDS..][..8].copy_from_slice(&check.as_bytes()[..8]);
        }
        let (content, checksum) = bytes.split_at_mut(bytes.len() - blake3::OUT_LEN);
        checksum.copy_from_slice(blake3::hash(content).as_bytes());
    }
}

fn seal_frames(mut bytes: &mut [u8]) -> Option<()> {
    loop {
        let (len, rest) = bytes.split_first_chunk_mut()?;
        let (content, rest) = rest.split_at_mut_checked(u64::from_le_bytes(*len) as usize)?;
        let (checksum, rest) = rest.split_at_mut_checked(blake3::OUT_LEN)?;
        checksum.copy_from_slice(blake3::hash(content).as_bytes());
        bytes = rest;
    }
}

fn train(corpus: &Corpus, architecture: embed_core::Architecture, init: Option<Model>) {
    let mut settings = ModelSettings { dim: 2, min_count: 1, ngrams: None, ..Default::default() };
    if let Some(init) = &init {
        (settings.dim, settings.segmenter) = (init.dim(), init.trainable_segmenter().cloned());
        settings.word_row = init.has_word_rows();
    }
    settings.init = init.map(Into::into);
    (settings.train.epochs, settings.train.subsample) = (1, 0.0);
    (settings.train.architecture, settings.train.loss) = (architecture, embed_core::Loss::Both);
    let _ = subword::train(corpus, &settings).map(|model| model.hash().len());
}

/// Ours, fastText, word2vec binary, .vec and GloVe.
pub fn model(bytes: &[u8], folder: &Path) -> bool {
    let (mut bytes, path) = (bytes.to_vec(), folder.join("model"));
    seal_model(&mut bytes);
    std::fs::write(&path, bytes).unwrap();
    Peek::open(&path).ok().flatten().map(|peek| [peek.vector(b"aaa"), peek.vector(b"xyz")]);
    let Ok(model) = Model::open(&path) else { return false };
    let _ = (model.vector("xyz"), model.vectors(), model.vectors_plus_outputs(), model.labels());
    let _ = (model.uses(&model.units(b"aaab")), model.size());
    let one_pass = InferSettings { passes: Some(1), ..InferSettings::default() };
    let _ = model.inferrer(&one_pass).map(|inferrer| inferrer.infer(&["aaa bbb été"]));
    let corpus = Corpus::from_reader(&mut &b"aaa bbb new"[..], &TextSettings::default(), folder);
    train(&corpus.unwrap(), embed_core::Architecture::SkipGram, Some(model));
    true
}

pub fn benchmark(bytes: &[u8], _: &Path) -> bool {
    // The brackets allow the layout of BATS too.
    let Ok(benchmark) = Benchmark::parse("[set]", bytes, None) else { return false };
    let words = ["aaa", "bbb", "ccc", "été", "ddd"].into_iter().collect();
    let settings = eval::Settings { resamples: 2, split: true, ..Default::default() };
    let space =
        Space::from_table(&words, Table::seeded(5, 3, 1).unwrap(), None, &settings).unwrap();
    !eval::scores(&benchmark, &space.answer(&benchmark).unwrap(), &settings).is_empty()
}

pub fn labelled() -> TextSettings {
    TextSettings {
        layout: embed_core::Layout { label_fields: vec!["1".into()], ..Default::default() },
        ..TextSettings::default()
    }
}

pub fn token_cache(bytes: &[u8], folder: &Path) -> bool {
    let (mut bytes, path) = (bytes.to_vec(), folder.join("tokens"));
    bytes.get_mut(CACHE_MAGIC..).and_then(seal_frames);
    std::fs::write(&path, bytes).unwrap();
    let Ok(corpus) = Corpus::open(&path, &labelled(), folder) else { return false };
    (0..corpus.labels().n_documents()).take(9).for_each(|document| _ = corpus.document(document));
    train(&corpus, embed_core::Architecture::Dm, None);
    true
}
