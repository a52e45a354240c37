//! The bytes that a launch can reach. The interpreter and the emulator start from equal copies.
//!
//! Every address of every space holds a byte. One that nobody has set is garbage that depends only
//! on the seed and the address, so a stray load gives a wrong value, and gives it again in a
//! replay.

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use super::address::{
    Address, LINE_BYTES, LOCAL_APERTURE, OWN_LANE, PRIVATE_APERTURE, Space, scratch_address, split,
};
use super::device::DeviceMemory;
use super::dispatch::Dispatch;
use super::journal::Journal;
use super::launch::RUNTIME_ADDRESSES;
use crate::support::bits::mask;

/// The most that one launch may touch.
pub(crate) const MAX_BYTES: usize = 64 << 20;

/// The same for each workgroup of a launch that the user describes.
const MAX_HOSTED_BYTES: usize = 512 << 20;

/// Most launches need no more.
const USUAL_LINES: usize = 28;

#[derive(Clone)]
struct MemoryLine {
    bytes: [u8; LINE_BYTES],
    /// One bit for each byte.
    written: u64,
}

/// What there is before anything is set.
#[derive(Clone, Default)]
struct Background {
    seed: u64,
    /// Few launches read it, so it is not written out for each.
    dispatch: Option<Dispatch>,
    /// With one, global memory holds no garbage.
    device: Option<Arc<DeviceMemory>>,
}

impl Background {
    /// A line that needs no making.
    #[inline(always)]
    fn of_device(&self, start: Address) -> Option<&[u8; LINE_BYTES]> {
        let is_users = start.space() == Space::Global && !RUNTIME_ADDRESSES.contains(&start.offset);
        self.device.as_ref().filter(|_| is_users).map(|device| device.line(start.offset))
    }

