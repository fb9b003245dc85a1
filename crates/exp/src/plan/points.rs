//! The settings that a study compares: its variants crossed with its sweep, less the exclusions.

use std::sync::Arc;

use super::settings::has_empty_ngram_range;
use crate::Result;
use crate::config::{Axis, Config, Keys, Outside, Setting, Stage, UnitKind, Values, Variant};
use crate::tables::{Labels, VARIANT};

pub const MAX_TRIALS: usize = 100_000;

pub struct Point<'a> {
    pub values: Values,
    /// One for each of the study's columns; empty where a key does not concern an outside model.
    pub labels: Labels,
    pub title: String,
    pub outside: Option<&'a Outside>,
}

pub fn columns(config: &Config) -> Vec<&'static str> {
    let named = !config.variants.is_empty() || !config.outside.is_empty();
    named.then_some(VARIANT).into_iter().chain(config.axes.iter().flat_map(Axis::names)).collect()
}

/// The labels as `column=label `, for messages.
pub fn title(columns: &[impl std::fmt::Display], labels: &Labels) -> String {
    let described = columns.iter().zip(labels.iter()).filter(|(_, label)| !label.is_empty());
    described.map(|(column, label)| format!("{column}={label} ")).collect()
}

/// The points, and how many were excluded.
pub fn expand(config: &Config, n_seeds: usize) -> Result<(Vec<Point<'_>>, usize)> {
    let sizes = config
        .axes
        .iter()
        .map(|axis| axis.steps.len())
        .chain([config.variants.len().max(1), n_seeds]);
    if sizes.fold(1, usize::saturating_mul) > MAX_TRIALS {
        bail!(
            "the sweep, the variants and the seeds multiply to over {MAX_TRIALS} trials; split the study"
        );
    }
    let columns = columns(config);
    if let Some(setting) = config
        .variants
        .iter()
        .flat_map(|variant| &variant.settings)
        .find(|setting| columns.contains(&setting.key().name.as_str()))
    {
        return Err(setting
            .place
            .error(format!("{} is also swept; vary it in one place", setting.key().name)));
    }
    let point = |name: &str, fixed: &[Arc<Setting>], swept: &[&Arc<Setting>], outside| {
        let mut values = config.base.clone();
        fixed.iter().chain(swept.iter().copied()).for_each(|setting| values.set(setting));
        let label = |column: &&str| match swept.iter().find(|setting| setting.key().name == *column)
        {
            Some(setting) => setting.label.clone(),
            None if *column == VARIANT => name.to_owned(),
            None => String::new(),
        };
        let labels = Labels(columns.iter().map(label).collect());
        let title = title(&columns, &labels);
        Point { labels, title, values, outside }
    };

    let only = [Variant { name: "trained".into(), settings: Vec::new() }];
    let variants = if config.variants.is_empty() { &only } else { &config.variants[..] };
    let grid = grid(&config.axes);
    let mut points: Vec<Point> = variants
        .iter()
        .flat_map(|variant| {
            grid.iter().map(|swept| point(&variant.name, &variant.settings, swept, None))
        })
        .collect();
    let n_before = points.len();
    let subword = config.keys().subword;
    let sweeps_ngrams =
        [subword.minn, subword.maxn].iter().any(|key| columns.contains(&key.name()));
    points.retain(|point| {
        !(is_excluded(config, &point.values)
            || sweeps_ngrams && has_empty_ngram_range(&Keys::new(point.values.clone())))
    });
    let uses = |kind| {
        points.iter().any(|point| {
            let keys = Keys::new(point.values.clone());
            *keys.subword.kind == kind || keys.train.init.path().is_some()
        })
    };
    for (setting, kind, name) in [
        (&subword.pieces.setting, UnitKind::Bpe, "bpe"),
        (&subword.file.setting, UnitKind::File, "file"),
    ] {
        let is_given = !setting.is_default()
            || config.varied().any(|varied| varied.key().name == setting.key().name);
        if is_given && !uses(kind) {
            return Err(setting
                .place
                .error(format!("{} needs subword.kind = \"{name}\"", setting.key().name)));
        }
    }
    if points.is_empty() {
        bail!("every point of the sweep is excluded, or has subword.minn above subword.maxn");
    }
    let n_excluded = n_before - points.len();

    for outside in &config.outside {
        if variants.iter().any(|variant| variant.name == outside.name) {
            return Err(outside
                .place
                .error(format!("a variant is called `{}` too; rename one", outside.name)));
        }
        let mut seen = std::collections::HashSet::new();
        for swept in &grid {
            let evaluation: Vec<_> = swept
                .iter()
                .copied()
                .filter(|setting| setting.key().stage == Stage::Evaluation)
                .collect();
            if seen.insert(evaluation.iter().map(|setting| &setting.label).collect::<Vec<_>>()) {
                points.push(point(&outside.name, &[], &evaluation, Some(outside)));
            }
        }
    }
    Ok((points, n_excluded))
}

/// Every combination of steps; the last axis turns fastest.
fn grid(axes: &[Axis]) -> Vec<Vec<&Arc<Setting>>> {
    axes.iter().fold(vec![Vec::new()], |grid, axis| {
        grid.iter()
            .flat_map(|earlier| {
                axis.steps.iter().map(|step| earlier.iter().copied().chain(step).collect())
            })
            .collect()
    })
}

fn is_excluded(config: &Config, values: &Values) -> bool {
    let holds = |setting: &Arc<Setting>| values.of_same_key(setting).value == setting.value;
    config.exclusions.iter().any(|rule| rule.iter().all(|any| any.iter().any(holds)))
}
