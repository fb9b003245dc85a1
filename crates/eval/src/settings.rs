use serde::{Deserialize, Serialize};

/// How the cosines of a candidate to a, a* and b combine in "a is to a* as b is to what?".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Method {
    #[serde(rename = "3cosadd")]
    CosAdd,
    #[serde(rename = "3cosmul")]
    CosMul,
}

/// What becomes of an item with a word that the model does not know.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Oov {
    /// Build the word from subwords. If the model has none, skip the item.
    Subword,
    Skip,
    /// The item counts as wrong, or gets a similarity of 0.
    Zero,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub method: Method,
    /// Keeps 3CosMul's divisor above zero.
    pub cosmul_epsilon: f32,
    pub oov: Oov,
    /// A word that the model lacks is found in another case, if it has it so.
    pub fold_case: bool,
    /// Analogies know only this many of the most frequent words.
    pub top_words: usize,
    /// The only answers that analogies may give, in place of `top_words`.
    pub candidates: Option<Vec<String>>,
    /// Of a question with several right answers, the first must be a candidate.
    pub needs_first_answer: bool,
    /// The inverse strength of a probe's L2 penalty, as scikit-learn's `C`.
    pub probe_c: f64,
    /// The k of top-k accuracy.
    pub top_k: usize,
    /// Subtract the mean vector first.
    pub center: bool,
    /// Subtract the mean and then this many of the top principal directions.
    pub remove_directions: usize,
    /// Bootstrap resamples behind each interval; 0 gives no intervals.
    pub resamples: usize,
    /// Also score a dev and a test half of each benchmark.
    pub split: bool,
    /// Seeds the bootstrap and the split.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::CosAdd,
            cosmul_epsilon: 1e-3,
            oov: Oov::Subword,
            fold_case: true,
            top_words: 300_000,
            candidates: None,
            needs_first_answer: false,
            probe_c: 1.0,
            top_k: 5,
            center: false,
            remove_directions: 0,
            resamples: 1000,
            split: false,
            seed: 1,
        }
    }
}
