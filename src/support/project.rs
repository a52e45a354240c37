//! `gfxcheck.yaml` in the working directory: a project's defaults.

use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::error::FileError;
use super::folder::{Folder, TextFile};
use super::yaml::{Lines, Spanned};

pub(crate) const FILE_NAME: &str = "gfxcheck.yaml";
const FORMAT_VERSION: u32 = 1;
pub(crate) const OWN_KEYS: [&str; 2] = ["version", "extend_built_in"];

pub(crate) struct Project {
    pub file: TextFile,
    pub settings: ProjectSettings,
}

#[derive(Default)]
pub(crate) struct ProjectSettings {
    /// Local suites, targets and goldens add to the built-in ones, and do not replace them.
    pub extends_built_in: bool,
    /// Every other key. The command line knows which of them name a flag.
    pub flags: Vec<(Spanned<String>, Lines)>,
}

impl Project {
    /// `None` if there is no such file. It is read once.
    pub fn here() -> Result<Option<&'static Self>, FileError> {
        static PROJECT: LazyLock<Result<Option<Project>, FileError>> = LazyLock::new(|| {
            let Some(file) = Folder::on_disk("").read(FILE_NAME)? else { return Ok(None) };
            Ok(Some(Project { settings: file.parse_yaml(FORMAT_VERSION)?, file }))
        });
        PROJECT.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }
}

/// Not derived, which would lose the places of the keys.
impl<'de> Deserialize<'de> for ProjectSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for ProjectSettings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("keys with values")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(key) = entries.next_key::<Spanned<String>>()? {
            match key.value.as_str() {
                "version" => entries.next_value().map(|IgnoredAny| ())?,
                "extend_built_in" => self.extends_built_in = entries.next_value()?,
                _ => self.flags.push((key, entries.next_value()?)),
            }
        }
        Ok(self)
    }
}
