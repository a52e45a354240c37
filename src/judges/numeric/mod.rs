//! The numeric check: is there a legal execution of the IR that gives what the machine gave?
//!
//! | Step                                                        | In              |
//! |-------------------------------------------------------------|-----------------|
//! | Work out how the function is called or launched             | [`interface`]   |
//! | Draw an input, or aim one at what the last run came close to | [`inputs`]      |
//! | Run both sides on it, and compare                           | [`trial`]       |
//! | Hold the code to the machine's rules on the way             | [`rules`]       |
//! | If they differ, look for other legal executions             | [`reconcile`]   |
//! | Go on until the inputs or the budget are used up            | [`sampling`]    |
//! | Keep the failure that says most, or count what passed       | [`search`]      |
//! | Shrink a failing input, and name the likely cause           | [`witness`]     |
//! | Search again, for failures with other causes                | [`passes`]      |
//!
//! [`contrast`] asks another question with the same parts: do two compilations agree?

mod cause;
mod contrast;
mod exemptions;
mod exhaust;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod inputs;
mod interface;
mod parting;
mod passes;
mod places;
mod preconditions;
mod reconcile;
mod rounds;
mod rules;
mod sampling;
mod search;
mod setting;
mod shrink;
mod staging;
mod tally;
#[cfg(test)]
mod tests;
mod trial;
mod verdicts;
mod witness;

use std::sync::Arc;

pub(crate) use contrast::contrast;
use rustc_hash::FxHashMap;
use setting::Premises;
use verdicts::Circumstances;
pub(crate) use verdicts::{Archive, Verdicts};

use crate::languages::assembly::items::instructions;
use crate::languages::assembly::{Emitted, Listing};
use crate::languages::ir::{Function, Module};
use crate::languages::source::Source;
use crate::model::suite::Fault;
use crate::model::{Cancellation, Cell, Outcome, Pins, Refusals, Search, WrongValue};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Image;
use crate::semantics::interpreter::variable_addresses;

/// The one cause that takes the assembler to find.
pub(crate) const UNSUPPORTED_INSTRUCTION: &str = "unsupported-instruction";

/// Judges the functions of one module, as one version of LLVM compiled them in one cell.
pub(crate) struct Judge<'a> {
    source: &'a Source,
    cell: &'a Cell,
    premises: Premises,
    /// How many may work on one slow function. No verdict depends on it.
    threads: usize,
    /// The calling convention depends on it, and a few rules of the IR.
    llvm_major: u32,
    annotations: rules::Annotations,
    refusals: Refusals,
    /// The last listing. Usually all the functions are in one.
    loaded: Option<Loaded>,
    verdicts: Option<&'a Verdicts<'a>>,
    /// The key of the last listing, for the search that this text describes.
    last_key: Option<(Arc<Listing>, String, blake3::Hash)>,
}

struct Loaded {
    listing: Arc<Listing>,
    addresses: FxHashMap<String, u64>,
    image: Image,
}

/// One function, and the code that was made of it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    module: &'a Module,
    function: &'a Function,
    addresses: &'a FxHashMap<String, u64>,
    listing: &'a Listing,
    image: &'a Image,
    symbol: &'a str,
    premises: &'a Premises,
    llvm_major: u32,
    annotations: rules::Annotations,
    pins: &'a Pins,
}

impl<'a> Judge<'a> {
    pub fn new(source: &'a Source, cell: &'a Cell, llvm_major: u32) -> Self {
        Self {
            source,
            cell,
            premises: cell.into(),
            threads: 1,
            llvm_major,
            annotations: rules::Annotations::of(&source.text),
            refusals: Refusals::default(),
            loaded: None,
            verdicts: None,
            last_key: None,
        }
    }

    pub fn on_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// GlobalISel may have left any function to SelectionDAG.
    pub fn with_fallback(mut self, may_fall_back: bool) -> Self {
        self.premises.may_fall_back = may_fall_back;
        self
    }

    /// It searches only where these have no verdict yet, and adds to them.
    pub fn remembering(self, verdicts: Option<&'a Verdicts<'a>>) -> Self {
        Self { verdicts, ..self }
    }

