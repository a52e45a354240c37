//! A suite at a glance: what each multiply-add became, with shapes down and chips across.
//!
//! ```text
//!                 gfx803    gfx900        gfx1010       gfx1030
//! add +1          v_fma_f16 ───────────── v_fma_mix_f32 ───────
//!   preserve-sign v_mac_f32 v_mad_mix_f32 v_fma_mix_f32 ───────
//! ```
//!
//! A case's first row is for its first mode and selector, and further rows are for those that
//! differ. Cases with equal rows are merged, and so are equal cells that stand side by side.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{BOLD, DIM};
use crate::model::{Form, FormsShown, Item, Judgement, PartialCell, Tally};
use crate::support::text::shortened;

pub(super) const LEGEND: &str = "\
    A case's first row holds for each mode and selector that no further row names.\n\
    ─: as on the left   *: among other forms   +2: and two more cases, which --table shows";
/// A chip's column is moved to a further panel before the names get narrower than this.
const LEAST_NAME_WIDTH: usize = 22;

/// One entry for each chip.
type OverviewRow = Vec<String>;

/// A case's rows, each under what sets it apart from the first.
type OverviewRows = Vec<(String, OverviewRow)>;

/// `results` are those of the shape check.
pub(super) fn render(results: &[&Judgement], width: usize) -> String {
    let chips = results.iter().filter_map(|it| it.subject.cell.target.as_deref()).unique();
    let chips = chips.collect_vec();
    let (mut panels, mut rest) = (Vec::new(), &chips[..]);
    while !rest.is_empty() {
        let table = |count| OverviewTable::of(results, &rest[..count]);
        let fits = |&count: &usize| table(count).columns_width() + LEAST_NAME_WIDTH <= width;
        let count = (2..=rest.len()).take_while(fits).last().unwrap_or(1);
        panels.push(table(count).render(width));
        rest = &rest[count..];
    }
    panels.join("\n")
}

struct OverviewTable {
    chips: OverviewRow,
    cases: IndexMap<OverviewRows, Vec<String>>,
    /// With the space that follows each.
    widths: Vec<usize>,
}

impl OverviewTable {
    fn of(results: &[&Judgement], chips: &[&str]) -> Self {
        let mut by_case = IndexMap::<String, IndexMap<PartialCell, OverviewRow>>::new();
        for result in results {
            let cell = &result.subject.cell;
            let Some(column) = chips.iter().position(|&it| Some(it) == cell.target.as_deref())
            else {
                continue;
            };
            let rows = by_case.entry(name_of(result)).or_default();
            let row = rows.entry(PartialCell { target: None, ..cell.clone() });
            row.or_insert_with(|| vec![String::new(); chips.len()])[column] = entry(result);
        }
        let mut cases = IndexMap::<_, Vec<_>>::new();
        for (name, rows) in by_case {
            cases.entry(distinct(&rows)).or_default().push(name);
        }
        let chips = chips.iter().map(ToString::to_string).collect();
        let widths = widths(cases.keys().flatten().map(|(_, row)| row).chain([&chips]));
        Self { chips, cases, widths }
    }

    fn columns_width(&self) -> usize {
        self.widths.iter().sum()
    }

    fn render(&self, width: usize) -> String {
        let labelled = self.cases.iter().flat_map(|(rows, names)| {
            let others = rows.iter().skip(1).map(|(setting, _)| format!("  {setting}"));
            let more =
                if names.len() > 1 { format!(" +{}", names.len() - 1) } else { String::new() };
            let room = width.saturating_sub(self.columns_width() + more.len());
            let name =
                format!("{}{more}", shortened(&names[0], room.max(LEAST_NAME_WIDTH / 2) - 1));
            [name].into_iter().chain(others).zip(rows.iter().map(|(_, row)| row))
        });
        let labelled = labelled.collect_vec();
        let left = labelled.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        let mut text = format!("{:left$} {BOLD}{}{BOLD:#}\n", "", self.line(&self.chips));
        for (label, row) in labelled {
            let _ = writeln!(text, "{label:left$} {}", self.line(row));
        }
        text
    }

    fn line(&self, row: &OverviewRow) -> String {
        let spans = spans(row).map(|(text, columns)| {
            let width = self.widths[columns.clone()].iter().sum::<usize>() - 1;
            match width.saturating_sub(text.len() + 1) {
                rest if columns.len() > 1 && !text.is_empty() => {
                    format!("{text} {DIM}{}{DIM:#}", "─".repeat(rest))
                }
                _ => format!("{text:width$}"),
            }
        });
        spans.collect_vec().join(" ").trim_end().to_owned()
    }
}

/// Each run of equal entries, with its columns.
fn spans(row: &OverviewRow) -> impl Iterator<Item = (&String, std::ops::Range<usize>)> {
    row.iter().dedup_with_count().scan(0, |start, (count, text)| {
        *start += count;
        Some((text, *start - count..*start))
    })
}

/// A span has to leave a mark under each of its chips but the first.
fn widths<'r>(rows: impl Iterator<Item = &'r OverviewRow>) -> Vec<usize> {
    let spans = rows.flat_map(spans).sorted_by_key(|(_, columns)| columns.len()).collect_vec();
    let mut widths = vec![0; spans.iter().map(|(_, columns)| columns.end).max().unwrap_or(0)];
    for (text, columns) in spans {
        let needed = text.len() + if columns.len() > 1 { " ─── ".chars().count() } else { 1 };
        widths[columns.start] += needed.saturating_sub(widths[columns.clone()].iter().sum());
    }
    widths
}

fn name_of(result: &Judgement) -> String {
    let name = result.subject.function().unwrap_or_default();
    let shape = result.subject.shape().filter(|_| result.subject.file.ends_with(".mlir"));
    shape.map_or(name.to_owned(), |shape| format!("{name}, {shape}"))
}

/// The most particular of its instructions.
fn entry(result: &Judgement) -> String {
    const RANKS: [Form; 3] = [Form::MadMix, Form::FmaMix, Form::PkFma];
    let Some(FormsShown { names, mnemonics, .. }) = &result.attachments.forms else {
        return result.outcome.without_excuse().status().to_string();
    };
    let chosen = names.iter().position_min_by_key(|form| (!RANKS.contains(form), *form));
    let Some(index) = chosen else {
        return mnemonics.first().map_or("none", String::as_str).to_owned();
    };
    let tally: Tally = names.iter().map(|&form| (Item::Form(form), 1)).collect();
    let mark = if tally.iter().count() > 1 { "*" } else { "" };
    format!("{}{mark}", mnemonics.get(index).cloned().unwrap_or_else(|| names[index].to_string()))
}

/// A row is named by just the axes that its settings have in common, if no other row has those.
fn distinct(rows: &IndexMap<PartialCell, OverviewRow>) -> OverviewRows {
    let all: IndexSet<_> = rows.values().collect();
    let named = all.into_iter().map(|row| {
        let settings = || rows.keys().filter(|&setting| rows[setting] == *row);
        let only_this = |axes: &Vec<String>| {
            let mut alike =
                rows.iter().filter(|(it, _)| axes.iter().all(|a| axes_of(it).contains(a)));
            alike.all(|(_, other)| other == row)
        };
        let names = settings().filter_map(|setting| {
            Some(axes_of(setting).into_iter().powerset().find(only_this)?.join("/"))
        });
        (names.unique().join(", "), row.clone())
    });
    named.collect()
}

fn axes_of(setting: &PartialCell) -> Vec<String> {
    setting.to_string().split('/').map(Into::into).collect()
}
