//! Draws pointers and buffer descriptors. Each points into a window of its own, until the search
//! moves one.

use fastrand::Rng;

use crate::isa::{Chip, Feature};
use crate::semantics::buffer::Resource;
use crate::semantics::interpreter::{AddressSpace, Survey, Window, Windows};
use crate::semantics::memory::{LOCAL_APERTURE, OWN_LANE, PRIVATE_APERTURE, scratch_address};
use crate::support::bits::mask;

/// How far apart the global buffers of two lanes start.
const LANE_SPACING: u64 = 1 << 16;
/// The first window of 32-bit pointers whose addresses would show a sign extension.
const FIRST_SIGNED_WINDOW: u16 = 127;

/// Taken for the word before it, this sets no bit of swizzling, which is not modelled.
const MANY_RECORDS: u32 = 1 << 29;

/// Which pointer is wanted.
#[derive(Clone, Copy)]
pub(super) struct PointerRequest {
    /// The same in all lanes of one argument.
    pub window: u16,
    /// `None` if the pointer is the only one into its window.
    pub lane: Option<usize>,
    /// llc takes a flat pointer to be global unless a function got it as an argument.
    pub may_be_anywhere: bool,
    /// Null, and buffers that end early, are welcome.
    pub may_be_odd: bool,
}

pub(super) struct Pointers<'p> {
    pub chip: Chip,
    pub survey: &'p Survey,
    pub windows: &'p Windows,
    /// Added to every pointer. Some code is aligned only if its pointer is not.
    pub skew: u64,
}

impl Pointers<'_> {
    pub fn draw(&self, rng: &mut Rng, space: AddressSpace, wanted: PointerRequest) -> u128 {
        let is_narrow = matches!(space, AddressSpace::Local | AddressSpace::Private);
        if self.survey.inspects_pointers && wanted.may_be_odd && rng.u8(..6) == 0 {
            return if is_narrow && rng.bool() { mask(32) } else { 0 };
        }
        match space {
            AddressSpace::Resource => self.descriptor(rng, wanted),
            AddressSpace::Local => self.in_share(rng, Window::Local(wanted.window), wanted.lane),
            AddressSpace::Private => self.in_share(rng, Window::Private(wanted.window), None),
            AddressSpace::Low => {
                // Joined to the program counter, a high one would lead past the tables.
                let first = if self.survey.reads_pc { 0 } else { FIRST_SIGNED_WINDOW };
                self.in_global(rng, Window::Low(wanted.window.wrapping_add(first)), wanted.lane)
            }
            AddressSpace::Flat if wanted.may_be_anywhere && rng.u8(..3) == 0 => {
                // The hardware has no flat atomics on private memory.
                // Where the address names the lane, llc may compare it with one that it has made.
                let names_lane = self.chip.has(Feature::GloballyAddressableScratch);
                let is_local = self.survey.has_atomics
                    || (names_lane && !self.survey.inspects_pointers)
                    || rng.bool();
                let space = if is_local { AddressSpace::Local } else { AddressSpace::Private };
                self.flat_into(rng, space, wanted)
            }
            _ => self.in_global(rng, Window::Global(wanted.window), wanted.lane),
        }
    }

    pub fn flat_into(&self, rng: &mut Rng, space: AddressSpace, wanted: PointerRequest) -> u128 {
        let aperture = match space {
            AddressSpace::Local => LOCAL_APERTURE,
            AddressSpace::Private => PRIVATE_APERTURE,
            _ => 0,
        };
        if self.survey.inspects_pointers && wanted.may_be_odd && rng.u8(..6) == 0 {
            return 0;
        }
        let plain = PointerRequest { may_be_odd: false, may_be_anywhere: false, ..wanted };
        let offset = self.draw(rng, space, plain);
        if space == AddressSpace::Private && self.chip.has(Feature::GloballyAddressableScratch) {
            return scratch_address(OWN_LANE, offset as u32).into();
        }
        u128::from(aperture) << 32 | offset
    }

    /// No better aligned than the code claims, some of the time.
    fn alignment(&self, rng: &mut Rng) -> u64 {
        self.survey.alignment.clamp(1, 1 << 16).max([1, 16][rng.usize(..2)])
    }

    /// Just below the middle, where a small offset carries into the upper word.
    fn in_global(&self, rng: &mut Rng, window: Window, lane: Option<usize>) -> u128 {
        let extent = self.windows.extent(window);
        let below = [rng.u64(..64), rng.u64(..4096)][rng.usize(..2)]
            + lane.map_or(0, |n| n as u64 * LANE_SPACING);
        let (address, alignment) = (extent.start.midpoint(extent.end) - below, self.alignment(rng));
        (address - address % alignment + self.skew).into()
    }

    /// Mostly near the start, since the share is small and offsets are mostly positive.
    fn in_share(&self, rng: &mut Rng, window: Window, lane: Option<usize>) -> u128 {
        let extent = self.windows.extent(window);
        let length = extent.end - extent.start;
        let offset = match (lane, rng.u8(..4)) {
            (Some(lane), _) => lane as u64 * (length / 65),
            (None, 0) => 0,
            (None, 1) => rng.u64(..=length / 2),
            (None, _) => rng.u64(..128),
        };
        ((extent.start + offset).next_multiple_of(self.alignment(rng)) + self.skew).into()
    }

    fn descriptor(&self, rng: &mut Rng, wanted: PointerRequest) -> u128 {
        let base = self.in_global(rng, Window::Global(wanted.window), wanted.lane) as u64 & !15;
        let is_structured = self.survey.indexes_buffers;
        let stride = if is_structured { 64 << rng.u32(..3) } else { 0 };
        let records =
            if wanted.may_be_odd && rng.u8(..3) == 0 { 16 * rng.u32(..24) } else { MANY_RECORDS };
        let resource = Resource::new(self.chip, base, stride, records, is_structured);
        // Otherwise every large offset would be out of range, and read as zero.
        if is_structured && rng.bool() {
            resource.checking_only_index(self.chip).0
        } else {
            resource.0
        }
    }
}
