//! "a is to a* as b is to what?" An item's value is the rank of its best right answer.

use embed_core::{Spellings, Words};

use super::{rarest, text_of};
use crate::score::{free_name, frequency_parts};
use crate::search::{Candidates, Query};
use crate::{
    Answered, Description, Measurer, Metric, Outcome, Part, Result, Settings, Space, Task, Units,
    metrics,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analogies {
    pub sections: Vec<Section>,
    pub pairs: Vec<WordPair>,
    /// Indices into `pairs`: the example, and the pair whose answer is asked for.
    pub questions: Vec<[usize; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// Empty in a file without sections.
    pub name: String,
    pub group: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WordPair {
    pub section: usize,
    pub word: String,
    /// Any of these is right. As an example, the pair uses the first.
    pub answers: Vec<String>,
}

/// The candidates that spell some words.
#[derive(Default)]
struct Spelled {
    /// Those that stand for the words.
    own: Vec<usize>,
    /// Those, and their variants in another case.
    all: Vec<usize>,
}

impl Spelled {
    fn new(words: &[String], candidates: &Spellings, limit: usize) -> Self {
        let own: Vec<usize> =
            words.iter().filter_map(|word| candidates.find(word.as_bytes(), limit).id()).collect();
        let variants = own.iter().flat_map(|&id| candidates.variants_of(id));
        Self { all: variants.filter(|&id| id < limit).collect(), own }
    }
}

/// What a model makes of a word pair.
struct PreparedPair {
    /// The word and its first answer, as terms of the search.
    terms: [usize; 2],
    word: Spelled,
    answers: Spelled,
    can_be_asked: bool,
    /// Frequency ranks of the word, its first answer and its most frequent answer.
    ranks: [Option<usize>; 3],
}

fn query(example: &PreparedPair, asked: &PreparedPair) -> Option<Query> {
    let given = [&example.word, &example.answers, &asked.word];
    // An answer may differ from a given word in case alone, as Essen does from essen.
    let is_other_word = |id: &usize| {
        asked.answers.own.contains(id) && given.iter().all(|word| !word.own.contains(id))
    };
    let variants = given.iter().flat_map(|word| &word.all).copied();
    asked.can_be_asked.then(|| Query {
        terms: [example.terms[0], example.terms[1], asked.terms[0]],
        excluded: variants.filter(|id| !is_other_word(id)).collect(),
        answers: asked.answers.all.clone(),
    })
}

impl Analogies {
    fn section_of(&self, item: usize) -> usize {
        self.pairs[self.questions[item][0]].section
    }

    /// A question is answered if a, a* and b have vectors and a right answer is a candidate.
    fn solve(
        &self,
        space: &Space,
        names: &Spellings,
        candidates: Candidates,
    ) -> Result<Vec<Outcome>> {
        let settings = space.settings;
        let limit = if settings.candidates.is_some() { usize::MAX } else { settings.top_words };
        let mut words = Words::default();
        let prepare = |pair: &WordPair| {
            let rank = |word: &String| {
                space.spellings.find(word.as_bytes(), limit).id().or(space.rank(word.as_bytes()))
            };
            let needed =
                if settings.needs_first_answer { &pair.answers[..1] } else { &pair.answers };
            PreparedPair {
                terms: [&pair.word, &pair.answers[0]].map(|word| words.insert(word.as_bytes())),
                word: Spelled::new(std::slice::from_ref(&pair.word), names, limit),
                answers: Spelled::new(&pair.answers, names, limit),
                can_be_asked: needed
                    .iter()
                    .any(|word| names.find(word.as_bytes(), limit).id().is_some()),
                ranks: [
                    rank(&pair.word),
                    rank(&pair.answers[0]),
                    needed.iter().filter_map(rank).min(),
                ],
            }
        };
        let pairs: Vec<PreparedPair> = self.pairs.iter().map(prepare).collect();
        let questions =
            || self.questions.iter().map(|&[example, asked]| (&pairs[example], &pairs[asked]));

        let terms: Vec<_> = words.iter().map(|word| space.unit_within(word, limit)).collect();
        let queries = questions().map(|(example, asked)| query(example, asked));
        let found = candidates.search(&terms, queries, space.analogy_formula(), 1)?;
        let outcomes = found.into_iter().zip(questions()).map(|(found, (example, asked))| {
            let rarest =
                rarest(&[example.ranks[0], example.ranks[1], asked.ranks[0], asked.ranks[2]]);
            Outcome {
                value: found
                    .as_ref()
                    .map(|found| found.rank().map_or(self.miss(), |rank| rank as f32)),
                rarest,
                in_vocab: rarest.is_some_and(|rank| rank < limit),
                predicted: found
                    .and_then(|found| Some(names.words().get(found.top.first()?.0).into())),
            }
        });
        Ok(outcomes.collect())
    }
}

impl Task for Analogies {
    fn units(&self) -> Units {
        let mut units = Units::default();
        let of_pairs: Vec<u32> = self
            .pairs
            .iter()
            .map(|pair| units.of_pair(pair.section, [&pair.word, &pair.answers[0]]))
            .collect();
        self.questions
            .iter()
            .for_each(|pairs| units.add_item_of_two(pairs.map(|pair| of_pairs[pair])));
        units
    }

    fn answer(&self, space: &Space) -> Result<Vec<Outcome>> {
        match space.listed_candidates()? {
            None => self.solve(space, &space.spellings, space.leading(space.settings.top_words)),
            Some((words, units)) => {
                let names =
                    Spellings::new(&words, space.spellings.rules(), space.settings.fold_case);
                self.solve(space, &names, Candidates::all(space.set, &units))
            }
        }
    }

    fn miss(&self) -> f32 {
        f32::INFINITY
    }

    fn metrics(&self, settings: &Settings) -> Vec<Metric> {
        vec![
            Metric::new("accuracy"),
            Metric::new(format!("top{}_accuracy", settings.top_k)),
            Metric::new("mrr"),
            Metric::over_sections("macro_accuracy"),
        ]
    }

    fn measurer(&self, items: &[Answered], settings: &Settings) -> Measurer {
        metrics::means(items, |answered| {
            let rank = f64::from(answered.value);
            let credits =
                [f64::from(rank <= 1.0), f64::from(rank <= settings.top_k as f64), rank.recip()];
            (self.section_of(answered.item), credits)
        })
    }

    fn parts(&self, outcomes: &[Outcome]) -> Vec<Part> {
        let mut by_section = vec![Vec::new(); self.sections.len()];
        (0..self.questions.len()).for_each(|item| by_section[self.section_of(item)].push(item));
        let sections = || self.sections.iter().zip(&by_section);

        let (mut parts, mut groups) = (Vec::new(), Vec::new());
        for group in self.sections.iter().filter_map(|section| section.group.as_ref()) {
            if !groups.contains(&group) {
                groups.push(group);
                let members =
                    sections().filter(|(section, _)| section.group.as_ref() == Some(group));
                let items = members.flat_map(|(_, items)| items).copied();
                parts.push(Part::new(free_name(group, &parts), items).pooling());
            }
        }
        for (section, items) in sections().filter(|(section, _)| !section.name.is_empty()) {
            parts.push(Part::new(free_name(&section.name, &parts), items.iter().copied()));
        }
        [parts, frequency_parts(outcomes)].concat()
    }

    fn describe(&self, item: usize, outcome: &Outcome) -> Description {
        let [example, asked] = self.questions[item].map(|pair| &self.pairs[pair]);
        Description {
            section: self.sections[asked.section].name.clone(),
            asked: format!("{} {} {}", example.word, example.answers[0], asked.word),
            expected: asked.answers.join("/"),
            predicted: text_of(outcome.predicted.as_ref()),
            rank: outcome.value.filter(|rank| rank.is_finite()),
        }
    }

    fn ranks_words(&self) -> bool {
        true
    }
}
