//! Scores for the vectors of whole texts. A text without a vector is not answered.

use std::path::Path;

use embed_core::kernel::{InstructionSet, dot};
use embed_core::{Error, Result, Table};
use ndarray::Array1;

use crate::search::{Formula, Query, Search};
use crate::space::normalise;
use crate::{Benchmark, Outcome, RatedPair, Score, Settings, Task};

pub type TextVector = Option<Array1<f32>>;

fn unit(vector: &TextVector) -> Option<Vec<f32>> {
    let mut unit = vector.as_ref()?.to_vec();
    normalise(&mut unit);
    Some(unit)
}

/// Reads human ratings as the Lee corpus gives them: the upper triangle of a square matrix.
pub fn read_ratings(name: &Path, text: &str, n_texts: usize) -> Result<Vec<([usize; 2], f64)>> {
    let rows: Vec<(usize, &str)> =
        (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect();
    if rows.len() != n_texts {
        return Err(Error::in_file(
            name,
            format!("expected a row for each of the {n_texts} texts, found {}", rows.len()),
        ));
    }
    let mut ratings = Vec::new();
    for (first, (number, line)) in rows.into_iter().enumerate() {
        let cells = line
            .split(|c: char| {
                c.is_whitespace() || c == ';' || (c == ',' && !line.contains([';', '\t']))
            })
            .filter(|cell| !cell.is_empty());
        let row: Option<Vec<f64>> = cells.map(embed_core::files::number).collect();
        let row = row
            .filter(|row| row.len() == n_texts)
            .ok_or_else(|| Error::at_line(name, number, format!("expected {n_texts} numbers")))?;
        ratings.extend((first + 1..n_texts).map(|second| ([first, second], row[second])));
    }
    Ok(ratings)
}

/// Spearman and Pearson correlation of the texts' cosines with their ratings.
pub fn rating_scores(
    name: &str,
    vectors: &[TextVector],
    ratings: &[([usize; 2], f64)],
) -> Vec<Score> {
    let units: Vec<_> = vectors.iter().map(unit).collect();
    let pairs = ratings
        .iter()
        .map(|&(texts, rating)| RatedPair { words: texts.map(|text| text.to_string()), rating })
        .collect();
    let outcome = |&([first, second], _): &([usize; 2], f64)| {
        let value = units[first]
            .as_ref()
            .zip(units[second].as_ref())
            .map(|(first, second)| dot(first, second));
        Outcome { value, rarest: value.map(|_| 0), predicted: None }
    };
    let benchmark =
        Benchmark { name: name.to_owned(), task: Task::Similarity(pairs), skipped: Vec::new() };
    // The pairs share their few texts, so resampling pairs would give too narrow an interval.
    let scores = crate::scores(
        &benchmark,
        &ratings.iter().map(outcome).collect::<Vec<_>>(),
        &Settings { resamples: 0, ..Settings::default() },
    );
    scores.into_iter().filter(|score| score.section == "all").collect()
}

/// The share of `asked` texts for which `is_right(asked, nearest)` holds of the nearest `known` one.
pub fn nearest_score(
    name: &str,
    known: &[TextVector],
    asked: &[TextVector],
    is_right: impl Fn(usize, usize) -> bool,
) -> Result<Score> {
    let (ids, units): (Vec<usize>, Vec<Vec<f32>>) =
        known.iter().enumerate().filter_map(|(id, vector)| Some((id, unit(vector)?))).unzip();
    let mut candidates = Table::zeros(units.len(), units.first().map_or(1, Vec::len))?;
    units.iter().enumerate().for_each(|(row, unit)| candidates.row_mut(row).copy_from_slice(unit));
    let asked: Vec<_> =
        asked.iter().map(|vector| unit(vector).filter(|_| !units.is_empty())).collect();
    let terms: Vec<&[f32]> = asked.iter().map(|unit| unit.as_deref().unwrap_or_default()).collect();
    let queries: Vec<_> = (0..asked.len())
        .map(|text| {
            asked[text].as_ref().map(|_| Query {
                terms: [text; 3],
                excluded: Vec::new(),
                answers: Vec::new(),
            })
        })
        .collect();
    let search = Search {
        set: InstructionSet::from_env()?,
        candidates: &candidates,
        n_candidates: units.len(),
        terms: &terms,
        formula: Formula::Cosine,
        n_top: 1,
    };
    let verdicts: Vec<bool> = search
        .run(&queries)?
        .into_iter()
        .enumerate()
        .filter_map(|(text, found)| Some(is_right(text, ids[found?.top.first()?.0])))
        .collect();
    let answered = verdicts.len();
    Ok(Score {
        benchmark: name.to_owned(),
        section: "all".into(),
        metric: "accuracy".into(),
        value: (answered > 0)
            .then(|| verdicts.iter().filter(|&&right| right).count() as f64 / answered as f64),
        answered,
        in_vocab: answered,
        total: asked.len(),
        ci_low: None,
        ci_high: None,
    })
}
