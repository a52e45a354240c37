//! Physical registers: the parameters that they become, and the struct that holds the outputs.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::UsedSymbols;
use super::values::{LiftedType, LiftedValue, Scalar};
use super::{Lifter, Translated, WORD};
use crate::isa::opcode::Pseudo;
use crate::languages::mir::{MirInstruction, RegisterFile, RegisterOperand, RegisterSpan};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::Gpr;
use crate::semantics::mir::outputs::{Watcher, watched};
use crate::semantics::mir::{OutputName, words_of};

/// The keys of `argumentInfo`, with the intrinsics that give the same and their types.
const DISPATCHED: [(&str, &str, Scalar); 10] = [
    ("dispatchPtr", "dispatch.ptr", Scalar::Pointer(4)),
    ("queuePtr", "queue.ptr", Scalar::Pointer(4)),
    ("kernargSegmentPtr", "kernarg.segment.ptr", Scalar::Pointer(4)),
    ("dispatchID", "dispatch.id", Scalar::Int(64)),
    ("workGroupIDX", "workgroup.id.x", Scalar::Int(32)),
    ("workGroupIDY", "workgroup.id.y", Scalar::Int(32)),
    ("workGroupIDZ", "workgroup.id.z", Scalar::Int(32)),
    ("workItemIDX", "workitem.id.x", Scalar::Int(32)),
    ("workItemIDY", "workitem.id.y", Scalar::Int(32)),
    ("workItemIDZ", "workitem.id.z", Scalar::Int(32)),
];

/// A function of the IR, and the registers in which its parameters and its results travel.
pub(crate) struct Lifted {
    /// These four are parts of its text.
    result: String,
    parameters: String,
    attributes: String,
    body: String,
    pub symbols: UsedSymbols,
    pub is_kernel: bool,
    /// It is what a pass was given.
    pub is_source: bool,
    /// One for each parameter.
    pub inputs: Vec<Vec<Gpr>>,
    /// These three have one entry for each member of the result.
    pub names: Vec<OutputName>,
    pub outputs: Vec<Vec<Gpr>>,
    types: Vec<LiftedType>,
}

impl Lifted {
    /// A module of the one function, which has these attributes too.
    pub fn module(&self, name: &str, attributes: &str) -> String {
        let Self { result, parameters, attributes: own, body, .. } = self;
        let table = self.symbols.table();
        let convention = if self.is_kernel { "amdgpu_kernel" } else { "" };
        format!(
            "define {convention} {result} @{name}({parameters}) {own} {attributes} {{\n\
             entry:\n{body}}}\n{table}"
        )
    }
}

/// What each word of the physical registers holds: a value, and the index of one of its words.
#[derive(Clone, Default)]
pub(super) struct PhysicalWords {
    held: FxHashMap<(RegisterFile, u32), (Rc<LiftedValue>, u32)>,
    /// Those that an earlier block has written, which may or may not have run.
    unsettled: FxHashSet<(RegisterFile, u32)>,
}

impl PhysicalWords {
    /// All that may carry an argument or a result. The resource for scratch memory stays.
    pub fn forget_what_a_callee_changes(&mut self) {
        self.held.retain(|word, _| {
            !matches!(word, (RegisterFile::Vector, _) | (RegisterFile::Scalar, 4..32))
        });
    }

    /// Forgets what a block has written since its `start`.
    pub fn leave_block(&mut self, start: Self, may_go_on: bool) {
        let changed = self.held.iter().filter(|&(word, held)| start.held.get(word) != Some(held));
        self.unsettled.extend(changed.filter(|_| may_go_on).map(|(&word, _)| word));
        self.held = start.held;
        self.held.retain(|word, _| !self.unsettled.contains(word));
    }
}

/// A block that ends the function, with the outputs that it has.
pub(super) struct ExitBlock {
    pub number: u32,
    pub values: Vec<Option<LiftedValue>>,
}

