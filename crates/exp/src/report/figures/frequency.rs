//! Scores by how rare the words of an item are.

use indexmap::{IndexMap, IndexSet};

use super::{MOST_LINES, figure, panel_of};
use crate::report::figure::{Figure, Marks, Scale, Series, Value};
use crate::report::view::View;
use crate::tables::{Labels, Measure};

/// Each whole benchmark by the frequency of its items' rarest word, with a line for each setting.
pub fn frequency(view: &View) -> Option<Figure> {
    /// A score on fewer items is mostly noise.
    const FEWEST_ITEMS: usize = 30;
    let wholes: Vec<&Measure> = view.measures.iter().filter(|measure| measure.is_whole()).collect();
    // For each setting, its value by benchmark and band.
    let mut lines: IndexMap<&Labels, IndexMap<(usize, &str), Value>> = IndexMap::new();
    for (index, &whole) in wholes.iter().enumerate() {
        for band in eval::frequency_bands() {
            let measure =
                Measure { section: [eval::section::FREQUENCY, band].concat(), ..whole.clone() };
            let enough: IndexSet<&Labels> = (view.tables.summary.iter())
                .filter(|row| row.basis.items >= Some(FEWEST_ITEMS) && row.measure == measure)
                .map(|row| &row.labels)
                .collect();
            for (labels, value) in view.means(&measure) {
                if enough.contains(&labels) {
                    lines.entry(labels).or_default().insert((index, band), value);
                }
            }
        }
    }
    // Policies for unknown words agree on the known ones, and one line would hide the other.
    let mut all = Vec::from_iter(lines);
    all.sort_by_key(|(_, values)| std::cmp::Reverse(values.len()));
    let mut shown: Vec<&(&Labels, IndexMap<_, Value>)> = Vec::new();
    for line in &all {
        let is_under = |other: &&(_, IndexMap<_, Value>)| {
            line.1
                .iter()
                .all(|(at, value)| other.1.get(at).map(|over| over.mean) == Some(value.mean))
        };
        if shown.len() <= MOST_LINES && !shown.iter().any(is_under) {
            shown.push(line);
        }
    }
    let one = |(index, whole): (usize, &&Measure)| {
        let bands: Vec<&str> = eval::frequency_bands()
            .filter(|&band| shown.iter().any(|line| line.1.contains_key(&(index, band))))
            .collect();
        let series = shown.iter().map(|line| {
            let point = |(x, &band)| Some((f64::from(x), *line.1.get(&(index, band))?));
            Series {
                style: view.styles.of(line.0, None),
                points: (0..).zip(&bands).filter_map(point).collect(),
                failed: Vec::new(),
            }
        });
        let scale = Scale::Named(bands.iter().map(|&band| band_name(band).to_owned()).collect());
        let axes = ["Rank of the rarest word", &view.names.metric_axis(&whole.metric)];
        (bands.len() > 1)
            .then(|| panel_of(view, whole, axes, Marks::Lines { series: series.collect(), scale }))
    };
    let caption = format!(
        "Scores by the frequency rank of an item's rarest word, in bands of at least {FEWEST_ITEMS} items; \
         “unk.” is outside the vocabulary. Equal lines are drawn once."
    );
    let legend = view.styles.legend(view, &Vec::from_iter(shown.iter().map(|line| line.0)), None);
    figure("frequency", caption, wholes.iter().enumerate().filter_map(one).collect(), legend)
        .filter(|_| (2..=MOST_LINES).contains(&shown.len()))
}

/// Short enough to stand side by side.
fn band_name(band: &str) -> &str {
    match band {
        "top-1k" => "≤1k",
        "1k-10k" => "≤10k",
        "10k-100k" => "≤100k",
        "100k+" => ">100k",
        _ => "unk.",
    }
}
