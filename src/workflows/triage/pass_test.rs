//! A lit test that runs nothing but the pass at fault, on the code that this pass was given.

use itertools::Itertools;

use super::Problem;
use super::blame::code_in;
use super::pipeline::PassRun;
use crate::languages::mir;
use crate::support::shell;
use crate::support::text::static_regex;
use crate::tools::session::Session;

pub(crate) struct PassTest {
    pub is_mir: bool,
    /// It fails for as long as the pass makes the same change.
    pub text: String,
}

/// `input` and `output` are what llc has printed around the pass. `None` unless the pass does the
/// same by itself.
pub(super) async fn of(
    session: &Session,
    problem: &Problem,
    run: &PassRun,
    [input, output]: [&str; 2],
) -> Option<PassTest> {
    let function = problem.function.as_deref()?;
    let is_mir = mir::documents(input).iter().any(|it| !input[it.body.clone()].trim().is_empty());
    let own_flags = match is_mir {
        true => vec!["-x=mir".to_owned(), format!("-run-pass={}", run.name)],
        false => vec![run.flag("start-before"), run.flag("stop-after")],
    };
    let alone = Problem {
        llc_arguments: [&problem.llc_arguments[..], &own_flags].concat(),
        ..problem.clone()
    };
    let texts = match is_mir {
        true => vec![shortened(session, problem, input).await, input.to_owned()],
        false => vec![mir::embedded_module(input)],
    };
    for text in texts {
        let Ok(printed) = alone.compile(session, &text, &[]).await.into_text("llc") else {
            continue;
        };
        let code = code_in(&printed, function);
        if without_names(&code) != without_names(&code_in(output, function)) {
            continue;
        }
        let comment = if is_mir { '#' } else { ';' };
        let command = shell::line(&alone.llc_arguments).replace('%', "%%");
        let lines = code.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with(';'));
        let checks = lines.map(|line| format!("{comment} CHECK{{LITERAL}}: {line}\n")).join("");
        let text = format!(
            "{comment} RUN: llc {command} < %s | not FileCheck %s\n\
             {comment} This fails while {} makes the faulty code below.\n{checks}\n{text}",
            run.name
        );
        return Some(PassTest { is_mir, text });
    }
    None
}

/// Without all that llc can work out again.
async fn shortened(session: &Session, problem: &Problem, mir: &str) -> String {
    let printed =
        problem.compile(session, mir, &["-x=mir", "-run-pass=none", "-simplify-mir"]).await;
    let text = printed.into_text("llc").unwrap_or_default();
    static_regex!(r"(?m)^(  ; ModuleID|  source_filename|  - \{ id: [0-9]+, class: \w+ \}$).*\n")
        .replace_all(&text, "")
        .replace("\nregisters:\n", "\n")
}

/// llc numbers registers and blocks afresh when it reads MIR.
fn without_names(code: &str) -> Vec<String> {
    let names = static_regex!(r"%[\w.]+|bb\.[0-9]+|#[0-9]+|![0-9]+|\s");
    let lines = code.lines().filter(|it| !it.trim_start().starts_with("successors:"));
    lines.map(|line| names.replace_all(line, "").into_owned()).filter(|it| !it.is_empty()).collect()
}
