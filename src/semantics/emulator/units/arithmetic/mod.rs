//! The scalar and the vector ALU: instructions that apply a formula to registers.
//!
//! An instruction is some [`Computation`]s, which all read before any writes. Packed math, dual
//! issue, swaps and `s_and_saveexec` have two, and a conversion has one for each element.

mod computation;
mod decode;
mod dpp;
mod elements;

use computation::{Computation, SourceValue, UnusedBits};
use dpp::DppModifiers;
use smallvec::SmallVec;

use crate::isa::alu::{AluFunction, LaneBuffer, ValueType};
use crate::isa::operation::RelativeIndex;
use crate::semantics::emulator::state::machine::{InputOperand, Machine};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::{Use, UseKind};

/// One for each computation of a vector instruction.
pub(crate) type LaneBuffers = [LaneBuffer<64>; 2];

pub(crate) struct AluInstruction {
    first: Computation,
    others: Box<[Computation]>,
    is_scalar: bool,
    shuffle: Option<DppModifiers>,
    relative: Option<RelativeIndex>,
}

impl AluInstruction {
    /// Dual issue.
    pub fn beside(self, other: Self) -> Option<Self> {
        let is_simple = |it: &Self| it.others.is_empty() && it.shuffle.is_none();
        let can_pair = is_simple(&self) && is_simple(&other);
        can_pair.then(|| Self { others: Box::new([other.first]), ..self })
    }

    /// No other selection has words for its sources.
    pub fn has_float_dot(&self) -> bool {
        self.computations().map(|it| &it.formula).any(|formula| {
            matches!(formula.function, AluFunction::Selection(_))
                && formula.inputs[0] == ValueType::Bits(32)
        })
    }

    pub fn is_shuffled(&self) -> bool {
        self.shuffle.is_some()
    }

    /// The register of its one result, if it keeps a part of that.
    pub fn merged_result(&self) -> Option<Use> {
        let (field, rest) = self.first.destination.filter(|_| self.written_bits() < 32)?;
        (rest == UnusedBits::Kept).then(|| Use::new(field.place, 1, UseKind::Read))
    }

    fn overwrites_source(&self) -> bool {
        let uses = self.computations().flat_map(uses_of).map(|it| Use { bits: u32::MAX, ..it });
        let (read, written): (Vec<_>, Vec<_>) = uses.partition(|it| it.role == UseKind::Read);
        written.iter().any(|result| read.iter().any(|it| result.conflict_with(it).is_some()))
    }

    fn written_bits(&self) -> u32 {
        self.computations().filter_map(|it| it.destination).map(|it| u32::from(it.0.bits)).sum()
    }

    /// The register of its first computation's source at this position.
    pub fn source(&self, position: usize) -> Option<Use> {
        match self.first.sources[position]?.origin {
            SourceValue::Input(InputOperand::Field(it)) => Some(Use::of_field(it, UseKind::Read)),
            _ => None,
        }
    }

    pub fn lane_masks(&self, wave_size: u32) -> impl Iterator<Item = Use> {
        self.computations().filter_map(move |computation| match computation.sources[3]?.origin {
            SourceValue::LaneMask(it) => Some(Use::of_field(it.low(wave_size), UseKind::Read)),
            _ => None,
        })
    }

    /// Its one result does not start at the register's first bit.
    pub fn shifts_result(&self) -> bool {
        self.written_bits() < 32
            && self.first.destination.is_some_and(|(field, _)| field.shift != 0)
    }

    fn computations(&self) -> impl Iterator<Item = &Computation> {
        std::iter::once(&self.first).chain(&self.others)
    }

    /// The registers that it reads as numbers, and not as lane masks.
    pub fn operands(&self) -> impl Iterator<Item = Use> {
        self.computations().flat_map(uses_of).filter(|it| it.role == UseKind::Read)
    }

    /// Replaces the vector registers that it names, from `first` on, by the parts that it uses.
    pub fn narrow(&self, uses: &mut Vec<Use>, first: usize) {
        uses.extract_if(first.., |it| it.place.is_vector()).for_each(drop);
        uses.extend(self.computations().flat_map(uses_of).filter(|it| it.place.is_vector()));
    }

    pub fn is_scalar(&self) -> bool {
        self.is_scalar
    }

    pub fn is_relative(&self) -> bool {
        self.relative.is_some()
    }

