//! Every config key: its default, its range and its meaning. A new key goes here, and into the
//! typed settings of `plan/settings.rs`. `docs/config.md` is generated from this list.

use std::sync::LazyLock;

use embed_core::{Architecture, Loss};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use subword::{ModelSettings, Ngrams, TextSettings, TrainSettings};
use toml::Value;

use super::Values;
use super::kind::Kind;
use crate::catalogue::synthetic;
use crate::export::Format;
use crate::scoring::Scored;

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub default: Value,
    pub help: &'static str,
    /// False where other settings leave this key nothing to change.
    pub applies: fn(&Values) -> bool,
}

/// What has to be done again when a key changes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Text,
    Training,
    Evaluation,
    /// Holds for a whole run, and cannot be swept.
    Run,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FigureKind {
    Lines,
    Heatmap,
    Settings,
    Effects,
    Frequency,
    Sections,
    Time,
    Learning,
    Loss,
    Map,
}

impl Key {
    pub fn stage(&self) -> Stage {
        match self.name.split('.').next() {
            Some("corpus" | "synthetic") => Stage::Text,
            Some("vocab" | "model" | "subword" | "train" | "locks") => Stage::Training,
            Some("eval") => Stage::Evaluation,
            _ => Stage::Run,
        }
    }

    fn when(self, applies: fn(&Values) -> bool) -> Self {
        Self { applies, ..self }
    }
}

fn key(name: &'static str, default: impl Serialize, kind: Kind, help: &'static str) -> Key {
    let default = Value::try_from(default).ok().and_then(|value| kind.accept(&value));
    Key {
        name,
        default: default.expect("a default is of its key's kind"),
        kind,
        help,
        applies: |_| true,
    }
}

fn flag(name: &'static str, default: bool, help: &'static str) -> Key {
    key(name, default, Kind::Flag, help)
}

fn choice<T: Serialize + DeserializeOwned>(
    name: &'static str,
    default: T,
    help: &'static str,
) -> Key {
    key(name, default, Kind::choice_of::<T>(), help)
}

fn is_generated(values: &Values) -> bool {
    values.get::<Vec<String>>("corpus.source") == [synthetic::CORPUS]
}

fn has_subwords(values: &Values) -> bool {
    values.get::<u32>("subword.maxn") > 0
}

fn has_negatives(values: &Values) -> bool {
    values.get::<Loss>("model.loss") != Loss::Hs
}

fn has_paths(values: &Values) -> bool {
    values.get::<Loss>("model.loss") != Loss::Ns
}

fn has_init(values: &Values) -> bool {
    values.path("train.init").is_some()
}

fn architecture(values: &Values) -> Architecture {
    values.get("model.architecture")
}

fn joins_inputs(values: &Values) -> bool {
    architecture(values).joins_inputs()
}

pub fn has_documents(values: &Values) -> bool {
    architecture(values).has_documents()
}

