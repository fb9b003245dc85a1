//! A new kind of input, from outside the crate: each word is the mean of its own row and a row for
//! its last two letters. The trainer, its kernels and its repeatability come with it.
//!
//!     cargo run -p embed-core --example suffix_input

use embed_core::{
    Corpus, InputMap, LockFactor, Table, TextSettings, TrainSettings, Trainer, Words,
};

fn main() -> embed_core::Result<()> {
    let text =
        "she walked home\nhe jumped home\nthey are walking now\nwe are jumping now\n".repeat(200);
    let corpus = Corpus::from_text(&text, &TextSettings::default())?;
    let vocabulary = corpus.vocabulary(1, None)?;
    let n_words = vocabulary.len();

    let mut suffixes = Words::default();
    let mut suffix_row =
        |word: &[u8]| (n_words + suffixes.insert(&word[word.len().saturating_sub(2)..])) as u32;
    let rows: Vec<[u32; 2]> =
        (0..).zip(vocabulary.words().iter()).map(|(own, word)| [own, suffix_row(word)]).collect();
    let inputs = InputMap::new(&rows, &vec![LockFactor::FREE; n_words + suffixes.len()]);

    let (mut input, mut output) =
        (Table::seeded(inputs.n_rows(), 16, 1)?, Table::zeros(n_words, 16)?);
    let mut trainer = Trainer::new(
        &corpus,
        &vocabulary,
        inputs,
        TrainSettings { subsample: 0.0, ..TrainSettings::default() },
    )?;
    while let Some(progress) = trainer.step(&mut input, &mut output)? {
        println!("epoch {}: loss {:.3}", progress.epoch, progress.loss.unwrap_or_default());
    }
    Ok(())
}
