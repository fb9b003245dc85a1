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
        let [tuned_loss, plain_loss] = [&tuned, &plain].map(|settings| {
            let mut training = Training::new(&corpus, settings).unwrap();
            while training.step().unwrap().is_some() {}
            training.losses()[1].unwrap()
        });
        assert!(tuned_loss < plain_loss + 0.06, "{tuned_loss} against {plain_loss} for {tuned:?}");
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
    check(LETTERS, (3, 6), 0.3);
}

#[test]
fn windows_are_shared_only_at_rates_where_that_is_stable() {
    let text = text(50, LETTERS, 1);
    let is_shared = |lr| {
        let [window, none] = [Sharing::Window, Sharing::None].map(|sharing| {
            let set = |settings: &mut ModelSettings| {
                (settings.train.lr, settings.train.negative_sharing) = (lr, sharing)
            };
            train(&text, &with(&small(), set))
        });
        window.hash() != none.hash()
    };
    assert_eq!([0.15, 0.16].map(is_shared), [true, false]);
}