    /// A function that has one of these instructions fails, whether it executes it or not.
    pub fn refusing(self, refusals: Refusals) -> Self {
        Self { refusals, ..self }
    }

    /// A numeric pass, a wrong value, or unverified. What is `excused` does not count as wrong.
    pub fn judge(
        &mut self,
        function: &str,
        emitted: &Emitted,
        excused: &[Fault],
        search: &Search,
        cancellation: &Cancellation,
    ) -> Outcome {
        let question = verdicts::question(function, &emitted.code().name, excused);
        let shelf = self.verdicts.map(|verdicts| (verdicts, self.key(&emitted.listing, search)));
        let recalled = shelf.and_then(|(verdicts, key)| verdicts.recall(key, &question));
        let threads = self.threads;
        let outcome = recalled.unwrap_or_else(|| {
            let outcome = self
                .subject(function, emitted, &search.pins)
                .and_then(|subject| passes::verify(subject, excused, search, threads, cancellation))
                .unwrap_or_else(|unmodelled| Outcome::Unverified(unmodelled.to_string()));
            if let Some((verdicts, key)) = shelf.filter(|_| !cancellation.is_requested()) {
                verdicts.keep(key, question, &outcome);
            }
            outcome
        });
        self.with_refusals(outcome, function, emitted)
    }

    fn key(&mut self, listing: &Arc<Listing>, search: &Search) -> blake3::Hash {
        let described = format!("{search:?}");
        self.last_key.take_if(|last| !Arc::ptr_eq(&last.0, listing) || last.1 != described);
        let (ir, premises, llvm_major) = (&self.source.text, &self.premises, self.llvm_major);
        let circumstances =
            Circumstances { ir, listing: &listing.text, premises, llvm_major, search };
        self.last_key.get_or_insert_with(|| (listing.clone(), described, circumstances.key())).2
    }

    fn with_refusals(&self, outcome: Outcome, function: &str, emitted: &Emitted) -> Outcome {
        if self.refusals.is_empty() {
            return outcome;
        }
        let chip = &self.cell.target.mcpu;
        let refused =
            instructions(&emitted.code().body).filter_map(|it| self.refusals.get_key_value(it));
        let (asked_for, chosen): (Vec<_>, Vec<_>) =
            refused.partition(|(line, _)| preconditions::asks_for(self.source, function, line));
        let described = |(instruction, reason): &(&String, &String)| {
            format!("`{instruction}`, which llvm-mc refuses for {chip}: {reason}")
        };
        let wrong = |it| WrongValue::of_any_input(UNSUPPORTED_INSTRUCTION, format!("has {it}"));
        match (outcome.with_causes(chosen.first().map(described).map(wrong)), asked_for.first()) {
            (outcome @ Outcome::Fail(_), _) | (outcome, None) => outcome,
            (_, Some(first)) => {
                Outcome::Unverified(format!("the IR asks for {}", described(first)))
            }
        }
    }

    fn subject<'s>(
        &'s mut self,
        name: &str,
        emitted: &'s Emitted,
        pins: &'s Pins,
    ) -> Result<Subject<'s>, Unmodelled> {
        let function = self.source.function(name).and_then(|found| found.ir.as_deref());
        let function = function.ok_or_else(|| Unmodelled::new("a function without IR"))?;
        let module = &self.source.module;
        self.loaded.take_if(|loaded| !Arc::ptr_eq(&loaded.listing, &emitted.listing));
        let Loaded { addresses, image, .. } = self.loaded.get_or_insert_with(|| {
            let addresses = variable_addresses(module);
            let image = Image::load(&emitted.listing.text, &addresses);
            Loaded { listing: emitted.listing.clone(), addresses, image }
        });
        Ok(Subject {
            module,
            function,
            addresses,
            listing: &emitted.listing,
            image,
            symbol: &emitted.code().name,
            premises: &self.premises,
            llvm_major: self.llvm_major,
            annotations: self.annotations,
            pins,
        })
    }
}
