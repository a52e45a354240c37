//! Loads, stores and atomics, in every address space. They complete at once, lane after lane.

mod address;
mod atomic;
mod decode;
mod gather;

use address::{Addressing, Target};
use atomic::Unit;
pub(super) use atomic::Update;
use gather::Gather;

use super::Fault;
use super::alu::Type;
use super::footprint::{Role, Use};
use super::machine::{Halt, Input, Machine};
use super::registers::{Field, Place};
use crate::isa::chip::sets::GFX950;
use crate::isa::chip::{Chip, Feature};
use crate::semantics::memory::{Address, Space};
use crate::support::bits::narrow::{mask, sign_extend};
use crate::support::bits::ones;

/// How an instruction names its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Scalar,
    ScalarBuffer,
    Buffer,
    /// With the resource's format.
    FormattedBuffer,
    /// With a format of its own.
    TypedBuffer,
    Flat,
    Global,
    Scratch,
    Local,
    /// Two addresses, whose offsets count this many elements.
    LocalPair(u32),
    /// M0, and four bytes for each lane.
    LocalByLane,
}

/// Which bits of its register an element of one or two bytes has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    Low,
    High,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Element {
    pub bytes: u32,
    pub is_signed: bool,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Load,
    /// Each lane's element goes to its own slot, from M0 on.
    LoadIntoLds,
    Store,
    /// Outside LDS, a modifier says whether it returns the old value.
    Atomic {
        update: Update,
        returns: bool,
    },
    /// Adds this much for each active lane to one word, and gives all lanes the old value.
    Count(i8),
}

/// A memory row of the table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operation {
    pub family: Family,
    pub action: Action,
    pub element: Element,
}

pub(super) struct Transfer {
    action: Action,
    element: Element,
    addressing: Addressing,
    /// Added to the address. A pair has two.
    offsets: [Option<i64>; 2],
    /// What is stored at each offset, or the operands of an atomic.
    data: [Option<Place>; 2],
    result: Option<Place>,
    is_coherent: bool,
}

impl Element {
    fn words(self) -> u32 {
        self.bytes.div_ceil(4)
    }

    /// The bits that a load writes, and how far up in them its value goes. CDNA3 9.1.6.
    fn loaded_field(self, place: Place, chip: Chip) -> (Field, u32) {
        let own = self.field(place);
        if chip.has(Feature::SramEcc) { (place.low(32), own.shift.into()) } else { (own, 0) }
    }

    /// How many bytes move at a time. Each piece is checked against the range by itself.
    fn piece(self) -> u32 {
        self.bytes.min(4)
    }

    fn field(self, place: Place) -> Field {
        match self.part {
            Part::Whole => place.low(32),
            Part::Low => place.low(16),
            Part::High => place.field(16, 16),
        }
    }
}

impl Transfer {
    pub fn is_flat_scratch(&self) -> bool {
        matches!(self.addressing, Addressing::Scratch { .. })
    }

    pub fn action(&self) -> Action {
        self.action
    }

    /// It passes the nearest cache, as an atomic or volatile access does.
    pub fn is_coherent(&self) -> bool {
        self.is_coherent
    }

    /// Whether something comes back from memory, be it to LDS.
    pub fn returns(&self) -> bool {
        self.result.is_some() || self.action == Action::LoadIntoLds
    }

    pub fn is_vector_memory(&self) -> bool {
        use Addressing::*;
        matches!(self.addressing, Buffer(_) | Flat { .. } | Global { .. } | Scratch { .. })
    }

    pub fn places_lanes_by_m0(&self) -> bool {
        match self.action {
            Action::LoadIntoLds => true,
            Action::Count(_) => false,
            _ => matches!(self.addressing, Addressing::LocalByLane),
        }
    }

    /// The registers that a store or an atomic sends to vector memory.
    pub fn data(&self) -> Option<Use> {
        let words = self.data.iter().flatten().count() as u32 * self.element.words();
        let first = self.data[0].filter(|_| self.is_vector_memory())?;
        Some(Use::new(first, words as u16, Role::Read))
    }

    /// More than 64 bits, unless a buffer's offset is in an SGPR. Vega 4.5.
    pub fn data_read_late(&self) -> Option<Use> {
        let has_offset_register = match self.addressing {
            Addressing::Buffer(it) => matches!(it.soffset, Input::Field(_)),
            _ => false,
        };
        self.data().filter(|data| data.words > 2 && !has_offset_register)
    }

    /// A result may overwrite any operand, so each lane resolves its address first.
    pub fn execute(&self, machine: &mut Machine) -> Result<(), Halt> {
        let mut lanes = ones(machine.exec());
        match self.action {
            Action::Load if self.result.is_some_and(|it| !it.is_vector()) => {
                self.load(machine, None)
            }
            Action::Load if let Some(gather) = Gather::of(self, machine) => {
                gather.load(machine);
                Ok(())
            }
            Action::Load => lanes.try_for_each(|lane| self.load(machine, Some(lane))),
            Action::LoadIntoLds => lanes.try_for_each(|lane| self.load_into_lds(machine, lane)),
            Action::Store => lanes.try_for_each(|lane| self.store(machine, lane)),
            Action::Atomic { update, .. } => {
                lanes.try_for_each(|lane| self.atomic(machine, update, lane))
            }
            Action::Count(step) => self.count(machine, step),
        }
    }

