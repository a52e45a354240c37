//! The numeric check on what some of llc's passes have made of a function.
//!
//! | Their input  | Their output      | Is compared by                                            |
//! |--------------|-------------------|-----------------------------------------------------------|
//! | IR           | IR or generic MIR | the usual search, with the interpreter on both sides      |
//! | generic MIR  | generic MIR       | the same, on the lifted input                             |
//! | either       | selected MIR      | the usual search, with the emulator on the lowered output |
//! | selected MIR | selected MIR      | [`emulated`], which has the emulator on both sides        |

mod emulated;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::intermediate::{HelperLanes, Intermediate, RegisterConvention, Successor};
use super::pair::Pair;
use super::passes::{self, SearchOrder};
use super::subject::{Annotations, TargetConfig, TestedFunction};
use crate::isa::effect::EffectOperation;
use crate::isa::{Feature, Meaning};
use crate::languages::assembly::Listing;
use crate::languages::ir::{Convention, Function, Module};
use crate::languages::mir::{self, Document, MachineFunction};
use crate::languages::source::{Source, SourceKind};
use crate::model::{
    Cancellation, Cause, Defect, Failure, MachineRule, Outcome, Search, WrongBehaviour, WrongValue,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{BoundCallee, Image, STACK_POINTER};
use crate::semantics::interpreter::variable_addresses;
use crate::semantics::mir::generic::{self, Lifted, PoisonReading};
use crate::semantics::mir::selected::{self, LoweringOptions};
use crate::semantics::mir::{
    FrameLayout, Subtarget, awaits_whole_quads, callees, is_generic, listing, meaning_of, outputs,
    reads_other_lanes, with_control_flow_defined,
};
use crate::support::text::join;

/// The name of a lifted function in its module.
const LIFTED: &str = "lifted";

/// What llc has printed after some passes, and what it was given.
pub(super) struct PrintedMir {
    pub listing: Arc<Listing>,
    /// The IR, as the passes have left it.
    module: Module,
    documents: [FxHashMap<String, Document>; 2],
}

impl PrintedMir {
    pub fn new(source: &Source, listing: Arc<Listing>) -> Self {
        let before = if source.kind == SourceKind::Mir { &source.text[..] } else { "" };
        let by_name =
            |text| mir::documents(text).into_iter().map(|it| (it.name.clone(), it)).collect();
        let module =
            Module::parse(&with_control_flow_defined(&mir::embedded_module(&listing.text)));
        Self { module, documents: [by_name(before), by_name(&listing.text)], listing }
    }
}

/// One function before and after some passes.
pub(super) struct PassCheck<'a> {
    /// If it is MIR, as llc prints that without any pass.
    pub source: &'a Source,
    pub printed: &'a PrintedMir,
    pub name: &'a str,
    pub triple: &'a str,
    pub config: &'a TargetConfig,
    pub llvm_major: u32,
    /// Beyond those that the passes call for.
    pub rules: &'a [MachineRule],
    pub search: &'a Search,
    pub cancellation: &'a Cancellation,
}

/// The output of the passes, with what it is to run on.
struct PassOutput<'a> {
    function: MachineFunction<'a>,
    subtarget: Subtarget,
    rules: Vec<MachineRule>,
}

impl PassOutput<'_> {
    fn options<'o>(&self, frame: &'o FrameLayout, config: &TargetConfig) -> LoweringOptions<'o> {
        LoweringOptions {
            subtarget: self.subtarget,
            is_output: true,
            frame,
            frame_start: 0,
            is_called: false,
            makes_calls: false,
            copies_scc_as_mask: config.passes.are_fresh_from_dag[1],
            clears_status: config.passes.ends_in_selection,
            keeps_waits: !self.rules.is_empty(),
            filling: None,
            invents_results: false,
        }
    }
}

