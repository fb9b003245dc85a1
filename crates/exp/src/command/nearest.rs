//! `exp nn` and `exp analogy`.

use std::io::Write;
use std::path::PathBuf;

use crate::{Config, Lab, Reach, Result};
use bstr::{BString, ByteSlice};
use eval::Space;

use subword::{Locks, Model};

use super::input::{FROM_SUBWORDS, for_each_batch, words};
use crate::NO_VECTOR;

#[derive(clap::Args)]
pub struct Nearest {
    model: PathBuf,
    /// For neighbours, ngram:UNIT asks for those of a unit of any kind, as in 'ngram:ing>'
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
    pub fn run<const N: usize>(self, lab: &Lab, out: &mut dyn Write) -> Result<()> {
        ensure!(
            self.words.len().is_multiple_of(N),
            "an analogy takes three words: A is to B as C is to what?"
        );
        let reach = if N == 1 { Reach::Neighbours } else { Reach::Analogies };
        let scorer = lab.scorer(&Config::default().with_arguments(&self.set)?, reach)?;
        let mut unknown = Vec::new();
        let model = crate::open(&self.model)?;
        scorer.with_space(&model, |space| {
            if !self.words.is_empty() {
                let asked: Vec<&[u8]> = self.words.iter().map(String::as_bytes).collect();
                return self.answer::<N>(&model, space, &asked, &mut unknown, out);
            }
            for_each_batch(out, |lines, out| {
                if let Some(line) = lines.iter().find(|line| !words(line).count().is_multiple_of(N))
                {
                    bail!(
                        "standard input: expected three words a line, found `{}`",
                        line.as_bstr()
                    );
                }
                let asked: Vec<&[u8]> = lines.iter().flat_map(|line| words(line)).collect();
                self.answer::<N>(&model, space, &asked, &mut unknown, out)
            })
        })?;
        match &unknown[..] {
            [] => Ok(()),
            [word] => bail!("`{word}` {NO_VECTOR}"),
            [word, more @ ..] => bail!("`{word}` {NO_VECTOR} (nor have {} more)", more.len()),
        }
    }

    /// Prints a word and its score a line. In a batch, the question comes first.
    fn answer<const N: usize>(
        &self,
        model: &Model,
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
        for (question, mut answers) in words.chunks(N).zip(answers) {
            let unit = question[0].strip_prefix(Locks::UNIT.as_bytes()).filter(|_| N == 1);
            if let Some(unit) = unit {
                let Some(vector) = model.unit_vector(unit) else {
                    bail!(
                        "the model has no unit `{}`; `exp subwords` lists those of a word",
                        unit.as_bstr()
                    )
                };
                answers = Some(space.nearest_to(&vector.to_vec(), self.top.get())?);
            }
            unknown.extend(
                question
                    .iter()
                    .filter(|word| answers.is_none() && space.unit(word).is_none())
                    .map(|&word| word.into()),
            );
            let is_built =
                |word: &&&[u8]| answers.is_some() && unit.is_none() && space.rank(word).is_none();
            question
                .iter()
                .filter(is_built)
                .for_each(|word| say!("`{}` {FROM_SUBWORDS}", word.as_bstr()));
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
