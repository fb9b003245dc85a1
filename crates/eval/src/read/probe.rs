//! A train (or dev) file and a test file, of CoNLL-U or of labelled texts.

use std::io::Read;
use std::path::{Path, PathBuf};

use embed_core::records::conllu;
use embed_core::{Format, Layout, files};

use super::{WordTask, for_each_file, read_file};
use crate::tasks::{Classifier, LabelledTexts, Labelling, Tagging, Treebank};
use crate::{Benchmark, Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Train,
    Dev,
    Test,
}

/// By a word of its name, as in `en_ewt-ud-dev.conllu`.
fn role(file: &Path) -> Option<Role> {
    let name = file.file_name()?.to_string_lossy().to_lowercase();
    name.rsplit(|c: char| !c.is_alphabetic()).find_map(|word| match word {
        "train" | "training" => Some(Role::Train),
        "dev" | "valid" | "validation" => Some(Role::Dev),
        "test" => Some(Role::Test),
        _ => None,
    })
}

struct File {
    name: PathBuf,
    role: Role,
    bytes: Vec<u8>,
}

impl File {
    fn is_treebank(&self) -> bool {
        let mut start = Vec::new();
        // Reading from memory does not fail.
        let _ = files::decode(&self.bytes[..]).take(1 << 16).read_to_end(&mut start);
        Format::of_name(&self.name) == Some(Format::Conllu) || conllu::is_start(&start)
    }

    /// Similarity and analogy sets come split in the same way.
    fn is_of_words(&self) -> bool {
        let start = files::lines(&self.bytes).take(50).collect::<Vec<_>>().join(&b'\n');
        let Ok(text) = files::read_text(&self.name, &start[..]) else { return false };
        let is_word = |word: &String| !word.contains([' ', ',', ';', '\t']);
        match read_file(&self.name, &text, None, false) {
            Ok((WordTask::Similarity(pairs), _)) => {
                pairs.iter().flat_map(|pair| &pair.words).all(is_word)
            }
            Ok((WordTask::Analogy(_), _)) => text.lines().any(|line| line.starts_with(':')),
            Err(_) => false,
        }
    }
}

impl LabelledTexts {
    /// Adds the rows of a table, or JSON lines. `columns` (from 1) are the label and the text.
    pub fn read(
        &mut self,
        name: &Path,
        bytes: &mut dyn Read,
        columns: Option<&[usize]>,
    ) -> Result<()> {
        let [label, field] = match columns {
            Some(&[label, text]) => [label, text].map(|column| column.to_string()),
            _ => [Layout::LABEL, Layout::TEXT].map(str::to_owned),
        };
        let layout = Layout { field, label_fields: vec![label], ..Layout::default() };
        let records = layout.read(name, bytes).map_err(|error| match error {
            embed_core::Error::UnclearField { .. } | embed_core::Error::MisfitRow { .. } => {
                Error::UnclearLabels(error)
            }
            embed_core::Error::NotText(stray) => {
                embed_core::Error::in_file(name, format!("{stray}; save the file as UTF-8")).into()
            }
            error => error.into(),
        })?;
        if records.is_empty() {
            return Err(embed_core::Error::in_file(name, "the file has no rows").into());
        }
        for record in records {
            self.labels.push(record.labels.join(&b','));
            self.texts.push(record.text);
        }
        Ok(())
    }
}

/// The files that have a role, and whether there are others.
fn read_files(path: &Path) -> Result<(Vec<File>, bool)> {
    let (mut found, mut has_others) = (Vec::new(), false);
    for_each_file(path, |name, stream| {
        has_others |= role(name).is_none();
        if let Some(role) = role(name) {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).map_err(embed_core::Error::io(name))?;
            found.push(File { name: name.to_owned(), role, bytes });
        }
        Ok(())
    })?;
    Ok((found, has_others))
}

/// `None` if the files are not those of a probe.
pub(super) fn open(
    name: &str,
    path: &Path,
    columns: Option<&[usize]>,
) -> Result<Option<Benchmark>> {
    let (mut files, has_others) = read_files(path)?;
    let is_treebank =
        files.iter().any(File::is_treebank) || Format::of_name(path) == Some(Format::Conllu);
    if is_treebank {
        // A treebank comes with its plain text.
        files.retain(File::is_treebank);
    } else if files.len() < 2 || has_others || files.iter().all(File::is_of_words) {
        return Ok(None);
    }
    let with = |role: Role| files.iter().filter(|file| file.role == role).collect::<Vec<_>>();
    let known = if with(Role::Train).is_empty() { with(Role::Dev) } else { with(Role::Train) };
    let (&[known], &[asked]) = (&known[..], &with(Role::Test)[..]) else {
        let names: Vec<_> =
            files.iter().take(8).filter_map(|file| file.name.file_name()?.to_str()).collect();
        let problem = format!(
            "a probe needs one file with train or dev in its name and one with test, and found: {}; \
             name a folder of two, or a pattern in quotes such as 'treebanks/en_ewt*'",
            names.join(", ")
        );
        return Err(embed_core::Error::in_file(path, problem).into());
    };

    let benchmark = if is_treebank {
        let mut treebank = Treebank::default();
        [known, asked]
            .iter()
            .try_for_each(|file| treebank.read(&file.name, &mut &file.bytes[..]))?;
        Benchmark::new(name, Tagging::new(treebank))
    } else {
        let read = |file: &File| {
            let mut texts = LabelledTexts::default();
            texts.read(&file.name, &mut &file.bytes[..], columns).map(|()| texts)
        };
        let (known, asked) = rayon::join(|| read(known), || read(asked));
        Benchmark::new(name, Labelling::new(known?, asked?, Classifier::Linear)?)
    };
    if benchmark.n_items() == 0 {
        let problem = "there is nothing to learn: no tag has two values in the first file and a word in the second";
        return Err(embed_core::Error::in_file(path, problem).into());
    }
    Ok(Some(benchmark))
}
