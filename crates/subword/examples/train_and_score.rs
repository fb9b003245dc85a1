//! Train, query, save and evaluate without the `exp` command.
//!
//!     cargo run -p subword --example train_and_score -- TEXT BENCHMARK MODEL_FILE

use subword::{Corpus, ModelSettings, TextSettings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, text, benchmark, file] = std::env::args()
        .collect::<Vec<_>>()
        .try_into()
        .map_err(|_| "expected TEXT BENCHMARK MODEL_FILE")?;
    let corpus = Corpus::read(&[text], &TextSettings::default(), &std::env::temp_dir())?;
    let model = subword::train(&corpus, &ModelSettings::default())?;
    model.save(file.as_ref())?;

    let (settings, unknown) = (eval::Settings::default(), |word: &[u8]| model.vector(word));
    let space =
        eval::Space::from_table(model.words(), model.vectors()?, Some(&unknown), &settings)?;
    println!("{:?}", space.neighbours(&[b"king"], 3)?);
    let benchmark = eval::Benchmark::open("mine", benchmark.as_ref(), None)?;
    println!("{:?}", eval::scores(&benchmark, &space.answer(&benchmark)?, &settings)[0]);
    Ok(())
}
