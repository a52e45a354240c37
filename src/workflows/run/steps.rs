//! Which RUN lines of a group a selection runs, in which cells, and what one's setback means for the next.

use std::collections::BTreeMap;

use crate::languages::lit::{Group, RunLine};
use crate::model::Spelled;
use crate::model::results::Status;
use crate::tools::shell::Failure;

/// A RUN line to execute. It has no cell if it runs only for the sake of a selected one.
pub(super) struct Step {
    pub index: usize,
    pub selected_cell: Option<Spelled>,
}

pub(super) fn steps_of(
    group: &Group,
    lines: &[RunLine],
    selects: impl Fn(&RunLine, &Spelled) -> bool,
) -> Vec<Step> {
    let (mut cells, mut selected) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for &index in &group.members {
        // A line that only checks output belongs to each cell that it may come from, the latest first.
        let mut own = Vec::from_iter(lines[index].cell());
        if own.is_empty() {
            for cell in
                group.sources(index).iter().rev().filter_map(|source| cells.get(source)).flatten()
            {
                if !own.contains(cell) {
                    own.push(Spelled::clone(cell));
                }
            }
        }
        let unknown = [Spelled::default()];
        let candidates = if own.is_empty() { &unknown[..] } else { &own };
        if let Some(cell) = candidates.iter().find(|cell| selects(&lines[index], cell)) {
            selected.insert(index, cell.clone());
        }
        cells.insert(index, own);
    }
    let needed = group.needed_for(|index| selected.contains_key(&index));
    needed.into_iter().map(|index| Step { index, selected_cell: selected.remove(&index) }).collect()
}

/// What went wrong with the lines so far, by their indices.
#[derive(Default)]
pub(super) struct Setbacks {
    /// Why a line did not run.
    skips: BTreeMap<usize, String>,
    /// Why its output is not that of the chip which it names.
    generic_code: BTreeMap<usize, String>,
    /// Of lines that get no result of their own.
    unseen_failures: BTreeMap<usize, Failure>,
}

impl Setbacks {
    pub fn note(&mut self, step: &Step, outcome: &Result<(), Failure>) {
        let Err(failure) = outcome else { return };
        if failure.status == Status::Skipped && !self.generic_code.contains_key(&step.index) {
            self.skips.insert(step.index, failure.message.clone());
        } else if failure.status.is_failure() && step.selected_cell.is_none() {
            self.unseen_failures.insert(step.index, failure.clone());
        }
    }

    pub fn skip_before(&self, group: &Group, index: usize) -> Option<String> {
        first_among(&self.skips, || group.prerequisites(index))
    }

    /// The line's own warning, or that of a line whose output it reads.
    pub fn generic_code_in(
        &mut self,
        group: &Group,
        index: usize,
        own: Option<String>,
    ) -> Option<String> {
        let warning = own.or_else(|| first_among(&self.generic_code, || group.sources(index)))?;
        self.generic_code.insert(index, warning.clone());
        Some(warning)
    }

    /// A check such as `not grep` passes on what a failed compile leaves behind.
    pub fn failed_input_of(&self, group: &Group, index: usize) -> Option<Failure> {
        let failure = first_among(&self.unseen_failures, || group.makers(index))?;
        Some(Failure {
            message: format!("a line whose file it reads failed: {}", failure.message),
            ..failure
        })
    }
}

fn first_among<T: Clone>(
    setbacks: &BTreeMap<usize, T>,
    lines: impl FnOnce() -> Vec<usize>,
) -> Option<T> {
    let lines = if setbacks.is_empty() { Vec::new() } else { lines() };
    lines.iter().find_map(|line| setbacks.get(line)).cloned()
}
