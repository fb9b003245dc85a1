//! A results folder as figures and tables look at it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexSet;

use super::figure::Value;
use super::names::{Names, Unit};
use super::style::Styles;
use crate::Result;
use crate::config::{Config, Keys};
use crate::tables::readable::{MainMetrics, count_text};
use crate::tables::{Basis, CONFIG_FILE, Labels, Measure, RunRow, SummaryRow, Tables};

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
    pub names: Names,
    pub styles: Styles,
    /// The folders that are shown side by side; 1 for a study by itself.
    pub n_folders: usize,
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
            let has_whole =
                scored.iter().any(|other| other.benchmark == measure.benchmark && other.is_whole());
            measure.is_whole()
                || !has_whole
                || eval::section::MAIN_GROUPS.contains(&&*measure.section)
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
            half: None,
        }
    };
    let mut margins = HashMap::new();
    for row in tables.scores.iter().rev() {
        let eval::Score { value, ci_low, ci_high, .. } = row.score;
        margins.insert(
            (&row.labels, Measure::of(&row.score)),
            [ci_low, ci_high].map(|end| Some(end? - value?)),
        );
    }
    for row in &mut tables.summary {
        row.basis = basis(&row.labels, &row.measure);
        let margins = margins.get(&(&row.labels, row.measure.clone())).copied().unwrap_or_default();
        [row.items_low, row.items_high] = margins.map(|margin| Some(row.score.mean? + margin?));
    }
    tables.differences.iter_mut().for_each(|row| row.basis = basis(&row.labels, &row.measure));
    tables.epochs.iter_mut().for_each(|row| row.compared = row.value);
}

/// What some rows of one measure rest on, such as `164 shared of 350 items`.
pub fn items_text<'a>(bases: impl IntoIterator<Item = &'a Basis>) -> String {
    let mut bases = Vec::from_iter(bases);
    if bases.iter().any(|basis| basis.is(Basis::NO_ITEMS)) {
        return "the study’s own measure".into();
    }
    bases.retain(|basis| basis.items > Some(0));
    let Some(&first) = bases.first() else { return "no items".into() };
    let [items, total] = [first.items, first.total].map(|count| count_text(count.unwrap_or(0)));
    let noun = if first.half.is_some() { "test items" } else { "items" };
    if bases.iter().any(|basis| basis.is(Basis::OWN)) {
        format!("own {noun}, not comparable")
    } else if bases.iter().any(|basis| basis.version != first.version) {
        let is_all = bases.iter().all(|basis| basis.items == basis.total);
        format!("{} {noun}, which vary", if is_all { "all" } else { "shared" })
    } else if items == total {
        format!("all {total} {noun}")
    } else {
        format!("{items} shared of {total} {noun}")
    }
}

impl View {
    /// `arguments` change its look, as typed after `--set`.
    pub fn read(folder: &Path, arguments: &[String]) -> Result<Self> {
        let mut tables = Tables::read(folder)?;
        migrate(&mut tables);
        let record = folder.join(CONFIG_FILE);
        let config = if record.exists() { Some(Config::load(&record)?) } else { None };
        let restyled = config.clone().unwrap_or_default().restyled(arguments)?;
        let keys = restyled.keys();
        super::tuned::keep_chosen(&mut tables, &keys.study.tune);
        let main = MainMetrics::new(tables.scores.iter().map(|row| &row.score));
        let scored = scored_measures(&tables, &main, &keys.plot.metrics);
        let view = Self {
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
            names: Names(restyled.labels),
            styles: Styles::default(),
            n_folders: 1,
        };
        view.check_choices()?;
        Ok(Self { styles: Styles::new(&view), ..view })
    }

    /// Refuses what `--set` asks for and the tables lack. A config's own were checked with its plan.
    fn check_choices(&self) -> Result<()> {
        let (plot, measures) =
            (&self.keys.plot, || self.tables.summary.iter().map(|row| &row.measure));
        let choices = [
            (
                &plot.benchmarks.setting,
                plot.benchmarks.to_vec(),
                measures().map(Measure::title).collect::<IndexSet<_>>(),
            ),
            (
                &plot.metrics.setting,
                plot.metrics.to_vec(),
                measures().map(|measure| measure.metric.clone()).collect(),
            ),
            (
                &plot.x.setting,
                Vec::from_iter(plot.x.given()),
                self.tables.columns.iter().cloned().collect(),
            ),
        ];
        for (setting, chosen, known) in
            choices.into_iter().filter(|(setting, ..)| setting.place.excerpt.is_none())
        {
            if !chosen.is_empty() && !chosen.iter().any(|name| known.contains(name)) {
                let known = Vec::from_iter(known.into_iter().take(12)).join(", ");
                return Err(setting
                    .place
                    .error(format!("{} has none of these; it has {known}", self.name)));
            }
        }
        Ok(())
    }

