//! From the registers of a memory instruction to an address. RDNA3 8.1, 9.4, 11.2 and 12.5.

use super::MemoryInstruction;
use crate::isa::Feature;
use crate::semantics::Unmodelled;
use crate::semantics::buffer::Resource;
use crate::semantics::emulator::MachineFault;
use crate::semantics::emulator::state::machine::{Halt, InputOperand, Machine};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::memory::{Address, Space};
use crate::support::bits::narrow::mask;

/// How the offset in a register counts. CDNA5 10.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct OffsetScale {
    pub factor: u8,
    /// It is a word with a sign, beside a base of 64 bits.
    pub is_signed: bool,
}

impl OffsetScale {
    pub const BYTES: Self = Self { factor: 1, is_signed: false };

    #[inline(always)]
    pub fn bytes(self, offset: u64) -> u64 {
        let offset = if self.is_signed { i64::from(offset as i32).cast_unsigned() } else { offset };
        offset.wrapping_mul(self.factor.into())
    }
}

/// An absent part is the constant zero.
#[derive(Clone, Copy, Debug)]
pub(super) enum AddressOperands {
    Scalar { base: InputOperand, offset: InputOperand },
    ScalarBuffer { resource: PhysReg, offset: InputOperand },
    Buffer(BufferOperands),
    Flat { base: InputOperand, offset: InputOperand },
    Global { base: InputOperand, offset: InputOperand },
    Scratch { base: InputOperand, offset: InputOperand },
    Local { offset: InputOperand },
    LocalByLane,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BufferOperands {
    pub resource: PhysReg,
    pub index: Option<InputOperand>,
    pub offset: InputOperand,
    pub soffset: InputOperand,
    /// The pointer of `addr64`, which has no range check.
    pub pointer: Option<InputOperand>,
    pub uses_format: bool,
}

/// Where one lane's access starts, before any range check.
#[derive(Clone, Copy)]
pub(super) enum ResolvedAddress {
    At(Address),
    /// A scalar load ignores the low bits of its address.
    Aligned(u64),
    /// Before gfx9, M0 holds the size of LDS.
    Below {
        address: Address,
        limit: u64,
    },
    /// Its registers count as unsigned, so a negative one leads out of range and does not wrap.
    Unsigned {
        address: Address,
        registers: u64,
    },
    InBuffer {
        resource: Resource,
        index: Option<u32>,
        offset: u32,
        soffset: u32,
    },
    InScalarBuffer {
        resource: Resource,
        offset: u32,
    },
}

impl MemoryInstruction {
    #[inline(always)]
    pub(super) fn resolve(
        &self,
        machine: &mut Machine,
        by: Option<usize>,
    ) -> Result<ResolvedAddress, Halt> {
        let lane = by.unwrap_or(0);
        let mut sum =
            |a, b| machine.input(a, by).wrapping_add(self.scale.bytes(machine.input(b, by)));
        Ok(match self.addressing {
            AddressOperands::Scalar { base, offset } => ResolvedAddress::Aligned(sum(base, offset)),
            AddressOperands::Global { base, offset } => {
                ResolvedAddress::At(Address::global(sum(base, offset)))
            }
            AddressOperands::Scratch { base, offset } => {
                let registers = sum(base, offset);
                let address = machine.private(lane, registers as u32);
                match machine.alu.chip.has(Feature::SignedScratchOffsets) {
                    true => ResolvedAddress::At(address),
                    false => ResolvedAddress::Unsigned { address, registers },
                }
            }
            AddressOperands::ScalarBuffer { resource, offset } => ResolvedAddress::InScalarBuffer {
                resource: read_resource(machine, resource),
                offset: machine.uniform(offset) as u32,
            },
            AddressOperands::Buffer(buffer) => buffer.resolve(machine, lane)?,
            AddressOperands::Flat { base, offset } => {
                let pointer = sum(base, offset);
                // Most chips tell the aperture without the instruction's offset.
                let is_whole = machine.alu.chip.has(Feature::ApertureAfterOffset);
                let early = self.offsets[0].filter(|_| is_whole).unwrap_or(0);
                let (workgroup, first) = (machine.wave.id.workgroup, machine.wave.first_work_item);
                let address = Address::flat(
                    pointer.wrapping_add_signed(early),
                    workgroup,
                    first + lane as u32,
                );
                ResolvedAddress::At(address.plus(early.wrapping_neg().cast_unsigned()))
            }
            AddressOperands::Local { offset } => {
                let offset = machine.input(offset, by) as u32;
                let (address, m0) = (machine.local(offset), PhysReg::M0.low(32));
                match machine.alu.chip.has(Feature::LdsLimitInM0) {
                    true => ResolvedAddress::Below {
                        address,
                        limit: machine.wave.registers.read(m0, 0),
                    },
                    false => ResolvedAddress::At(address),
                }
            }
            AddressOperands::LocalByLane => {
                let base = machine.read_scalar(PhysReg::M0.low(16)) as u32;
                ResolvedAddress::At(machine.local(base + 4 * lane as u32))
            }
        })
    }
}

fn read_resource(machine: &mut Machine, place: PhysReg) -> Resource {
    let [low, high] =
        [0, 64].map(|lowest| u128::from(machine.read_scalar(place.field(lowest, 64))));
    Resource(high << 64 | low)
}

impl BufferOperands {
    fn resolve(&self, machine: &mut Machine, lane: usize) -> Result<ResolvedAddress, Halt> {
        let resource = read_resource(machine, self.resource);
        if self.uses_format && !resource.has_plain_format(machine.alu.chip) {
            return Err(Unmodelled::new("a buffer format that converts").into());
        }
        let mut read = |input| machine.input(input, Some(lane));
        let (offset, soffset) = (read(self.offset) as u32, read(self.soffset));
        if let Some(pointer) = self.pointer {
            // The base has 48 bits, and llc puts negative offsets there.
            let address = read(pointer).wrapping_add(resource.base() + soffset) & mask(48);
            return Ok(ResolvedAddress::At(Address::global(address)));
        }
        let index = self.index.map(|index| read(index) as u32);
        let may_be_stack = index.is_none() && !machine.alu.chip.has(Feature::WideResources);
        let Some(lanes) = resource.interleaved_lanes().filter(|_| may_be_stack) else {
            if may_be_stack && resource.is_meant_for_scratch() {
                return Err(MachineFault::ForeignScratch.into());
            }
            return Ok(ResolvedAddress::InBuffer {
                resource,
                index,
                offset,
                soffset: soffset as u32,
            });
        };
        // The base and the SGPR count the bytes of all lanes, and the other offsets those of one.
        let own_base = machine.wave.scratch_base.unwrap_or(resource.base());
        let frame =
            (resource.base() + soffset).checked_sub(own_base).and_then(|it| u32::try_from(it).ok());
        match frame {
            Some(frame) if lanes == machine.wave.size && frame.is_multiple_of(4 * lanes) => {
                let address = machine.private(lane, offset.wrapping_add(frame / lanes));
                Ok(match machine.alu.chip.has(Feature::NegativeStackBase) {
                    true => ResolvedAddress::At(address),
                    false => ResolvedAddress::Unsigned { address, registers: offset.into() },
                })
            }
            _ => Err(MachineFault::ForeignScratch.into()),
        }
    }
}

impl ResolvedAddress {
    #[cold]
    pub fn null_store(&self, machine: &Machine, lane: usize, further: i64) -> Option<Address> {
        let Self::InBuffer { resource, index, offset, soffset } = *self else { return None };
        let offset = offset.wrapping_add(soffset).wrapping_add(further as u32);
        let work_item = machine.wave.first_work_item + lane as u32;
        resource.null_store(work_item, index.unwrap_or(0), offset).map(Address::global)
    }

