//! Reduces the code of a problem: a wrong value by [`simplify`], and all else by llvm-reduce.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::simplify::simplify;
use super::{FailureMode, Problem, Reduction};
use crate::model::Exit;
use crate::support::text::static_regex;
use crate::tools::process::Invocation;
use crate::tools::session::Session;
use crate::tools::toolchain::Toolchain;

/// What `gfxcheck same-failure`, which llvm-reduce starts for each candidate, has to know.
#[derive(Serialize, Deserialize)]
pub(crate) struct InterestingnessTest {
    toolchain: Toolchain,
    time_limit: Duration,
    problem: Problem,
    /// How often the original writes a value that is not defined, or null.
    hazards: usize,
}

/// llvm-reduce likes to put these in an operand's place, which may make a function undefined.
fn hazards_in(text: &str) -> usize {
    static_regex!(r"(?m)^[^;\n]*\b(undef|poison|null|unreachable)\b").find_iter(text).count()
}

impl InterestingnessTest {
    /// No candidate comes twice, so there is no cache.
    pub async fn accepts(self, candidate: &str) -> bool {
        let Self { toolchain, time_limit, problem, hazards } = self;
        let is_defined =
            matches!(problem.symptom, FailureMode::Crash(_)) || hazards_in(candidate) <= hazards;
        let session =
            Session { toolchain, time_limit, cpu_limit: None, wants_resources: false, cache: None };
        is_defined && problem.is_kept_by(&session, candidate).await
    }
}

pub(super) async fn reduce(
    session: &Session,
    problem: &Problem,
    time_limit: Duration,
) -> Reduction {
    if matches!(problem.symptom, FailureMode::WrongValue(_))
        && !problem.is_mir
        && let Some(reduction) =
            simplify(session, problem, Instant::now().checked_add(time_limit)).await
    {
        return reduction;
    }
    let (text, account) = with_llvm_reduce(session, problem, time_limit).await;
    Reduction { text, account }
}

async fn with_llvm_reduce(
    session: &Session,
    problem: &Problem,
    time_limit: Duration,
) -> (String, String) {
    let tidy = |text: &str| {
        let without_comments =
            static_regex!(r"(?m)^([;#].*|source_filename .*)\n").replace_all(text, "");
        static_regex!(r"\n{3,}").replace_all(without_comments.trim(), "\n\n").into_owned() + "\n"
    };
    let unreduced =
        |reason: &str| (tidy(&problem.text), format!("llvm-reduce was not used: {reason}."));
    let tool = match (&problem.symptom, session.toolchain.tool("llvm-reduce")) {
        (FailureMode::RunLine { .. }, _) => {
            return (
                problem.text.clone(),
                "Not reduced: the check lines describe this very code.".to_owned(),
            );
        }
        (FailureMode::WrongForms(_) | FailureMode::WrongFlags(_), _) => {
            return unreduced("the rule describes this very function");
        }
        _ if problem.is_mir => return unreduced("the input is MIR"),
        (_, None) => return unreduced("this toolchain lacks it"),
        (_, Some(tool)) => tool,
    };
    match run_llvm_reduce(&tool, session, problem, time_limit).await {
        Ok((exit, Some(best))) if problem.is_kept_by(session, &best).await => {
            let how = if exit == Exit::SUCCESS {
                "Reduced by llvm-reduce.".to_owned()
            } else {
                format!("llvm-reduce {exit}; this is its best result so far.")
            };
            let portable = without_attributes_of_intrinsics(&best);
            (
                tidy(if problem.is_kept_by(session, &portable).await { &portable } else { &best }),
                how,
            )
        }
        Ok((exit, _)) => {
            (tidy(&problem.text), format!("llvm-reduce {exit} and found nothing smaller."))
        }
        Err(error) => unreduced(&error.to_string()),
    }
}

/// Each LLVM gives an intrinsic its own attributes, and an older one refuses those of a newer.
fn without_attributes_of_intrinsics(module: &str) -> String {
    let module = static_regex!(r"(?m)^(declare .*@llvm\..*\)) #[0-9]+$").replace_all(module, "$1");
    let groups = static_regex!(r"#[0-9]+\b");
    let is_unused = |line: &&str| {
        let defined = line.strip_prefix("attributes ").and_then(|rest| groups.find(rest));
        defined.is_some_and(|group| {
            groups.find_iter(&module).filter(|other| other.as_str() == group.as_str()).count() == 1
        })
    };
    module.split_inclusive('\n').filter(|line| !is_unused(line)).collect()
}

/// llvm-reduce rewrites its output after each step, so that survives the time limit.
async fn run_llvm_reduce(
    tool: &Path,
    session: &Session,
    problem: &Problem,
    time_limit: Duration,
) -> io::Result<(Exit, Option<String>)> {
    let folder = tempfile::Builder::new().prefix("gfxcheck-").tempdir()?;
    let interestingness_test = InterestingnessTest {
        toolchain: session.toolchain.clone(),
        time_limit: session.time_limit,
        problem: problem.clone(),
        hazards: hazards_in(&problem.text),
    };
    std::fs::write(
        folder.path().join("assignment.json"),
        serde_json::to_vec(&interestingness_test)?,
    )?;
    std::fs::write(folder.path().join("input.ll"), &problem.text)?;
    let test = format!("--test={}", std::env::current_exe()?.display());
    let arguments =
        [&test, "--test-arg=same-failure", "--test-arg=assignment.json", "-o=best.ll", "input.ll"];
    let environment = vec![("TMPDIR".to_owned(), Some(folder.path().into()))];
    let invocation = Invocation {
        folder: Some(folder.path().into()),
        environment,
        ..Invocation::new(tool, arguments)
    };
    let exit = invocation.run(time_limit).await.exit;
    Ok((exit, std::fs::read_to_string(folder.path().join("best.ll")).ok()))
}
