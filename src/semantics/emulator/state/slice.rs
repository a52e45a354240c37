//! The executed instructions on which one value depends, found by walking a trace backwards.

use std::{fmt, ptr};

use rustc_hash::FxHashMap;

use super::registers::PhysReg;
use super::trace::{Trace, TracedAccess, TracedLocation};
use crate::isa::Mnemonic;
use crate::isa::alu::ValueType;
use crate::isa::float::Format;
use crate::model::{TraceStep, TraceWrite, WrittenKind};
use crate::semantics::emulator::Gpr;
use crate::semantics::memory::Address;
use crate::support::text::join;

/// Of a step that writes more, as a call does, only what is needed is shown.
const MAX_SHOWN_WRITES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Observed {
    /// As the run left it.
    Register { work_item: u32, register: Gpr },
    /// As the last store to it left it.
    Byte(Address),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DynamicSlice {
    /// In the order of their execution.
    pub steps: Vec<SliceStep>,
    /// Who wrote the value, if anyone did.
    pub work_item: Option<u32>,
    /// False if the run was too long to record. There are no steps then.
    pub is_complete: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct SliceStep {
    pub text: String,
    pub mnemonic: Mnemonic,
    written: Vec<TraceWrite>,
    /// The same, without the flags.
    pub values: Vec<(u64, Option<Format>)>,
    /// Its index in the program.
    pub instruction: usize,
}

impl SliceStep {
    pub fn is_move(&self) -> bool {
        self.mnemonic.class().only_moves()
    }
}

impl From<&SliceStep> for TraceStep {
    fn from(step: &SliceStep) -> Self {
        let (mnemonic, operands) = step.text.split_once(' ').unwrap_or((&step.text, ""));
        Self {
            mnemonic: mnemonic.to_owned(),
            operands: operands.to_owned(),
            writes: step.written.clone(),
        }
    }
}

impl fmt::Display for SliceStep {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        TraceStep::from(self).fmt(f)
    }
}

/// A register of one work-item or wave, or a byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Register { owner: u32, place: PhysReg },
    Byte(Address),
}

/// The bits whose last writer is still to be found.
#[derive(Default)]
struct LiveBits(FxHashMap<Storage, u32>);

impl LiveBits {
    fn add(&mut self, location: TracedLocation, wave: u32) {
        for (cell, bits) in cells(location, wave) {
            *self.0.entry(cell).or_default() |= bits;
        }
    }

    /// Whether any of it was wanted.
    fn remove(&mut self, location: TracedLocation, wave: u32) -> bool {
        let mut was_wanted = false;
        for (cell, bits) in cells(location, wave) {
            if let Some(wanted) = self.0.get_mut(&cell) {
                was_wanted |= *wanted & bits != 0;
                *wanted &= !bits;
            }
        }
        was_wanted
    }
}