    #[inline(never)]
    fn line(&self, start: Address) -> MemoryLine {
        let mut bytes = [0; LINE_BYTES];
        match (&self.device, start.space()) {
            (Some(device), Space::Global) => bytes = *device.line(start.offset),
            _ => fastrand::Rng::with_seed(self.seed ^ start.mixed()).fill(&mut bytes),
        }
        if let (Some(dispatch), Space::Global) = (&self.dispatch, start.space()) {
            dispatch.fill(start.offset, &mut bytes);
        }
        MemoryLine { bytes, written: 0 }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Memory {
    lines: FxHashMap<Address, MemoryLine>,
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
        self.background = Background { seed, dispatch: Some(dispatch), device: None };
        self.journal = None;
    }

    /// Has it lie over the user's buffers, or no longer.
    pub fn lay_over(&mut self, device: Option<Arc<DeviceMemory>>) {
        self.background.device = device;
    }

    #[inline(always)]
    fn stored_line(&self, start: Address) -> Option<&[u8; LINE_BYTES]> {
        self.lines.get(&start).map(|line| &line.bytes).or_else(|| self.background.of_device(start))
    }

    pub fn read(&self, mut address: Address, mut into: &mut [u8]) {
        while !into.is_empty() {
            let (start, within) = split(address);
            let (part, rest) = into.split_at_mut(into.len().min(LINE_BYTES - within));
            let range = within..within + part.len();
            match self.stored_line(start) {
                Some(line) => part.copy_from_slice(&line[range]),
                None => part.copy_from_slice(&self.background.line(start).bytes[range]),
            }
            (address, into) = (address.plus(part.len() as u64), rest);
        }
    }

    /// A little-endian number of up to 16 bytes. Reading all 16 is faster.
    #[inline(always)]
    pub fn number(&self, address: Address, size: usize) -> u128 {
        let (start, within) = split(address);
        if let Some(line) = self.stored_line(start).filter(|_| within + size <= LINE_BYTES) {
            let first = within.min(LINE_BYTES - 16);
            let bytes = line[first..].first_chunk().expect("16 bytes follow");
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

    /// The same for a number of up to eight bytes. Gives the one that was there.
    #[inline(always)]
    pub fn exchange(&mut self, address: Address, size: usize, value: u64) -> u64 {
        let (start, within) = split(address);
        if let (Some(line), None) = (self.lines.get_mut(&start), &self.journal)
            && let Some(bytes) = line.bytes[within..].first_chunk_mut()
        {
            let (old, own) = (u64::from_le_bytes(*bytes), u64::MAX >> (64 - 8 * size));
            *bytes = (old & !own | value & own).to_le_bytes();
            line.written |= u64::MAX >> (LINE_BYTES - size) << within;
            return old & own;
        }
        let old = self.number(address, size) as u64;
        self.write(address, &value.to_le_bytes()[..size]);
        old
    }

    /// Of the 64 aligned bytes that start there, a bit for each that was written.
    pub fn written_in(&self, start: Address) -> u64 {
        self.lines.get(&start).map_or(0, |line| line.written)
    }

    /// Whether any of up to 16 bytes holds something other than its garbage.
    pub fn is_set(&self, address: Address, size: usize) -> bool {
        (0..size as u64).map(|byte| address.plus(byte)).map(split).any(|(start, within)| {
            let untouched = || self.background.line(start).bytes[within];
            self.lines.get(&start).is_some_and(|line| line.bytes[within] != untouched())
        })
    }

    /// Sets what the launch finds there. It does not count as written.
    pub fn preset(&mut self, address: Address, bytes: &[u8]) {
        self.set(address, bytes, 0);
    }

    #[inline(always)]
    fn set(&mut self, mut address: Address, mut bytes: &[u8], written: u64) {
        while !bytes.is_empty() {
            let (start, within) = split(address);
            let (part, rest) = bytes.split_at(bytes.len().min(LINE_BYTES - within));
            let line = match self.lines.get_mut(&start) {
                Some(line) => line,
                None => self.add_line(start),
            };
            match part {
                // Of a known length, it is one instruction instead of a call.
                [_, _, _, _] => line.bytes[within..][..4].copy_from_slice(part),
                [_, _] => line.bytes[within..][..2].copy_from_slice(part),
                _ => line.bytes[within..][..part.len()].copy_from_slice(part),
            }
            line.written |= written >> (LINE_BYTES - part.len()) << within;
            (address, bytes) = (address.plus(part.len() as u64), rest);
        }
    }

    #[inline(never)]
    fn add_line(&mut self, start: Address) -> &mut MemoryLine {
        self.lines.entry(start).or_insert_with(|| self.background.line(start))
    }

    /// Some addresses, each with a bit for those of the 64 bytes from there on that were written.
    pub fn written(&self) -> impl Iterator<Item = (Address, u64)> {
        let lines = self.lines.iter().filter(|(_, line)| line.written != 0);
        lines.map(|(&start, line)| (start, line.written))
    }

    pub fn is_exhausted(&self) -> bool {
        let most = if self.background.device.is_some() { MAX_HOSTED_BYTES } else { MAX_BYTES };
        self.lines.len() * LINE_BYTES > most
    }
}

/// Reads for one lane after another. It keeps the last line, which the next mostly wants too.
pub(crate) struct CachedReader<'m> {
    memory: &'m Memory,
    start: Address,
    /// With room for a whole word from the line's last byte on.
    line: [u8; LINE_BYTES + 3],
}

impl<'m> CachedReader<'m> {
    /// For the space of the address that it will read first.
    #[inline(always)]
    pub fn new(memory: &'m Memory, first: Address) -> Self {
        let mut reader = Self { memory, start: first, line: [0; _] };
        reader.turn_to(first);
        reader
    }

    /// Of up to four bytes.
    #[inline(always)]
    pub fn word(&mut self, offset: u64, size: u32) -> u32 {
        let last_start = LINE_BYTES as u64 - u64::from(size);
        if offset.wrapping_sub(self.start.offset) > last_start {
            if offset % LINE_BYTES as u64 > last_start {
                return self.memory.number(self.start.at(offset), size as usize) as u32;
            }
            self.turn_to(self.start.at(offset));
        }
        let word = self.line[offset as usize % LINE_BYTES..].first_chunk().expect("there is room");
        u32::from_le_bytes(*word) & u32::MAX >> (32 - 8 * size)
    }

    fn turn_to(&mut self, address: Address) {
        (self.start, _) = split(address);
        self.line[..LINE_BYTES].copy_from_slice(&match self.memory.stored_line(self.start) {
            Some(&line) => line,
            None => self.memory.background.line(self.start).bytes,
        });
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
    fn a_reader_gives_what_the_memory_holds_in_set_lines_in_others_and_across_them() {
        let (mut memory, mut rng) = (Memory::default(), fastrand::Rng::with_seed(1));
        memory.preset(Address::global(40), &std::array::from_fn::<_, 50, _>(|n| n as u8));
        let mut reader = CachedReader::new(&memory, Address::global(70));
        for _ in 0..5000 {
            let (offset, size) = (rng.i64(-70..200).cast_unsigned(), 1 << rng.u32(..3));
            let held = memory.number(Address::global(offset), size as usize);
            assert_eq!(u128::from(reader.word(offset, size)), held, "{size} at {offset:#x}");
        }
    }

    #[test]
    fn garbage_stays_when_a_neighbour_is_written_and_differs_between_work_items() {
        let private = |work_item| Address::new(Space::Private { work_item }, 8);
        let mut memory = Memory::default();
        let before = memory.number(private(0), 8);
        memory.write(private(0).plus(8), &[0]);
        assert_eq!(memory.number(private(0), 8), before);
        assert_ne!(memory.number(private(1), 8), before);
    }
}
