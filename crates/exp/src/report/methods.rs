//! The methods of a study, as a paragraph that a paper can take.

use std::cell::RefCell;
use std::collections::HashSet;

use indexmap::IndexSet;

use super::citations::Citations;
use super::names::listed;
use super::view::View;
use crate::catalogue;
use crate::config::{Config, KeyType, Keyed, Keys, Stage};
use crate::plan::keys_of_points;
use crate::tables::readable::count_text;
use crate::tables::{Basis, Measure};

struct Methods<'a> {
    view: &'a View,
    config: &'a Config,
    /// Those of each trained setting.
    points: Vec<Keys>,
    /// The keys that a sentence has covered.
    said: RefCell<HashSet<&'static str>>,
    citations: RefCell<&'a mut Citations>,
}

fn spoken_number(label: &str) -> String {
    match label.parse::<f64>() {
        Ok(number) if number.fract() == 0.0 => count_text(number),
        _ => label.into(),
    }
}

impl Methods<'_> {
    fn cite(&self, name: &str) -> String {
        self.citations.borrow_mut().cite(name)
    }

    /// The values that a key takes where it has an effect.
    fn values<T: KeyType + 'static>(&self, key: impl Fn(&Keys) -> &Keyed<T>) -> IndexSet<&str> {
        let settings = self.points.iter().map(|keys| (keys, &key(keys).setting));
        self.said.borrow_mut().extend(self.points.first().map(|keys| key(keys).name()));
        settings
            .filter(|(keys, setting)| (setting.key().applies)(keys))
            .map(|(_, setting)| &*setting.label)
            .collect()
    }

    /// `3, 4 or 5`.
    fn numbers<T: KeyType + 'static>(&self, key: impl Fn(&Keys) -> &Keyed<T>) -> String {
        listed(&Vec::from_iter(self.values(key).into_iter().map(spoken_number)), "or")
    }

    fn corpus(&self) -> String {
        self.said.borrow_mut().insert(self.points[0].corpus.source.name());
        let sources: IndexSet<&str> = self
            .points
            .iter()
            .flat_map(|keys| keys.corpus.source.iter())
            .map(|name| &*name.0)
            .collect();
        let describe = |name: &str| match catalogue::find(name) {
            Some(_) if name == catalogue::synthetic::CORPUS => {
                "a generated language with planted meaning".into()
            }
            Some(set) if name.starts_with("20news") => {
                format!("the corpus {}{}", set.name, self.cite(name))
            }
            Some(set) => format!("the corpus {name} ({})", set.credit),
            None => format!(
                "the text {}",
                std::path::Path::new(name).file_name().unwrap_or_default().display()
            ),
        };
        let range = |counts: Vec<u64>| match (counts.iter().min(), counts.iter().max()) {
            (Some(least), Some(most)) if least < most => {
                format!("{} to {}", count_text(least), count_text(most))
            }
            (least, _) => count_text(least.unwrap_or(&0)),
        };
        let trained = || self.view.tables.runs.iter().filter(|run| run.tokens.is_some());
        self.values(|keys| &keys.corpus.max_tokens);
        self.values(|keys| &keys.synthetic.tokens);
        format!(
            "We trained word vectors with Subword Lab on {}, with {} tokens and a vocabulary of {} words, at a minimum count of {}.",
            listed(&Vec::from_iter(sources.into_iter().map(describe)), "and"),
            range(trained().filter_map(|run| run.tokens).collect()),
            range(trained().filter_map(|run| Some(run.words? as u64)).collect()),
            self.numbers(|keys| &keys.vocab.min_count),
        )
    }

    fn model(&self) -> String {
        let architectures = self.values(|keys| &keys.model.architecture);
        let named: Vec<String> = architectures
            .iter()
            .map(|name| self.view.names.value(self.points[0].model.architecture.name(), name))
            .collect();
        let works = [("word2vec", ["skipgram", "cbow"]), ("paragraphs", ["dbow", "dm"])];
        let works =
            works.iter().filter(|(_, names)| names.iter().any(|name| architectures.contains(name)));
        let works: String = works.map(|(work, _)| self.cite(work)).collect();
        let loss = |name: &str| match name {
            "hs" => "hierarchical softmax".into(),
            "ns" => format!(
                "negative sampling with {} negatives",
                self.numbers(|keys| &keys.model.negatives)
            ),
            _ => "both losses together".to_owned(),
        };
        let losses: Vec<String> =
            self.values(|keys| &keys.model.loss).into_iter().map(loss).collect();
        let size = if self
            .points
            .iter()
            .all(|keys| keys.model.dim.is_set() || keys.train.init.setting.is_default())
        {
            format!("{} dimensions", self.numbers(|keys| &keys.model.dim))
        } else {
            "the dimensions of the starting model".into()
        };
        format!(
            "The models were {}{works}, trained by {}{}, with {size} and a window of {} words.",
            listed(&named, "or").replace("Skip", "skip"),
            listed(&losses, "or"),
            self.cite("sampling"),
            self.numbers(|keys| &keys.model.window),
        )
    }

    fn subwords(&self) -> String {
        self.values(|keys| &keys.subword.minn);
        self.values(|keys| &keys.subword.maxn);
        let inherits =
            |keys: &&Keys| !keys.train.init.setting.is_default() && !keys.subword.maxn.is_set();
        let own = || self.points.iter().filter(|keys| !inherits(keys));
        let with_ngrams = || own().filter(|keys| keys.has_ngrams());
        let range = |keys: &Keys| match keys.subword.lengths.given() {
            Some(lengths) => {
                listed(&Vec::from_iter(lengths.iter().map(ToString::to_string)), "and")
            }
            None => format!("{} to {}", *keys.subword.minn, *keys.subword.maxn),
        };
        let ranges = Vec::from_iter(with_ngrams().map(range).collect::<IndexSet<_>>());
        let started = if self.points.iter().any(|keys| inherits(&keys)) {
            " Models with a start kept its n-grams."
        } else {
            ""
        };
        if ranges.is_empty() {
            return format!(
                "{}{started}",
                if own().next().is_some() && !own().any(Keys::has_subwords) {
                    "Words had no subwords."
                } else {
                    ""
                }
            )
            .trim()
            .into();
        }
        let lengths = match ranges.len() {
            ..=4 => listed(&ranges, "or"),
            n_ranges => format!(
                "one of {n_ranges} ranges, from {} through {}",
                ranges[0],
                ranges[n_ranges - 1]
            ),
        };
        let buckets =
            Some(self.numbers(|keys| &keys.subword.buckets)).filter(|buckets| !buckets.is_empty());
        format!(
            "{} word was the mean of {} of its character n-grams{} of lengths {lengths}{}.{started}",
            if with_ngrams().count() < own().count() {
                "In the models with n-grams, a"
            } else {
                "A"
            },
            self.own_row(),
            self.cite("subwords"),
            buckets.map(|buckets| format!(", hashed into {buckets} buckets")).unwrap_or_default(),
        )
    }

    /// The rows that a word with units is the mean of.
    fn own_row(&self) -> &str {
        match Vec::from_iter(self.values(|keys| &keys.subword.word_row))[..] {
            ["false"] => "the vectors",
            [_, _] => "the vectors, with or without one of its own,",
            _ => "its own vector and those",
        }
    }

    fn other_units(&self) -> String {
        let kinds = self.values(|keys| &keys.subword.kind);
        let mut sentences = Vec::new();
        if kinds.contains("bpe") {
            sentences.push(format!("With byte-pair encoding{}, a word was the mean of {} of its pieces, out of {} learnt from the text.", self.cite("bpe"), self.own_row(), self.numbers(|keys| &keys.subword.pieces)));
        }
        if kinds.contains("file") {
            let name = |file: &str| {
                std::path::Path::new(file).file_name().unwrap_or_default().display().to_string()
            };
            let files =
                Vec::from_iter(self.values(|keys| &keys.subword.file).into_iter().map(name));
            sentences.push(format!("With a supplied segmentation ({}), a word was the mean of {} of its listed pieces.", listed(&files, "or"), self.own_row()));
        }
        sentences.join(" ")
    }

    fn training(&self) -> String {
        format!(
            "Training ran for {} epochs at a rate that fell linearly from {}, with frequent words subsampled at {}.",
            self.numbers(|keys| &keys.train.epochs),
            self.numbers(|keys| &keys.train.lr),
            self.numbers(|keys| &keys.train.subsample),
        )
    }

    /// Those of our defaults that are not fastText's, where a setting keeps them.
    fn departures(&self) -> String {
        let keeps = |is_so: fn(&Keys) -> bool| self.points.iter().any(is_so);
        let departures = [
            (
                keeps(|keys| keys.corpus.tokenizer.setting.is_default()),
                "trims punctuation from words",
            ),
            (
                keeps(|keys| {
                    keys.model.noise_exponent.setting.is_default()
                        && keys.model.loss.has_negatives()
                }),
                "draws negatives by frequency to the power 0.75",
            ),
            (keeps(|keys| *keys.train.shuffle), "shuffles the text"),
            (
                self.view.tables.runs.iter().any(|run| run.window_shared == Some(true)),
                "shares negatives within a window",
            ),
            (
                keeps(|keys| *keys.train.chunk != 1),
                "applies n-gram updates after chunks of up to 128 words",
            ),
            (
                self.view.tables.runs.iter().any(|run| run.half_rows == Some(true)),
                "holds input rows as 16-bit floats in training",
            ),
            (true, "has no end-of-line token"),
            (true, "saturates the sigmoid at ±6"),
        ];
        let kept: Vec<&str> =
            departures.iter().filter(|(is_so, _)| *is_so).map(|(_, phrase)| *phrase).collect();
        format!(
            "Unlike fastText, the trainer {}{}.",
            if self.points.len() > 1 { "by default " } else { "" },
            listed(&kept, "and")
        )
    }

    /// Every other key of these stages that is not at its default.
    fn others(&self, stages: &[Stage], opening: &str) -> Option<String> {
        let mut phrases = Vec::new();
        for (at, setting) in self.points[0].values.iter().enumerate() {
            let key = setting.key();
            let settings = || {
                self.points
                    .iter()
                    .filter(|keys| (key.applies)(keys))
                    .filter_map(|keys| keys.values.iter().nth(at))
            };
            if stages.contains(&key.stage)
                && !self.said.borrow().contains(&*key.name)
                && settings().any(|setting| !setting.is_default())
            {
                let value = |label: &str| {
                    if label.is_empty() {
                        "none".into()
                    } else {
                        self.view.names.value(&key.name, label)
                    }
                };
                let values = Vec::from_iter(
                    settings().map(|setting| value(&setting.label)).collect::<IndexSet<_>>(),
                );
                phrases.push(format!(
                    "{} ({})",
                    self.view.names.key(&key.name).to_lowercase(),
                    listed(&values, "or")
                ));
            }
        }
        (!phrases.is_empty()).then(|| format!("{opening} {}.", listed(&phrases, "and")))
    }

    fn outside(&self) -> Option<String> {
        let describe = |outside: &crate::config::Outside| match outside.files.len() {
            1 => self.view.names.variant(&outside.name),
            n_runs => format!("{} ({n_runs} runs)", self.view.names.variant(&outside.name)),
        };
        let models: Vec<String> = self.config.outside.iter().map(describe).collect();
        (!models.is_empty()).then(|| {
            format!(
                "Models trained elsewhere were scored in the same way: {}.",
                listed(&models, "and")
            )
        })
    }

    fn scoring(&self) -> Vec<String> {
        self.values(|keys| &keys.eval.benchmarks);
        let scores = || self.view.tables.scores.iter().map(|row| &row.score);
        let names: IndexSet<&str> = scores().map(|score| &*score.benchmark).collect();
        let named: Vec<String> =
            names.iter().map(|name| self.view.names.benchmark(name) + &self.cite(name)).collect();
        if named.is_empty() {
            return Vec::new();
        }
        let mut sentences = vec![format!("We evaluated on {}.", listed(&named, "and"))];
        if scores().any(|score| score.metric == "mrr") {
            let methods = self.values(|keys| &keys.eval.method);
            let methods: Vec<String> = methods
                .iter()
                .map(|name| {
                    self.view.names.value(self.points[0].eval.method.name(), name)
                        + &self.cite(name)
                })
                .collect();
            let among =
                match self.points.iter().all(|keys| keys.eval.candidates.setting.is_default()) {
                    true => format!(
                        "at most the {} most frequent words",
                        self.numbers(|keys| &keys.eval.top_words)
                    ),
                    false => "a list of candidates".into(),
                };
            sentences.push(format!(
                "Analogies were solved by {} among {among}.",
                listed(&methods, "or")
            ));
        }
        if scores()
            .any(|score| score.metric == eval::BASELINE && score.benchmark != "labelled-texts")
        {
            let c = self.numbers(|keys| &keys.eval.probe_c);
            sentences.push(format!("Probes were logistic regressions with an L2 penalty (C = {c}) on frozen, standardised unit vectors."));
        }
        let policy = |name: &str| match name {
            "subword" => "built from their subwords where the model has them",
            "zero" => "counted as wrong or as similarity 0",
            _ => "left out",
        };
        let policies: Vec<&str> =
            self.values(|keys| &keys.eval.oov).into_iter().map(policy).collect();
        sentences.push(format!("Unknown words were {}.", listed(&policies, "or")));
        sentences
    }

    fn statistics(&self) -> Vec<String> {
        let (view, mut sentences) = (self.view, Vec::new());
        let is_on = |rule: &str| {
            view.tables
                .summary
                .iter()
                .any(|row| row.measure.section == Measure::WHOLE && row.basis.is(rule))
        };
        if view.settings.len() > 1 {
            sentences.push(match (is_on(Basis::OWN), is_on(Basis::ALL)) {
                (true, _) => "Each setting was scored on the items that it answers, so the scores are not comparable.".into(),
                (_, true) => "Settings were compared on all items, with those that one does not answer counted as wrong.".into(),
                _ => "Settings were compared on the items that all of them answer.".into(),
            });
        }
        if let Some(best) = view.tables.best.first() {
            sentences.push(format!(
                "The best was chosen on one half of {} and is reported on the other.",
                view.names.benchmark(&best.benchmark)
            ));
        }
        sentences.extend(super::tuned::sentence(view));
        if view.n_seeds() > 1 {
            let tests = if view.tables.differences.is_empty() {
                String::new()
            } else {
                format!(
                    "; differences are paired by seed and corrected by Holm’s method{}",
                    self.cite("holm")
                )
            };
            sentences.push(format!("Scores are means over {} seeds{tests}.", view.n_seeds()));
        }
        sentences
    }
}

/// `None` for a folder without its config.
pub fn paragraph(view: &View, citations: &mut Citations) -> Option<String> {
    let config = view.config.as_ref()?;
    let points = keys_of_points(&Config { outside: Vec::new(), ..config.clone() })
        .ok()
        .filter(|points| !points.is_empty())?;
    let methods =
        Methods { view, config, points, said: RefCell::default(), citations: citations.into() };
    let mut sentences = vec![
        methods.corpus(),
        methods.model(),
        methods.subwords(),
        methods.other_units(),
        methods.training(),
        methods.departures(),
    ];
    sentences.extend(methods.others(&[Stage::Text, Stage::Training], "We also set"));
    sentences.extend(methods.scoring());
    sentences.extend(methods.others(&[Stage::Evaluation], "For scoring we set"));
    sentences.extend(methods.outside());
    sentences.extend(methods.statistics());
    sentences.retain(|sentence| !sentence.is_empty());
    Some(sentences.join(" "))
}
