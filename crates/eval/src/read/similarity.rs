//! Finds the two words and the score among a grid's columns.

use embed_core::files::header::{Heading, is_running};
use embed_core::files::number;
use hashbrown::HashSet;

use super::grid::{Grid, Row};
use super::{Reading, WordTask};
use crate::tasks::RatedPair;

/// Real files have a few dozen columns at most.
const MAX_COLUMNS: usize = 256;

pub(super) fn read(grid: &Grid, chosen: Option<&[usize]>) -> Option<Reading> {
    let (columns, doubt) = match chosen {
        Some(&[first, second, score]) => ([first - 1, second - 1, score - 1], None),
        Some(_) => return None,
        None => find_columns(grid)?,
    };
    let [first, second, score] = columns;
    let is_numbered_header = |row: &Row| row.number == grid.rows[0].number && row.counts_columns();
    let pair = |row: &Row| {
        let words = [row.cell(first).to_owned(), row.cell(second).to_owned()];
        Some(RatedPair { rating: number(row.cell(score))?, words })
            .filter(|pair| !pair.words.contains(&String::new()) && !is_numbered_header(row))
    };
    let mut pairs: Vec<RatedPair> = grid.rows.iter().filter_map(pair).collect();
    strip_part_of_speech(&mut pairs);
    let expected = format!(
        "words in columns {} and {} and a number in column {}",
        first + 1,
        second + 1,
        score + 1
    );
    let n_fitting = pairs.len();
    let result =
        grid.data_start(|row| pair(row).is_some(), &expected).and_then(|(start, skipped)| {
            match doubt {
                None => Ok((WordTask::Similarity(pairs), skipped)),
                Some(doubt) => Err(crate::Error::AmbiguousColumns {
                    place: grid.place(grid.rows.get(start).unwrap_or(&grid.rows[0])),
                    doubt,
                }),
            }
        });
    Some(Reading { n_fitting, result })
}

struct Column<'a> {
    index: usize,
    /// From the header, in lower case.
    name: String,
    cells: Vec<&'a str>,
}

/// The likeliest columns, and the reason if others are as likely.
fn find_columns(grid: &Grid) -> Option<([usize; 3], Option<String>)> {
    let has_number = |row: &Row| row.filled().any(|cell| number(cell).is_some());
    let width = grid.rows.iter().map(|row| row.cells.len()).max()?.min(MAX_COLUMNS);
    // The last row shows where numbers belong; a header has a name in one of those places.
    let last = grid.rows.iter().rfind(|row| has_number(row))?;
    let first_number = (0..width).find(|&index| number(last.cell(index)).is_some())?;
    let is_data = |row: &Row| number(row.cell(first_number)).is_some() && !row.counts_columns();
    let start = grid.rows.iter().position(is_data)?;
    let header = start.checked_sub(1).map(|above| &grid.rows[above]);
    let columns = (0..width).map(|index| Column {
        index,
        name: header.map_or("", |header| header.cell(index)).to_lowercase(),
        cells: grid.rows[start..]
            .iter()
            .map(|row| row.cell(index))
            .filter(|cell| !cell.is_empty())
            .collect(),
    });
    let (mut numbers, mut words): (Vec<Column>, Vec<Column>) = columns
        .filter(|column| !column.cells.is_empty())
        .partition(|column| 2 * column.numbers().count() >= column.cells.len());

    // Ratings may well rise by one, but not in front of the words.
    let first_word = words.first()?.index;
    numbers.retain(|column| {
        column.is_named_as_score() || column.index > first_word || !column.is_index()
    });
    narrow(&mut numbers, 1, |column| !column.is_index());
    narrow(&mut numbers, 1, Column::is_named_as_score);
    if let [mean, single_ratings @ ..] = &numbers[..]
        && single_ratings.len() > 2
        && !mean.is_whole()
        && (single_ratings.iter().all(Column::is_whole) || mean.is_mean_of(single_ratings))
    {
        numbers.truncate(1);
    }
    let score = numbers.first()?.index;
    narrow(&mut words, 2, |column| 2 * column.cells.len() > grid.rows.len() - start);
    narrow(&mut words, 2, |column| column.name.starts_with("word"));
    narrow(&mut words, 2, |column| column.index < score);
    narrow(&mut words, 2, |column| !column.is_tag());

    let listed = |columns: &[Column]| {
        columns.iter().map(|column| (column.index + 1).to_string()).collect::<Vec<_>>().join(", ")
    };
    let doubt = (numbers.len() > 1)
        .then(|| format!("columns {} could each be the score", listed(&numbers)));
    let doubt = doubt
        .or((words.len() > 2)
            .then(|| format!("columns {} could each hold the words", listed(&words))));
    Some(([words.first()?.index, words.get(1)?.index, score], doubt))
}

/// Keeps the columns that pass `test`, unless that leaves fewer than are `needed`.
fn narrow<'a>(columns: &mut Vec<Column<'a>>, needed: usize, test: impl Fn(&Column<'a>) -> bool) {
    if columns.iter().filter(|column| test(column)).count() >= needed {
        columns.retain(test);
    }
}

impl Column<'_> {
    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.cells.iter().filter_map(|cell| number(cell))
    }

    fn is_whole(&self) -> bool {
        self.numbers().all(|value| value.fract() == 0.0)
    }

    fn is_index(&self) -> bool {
        // Rows may have been taken out since they were numbered.
        let rises =
            self.is_whole() && self.cells.len() > 20 && self.numbers().is_sorted_by(|a, b| a < b);
        Heading::Index.is(&self.name) || is_running(self.cells.iter().copied()) || rises
    }

    fn is_mean_of(&self, others: &[Column]) -> bool {
        let total = |column: &Column| column.numbers().sum::<f64>();
        let mean = others.iter().map(total).sum::<f64>() / others.len() as f64;
        (total(self) - mean).abs() <= 0.01 * mean.abs()
    }

    fn is_named_as_score(&self) -> bool {
        Heading::Score.is_in(&self.name) && !Heading::Spread.is_in(&self.name)
    }

    /// A part of speech or a kind of relation.
    fn is_tag(&self) -> bool {
        self.cells.iter().all(|cell| cell.len() == 1)
            || 20 * self.cells.iter().collect::<HashSet<_>>().len() <= self.cells.len()
    }
}

/// MEN's lemma form ends every word in `-n`, `-v` or `-j`.
fn strip_part_of_speech(pairs: &mut [RatedPair]) {
    let is_tagged = |word: &String| ["-n", "-v", "-j"].iter().any(|tag| word.ends_with(tag));
    if pairs.iter().flat_map(|pair| &pair.words).all(is_tagged) {
        pairs
            .iter_mut()
            .flat_map(|pair| &mut pair.words)
            .for_each(|word| word.truncate(word.len() - 2));
    }
}