#[rustfmt::skip]
pub static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    use Kind::{Data, Number, Path, Text, Whole};
    const ANY: i64 = i64::MAX;
    const MAX_EPOCHS: i64 = TrainSettings::MAX_EPOCHS as i64;
    const NONE: [&str; 0] = [];
    let (text, model, ngrams) = (TextSettings::default(), ModelSettings::default(), Ngrams::default());
    let (train, eval, generated) = (&model.train, eval::Settings::default(), synthetic::Settings::default());
    vec![
        key("seeds", [1], Whole(0, ANY).list(), "Each setting is trained once per seed."),

        key("corpus.source", synthetic::CORPUS, Data.list(), "Catalogue names, files or folders; plain, gz, bz2, xz, zst, zip or tar."),
        choice("corpus.tokenizer", text.tokenizer, "`words` splits at white space, trims punctuation from the ends and normalises to NFC. `whitespace` takes tokens as they stand, split as fastText does."),
        flag("corpus.lowercase", text.lowercase, "Lower-case the text."),
        choice("corpus.boundary", text.boundary, "What windows never cross, and what ends a document. `blank_line` suits hard-wrapped text."),
        key("corpus.max_tokens", 0, Whole(0, ANY), "Read only this many tokens; 0 reads all."),
        key("corpus.label_columns", NONE, Whole(1, 1000).list(), "For tab-separated lines: the columns, from 1, that hold a document's labels, split by commas. The text is the last column, or the one that a header calls `text`. Without them a document's label is its number."),

        key("synthetic.tokens", generated.tokens, Whole(1, 10_000_000_000), "Length of the generated corpus.").when(is_generated),
        key("synthetic.concepts", generated.concepts, Whole(50, 20_000), "Meanings in the generated language. Each has four stems.").when(is_generated),
        key("synthetic.affixes", generated.affixes, Whole(2, 32), "Endings that every stem takes: the richness of its morphology.").when(is_generated),
        key("synthetic.seed", generated.seed, Whole(0, ANY), "Seeds the language and its text.").when(is_generated),

        key("vocab.min_count", model.min_count, Whole(1, ANY), "Rarer words are left out."),
        key("vocab.max_size", 0, Whole(0, 1 << 29), "Keep only this many of the most frequent words; 0 keeps all."),

        choice("model.architecture", train.architecture, "Which inputs predict which target."),
        choice("model.loss", train.loss, "Negative sampling, hierarchical softmax, or both together."),
        key("model.dim", model.dim, Whole(1, 10_000), "Numbers in a vector."),
        key("model.window", train.window, Whole(1, TrainSettings::MAX_WINDOW as i64), "The largest distance from a word to its context."),
        flag("model.fixed_window", train.fixed_window, "Always use the whole window, rather than a radius drawn for each position."),
        key("model.negatives", train.negatives, Whole(0, TrainSettings::MAX_NEGATIVES as i64), "Noise words for each example.").when(has_negatives),
        key("model.noise_exponent", train.noise_exponent, Number(-10.0, 10.0), "Noise words are drawn by their count to this power.").when(has_negatives),
        choice("model.cbow_hidden", train.cbow_hidden, "How CBOW and DM join the rows of a window.").when(joins_inputs),
        choice("model.cbow_gradient", train.cbow_gradient, "Whether each row of a CBOW window gets the whole gradient, or that divided by the number of rows.").when(joins_inputs),
        flag("model.position_weights", train.position_weights, "Multiply each input of CBOW by a learnt vector for its position in the window.").when(|values| architecture(values) == Architecture::Cbow),
        flag("model.train_words", train.train_words, "With `dbow` and `dm`: train the word rows too. DBOW does so by skip-gram.").when(has_documents),
        choice("model.ns_saturation", train.ns_saturation, "For a negative-sampling score beyond ±6: take the sigmoid as 0 or 1, or skip the update.").when(has_negatives),
        choice("model.hs_saturation", train.hs_saturation, "The same for hierarchical softmax.").when(has_paths),

        key("subword.minn", ngrams.lengths().start(), Whole(0, 100), "The shortest n-gram, in characters; at least 1 with subwords.").when(has_subwords),
        key("subword.maxn", ngrams.lengths().end(), Whole(0, 100), "The longest n-gram; 0 turns subwords off."),
        key("subword.buckets", ngrams.n_buckets(), Whole(0, 1 << 31), "N-grams are hashed into this many buckets. Only those in use take memory.").when(|values| has_subwords(values) && values.get("subword.hashing")),
        key("subword.lengths", NONE, Whole(1, 100).list(), "The n-gram lengths to use, in place of `minn` to `maxn`.").when(has_subwords),
        flag("subword.hashing", true, "False gives each n-gram of the vocabulary a row of its own, and any other n-gram none.").when(has_subwords),

        key("train.epochs", train.epochs, Whole(0, MAX_EPOCHS), "Passes over the text."),
        key("train.lr", train.lr, Number(0.0, 1e12), "The learning rate at the start."),
        key("train.min_lr", train.min_lr, Number(0.0, 1e12), "The rate falls linearly to this."),
        key("train.subsample", train.subsample, Number(0.0, 1.0), "A word of frequency f is kept with probability sqrt(t/f) + t/f; 0 keeps all."),
        flag("train.shuffle", train.shuffle, "Shuffle the lines in every epoch."),
        choice("train.negative_sharing", train.negative_sharing, "`window` trains a whole skip-gram window against one set of output rows, at rates up to 0.15. `none` draws fresh negatives for every pair.").when(|values| !joins_inputs(values)),
        key("train.chunk", 0, Whole(0, 100_000), "Positions between two updates of the input rows; 0 picks a stable length, and 1 is the plain algorithm."),
        flag("train.lag", train.lag, "Compose each chunk before the last one is written back, so that two threads can overlap."),
        choice("train.parallel", train.parallel, "`hogwild` scales to many cores, but does not repeat."),
        key("train.init", "", Path, "A model to start from, in any format. It gives `model.dim` and the `[subword]` keys, unless they are set."),
        key("train.warmup_epochs", model.warmup_epochs, Whole(0, MAX_EPOCHS), "If `train.init` lacks output rows: epochs that first train those alone, with the inputs frozen.").when(has_init),

        key("locks.pretrained", 1.0, Number(0.0, 1.0), "The lock factor of the words and buckets that `train.init` supplies: 0 freezes, 1 trains fully."),
        key("locks.outputs", 1.0, Number(0.0, 1.0), "The factor of the output rows that `train.init` supplies."),
        key("locks.words", 1.0, Number(0.0, 1.0), "The factor of every word."),
        key("locks.ngrams", 1.0, Number(0.0, 1.0), "The factor of every n-gram bucket."),
        key("locks.documents", 1.0, Number(0.0, 1.0), "The factor of every document label.").when(has_documents),
        key("locks.top_words", 0, Whole(0, ANY), "This many of the text's most frequent words take `locks.top`."),
        key("locks.top", 0.0, Number(0.0, 1.0), "Their factor.").when(|values| values.get::<u64>("locks.top_words") > 0),
        key("locks.file", "", Path, "A file with a word or `label:NAME` on each line, and optionally its factor."),
        key("locks.listed", 0.0, Number(0.0, 1.0), "The factor of a word that `locks.file` gives none.").when(|values| values.path("locks.file").is_some()),
        flag("locks.own_row_only", false, "A word's factor holds for its own row alone, rather than for its buckets too."),

        key("eval.benchmarks", "default", Data.list(), "Catalogue names, files or folders. `default` stands for the sets that belong to the corpus; an empty list scores nothing."),
        key("eval.columns", NONE, Whole(1, 1000).list(), "For ambiguous benchmark files: the columns of the two words and the score, or of the four words, counted from 1."),
        choice("eval.method", eval.method, "How analogies are solved."),
        key("eval.cosmul_epsilon", 0.001, Number(1e-12, 1.0), "Added to the divisor of 3CosMul. gensim uses 0.000001."),
        choice("eval.oov", eval.oov, "For an unknown word: build it from subwords if the model has them, skip the item, or score it as zero or wrong."),
        flag("eval.fold_case", eval.fold_case, "Match words whatever their case."),
        key("eval.top_words", eval.top_words, Whole(1, ANY), "Analogies know only this many of the most frequent words."),
        key("eval.candidates", "", Path, "A file of words, one a line: the only answers that analogies may give, in place of `top_words`."),
        key("eval.top_k", eval.top_k, Whole(1, 1_000_000), "The k of top-k accuracy."),
        choice("eval.vectors", Scored::Input, "What is scored. Output vectors exist after negative sampling."),
        flag("eval.center", eval.center, "Subtract the mean vector."),
        key("eval.remove_directions", eval.remove_directions, Whole(0, 1000), "Subtract the mean and this many of the top principal directions."),
        key("eval.resamples", eval.resamples, Whole(0, 100_000), "Bootstrap resamples behind each score's interval; 0 gives none."),
        flag("eval.split", eval.split, "Also score a dev and a test half of each benchmark."),
        key("eval.seed", eval.seed, Whole(0, ANY), "Seeds the bootstrap and the split."),
        key("eval.rated_texts", NONE, Data.list(), "Two files as in the Lee corpus: a text on each line, and a square matrix of their human ratings."),
        key("eval.labelled_texts", NONE, Data.list(), "Two files of `label<TAB>text` lines: each text of the second takes the label of its nearest in the first."),
        key("eval.self_retrieval", 1000, Whole(0, ANY), "At most this many training texts are inferred again, to see how often they find their own label.").when(has_documents),
        key("eval.infer_passes", 0, Whole(0, MAX_EPOCHS), "Passes of inference over each text; 0 takes `train.epochs`.").when(has_documents),
        key("eval.infer_lr", 0.0, Number(0.0, 1e12), "The rate at which inference starts; 0 takes `train.lr`.").when(has_documents),
        flag("eval.every_epoch", false, "Also score the words after each epoch, for learning curves."),

        flag("output.keep_models", true, "Save every model. Unless it is set, only a run of one trial does."),
        key("output.export", NONE, Kind::choice_of::<Format>().list(), "Also write each model in these formats."),
        key("output.checkpoint_seconds", 60.0, Number(0.0, 1e9), "Save each trial's state this often, so that a killed run resumes from there."),

        key("study.question", "", Text, "Opens the report."),
        key("study.baseline", "", Text, "The variant that the others are compared with; by default the first."),
        key("study.select", "", Text, "Choose the best setting on the dev half of this benchmark, report it on the test half, and keep its model."),

        key("plot.benchmarks", NONE, Text.list(), "What figures and tables show, as `benchmark` or `benchmark/section`; by default each whole benchmark and its semantic and syntactic groups."),
        key("plot.figures", Kind::names_of::<FigureKind>(), Kind::choice_of::<FigureKind>().list(), "The figures to draw, where the study has the shape for them."),
        key("plot.x", "", Text, "The swept key along the x axis; by default each numeric key in turn."),
        key("plot.scale", "auto", Kind::Choice(&["auto", "linear", "log"]), "The scale of that axis."),
        key("plot.words", NONE, Text.list(), "Draw a PCA map of these words in the first trial's model."),

        key("slurm.tasks", 16, Whole(1, 1000), "The most tasks in the job array."),
        key("slurm.cpus", 2, Whole(1, 1024), "Cores for each task."),
        key("slurm.memory", "4G", Text, "Memory for each task."),
        key("slurm.time", "04:00:00", Text, "Time limit of each task."),
        key("slurm.options", NONE, Text.list(), "More options for `sbatch`, such as `--partition=short`."),
    ]
});

