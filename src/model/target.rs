//! The files in `targets/`.

use std::sync::Arc;

use serde::Deserialize;

use super::triple::is_of_amd_gpu;
use crate::isa::{Chip, Feature, canonical_name, generation};
use crate::support::error::FileError;
use crate::support::folder::{Folder, TextFile};
use crate::support::yaml::Spanned;

const FORMAT_VERSION: u32 = 1;

/// Something that a chip has. Rules are written over these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[derive(strum::EnumString, strum::VariantNames, strum::VariantArray)]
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
    Mfma,
    MfmaFp8,
    Wmma,
    WmmaFp8,
    WmmaF32,
}

impl Fact {
    fn feature(self) -> Feature {
        match self {
            Self::MadF32 => Feature::MadF32,
            Self::FullRateFmaF32 => Feature::FullRateFmaF32,
            Self::FmacF32 => Feature::FmacF32,
            Self::F16Math => Feature::F16Math,
            Self::MadF16 => Feature::MadF16,
            Self::PackedF16 => Feature::PackedF16,
            Self::PackedF32 => Feature::PackedF32,
            Self::MadMix => Feature::MadMix,
            Self::FmaMix => Feature::FmaMix,
            Self::Mfma => Feature::Mfma,
            Self::MfmaFp8 => Feature::MfmaFp8,
            Self::Wmma => Feature::Wmma,
            Self::WmmaFp8 => Feature::WmmaFp8,
            Self::WmmaF32 => Feature::WmmaF32,
        }
    }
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
    pub has_file: bool,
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
    /// A chip that has no file. Its facts are those of its features.
    pub fn of_chip(mcpu: &str) -> Self {
        let chip = Chip::named(mcpu);
        let is_true = |fact: &Fact| chip.is_some_and(|chip| chip.has(fact.feature()));
        Self {
            name: mcpu.to_owned(),
            aliases: Vec::new(),
            mcpu: mcpu.to_owned(),
            triple: "amdgcn".to_owned(),
            default: false,
            facts: <Fact as strum::VariantArray>::VARIANTS
                .iter()
                .copied()
                .filter(is_true)
                .collect(),
            has_file: false,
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
        let (name, triple) = (name.value, triple.value);
        Ok(Self { name, aliases, mcpu, triple, default, facts, has_file: true })
    }

    pub fn has_facts(&self) -> bool {
        self.has_file || Chip::named(&self.mcpu).is_some()
    }

    /// Whether what is known of `other` holds for it: it is that target, or it has no file of its
    /// own, and the same instructions and features.
    pub fn takes_after(&self, other: &Self) -> bool {
        self.name == other.name
            || (!self.has_file
                && Chip::named(&self.mcpu).is_some_and(|it| Some(it) == Chip::named(&other.mcpu)))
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

    /// The target of this name, or else the chip of this name.
    pub fn find_or_bare(&self, name: &str) -> Arc<Target> {
        self.find(name).cloned().unwrap_or_else(|| Arc::new(Target::of_chip(name)))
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
    use super::*;
    use crate::support::data;

    #[test]
    fn each_built_in_target_states_just_the_facts_of_its_chip() {
        let targets = Targets::load(&data::TARGETS.folder()).unwrap();
        for target in targets.all() {
            assert!(Chip::named(&target.mcpu).is_some(), "{}", target.name);
            let (stated, real) = (&target.facts, Target::of_chip(&target.mcpu).facts);
            let is_same = stated.len() == real.len() && real.iter().all(|it| stated.contains(it));
            assert!(is_same, "{} has {real:?}", target.name);
        }
    }
}
