//! `exp vectors` and `exp infer`.

use std::cell::OnceCell;
use std::io::Write;
use std::path::PathBuf;

use crate::{Result, model_file, open};
use bstr::ByteSlice;
use embed_core::Spellings;
use embed_core::formats::push_numbers;
use ndarray::Array1;
use rayon::prelude::*;
use subword::{InferSettings, Model, Peek};

use super::input::{FROM_SUBWORDS, for_each_batch, words};
use crate::NO_VECTOR;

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
        let (whole, words_of_peek) = (OnceCell::new(), OnceCell::new());
        let (mut of_whole, mut of_peek, mut n_asked) = (None, None, 0);
        if peek.is_none() {
            _ = whole.set(Model::open(&file)?);
        }
        for_each_batch(out, |lines, out| {
            let typed: Vec<&[u8]> = lines.iter().flat_map(|line| words(line)).collect();
            n_asked += typed.len();
            if let Some(peek) = peek.as_ref().filter(|_| n_asked <= PEEK_WORDS) {
                let mut found: Vec<Vec<u8>> = typed.iter().map(|word| word.to_vec()).collect();
                if typed.iter().any(|word| peek.id(word).is_none()) {
                    let spellings = of_peek.get_or_insert_with(|| {
                        peek.spellings(words_of_peek.get_or_init(|| peek.words()))
                    });
                    found = find_all(&typed, spellings, peek.has_subwords());
                }
                return print_vectors(&typed, true, peek.dim(), |at| peek.vector(&found[at]), out);
            }
            if whole.get().is_none() {
                _ = whole.set(Model::open(&file)?);
            }
            let model = whole.get().expect("set above");
            let found = find_all(
                &typed,
                of_whole.get_or_insert_with(|| model.spellings()),
                model.segmenter().is_some(),
            );
            print_vectors(&typed, true, model.dim(), |at| model.vector(&found[at]), out)
        })
    }
}

/// The spelling that gives each word its vector. Says which are built from subwords.
fn find_all(typed: &[&[u8]], spellings: &Spellings, has_subwords: bool) -> Vec<Vec<u8>> {
    const MOST_NAMED: usize = 10;
    let found: Vec<_> = typed.par_iter().map(|word| spellings.find(word, usize::MAX)).collect();
    let mut built =
        typed.iter().zip(&found).filter(|(_, found)| has_subwords && found.id().is_none());
    built
        .by_ref()
        .take(MOST_NAMED)
        .for_each(|(word, _)| say!("`{}` {FROM_SUBWORDS}", word.as_bstr()));
    if let n_more @ 1.. = built.count() {
        say!("So are {n_more} more.");
    }
    found.iter().map(|found| found.word(spellings.words()).to_vec()).collect()
}

fn print_sentences(model: &Model, out: &mut dyn Write) -> Result<()> {
    let spellings = model.spellings();
    for_each_batch(out, |lines, out| {
        let vectors = model.sentence_vectors(lines, &spellings)?;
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
        let inferrer =
            model.inferrer(&InferSettings { passes, lr, min_lr, seed, exact_case: false })?;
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
