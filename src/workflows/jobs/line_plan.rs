//! Which RUN lines of a group a selection runs, and what one's failure means for the next.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::languages::lit::{Group, RunLine};
use crate::model::{Note, Outcome, PartialCell, Skip};
use crate::workflows::{Selection, WorkflowContext};

/// A RUN line to execute.
pub(super) struct PlannedLine {
    pub index: usize,
    /// `None` if it runs only for the sake of a selected line, and gets no result.
    pub selected_cell: Option<PartialCell>,
    /// A chip that `--target` names is skipped as it is in suites. Other lines run as under lit.
    pub lacking_chip: Option<Skip>,
}

pub(super) fn plan_lines(
    group: &Group,
    lines: &[RunLine],
    context: &WorkflowContext,
    selection: &Selection,
) -> Vec<PlannedLine> {
    let mut selected = BTreeMap::new();
    for (index, mut cells) in cells_of(group, lines) {
        if cells.is_empty() {
            cells.insert(PartialCell::default());
        }
        let cell = cells.into_iter().find(|cell| selection.has_cell(&context.targets, cell));
        if let Some(cell) = cell.filter(|_| selection.has_run_line(lines[index].number)) {
            selected.insert(index, cell);
        }
    }
    let needed = group.needed_for(|index| selected.contains_key(&index));
    let steps = needed.into_iter().map(|index| {
        let cell = selected.remove(&index);
        let chip = cell.as_ref().and_then(|cell| cell.target.as_deref());
        let named_chip =
            chip.filter(|chip| chip.starts_with("gfx") && !selection.targets.is_empty());
        PlannedLine {
            index,
            lacking_chip: named_chip.and_then(|chip| context.toolchain().lack_of_chip(chip)),
            selected_cell: cell.map(|cell| context.targets.named(cell)),
        }
    });
    steps.collect()
}

/// A line that only checks output belongs to each cell that this may come from, the latest first.
fn cells_of(group: &Group, lines: &[RunLine]) -> BTreeMap<usize, IndexSet<PartialCell>> {
    let mut cells = BTreeMap::<_, IndexSet<_>>::new();
    for &index in &group.members {
        let own = match lines[index].cell() {
            Some(cell) => [cell].into(),
            None => {
                let sources = group.sources(index).into_iter().rev();
                sources.filter_map(|source| cells.get(&source)).flatten().cloned().collect()
            }
        };
        cells.insert(index, own);
    }
    cells
}

#[derive(Clone)]
pub(super) struct LineResult {
    pub outcome: Outcome,
    pub notes: Vec<Note>,
}

impl From<Outcome> for LineResult {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, notes: Vec::new() }
    }
}

/// What went wrong with the lines so far, by their indices.
#[derive(Default)]
pub(super) struct EarlierProblems {
    /// Why a line did not run.
    skips: BTreeMap<usize, Skip>,
    /// Why its output is not that of the chip which it names.
    generic_code: BTreeMap<usize, Skip>,
    /// Of lines that get no result of their own.
    unseen_failures: BTreeMap<usize, LineResult>,
}

impl EarlierProblems {
    pub fn note(&mut self, planned: &PlannedLine, ending: &LineResult) {
        match &ending.outcome {
            // A line that compiled generic code did run, and has left its files.
            Outcome::Skipped(skip) if !self.generic_code.contains_key(&planned.index) => {
                self.skips.insert(planned.index, skip.clone());
            }
            outcome if outcome.status().is_failure() && planned.selected_cell.is_none() => {
                self.unseen_failures.insert(planned.index, ending.clone());
            }
            _ => {}
        }
    }

    pub fn skip_before(&self, group: &Group, index: usize) -> Option<Skip> {
        first_among(&self.skips, || group.prerequisites(index))
    }

    /// The line's own warning, or that of a line whose output it reads.
    pub fn generic_code_in(
        &mut self,
        group: &Group,
        index: usize,
        own: Option<Skip>,
    ) -> Option<Skip> {
        let warning = own.or_else(|| first_among(&self.generic_code, || group.sources(index)))?;
        self.generic_code.insert(index, warning.clone());
        Some(warning)
    }

    /// A check such as `not grep` passes on what a failed compile leaves behind.
    pub fn failed_input_of(&self, group: &Group, index: usize) -> Option<LineResult> {
        let mut ending = first_among(&self.unseen_failures, || group.makers(index))?;
        ending.notes.push(Note::FromEarlierLine);
        Some(ending)
    }
}

/// `lines` takes time to work out, and most runs have no failure.
fn first_among<T: Clone>(
    problems: &BTreeMap<usize, T>,
    lines: impl FnOnce() -> Vec<usize>,
) -> Option<T> {
    let lines = if problems.is_empty() { Vec::new() } else { lines() };
    lines.iter().find_map(|line| problems.get(line)).cloned()
}
