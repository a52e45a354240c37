//! Instructions that are compared and not computed: each is one effect, or a few.
//!
//! An instruction is decoded to the places of its operands and of its results. To execute it is to
//! record the first, and to fill the second with made-up answers.

mod buffer;
mod graphics;
mod image;
mod scalar;
mod word;

use smallvec::SmallVec;
use word::{OperandWord, ResultField};

use super::effect::EffectRun;
use super::operands::Operands;
use super::wait::Wait;
use crate::isa::effect::{CacheBits, EffectOperation};
use crate::isa::memory_model::AccessKind;
use crate::isa::{Meaning, Queue};
use crate::semantics::Unmodelled;
use crate::semantics::effects::{Audience, EffectOrder, EffectRequest, EffectUsage};
use crate::semantics::emulator::state::machine::Machine;
use crate::semantics::emulator::state::records::{EffectRecord, RecordOrigin};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::launch::whole_quads;
use crate::support::bits::ones;

/// One effect of an instruction.
struct EffectPart {
    request: EffectRequest<OperandWord>,
    results: Vec<ResultField>,
}

impl From<EffectRequest<OperandWord>> for EffectPart {
    fn from(request: EffectRequest<OperandWord>) -> Self {
        Self { request, results: Vec::new() }
    }
}

impl EffectPart {
    fn giving(request: EffectRequest<OperandWord>, result: ResultField) -> Self {
        Self { request, results: vec![result] }
    }
}

pub(crate) struct ComparedInstruction {
    pub operation: EffectOperation,
    /// Before gfx10, only an image's descriptor says how many coordinates it has. So there is one
    /// reading for each number that the registers could hold, the longest first.
    readings: Vec<Vec<EffectPart>>,
    /// The registers that it reads only some time after its issue, on chips that do so.
    data: Vec<Use>,
    /// What it waits for before it starts.
    pub wait: Option<Wait>,
}

impl ComparedInstruction {
    /// For a row that is computed, but not with these operands.
    pub fn taking_over(meaning: &Meaning, operands: &Operands) -> Option<EffectOperation> {
        match *meaning {
            Meaning::Transfer(transfer) => buffer::with_status(transfer, operands),
            Meaning::Control(control) => scalar::beyond_the_wave(control, operands),
            Meaning::Arithmetic(ref operation) => scalar::of_move(operation, operands),
            _ => None,
        }
    }

    pub fn decode(operation: EffectOperation, operands: &mut Operands) -> Result<Self, Unmodelled> {
        use EffectOperation::*;
        let mut it = Self { operation, readings: Vec::new(), data: Vec::new(), wait: None };
        let parts = match operation {
            Image(image) => return it.image(image, operands).map(|()| it),
            IntersectRay(node_words) => image::ray(node_words, operands)?,
            Converting(access) => it.converting(access, operands)?,
            Export => it.export(operands)?,
            Interpolate(interpolation) => it.interpolation(interpolation, operands)?,
            LoadParameter | LoadDirect => graphics::load_from_lds(operation, operands)?,
            _ => scalar::decode(operation, operands)?,
        };
        it.readings.push(parts);
        Ok(it)
    }

    /// Keeps the reading that the IR has, and spares the effects that nothing is compared with.
    /// `false` if the IR has two that take as many registers.
    pub fn settle(&mut self, usage: &EffectUsage) -> bool {
        let is_asked_for = |part: &EffectPart| usage.ids.contains(&part.request.effect.id);
        if self.readings.iter().flatten().any(is_asked_for) {
            self.readings.retain(|parts| parts.iter().any(is_asked_for));
            self.readings.dedup_by_key(|parts| parts[0].request.effect.id);
            if let [first, second, ..] = &self.readings[..]
                && image::vector_registers(first) == image::vector_registers(second)
            {
                return false;
            }
        }
        self.readings.truncate(1);
        for parts in &mut self.readings {
            parts
                .retain(|it| it.request.effect.order != EffectOrder::WhereKept || is_asked_for(it));
            for part in parts {
                // It does no harm to read a register, as llc does for a stack with dynamic VGPRs.
                if self.operation == EffectOperation::GetRegister && !is_asked_for(part) {
                    part.request.effect.order = EffectOrder::Pure;
                }
                usage.relax(&mut part.request.effect);
            }
        }
        true
    }

    fn parts(&self) -> &[EffectPart] {
        self.readings.first().map_or(&[], Vec::as_slice)
    }

    pub fn returns(&self) -> bool {
        self.parts().iter().any(|part| !part.results.is_empty())
    }

    pub fn access(&self) -> Option<AccessKind> {
        self.operation.access()
    }

