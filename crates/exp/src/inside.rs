//! A look inside models: the units of a word, those of two words against each other, and chosen
//! words in two models.

use std::path::Path;

use bstr::ByteSlice;
use eval::{Neighbour, Space};
use subword::{Model, Unit};

use crate::config::Width;
use crate::report::figure::{Cell, Figure, Marks, Panel};
use crate::results::folder::Written;
use crate::tables::{ComparedRow, Rounded, Sheet, UnitRow};
use crate::{Lab, LoadedModel, NO_VECTOR, Result, Scorer};

/// Stands for a word's own row among its units.
const OWN_ROW: &str = "(own row)";

fn units_of(model: &Model, typed: &str) -> Result<Vec<Unit>> {
    let found = model.spellings().find(typed.as_bytes(), usize::MAX);
    let units = model.units(found.word(model.words()));
    ensure!(!units.is_empty(), "`{typed}` {NO_VECTOR}");
    Ok(units)
}

fn name(unit: &Unit) -> String {
    if unit.bucket.is_some() { unit.spelling.to_string() } else { OWN_ROW.into() }
}

/// The units of a word, from the one without which its vector turns furthest.
pub fn unit_table(model: &Model, word: &str) -> Result<Vec<UnitRow>> {
    const MOST_COLLISIONS: usize = 5;
    let mut units = units_of(model, word)?;
    units.sort_by(|a, b| b.turn.unwrap_or(0.0).total_cmp(&a.turn.unwrap_or(0.0)));
    let row = |(unit, used): (&Unit, subword::UnitUse)| {
        let others = used.collisions.iter().take(MOST_COLLISIONS);
        let others: Vec<String> =
            others.map(|(other, n_words)| format!("{other} ({n_words})")).collect();
        UnitRow {
            unit: name(unit),
            turn: unit.turn.map(|turn| Rounded(turn.into())),
            words: used.n_words,
            collisions: used.collisions.len(),
            collides_with: others.join(" "),
        }
    };
    Ok(units.iter().zip(model.uses(&units)).map(row).collect())
}

/// The units of two words, either of which may be unknown.
pub struct UnitMatches {
    words: [String; 2],
    units: [Vec<Unit>; 2],
}

impl UnitMatches {
    pub fn new(model: &Model, words: [&str; 2]) -> Result<Self> {
        ensure!(model.segmenter().is_some(), "this model has no subwords to match");
        Ok(Self {
            words: words.map(str::to_owned),
            units: [units_of(model, words[0])?, units_of(model, words[1])?],
        })
    }

    /// The cosine of each pair of units, highest first.
    pub fn sheet(&self) -> Sheet {
        let [first, second] = &self.units;
        let pairs = first
            .iter()
            .flat_map(|a| second.iter().filter_map(move |b| Some((a.cosine(b)?, a, b))));
        let mut pairs = Vec::from_iter(pairs);
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut sheet = Sheet::new(&[&["first", "second", "cosine"]]);
        pairs
            .iter()
            .for_each(|(cosine, a, b)| sheet.push(&[&[name(a), name(b), format!("{cosine:.4}")]]));
        sheet
    }

