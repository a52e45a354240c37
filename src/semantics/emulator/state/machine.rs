//! What an executing instruction can reach. Every access passes here, so that a trace sees it.

use std::ops::Range;

use super::registers::{PhysReg, RegisterBits, Registers};
use super::trace::{Trace, TracedLocation};
use crate::isa::ModeRegister;
use crate::isa::alu::{Alu, ValueType};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::MachineFault;
use crate::semantics::launch::WaveId;
use crate::semantics::memory::{Address, Memory, Space};
use crate::support::bits::narrow::mask;
use crate::support::bits::{ones, span};

/// Why an instruction could not complete.
#[derive(Debug)]
pub(crate) enum Halt {
    Unmodelled(Unmodelled),
    Fault(MachineFault),
}

impl From<Unmodelled> for Halt {
    fn from(unmodelled: Unmodelled) -> Self {
        Self::Unmodelled(unmodelled)
    }
}

impl From<MachineFault> for Halt {
    fn from(fault: MachineFault) -> Self {
        Self::Fault(fault)
    }
}

/// A source that needs no modifiers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum InputOperand {
    Field(RegisterBits),
    Constant(u64),
}

impl InputOperand {
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Field(field) if field.place.is_vector())
    }

    /// Of an input that starts at its register's first bit.
    pub fn part(self, lowest: u32, bits: u32) -> Self {
        match self {
            Self::Field(field) if field.bits == 1 && lowest == 0 => self,
            Self::Field(field) if field.bits == 1 => Self::Constant(0),
            Self::Field(field) => Self::Field(field.place.field(lowest, bits)),
            Self::Constant(constant) => Self::Constant(constant >> lowest & mask(bits)),
        }
    }
}

/// For whose sake a lane acts in a unit of this many: the scalar unit acts for the whole wave.
fn acting_lane<const LANES: usize>(lane: usize) -> Option<usize> {
    (LANES > 1).then_some(lane)
}

pub(crate) struct WaveState {
    pub id: WaveId,
    pub size: u32,
    /// The number of the work-item in lane 0.
    pub first_work_item: u32,
    pub registers: Registers,
    /// The index of the next instruction.
    pub next: usize,
    /// Where its scratch memory starts, unless only the driver would know.
    pub scratch_base: Option<u64>,
    pub has_signalled_barrier: bool,
}

/// One lane's access to memory.
#[derive(Clone, Copy)]
pub(crate) struct LaneAccess {
    pub address: Address,
    pub size: u8,
    pub lane: u8,
    pub is_store: bool,
    /// A bit for each byte that a store has given another value.
    pub changed: u8,
}

impl LaneAccess {
    #[inline(always)]
    pub fn load(address: Address, size: u32, by: Option<usize>) -> Self {
        Self { address, size: size as u8, lane: by.unwrap_or(0) as u8, is_store: false, changed: 0 }
    }

    #[inline(always)]
    pub fn bytes(&self) -> Range<u64> {
        self.address.offset..self.address.offset.saturating_add(self.size.into())
    }
}

pub(crate) struct Machine<'a> {
    pub wave: &'a mut WaveState,
    pub memory: &'a mut Memory,
    pub alu: Alu,
    pub trace: Option<&'a mut Trace>,
    /// Those of the current instruction, if a monitor wants them.
    pub accesses: Option<&'a mut Vec<LaneAccess>>,
    /// The lanes of which it wants every access.
    pub followed: u64,
}