impl<'a> PassCheck<'a> {
    pub fn judge(&self) -> Result<Outcome, Unmodelled> {
        let function = self.machine_function(1, &self.printed.listing.text)?;
        if function.switch("failedISel") == Some(true) {
            return Err(Unmodelled::Request("GlobalISel has given up on it".to_owned()));
        }
        let own_ir = self.source.function(self.name).and_then(|it| it.ir.as_deref());
        let ir = own_ir.or_else(|| self.printed.module.function(self.name));
        let ir = ir.ok_or_else(|| Unmodelled::new("a function without IR"))?;
        let subtarget = self.subtarget(ir)?;
        let mut rules = [&self.config.passes.rules(subtarget.chip), self.rules].concat();
        // A rule that nothing in the function could break must not make a pass of it.
        rules.retain(|&it| it != MachineRule::WrongRoundingMode || interpolates(&function));
        let after = PassOutput { function, subtarget, rules };
        if self.source.kind == SourceKind::Ir {
            return self.against_ir(ir, &after);
        }
        let before = self.machine_function(0, &self.source.text)?;
        match is_generic(&before) {
            true => self.against_generic(&before, ir, &after),
            false => emulated::compare(self, &before, ir, &after),
        }
    }

    fn machine_function(
        &self,
        side: usize,
        text: &'a str,
    ) -> Result<MachineFunction<'a>, Unmodelled> {
        let document = self.printed.documents[side].get(self.name);
        let document =
            document.ok_or_else(|| Unmodelled::new("a function that a pass has made"))?;
        MachineFunction::parse(text, document).map_err(|error| Unmodelled::new(error.to_string()))
    }

    /// Calls `with` on a function and on code that a listing has under the checked name.
    fn with_subject<T>(
        &self,
        (module, function): (&Module, &Function),
        (text, intermediate): (String, Intermediate),
        with: impl FnOnce(TestedFunction) -> T,
    ) -> T {
        let (addresses, listing) = (&variable_addresses(module), &Listing::parse(text));
        with(TestedFunction {
            module,
            function,
            addresses,
            listing,
            image: &Image::load(&listing.text, addresses),
            symbol: self.name,
            config: self.config,
            llvm_major: self.llvm_major,
            annotations: Annotations::of(""),
            pins: &self.search.pins,
            intermediate: Some(intermediate),
        })
    }

    fn subtarget(&self, function: &Function) -> Result<Subtarget, Unmodelled> {
        self.with_subject((&Module::default(), function), Default::default(), |subject| {
            let chip = subject.chip()?;
            let has_halves =
                ["16-bit-insts", "vop3p"].into_iter().any(|it| subject.has_feature(it));
            if has_halves && !chip.has(Feature::F16Math) {
                return Err(Unmodelled::new("a chip with the 16-bit instructions of another"));
            }
            let has_flat_stack = chip.has(Feature::ArchitectedFlatScratch)
                || subject.has_feature("enable-flat-scratch");
            Ok(Subtarget { chip, wave_size: subject.wave_size(chip), has_flat_stack })
        })
    }

    fn verify(
        &self,
        reference: (&Module, &Function),
        text: String,
        intermediate: Intermediate,
    ) -> Result<Outcome, Unmodelled> {
        let Self { search, cancellation, .. } = *self;
        let order = SearchOrder { source: None, excused: &[], search, threads: 1, cancellation };
        let verify = |subject: TestedFunction| passes::verify(subject, order);
        let (mut outcome, _) = self.with_subject(reference, (text, intermediate), verify)?;
        if let (Outcome::Fail(Failure::WrongValue(wrong)), Some(_)) =
            (&mut outcome, intermediate.successor)
        {
            wrong.others.iter_mut().for_each(without_trace);
            without_trace(wrong);
        }
        Ok(outcome)
    }

    /// The passes began with the IR, so their output keeps to its calling convention.
    fn against_ir(&self, function: &Function, after: &PassOutput) -> Result<Outcome, Unmodelled> {
        let PassOutput { function: machine, subtarget, rules } = after;
        let (convention, reference) = (&function.convention, (&self.source.module, function));
        let (is_kernel, none) = (*convention == Convention::Kernel, Intermediate::default());
        let is_called = !is_kernel && !convention.is_shader();
        let listing = |code: &str| listing(machine, (convention, self.triple), *subtarget, code);
        let idle = || listing(&selected::idle_code(*subtarget, is_called, &callees(machine))?);
        if machine.blocks.is_empty() {
            let module = &self.printed.module;
            let function = module
                .function(&function.name)
                .ok_or_else(|| Unmodelled::new("a function that a pass removes"))?;
            let successor = Some(Successor { module, function, registers: None, is_lifted: false });
            self.verify(reference, idle()?, Intermediate { successor, ..none })
        } else if is_generic(machine) {
            let callees = match callees(machine).is_empty() {
                true => Vec::new(),
                false => self.bound_callees(reference, idle()?)?,
            };
            let none = Intermediate { helpers: self.helper_lanes(machine), ..none };
            in_both_readings(|poison| {
                let lifted =
                    generic::lift_compiled(machine, is_kernel, &callees, (*subtarget, poison))?;
                let lifted = LiftedModule::new(lifted, function, &self.printed.module);
                let successor = Some(lifted.as_successor()?);
                self.verify(reference, idle()?, Intermediate { successor, ..none })
            })
        } else {
            let (frame, frame_start) =
                (FrameLayout::of(machine), if is_called { STACK_POINTER } else { 0 });
            let options = LoweringOptions {
                frame_start,
                is_called,
                makes_calls: true,
                ..after.options(&frame, self.config)
            };
            let lowered = selected::lower(machine, &[], options)?;
            let (borrowed, helpers) = (&lowered.borrowed, self.helper_lanes(machine));
            let intermediate = Intermediate { rules, borrowed, helpers, ..none };
            let outcome = self.verify(reference, listing(&lowered.code)?, intermediate)?;
            let is_endless = |it: &WrongValue| it.cause == Some(Cause::Defect(Defect::EndlessLoop));
            // Such a loop may only be slow, as its scalar instructions are run lane by lane.
            if lowered.has_spread_scalars && outcome.wrong_value().is_some_and(is_endless) {
                return Err(Unmodelled::new("so long a loop before `si-fix-sgpr-copies`"));
            }
            Ok(outcome)
        }
    }

    fn helper_lanes(&self, function: &MachineFunction) -> HelperLanes {
        match reads_other_lanes(function) {
            _ if self.config.passes.ends_with_quads || !awaits_whole_quads(function) => {
                HelperLanes::AsNeeded
            }
            true => HelperLanes::AbsentButRead,
            false => HelperLanes::Absent,
        }
    }

    /// The functions whose calls are effects, as the IR describes them.
    fn bound_callees(
        &self,
        reference: (&Module, &Function),
        idle: String,
    ) -> Result<Vec<BoundCallee>, Unmodelled> {
        let callees = |subject: TestedFunction| Pair::new(subject).map(Pair::into_callees);
        self.with_subject(reference, (idle, Intermediate::default()), callees)
    }

    fn against_generic(
        &self,
        before: &MachineFunction,
        ir: &Function,
        after: &PassOutput,
    ) -> Result<Outcome, Unmodelled> {
        let PassOutput { function: machine, subtarget, .. } = after;
        let wanted = outputs(before, machine).into_iter().map(|(it, _)| it).collect_vec();
        let in_module = |lifted| LiftedModule::new(lifted, ir, &self.printed.module);
        let source = in_module(generic::lift_source(before, &wanted, *subtarget)?);
        let reference = (&source.module, source.function()?);
        let listing =
            |code: &str| listing(machine, (&Convention::default(), self.triple), *subtarget, code);
        let outcome = if is_generic(machine) {
            in_both_readings(|poison| {
                let target = generic::lift_target(machine, &source.lifted, (*subtarget, poison))?;
                let target = in_module(target);
                let (registers, successor) =
                    (Some(source.registers()), Some(target.as_successor()?));
                let idle = listing(&selected::idle_code(*subtarget, false, &[])?)?;
                let intermediate = Intermediate { registers, successor, ..Intermediate::default() };
                self.verify(reference, idle, intermediate)
            })?
        } else {
            let sizes = source.lifted.outputs.iter().map(|words| 32 * words.len() as u32);
            let wanted = source.lifted.names.iter().cloned().zip(sizes).collect_vec();
            let frame = FrameLayout::of(machine);
            let lowered = selected::lower(machine, &wanted, after.options(&frame, self.config))?;
            let registers =
                Some(RegisterConvention { outputs: &lowered.outputs, ..source.registers() });
            let intermediate =
                Intermediate { registers, rules: &after.rules, ..Intermediate::default() };
            self.verify(reference, listing(&lowered.code)?, intermediate)?
        };
        match outcome {
            Outcome::NumericPass(pass) if !pass.has_results => Err(nothing_to_compare()),
            outcome => Ok(outcome),
        }
    }
}

