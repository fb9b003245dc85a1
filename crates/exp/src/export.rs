//! The formats that models are written in. A new one goes here.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use clap::ValueEnum;
use embed_core::files::{Compression, write_atomically, write_packed};
use embed_core::formats::{Encoding, push_numbers, write_vectors};
use ndarray_npy::WriteNpyExt;
use serde::{Deserialize, Serialize};
use subword::Model;

use crate::guard::check_apart;
use crate::{LoadedModel, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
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
    /// Our own file, which holds the whole model
    Model,
}

/// Writes the model in `format`, or in the one that the file's name says, and returns the files
/// written. A name that ends in `.gz`, `.bz2`, `.xz` or `.zst` gives a compressed file.
pub fn export(model: &LoadedModel, file: &Path, format: Option<Format>) -> Result<Vec<PathBuf>> {
    let format = match format {
        Some(format) => format,
        None => Format::of_name(file)?,
    };
    let files = format.files(file);
    for output in &files {
        check_apart(output, model.inputs.iter().map(PathBuf::as_path))?;
    }
    format.write(model, file)?;
    Ok(files)
}

/// The name without the ending of its compression.
fn unpacked_name(path: &Path) -> PathBuf {
    if Compression::of_name(path).is_some() { path.with_extension("") } else { path.to_owned() }
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Vec => "vec",
            Self::Word2vec => "w2v",
            Self::Fasttext => "bin",
            Self::Npy => "npy",
            Self::Projector => "tsv",
            Self::Model => "model",
        }
    }

    pub(crate) fn of_name(file: &Path) -> Result<Self> {
        let ending =
            unpacked_name(file).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        ensure!(
            ending != "bin",
            "two formats end in .bin; choose --format fasttext or --format word2vec"
        );
        if ["", "txt"].contains(&ending.as_str()) {
            return Ok(Self::Vec);
        }
        match Self::value_variants().iter().find(|format| format.extension() == ending) {
            Some(&format) => Ok(format),
            None => bail!(
                "no format that exp writes ends in .{ending}; end the name in .vec, .w2v, .npy, .tsv or .model, or give --format"
            ),
        }
    }

    /// The file itself, and then any list of words beside it.
    pub(crate) fn files(self, path: &Path) -> Vec<PathBuf> {
        let beside = match self {
            Self::Vec | Self::Word2vec | Self::Fasttext | Self::Model => {
                return vec![path.to_owned()];
            }
            Self::Npy => "vocab.txt",
            Self::Projector => "metadata.tsv",
        };
        vec![path.to_owned(), unpacked_name(path).with_extension(beside)]
    }

    pub(crate) fn write(self, model: &Model, path: &Path) -> Result<()> {
        let plain =
            |encoding| Ok(write_vectors(path, model.words(), model.vectors()?.view(), encoding)?);
        match self {
            Self::Vec => plain(Encoding::Text),
            Self::Word2vec => plain(Encoding::Binary),
            Self::Fasttext => Ok(model.save_fasttext(path)?),
            Self::Model => Ok(model.save(path)?),
            Self::Npy => {
                let vectors = model.vectors()?;
                write_words(model, &self.files(path)[1], <[u8]>::to_vec)?;
                Ok(write_packed(path, |file| {
                    vectors.view().write_npy(file).map_err(std::io::Error::other)
                })?)
            }
            Self::Projector => {
                let vectors = model.vectors()?;
                write_words(model, &self.files(path)[1], projector_label)?;
                Ok(write_packed(path, |file| {
                    vectors.view().rows().into_iter().try_for_each(|vector| {
                        let mut line = Vec::new();
                        push_numbers(&mut line, b'\t', vector);
                        line.push(b'\n');
                        file.write_all(&line[1..])
                    })
                })?)
            }
        }
    }
}

/// The projector drops a line that looks blank, which would shift every later label.
fn projector_label(word: &[u8]) -> Vec<u8> {
    if word.chars().all(|c| c.is_whitespace() || c == '\u{feff}') {
        word.chars().flat_map(|c| format!("<U+{:04X}>", u32::from(c)).into_bytes()).collect()
    } else {
        word.to_vec()
    }
}

fn write_words(model: &Model, path: &Path, spelled: fn(&[u8]) -> Vec<u8>) -> Result<()> {
    if let Some(word) =
        model.words().iter().find(|word| word.is_empty() || word.find_byteset(b"\t\r\n").is_some())
    {
        bail!("{}: a list with one word a line cannot hold the word {word:?}", path.display());
    }
    Ok(write_atomically(path, |file| {
        model.words().iter().try_for_each(|word| {
            file.write_all(&spelled(word)).and_then(|()| file.write_all(b"\n"))
        })
    })?)
}
