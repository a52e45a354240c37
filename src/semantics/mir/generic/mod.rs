//! Lifts generic MIR to a function of the IR, so that the interpreter can run it.
//!
//! Nearly every generic opcode is an instruction or an intrinsic of the IR under another name. The
//! physical registers that the function reads become parameters, and its outputs a struct.

mod boundary;
mod buffers;
mod calls;
mod control;
mod floats;
mod hints;
mod images;
mod integers;
mod memory;
mod moves;
mod values;
mod waterfall;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use boundary::Lifted;
use boundary::PhysicalWords;
use calls::{UsedSymbols, callee_of, span_of};
pub(crate) use values::PoisonReading;
use values::{IrWriter, LiftedType, LiftedValue, PassSide, Scalar};

use super::outputs::{CopyTurns, is_exit, watched};
use super::{
    OutputName, Subtarget, Translated, is_stack_pointer, mode_of, moves_stack_pointer,
    unknown_form, unknown_opcode,
};
use crate::isa::opcode::{Pseudo, generic_operation};
use crate::languages::mir::{
    MachineFunction, MirInstruction, MirOperand, RegisterOperand, RegisterSpan, WordRange,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::BoundCallee;

const WORD: LiftedType = LiftedType::int(32);
const PRIVATE: LiftedType = LiftedType { lanes: None, scalar: Scalar::Pointer(5) };

/// A function that a pass is given, with these outputs.
pub(crate) fn lift_source(
    function: &MachineFunction,
    outputs: &[OutputName],
    subtarget: Subtarget,
) -> Translated<Lifted> {
    Lifter::new(function, PassSide::Source, subtarget, false).lift(outputs, None)
}

/// What a pass has made of `source`.
pub(crate) fn lift_target(
    function: &MachineFunction,
    source: &Lifted,
    (subtarget, poison): (Subtarget, PoisonReading),
) -> Translated<Lifted> {
    let lifter = Lifter::new(function, PassSide::Target(poison), subtarget, false);
    lifter.lift(&source.names, Some(source))
}

/// What passes have made of a function of the IR. It keeps to the calling convention.
pub(crate) fn lift_compiled(
    function: &MachineFunction,
    is_kernel: bool,
    callees: &[BoundCallee],
    (subtarget, poison): (Subtarget, PoisonReading),
) -> Translated<Lifted> {
    if moves_stack_pointer(function) {
        return Err(Unmodelled::new("generic MIR that moves the stack pointer"));
    }
    let mut returned = Vec::new();
    for exit in function.instructions().filter(|it| !is_kernel && is_exit(it)) {
        if Pseudo::named(exit.opcode) == Some(Pseudo::TailCall) {
            let results = &callee_of(exit, callees)?.binding.results;
            returned.extend(results.iter().filter_map(|it| it.to.register()).map(span_of));
        } else {
            let defined = watched(exit).filter(|it| !it.is_undef);
            returned.extend(defined.filter_map(|it| RegisterSpan::of_physical(it.name)));
        }
    }
    let returned = returned.into_iter().unique().map(OutputName::Register).collect_vec();
    Lifter { callees, ..Lifter::new(function, PassSide::Target(poison), subtarget, is_kernel) }
        .lift(&returned, None)
}

struct Lifter<'f, 't> {
    function: &'f MachineFunction<'t>,
    subtarget: Subtarget,
    /// Its inputs come from the dispatch, and not from parameters.
    is_kernel: bool,
    callees: &'f [BoundCallee],
    ir: IrWriter,
    symbols: UsedSymbols,
    /// Where the arguments of its calls go that do not fit the registers.
    outgoing: Option<LiftedValue>,
    elements: FxHashMap<&'t str, Scalar>,
    defined: FxHashSet<&'t str>,
    physical: PhysicalWords,
    /// The outputs so far that are not physical registers.
    observed: FxHashMap<OutputName, LiftedValue>,
    idle_watchers: usize,
    copy_turns: CopyTurns,
}

/// The results of an instruction, or `None` if its name is not among those that were looked at.
type LiftedResults = Translated<Option<Vec<LiftedValue>>>;

/// A generic instruction, with its registers read.
struct GenericInstruction<'i, 't> {
    mir: &'i MirInstruction<'t>,
    sources: Vec<LiftedValue>,
    results: Vec<LiftedType>,
}

impl GenericInstruction<'_, '_> {
    fn take<const N: usize>(&self) -> Translated<&[LiftedValue; N]> {
        self.sources.first_chunk().ok_or_else(|| self.malformed())
    }

    fn result(&self, index: usize) -> Translated<LiftedType> {
        self.results.get(index).copied().ok_or_else(|| self.malformed())
    }

    /// The one of this number among its immediates.
    fn immediate(&self, index: usize) -> Translated<u32> {
        let found = self.mir.immediates().nth(index);
        found.and_then(|it| it.try_into().ok()).ok_or_else(|| self.malformed())
    }

    /// What the brackets of its one operand such as `intpred(eq)` hold.
    fn applied(&self) -> Translated<&str> {
        let found = self.mir.operands.iter().find_map(|operand| match *operand {
            MirOperand::Applied(_, inner) => Some(inner),
            _ => None,
        });
        found.ok_or_else(|| self.malformed())
    }

    fn malformed(&self) -> Unmodelled {
        unknown_form(self.mir)
    }
}

/// Without `llvm.`.
fn intrinsic_of<'t>(instruction: &MirInstruction<'t>) -> Option<&'t str> {
    match *instruction.operands.first()? {
        MirOperand::Applied("intrinsic", name) => name.strip_prefix("@llvm."),
        _ => None,
    }
}

