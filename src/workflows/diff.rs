//! `gfxcheck diff`: makes the same checks with two toolchains, and compares the results.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::any_files::{discover_any, plan_any};
use super::batch::perform_all;
use super::coverage::unselected_names;
use super::jobs::Job;
use super::lowering::lower;
use super::{CheckRequest, Error, WorkflowContext};
use crate::judges::change;
use crate::model::{
    Cause, Change, ChangeKind, Check, Failure, Judgement, Outcome, Report, SinceBaseline, Status,
    Subject, ToolFailure, Trend, WrongValue,
};
use crate::support::files::read_text;
use crate::support::text::join;

/// Results that share a cause, as indices into the newer report.
pub(crate) type CauseGroups = IndexMap<String, Vec<usize>>;

#[derive(Default)]
pub(crate) struct ToolchainComparison {
    pub worse: CauseGroups,
    /// Verdicts that got better, or changed in another way.
    pub other_verdicts: CauseGroups,
    pub forms: CauseGroups,
    /// Functions, each counted once in each cell.
    pub lesser_changes: HashMap<ChangeKind, usize>,
    /// Results for which the older llc gave no code, and nothing can be said.
    pub without_code: CauseGroups,
}

/// The report is that of the newer toolchain, with each result marked by what it was before.
pub(crate) async fn diff(
    old: &WorkflowContext,
    new: &WorkflowContext,
    mut request: CheckRequest,
) -> Result<(Report, ToolchainComparison), Error> {
    // Goldens belong to one version. The two outputs are compared directly instead.
    request.selection.omits_goldens = true;
    let (before, mut report) = (check(old, &request).await?, check(new, &request).await?);
    let comparison = compare(&before.results, &mut report.results);
    report.baseline = Some(before.toolchain);
    Ok((report, comparison))
}

async fn check(context: &WorkflowContext, request: &CheckRequest) -> Result<Report, Error> {
    let mut inputs = discover_any(context, &request.names)?;
    lower(context, request, &mut inputs).await?;
    let mut jobs = plan_any(context, request, &mut inputs).await?;
    for job in &mut jobs {
        if let Job::RunLines(job) = job {
            job.keeps_output_of_llc = true;
        }
    }
    let unselected = unselected_names(&inputs, &jobs);
    Ok(Report { unselected, ..perform_all(context, jobs).await? })
}

fn compare(old: &[Judgement], new: &mut [Judgement]) -> ToolchainComparison {
    let earlier: HashMap<_, _> = old.iter().map(|result| (&result.subject, result)).collect();
    let mut comparison = ToolchainComparison::default();
    // Most cells share their code with others.
    let mut classified = HashMap::<Versions, Vec<Change>>::new();
    let mut counted = HashSet::new();
    for (index, result) in new.iter_mut().enumerate() {
        let before = earlier.get(&result.subject).copied();
        let changes =
            before.and_then(code_of).zip(code_of(result)).map_or(&[][..], |(old, new)| {
                let classify = |(ir, old, new): &Versions| change::in_each_function(ir, old, new);
                classified.entry((source_of(result), old, new)).or_insert_with_key(classify)
            });
        // The checks of one case share its code.
        if counted.insert(Subject { check: Check::Run, ..result.subject.clone() }) {
            comparison.count_changes(changes, index);
        }
        let change = changes.iter().max_by_key(|change| change.kind).cloned();
        let (was, is) = (before.map_or(Status::Skipped, Judgement::status), result.status());
        let previous = (was.of_compiler() != is.of_compiler()).then_some(was);
        let trend = match before.map(|before| &before.outcome) {
            Some(Outcome::Broken(ToolFailure::Refusal(_)) | Outcome::Error(_)) => Trend::Unreadable,
            Some(old) if is.is_failure() && new_cause(old, &result.outcome).is_some() => {
                Trend::Worse
            }
            _ => Trend::between(was, is, result.subject.check),
        };
        result.since_baseline = Some(Box::new(SinceBaseline { previous, trend, change }));
        comparison.count_verdict(before, result, trend, index);
    }
    comparison
}

