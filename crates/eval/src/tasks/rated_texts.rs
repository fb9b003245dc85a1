//! Cosines of whole texts against human ratings, as on the Lee corpus.

use std::path::Path;

use embed_core::kernel::dot;
use embed_core::{Error, files};

use super::text_of;
use crate::{
    Answered, Description, Measurer, Metric, Outcome, Result, Settings, Space, Task, Units, metrics,
};

#[derive(Debug)]
pub struct RatedTexts {
    texts: Vec<Vec<u8>>,
    ratings: Vec<([usize; 2], f64)>,
}

impl RatedTexts {
    /// The ratings are the upper triangle of a square matrix, in the file `name`.
    pub fn new(texts: Vec<Vec<u8>>, name: &Path, matrix: &str) -> Result<Self> {
        let n_texts = texts.len();
        let rows: Vec<(usize, &str)> = (1..)
            .zip(matrix.lines())
            .filter(|(_, line)| !files::header::is_empty_row(line))
            .collect();
        if rows.len() != n_texts {
            let problem =
                format!("expected a row for each of the {n_texts} texts, found {}", rows.len());
            return Err(Error::in_file(name, problem).into());
        }
        let mut ratings = Vec::new();
        for (first, (number, line)) in rows.into_iter().enumerate() {
            let has_decimal_commas = line.contains([';', '\t']);
            let cells = line.split(|c: char| {
                c.is_whitespace() || c == ';' || (c == ',' && !has_decimal_commas)
            });
            let row: Option<Vec<f64>> =
                cells.filter(|cell| !cell.is_empty()).map(files::number).collect();
            let row = row.filter(|row| row.len() == n_texts).ok_or_else(|| {
                Error::at_line(name, number, format!("expected {n_texts} numbers"))
            })?;
            ratings.extend((first + 1..n_texts).map(|second| ([first, second], row[second])));
        }
        Ok(Self { texts, ratings })
    }
}

impl Task for RatedTexts {
    fn units(&self) -> Units {
        let mut units = Units::default();
        for (texts, _) in &self.ratings {
            let two = texts.map(|text| units.numbered(text));
            units.add_item_of_two(two);
        }
        units
    }

    fn answer(&self, space: &Space) -> Result<Vec<Outcome>> {
        let units = space.text_units(&self.texts);
        let rate = |&([first, second], _): &([usize; 2], f64)| {
            let both = units[first].as_ref().zip(units[second].as_ref());
            let value = both.map(|(first, second)| dot(first, second));
            Outcome { value, in_vocab: value.is_some(), ..Outcome::default() }
        };
        Ok(self.ratings.iter().map(rate).collect())
    }

    fn miss(&self) -> f32 {
        0.0
    }

    fn metrics(&self, _: &Settings) -> Vec<Metric> {
        metrics::correlation_names()
    }

    fn measurer(&self, items: &[Answered], _: &Settings) -> Measurer {
        metrics::correlations(items, |item| self.ratings[item].1)
    }

    fn describe(&self, item: usize, outcome: &Outcome) -> Description {
        let ([first, second], rating) = self.ratings[item];
        Description {
            asked: format!("{} {}", first + 1, second + 1),
            expected: rating.to_string(),
            predicted: text_of(outcome.value),
            ..Description::default()
        }
    }

    fn reads_texts(&self) -> bool {
        true
    }
}
