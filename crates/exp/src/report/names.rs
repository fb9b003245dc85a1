//! What a reader is shown in place of our keys and names. `[labels]` comes first.

use indexmap::IndexMap;

use super::axis::tick_text;
use crate::tables::{Measure, VARIANT};

/// Any other name is shown with spaces for its dots and underscores.
#[rustfmt::skip]
const USUAL: &[(&str, &str)] = &[
    ("corpus.source", "Corpus"), ("corpus.max_tokens", "Tokens"), ("corpus.phrases", "Phrase passes"),
    ("synthetic.tokens", "Tokens"), ("vocab.min_count", "Minimum count"), ("vocab.max_size", "Vocabulary size"),
    ("model.dim", "Dimensions"), ("model.cbow_hidden", "CBOW hidden layer"), ("model.cbow_gradient", "CBOW gradient"),
    ("subword.kind", "Units"), ("subword.pieces", "BPE pieces"), ("subword.file", "Segmentation"), ("compress.megabytes", "Compressed size (MB)"),
    ("subword.kind=ngrams", "N-grams"), ("subword.kind=bpe", "BPE"), ("subword.kind=file", "Listed pieces"),
    ("subword.word_row=true", "With the word’s row"), ("subword.word_row=false", "Units alone"), ("compress.megabytes=0.0", "Uncompressed"),
    ("subword.minn", "Shortest n-gram"), ("subword.maxn", "Longest n-gram"), ("subword.lengths", "N-gram lengths"),
    ("train.lr", "Learning rate"), ("train.min_lr", "Final learning rate"), ("train.subsample", "Subsampling"),
    ("train.init", "Start"), ("locks.pretrained", "Lock factor of supplied words"), ("locks.ngrams", "Lock factor of n-grams"),
    ("locks.own_row_only", "Locks on words’ own rows only"), ("locks.words", "Lock factor of words"), ("locks.outputs", "Lock factor of outputs"), ("eval.oov", "Unknown words"),
    ("eval.method", "Analogy method"), ("eval.top_words", "Analogy candidates"),

    ("subword.maxn=0", "No n-grams"), ("corpus.max_tokens=0", "All tokens"), ("vocab.max_size=0", "All words"),
    ("model.architecture=skipgram", "Skip-gram"), ("model.architecture=cbow", "CBOW"),
    ("model.architecture=dbow", "PV-DBOW"), ("model.architecture=dm", "PV-DM"),
    ("model.loss=ns", "Negative sampling"), ("model.loss=hs", "Hierarchical softmax"), ("model.loss=both", "Both losses"),
    ("eval.oov=skip", "Unknown words skipped"), ("eval.oov=zero", "Unknown words as zero"), ("eval.oov=subword", "Unknown words built"),
    ("eval.method=3cosadd", "3CosAdd"), ("eval.method=3cosmul", "3CosMul"),

    ("google", "Google"), ("ws353", "WS-353"), ("ws353-sim", "WS-353 similarity"), ("ws353-rel", "WS-353 relatedness"),
    ("men", "MEN"), ("simlex", "SimLex-999"), ("rw", "Rare Words"), ("card660", "Card-660"), ("simverb", "SimVerb-3500"),
    ("bats", "BATS"), ("msr", "MSR"), ("mturk771", "MTurk-771"), ("de-google", "Google (de)"), ("schm280", "Schm280"),
    ("gur65", "Gur65"), ("gur350", "Gur350"), ("zg222", "ZG222"), ("de-simlex", "SimLex-999 (de)"), ("de-ws353", "WS-353 (de)"),
    ("ru-hj", "HJ"), ("ru-simlex", "SimLex-999 (ru)"), ("ru-ws353", "WS-353 (ru)"), ("ud-en", "UD English"),
    ("ud-de", "UD German"), ("ud-ru", "UD Russian"), ("ud-tr", "UD Turkish"), ("rated-texts", "Rated texts"),
    ("labelled-texts", "Labelled texts"), ("self-retrieval", "Self-retrieval"), ("synthetic-analogy", "Synthetic analogy"),
    ("synthetic-similarity", "Synthetic similarity"), ("synthetic-unseen", "Synthetic unseen"), ("upos", "POS"),

    ("accuracy", "Accuracy"), ("macro_accuracy", "Macro accuracy"), ("macro_f1", "Macro F1"), ("mrr", "MRR"),
    ("spearman", "Spearman’s ρ"), ("pearson", "Pearson’s r"), ("majority_baseline", "Majority baseline"),
];

