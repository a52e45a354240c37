//! Compiles OpenCL and HIP to IR with the clang beside llc.
//!
//! Source that needs no part of ROCm also compiles where that part is missing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use futures_util::future::OptionFuture;

use super::process::Invocation;
use super::rocm::{HOW_TO_INSTALL, RocmParts};
use super::session::Session;
use super::toolchain::MissingTool;
use crate::isa::Chip;
use crate::model::{Denormal, Exit, Tuning};
use crate::support::shell;
use crate::support::text::{join, lossy, static_regex};

/// With these, clang prints the IR that it would hand to its optimiser.
pub(crate) const WITHOUT_PASSES: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];
const DIAGNOSTIC_LINES: usize = 12;
const WITHOUT_HEADERS: &str = "-nogpuinc";
/// The first clang that does not define the macros from which HIP 6 takes the wave size.
const WITHOUT_WAVE_MACROS: u32 = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SourceLanguage {
    OpenCl,
    Hip,
}

/// One source file, for one chip.
pub(crate) struct ClangJob<'a> {
    pub path: &'a Path,
    pub language: SourceLanguage,
    pub mcpu: &'a str,
    pub tuning: &'a Tuning,
    /// `None` leaves it to clang, which flushes f32 in OpenCL for chips before gfx9.
    pub denormal: Option<Denormal>,
    /// The user's, which count for more than ours.
    pub flags: &'a [String],
}

