//! What CI systems read: JUnit XML and GitHub's annotations.

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::failures::{clipped, grouped};
use crate::model::results::{CheckResult, Conclusion, Report, Status};
use crate::support::text::{abridged, join};

/// GitHub shows no more than this for a job.
const ANNOTATIONS_SHOWN: usize = 50;

pub(crate) fn junit(report: &Report, strict: bool) -> Result<String, quick_junit::SerializeError> {
    let mut suites = IndexMap::<&str, TestSuite>::new();
    for result in &report.results {
        let name = result.suite.as_deref().unwrap_or(&result.file);
        suites
            .entry(name)
            .or_insert_with(|| TestSuite::new(name))
            .add_test_case(test_case(result, strict));
    }
    // Without this, a viewer would show a run that was cut short, or checked nothing, as green.
    if report.incomplete || report.conclusion(strict) == Conclusion::NothingChecked {
        let unfinished = TestCase::new(
            "the run is complete and checked something",
            TestCaseStatus::non_success(NonSuccessKind::Error),
        );
        suites
            .entry("gfxcheck")
            .or_insert_with(|| TestSuite::new("gfxcheck"))
            .add_test_case(unfinished);
    }
    quick_junit::Report::new("gfxcheck").add_test_suites(suites.into_values()).to_string()
}

fn test_case(result: &CheckResult, strict: bool) -> TestCase {
    let mut status = match result.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Known | Status::Skipped | Status::Unverified if !strict => {
            TestCaseStatus::skipped()
        }
        Status::Crash | Status::Timeout | Status::Error => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let details = [&result.message, &result.diff, &result.command].into_iter().flatten();
    status.set_type(result.status.to_string()).set_description(join(details, "\n"));
    status.set_message(
        result.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default(),
    );
    let shape = result.shape.map(|shape| format!(" ({shape})")).unwrap_or_default();
    let mut case =
        TestCase::new(format!("{}{shape} {}", result.title(), result.cell_label()), status);
    case.set_classname(result.suite.as_ref().unwrap_or(&result.file));
    case
}

pub(crate) fn github_annotations(report: &Report) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let groups = grouped(report.results.iter().filter(|result| result.status.is_failure()));
    let annotations = groups.iter().take(ANNOTATIONS_SHOWN).map(|group| {
        let (first, cells): (_, Vec<_>) =
            (group[0], group.iter().map(|result| result.cell_label()).collect());
        let file = first
            .suite
            .as_ref()
            .map_or(first.file.clone(), |suite| format!("suites/{suite}/{}", first.file));
        let title = format!("{}: {} in {}", first.status, first.title(), abridged(&cells, 4));
        let message = data(&clipped(first.message.as_deref().unwrap_or_default()));
        format!(
            "::error file={},line={},title={}::{message}\n",
            property(&file),
            first.line.unwrap_or(1),
            property(&title)
        )
    });
    annotations.collect()
}
