//! How a setting looks. It looks the same in every figure of a study, and differs from the others in grey too.

use std::f64::consts::TAU;

use indexmap::IndexSet;

use super::figure::LegendRow;
use super::paint::{Canvas, Colour, INK, Spot, WHITE};
use super::view::View;
use crate::tables::Labels;

/// From Okabe and Ito's palette, which stays distinct under colour blindness. Dark and pale take turns.
const PALETTE: [Colour; 7] = [
    [0, 94, 160],
    [230, 159, 0],
    [0, 158, 115],
    [140, 50, 0],
    [86, 180, 233],
    [204, 121, 167],
    [170, 160, 30],
];
const DASHES: [&[f64]; 6] = [
    &[],
    &[4.0, 2.0],
    &[1.2, 1.6],
    &[5.0, 1.6, 1.2, 1.6],
    &[8.0, 2.5],
    &[4.0, 1.4, 1.0, 1.4, 1.0, 1.4],
];
/// The corners of each marker, their turn from straight up, and how far out they and the points between them lie.
const MARKERS: [(u32, f64, f64, f64); 8] = [
    (8, 0.0, 2.2, 2.2),
    (4, 0.125, 2.9, 2.05),
    (3, 0.0, 3.1, 1.55),
    (4, 0.0, 2.9, 2.05),
    (3, 0.5, 3.1, 1.55),
    (5, 0.0, 3.4, 1.6),
    (3, 0.25, 3.1, 1.55),
    (3, 0.75, 3.1, 1.55),
];

/// Each part counts from 0. Without a colour it is drawn in ink.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Style {
    pub colour: Option<usize>,
    pub marker: usize,
    /// The dashes of its line, and the filling of its marker.
    pub stroke: usize,
}

impl Style {
    pub fn nth(level: usize) -> Self {
        Self { colour: Some(level), marker: level, stroke: 0 }
    }

    pub fn colour(self) -> Colour {
        self.colour.map_or(INK, |colour| PALETTE[colour % PALETTE.len()])
    }

    pub fn draw_line(self, canvas: &mut Canvas, spots: &[Spot]) {
        canvas.dashed(spots, DASHES[self.stroke % DASHES.len()], self.colour(), 1.0);
    }

    pub fn draw_marker(self, canvas: &mut Canvas, (x, y): Spot) {
        let (n_corners, turn, outer, inner) = MARKERS[self.marker % MARKERS.len()];
        let outline = |size: f64| -> Vec<Spot> {
            let spot = |step: u32| {
                let angle = TAU * (turn + f64::from(step) / f64::from(2 * n_corners));
                let radius = size * if step.is_multiple_of(2) { outer } else { inner };
                (x + radius * libm::sin(angle), y - radius * libm::cos(angle))
            };
            (0..2 * n_corners).map(spot).collect()
        };
        canvas.area(&outline(1.1), self.colour(), 1.0);
        // Full, hollow, pale, or hollow around a dot.
        let filling = self.stroke % 4;
        if filling > 0 {
            canvas.area(&outline(0.7), WHITE, if filling == 2 { 0.55 } else { 1.0 });
        }
        if filling == 3 {
            canvas.area(&outline(0.35), self.colour(), 1.0);
        }
    }
}

/// Columns that vary together, and the values that they take.
struct Factor {
    columns: Vec<usize>,
    levels: IndexSet<Vec<String>>,
}

impl Factor {
    fn new(columns: Vec<usize>, settings: &[&Labels]) -> Self {
        let mut factor = Self { columns, levels: IndexSet::new() };
        factor.levels = settings.iter().map(|labels| factor.level_of(labels)).collect();
        factor
    }

    fn level_of(&self, labels: &Labels) -> Vec<String> {
        self.columns.iter().map(|&column| labels[column].clone()).collect()
    }
}

/// Which part of a style each factor of a study decides.
#[derive(Default)]
pub struct Styles {
    /// The first has the colour and the last the stroke. The marker is that of the middle one of three,
    /// and otherwise goes with the colour.
    factors: Vec<Factor>,
    /// Outside models, which are in ink.
    outside: IndexSet<String>,
    /// A column that has no look of its own.
    pub unstyled: Option<usize>,
}

