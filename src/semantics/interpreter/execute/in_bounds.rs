//! The common case of an address: a wave's pointers lie well within one buffer or variable.
//!
//! Each method here gives the lanes that it has left to the general way.

use std::ops::Range;

use super::Executor;
use super::access::ResolvedAccess;
use super::pointers::{Backing, aperture, resolve};
use super::register::WaveRegister;
use super::step::IssuedOp;
use super::vectorised::{bits_if_within, offset_within};
use crate::languages::ir::Flags;
use crate::semantics::interpreter::heap::{Reloaded, WaveAccess};
use crate::semantics::interpreter::layout::{AddressSpace, Kind};
use crate::semantics::interpreter::program::{AccessMode, AddressForm};
use crate::semantics::interpreter::races::Atomicity;
use crate::semantics::interpreter::value::Provenance;
use crate::semantics::interpreter::windows::Window;
use crate::semantics::memory::Space;
use crate::semantics::twins::Twins;
use crate::support::bits::narrow::sign_extend;
use crate::support::bits::{adjacent, ones};

/// If the pointer of each lane is one of the `count` from `first` on, all the bits that some has.
#[inline(always)]
fn survey_pointers(pointers: &[u64], lanes: u64, first: u64, count: u64) -> Option<u64> {
    match adjacent(lanes) {
        Some(span) => bits_if_within(&pointers[span], first, count),
        None => ones(lanes).try_fold(0, |all, lane| {
            (pointers[lane].wrapping_sub(first) < count).then_some(all | pointers[lane])
        }),
    }
}

