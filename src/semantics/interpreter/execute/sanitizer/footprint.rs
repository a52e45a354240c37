//! Lists a workgroup's accesses to global memory, and which of them it releases or has acquired.
//!
//! A fence counts for the whole workgroup: it releases if any work-item makes an atomic write after
//! it. LangRef asks that of the same work-item, but CUDA's usual idiom relies on the wider reading,
//! and the chips give it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::isa::memory_model::{AccessKind, MemoryScope};
use crate::semantics::footprint::{AccessSite, DeviceOrder, WorkgroupFootprint};
use crate::semantics::history::MemoryOrder;
use crate::semantics::interpreter::AccessEvent;
use crate::semantics::interpreter::execute::access::kind_and_direction;
use crate::semantics::interpreter::execute::wave::IrWave;
use crate::semantics::interpreter::execute::{Executor, Interpreter};
use crate::semantics::interpreter::program::{AccessMode, AddressForm, Op};
use crate::semantics::launch::RUNTIME_ADDRESSES;
use crate::semantics::memory::Space;
use crate::support::bits::ones;

/// The releases and acquires whose scope is wider than the workgroup. Times are the race
/// detector's.
#[derive(Default)]
pub(super) struct DeviceSynchronisation {
    /// Those that no atomic write has followed yet: by work-item, its time and that of its phase.
    pending_releases: FxHashMap<u32, [u32; 2]>,
    /// By work-item, its last release and its first acquire.
    released_before: FxHashMap<u32, u32>,
    acquired_from: FxHashMap<u32, u32>,
    /// The same for all work-items, by way of barriers.
    all_released_before: u32,
    all_acquired_from: Option<u32>,
    has_atomic_read: bool,
    /// Work-items may also pass these on to each other by atomics.
    has_inner_edges: bool,
    words: FxHashSet<u64>,
    /// The words of atomics whose scope does not reach other workgroups.
    narrow_words: FxHashSet<u64>,
    /// Plain accesses that the race detector forgets for an atomic, with address, size and time.
    replaced: Vec<(u64, u8, AccessEvent, u32)>,
}

impl DeviceSynchronisation {
    pub fn pass_barrier(&mut self, time: u32) {
        if !self.acquired_from.is_empty() {
            self.all_acquired_from.get_or_insert(time);
        }
    }

    fn order(&mut self, work_item: u32, order: MemoryOrder, [time, phase_start]: [u32; 2]) {
        if order.scope > MemoryScope::Workgroup {
            self.pending_releases
                .extend(order.releases.then_some((work_item, [time, phase_start])));
            if order.acquires && self.has_atomic_read {
                self.acquired_from.entry(work_item).or_insert(time);
            }
        }
    }

    fn publish(&mut self) {
        for (work_item, [time, phase_start]) in self.pending_releases.drain() {
            self.released_before.insert(work_item, time);
            self.all_released_before = self.all_released_before.max(phase_start);
        }
    }

    /// Where work-items order each other without barriers, anyone's release or acquire may count.
    fn share_among_all(&self) -> (u32, Option<u32>) {
        let last_release = self.released_before.values().copied().max().unwrap_or(0);
        (last_release, self.acquired_from.values().copied().min())
    }
}

impl Executor<'_> {
    /// After the race detector has taken it.
    pub(super) fn note_fence(&mut self, wave: &IrWave, order: MemoryOrder, lanes: u64) {
        let clock = self.state.heap.races.order.clock;
        for lane in ones(if order.scope > MemoryScope::Workgroup { lanes } else { 0 }) {
            let times = [clock.now, clock.phase_start];
            self.state.sanitizer.synchronisation.order(wave.item(lane).work_item, order, times);
        }
    }

    /// Before the race detector takes it.
    pub(super) fn note_atomic(&mut self, wave: &IrWave, op: &Op, mode: AccessMode, lanes: u64) {
        let Some(index) = mode.instruction else { return };
        let access = self.program.accesses[index as usize].0;
        let (order, size) =
            (access.order.unwrap_or(MemoryOrder::RELAXED), kind_and_direction(op).0.bytes());
        for lane in ones(lanes) {
            let Some(target) = self.target_of(wave, op, mode, lane) else { continue };
            let (heap, own) = (&self.state.heap, &mut self.state.sanitizer.synchronisation);
            let (address, clock) = (target.address, heap.races.order.clock);
            if address.space() != Space::Global {
                own.has_inner_edges = true;
                continue;
            }
            let earlier = heap.history_at(address).into_iter();
            let earlier = earlier.flat_map(|history| heap.races.last_accesses(history));
            let plain = earlier.filter(|(event, _)| !event.kind.is_atomic());
            own.replaced
                .extend(plain.map(|(event, time)| (address.offset, size as u8, event, time)));
            // The intrinsics on buffers state no scope, and the hardware gives them the device.
            let has_scope = matches!(mode.addressing, AddressForm::Pointer(_));
            if has_scope && access.order.is_some_and(|it| it.scope <= MemoryScope::Workgroup) {
                own.has_inner_edges = true;
                own.narrow_words.insert(address.offset & !3);
                continue;
            }
            own.words.insert(address.offset & !3);
            own.has_atomic_read |= access.kind != AccessKind::Store;
            own.order(target.accessor.work_item, order, [clock.now + 1, clock.phase_start]);
            if access.kind != AccessKind::Load {
                own.publish();
            }
        }
    }
}

impl Interpreter<'_> {
    /// Of the last run, which was sanitized.
    pub fn footprint(&self) -> WorkgroupFootprint {
        let (heap, own) = (&self.state.heap, &self.state.sanitizer.synchronisation);
        let (released_before, acquired_from) =
            match own.has_inner_edges || self.program.survey.has_wave_barriers {
                true => own.share_among_all(),
                false => (own.all_released_before, own.all_acquired_from),
            };
        let order_of = |address: u64, AccessEvent { kind, work_item, .. }, time: u32| {
            let mut order = DeviceOrder::empty();
            let is_atomic = kind.is_atomic() && !own.narrow_words.contains(&(address & !3));
            order.set(DeviceOrder::ATOMIC, is_atomic);
            let own_release = own.released_before.get(&work_item).copied().unwrap_or(0);
            // The atomics on one word are in one order, whatever else they order.
            order.set(DeviceOrder::RELEASED, is_atomic || time < released_before.max(own_release));
            let mut acquires = own.acquired_from.get(&work_item).into_iter().chain(&acquired_from);
            order.set(DeviceOrder::ACQUIRED, acquires.any(|&first| first <= time));
            order
        };
        let cells =
            heap.global_cells().filter(|(address, ..)| !RUNTIME_ADDRESSES.contains(address));
        let accesses = cells.flat_map(|(address, size, history)| {
            heap.races.last_accesses(history).map(move |(event, time)| (address, size, event, time))
        });
        let mut footprint = WorkgroupFootprint::default();
        for (address, size, event, time) in accesses.chain(own.replaced.iter().copied()) {
            let site = AccessSite {
                kind: event.kind,
                order: order_of(address, event, time),
                origin: event.line,
            };
            footprint.add(address, size, site, event.work_item);
        }
        if !(own.released_before.is_empty() && own.acquired_from.is_empty()) {
            footprint.synchronising_words.extend(&own.words);
        }
        footprint
    }
}
