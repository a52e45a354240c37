//! The files in `targets/`.

use std::sync::Arc;

use serde::Deserialize;

use super::generation;
use crate::support::data::Folder;
use crate::support::error::FileError;
use crate::support::text::static_regex;
use crate::support::yaml::Place;

const FORMAT_VERSION: u32 = 1;

/// Something that a chip has. Rules are written over these.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Fact {
    MadF32,
    FullRateFmaF32,
    FmacF32,
    F16Math,
    MadF16,
    PackedF16,
    PackedF32,
    MadMix,
    FmaMix,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Target {
    #[serde(rename = "version")]
    _version: u32,
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub mcpu: String,
    pub triple: String,
    /// Part of the matrix when no `--target` is given.
    #[serde(default)]
    pub default: bool,
    pub facts: Vec<Fact>,
}

impl Target {
    /// A chip that has no file, for work that needs no facts.
    pub fn without_facts(mcpu: &str) -> Self {
        Self {
            _version: FORMAT_VERSION,
            name: mcpu.to_owned(),
            aliases: Vec::new(),
            mcpu: mcpu.to_owned(),
            triple: "amdgcn".to_owned(),
            default: false,
            facts: Vec::new(),
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }
}

/// All targets, oldest generation first.
pub(crate) struct Targets(Vec<Arc<Target>>);

impl Targets {
    pub fn load(folder: &Folder) -> Result<Self, FileError> {
        let mut targets: Vec<Arc<Target>> = Vec::new();
        for name in
            folder.names()?.iter().filter(|name| name.ends_with(".yaml") || name.ends_with(".yml"))
        {
            let Some(file) = folder.read(name)? else { continue };
            let target: Target = file.parse_yaml(FORMAT_VERSION)?;
            for (index, name) in target.names().enumerate() {
                let place = index
                    .checked_sub(1)
                    .map_or(Place::top("name"), |alias| Place::top("aliases").index(alias));
                if name.is_empty()
                    || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
                {
                    return Err(
                        file.error_at(&place, "a name may hold only letters, digits, `-` and `_`")
                    );
                }
                if let Some(other) =
                    targets.iter().find(|other| other.names().any(|taken| taken == name))
                {
                    return Err(file.error_at(
                        &place,
                        format!("`{name}` already names the target {}", other.name),
                    ));
                }
            }
            if !static_regex!(r"^amd(gcn|gpu[\w.]*)(-|$)").is_match(&target.triple) {
                return Err(file.error_at(
                    &Place::top("triple"),
                    "expected a triple for AMD GPUs, such as `amdgcn`",
                ));
            }
            targets.push(Arc::new(target));
        }
        if targets.is_empty() {
            return Err(FileError::new(
                folder.path(),
                "this folder replaces the built-in targets, but has no .yaml file",
            ));
        }
        targets.sort_by_key(|target| generation(&target.mcpu).unwrap_or(u32::MAX));
        Ok(Self(targets))
    }

    pub fn all(&self) -> &[Arc<Target>] {
        &self.0
    }

    /// By name, alias or `-mcpu`.
    pub fn find(&self, name: &str) -> Option<&Arc<Target>> {
        let named = self.0.iter().find(|target| target.names().any(|known| known == name));
        named.or_else(|| self.0.iter().find(|target| target.mcpu == name))
    }

    pub fn mcpu_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.find(name).map_or(name, |target| &target.mcpu)
    }

    /// The name that results use for a chip.
    pub fn name_of<'a>(&'a self, mcpu: &'a str) -> &'a str {
        self.find(mcpu).map_or(mcpu, |target| &target.name)
    }
}
