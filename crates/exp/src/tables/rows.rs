//! The rows of each table. A new column is a new field; make it an `Option`, since older folders lack it.

use eval::Score;
use subword::Movement;

use super::cells::{Cells, Labels, Line, Rounded, columns, rows};

columns!(Score {
    benchmark: String,
    section: String,
    metric: String,
    value: Option<f64>,
    answered: usize,
    in_vocab: usize,
    total: usize,
    ci_low: Option<f64>,
    ci_high: Option<f64>,
});

columns!(Movement { group: String, count: usize, distance: f64, cosine_distance: Option<f64> });

rows! {
    /// A part of a benchmark under one metric.
    #[derive(Eq, Hash)]
    Measure { benchmark: String, section: String, metric: String }

    /// A mean over `n` seeds, with its 95% interval.
    OverSeeds {
        n: usize,
        mean: Option<f64>,
        ci_low: Option<f64>,
        ci_high: Option<f64>,
        ci_covers: Option<String>,
    }

    /// The items behind a comparison. Folders of method 1 lack these, and used each trial's own.
    Basis {
        items: Option<usize>,
        total: Option<usize>,
        /// `shared`, `all`, or [`Basis::OWN`].
        compared_on: Option<String>,
        /// From 1, where settings have other items under one benchmark's name. Only equal ones compare.
        version: Option<usize>,
        /// `test`, where the other half of the items chose among the points.
        half: Option<String>,
    }

    RunRow {
        trial: String,
        labels: Labels,
        seed: u64,
        /// `ok` or `failed`.
        status: String,
        seconds: Option<Rounded<3>>,
        /// The kept file, from the results folder.
        model: Option<String>,
        model_hash: Option<String>,
        /// Empty for an outside model.
        repeatable: Option<bool>,
        words: Option<usize>,
        tokens: Option<u64>,
        chunk: Option<usize>,
        lag: Option<bool>,
        tile: Option<usize>,
        window_shared: Option<bool>,
        collision_rate: Option<Rounded<4>>,
        error: Option<String>,
        /// The exported files, split by spaces.
        exports: Option<String>,
        /// How many words analogies could answer with, and a hash of which.
        candidates: Option<usize>,
        candidates_hash: Option<String>,
        lanes: Option<usize>,
        half_rows: Option<bool>,
        /// Of the model as it was scored: its input rows, the mean units of a word, and its file.
        rows: Option<usize>,
        units_per_word: Option<Rounded<2>>,
        megabytes: Option<Rounded<3>>,
        /// The share of the vocabulary that `subword.file` lists.
        listed_words: Option<Rounded<4>>,
    }

    ScoreRow { trial: String, labels: Labels, seed: u64, score: Score }

    LossRow { trial: String, labels: Labels, seed: u64, epoch: usize, loss: Option<f64> }

    EpochRow {
        trial: String,
        labels: Labels,
        seed: u64,
        epoch: usize,
        measure: Measure,
        value: Option<f64>,
        answered: usize,
        in_vocab: usize,
        total: usize,
        /// The value on the items of `summary.csv`.
        compared: Option<f64>,
    }

    MovedRow { trial: String, labels: Labels, seed: u64, moved: Movement }

    SummaryRow {
        labels: Labels,
        measure: Measure,
        score: OverSeeds,
        basis: Basis,
        /// The 95% interval of the mean over the choice of items.
        items_low: Option<f64>,
        items_high: Option<f64>,
        /// Against the highest mean, over seeds and items, corrected for all pairs of settings.
        p_best: Option<f64>,
    }

    DifferenceRow {
        labels: Labels,
        baseline: String,
        measure: Measure,
        difference: OverSeeds,
        p: Option<f64>,
        p_holm: Option<f64>,
        basis: Basis,
        /// As `p_holm`, but against the noise of the items too.
        p_with_items: Option<f64>,
    }

    StabilityRow { labels: Labels, seed_pairs: usize, neighbour_overlap: f64 }

    SharedRow {
        labels: Labels,
        benchmark: String,
        metric: String,
        shared: usize,
        total: usize,
        score: OverSeeds,
    }

    BestRow {
        labels: Labels,
        benchmark: String,
        metric: String,
        dev: Option<f64>,
        test_items: usize,
        test: OverSeeds,
        p_holm: Option<f64>,
        verdict: String,
        compared_on: Option<String>,
    }

    /// One point of a tuned study, on a benchmark that chooses.
    TuningRow {
        labels: Labels,
        benchmark: String,
        metric: String,
        dev: Option<f64>,
        test: OverSeeds,
        /// Whether it stands for its setting.
        chosen: bool,
    }

    MapRow { word: String, x: f32, y: f32 }

    /// One of the rows that a word is the mean of.
    UnitRow {
        unit: String,
        /// The cosine distance by which the word's vector turns without it.
        turn: Option<Rounded<4>>,
        /// The words of the vocabulary that have it.
        words: usize,
        /// The other units in its bucket, and the commonest of them with their words.
        collisions: usize,
        collides_with: String,
    }

    /// One word in two models. A count is empty where the model lacks the word, or has no counts.
    ComparedRow {
        word: String,
        /// The cosine distance after alignment.
        distance: Option<Rounded<4>>,
        shared_neighbours: usize,
        first_count: Option<u64>,
        second_count: Option<u64>,
        first_neighbours: String,
        second_neighbours: String,
    }

    /// Two models on the items that both answer.
    PairedRow {
        benchmark: String,
        metric: String,
        shared: usize,
        total: usize,
        value: Option<f64>,
        other: Option<f64>,
        difference: Option<f64>,
        ci_low: Option<f64>,
        ci_high: Option<f64>,
        p: Option<f64>,
        /// The same on all items, where one answers some that the other does not.
        value_all: Option<f64>,
        other_all: Option<f64>,
        difference_all: Option<f64>,
        p_all: Option<f64>,
    }

    /// What a model made of one item.
    PredictionRow {
        benchmark: String,
        section: String,
        words: String,
        expected: String,
        predicted: String,
        rank: Option<f32>,
        answered: bool,
        in_vocab: bool,
    }
}

impl Measure {
    /// The section that is a whole benchmark.
    pub const WHOLE: &str = eval::section::WHOLE;

    /// The metric of the numbers from [`crate::Lab::with_scorer`], which have no items.
    pub const OF_OWN_SCORER: &str = "value";

    pub fn of(score: &Score) -> Self {
        let Score { benchmark, section, metric, .. } = score.clone();
        Self { benchmark, section, metric }
    }

    pub fn is_whole(&self) -> bool {
        self.section == Self::WHOLE
    }

    pub fn title(&self) -> String {
        if self.is_whole() {
            self.benchmark.clone()
        } else {
            format!("{}/{}", self.benchmark, self.section)
        }
    }
}

/// A difference holds if its p is below this.
pub const SIGNIFICANCE: f64 = 0.05;

impl Basis {
    pub const SHARED: &str = "shared";
    pub const ALL: &str = "all";
    pub const NO_ITEMS: &str = "own scorer";
    pub const OWN: &str = "own (not comparable)";

    pub fn is(&self, rule: &str) -> bool {
        self.compared_on.as_deref() == Some(rule)
    }
}

impl RunRow {
    pub const OK: &str = "ok";
    pub const FAILED: &str = "failed";
}

impl BestRow {
    /// The verdict of the chosen setting.
    pub const CHOSEN: &str = "best on dev";
}
