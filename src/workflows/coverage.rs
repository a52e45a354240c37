//! Makes sure that a plan covers each part of the request, so that a slip cannot shrink a run.

use std::collections::HashSet;
use std::fmt::Display;

use super::discover::{DiscoveredFiles, InputKey};
use super::jobs::Job;
use super::selection::ALL;
use super::{CheckRequest, Error, Selection};
use crate::model::{Check, Scope, Shape, Subject, Targets};
use crate::support::demangle::is_called;

/// `planned` is what the jobs are going to check.
pub(super) fn ensure_covered(
    request: &CheckRequest,
    targets: &Targets,
    inputs: &DiscoveredFiles,
    planned: &[Subject],
) -> Result<(), Error> {
    // A file that cannot be read fails the run, and might have matched anything.
    if planned.iter().any(|subject| subject.scope == Scope::File) {
        return Ok(());
    }
    let Selection { targets: names, denormals, selectors, functions, checks, run_lines, .. } =
        &request.selection;
    let names: Vec<_> = names.iter().filter(|name| *name != ALL).collect();
    let plan = PlannedWork(planned);
    let unmatched = [
        plan.lacks("--target", &names, |name, subject| {
            subject.cell.target.as_deref() == Some(targets.name_of(name))
        }),
        plan.lacks("--denormal", denormals, |mode, subject| subject.cell.denormal == Some(*mode)),
        plan.lacks("--isel", selectors, |isel, subject| subject.cell.selector == Some(*isel)),
        plan.lacks("--function", functions, |name, subject| {
            subject.function().is_some_and(|it| is_called(it, name))
        }),
        plan.lacks("--checks", checks, |check, subject| {
            let serves_values =
                request.selection.needs_output_of_run_lines && subject.check == Check::Run;
            subject.check == *check || (serves_values && *check == Check::Numeric)
        }),
        plan.lacks("--run-line", run_lines, |line, subject| subject.run_line() == Some(*line)),
        plan.lacks("--shape", &request.mlir.shapes, |choice, subject| {
            subject.file.ends_with(".mlir") && subject.shape() == Some(Shape::from(*choice))
        }),
    ];
    let parts = unmatched.concat();
    match parts.is_empty() {
        true if planned.is_empty() => Err(request.selection.nothing_matches(inputs)),
        true => Ok(()),
        false => {
            Err(Error::Request(format!("the selection matches nothing for {}", parts.join(", "))))
        }
    }
}

struct PlannedWork<'a>(&'a [Subject]);

impl PlannedWork<'_> {
    /// The values of a flag that no subject has.
    fn lacks<T: Display>(
        &self,
        flag: &str,
        values: &[T],
        has: impl Fn(&T, &Subject) -> bool,
    ) -> Vec<String> {
        let lacking =
            values.iter().filter(|value| !self.0.iter().any(|subject| has(value, subject)));
        lacking.map(|value| format!("{flag} {value}")).collect()
    }
}

/// The names of which the selection leaves nothing. That is no error, since a shell's `*.ll` names
/// files that nobody asked for one by one, but the report has to say it. So it has of
/// what is hidden.
pub(super) fn unselected_names(inputs: &DiscoveredFiles, jobs: &[Job]) -> Vec<String> {
    let hidden = inputs.hidden.iter().map(|path| path.display().to_string());
    if inputs.named.len() < 2 {
        return hidden.collect();
    }
    let planned: Vec<_> = jobs.iter().flat_map(Job::subjects).collect();
    let groups: HashSet<_> =
        planned.iter().map(|subject| (&subject.suite, &subject.file)).collect();
    let busy = groups.into_iter().flat_map(|(suite, file)| match suite.clone() {
        Some(suite) => {
            vec![InputKey::Suite(suite.clone(), None), InputKey::Suite(suite, Some(file.clone()))]
        }
        None => vec![InputKey::of_file(file.as_ref())],
    });
    let busy: HashSet<_> = busy.collect();
    let idle = inputs.named.iter().filter(|(_, found)| !found.iter().any(|it| busy.contains(it)));
    idle.map(|(name, _)| name.display().to_string()).chain(hidden).collect()
}
