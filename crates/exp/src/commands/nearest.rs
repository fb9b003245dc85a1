//! `exp nn` and `exp analogy`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use bstr::{BString, ByteSlice};
use eval::Space;

use super::input::{NO_VECTOR, for_each_batch, words};
use crate::config::Config;
use crate::models::open;
use crate::plan::settings;
use crate::scoring::{SPACE_KEYS, with_space};

#[derive(clap::Args)]
pub struct Nearest {
    model: PathBuf,
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// How many answers to print
    #[arg(short = 'k', long, default_value = "10")]
    top: std::num::NonZero<usize>,
    /// Change a key of [eval], as in --set eval.center=true
    #[arg(long, value_name = "eval.KEY=VALUE")]
    set: Vec<String>,
}

impl Nearest {
    /// A question has `N` words: one for neighbours, three for an analogy.
    pub fn run<const N: usize>(self, out: &mut dyn Write) -> Result<()> {
        ensure!(
            self.words.len().is_multiple_of(N),
            "an analogy takes three words: A is to B as C is to what?"
        );
        let own: &[&str] = if N == 1 {
            &["eval.oov"]
        } else {
            &["eval.oov", "eval.method", "eval.cosmul_epsilon", "eval.top_words"]
        };
        let values = Config::of_arguments(&self.set, &[SPACE_KEYS, own].concat())?;
        with_space(
            &open(&self.model)?,
            values.get("eval.vectors"),
            &settings::evaluation(&values)?,
            |space| {
                let mut unknown = Vec::new();
                if self.words.is_empty() {
                    for_each_batch(out, |lines, out| {
                        if let Some(line) =
                            lines.iter().find(|line| !words(line).count().is_multiple_of(N))
                        {
                            bail!(
                                "standard input: expected three words a line, found `{}`",
                                line.as_bstr()
                            );
                        }
                        self.answer::<N>(
                            space,
                            &lines.iter().flat_map(|line| words(line)).collect::<Vec<_>>(),
                            &mut unknown,
                            out,
                        )
                    })?;
                } else {
                    self.answer::<N>(
                        space,
                        &self.words.iter().map(String::as_bytes).collect::<Vec<_>>(),
                        &mut unknown,
                        out,
                    )?;
                }
                let more = if unknown.len() > 1 {
                    format!(" (nor have {} more)", unknown.len() - 1)
                } else {
                    String::new()
                };
                unknown.first().map_or(Ok(()), |word| bail!("`{word}` {NO_VECTOR}{more}"))
            },
        )
    }

    /// Prints a word and its score a line. In a batch, the question comes first.
    fn answer<const N: usize>(
        &self,
        space: &Space,
        words: &[&[u8]],
        unknown: &mut Vec<BString>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let answers = if N == 1 {
            space.neighbours(words, self.top.get())
        } else {
            space.analogies(words.as_chunks().0, self.top.get())
        }?;
        for (question, answers) in words.chunks(N).zip(answers) {
            unknown.extend(
                question
                    .iter()
                    .filter(|word| answers.is_none() && !space.has_vector(word))
                    .map(|&word| word.into()),
            );
            let prefix = if self.words.len() == N {
                Vec::new()
            } else {
                [&question.join(&b' ')[..], b"\t"].concat()
            };
            for answer in answers.unwrap_or_default() {
                out.write_all(&[&prefix[..], &answer.word].concat())?;
                writeln!(out, "\t{:.4}", answer.score)?;
            }
        }
        Ok(())
    }
}
