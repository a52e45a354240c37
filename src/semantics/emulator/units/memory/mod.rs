//! Loads, stores and atomics, in every address space. They complete at once, lane after lane.

mod address;
mod decode;
mod terms;
mod transposing;
mod wave_load;

use address::{AddressOperands, OffsetScale, ResolvedAddress};
use wave_load::WaveLoad;

use crate::isa::alu::{AtomicUnit, AtomicUpdate, ValueType};
use crate::isa::memory_model::{AccessKind, CachePolicy};
use crate::isa::operation::{CopyDirection, MemoryAction, MemoryElement, RegisterPart};
use crate::isa::{Chip, Feature};
use crate::semantics::emulator::MachineFault;
use crate::semantics::emulator::state::machine::{Halt, Machine};
use crate::semantics::emulator::state::registers::{PhysReg, RegisterBits};
use crate::semantics::emulator::state::uses::{Use, UseKind};
use crate::semantics::memory::{Address, Space};
use crate::support::bits::narrow::{mask, sign_extend};
use crate::support::bits::ones;

pub(crate) struct MemoryInstruction {
    action: MemoryAction,
    element: MemoryElement,
    addressing: AddressOperands,
    scale: OffsetScale,
    /// Added to the address. A pair has two.
    offsets: [Option<i64>; 2],
    /// What is stored at each offset, the operands of an atomic, or a copy's address in LDS.
    data: [Option<PhysReg>; 2],
    result: Option<PhysReg>,
    policy: CachePolicy,
    /// See [`Resource::null_store`](crate::semantics::buffer::Resource::null_store).
    pub keeps_null_stores: bool,
}

/// The bits of its register that an element has.
fn field_of(element: MemoryElement, place: PhysReg) -> RegisterBits {
    match element.part {
        RegisterPart::Whole => place.low(32),
        RegisterPart::Low => place.low(16),
        RegisterPart::High => place.field(16, 16),
    }
}

/// The bits that a load writes, and how far up in them its value goes. CDNA3 9.1.6.
fn loaded_field(element: MemoryElement, place: PhysReg, chip: Chip) -> (RegisterBits, u32) {
    let own = field_of(element, place);
    if chip.has(Feature::SramEcc) { (place.low(32), own.shift.into()) } else { (own, 0) }
}

impl MemoryInstruction {
    pub fn is_flat_scratch(&self) -> bool {
        matches!(self.addressing, AddressOperands::Scratch { .. })
    }

    pub fn action(&self) -> MemoryAction {
        self.action
    }

    pub fn kind(&self) -> AccessKind {
        match self.action {
            MemoryAction::Store | MemoryAction::Copy(CopyDirection::OutOfLds) => AccessKind::Store,
            MemoryAction::Load | MemoryAction::LoadIntoLds | MemoryAction::Copy(_) => {
                AccessKind::Load
            }
            MemoryAction::Atomic { .. } | MemoryAction::Count(_) => AccessKind::Update,
        }
    }

    pub fn policy(&self) -> CachePolicy {
        self.policy
    }

    pub fn is_scalar(&self) -> bool {
        self.result.is_some_and(|it| !it.is_vector())
    }

    pub fn compares_and_swaps(&self) -> bool {
        matches!(self.action, MemoryAction::Atomic { update: AtomicUpdate::CompareSwap { .. }, .. })
    }

    /// Whether something comes back from memory, be it to LDS.
    pub fn returns(&self) -> bool {
        self.result.is_some() || self.action == MemoryAction::LoadIntoLds
    }

    pub fn is_vector_memory(&self) -> bool {
        use AddressOperands::*;
        matches!(self.addressing, Buffer(_) | Flat { .. } | Global { .. } | Scratch { .. })
    }

    pub fn places_lanes_by_m0(&self) -> bool {
        match self.action {
            MemoryAction::LoadIntoLds => true,
            MemoryAction::Count(_) => false,
            _ => matches!(self.addressing, AddressOperands::LocalByLane),
        }
    }

    /// The registers that a store or an atomic sends to vector memory.
    pub fn data(&self) -> Option<Use> {
        let words = self.data.iter().flatten().count() as u32 * self.element.words();
        let first = self.data[0].filter(|_| self.is_vector_memory() && self.data_count() > 0)?;
        Some(Use::new(first, words as u16, UseKind::Read))
    }

    /// A result may overwrite any operand, so each lane resolves its address first.
    pub fn execute(&self, machine: &mut Machine) -> Result<(), Halt> {
        let mut lanes = ones(machine.exec());
        match self.action {
            MemoryAction::Load if self.is_scalar() => self.load(machine, None),
            MemoryAction::Load if let Some(pattern) = self.element.transposition => {
                self.load_transposed(machine, pattern)
            }
            MemoryAction::Load if let Some(gather) = WaveLoad::of(self, machine) => {
                gather.load(machine);
                Ok(())
            }
            MemoryAction::Load => lanes.try_for_each(|lane| self.load(machine, Some(lane))),
            MemoryAction::LoadIntoLds => {
                lanes.try_for_each(|lane| self.load_into_lds(machine, lane))
            }
            MemoryAction::Copy(direction) => {
                lanes.try_for_each(|lane| self.copy(machine, direction, lane))
            }
            MemoryAction::Store => lanes.try_for_each(|lane| self.store(machine, lane)),
            MemoryAction::Atomic { update, .. } => {
                lanes.try_for_each(|lane| self.atomic(machine, update, lane))
            }
            MemoryAction::Count(step) => self.count(machine, step),
        }
    }

