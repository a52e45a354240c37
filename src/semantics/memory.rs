//! The bytes that a launch can reach. The interpreter and the emulator start from equal copies.
//!
//! Every address of every space holds a byte. One that nobody has set is garbage that depends only
//! on the seed and the address, so a stray load gives a wrong value, and gives it again in a
//! replay.

use std::fmt;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::bits::mask;
use super::dispatch::Dispatch;
use super::journal::Journal;

/// Flat addresses with this upper half are in the workgroup's local memory.
pub(crate) const LOCAL_APERTURE: u32 = 0x1000_0000;
/// Flat addresses with this upper half are in the work-item's private memory.
pub(crate) const PRIVATE_APERTURE: u32 = 0x2000_0000;
/// The most that one launch may touch.
pub(crate) const MAX_BYTES: usize = 16 << 20;

const LINE_BYTES: usize = 64;
/// Most launches need no more.
const USUAL_LINES: usize = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Space {
    Global,
    /// LDS.
    Local {
        workgroup: u32,
    },
    /// Scratch, as one work-item sees it: without the interleaving of lanes.
    Private {
        work_item: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    pub space: Space,
    pub offset: u64,
}

impl Address {
    pub fn global(offset: u64) -> Self {
        Self { space: Space::Global, offset }
    }

    /// What a flat pointer means to a work-item.
    pub fn flat(pointer: u64, workgroup: u32, work_item: u32) -> Self {
        let offset = u64::from(pointer as u32);
        match (pointer >> 32) as u32 {
            LOCAL_APERTURE => Self { space: Space::Local { workgroup }, offset },
            PRIVATE_APERTURE => Self { space: Space::Private { work_item }, offset },
            _ => Self::global(pointer),
        }
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }

    /// A number that hardly any other address in use has.
    fn mixed(self) -> u64 {
        let owner = match self.space {
            Space::Global => 0,
            Space::Local { workgroup } => 1 << 62 | u64::from(workgroup) << 32,
            Space::Private { work_item } => 1 << 63 | u64::from(work_item) << 32,
        };
        owner ^ self.offset
    }

    /// The start of its line, and its place in that line.
    fn split(self) -> (Self, usize) {
        let within = self.offset % LINE_BYTES as u64;
        (Self { offset: self.offset - within, ..self }, within as usize)
    }
}

impl Hash for Address {
    /// In one round, since each access looks its line up.
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.mixed());
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let space = match self.space {
            Space::Global => "global",
            Space::Local { .. } => "local",
            Space::Private { .. } => "private",
        };
        write!(f, "{space} {:#x}", self.offset)
    }
}

#[derive(Clone)]
struct Line {
    bytes: [u8; LINE_BYTES],
    /// One bit for each byte.
    written: u64,
}

/// What there is before anything is set.
#[derive(Clone, Copy, Default)]
struct Background {
    seed: u64,
    /// Few launches read it, so it is not written out for each.
    dispatch: Option<Dispatch>,
}

