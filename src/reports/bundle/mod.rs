//! The folder that `triage` writes: a bug report, a reproducer, a script and the results.

mod page;
mod reproducer;
mod title;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Serialize;

use super::json::{Record, Records, ResultsFile};
use crate::model::Report;
use crate::support::error::FileError;
use crate::support::files::{ensure_writable, read_text, write_atomically};
use crate::workflows::triage::{Findings, Probe, Problem, Stage, VersionHistory};

const RESULTS: &str = "results.json";
const PAGE: &str = "report.md";
const SCRIPT: &str = "repro.sh";
const GPU_PROGRAM: &str = "witness.hip";
const GPU_KERNEL: &str = "witness.ll";
const OWN_FILES: [&str; 9] = [
    RESULTS,
    PAGE,
    SCRIPT,
    GPU_PROGRAM,
    GPU_KERNEL,
    "reduced.ll",
    "reduced.mir",
    "pass.ll",
    "pass.mir",
];

pub(crate) const NO_LONE_COMPILE: &str =
    "the RUN line has no llc that needs only one text as its input";

/// The folder has to be empty, or an earlier bundle.
pub(crate) fn ensure_free(folder: &Path) -> Result<(), FileError> {
    let is_bundle = read_text(&folder.join(RESULTS)).is_ok_and(|json| json.contains("\"triage\":"));
    for name in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
        if !is_bundle || !OWN_FILES.iter().any(|own| name == *own) {
            let message = format!("the folder holds other files, such as {}", name.display());
            return Err(FileError::new(folder, message));
        }
    }
    ensure_writable(&folder.join(RESULTS))
}

pub(crate) fn write(folder: &Path, findings: &Findings, report: &Report) -> Result<(), FileError> {
    let mut files = vec![
        (RESULTS, json(findings, report).map_err(|error| FileError::new(folder, error))?),
        (PAGE, page::render(findings, report)),
        (reduced_name(findings), reproducer::lit_test(findings)),
        (SCRIPT, reproducer::script(findings, report)),
    ];
    if let Some(Ok(witness)) = &findings.on_gpu {
        files.extend([(GPU_PROGRAM, witness.program.clone()), (GPU_KERNEL, witness.ir.clone())]);
    }
    files.extend(pass_test(findings).map(|(name, text)| (name, text.to_owned())));
    for stale in OWN_FILES.iter().filter(|own| files.iter().all(|(name, _)| name != *own)) {
        let _need_not_exist = std::fs::remove_file(folder.join(stale));
    }
    for (name, text) in files {
        write_atomically(&folder.join(name), text.as_bytes())?;
    }
    let script = folder.join(SCRIPT);
    std::fs::set_permissions(&script, Permissions::from_mode(0o755))
        .map_err(|error| FileError::new(&script, error))
}

/// For the terminal.
pub(crate) fn summary(folder: &Path, findings: &Findings) -> String {
    let failure = &findings.failure;
    let lines = [
        format!("{} in {}", failure.subject, failure.subject.cell),
        failure.message(),
        page::versions_line(findings),
        page::stage_line(findings),
        findings.reduction.clone(),
        format!("wrote {}\n", folder.join(PAGE).display()),
    ];
    lines.join("\n")
}

/// The name and the text of the test that runs only the pass at fault.
fn pass_test(findings: &Findings) -> Option<(&'static str, &str)> {
    let test = findings.stage.as_ref().ok()?.test.as_ref()?;
    Some((if test.is_mir { "pass.mir" } else { "pass.ll" }, &test.text))
}

fn reduced_name(findings: &Findings) -> &'static str {
    if findings.problem.is_mir { "reduced.mir" } else { "reduced.ll" }
}

/// The usual results, with the findings under `triage`.
fn json(findings: &Findings, report: &Report) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct BundleResults<'a> {
        #[serde(flatten)]
        document: ResultsFile<Records<'a>>,
        triage: Triage<'a>,
    }
    #[derive(Serialize)]
    struct Triage<'a> {
        problem: &'a Problem,
        failure: Record,
        at_o0: &'a Probe,
        history: &'a VersionHistory,
        stage: &'a Result<Stage, String>,
        reduced: &'a str,
        reduction: &'a str,
        output: &'a str,
    }
    let Findings { problem, failure, at_o0, history, stage, reduced, reduction, output, .. } =
        findings;
    let mut document = ResultsFile::new(report);
    document.add_listings_of(failure);
    let failure = Record::new(failure);
    let triage = Triage { problem, failure, at_o0, history, stage, reduced, reduction, output };
    Ok(serde_json::to_string_pretty(&BundleResults { document, triage })? + "\n")
}
