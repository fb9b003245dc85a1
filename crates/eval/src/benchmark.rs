//! What a benchmark asks, whatever file it came from.

use embed_core::random::Key;

#[derive(Clone, Debug)]
pub struct Benchmark {
    pub name: String,
    pub task: Task,
    /// Titles, headers and comments that were passed over, as `file:line: text`.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    Analogy(Analogies),
    Similarity(Vec<RatedPair>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct RatedPair {
    pub words: [String; 2],
    pub rating: f64,
}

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

impl WordPair {
    /// The same for a pair and its reverse.
    pub(crate) fn identity(&self) -> [&str; 2] {
        unordered(&self.word, &self.answers[0])
    }
}

fn unordered<'a>(a: &'a str, b: &'a str) -> [&'a str; 2] {
    [a.min(b), a.max(b)]
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Half {
    Dev,
    Test,
}

impl Benchmark {
    /// The number of questions or rated pairs.
    pub fn n_items(&self) -> usize {
        match &self.task {
            Task::Analogy(analogies) => analogies.questions.len(),
            Task::Similarity(pairs) => pairs.len(),
        }
    }

    /// The metric that sums the benchmark up.
    pub fn main_metric(&self) -> &'static str {
        match self.task {
            Task::Analogy(_) => "accuracy",
            Task::Similarity(_) => "spearman",
        }
    }

    /// The half of each item. No word pair is in both, so a question that joins a dev pair with a
    /// test pair is in neither.
    pub fn halves(&self, seed: u64) -> Vec<Option<Half>> {
        let half = |[a, b]: [&str; 2]| {
            let key =
                Key::new(seed, "split").with_bytes(a.as_bytes()).at(0).with_bytes(b.as_bytes());
            if key.bits() & 1 == 0 { Half::Dev } else { Half::Test }
        };
        match &self.task {
            Task::Similarity(pairs) => pairs
                .iter()
                .map(|pair| Some(half(unordered(&pair.words[0], &pair.words[1]))))
                .collect(),
            Task::Analogy(Analogies { pairs, questions, .. }) => {
                let halves: Vec<Half> = pairs.iter().map(|pair| half(pair.identity())).collect();
                questions
                    .iter()
                    .map(|&[example, asked]| {
                        Some(halves[asked]).filter(|&half| half == halves[example])
                    })
                    .collect()
            }
        }
    }
}