impl<'t> Lifter<'_, 't> {
    pub(super) fn declare_inputs(&mut self) -> Translated<Vec<(Vec<Gpr>, LiftedValue)>> {
        let mut inputs = Vec::new();
        if self.is_kernel {
            return self.declare_dispatched().map(|()| inputs);
        }
        let mut known = FxHashSet::default();
        let copied = self.function.instructions().flat_map(MirInstruction::sources);
        let copied = copied.filter_map(|it| RegisterSpan::of_physical(it.name)).collect_vec();
        for instruction in self.function.instructions() {
            for register in instruction.sources().filter(|it| !it.is_undef) {
                let Some(span) = RegisterSpan::of_physical(register.name) else { continue };
                let fresh = span.words().filter(|&word| known.insert(word)).collect_vec();
                // A part that is also read by itself needs values of its own, such as small ones.
                let is_part = |it: &RegisterSpan| *it != span && it.overlaps(span);
                let is_whole = fresh.len() == span.words().count()
                    && span.range.bits != 16
                    && !copied.iter().any(is_part);
                let singles =
                    fresh.iter().map(|&(file, word)| RegisterSpan::new(file, 32 * word, 32));
                for own in if is_whole { vec![span] } else { singles.collect() } {
                    let Some(words) = words_of(own) else { continue };
                    let ty = self.input_type(instruction, own.range.bits);
                    let name = register.name[1..].split('_').take(words.len().min(2)).join("_");
                    let name = if is_whole { name } else { format!("{name}.{}", inputs.len()) };
                    let value = LiftedValue { ty, text: format!("%{name}") };
                    self.write_physical(own, &value)?;
                    inputs.push((words, value));
                }
            }
            let results = instruction.results.iter();
            known.extend(
                results
                    .filter_map(|it| RegisterSpan::of_physical(it.name))
                    .flat_map(|it| it.words()),
            );
        }
        Ok(inputs)
    }

    /// The type tells the search what values to draw.
    fn input_type(&self, reader: &MirInstruction, bits: u32) -> LiftedType {
        let is_copy = Pseudo::named(reader.opcode) == Some(Pseudo::Copy);
        let copy = reader.results.first().filter(|_| is_copy);
        let own = copy.and_then(|it| self.type_of(it).ok()).filter(|it| it.bits() == bits);
        match (copy.and_then(|it| self.elements.get(it.name)), own) {
            (Some(&scalar), _) if bits.is_multiple_of(WORD.of(scalar).width()) => {
                LiftedType::filled(bits, scalar)
            }
            (_, Some(ty)) => in_registers(ty),
            _ => in_registers(LiftedType::int(bits)),
        }
    }

    fn declare_dispatched(&mut self) -> Translated<()> {
        for (key, intrinsic, scalar) in DISPATCHED {
            let Some((register, mask)) = self.function.argument(key) else { continue };
            let Some(span) = RegisterSpan::of_physical(register) else { continue };
            let ty = LiftedType { lanes: None, scalar };
            let mut value = self.ir.call(&format!("amdgcn.{intrinsic}"), ty, &[]);
            if let Some(shift) = mask.map(u32::trailing_zeros).filter(|&shift| shift > 0) {
                let (lower, own) =
                    (self.read_physical(span)?, self.ir.with_number("shl", &value, shift.into()));
                value = self.ir.binary("or", &lower, &own);
            }
            self.write_physical(span, &value)?;
        }
        // A kernel hands these on to its callees, which make nothing of them here.
        for key in ["privateSegmentBuffer", "LDSKernelId"] {
            let register = self.function.argument(key).map(|(register, _)| register);
            if let Some(span) = register.and_then(RegisterSpan::of_physical) {
                let garbage = self.ir.undefined(LiftedType::int(span.range.bits));
                self.write_physical(span, &garbage)?;
            }
        }
        // RDNA4 3.5.3.
        let [x, y, z] =
            ["x", "y", "z"].map(|it| self.ir.call(&format!("amdgcn.workgroup.id.{it}"), WORD, &[]));
        let z = self.ir.with_number("shl", &z, 16);
        for (word, value) in [(9, x), (7, self.ir.binary("or", &y, &z))] {
            self.write_physical(RegisterSpan::new(RegisterFile::Trap, 32 * word, 32), &value)?;
        }
        Ok(())
    }

    pub(super) fn read_physical(&mut self, span: RegisterSpan) -> Translated<LiftedValue> {
        if span.file == RegisterFile::Exec && span.range.first_bit == 0 {
            return Ok(self.ballot(&LiftedType::int(1).constant("true")));
        }
        let held = span.words().map(|word| self.physical.held.get(&word).cloned());
        let held = held.collect::<Option<Vec<_>>>().ok_or_else(|| {
            Unmodelled::new("a physical register that is neither an input nor written in its block")
        })?;
        let (first, _) = &held[0];
        let is_whole =
            (0..).zip(&held).all(|(index, it)| Rc::ptr_eq(&it.0, first) && it.1 == index);
        if is_whole && span.range.first_bit.is_multiple_of(32) && first.ty.bits() <= span.range.bits
        {
            return Ok(LiftedValue::clone(first));
        }
        let mut words = Vec::new();
        for (value, index) in &held {
            let padded = self
                .ir
                .cast(value, LiftedType::filled(value.ty.bits().next_multiple_of(32), WORD.scalar));
            words.extend(self.ir.extract(&padded, 32 * index, WORD));
        }
        let all = self.ir.join(&words, LiftedType::int(32 * held.len() as u32));
        let part =
            self.ir.extract(&all, span.range.first_bit % 32, LiftedType::int(span.range.bits));
        Ok(part.unwrap_or(all))
    }

    pub(super) fn write_physical(
        &mut self,
        span: RegisterSpan,
        value: &LiftedValue,
    ) -> Translated<()> {
        if span.file == RegisterFile::Exec || !span.range.first_bit.is_multiple_of(32) {
            return Err(Unmodelled::new(
                "generic MIR that writes EXEC or the upper half of a register",
            ));
        }
        let fits = value.ty.bits().div_ceil(32) == span.range.bits.div_ceil(32);
        let to = if fits { value.ty } else { LiftedType::int(span.range.bits) };
        let value = Rc::new(self.ir.cast(value, to));
        self.physical
            .held
            .extend(span.words().zip(0..).map(|(word, index)| (word, (value.clone(), index))));
        Ok(())
    }

    pub(super) fn note_definition(&mut self, register: &RegisterOperand, value: LiftedValue) {
        self.observed.insert(OutputName::Unused(register.name.to_owned()), value);
    }

    pub(super) fn watch_idle(&mut self, instruction: &MirInstruction) -> Translated<()> {
        self.idle_watchers += 1;
        self.watch(instruction, Watcher::Idle(self.idle_watchers - 1))
    }

    pub(super) fn watch(&mut self, instruction: &MirInstruction, of: Watcher) -> Translated<()> {
        for (position, register) in watched(instruction).enumerate() {
            let Ok(mut value) = self.read(register) else { continue };
            let class = self.function.class_of(register.name).filter(|&it| it != "_");
            if self.ir.is_source() && class.is_some() && self.is_lane_mask(register) {
                let bits = class.and_then(RegisterSpan::of_class).map_or(1, |it| it.range.bits);
                // It was written for another wave size.
                if ![1, self.subtarget.wave_size].contains(&bits) {
                    continue;
                }
                value = self.mask_of(&value);
            }
            self.observed.insert(OutputName::Operand { of, position }, value);
        }
        Ok(())
    }

    /// `None` for each that has no value on the way to here.
    pub(super) fn current_outputs(&mut self, outputs: &[OutputName]) -> Vec<Option<LiftedValue>> {
        let current = |output: &OutputName| match *output {
            OutputName::Register(span) => self.read_physical(span).ok(),
            _ => self.observed.get(output).cloned(),
        };
        outputs.iter().map(current).collect()
    }

    /// Each exit block has branched to a block `exit.N`, which is written here. A target has the
    /// outputs of its `source`, and their types.
    pub(super) fn finish(
        mut self,
        inputs: Vec<(Vec<Gpr>, LiftedValue)>,
        outputs: &[OutputName],
        exits: Vec<ExitBlock>,
        source: Option<&Lifted>,
    ) -> Translated<Lifted> {
        let mut members = Vec::new();
        for index in 0..outputs.len() {
            let own = exits.iter().find_map(|exit| exit.values[index].as_ref());
            match (own, source) {
                (Some(_), Some(source)) => members.push((index, source.types[index])),
                (Some(value), None) => members.push((index, in_registers(value.ty))),
                (None, Some(_)) => {
                    return Err(Unmodelled::new(
                        "an output that the pass has moved to another block",
                    ));
                }
                (None, None) => {}
            }
        }
        let result = match members.is_empty() {
            true => "void".to_owned(),
            false => format!("{{ {} }}", members.iter().map(|(_, ty)| ty).join(", ")),
        };
        for ExitBlock { number, values } in exits {
            self.ir.text += &format!("exit.{number}:\n");
            let mut all = if members.is_empty() { "" } else { "undef" }.to_owned();
            for (member, &(index, ty)) in members.iter().enumerate() {
                let value = match &values[index] {
                    Some(truth) if truth.ty.bits() == 1 && ty.bits() > 1 => self.mask_of(truth),
                    Some(value) => self.ir.cast(value, ty),
                    None => self.ir.undefined(ty),
                };
                all = self.ir.named(format_args!("insertvalue {result} {all}, {value}, {member}"));
            }
            self.ir.line(format_args!("ret {result} {all}"));
        }
        let names = members.iter().map(|&(index, _)| outputs[index].clone()).collect_vec();
        let types = members.into_iter().map(|(_, ty)| ty).collect_vec();
        Ok(Lifted {
            result,
            parameters: inputs.iter().map(parameter).join(", "),
            attributes: self.attributes(),
            is_kernel: self.is_kernel,
            is_source: self.ir.is_source(),
            inputs: inputs.into_iter().map(|(words, _)| words).collect(),
            outputs: carriers(&names, &types)?,
            body: self.ir.text,
            symbols: self.symbols,
            names,
            types,
        })
    }
}