/// The keys that `train.init` gives where they are unset.
pub const INHERITED: [&str; 6] = [
    "model.dim",
    "subword.minn",
    "subword.maxn",
    "subword.buckets",
    "subword.lengths",
    "subword.hashing",
];

/// The key's place in [`KEYS`], or a message with the likeliest name.
pub fn find(name: &str) -> Result<usize, String> {
    KEYS.iter().position(|key| key.name == name).ok_or_else(|| {
        let typed = name.to_lowercase();
        let last = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_owned();
        let wanted = OTHER_TOOLS
            .iter()
            .find(|(theirs, _)| *theirs == last(&typed))
            .map_or(last(&typed), |(_, ours)| (*ours).to_owned());
        let likeness = |known: &str| {
            2.0 * strsim::jaro_winkler(&last(known), &wanted)
                + strsim::normalized_damerau_levenshtein(known, &typed)
        };
        let names = KEYS
            .iter()
            .map(|key| key.name)
            .chain(["extends", "sweep", "variants", "exclude", "outside"]);
        let best = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
        format!("unknown key `{name}`; did you mean `{best}`? `exp keys` lists them all")
    })
}

/// What fastText and gensim call some of our keys.
const OTHER_TOOLS: [(&str, &str); 9] = [
    ("alpha", "lr"),
    ("learning_rate", "lr"),
    ("min_alpha", "min_lr"),
    ("vector_size", "dim"),
    ("size", "dim"),
    ("ws", "window"),
    ("sample", "subsample"),
    ("iter", "epochs"),
    ("input", "source"),
];

/// The reference of all keys, in Markdown.
pub fn reference() -> String {
    let row = |key: &Key| {
        format!("| `{}` | `{}` | {} | {} |\n", key.name, key.default, key.kind.describe(), key.help)
    };
    format!(
        "| Key | Default | Values | Meaning |\n|---|---|---|---|\n{}",
        KEYS.iter().map(row).collect::<String>()
    )
}
