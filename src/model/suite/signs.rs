//! How a known deviation is told in any function, and not only in the cases that list it.

use regex::Regex;
use serde::Deserialize;

use crate::isa::generation;
use crate::model::{Cell, Selector, WrongValue};
use crate::support::error::FileError;
use crate::support::folder::TextFile;
use crate::support::yaml::{Lines, Spanned};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenSigns {
    causes: Lines,
    ir: Option<Lines>,
    code: Option<Lines>,
    listing: Option<Lines>,
    isel: Option<Selector>,
    generations: Option<Vec<u32>>,
}

#[derive(Debug)]
pub(crate) struct Signs {
    /// One of these matches the failure's cause, or the one that its last instruction would give.
    causes: Vec<glob::Pattern>,
    /// Each of these is found in the function's IR.
    ir: Vec<Regex>,
    /// Each of these is found in the instructions that the wrong value depends on.
    code: Vec<Regex>,
    /// Each of these is found anywhere in the function's code.
    listing: Vec<Regex>,
    selector: Option<Selector>,
    generations: Option<Vec<u32>>,
}

/// A wrong value, and where it came from.
#[derive(Clone, Copy)]
pub(crate) struct FailureContext<'a> {
    pub wrong: &'a WrongValue,
    pub ir: &'a str,
    pub assembly: &'a str,
    pub cell_kind: CellKind,
}

/// As much of a cell as signs speak of.
#[derive(Clone, Copy)]
pub(crate) struct CellKind {
    pub selector: Option<Selector>,
    pub generation: Option<u32>,
}

impl From<&Cell> for CellKind {
    fn from(cell: &Cell) -> Self {
        Self { selector: Some(cell.selector), generation: generation(&cell.target.mcpu) }
    }
}

impl Signs {
    pub(super) fn read(written: &WrittenSigns, file: &TextFile) -> Result<Self, FileError> {
        let regexes = |lines: &Option<Lines>| {
            let items = lines.iter().flat_map(Lines::items);
            let regex = |it: &Spanned<String>| {
                Regex::new(&it.value).map_err(|error| file.error_at(it, error))
            };
            items.map(regex).collect::<Result<_, _>>()
        };
        let pattern = |it: &Spanned<String>| {
            glob::Pattern::new(&it.value).map_err(|error| file.error_at(it, error))
        };
        Ok(Self {
            causes: written.causes.items().iter().map(pattern).collect::<Result<_, _>>()?,
            ir: regexes(&written.ir)?,
            code: regexes(&written.code)?,
            listing: regexes(&written.listing)?,
            selector: written.isel,
            generations: written.generations.clone(),
        })
    }

    pub fn allow(&self, CellKind { selector, generation }: CellKind) -> bool {
        let has_it = |own: &Vec<u32>| generation.is_some_and(|it| own.contains(&it));
        self.selector.is_none_or(|own| Some(own) == selector)
            && self.generations.as_ref().is_none_or(has_it)
    }

    pub fn are_in(
        &self,
        FailureContext { wrong, ir, assembly, cell_kind }: FailureContext,
    ) -> bool {
        // A broken rule has no trace, and a trace does not follow branches.
        let trace = wrong.trace.to_string();
        let code = if wrong.trace.steps().len() > 1 { &trace } else { assembly };
        let by_last = wrong.cause_by_last_instruction().map(|cause| cause.to_string());
        let names = [Some(wrong.cause_name()), by_last];
        names.iter().flatten().any(|name| self.causes.iter().any(|it| it.matches(name)))
            && self.allow(cell_kind)
            && self.listing.iter().all(|sign| sign.is_match(assembly))
            && self.ir.iter().all(|sign| sign.is_match(ir))
            && self.code.iter().all(|sign| sign.is_match(code))
    }
}
