//! An input: one launch or one call, with every value that it is given.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Caller, Hex, Recording, Region};
use crate::semantics::device::DeviceMemory;
use crate::semantics::interpreter::{InputRole, Kind, TaggedBits, World};
use crate::semantics::launch::{Launch, WaveId, whole_quads};
use crate::semantics::memory::{Address, Memory, Space};
use crate::support::bits::{mask, ones};

#[derive(Clone)]
pub(super) struct Input {
    pub launch: Launch,
    /// The wave that calls a function. A kernel has one only to run a work-item by itself.
    pub caller: Option<WaveId>,
    /// Decides the garbage in whatever is undefined.
    pub garbage: u64,
    pub cells: Vec<InputCell>,
    /// The user's buffers. With them, no cell lies in memory.
    pub device: Option<Arc<DeviceMemory>>,
    /// For each scalar of the parameters, its cells: one for all lanes, or one for each.
    arguments: Vec<Range<usize>>,
    /// The cells in memory, up to the last call of [`Self::index_cells`].
    in_memory: FxHashMap<Address, u32>,
    indexed: usize,
}

/// One value of an input.
#[derive(Clone, Copy, Debug)]
pub(super) struct InputCell {
    pub kind: Kind,
    pub role: InputRole,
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

impl InputCell {
    pub fn new(kind: Kind, role: InputRole, work_item: Option<u32>) -> Self {
        Self { kind, role, bits: 0, work_item, address: None, is_quiet: false, is_pinned: false }
    }

    /// Any value is as good as another, unlike for a pointer, a descriptor or a pinned one.
    pub fn is_number(&self) -> bool {
        !self.is_pinned
            && self.kind.space().is_none()
            && !matches!(
                self.role,
                InputRole::Address(_) | InputRole::Descriptor { .. } | InputRole::Callee { .. }
            )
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
        Self { launch, caller, garbage, cells, device: None, arguments, in_memory, indexed: 0 }
    }

    /// Adds the next scalar of the parameters.
    pub fn push_argument(
        &mut self,
        cells: impl IntoIterator<Item = InputCell>,
    ) -> &mut [InputCell] {
        let start = self.cells.len();
        debug_assert_eq!(
            start,
            self.arguments.last().map_or(0, |it| it.end),
            "arguments come first"
        );
        self.cells.extend(cells);
        self.arguments.push(start..self.cells.len());
        &mut self.cells[start..]
    }

    /// One for all lanes, or one for each.
    pub fn argument_cells(&self, scalar: usize) -> &[InputCell] {
        &self.cells[self.arguments[scalar].clone()]
    }

    pub fn argument_cells_mut(&mut self, scalar: usize) -> &mut [InputCell] {
        &mut self.cells[self.arguments[scalar].clone()]
    }

    pub fn argument_cell(&self, scalar: usize, lane: usize) -> usize {
        let cells = &self.arguments[scalar];
        if cells.len() == 1 { cells.start } else { cells.start + lane }
    }

    pub fn argument(&self, scalar: usize, lane: usize) -> u128 {
        self.cells[self.argument_cell(scalar, lane)].bits
    }

    pub fn give(&self, scalar: usize, lanes: u64, by_lane: &mut [TaggedBits]) {
        let own = self.caller.map_or(lanes, |wave| wave.exec & lanes);
        for lane in ones(own) {
            let index = self.argument_cell(scalar, lane);
            by_lane[lane] = TaggedBits { bits: self.cells[index].bits, input: Some(index as u32) };
        }
        for lane in ones(lanes & !own) {
            by_lane[lane] = TaggedBits { bits: self.borrowed(scalar, lane), input: None };
        }
    }

