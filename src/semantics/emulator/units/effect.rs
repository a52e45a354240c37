//! What stands in the program for an external function or for inline assembly.
//!
//! It is no instruction of the chip. It records the operands, fills with garbage whatever the real
//! thing may change, and leaves the made-up results.

use smallvec::SmallVec;

use super::control::Flow;
use crate::isa::alu::ValueType;
use crate::semantics::Unmodelled;
use crate::semantics::effects::{Effect, EffectOrder, EffectTurns, SequenceKey};
use crate::semantics::emulator::Gpr;
use crate::semantics::emulator::state::machine::{Halt, Machine};
use crate::semantics::emulator::state::records::{EffectRecord, EffectRecords, RecordOrigin};
use crate::semantics::emulator::state::registers::{PhysReg, RegisterBits};
use crate::semantics::emulator::state::slice::Observed;
use crate::semantics::emulator::state::trace::TracedLocation;
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::memory::Address;
use crate::support::bits::narrow::{mask, sign_extend};
use crate::support::bits::ones;

/// How many bytes of stack a callee is taken to use, beyond its arguments.
const CALLEE_FRAME: u32 = 64;
const CALLS: SequenceKey = SequenceKey::CALLS;
const STACK_POINTER: PhysReg = PhysReg::Scalar(32);

/// Where one word of an operand or of a result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffectWord {
    Register(Gpr),
    Half {
        register: Gpr,
        is_high: bool,
    },
    /// This many bytes above the stack pointer.
    Stack(u32),
    /// This many bytes above the private address in `v0`.
    ResultSlot(u32),
    /// Half of the callee's own address.
    Constant(u32),
}

impl EffectWord {
    pub fn register(self) -> Option<Gpr> {
        match self {
            Self::Register(register) | Self::Half { register, .. } => Some(register),
            Self::Stack(_) | Self::ResultSlot(_) | Self::Constant(_) => None,
        }
    }

