//! The groups of flags that several commands share, and the settings that each becomes.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;

use crate::languages::mlir::FmuladdChoice;
use crate::model::{DEFAULT_SAMPLES, Denormal, Search, Selector};
use crate::reports::print_error;
use crate::reports::progress::progress_bar;
use crate::support::data;
use crate::support::text::static_regex;
use crate::tools::cache::Cache;
use crate::workflows::interrupt::Interrupt;
use crate::workflows::schedule::Scheduler;
use crate::workflows::{MlirOptions, Selection, ToolSetup};

#[derive(clap::Args)]
pub(super) struct NameArguments {
    /// Suites by name or folder, test files, or folders of them [default: every suite]
    #[arg(value_name = "SUITE|PATH")]
    pub names: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub(super) struct SelectionFlags {
    /// Targets, by name or alias, or `all` [default: those marked `default`]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    target: Vec<String>,
    /// Denormal modes [default: ieee,preserve-sign]
    #[arg(long, value_name = "MODES", value_delimiter = ',')]
    denormal: Vec<Denormal>,
    /// Instruction selectors [default: both]
    #[arg(long, value_name = "SELECTORS", value_delimiter = ',')]
    isel: Vec<Selector>,
    /// Only these functions, by their symbols or their C++ names
    #[arg(long, value_name = "NAMES")]
    function: Vec<String>,
}

impl From<SelectionFlags> for Selection {
    fn from(flags: SelectionFlags) -> Self {
        Self {
            targets: flags.target,
            denormals: flags.denormal,
            selectors: flags.isel,
            functions: flags.function.iter().flat_map(|list| names_in(list)).collect(),
            ..Self::default()
        }
    }
}

/// For the commands that record nothing, and so can leave llc's defaults.
#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub(super) struct MatrixFlags {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Optimisation levels, from 0 to 3 [default: 2]
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    opt_level: Vec<u8>,
    /// Wave sizes: 32, 64 or both [default: the chip's]
    #[arg(long, value_name = "LANES", value_delimiter = ',', value_parser = parse_wave)]
    wave: Vec<u32>,
    /// llc's features, such as +xnack,-sramecc. Repeat it for more cells; '' is the default
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = parse_features)]
    mattr: Vec<String>,
}

fn parse_wave(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|lanes| matches!(lanes, 32 | 64)).ok_or("expected 32 or 64")
}

fn parse_features(list: &str) -> Result<String, &'static str> {
    let is_valid = static_regex!(r"^([+-]\w[\w.-]*(,[+-]\w[\w.-]*)*)?$").is_match(list);
    is_valid.then(|| list.to_owned()).ok_or("expected features with signs, such as +xnack,-sramecc")
}

impl From<MatrixFlags> for Selection {
    fn from(MatrixFlags { selection, opt_level, wave, mattr }: MatrixFlags) -> Self {
        Self { opt_levels: opt_level, waves: wave, feature_lists: mattr, ..selection.into() }
    }
}

/// Splits at commas outside brackets. A backslash before a comma or another backslash takes that
/// literally.
fn names_in(list: &str) -> Vec<String> {
    let (mut names, mut name) = (Vec::new(), String::new());
    let mut characters = list.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            ',' if !is_in_brackets(&name) => names.push(std::mem::take(&mut name)),
            '\\' => {
                name.push(characters.next_if(|next| matches!(next, ',' | '\\')).unwrap_or('\\'))
            }
            _ => name.push(character),
        }
    }
    names.push(name);
    names
}

fn is_in_brackets(start: &str) -> bool {
    start.matches(['<', '(']).count() > start.matches(['>', ')']).count()
}

#[derive(clap::Args)]
#[command(next_help_heading = "Numeric check")]
pub(super) struct SearchFlags {
    /// How many inputs to try on each function in each cell
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SAMPLES)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    samples: usize,
    /// The seed from which they are drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl From<SearchFlags> for Search {
    fn from(SearchFlags { samples, seed }: SearchFlags) -> Self {
        Self { samples, seed, ..Self::default() }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "OpenCL and HIP")]
