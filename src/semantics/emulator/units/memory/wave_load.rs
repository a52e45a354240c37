//! The common case of a load: many lanes, whose addresses are sums of registers, in one space and
//! without a range check. It fills a whole register at a time for all lanes.

use super::MemoryInstruction;
use super::address::{AddressOperands, OffsetScale};
use crate::isa::Feature;
use crate::isa::alu::ValueType;
use crate::isa::operation::{MemoryElement, RegisterPart};
use crate::semantics::emulator::state::machine::{InputOperand, LaneAccess, Machine};
use crate::semantics::emulator::state::registers::PhysReg;
use crate::semantics::memory::{Address, CachedReader, Space};
use crate::semantics::twins::Twins;
use crate::support::bits::narrow::{mask, sign_extend};
use crate::support::bits::ones;

/// Fewer lanes are quicker one by one.
const FEWEST_LANES: u32 = 4;

pub(super) struct WaveLoad {
    space: Space,
    /// Each lane's address is their sum, cut to this many bits. At most one is a vector.
    terms: [InputOperand; 2],
    address_bits: u32,
    /// Of the vector.
    scale: OffsetScale,
    offsets: [Option<i64>; 2],
    element: MemoryElement,
    result: PhysReg,
}

impl WaveLoad {
    /// A slice needs each lane's reads on record, which only the long way does.
    pub fn of(transfer: &MemoryInstruction, machine: &Machine) -> Option<Self> {
        let is_sliced = machine.trace.as_ref().is_some_and(|trace| trace.is_whole());
        let (space, terms, address_bits) = match transfer.addressing {
            _ if transfer.element.part != RegisterPart::Whole => return None,
            _ if is_sliced || machine.exec().count_ones() < FEWEST_LANES => return None,
            AddressOperands::Global { base, offset } => (Space::Global, [base, offset], 64),
            AddressOperands::Local { offset } if !machine.alu.chip.has(Feature::LdsLimitInM0) => {
                (machine.local(0).space(), [offset, InputOperand::Constant(0)], 32)
            }
            _ => return None,
        };
        let MemoryInstruction { scale, offsets, element, result, .. } = *transfer;
        Some(Self { space, terms, address_bits, scale, offsets, element, result: result? })
    }

    pub fn load(&self, machine: &mut Machine) {
        let (exec, mut own, mut shared) = (machine.exec(), [0; 64], 0_u64);
        let registers = &machine.wave.registers;
        for term in self.terms {
            match term {
                InputOperand::Constant(constant) => shared = shared.wrapping_add(constant),
                InputOperand::Field(field) if term.is_vector() => {
                    registers.read_lanes(field, exec, &mut own)
                }
                InputOperand::Field(field) => {
                    shared = shared.wrapping_add(registers.read(field, 0))
                }
            }
        }
        if self.scale != OffsetScale::BYTES {
            own = own.map(|offset| self.scale.bytes(offset));
        }
        let (mut place, mut values, twins) = (self.result, [0; 64], Twins::among(&own, exec));
        for &offset in self.offsets.iter().flatten() {
            for word in 0..self.element.words() {
                let shared = shared.wrapping_add_signed(offset + i64::from(4 * word));
                self.fetch(machine, (&own, twins), shared, &mut values);
                machine.write_lanes(place.low(32), exec, &values, ValueType::Bits(32));
                place = place.plus(1);
            }
        }
    }

    /// A lane's address is the sum of its `own` term and the `shared` one.
    #[inline(never)]
    fn fetch(
        &self,
        machine: &mut Machine,
        (own, twins): (&[u64; 64], Twins),
        shared: u64,
        into: &mut [u64; 64],
    ) {
        let (exec, size, kept) = (machine.exec(), self.element.piece(), mask(self.address_bits));
        let address = |lane: usize| Address::new(self.space, own[lane].wrapping_add(shared) & kept);
        let mut reader = CachedReader::new(machine.memory, address(exec.trailing_zeros() as usize));
        let (mut accesses, followed) = (machine.accesses.as_deref_mut(), machine.followed);
        // Two lanes with one address make one access, unless the later one is followed.
        let copied = twins.lanes() & !followed;
        for lane in ones(exec & !copied) {
            into[lane] = reader.word(address(lane).offset, size).into();
            if let Some(accesses) = &mut accesses {
                accesses.push(LaneAccess::load(address(lane), size, Some(lane)));
            }
        }
        twins.copy(into, copied);
        if self.element.is_signed {
            into.iter_mut().for_each(|it| *it = sign_extend(*it, 8 * size).cast_unsigned());
        }
    }
}
