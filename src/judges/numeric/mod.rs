//! The numeric check: is there a legal execution of the IR that gives what the machine gave?
//!
//! This is translation validation by testing. Each step imports only those above it.
//!
//! | Step                                                           | In            |
//! |----------------------------------------------------------------|---------------|
//! | Find the function, its code, its chip and its float mode       | [`subject`]   |
//! | Hold the values of one launch or call                          | [`input`]     |
//! | Work out how the function is called or launched                | [`interface`] |
//! | Prepare both sides, and tell the machine what the IR promises  | [`pair`]      |
//! | Draw an input, or aim one at what the last run came close to   | [`generate`]  |
//! | Run both sides. If they differ, try the other legal executions | [`trial`]     |
//! | Shrink a failing input, and name the likely cause              | [`witness`]   |
//! | Go on until a failure, or until inputs or budget are used up   | [`search`]    |
//! | Find where the code has the variables in local memory          | [`local_layout`] |
//! | Search again, for failures with other causes                   | [`passes`]    |
//! | Keep the verdict for later runs                                | [`cache`]     |
//!
//! [`mir`] puts the output of a pass in the machine's place, as [`intermediate`] describes it.
//! [`differential`] asks another question with the same parts: do two compilations agree?
//! And [`launch`] runs one kernel on a user's own data.

mod cache;
mod differential;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod generate;
mod input;
mod interface;
mod intermediate;
pub(crate) mod launch;
mod local_layout;
mod mir;
mod pair;
mod passes;
mod search;
mod subject;
#[cfg(test)]
mod tests;
mod trial;
mod witness;

use std::sync::Arc;

use cache::KeyParts;
pub(crate) use cache::{Diagnosed, VerdictCache, VerdictStore};
pub(crate) use differential::compare_sides;
pub(crate) use intermediate::RuleKeeper;
use mir::{PassCheck, PrintedMir};
use passes::SearchOrder;
use rustc_hash::FxHashMap;
use subject::{Annotations, TargetConfig, TestedFunction};

use crate::languages::arguments::ToolArguments;
use crate::languages::assembly::items::instructions;
use crate::languages::assembly::{Emitted, Language, Listing};
use crate::languages::source::{Source, SourceKind};
use crate::model::{
    Cancellation, Cell, Defect, Fault, MachineRule, Outcome, Pins, Refusals, Search, WrongValue,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Image;
use crate::semantics::interpreter::{link_local_variables, variable_addresses};

/// Judges the functions of one module, as one version of LLVM compiled them in one cell.
pub(crate) struct Judge<'a> {
    source: &'a Source,
    cell: &'a Cell,
    config: TargetConfig,
    /// How many may work on one slow function. No verdict depends on it.
    threads: usize,
    /// The calling convention depends on it, and a few rules of the IR.
    llvm_major: u32,
    annotations: Annotations,
    refusals: Refusals,
    /// The last listing. Usually all the functions are in one.
    loaded: Option<Loaded>,
    /// The same, if that is MIR.
    printed: Option<PrintedMir>,
    /// Those of the machine's rules that MIR is held to, though no pass has seen to them.
    early_rules: Vec<MachineRule>,
    verdicts: Option<&'a VerdictCache<'a>>,
    /// The key of the last listing, for the search that this text describes.
    last_key: Option<(Arc<Listing>, String, blake3::Hash)>,
}

struct Loaded {
    listing: Arc<Listing>,
    addresses: FxHashMap<String, u64>,
    image: Image,
}

impl<'a> Judge<'a> {
    /// `llc_arguments` may be all that llc was given, or those beyond the cell's.
    pub fn new(
        source: &'a Source,
        cell: &'a Cell,
        llvm_major: u32,
        llc_arguments: &[String],
    ) -> Self {
        Self {
            source,
            cell,
            config: TargetConfig::new(cell, &ToolArguments::of(llc_arguments)),
            threads: 1,
            llvm_major,
            annotations: Annotations::of(&source.text),
            refusals: Refusals::default(),
            loaded: None,
            printed: None,
            early_rules: Vec::new(),
            verdicts: None,
            last_key: None,
        }
    }

    pub fn on_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// It searches only where these have no verdict yet, and adds to them.
    pub fn with_cache(self, verdicts: Option<&'a VerdictCache<'a>>) -> Self {
        Self { verdicts, ..self }
    }

    /// A function that has one of these instructions fails, whether it executes it or not.
    pub fn refusing(self, refusals: Refusals) -> Self {
        Self { refusals, ..self }
    }

    /// MIR has to keep this rule too, whichever passes have run. It is for a judge without a cache.
    pub fn demanding(self, rule: Option<MachineRule>) -> Self {
        Self { early_rules: Vec::from_iter(rule), ..self }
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
        self.search((function, emitted), excused, None, search, cancellation).0
    }

    /// The same, with the kernel's own faults for which launches were discarded.
    pub fn judge_and_diagnose(
        &mut self,
        function: &str,
        emitted: &Emitted,
        search: &Search,
        cancellation: &Cancellation,
    ) -> Diagnosed {
        self.search((function, emitted), &[], Some(self.source), search, cancellation)
    }