fn parameter((words, value): &(Vec<Gpr>, LiftedValue)) -> String {
    let uniformity = if matches!(words[0], Gpr::Sgpr(_)) { "inreg " } else { "" };
    format!("{} {uniformity}{}", value.ty, value.text)
}

/// A type for the same bits, no scalar of which straddles two words or has over 128 bits.
fn in_registers(ty: LiftedType) -> LiftedType {
    match (ty.lanes, ty.width()) {
        (None, ..=128) | (_, 8 | 16 | 32 | 64 | 128) => ty,
        _ => LiftedType::filled(ty.bits().next_multiple_of(32), WORD.scalar),
    }
}

/// A physical register carries itself. Other outputs get vector registers that no output has.
fn carriers(names: &[OutputName], types: &[LiftedType]) -> Translated<Vec<Vec<Gpr>>> {
    let own = |output_name: &OutputName| match *output_name {
        OutputName::Register(span) => words_of(span),
        _ => None,
    };
    let taken: FxHashSet<_> = names.iter().filter_map(own).flatten().collect();
    let mut free = (0..512).map(Gpr::Vgpr).filter(|it| !taken.contains(it));
    let carrier = |(output_name, ty): (&OutputName, &LiftedType)| {
        let fresh = || (0..ty.bits().div_ceil(32)).map(|_| free.next()).collect();
        own(output_name).or_else(fresh)
    };
    let all = names.iter().zip(types).map(carrier).collect::<Option<_>>();
    all.ok_or_else(|| Unmodelled::new("a function with more outputs than there are registers"))
}
