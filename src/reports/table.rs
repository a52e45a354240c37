//! The tables of a suite: a summary of targets by modes, and cases by cells.

use std::fmt::Write;

use anstyle::Style;
use indexmap::{IndexMap, IndexSet};

use super::{BOLD, status_style};
use crate::model::{
    Check, Denormal, Form, Item, Judgement, Selector, Shape, Status, Tally, Tuning,
};
use crate::support::demangle::source_name;
use crate::support::text::join;

const INDENT: &str = "  ";
const GAP: usize = 2;
/// For a function that states a denormal mode which is none of the matrix's.
const OWN_MODE: &str = "own";

#[derive(Clone, Default, PartialEq)]
struct TableEntry {
    text: String,
    style: Style,
}

impl TableEntry {
    fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), style: Style::new() }
    }

    fn heading(text: impl Into<String>) -> Self {
        Self { text: text.into(), style: BOLD }
    }
}

/// Rows whose first entry is their name. Columns that do not fit go on in a further panel.
fn layout(rows: &[Vec<TableEntry>], terminal_width: usize) -> String {
    let columns = rows.first().map_or(0, Vec::len);
    let width_of = |column: usize| {
        rows.iter().map(|row| row[column].text.chars().count() + GAP).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..columns).map(width_of).collect();
    let mut panels = Vec::new();
    let mut first = 1;
    while first < columns {
        let mut used = INDENT.len() + widths[0];
        let fitting = widths[first..].iter().take_while(|&&width| {
            used += width;
            used <= terminal_width + GAP
        });
        let end = first + fitting.count().max(1);
        let mut panel = String::new();
        for row in rows {
            let mut line = INDENT.to_owned();
            for column in [0].into_iter().chain(first..end) {
                let TableEntry { text, style } = &row[column];
                let _ = write!(
                    line,
                    "{style}{text}{style:#}{}",
                    " ".repeat(widths[column] - text.chars().count())
                );
            }
            panel.extend([line.trim_end(), "\n"]);
        }
        panels.push(panel);
        first = end;
    }
    panels.join("\n")
}

/// The first row holds the headings.
pub(super) fn of_text(rows: &[Vec<String>], terminal_width: usize) -> String {
    let entries = rows.iter().enumerate().map(|(index, row)| {
        let entry = if index == 0 { TableEntry::heading } else { TableEntry::plain };
        row.iter().map(|text| entry(text.clone())).collect()
    });
    layout(&entries.collect::<Vec<_>>(), terminal_width)
}

/// The status that stands for several. Skipped stands only for results that were all skipped.
fn overall<'r>(results: impl IntoIterator<Item = &'r &'r Judgement>) -> Option<Status> {
    results
        .into_iter()
        .map(|result| result.status())
        .max_by_key(|status| (status.was_checked(), *status))
}

/// A cell without its target and its selector.
type ModeColumn<'r> = (Option<Denormal>, &'r Tuning);

fn mode_of(result: &Judgement) -> ModeColumn<'_> {
    (result.subject.cell.denormal, &result.subject.cell.tuning)
}

/// Level, wave size and features are named only if they vary among `all`.
fn mode_label<'r>(
    (denormal, tuning): ModeColumn,
    all: impl Iterator<Item = &'r ModeColumn<'r>> + Clone,
) -> String {
    let varying = tuning.among(all.map(|&(_, tuning)| tuning));
    format!("{} {varying}", denormal.map_or(OWN_MODE.to_owned(), |it| it.to_string()))
        .trim_end()
        .to_owned()
}

pub(super) fn summary(results: &[&Judgement], terminal_width: usize) -> String {
    let targets: IndexSet<_> =
        results.iter().filter_map(|result| result.subject.cell.target.as_deref()).collect();
    let modes: IndexSet<_> = results.iter().map(|result| mode_of(result)).collect();
    let entry = |target: &str, mode: ModeColumn| {
        let here = results.iter().filter(|result| {
            result.subject.cell.target.as_deref() == Some(target) && mode_of(result) == mode
        });
        let Some(status) = overall(here.clone()) else { return TableEntry::default() };
        let is_partly_unverified = matches!(status, Status::Pass | Status::Known)
            && here.clone().any(|it| it.status() == Status::Unverified || !it.gaps().is_empty());
        let mut text = match status {
            Status::Known if here.clone().any(|result| result.status() == Status::Pass) => {
                "pass~".to_owned()
            }
            _ if status.is_failure() => {
                format!("{} {status}", here.filter(|result| result.status().is_failure()).count())
            }
            _ => status.to_string(),
        };
        text.extend(is_partly_unverified.then_some('?'));
        TableEntry { text, style: status_style(status) }
    };
    let mut rows = vec![
        [""].iter().chain(&targets).map(|name| TableEntry::heading(*name)).collect::<Vec<_>>(),
    ];
    for &mode in &modes {
        rows.push(
            [TableEntry::plain(mode_label(mode, modes.iter()))]
                .into_iter()
                .chain(targets.iter().map(|target| entry(target, mode)))
                .collect(),
        );
    }
    layout(&rows, terminal_width)
}

