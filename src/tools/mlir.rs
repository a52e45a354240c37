//! Drives mlir-opt, mlir-translate and the SPIR-V tools.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::diagnosis::classify;
use super::process::Invocation;
use super::toolchain::{Toolchain, find_on_path};
use crate::languages::mlir::fragment::FragmentModule;
use crate::languages::mlir::materialize::{Materialized, materialize, with_old_denormal_spelling};
use crate::languages::mlir::{FmuladdChoice, generic, ir_text};
use crate::model::{Exit, Outcome, Skip, ToolFailure};
use crate::support::text::{counted, lossy};

/// The suites need MLIR 22. The versions after it are tried last, as they change spellings.
const MLIR_VERSIONS: std::ops::Range<u32> = 22..40;
const GENERIC: &str = "--mlir-print-op-generic";

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum LoweringError {
    #[error("{tool} is not installed; it comes with Debian's {package}")]
    Missing { tool: &'static str, package: &'static str },
    /// The tool's own message about its input.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Died(ToolFailure),
}

impl From<LoweringError> for Outcome {
    fn from(error: LoweringError) -> Self {
        match error {
            LoweringError::Missing { .. } => Self::Skipped(Skip::MissingTool(error.to_string())),
            LoweringError::Refused(diagnostic) => Self::Error(diagnostic),
            LoweringError::Died(tool_failure) => Self::Broken(tool_failure),
        }
    }
}

pub(crate) struct Tools<'a> {
    pub toolchain: Option<&'a Toolchain>,
    pub time_limit: Duration,
    /// What messages call the input.
    pub file: &'a str,
}

