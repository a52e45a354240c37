//! What changed between the results of two toolchains.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;

use super::problem::{crash_signature, multiply_adds_in};
use crate::judges::golden::{Change, ChangeKind};
use crate::languages::assembly::{Code, Language, split_functions};
use crate::model::results::{CheckResult, Report, Status};
use crate::support::text::{join, static_regex};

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

/// Marks each result of `new` with what it was before, and with how its code changed.
pub(crate) fn compare(old: &Report, new: &mut Report) -> Comparison {
    let earlier: HashMap<_, _> =
        old.results.iter().map(|result| (result.identity(), result)).collect();
    let mut comparison = Comparison::default();
    let (mut classified, mut counted) = (HashMap::new(), BTreeSet::new());
    for (index, result) in new.results.iter_mut().enumerate() {
        let Some(before) = earlier.get(&result.identity()) else { continue };
        if before.status.is_breakdown() && result.status.is_breakdown() {
            comparison.broken_in_both.entry(cause(result)).or_default().push(index);
        } else if before.status != Status::Skipped && result.status != Status::Skipped {
            comparison.compared += 1;
        }
        let listings = before
            .assembly
            .clone()
            .zip(result.assembly.clone())
            .filter(|(before, after)| before != after);
        let changes = listings.map_or(&[][..], |(before, after)| {
            classified.entry((before, after)).or_insert_with_key(|(before, after)| {
                changes(&old.listings[before], &new.listings[after])
            })
        });
        let greatest = changes.iter().max_by_key(|change| change.kind);
        (result.change, result.diff) =
            (greatest.map(|change| change.kind), greatest.map(|change| change.diff.clone()));
        if counted.insert(CheckResult { check: Default::default(), ..result.clone() }.identity()) {
            for change in changes {
                match change.kind {
                    ChangeKind::Forms => comparison
                        .forms
                        .entry(without_counts(&change.to_string()))
                        .or_default()
                        .push(index),
                    kind => *comparison.lesser_changes.entry(kind).or_default() += 1,
                }
            }
        }
        // Whether a failure is listed says nothing about the compiler.
        let [was, is] = [before.status, result.status]
            .map(|status| if status == Status::Fixed { Status::Pass } else { status });
        if was != is {
            result.previous = Some(before.status);
            let is_worse = was == Status::Pass || (is.is_failure() && !was.is_failure());
            let groups =
                if is_worse { &mut comparison.worse } else { &mut comparison.other_verdicts };
            groups
                .entry(format!(
                    "{was} → {is}: {}",
                    cause(if is == Status::Pass { before } else { result })
                ))
                .or_default()
                .push(index);
        }
    }
    comparison
}

/// A listing is one function's body, or all that a RUN line's llc printed.
fn changes(before: &str, after: &str) -> Vec<Change> {
    let functions = |listing: &str| match split_functions(listing) {
        functions if functions.is_empty() => vec![Code::new(
            if listing.contains(" = ") { Language::Mir } else { Language::Assembly },
            "",
            listing,
        )],
        functions => functions,
    };
    let after: HashMap<_, _> =
        functions(after).into_iter().map(|code| (code.name, code.body)).collect();
    let changed = functions(before).into_iter().filter_map(|code| {
        let body = after.get(&code.name).map_or("", String::as_str);
        (code.body != body).then(|| Change::between(code.language, &code.body, body))
    });
    changed.collect()
}

fn without_counts(text: &str) -> String {
    static_regex!(r"(^|[ :])[0-9]+ ").replace_all(text, "$1").into_owned()
}

/// The same words for failures that probably have one cause.
fn cause(result: &CheckResult) -> String {
    let message = result.message.as_deref().unwrap_or_default();
    let first_line = message.lines().next().unwrap_or_default();
    match (&result.deviation, result.status, &result.trace, result.change) {
        (Some(id), ..) => format!("known deviation {id}"),
        (_, Status::Crash, ..) => crash_signature(message),
        (_, _, Some(trace), _) => match join(multiply_adds_in(trace), ", ").as_str() {
            "" => "wrong value without a multiply-add".to_owned(),
            suspects => format!("wrong value from {suspects}"),
        },
        (_, Status::Fail, _, Some(kind)) if result.run_line.is_some() => {
            format!("check lines no longer match ({kind})")
        }
        _ if result.run_line.is_some() && result.status == Status::Fail => {
            "check lines do not match".to_owned()
        }
        _ => without_counts(first_line),
    }
}
