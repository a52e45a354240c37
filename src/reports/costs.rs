//! What a new compiler costs: each changed function's resources, and their totals.

use std::collections::HashSet;

use strum::VariantArray;

use crate::model::{Check, Judgement, ResourceChange, ResourceKind};
use crate::support::text::counted;

pub(super) const HEADING: &str = "What the change costs";

pub(super) struct CostTable {
    /// The headings, the totals, and then the functions with the largest regressions first.
    pub rows: Vec<Vec<String>>,
    /// How many functions have no row.
    pub omitted: usize,
}

impl CostTable {
    /// `None` if no function's resources have changed. Those that changed nowhere get no column.
    pub fn of(results: &[Judgement], most: usize) -> Option<Self> {
        let all = changed_functions(results);
        let mut costly: Vec<_> = all.iter().filter(|(_, change)| change.has_changed()).collect();
        costly.sort_by(|(_, a), (_, b)| a.worst_first(b));
        let values_of =
            |kind| all.iter().filter_map(move |(_, change)| change.0.get(&kind).copied());
        let varies = |&kind: &ResourceKind| values_of(kind).any(|[old, new]| old != new);
        let kinds: Vec<_> = ResourceKind::VARIANTS.iter().copied().filter(varies).collect();
        let row = |label: String, entry: &dyn Fn(ResourceKind) -> String| {
            [label].into_iter().chain(kinds.iter().map(|&kind| entry(kind))).collect()
        };
        let mut rows = vec![
            row(String::new(), &|kind| kind.to_string()),
            row(format!("all {}", counted(all.len(), "change")), &|kind| {
                total(kind, values_of(kind))
            }),
        ];
        rows.extend(costly.iter().take(most).map(|(Judgement { subject, .. }, change)| {
            let file = subject.file.rsplit('/').next().unwrap_or_default();
            let label =
                format!("{file} {} {}", subject.function_name().unwrap_or_default(), subject.cell);
            row(label, &|kind| change.0.get(&kind).copied().map(arrow).unwrap_or_default())
        }));
        (!costly.is_empty()).then(|| Self { rows, omitted: costly.len().saturating_sub(most) })
    }
}

/// Each once, although a suite's case has a result for each check.
fn changed_functions(results: &[Judgement]) -> Vec<(&Judgement, &ResourceChange)> {
    let mut with_shape = HashSet::new();
    let changed = results.iter().filter_map(|result| {
        let (since, subject) = (result.since_baseline.as_ref()?, &result.subject);
        let key = (&subject.suite, &subject.file, &subject.scope, &subject.cell);
        let is_first = match subject.check {
            Check::Shape => with_shape.insert(key),
            _ => !with_shape.contains(&key),
        };
        let has_changed = since.change.is_some() || since.resources.has_changed();
        (is_first && has_changed && !since.resources.is_empty())
            .then_some((result, &since.resources))
    });
    changed.collect()
}

fn arrow([old, new]: [u64; 2]) -> String {
    if old == new { old.to_string() } else { format!("{old} → {new}") }
}

/// A sum of occupancies would mean nothing.
fn total(kind: ResourceKind, values: impl Iterator<Item = [u64; 2]> + Clone) -> String {
    let count = |sign| values.clone().filter(|&it| kind.loss(it).signum() == sign).count();
    match kind {
        ResourceKind::Occupancy => format!("{} down, {} up", count(1), count(-1)),
        _ => {
            arrow([0, 1].map(|side| values.clone().map(|it| it[side]).fold(0, u64::saturating_add)))
        }
    }
}
