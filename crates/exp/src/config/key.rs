//! How a section of keys is declared, and what is known of each key.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Value;

use super::kind::Kind;
use super::{Keys, Setting};
use crate::Error;

/// What has to be done again when a key changes.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Text,
    Training,
    Evaluation,
    /// Holds for a whole run, and cannot be swept.
    Run,
}

/// The uses of a finished model, each of which reads all the keys of those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Vectors,
    Neighbours,
    Analogies,
    Benchmarks,
    Study,
}

pub struct Key {
    pub name: String,
    pub kind: Kind,
    pub default: Value,
    pub help: String,
    pub stage: Stage,
    pub reach: Reach,
    /// False where other settings leave this key nothing to change.
    pub applies: fn(&Keys) -> bool,
    /// Unless it is set, `train.init` gives its value.
    pub is_inherited: bool,
}

impl Key {
    pub fn new<T: KeyType>(name: &str, stage: Stage, default: T, help: &[&str]) -> Self {
        let default = Value::try_from(default).ok().and_then(|value| T::kind().accept(&value));
        Self {
            name: name.to_owned(),
            kind: T::kind(),
            default: default.expect("a default is of its key's kind"),
            help: help.concat().trim().to_owned(),
            stage,
            reach: Reach::Study,
            applies: |_| true,
            is_inherited: false,
        }
    }

    pub fn within(self, least: f64, most: f64) -> Self {
        Self { kind: self.kind.within(least, most), ..self }
    }

    pub fn at_least(self, least: f64) -> Self {
        self.within(least, f64::INFINITY)
    }

    pub fn when(self, applies: fn(&Keys) -> bool) -> Self {
        Self { applies, ..self }
    }

    pub fn reach(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    pub fn inherited(self) -> Self {
        Self { is_inherited: true, ..self }
    }
}

/// A type that a key can have.
pub trait KeyType: Serialize + DeserializeOwned {
    fn kind() -> Kind;
}

/// A file, relative to the config that names it; empty for none. Its content is what counts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FileName(String);

/// The same for a MODEL.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ModelName(String);

/// The same for a name of the catalogue, or else a file or folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct DataName(pub String);

macro_rules! key_types {
    ($($kind:expr => $($type:ty),+;)*) => {$($(
        impl KeyType for $type {
            fn kind() -> Kind {
                $kind
            }
        }
    )+)*};
}
pub(super) use key_types;

key_types! {
    Kind::Flag => bool;
    Kind::Whole(0, i64::MAX) => u32, u64, usize;
    Kind::Number(0.0, f64::MAX) => f64;
    Kind::Text => String;
    Kind::Path => FileName;
    Kind::Model => ModelName;
    Kind::Data => DataName;
}

impl<T: KeyType> KeyType for Vec<T> {
    fn kind() -> Kind {
        Kind::List(Box::new(T::kind()))
    }
}

/// A key's value, which it derefs to, and where that came from.
#[derive(Clone)]
pub struct Keyed<T> {
    value: T,
    pub setting: Arc<Setting>,
}

impl<T> Deref for Keyed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: KeyType> Keyed<T> {
    pub fn new(setting: &Arc<Setting>) -> Self {
        let value = T::deserialize(setting.value.clone()).expect("the kind follows from the type");
        Self { value, setting: setting.clone() }
    }

    pub fn name(&self) -> &'static str {
        &self.setting.key().name
    }

    /// Whether a file or an argument gave the value.
    pub fn is_set(&self) -> bool {
        self.setting.is_set()
    }

    /// An error that points at the line of this key.
    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        self.setting.place.error(problem)
    }

    /// `None` where the value is 0 or empty.
    pub fn given(&self) -> Option<T>
    where
        T: Clone + Default + PartialEq,
    {
        Some(self.value.clone()).filter(|value| *value != T::default())
    }

    /// The file of a [`FileName`] or a [`ModelName`], unless it is empty.
    pub fn path(&self) -> Option<PathBuf> {
        self.setting.data_names().next().map(|name| self.setting.place.folder.join(name))
    }
}

/// Declares a section as a struct. Each field is a key: its doc comment is the help, and after its
/// default come any calls of [`Key`]'s methods.
macro_rules! section {
    ($section:ident {$(
        $(#[doc = $help:literal])+
        $field:ident: $type:ty = $default:expr $(, $method:ident($($argument:expr),*))*;
    )*}) => {
        #[derive(Clone)]
        pub struct $section {
            $($(#[doc = $help])+ pub $field: Keyed<$type>,)*
        }

        impl $section {
            pub(super) fn keys(prefix: &str, stage: Stage) -> Vec<Key> {
                vec![$(
                    Key::new::<$type>(&[prefix, stringify!($field)].concat(), stage, $default, &[$($help),+])
                        $(.$method($($argument as _),*))*
                ),*]
            }

            /// Takes a setting for each of [`Self::keys`], in their order.
            pub(super) fn read(settings: &mut std::slice::Iter<Arc<Setting>>) -> Self {
                Self { $($field: Keyed::new(settings.next().expect("each key has a setting"))),* }
            }
        }
    };
}
pub(super) use section;