impl Machine<'_> {
    /// The active lanes. Reading them is control flow, which a slice leaves out.
    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.wave.registers.exec(self.wave.size)
    }

    #[inline(always)]
    pub fn read(&mut self, field: RegisterBits, lane: usize) -> u64 {
        self.read_across(field, lane, Some(lane))
    }

    /// Reads lane `from` for the sake of lane `by`, or of the whole wave.
    #[inline(always)]
    pub fn read_across(&mut self, field: RegisterBits, from: usize, by: Option<usize>) -> u64 {
        if let Some(trace) = &mut self.trace {
            trace.read(TracedLocation::Register(field, from as u8), by);
        }
        self.wave.registers.read(field, from)
    }

    pub fn read_scalar(&mut self, field: RegisterBits) -> u64 {
        self.read_across(field, 0, None)
    }

    #[inline(always)]
    pub fn input(&mut self, input: InputOperand, by: Option<usize>) -> u64 {
        match input {
            InputOperand::Field(field) => self.read_across(field, by.unwrap_or(0), by),
            InputOperand::Constant(constant) => constant,
        }
    }

    pub fn uniform(&mut self, input: InputOperand) -> u64 {
        self.input(input, None)
    }

    #[inline(always)]
    pub fn read_lanes<const LANES: usize>(
        &mut self,
        field: RegisterBits,
        active: u64,
        values: &mut [u64; LANES],
    ) {
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.is_whole()) {
            for lane in ones(active) {
                trace.read(TracedLocation::Register(field, lane as u8), acting_lane::<LANES>(lane));
            }
        }
        self.wave.registers.read_lanes(field, active, values);
    }

    #[inline(always)]
    pub fn write_lanes<const LANES: usize>(
        &mut self,
        field: RegisterBits,
        active: u64,
        values: &[u64; LANES],
        kind: ValueType,
    ) {
        self.wave.registers.write_lanes(field, active, values);
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.has_values()) {
            let kept = mask(field.bits.into());
            for lane in ones(active) {
                let location = TracedLocation::Register(field, lane as u8);
                trace.wrote(location, acting_lane::<LANES>(lane), values[lane] & kept, kind);
            }
        }
    }

    /// Gives each lane its bit.
    pub fn read_lane_mask(&mut self, place: PhysReg, active: u64, values: &mut [u64]) {
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.is_whole()) {
            for lane in ones(active) {
                trace.read(TracedLocation::Register(place.field(lane as u32, 1), 0), Some(lane));
            }
        }
        let bits = self.wave.registers.read(place.low(self.wave.size), 0);
        span(active).for_each(|lane| values[lane] = bits >> lane & 1);
    }

    /// `by` is the lane that writes, or `None` for the scalar unit.
    #[inline(always)]
    pub fn write(&mut self, field: RegisterBits, by: Option<usize>, value: u64, kind: ValueType) {
        let lane = by.unwrap_or(0);
        self.wave.registers.write(field, lane, value);
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.has_values()) {
            let value = self.wave.registers.read(field, lane);
            trace.wrote(TracedLocation::Register(field, lane as u8), by, value, kind);
        }
    }

    /// One bit from each lane. Those that are not `active` give zero.
    pub fn write_lane_mask(&mut self, place: PhysReg, active: u64, bits: u64) {
        let whole = place.low(self.wave.size);
        self.wave.registers.write(whole, 0, bits);
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.has_values()) {
            trace.wrote(
                TracedLocation::Register(whole, 0),
                None,
                bits,
                ValueType::Bits(self.wave.size),
            );
            for lane in ones(if trace.is_whole() { active } else { 0 }) {
                let bit = TracedLocation::Register(place.field(lane as u32, 1), 0);
                trace.wrote(bit, Some(lane), bits >> lane & 1, ValueType::Flag);
            }
        }
    }

    /// After MODE may have been written.
    pub fn adopt_mode(&mut self) {
        self.alu.mode = self.wave.mode();
    }

    #[inline(always)]
    pub fn local(&self, offset: u32) -> Address {
        Address::new(Space::Local { workgroup: self.wave.id.workgroup }, offset.into())
    }

    pub fn private(&self, lane: usize, offset: u32) -> Address {
        let work_item = self.wave.first_work_item + lane as u32;
        Address::new(Space::Private { work_item }, offset.into())
    }

    /// Up to eight bytes.
    #[inline(always)]
    pub fn load(&mut self, address: Address, size: u32, by: Option<usize>) -> u64 {
        if let Some(trace) = &mut self.trace {
            trace.read(TracedLocation::Memory(address, size as u8), by);
        }
        if let Some(accesses) = &mut self.accesses {
            accesses.push(LaneAccess::load(address, size, by));
        }
        self.memory.number(address, size as usize) as u64
    }

    #[inline(always)]
    pub fn store(&mut self, address: Address, size: u32, by: Option<usize>, value: u64) {
        let differences =
            (self.memory.exchange(address, size as usize, value) ^ value).to_le_bytes();
        if let Some(accesses) = &mut self.accesses {
            let changed = (0..size).map(|n| u8::from(differences[n as usize] != 0) << n).sum();
            accesses.push(LaneAccess {
                is_store: true,
                changed,
                ..LaneAccess::load(address, size, by)
            });
        }
        if let Some(trace) = self.trace.as_mut().filter(|trace| trace.has_values()) {
            let value = self.memory.number(address, size as usize) as u64;
            trace.wrote(
                TracedLocation::Memory(address, size as u8),
                by,
                value,
                ValueType::Bits(8 * size),
            );
        }
    }
}

impl WaveState {
    pub fn mode(&self) -> ModeRegister {
        ModeRegister(self.registers.read(PhysReg::MODE.low(32), 0) as u32)
    }
}
