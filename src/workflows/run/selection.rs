//! The part of the work that the command line asks for. An empty list is no restriction.

use std::sync::Arc;

use super::discover::Inputs;
use crate::model::results::Check;
use crate::model::{Cell, Denormal, Selector, Target, Targets};
use crate::support::error::Error;
use crate::support::text::suggestion;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct Selection {
    /// Targets, by name or alias, or `all` [default: those marked `default`]
    #[arg(long = "target", value_name = "NAMES", value_delimiter = ',')]
    pub targets: Vec<String>,
    /// Denormal modes [default: ieee,preserve-sign]
    #[arg(long = "denormal", value_name = "MODES", value_delimiter = ',')]
    pub denormals: Vec<Denormal>,
    /// Instruction selectors [default: both]
    #[arg(long = "isel", value_name = "SELECTORS", value_delimiter = ',')]
    pub selectors: Vec<Selector>,
    /// Only these functions
    #[arg(long = "function", value_name = "NAMES", value_delimiter = ',')]
    pub functions: Vec<String>,
    #[arg(skip)]
    pub checks: Vec<Check>,
    #[arg(skip)]
    pub run_lines: Vec<usize>,
}

fn admits<T: PartialEq>(chosen: &[T], value: Option<&T>) -> bool {
    chosen.is_empty() || value.is_some_and(|value| chosen.contains(value))
}

impl Selection {
    pub fn has_check(&self, check: Check) -> bool {
        admits(&self.checks, Some(&check))
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|chosen| chosen == name)
    }

    pub fn narrows_cells(&self) -> bool {
        !(self.targets.is_empty() && self.denormals.is_empty() && self.selectors.is_empty())
    }

    pub fn has_run_line(&self, number: usize) -> bool {
        admits(&self.run_lines, Some(&number))
    }

    /// For a RUN line, whose cell may be known only in part.
    pub fn has_cell(
        &self,
        targets: &Targets,
        mcpu: Option<&str>,
        denormal: Option<Denormal>,
        selector: Option<Selector>,
    ) -> bool {
        let is_named = |name: &String| {
            name == "all" || mcpu.is_some_and(|mcpu| targets.name_of(mcpu) == targets.name_of(name))
        };
        (self.targets.is_empty() || self.targets.iter().any(is_named))
            && admits(&self.denormals, denormal.as_ref())
            && admits(&self.selectors, selector.as_ref())
    }

    /// The matrix. `is_chip` says which names without a target file may stand in it.
    pub fn cells(
        &self,
        targets: &Targets,
        is_chip: impl Fn(&str) -> bool,
    ) -> Result<Vec<Cell>, Error> {
        let is_chosen = |target: &&Arc<Target>| match &self.targets[..] {
            [] => target.default,
            names => names.iter().any(|name| name == "all" || targets.name_of(name) == target.name),
        };
        let mut chosen: Vec<_> = targets.all().iter().filter(is_chosen).cloned().collect();
        for name in
            self.targets.iter().filter(|name| *name != "all" && targets.find(name).is_none())
        {
            if !is_chip(name) {
                let known = targets.all().iter().map(|target| &target.name);
                return Err(Error::Request(format!(
                    "unknown target `{name}`{}",
                    suggestion(name, known)
                )));
            }
            if chosen.iter().all(|target| target.name != *name) {
                chosen.push(Arc::new(Target::without_facts(name)));
            }
        }
        let denormals = sorted_or(&self.denormals, &[Denormal::Ieee, Denormal::PreserveSign]);
        let selectors = sorted_or(&self.selectors, &[Selector::Sdag, Selector::Gisel]);
        let mut cells = Vec::new();
        for target in chosen {
            for &denormal in &denormals {
                cells.extend(selectors.iter().map(|&selector| Cell {
                    target: target.clone(),
                    denormal,
                    selector,
                }));
            }
        }
        Ok(cells)
    }

    /// Each `--function` has to name one of `known`, so that a typo cannot shrink a run unseen.
    pub fn ensure_functions_among(&self, known: &[&str]) -> Result<(), Error> {
        match self.functions.iter().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(Error::Request(format!(
                "nothing to check: there is no function `{name}`{}",
                suggestion(name, known)
            ))),
            None => Ok(()),
        }
    }

    pub fn nothing_matches(&self, inputs: &Inputs) -> Error {
        let hint = if inputs.suites.is_empty() && inputs.test_files.is_empty() {
            ": found no test file"
        } else {
            ""
        };
        Error::Request(format!("the selection matches nothing{hint}"))
    }
}

fn sorted_or<T: Copy + Ord>(chosen: &[T], default: &[T]) -> Vec<T> {
    let values = if chosen.is_empty() { default } else { chosen };
    values.iter().copied().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