    /// Of `size` bytes that lie `further` on. `None` if the range check drops them.
    #[inline(always)]
    pub fn address(
        &self,
        machine: &Machine,
        further: i64,
        size: u32,
    ) -> Result<Option<Address>, Unmodelled> {
        let chip = machine.alu.chip;
        let moved = |address: Address| {
            let kept = if address.space() == Space::Global { u64::MAX } else { u32::MAX.into() };
            address.at(address.offset.wrapping_add_signed(further) & kept)
        };
        let wraps = |base: u64| base.saturating_add_signed(further) > u32::MAX.into();
        Ok(match *self {
            Self::At(address) => Some(moved(address)),
            Self::Aligned(address) => {
                Some(Address::global(address.wrapping_add_signed(further) & !u64::from(size - 1)))
            }
            Self::Below { address, limit } => {
                let is_reached = chip.has(Feature::NegativeLdsBase) || !wraps(address.offset);
                Some(moved(address)).filter(|it| is_reached && it.offset < limit)
            }
            Self::Unsigned { address, registers } => (!wraps(registers)).then(|| moved(address)),
            Self::InBuffer { resource, index, offset, soffset } => {
                let offset = offset.wrapping_add(further as u32);
                resource.address(chip, index, offset, soffset, size)?.map(Address::global)
            }
            Self::InScalarBuffer { resource, offset } => {
                let offset = offset.wrapping_add(further as u32);
                resource.scalar_address(chip, offset, size).map(Address::global)
            }
        })
    }
}
