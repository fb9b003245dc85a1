//! `exp compare` and `exp info`.

use std::io::Write;
use std::path::PathBuf;

use exp::{Config, Lab, LoadedModel, Reach, Result, open};

#[derive(clap::Args)]
pub struct Compare {
    #[arg(value_name = "MODEL")]
    first: PathBuf,
    #[arg(value_name = "MODEL")]
    second: PathBuf,
    /// Compare on this many of the most frequent words that both know
    #[arg(long, default_value = "10000")]
    words: usize,
    /// Neighbours of each word to compare
    #[arg(long, default_value = "10")]
    neighbours: std::num::NonZero<usize>,
    /// How many of the words that moved most to print
    #[arg(short = 'k', long, default_value = "20")]
    top: usize,
    /// Change a key of [eval], as in --set eval.center=true
    #[arg(long, value_name = "eval.KEY=VALUE")]
    set: Vec<String>,
}

impl Compare {
    pub fn run(self, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        let scorer = lab.scorer(&Config::default().with_arguments(&self.set)?, Reach::Vectors)?;
        let comparison = scorer.with_space(&open(&self.first)?, |first| {
            scorer.with_space(&open(&self.second)?, |second| {
                Ok(eval::compare([first, second], self.words, self.neighbours.get())?)
            })
        })?;
        let moved = &comparison.moved;
        writeln!(out, "words compared\t{}", moved.len())?;
        writeln!(
            out,
            "overlap of {} nearest neighbours\t{:.4}",
            self.neighbours, comparison.overlap
        )?;
        writeln!(
            out,
            "mean cosine distance after alignment\t{:.4}",
            moved.iter().map(|word| f64::from(word.score)).sum::<f64>() / moved.len() as f64
        )?;
        writeln!(out, "\nmoved most\tcosine distance")?;
        Ok(moved
            .iter()
            .take(self.top)
            .try_for_each(|word| writeln!(out, "{}\t{:.4}", word.word, word.score))?)
    }
}

pub fn info(model: &LoadedModel, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "words\t{}\ndim\t{}", model.words().len(), model.dim())?;
    match model.ngrams() {
        Some(ngrams) => writeln!(
            out,
            "minn\t{}\nmaxn\t{}\nbuckets\t{}",
            ngrams.lengths().start(),
            ngrams.lengths().end(),
            ngrams.n_buckets()
        )?,
        None => writeln!(out, "subwords\tnone")?,
    }
    if let Some(origin) = model.origin() {
        for (key, value) in toml::Table::try_from(origin)? {
            writeln!(out, "{key}\t{}", value.as_str().map_or(value.to_string(), str::to_owned))?;
        }
    }
    if let Some(rules) = model.text_rules() {
        let tokenizer = toml::Value::try_from(rules.tokenizer)?;
        let n_phrases: usize = rules.phrases().map(|pairs| pairs.len()).sum();
        let tokenizer = tokenizer.as_str().unwrap_or_default();
        writeln!(
            out,
            "tokenizer\t{tokenizer}\nlowercase\t{}\nphrases\t{n_phrases}",
            rules.lowercase
        )?;
    }
    Ok(writeln!(out, "hash\t{}", model.hash())?)
}
