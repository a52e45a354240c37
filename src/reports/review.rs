//! What `bless` changed: what is wrong, then what is not verified, and the rest as counts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};

use super::changed::FunctionIndex;
use super::failures::clipped;
use super::style::diff_lines;
use super::{BOLD, DIM, failures, status_style};
use crate::model::{Change, ChangeKind, Failure, Judgement, Outcome, Status};
use crate::support::text::{abridged, counted, join};
use crate::workflows::bless::{BodyDifference, FileAction, Proposal};

const CELLS_NAMED: usize = 8;
/// Of the kind "other instructions changed". Changed forms are always all shown.
const DIFFS_SHOWN: usize = 10;

#[derive(Clone, Copy)]
pub(crate) struct ReviewOptions {
    /// Nothing was written.
    pub is_dry_run: bool,
    pub shows_every_diff: bool,
}

/// A function with the cells in which it changed in the same way.
pub(crate) struct ReviewedFunction<'a> {
    pub place: String,
    pub change: &'a Change,
    pub cells: Vec<&'a str>,
}

impl ReviewedFunction<'_> {
    pub fn render(&self) -> String {
        let heading = format!(
            "{BOLD}{}{BOLD:#}: {}\n  in {}\n",
            self.place,
            self.change,
            abridged(&self.cells, CELLS_NAMED)
        );
        heading + &diff_lines(&clipped(&self.change.diff), "    ") + "\n"
    }
}

pub(crate) fn render(proposals: &[Proposal], options: ReviewOptions) -> String {
    let shows_all = options.shows_every_diff;
    let verdicts = || proposals.iter().flat_map(|proposal| &proposal.verdicts);
    let refusals = proposals.iter().flat_map(|proposal| match &proposal.action {
        FileAction::Refuse(failures) => &failures[..],
        _ => &[],
    });
    let failed = || verdicts().filter(|it| it.is_unexplained_wrong_code()).chain(refusals.clone());
    let wrong = FunctionIndex::by_file(failed().filter(|it| it.is_unexplained_wrong_code()));
    let known = verdicts()
        .filter(|it| it.outcome.wrong_value().is_some() && !it.is_unexplained_wrong_code());
    let open = proposals.iter().flat_map(|proposal| {
        let unproven = unproven_functions(proposal);
        let is_open = move |it: &&Judgement| {
            is_open(it) && it.subject.function().is_some_and(|it| unproven.contains(it))
        };
        proposal.verdicts.iter().filter(is_open)
    });
    let parts = [
        wrong.section("Wrong code", shows_all),
        failures::render(failed(), &[], shows_all),
        FunctionIndex::by_deviation(known).section("Wrong in a known way", shows_all),
        FunctionIndex::by_reason(open).section("Changed, and not verified", shows_all),
        diffs(proposals, options),
        changed_forms(proposals),
    ];
    let notes = proposals.iter().map(|proposal| file_notes(proposal, options));
    let counts =
        [verdict_counts(proposals), function_counts(proposals), file_counts(proposals, options)];
    parts.into_iter().chain(notes).chain(counts).collect()
}

fn is_open(verdict: &Judgement) -> bool {
    !verdict.status().was_checked() || !verdict.gaps().is_empty()
}

/// Those that still have code, and whose change is not proved to be cosmetic.
fn unproven_functions(proposal: &Proposal) -> HashSet<&str> {
    let is_cosmetic = |difference: &BodyDifference| match difference {
        BodyDifference::Changed(change) => change.kind == ChangeKind::Cosmetic,
        _ => false,
    };
    let changes = proposal.changes.iter().filter(|change| !is_cosmetic(&change.difference));
    changes.map(|change| change.function.as_str()).collect()
}

/// Those that the numeric check has decided wherever they changed. Nobody has to read their diffs.
fn decided_functions(proposal: &Proposal) -> HashSet<&str> {
    let names = |open| {
        proposal
            .verdicts
            .iter()
            .filter(move |it| is_open(it) == open)
            .filter_map(|it| it.subject.function())
    };
    let open: HashSet<_> = names(true).collect();
    names(false).filter(|name| !open.contains(name)).collect()
}

/// One line for each way in which multiply-adds have changed.
fn changed_forms(proposals: &[Proposal]) -> String {
    let mut ways = IndexMap::<_, IndexSet<_>>::new();
    for changed in proposals.iter().flat_map(|proposal| &proposal.changes) {
        if let BodyDifference::Changed(Change {
            kind: kind @ ChangeKind::Forms,
            forms: Some([old, new]),
            ..
        }) = &changed.difference
        {
            ways.entry(format!("{kind}: {} → {}", old.kinds(), new.kinds()))
                .or_default()
                .insert(&changed.function);
        }
    }
    let line = |(way, names): (String, IndexSet<_>)| {
        format!("{way}, in {}\n", abridged(&Vec::from_iter(names), CELLS_NAMED))
    };
    ways.into_iter().map(line).collect()
}

/// Each function counts once, by its worst verdict in any cell.
fn verdict_counts(proposals: &[Proposal]) -> String {
    const LABELS: [&str; 4] = ["wrong", "wrong in a known way", "not verified", "verified"];
    let mut worst = BTreeMap::new();
    for proposal in proposals {
        for verdict in &proposal.verdicts {
            let tests = [
                verdict.is_unexplained_wrong_code(),
                verdict.outcome.wrong_value().is_some(),
                is_open(verdict),
            ];
            let rank = tests.iter().position(|&holds| holds).unwrap_or(tests.len());
            let so_far = worst.entry((&proposal.path, verdict.subject.function())).or_insert(rank);
            *so_far = rank.min(*so_far);
        }
    }
    let counts = LABELS
        .iter()
        .enumerate()
        .map(|(rank, label)| (worst.values().filter(|&&it| it == rank).count(), label));
    match join(
        counts.filter(|&(count, _)| count > 0).map(|(count, label)| format!("{count} {label}")),
        ", ",
    ) {
        parts if parts.is_empty() => parts,
        parts => format!("{BOLD}The numeric check{BOLD:#}: {parts}\n"),
    }
}