/// A case has a second row only where the selectors differ.
pub(super) fn cases(
    results: &[&Judgement],
    terminal_width: usize,
    is_shown: impl Fn(&Judgement) -> bool,
) -> String {
    type Column<'r> = (&'r str, ModeColumn<'r>);
    let mut columns = IndexSet::<Column>::new();
    let mut cases = IndexMap::<
        (&str, Option<Shape>),
        IndexMap<Option<Selector>, IndexMap<Column, Vec<&Judgement>>>,
    >::new();
    let shown: IndexSet<_> = results
        .iter()
        .filter(|result| is_shown(result))
        .map(|result| result.subject.function())
        .collect();
    for result in results.iter().filter(|result| shown.contains(&result.subject.function())) {
        if let (Some(function), Some(column)) = (
            result.subject.function(),
            result.subject.cell.target.as_deref().zip(Some(mode_of(result))),
        ) {
            columns.insert(column);
            cases
                .entry((function, result.subject.shape()))
                .or_default()
                .entry(result.subject.cell.selector)
                .or_default()
                .entry(column)
                .or_default()
                .push(result);
        }
    }
    let heading = |text: &dyn Fn(&Column) -> String| {
        [TableEntry::default()]
            .into_iter()
            .chain(columns.iter().map(text).map(TableEntry::heading))
            .collect()
    };
    let mut rows: Vec<Vec<_>> = vec![
        heading(&|(target, _)| (*target).to_owned()),
        heading(&|&(_, mode)| mode_label(mode, columns.iter().map(|(_, it)| it))),
    ];
    for (&(name, shape), by_selector) in &cases {
        let has_both_shapes = [Shape::Fused, Shape::Split]
            .iter()
            .all(|&shape| cases.contains_key(&(name, Some(shape))));
        let name = source_name(name);
        let function = shape
            .filter(|_| has_both_shapes)
            .map_or(name.to_string(), |shape| format!("{name}, {shape}"));
        let entries = by_selector.iter().map(|(selector, by_column)| {
            (
                selector,
                columns
                    .iter()
                    .map(|column| {
                        by_column.get(column).map(|results| case_entry(results)).unwrap_or_default()
                    })
                    .collect(),
            )
        });
        let entries: Vec<(_, Vec<_>)> = entries.collect();
        let agree = entries.iter().all(|(_, row)| *row == entries[0].1);
        for (selector, row) in entries.into_iter().take(if agree { 1 } else { usize::MAX }) {
            let suffix = selector
                .filter(|_| !agree)
                .map(|selector| format!(" ({selector})"))
                .unwrap_or_default();
            rows.push(
                [TableEntry::plain(format!("{function}{suffix}"))].into_iter().chain(row).collect(),
            );
        }
    }
    layout(&rows, terminal_width)
}

fn case_entry(results: &[&Judgement]) -> TableEntry {
    let status = overall(results).unwrap_or(Status::Skipped);
    let mark = match status {
        Status::Known => "~",
        _ if status.is_failure() => "!",
        _ => "",
    };
    let forms = results.iter().find_map(|result| result.attachments.forms.as_ref());
    // Code without a multiply-add is news only where one was looked for.
    let is_of_shape = results.iter().any(|result| result.subject.check == Check::Shape);
    let forms = forms.filter(|forms| is_of_shape || !forms.names.is_empty());
    let label = forms.map(|forms| match (&forms.names[..], &forms.mnemonics[..]) {
        ([], [named, ..]) => named.clone(),
        (names, _) => forms_label(names),
    });
    TableEntry {
        text: format!("{}{mark}", label.unwrap_or_else(|| status.to_string())),
        style: status_style(status),
    }
}

/// Such as `2×fma+mul_add`. A lone form keeps its own name, `fmac` or `mac`.
pub(super) fn forms_label(forms: &[Form]) -> String {
    match forms {
        [] => "none".to_owned(),
        [form] => form.to_string(),
        _ => {
            let tally: Tally = forms.iter().map(|&form| (Item::Form(form), 1)).collect();
            join(
                tally.iter().map(|(item, count)| {
                    if count == 1 { item.to_string() } else { format!("{count}×{item}") }
                }),
                "+",
            )
        }
    }
}
