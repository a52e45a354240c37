//! The part of the work that a request asks for. An empty list is no restriction.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::{Itertools, iproduct};

use super::Error;
use super::discover::DiscoveredFiles;
use crate::languages::retarget::Overrides;
use crate::languages::source::Source;
use crate::model::{Cell, Check, Denormal, PartialCell, Selector, Target, Targets, Tuning};
use crate::support::demangle::{is_called, source_name};
use crate::support::text::suggestion;

/// As a target's name: every target that has a file.
pub(super) const ALL: &str = "all";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    pub targets: Vec<String>,
    /// For given code, in place of `targets`: they count only if it does not settle its chip.
    pub projects_targets: Vec<String>,
    pub denormals: Vec<Denormal>,
    pub selectors: Vec<Selector>,
    pub opt_levels: Vec<u8>,
    pub waves: Vec<u32>,
    /// Each is one value of the axis, and an empty one is llc's default.
    pub feature_lists: Vec<String>,
    pub functions: Vec<String>,
    pub checks: Vec<Check>,
    pub run_lines: Vec<usize>,
    /// Unless `checks` names them.
    pub omits_goldens: bool,
    /// The numeric check on lit tests takes their code from there, so it runs them too.
    pub needs_output_of_run_lines: bool,
}

fn admits<T: PartialEq>(chosen: &[T], value: Option<&T>) -> bool {
    chosen.is_empty() || value.is_some_and(|value| chosen.contains(value))
}

impl Selection {
    pub(super) fn has_check(&self, check: Check) -> bool {
        let is_omitted = self.omits_goldens && check == Check::Golden && self.checks.is_empty();
        admits(&self.checks, Some(&check)) && !is_omitted
    }