/// Judges an output that is generic. Its poison is the cause only if nothing else is wrong.
fn in_both_readings(
    judge: impl Fn(PoisonReading) -> Result<Outcome, Unmodelled>,
) -> Result<Outcome, Unmodelled> {
    let strict = judge(PoisonReading::Garbage);
    let Ok(Outcome::Fail(Failure::WrongValue(wrong))) = &strict else { return strict };
    Ok(match judge(PoisonReading::AsOnChip)? {
        Outcome::NumericPass(_) => {
            let conduct = "has poison where the input of the pass has a value".to_owned();
            Outcome::wrong(WrongValue {
                behaviour: WrongBehaviour::Other(conduct),
                cause: Some(Cause::Defect(Defect::Poison)),
                fingerprint: None,
                ..wrong.alone()
            })
        }
        other => other,
    })
}

fn interpolates(function: &MachineFunction) -> bool {
    let mut meanings = function.instructions().filter_map(meaning_of);
    meanings.any(|it| matches!(it, Meaning::Effect(EffectOperation::Interpolate(_))))
}

fn nothing_to_compare() -> Unmodelled {
    Unmodelled::Request("it leaves no value in a register or in memory".to_owned())
}

/// No instruction of the machine has run, so none is to blame, and none is missing.
fn without_trace(wrong: &mut WrongValue) {
    if wrong.behaviour == WrongBehaviour::MissingStore {
        wrong.behaviour = WrongBehaviour::Value;
    }
    if matches!(wrong.cause, Some(Cause::Unexplained(_) | Cause::Defect(Defect::MissingStore))) {
        wrong.cause = Some(Cause::Unexplained(None));
    }
    (wrong.witness.origin, wrong.trace) = Default::default();
}

