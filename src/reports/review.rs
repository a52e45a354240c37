//! What `bless` changed, with the changes that matter first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexMap;

use super::failures::clipped;
use super::style::diff_lines;
use super::{BOLD, DIM, failures, status_style};
use crate::model::{Change, ChangeKind, Failure, Outcome, Status};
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
    let mut text = diffs(proposals, options);
    for proposal in proposals {
        text.push_str(&file_notes(proposal, options));
    }
    text + &function_counts(proposals) + &file_counts(proposals, options)
}

fn diffs(proposals: &[Proposal], options: ReviewOptions) -> String {
    let mut groups = IndexMap::<_, ReviewedFunction>::new();
    for (proposal, changed) in proposals
        .iter()
        .flat_map(|proposal| proposal.changes.iter().map(move |changed| (proposal, changed)))
    {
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
            write!(
                text,
                "{}{path}: {red}refused{red:#}: {reason}\n\n",
                failures::render(failures.iter(), false)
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
            FileAction::Refuse(_) => "refused",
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