impl Executor<'_> {
    /// What a pointer may reach, in its own bits, if that is the same for all work-items.
    fn allocation(
        &self,
        pointee: Provenance,
        space: AddressSpace,
    ) -> Option<(Range<u64>, Backing)> {
        use AddressSpace::*;
        match (pointee, space) {
            (Provenance::Window(window @ Window::Global(_)), Global | Flat)
            | (Provenance::Window(window @ Window::Local(_)), Local) => {
                Some((self.request.windows.extent(window), Backing::World))
            }
            (Provenance::Object(object), Global | Local | Private | Flat) => {
                let (object, is_flat) = (object as usize, space == Flat);
                let Range { start, end } = *self.state.objects.get(object)?;
                let base = aperture(self.space_of_object(object)).filter(|_| is_flat);
                let base = base.unwrap_or(0) as u64;
                Some((base + start..base + end, self.backing_of_object(object)))
            }
            _ => None,
        }
    }

    /// A step that stays within its allocation breaks no flag but `nuw`, by going down.
    #[inline(never)]
    pub(super) fn offset_at_once(
        &self,
        issued: &mut IssuedOp,
        (index_width, scale, flags): (u32, u64, Flags),
        lanes: u64,
    ) -> u64 {
        let (&[pointer, index], Some(space), Ok(scale), ..=64) =
            (issued.operands, issued.op.kind.space(), i64::try_from(scale), index_width)
        else {
            return lanes;
        };
        let (pointing, pointee) = pointer.pointing();
        let Some((extent, _)) = self.allocation(pointee, space) else { return lanes };
        let least = if flags.contains(Flags::NUW) { 0 } else { i64::MIN };
        let (mut done, results) = (lanes & pointing & index.exact(), issued.result.bits_mut());
        let (starts, indices) = (pointer.bits(), index.bits());
        let are_all_moved =
            adjacent(done).zip(u32::try_from(scale).ok()).is_some_and(|(span, scale)| {
                let (starts, indices) = (&starts[span.clone()], &indices[span.clone()]);
                offset_within(&extent, starts, indices, index_width, scale, &mut results[span])
            });
        for lane in ones(if are_all_moved { 0 } else { done }) {
            let (from, index) = (starts[lane], sign_extend(indices[lane], index_width));
            match index.checked_mul(scale).and_then(|by| from.checked_add_signed(by)) {
                Some(to) if index >= least && extent.contains(&from) && extent.contains(&to) => {
                    results[lane] = to;
                }
                _ => done ^= 1 << lane,
            }
        }
        issued.result.copy_all_but_bits(pointer, done);
        lanes & !done
    }

    /// For a plain access that is aligned and in bounds in all lanes.
    #[inline(always)]
    fn wave_access<'i>(
        &self,
        issued: &IssuedOp<'i>,
        (mode, kind): (AccessMode, Kind),
        lanes: u64,
    ) -> Option<(WaveAccess<'i>, Backing)> {
        let (pointer, size): (&WaveRegister, _) = (issued.operands[0], kind.bytes() as u64);
        let (AddressForm::Pointer(space), Atomicity::Plain, false) =
            (mode.addressing, mode.atomicity, mode.is_volatile)
        else {
            return None;
        };
        let (pointing, pointee) = pointer.pointing();
        let (extent, backing) = self.allocation(pointee, space)?;
        let first = extent.start.wrapping_sub(mode.offset);
        let room = (extent.end - extent.start).checked_sub(size)?;
        let all_bits = survey_pointers(pointer.bits(), lanes, first, room + 1)?;
        let item = issued.wave.item(0);
        let start = resolve(extent.start.into(), space, item.wave.workgroup, item.work_item);
        let access = WaveAccess {
            base: start.at(start.offset.wrapping_sub(first)),
            pointers: pointer.bits(),
            kind,
            first_accessor: item.accessor(issued.op, Atomicity::Plain),
        };
        let is_aligned = all_bits.trailing_zeros() >= mode.align.trailing_zeros();
        (is_aligned && lanes & !pointing == 0).then_some((access, backing))
    }

    #[inline(never)]
    pub(super) fn load_at_once(
        &mut self,
        issued: &mut IssuedOp,
        mode: AccessMode,
        lanes: u64,
    ) -> u64 {
        let Some(source) = self.wave_access(issued, (mode, issued.op.kind), lanes) else {
            return lanes;
        };
        if let Space::Private { .. } = source.0.base.space() {
            self.load_each(issued, &source, lanes);
            return 0;
        }
        // Once two work-items have read a place, a third leaves nothing to record.
        let twins = Twins::among(source.0.pointers, lanes);
        let firsts = self.load_each(issued, &source, lanes & !twins.lanes());
        let seconds = twins.of(firsts.left | firsts.lone);
        let others = twins.lanes() & !seconds;
        if seconds == 0 || self.load_each(issued, &source, seconds).left == 0 {
            twins.copy(issued.result.bits_mut(), others);
        } else {
            self.load_each(issued, &source, others);
        }
        0
    }

    /// What the heap leaves is read with all its checks.
    #[inline(never)]
    fn load_each(
        &mut self,
        issued: &mut IssuedOp,
        &(ref access, backing): &(WaveAccess, Backing),
        lanes: u64,
    ) -> Reloaded {
        let reloaded = self.state.heap.reload(access, lanes, issued.result.bits_mut());
        for lane in ones(reloaded.left) {
            let target = ResolvedAccess::of_lane(access, lane);
            match self.read_from(backing, target, access.kind, Some(issued.op.site)) {
                Ok(value) => issued.result.set(lane, value),
                Err(reason) => issued.discard(lane, reason),
            }
        }
        reloaded
    }

    #[inline(never)]
    pub(super) fn store_at_once(
        &mut self,
        issued: &mut IssuedOp,
        (mode, kind): (AccessMode, Kind),
        lanes: u64,
    ) -> u64 {
        let Some((access, backing)) = self.wave_access(issued, (mode, kind), lanes) else {
            return lanes;
        };
        for lane in ones(lanes) {
            let (target, value) =
                (ResolvedAccess::of_lane(&access, lane), issued.operands[1].get(lane));
            if let Err(reason) = self.write_to(Some(backing), target, kind, value) {
                issued.discard(lane, reason);
            }
        }
        0
    }
}
