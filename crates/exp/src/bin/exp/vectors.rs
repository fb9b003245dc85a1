//! `exp vectors` and `exp infer`.

use std::io::Write;
use std::path::PathBuf;

use bstr::ByteSlice;
use embed_core::Tokenizer;
use embed_core::formats::push_numbers;
use exp::{Result, ensure, model_file, open};
use ndarray::Array1;
use rayon::prelude::*;
use subword::{InferSettings, Model, Peek, TextSettings};

use crate::input::{NO_VECTOR, for_each_batch, words};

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
        if self.sentences {
            return print_sentences(&Model::open(&file)?, out);
        }
        let is_large = file.metadata().is_ok_and(|file| file.len() > PEEK_FROM_BYTES);
        let peek = if is_large { Peek::open(&file)? } else { None };
        let mut model = if peek.is_none() { Some(Model::open(&file)?) } else { None };
        let mut n_asked = 0;
        for_each_batch(out, |lines, out| {
            let words: Vec<&[u8]> = lines.iter().flat_map(|line| words(line)).collect();
            n_asked += words.len();
            let model = match (&mut model, &peek) {
                (None, Some(peek)) if n_asked <= PEEK_WORDS => {
                    return print_vectors(
                        &words,
                        true,
                        peek.dim(),
                        |word| peek.vector(words[word]),
                        out,
                    );
                }
                (Some(model), _) => model,
                (model, _) => model.insert(Model::open(&file)?),
            };
            print_vectors(&words, true, model.dim(), |word| model.vector(words[word]), out)
        })
    }
}

fn print_sentences(model: &Model, out: &mut dyn Write) -> Result<()> {
    let as_fasttext = TextSettings { tokenizer: Tokenizer::Whitespace, ..TextSettings::default() };
    for_each_batch(out, |lines, out| {
        let vectors = model.sentence_vectors(lines, &as_fasttext)?;
        print_vectors(lines, false, model.dim(), |line| vectors[line].clone(), out)
    })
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
                say!("`{}` {why}; its line holds zeros", item[..item.len().min(60)].as_bstr());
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