impl<'f, 't> Lifter<'f, 't> {
    fn new(
        function: &'f MachineFunction<'t>,
        side: PassSide,
        subtarget: Subtarget,
        is_kernel: bool,
    ) -> Self {
        Self {
            function,
            subtarget,
            is_kernel,
            callees: &[],
            ir: IrWriter::new(side),
            symbols: UsedSymbols::default(),
            outgoing: None,
            elements: hints::elements(function),
            defined: FxHashSet::default(),
            physical: PhysicalWords::default(),
            observed: FxHashMap::default(),
            idle_watchers: 0,
            copy_turns: CopyTurns::default(),
        }
    }

    fn lift(mut self, outputs: &[OutputName], source: Option<&Lifted>) -> Translated<Lifted> {
        let results = self.function.instructions().flat_map(|it| &it.results);
        for register in results.filter(|it| it.is_virtual()) {
            if !self.defined.insert(register.name) || register.part.is_some() {
                return Err(Unmodelled::new("generic MIR that is not in SSA form"));
            }
        }
        self.allocate_stack();
        self.allocate_outgoing_arguments()?;
        let inputs = self.declare_inputs()?;
        let exits = self.lift_blocks(outputs)?;
        self.finish(inputs, outputs, exits, source)
    }

    /// Those of its flags that the IR has for such an instruction.
    fn flags(&self, instruction: &MirInstruction, known: &[&str]) -> String {
        let own = instruction.flags.iter().filter(|it| known.contains(it)).join(" ");
        self.ir.promising(&own).to_owned()
    }

    fn type_of(&self, register: &RegisterOperand) -> Translated<LiftedType> {
        let of_class = || RegisterSpan::of_class(self.function.class_of(register.name)?);
        let span = RegisterSpan::of_physical(register.name).or_else(of_class);
        let ty = self.function.type_of(register.name).map(LiftedType::from);
        ty.or(span.map(|it| LiftedType::int(it.range.bits)))
            .ok_or_else(|| Unmodelled::new(format!("the register `{}`", register.name)))
    }

    fn read(&mut self, register: &RegisterOperand) -> Translated<LiftedValue> {
        if let Some(outgoing) = self.outgoing.clone().filter(|_| is_stack_pointer(register)) {
            return Ok(outgoing);
        } else if register.name == "$private_rsrc_reg" {
            return Ok(self.ir.undefined(LiftedType::int(128)));
        }
        let ty = self.type_of(register)?;
        let whole = match RegisterSpan::of_physical(register.name) {
            _ if register.is_undef => self.ir.undefined(ty),
            Some(span) => self.read_physical(span)?,
            None if self.defined.contains(register.name) => {
                LiftedValue { ty, text: name_of(register) }
            }
            None => self.ir.undefined(ty),
        };
        let Some(index) = register.part else { return Ok(whole) };
        let part = WordRange::of_index(index)
            .and_then(|it| self.ir.extract(&whole, it.first_bit, LiftedType::int(it.bits)));
        part.ok_or_else(|| Unmodelled::new(format!("the sub-register `{index}`")))
    }

    fn write(&mut self, register: &RegisterOperand, value: &LiftedValue) -> Translated<()> {
        if let Some(span) = RegisterSpan::of_physical(register.name) {
            return self.write_physical(span, value);
        }
        let value = self.ir.cast(value, self.type_of(register)?);
        self.ir.line(format_args!("{} = bitcast {value} to {}", name_of(register), value.ty));
        self.note_definition(register, value);
        Ok(())
    }