impl Background {
    #[inline(never)]
    fn line(&self, start: Address) -> Line {
        let mut bytes = [0; LINE_BYTES];
        fastrand::Rng::with_seed(self.seed ^ start.mixed()).fill(&mut bytes);
        if let (Some(dispatch), Space::Global) = (&self.dispatch, start.space) {
            dispatch.fill(start.offset, &mut bytes);
        }
        Line { bytes, written: 0 }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Memory {
    lines: FxHashMap<Address, Line>,
    background: Background,
    /// Set it to have the stores recorded.
    pub journal: Option<Journal>,
}

impl Memory {
    /// Forgets all that was set, but keeps the room for it.
    pub fn reset(&mut self, seed: u64, dispatch: Dispatch) {
        self.lines.clear();
        // Each copy is as large as the room.
        self.lines.shrink_to(USUAL_LINES);
        (self.background, self.journal) = (Background { seed, dispatch: Some(dispatch) }, None);
    }

    pub fn read(&self, mut address: Address, mut into: &mut [u8]) {
        while !into.is_empty() {
            let (start, within) = address.split();
            let (part, rest) = into.split_at_mut(into.len().min(LINE_BYTES - within));
            let range = within..within + part.len();
            match self.lines.get(&start) {
                Some(line) => part.copy_from_slice(&line.bytes[range]),
                None => part.copy_from_slice(&self.background.line(start).bytes[range]),
            }
            (address, into) = (address.plus(part.len() as u64), rest);
        }
    }

    /// A little-endian number of up to 16 bytes. Reading all 16 is faster.
    #[inline(always)]
    pub fn number(&self, address: Address, size: usize) -> u128 {
        let (start, within) = address.split();
        if let Some(line) = self.lines.get(&start).filter(|_| within + size <= LINE_BYTES) {
            let first = within.min(LINE_BYTES - 16);
            let bytes = line.bytes[first..].first_chunk().expect("16 bytes follow");
            return u128::from_le_bytes(*bytes) >> (8 * (within - first)) & mask(8 * size as u32);
        }
        let mut bytes = [0; 16];
        self.read(address, &mut bytes[..size]);
        u128::from_le_bytes(bytes)
    }

    /// A store by the code under test.
    #[inline(always)]
    pub fn write(&mut self, address: Address, bytes: &[u8]) {
        if let Some(journal) = &mut self.journal {
            journal.note(address, bytes);
        }
        self.set(address, bytes, u64::MAX);
    }

    /// Sets what the launch finds there. It does not count as written.
    pub fn preset(&mut self, address: Address, bytes: &[u8]) {
        self.set(address, bytes, 0);
    }

    #[inline(always)]
    fn set(&mut self, mut address: Address, mut bytes: &[u8], written: u64) {
        while !bytes.is_empty() {
            let (start, within) = address.split();
            let (part, rest) = bytes.split_at(bytes.len().min(LINE_BYTES - within));
            let line = self.lines.entry(start).or_insert_with(|| self.background.line(start));
            match part {
                // Of a known length, it is one instruction instead of a call.
                [_, _, _, _] => line.bytes[within..][..4].copy_from_slice(part),
                _ => line.bytes[within..][..part.len()].copy_from_slice(part),
            }
            line.written |= written >> (LINE_BYTES - part.len()) << within;
            (address, bytes) = (address.plus(part.len() as u64), rest);
        }
    }

    /// Some addresses, each with a bit for those of the 64 bytes from there on that were written.
    pub fn written(&self) -> impl Iterator<Item = (Address, u64)> {
        let lines = self.lines.iter().filter(|(_, line)| line.written != 0);
        lines.map(|(&start, line)| (start, line.written))
    }

    pub fn is_exhausted(&self) -> bool {
        self.lines.len() * LINE_BYTES > MAX_BYTES
    }
}

/// Reads for one lane after another. It keeps the last line, which the next mostly wants too.
pub(crate) struct Reader<'m> {
    memory: &'m Memory,
    space: Space,
    /// With its start.
    line: Option<(u64, &'m [u8; LINE_BYTES])>,
}

impl<'m> Reader<'m> {
    pub fn new(memory: &'m Memory, space: Space) -> Self {
        Self { memory, space, line: None }
    }

    /// Of up to four bytes.
    #[inline(always)]
    pub fn word(&mut self, offset: u64, size: u32) -> u32 {
        let address = Address { space: self.space, offset };
        let (start, within) = address.split();
        if self.line.is_none_or(|(own, _)| own != start.offset) {
            self.line = self.memory.lines.get(&start).map(|line| (start.offset, &line.bytes));
        }
        match self.line.and_then(|(_, bytes)| bytes[within..].first_chunk()) {
            Some(&word) => u32::from_le_bytes(word) & u32::MAX >> (32 - 8 * size),
            None => self.memory.number(address, size as usize) as u32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_stores_count_as_written_also_across_lines() {
        let mut memory = Memory::default();
        memory.preset(Address::global(60), &[9; 8]);
        memory.write(Address::global(63), &[1, 2]);
        let mut written: Vec<_> = memory.written().map(|(at, bytes)| (at.offset, bytes)).collect();
        written.sort_unstable();
        assert_eq!(written, [(0, 1 << 63), (64, 1)]);
        assert_eq!(memory.number(Address::global(62), 4), 0x0902_0109);
    }

    #[test]
    fn garbage_stays_when_a_neighbour_is_written_and_differs_between_work_items() {
        let private = |work_item| Address { space: Space::Private { work_item }, offset: 8 };
        let mut memory = Memory::default();
        let before = memory.number(private(0), 8);
        memory.write(private(0).plus(8), &[0]);
        assert_eq!(memory.number(private(0), 8), before);
        assert_ne!(memory.number(private(1), 8), before);
    }
}