/// Of a function that was wrong before, too. The last instruction of a wrong value does not count,
/// since two compilers choose different ones.
fn new_cause<'n>(old: &Outcome, new: &'n Outcome) -> Option<&'n WrongValue> {
    fn kind(wrong: &WrongValue) -> Option<&Cause> {
        wrong.cause.as_ref().filter(|cause| !matches!(cause, Cause::Unexplained(_)))
    }
    let old = old.wrong_value()?;
    new.wrong_value()?.causes().find(|new| old.causes().all(|old| kind(old) != kind(new)))
}

/// A source, and the code that each toolchain made of it.
type Versions = (Arc<str>, Arc<str>, Arc<str>);

fn code_of(Judgement { attachments, .. }: &Judgement) -> Option<Arc<str>> {
    let assembly = attachments.assembly.clone()?;
    Some(match attachments.configuration.as_deref() {
        None | Some("") => assembly,
        Some(configuration) => format!("{assembly}{configuration}").into(),
    })
}

/// The function's or, for a RUN line, the definitions in its test.
fn source_of(result: &Judgement) -> Arc<str> {
    result.attachments.source.clone().unwrap_or_else(|| {
        let test = read_text(Path::new(&result.subject.file)).unwrap_or_default();
        join(change::definitions_in(&test).values(), "\n").into()
    })
}

impl ToolchainComparison {
    fn count_changes(&mut self, changes: &[Change], index: usize) {
        for change in changes {
            match (change.kind, &change.forms) {
                (ChangeKind::Forms, Some([before, after])) => {
                    let [before, after] = [before.kinds(), after.kinds()];
                    let cause = format!("{}: {before} → {after}", change.kind);
                    self.forms.entry(cause).or_default().push(index);
                }
                (kind, _) => *self.lesser_changes.entry(kind).or_default() += 1,
            }
        }
    }

    fn count_verdict(
        &mut self,
        before: Option<&Judgement>,
        after: &Judgement,
        trend: Trend,
        index: usize,
    ) {
        let was = before.map_or(Status::Skipped, Judgement::status).of_compiler();
        let is = after.status().of_compiler();
        let before = before.unwrap_or(after);
        if was.is_tool_failure() && !trend.is_compared() {
            self.without_code.entry(cause(before)).or_default().push(index);
        } else if let (Trend::Worse, Some(new)) =
            (trend, new_cause(&before.outcome, &after.outcome))
        {
            let cause = format!("{was} → {is}, with a new cause: {}", new.cause_name());
            self.worse.entry(cause).or_default().push(index);
        } else if was != is {
            let groups =
                if trend == Trend::Worse { &mut self.worse } else { &mut self.other_verdicts };
            let cause = cause(if is == Status::Pass { before } else { after });
            groups.entry(format!("{was} → {is}: {cause}")).or_default().push(index);
        }
    }
}

/// The same words for failures that probably have one cause.
fn cause(result: &Judgement) -> String {
    if let Some(id) = result.outcome.deviation() {
        return format!("known deviation {id}");
    }
    match result.outcome.without_excuse() {
        Outcome::Broken(ToolFailure::Crash { signature, .. }) => signature.clone(),
        Outcome::Fail(Failure::WrongValue(wrong)) => {
            format!("wrong value ({})", wrong.cause_name())
        }
        Outcome::Fail(Failure::WrongForms { expected, found }) => {
            Failure::WrongForms { expected: expected.kinds(), found: found.kinds() }.to_string()
        }
        Outcome::Fail(_) if result.subject.check == Check::Run => match result.change() {
            Some(change) => format!("check lines no longer match ({})", change.kind),
            None => "check lines do not match".to_owned(),
        },
        outcome => outcome.headline(),
    }
}
