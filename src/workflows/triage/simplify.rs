//! Reduces one function on its syntax tree, by greedy test-case reduction as in C-Reduce.
//!
//! The first smaller candidate that still fails replaces the function, until none does. Many
//! candidates share a start of llc.

use std::collections::HashSet;
use std::time::Instant;

use itertools::Itertools;

use super::{FailureMode, Problem, Reduction};
use crate::languages::ir::{Function, Module};
use crate::model::{DEFAULT_SAMPLES, ToolFailure};
use crate::tools::session::Session;

const CANDIDATES_AT_ONCE: usize = 24;
/// Rounds of candidates. It ends a reduction at the same point on every machine.
const MAX_ROUNDS: usize = 400;
const SAMPLES: usize = 2 * DEFAULT_SAMPLES;

/// `None` if the problem does not outlast being parsed and printed.
pub(in crate::workflows) async fn simplify(
    session: &Session,
    problem: &Problem,
    deadline: Option<Instant>,
) -> Option<Reduction> {
    let module = Module::parse(&problem.text);
    let (original, _) =
        module.definitions().find(|(it, _)| Some(it.symbol()) == problem.function.as_deref())?;
    let mut best = Function::clone(original);
    best.name_numbered_values();
    let text_of = |function: &Function| module.around([function.clone()]).to_string();
    if !problem.is_kept_by(session, &text_of(&best)).await {
        return None;
    }
    let (mut tried, mut untried, mut rounds) = (HashSet::new(), candidates(&best), 0..MAX_ROUNDS);
    let is_finished = loop {
        let fresh = untried.by_ref().filter(|it| tried.insert(it.to_string()));
        let mut batch = fresh.take(CANDIDATES_AT_ONCE).collect_vec();
        if batch.is_empty()
            || rounds.next().is_none()
            || deadline.is_some_and(|it| it < Instant::now())
        {
            break batch.is_empty();
        }
        if let Some(index) = first_that_keeps(session, problem, &module, &batch).await {
            // Those after it were not judged, and may come up again.
            for unjudged in &batch[index..] {
                tried.remove(&unjudged.to_string());
            }
            best = batch.swap_remove(index);
            untried = candidates(&best);
        }
    };
    let (text, account) = (
        text_of(&best).trim_start().to_owned(),
        match is_finished {
            true => "Reduced until no further step keeps the cause.".to_owned(),
            false => "The reduction did not finish; this is its best result so far.".to_owned(),
        },
    );
    problem.is_kept_by(session, &text).await.then_some(Reduction { text, account })
}

/// The smallest first, so that the first success is the longest step.
fn candidates(function: &Function) -> std::vec::IntoIter<Function> {
    let limit = function.size();
    let sized = function.smaller().into_iter().map(|it| (it.size(), it));
    let smaller = sized.filter(|(size, _)| *size < limit).sorted_by_key(|(size, _)| *size);
    smaller.map(|(_, function)| function).collect_vec().into_iter()
}

/// A batch that llc does not get through is halved, unless llc names the one with the crash.
async fn first_that_keeps(
    session: &Session,
    problem: &Problem,
    module: &Module,
    batch: &[Function],
) -> Option<usize> {
    let names = (0..batch.len()).map(|index| format!("candidate.{index}")).collect_vec();
    let renamed =
        batch.iter().zip(&names).map(|(it, name)| Function { name: name.clone(), ..it.clone() });
    let text = module.around(renamed).to_string();
    let compiled = problem.compile(session, &text, &[]).await.into_text("llc");
    let crash = compiled.as_ref().err().filter(|tool_failure| problem.is_this_crash(tool_failure));
    let blamed = crash.and_then(ToolFailure::blamed_function);
    if let Some(index) = names.iter().position(|name| Some(name.as_str()) == blamed) {
        return Some(index);
    }
    match (compiled, batch) {
        (Ok(_), _) if matches!(problem.symptom, FailureMode::Crash(_)) => None,
        (Ok(output), _) => {
            problem.first_wrong_among(session, (&text, &output), names, SAMPLES).await
        }
        (Err(tool_failure), [_]) => problem.is_this_crash(&tool_failure).then_some(0),
        (Err(_), _) => {
            let (first, second) = batch.split_at(batch.len() / 2);
            match Box::pin(first_that_keeps(session, problem, module, first)).await {
                None => Some(
                    first.len()
                        + Box::pin(first_that_keeps(session, problem, module, second)).await?,
                ),
                found => found,
            }
        }
    }
}
