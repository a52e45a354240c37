//! Each failure in full. Those that fail in the same way are shown once.

use std::fmt::Write;

use indexmap::IndexMap;
use itertools::Itertools;

use super::style::diff_lines;
use super::{BOLD, DIM, status_style};
use crate::model::{
    Certainty, ChangeKind, Failure, Judgement, Outcome, Report, Selector, Status, Subject,
    ToolFailure, Trend,
};
use crate::support::text::{abridged, counted, join};

const CELLS_NAMED: usize = 6;
/// For the message and the diff. `--json` has all lines.
const LINES_SHOWN: usize = 24;

const ONLY_GLOBAL_ISEL: &str = "only GlobalISel fails, which clang does not use by default";

/// Of the failures with one cause, only the first is shown, unless `shows_all`. They are among
/// `all`.
pub(super) fn render<'r>(
    failures: impl Iterator<Item = &'r Judgement>,
    all: &[Judgement],
    shows_all: bool,
) -> String {
    let rendered = by_cause(failures, shows_all).into_iter().map(|groups| {
        let note =
            fails_only_with_global_isel(&groups.concat(), all).then(|| ONLY_GLOBAL_ISEL.to_owned());
        render_group(&groups[0], &also(&groups), &note) + "\n"
    });
    rendered.collect()
}

/// For each cause, the groups of results that read alike. The gravest cause comes first.
pub(super) fn by_cause<'r>(
    failures: impl Iterator<Item = &'r Judgement>,
    keeps_apart: bool,
) -> Vec<Vec<Vec<&'r Judgement>>> {
    let (mut by_cause, mut groups) = (IndexMap::<_, Vec<_>>::new(), grouped(failures));
    groups.sort_by_key(|group| Severity::with_certainty(group[0]));
    for (index, group) in groups.into_iter().enumerate() {
        let key = shared_cause(group[0]).filter(|_| !keeps_apart).map(|it| (it, group[0].status()));
        by_cause.entry(key.ok_or(index)).or_default().push(group);
    }
    by_cause.into_values().collect()
}

/// The same words for failures that one bug probably explains.
fn shared_cause(result: &Judgement) -> Option<String> {
    match (result.status(), result.outcome.without_excuse()) {
        (Status::Fixed, _) => result.deviation().map(Into::into),
        (_, Outcome::Broken(ToolFailure::Crash { signature, .. })) => Some(signature.clone()),
        (Status::Crash | Status::Timeout, outcome) => Some(outcome.headline()),
        (_, Outcome::Fail(Failure::WrongForms { expected, found })) => {
            Some(format!("{} {}", expected.kinds(), found.kinds()))
        }
        _ => cause(result),
    }
}

/// What else has the cause of the first group.
pub(super) fn also(groups: &[Vec<&Judgement>]) -> Option<String> {
    let name = |group: &Vec<&Judgement>| {
        let subject = &group[0].subject;
        subject.function_name().map_or_else(|| subject.to_string(), Into::into)
    };
    let others: Vec<_> = groups.iter().map(name).unique().skip(1).collect();
    let more = groups[1..].iter().map(Vec::len).sum();
    (more > 0).then(|| match others.is_empty() {
        true => format!("in {}", counted(more, "more cell")),
        false => format!("{}, of {}", counted(more, "more result"), abridged(&others, CELLS_NAMED)),
    })
}

/// That takes a pass with SelectionDAG, of the first function at least.
fn fails_only_with_global_isel(failures: &[&Judgement], all: &[Judgement]) -> bool {
    let Subject { file, scope, check, .. } = &failures[0].subject;
    let is_counterpart = |Judgement { subject, .. }: &&Judgement| {
        subject.cell.selector == Some(Selector::Sdag)
            && (&subject.file, &subject.scope, &subject.check) == (file, scope, check)
    };
    failures.iter().all(|it| it.subject.cell.selector == Some(Selector::Gisel))
        && all.iter().filter(is_counterpart).any(|it| it.status() == Status::Pass)
}

/// Those of a wrong value, each with how sure it is and the known deviation that it looks like.
pub(super) fn cause(result: &Judgement) -> Option<String> {
    let described = result.outcome.wrong_value()?.causes().map(|wrong| {
        let mut text = wrong.cause.as_ref()?.to_string();
        let doubt = wrong.certainty.filter(|&it| it != Certainty::Certain);
        text.extend(doubt.map(|certainty| format!(" ({certainty})")));
        let similar = wrong.looks_like.as_ref().filter(|_| result.status().is_failure());
        text.extend(similar.map(|it| format!(", as in the known deviation {}", it.id)));
        Some(text)
    });
    Some(described.collect::<Option<Vec<_>>>()?.into_iter().unique().join("; "))
}

fn grouped<'r>(failures: impl Iterator<Item = &'r Judgement>) -> Vec<Vec<&'r Judgement>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for result in failures {
        let Subject { suite, file, scope, check, .. } = &result.subject;
        let key = (suite, file, scope, check, result.status(), explanation(result));
        groups.entry(key).or_default().push(result);
    }
    groups.into_values().collect()
}