    fn search(
        &mut self,
        (function, emitted): (&str, &Emitted),
        excused: &[Fault],
        diagnosed: Option<&Source>,
        search: &Search,
        cancellation: &Cancellation,
    ) -> Diagnosed {
        let query = cache::query(function, &emitted.code().name, excused, diagnosed.is_some());
        let cached = self.verdicts.map(|verdicts| (verdicts, self.key(&emitted.listing, search)));
        let hit = cached.and_then(|(verdicts, key)| verdicts.get(key, &query));
        let threads = self.threads;
        let (outcome, faults) = hit.unwrap_or_else(|| {
            let outcome = match emitted.code().language {
                Language::Mir => self
                    .judge_passes(function, emitted, search, cancellation)
                    .map(|it| (it, Vec::new())),
                Language::Assembly => {
                    let order =
                        SearchOrder { source: diagnosed, excused, search, threads, cancellation };
                    let subject = self.subject(function, emitted, &search.pins);
                    subject.and_then(|it| passes::verify(it, order))
                }
            };
            let outcome = outcome.unwrap_or_else(|unmodelled| {
                (Outcome::Unverified(self.reason_for(function, &unmodelled)), Vec::new())
            });
            if let Some((verdicts, key)) = cached.filter(|_| !cancellation.is_requested()) {
                verdicts.keep(key, query, &outcome);
            }
            outcome
        });
        (self.with_refusals(outcome, function, emitted), faults)
    }

    /// What is not modelled makes no difference to a function that is undefined anyway.
    fn reason_for(&self, function: &str, unmodelled: &Unmodelled) -> String {
        let is_lacking =
            self.source.kind == SourceKind::Ir && !matches!(unmodelled, Unmodelled::Request(_));
        let ir = self.source.function(function).and_then(|it| it.ir.as_deref());
        let on_purpose = ir.filter(|_| is_lacking).and_then(search::undefined_at_entry);
        on_purpose.unwrap_or_else(|| unmodelled.to_string())
    }

    fn judge_passes(
        &mut self,
        name: &str,
        emitted: &Emitted,
        search: &Search,
        cancellation: &Cancellation,
    ) -> Result<Outcome, Unmodelled> {
        let (source, listing) = (self.source, &emitted.listing);
        self.printed.take_if(|printed| !Arc::ptr_eq(&printed.listing, listing));
        let printed = self.printed.get_or_insert_with(|| PrintedMir::new(source, listing.clone()));
        let (triple, config, llvm_major) =
            (&self.cell.target.triple, &self.config, self.llvm_major);
        let rules = &self.early_rules;
        PassCheck { source, printed, name, triple, config, llvm_major, rules, search, cancellation }
            .judge()
    }

    fn key(&mut self, listing: &Arc<Listing>, search: &Search) -> blake3::Hash {
        let described = format!("{search:?}");
        self.last_key.take_if(|last| !Arc::ptr_eq(&last.0, listing) || last.1 != described);
        let (ir, config, llvm_major) = (&self.source.text, &self.config, self.llvm_major);
        let respelled = &self.refusals.respelled;
        let parts = KeyParts { ir, listing: &listing.text, respelled, config, llvm_major, search };
        self.last_key.get_or_insert_with(|| (listing.clone(), described, parts.key())).2
    }

    fn with_refusals(&self, outcome: Outcome, function: &str, emitted: &Emitted) -> Outcome {
        if self.refusals.reasons.is_empty() {
            return outcome;
        }
        let chip = &self.cell.target.mcpu;
        let refused = instructions(&emitted.code().body)
            .filter_map(|it| self.refusals.reasons.get_key_value(it));
        let (asked_for, chosen): (Vec<_>, Vec<_>) =
            refused.partition(|(line, _)| pair::asks_for(self.source, function, line));
        let described = |(instruction, reason): &(&String, &String)| {
            format!("`{instruction}`, which llvm-mc refuses for {chip}: {reason}")
        };
        let wrong =
            |it| WrongValue::of_any_input(Defect::UnsupportedInstruction, format!("has {it}"));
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
    ) -> Result<TestedFunction<'s>, Unmodelled> {
        let function = self.source.function(name).and_then(|found| found.ir.as_deref());
        let function = function.ok_or_else(|| Unmodelled::new("a function without IR"))?;
        let module = &self.source.module;
        self.loaded.take_if(|loaded| !Arc::ptr_eq(&loaded.listing, &emitted.listing));
        let Loaded { addresses, image, .. } = self.loaded.get_or_insert_with(|| {
            let mut addresses = variable_addresses(module);
            link_local_variables(module, &emitted.listing.text, &mut addresses);
            let mut image = Image::load(&emitted.listing.text, &addresses);
            image.respell(&self.refusals.respelled);
            Loaded { listing: emitted.listing.clone(), addresses, image }
        });
        Ok(TestedFunction {
            module,
            function,
            addresses,
            listing: &emitted.listing,
            image,
            symbol: &emitted.code().name,
            config: &self.config,
            llvm_major: self.llvm_major,
            annotations: self.annotations,
            pins,
            intermediate: None,
        })
    }
}
