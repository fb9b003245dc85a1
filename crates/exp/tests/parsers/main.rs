//! Seeded damage to valid files: no parser may panic, hang, or allocate by an unchecked size.

mod targets;

use std::path::Path;

use embed_core::formats::{Encoding, write_vectors};
use embed_core::random::{Key, Stream};
use embed_core::{Architecture, Loss};
use subword::{Corpus, ModelSettings, Ngrams};

/// The files are a few kilobytes each, so a larger request aborts the test.
#[global_allocator]
static ALLOCATOR: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, 256 << 20);

const ROUNDS_PER_FILE: usize = 600;

fn damage(bytes: &mut Vec<u8>, random: &mut Stream) {
    const EDGES: [u64; 6] = [0, 1, 1 << 20, i32::MAX as u64, u32::MAX as u64, u64::MAX];
    const TEXTS: [&str; 10] = ["\n", " ", "\t", ",", ";", ":", "\"", "/", "nan", "99999999999"];
    let at = random.below(bytes.len());
    let end = bytes.len().min(at + 1 + random.below(12));
    match random.below(6) {
        0 => bytes[at] ^= 1 << random.below(8),
        1 => bytes[at] = random.bits() as u8,
        2 | 3 => {
            let edge = EDGES[random.below(EDGES.len())].to_le_bytes();
            let field = bytes[at & !3..].iter_mut().take(4 << random.below(2));
            field.zip(edge).for_each(|(byte, new)| *byte = new);
        }
        4 => _ = bytes.splice(at..end, TEXTS[random.below(TEXTS.len())].bytes()),
        _ => _ = bytes.splice(at..at, bytes[at..end].to_vec()),
    }
}

fn check(target: fn(&[u8], &Path) -> bool, valid: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    assert!(target(valid, folder.path()));
    (0..valid.len()).for_each(|cut| _ = target(&valid[..cut], folder.path()));
    let random = &mut Key::new(1, "damage").stream();
    let accepted = (0..ROUNDS_PER_FILE).filter(|_| {
        let mut bytes = valid.to_vec();
        (0..=random.below(3)).for_each(|_| damage(&mut bytes, random));
        target(&bytes, folder.path())
    });
    // Damage has to reach both sides of the checks.
    assert!((1..ROUNDS_PER_FILE).contains(&accepted.count()));
}

fn saved<E: std::fmt::Debug>(save: impl FnOnce(&Path) -> Result<(), E>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    save(&folder.path().join("file")).unwrap();
    std::fs::read(folder.path().join("file")).unwrap()
}

fn corpus() -> Corpus {
    Corpus::from_text(&"x,y\taaa bbb ccc\nz\tété aaa\n".repeat(3), &targets::labelled()).unwrap()
}

fn model(architecture: Architecture, loss: Loss) -> subword::Model {
    let ngrams = Ngrams::new(3, 3, 6).ok();
    let mut settings = ModelSettings { dim: 2, min_count: 1, ngrams, ..ModelSettings::default() };
    (settings.train.architecture, settings.train.loss) = (architecture, loss);
    settings.train.subsample = 0.0;
    subword::train(&corpus(), &settings).unwrap()
}

#[test]
fn our_model_of_version_2() {
    let corpus =
        subword::Corpus::from_text(&"aaa bbb été aab\n".repeat(9), &Default::default()).unwrap();
    let listed = subword::Segmentation::new([("aaa", vec!["a", "aa"]), ("aab", vec!["aa", "b"])]);
    for segmenter in
        [subword::Segmenter::Bpe(subword::Bpe::new(10)), subword::Segmenter::Listed(listed)]
    {
        let mut settings = subword::ModelSettings {
            dim: 2,
            segmenter: Some(segmenter),
            word_row: false,
            ..Default::default()
        };
        settings.train.subsample = 0.0;
        let model = subword::train(&corpus, &settings).unwrap();
        check(targets::model, &model.to_bytes());
        check(targets::model, &model.compressed(9000).unwrap().to_bytes());
    }
}

#[test]
fn our_model() {
    for architecture in [Architecture::SkipGram, Architecture::Dm] {
        check(targets::model, &saved(|path| model(architecture, Loss::Both).save(path)));
    }
}

#[test]
fn fasttext() {
    check(targets::model, &saved(|path| model(Architecture::Cbow, Loss::Ns).save_fasttext(path)));
}

#[test]
fn word2vec() {
    let model = model(Architecture::SkipGram, Loss::Ns);
    let vectors = model.vectors().unwrap();
    for encoding in [Encoding::Text, Encoding::Binary] {
        let file = saved(|path| write_vectors(path, model.words(), vectors.view(), encoding));
        check(targets::model, &file);
    }
}

#[test]
fn benchmarks() {
    for file in [
        "Title\nWord 1;Word 2;Score\naaa;bbb;1,5\n\"ccc\";été;7\n# note\naaa;zzz;3\n",
        ": one\naaa bbb ccc été\n: gram-two\nccc été ddd aaa\n",
        "aaa\tbbb/ccc\nété\tddd\nccc\taaa\n",
    ] {
        check(targets::benchmark, file.as_bytes());
    }
}

#[test]
fn token_cache() {
    check(targets::token_cache, &saved(|path| corpus().save(path)));
}