/// The groups of results that fail the run, for a report that has room for only some.
pub(super) fn most_important_first(report: &Report) -> Vec<Vec<&Judgement>> {
    let mut groups = grouped(report.results.iter().filter(|result| report.is_blocking(result)));
    groups.sort_by_key(|group| Severity::with_certainty(group[0]));
    groups
}

/// From the most important to the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    WrongValue,
    KnownWrongValue,
    NoCode,
    ChangedForms,
    OtherFailure,
    Cosmetic,
    NoFailure,
}

impl Severity {
    fn with_certainty(result: &Judgement) -> (Certainty, Self) {
        (result.outcome.certainty(), Self::of(result))
    }

    fn of(result: &Judgement) -> Self {
        match (result.status(), result.change().map(|change| change.kind)) {
            _ if result.is_unexplained_wrong_code() => Self::WrongValue,
            (Status::Fail, _) if result.outcome.wrong_value().is_some() => Self::KnownWrongValue,
            (status, _) if status.is_tool_failure() => Self::NoCode,
            (_, Some(ChangeKind::Forms)) => Self::ChangedForms,
            (Status::Fail, Some(ChangeKind::Cosmetic)) => Self::Cosmetic,
            (Status::Fail, _) => Self::OtherFailure,
            _ => Self::NoFailure,
        }
    }
}

/// One word for what is wrong. In `diff`, even a pass may be.
pub(super) fn label(result: &Judgement) -> String {
    match result.status() {
        Status::Pass if !result.gaps().is_empty() && result.change().is_none() => "gaps".to_owned(),
        Status::Pass => "changed".to_owned(),
        status => status.to_string(),
    }
}

/// The message, after what `diff` has to say of the result.
pub(super) fn explanation(result: &Judgement) -> String {
    let Some(since) = &result.since_baseline else { return result.message() };
    let trend = match (since.trend, since.previous) {
        (Trend::Unreadable, _) => Some("not compared: the older llc cannot read this".to_owned()),
        (Trend::NotCompared, _) => Some("not compared".to_owned()),
        (_, Some(previous)) => Some(format!("{previous} → {}", result.status())),
        (Trend::Worse, None) => None,
        (_, None) => result.status().is_failure().then(|| "as with the older llc".to_owned()),
    };
    let message = Some(result.message()).filter(|message| !message.is_empty());
    let lines = [since.changed_forms().map(ToString::to_string), trend, message];
    join(lines.into_iter().flatten(), "\n")
}

pub(super) fn cells_of(group: &[&Judgement], most: usize) -> String {
    let cells = group.iter().map(|result| result.subject.cell.to_string());
    abridged(&Vec::from_iter(cells.filter(|cell| !cell.is_empty())), most)
}

fn render_group(group: &[&Judgement], also: &Option<String>, note: &Option<String>) -> String {
    let first = group[0];
    let style = status_style(first.status());
    let mut text =
        format!("{style}{}{style:#} {BOLD}{}{BOLD:#}", label(first).to_uppercase(), first.subject);
    let cells = cells_of(group, CELLS_NAMED);
    if !cells.is_empty() {
        let _ = write!(text, " in {cells}");
    }
    text.push('\n');
    // Lines that start with `file:line:col:` stay at the margin, where editors look for them.
    let indent = if first.subject.function().is_some() { "  " } else { "" };
    text.extend(clipped(&explanation(first)).lines().map(|line| format!("{indent}{line}\n")));
    let (label, lines) = match first.outcome.wrong_value() {
        Some(wrong) => ("trace", Some(wrong.trace.to_string())),
        None => {
            ("found", first.attachments.forms.as_ref().map(|forms| forms.instructions.join("\n")))
        }
    };
    let instructions = lines.filter(|lines| !lines.is_empty());
    let details = [
        ("rule", &first.attachments.rule),
        (label, &instructions),
        ("also", also),
        ("note", note),
        ("ran", &first.attachments.ran),
    ];
    text.push_str(&diff_lines(&clipped(first.change().map_or("", |change| &change.diff)), "    "));
    for (label, value) in details {
        if let Some(value) = value {
            let _ = writeln!(
                text,
                "  {DIM}{label:>5}:{DIM:#} {}",
                clipped(value).replace('\n', "\n         ")
            );
        }
    }
    // A command is for pasting, so it stays as it is.
    text.extend(
        first.attachments.rerun.iter().map(|line| format!("  {DIM}rerun:{DIM:#} {line}\n")),
    );
    text
}

/// Keeps the last line, which may sum up the rest.
pub(super) fn clipped(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    match lines.split_at_checked(LINES_SHOWN) {
        Some((shown, [hidden @ .., last])) if hidden.len() > 1 => {
            format!("{}\n… {}\n{last}", shown.join("\n"), counted(hidden.len(), "more line"))
        }
        _ => text.to_owned(),
    }
}
