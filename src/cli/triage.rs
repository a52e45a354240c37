//! `gfxcheck triage`, and the test that it gives to llvm-reduce.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Exit;
use super::common::{Execution, parse_seconds};
use crate::judges::numeric::Search;
use crate::languages::source::SourceKind;
use crate::model::results::{CheckResult, Report, Status};
use crate::reports::{bundle, print, print_error};
use crate::support::error::{Error, FileError};
use crate::support::files::{ensure_writable, read_text, write_atomically};
use crate::tools;
use crate::tools::{Session, Toolchain};
use crate::workflows::run::discover::discover;
use crate::workflows::run::{Context, Selection, plan_for_any_files, verify};
use crate::workflows::triage;
use crate::workflows::triage::{Assignment, Findings};

const RESULTS: &str = "results.json";
const OWN_FILES: [&str; 5] = [RESULTS, "report.md", "reduced.ll", "reduced.mir", "repro.sh"];

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An IR file, a lit test, or a file of a suite
    file: PathBuf,
    /// The folder for the report. It has to be new, empty, or an earlier report
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The llc to examine. Repeat it to name the versions to try [default: all installed]
    #[arg(long, env = "GFXCHECK_LLC", value_name = "PATH", value_parser = clap::builder::OsStringValueParser::new())]
    llc: Vec<std::ffi::OsString>,
    /// How long llvm-reduce may take; its best result so far is kept
    #[arg(long, value_name = "SECONDS", default_value = "45", value_parser = parse_seconds)]
    reduce_timeout: Duration,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    execution: Execution,
}

pub(super) async fn run(arguments: Arguments) -> Result<Exit, Error> {
    if !arguments.file.is_file() {
        return Err(FileError::new(&arguments.file, "triage needs one file").into());
    }
    ensure_free(&arguments.out)?;
    let (suspects, toolchains) = arguments.toolchains().await?;
    let mut last_report = None;
    for suspect in suspects {
        let context = Arc::new(
            arguments
                .execution
                .context(Some(&suspect.llc), arguments.selection.clone(), arguments.search.clone())
                .await?,
        );
        let report = arguments.search_for_failures(&context).await?;
        let inputs = discover(std::slice::from_ref(&arguments.file), &context.targets)?;
        if let Some((problem, failure)) =
            triage::find(&context, &inputs, &arguments.file, &report.results).await?
        {
            let sessions: Vec<_> =
                toolchains.into_iter().map(|toolchain| context.session.with(toolchain)).collect();
            let findings = triage::investigate(
                &context,
                &sessions,
                problem,
                failure,
                arguments.reduce_timeout,
            )
            .await;
            write_bundle(&arguments.out, &findings, &report)?;
            return Ok(Exit::AsExpected);
        }
        last_report = Some(report);
    }
    explain_no_finding(&last_report.map(|report| report.results).unwrap_or_default())
}

fn explain_no_finding(results: &[CheckResult]) -> Result<Exit, Error> {
    let passed = results.iter().filter(|result| result.status == Status::Pass).count();
    print(&format!(
        "nothing to triage: {passed} of {} results pass, and none shows a crash, a mismatch or a wrong value\n",
        results.len()
    ))?;
    let worst = results.iter().rev().max_by_key(|result| result.status);
    if let Some(result) = worst.filter(|result| result.status != Status::Pass) {
        let status = if result.is_refusal() { Status::Error } else { result.status };
        print(&format!(
            "{status}: {}: {}\n",
            result.title(),
            result.message.as_deref().unwrap_or_default()
        ))?;
    }
    if passed == 0 || worst.is_some_and(|result| result.status.is_failure()) {
        Ok(Exit::Unusable)
    } else {
        Ok(Exit::AsExpected)
    }
}

