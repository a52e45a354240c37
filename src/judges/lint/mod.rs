//! Finds checks that check nothing. It needs no llc.

mod comments;
mod run_lines;

use crate::languages::filecheck::directive;
use crate::languages::filecheck::directive::Directive;
use crate::languages::filecheck::flags::FileCheckFlags;
use crate::languages::lit::{Features, RunLine, Script};
use crate::languages::source::SourceKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Lint {
    UnusableFile,
    MistypedDirective,
    UnusedPrefix,
    DuplicateRunLine,
    UncheckedFunction,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LintFinding {
    pub line: usize,
    pub lint: Lint,
    pub message: String,
}

/// In line order.
pub(crate) fn lint(text: &str, kind: Option<SourceKind>) -> Vec<LintFinding> {
    let parse = |features| Script::parse(text.as_bytes(), &features);
    let script = match parse(Features::default()) {
        Ok(script) => script,
        Err(error) => {
            return vec![LintFinding {
                line: error.line,
                lint: Lint::UnusableFile,
                message: error.message,
            }];
        }
    };
    // A prefix may be enabled in either branch of a `%if`.
    let other_branches = parse(Features::all()).unwrap_or_default();
    let all_lines = script.run_lines.iter().chain(&other_branches.run_lines);
    let calls: Vec<_> =
        all_lines.flat_map(RunLine::calls).filter_map(|call| call.filecheck_flags()).collect();
    let mut findings = comments::lint(text, &calls);
    findings.extend(run_lines::duplicates(&script));
    findings.extend(
        kind.into_iter().flat_map(|kind| run_lines::unchecked_functions(text, kind, &script)),
    );
    findings.sort();
    findings
}

fn directives(text: &str, flags: &FileCheckFlags) -> Vec<Directive> {
    directive::scan(
        text.as_bytes(),
        &flags.options.effective_check_prefixes(),
        &flags.options.effective_comment_prefixes(),
    )
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lints(checks: &str) -> Vec<Lint> {
        let text = format!("; RUN: llc < %s | FileCheck %s\n; CHECK: v_nop\n{checks}\n");
        lint(&text, None).into_iter().map(|finding| finding.lint).collect()
    }

    #[test]
    fn slips_are_found_and_remarks_left_alone() {
        assert_eq!(lints("; CHECK-NXT: v_nop"), [Lint::MistypedDirective]);
        assert_eq!(lints("; GFX10-NEXT: v_nop"), [Lint::UnusedPrefix]);
        assert_eq!(lints("; RUN: llc < %s | FileCheck %s"), [Lint::DuplicateRunLine]);
        assert_eq!(lints("; FIXME-NEXT: v_nop\n; XCHECK: v_nop\n; Check that it works."), []);
    }
}
