//! The tuned path must be stable wherever the plain algorithm is.

use embed_core::Sharing;
use subword::Training;

use super::*;

#[track_caller]
fn check(alphabet: &[u8], (minn, maxn): (u32, u32), lr: f64) {
    let corpus = corpus(&text(800, alphabet, 1));
    for settings in variants().into_iter().filter(|settings| settings.ngrams.is_some()) {
        let tuned = with(&settings, |settings| {
            (settings.ngrams, settings.train.lr) = (Ngrams::new(minn, maxn, 100_000).ok(), lr)
        });
        let plain = with(&tuned, |settings| {
            (settings.train.negative_sharing, settings.train.chunk, settings.train.lag) =
                (Sharing::None, Some(1), false)
        });
        let in_lanes = with(&tuned, |settings| settings.train.lanes = 16);
        let [tuned_loss, lanes_loss, plain_loss] = [&tuned, &in_lanes, &plain].map(|settings| {
            let mut training = Training::new(&corpus, settings).unwrap();
            while training.step().unwrap().is_some() {}
            training.losses()[1].unwrap()
        });
        assert!(tuned_loss < plain_loss + 0.06, "{tuned_loss} against {plain_loss} for {tuned:?}");
        assert!(
            lanes_loss < plain_loss + 0.06,
            "{lanes_loss} against {plain_loss} for {in_lanes:?}"
        );
    }
}

#[test]
fn one_letter_ngrams() {
    check(LETTERS, (1, 2), 0.1);
}

#[test]
fn a_four_letter_alphabet() {
    check(b"acgt", (1, 6), 0.05);
    check(b"acgt", (3, 6), 0.2);
}

#[test]
fn a_high_rate() {
    check(LETTERS, (3, 6), 0.15);
    check(LETTERS, (3, 6), 0.3);
}

#[test]
fn windows_are_shared_where_that_trains_as_well_or_on_request() {
    let is_shared = |text: &str, lr, sharing| {
        let settings = with(&small(), |settings| {
            (settings.train.lr, settings.train.negative_sharing) = (lr, sharing)
        });
        Training::new(&corpus(text), &settings).unwrap().schedule().shares_negatives
    };
    let fresh = text(50, LETTERS, 1);
    let repeated = fresh.repeat(3);
    for (text, lr, by_default) in
        [(&fresh, 0.15, true), (&fresh, 0.16, false), (&repeated, 0.05, false)]
    {
        let found = [Sharing::Auto, Sharing::Window, Sharing::None]
            .map(|sharing| is_shared(text, lr, sharing));
        assert_eq!(found, [by_default, true, false]);
    }
}

#[test]
fn fewer_lanes_are_taken_where_words_overlap_or_the_run_is_short() {
    let n_lanes = |ngrams, epochs| {
        let settings = with(&small(), |settings| {
            (settings.ngrams, settings.train.lanes, settings.train.epochs) = (ngrams, 16, epochs)
        });
        Training::new(&corpus(&text(200, b"acgt", 1)), &settings).unwrap().schedule().lanes
    };
    assert_eq!(
        [n_lanes(None, 1000), n_lanes(None, 2), n_lanes(Ngrams::new(1, 6, 1000).ok(), 1000)],
        [16, 4, 1]
    );
}
