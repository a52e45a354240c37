//! Where the operands and results of a call to an external function travel.

use super::convention::{CallLayout, RETURN_SLOT};
use super::passing::{Coding, Placement, Word};
use super::{in_memory, parameter_scalars};
use crate::isa::{Chip, Feature};
use crate::judges::numeric::subject::TestedFunction;
use crate::languages::ir::Passing;
use crate::semantics::Unmodelled;
use crate::semantics::effects::MAX_ANSWER_BYTES;
use crate::semantics::emulator::{AnswerWord, EffectWord, Gpr, STACK_POINTER};
use crate::semantics::interpreter::layout::{parts, size};
use crate::semantics::interpreter::{EffectOperand, EffectResult, Kind, OperandSource};

/// Of the arguments on the stack, and of a result in memory.
const MAX_BYTES: u64 = MAX_ANSWER_BYTES as u64;

/// The same call as the IR has it, in scalars, and as the code has it, in words.
#[derive(Default)]
pub(in crate::judges::numeric) struct OutgoingCall {
    pub operands: Vec<EffectOperand>,
    pub operand_words: Vec<EffectWord>,
    pub results: Vec<EffectResult>,
    pub result_words: Vec<AnswerWord>,
    pub stack_bytes: u32,
}

impl OutgoingCall {
    /// The subject's function is the callee.
    pub fn new(callee: &TestedFunction, chip: Chip) -> Result<Self, Unmodelled> {
        let (function, mut scalars) = (callee.function, parameter_scalars(callee.function)?);
        let layout = CallLayout::new(callee, chip, &mut scalars)?;
        if layout.stack_bytes.max(size(&function.result)) > MAX_BYTES {
            return Err(Unmodelled::new("passing more than 4 KiB to or from an external function"));
        }
        let mut call = Self { stack_bytes: layout.stack_bytes as u32, ..Self::default() };
        for (scalar, placement) in scalars.iter().zip(&layout.arguments) {
            let source = OperandSource::Argument(scalar.parameter + 1);
            let copied = in_memory(&function.parameters[scalar.parameter], Passing::ByVal);
            match (placement, copied.zip(scalar.fixed)) {
                (Some(placement), _) => call.add_argument(source, placement, scalar.is_uniform)?,
                (None, Some(((ty, _), address))) => {
                    let first = call.operand_words.len() as u32;
                    let offsets = (0..size(ty) as u32).step_by(4);
                    let start = address as u32 - STACK_POINTER;
                    call.operand_words.extend(offsets.map(|it| EffectWord::Stack(start + it)));
                    for part in parts(ty)? {
                        call.add_operand(source, part.kind, 32 * first + part.offset as u32, false);
                    }
                }
                (None, None) => return Err(Unmodelled::new("a call of a shader")),
            }
        }
        layout.results.iter().try_for_each(|placement| call.add_result(placement))?;
        Ok(call)
    }

    fn add_operand(&mut self, source: OperandSource, kind: Kind, lowest: u32, is_uniform: bool) {
        let (recorded_at, given_at) = (Some(lowest), None);
        self.operands.push(EffectOperand { source, kind, recorded_at, given_at, is_uniform });
    }

    fn add_argument(
        &mut self,
        source: OperandSource,
        placement: &Placement,
        is_uniform: bool,
    ) -> Result<(), Unmodelled> {
        let kind = if extension(placement)?.is_some() { Kind::Int(32) } else { placement.kind };
        let lowest = 32 * self.operand_words.len() as u32 + placement.fields[0].shift;
        self.operand_words.extend(placement.fields.iter().map(|field| match field.word {
            Word::Register(register) => EffectWord::Register(register),
            Word::Memory(address) => EffectWord::Stack(address - STACK_POINTER),
        }));
        self.add_operand(source, kind, lowest, is_uniform);
        Ok(())
    }

    /// Two halves that share a register also share a word of the answers.
    fn add_result(&mut self, placement: &Placement) -> Result<(), Unmodelled> {
        let (first, extension) = (placement.fields[0], extension(placement)?);
        let byte = match first.word {
            Word::Memory(address) if first.shift == 0 => address - RETURN_SLOT,
            Word::Memory(_) => return Err(Unmodelled::new("a vector of bits that is returned")),
            Word::Register(_) if first.shift == 0 => 4 * self.result_words.len() as u32,
            Word::Register(_) => 4 * self.result_words.len() as u32 - 2,
        };
        self.results.push(EffectResult::Answer { byte, is_shared: false });
        for (field, byte) in placement.fields.iter().zip((byte..).step_by(4)) {
            let to = match field.word {
                _ if field.shift != 0 => continue,
                Word::Register(register) => EffectWord::Register(register),
                Word::Memory(_) => EffectWord::ResultSlot(byte),
            };
            self.result_words.push(AnswerWord { to, byte, is_shared: false, extension });
        }
        Ok(())
    }

    /// AMDGPUUsage, "Non-Kernel Functions": what a callee gets besides its arguments, unless an
    /// attribute such as `amdgpu-no-dispatch-ptr` has given that up.
    pub fn add_implicit_inputs(&mut self, chip: Chip, lacks: impl Fn(&str) -> bool) {
        let mut add = |name: &str, source, (first, lowest, bits): (Gpr, u32, u32)| {
            if lacks(&format!("amdgpu-no-{name}")) {
                return;
            }
            let at = 32 * self.operand_words.len() as u32 + lowest;
            self.add_operand(source, Kind::Int(bits), at, false);
            self.operand_words.push(EffectWord::Register(first));
            if let (Gpr::Sgpr(index), 64) = (first, bits) {
                self.operand_words.push(EffectWord::Register(Gpr::Sgpr(index + 1)));
            }
        };
        add("dispatch-ptr", OperandSource::DispatchPointer, (Gpr::Sgpr(4), 0, 64));
        add("implicitarg-ptr", OperandSource::ImplicitArguments, (Gpr::Sgpr(8), 0, 64));
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let packed = (Gpr::Vgpr(31), 10 * axis as u32, 10);
            add(&format!("workitem-id-{name}"), OperandSource::ItemId(axis), packed);
            if !chip.has(Feature::ArchitectedSgprs) {
                let own = (Gpr::Sgpr(12 + axis as u16), 0, 32);
                add(&format!("workgroup-id-{name}"), OperandSource::GroupId(axis), own);
            }
        }
    }
}

/// How many bits count, and whether they are signed.
fn extension(placement: &Placement) -> Result<Option<(u32, bool)>, Unmodelled> {
    match placement.coding {
        Coding::Bits => Ok(None),
        Coding::ZeroExtended => Ok(Some((placement.kind.bits(), false))),
        Coding::SignExtended => Ok(Some((placement.kind.bits(), true))),
        Coding::AsF32(_) => Err(Unmodelled::new(
            "a 16-bit float that an external function takes or gives as an f32",
        )),
    }
}