impl Tools<'_> {
    fn locate(&self, tool: &'static str) -> Result<PathBuf, LoweringError> {
        let (versions, package) = match tool {
            "spirv-val" => (0..0, "spirv-tools"),
            "llvm-spirv" => (15..16, "llvm-spirv-15"),
            "opt" => (MLIR_VERSIONS, "llvm-22"),
            _ => (MLIR_VERSIONS, "mlir-22-tools"),
        };
        let versioned =
            versions.into_iter().find_map(|version| find_on_path(&format!("{tool}-{version}")));
        let found = versioned.or_else(|| self.toolchain?.tool(tool)).or_else(|| find_on_path(tool));
        found.ok_or(LoweringError::Missing { tool, package })
    }

    async fn run(
        &self,
        tool: &'static str,
        arguments: &[&str],
        input: impl Into<Vec<u8>>,
    ) -> Result<Vec<u8>, LoweringError> {
        let output = Invocation::new(self.locate(tool)?, arguments)
            .reading(input)
            .run(self.time_limit)
            .await;
        match output.exit {
            Exit::SUCCESS => Ok(output.stdout),
            Exit::Code(_) => Err(LoweringError::Refused(
                lossy(&output.stderr).trim_end().replace("<stdin>", self.file),
            )),
            exit => Err(LoweringError::Died(classify(tool, &exit, &lossy(&output.stderr)))),
        }
    }

    async fn mlir_opt(&self, arguments: &[&str], text: &str) -> Result<String, LoweringError> {
        let output = match self.run("mlir-opt", arguments, text).await {
            Err(LoweringError::Refused(_)) if text.contains("denormal_fpenv") => {
                self.run("mlir-opt", arguments, with_old_denormal_spelling(text)).await
            }
            output => output,
        };
        Ok(lossy(&output?))
    }

    pub async fn materialize(
        &self,
        text: &str,
        choice: FmuladdChoice,
    ) -> Result<Materialized, LoweringError> {
        let Materialized { text, notes } =
            materialize(&self.mlir_opt(&[GENERIC], text).await?, choice);
        Ok(Materialized { text: self.mlir_opt(&[], &text).await?, notes })
    }

    /// Someone else's pass. `command` holds `{shape}` and `{file}`, and prints the module.
    pub async fn materialize_with(
        &self,
        command: &[String],
        text: &str,
        choice: FmuladdChoice,
    ) -> Result<String, LoweringError> {
        let file = temporary_file(".mlir", self.mlir_opt(&[], text).await?.as_bytes())?;
        let mut words = command.iter().map(|word| {
            word.replace("{shape}", &choice.to_string())
                .replace("{file}", &file.path().to_string_lossy())
        });
        let invocation = Invocation::new(words.next().unwrap_or_default(), words);
        invocation
            .run(self.time_limit)
            .await
            .into_text("the materializer")
            .map_err(LoweringError::Died)
    }

    /// From MLIR in the `llvm`, `func`, `math` and `arith` dialects to IR for any AMD GPU.
    pub async fn lower(&self, text: &str) -> Result<String, LoweringError> {
        let passes = [
            "--convert-scf-to-cf",
            "--convert-to-llvm",
            "--reconcile-unrealized-casts",
            "--cse",
            GENERIC,
        ];
        let flat = generic::flatten_modules(&self.mlir_opt(&passes, text).await?);
        let definitions = generic::count_definitions(&flat);
        let ir = lossy(&self.run("mlir-translate", &["--mlir-to-llvmir"], flat).await?);
        let translated = ir.lines().filter(|line| line.starts_with("define ")).count();
        if translated < definitions {
            let lost = counted(definitions - translated, "function");
            return Err(LoweringError::Refused(format!(
                "{}: error: mlir-translate drops {lost} of this module",
                self.file
            )));
        }
        Ok(ir_text::retargeted(&ir))
    }

    /// The binary form of a `spirv.module`, which has passed validation.
    pub async fn serialize_spirv(&self, text: &str) -> Result<Vec<u8>, LoweringError> {
        let binary = self
            .run("mlir-translate", &["--no-implicit-module", "--serialize-spirv"], text)
            .await?;
        self.run("spirv-val", &["-"], binary.clone()).await?;
        Ok(binary)
    }

    /// mlir-opt's own conversion lacks Switch and fma, so this goes through the SPIR-V translator.
    pub async fn lower_spirv(&self, binary: &[u8]) -> Result<String, LoweringError> {
        // The translator cannot read a pipe.
        let file = temporary_file(".spv", binary)?;
        let bitcode =
            self.run("llvm-spirv", &["-r", &file.path().to_string_lossy(), "-o", "-"], []).await?;
        let ir = lossy(&self.run("opt", &["-S", "-passes=mem2reg"], bitcode).await?);
        Ok(ir_text::retargeted(&ir_text::with_llvm_fma(&ir)))
    }

    /// From a `spirv.module` with fragment shaders to IR with a pixel shader for each.
    pub async fn lower_fragment_shaders(&self, text: &str) -> Result<String, LoweringError> {
        let printed = self.mlir_opt(&["--no-implicit-module"], text).await?;
        let module = FragmentModule::parse(&printed)
            .map_err(|it| LoweringError::Refused(format!("{}: error: {it}", self.file)))?;
        let binary = self.serialize_spirv(&module.as_kernel_module()).await?;
        let ir = module.with_pixel_shaders(&self.lower_spirv(&binary).await?);
        let arguments = [
            "-S",
            "-passes=forceattrs,internalize,always-inline,sroa",
            "-force-attribute=alwaysinline",
            &format!("-internalize-public-api-list={}", module.shaders.join(",")),
        ];
        Ok(ir_text::retargeted(&lossy(&self.run("opt", &arguments, ir).await?)))
    }
}

fn temporary_file(suffix: &str, contents: &[u8]) -> Result<NamedTempFile, LoweringError> {
    let create = || {
        let mut file = NamedTempFile::with_suffix(Path::new(suffix))?;
        file.write_all(contents).map(|()| file)
    };
    create()
        .map_err(|error| LoweringError::Refused(format!("cannot write a temporary file: {error}")))
}
