//! One llc, what it can do, and the tools beside it.

mod discover;
mod features;
mod snapshot;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(crate) use discover::{choose, find_on_path, survey};

use super::cache::FileStamp;
use super::process::{Invocation, PROBE_TIME_LIMIT};
use crate::model::{Cell, Skip, Spelling, ToolchainInfo, Version};
use crate::support::text::{lossy, short_digest, static_regex};

const HOW_TO_INSTALL: &str = "\
Install LLVM, or name an llc with --llc or GFXCHECK_LLC:
  Debian, Ubuntu   apt install llvm-22
  Fedora           dnf install llvm
  conda            conda install -c conda-forge llvm-tools";

#[derive(Debug, thiserror::Error)]
pub(crate) enum ToolchainError {
    #[error(
        "found no llc with the amdgcn target on PATH or in /opt/rocm\n{}{HOW_TO_INSTALL}",
        .0.iter().map(|unusable| format!("  {unusable}\n")).collect::<String>()
    )]
    NoneFound(Vec<ToolchainError>),
    #[error("there is no program {0}\n{HOW_TO_INSTALL}")]
    Missing(PathBuf),
    #[error("{0} is not a working llc: {1}")]
    NotLlc(PathBuf, String),
    #[error("{0} was built without the amdgcn target")]
    NoAmdgcn(PathBuf),
    #[error("{0} was replaced during the run, so its output is refused")]
    Replaced(PathBuf),
}

/// A program that should be beside llc.
#[derive(Debug, thiserror::Error)]
#[error(
    "this needs the {name} of LLVM {major}, beside llc or on PATH as {name}-{major}; \
     on Debian and Ubuntu, apt install {package}-{major}"
)]
pub(crate) struct MissingTool {
    name: &'static str,
    major: u32,
    package: &'static str,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Toolchain {
    pub llc: PathBuf,
    /// From `--llc-arg`. They follow all others, whenever llc compiles.
    #[serde(default)]
    pub llc_arguments: Vec<String>,
    pub version: Version,
    /// Tells builds of one version apart, as far as that is cheap.
    pub build: String,
    pub has_assertions: bool,
    pub is_debug_build: bool,
    pub default_triple: String,
    /// As `llc --version` lists them: `amdgcn`, `x86-64`.
    pub architectures: Vec<String>,
    chips: BTreeSet<String>,
    /// What `-mattr` takes.
    attributes: BTreeSet<String>,
    /// Of the program when it was identified.
    #[serde(skip)]
    stamp: Option<FileStamp>,
}

impl Toolchain {
    async fn identify(llc: &Path) -> Result<Self, ToolchainError> {
        let not_llc = |reason: String| ToolchainError::NotLlc(llc.to_owned(), reason);
        let stamp = FileStamp::of(llc);
        let ask_version = Invocation::new(llc, ["--version"]);
        let ask_chips = Invocation {
            merges_stderr: true,
            ..Invocation::new(llc, ["-mtriple=amdgcn", "-mcpu=help"])
        };
        let (about, help) =
            tokio::join!(ask_version.run(PROBE_TIME_LIMIT), ask_chips.run(PROBE_TIME_LIMIT));
        let about =
            about.into_text("it").map_err(|tool_failure| not_llc(tool_failure.to_string()))?;
        let version = parse_version(&about)
            .ok_or_else(|| not_llc("--version shows no LLVM version".to_owned()))?;
        let architectures: Vec<_> = listed_names(&about).collect();
        if !architectures.iter().any(|name| name == "amdgcn" || name == "amdgpu") {
            return Err(ToolchainError::NoAmdgcn(llc.to_owned()));
        }
        let help = lossy(&help.stdout);
        let (chips, attributes) = help.split_once("Available features").unwrap_or((&help, ""));
        let [chips, attributes] =
            [chips, attributes].map(|it| BTreeSet::from_iter(listed_names(it)));
        if chips.is_empty() {
            return Err(not_llc("-mcpu=help lists no chips".to_owned()));
        }
        let size = llc.metadata().map(|file| file.len()).unwrap_or_default();
        let on_any_machine: String =
            about.lines().filter(|line| !line.contains("Host CPU")).collect();
        let build = short_digest(format!("{size} {on_any_machine} {help}"));
        let default_triple =
            about.lines().find_map(|line| line.trim().strip_prefix("Default target: "));
        Ok(Self {
            llc: llc.to_owned(),
            llc_arguments: Vec::new(),
            version,
            build,
            has_assertions: about.contains("with assertions"),
            is_debug_build: about.contains("DEBUG build"),
            default_triple: default_triple.unwrap_or_default().to_owned(),
            architectures,
            chips,
            attributes,
            stamp,
        })
    }