    /// Any but a terminator.
    fn instruction(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let name = generic_operation(mir.opcode);
        let pseudo = Pseudo::named(mir.opcode);
        if matches!(pseudo, Some(Pseudo::Remark | Pseudo::CallFrame)) {
            return Ok(());
        } else if pseudo == Some(Pseudo::Call) {
            return self.call(mir);
        } else if pseudo == Some(Pseudo::Phi) || name.as_deref() == Some("phi") {
            return self.phi(mir);
        } else if super::outputs::is_watching_idle(mir) {
            return self.watch_idle(mir);
        }
        let sources =
            mir.sources().filter(|it| it.name != "$noreg").map(|it| self.read(it)).try_collect()?;
        let results = mir.results.iter().map(|it| self.type_of(it)).try_collect()?;
        let instruction = GenericInstruction { mir, sources, results };
        let values = match (name, pseudo) {
            (Some(name), _) => self.generic(&name, &instruction)?,
            (None, Some(pseudo)) => self.pseudo(pseudo, &instruction)?,
            (None, None) => self.selected(&instruction)?,
        };
        let values = values.ok_or_else(|| match generic_operation(mir.opcode) {
            Some(_) => unknown_opcode(mir),
            None => Unmodelled::new(format!("`{}` among generic instructions", mir.opcode)),
        })?;
        if values.len() != mir.results.len() {
            return Err(unknown_form(mir));
        }
        let values = values.into_iter().map(|it| self.ir.settled(it)).collect_vec();
        self.observed.extend(self.copy_turns.take(mir).zip(values.first().cloned()));
        mir.results
            .iter()
            .zip(&values)
            .try_for_each(|(register, value)| self.write(register, value))
    }

    fn generic(&mut self, name: &str, instruction: &GenericInstruction) -> LiftedResults {
        let families = [
            Self::movement,
            Self::integer_arithmetic,
            Self::carrying_arithmetic,
            Self::float_arithmetic,
            Self::reduction,
            Self::memory_access,
            Self::buffer_access,
            Self::image,
            Self::intrinsic,
        ];
        for family in families {
            if let Some(results) = family(self, name, instruction)? {
                return Ok(Some(results));
            }
        }
        Ok(None)
    }

    fn intrinsic(&mut self, _: &str, instruction: &GenericInstruction) -> LiftedResults {
        let Some(name) = intrinsic_of(instruction.mir) else { return Ok(None) };
        if let Some(results) = self.structured_control_flow(name, instruction)? {
            return Ok(Some(results));
        }
        let (is_float, mut sources) =
            (floats::is_float_intrinsic(name), instruction.sources.iter());
        let typed = |ty: LiftedType| if is_float && ty.width() >= 16 { ty.as_float() } else { ty };
        let mut arguments = Vec::new();
        for operand in &instruction.mir.operands[1..] {
            arguments.push(match (operand, operand.register().and_then(|_| sources.next())) {
                (_, Some(source)) => self.ir.cast(source, typed(source.ty)),
                (MirOperand::Immediate(number), _) => LiftedType::int(32).constant(number),
                _ => return Err(instruction.malformed()),
            });
        }
        let updates_floats = name.contains(".buffer.atomic.f");
        if let Some(data) = arguments.first_mut().filter(|_| updates_floats) {
            *data = self.ir.cast(data, data.ty.as_float());
        }
        if instruction.results.is_empty() {
            self.ir.call_without_result(name, &arguments);
            return Ok(Some(Vec::new()));
        }
        let (flags, arguments) = (self.fast_math(instruction.mir), arguments.iter().collect_vec());
        Ok(Some(match instruction.results[..] {
            [to] if name == "amdgcn.fcmp" => vec![self.ir.call(name, to, &arguments)],
            [to] if updates_floats => vec![self.ir.call(name, to.as_float(), &arguments)],
            [to] => vec![self.ir.flagged_call(&flags, name, typed(to), &arguments)],
            ref several => {
                let members = several.iter().map(|&ty| typed(ty)).collect_vec();
                self.call_for_struct(name, &members, &arguments)
            }
        }))
    }

    fn call_for_struct(
        &mut self,
        name: &str,
        members: &[LiftedType],
        arguments: &[&LiftedValue],
    ) -> Vec<LiftedValue> {
        let ty = format!("{{ {} }}", members.iter().join(", "));
        let all =
            self.ir.named(format_args!("call {ty} @llvm.{name}({})", arguments.iter().join(", ")));
        members
            .iter()
            .enumerate()
            .map(|(index, &it)| self.ir.member((&ty, &all), index, it))
            .collect()
    }

    /// The function's mode, as the IR spells it.
    fn attributes(&self) -> String {
        let mode = mode_of(self.function);
        let word = |flushes| if flushes { "preserve-sign" } else { "ieee" };
        let [f32, others] =
            [mode.f32, mode.others].map(|it| format!("{},{}", word(it.outputs), word(it.inputs)));
        format!(
            "\"denormal-fp-math\"=\"{others}\" \"denormal-fp-math-f32\"=\"{f32}\" \
             \"amdgpu-ieee\"=\"{}\" \"amdgpu-dx10-clamp\"=\"{}\"",
            mode.ieee_bit, mode.clamps_nan
        )
    }
}

fn name_of(register: &RegisterOperand) -> String {
    format!("%r.{}", &register.name[1..])
}
