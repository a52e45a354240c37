//! Making pointers, moving them, and checking where they point.

use std::ops::Range;

use super::Executor;
use super::primitives::WorkItem;
use crate::isa::Feature;
use crate::languages::ir::{Flags, IntPredicate};
use crate::semantics::address::{OWN_LANE, scratch_address, scratch_offset};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::integer::compare;
use crate::semantics::interpreter::layout::{AddressSpace, Kind};
use crate::semantics::interpreter::value::{Nondet, Provenance, StateValue, TaggedBits};
use crate::semantics::interpreter::windows::Window;
use crate::semantics::launch::TABLE_ADDRESSES;
use crate::semantics::memory::{Address, LOCAL_APERTURE, PRIVATE_APERTURE, Space};
use crate::support::bits::{mask, sign_extend};

/// Where the made-up addresses of `alloca`s start, far from any real one.
const FIRST_OPAQUE_ADDRESS: u64 = 0x6000_0000;
const MAX_FRAME_OBJECT: u64 = 1 << 17;
/// A count that an input gave, which the machine's stack has to hold too.
const MAX_DYNAMIC_COUNT: u128 = 256;
/// Tests store to small constant addresses, which are as good as any outside the flat space.
const CONSTANT_ADDRESSES: u64 = 1 << 24;

/// Where a byte comes from that nobody has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Backing {
    Nothing,
    World,
    /// The dispatch, which is read-only.
    Dispatch,
    Variable(usize),
}

#[inline(always)]
pub(super) fn resolve(bits: u128, space: AddressSpace, workgroup: u32, work_item: u32) -> Address {
    let offset = bits as u64;
    match space {
        AddressSpace::Flat => Address::flat(offset, workgroup, work_item),
        AddressSpace::Local => Address::new(Space::Local { workgroup }, offset),
        AddressSpace::Private => Address::new(Space::Private { work_item }, offset),
        _ => Address::global(offset),
    }
}

pub(super) fn aperture(space: AddressSpace) -> Option<u128> {
    match space {
        AddressSpace::Local => Some(u128::from(LOCAL_APERTURE) << 32),
        AddressSpace::Private => Some(u128::from(PRIVATE_APERTURE) << 32),
        _ => None,
    }
}

/// No object lies this near to a flat null.
pub(super) fn is_in_null_page(pointer: StateValue, space: AddressSpace) -> bool {
    pointer.bits < 4096 && space == AddressSpace::Flat
}

fn has_address(pointer: StateValue) -> bool {
    matches!(pointer.nondet, Nondet::None | Nondet::OpaqueAddress)
}