fn cells(location: TracedLocation, wave: u32) -> Vec<(Storage, u32)> {
    match location {
        TracedLocation::Register(field, lane) => {
            let is_vector = matches!(field.place, PhysReg::Vector(_));
            let owner = if is_vector { wave + u32::from(lane) } else { wave };
            field.words().map(|(place, bits)| (Storage::Register { owner, place }, bits)).collect()
        }
        TracedLocation::Memory(address, size) => {
            (0..size).map(|byte| (Storage::Byte(address.plus(byte.into())), 0xff)).collect()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Addresses {
    Followed,
    Ignored,
}

fn is_memory(access: &TracedAccess) -> bool {
    matches!(access.location, TracedLocation::Memory(..))
}

/// For the first of a memory instruction's remaining accesses. A store reads each word of its data
/// just before it writes it.
fn is_data(accesses: &[TracedAccess]) -> bool {
    is_memory(&accesses[0])
        || accesses.get(1).is_some_and(|it| is_memory(it) && it.written.is_some())
}

impl Trace {
    /// Follows data through registers, lanes and memory, but not through branches or EXEC.
    pub fn slice(&self, of: &[Observed]) -> DynamicSlice {
        self.walk(of, Addresses::Followed, |_| true)
    }

    /// Leaves out how addresses came about, and each step that is not `is_wanted` with all that
    /// only it depends on. The steps are offered from the last to the first.
    pub fn slice_of_data(
        &self,
        of: &[Observed],
        is_wanted: impl FnMut(&SliceStep) -> bool,
    ) -> DynamicSlice {
        self.walk(of, Addresses::Ignored, is_wanted)
    }

    fn walk(
        &self,
        of: &[Observed],
        addresses: Addresses,
        mut is_wanted: impl FnMut(&SliceStep) -> bool,
    ) -> DynamicSlice {
        let mut slice = DynamicSlice { is_complete: self.is_whole(), ..DynamicSlice::default() };
        if !slice.is_complete {
            return slice;
        }
        let mut wanted = LiveBits::default();
        for &observed in of {
            match observed {
                Observed::Byte(address) => wanted.add(TracedLocation::Memory(address, 1), 0),
                Observed::Register { work_item, register } => {
                    let lane = work_item % self.wave_size.max(1);
                    let location =
                        TracedLocation::Register(PhysReg::from(register).low(32), lane as u8);
                    wanted.add(location, work_item - lane);
                    slice.work_item = Some(work_item);
                }
            }
        }
        let mut earlier = &self.accesses[..];
        for step in self.steps.iter().rev() {
            let (wave, accesses);
            (wave, (earlier, accesses)) =
                (step.first_work_item, earlier.split_at(step.first_access));
            let writes = accesses.iter().rev().filter(|access| access.written.is_some());
            let needed = writes.filter(|write| wanted.remove(write.location, wave));
            let needed: Vec<_> = needed.collect();
            let lanes: Vec<_> = needed.iter().map(|write| write.by).collect();
            let work_item = |lane: Option<u8>| wave + u32::from(lane.unwrap_or(0));
            let own = lanes.iter().find(|&&lane| Some(work_item(lane)) == slice.work_item);
            let Some(&shown) = own.or(lanes.first()) else { continue };
            slice.work_item.get_or_insert(work_item(shown));
            let own = accesses.iter().filter(|write| write.by == shown);
            let is_long = own.clone().filter(|it| it.written.is_some()).count() > MAX_SHOWN_WRITES;
            let own = own.filter(|&it| !is_long || needed.iter().any(|&own| ptr::eq(own, it)));
            let text = &self.texts[step.instruction];
            let step = SliceStep {
                text: join(text.split_whitespace(), " "),
                mnemonic: Mnemonic::of_line(text),
                written: own.clone().flat_map(|it| write_of(it, self.most_vgprs)).collect(),
                values: own.flat_map(value).collect(),
                instruction: step.instruction,
            };
            if !is_wanted(&step) {
                continue;
            }
            slice.steps.push(step);
            let skips_addresses = addresses == Addresses::Ignored && accesses.iter().any(is_memory);
            for (index, read) in accesses.iter().enumerate() {
                let is_needed =
                    read.written.is_none() && (read.by.is_none() || lanes.contains(&read.by));
                if is_needed && (!skips_addresses || is_data(&accesses[index..])) {
                    wanted.add(read.location, wave);
                }
            }
        }
        slice.steps.reverse();
        slice
    }
}

fn value(access: &TracedAccess) -> Option<(u64, Option<Format>)> {
    match access.written? {
        (_, ValueType::Flag) => None,
        (bits, ValueType::Float(format)) => Some((bits, Some(format))),
        (bits, _) => Some((bits, None)),
    }
}

fn write_of(access: &TracedAccess, most_vgprs: u16) -> Option<TraceWrite> {
    let (bits, kind) = access.written?;
    let (name, width) = match access.location {
        TracedLocation::Register(field, _) if field.place == PhysReg::NULL => return None,
        TracedLocation::Register(field, _) => (field.name(most_vgprs), u32::from(field.bits)),
        TracedLocation::Memory(address, size) => (format!("[{address}]"), 8 * u32::from(size)),
    };
    let kind = match kind {
        ValueType::Flag => WrittenKind::Flag,
        ValueType::Float(format) => WrittenKind::Float(format),
        _ => WrittenKind::Integer,
    };
    Some(TraceWrite { destination: name, bits, width, kind })
}
