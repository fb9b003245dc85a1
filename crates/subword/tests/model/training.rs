use std::assert_matches;

use embed_core::kernel::InstructionSet;
use embed_core::{Error, Parallel};
use subword::{LockFactor, Training};

use super::*;

fn on_threads<T: Send>(n_threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap().install(work)
}

#[test]
fn bytes_do_not_depend_on_threads_or_instructions() {
    let text = text(600, LETTERS, 1);
    let in_lanes = variants().into_iter().map(|settings| {
        with(&settings, |settings| {
            (settings.train.lanes, settings.train.position_weights, settings.dim) = (5, true, 70);
            settings.precision = subword::Precision::Half;
        })
    });
    for settings in variants().into_iter().chain(in_lanes) {
        let settings = with(&settings, |settings| settings.train.subsample = 1e-3);
        let expected = on_threads(1, || train(&text, &settings));
        for (n_threads, set) in
            [2, 3, 8].into_iter().zip(InstructionSet::available().into_iter().rev().cycle())
        {
            let settings = with(&settings, |settings| settings.train.instruction_set = Some(set));
            assert_eq!(
                on_threads(n_threads, || train(&text, &settings)).hash(),
                expected.hash(),
                "{n_threads} threads, {settings:?}"
            );
        }
    }
}

#[test]
fn at_rate_zero_rows_keep_their_seeded_start_and_the_loss_is_ln_2() {
    let corpus = corpus(&text(100, LETTERS, 1));
    for settings in variants() {
        let untrained =
            subword::train(&corpus, &with(&settings, |settings| settings.train.epochs = 0))
                .unwrap();
        let mut training =
            Training::new(&corpus, &with(&settings, |settings| settings.train.lr = 0.0)).unwrap();
        while training.step().unwrap().is_some() {}
        assert!(
            training
                .losses()
                .iter()
                .all(|loss| (loss.unwrap() - std::f64::consts::LN_2).abs() < 1e-12)
        );
        let vectors = training.model().vectors().unwrap();
        assert_eq!(vectors.view(), untrained.vectors().unwrap().view());
        assert!(vectors.view().iter().all(|value| *value != 0.0 && value.abs() <= 1.0 / 17.0));
    }
}

#[test]
fn the_tail_of_a_long_line_is_trained() {
    let (text, settings) =
        ("a b ".repeat(5000) + "q a", with(&small(), |settings| settings.ngrams = None));
    assert!(
        gap(
            [
                &train(&text, &settings),
                &train(&text, &with(&settings, |settings| settings.train.epochs = 0))
            ],
            "q"
        ) > 0.0
    );
}

#[test]
fn tied_rows_train_as_separate_rows_would() {
    // A pretrained start never ties rows, and an untrained one supplies the seeded values.
    let text = text(100, LETTERS, 1);
    let start =
        std::sync::Arc::new(train(&text, &with(&small(), |settings| settings.train.epochs = 0)));
    let untied = train(
        &text,
        &with(&small(), |settings| (settings.init, settings.warmup_epochs) = (Some(start), 0)),
    );
    let tied = train(&text, &small());
    assert!(tied.words().iter().all(|word| gap([&tied, &untied], word) < 1e-4));
}

#[test]
fn a_locked_word_keeps_its_vector_in_every_variant() {
    let text = text(200, b"abcdefg", 1);
    for settings in variants() {
        let start = train(&text, &with(&settings, |settings| settings.train.epochs = 0));
        let [locked, free] = [7, 8].map(|id| start.words().get(id).to_vec());
        let settings = with(&settings, |settings| {
            settings.locks.listed = vec![(locked.clone(), LockFactor::FROZEN)]
        });
        let (start, trained) = (
            train(&text, &with(&settings, |settings| settings.train.epochs = 0)),
            train(&text, &settings),
        );
        assert_eq!(gap([&start, &trained], &locked), 0.0);
        assert!(gap([&start, &trained], &free) > 1e-3);
        let own_row_only =
            train(&text, &with(&settings, |settings| settings.locks.own_row_only = true));
        assert_eq!(gap([&start, &own_row_only], &locked) > 1e-3, settings.ngrams.is_some());
    }
}

#[test]
fn divergence_is_an_error_with_its_epoch_and_rate() {
    for settings in variants() {
        let result = subword::train(
            &corpus(&text(200, LETTERS, 1)),
            &with(&settings, |settings| settings.train.lr = 1e6),
        );
        assert_matches!(result, Err(subword::Error::Core(Error::Diverged { epoch: 1, rate: 1e6 })));
    }
}

#[test]
fn a_text_without_pairs_is_an_error() {
    assert!(
        subword::train(&corpus("a\nb\nc\n"), &small())
            .unwrap_err()
            .to_string()
            .contains("nothing was trained")
    );
}

#[test]
fn a_word_too_short_for_an_ngram_has_no_vector() {
    let model =
        train("aaa bbb", &with(&small(), |settings| settings.ngrams = Ngrams::new(4, 6, 100).ok()));
    assert!(model.vector("c").is_none() && model.vector("cc").is_some());
}

#[test]
fn hogwild_learns_as_much() {
    let corpus = corpus(&text(3000, LETTERS, 1));
    let [ordered, racing] = [Parallel::Deterministic, Parallel::Hogwild].map(|parallel| {
        on_threads(4, || {
            let mut training = Training::new(
                &corpus,
                &with(&small(), |settings| settings.train.parallel = parallel),
            )
            .unwrap();
            while training.step().unwrap().is_some() {}
            training.losses()[1].unwrap()
        })
    });
    assert!(ordered < 0.35 && (racing - ordered).abs() < 0.03, "{ordered} and {racing}");
}

