//! Global memory as it lasts from one workgroup to the next, in a launch that a user describes.
//!
//! A workgroup runs on a [`Memory`](super::memory::Memory) of its own, which lies over this.

use rustc_hash::FxHashMap;

use super::address::{Address, LINE_BYTES, split};
use crate::support::bits::ones;

/// What a byte holds that nothing has set. It makes a NaN of a float, and -1 of an integer.
pub(crate) const UNSET_BYTE: u8 = 0xff;

type LineBytes = [u8; LINE_BYTES];

#[derive(Clone)]
pub(crate) struct DeviceBuffer {
    pub address: u64,
    size: usize,
    /// Up to the end of the last line.
    bytes: Vec<u8>,
    /// For each line, a bit for each byte that nothing has set. It is empty if all were set.
    unset: Vec<u64>,
}

impl DeviceBuffer {
    pub fn of_bytes(address: u64, mut bytes: Vec<u8>) -> Self {
        debug_assert!(address.is_multiple_of(LINE_BYTES as u64));
        let size = bytes.len();
        bytes.reserve_exact(LINE_BYTES);
        bytes.resize(size.next_multiple_of(LINE_BYTES), UNSET_BYTE);
        Self { address, size, bytes, unset: Vec::new() }
    }

    pub fn unset(address: u64, size: usize) -> Self {
        let lines = size.div_ceil(LINE_BYTES);
        let bytes = vec![UNSET_BYTE; lines * LINE_BYTES];
        Self { address, size, bytes, unset: vec![u64::MAX; lines] }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size]
    }

    pub fn is_set(&self, offset: usize) -> bool {
        self.unset.get(offset / LINE_BYTES).is_none_or(|it| it >> (offset % LINE_BYTES) & 1 == 0)
    }
}

#[derive(Clone, Default)]
pub(crate) struct DeviceMemory {
    /// In the order of their addresses.
    pub buffers: Vec<DeviceBuffer>,
    /// The module's variables, by line. What is not here is zero.
    others: FxHashMap<u64, LineBytes>,
}

impl DeviceMemory {
    /// The index of a buffer, and of the line in it.
    #[inline]
    fn place(&self, line: u64) -> Option<(usize, usize)> {
        let index = self.buffers.partition_point(|it| it.address <= line).checked_sub(1)?;
        let DeviceBuffer { address, bytes, .. } = &self.buffers[index];
        let offset = usize::try_from(line - address).ok().filter(|&it| it < bytes.len())?;
        Some((index, offset / LINE_BYTES))
    }

    /// The 64 aligned bytes that start there.
    #[inline]
    pub fn line(&self, start: u64) -> &LineBytes {
        match self.place(start) {
            Some((buffer, line)) => &self.buffers[buffer].bytes.as_chunks().0[line],
            None => self.others.get(&start).unwrap_or(&[0; _]),
        }
    }

    /// Of the bytes from an address to the end of its line, a bit for each that nothing has set.
    #[inline]
    pub fn unset_from(&self, address: u64) -> u64 {
        let (start, within) = split(Address::global(address));
        let unset =
            self.place(start.offset).and_then(|(it, line)| self.buffers[it].unset.get(line));
        unset.map_or(0, |unset| unset >> within)
    }

    /// Stores those bytes of a line that have a bit in `written`. Gives those that it has changed.
    pub fn store(&mut self, start: u64, bytes: &LineBytes, written: u64) -> u64 {
        let (line, mut changed) = match self.place(start) {
            Some((buffer, line)) => {
                let DeviceBuffer { bytes, unset, .. } = &mut self.buffers[buffer];
                let were_unset =
                    unset.get_mut(line).map(|it| std::mem::replace(it, *it & !written));
                (&mut bytes.as_chunks_mut().0[line], were_unset.unwrap_or(0))
            }
            None => (self.others.entry(start).or_insert([0; _]), 0),
        };
        for byte in ones(written) {
            changed |= u64::from(line[byte] != bytes[byte]) << byte;
            line[byte] = bytes[byte];
        }
        changed & written
    }

    /// For what lies outside the buffers.
    pub fn preset(&mut self, address: u64, bytes: &[u8]) {
        for (address, &byte) in (address..).zip(bytes).filter(|(_, byte)| **byte != 0) {
            let (start, within) = split(Address::global(address));
            self.others.entry(start.offset).or_insert([0; _])[within] = byte;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_sets_only_its_own_bytes() {
        let buffers = vec![DeviceBuffer::of_bytes(64, vec![1; 3]), DeviceBuffer::unset(256, 70)];
        let mut device = DeviceMemory { buffers, ..DeviceMemory::default() };
        assert_eq!(device.store(64, &[1; 64], 0b11), 0);
        assert_eq!(device.store(320, &[UNSET_BYTE; 64], 0b110), 0b110);
        assert_eq!([device.unset_from(64), device.unset_from(321) & 0xf], [0, 0b1100]);
        assert_eq!([64, 65].map(|offset| device.buffers[1].is_set(offset)), [false, true]);
        assert_eq!(device.line(128), &[0; 64]);
    }
}
