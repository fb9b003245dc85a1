//! `exp export`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use crate::export::Format;
use crate::models::{model_file, open};

#[derive(clap::Args)]
pub struct Export {
    model: PathBuf,
    file: PathBuf,
    /// [default: by the file's extension, or else vec]
    #[arg(long)]
    format: Option<Format>,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let Self { model, file, format } = self;
        let source = model_file(&model)?.canonicalize().ok();
        ensure!(
            source.is_none() || source != file.canonicalize().ok(),
            "{} is the model itself; name another file",
            file.display()
        );
        let extension = file.extension().unwrap_or_default();
        let named = Format::value_variants()
            .iter()
            .find(|format| extension.eq_ignore_ascii_case(format.extension()));
        let format = match (format, named) {
            (Some(format), _) => format,
            (None, Some(Format::Fasttext)) => {
                bail!("two formats end in .bin; choose --format fasttext or --format word2vec")
            }
            (None, named) => *named.unwrap_or(&Format::Vec),
        };
        format
            .write(&open(&model)?, &file)?
            .iter()
            .for_each(|file| say!("Wrote {}", file.display()));
        Ok(())
    }
}
