//! Benchmark files, as published and as spreadsheets save them. A new layout goes here.

mod analogy;
mod grid;
mod probe;
mod similarity;

use std::path::{Path, PathBuf};

use embed_core::files;
use hashbrown::HashSet;

use crate::tasks::{Analogies, RatedPair, Similarity};
use crate::{Benchmark, Error, Result};
use grid::{Grid, Lines};

/// What a file of words can be.
enum WordTask {
    Analogy(Analogies),
    Similarity(Vec<RatedPair>),
}

impl WordTask {
    fn into_benchmark(self, name: &str, skipped: Vec<String>) -> Benchmark {
        let benchmark = match self {
            Self::Analogy(analogies) => Benchmark::new(name, analogies),
            Self::Similarity(pairs) => Benchmark::new(name, Similarity(pairs)),
        };
        Benchmark { skipped, ..benchmark }
    }
}

/// A way to read a file, and how many rows it fits.
struct Reading {
    n_fitting: usize,
    result: Result<(WordTask, Vec<String>)>,
}

impl Benchmark {
    /// Reads a file, or the files of a folder, an archive or a pattern: those of BATS, or the train
    /// and test files of a probe.
    ///
    /// `columns` (from 1) names the two words and the score, the four words of a question, or a
    /// probe's label and text. It is needed only where the layout is ambiguous.
    pub fn open(name: &str, path: &Path, columns: Option<&[usize]>) -> Result<Self> {
        if columns.is_some_and(|columns| !(2..=4).contains(&columns.len()) || columns.contains(&0))
        {
            return Err(Error::BadColumns);
        }
        if let Some(probe) = probe::open(name, path, columns.filter(|columns| columns.len() == 2))?
        {
            return Ok(probe);
        }
        let mut texts: Vec<(PathBuf, String)> = Vec::new();
        for_each_file(path, |member, bytes| {
            texts.push((member.to_owned(), files::read_text(member, bytes)?));
            Ok(())
        })?;
        let columns = columns.filter(|columns| columns.len() > 2);
        let parts = texts
            .iter()
            .map(|(file, text)| read_file(file, text, columns, file != path))
            .collect::<Result<Vec<_>>>()?;
        let (tasks, skipped): (Vec<WordTask>, Vec<Vec<String>>) = parts.into_iter().unzip();
        let files: Vec<&Path> = texts.iter().map(|(file, _)| file.as_path()).collect();
        Ok(merge(path, &files, tasks)?.into_benchmark(name, skipped.concat()))
    }

    /// Reads the content of one file of words.
    pub fn parse(name: &str, bytes: &[u8], columns: Option<&[usize]>) -> Result<Self> {
        let file = Path::new(name);
        let (task, skipped) = read_file(file, &files::read_text(file, bytes)?, columns, false)?;
        Ok(task.into_benchmark(name, skipped))
    }
}

/// Shows `visit` each file that `path` stands for, unpacked, apart from documentation.
fn for_each_file(
    path: &Path,
    mut visit: impl FnMut(&Path, &mut dyn std::io::Read) -> embed_core::Result<()>,
) -> Result<()> {
    for file in files::files_under(path)? {
        files::for_each_member(&file, &mut |member, bytes| {
            if member == path || !is_documentation(member) { visit(member, bytes) } else { Ok(()) }
        })?;
    }
    Ok(())
}

fn is_documentation(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ["readme", "licen", "instructions", "contributing"].iter().any(|start| name.starts_with(start))
        || [".json", ".md", ".pdf", ".xml", ".log"].iter().any(|end| name.ends_with(end))
}

/// Tries each separator and each layout, and takes the first of those that fit the most rows.
fn read_file(
    file: &Path,
    text: &str,
    columns: Option<&[usize]>,
    in_folder: bool,
) -> Result<(WordTask, Vec<String>)> {
    if columns.is_some_and(|columns| !(3..=4).contains(&columns.len()) || columns.contains(&0)) {
        return Err(Error::BadColumns);
    }
    let lines = Lines::new(file, text);
    // A lone file of two columns is more likely a list of pairs that lacks its scores.
    let may_be_relation = in_folder || file.to_string_lossy().contains('[');
    let mut best: Option<Reading> = None;
    for grid in Grid::each_split(&lines) {
        let readings = [
            similarity::read(&grid, columns),
            analogy::read_questions(&grid, columns),
            may_be_relation.then(|| analogy::read_relation(&grid)).flatten(),
        ];
        for reading in readings.into_iter().flatten() {
            let rank = |reading: &Reading| (reading.n_fitting, reading.result.is_ok());
            if rank(&reading) > best.as_ref().map_or((0, true), rank) {
                best = Some(reading);
            }
        }
    }
    best.map_or_else(|| Err(lines.not_a_benchmark()), |best| best.result)
}

/// Analogy files become sections. Of similarity files, one must contain all the others.
fn merge(folder: &Path, files: &[&Path], mut tasks: Vec<WordTask>) -> Result<WordTask> {
    if tasks.len() == 1 {
        return Ok(tasks.remove(0));
    }
    let (mut merged, mut rated) = (Analogies::default(), Vec::new());
    let several_folders = files.iter().any(|file| file.parent() != files[0].parent());
    for (file, task) in files.iter().zip(tasks) {
        match task {
            WordTask::Similarity(pairs) => rated.push(pairs),
            WordTask::Analogy(analogies) => {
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
        None if !files.is_empty() => return Ok(WordTask::Analogy(merged)),
        Some(largest) if rated.len() == files.len() => {
            let all: HashSet<_> =
                largest.iter().map(|pair| (&pair.words, pair.rating.to_bits())).collect();
            if rated
                .iter()
                .flatten()
                .all(|pair| all.contains(&(&pair.words, pair.rating.to_bits())))
            {
                return Ok(WordTask::Similarity(largest.clone()));
            }
        }
        _ => {}
    }
    let names: Vec<_> = files.iter().take(8).map(|file| file.display().to_string()).collect();
    let problem =
        format!("it holds {} benchmarks; name one file: {}", files.len(), names.join(", "));
    Err(embed_core::Error::in_file(folder, problem).into())
}
