//! How published files become our corpora. Each result has a checksum, so none of this may change.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use embed_core::records::wiki;
use embed_core::{Error, files};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::Result;

pub enum Recipe {
    /// The first paragraphs of WikiExtractor's output that have five tokens, a line each.
    Wikipedia { n_lines: usize },
    /// For each post in this folder of the archive: its group, its number, and its subject and body.
    Newsgroups { folder: &'static str },
}

/// The runs of letters and digits, in lower case.
fn tokens(text: &[u8]) -> Vec<String> {
    // A soft hyphen or a stress mark splits no word.
    let lower = text
        .to_str_lossy()
        .nfc()
        .collect::<String>()
        .to_lowercase()
        .replace(['\u{ad}', '\u{301}'], "");
    let is_kept = |c: char| {
        c.is_ascii_alphanumeric()
            || (!c.is_ascii()
                && matches!(
                    c.general_category_group(),
                    GeneralCategoryGroup::Letter | GeneralCategoryGroup::Number
                ))
    };
    lower.split(|c| !is_kept(c)).filter(|run| !run.is_empty()).map(str::to_owned).collect()
}

fn paragraphs(file: &PathBuf) -> Result<Vec<String>> {
    let text = std::fs::read(file).map_err(Error::io(file))?;
    let lines =
        text.lines().filter(|line| !wiki::is_doc_tag(line)).map(|line| tokens(&wiki::clean(line)));
    Ok(lines.filter(|tokens| tokens.len() >= 5).map(|tokens| tokens.join(" ") + "\n").collect())
}

fn post(name: &Path, bytes: &[u8]) -> Option<String> {
    let (head, body) = bytes.split_once_str("\n\n").unwrap_or((bytes, b""));
    let subject = head.lines().find_map(|line| line.strip_prefix(b"Subject:")).unwrap_or_default();
    let (group, number) = (name.parent()?.file_name()?.display(), name.file_name()?.display());
    Some(format!("{group}\t{number}\t{}\n", tokens(&[subject, body].join(&b' ')).join(" ")))
}

impl Recipe {
    pub fn make(&self, received: &[PathBuf]) -> Result<Vec<u8>> {
        let mut text = String::new();
        match *self {
            Self::Wikipedia { n_lines } => {
                let of_files: Vec<Vec<String>> =
                    received.par_iter().map(paragraphs).collect::<Result<_>>()?;
                text.extend(of_files.into_iter().flatten().take(n_lines));
            }
            Self::Newsgroups { folder } => {
                files::for_each_member(&received[0], &mut |name, stream| {
                    if name.iter().any(|part| part == folder) {
                        let mut bytes = Vec::new();
                        stream.read_to_end(&mut bytes).map_err(Error::io(name))?;
                        text.extend(post(name, &bytes));
                    }
                    Ok(())
                })?
            }
        }
        Ok(text.into())
    }
}
