//! What CI systems read: JUnit XML and GitHub's annotations.

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::failures::{clipped, grouped};
use crate::model::{Conclusion, Judgement, Report, Status};
use crate::support::text::{abridged, join};

/// GitHub shows no more than this for a job.
const ANNOTATIONS_SHOWN: usize = 50;

pub(crate) fn junit(report: &Report, strict: bool) -> Result<String, quick_junit::SerializeError> {
    let mut suites = IndexMap::<&str, TestSuite>::new();
    for result in &report.results {
        let name = result.subject.group();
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

fn test_case(result: &Judgement, strict: bool) -> TestCase {
    let mut status = match result.status() {
        Status::Pass => TestCaseStatus::success(),
        Status::Known | Status::Skipped | Status::Unverified if !strict => {
            TestCaseStatus::skipped()
        }
        Status::Crash | Status::Timeout | Status::Error => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let (message, diff) = (result.message(), result.change().map(|change| &change.diff));
    let details =
        [Some(&message).filter(|text| !text.is_empty()), diff, result.exhibits.rerun.as_ref()];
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

pub(crate) fn github_annotations(report: &Report) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let groups = grouped(report.results.iter().filter(|result| result.status().is_failure()));
    let annotations = groups.iter().take(ANNOTATIONS_SHOWN).map(|group| {
        let (first, cells): (_, Vec<_>) =
            (group[0], group.iter().map(|result| result.subject.cell.to_string()).collect());
        let file = first.subject.suite.as_ref().map_or(first.subject.file.clone(), |suite| {
            format!("suites/{suite}/{}", first.subject.file)
        });
        let title = format!("{}: {} in {}", first.status(), first.subject, abridged(&cells, 4));
        let message = data(&clipped(first.message().as_str()));
        format!(
            "::error file={},line={},title={}::{message}\n",
            property(&file),
            first.subject.line.unwrap_or(1),
            property(&title)
        )
    });
    annotations.collect()
}
