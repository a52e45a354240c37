//! Generates inputs: at random, or aimed at what the last run came close to.
//!
//! Memory is initialised lazily, as in under-constrained execution: a value is drawn when the IR
//! first reads it, by the type of that load, and the machine then finds it there.

mod corners;
mod floats;
mod generator;
mod integers;
mod mutate;
mod pointers;
mod typical;

use std::ops::Range;

pub(super) use corners::CornerRow;
#[cfg(test)]
pub(super) use floats::FloatStrategy;
pub(super) use generator::{Distribution, InputGenerator};
pub(super) use mutate::Mutator;
pub(super) use typical::DataStyle;

use super::input::{FixedInput, Input, InputCell};
use crate::semantics::interpreter::{InputRole, Kind, TaggedBits, World};
use crate::semantics::memory::{Address, Memory, Space};

/// Answers the interpreter's first reads, and leaves the same values in the machine's memory.
pub(super) struct LazyInput<'f, 's> {
    pub input: &'f mut Input,
    /// Draws the values that the input does not have yet. Without one they are zero.
    pub generator: Option<&'f mut InputGenerator<'s>>,
    pub memory: &'f mut Memory,
    /// The global addresses whose contents the launch fixes.
    pub fixed: &'f [Range<u64>],
    /// The cells that this run has read.
    pub read: &'f mut Vec<u32>,
}

impl World for LazyInput<'_, '_> {
    fn argument(&self, scalar: usize, lanes: u64, by_lane: &mut [TaggedBits]) {
        self.input.give(scalar, lanes, by_lane);
    }

    fn content(
        &mut self,
        address: Address,
        kind: Kind,
        role: InputRole,
        work_item: u32,
    ) -> TaggedBits {
        let end = address.offset.saturating_add(kind.bytes() as u64);
        let overlaps = |range: &Range<u64>| range.start < end && address.offset < range.end;
        if address.space() == Space::Global && self.fixed.iter().any(overlaps) {
            return FixedInput { input: self.input, memory: self.memory }
                .content(address, kind, role, work_item);
        }
        let index =
            self.input.cell_at(address, InputCell::new(kind, role, Some(work_item)), |cell| {
                if let Some(generator) = &mut self.generator {
                    generator.fill(cell);
                }
            });
        let cell = &mut self.input.cells[index as usize];
        (cell.kind, cell.role, cell.work_item) = (kind, role, Some(work_item));
        cell.set(cell.bits);
        self.memory.preset(address, &cell.bits.to_le_bytes()[..kind.bytes()]);
        self.read.push(index);
        TaggedBits { bits: cell.bits, input: Some(index) }
    }
}