    /// The names in `[labels]` that nothing here has.
    pub fn unused_labels(&self) -> impl Iterator<Item = &String> {
        let mut known = IndexSet::from([self.name.clone(), String::new()]);
        for labels in &self.settings {
            for (key, value) in self.tables.columns.iter().zip(labels.iter()) {
                known.extend([key.clone(), value.clone(), format!("{key}={value}")]);
            }
        }
        for Measure { benchmark, section, metric } in
            self.tables.summary.iter().map(|row| &row.measure)
        {
            known.extend(benchmark.split(super::names::OF_FOLDER).map(str::to_owned));
            known.extend([
                benchmark.clone(),
                section.clone(),
                metric.clone(),
                format!("{benchmark}/{section}"),
            ]);
        }
        let is_key =
            |name: &String| self.keys.values.iter().any(|setting| setting.key().name == *name);
        self.names.0.keys().filter(move |name| !known.contains(*name) && !is_key(name))
    }

    /// What a measure rests on, in words.
    pub fn items(&self, measure: &Measure) -> String {
        items_text(
            self.tables.summary.iter().filter(|row| row.measure == *measure).map(|row| &row.basis),
        )
    }

    /// The most that a setting has.
    pub fn n_seeds(&self) -> usize {
        self.tables
            .summary
            .iter()
            .map(|row| row.score.n)
            .max()
            .unwrap_or(self.tables.runs.len() / self.settings.len().max(1))
    }

    /// The trials behind a measure. In a tuned study, each benchmark has its own.
    pub fn runs_behind(&self, measure: &Measure) -> impl Iterator<Item = &RunRow> {
        let scores = self.tables.scores.iter();
        let scores = scores.filter(|row| row.score.benchmark == measure.benchmark);
        let trials: HashSet<&String> = scores.map(|row| &row.trial).collect();
        self.tables.runs.iter().filter(move |run| trials.contains(&run.trial))
    }

    /// The settings of which a trial failed.
    pub fn failed(&self) -> IndexSet<&Labels> {
        self.tables
            .runs
            .iter()
            .filter(|run| run.status != RunRow::OK)
            .map(|run| &run.labels)
            .collect()
    }

    /// The levels of a column, if all are numbers.
    pub fn numbers(&self, column: usize) -> Option<Vec<f64>> {
        self.levels(column).iter().map(|label| label.parse().ok()).collect()
    }

    /// Whether the two columns are one axis of the sweep.
    pub fn vary_together(&self, columns: [usize; 2]) -> bool {
        let mut axes = self.config.iter().flat_map(|config| &config.axes);
        axes.any(|axis| {
            columns.iter().all(|&column| axis.names().contains(&&*self.tables.columns[column]))
        })
    }

    pub fn is_headline(&self, measure: &Measure) -> bool {
        measure.is_whole() && self.main.has(&measure.benchmark, &measure.metric)
    }

    /// Then its own scores are shown. Those of a tuned one include the items that chose it.
    pub fn is_single_trial(&self) -> bool {
        self.tables.runs.len() == self.n_folders && self.tables.tuning.is_empty()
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
        let named = columns.iter().filter(|&&column| !labels[column].is_empty());
        let parts: Vec<String> = named
            .map(|&column| self.names.key_and_value(&self.tables.columns[column], &labels[column]))
            .collect();
        if parts.is_empty() && !columns.is_empty() {
            self.names.variant("")
        } else {
            parts.join(", ")
        }
    }

    /// The same from all the columns that vary.
    pub fn setting(&self, labels: &[String]) -> String {
        let mut columns = self.varying();
        columns.retain(|&column| column > 0 || !self.styles.is_just_ours(labels));
        self.describe(labels, &columns)
    }

    /// The mean of each setting that has one, in the unit that is shown.
    pub fn means(&self, measure: &Measure) -> Vec<(&Labels, Value)> {
        /// On more items than this, they move a score little.
        const FEW_ITEMS: usize = 1000;
        let value = |row: &SummaryRow| {
            let is_shown = row.basis.items < Some(FEW_ITEMS) || row.score.n < 2;
            let over_items = row.items_low.zip(row.items_high).filter(|_| is_shown).map(Into::into);
            let value = Value {
                over_items,
                ..Value::new(row.score.mean, row.score.ci_low, row.score.ci_high)?
            };
            Some(value.scaled(Unit::of(&measure.metric).factor))
        };
        let rows = self.tables.summary.iter().filter(|row| row.measure == *measure);
        rows.filter_map(|row| Some((&row.labels, value(row)?))).collect()
    }

    /// The same of the differences from the baseline.
    pub fn differences(&self, measure: &Measure) -> Vec<(&Labels, Value)> {
        let value =
            |score: &crate::tables::OverSeeds| Value::new(score.mean, score.ci_low, score.ci_high);
        let rows = self.tables.differences.iter().filter(|row| row.measure == *measure);
        rows.filter_map(|row| {
            Some((&row.labels, value(&row.difference)?.scaled(Unit::of(&measure.metric).factor)))
        })
        .collect()
    }

    /// The setting that this one is compared with, from its name in `differences.csv`.
    pub fn baseline(&self, name: &str) -> Option<&Labels> {
        self.settings.iter().find(|labels| labels.join(" ").trim() == name)
    }

    /// What the settings are compared with, in words; `None` if they are not.
    pub fn baseline_text(&self) -> Option<String> {
        let names: IndexSet<&str> =
            self.tables.differences.iter().map(|row| &*row.baseline).collect();
        let first = self.baseline(names.first()?)?;
        Some(if names.len() == 1 {
            self.setting(first)
        } else {
            format!("{} at the same point of the sweep", self.describe(first, &[0]))
        })
    }
}
