//! The common case of a load: many lanes, whose addresses are sums of registers, in one space and
//! without a range check. It goes a word at a time for all lanes.

use super::address::Addressing;
use super::{Element, Transfer};
use crate::semantics::bits::narrow::{mask, sign_extend};
use crate::semantics::bits::ones;
use crate::semantics::emulator::alu::Type;
use crate::semantics::emulator::machine::{Input, Machine, Touch};
use crate::semantics::emulator::registers::Place;
use crate::semantics::memory::{Address, Reader, Space};

/// Fewer lanes are quicker one by one.
const FEWEST_LANES: u32 = 4;

pub(super) struct Gather {
    space: Space,
    /// Each lane's address is their sum, cut to this many bits. At most one is a vector.
    terms: [Input; 2],
    address_bits: u32,
    offsets: [Option<i64>; 2],
    element: Element,
    result: Place,
}

impl Gather {
    /// A slice needs each lane's reads on record, which only the long way does.
    pub fn of(transfer: &Transfer, machine: &Machine) -> Option<Self> {
        let is_sliced = machine.trace.as_ref().is_some_and(|trace| trace.is_whole());
        let (space, terms, address_bits) = match transfer.addressing {
            _ if is_sliced || machine.exec().count_ones() < FEWEST_LANES => return None,
            Addressing::Global { base, offset } => (Space::Global, [base, offset], 64),
            Addressing::Local { offset } if machine.alu.chip.generation >= 9 => {
                (machine.local(0).space(), [offset, Input::Constant(0)], 32)
            }
            _ => return None,
        };
        let Transfer { offsets, element, result, .. } = *transfer;
        Some(Self { space, terms, address_bits, offsets, element, result: result? })
    }

    pub fn load(&self, machine: &mut Machine) {
        let (exec, starts) = (machine.exec(), self.starts(machine));
        let (mut place, mut values) = (self.result, [0; 64]);
        for &offset in self.offsets.iter().flatten() {
            for word in 0..self.element.words() {
                self.fetch(machine, &starts, offset + i64::from(4 * word), &mut values);
                let field = self.element.field(place);
                machine.write_lanes(field, exec, &values, Type::Bits(field.bits.into()));
                place = place.plus(1);
            }
        }
    }

    fn starts(&self, machine: &Machine) -> [u64; 64] {
        let (exec, registers, mut starts) = (machine.exec(), &machine.wave.registers, [0; 64]);
        let mut shared = 0_u64;
        for term in self.terms {
            match term {
                Input::Constant(constant) => shared = shared.wrapping_add(constant),
                Input::Field(field) if term.is_vector() => {
                    registers.read_lanes(field, exec, &mut starts);
                }
                Input::Field(field) => shared = shared.wrapping_add(registers.read(field, 0)),
            }
        }
        starts.map(|start| start.wrapping_add(shared))
    }

    /// A lane that has the address of the one before it shares its value, and its touch.
    #[inline(never)]
    fn fetch(&self, machine: &mut Machine, starts: &[u64; 64], further: i64, into: &mut [u64; 64]) {
        let (exec, size, kept) = (machine.exec(), self.element.piece(), mask(self.address_bits));
        let (mut reader, mut last, mut value) = (Reader::new(machine.memory, self.space), None, 0);
        for lane in ones(exec) {
            let offset = starts[lane].wrapping_add_signed(further) & kept;
            if last.replace(offset) != Some(offset) {
                if let Some(touches) = &mut machine.touches {
                    let address = Address::new(self.space, offset);
                    touches.push(Touch::new(address, size, Some(lane), false));
                }
                value = reader.word(offset, size);
            }
            into[lane] = value.into();
        }
        if self.element.is_signed {
            into.iter_mut().for_each(|it| *it = sign_extend(*it, 8 * size).cast_unsigned());
        }
    }
}
