//! Each store of a run, for what the memory at its end no longer shows.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::address::Address;

#[derive(Clone, Default)]
pub(crate) struct Journal {
    stores: u32,
    /// What was stored to each byte, with the number of the store.
    bytes: FxHashMap<Address, Vec<(u32, u8)>>,
}

/// What a scalar held after one store to some of its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Snapshot {
    pub bits: u128,
    /// The store wrote the last byte, and so has most likely completed the scalar.
    pub is_complete: bool,
}

impl Journal {
    pub fn note(&mut self, address: Address, bytes: &[u8]) {
        self.stores += 1;
        for (offset, &byte) in (0..).zip(bytes) {
            self.bytes.entry(address.plus(offset)).or_default().push((self.stores, byte));
        }
    }

    /// Of a scalar that held `initial` at first.
    pub fn history(&self, address: Address, size: usize, initial: u128) -> Vec<Snapshot> {
        let stores_to = |offset: usize| {
            let stores = self.bytes.get(&address.plus(offset as u64)).into_iter().flatten();
            stores.map(move |&(store, byte)| (store, offset, byte))
        };
        let (written, mut bytes) = ((0..size).map(stores_to).kmerge(), initial.to_le_bytes());
        let snapshot = |store: &[(u32, usize, u8)]| {
            store.iter().for_each(|&(_, offset, byte)| bytes[offset] = byte);
            let is_complete = store.iter().any(|&(_, offset, _)| offset + 1 == size);
            Snapshot { bits: u128::from_le_bytes(bytes), is_complete }
        };
        written.collect_vec().chunk_by(|a, b| a.0 == b.0).map(snapshot).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scalar_is_seen_after_each_store_that_touches_it() {
        let mut journal = Journal::default();
        journal.note(Address::global(7), &[1, 2]);
        journal.note(Address::global(12), &[3]);
        journal.note(Address::global(9), &[4, 5]);
        let history = journal.history(Address::global(8), 2, 0xaabb);
        let snapshot = |bits, is_complete| Snapshot { bits, is_complete };
        assert_eq!(history, [snapshot(0xaa02, false), snapshot(0x0402, true)]);
    }
}
