//! The formats that models are written in for other tools. A new one goes here.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use embed_core::files::write_atomically;
use embed_core::formats::{Encoding, push_numbers, write_vectors};
use ndarray_npy::WriteNpyExt;
use serde::{Deserialize, Serialize};
use subword::Model;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Text: a word and its numbers on each line
    Vec,
    /// word2vec's binary format
    Word2vec,
    /// fastText's .bin, with the subwords
    Fasttext,
    /// A NumPy matrix, with its words in NAME.vocab.txt
    Npy,
    /// TSV for the TensorFlow projector, with its words in NAME.metadata.tsv
    Projector,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Vec => "vec",
            Self::Word2vec => "w2v",
            Self::Fasttext => "bin",
            Self::Npy => "npy",
            Self::Projector => "tsv",
        }
    }

    /// Returns the files written.
    pub fn write(self, model: &Model, path: &Path) -> Result<Vec<PathBuf>> {
        let mut written = vec![path.to_owned()];
        match self {
            Self::Vec => {
                write_vectors(path, model.words(), model.vectors()?.view(), Encoding::Text)?
            }
            Self::Word2vec => {
                write_vectors(path, model.words(), model.vectors()?.view(), Encoding::Binary)?
            }
            Self::Fasttext => model.save_fasttext(path)?,
            Self::Npy => {
                written.push(write_words(model, path.with_extension("vocab.txt"))?);
                let vectors = model.vectors()?;
                write_atomically(path, |file| {
                    vectors.view().write_npy(file).map_err(std::io::Error::other)
                })?;
            }
            Self::Projector => {
                written.push(write_words(model, path.with_extension("metadata.tsv"))?);
                let vectors = model.vectors()?;
                write_atomically(path, |file| {
                    vectors.view().rows().into_iter().try_for_each(|vector| {
                        let mut line = Vec::new();
                        push_numbers(&mut line, b'\t', vector);
                        line.push(b'\n');
                        file.write_all(&line[1..])
                    })
                })?;
            }
        }
        Ok(written)
    }
}

fn write_words(model: &Model, path: PathBuf) -> Result<PathBuf> {
    if let Some(word) =
        model.words().iter().find(|word| word.iter().any(|byte| b"\t\r\n".contains(byte)))
    {
        bail!("{}: a list with one word a line cannot hold the word {word:?}", path.display());
    }
    write_atomically(&path, |file| {
        model.words().iter().try_for_each(|word| file.write_all(&[word, &b"\n"[..]].concat()))
    })?;
    Ok(path)
}
