//! The types of config values, and the check that each value passes once.

use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error, Visitor, value};
use toml::Value;

#[derive(Clone, Debug)]
pub enum Kind {
    Flag,
    Whole(i64, i64),
    Number(f64, f64),
    Choice(&'static [&'static str]),
    Text,
    /// Relative to the file that names it. Empty for none.
    Path,
    /// The same, for a MODEL.
    Model,
    /// A catalogue name, or else a path.
    Data,
    /// A lone value counts as a list of one.
    List(Box<Kind>),
}

impl Kind {
    pub fn within(self, least: f64, most: f64) -> Self {
        match self {
            Self::Whole(..) => Self::Whole(least as i64, most as i64),
            Self::Number(..) => Self::Number(least, most),
            Self::List(item) => Self::List(Box::new(item.within(least, most))),
            other => panic!("{other:?} has no range"),
        }
    }

    /// The kind of a list's items, or else this one.
    pub fn item(&self) -> &Self {
        if let Self::List(item) = self { item } else { self }
    }

    /// Whether values name files, whose content counts in place of their names.
    pub fn names_data(&self) -> bool {
        matches!(self.item(), Self::Path | Self::Model | Self::Data)
    }

    pub fn variants_of<T: DeserializeOwned>() -> Vec<T> {
        let variant =
            |&name: &&str| T::deserialize(Value::from(name)).expect("serde gave the name");
        Self::names_of::<T>().iter().map(variant).collect()
    }

    /// The names of an enum's variants, as serde knows them.
    pub fn names_of<'de, T: Deserialize<'de>>() -> &'static [&'static str] {
        let mut names: &[&str] = &[];
        let _ = T::deserialize(VariantNames(&mut names));
        names
    }

    pub fn choice_of<'de, T: Deserialize<'de>>() -> Self {
        Self::Choice(Self::names_of::<T>())
    }

    /// The value in its one canonical form, if it is of this kind.
    pub fn accept(&self, value: &Value) -> Option<Value> {
        let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
        match self {
            Self::Flag => value.as_bool().map(Value::from),
            Self::Whole(min, max) => {
                let written_as_float =
                    || number.filter(|n| n.fract() == 0.0 && n.abs() < 1e15).map(|n| n as i64);
                value
                    .as_integer()
                    .or_else(written_as_float)
                    .filter(|n| (min..=max).contains(&n))
                    .map(Value::from)
            }
            Self::Number(min, max) => number.filter(|n| (min..=max).contains(&n)).map(Value::from),
            Self::Choice(names) => names
                .iter()
                .find(|name| value.as_str().is_some_and(|text| name.eq_ignore_ascii_case(text)))
                .map(|&name| name.into()),
            Self::Text | Self::Path | Self::Model => value.is_str().then(|| value.clone()),
            Self::Data => value.as_str().filter(|text| !text.is_empty()).map(Value::from),
            Self::List(item) => {
                let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                items
                    .iter()
                    .map(|value| item.accept(value))
                    .collect::<Option<_>>()
                    .map(Value::Array)
            }
        }
    }

    pub fn is_textual(&self) -> bool {
        self.names_data() || matches!(self.item(), Self::Text)
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Flag => "true or false".into(),
            Self::Whole(min, i64::MAX) => format!("a whole number from {min}"),
            Self::Whole(min, max) => format!("a whole number from {min} to {max}"),
            Self::Number(min, max) => format!("a number from {min} to {max}"),
            Self::Choice(names) => format!("one of \"{}\"", names.join("\", \"")),
            Self::Text => "text".into(),
            Self::Path | Self::Model => "a path".into(),
            Self::Data => "a name or a path".into(),
            Self::List(item) => format!("a list, each {}", item.describe()),
        }
    }
}

struct VariantNames<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for VariantNames<'_> {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(Error::custom("only the names are wanted"))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = names;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
