//! The scalar and the vector ALU: instructions that apply a formula to registers.
//!
//! An instruction is one or two [`Computation`]s, which both read before either writes. Packed
//! math, dual issue, swaps and `s_and_saveexec` have two.

mod computation;
mod decode;
mod dpp;

use computation::{Computation, SourceValue, UnusedBits};
use dpp::DppModifiers;

use crate::isa::alu::LaneBuffer;
use crate::isa::operation::RelativeIndex;
use crate::semantics::emulator::state::machine::{Halt, InputOperand, Machine};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::emulator::state::uses::{Use, UseKind};

/// One for each computation of a vector instruction.
pub(crate) type LaneBuffers = [LaneBuffer<64>; 2];

pub(crate) struct AluInstruction {
    first: Computation,
    second: Option<Box<Computation>>,
    is_scalar: bool,
    shuffle: Option<DppModifiers>,
    relative: Option<RelativeIndex>,
}

impl AluInstruction {
    /// Dual issue.
    pub fn beside(self, other: Self) -> Option<Self> {
        let is_simple = |it: &Self| it.second.is_none() && it.shuffle.is_none();
        let can_pair = is_simple(&self) && is_simple(&other);
        can_pair.then(|| Self { second: Some(Box::new(other.first)), ..self })
    }

    pub fn is_shuffled(&self) -> bool {
        self.shuffle.is_some()
    }

    /// The register of its one result, if it keeps a part of that.
    pub fn merged_result(&self) -> Option<Use> {
        let (field, rest) = self.first.destination.filter(|_| self.second.is_none())?;
        (field.bits < 32 && rest == UnusedBits::Kept)
            .then(|| Use::new(field.place, 1, UseKind::Read))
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
        self.second.is_none() && self.first.destination.is_some_and(|(field, _)| field.shift != 0)
    }

    fn computations(&self) -> impl Iterator<Item = &Computation> {
        std::iter::once(&self.first).chain(self.second.as_deref())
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
    pub fn execute(&self, machine: &mut Machine, buffers: &mut LaneBuffers) -> Result<(), Halt> {
        let second = self.second.as_deref();
        match self.register_offsets(machine) {
            None => self.run(&self.first, second, machine, buffers),
            Some(offsets) => {
                let first = self.first.indexed(offsets, machine);
                let second = second.map(|computation| computation.indexed(offsets, machine));
                self.run(&first, second.as_ref(), machine, buffers)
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
        second: Option<&Computation>,
        machine: &mut Machine,
        buffers: &mut LaneBuffers,
    ) -> Result<(), Halt> {
        match self.is_scalar {
            true => self.run_on::<1>(first, second, machine, &mut Default::default()),
            false => self.run_on(first, second, machine, buffers),
        }
    }

    fn run_on<const LANES: usize>(
        &self,
        first: &Computation,
        second: Option<&Computation>,
        machine: &mut Machine,
        [buffer, other_buffer]: &mut [LaneBuffer<LANES>; 2],
    ) -> Result<(), Halt> {
        let shuffle = self.shuffle.as_ref().filter(|_| LANES > 1);
        let exec = if LANES == 1 { 1 } else { machine.exec() };
        let active = shuffle.map_or(exec, |shuffle| shuffle.writing_lanes(machine));
        let flags = first.compute(machine, active, shuffle, buffer)?;
        let Some(second) = second else {
            first.write(machine, active, &mut buffer.results, flags);
            return Ok(());
        };
        let other_flags = second.compute(machine, active, shuffle, other_buffer)?;
        for (computation, buffer, flags) in
            [(first, buffer, flags), (second, other_buffer, other_flags)]
        {
            computation.write(machine, active, &mut buffer.results, flags);
        }
        Ok(())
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