    /// The registers that are in use until it leaves this queue.
    pub fn pending(&self, queue: Queue, uses: &[Use]) -> SmallVec<[Use; 5]> {
        match self.operation {
            // RDNA3 14.3.
            EffectOperation::Export => self
                .data
                .iter()
                .copied()
                .chain([Use::new(PhysReg::EXEC, 2, UseKind::Read)])
                .collect(),
            _ if queue == Queue::Export && self.access().is_some() => self.data[..].into(),
            _ => uses.iter().filter(|it| it.role == UseKind::Written).copied().collect(),
        }
    }

    pub fn has_data(&self) -> bool {
        !self.data.is_empty()
    }

    fn lanes(&self, machine: &Machine) -> u64 {
        let (exec, own) = (machine.exec(), machine.wave.id.exec);
        let is_of_wave = self.parts().iter().any(|it| it.request.effect.audience == Audience::Wave);
        match self.operation {
            EffectOperation::LoadParameter | EffectOperation::LoadDirect => whole_quads(exec),
            // It is sent whatever EXEC says, so the code has to branch around it.
            EffectOperation::SendMessage { .. } if exec == 0 => own & own.wrapping_neg(),
            _ if is_of_wave => exec & own,
            _ => exec,
        }
    }

    #[inline(never)]
    pub fn execute(&self, machine: &mut Machine, run: &mut EffectRun) {
        let lanes = self.lanes(machine);
        // No result is written before all operands are read.
        let mut answers: SmallVec<[[u64; 64]; 2]> = SmallVec::new();
        for part in self.parts() {
            let own = part.record(machine, run, lanes, answers.last());
            answers.push(own);
        }
        for (part, answers) in self.parts().iter().zip(&answers) {
            part.results.iter().for_each(|result| result.write(machine, lanes, answers));
        }
    }
}

impl EffectPart {
    /// Gives the address of each lane's answers. `earlier` has those of the part before.
    fn record(
        &self,
        machine: &mut Machine,
        run: &mut EffectRun,
        lanes: u64,
        earlier: Option<&[u64; 64]>,
    ) -> [u64; 64] {
        let EffectRequest { effect, operands } = &self.request;
        let (first_of_wave, instruction) = (machine.wave.first_work_item, machine.wave.next - 1);
        let (mut answers, mut shared) = ([0; 64], None);
        for lane in ones(lanes) {
            let work_item = first_of_wave + lane as u32;
            let origin = machine.trace.as_ref().filter(|trace| trace.is_whole()).map(|trace| {
                let words = operands.iter().map(|word| word.observed(work_item)).collect();
                Box::new(RecordOrigin { words, accesses: trace.accesses.len() })
            });
            let (is_traced, earlier) = (!self.results.is_empty(), earlier.map_or(0, |it| it[lane]));
            let read = |word: &OperandWord| word.read(machine, lane, is_traced, earlier);
            let words: SmallVec<_> = operands.iter().map(read).collect();
            let sequence = effect.sequence_of(&words);
            let turn = run.records.in_turn(work_item, sequence).len() as u32;
            shared.get_or_insert(effect.shared_answers(first_of_wave, turn));
            answers[lane] = effect.answers(work_item, turn, &words);
            let record = EffectRecord { id: effect.id, words, instruction, origin };
            run.records.add((work_item, sequence), effect.order, record);
        }
        match shared {
            Some(shared) if effect.audience == Audience::Wave => [shared; 64],
            _ => answers,
        }
    }
}

fn cache_bits(operands: &mut Operands) -> Result<CacheBits, Unmodelled> {
    CacheBits::MODIFIERS.into_iter().try_fold(CacheBits::default(), |bits, name| {
        let Some(value) = operands.modifier(name) else { return Ok(bits) };
        bits.with(name, value).ok_or_else(|| operands.unknown_modifier(name))
    })
}

/// A range of at least so many vector registers, with its length. Old compilers round it up.
fn vector_range(
    operands: &mut Operands,
    least: u32,
    role: UseKind,
) -> Result<(PhysReg, u32), Unmodelled> {
    let words = operands.next_register_count().max(least);
    Ok((operands.vector(words, role)?, words))
}

/// The words of a descriptor.
fn descriptor(operands: &mut Operands) -> Result<Vec<OperandWord>, Unmodelled> {
    let words = operands.next_register_count();
    let first = operands.scalar(words, UseKind::Read)?;
    Ok((0..words).map(|word| OperandWord::of(first.plus(word).low(32))).collect())
}

fn m0(operands: &mut Operands) -> OperandWord {
    OperandWord::of(operands.implicit(PhysReg::M0, 32, UseKind::Read))
}
