//! Files that commit 5807d90 wrote. Every later release must open them; never write them again.

use std::path::{Path, PathBuf};

use subword::{InferSettings, LockFactor, Training};

use super::*;

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

#[test]
fn a_model_of_words_opens_whole() {
    let model = Model::open(&stored("format-1.model")).unwrap();
    assert_eq!(model.words().iter().collect::<Vec<_>>(), ["aaa", "bbb", "ccc", "été"]);
    assert_eq!((model.counts().unwrap(), model.origin().unwrap().loss), (&[50; 4][..], Loss::Both));
    assert_eq!(model.vector("été").unwrap().to_vec(), [0.71009606, -0.023772057, -1.2956123]);
    assert_eq!(model.vector("xyz").unwrap().to_vec(), [0.47203875, 0.7677216, 0.5181651]);
}

#[test]
fn a_model_with_a_table_of_ngrams_builds_the_same_unknown_word() {
    let model = Model::open(&stored("ngram-table.model")).unwrap();
    assert_eq!(model.vector("aaab").unwrap().to_vec(), [0.8249284, -0.28927547, 1.0820564]);
}

#[test]
fn a_paragraph_model_infers_the_same_vector() {
    let model = Model::open(&stored("paragraphs.model")).unwrap();
    let inferred = model.inferrer(&InferSettings::default()).unwrap().infer(&["aaa ddd ccc"]);
    assert_eq!(inferred[0].as_ref().unwrap().to_vec(), [0.1841989, 0.18321946, -0.037312653]);
    assert_eq!(model.labels().unwrap().0.len(), 40);
}

#[test]
fn checkpoints_resume_to_the_bytes_that_their_runs_ended_in() {
    let corpus = corpus(&"aaa bbb ccc été\nccc ddd aaa\n".repeat(20));
    let seeded = with(&small(), |settings| {
        settings.dim = 3;
        settings.ngrams = Ngrams::new(3, 3, 20).ok();
    });
    let started = with(&seeded, |settings| {
        settings.init = Some(Model::open(&stored("format-1.model")).unwrap().into());
        settings.max_words = Some(9);
        settings.locks.listed = vec![(b"bbb".to_vec(), LockFactor::new(0.5).unwrap())];
        settings.train.loss = Loss::Both;
        settings.train.chunk = Some(4);
    });
    for (name, settings, hash) in [
        ("seeded.checkpoint", &seeded, "16d50ab693fff33b"),
        ("started.checkpoint", &started, "13dd30e12c94ac16"),
    ] {
        let mut training = Training::new(&corpus, settings).unwrap();
        assert_eq!(training.resume::<i32>(&stored(name)).unwrap(), 7);
        while training.step().unwrap().is_some() {}
        assert_eq!(&training.model().hash()[..16], hash);
    }
    let mut other = Training::new(&corpus, &with(&seeded, |other| other.train.lr = 0.1)).unwrap();
    assert!(other.resume::<i32>(&stored("seeded.checkpoint")).is_err());
}
