//! Questions to a model: `exp vectors`, `nn`, `analogy`, `compare` and `info`.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use bstr::{BString, ByteSlice};
use embed_core::formats::push_numbers;
use embed_core::{Error, files};
use eval::Space;
use ndarray::Array1;
use rayon::prelude::*;
use subword::{InferSettings, Model, Peek};

use super::open;
use crate::config::Config;
use crate::plan::settings;
use crate::results::model_file;
use crate::scoring::with_space;

const NO_VECTOR: &str =
    "has no vector: it is not in the vocabulary, and has no subwords to be built from";

/// Calls `answer` with the whole lines of standard input as they arrive, so that a pipe is
/// answered in batches and a person line by line.
pub fn for_each_batch(
    out: &mut dyn Write,
    mut answer: impl FnMut(&[&[u8]], &mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut input = files::decode(std::io::stdin().lock());
    let (mut block, mut pending) = (vec![0; 1 << 18], Vec::new());
    loop {
        let n_read = input.read(&mut block).map_err(Error::io(Path::new("standard input")))?;
        pending.extend_from_slice(&block[..n_read]);
        // A carriage return at the very end may be half of a line end.
        let last_end = pending.strip_suffix(b"\r").unwrap_or(&pending).rfind_byteset(b"\n\r");
        let n_whole = if n_read == 0 { pending.len() } else { last_end.map_or(0, |end| end + 1) };
        answer(&files::lines(&pending[..n_whole]).collect::<Vec<_>>(), out)?;
        out.flush()?;
        pending.drain(..n_whole);
        if n_read == 0 {
            return Ok(());
        }
    }
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

#[derive(clap::Args)]
pub struct Vectors {
    model: PathBuf,
    /// Print one vector for each line instead: the mean of its words' unit vectors, as fastText does
    #[arg(long)]
    sentences: bool,
}

impl Vectors {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        // Reading and checking a smaller file takes no time to speak of, and soon pays for more words.
        const PEEK_FROM_BYTES: u64 = 20 << 20;
        const PEEK_WORDS: usize = 5000;
        let file = model_file(&self.model)?;
        let is_large = file.metadata().is_ok_and(|file| file.len() > PEEK_FROM_BYTES);
        let peek = if is_large && !self.sentences { Peek::open(&file)? } else { None };
        let mut model = if peek.is_none() { Some(Model::open(&file)?) } else { None };
        let mut n_asked = 0;
        for_each_batch(out, |lines, out| {
            let items: Vec<&[u8]> = if self.sentences {
                lines.to_vec()
            } else {
                lines.iter().flat_map(|line| words(line)).collect()
            };
            n_asked += items.len();
            let model = match (&mut model, &peek) {
                (None, Some(peek)) if n_asked <= PEEK_WORDS => {
                    return print_vectors(
                        &items,
                        true,
                        peek.dim(),
                        |item| peek.vector(items[item]),
                        out,
                    );
                }
                (Some(model), _) => model,
                (model, _) => model.insert(Model::open(&file)?),
            };
            let vector = |item: usize| {
                if self.sentences {
                    model.sentence_vector(words(items[item]))
                } else {
                    model.vector(items[item])
                }
            };
            print_vectors(&items, !self.sentences, model.dim(), vector, out)
        })
    }
}

/// An item without a vector is reported, and keeps its line with zeros.
fn print_vectors(
    items: &[&[u8]],
    labelled: bool,
    dim: usize,
    vector: impl Fn(usize) -> Option<Array1<f32>> + Sync,
    out: &mut dyn Write,
) -> Result<()> {
    const ITEMS_PER_TASK: usize = 32;
    const ITEMS_IN_MEMORY: usize = 32 * ITEMS_PER_TASK;
    let print = |first: usize| {
        let mut text = Vec::with_capacity(ITEMS_PER_TASK * dim * 14);
        for (index, &item) in items.iter().enumerate().skip(first).take(ITEMS_PER_TASK) {
            let vector = vector(index).unwrap_or_else(|| {
                let why = if labelled { NO_VECTOR } else { "has no known word" };
                eprintln!("`{}` {why}; its line holds zeros", item[..item.len().min(60)].as_bstr());
                Array1::zeros(dim)
            });
            let start = text.len();
            text.extend_from_slice(if labelled { item } else { &[] });
            push_numbers(&mut text, b' ', &vector);
            text.drain(start..start + usize::from(!labelled));
            text.push(b'\n');
        }
        text
    };
    for first in (0..items.len()).step_by(ITEMS_IN_MEMORY) {
        let tasks = (first..items.len().min(first + ITEMS_IN_MEMORY))
            .into_par_iter()
            .step_by(ITEMS_PER_TASK);
        tasks.map(print).collect::<Vec<_>>().iter().try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct Infer {
    model: PathBuf,
    /// Passes over each text [default: the epochs of training]
    #[arg(long)]
    passes: Option<usize>,
    /// The rate at the start [default: that of training]
    #[arg(long)]
    lr: Option<f64>,
    /// The rate at the end [default: that of training]
    #[arg(long)]
    min_lr: Option<f64>,
    /// [default: that of training]
    #[arg(long)]
    seed: Option<u64>,
    /// Print each training label and its vector instead
    #[arg(long, conflicts_with_all = ["passes", "lr", "min_lr", "seed"])]
    labels: bool,
}

impl Infer {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let Self { model, passes, lr, min_lr, seed, labels } = self;
        let model = open(&model)?;
        if labels {
            let (labels, vectors) = model.labels()?;
            let labels: Vec<&[u8]> = labels.iter().map(String::as_bytes).collect();
            return print_vectors(
                &labels,
                true,
                model.dim(),
                |row| Some(vectors.view().row(row).to_owned()),
                out,
            );
        }
        let inferrer = model.inferrer(&InferSettings { passes, lr, min_lr, seed })?;
        for_each_batch(out, |texts, out| {
            let vectors = inferrer.infer(texts);
            ensure!(
                vectors.iter().flatten().flatten().all(|value| value.is_finite()),
                "inference diverged; lower --lr"
            );
            print_vectors(texts, false, model.dim(), |text| vectors[text].clone(), out)
        })
    }
}

#[derive(clap::Args)]
pub struct Nearest {
    model: PathBuf,
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// How many answers to print
    #[arg(short = 'k', long, default_value = "10")]
    top: std::num::NonZero<usize>,
    /// Change a key of [eval], as in --set eval.method=3cosmul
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
        let values = Config::for_evaluation(&self.set)?;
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
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let values = Config::for_evaluation(&self.set)?;
        let (scored, settings) = (values.get("eval.vectors"), settings::evaluation(&values)?);
        let comparison = with_space(&open(&self.first)?, scored, &settings, |first| {
            with_space(&open(&self.second)?, scored, &settings, |second| {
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

pub fn info(model: &Model, out: &mut dyn Write) -> Result<()> {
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
    Ok(writeln!(out, "hash\t{}", model.hash())?)
}
