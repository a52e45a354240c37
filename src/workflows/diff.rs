//! `gfxcheck diff`: makes the same checks with two toolchains, and compares the results.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::batch::perform_all;
use super::discover::discover;
use super::jobs::Job;
use super::lowering::lower;
use super::run::plan_for_any_files;
use super::{Error, Request, Workbench};
use crate::judges::change;
use crate::model::{
    Breakdown, Change, ChangeKind, Check, Failure, Judgement, Outcome, Report, SinceBaseline,
    Status, Subject,
};
use crate::support::text::join;

/// Results that share a cause, as indices into the newer report.
pub(crate) type Groups = IndexMap<String, Vec<usize>>;

#[derive(Default)]
pub(crate) struct Comparison {
    pub worse: Groups,
    /// Verdicts that got better, or changed in another way.
    pub other_verdicts: Groups,
    pub forms: Groups,
    /// Functions, each counted once in each cell.
    pub lesser_changes: HashMap<ChangeKind, usize>,
    /// Results that both toolchains decided.
    pub compared: usize,
    /// Those for which neither gave any code.
    pub broken_in_both: Groups,
}

/// The report is that of the newer toolchain, with each result marked by what it was before.
pub(crate) async fn diff(
    old: &Workbench,
    new: &Workbench,
    mut request: Request,
) -> Result<(Report, Comparison), Error> {
    if request.selection.checks.is_empty() {
        // Goldens belong to one version. The two outputs are compared directly instead.
        request.selection.checks = vec![Check::Shape, Check::Numeric, Check::Run];
    }
    let (before, mut report) = (check(old, &request).await?, check(new, &request).await?);
    let comparison = compare(&before.results, &mut report.results);
    report.baseline = Some(before.toolchain);
    Ok((report, comparison))
}

async fn check(bench: &Workbench, request: &Request) -> Result<Report, Error> {
    let mut inputs = discover(&request.names, &bench.targets)?;
    lower(bench, request, &mut inputs).await?;
    let mut jobs = plan_for_any_files(bench, request, inputs)?;
    for job in &mut jobs {
        if let Job::RunLines(job) = job {
            job.keeps_output_of_llc = true;
        }
    }
    perform_all(bench, jobs).await
}

fn compare(old: &[Judgement], new: &mut [Judgement]) -> Comparison {
    let earlier: HashMap<_, _> = old.iter().map(|result| (&result.subject, result)).collect();
    let mut comparison = Comparison::default();
    // Most cells share their code with others.
    let mut classified = HashMap::<(Arc<str>, Arc<str>), Vec<Change>>::new();
    let mut counted = HashSet::new();
    for (index, result) in new.iter_mut().enumerate() {
        let Some(before) = earlier.get(&result.subject) else { continue };
        let listings = before.exhibits.assembly.clone().zip(result.exhibits.assembly.clone());
        let changes = listings.map_or(&[][..], |listings| {
            classified
                .entry(listings)
                .or_insert_with_key(|(old, new)| change::in_each_function(old, new))
        });
        // The checks of one case share its code.
        if counted.insert(Subject { check: Check::Run, ..result.subject.clone() }) {
            comparison.count_changes(changes, index);
        }
        let change = changes.iter().max_by_key(|change| change.kind).cloned();
        let previous = (verdict(before) != verdict(result)).then(|| before.status());
        result.since_baseline = Some(SinceBaseline { previous, change });
        comparison.count_verdict(before, result, index);
    }
    comparison
}

impl Comparison {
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

    fn count_verdict(&mut self, before: &Judgement, after: &Judgement, index: usize) {
        let (was, is) = (verdict(before), verdict(after));
        if was.is_breakdown() && is.is_breakdown() {
            self.broken_in_both.entry(cause(after)).or_default().push(index);
        } else if was != Status::Skipped && is != Status::Skipped {
            self.compared += 1;
        }
        if was != is {
            let is_worse = was == Status::Pass || (is.is_failure() && !was.is_failure());
            let groups = if is_worse { &mut self.worse } else { &mut self.other_verdicts };
            let cause = cause(if is == Status::Pass { before } else { after });
            groups.entry(format!("{was} → {is}: {cause}")).or_default().push(index);
        }
    }
}

/// That a failure is still listed says nothing about the compiler.
fn verdict(result: &Judgement) -> Status {
    if result.status() == Status::Fixed { Status::Pass } else { result.status() }
}

/// The same words for failures that probably have one cause.
fn cause(result: &Judgement) -> String {
    if let Some(id) = result.outcome.deviation() {
        return format!("known deviation {id}");
    }
    match result.outcome.without_excuse() {
        Outcome::Broken(Breakdown::Crash { signature, .. }) => signature.clone(),
        Outcome::Fail(Failure::WrongValue(wrong)) => match wrong.multiply_adds() {
            suspects if suspects.is_empty() => "wrong value without a multiply-add".to_owned(),
            suspects => format!("wrong value from {}", join(suspects, ", ")),
        },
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
