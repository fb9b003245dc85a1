//! The tagging probe: a word's part of speech and its morphological features, from its vector alone.
//! An item is one word of the test sentences under one of them, and its value is 1 or 0.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use embed_core::Words;
use embed_core::records::conllu;
use rayon::prelude::*;

use super::{commonest, text_of};
use crate::probe::{Example, Features};
use crate::score::{free_name, frequency_parts};
use crate::{
    Answered, BASELINE, Description, Measurer, Metric, Outcome, Part, Result, Settings, Space,
    Task, Units, metrics,
};

const PART_OF_SPEECH: &str = "upos";
const FEATURES: &str = "features";

/// A word of a sentence, with its class under one attribute.
#[derive(Clone, Copy, Debug)]
struct Tagged {
    sentence: usize,
    form: usize,
    class: usize,
}

#[derive(Debug, Default)]
struct Attribute {
    classes: Words,
    /// In the file to fit on, and in the file to test on.
    words: [Vec<Tagged>; 2],
}

/// The two files of a probe, as they are read.
#[derive(Debug, Default)]
pub struct Treebank {
    /// Those of the first file come first.
    forms: Words,
    /// How often the first file has each of its forms.
    counts: Vec<usize>,
    attributes: BTreeMap<String, Attribute>,
    n_files: usize,
}

impl Treebank {
    /// First the file to fit on, and then the file to test on.
    pub fn read(&mut self, name: &Path, bytes: &mut dyn Read) -> Result<()> {
        let file = self.n_files.min(1);
        self.n_files += 1;
        Ok(conllu::for_each_word(name, bytes, |sentence, word| {
            let form = self.forms.insert(word.form);
            if file == 0 {
                self.counts.resize(self.forms.len(), 0);
                self.counts[form] += 1;
            }
            let features =
                word.features.split_str("|").filter_map(|feature| feature.split_once_str("="));
            for (name, value) in features.chain([(PART_OF_SPEECH.as_bytes(), word.part_of_speech)])
            {
                if value != b"_" {
                    let attribute =
                        self.attributes.entry(name.to_str_lossy().into_owned()).or_default();
                    attribute.words[file].push(Tagged {
                        sentence,
                        form,
                        class: attribute.classes.insert(value),
                    });
                }
            }
        })?)
    }
}

/// One attribute that has something to learn and something to test.
#[derive(Debug)]
struct Probed {
    name: String,
    classes: Words,
    examples: Vec<Example>,
    majority: usize,
}

#[derive(Debug)]
pub struct Tagging {
    forms: Words,
    counts: Vec<usize>,
    probed: Vec<Probed>,
    /// Each with the index of its attribute.
    items: Vec<(usize, Tagged)>,
}

impl Tagging {
    /// An attribute with one value, such as `Poss=Yes`, is left out.
    pub fn new(Treebank { forms, counts, attributes, .. }: Treebank) -> Self {
        let mut attributes = Vec::from_iter(attributes);
        attributes.sort_by_key(|(name, _)| name != PART_OF_SPEECH);
        let (mut probed, mut items) = (Vec::new(), Vec::new());
        for (name, Attribute { classes, words: [known, asked] }) in attributes {
            let (mut of_forms, mut of_classes) = (BTreeMap::new(), vec![0; classes.len()]);
            for word in known {
                *of_forms.entry((word.form, word.class)).or_insert(0) += 1;
                of_classes[word.class] += 1;
            }
            if of_classes.iter().filter(|&&count| count > 0).count() > 1 && !asked.is_empty() {
                items.extend(asked.into_iter().map(|word| (probed.len(), word)));
                let examples = of_forms
                    .into_iter()
                    .map(|((row, class), count)| Example { row, class, count })
                    .collect();
                probed.push(Probed { name, classes, examples, majority: commonest(&of_classes) });
            }
        }
        Self { forms, counts, probed, items }
    }