pub(crate) struct ClangOutput {
    pub ir: String,
    /// For people.
    pub command: String,
    pub lacks_libraries: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ClangError {
    #[error(transparent)]
    Missing(#[from] MissingTool),
    #[error("clang {exit}:\n{diagnostics}")]
    Failed { exit: Exit, diagnostics: String },
    #[error("{0}\nclang found no HIP headers. To install them, {HOW_TO_INSTALL}")]
    WithoutHeaders(Box<ClangError>),
}

impl ClangJob<'_> {
    /// HIP source may declare for itself what the headers would, and then compiles only without.
    pub async fn run(&self, session: &Session) -> Result<ClangOutput, ClangError> {
        match self.run_without(session, Vec::new()).await {
            Err(error @ ClangError::Failed { .. }) if self.language == SourceLanguage::Hip => {
                self.run_without(session, vec![WITHOUT_HEADERS]).await.map_err(|_| error)
            }
            result => result,
        }
    }

    async fn run_without(
        &self,
        session: &Session,
        mut without: Vec<&str>,
    ) -> Result<ClangOutput, ClangError> {
        let (clang, of_rocm) = (session.toolchain.require("clang")?, self.flags_for_rocm(session));
        loop {
            let arguments = self.arguments(&of_rocm, &without);
            let output = session.run(&Invocation::new(&clang, &arguments)).await;
            if output.exit == Exit::SUCCESS {
                let command = format!("{} {}", shell::word(&clang), shell::line(&arguments));
                let lacks_libraries = arguments.iter().any(|it| it == "-nogpulib");
                let built = ClangOutput { ir: lossy(&output.stdout), command, lacks_libraries };
                let is_linked = self.language == SourceLanguage::OpenCl && !lacks_libraries;
                let relinked = OptionFuture::from(
                    is_linked.then(|| relink(session, &clang, &arguments, &built.ir)),
                );
                return Ok(relinked.await.flatten().unwrap_or(built));
            }
            let diagnostics = lossy(&output.stderr);
            let mut lacking = super::diagnosis::flags_to_do_without_rocm(&diagnostics);
            lacking.retain(|flag| !without.contains(flag));
            if lacking.is_empty() {
                let error = ClangError::Failed {
                    exit: output.exit,
                    diagnostics: from_first_error(&diagnostics),
                };
                let lacks_headers = without.contains(&WITHOUT_HEADERS);
                return Err(if lacks_headers {
                    ClangError::WithoutHeaders(error.into())
                } else {
                    error
                });
            }
            without.extend(lacking);
        }
    }

    /// None name a folder if the user's flags do.
    fn flags_for_rocm(&self, session: &Session) -> Vec<OsString> {
        let is_hip = self.language == SourceLanguage::Hip;
        let RocmParts { libraries, headers } = RocmParts::find();
        let names_folder = static_regex!("^--(rocm|hip)(-device-lib)?-path");
        let is_left_to_us = !self.flags.iter().any(|flag| names_folder.is_match(flag));
        let folders =
            [("--rocm-device-lib-path=", libraries), ("--rocm-path=", headers.filter(|_| is_hip))];
        let with_folder = |(flag, folder): (&str, Option<PathBuf>)| {
            Some(OsString::from_iter([flag.as_ref(), folder?.as_os_str()]))
                .filter(|_| is_left_to_us)
        };
        let lanes = self.tuning.wave.or(Chip::nearest(self.mcpu).map(Chip::default_wave_size));
        let lanes = lanes.filter(|_| is_hip && session.llvm_major() >= WITHOUT_WAVE_MACROS);
        let macros = lanes.into_iter().flat_map(|lanes| {
            ["", "__"].map(|suffix| format!("-D__AMDGCN_WAVEFRONT_SIZE{suffix}={lanes}").into())
        });
        folders.into_iter().filter_map(with_folder).chain(macros).collect()
    }

    fn arguments(&self, of_rocm: &[OsString], without: &[&str]) -> Vec<OsString> {
        let Self { mcpu, tuning, .. } = self;
        let words = match self.language {
            SourceLanguage::OpenCl => {
                format!("-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu={mcpu}")
            }
            SourceLanguage::Hip => format!("-x hip --cuda-device-only --offload-arch={mcpu}"),
        };
        let words = format!(
            "{words} -O{} -gline-tables-only -fno-discard-value-names -S -emit-llvm -o -",
            tuning.level()
        );
        let mut arguments: Vec<_> =
            words.split(' ').chain(without.iter().copied()).map(String::from).collect();
        arguments.extend((tuning.wave == Some(64)).then(|| "-mwavefrontsize64".to_owned()));
        // As calls they are effects. Inlined, they wait for the host, and no input gets past them.
        let has_printf = self.language == SourceLanguage::Hip && !without.contains(&"-nogpulib");
        for name in ["begin", "append_args", "append_string_n"].iter().filter(|_| has_printf) {
            let attribute = format!("-force-attribute=__ockl_printf_{name}:noinline");
            arguments.extend(["-mllvm".to_owned(), attribute]);
        }
        let features = tuning.mattr.iter().flat_map(|list| list.split(','));
        let features = features.flat_map(|feature| ["-target-feature", feature].map(String::from));
        let modes = self.denormal.into_iter().flat_map(|mode| {
            let flushes = [mode.flushes_f16_and_f64(), mode.flushes_f32()];
            let values = flushes.map(|flushes| if flushes { "preserve-sign" } else { "ieee" });
            [0, 1].map(|index| format!("-f{}={}", Denormal::ATTRIBUTES[index], values[index]))
        });
        arguments.extend(features.chain(modes).flat_map(|word| ["-Xclang".to_owned(), word]));
        let words = arguments.iter().map(OsString::from).chain(of_rocm.iter().cloned());
        words
            .chain(self.flags.iter().map(OsString::from))
            .chain([shell::operand(self.path)])
            .collect()
    }
}

/// The built-ins that take a generic pointer, each with the name that ROCm 6 has for it. Since
/// clang 22, such a pointer's address space is no part of a name.
fn former_names(ir: &str) -> Vec<(&str, String)> {
    let declared = static_regex!(r"(?m)^declare [^@\n]*@(_Z(\d+)(\w+))\(").captures_iter(ir);
    let renamed = declared.filter_map(|found| {
        let [whole, length, rest] = found.extract().1;
        let (name, parameters) = rest.split_at_checked(length.parse().ok()?)?;
        let qualified = parameters.replace('P', "PU3AS0").replace("U3AS0U3AS", "U3AS");
        (qualified != parameters).then(|| (whole, format!("_Z{length}{name}{qualified}")))
    });
    renamed.collect()
}

/// Compiles in two steps, so that the libraries are searched for the former names too. `None` if
/// that resolves none of them.
async fn relink(
    session: &Session,
    clang: &Path,
    arguments: &[OsString],
    ir: &str,
) -> Option<ClangOutput> {
    let (names, (file, flags)) = (former_names(ir), arguments.split_last()?);
    names.first()?;
    let first = [flags, &WITHOUT_PASSES.map(Into::into), std::slice::from_ref(file)].concat();
    let second = [flags, &["-x", "ir", "-"].map(Into::into)].concat();
    let (mut renamed, mut script) =
        (lossy(&session.run(&Invocation::new(clang, &first)).await.stdout), String::new());
    for (name, former) in &names {
        renamed = renamed.replace(&format!("@{name}("), &format!("@{former}("));
        script += &format!("s/@{name}(/@{former}(/;");
    }
    let output = session.run(&Invocation::new(clang, &second).reading(renamed)).await;
    let ir = lossy(&output.stdout);
    let is_declared =
        |name: &str| ir.lines().any(|it| it.starts_with("declare") && it.contains(name));
    let [first, second] =
        [first, second].map(|it| format!("{} {}", shell::word(clang), shell::line(it)));
    let command = format!("{first} | sed {} | {second}", shell::word(script));
    (output.exit == Exit::SUCCESS && !names.iter().all(|(_, former)| is_declared(former)))
        .then_some(ClangOutput { ir, command, lacks_libraries: false })
}

/// Warnings and the chain of includes may fill any number of lines before it.
fn from_first_error(diagnostics: &str) -> String {
    let first = diagnostics.lines().position(|line| line.contains("error: ")).unwrap_or(0);
    join(diagnostics.lines().skip(first).take(DIAGNOSTIC_LINES), "\n")
}
