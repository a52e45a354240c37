//! The files in `targets/`.

use std::sync::Arc;

use serde::Deserialize;

use super::triple::is_of_amd_gpu;
use crate::isa::{canonical_name, generation};
use crate::support::error::FileError;
use crate::support::folder::{Folder, TextFile};
use crate::support::yaml::Spanned;

const FORMAT_VERSION: u32 = 1;

/// Something that a chip has. Rules are written over these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::EnumString, strum::VariantNames)]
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

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub name: String,
    pub aliases: Vec<String>,
    pub mcpu: String,
    pub triple: String,
    /// Part of the matrix when no `--target` is given.
    pub default: bool,
    pub facts: Vec<Fact>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTarget {
    #[serde(rename = "version")]
    _version: u32,
    name: Spanned<String>,
    #[serde(default)]
    aliases: Vec<Spanned<String>>,
    mcpu: String,
    triple: Spanned<String>,
    #[serde(default)]
    default: bool,
    facts: Vec<Fact>,
}

impl Target {
    /// A chip that has no file, for work that needs no facts.
    pub fn without_facts(mcpu: &str) -> Self {
        Self {
            name: mcpu.to_owned(),
            aliases: Vec::new(),
            mcpu: mcpu.to_owned(),
            triple: "amdgcn".to_owned(),
            default: false,
            facts: Vec::new(),
        }
    }

    /// `earlier` are the targets whose names it must not take.
    fn parse(file: &TextFile, earlier: &[Arc<Self>]) -> Result<Self, FileError> {
        let WrittenTarget { name, aliases, mcpu, triple, default, facts, .. } =
            file.parse_yaml(FORMAT_VERSION)?;
        for written in std::iter::once(&name).chain(&aliases) {
            let name = &written.value;
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
            if name.is_empty() || !name.chars().all(is_plain) {
                let message = "a name may hold only letters, digits, `-` and `_`";
                return Err(file.error_at(written, message));
            }
            if let Some(other) = earlier.iter().find(|other| other.is_called(name)) {
                let message = format!("`{name}` already names the target {}", other.name);
                return Err(file.error_at(written, message));
            }
        }
        if !is_of_amd_gpu(&triple.value) {
            return Err(file.error_at(&triple, "expected a triple for AMD GPUs, such as `amdgcn`"));
        }
        let aliases = aliases.into_iter().map(|alias| alias.value).collect();
        Ok(Self { name: name.value, aliases, mcpu, triple: triple.value, default, facts })
    }

    fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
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
            targets.push(Arc::new(Target::parse(&file, &targets)?));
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

    /// By name, alias, `-mcpu`, or the number that a triple has for that.
    pub fn find(&self, name: &str) -> Option<&Arc<Target>> {
        let named = self.0.iter().find(|target| target.is_called(name));
        let is_its =
            |target: &&Arc<Target>| [&target.mcpu, canonical_name(&target.mcpu)].contains(&name);
        named.or_else(|| self.0.iter().find(is_its))
    }

    /// The target of this name or, for a chip that has no file, one without facts.
    pub fn find_or_bare(&self, name: &str) -> Arc<Target> {
        self.find(name).cloned().unwrap_or_else(|| Arc::new(Target::without_facts(name)))
    }

    pub fn mcpu_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.find(name).map_or(name, |target| &target.mcpu)
    }

    /// The name that results use for a chip.
    pub fn name_of<'a>(&'a self, mcpu: &'a str) -> &'a str {
        self.find(mcpu).map_or(mcpu, |target| &target.name)
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantNames;

    use super::*;
    use crate::isa::{Chip, Feature};
    use crate::support::data;

    fn feature_of(fact: Fact) -> Feature {
        match fact {
            Fact::MadF32 => Feature::MadF32,
            Fact::FullRateFmaF32 => Feature::FullRateFmaF32,
            Fact::FmacF32 => Feature::FmacF32,
            Fact::F16Math => Feature::F16Math,
            Fact::MadF16 => Feature::MadF16,
            Fact::PackedF16 => Feature::PackedF16,
            Fact::PackedF32 => Feature::PackedF32,
            Fact::MadMix => Feature::MadMix,
            Fact::FmaMix => Feature::FmaMix,
        }
    }

    #[test]
    fn each_built_in_target_states_just_the_facts_of_its_chip() {
        let targets = Targets::load(&data::TARGETS.folder()).unwrap();
        for target in targets.all() {
            let chip = Chip::named(&target.mcpu).unwrap();
            for fact in Fact::VARIANTS.iter().map(|name| name.parse().unwrap()) {
                let is_stated = target.facts.contains(&fact);
                assert_eq!(is_stated, chip.has(feature_of(fact)), "{fact:?} of {}", target.name);
            }
        }
    }
}