    /// The part, and then its words that the model knows or not, and that the probe saw or not.
    fn broken_down(&self, part: Part, outcomes: &[Outcome]) -> Vec<Part> {
        let is_seen = |item: usize| {
            let (attribute, word) = self.items[item];
            self.probed[attribute]
                .examples
                .binary_search_by_key(&word.form, |example| example.row)
                .is_ok()
        };
        let (known, unknown): (Vec<_>, Vec<_>) =
            part.items.iter().partition(|&&item| outcomes[item].rarest.is_some());
        let (seen, unseen): (Vec<_>, Vec<_>) = part.items.iter().partition(|&&item| is_seen(item));
        let kinds = [("known", known), ("unknown", unknown), ("seen", seen), ("unseen", unseen)];
        let kinds = kinds.map(|(kind, items)| Part::new(format!("{}:{kind}", part.name), items));
        [part].into_iter().chain(kinds).collect()
    }
}

impl Task for Tagging {
    fn units(&self) -> Units {
        let mut units = Units::default();
        let n_sentences = self.items.iter().map(|(_, word)| word.sentence + 1).max().unwrap_or(0);
        let sentences: Vec<u32> =
            (0..n_sentences).map(|sentence| units.numbered(sentence)).collect();
        self.items.iter().for_each(|(_, word)| units.add_item(sentences[word.sentence]));
        units
    }

    fn answer(&self, space: &Space) -> Result<Vec<Outcome>> {
        let look_up = |form| (space.unit(self.forms.get(form)), space.rank(self.forms.get(form)));
        let (units, ranks): (Vec<_>, Vec<_>) =
            (0..self.forms.len()).into_par_iter().map(look_up).unzip();
        let features = Features::new(
            space.set,
            space.table_of(units.iter().map(Option::as_deref))?,
            &self.counts,
        )?;
        let classify =
            |probed: &Probed| features.classify(&probed.examples, space.settings.probe_c);
        let classes: Vec<Vec<usize>> =
            self.probed.par_iter().map(classify).collect::<Result<_>>()?;
        let outcome = |&(attribute, word): &(usize, Tagged)| {
            let class = classes[attribute][word.form];
            Outcome {
                value: Some(f32::from(class == word.class)),
                rarest: ranks[word.form],
                in_vocab: ranks[word.form].is_some(),
                predicted: Some(self.probed[attribute].classes.get(class).into()),
            }
        };
        Ok(self.items.iter().map(outcome).collect())
    }

    fn miss(&self) -> f32 {
        0.0
    }

    fn metrics(&self, _: &Settings) -> Vec<Metric> {
        vec![
            Metric::new("accuracy"),
            Metric::new(BASELINE),
            Metric::over_sections("macro_accuracy"),
        ]
    }

    fn measurer(&self, items: &[Answered], _: &Settings) -> Measurer {
        metrics::means(items, |answered| {
            let (attribute, word) = self.items[answered.item];
            (
                attribute,
                [
                    f64::from(answered.value),
                    f64::from(word.class == self.probed[attribute].majority),
                ],
            )
        })
    }

    fn parts(&self, outcomes: &[Outcome]) -> Vec<Part> {
        let items_of = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.items.len())
                .filter(|&item| test(&self.probed[self.items[item].0].name))
                .collect()
        };
        let mut parts = self.broken_down(
            Part::new(PART_OF_SPEECH, items_of(&|name| name == PART_OF_SPEECH)),
            outcomes,
        );
        let features = Part::new(FEATURES, items_of(&|name| name != PART_OF_SPEECH)).pooling();
        parts.extend(self.broken_down(features, outcomes));
        for Probed { name, .. } in self.probed.iter().filter(|probed| probed.name != PART_OF_SPEECH)
        {
            let feature = Part::new(free_name(name, &parts), items_of(&|other| other == name));
            parts.extend(self.broken_down(feature, outcomes));
        }
        [parts, frequency_parts(outcomes)].concat()
    }

    fn describe(&self, item: usize, outcome: &Outcome) -> Description {
        let (attribute, word) = self.items[item];
        Description {
            section: self.probed[attribute].name.clone(),
            asked: self.forms.get(word.form).to_string(),
            expected: self.probed[attribute].classes.get(word.class).to_string(),
            predicted: text_of(outcome.predicted.as_ref()),
            rank: None,
        }
    }
}