impl Executor<'_> {
    /// An input as a value. A pointer is tied to the window that it points into.
    #[inline(always)]
    pub(super) fn admit(&self, given: TaggedBits, kind: Kind) -> StateValue {
        let provenance = match kind.space() {
            Some(AddressSpace::Resource) => None,
            Some(space) => {
                self.request.windows.of(resolve(given.bits, space, 0, 0)).map(Provenance::Window)
            }
            None => given.input.map(Provenance::Input),
        };
        StateValue { provenance: provenance.unwrap_or_default(), ..StateValue::exact(given.bits) }
    }

    #[inline(always)]
    pub(super) fn address(
        &mut self,
        pointer: StateValue,
        space: AddressSpace,
        item: WorkItem,
    ) -> Result<Address, Discard> {
        self.state.choices.taint_control(item.work_item, pointer.taint);
        match has_address(pointer) {
            true => Ok(resolve(pointer.bits, space, item.wave.workgroup, item.work_item)),
            false => Err(Discard::UndefinedUse),
        }
    }

    /// Checks an access against what its pointer was derived from. A pointer that was made from an
    /// integer may reach any buffer or global variable. `None` if the access is out of bounds.
    #[inline(always)]
    pub(super) fn backing(
        &self,
        provenance: Provenance,
        at: Address,
        size: u64,
    ) -> Option<Backing> {
        let (windows, variables) = (self.request.windows, self.program.variables.len());
        let holds = |object: &usize| {
            let extent = self.state.objects.get(*object);
            extent.is_some_and(|own| {
                own.start <= at.offset && at.offset.saturating_add(size) <= own.end
            })
        };
        let of_object = |object| self.backing_of_object(object);
        if let Provenance::Object(object) = provenance {
            return Some(object as usize).filter(holds).map(of_object);
        }
        let (first, last) = (windows.of(at), windows.of(at.plus(size - 1)));
        let window = if first == last { first } else { None };
        match (provenance, window) {
            (Provenance::Window(own), _) if window != Some(own) => None,
            (Provenance::Function, _) => None,
            (_, Some(Window::Dispatch)) => Some(Backing::Dispatch),
            (_, Some(_)) => Some(Backing::World),
            _ if self.is_sanitizing => self.object_at(at).filter(holds).map(of_object),
            _ if matches!(at.space(), Space::Private { .. }) => {
                windows.absolute.contains(&(at.offset + size - 1)).then_some(Backing::World)
            }
            _ if at.space() != Space::Global => None,
            _ if at.offset < CONSTANT_ADDRESSES => Some(Backing::World),
            _ if self.program.survey.reads_pc && TABLE_ADDRESSES.contains(&at.offset) => {
                Some(Backing::World)
            }
            _ => (0..variables).find(holds).map(of_object),
        }
    }

    /// The memory that an object lies in, as a pointer's type names it.
    pub(super) fn space_of_object(&self, object: usize) -> AddressSpace {
        match self.program.variables.get(object) {
            None => AddressSpace::Private,
            Some(variable) if variable.extent.start >> 32 == 0 => AddressSpace::Local,
            Some(_) => AddressSpace::Global,
        }
    }

    pub(super) fn object_at(&self, at: Address) -> Option<usize> {
        let space = match at.space() {
            Space::Global => AddressSpace::Global,
            Space::Local { .. } => AddressSpace::Local,
            Space::Private { .. } => AddressSpace::Private,
        };
        let mut objects = self.state.objects.iter().enumerate();
        let holds = |&(object, extent): &(usize, &Range<u64>)| {
            extent.contains(&at.offset) && self.space_of_object(object) == space
        };
        objects.find(holds).map(|(object, _)| object)
    }

    pub(super) fn backing_of_object(&self, object: usize) -> Backing {
        let is_variable = object < self.program.variables.len();
        if is_variable { Backing::Variable(object) } else { Backing::Nothing }
    }

    /// LangRef, "getelementptr": `nusw` and `nuw` forbid wrapping, and `inbounds` leaving the
    /// object.
    #[inline(always)]
    pub(super) fn offset(
        &self,
        [&pointer, &index]: [&StateValue; 2],
        kind: Kind,
        index_width: u32,
        scale: u64,
        flags: Flags,
    ) -> StateValue {
        if !has_address(pointer) || !index.is_exact() {
            let may_be_poison = pointer.is_poison() || index.is_poison() || !flags.is_empty();
            return if may_be_poison { StateValue::POISON } else { StateValue::UNDEF };
        }
        let width = kind.bits().min(64);
        let (signed, scale) = (sign_extend(index.bits, index_width), i128::from(scale));
        let resized = signed.cast_unsigned() & mask(width);
        let distance = u128::from((resized as u64).wrapping_mul(scale as u64));
        let bits = pointer.bits.wrapping_add(distance) & mask(width);
        let ends_up_there = |index: i128| {
            let exact =
                index.checked_mul(scale).and_then(|by| by.checked_add(pointer.bits as i128));
            exact == Some(bits.cast_signed())
        };
        let is_signed_distance = || signed.checked_mul(scale) == Some(sign_extend(distance, width));
        let wraps = (flags.intersects(Flags::NUSW | Flags::INBOUNDS)
            && !(is_signed_distance() && ends_up_there(signed)))
            || (flags.contains(Flags::NUW) && !ends_up_there(resized.cast_signed()));
        // No object reaches across the edge of an aperture.
        let memory = |bits| kind.space().map(|space| resolve(bits, space, 0, 0).space());
        let strays = flags.contains(Flags::INBOUNDS)
            && bits != pointer.bits
            && !(self.is_in_bounds(pointer, kind)
                && self.is_in_bounds(StateValue { bits, ..pointer }, kind)
                && (bits >> 32 == pointer.bits >> 32 || memory(bits) == memory(pointer.bits)));
        if wraps || strays { StateValue::POISON } else { StateValue { bits, ..pointer } }
    }

    /// One past the end counts.
    #[inline(always)]
    fn is_in_bounds(&self, pointer: StateValue, kind: Kind) -> bool {
        let Some(space) = kind.space() else { return true };
        let extent = match pointer.provenance {
            Provenance::Object(object) => self.state.objects.get(object as usize).cloned(),
            Provenance::Window(window) => Some(self.request.windows.extent(window)),
            _ => return space != AddressSpace::Flat || pointer.bits != 0,
        };
        let offset = resolve(pointer.bits, space, 0, 0).offset;
        extent.is_some_and(|extent| (extent.start..=extent.end).contains(&offset))
    }

    pub(super) fn compare_pointers(
        predicate: IntPredicate,
        space: AddressSpace,
        [a, b]: [StateValue; 2],
    ) -> StateValue {
        let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
        // Only a flat null differs from every object: local and private memory start at zero.
        let is_apart = |pointer: StateValue| {
            matches!(
                pointer.provenance,
                Provenance::Object(_) | Provenance::Function | Provenance::Window(_)
            ) || (space.bits() == 64 && pointer == StateValue::exact(0))
        };
        let is_decided = has_address(a)
            && has_address(b)
            && ((a.is_exact() && b.is_exact())
                || a.provenance == b.provenance
                || (is_equality && is_apart(a) && is_apart(b)));
        match is_decided {
            true => StateValue::exact(compare(predicate, a.bits, b.bits, space.bits()).into()),
            false if a.is_poison() || b.is_poison() => StateValue::POISON,
            false => StateValue::UNDEF,
        }
    }

    /// AMDGPUUsage, "Address Spaces": null is all ones in local and private memory, and else zero.
    pub(super) fn cast_pointer(
        &mut self,
        value: StateValue,
        from: Kind,
        to: Kind,
        work_item: u32,
    ) -> StateValue {
        let (Some(source), Some(target)) = (from.space(), to.space()) else {
            let known = self.state.nondets.known(value, from.bits());
            return if value.is_poison() {
                value
            } else {
                self.state.nondets.of_known(known, to.bits())
            };
        };
        let (high, chip) = (value.bits & !mask(32), self.program.chip);
        let in_scratch = scratch_offset(value.bits as u64, work_item);
        let is_in_aperture = in_scratch.is_some()
            || [AddressSpace::Local, AddressSpace::Private].map(aperture).contains(&Some(high));
        let has_lanes = chip.has(Feature::GloballyAddressableScratch)
            && [source, target].contains(&AddressSpace::Private);
        let bits = match (aperture(source), aperture(target)) {
            _ if !has_address(value) => {
                return if value.is_poison() { value } else { StateValue::UNDEF };
            }
            (Some(_), None) if value.bits == mask(32) => 0,
            (Some(_), None) if has_lanes && target == AddressSpace::Flat => {
                scratch_address(work_item % OWN_LANE, value.bits as u32).into()
            }
            (None, Some(_)) if let Some(offset) = in_scratch.filter(|_| has_lanes) => offset.into(),
            (Some(base), None) if target == AddressSpace::Flat => base | value.bits,
            (None, Some(_)) if value.bits == 0 => mask(32),
            (None, Some(base)) if base == high => value.bits & mask(32),
            (None, None) if !is_in_aperture && value.bits <= mask(to.bits()) => value.bits,
            _ => return StateValue::UNDEF,
        };
        StateValue { bits, ..value }
    }

    pub(super) fn allocate(
        &mut self,
        count: StateValue,
        element_size: u64,
        align: u64,
        kind: Kind,
    ) -> Result<StateValue, Discard> {
        if !count.is_exact() {
            return Err(Discard::UndefinedUse);
        }
        let objects = &mut self.state.objects;
        let earlier = objects[self.program.variables.len()..].last();
        // The gap keeps one past the end from being the next object's start.
        let start =
            earlier.map_or(FIRST_OPAQUE_ADDRESS, |last| last.end + 1).next_multiple_of(align);
        let size = element_size.saturating_mul(count.bits as u64);
        if count.bits > MAX_DYNAMIC_COUNT || size > MAX_FRAME_OBJECT || (start + size) >> 31 != 0 {
            return Err(Discard::MemoryLimit);
        }
        objects.push(start..start + size);
        let is_flat = kind.space() == Some(AddressSpace::Flat);
        let base = aperture(AddressSpace::Private).filter(|_| is_flat).unwrap_or(0);
        let provenance = Provenance::Object(objects.len() as u32 - 1);
        let nondet = if self.is_sanitizing { Nondet::None } else { Nondet::OpaqueAddress };
        Ok(StateValue { provenance, ..StateValue::with_nondet(base | u128::from(start), nondet) })
    }

    pub(super) fn start_lifetime(&mut self, pointer: StateValue, item: WorkItem) -> StateValue {
        if let Provenance::Object(object) = pointer.provenance
            && object as usize >= self.program.variables.len()
            && let Some(extent) = self.state.objects.get(object as usize)
        {
            let space = Space::Private { work_item: item.work_item };
            self.state.operations += (extent.end - extent.start) / 4;
            self.state.heap.forget(Address::new(space, extent.start), extent.end - extent.start);
        }
        StateValue::UNDEF
    }
}