impl Styles {
    pub fn new(view: &View) -> Self {
        let is_outside =
            |run: &&crate::tables::RunRow| run.repeatable.is_none() && view.tables.has_variants();
        let mut outside: IndexSet<String> =
            view.tables.runs.iter().filter(is_outside).map(|run| run.labels[0].clone()).collect();
        if view.tables.runs.iter().all(|run| is_outside(&run)) {
            outside.clear();
        }
        let ours: Vec<&Labels> = view
            .settings
            .iter()
            .filter(|labels| labels.first().is_none_or(|name| !outside.contains(name)))
            .collect();

        let mut factors: Vec<Factor> = Vec::new();
        for column in 0..view.tables.columns.len() {
            let own = Factor::new(vec![column], &ours);
            match factors.last_mut() {
                _ if own.levels.len() < 2 => {}
                Some(last) if view.vary_together([last.columns[0], column]) => {
                    *last = Factor::new([&last.columns[..], &[column]].concat(), &ours);
                }
                _ => factors.push(own),
            }
        }
        // A key that suits the x axis needs a look of its own least.
        factors.sort_by_key(|factor| match factor.columns[..] {
            [column] if view.numbers(column).is_some() => {
                (view.tables.columns[column] == *view.keys.plot.x, factor.levels.len())
            }
            _ => (false, 0),
        });
        // Beside two others it gets none, since colour alone would not tell their lines apart in grey.
        let is_axis = |factor: &mut Factor| matches!(factor.columns[..], [column] if view.numbers(column).is_some_and(|values| values.len() > 2));
        let unstyled = if factors.len() > 2 {
            factors.pop_if(is_axis).map(|factor| factor.columns[0])
        } else {
            None
        };
        while factors.len() > 3 {
            let second = factors.remove(1);
            factors[0] = Factor::new([&factors[0].columns[..], &second.columns].concat(), &ours);
        }
        Self { factors, outside, unstyled }
    }

    fn apply(&self, factor: usize, level: usize, style: &mut Style) {
        match (factor, self.factors.len()) {
            (0, 3) => style.colour = Some(level),
            (0, _) => (style.colour, style.marker) = (Some(level), level),
            (1, 3) => style.marker = level,
            _ => style.stroke = level,
        }
    }

    /// Whether the variant only tells this trained setting from outside models.
    pub fn is_just_ours(&self, labels: &[String]) -> bool {
        let is_styled = self.factors.iter().any(|factor| factor.columns.contains(&0));
        !self.outside.is_empty()
            && !self.outside.contains(&labels[0])
            && !self.factors.is_empty()
            && !is_styled
    }

    fn of_outside(&self, index: usize) -> Style {
        Style { colour: None, marker: index, stroke: 1 + index / MARKERS.len() }
    }

    fn shown(&self, along: Option<usize>) -> impl Iterator<Item = (usize, &Factor)> {
        self.factors
            .iter()
            .enumerate()
            .filter(move |(_, factor)| along.is_none_or(|column| factor.columns != [column]))
    }

    /// `along` is the column on the x axis, which a line runs through.
    pub fn of(&self, labels: &Labels, along: Option<usize>) -> Style {
        if let Some(index) = labels.first().and_then(|name| self.outside.get_index_of(name)) {
            return self.of_outside(index);
        }
        let mut style = if self.factors.is_empty() { Style::nth(0) } else { Style::default() };
        for (index, factor) in self.shown(along) {
            self.apply(
                index,
                factor.levels.get_index_of(&factor.level_of(labels)).unwrap_or(0),
                &mut style,
            );
        }
        style
    }

    /// A row for each factor, with the levels that `settings` have, and one for outside models.
    pub fn legend(
        &self,
        view: &View,
        settings: &[&Labels],
        along: Option<usize>,
    ) -> Vec<LegendRow> {
        let mut rows = Vec::new();
        let is_outside =
            |labels: &Labels| labels.first().is_some_and(|name| self.outside.contains(name));
        for (index, factor) in self.shown(along) {
            let key = |(level, values): (usize, &Vec<String>)| {
                let labels = settings
                    .iter()
                    .find(|labels| !is_outside(labels) && factor.level_of(labels) == *values)?;
                let mut style = Style::default();
                self.apply(index, level, &mut style);
                Some((view.describe(labels, &factor.columns), style))
            };
            rows.push(factor.levels.iter().enumerate().filter_map(key).collect());
        }
        let outside = self
            .outside
            .iter()
            .enumerate()
            .filter(|(_, name)| settings.iter().any(|labels| labels[0] == **name));
        let mut outside: LegendRow = outside
            .map(|(index, name)| (view.names.variant(name), self.of_outside(index)))
            .collect();
        if self.factors.is_empty() && !outside.is_empty() {
            let ours = settings.iter().find(|labels| !is_outside(labels));
            outside.extend(ours.map(|labels| (view.describe(labels, &[0]), Style::nth(0))));
        }
        rows.push(outside);
        rows.retain(|row| !row.is_empty());
        rows
    }
}
