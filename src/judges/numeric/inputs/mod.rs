//! An input: one launch or one call, with every value that it is given.
//!
//! Nobody says what a kernel's buffers hold. So a value is drawn when the IR first reads it, by the
//! type of that load, and the machine then finds it there.

mod aim;
mod floats;
mod integers;
pub(super) mod pinned;
mod pointers;
mod recording;
mod source;

use std::ops::Range;

pub(super) use aim::Aim;
#[cfg(test)]
pub(super) use floats::Plan;
use pinned::Fixed;
use rustc_hash::FxHashMap;
pub(super) use source::{Source, Temper};

use super::interface::Scalar;
use crate::semantics::interpreter::{Given, Kind, Role, World};
use crate::semantics::launch::{Launch, WaveId};
use crate::semantics::memory::{Address, Memory, Space};
use crate::support::bits::{mask, ones};

#[derive(Clone)]
pub(super) struct Input {
    pub launch: Launch,
    /// The wave that calls a function. A kernel has one only to run a work-item by itself.
    pub caller: Option<WaveId>,
    /// Decides the garbage in whatever is undefined.
    pub garbage: u64,
    pub cells: Vec<Cell>,
    /// For each scalar of the parameters, its cells: one for all lanes, or one for each.
    arguments: Vec<Range<usize>>,
    in_memory: FxHashMap<Address, u32>,
}

/// One value of an input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub kind: Kind,
    pub role: Role,
    pub bits: u128,
    /// Who got it first, unless all lanes get it.
    pub work_item: Option<u32>,
    /// An argument has none.
    pub address: Option<Address>,
    /// It is never a signalling NaN.
    pub is_quiet: bool,
    /// The user chose it.
    pub is_pinned: bool,
}

impl Cell {
    pub fn new(kind: Kind, role: Role, work_item: Option<u32>) -> Self {
        Self { kind, role, bits: 0, work_item, address: None, is_quiet: false, is_pinned: false }
    }

    pub fn of_argument(scalar: &Scalar, role: Role, pin: Option<Fixed>) -> Self {
        let mut cell = Self { is_quiet: scalar.is_widened, ..Self::new(scalar.kind, role, None) };
        if let Some(Fixed::Number(bits)) = pin {
            cell.is_pinned = true;
            cell.set(bits);
        }
        cell
    }

    /// Any value is as good as another, unlike for a pointer, a descriptor or a pinned one.
    pub fn is_number(&self) -> bool {
        !self.is_pinned
            && self.kind.space().is_none()
            && !matches!(self.role, Role::Address(_) | Role::Descriptor { .. })
    }

    #[inline(always)]
    pub fn set(&mut self, bits: u128) {
        self.bits = bits & mask(self.kind.bits());
        if let Some(format) = self.kind.format().filter(|_| self.is_quiet)
            && format.decode(bits as u64).is_nan()
        {
            self.bits |= format.quiet_bit();
        }
    }
}

impl Input {
    /// With no arguments yet.
    pub fn new(launch: Launch, caller: Option<WaveId>, garbage: u64) -> Self {
        let (cells, arguments, in_memory) = Default::default();
        Self { launch, caller, garbage, cells, arguments, in_memory }
    }