    /// For one lane, or for the scalar unit.
    #[inline(always)]
    fn load(&self, machine: &mut Machine, by: Option<usize>) -> Result<(), Halt> {
        let base = self.addressing.resolve(machine, by)?;
        let Some(mut place) = self.result else { return Ok(()) };
        for &offset in self.offsets.iter().flatten() {
            for word in 0..self.element.words() {
                let value = self.fetch(machine, &base, offset + i64::from(4 * word), by)?;
                let (field, shift) = self.element.loaded_field(place, machine.alu.chip);
                let value = (value & mask(self.element.field(place).bits.into())) << shift;
                machine.write(field, by, value, Type::Bits(field.bits.into()));
                place = place.plus(1);
            }
        }
        Ok(())
    }

    fn load_into_lds(&self, machine: &mut Machine, lane: usize) -> Result<(), Halt> {
        let base = self.addressing.resolve(machine, Some(lane))?;
        for word in 0..self.element.words() {
            let offset = self.offsets[0].unwrap_or(0) + i64::from(4 * word);
            let value = self.fetch(machine, &base, offset, Some(lane))?;
            let slot = machine.local(self.lds_slot(machine, lane).wrapping_add(4 * word));
            machine.store(slot, 4, Some(lane), value);
        }
        Ok(())
    }

    /// Out of range, it gives zero.
    #[inline(always)]
    fn fetch(
        &self,
        machine: &mut Machine,
        base: &Target,
        offset: i64,
        by: Option<usize>,
    ) -> Result<u64, Halt> {
        let size = self.element.piece();
        let Some(address) = base.address(machine, offset, size)? else { return Ok(0) };
        let value = machine.load(address, size, by);
        Ok(if self.element.is_signed {
            sign_extend(value, 8 * size).cast_unsigned()
        } else {
            value
        })
    }

    #[inline(always)]
    fn store(&self, machine: &mut Machine, lane: usize) -> Result<(), Halt> {
        let (base, size) = (self.addressing.resolve(machine, Some(lane))?, self.element.piece());
        for (&offset, place) in self.offsets.iter().flatten().zip(self.data.iter().flatten()) {
            for word in 0..self.element.words() {
                let value = machine.read(self.element.field(place.plus(word)), lane);
                if let Some(address) = base.address(machine, offset + i64::from(4 * word), size)? {
                    machine.store(address, size, Some(lane), value);
                }
            }
        }
        Ok(())
    }

    fn atomic(&self, machine: &mut Machine, update: Update, lane: usize) -> Result<(), Halt> {
        let (base, element) = (self.addressing.resolve(machine, Some(lane))?, self.element);
        let bits = 8 * element.bytes;
        let data = self.data.map(|place| place.map_or(0, |it| machine.read(it.low(bits), lane)));
        for (index, &offset) in self.offsets.iter().flatten().enumerate() {
            let address = base.address(machine, offset, element.bytes)?;
            let old = self.update(machine, address, update, [data[index], data[1]], lane)?;
            if let Some(first) = self.result {
                let place = first.plus(index as u32 * element.words());
                machine.write(place.low(bits), Some(lane), old, Type::Bits(bits));
            }
        }
        Ok(())
    }

    /// Vega 8.1.9, and CDNA4 9.1.9. The instruction's offset counts on both sides.
    fn lds_slot(&self, machine: &Machine, lane: usize) -> u32 {
        let base_bits = if machine.alu.chip.is_among(GFX950) { 18 } else { 16 };
        let base = machine.wave.registers.read(Place::M0.low(base_bits), 0) as u32;
        let stride = if self.element.bytes > 4 { 16 } else { 4 };
        (base + stride * lane as u32).wrapping_add(self.offsets[0].unwrap_or(0) as u32)
    }

    /// Gives the old value.
    fn update(
        &self,
        machine: &mut Machine,
        address: Option<Address>,
        update: Update,
        data: [u64; 2],
        lane: usize,
    ) -> Result<u64, Halt> {
        let size = self.element.bytes;
        let Some(address) = address else { return Ok(0) };
        if !address.offset.is_multiple_of(size.into()) {
            return Err(Fault::MisalignedAtomic.into());
        }
        let old = machine.load(address, size, Some(lane));
        let unit = match (address.space(), self.addressing) {
            (Space::Local { .. }, Addressing::Flat { .. }) => Unit::LdsByFlat,
            (Space::Local { .. }, _) => Unit::Lds,
            _ => Unit::Cache,
        };
        let new = update.apply(&mut machine.alu, unit, 8 * size, old, data);
        machine.store(address, size, Some(lane), new);
        Ok(old)
    }

    fn count(&self, machine: &mut Machine, step: i8) -> Result<(), Halt> {
        let exec = machine.exec();
        let (Some(first), Some(result)) = (ones(exec).next(), self.result) else { return Ok(()) };
        let base = machine.read_scalar(Place::M0.low(16)) as u32;
        let address = machine.local(base.wrapping_add(self.offsets[0].unwrap_or(0) as u32));
        let amount = (i64::from(step) * i64::from(exec.count_ones())).cast_unsigned();
        let old = self.update(machine, Some(address), Update::Add, [amount, 0], first)?;
        machine.write_lanes(result.low(32), exec, &[old; 64], Type::Bits(32));
        Ok(())
    }
}