struct LiftedModule {
    lifted: Lifted,
    module: Module,
}

impl LiftedModule {
    /// It is for the chip of `ir`, the function that its MIR belongs to, and has the symbols of
    /// that function's module.
    fn new(lifted: Lifted, ir: &Function, symbols: &Module) -> Self {
        let own = |name| Some(format!("\"{name}\"=\"{}\"", ir.attributes.text(name)?));
        let liberties =
            ["unsafe-fp-math", "no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math"];
        let liberties = liberties.into_iter().filter(|_| lifted.is_source);
        let names = ["target-cpu", "target-features"].into_iter().chain(liberties);
        let mut module = Module::parse(&lifted.module(LIFTED, &join(names.filter_map(own), " ")));
        if lifted.symbols.are_used {
            let declared = |it: &Arc<Function>| {
                Arc::new(Function { blocks: Ok(Vec::new()), place: None, ..Function::clone(it) })
            };
            module.functions.extend(symbols.functions.iter().map(declared));
            module.globals.splice(..0, symbols.globals.iter().cloned());
        }
        Self { lifted, module }
    }

    fn function(&self) -> Result<&Function, Unmodelled> {
        self.module.function(LIFTED).ok_or_else(|| Unmodelled::new("MIR with these types"))
    }

    fn registers(&self) -> RegisterConvention<'_> {
        RegisterConvention { inputs: &self.lifted.inputs, outputs: &self.lifted.outputs }
    }

    fn as_successor(&self) -> Result<Successor<'_>, Unmodelled> {
        let registers = Some(self.registers());
        Ok(Successor {
            module: &self.module,
            function: self.function()?,
            registers,
            is_lifted: true,
        })
    }
}
