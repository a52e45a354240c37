//! Compiles OpenCL and HIP to IR with the clang beside llc.
//!
//! clang looks for ROCm by itself. Where it finds none, it is asked again to do without.

use std::ffi::OsString;
use std::path::Path;

use super::process::Invocation;
use super::session::Session;
use super::toolchain::MissingTool;
use crate::model::{Denormal, Exit, Tuning};
use crate::support::shell;
use crate::support::text::{join, lossy};

const DIAGNOSTIC_LINES: usize = 12;
const HEADERS: &str = "clang found no HIP headers. If the source needs them, install ROCm \
    (Debian, Ubuntu: apt install libamdhip64-dev), or set ROCM_PATH";
pub(crate) const LIBRARIES: &str = "ROCm's device libraries, which clang did not find; \
    install rocm-device-libs, or set ROCM_PATH";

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
    #[error(
        "clang {exit}:\n{diagnostics}{}",
        .advice.map(|it| format!("\n{it}")).unwrap_or_default()
    )]
    Failed { exit: Exit, diagnostics: String, advice: Option<&'static str> },
}

impl ClangJob<'_> {
    pub async fn run(&self, session: &Session) -> Result<ClangOutput, ClangError> {
        let (clang, mut without) = (session.toolchain.require("clang")?, Vec::new());
        loop {
            let arguments = self.arguments(&without);
            let output = session.run(&Invocation::new(&clang, &arguments)).await;
            if output.exit == Exit::SUCCESS {
                let command = format!("{} {}", shell::word(&clang), shell::line(&arguments));
                let lacks_libraries = arguments.iter().any(|it| it == "-nogpulib");
                return Ok(ClangOutput { ir: lossy(&output.stdout), command, lacks_libraries });
            }
            let diagnostics = lossy(&output.stderr);
            let mut lacking = super::diagnosis::flags_to_do_without_rocm(&diagnostics);
            lacking.retain(|flag| !without.contains(flag));
            if lacking.is_empty() {
                return Err(ClangError::Failed {
                    exit: output.exit,
                    diagnostics: join(diagnostics.lines().take(DIAGNOSTIC_LINES), "\n"),
                    advice: without.contains(&"-nogpuinc").then_some(HEADERS),
                });
            }
            without.extend(lacking);
        }
    }

    fn arguments(&self, without: &[&str]) -> Vec<OsString> {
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
        let features = tuning.mattr.iter().flat_map(|list| list.split(','));
        let features = features.flat_map(|feature| ["-target-feature", feature].map(String::from));
        let modes = self.denormal.into_iter().flat_map(|mode| {
            let flushes = [mode.flushes_f16_and_f64(), mode.flushes_f32()];
            let values = flushes.map(|flushes| if flushes { "preserve-sign" } else { "ieee" });
            [0, 1].map(|index| format!("-f{}={}", Denormal::ATTRIBUTES[index], values[index]))
        });
        arguments.extend(features.chain(modes).flat_map(|word| ["-Xclang".to_owned(), word]));
        let words = arguments.iter().chain(self.flags).map(OsString::from);
        words.chain([shell::operand(self.path)]).collect()
    }
}