    /// For a lane that a shader runs of its own accord. It takes the argument of a calling lane,
    /// from its quad if it can, so that it is as well defined. In every second quad its floats are
    /// negated, so that it also takes other paths, and would leave other values if it stored any.
    pub fn borrowed(&self, scalar: usize, lane: usize) -> u128 {
        let calling = self.caller.map_or(1, |wave| wave.exec);
        let lenders =
            Some(calling & whole_quads(1 << lane)).filter(|&it| it != 0).unwrap_or(calling);
        let cell = self.cells[self.argument_cell(scalar, lenders.trailing_zeros() as usize % 64)];
        let is_negated =
            cell.kind.format().is_some() && self.arguments[scalar].len() > 1 && lane & 4 != 0;
        cell.bits ^ u128::from(is_negated) << (cell.kind.bits() - 1)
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

    /// `read` lists the cells in memory that matter.
    pub fn record(&self, read: &[u32]) -> Recording {
        let Launch { groups, skipped, group_size, .. } = self.launch;
        let mut recording = Recording::new(groups, group_size, self.garbage).skipping(skipped);
        recording.caller = self.caller.map(|wave| Caller {
            workgroup: wave.workgroup,
            wave: wave.index,
            lanes: Hex(wave.exec.into()),
        });
        for (scalar, cells) in self.arguments.iter().enumerate() {
            let lanes = self.caller.filter(|_| cells.len() > 1).map_or(1, |wave| wave.exec);
            recording
                .arguments
                .push(ones(lanes).map(|lane| Hex(self.argument(scalar, lane))).collect());
        }
        let cells =
            read.iter().map(|&index| self.cells[index as usize]).filter(|cell| cell.bits != 0);
        recording.memory.extend(cells.filter_map(|cell| {
            let (space, offset) = cell.address.map(|it| (it.space(), it.offset))?;
            let region = match space {
                Space::Global => Region::Global,
                Space::Local { workgroup } => Region::Local(workgroup),
                Space::Private { work_item } => Region::Private(work_item),
            };
            Some((region, Hex(offset.into()), Hex(cell.bits)))
        }));
        recording
    }

    /// It keeps what the other had allocated.
    pub fn reusing(self, Self { mut cells, mut arguments, mut in_memory, .. }: Self) -> Self {
        cells.clear();
        arguments.clear();
        in_memory.clear();
        Self { cells, arguments, in_memory, ..self }
    }

    /// Before each run. A run asks for each address once, so a fresh input never needs an index.
    pub fn index_cells(&mut self) {
        let new = (0..).zip(&self.cells).skip(self.indexed);
        self.in_memory.extend(new.filter_map(|(index, cell)| Some((cell.address?, index))));
        self.indexed = self.cells.len();
    }

    /// The index of the cell at an address. If there is none yet, `fill` completes `blank`.
    #[inline]
    pub fn cell_at(
        &mut self,
        address: Address,
        blank: InputCell,
        fill: impl FnOnce(&mut InputCell),
    ) -> u32 {
        self.in_memory.get(&address).copied().unwrap_or_else(|| {
            fill(self.push_in_memory(blank, address));
            self.cells.len() as u32 - 1
        })
    }

    #[inline]
    pub fn push_in_memory(&mut self, cell: InputCell, address: Address) -> &mut InputCell {
        self.cells.push_mut(InputCell { address: Some(address), ..cell })
    }
}

/// An input, with the memory that the machine has already started from.
pub(super) struct FixedInput<'s> {
    pub input: &'s Input,
    pub memory: &'s Memory,
}

impl World for FixedInput<'_> {
    fn argument(&self, scalar: usize, lanes: u64, by_lane: &mut [TaggedBits]) {
        self.input.give(scalar, lanes, by_lane);
    }

    fn content(&mut self, address: Address, kind: Kind, _: InputRole, _: u32) -> TaggedBits {
        TaggedBits {
            bits: self.memory.number(address, kind.bytes()) & mask(kind.bits()),
            input: None,
        }
    }

    fn unset_bytes(&self, address: Address) -> u64 {
        match (&self.input.device, address.space()) {
            (Some(device), Space::Global) => device.unset_from(address.offset),
            _ => u64::MAX,
        }
    }
}
