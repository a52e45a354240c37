//! YAML configuration, with a line number on every error.
//!
//! A value that is checked after parsing is read as [`Spanned`], which remembers where it stood.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};
pub(crate) use serde_saphyr::Spanned;
use serde_saphyr::{Location, MessageFormatter, UserMessageFormatter};

use super::error::FileError;
use super::folder::TextFile;
use super::text::line_number;

impl TextFile {
    /// Parses a document whose `version` is at most `newest_version`.
    pub fn parse_yaml<T: DeserializeOwned>(&self, newest_version: u32) -> Result<T, FileError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Spanned<u32>,
        }
        // A newer file is refused for its version, not for whichever new key comes first.
        let Versioned { version } = self.deserialize()?;
        if !(1..=newest_version).contains(&version.value) {
            return Err(self.error_at(&version, unknown_version(version.value, newest_version)));
        }
        self.deserialize()
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        // Functions and rules may well be called `y`, `no` or `null`.
        let options = serde_saphyr::options! {
            strict_booleans: true,
            null_as_string: true,
            with_snippet: false,
        };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|error| {
            let mut message = UserMessageFormatter.format_message(&error).into_owned();
            if let Some(offset) = self.text.find('\u{a0}') {
                let line = line_number(self.text.as_bytes(), offset);
                message.push_str(&format!(" (line {line} has a no-break space)"));
            }
            self.error_in(error.location(), message)
        })
    }

    pub fn error_at<T>(&self, node: &Spanned<T>, message: impl fmt::Display) -> FileError {
        self.error_in(Some(node.referenced), message)
    }

    fn error_in(&self, location: Option<Location>, message: impl fmt::Display) -> FileError {
        let line = location.map_or(1, |location| location.line().max(1));
        FileError::at(&self.path, line as usize, message)
    }
}

pub(crate) fn unknown_version(version: u32, newest: u32) -> String {
    format!("format version {version} is unknown; this gfxcheck reads up to {newest}")
}

/// A list of strings, or one string that stands for a list of one.
#[derive(Debug, Deserialize)]
#[serde(from = "Spanned<OneOrMany>")]
pub(crate) struct Lines(pub Spanned<Vec<Spanned<String>>>);

impl Lines {
    pub fn items(&self) -> &[Spanned<String>] {
        &self.0.value
    }
}

enum OneOrMany {
    One(String),
    Many(Vec<Spanned<String>>),
}

impl From<Spanned<OneOrMany>> for Lines {
    fn from(Spanned { value, referenced, defined }: Spanned<OneOrMany>) -> Self {
        let items = match value {
            OneOrMany::One(line) => vec![Spanned::new(line, referenced, defined)],
            OneOrMany::Many(lines) => lines,
        };
        Self(Spanned::new(items, referenced, defined))
    }
}

/// Not `#[serde(untagged)]`, which would lose the places of the items.
impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrManyVisitor)
    }
}

struct OneOrManyVisitor;

impl<'de> Visitor<'de> for OneOrManyVisitor {
    type Value = OneOrMany;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<OneOrMany, E> {
        Ok(OneOrMany::One(line.to_owned()))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<OneOrMany, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<OneOrMany, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<OneOrMany, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<OneOrMany, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(OneOrMany::Many)
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::*;

    #[derive(Deserialize)]
    struct Document {
        rules: IndexMap<String, Lines>,
    }

    fn file(text: &str) -> TextFile {
        TextFile { path: "t.yaml".into(), text: text.to_owned() }
    }

    #[test]
    fn each_item_knows_its_line() {
        let file = file("version: 1\nrules:\n  y: no\n  b:\n    - one\n    - null\n");
        let Document { rules } = file.parse_yaml(1).unwrap();
        let items = rules.values().flat_map(Lines::items);
        let errors: Vec<_> =
            items.map(|item| file.error_at(item, &item.value).to_string()).collect();
        assert_eq!(
            errors,
            ["t.yaml:3: error: no", "t.yaml:5: error: one", "t.yaml:6: error: null"]
        );
    }

    #[test]
    fn a_key_without_a_value_is_an_empty_collection() {
        let Document { rules } = file("version: 1\nrules:\n").parse_yaml(1).unwrap();
        assert!(rules.is_empty());
    }

    #[test]
    fn a_repeated_key_and_a_newer_version_are_refused() {
        for (text, line) in
            [("version: 1\nrules:\n  a: x\n  a: y\n", 4), ("new: 1\nversion: 2\n", 2)]
        {
            assert_eq!(file(text).parse_yaml::<Document>(1).err().unwrap().line, Some(line));
        }
    }
}