pub(super) struct ClangFlags {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,
    /// Look for headers in this folder
    #[arg(short = 'I', value_name = "DIR")]
    folders: Vec<String>,
    /// Give clang any other flag
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    clang_arg: Vec<String>,
}

impl From<ClangFlags> for Vec<String> {
    fn from(ClangFlags { macros, folders, clang_arg }: ClangFlags) -> Self {
        let macros = macros.into_iter().map(|definition| format!("-D{definition}"));
        let folders = folders.into_iter().map(|folder| format!("-I{folder}"));
        macros.chain(folders).chain(clang_arg).collect()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "MLIR")]
pub(super) struct MlirFlags {
    /// What each llvm.intr.fmuladd becomes. Needed for a .mlir file [default for suites: both]
    #[arg(long, value_delimiter = ',')]
    shape: Vec<FmuladdChoice>,
    /// How many random modules fmuladd-shapes adds to its fixed cases, from --seed on
    #[arg(long, value_name = "COUNT", default_value_t = 8)]
    generate: usize,
    /// A command to test in place of `materialize`, such as 'my-opt --shape={shape} {file}'
    #[arg(long, value_name = "COMMAND", value_parser = parse_command)]
    materializer: Option<WordList>,
}

/// Under this name, clap takes the list for one value.
type WordList = Vec<String>;

fn parse_command(text: &str) -> Result<WordList, &'static str> {
    shlex::split(text)
        .filter(|words| words.iter().any(|word| word.contains("{file}")))
        .ok_or("expected a command that holds {file}")
}

impl From<MlirFlags> for MlirOptions {
    fn from(MlirFlags { shape, generate, materializer }: MlirFlags) -> Self {
        Self { shapes: shape, generate, materializer }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Toolchain")]
pub(super) struct LlcFlags {
    /// The llc to test: a path, a name on PATH or an LLVM folder [default: the newest found]
    #[arg(long, env = "GFXCHECK_LLC", value_name = "PATH")]
    llc: Option<OsString>,
}

impl LlcFlags {
    /// An empty variable, as CI systems make of an unset one, names nothing.
    pub fn path(&self) -> Option<&Path> {
        self.llc.as_ref().filter(|llc| !llc.is_empty()).map(Path::new)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Execution")]
pub(super) struct Execution {
    /// Give llc any other flag, whenever it compiles
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, help_heading = "Toolchain")]
    llc_arg: Vec<String>,
    /// How many tools run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time limit of each tool that is started [default: 120, or 1200 with a debug build of
    /// LLVM]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Neither read nor write the cache of compiles and verdicts
    #[arg(long)]
    no_cache: bool,
    #[arg(skip = Cache::open().map(Arc::new))]
    cache: Option<Arc<Cache>>,
}

pub(super) fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

impl Execution {
    pub fn setup(&self, interrupt: &Interrupt) -> ToolSetup {
        if let Some(project) = data::overlooked_project() {
            let advice = format!("run from {} to use that project's", project.display());
            print_error(&format!("note: using the built-in suites; {advice}\n"));
        }
        let jobs = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        let workers = jobs.map_or(1, NonZeroUsize::get);
        ToolSetup {
            scheduler: Scheduler { workers, interrupt: interrupt.clone(), observer: progress_bar },
            llc_arguments: self.llc_arg.clone(),
            wants_resources: false,
            time_limit: self.timeout,
            cache: self.cache.clone().filter(|_| !self.no_cache),
        }
    }
}

/// The cache is trimmed once, however the command ends.
impl Drop for Execution {
    fn drop(&mut self) {
        if let Some(warning) = self.cache.as_ref().and_then(|cache| cache.store.close()) {
            print_error(&format!("warning: {warning}\n"));
        }
    }
}
