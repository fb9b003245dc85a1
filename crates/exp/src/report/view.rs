//! A results folder as figures and tables look at it.

use std::path::Path;

use indexmap::IndexSet;

use super::figure::Value;
use crate::Result;
use crate::config::{Config, Keys};
use crate::scoring::is_main_metric;
use crate::tables::{CONFIG_FILE, Labels, Measure, Tables, VARIANT};

pub struct View {
    pub name: String,
    /// Absent if the folder holds only CSV files.
    pub config: Option<Config>,
    /// Those of the config, or else the defaults.
    pub keys: Keys,
    pub tables: Tables,
    pub settings: IndexSet<Labels>,
    /// The benchmarks and sections that are shown, under their main metrics.
    pub measures: Vec<Measure>,
}

fn shown_measures(tables: &Tables, chosen: &[String]) -> Vec<Measure> {
    let scored =
        tables.summary.iter().filter(|row| row.score.mean.is_some()).map(|row| &row.measure);
    let all: IndexSet<&Measure> =
        scored.filter(|measure| is_main_metric(&measure.metric)).collect();
    if chosen.is_empty() {
        let is_shown = |measure: &&Measure| {
            measure.is_whole() || ["semantic", "syntactic"].contains(&&*measure.section)
        };
        return all.into_iter().filter(is_shown).cloned().collect();
    }
    chosen
        .iter()
        .filter_map(|title| all.iter().copied().find(|measure| measure.title() == *title))
        .cloned()
        .collect()
}

impl View {
    pub fn read(folder: &Path) -> Result<Self> {
        let tables = Tables::read(folder)?;
        let record = folder.join(CONFIG_FILE);
        let config = if record.exists() { Some(Config::load(&record)?) } else { None };
        let keys = config.clone().unwrap_or_default().keys();
        Ok(Self {
            name: std::path::absolute(folder)?
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            settings: tables.runs.iter().map(|run| run.labels.clone()).collect(),
            measures: shown_measures(&tables, &keys.plot.benchmarks),
            config,
            keys,
            tables,
        })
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