    pub(super) fn has_function(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|chosen| is_called(name, chosen))
    }

    /// The indices of the selected ones.
    pub(super) fn functions_of(&self, source: &Source) -> Vec<usize> {
        let selected = source.names().enumerate().filter(|(_, name)| self.has_function(name));
        selected.map(|(index, _)| index).collect()
    }

    /// An axis that is left open gets only llc's default, and not the whole matrix.
    pub(super) fn in_one_mode(mut self) -> Self {
        if self.denormals.is_empty() {
            self.denormals.push(Denormal::Ieee);
        }
        if self.selectors.is_empty() {
            self.selectors.push(Selector::Sdag);
        }
        self
    }

    /// It takes the default ones, or all.
    pub(super) fn names_no_chip(&self) -> bool {
        self.targets.iter().all(|name| name == ALL)
    }

    pub(super) fn narrows_cells(&self) -> bool {
        !(self.targets.is_empty() && self.denormals.is_empty() && self.selectors.is_empty())
    }

    /// A chip or a mode that is asked for by name counts for more than a function's own.
    pub(super) fn overrides(&self) -> Overrides {
        Overrides { chip: !self.targets.is_empty(), mode: !self.denormals.is_empty() }
    }

    pub(super) fn has_run_line(&self, number: usize) -> bool {
        admits(&self.run_lines, Some(&number))
    }

    pub(super) fn has_cell(&self, targets: &Targets, cell: &PartialCell) -> bool {
        self.admits(targets, cell) && self.tunings().contains(&cell.tuning)
    }

    /// As `has_cell`, but an axis that is not asked about need not have llc's default.
    pub(super) fn admits(&self, targets: &Targets, cell: &PartialCell) -> bool {
        let target = cell.target.as_deref().map(|chip| targets.name_of(chip));
        let is_named = |name: &String| name == ALL || target == Some(targets.name_of(name));
        (self.targets.is_empty() || self.targets.iter().any(is_named))
            && admits(&self.denormals, cell.denormal.as_ref())
            && admits(&self.selectors, cell.selector.as_ref())
            && admits(&self.opt_levels, Some(&cell.tuning.level()))
            && admits(&self.feature_lists, Some(&cell.tuning.mattr.clone().unwrap_or_default()))
    }

    fn tunings(&self) -> Vec<Tuning> {
        let axes = iproduct!(axis(&self.opt_levels), axis(&self.waves), axis(&self.feature_lists));
        let tunings = axes.map(|(opt_level, wave, list)| Tuning {
            opt_level,
            wave,
            mattr: list.filter(|list| !list.is_empty()),
        });
        tunings.unique().collect()
    }

    /// The matrix. `is_chip` says which names without a target file may stand in it.
    pub(super) fn cells(
        &self,
        targets: &Targets,
        is_chip: impl Fn(&str) -> bool,
    ) -> Result<Vec<Cell>, Error> {
        let mut cells = Vec::new();
        for target in self.targets_among(targets, is_chip)? {
            let modes = sorted_or(&self.denormals, [Denormal::Ieee, Denormal::PreserveSign]);
            let selectors = sorted_or(&self.selectors, [Selector::Sdag, Selector::Gisel]);
            let mut tunings = self.tunings();
            tunings.retain(|tuning| tuning.is_possible_on(&target.mcpu));
            let is_named = self.targets.iter().any(|name| targets.name_of(name) == target.name);
            if tunings.is_empty() && is_named {
                return Err(Error::Request(format!("{} has no waves of 32 lanes", target.name)));
            }
            for (tuning, &denormal, &selector) in iproduct!(tunings, &modes, &selectors) {
                cells.push(Cell { target: target.clone(), denormal, selector, tuning });
            }
        }
        Ok(cells)
    }

    pub(super) fn targets_among(
        &self,
        targets: &Targets,
        is_chip: impl Fn(&str) -> bool,
    ) -> Result<Vec<Arc<Target>>, Error> {
        let is_chosen = |target: &&Arc<Target>| match &self.targets[..] {
            [] => target.default,
            names => names.iter().any(|name| name == ALL || targets.name_of(name) == target.name),
        };
        let mut chosen: Vec<_> = targets.all().iter().filter(is_chosen).cloned().collect();
        for name in self.targets.iter().filter(|name| *name != ALL && targets.find(name).is_none())
        {
            if !is_chip(name) {
                let hint = suggestion(name, targets.all().iter().map(|target| &target.name));
                return Err(Error::Request(format!("unknown target `{name}`{hint}")));
            }
            if chosen.iter().all(|target| target.name != *name) {
                chosen.push(targets.find_or_bare(name));
            }
        }
        Ok(chosen)
    }

    /// Each `--function` has to name one of `known`, so that a typo cannot shrink a run unseen.
    pub(super) fn ensure_functions_among<'a>(
        &self,
        known: impl Iterator<Item = &'a str>,
    ) -> Result<(), Error> {
        let known: Vec<_> = known.collect();
        match self.functions.iter().find(|name| !known.iter().any(|symbol| is_called(symbol, name)))
        {
            Some(name) => {
                let hint = suggestion(name, known.into_iter().map(source_name));
                Err(Error::Request(format!(
                    "nothing to check: there is no function `{name}`{hint}"
                )))
            }
            None => Ok(()),
        }
    }

    pub(super) fn nothing_matches(&self, inputs: &DiscoveredFiles) -> Error {
        let hint = if inputs.is_empty() { ": found no test file" } else { "" };
        Error::Request(format!("the selection matches nothing{hint}"))
    }
}

fn sorted_or<T: Copy + Ord>(chosen: &[T], default: [T; 2]) -> BTreeSet<T> {
    if chosen.is_empty() { default.into() } else { chosen.iter().copied().collect() }
}

/// The values that were asked for, or else the one that leaves it to llc.
fn axis<T: Clone>(chosen: &[T]) -> Vec<Option<T>> {
    if chosen.is_empty() { vec![None] } else { chosen.iter().cloned().map(Some).collect() }
}
