use std::assert_matches;
use std::sync::Arc;

use subword::{LockFactor, Training};

use super::*;

const OLD: &str = "oldword oldest\n";
const NEW: &str = "newword oldish newword\n";

fn base(settings: &ModelSettings) -> Arc<Model> {
    train(&(text(200, LETTERS, 1) + OLD), settings).into()
}

fn new_text() -> String {
    text(100, LETTERS, 2) + &NEW.repeat(5)
}

fn plain_vectors(model: &Model) -> Arc<Model> {
    Model::from_vectors(model.words().clone(), model.vectors().unwrap().view()).unwrap().into()
}

fn starting_from(init: &Arc<Model>, settings: &ModelSettings) -> ModelSettings {
    with(settings, |settings| {
        (settings.init, settings.min_count, settings.train.seed) = (Some(init.clone()), 5, 9)
    })
}

#[test]
fn supplied_words_start_at_their_vectors_and_stay_while_new_ones_train() {
    for settings in variants() {
        for init in [base(&settings), plain_vectors(&base(&settings))] {
            let settings = starting_from(&init, &settings);
            let start = train(&new_text(), &with(&settings, |settings| settings.train.epochs = 0));
            assert!(init.words().iter().all(|word| gap([&init, &start], word) < 1e-5));
            let trained = train(&new_text(), &settings);
            assert!(
                trained
                    .words()
                    .iter()
                    .zip(init.words().iter())
                    .all(|(ours, theirs)| ours == theirs)
            );
            assert!(
                gap([&start, &trained], "newword") > 1e-3
                    && gap([&start, &trained], init.words().get(3)) > 1e-3
            );
            assert!(settings.ngrams.is_some() || gap([&init, &trained], "oldword") == 0.0);
        }
    }
}

#[test]
fn a_frozen_start_holds_even_for_words_that_the_text_lacks() {
    for init in [base(&small()), plain_vectors(&base(&small()))] {
        let settings = with(&starting_from(&init, &small()), |settings| {
            settings.locks.pretrained = LockFactor::FROZEN
        });
        let (start, trained) = (
            train(&new_text(), &with(&settings, |settings| settings.train.epochs = 0)),
            train(&new_text(), &settings),
        );
        assert!(init.words().iter().all(|word| gap([&start, &trained], word) == 0.0));
        assert!(gap([&start, &trained], "newword") > 1e-3);
    }
}

#[test]
fn movement_grows_with_each_factor() {
    let (init, corpus) = (base(&small()), corpus(&new_text()));
    type Lock = fn(&mut subword::Locks, LockFactor);
    let groups: [(&str, Lock); 4] = [
        ("supplied words", |locks, factor| locks.pretrained = factor),
        ("word rows", |locks, factor| locks.words = factor),
        ("n-gram rows", |locks, factor| locks.ngrams = factor),
        ("supplied words", |locks, factor| locks.top = (usize::MAX, factor)),
    ];
    for (group, lock) in groups {
        let [frozen, slow, free] = [0.0, 0.1, 1.0].map(|factor| {
            let settings = with(&starting_from(&init, &small()), |settings| {
                lock(&mut settings.locks, LockFactor::new(factor).unwrap())
            });
            let mut training = Training::new(&corpus, &settings).unwrap();
            while training.step().unwrap().is_some() {}
            training.movement().into_iter().find(|moved| moved.group == group).unwrap().distance
        });
        assert!(frozen == 0.0 && 0.0 < slow && slow < free, "{group}: {frozen} {slow} {free}");
    }
}

#[test]
fn supplied_outputs_can_be_frozen_and_missing_ones_cannot() {
    let words_only = with(&small(), |settings| settings.ngrams = None);
    let init = base(&words_only);
    let settings = with(&starting_from(&init, &words_only), |settings| {
        (settings.locks.outputs, settings.locks.pretrained) =
            (LockFactor::FROZEN, LockFactor::FROZEN)
    });
    let [before, after] =
        [&*init, &train(&new_text(), &settings)].map(|model| model.vectors_plus_outputs().unwrap());
    assert!((0..init.words().len()).all(|id| before.row(id) == after.row(id)));
    let refusal = subword::train(
        &corpus(&new_text()),
        &with(&settings, |settings| settings.init = Some(plain_vectors(&init))),
    );
    assert_matches!(refusal, Err(subword::Error::NoOutputsToLock));
}

#[test]
fn supplied_outputs_stay_frozen_while_a_new_tree_warms_up() {
    let init = base(&small());
    let settings = with(&starting_from(&init, &small()), |settings| {
        settings.train.loss = Loss::Both;
        settings.locks.outputs = LockFactor::FROZEN;
        settings.locks.pretrained = LockFactor::FROZEN;
    });
    let [before, after] =
        [&*init, &train(&new_text(), &settings)].map(|model| model.vectors_plus_outputs().unwrap());
    assert!((0..init.words().len()).all(|id| before.row(id) == after.row(id)));
}

#[test]
fn missing_outputs_are_trained_first_with_the_inputs_frozen() {
    let (init, corpus) = (plain_vectors(&base(&small())), corpus(&new_text()));
    let mut training = Training::new(&corpus, &starting_from(&init, &small())).unwrap();
    assert_eq!(training.step().unwrap().unwrap().epoch, 0);
    assert!(
        training
            .movement()
            .iter()
            .all(|moved| (moved.distance > 0.0) == (moved.group == "output rows"))
    );
}

#[test]
fn settings_that_contradict_the_start_are_refused() {
    let settings = starting_from(&base(&small()), &small());
    for (changed, key) in [
        (with(&settings, |settings| settings.dim = 5), "17 dimensions"),
        (with(&settings, |settings| settings.ngrams = None), "3 to 5 characters"),
    ] {
        assert!(changed.check().unwrap_err().to_string().contains(key));
    }
}

#[test]
fn an_adapted_model_saves_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    base(&small()).save_fasttext(&path).unwrap();
    for init in [base(&small()), Model::open(&path).unwrap().into()] {
        let trained = train(&new_text(), &starting_from(&init, &small()));
        trained.save(&path).unwrap();
        let opened = Model::open(&path).unwrap();
        assert!(
            trained
                .words()
                .iter()
                .map(|word| &**word)
                .chain([&b"unseen"[..]])
                .all(|word| gap([&trained, &opened], word) == 0.0)
        );
        assert_eq!(
            trained.vectors_plus_outputs().unwrap().view(),
            opened.vectors_plus_outputs().unwrap().view()
        );
    }
}
