//! Loads and stores, through pointers and through buffer descriptors.

use std::ops::Range;

use super::Executor;
use super::pointers::{Backing, is_in_null_page};
use super::primitives::WorkItem;
use crate::semantics::buffer::Resource;
use crate::semantics::interpreter::discard::{Discard, OutOfBounds};
use crate::semantics::interpreter::heap::{Span, WaveAccess};
use crate::semantics::interpreter::layout::{AddressSpace, Kind};
use crate::semantics::interpreter::program::{
    AccessMode, AddressForm, Initial, Op, Primitive, Variable,
};
use crate::semantics::interpreter::races::{Accessor, Atomicity, Direction};
use crate::semantics::interpreter::survey::InputRole;
use crate::semantics::interpreter::value::{
    KnownBits, NondetTables, Provenance, StateValue, TaggedBits,
};
use crate::semantics::memory::Address;
use crate::support::bits::{mask, ones};

/// The most that one `memcpy` or `memset` moves.
const MAX_BLOCK: u128 = 1 << 14;

/// Triton switches a lane off by such an offset. It is too far from 2³² to wrap when llc moves a
/// constant into the instruction.
const MASKING_OFFSETS: Range<u64> = 1 << 31..(1 << 32) - (1 << 24);

/// A scalar's place in memory, and who wants it.
#[derive(Clone, Copy)]
pub(super) struct ResolvedAccess {
    pub address: Address,
    /// Of the pointer.
    pub provenance: Provenance,
    pub accessor: Accessor,
    is_volatile: bool,
}

impl ResolvedAccess {
    /// Its bounds have been checked, so it needs no provenance.
    #[inline(always)]
    pub fn of_lane(access: &WaveAccess, lane: usize) -> Self {
        Self {
            address: access.address(lane),
            provenance: Provenance::None,
            accessor: access.accessor(lane),
            is_volatile: false,
        }
    }
}

#[cold]
fn out_of_bounds(address: Address, size: u64, by: Accessor, direction: Direction) -> Discard {
    OutOfBounds { address, size, access: by.event(direction) }.into()
}

impl WorkItem {
    #[inline(always)]
    pub fn accessor(self, op: &Op, atomicity: Atomicity) -> Accessor {
        Accessor { work_item: self.work_item, atomicity, line: self.line_of(op.line) }
    }
}

/// Of a load or a store.
pub(super) fn kind_and_direction(op: &Op) -> (Kind, Direction) {
    match op.primitive {
        Primitive::Store(_, stored) => (stored, Direction::Write),
        _ => (op.kind, Direction::Read),
    }
}

/// The failure of a load or a store whose address is of no use.
#[cold]
fn stray(address: Address, access: AccessMode, op: &Op, item: WorkItem) -> Discard {
    let (kind, direction) = kind_and_direction(op);
    out_of_bounds(address, kind.bytes() as u64, item.accessor(op, access.atomicity), direction)
}

impl Variable {
    fn initial_value(
        &self,
        address: Address,
        kind: Kind,
        nondets: &mut NondetTables,
    ) -> Option<StateValue> {
        let bytes = match &self.initial {
            Initial::Input => return None,
            Initial::Undef => return Some(StateValue::UNDEF),
            Initial::Bytes(bytes) => bytes,
        };
        let start = (address.offset - self.extent.start) as usize;
        let known =
            (start..start + kind.bytes()).rev().fold(KnownBits::new(0, 0), |high, index| {
                let KnownBits { bits, unknown } = high.map(|bits| bits << 8);
                match bytes.get(index).copied().unwrap_or(Some(0)) {
                    Some(byte) => KnownBits::new(bits | u128::from(byte), unknown),
                    None => KnownBits::new(bits, unknown | 0xff),
                }
            });
        Some(nondets.of_known(known, kind.bits()))
    }
}