    /// What it uses in place of the `named` registers, if M0 moves them.
    #[inline]
    pub fn indexed_uses(&self, named: &[Use], machine: &mut Machine) -> Option<Vec<Use>> {
        let offsets = self.register_offsets(machine)?;
        let mut uses: Vec<_> = named.iter().filter(|it| !it.place.is_vector()).copied().collect();
        for computation in self.computations() {
            uses.extend(uses_of(&computation.indexed(offsets, machine)));
        }
        Some(uses)
    }

    #[inline]
    pub fn execute(&self, machine: &mut Machine, buffers: &mut LaneBuffers) {
        match self.register_offsets(machine) {
            None => self.run(&self.first, &self.others, machine, buffers),
            Some(offsets) => {
                let all: SmallVec<[_; 2]> =
                    self.computations().map(|it| it.indexed(offsets, machine)).collect();
                self.run(&all[0], &all[1..], machine, buffers);
            }
        }
    }

    /// For the three sources and the destination. RDNA3 7.4, and Vega 6.6.
    #[inline(always)]
    fn register_offsets(&self, machine: &mut Machine) -> Option<[u32; 4]> {
        let is_indexed = !self.is_scalar && machine.alu.mode.indexes_vgprs(machine.alu.chip);
        if !is_indexed && self.relative.is_none() {
            return None;
        }
        let m0 = machine.read_scalar(PhysReg::M0.low(32)) as u32;
        Some(match self.relative {
            Some(RelativeIndex::Source) => [m0, 0, 0, 0],
            Some(RelativeIndex::Destination) => [0, 0, 0, m0],
            Some(RelativeIndex::Both) => [m0, 0, 0, m0],
            Some(RelativeIndex::Separately) => [m0 & 0x3ff, 0, 0, m0 >> 16 & 0x3ff],
            None => [12, 13, 14, 15].map(|enabled| (m0 >> enabled & 1) * (m0 & 0xff)),
        })
    }

    #[inline(always)]
    fn run(
        &self,
        first: &Computation,
        others: &[Computation],
        machine: &mut Machine,
        buffers: &mut LaneBuffers,
    ) {
        match self.is_scalar {
            true => self.run_on::<1>(first, others, machine, &mut Default::default()),
            false => self.run_on(first, others, machine, buffers),
        }
    }

    fn run_on<const LANES: usize>(
        &self,
        first: &Computation,
        others: &[Computation],
        machine: &mut Machine,
        [buffer, other_buffer]: &mut [LaneBuffer<LANES>; 2],
    ) {
        let shuffle = self.shuffle.as_ref().filter(|_| LANES > 1);
        let exec = if LANES == 1 { 1 } else { machine.exec() };
        let active = shuffle.map_or(exec, |shuffle| shuffle.writing_lanes(machine));
        let flags = first.compute(machine, active, shuffle, buffer);
        let second = match others {
            [] => return first.write(machine, active, &mut buffer.results, flags),
            [second] => second,
            _ => {
                run_elements(others, machine, (active, shuffle), other_buffer);
                return first.write(machine, active, &mut buffer.results, flags);
            }
        };
        let other_flags = second.compute(machine, active, shuffle, other_buffer);
        for (computation, buffer, flags) in
            [(first, buffer, flags), (second, other_buffer, other_flags)]
        {
            computation.write(machine, active, &mut buffer.results, flags);
        }
    }
}

/// They have no flags.
#[cold]
fn run_elements<const LANES: usize>(
    elements: &[Computation],
    machine: &mut Machine,
    (active, shuffle): (u64, Option<&DppModifiers>),
    buffer: &mut LaneBuffer<LANES>,
) {
    let compute = |element: &Computation| {
        element.compute(machine, active, shuffle, buffer);
        buffer.results
    };
    let results: Vec<_> = elements.iter().map(compute).collect();
    for (element, mut results) in elements.iter().zip(results) {
        element.write(machine, active, &mut results, 0);
    }
}

fn uses_of(computation: &Computation) -> impl Iterator<Item = Use> {
    let sources = computation.sources.iter().flatten().filter_map(|source| match source.origin {
        SourceValue::Input(InputOperand::Field(field)) => Some(Use::of_field(field, UseKind::Read)),
        _ => None,
    });
    sources.chain(computation.destination.map(|(field, rest)| {
        Use::of_field(
            if rest == UnusedBits::Kept { field } else { field.place.low(32) },
            UseKind::Written,
        )
    }))
}
