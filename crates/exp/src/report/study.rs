//! A results folder as its files describe it.

use std::path::Path;

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};

use super::figure::Value;
use crate::config::{Config, Values};
use crate::plan::VARIANT;
use crate::results::CONFIG;
use crate::scoring::is_main_metric;
use crate::sheet::{Row, Sheet};

/// A setting's label in each of the study's columns.
pub type Labels = Vec<String>;

/// A benchmark or section that figures and tables show, under its main metric.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Measure {
    pub benchmark: String,
    pub section: String,
    pub metric: String,
}

impl Measure {
    pub fn title(&self) -> String {
        if self.section == "all" {
            self.benchmark.clone()
        } else {
            format!("{}/{}", self.benchmark, self.section)
        }
    }

    pub fn rows<'a>(&self, sheet: &'a Sheet) -> impl Iterator<Item = Row<'a>> {
        let is_ours = |row: &Row| {
            row.text("section") == self.section
                && row.text("metric") == self.metric
                && row.text("benchmark") == self.benchmark
        };
        sheet.iter().filter(is_ours).collect::<Vec<_>>().into_iter()
    }
}

pub fn value(row: Row, column: &str) -> Option<Value> {
    Some(Value {
        mean: row.number(column)?,
        interval: row.number("ci_low").zip(row.number("ci_high")).map(Into::into),
    })
}

pub struct Study {
    pub name: String,
    /// Absent if the folder holds only CSV files.
    pub config: Option<Config>,
    /// The variant and the swept keys.
    pub columns: Vec<String>,
    pub settings: IndexSet<Labels>,
    pub measures: Vec<Measure>,
    sheets: IndexMap<&'static str, Sheet>,
}

impl Study {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut sheets = IndexMap::new();
        for name in ["runs", "scores", "summary"] {
            sheets.insert(name, Sheet::read(&folder.join(format!("{name}.csv")))?);
        }
        for name in ["loss", "differences", "stability", "epochs", "moved", "shared", "best", "map"]
        {
            sheets.insert(name, Sheet::read_if_present(&folder.join(format!("{name}.csv")))?);
        }
        let runs = &sheets["runs"];
        let Some(seed_column) =
            runs.columns.iter().position(|column| column == "seed").filter(|&at| at > 0)
        else {
            bail!(
                "{}: expected the columns trial and seed; run its config to write it again",
                folder.join("runs.csv").display()
            );
        };
        let columns = runs.columns[1..seed_column].to_vec();
        let config = Some(folder.join(CONFIG))
            .filter(|file| file.exists())
            .map(|file| Config::load(Some(&file), &[]))
            .transpose()?;
        let chosen: Option<Vec<String>> =
            config.as_ref().and_then(|config| config.base.optional("plot.benchmarks"));
        let measure = |row: Row| Measure {
            benchmark: row.text("benchmark").into(),
            section: row.text("section").into(),
            metric: row.text("metric").into(),
        };
        let all: IndexSet<Measure> = sheets["summary"]
            .iter()
            .filter(is_main_metric)
            .filter(|row| row.number("mean").is_some())
            .map(measure)
            .collect();
        let measures = match chosen {
            Some(titles) => titles
                .iter()
                .filter_map(|title| all.iter().find(|measure| measure.title() == *title))
                .cloned()
                .collect(),
            None => all
                .into_iter()
                .filter(|measure| {
                    ["all", "semantic", "syntactic"].contains(&measure.section.as_str())
                })
                .collect(),
        };
        let name = std::path::absolute(folder)?
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            name,
            config,
            settings: runs.iter().map(|run| run.labels(&columns)).collect(),
            columns,
            measures,
            sheets,
        })
    }

    pub fn sheet(&self, name: &str) -> &Sheet {
        &self.sheets[name]
    }

    /// A key of the config, or its default without one.
    pub fn get<T: serde::de::DeserializeOwned>(&self, key: &str) -> T {
        self.config
            .as_ref()
            .map_or_else(|| Values::default().get(key), |config| config.base.get(key))
    }

    pub fn is_single_trial(&self) -> bool {
        self.sheet("runs").rows.len() == 1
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
        (0..self.columns.len()).filter(|&column| self.levels(column).len() > 1).collect()
    }

    /// A short name for a setting, from some of its columns.
    pub fn describe(&self, labels: &[String], columns: &[usize]) -> String {
        let part = |&column: &usize| match (self.columns[column].as_str(), labels[column].as_str())
        {
            (_, "") => None,
            (VARIANT, label) => Some(label.to_owned()),
            (key, label) => Some(format!("{}={label}", key.rsplit('.').next().unwrap_or(key))),
        };
        columns.iter().filter_map(part).collect::<Vec<_>>().join(", ")
    }

    /// The mean of each setting that has one in this sheet.
    pub fn values(&self, sheet: &str, measure: &Measure) -> Vec<(Labels, Value)> {
        measure
            .rows(self.sheet(sheet))
            .filter_map(|row| Some((row.labels(&self.columns), value(row, "mean")?)))
            .collect()
    }
}
