//! The keys that decide the scores of a model.

use eval::{Method, Oov, Settings};
use subword::TrainSettings;

use super::Reach::{Analogies, Benchmarks, Neighbours, Vectors};
use super::*;
use crate::catalogue;
use crate::scoring::Scored;

fn eval() -> Settings {
    Settings::default()
}

section!(EvalKeys {
    /// Catalogue names, files or folders. `default` stands for the sets that belong to the corpus;
    /// an empty list scores nothing.
    benchmarks: Vec<DataName> = vec![DataName(catalogue::DEFAULT_BENCHMARKS.into())];
    /// For ambiguous benchmark files: the columns of the two words and the score, of the four
    /// words, or of a probe's label and text, counted from 1.
    columns: Vec<usize> = vec![], within(1, 1000), reach(Benchmarks);
    /// How analogies are solved.
    method: Method = eval().method, reach(Analogies);
    /// Added to the divisor of 3CosMul. gensim uses 0.000001.
    cosmul_epsilon: f64 = 0.001, within(1e-12, 1), reach(Analogies);
    /// For an unknown word: build it from subwords if the model has them, skip the item, or score
    /// it as zero or wrong.
    oov: Oov = eval().oov, reach(Neighbours);
    /// Find a word in another case if the model lacks its exact spelling.
    fold_case: bool = eval().fold_case, reach(Vectors);
    /// Analogies know only this many of the most frequent words.
    top_words: usize = eval().top_words, at_least(1), reach(Analogies);
    /// A file of words, one a line: the only answers that analogies may give, in place of `top_words`.
    candidates: FileName = FileName::default(), reach(Benchmarks);
    /// Answer a question of BATS only if its first right answer is a candidate, as vecto does.
    needs_first_answer: bool = eval().needs_first_answer, reach(Benchmarks);
    /// The inverse strength of a probe's L2 penalty, as scikit-learn's `C`.
    probe_c: f64 = eval().probe_c, within(1e-6, 1e6), reach(Benchmarks);
    /// The k of top-k accuracy.
    top_k: usize = eval().top_k, within(1, 1_000_000), reach(Benchmarks);
    /// What is scored. Output vectors exist after negative sampling.
    vectors: Scored = Scored::Input, reach(Vectors);
    /// Subtract the mean vector.
    center: bool = eval().center, reach(Vectors);
    /// Subtract the mean and this many of the top principal directions.
    remove_directions: usize = eval().remove_directions, within(0, 1000), reach(Vectors);
    /// Bootstrap resamples behind each score's interval; 0 gives none.
    resamples: usize = eval().resamples, within(0, 100_000), reach(Benchmarks);
    /// Also score a dev and a test half of each benchmark.
    split: bool = eval().split, reach(Benchmarks);
    /// Seeds the bootstrap and the split.
    seed: u64 = eval().seed, reach(Benchmarks);
    /// Two files as in the Lee corpus: a text on each line, and a square matrix of their human ratings.
    rated_texts: Vec<DataName> = vec![], reach(Benchmarks);
    /// Two tables of labels and texts: each text of the second takes the label of its nearest in the first.
    labelled_texts: Vec<DataName> = vec![], reach(Benchmarks);
    /// At most this many training texts are inferred again, to see how often they find their own label.
    self_retrieval: usize = 1000, when(Keys::has_documents);
    /// Passes of inference over each text; 0 takes `train.epochs`.
    infer_passes: usize = 0, within(0, TrainSettings::MAX_EPOCHS), reach(Benchmarks);
    /// The rate at which inference starts; 0 takes `train.lr`.
    infer_lr: f64 = 0.0, within(0, 1e12), reach(Benchmarks);
    /// Also score after each epoch, for learning curves.
    every_epoch: bool = false;
});

section!(CompressKeys {
    /// Score the model compressed to this size; 0 leaves it whole. Sweeping it retrains nothing.
    megabytes: f64 = 0.0, within(0, 1e6);
});