impl Executor<'_> {
    /// `None` if a buffer's range check drops the access.
    #[inline(always)]
    pub(super) fn target(
        &mut self,
        access: AccessMode,
        operands: &[StateValue],
        op: &Op,
        item: WorkItem,
    ) -> Result<Option<ResolvedAccess>, Discard> {
        let AccessMode { addressing, offset, align, atomicity, is_volatile, .. } = access;
        let (address, provenance) = match addressing {
            AddressForm::Pointer(space) => {
                let start = self.address(operands[0], space, item)?;
                if is_in_null_page(operands[0], space) {
                    return Err(stray(start.plus(offset), access, op, item));
                }
                if start.offset.trailing_zeros() < align.trailing_zeros() {
                    return Err(Discard::Misaligned);
                }
                (Some(start.plus(offset)), operands[0].provenance)
            }
            _ => (self.buffer_address(access, operands, op, item)?, Provenance::None),
        };
        let accessor = item.accessor(op, atomicity);
        Ok(address.map(|address| ResolvedAccess { address, provenance, accessor, is_volatile }))
    }

    fn buffer_address(
        &mut self,
        access: AccessMode,
        operands: &[StateValue],
        op: &Op,
        item: WorkItem,
    ) -> Result<Option<Address>, Discard> {
        let count = if access.addressing == AddressForm::ScalarBuffer { 2 } else { 4 };
        operands[..count].iter().try_for_each(|&operand| self.taint_control(item, operand))?;
        let (kind, _) = kind_and_direction(op);
        let (resource, chip, size) = (Resource(operands[0].bits), self.program.chip, kind.bytes());
        let word = |n: usize| operands[n].bits as u32;
        // llc moves constants among the offsets, which is only the same while their sum is small.
        let moved = |offset: u32| {
            let sum = u64::from(offset) + access.offset;
            let failure = || stray(Address::global(resource.base() + sum), access, op, item);
            if sum >> 31 == 0 { Ok(sum as u32) } else { Err(failure()) }
        };
        let address = match access.addressing {
            AddressForm::Buffer { is_formatted: true, .. } if !resource.has_plain_format(chip) => {
                return Err(Discard::Descriptor);
            }
            AddressForm::Buffer { is_indexed, .. } => {
                moved(word(3))?;
                let is_dropped =
                    |offset| resource.address(chip, None, offset, 0, size as u32) == Ok(None);
                let far = u64::from(word(2)) + access.offset;
                if !is_indexed && MASKING_OFFSETS.contains(&far) && is_dropped(far as u32) {
                    return Ok(None);
                }
                let (index, offset) = (is_indexed.then(|| word(1)), moved(word(2))?);
                let address = resource.address(chip, index, offset, word(3), size as u32);
                address.map_err(|_| Discard::Descriptor)?
            }
            _ => resource.scalar_address(chip, moved(word(1))?, size as u32),
        };
        let offsets = if count == 2 { word(1) } else { word(2).wrapping_add(word(3)) };
        let is_aligned = |number: u64| number.is_multiple_of(access.align);
        match address {
            _ if !is_aligned(offsets.into()) => Err(Discard::Misaligned),
            Some(address) if !is_aligned(address.wrapping_sub(access.offset)) => {
                Err(Discard::Misaligned)
            }
            _ => Ok(address.map(Address::global)),
        }
    }

    #[inline(always)]
    fn read(
        &mut self,
        target: ResolvedAccess,
        kind: Kind,
        site: Option<u32>,
    ) -> Result<StateValue, Discard> {
        let (ResolvedAccess { address, provenance, accessor, .. }, size) =
            (target, kind.bytes() as u64);
        let Some(backing) = self.backing(provenance, address, size) else {
            return Err(out_of_bounds(address, size, accessor, Direction::Read));
        };
        self.read_from(backing, target, kind, site)
    }

    #[inline(always)]
    pub(super) fn read_from(
        &mut self,
        backing: Backing,
        target: ResolvedAccess,
        kind: Kind,
        site: Option<u32>,
    ) -> Result<StateValue, Discard> {
        let ResolvedAccess { address, accessor, .. } = target;
        let span = self.state.heap.span(address, kind)?;
        if self.state.heap.has_gaps() {
            let role = site.map_or(InputRole::Number, |site| self.program.role(site));
            self.fill_gaps(span, backing, role, accessor.work_item);
        }
        let state = &mut *self.state;
        state.heap.load(span, accessor, &mut state.nondets, &mut state.choices)
    }

    /// Finds out what nobody has read or written yet.
    #[inline(never)]
    fn fill_gaps(&mut self, span: Span, backing: Backing, role: InputRole, work_item: u32) {
        if self.state.heap.is_blank() {
            let value = self.initial(span, backing, role, work_item);
            return self.state.heap.fill(span, value);
        }
        for address in self.state.heap.gaps(span) {
            let byte = self.initial(Span { address, kind: Kind::Int(8) }, backing, role, work_item);
            self.state.heap.fill_gap(span, address, byte);
        }
    }

    #[inline(always)]
    fn initial(
        &mut self,
        span: Span,
        backing: Backing,
        role: InputRole,
        work_item: u32,
    ) -> StateValue {
        let (Span { address, kind }, nondets) = (span, &mut self.state.nondets);
        self.state.has_read_unset |= match backing {
            Backing::Variable(n) => matches!(self.program.variables[n].initial, Initial::Undef),
            _ => backing == Backing::Nothing,
        };
        let own = match backing {
            Backing::Nothing => Some(StateValue::UNDEF),
            Backing::World | Backing::Dispatch => None,
            Backing::Variable(n) => self.program.variables[n].initial_value(address, kind, nondets),
        };
        if let Some(value) = own {
            return value;
        }
        let given = self.world.content(address, kind, role, work_item);
        if self.is_sanitizing
            && let unset @ 1.. = self.world.unset_bytes(address)
        {
            let bytes = ones(unset).take_while(|&byte| byte < kind.bytes());
            let unknown = bytes.fold(0, |unknown, byte| unknown | 0xff << (8 * byte));
            if unknown != 0 {
                return nondets.of_known(KnownBits::new(given.bits, unknown), kind.bits());
            }
        }
        // Only an argument is taken for a size.
        let input = given.input.filter(|_| self.request.records_probes);
        self.admit(TaggedBits { input, ..given }, kind)
    }

    #[inline(always)]
    fn write(
        &mut self,
        target: ResolvedAccess,
        kind: Kind,
        value: StateValue,
    ) -> Result<(), Discard> {
        let backing = self.backing(target.provenance, target.address, kind.bytes() as u64);
        self.write_to(backing, target, kind, value)
    }

    #[inline(always)]
    pub(super) fn write_to(
        &mut self,
        backing: Option<Backing>,
        target: ResolvedAccess,
        kind: Kind,
        value: StateValue,
    ) -> Result<(), Discard> {
        let (ResolvedAccess { address, accessor, .. }, size) = (target, kind.bytes() as u64);
        let is_writable = match backing {
            None | Some(Backing::Dispatch) => false,
            Some(Backing::Variable(index)) => !self.program.variables[index].declared.is_constant,
            Some(Backing::Nothing | Backing::World) => true,
        };
        if !is_writable {
            return Err(out_of_bounds(address, size, accessor, Direction::Write));
        }
        let span = self.state.heap.span(address, kind)?;
        self.state.heap.store(span, value, accessor, target.is_volatile)
    }

    #[inline(always)]
    pub(super) fn load(
        &mut self,
        access: AccessMode,
        operands: &[StateValue],
        op: &Op,
        item: WorkItem,
    ) -> Result<StateValue, Discard> {
        match self.target(access, operands, op, item)? {
            Some(target) => self.read(target, op.kind, Some(op.site)),
            // llc merges a wave's atomics, and hands each lane its share even of a dropped one.
            None if access.atomicity != Atomicity::Plain => Ok(StateValue::UNDEF),
            None => Ok(StateValue::exact(0)),
        }
    }

    #[inline(always)]
    pub(super) fn store(
        &mut self,
        access: AccessMode,
        operands: &[StateValue],
        value: &StateValue,
        kind: Kind,
        op: &Op,
        item: WorkItem,
    ) -> Result<StateValue, Discard> {
        match self.target(access, operands, op, item)? {
            Some(target) => self.write(target, kind, *value)?,
            None if let Some(target) = self.null_target(access, operands, op, item) => {
                self.write_to(Some(Backing::World), target, kind, *value)?;
            }
            None => drop(self.state.dropped_stores.insert(op.line)),
        }
        Ok(StateValue::UNDEF)
    }

    /// Where a store through a descriptor of zeros is kept, if it is one and they are.
    #[cold]
    fn null_target(
        &self,
        access: AccessMode,
        operands: &[StateValue],
        op: &Op,
        item: WorkItem,
    ) -> Option<ResolvedAccess> {
        let [descriptor, index, offset, scalar_offset] = operands.first_chunk()?.map(|it| it.bits);
        let offset = (offset + scalar_offset + u128::from(access.offset)) as u32;
        let is_kept =
            self.request.windows.keeps_null_stores && access.atomicity == Atomicity::Plain;
        let address = Resource(descriptor).null_store(item.work_item, index as u32, offset);
        Some(ResolvedAccess {
            address: Address::global(address.filter(|_| is_kept)?),
            provenance: Provenance::None,
            accessor: item.accessor(op, Atomicity::Plain),
            is_volatile: false,
        })
    }

    /// The made-up result of an effect is an input, as what a load finds is.
    #[inline(never)]
    pub(super) fn answer(
        &mut self,
        at: u64,
        op: &Op,
        item: WorkItem,
    ) -> Result<StateValue, Discard> {
        let target = ResolvedAccess {
            address: Address::global(at),
            provenance: Provenance::None,
            accessor: item.accessor(op, Atomicity::Plain),
            is_volatile: false,
        };
        self.read_from(Backing::World, target, op.kind, Some(op.site))
    }

    /// `None` for an empty block, whose pointers may be anything.
    fn block(
        &mut self,
        pointer: StateValue,
        space: AddressSpace,
        size: StateValue,
        direction: Direction,
        op: &Op,
        item: WorkItem,
    ) -> Result<Option<ResolvedAccess>, Discard> {
        self.taint_control(item, size)?;
        if size.bits >> self.state.heap.room > MAX_BLOCK {
            return Err(Discard::StepLimit);
        }
        self.state.operations += size.bits as u64;
        self.state.issued += size.bits as u64;
        if size.bits == 0 {
            return Ok(None);
        }
        let (address, provenance) = (self.address(pointer, space, item)?, pointer.provenance);
        let accessor = item.accessor(op, Atomicity::Plain);
        if is_in_null_page(pointer, space) {
            return Err(out_of_bounds(address, 1, accessor, direction));
        }
        Ok(Some(ResolvedAccess { address, provenance, accessor, is_volatile: false }))
    }

    /// Copies whole scalars where it finds them, so that they stay what they are.
    pub(super) fn copy_bytes(
        &mut self,
        (spaces, may_overlap): ([AddressSpace; 2], bool),
        operands: &[StateValue],
        op: &Op,
        item: WorkItem,
    ) -> Result<StateValue, Discard> {
        let to = self.block(operands[0], spaces[0], operands[2], Direction::Write, op, item)?;
        let from = self.block(operands[1], spaces[1], operands[2], Direction::Read, op, item)?;
        let (Some(to), Some(from)) = (to, from) else { return Ok(StateValue::UNDEF) };
        let distance = to.address.offset.abs_diff(from.address.offset);
        let overlaps = to.address.space() == from.address.space()
            && (1..operands[2].bits).contains(&distance.into());
        if overlaps && !may_overlap {
            return Err(Discard::Aliasing);
        }
        let at = |target: ResolvedAccess, offset| ResolvedAccess {
            address: target.address.plus(offset),
            ..target
        };
        let (size, mut offset, mut pieces) = (operands[2].bits as u64, 0, Vec::new());
        while offset < size {
            let source = at(from, offset);
            let heap = &self.state.heap;
            let word = || heap.is_untouched(source.address, 4).then_some(Kind::Int(32));
            let whole = heap.whole_at(source.address).map(|content| content.kind).or_else(word);
            let fits =
                |kind: &Kind| kind.bits().is_multiple_of(8) && offset + kind.bytes() as u64 <= size;
            let kind = whole.filter(fits).unwrap_or(Kind::Int(8));
            pieces.push((offset, kind, self.read(source, kind, None)?));
            offset += kind.bytes() as u64;
        }
        for (offset, kind, value) in pieces {
            if self.is_sanitizing && !value.is_exact() {
                self.check_copy([at(to, offset), at(from, offset)], offset == 0, value);
            }
            self.write(at(to, offset), kind, value)?;
        }
        Ok(StateValue::UNDEF)
    }

    pub(super) fn set_bytes(
        &mut self,
        space: AddressSpace,
        operands: &[StateValue],
        op: &Op,
        item: WorkItem,
    ) -> Result<StateValue, Discard> {
        let byte = StateValue { bits: operands[1].bits & mask(8), ..operands[1] };
        if let Some(to) = self.block(operands[0], space, operands[2], Direction::Write, op, item)? {
            for offset in 0..operands[2].bits as u64 {
                self.write(
                    ResolvedAccess { address: to.address.plus(offset), ..to },
                    Kind::Int(8),
                    byte,
                )?;
            }
        }
        Ok(StateValue::UNDEF)
    }
}
