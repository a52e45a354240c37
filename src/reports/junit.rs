//! JUnit XML. It has a failure or an error exactly if the run is not as expected.

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::failures::explanation;
use crate::model::{Conclusion, Judgement, Report, RunVerdict, Status};
use crate::support::text::join;

pub(super) fn render(report: &Report) -> Result<String, quick_junit::SerializeError> {
    let mut suites = IndexMap::<&str, TestSuite>::new();
    let of_results =
        report.results.iter().map(|result| (result.subject.group(), test_case(report, result)));
    for (name, case) in of_results.chain(case_of_run(report).map(|case| ("gfxcheck", case))) {
        suites.entry(name).or_insert_with(|| TestSuite::new(name)).add_test_case(case);
    }
    quick_junit::Report::new("gfxcheck").add_test_suites(suites.into_values()).to_string()
}

/// Without this, a viewer would show a run that was cut short, or checked too little, as green.
fn case_of_run(report: &Report) -> Option<TestCase> {
    let verdict = match report.verdict() {
        RunVerdict::Failed if report.incomplete => RunVerdict::Incomplete,
        verdict => verdict,
    };
    let reason = verdict.reason()?;
    let mut status = TestCaseStatus::non_success(match verdict.conclusion() {
        Conclusion::Failed => NonSuccessKind::Failure,
        _ => NonSuccessKind::Error,
    });
    status.set_message(reason.lines().next().unwrap_or_default()).set_description(&*reason);
    Some(TestCase::new("the run is complete and checked something", status))
}

fn test_case(report: &Report, result: &Judgement) -> TestCase {
    let mut status = match (report.is_blocking(result), result.status()) {
        (true, status) if status.is_tool_failure() => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
        (true, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        (false, Status::Pass) if result.is_decided() => TestCaseStatus::success(),
        (false, _) => TestCaseStatus::skipped(),
    };
    let (message, diff) = (explanation(result), result.change().map(|change| &change.diff));
    let details =
        [Some(&message).filter(|text| !text.is_empty()), diff, result.attachments.rerun.as_ref()];
    status
        .set_type(result.status().to_string())
        .set_description(join(details.into_iter().flatten(), "\n"));
    status.set_message(message.lines().next().unwrap_or_default());
    let shape = result.subject.shape().map(|shape| format!(" ({shape})")).unwrap_or_default();
    let mut case =
        TestCase::new(format!("{}{shape} {}", result.subject, result.subject.cell), status);
    case.set_classname(result.subject.group());
    case
}
