//! A results folder as figures and tables look at it.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexSet;

use super::figure::Value;
use crate::Result;
use crate::config::{Config, Keys};
use crate::tables::readable::{MainMetrics, count_text};
use crate::tables::{Basis, CONFIG_FILE, Labels, Measure, Tables, VARIANT};

pub struct View {
    pub name: String,
    /// Absent if the folder holds only CSV files.
    pub config: Option<Config>,
    /// Those of the config, or else the defaults.
    pub keys: Keys,
    pub tables: Tables,
    pub settings: IndexSet<Labels>,
    /// The benchmarks and sections that are shown, under the metrics that are.
    pub measures: Vec<Measure>,
    /// Every section that has a score, under those metrics.
    pub scored: IndexSet<Measure>,
    pub main: MainMetrics,
}

fn scored_measures(tables: &Tables, main: &MainMetrics, metrics: &[String]) -> IndexSet<Measure> {
    let all = tables.summary.iter().filter(|row| row.score.mean.is_some()).map(|row| &row.measure);
    let all: IndexSet<&Measure> = all.collect();
    let is_asked = |measure: &Measure| metrics.contains(&measure.metric);
    let have_asked: IndexSet<&String> =
        all.iter().filter(|measure| is_asked(measure)).map(|measure| &measure.benchmark).collect();
    let is_shown = |measure: &&Measure| {
        is_asked(measure)
            || (!have_asked.contains(&measure.benchmark)
                && main.has(&measure.benchmark, &measure.metric))
    };
    all.iter().copied().filter(is_shown).cloned().collect()
}

fn shown_measures(scored: &IndexSet<Measure>, chosen: &[String]) -> Vec<Measure> {
    if chosen.is_empty() {
        let is_shown = |measure: &&Measure| {
            measure.is_whole() || eval::section::MAIN_GROUPS.contains(&&*measure.section)
        };
        return scored.iter().filter(is_shown).cloned().collect();
    }
    chosen
        .iter()
        .flat_map(|title| scored.iter().filter(move |measure| measure.title() == *title))
        .cloned()
        .collect()
}

/// The summaries of method 1 rest on each trial's own items. Here they are marked so.
fn migrate(tables: &mut Tables) {
    if tables.summary.iter().any(|row| row.basis.compared_on.is_some()) {
        return;
    }
    let mut counts: HashMap<(&Labels, Measure), [usize; 2]> = HashMap::new();
    let mut coverages: HashMap<Measure, IndexSet<usize>> = HashMap::new();
    for row in &tables.scores {
        counts
            .insert((&row.labels, Measure::of(&row.score)), [row.score.answered, row.score.total]);
        coverages.entry(Measure::of(&row.score)).or_default().insert(row.score.answered);
    }
    let basis = |labels: &Labels, measure: &Measure| {
        let counts = counts.get(&(labels, measure.clone()));
        let is_uneven = coverages.get(measure).is_some_and(|counts| counts.len() > 1);
        Basis {
            items: counts.map(|counts| counts[0]),
            total: counts.map(|counts| counts[1]),
            compared_on: Some(if is_uneven { Basis::OWN } else { Basis::SHARED }.into()),
            version: None,
        }
    };
    tables.summary.iter_mut().for_each(|row| row.basis = basis(&row.labels, &row.measure));
    tables.differences.iter_mut().for_each(|row| row.basis = basis(&row.labels, &row.measure));
    tables.epochs.iter_mut().for_each(|row| row.compared = row.value);
}

/// What some rows of one measure rest on, such as `164 shared of 350 items`.
pub fn items_text<'a>(bases: impl IntoIterator<Item = &'a Basis>) -> String {
    let bases: Vec<&Basis> = bases.into_iter().filter(|basis| basis.items > Some(0)).collect();
    let Some(&first) = bases.first() else { return "no items".into() };
    let [items, total] = [first.items, first.total].map(|count| count_text(count.unwrap_or(0)));
    if bases.iter().any(|basis| basis.is(Basis::OWN)) {
        "own items, not comparable".into()
    } else if bases.iter().any(|basis| basis.version != first.version) {
        "other items in some settings".into()
    } else if items == total {
        format!("all {total} items")
    } else {
        format!("{items} shared of {total} items")
    }
}

impl View {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut tables = Tables::read(folder)?;
        migrate(&mut tables);
        let record = folder.join(CONFIG_FILE);
        let config = if record.exists() { Some(Config::load(&record)?) } else { None };
        let keys = config.clone().unwrap_or_default().keys();
        let main = MainMetrics::new(tables.scores.iter().map(|row| &row.score));
        let scored = scored_measures(&tables, &main, &keys.plot.metrics);
        Ok(Self {
            name: std::path::absolute(folder)?
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            settings: tables.runs.iter().map(|run| run.labels.clone()).collect(),
            measures: shown_measures(&scored, &keys.plot.benchmarks),
            scored,
            main,
            config,
            keys,
            tables,
        })
    }

    /// The heading of a panel: what it shows, and on which items.
    pub fn title(&self, measure: &Measure) -> String {
        let rows = self.tables.summary.iter().filter(|row| row.measure == *measure);
        format!("{}, {}", measure.title(), items_text(rows.map(|row| &row.basis)))
    }

    pub fn is_headline(&self, measure: &Measure) -> bool {
        measure.is_whole() && self.main.has(&measure.benchmark, &measure.metric)
    }

    pub fn is_single_trial(&self) -> bool {
        self.tables.runs.len() == 1
    }

    /// The distinct labels of a column, in the order of the sweep.
    pub fn levels(&self, column: usize) -> IndexSet<&str> {
        self.settings
            .iter()
            .map(|labels| labels[column].as_str())
            .filter(|label| !label.is_empty())
            .collect()
    }

    /// The columns that have more than one level.
    pub fn varying(&self) -> Vec<usize> {
        (0..self.tables.columns.len()).filter(|&column| self.levels(column).len() > 1).collect()
    }

    /// A short name for a setting, from some of its columns.
    pub fn describe(&self, labels: &[String], columns: &[usize]) -> String {
        let part =
            |&column: &usize| match (self.tables.columns[column].as_str(), labels[column].as_str())
            {
                (_, "") => None,
                (VARIANT, label) => Some(label.to_owned()),
                (key, label) => Some(format!("{}={label}", key.rsplit('.').next().unwrap_or(key))),
            };
        columns.iter().filter_map(part).collect::<Vec<_>>().join(", ")
    }

    /// The mean of each setting that has one.
    pub fn means(&self, measure: &Measure) -> Vec<(&Labels, Value)> {
        let rows = self.tables.summary.iter().filter(|row| row.measure == *measure);
        rows.filter_map(|row| Some((&row.labels, Value::of(&row.score)?))).collect()
    }

    /// The same of the differences from the baseline.
    pub fn differences(&self, measure: &Measure) -> Vec<(&Labels, Value)> {
        let rows = self.tables.differences.iter().filter(|row| row.measure == *measure);
        rows.filter_map(|row| Some((&row.labels, Value::of(&row.difference)?))).collect()
    }
}