#[test]
fn a_run_resumed_after_any_step_gives_the_same_bytes() {
    // Over a million tokens, so that an epoch has several steps; subsampling keeps it quick.
    let corpus = corpus(&text(2500, LETTERS, 1).repeat(30));
    let plain =
        train(&text(50, LETTERS, 2), &with(&small(), |settings| settings.train.loss = Loss::Hs));
    let settings = with(&small(), |settings| {
        (settings.train.subsample, settings.init) = (1e-6, Some(plain.into()))
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let (mut training, mut n_steps) = (Training::new(&corpus, &settings).unwrap(), 0);
    while training.step().unwrap().is_some() {
        n_steps += 1;
        training.save_checkpoint(&path, &n_steps).unwrap();
        training = Training::new(&corpus, &settings).unwrap();
        assert_eq!(training.resume::<i32>(&path).unwrap(), n_steps);
    }
    assert_eq!(n_steps, 6);
    assert_eq!(training.model().hash(), subword::train(&corpus, &settings).unwrap().hash());
    assert!(
        Training::new(&corpus, &with(&settings, |settings| settings.train.seed = 2))
            .unwrap()
            .resume::<i32>(&path)
            .is_err()
    );
}

#[test]
fn a_checkpoint_belongs_to_one_text_and_one_start() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let [forwards, backwards] =
        ["aaa bbb ccc\n", "ccc bbb aaa\n"].map(|line| corpus(&line.repeat(9)));
    let [first, second] = [1, 2].map(|seed| {
        let start = subword::train(&forwards, &with(&small(), |start| start.train.seed = seed));
        with(&small(), |settings| settings.init = Some(start.unwrap().into()))
    });
    Training::new(&forwards, &first).unwrap().save_checkpoint(&path, &()).unwrap();
    let resumes =
        |corpus, settings| Training::new(corpus, settings).unwrap().resume::<()>(&path).is_ok();
    assert_eq!(
        [resumes(&forwards, &first), resumes(&forwards, &second), resumes(&backwards, &first)],
        [true, false, false]
    );
}

#[test]
fn stored_settings_that_lack_a_field_take_its_default() {
    let train: TrainSettings = serde_json::from_str(r#"{"window": 9}"#).unwrap();
    assert_eq!((train.window, train.negatives), (9, 5));
    assert!(
        serde_json::from_str::<embed_core::TextRules>(r#"{"lowercase": true}"#).unwrap().lowercase
    );
}

#[test]
fn negative_sampling_needs_a_negative() {
    for (loss, is_refused) in [(Loss::Ns, true), (Loss::Both, true), (Loss::Hs, false)] {
        let settings =
            with(&small(), |settings| (settings.train.loss, settings.train.negatives) = (loss, 0));
        let result = subword::train(&corpus("aaa bbb"), &settings);
        assert_eq!(matches!(result, Err(subword::Error::NoNegatives)), is_refused);
    }
}

#[test]
fn the_size_of_a_model_is_known_before_it_is_trained() {
    let (corpus, folder) = (corpus(&text(300, b"abcdefgh", 1)), tempfile::tempdir().unwrap());
    for settings in variants() {
        subword::train(&corpus, &settings).unwrap().save(&folder.path().join("model")).unwrap();
        let size = folder.path().join("model").metadata().unwrap().len() as f64;
        let foreseen = subword::Footprint::new(&corpus, &settings).unwrap().file_bytes(&settings);
        assert!((foreseen as f64 / size - 1.0).abs() < 0.1, "{foreseen} for {size}");
    }
}

#[test]
fn half_rows_stay_near_full_ones_and_are_never_given_to_locked_rows() {
    let text = text(300, LETTERS, 1);
    let half = with(&small(), |settings| settings.precision = subword::Precision::Half);
    let (full, rounded) = (train(&text, &small()), train(&text, &half));
    let worst = full.words().iter().map(|word| gap([&full, &rounded], word)).fold(0.0, f32::max);
    assert!(0.0 < worst && worst < 0.02, "{worst}");
    let locked = with(&half, |settings| settings.locks.top.0 = 1);
    assert_matches!(locked.check(), Err(subword::Error::HalfRowsWouldMove));
}

#[test]
fn frozen_outputs_hold_in_lanes_and_among_racing_threads() {
    let text = text(600, LETTERS, 1);
    let words = with(&small(), |settings| settings.ngrams = None);
    let start = std::sync::Arc::new(train(&text, &words));
    let outputs = |model: &Model| {
        &model.vectors_plus_outputs().unwrap().view() - &model.vectors().unwrap().view()
    };
    for (lanes, parallel) in [(8, Parallel::Deterministic), (1, Parallel::Hogwild)] {
        let settings = with(&words, |settings| {
            (settings.init, settings.locks.outputs) = (Some(start.clone()), LockFactor::FROZEN);
            (settings.train.lanes, settings.train.parallel) = (lanes, parallel);
        });
        let trained = on_threads(4, || train(&text, &settings));
        assert!(gap([&start, &trained], start.words().get(0)) > 1e-3);
        assert!((outputs(&start) - outputs(&trained)).iter().all(|moved| moved.abs() < 1e-5));
    }
}