impl Arguments {
    /// Those in which to look for the failure, newest first, and those to try it on.
    async fn toolchains(&self) -> Result<(Vec<Toolchain>, Vec<Toolchain>), Error> {
        let mut named = Vec::new();
        for llc in self.llc.iter().filter(|llc| !llc.is_empty()) {
            named.push(tools::choose(Some(Path::new(llc))).await?);
        }
        named.sort_by_key(|toolchain| std::cmp::Reverse(toolchain.version));
        if named.len() > 1 {
            return Ok((named.clone(), named));
        }
        let suspect = match named.pop() {
            Some(named) => named,
            None => tools::choose(None).await?,
        };
        let others =
            tools::survey().await.0.into_iter().filter(|other| !other.is_same_program(&suspect));
        Ok((vec![suspect.clone()], others.chain([suspect.clone()]).collect()))
    }

    /// A lit test whose RUN lines pass may still record wrong code.
    async fn search_for_failures(&self, context: &Arc<Context>) -> Result<Report, Error> {
        let inputs = discover(std::slice::from_ref(&self.file), &context.targets)?;
        let is_ir = inputs.suites.is_empty()
            && SourceKind::of_file(&self.file.to_string_lossy()) == Some(SourceKind::Ir);
        if !is_ir || context.selection.functions.is_empty() {
            let report = self.execution.report(context, plan_for_any_files(context, inputs)?).await;
            if !is_ir
                || report
                    .results
                    .iter()
                    .any(|result| result.status.is_failure() || result.run_line.is_none())
            {
                return Ok(report);
            }
        }
        Ok(self
            .execution
            .report(context, verify::plan_files(context, std::slice::from_ref(&self.file), None)?)
            .await)
    }
}

fn ensure_free(folder: &Path) -> Result<(), FileError> {
    let Ok(entries) = folder.read_dir() else {
        return if folder.exists() {
            Err(FileError::new(folder, "this is no folder"))
        } else {
            ensure_writable(folder)
        };
    };
    let is_report = read_text(&folder.join(RESULTS)).is_ok_and(|json| json.contains("\"triage\":"));
    match entries
        .flatten()
        .find(|entry| !is_report || !OWN_FILES.iter().any(|name| entry.file_name() == *name))
    {
        Some(entry) => Err(FileError::new(
            folder,
            format!("the folder holds other files, such as {}", entry.file_name().display()),
        )),
        None => ensure_writable(&folder.join(RESULTS)),
    }
}

fn write_bundle(folder: &Path, findings: &Findings, report: &Report) -> Result<(), FileError> {
    #[derive(serde::Serialize)]
    struct Results<'a> {
        #[serde(flatten)]
        report: &'a Report,
        triage: &'a Findings,
    }
    let json = serde_json::to_string_pretty(&Results { report, triage: findings })
        .map_err(|error| FileError::new(folder, error))?;
    for (name, text) in [(RESULTS, json + "\n")].into_iter().chain(bundle::files(findings, report))
    {
        write_atomically(&folder.join(name), text.as_bytes())?;
    }
    let script = folder.join("repro.sh");
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755))
        .map_err(|error| FileError::new(&script, error))?;
    let failure = &findings.failure;
    print(&format!(
        "{} in {}\n{}\n{}\n{}\n{}\nwrote {}\n",
        failure.title(),
        failure.cell_label(),
        failure.message.as_deref().unwrap_or_default(),
        bundle::versions_line(findings),
        bundle::stage_line(findings),
        findings.reduction,
        folder.join("report.md").display(),
    ))?;
    if findings.problem.llc_arguments.is_empty() {
        print_error(&format!(
            "warning: repro.sh cannot repeat this: {}\n",
            bundle::NO_LONE_COMPILE
        ));
    }
    Ok(())
}

#[derive(clap::Args)]
pub(super) struct SameFailureArguments {
    assignment: PathBuf,
    candidate: PathBuf,
}

pub(super) async fn same_failure(arguments: SameFailureArguments) -> Result<Exit, Error> {
    let assignment = serde_json::from_str(&read_text(&arguments.assignment)?)
        .map_err(|error| FileError::new(&arguments.assignment, error))?;
    let Assignment { toolchain, time_limit, problem } = assignment;
    let is_kept = problem
        .is_kept_by(&Session::new(toolchain, time_limit), &read_text(&arguments.candidate)?)
        .await;
    Ok(if is_kept { Exit::AsExpected } else { Exit::CheckFailed })
}