    /// Adds the next scalar of the parameters.
    pub fn push_argument(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut [Cell] {
        let start = self.cells.len();
        self.cells.extend(cells);
        self.arguments.push(start..self.cells.len());
        &mut self.cells[start..]
    }

    /// One for all lanes, or one for each.
    pub fn argument_cells(&self, scalar: usize) -> &[Cell] {
        &self.cells[self.arguments[scalar].clone()]
    }

    pub fn argument_cell(&self, scalar: usize, lane: usize) -> usize {
        let cells = &self.arguments[scalar];
        if cells.len() == 1 { cells.start } else { cells.start + lane }
    }

    pub fn argument(&self, scalar: usize, lane: usize) -> u128 {
        self.cells[self.argument_cell(scalar, lane)].bits
    }

    fn give(&self, scalar: usize, lanes: u64, by_lane: &mut [Given]) {
        for lane in ones(lanes) {
            let index = self.argument_cell(scalar, lane);
            by_lane[lane] = Given { bits: self.cells[index].bits, input: Some(index as u32) };
        }
    }

    /// How many lanes call the function. A kernel's launch counts as one.
    pub fn lanes(&self) -> usize {
        self.caller.map_or(1, |wave| wave.exec.count_ones() as usize)
    }

    /// The same arguments for code whose waves have another size, with nothing in memory yet.
    /// `None` if a calling lane is not in the first wave of both.
    pub fn for_wave_size(&self, wave_size: u32) -> Option<Self> {
        let fits = |wave: WaveId| {
            wave_size == self.launch.wave_size || (wave.index == 0 && wave.exec >> 32 == 0)
        };
        let cells = self.cells[..self.arguments.last().map_or(0, |last| last.end)].to_vec();
        self.caller.is_none_or(fits).then(|| Self {
            cells,
            arguments: self.arguments.clone(),
            ..Self::new(Launch { wave_size, ..self.launch }, self.caller, self.garbage)
        })
    }

    fn push_in_memory(&mut self, cell: Cell, address: Address) {
        self.cells.push(Cell { address: Some(address), ..cell });
        self.in_memory.insert(address, self.cells.len() as u32 - 1);
    }
}

/// Answers the interpreter's first reads, and leaves the same values in the machine's memory.
pub(super) struct Filler<'f, 's> {
    pub input: &'f mut Input,
    /// Draws the values that the input does not have yet. Without one they are zero.
    pub source: Option<&'f mut Source<'s>>,
    pub memory: &'f mut Memory,
    /// The global addresses whose contents the launch fixes.
    pub fixed: &'f [Range<u64>],
    /// The cells that this run has read.
    pub read: &'f mut Vec<u32>,
}

impl World for Filler<'_, '_> {
    fn argument(&self, scalar: usize, lanes: u64, by_lane: &mut [Given]) {
        self.input.give(scalar, lanes, by_lane);
    }

    fn content(&mut self, address: Address, kind: Kind, role: Role, work_item: u32) -> Given {
        let end = address.offset.saturating_add(kind.bytes() as u64);
        let overlaps = |range: &Range<u64>| range.start < end && address.offset < range.end;
        if address.space() == Space::Global && self.fixed.iter().any(overlaps) {
            return Settled { input: self.input, memory: self.memory }
                .content(address, kind, role, work_item);
        }
        let Input { cells, in_memory, .. } = &mut *self.input;
        let index = *in_memory.entry(address).or_insert_with(|| {
            let cell = cells.push_mut(Cell {
                address: Some(address),
                ..Cell::new(kind, role, Some(work_item))
            });
            if let Some(source) = &mut self.source {
                source.fill(cell);
            }
            cells.len() as u32 - 1
        });
        let cell = &mut cells[index as usize];
        (cell.kind, cell.role, cell.work_item) = (kind, role, Some(work_item));
        cell.set(cell.bits);
        self.memory.preset(address, &cell.bits.to_le_bytes()[..kind.bytes()]);
        self.read.push(index);
        Given { bits: cell.bits, input: Some(index) }
    }
}

/// An input, with the memory that the machine has already started from.
pub(super) struct Settled<'s> {
    pub input: &'s Input,
    pub memory: &'s Memory,
}

impl World for Settled<'_> {
    fn argument(&self, scalar: usize, lanes: u64, by_lane: &mut [Given]) {
        self.input.give(scalar, lanes, by_lane);
    }

    fn content(&mut self, address: Address, kind: Kind, _: Role, _: u32) -> Given {
        Given { bits: self.memory.number(address, kind.bytes()) & mask(kind.bits()), input: None }
    }
}
