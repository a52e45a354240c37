//! YAML configuration, with a line number on every error.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess,
    Visitor,
};

use super::data::TextFile;
use super::error::FileError;

/// The way from the top of a document to one of its nodes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Index(usize),
}

impl Place {
    pub fn top(key: &str) -> Self {
        Self::default().key(key)
    }

    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Step::Key(key.to_owned())]].concat())
    }

    pub fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[Step::Index(index)]].concat())
    }
}

impl TextFile {
    /// Parses a document whose `version` is at most `newest_version`.
    pub fn parse_yaml<T: DeserializeOwned>(&self, newest_version: u32) -> Result<T, FileError> {
        #[derive(Deserialize)]
        #[serde(expecting = "a mapping with a `version` key")]
        struct Versioned {
            version: u32,
        }
        // A newer file is refused for its version, not for whichever new key comes first.
        self.deserialize::<IgnoredAny>()?;
        let Versioned { version } = self.deserialize()?;
        if !(1..=newest_version).contains(&version) {
            let message = format!(
                "format version {version} is unknown; this gfxcheck reads up to {newest_version}"
            );
            return Err(self.error_at(&Place::top("version"), message));
        }
        self.deserialize()
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        serde_yaml::from_str(&self.text).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            let hint = match self.text.find('\u{a0}') {
                Some(offset) => format!(
                    " (line {} has a no-break space)",
                    crate::support::text::line_number(self.text.as_bytes(), offset)
                ),
                None => String::new(),
            };
            FileError::at(&self.path, line, format!("{error}{hint}"))
        })
    }

    pub fn error_at(&self, place: &Place, message: impl fmt::Display) -> FileError {
        // The parser tells positions only in errors, so parse again and fail on that very node.
        let failure =
            FailAt(&place.0).deserialize(serde_yaml::Deserializer::from_str(&self.text)).err();
        let line = failure.and_then(|error| error.location()).map_or(1, |location| location.line());
        FileError::at(&self.path, line, message)
    }
}

struct FailAt<'p>(&'p [Step]);

impl<'de> DeserializeSeed<'de> for FailAt<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for FailAt<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a collection")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let [Step::Index(index), rest @ ..] = self.0 {
            for _ in 0..*index {
                items.next_element::<IgnoredAny>()?;
            }
            items.next_element_seed(FailAt(rest))?;
        }
        Err(de::Error::custom("here"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        if let [Step::Key(wanted), rest @ ..] = self.0 {
            while let Some(key) = entries.next_key::<String>()? {
                if key == *wanted {
                    return entries.next_value_seed(FailAt(rest));
                }
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Err(de::Error::custom("here"))
    }
}

/// A mapping in file order that refuses a repeated key.
#[derive(Debug, Default)]
pub(crate) struct Entries<V>(pub Vec<(String, V)>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Entries<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntriesVisitor(PhantomData))
    }
}

struct EntriesVisitor<V>(PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for EntriesVisitor<V> {
    type Value = Entries<V>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries<V>, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key_seed(NewKey(&entries))? {
            entries.push((key, map.next_value()?));
        }
        Ok(Entries(entries))
    }
}

struct NewKey<'e, V>(&'e [(String, V)]);

impl<'de, V> DeserializeSeed<'de> for NewKey<'_, V> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<V> Visitor<'_> for NewKey<'_, V> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<String, E> {
        if self.0.iter().any(|(earlier, _)| earlier == key) {
            return Err(E::custom(format!("`{key}` is defined twice")));
        }
        Ok(key.to_owned())
    }
}

/// A list of strings, or one string that stands for a list of one.
#[derive(Debug, Default)]
pub(crate) struct Lines(pub Vec<String>);

impl<'de> Deserialize<'de> for Lines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LinesVisitor)
    }
}

struct LinesVisitor;

impl<'de> Visitor<'de> for LinesVisitor {
    type Value = Lines;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Lines, E> {
        Ok(Lines(vec![line.to_owned()]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Lines, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Lines)
    }
}
