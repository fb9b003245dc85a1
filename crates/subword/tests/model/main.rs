mod documents;
mod files;
mod golden;
mod pretrained;
mod stability;
mod stored;
mod training;
mod units;

use embed_core::random::Key;
use embed_core::{Architecture, Loss};
use subword::{Corpus, Model, ModelSettings, Ngrams, TextSettings, TrainSettings};

/// Lines on one of ten topics, each with Zipf-like words spelled from `alphabet`.
fn text(n_lines: usize, alphabet: &[u8], seed: u64) -> String {
    let mut random = Key::new(seed, "text").stream();
    let spell = |word: usize| {
        (0..7)
            .map(|place| {
                char::from(
                    alphabet[Key::new(word as u64, "spelling").at(place).bits() as usize
                        % alphabet.len()],
                )
            })
            .collect::<String>()
    };
    let mut line = |_| {
        let topic = random.below(10);
        (0..15)
            .map(|_| spell(topic + 10 * (40f64.powf(random.unit()) as usize)) + " ")
            .collect::<String>()
            + "\n"
    };
    (0..n_lines).map(&mut line).collect()
}

const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyz";

fn corpus(text: &str) -> Corpus {
    Corpus::from_text(text, &TextSettings::default()).unwrap()
}

fn small() -> ModelSettings {
    let train = TrainSettings { epochs: 2, subsample: 0.0, ..TrainSettings::default() };
    ModelSettings {
        dim: 17,
        min_count: 1,
        ngrams: Ngrams::new(3, 5, 5000).ok(),
        train,
        ..ModelSettings::default()
    }
}

fn with(settings: &ModelSettings, change: impl FnOnce(&mut ModelSettings)) -> ModelSettings {
    let mut settings = settings.clone();
    change(&mut settings);
    settings
}

/// Each architecture and loss, with and without subwords.
fn variants() -> Vec<ModelSettings> {
    let mut variants = Vec::new();
    for architecture in
        [Architecture::SkipGram, Architecture::Cbow, Architecture::Dbow, Architecture::Dm]
    {
        for loss in [Loss::Ns, Loss::Hs, Loss::Both] {
            let settings = with(&small(), |settings| {
                (settings.train.architecture, settings.train.loss) = (architecture, loss)
            });
            variants.extend([with(&settings, |settings| settings.ngrams = None), settings]);
        }
    }
    variants
}

fn train(text: &str, settings: &ModelSettings) -> Model {
    subword::train(&corpus(text), settings).unwrap()
}

/// The largest difference in any number of a word's vector.
fn gap(models: [&Model; 2], word: impl AsRef<[u8]>) -> f32 {
    let [a, b] = models.map(|model| model.vector(&word).unwrap());
    (a - b).fold(0.0, |most, difference| most.max(difference.abs()))
}
