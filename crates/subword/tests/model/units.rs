//! Units of every kind, through everything that a model does.

use std::assert_matches;
use std::sync::Arc;

use subword::{Bpe, Error, Learner, LockFactor, Segmentation, Segmenter, Training};

use super::*;

/// It lists each word of the text as two halves, and one word that the text lacks.
fn halves(text: &str) -> (Segmenter, String) {
    let words: Vec<&str> = text.split_whitespace().collect();
    let unknown = [&words[0][..3], &words[1][3..]].concat();
    let entries =
        words.iter().copied().chain([&*unknown]).map(|word| (word, vec![&word[..3], &word[3..]]));
    (Segmenter::Listed(Segmentation::new(entries)), unknown.clone())
}

fn kinds(text: &str) -> Vec<ModelSettings> {
    let table = Segmenter::Ngrams(Ngrams::default().without_hashing());
    let segmenters = [None, Some(table), Some(Segmenter::Bpe(Bpe::new(200))), Some(halves(text).0)];
    let both = |segmenter: Option<Segmenter>| {
        [true, false].map(|word_row| ModelSettings {
            segmenter: segmenter.clone(),
            word_row,
            ..small()
        })
    };
    segmenters.into_iter().flat_map(both).collect()
}

#[test]
fn a_word_is_the_mean_of_its_units_in_the_model_and_in_its_file() {
    let text = text(200, b"abcdefg", 1);
    let unknown = halves(&text).1;
    for (settings, architecture) in kinds(&text)
        .into_iter()
        .zip([Architecture::SkipGram, Architecture::Cbow, Architecture::Dm].into_iter().cycle())
    {
        let model =
            train(&text, &with(&settings, |settings| settings.train.architecture = architecture));
        let opened = Model::from_bytes(model.to_bytes()).unwrap();
        assert_eq!((opened.hash(), opened.size()), (model.hash(), model.size()));
        assert_eq!(opened.to_bytes(), model.to_bytes());
        for word in [model.words().get(3).to_vec(), unknown.clone().into_bytes()] {
            let units = opened.units(&word);
            let has_own_row = settings.word_row && model.words().id(&word).is_some();
            assert_eq!(units[0].bucket.is_none(), has_own_row, "{settings:?}");
            let rows = units.iter().map(|unit| &unit.vector * unit.repeats as f32);
            let mean = rows.reduce(|sum, row| sum + row).unwrap()
                / units.iter().map(|unit| unit.repeats as f32).sum::<f32>();
            assert!((mean - model.vector(&word).unwrap()).iter().all(|error| error.abs() < 1e-6));
        }
    }
}

#[test]
fn every_kind_resumes_continues_and_keeps_its_locks() {
    let (first, second) = (text(100, b"abcdefg", 1), text(100, b"abcdefg", 2));
    let folder = tempfile::tempdir().unwrap();
    for settings in kinds(&first) {
        let (corpus, path) = (corpus(&first), folder.path().join("checkpoint"));
        let [mut stopped, mut resumed] =
            [(); 2].map(|()| Training::new(&corpus, &settings).unwrap());
        stopped.step().unwrap();
        stopped.save_checkpoint(&path, &()).unwrap();
        resumed.resume::<()>(&path).unwrap();
        while resumed.step().unwrap().is_some() {}
        let start = Arc::new(train(&first, &settings));
        assert_eq!(resumed.model().hash(), start.hash());

        let [locked, free] = [0, 1].map(|id| start.words().get(id).to_vec());
        let continued = train(
            &second,
            &with(&settings, |settings| {
                (settings.init, settings.locks.listed) =
                    (Some(start.clone()), vec![(locked.clone(), LockFactor::FROZEN)]);
            }),
        );
        assert!(
            gap([&start, &continued], &locked) == 0.0 && gap([&start, &continued], &free) > 1e-4,
            "{settings:?}"
        );
        let other_rows = with(&settings, |settings| {
            (settings.init, settings.word_row) = (Some(start.clone()), !settings.word_row)
        });
        assert_matches!(other_rows.check(), Err(Error::StartWordRows));
    }
}

