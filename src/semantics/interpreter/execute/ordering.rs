//! Writes down what each wave does to memory, and passes its releases and acquires on to the race
//! detector. Only a function that orders memory, or whose pointers alias, pays for that.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::wave::IrWave;
use super::{Discarded, Executor};
use crate::isa::memory_model::AccessKind;
use crate::semantics::history::{Access, Action, BarrierHalf, LocalAtomics, MemoryKind};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::discard::DataRace;
use crate::semantics::interpreter::layout::AddressSpace;
use crate::semantics::interpreter::program::{AccessMode, AddressForm, AsyncStep, Op, Primitive};
use crate::semantics::interpreter::races::{Atomicity, Direction};
use crate::semantics::memory::Address;
use crate::support::bits::ones;

/// Of one run. Beyond the first limit, plain accesses are kept without their addresses.
const MAX_ADDRESSES: usize = 1 << 13;
const MAX_EVENTS: usize = 1 << 19;

#[derive(Default)]
pub(super) struct Ledger {
    addresses: usize,
    events: usize,
    /// For each word, the instructions that have reached it.
    users: FxHashMap<Address, SmallVec<[u32; 2]>>,
}

impl Ledger {
    pub fn clear(&mut self) {
        (self.addresses, self.events) = (0, 0);
        self.users.clear();
    }
}

fn region_of(form: AddressForm) -> Option<MemoryKind> {
    match form {
        AddressForm::Pointer(AddressSpace::Flat) => None,
        AddressForm::Pointer(AddressSpace::Local) => Some(MemoryKind::Local),
        AddressForm::Pointer(AddressSpace::Private) => Some(MemoryKind::Private),
        _ => Some(MemoryKind::Global),
    }
}

