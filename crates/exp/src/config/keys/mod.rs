//! Every config key, as a field with its default, its range and its meaning. A new key is a new
//! field here and its use; hashing, sweeps, the schema and `docs/config.md` follow from it.

mod run;
mod scoring;
mod text;
mod training;

use std::sync::{Arc, LazyLock};

use super::key::{
    DataName, FileName, Key, KeyType, Keyed, ModelName, Reach, Stage, key_types, section,
};
use super::kind::Kind;
use super::{Setting, Values};
pub use run::{AxisScale, FigureKind, Items, Width};
pub use training::UnitKind;

macro_rules! sections {
    ($($field:ident $prefix:literal: $section:ty, $stage:ident;)*) => {
        /// One point of a config, read into types.
        #[derive(Clone)]
        pub struct Keys {
            $(pub $field: $section,)*
            /// The same values, for work that treats all keys alike.
            pub values: Values,
        }

        pub static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
            [$(<$section>::keys($prefix, Stage::$stage)),*].into_iter().flatten().collect()
        });

        impl Keys {
            pub fn new(values: Values) -> Self {
                let settings = &mut values.iter();
                Self { $($field: <$section>::read(settings),)* values: values.clone() }
            }
        }
    };
}

// A section's stage says which ids its keys are part of.
sections! {
    top "": run::TopKeys, Run;
    corpus "corpus.": text::CorpusKeys, Text;
    synthetic "synthetic.": text::SyntheticKeys, Text;
    vocab "vocab.": training::VocabKeys, Training;
    model "model.": training::ModelKeys, Training;
    subword "subword.": training::SubwordKeys, Training;
    train "train.": training::TrainKeys, Training;
    locks "locks.": training::LockKeys, Training;
    eval "eval.": scoring::EvalKeys, Evaluation;
    compress "compress.": scoring::CompressKeys, Evaluation;
    output "output.": run::OutputKeys, Run;
    study "study.": run::StudyKeys, Run;
    plot "plot.": run::PlotKeys, Run;
    slurm "slurm.": run::SlurmKeys, Run;
}

// The enums that keys choose from.
key_types! {
    Kind::choice_of::<Self>() =>
        embed_core::Format, embed_core::PhraseScore, embed_core::Tokenizer, embed_core::Boundary, embed_core::Architecture, embed_core::Loss,
        embed_core::CbowHidden, embed_core::CbowGradient, embed_core::Saturation,
        embed_core::Sharing, subword::Precision, UnitKind, embed_core::KeepPlaces, embed_core::Parallel, eval::Method, eval::Oov,
        crate::scoring::Scored, crate::export::Format, FigureKind, AxisScale, Items, Width;
}

impl Keys {
    /// The same keys, with one given a value that follows from the others.
    pub fn with<T: KeyType>(&self, key: &Keyed<T>, value: T) -> Self {
        let mut values = self.values.clone();
        let value = toml::Value::try_from(value).expect("keys hold plain values");
        values.set(&key.setting.with_value(value));
        Self::new(values)
    }

    /// The settings that are not at their defaults, of the keys that `count`.
    pub fn changed(&self, counts: impl Fn(&Key) -> bool) -> impl Iterator<Item = &Arc<Setting>> {
        self.values.iter().filter(move |setting| !setting.is_default() && counts(setting.key()))
    }

    pub fn has_documents(&self) -> bool {
        self.model.architecture.has_documents()
    }
}
