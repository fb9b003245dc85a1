//! Scorers that a program brings to a study. No config can name one, so no file runs code.

use std::sync::Arc;

use eval::Score;
use subword::Model;

use crate::tables::Measure;
use crate::{Lab, LoadedModel, Result};

/// Numbers with their names. An empty name stands for the scorer's own.
type Scorer = Arc<dyn Fn(LoadedModel) -> Result<Vec<(String, f64)>> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct OwnScorers {
    list: Vec<(String, Scorer)>,
    /// Their code cannot be hashed, so scores count only for the lab that made them.
    pub stamp: Option<String>,
}

impl Lab {
    /// Its studies also give each model to `scorer`, from any thread. Each number becomes the
    /// benchmark `name`, or `name-KEY`, and is found afresh by every lab.
    pub fn with_scorer(
        mut self,
        name: &str,
        scorer: impl Fn(LoadedModel) -> Result<Vec<(String, f64)>> + Send + Sync + 'static,
    ) -> Self {
        self.scorers.list.push((name.into(), Arc::new(scorer)));
        self.scorers.stamp =
            Some(format!("{} {:?}", std::process::id(), std::time::SystemTime::now()));
        self
    }
}

impl OwnScorers {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|(name, _)| name.as_str())
    }

    /// Whether one of them could give a benchmark of this name.
    pub fn could_give(&self, benchmark: &str) -> bool {
        self.names()
            .filter_map(|name| benchmark.strip_prefix(name))
            .any(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    /// Adds their numbers to the model's `scores`.
    pub fn score(&self, model: &Model, scores: &mut Vec<Score>) -> Result<()> {
        for (name, scorer) in &self.list {
            for (key, value) in scorer(model.clone().into())? {
                let benchmark = if key.is_empty() { name.clone() } else { format!("{name}-{key}") };
                let is_free = scores.iter().all(|score| score.benchmark != benchmark);
                ensure!(is_free, "two scores are called `{benchmark}`; rename the scorer");
                scores.push(Score {
                    benchmark,
                    section: Measure::WHOLE.into(),
                    metric: Measure::OF_OWN_SCORER.into(),
                    value: Some(value).filter(|value| value.is_finite()),
                    answered: 0,
                    in_vocab: 0,
                    total: 0,
                    ci_low: None,
                    ci_high: None,
                });
            }
        }
        Ok(())
    }
}