    fn field(self) -> Option<RegisterBits> {
        let place = PhysReg::from(self.register()?);
        Some(match self {
            Self::Half { is_high, .. } => place.field(16 * u32::from(is_high), 16),
            _ => place.low(32),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AnswerWord {
    pub to: EffectWord,
    /// Among the answers of the lane, or those of the wave.
    pub byte: u32,
    pub is_shared: bool,
    /// How many bits count, and whether their sign or zeros fill the rest, if anything has to.
    pub extension: Option<(u32, bool)>,
}

/// An effect, and the places that the calling convention or the compiler has chosen for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EffectBinding {
    pub effect: Effect,
    pub operands: Vec<EffectWord>,
    pub results: Vec<AnswerWord>,
    pub clobbers: Vec<Gpr>,
    /// For a call, how many bytes its arguments take on the stack.
    pub stack_bytes: Option<u32>,
}

pub(crate) struct EffectInstruction {
    /// Each with the number of its call in the IR. Several snippets may look alike in a listing.
    pub candidates: Vec<(u32, EffectBinding)>,
    /// What the stack pointer counts for each byte of a lane.
    pub stack_unit: u32,
    /// Those of any candidate, for a snippet.
    pub possible_uses: Vec<Use>,
    /// The IR runs in all lanes, and not only in those with which the wave was started.
    pub has_all_lanes: bool,
    /// All lanes of the IR have it, since EXEC already holds those of the next function.
    pub ignores_exec: bool,
}

/// What the effects of one run share.
pub(crate) struct EffectRun<'a> {
    pub records: EffectRecords,
    /// Those of the IR, if the code has to take the same path.
    pub expected: Option<&'a EffectTurns>,
    pub garbage: fastrand::Rng,
}

impl EffectInstruction {
    /// A mark in the listing that nothing is bound to.
    pub const IDLE: Self = Self {
        candidates: Vec::new(),
        stack_unit: 1,
        possible_uses: Vec::new(),
        has_all_lanes: false,
        ignores_exec: false,
    };

    pub fn is_call(&self) -> bool {
        self.candidates.first().is_some_and(|(_, it)| it.stack_bytes.is_some())
    }

    pub fn is_ambiguous(&self) -> bool {
        self.candidates.windows(2).any(|pair| pair[0].1 != pair[1].1)
    }

    /// For each candidate.
    pub fn uses(&self) -> impl Iterator<Item = Vec<Use>> {
        self.candidates.iter().map(|(_, binding)| {
            let read = binding.operands.iter().map(|&word| (word, UseKind::Read));
            let clobbers = binding.clobbers.iter().map(|&it| EffectWord::Register(it));
            let written = binding.results.iter().map(|it| it.to).chain(clobbers);
            let all = read.chain(written.map(|word| (word, UseKind::Written)));
            all.filter_map(|(word, role)| Some(Use::of_field(word.field()?, role))).collect()
        })
    }

    #[inline(never)]
    pub fn execute(&self, machine: &mut Machine, run: &mut EffectRun) -> Result<Flow, Halt> {
        // Lanes that only help with whole quads are none of the IR's.
        let of_ir = if self.has_all_lanes { mask(machine.wave.size) } else { machine.wave.id.exec };
        let exec = if self.ignores_exec { of_ir } else { machine.exec() };
        let (own_lanes, first_of_wave) = (exec & of_ir, machine.wave.first_work_item);
        let first = first_of_wave + own_lanes.trailing_zeros() % 64;
        let first_turn = run.records.in_turn(first, CALLS).len();
        let expected = run.expected.map(|turns| turns.of(first, CALLS).get(first_turn).copied());
        let Some((binding, clobbers)) = self.chosen(expected, own_lanes)? else {
            return Ok(Flow::Next);
        };
        let stack = machine.wave.registers.read(STACK_POINTER.low(32), 0) as u32 / self.stack_unit;
        if binding.stack_bytes.is_none() {
            clobber(machine, clobbers, &mut run.garbage);
        }
        let mut lanes = SmallVec::<[_; 64]>::new();
        for lane in ones(exec) {
            let work_item = first_of_wave + lane as u32;
            let record = record(machine, binding, stack, lane);
            let turn = run.records.in_turn(work_item, CALLS).len() as u32;
            let slot = machine.wave.registers.word_or_garbage(PhysReg::Vector(0), lane);
            lanes.push((lane, binding.effect.answers(work_item, turn, &record.words), slot));
            if own_lanes >> lane & 1 == 1 {
                run.records.add((work_item, CALLS), binding.effect.order, record);
            }
        }
        if let Some(arguments) = binding.stack_bytes {
            clobber(machine, clobbers, &mut run.garbage);
            let mut frame = vec![0; (arguments + CALLEE_FRAME) as usize];
            run.garbage.fill(&mut frame);
            ones(exec).for_each(|lane| machine.memory.preset(machine.private(lane, stack), &frame));
        }
        let shared = binding.effect.shared_answers(first_of_wave, first_turn as u32);
        for result in &binding.results {
            match result.to.register() {
                Some(Gpr::Sgpr(_)) if result.is_shared => give(machine, result, shared, None, 0),
                _ => lanes.iter().for_each(|&(lane, own, slot)| {
                    let answers = if result.is_shared { shared } else { own };
                    give(machine, result, answers, Some(lane), slot);
                }),
            }
        }
        Ok(if binding.effect.ends_run && own_lanes != 0 { Flow::Abort } else { Flow::Next })
    }

    /// With the registers that are sure to be clobbered. `expected` is the IR's next call, if the
    /// IR is to be trusted.
    fn chosen(
        &self,
        expected: Option<Option<u32>>,
        lanes: u64,
    ) -> Result<Option<(&EffectBinding, &[Gpr])>, Halt> {
        let Some((_, first)) = self.candidates.first() else { return Ok(None) };
        if !self.is_ambiguous() {
            return Ok(Some((first, &first.clobbers)));
        }
        debug_assert!(first.effect.order == EffectOrder::InTurn, "only turns tell them apart");
        let is_alike = |(_, other): &(u32, EffectBinding)| {
            (&other.effect, &other.operands, &other.results)
                == (&first.effect, &first.operands, &first.results)
        };
        match self.candidates.iter().find(|(site, _)| Some(Some(*site)) == expected) {
            _ if lanes == 0 => Ok(None),
            Some((_, binding)) => Ok(Some((binding, &binding.clobbers))),
            None if expected.is_some() || self.candidates.iter().all(is_alike) => {
                Ok(Some((first, &[])))
            }
            None => {
                let what = "inline assembly that looks like another, after a branch on a rounding";
                Err(Unmodelled::new(what).into())
            }
        }
    }
}

fn record(machine: &mut Machine, binding: &EffectBinding, stack: u32, lane: usize) -> EffectRecord {
    let (work_item, instruction) =
        (machine.wave.first_work_item + lane as u32, machine.wave.next - 1);
    let place = |word: &EffectWord| match *word {
        EffectWord::Register(register) | EffectWord::Half { register, .. } => {
            Some(Observed::Register { work_item, register })
        }
        EffectWord::Stack(offset) | EffectWord::ResultSlot(offset) => {
            Some(Observed::Byte(machine.private(lane, stack.wrapping_add(offset))))
        }
        EffectWord::Constant(_) => None,
    };
    let places: SmallVec<[_; 8]> = binding.operands.iter().map(place).collect();
    let origin = machine.trace.as_ref().filter(|trace| trace.is_whole()).map(|trace| {
        let words = places.iter().copied().collect();
        Box::new(RecordOrigin { words, accesses: trace.accesses.len() })
    });
    // Only a pure effect's results depend on its operands, as a slice has to know.
    let is_pure = binding.effect.order == EffectOrder::Pure;
    let read = |(word, place): (&EffectWord, Option<Observed>)| match (word.field(), place) {
        (Some(field), _) if is_pure => machine.read(field, lane) as u32,
        (Some(field), _) => machine.wave.registers.read(field, lane) as u32,
        (None, Some(Observed::Byte(address))) => machine.memory.number(address, 4) as u32,
        (None, _) if let EffectWord::Constant(constant) = *word => constant,
        (None, _) => 0,
    };
    let words = binding.operands.iter().zip(places).map(read).collect();
    EffectRecord { id: binding.effect.id, words, instruction, origin }
}

/// A callee keeps the inactive lanes of every vector register.
fn clobber(machine: &mut Machine, registers: &[Gpr], garbage: &mut fastrand::Rng) {
    for &register in registers {
        let place = PhysReg::from(register);
        let field = place.low(if place == PhysReg::SCC { 1 } else { 32 });
        for lane in ones(if place.is_vector() { machine.exec() } else { 1 }) {
            let value = u64::from(garbage.u32(..)) & mask(field.bits.into());
            machine.wave.registers.write(field, lane, value);
            if let Some(trace) = machine.trace.as_mut().filter(|trace| trace.is_whole()) {
                let by = place.is_vector().then_some(lane);
                let location = TracedLocation::Register(field, lane as u8);
                trace.wrote(location, by, value, ValueType::Bits(field.bits.into()));
            }
        }
    }
}

fn give(machine: &mut Machine, result: &AnswerWord, answers: u64, by: Option<usize>, slot: u32) {
    let word = machine.memory.number(Address::global(answers + u64::from(result.byte)), 4) as u64;
    let word = match result.extension {
        Some((bits, true)) => sign_extend(word, bits).cast_unsigned() & mask(32),
        Some((bits, false)) => word & mask(bits),
        None => word,
    };
    match (result.to.field(), result.to) {
        (Some(field), _) => machine.write(field, by, word, ValueType::Bits(field.bits.into())),
        (None, EffectWord::ResultSlot(offset)) => {
            let address = machine.private(by.unwrap_or(0), slot.wrapping_add(offset));
            machine.memory.write(address, &(word as u32).to_le_bytes());
        }
        (None, _) => {}
    }
}
