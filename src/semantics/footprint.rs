//! What one workgroup does to global memory, which is all that other workgroups can race with.

use super::address::{Address, split};

/// What an access does, as a report names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum ReportedAccess {
    #[strum(to_string = "a read")]
    Read,
    #[strum(to_string = "a write")]
    Write,
    #[strum(to_string = "an atomic read")]
    AtomicRead,
    #[strum(to_string = "an atomic write")]
    AtomicWrite,
    #[strum(to_string = "an atomic update")]
    AtomicUpdate,
}

impl ReportedAccess {
    pub fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicRead)
    }

    pub fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }
}

bitflags::bitflags! {
    /// How an access stands to those of other workgroups.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct DeviceOrder: u8 {
        /// It is an atomic whose scope holds them.
        const ATOMIC = 1;
        /// It happens before a release of its workgroup.
        const RELEASED = 1 << 1;
        /// It happens after an acquire.
        const ACQUIRED = 1 << 2;
    }
}

/// What all the accesses of a run have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AccessSite {
    pub kind: ReportedAccess,
    pub order: DeviceOrder,
    /// The line in the source, or the index of a machine instruction.
    pub origin: u32,
}

/// Accesses of one size to one line of 64 bytes, by work-items whose numbers rise or fall evenly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AccessRun {
    /// A bit for each.
    pub bytes: u64,
    pub site: AccessSite,
    size: u8,
    first_work_item: u16,
    step: i16,
}

impl AccessRun {
    /// The one that has accessed this byte of the line.
    pub fn work_item_at(&self, byte: u32) -> u32 {
        let before = (self.bytes & !(u64::MAX << byte)).count_ones() / u32::from(self.size);
        self.first_work_item.wrapping_add_signed(self.step.wrapping_mul(before as i16)).into()
    }

    /// Gives whether the other continues it.
    fn extend(&mut self, next: &Self) -> bool {
        let count = (self.bytes.count_ones() / u32::from(self.size)) as i16;
        let distance = next.first_work_item.wrapping_sub(self.first_work_item).cast_signed();
        let continues = (self.site, self.size) == (next.site, next.size)
            && self.bytes < 1 << next.bytes.trailing_zeros()
            && (count == 1 || distance == self.step.wrapping_mul(count));
        if continues {
            (self.bytes, self.step) = (self.bytes | next.bytes, distance / count);
        }
        continues
    }
}

#[derive(Debug, Default)]
pub(crate) struct WorkgroupFootprint {
    /// Each with the address of its line.
    pub runs: Vec<(u64, AccessRun)>,
    /// Those of its atomics, if it releases or acquires.
    pub synchronising_words: Vec<u64>,
}

impl WorkgroupFootprint {
    /// What lies beyond the end of the line is left out.
    pub fn add(&mut self, address: u64, size: u8, site: AccessSite, work_item: u32) {
        let (line, within) = split(Address::global(address));
        let bytes = u64::MAX >> (64 - size) << within;
        let new = AccessRun { bytes, site, size, first_work_item: work_item as u16, step: 0 };
        // The reads of a line alternate with its writes.
        let mut recent = self.runs.iter_mut().rev().take(2);
        if !recent.any(|(start, run)| *start == line.offset && run.extend(&new)) {
            self.runs.push((line.offset, new));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_knows_the_work_item_of_each_byte() {
        let site =
            AccessSite { kind: ReportedAccess::Read, order: DeviceOrder::empty(), origin: 1 };
        let (mut footprint, work_items) = (WorkgroupFootprint::default(), [9, 7, 5, 3, 3, 3, 40]);
        for (address, work_item) in (64..).step_by(8).zip(work_items) {
            footprint.add(address, 4, site, work_item);
        }
        assert_eq!(footprint.runs.len(), 3);
        for (byte, work_item) in (3..).step_by(8).zip(work_items) {
            let (_, run) = footprint.runs.iter().find(|it| it.1.bytes >> byte & 1 == 1).unwrap();
            assert_eq!(run.work_item_at(byte), work_item);
        }
    }
}
