//! Benchmark files, as published and as spreadsheets save them. A new layout goes here.

mod analogy;
mod sheet;
mod similarity;

use std::path::{Path, PathBuf};

use embed_core::files;
use hashbrown::HashSet;

use crate::{Analogies, Benchmark, Error, Result, Task};
use sheet::{Lines, Sheet};

/// A way to read a file, and how many rows it fits.
struct Reading {
    n_fitting: usize,
    result: Result<(Task, Vec<String>)>,
}

impl Benchmark {
    /// Reads a file, or a folder or archive such as BATS.
    ///
    /// `columns` (from 1) names the two words and the score, or the four words of a question. It is
    /// needed only where the layout is ambiguous.
    pub fn open(name: &str, path: &Path, columns: Option<&[usize]>) -> Result<Self> {
        let mut texts: Vec<(PathBuf, String)> = Vec::new();
        for file in files::files_under(path)? {
            files::for_each_member(&file, &mut |member, bytes| {
                if member == path || !is_documentation(member) {
                    texts.push((member.to_owned(), files::read_text(member, bytes)?));
                }
                Ok(())
            })?;
        }
        texts.sort();
        let parts = texts
            .iter()
            .map(|(file, text)| read_file(file, text, columns, file != path))
            .collect::<Result<Vec<_>>>()?;
        let (tasks, skipped): (Vec<Task>, Vec<Vec<String>>) = parts.into_iter().unzip();
        let files: Vec<&Path> = texts.iter().map(|(file, _)| file.as_path()).collect();
        Ok(Self {
            name: name.to_owned(),
            task: merge(path, &files, tasks)?,
            skipped: skipped.concat(),
        })
    }

    /// Reads the content of one file.
    pub fn parse(name: &str, bytes: &[u8], columns: Option<&[usize]>) -> Result<Self> {
        let file = Path::new(name);
        let (task, skipped) = read_file(file, &files::read_text(file, bytes)?, columns, false)?;
        Ok(Self { name: name.to_owned(), task, skipped })
    }
}

fn is_documentation(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["readme", "licen", "instructions"].iter().any(|start| name.starts_with(start))
        || [".json", ".md", ".pdf"].iter().any(|end| name.ends_with(end))
}

/// Tries each separator and each layout, and takes the first of those that fit the most rows.
fn read_file(
    file: &Path,
    text: &str,
    columns: Option<&[usize]>,
    in_folder: bool,
) -> Result<(Task, Vec<String>)> {
    if columns.is_some_and(|columns| !(3..=4).contains(&columns.len()) || columns.contains(&0)) {
        return Err(Error::BadColumns);
    }
    let lines = Lines::new(file, text);
    // A lone file of two columns is more likely a list of pairs that lacks its scores.
    let may_be_relation = in_folder || file.to_string_lossy().contains('[');
    let mut best: Option<Reading> = None;
    for sheet in Sheet::each_split(&lines) {
        let readings = [
            similarity::read(&sheet, columns),
            analogy::read_questions(&sheet, columns),
            may_be_relation.then(|| analogy::read_relation(&sheet)).flatten(),
        ];
        for reading in readings.into_iter().flatten() {
            if reading.n_fitting > best.as_ref().map_or(0, |best| best.n_fitting) {
                best = Some(reading);
            }
        }
    }
    best.map_or_else(|| Err(lines.not_a_benchmark()), |best| best.result)
}

/// Analogy files become sections. Of similarity files, one must contain all the others.
fn merge(folder: &Path, files: &[&Path], mut tasks: Vec<Task>) -> Result<Task> {
    if tasks.len() == 1 {
        return Ok(tasks.remove(0));
    }
    let (mut merged, mut rated) = (Analogies::default(), Vec::new());
    let several_folders = files.iter().any(|file| file.parent() != files[0].parent());
    for (file, task) in files.iter().zip(tasks) {
        match task {
            Task::Similarity(pairs) => rated.push(pairs),
            Task::Analogy(analogies) => {
                let group = file.parent().and_then(Path::file_name).filter(|_| several_folders);
                let name = file.file_stem().unwrap_or_default().to_string_lossy();
                analogy::append(
                    &mut merged,
                    analogies,
                    &name,
                    group.map(|group| group.to_string_lossy().into_owned()),
                );
            }
        }
    }
    match rated.iter().max_by_key(|pairs| pairs.len()) {
        None if !files.is_empty() => return Ok(Task::Analogy(merged)),
        Some(largest) if rated.len() == files.len() => {
            let all: HashSet<_> =
                largest.iter().map(|pair| (&pair.words, pair.rating.to_bits())).collect();
            if rated
                .iter()
                .flatten()
                .all(|pair| all.contains(&(&pair.words, pair.rating.to_bits())))
            {
                return Ok(Task::Similarity(largest.clone()));
            }
        }
        _ => {}
    }
    let names: Vec<_> = files.iter().take(8).map(|file| file.display().to_string()).collect();
    let problem =
        format!("it holds {} benchmarks; name one file: {}", files.len(), names.join(", "));
    Err(embed_core::Error::in_file(folder, problem).into())
}