    /// For one lane, or for the scalar unit.
    #[inline(always)]
    fn load(&self, machine: &mut Machine, by: Option<usize>) -> Result<(), Halt> {
        let base = self.resolve(machine, by)?;
        let Some(mut place) = self.result else { return Ok(()) };
        for &offset in self.offsets.iter().flatten() {
            for word in 0..self.element.words() {
                let value = self.fetch(machine, &base, offset + i64::from(4 * word), by)?;
                let (field, shift) = loaded_field(self.element, place, machine.alu.chip);
                let value = (value & mask(field_of(self.element, place).bits.into())) << shift;
                machine.write(field, by, value, ValueType::Bits(field.bits.into()));
                place = place.plus(1);
            }
        }
        Ok(())
    }

    fn load_into_lds(&self, machine: &mut Machine, lane: usize) -> Result<(), Halt> {
        let base = self.resolve(machine, Some(lane))?;
        for word in 0..self.element.words() {
            let offset = self.offsets[0].unwrap_or(0) + i64::from(4 * word);
            let value = self.fetch(machine, &base, offset, Some(lane))?;
            let slot = machine.local(self.lds_slot(machine, lane).wrapping_add(4 * word));
            machine.store(slot, 4, Some(lane), value);
        }
        Ok(())
    }

    /// The instruction's offset counts on both sides. CDNA5 10.8.
    fn copy(
        &self,
        machine: &mut Machine,
        direction: CopyDirection,
        lane: usize,
    ) -> Result<(), Halt> {
        let (base, size) = (self.resolve(machine, Some(lane))?, self.element.piece());
        let start = self.data[0].map_or(0, |it| machine.read(it.low(32), lane)) as u32;
        for word in 0..self.element.words() {
            let offset = self.offsets[0].unwrap_or(0) + i64::from(4 * word);
            let Some(global) = base.address(machine, offset, size)? else { continue };
            let local = machine.local(start.wrapping_add(offset as u32));
            let [from, to] = match direction {
                CopyDirection::IntoLds => [global, local],
                CopyDirection::OutOfLds => [local, global],
            };
            let value = machine.load(from, size, Some(lane));
            machine.store(to, size, Some(lane), value);
        }
        Ok(())
    }

    /// Out of range, it gives zero.
    #[inline(always)]
    fn fetch(
        &self,
        machine: &mut Machine,
        base: &ResolvedAddress,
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
        let (base, size) = (self.resolve(machine, Some(lane))?, self.element.piece());
        for (&offset, place) in self.offsets.iter().flatten().zip(self.data.iter().flatten()) {
            for word in 0..self.element.words() {
                let value = machine.read(field_of(self.element, place.plus(word)), lane);
                let further = offset + i64::from(4 * word);
                let kept =
                    || base.null_store(machine, lane, further).filter(|_| self.keeps_null_stores);
                if let Some(address) = base.address(machine, further, size)?.or_else(kept) {
                    machine.store(address, size, Some(lane), value);
                }
            }
        }
        Ok(())
    }

    fn atomic(&self, machine: &mut Machine, update: AtomicUpdate, lane: usize) -> Result<(), Halt> {
        let (base, element) = (self.resolve(machine, Some(lane))?, self.element);
        let bits = 8 * element.bytes;
        let data = self.data.map(|place| place.map_or(0, |it| machine.read(it.low(bits), lane)));
        for (index, &offset) in self.offsets.iter().flatten().enumerate() {
            let address = base.address(machine, offset, element.bytes)?;
            let old = self.update(machine, address, update, [data[index], data[1]], lane)?;
            if let Some(first) = self.result {
                let place = first.plus(index as u32 * element.words());
                machine.write(place.low(bits), Some(lane), old, ValueType::Bits(bits));
            }
        }
        Ok(())
    }

    /// Vega 8.1.9, and CDNA4 9.1.9. The instruction's offset counts on both sides.
    fn lds_slot(&self, machine: &Machine, lane: usize) -> u32 {
        let base_bits = if machine.alu.chip.has(Feature::WideLoadsToLds) { 18 } else { 16 };
        let base = machine.wave.registers.read(PhysReg::M0.low(base_bits), 0) as u32;
        let stride = if self.element.bytes > 4 { 16 } else { 4 };
        (base + stride * lane as u32).wrapping_add(self.offsets[0].unwrap_or(0) as u32)
    }

    /// Gives the old value.
    fn update(
        &self,
        machine: &mut Machine,
        address: Option<Address>,
        update: AtomicUpdate,
        data: [u64; 2],
        lane: usize,
    ) -> Result<u64, Halt> {
        let size = self.element.bytes;
        let Some(address) = address else { return Ok(0) };
        if !address.offset.is_multiple_of(size.into()) {
            return Err(MachineFault::MisalignedAtomic.into());
        }
        let old = machine.load(address, size, Some(lane));
        let unit = match (address.space(), self.addressing) {
            (Space::Local { .. }, AddressOperands::Flat { .. }) => AtomicUnit::LdsByFlat,
            (Space::Local { .. }, _) => AtomicUnit::Lds,
            _ => AtomicUnit::Cache,
        };
        let new = update.apply(&mut machine.alu, unit, 8 * size, old, data);
        machine.store(address, size, Some(lane), new);
        Ok(old)
    }

    fn count(&self, machine: &mut Machine, step: i8) -> Result<(), Halt> {
        let exec = machine.exec();
        let (Some(first), Some(result)) = (ones(exec).next(), self.result) else { return Ok(()) };
        let base = machine.read_scalar(PhysReg::M0.low(16)) as u32;
        let address = machine.local(base.wrapping_add(self.offsets[0].unwrap_or(0) as u32));
        let amount = (i64::from(step) * i64::from(exec.count_ones())).cast_unsigned();
        let old = self.update(machine, Some(address), AtomicUpdate::Add, [amount, 0], first)?;
        machine.write_lanes(result.low(32), exec, &[old; 64], ValueType::Bits(32));
        Ok(())
    }
}