#[test]
fn a_locked_unit_holds_while_its_word_moves() {
    let text = text(100, LETTERS, 1);
    let word = text.split(' ').next().unwrap();
    let [by_name, by_bucket, free] = [&word[..3], &word[1..4], &word[2..5]].map(str::as_bytes);
    let settings = with(&small(), |settings| {
        settings.locks.listed = vec![([b"ngram:", by_name].concat(), LockFactor::FROZEN)];
        settings.locks.buckets =
            vec![(settings.units().unwrap().bucket(by_bucket).unwrap(), LockFactor::FROZEN)];
    });
    let (start, trained) = (
        train(&text, &with(&settings, |settings| settings.train.epochs = 0)),
        train(&text, &settings),
    );
    let holds = [by_name, by_bucket, free]
        .map(|unit| start.unit_vector(unit).unwrap() == trained.unit_vector(unit).unwrap());
    assert_eq!(holds, [true, true, false]);
    assert_eq!(settings.locks.unmatched(&trained).count(), 0);
}

#[test]
fn turns_uses_and_collisions_are_counted_as_defined() {
    let settings = with(&small(), |settings| settings.ngrams = Ngrams::new(3, 3, 1).ok());
    let model = train(&"cat cats dog\n".repeat(9), &settings);
    let units = model.units(b"cat");
    let uses = model.uses(&units);
    assert_eq!(Vec::from_iter(uses.iter().map(|used| used.n_words)), [1, 2, 2, 1]);
    // All 8 n-grams of the three words share the one bucket.
    assert_eq!((uses[1].collisions.len(), uses[1].collisions[0].clone()), (7, ("cat".into(), 2)));
    let (whole, without) = (model.vector("cat").unwrap(), &units[1].vector);
    let cosine = whole.dot(without) / (whole.dot(&whole) * without.dot(without)).sqrt();
    assert!((units[0].turn.unwrap() - (1.0 - cosine)).abs() < 1e-5);
}

#[test]
fn a_compressed_model_fits_repeats_and_stays_near() {
    let text = text(400, b"abcdefg", 1);
    let unknown = halves(&text).1;
    let plain = with(&small(), |settings| settings.ngrams = None);
    for settings in kinds(&text).into_iter().chain([plain]) {
        let model = train(&text, &settings);
        let small = model.compressed(30_000).unwrap();
        let bytes = small.to_bytes();
        assert!(bytes.len() <= 30_000 && bytes == model.compressed(30_000).unwrap().to_bytes());
        let opened = Model::from_bytes(bytes).unwrap();
        for (word, least) in
            [(model.words().get(0).to_vec(), 0.99), (unknown.clone().into_bytes(), 0.8)]
        {
            let Some(whole) = model.vector(&word) else { continue };
            let near = opened.vector(&word).unwrap();
            let cosine = whole.dot(&near) / (whole.dot(&whole) * near.dot(&near)).sqrt();
            assert!(cosine > least, "{cosine} for {settings:?}");
        }
        assert_matches!(model.compressed(1000), Err(Error::TooFewBytes { .. }));
        let opened = Arc::new(opened);
        let restarted = train(
            &text,
            &with(&super::small(), |settings| {
                (settings.init, settings.train.epochs) = (Some(opened.clone()), 0)
            }),
        );
        assert!(gap([&opened, &restarted], opened.words().get(0)) < 1e-4);
    }
}

#[test]
fn a_batch_trains_as_an_epoch_over_the_same_sentences_does() {
    // Without negatives, subsampling and drawn windows, nothing is left to chance.
    let text = text(40, LETTERS, 1);
    let settings = with(&small(), |settings| {
        let train = &mut settings.train;
        (train.loss, train.fixed_window, train.shuffle, train.epochs) = (Loss::Hs, true, false, 1);
        (train.lr, train.min_lr) = (0.02, 0.02);
    });
    let untrained = Arc::new(train(&text, &with(&settings, |settings| settings.train.epochs = 0)));
    let mut learner =
        Learner::new(untrained.clone(), settings.train.clone(), Default::default()).unwrap();
    let before = learner.model().clone();
    let sentences: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(learner.train(&sentences, 0.02).unwrap(), 40 * 15);
    let whole = train(&text, &settings);
    assert!(whole.words().iter().all(|word| gap([&whole, learner.model()], word) < 1e-4));
    assert_eq!(before.vectors().unwrap().view(), untrained.vectors().unwrap().view());
    assert!(learner.train(&sentences, f64::NAN).is_err());
    assert!((0..9).any(|_| learner.train(&sentences, 1e9).is_err()));
}