    pub fn info(&self) -> ToolchainInfo {
        ToolchainInfo {
            llc: self.llc.clone(),
            llc_args: self.llc_arguments.clone(),
            version: self.version.to_string(),
            assertions: self.has_assertions,
            build: self.build.clone(),
        }
    }

    pub fn is_same_program(&self, other: &Self) -> bool {
        self.llc.canonicalize().ok() == other.llc.canonicalize().ok()
    }

    /// Builds of the main branch share a version number, so that cannot tell.
    pub fn spelling(&self) -> Spelling {
        let has_new_name = self.architectures.iter().any(|name| name == "amdgpu");
        if has_new_name { Spelling::After22 } else { Spelling::UpTo22 }
    }

    pub fn knows_chip(&self, mcpu: &str) -> bool {
        self.chips.contains(mcpu)
    }

    /// Why the chip has to be skipped: llc would only warn, and emit generic code.
    pub fn lack_of_chip(&self, mcpu: &str) -> Option<Skip> {
        (!self.knows_chip(mcpu))
            .then(|| Skip::UnknownChip { llvm: self.version, chip: mcpu.to_owned() })
    }

    /// Nor does it do more than warn of a feature that it lacks.
    pub fn lack_for(&self, cell: &Cell) -> Option<Skip> {
        let mut names = cell.tuning.features().filter_map(|feature| feature.get(1..));
        let unknown = names.find(|&name| !self.attributes.contains(name));
        let of_feature = unknown
            .map(|name| Skip::UnknownFeature { llvm: self.version, feature: name.to_owned() });
        self.lack_of_chip(&cell.target.mcpu).or(of_feature)
    }

    /// An LLVM tool of this release. An unversioned one on PATH may be of another, so is not taken.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        if name == "llc" {
            return Some(self.llc.clone());
        }
        let versioned = format!("{name}-{}", self.version.major);
        let beside = |llc: PathBuf| {
            let is_versioned =
                llc.file_name()?.to_string_lossy().ends_with(&format!("-{}", self.version.major));
            let sibling = llc.with_file_name(if is_versioned { &versioned } else { name });
            discover::is_program(&sibling).then_some(sibling)
        };
        self.llc.canonicalize().ok().and_then(beside).or_else(|| find_on_path(&versioned))
    }

    pub fn require(&self, name: &'static str) -> Result<PathBuf, MissingTool> {
        let package = match name {
            "clang" => "clang",
            "ld.lld" => "lld",
            _ => "llvm",
        };
        self.tool(name).ok_or(MissingTool { name, major: self.version.major, package })
    }
}

fn parse_version(about: &str) -> Option<Version> {
    let (_, numbers) =
        static_regex!(r"LLVM version ([0-9]+)\.([0-9]+)\.([0-9]+)").captures(about)?.extract();
    let [major, minor, patch] = numbers.map(|number| number.parse().ok());
    Some(Version { major: major?, minor: minor?, patch: patch? })
}

/// The first words of the indented `name - description` lines.
fn listed_names(help: &str) -> impl Iterator<Item = String> {
    help.lines()
        .filter_map(|line| Some(line.strip_prefix("  ")?.split_once(" - ")?.0.trim().to_owned()))
}
