//! Where a byte lies: in which memory, and at which offset.

use std::fmt;
use std::hash::{Hash, Hasher};

/// Flat addresses with this upper half are in the workgroup's local memory.
pub(crate) const LOCAL_APERTURE: u32 = 0x1000_0000;
/// Flat addresses with this upper half are in the work-item's private memory.
pub(crate) const PRIVATE_APERTURE: u32 = 0x2000_0000;

/// Where scratch is globally addressable, the flat address at which that of a wave's first lane
/// starts. CDNA5 10.2.1.
pub(crate) const SCRATCH_BASE: u64 = 0x2400_007e_1000_0000;
/// The lane's number starts at this bit of such an address.
const LANE_BIT: u32 = 52;
/// No wave of those chips has this lane. In an input, it stands for the lane that uses the pointer.
pub(crate) const OWN_LANE: u32 = 32;

/// The flat address of a lane's byte, where scratch is globally addressable.
pub(crate) fn scratch_address(lane: u32, offset: u32) -> u64 {
    SCRATCH_BASE + (u64::from(lane) << LANE_BIT) + u64::from(offset)
}

/// The inverse, if the address is one of this work-item's.
#[inline(always)]
pub(crate) fn scratch_offset(pointer: u64, work_item: u32) -> Option<u32> {
    let within = pointer.wrapping_sub(SCRATCH_BASE);
    let is_of = |lane: u32| within >> 32 == u64::from(lane) << (LANE_BIT - 32);
    (is_of(work_item % OWN_LANE) || is_of(OWN_LANE)).then_some(within as u32)
}

/// Memory and its shadows are kept in aligned lines of this size.
pub(crate) const LINE_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Two plain words, which stay in registers and compare without a branch. Each access copies one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    /// The variant's number above its owner's.
    space: u64,
    pub offset: u64,
}

impl Address {
    #[inline(always)]
    pub fn new(space: Space, offset: u64) -> Self {
        let space = match space {
            Space::Global => 0,
            Space::Local { workgroup } => 1 << 32 | u64::from(workgroup),
            Space::Private { work_item } => 2 << 32 | u64::from(work_item),
        };
        Self { space, offset }
    }

    #[inline(always)]
    pub fn space(self) -> Space {
        match (self.space >> 32, self.space as u32) {
            (0, _) => Space::Global,
            (1, workgroup) => Space::Local { workgroup },
            (_, work_item) => Space::Private { work_item },
        }
    }

    #[inline(always)]
    pub fn global(offset: u64) -> Self {
        Self::new(Space::Global, offset)
    }

    /// What a flat pointer means to a work-item.
    #[inline(always)]
    pub fn flat(pointer: u64, workgroup: u32, work_item: u32) -> Self {
        let offset = u64::from(pointer as u32);
        match (pointer >> 32) as u32 {
            LOCAL_APERTURE => Self::new(Space::Local { workgroup }, offset),
            PRIVATE_APERTURE => Self::new(Space::Private { work_item }, offset),
            _ if let Some(offset) = scratch_offset(pointer, work_item) => {
                Self::new(Space::Private { work_item }, offset.into())
            }
            _ => Self::global(pointer),
        }
    }

    /// Another place in the same memory.
    #[inline(always)]
    pub fn at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    #[inline(always)]
    pub fn plus(self, bytes: u64) -> Self {
        self.at(self.offset.wrapping_add(bytes))
    }

    /// The same private address, so many work-items on. Any other is the same for all.
    #[inline(always)]
    pub fn of_later_work_item(self, by: u32) -> Self {
        Self { space: self.space + (self.space >> 33) * u64::from(by), ..self }
    }

    /// A number that hardly any other address in use has. It seeds garbage, so stored replays
    /// depend on it.
    #[inline(always)]
    pub(super) fn mixed(self) -> u64 {
        let (variant, owner) = (self.space >> 32, self.space & 0xffff_ffff);
        (variant << 62 | owner << 32) ^ self.offset
    }
}

/// The start of an address's line, and its place in that line.
#[inline(always)]
pub(crate) fn split(address: Address) -> (Address, usize) {
    let within = address.offset % LINE_BYTES as u64;
    (address.at(address.offset - within), within as usize)
}

impl Hash for Address {
    /// In one round, since each access looks its line up.
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.mixed());
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let space = match self.space() {
            Space::Global => "global",
            Space::Local { .. } => "local",
            Space::Private { .. } => "private",
        };
        write!(f, "{space} {:#x}", self.offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_keeps_its_space_and_is_ordered_by_it_first() {
        let spaces = [
            Space::Global,
            Space::Local { workgroup: 0 },
            Space::Local { workgroup: u32::MAX },
            Space::Private { work_item: 0 },
            Space::Private { work_item: u32::MAX },
        ];
        assert_eq!(spaces.map(|space| Address::new(space, 7).plus(u64::MAX).space()), spaces);
        assert!(spaces.is_sorted_by(|&a, &b| Address::new(a, u64::MAX) < Address::new(b, 0)));
    }

    #[test]
    fn a_flat_pointer_to_scratch_belongs_to_one_lane() {
        let own = Address::new(Space::Private { work_item: 37 }, 0xf000_0004);
        let of = |lane| Address::flat(scratch_address(lane, 0xf000_0004), 0, 37);
        assert_eq!([5, OWN_LANE].map(of), [own; 2]);
        assert_eq!(of(6).space(), Space::Global);
    }

    #[test]
    fn the_seeds_of_garbage_stay_as_replays_have_them() {
        let spaces =
            [Space::Global, Space::Local { workgroup: 3 }, Space::Private { work_item: 5 }];
        let seeds = [0x40, 0x4000_0003_0000_0040, 0x8000_0005_0000_0040];
        assert_eq!(spaces.map(|space| Address::new(space, 0x40).mixed()), seeds);
    }
}