/// Stands between a folder's name and its benchmarks', where several are shown together.
pub const OF_FOLDER: &str = ": ";

#[derive(Default)]
pub struct Names(pub IndexMap<String, String>);

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().map(|first| first.to_uppercase().chain(chars).collect()).unwrap_or_default()
}

/// With a true minus sign, and none before a zero.
pub fn number(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let is_negative = value < 0.0 && digits.contains(|c| ('1'..='9').contains(&c));
    if is_negative { format!("−{digits}") } else { digits }
}

/// How the values of a metric are shown.
#[derive(Clone, Copy)]
pub struct Unit {
    pub factor: f64,
    pub decimals: usize,
    pub sign: &'static str,
}

impl Unit {
    pub fn of(metric: &str) -> Self {
        if metric.ends_with("accuracy") || ["macro_f1", eval::BASELINE].contains(&metric) {
            return Self { factor: 100.0, decimals: 1, sign: "%" };
        }
        Self { factor: 1.0, decimals: 3, sign: "" }
    }

    pub fn text(self, value: f64) -> String {
        number(self.factor * value, self.decimals)
    }
}

impl Names {
    fn find(&self, name: &str) -> Option<String> {
        let usual =
            || USUAL.iter().find(|(known, _)| *known == name).map(|(_, label)| (*label).to_owned());
        self.0.get(name).cloned().or_else(usual)
    }

    /// A user's own name stays as it is typed, even if we know it.
    pub fn variant(&self, name: &str) -> String {
        self.0
            .get(name)
            .cloned()
            .unwrap_or_else(|| if name.is_empty() { "Ours".into() } else { name.into() })
    }

    pub fn key(&self, key: &str) -> String {
        let (section, name) = key.split_once('.').unwrap_or(("", key));
        let section = if section == "locks" { "lock of " } else { "" };
        self.find(key)
            .unwrap_or_else(|| capitalised(&format!("{section}{}", name.replace('_', " "))))
    }

    /// A name of the value that needs no key beside it, if it has one.
    fn whole_value(&self, key: &str, value: &str) -> Option<String> {
        if key == VARIANT {
            return Some(self.variant(value));
        }
        self.find(&format!("{key}={value}")).or_else(|| self.0.get(value).cloned())
    }

    /// For a place that names the key already.
    pub fn value(&self, key: &str, value: &str) -> String {
        self.whole_value(key, value).unwrap_or_else(|| match (value, value.parse::<f64>()) {
            ("true", _) => "on".into(),
            ("false", _) => "off".into(),
            (_, Ok(number)) if number.is_finite() && tick_text(number).len() <= value.len() + 1 => {
                tick_text(number)
            }
            _ => value.into(),
        })
    }

    pub fn key_and_value(&self, key: &str, value: &str) -> String {
        self.whole_value(key, value)
            .unwrap_or_else(|| format!("{} {}", self.key(key), self.value(key, value)))
    }

    pub fn benchmark(&self, name: &str) -> String {
        self.find(name).unwrap_or_else(|| match name.split_once(OF_FOLDER) {
            Some((folder, name)) => {
                format!("{}{OF_FOLDER}{}", self.variant(folder), self.benchmark(name))
            }
            None => name.into(),
        })
    }

    pub fn section(&self, name: &str) -> String {
        self.find(name).unwrap_or_else(|| match name.split_once(':') {
            Some((of, kind)) => format!("{} {kind}", self.section(of)),
            None => name.into(),
        })
    }

    pub fn measure(&self, measure: &Measure) -> String {
        let benchmark = self.benchmark(&measure.benchmark);
        let own = self.0.get(&measure.title()).cloned();
        own.unwrap_or(if measure.is_whole() {
            benchmark
        } else {
            format!("{benchmark} {}", self.section(&measure.section))
        })
    }

    pub fn metric(&self, metric: &str) -> String {
        self.find(metric)
            .unwrap_or_else(|| capitalised(&metric.replace("top", "top-").replace('_', " ")))
    }

    /// With its unit, as an axis has it.
    pub fn metric_axis(&self, metric: &str) -> String {
        match Unit::of(metric).sign {
            "" => self.metric(metric),
            sign => format!("{} ({sign})", self.metric(metric)),
        }
    }
}

/// `a, b and c`.
pub fn listed(items: &[impl AsRef<str>], last_word: &str) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} {last_word} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
