//! What a reader must know of the items on which settings are compared.

use indexmap::{IndexMap, IndexSet};

use super::view::View;
use crate::tables::readable::{count_text, other_candidates};
use crate::tables::{Basis, Labels, Measure, SummaryRow};

/// A setting that answers less than this share of what another does shrinks the shared items badly.
const FAIR_SHARE: f64 = 0.75;
const MOST_NAMED: usize = 4;

pub fn notes(view: &View) -> Vec<String> {
    let headlines = || view.tables.summary.iter().filter(|row| view.is_headline(&row.measure));
    let benchmarks_where = |test: fn(&SummaryRow) -> bool| {
        let names: IndexSet<&str> =
            headlines().filter(|row| test(row)).map(|row| &*row.measure.benchmark).collect();
        (!names.is_empty()).then(|| Vec::from_iter(names).join(", "))
    };
    let own = benchmarks_where(|row| row.basis.is(Basis::OWN)).map(|names| {
        format!(
            "The scores on {names} are not comparable, since each setting is scored on the items that it answers. \
             Run the study with study.items = \"shared\" to compare them."
        )
    });
    let versions = benchmarks_where(|row| row.basis.version.is_some()).map(|names| {
        format!("Some settings have other items under the names {names}. Only settings with the same items are compared.")
    });
    let on_all = benchmarks_where(|row| row.basis.is(Basis::ALL))
        .map(|_| "Settings are compared on all items: one that is not answered counts as wrong, or as similarity 0.".into());

    let mut shared: IndexMap<(&Measure, Option<usize>), Vec<&SummaryRow>> = IndexMap::new();
    for row in headlines().filter(|row| row.basis.is(Basis::SHARED)) {
        shared.entry((&row.measure, row.basis.version)).or_default().push(row);
    }
    let shrunk = shared.values().filter_map(|rows| shrunk(view, rows));
    [own, versions, on_all].into_iter().flatten().chain(shrunk).chain(candidates(view)).collect()
}

/// Names the settings that answer far fewer items than others. `rows` are those of one benchmark.
fn shrunk(view: &View, rows: &[&SummaryRow]) -> Option<String> {
    let (measure, settings) =
        (&rows[0].measure, IndexSet::<&Labels>::from_iter(rows.iter().map(|row| &row.labels)));
    let section = rows[0].basis.half.as_ref().unwrap_or(&measure.section);
    let mut answered: IndexMap<&Labels, usize> = IndexMap::new();
    for row in view
        .tables
        .scores
        .iter()
        .filter(|row| row.score.answered > 0 && settings.contains(&row.labels))
    {
        if row.score.section == *section && row.score.benchmark == measure.benchmark {
            let fewest = answered.entry(&row.labels).or_insert(usize::MAX);
            *fewest = row.score.answered.min(*fewest);
        }
    }
    let (&fewest, &most) = (answered.values().min()?, answered.values().max()?);
    let n_shared = rows.iter().filter_map(|row| row.basis.items).max()?;
    if n_shared as f64 >= FAIR_SHARE * most as f64 {
        return None;
    }
    let culprits = answered
        .iter()
        .filter(|&(_, &count)| FAIR_SHARE * count as f64 <= fewest as f64 && count < most);
    let mut culprits: Vec<_> = culprits.collect();
    culprits.sort_by_key(|&(_, count)| count);
    let mut names: Vec<String> = culprits
        .iter()
        .take(MOST_NAMED)
        .map(|(labels, _)| format!("“{}”", view.setting(labels)))
        .collect();
    if culprits.len() > MOST_NAMED {
        names.push(format!("{} more", culprits.len() - MOST_NAMED));
    }
    let cause = if names.is_empty() {
        "They answer different ones".into()
    } else {
        format!("The fewest are answered by {}", names.join("; "))
    };
    Some(format!(
        "On {}, only {} items are shared, where some settings answer {}. {cause}.",
        measure.benchmark,
        count_text(n_shared),
        count_text(most),
    ))
}

fn candidates(view: &View) -> Option<String> {
    let runs = view.tables.runs.iter();
    let lists: IndexSet<_> =
        runs.filter_map(|run| run.candidates.zip(run.candidates_hash.as_ref())).collect();
    let (fewest, most) = (lists.iter().min()?.0, lists.iter().max()?.0);
    (lists.len() > 1).then(|| other_candidates([fewest, most]))
}
