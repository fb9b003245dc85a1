//! With `study.tune`, the points that differ only in the tuned keys count as one setting, at the
//! point that is best on dev.

use std::collections::HashMap;

use super::Results;
use crate::Result;
use crate::tables::Labels;

impl Results<'_> {
    /// For each point, the one that stands for it; `None` without tuning.
    pub(super) fn tuned_points(&self) -> Result<Option<Vec<Option<usize>>>> {
        let (plan, tuned) = (self.plan, &self.plan.keys.study.tune);
        if tuned.is_empty() {
            return Ok(None);
        }
        let rows = self.select()?.map(|selection| selection.rows).unwrap_or_default();
        let dev: HashMap<&Labels, f64> =
            rows.iter().filter_map(|row| Some((&row.labels, row.dev?))).collect();
        let mut best: HashMap<Labels, (usize, f64)> = HashMap::new();
        for (point, labels) in plan.points.iter().enumerate() {
            let Some(&score) = dev.get(labels) else { continue };
            let held = best.entry(labels.without(&plan.columns, tuned)).or_insert((point, score));
            if score > held.1 {
                *held = (point, score);
            }
        }
        let chosen = |labels: &Labels| Some(best.get(&labels.without(&plan.columns, tuned))?.0);
        Ok(Some(plan.points.iter().map(chosen).collect()))
    }
}
