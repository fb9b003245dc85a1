//! What a run says of its text before it trains, so that garbage is seen for what it is.

use embed_core::{Corpus, Vocabulary};

use crate::tables::readable::count_text;
use crate::{Error, ErrorKind, Result};

/// Few words of any language have more bytes, and most sentences do.
const LONG_BYTES: usize = 40;
const N_COMMONEST: usize = 8;
/// Below this share of its tokens, a text is nearly all dropped.
const LEAST_SHARE: f64 = 0.25;

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn word_text(word: &[u8]) -> String {
    bstr::ByteSlice::chars(word).take(20).flat_map(char::escape_debug).collect()
}

/// The notices about a corpus. `kept` is `None` if too few words are. Refuses a text that is
/// evidently not split into words, and would be lost for it.
pub fn describe(corpus: &Corpus, kept: Option<&Vocabulary>) -> Result<Vec<String>> {
    let (reading, n_tokens) = (corpus.reading(), corpus.n_tokens());
    let kept_counts = kept.map_or(&[][..], Vocabulary::counts);
    let kept_share = kept_counts.iter().sum::<u64>() as f64 / n_tokens.max(1) as f64;
    let formats: Vec<&str> = reading.formats.iter().map(|format| format.title()).collect();
    let commonest = kept.into_iter().flat_map(|kept| kept.words().iter().take(N_COMMONEST));
    let mut notices = vec![format!(
        "Read {} file{} of {}: {} tokens, of which {} are kept, as {} words. The commonest: {}",
        count_text(reading.n_files),
        if reading.n_files == 1 { "" } else { "s" },
        formats.join(" and "),
        count_text(n_tokens),
        percent(kept_share),
        count_text(kept_counts.len()),
        commonest.map(|word| word_text(word)).collect::<Vec<_>>().join(" "),
    )];
    for (pass, pairs) in (1..).zip(corpus.rules().phrases()) {
        notices.push(format!("Pass {pass} found {} phrases.", count_text(pairs.len())));
    }
    if let Some(stray) = &reading.stray {
        notices.push(format!(
            "{stray}. They stay as they are; if the text has another encoding, set corpus.encoding."
        ));
    }

    let (mut n_bytes, mut n_long, mut n_kept) = (0.0, 0.0, 0.0);
    for (word, &count) in corpus.words().iter().zip(corpus.counts()) {
        let bytes = word.len() as f64 * count as f64;
        n_bytes += bytes;
        n_long += if word.len() >= LONG_BYTES { bytes } else { 0.0 };
        n_kept +=
            if kept.is_some_and(|kept| kept.words().id(word).is_some()) { bytes } else { 0.0 };
    }
    if 2.0 * n_long > n_bytes {
        let problem = format!(
            "the text does not seem to be split into words: {} of it is in tokens of {LONG_BYTES} bytes or more, and {} of it is kept",
            percent(n_long / n_bytes),
            percent(n_kept / n_bytes)
        );
        let error = Error::new(ErrorKind::Content, problem)
            .with_remedy("segment it first, or set vocab.min_count = 1 if these are its words");
        if 2.0 * n_kept < n_bytes {
            return Err(error);
        }
        notices.push(format!("Caution: {error}"));
    } else if kept.is_some() && kept_share < LEAST_SHARE {
        notices.push(format!(
            "Nearly all of the text is dropped: {} of its tokens are kept. Give more text, or check vocab.min_count and vocab.max_size.",
            percent(kept_share)
        ));
    }
    Ok(notices)
}