    fn figure(&self, name_of_file: String) -> Figure {
        /// More do not fit across a page.
        const MOST_UNITS: usize = 12;
        let [rows, columns] = [0, 1].map(|side| {
            let (units, others) = (&self.units[side], &self.units[1 - side]);
            let best_match = |place: usize| {
                others.iter().filter_map(|other| units[place].cosine(other)).fold(-1.0, f32::max)
            };
            let mut places: Vec<usize> = (0..units.len()).collect();
            places.sort_by_cached_key(|&place| (-1e6 * best_match(place)) as i32);
            places.truncate(MOST_UNITS);
            places.sort_unstable();
            Vec::from_iter(places.into_iter().map(|place| &units[place]))
        });
        let cell =
            |a: &Unit, b: &Unit| Cell { value: a.cosine(b).map(f64::from), has_failed: false };
        let cells = rows.iter().map(|a| columns.iter().map(|b| cell(a, b)).collect()).collect();
        let [ys, xs] = [&rows, &columns].map(|units| units.iter().map(|unit| name(unit)).collect());
        let [y_label, x_label] = self.words.clone();
        let mut caption =
            format!("Cosines between the units of “{y_label}” and those of “{x_label}”.");
        if self.units.iter().any(|units| units.len() > MOST_UNITS) {
            caption += &format!(
                " Of each word, at most the {MOST_UNITS} with the closest matches are shown."
            );
        }
        let marks = Marks::Heat { xs, ys, cells, decimals: 2 };
        let panels =
            vec![Panel { title: String::new(), subtitle: String::new(), x_label, y_label, marks }];
        Figure { name: name_of_file, caption, panels, ..Figure::default() }
    }

    /// Writes the figure and all its numbers into `folder`, and returns the name that they share.
    pub fn write(&self, folder: &Path, lab: &Lab) -> Result<String> {
        let plain = |word: &String| {
            word.chars()
                .take(40)
                .map(|c| if c.is_alphanumeric() { c } else { '_' })
                .collect::<String>()
        };
        let name = format!("units-{}-{}", plain(&self.words[0]), plain(&self.words[1]));
        let study = folder.file_name().unwrap_or_default().to_string_lossy();
        let mut outputs =
            crate::report::render(&study, &self.figure(name.clone()), Width::Page)?.to_vec();
        outputs.push((format!("{name}.csv"), self.sheet().to_csv()?));
        Written::new(folder, &name, lab).replace(&outputs)?;
        Ok(name)
    }
}

impl Scorer {
    /// How far two models agree on their `n_words` most frequent shared words, and a row for each
    /// `chosen` word or, without any, for the `n_rows` that moved most.
    pub fn compare(
        &self,
        models: [&LoadedModel; 2],
        chosen: &[String],
        [n_words, n_neighbours, n_rows]: [usize; 3],
    ) -> Result<(eval::Comparison, Vec<ComparedRow>)> {
        let compare = |spaces: [&Space; 2]| {
            let comparison = eval::compare(spaces, n_words, n_neighbours)?;
            let words: Vec<&[u8]> = if chosen.is_empty() {
                comparison.moved.iter().take(n_rows).map(|moved| moved.word.as_bytes()).collect()
            } else {
                chosen.iter().map(String::as_bytes).collect()
            };
            let nearest = [
                spaces[0].neighbours(&words, n_neighbours)?,
                spaces[1].neighbours(&words, n_neighbours)?,
            ];
            let spellings = models.map(|model| model.spellings());
            let mut rows = Vec::new();
            for (at, word) in words.iter().enumerate() {
                let [first, second] =
                    [0, 1].map(|side| nearest[side][at].as_deref().unwrap_or_default());
                ensure!(
                    !(first.is_empty() && second.is_empty()),
                    "`{}` has a vector in neither model",
                    word.as_bstr()
                );
                let count = |side: usize| Some(models[side].counts()?[spellings[side].id(word)?]);
                let listed = |nearest: &[Neighbour]| {
                    Vec::from_iter(nearest.iter().map(|near| near.word.to_string())).join(" ")
                };
                let units = spaces[0].unit(word).zip(spaces[1].unit(word));
                rows.push(ComparedRow {
                    word: word.to_str_lossy().into(),
                    distance: units.map(|(a, b)| Rounded(comparison.distance(&a, &b).into())),
                    shared_neighbours: first
                        .iter()
                        .filter(|a| second.iter().any(|b| a.word == b.word))
                        .count(),
                    first_count: count(0),
                    second_count: count(1),
                    first_neighbours: listed(first),
                    second_neighbours: listed(second),
                });
            }
            Ok((comparison, rows))
        };
        self.with_space(models[0], |first| {
            self.with_space(models[1], |second| compare([first, second]))
        })
    }
}