fn diffs(proposals: &[Proposal], options: ReviewOptions) -> String {
    let mut groups = IndexMap::<_, ReviewedFunction>::new();
    let unread = proposals.iter().flat_map(|proposal| {
        let decided =
            if options.shows_every_diff { HashSet::new() } else { decided_functions(proposal) };
        let changes = proposal.changes.iter().filter(move |it| !decided.contains(&*it.function));
        changes.map(move |changed| (proposal, changed))
    });
    for (proposal, changed) in unread {
        if let BodyDifference::Changed(change) = &changed.difference {
            let place = format!("{} {}", proposal.path.display(), changed.function);
            let group = groups
                .entry((place.clone(), change.to_string()))
                .or_insert(ReviewedFunction { place, change, cells: Vec::new() });
            group.cells.push(&changed.cell);
        }
    }
    groups.sort_by_cached_key(|_, group| Reverse(group.change.kind));
    let count = |kind| groups.values().filter(|group| group.change.kind == kind).count();
    let (forms, instructions) = (count(ChangeKind::Forms), count(ChangeKind::Instructions));
    let shown =
        if options.shows_every_diff { groups.len() } else { forms + instructions.min(DIFFS_SHOWN) };
    let mut text: String = groups.values().take(shown).map(ReviewedFunction::render).collect();
    if shown < groups.len() {
        let _ = writeln!(
            text,
            "{DIM}{} not shown; --verbose shows all{DIM:#}",
            counted(groups.len() - shown, "lesser diff")
        );
    }
    text
}

fn file_notes(proposal: &Proposal, options: ReviewOptions) -> String {
    let path = proposal.path.display();
    let mut text: String =
        proposal.warnings.iter().map(|warning| format!("{path}: warning: {warning}\n")).collect();
    let red = status_style(Status::Fail);
    let _ = match &proposal.action {
        FileAction::UpToDate => Ok(()),
        FileAction::Write { .. } => {
            writeln!(text, "{path}: {}", if options.is_dry_run { "stale" } else { "written" })
        }
        FileAction::Remove => writeln!(
            text,
            "{path}: {}, as its source is gone",
            if options.is_dry_run { "stale" } else { "removed" }
        ),
        FileAction::LeaveAlone(reason) => {
            writeln!(text, "{DIM}{path}: left alone: {reason}{DIM:#}")
        }
        FileAction::Unusable(error) => writeln!(text, "{red}{error}{red:#}"),
        FileAction::Refuse(failures) => {
            let is_forceable = failures.iter().all(|result| {
                let is_case = result.subject.function().is_some();
                matches!(result.outcome, Outcome::Fail(Failure::CheckLines(_)))
                    || (is_case && result.status() == Status::Fail)
            });
            let reason = if is_forceable {
                "checks fail; --force records it anyway"
            } else {
                "a compile failed"
            };
            writeln!(text, "{path}: {red}refused{red:#}: {reason}")
        }
        FileAction::Withhold => {
            writeln!(
                text,
                "{path}: {red}refused{red:#}: its code is wrong; --force records it anyway"
            )
        }
    };
    text
}

/// Each function counts once, by its greatest change in any cell.
fn function_counts(proposals: &[Proposal]) -> String {
    let mut greatest = BTreeMap::new();
    for proposal in proposals {
        for changed in &proposal.changes {
            let rank = match &changed.difference {
                BodyDifference::Changed(change) => (Some(change.kind), false),
                difference => (None, *difference == BodyDifference::Removed),
            };
            let so_far = greatest.entry((&proposal.path, &changed.function)).or_insert(rank);
            *so_far = rank.max(*so_far);
        }
    }
    let labelled = [ChangeKind::Forms, ChangeKind::Instructions, ChangeKind::Cosmetic]
        .map(|kind| ((Some(kind), false), kind.to_string()));
    let others = [
        ((None, false), "newly checked".to_owned()),
        ((None, true), "no longer checked".to_owned()),
    ];
    let counts = labelled
        .into_iter()
        .chain(others)
        .map(|(rank, label)| (greatest.values().filter(|found| **found == rank).count(), label));
    let parts = join(
        counts.filter(|(count, _)| *count > 0).map(|(count, label)| format!("{count} {label}")),
        ", ",
    );
    if parts.is_empty() {
        parts
    } else {
        format!("{BOLD}{}{BOLD:#}: {parts}\n", counted(greatest.len(), "function"))
    }
}

fn file_counts(proposals: &[Proposal], options: ReviewOptions) -> String {
    let mut counts = IndexMap::<_, usize>::new();
    for proposal in proposals {
        let label = match proposal.action {
            FileAction::UpToDate => "up to date",
            FileAction::Write { .. } | FileAction::Remove if options.is_dry_run => "stale",
            FileAction::Write { .. } => "written",
            FileAction::Remove => "removed",
            FileAction::LeaveAlone(_) => "left alone",
            FileAction::Refuse(_) | FileAction::Withhold => "refused",
            FileAction::Unusable(_) => "unusable",
        };
        *counts.entry(label).or_default() += 1;
    }
    format!(
        "{BOLD}{}{BOLD:#}: {}\n",
        counted(proposals.len(), "file"),
        join(counts.iter().map(|(label, count)| format!("{count} {label}")), ", ")
    )
}
