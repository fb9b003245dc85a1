//! The keys that hold for a whole run.

use serde::{Deserialize, Serialize};

use super::*;
use crate::export::Format;

section!(TopKeys {
    /// Each setting is trained once per seed.
    seeds: Vec<u64> = vec![1];
});

section!(OutputKeys {
    /// Save every model. Unless it is set, only a run of one trial does.
    keep_models: bool = true;
    /// Also write each model in these formats.
    export: Vec<Format> = vec![];
    /// Save each trial's state this often, so that a killed run resumes from there.
    checkpoint_seconds: f64 = 60.0, within(0, 1e9);
    /// Reuse the trials and checkpoints that a build from other source code left in the folder,
    /// rather than training them again.
    keep_old_results: bool = false;
});

/// The items on which settings are compared.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Items {
    Shared,
    All,
    Own,
}

section!(StudyKeys {
    /// Opens the report.
    question: String = String::new();
    /// The variant that the others are compared with; by default the first.
    baseline: String = String::new();
    /// Choose the best setting on the dev half of this benchmark, report it on the test half, and keep its model.
    select: String = String::new();
    /// The metric to choose by; by default the benchmark's main one.
    metric: String = String::new();
    /// Swept keys, such as `train.lr`, that each setting takes at its own best: on the dev half of
    /// each benchmark, or with `study.select` of that one.
    tune: Vec<String> = vec![];
    /// The items behind every comparison: those that every setting answers; all, with the rest
    /// counted as wrong or as similarity 0; or each setting's own, which do not compare. Unless it
    /// is set, a study that varies `eval.oov` takes `all`.
    items: Items = Items::Shared;
});

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FigureKind {
    Lines,
    Heatmap,
    Settings,
    Effects,
    Frequency,
    Sections,
    Time,
    Size,
    Learning,
    Loss,
    Map,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AxisScale {
    Auto,
    Linear,
    Log,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Width {
    Page,
    Column,
}

section!(PlotKeys {
    /// What figures and `table.tex` are laid out for: the 16 cm of an ACL page, or the 7.7 cm of its column.
    width: Width = Width::Page;
    /// What figures and tables show, as `benchmark` or `benchmark/section`; by default each whole
    /// benchmark and its main groups.
    benchmarks: Vec<String> = vec![];
    /// The metrics that they show, such as `mrr`. A benchmark that has none of these shows its main one.
    metrics: Vec<String> = vec![];
    /// The figures to draw, where the study has the shape for them. The first opens the report.
    figures: Vec<FigureKind> = Kind::variants_of();
    /// The swept key along the x axis; by default each numeric key in turn.
    x: String = String::new();
    /// The scale of that axis.
    scale: AxisScale = AxisScale::Auto;
    /// Draw a PCA map of these words in the first trial's model.
    words: Vec<String> = vec![];
});

section!(SlurmKeys {
    /// The most tasks in the job array.
    tasks: usize = 16, within(1, 1000);
    /// Cores for each task.
    cpus: usize = 2, within(1, 1024);
    /// Memory for each task. It is not asked for if it is empty, or if `slurm.options` asks for memory.
    memory: String = "4G".into();
    /// Time limit of each task.
    time: String = "04:00:00".into();
    /// More options for `sbatch`, such as `--partition=short`.
    options: Vec<String> = vec![];
});