impl Executor<'_> {
    /// Before the operation runs.
    #[inline(always)]
    pub(super) fn note(&mut self, wave: &mut IrWave, op: &Op, lanes: u64) -> Result<(), Discarded> {
        match op.primitive {
            Primitive::Load(mode) | Primitive::Store(mode, _)
                if let Some(index) = mode.instruction =>
            {
                if self.program.survey.has_async_copies {
                    self.check_copies(wave, op, (mode, index), lanes)?;
                }
                return self.note_access(wave, op, (mode, index), lanes);
            }
            Primitive::CopyBytes { .. } | Primitive::SetBytes(_) => {
                for region in [MemoryKind::Global, MemoryKind::Local] {
                    let action = Action::Access(Access::plain(AccessKind::Store, 0), region);
                    self.record(wave, action, lanes, op.line, &[]);
                }
            }
            Primitive::Fence(order) => {
                self.state.heap.races.order.fence(wave.item(0).work_item as u16, lanes, order);
                self.record(wave, Action::Fence(order), lanes, op.line, &[]);
            }
            Primitive::SignalBarrier => {
                self.record(wave, Action::Barrier(BarrierHalf::Signal), lanes, op.line, &[]);
            }
            Primitive::Async(AsyncStep::Start { offset, bytes }) => {
                for lane in ones(lanes) {
                    let start = self.get(wave, op.operands[0], lane).bits as u64 + offset;
                    let by = wave.item(lane).accessor(op, Atomicity::Plain).event(Direction::Write);
                    wave.copies.start(start..start + bytes, by, wave.id.index);
                }
            }
            Primitive::Async(AsyncStep::Mark) => wave.copies.mark(),
            Primitive::Async(AsyncStep::Wait(open_marks)) => wave.copies.wait(open_marks),
            _ => {}
        }
        Ok(())
    }

    /// An access must not meet an asynchronous copy.
    #[inline(never)]
    fn check_copies(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        (mode, index): (AccessMode, u32),
        lanes: u64,
    ) -> Result<(), Discarded> {
        if region_of(mode.addressing).is_some_and(|region| region != MemoryKind::Local) {
            return Ok(());
        }
        let size = u64::from(self.program.accesses[index as usize].0.size);
        let is_load = matches!(op.primitive, Primitive::Load(_));
        let direction = if is_load { Direction::Read } else { Direction::Write };
        for lane in ones(lanes) {
            let (pointer, item) = (self.get(wave, op.operands[0], lane), wave.item(lane));
            let Ok(Some(target)) = self.target(mode, &[pointer], op, item) else { continue };
            let (address, own) = (target.address, (wave.id.index, &wave.copies));
            if MemoryKind::from(address.space()) == MemoryKind::Local
                && let Some(earlier) =
                    self.state.open_copies.racing(own, address.offset..address.offset + size)
            {
                let later = item.accessor(op, mode.atomicity).event(direction);
                self.discard(wave, 1 << lane, DataRace { address, earlier, later }.into())?;
            }
        }
        Ok(())
    }

    pub(super) fn record(
        &mut self,
        wave: &mut IrWave,
        action: Action,
        lanes: u64,
        line: u32,
        addresses: &[u64],
    ) {
        let (ledger, history) = (&mut self.state.ledger, &mut wave.history);
        history.is_cut_off |= ledger.events >= MAX_EVENTS;
        let is_wanted = self.program.survey.orders_memory && !self.is_sanitizing;
        if lanes != 0 && is_wanted && !history.is_cut_off {
            let before = history.events.len();
            history.add(action, lanes, line, addresses);
            ledger.events += history.events.len() - before;
            ledger.addresses += addresses.len();
        }
    }

    #[inline(never)]
    fn note_access(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        (mode, index): (AccessMode, u32),
        lanes: u64,
    ) -> Result<(), Discarded> {
        let access = self.program.accesses[index as usize].0;
        let keeps_addresses = access.is_ordered() || self.state.ledger.addresses < MAX_ADDRESSES;
        let is_atomic = mode.atomicity != Atomicity::Plain;
        if self.is_sanitizing && !is_atomic {
            return Ok(());
        }
        if let Some(region) = region_of(mode.addressing)
            && !(is_atomic
                || self.checks_promises
                || (region == MemoryKind::Global && keeps_addresses))
        {
            self.record(wave, Action::Access(access, region), lanes, op.line, &[]);
            return Ok(());
        }
        let (mut by_region, mut addresses) = ([0; 3], SmallVec::<[_; 64]>::new());
        for lane in ones(lanes) {
            let operands = op.operands.iter().map(|&slot| self.get(wave, slot, lane));
            let (operands, item) = (operands.collect::<SmallVec<[_; 5]>>(), wave.item(lane));
            // The operation itself says what is wrong with its address.
            let Ok(Some(target)) = self.target(mode, &operands, op, item) else { continue };
            let region = MemoryKind::from(target.address.space());
            by_region[region as usize] |= 1 << lane;
            if region == MemoryKind::Global && keeps_addresses {
                addresses.push(target.address.offset);
            }
            if let Some(order) = access.order {
                let relation = &mut self.state.heap.races.order;
                relation.atomic(item.work_item as u16, target.address, access.kind, order);
            }
            if self.checks_promises && !self.keeps_promises(index, target.address) {
                self.discard(wave, 1 << lane, Discard::Aliasing)?;
            }
        }
        if is_atomic && by_region[MemoryKind::Local as usize] != 0 {
            self.state.history.local_atomics |= local_atomics(access);
        }
        self.state.history.has_global_atomic_loads |= is_atomic
            && by_region[MemoryKind::Global as usize] != 0
            && (access.kind == AccessKind::Load || access.is_idempotent);
        for region in [MemoryKind::Global, MemoryKind::Local, MemoryKind::Private] {
            let addresses = if region == MemoryKind::Global { &addresses[..] } else { &[] };
            let lanes = by_region[region as usize];
            self.record(wave, Action::Access(access, region), lanes, op.line, addresses);
        }
        Ok(())
    }

    /// Whether the metadata lets an instruction share its words with those that came before.
    fn keeps_promises(&mut self, index: u32, address: Address) -> bool {
        let accesses = &self.program.accesses;
        let may_share = |a: u32, b: u32| {
            let [(_, own), (other, others)] = [a, b].map(|it| &accesses[it as usize]);
            other.kind == AccessKind::Load || own.may_alias(others)
        };
        let end = address.offset.saturating_add(accesses[index as usize].0.size.into());
        (address.offset & !3..end).step_by(4).all(|word| {
            let users = self.state.ledger.users.entry(address.at(word)).or_default();
            users.contains(&index) || {
                users.push(index);
                users
                    .iter()
                    .all(|&it| it == index || (may_share(it, index) && may_share(index, it)))
            }
        })
    }
}

fn local_atomics(access: Access) -> LocalAtomics {
    match access.kind {
        AccessKind::Load => LocalAtomics::LOADS,
        AccessKind::Store => LocalAtomics::STORES,
        AccessKind::Update if access.size < 4 => LocalAtomics::NARROW_UPDATES,
        AccessKind::Update if access.is_idempotent => LocalAtomics::LOADS,
        AccessKind::Update => LocalAtomics::UPDATES,
    }
}
