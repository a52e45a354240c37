//! Judges, on both sides, the functions of lit tests whose code has changed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::compare::ResultPair;
use crate::judges::resources::ResourceReader;
use crate::languages::assembly::Listing;
use crate::languages::lit::Script;
use crate::model::{Check, Judgement, Outcome, Subject};
use crate::support::files::read_bytes;
use crate::workflows::jobs::printed::{PrintedRun, judge};
use crate::workflows::{CheckRequest, Error, WorkflowContext};

/// Each RUN line is followed by its functions, which take over its changes. If only the numeric
/// check is asked for, all functions are judged, and a line stays only if llc gave no code.
pub(super) async fn with_functions(
    [old, new]: [&WorkflowContext; 2],
    request: &CheckRequest,
    pairs: Vec<ResultPair>,
) -> Result<Vec<ResultPair>, Error> {
    let (mut scripts, mut runs) = (HashMap::new(), [Vec::new(), Vec::new()]);
    let (mut is_judged, wants_all) = (Vec::new(), !request.selection.has_check(Check::Run));
    for pair in &pairs {
        let Subject { file, .. } = &pair.after.subject;
        let read =
            || Script::parse(&read_bytes(Path::new(file)).ok()?, &new.toolchain().features()).ok();
        let number = pair.after.subject.run_line();
        let script = number.and_then(|_| scripts.entry(file).or_insert_with(read).as_ref());
        let printed = script.and_then(|script| printed_runs(pair, script, wants_all));
        is_judged.push(printed.is_some());
        runs.iter_mut().zip(printed.into_iter().flatten()).for_each(|(side, run)| side.push(run));
    }
    let (before, after) =
        (judge(old, request, &runs[0]).await?, judge(new, request, &runs[1]).await?);
    let mut judged = before.into_iter().zip(after);
    let mut all = Vec::new();
    for (mut pair, is_judged) in pairs.into_iter().zip(is_judged) {
        let sides = is_judged.then(|| judged.next()).flatten();
        let functions = sides.map(|(before, after)| functions_of(&mut pair, before, after));
        let is_asked_for = pair.after.subject.check != Check::Run || !wants_all;
        all.extend((is_asked_for || pair.after.status().is_tool_failure()).then_some(pair));
        all.extend(functions.into_iter().flatten());
    }
    Ok(all)
}

/// Of the old side and the new. If the old llc gave no code, all the new functions are judged.
fn printed_runs(pair: &ResultPair, script: &Script, wants_all: bool) -> Option<[PrintedRun; 2]> {
    let Judgement { subject, attachments, .. } = &pair.after;
    let line = script.run_lines.iter().find(|line| Some(line.number) == subject.run_line())?;
    let output = attachments.assembly.clone()?;
    let earlier = pair.before.as_ref().and_then(|it| it.attachments.assembly.clone());
    let listing = Listing::parse(output.to_string());
    let has_changed = |name: &&str| {
        wants_all || earlier.is_none() || pair.changes.iter().any(|(own, _)| own == name)
    };
    let functions: Vec<_> = listing.names().filter(has_changed).map(str::to_owned).collect();
    let run = |output: Option<Arc<str>>| PrintedRun {
        path: subject.file.clone().into(),
        line: line.clone(),
        functions: if output.is_some() { functions.clone() } else { Vec::new() },
        output: output.unwrap_or_default(),
    };
    (!functions.is_empty()).then(|| [run(earlier.clone()), run(Some(output))])
}

fn functions_of(
    line: &mut ResultPair,
    mut before: Vec<Judgement>,
    mut after: Vec<Judgement>,
) -> Vec<ResultPair> {
    line.before.iter().for_each(|whole| attach_code(whole, &mut before));
    attach_code(&line.after, &mut after);
    line.is_counted_by_function = true;
    let without_code = line.before.as_ref().filter(|it| it.status().is_tool_failure());
    let pair = |after: Judgement| {
        let name = after.subject.function();
        let own = before.iter().position(|it| it.subject.function() == name);
        let own = own.map(|index| before.swap_remove(index));
        let changes =
            line.changes.iter().filter(|(own, _)| Some(own.as_str()) == name).cloned().collect();
        ResultPair {
            before: own.or(without_code.cloned()),
            after,
            changes,
            is_counted_by_function: false,
        }
    };
    after.into_iter().map(pair).collect()
}

/// A function that cannot be judged still has code, and that has a cost.
fn attach_code(line: &Judgement, functions: &mut [Judgement]) {
    let mut lacking = functions
        .iter_mut()
        .filter(|it| {
            it.attachments.assembly.is_none() && matches!(it.outcome, Outcome::Unverified(_))
        })
        .peekable();
    let Some(output) = line.attachments.assembly.as_ref().filter(|_| lacking.peek().is_some())
    else {
        return;
    };
    let (listing, mut reader) =
        (Arc::new(Listing::parse(output.to_string())), ResourceReader::default());
    for Judgement { subject, attachments, .. } in lacking {
        if let Some(emitted) = subject.function().and_then(|name| listing.emitted(name)) {
            attachments.assembly = Some(emitted.code().without_comments().into());
            attachments.resources = Some(reader.read(&emitted).into());
        }
    }
}
