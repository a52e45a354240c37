//! Addresses, loads and stores.

use std::sync::Arc;

use super::instructions::elementwise;
use super::{Body, Lowered, ScalarRef, malformed};
use crate::isa::Feature;
use crate::isa::memory_model::{AccessKind, CachePolicy};
use crate::languages::ir::{self, Convention, Flags, MemoryAccess, Operand, Type};
use crate::semantics::Unmodelled;
use crate::semantics::history::Access;
use crate::semantics::interpreter::DeclaredObject;
use crate::semantics::interpreter::integer::{IntOp, OverflowingOp, Sign};
use crate::semantics::interpreter::layout::{self, AddressSpace, FAT_POINTER, Kind, parts};
use crate::semantics::interpreter::program::{AccessMode, AddressForm, Primitive};
use crate::semantics::interpreter::races::Atomicity;
use crate::semantics::interpreter::survey::InputRole;
use crate::support::bits::sign_extend;

const CONSTANT_POINTERS: [Type; 2] = [Type::Pointer(4), Type::Pointer(6)];

/// Where an access goes: through a pointer, or through a buffer descriptor.
pub(super) struct MemoryOperand {
    pub operands: Vec<ScalarRef>,
    pub access: AccessMode,
    /// What the memory model has to know of it. Its kind and its size are filled in last.
    pub model: Access,
    /// The cache policy of a buffer intrinsic.
    pub policy: u64,
}

impl MemoryOperand {
    pub fn new(addressing: AddressForm, operands: Vec<ScalarRef>, align: u64) -> Self {
        let access = AccessMode {
            addressing,
            offset: 0,
            align,
            atomicity: Atomicity::Plain,
            is_volatile: false,
            instruction: None,
        };
        let is_invariant = addressing == AddressForm::ScalarBuffer;
        Self {
            operands,
            access,
            model: Access { is_invariant, ..Access::plain(AccessKind::Load, 0) },
            policy: 0,
        }
    }

    fn at(&self, offset: u64, instruction: Option<u32>) -> AccessMode {
        AccessMode { offset: self.access.offset + offset, instruction, ..self.access }
    }
}

/// Some of a value's scalars, and the pieces of memory that hold them.
struct ScalarRun {
    scalars: Vec<Kind>,
    /// Each with its offset in bytes.
    pieces: Vec<(Kind, u64)>,
}

/// Splits a type into what is loaded or stored at once. A buffer checks the range of each word.
fn runs(ty: &Type, offset: u64, by_words: bool, into: &mut Vec<ScalarRun>) -> Lowered<()> {
    let parts = parts(ty)?;
    let scalars: Vec<_> = parts.iter().map(|part| part.kind).collect();
    let (bits, element_bits) = (layout::bits(ty), layout::bits(ty.element()));
    let pieces = match ty {
        Type::Array(..) | Type::Struct { .. } => {
            return layout::members(ty).try_for_each(|(member, within)| {
                runs(member, offset + within / 8, by_words, into)
            });
        }
        _ if by_words && element_bits != 32 && bits > element_bits.min(32) && bits % 8 == 0 => {
            let word = |start: u64| (Kind::Int((bits - start).min(32) as u32), offset + start / 8);
            (0..bits).step_by(32).map(word).collect()
        }
        Type::Vector(..) if element_bits % 8 != 0 => {
            let packed = Type::Int(u32::try_from(bits).unwrap_or(u32::MAX));
            vec![(Kind::of(&packed)?, offset)]
        }
        _ => parts.iter().map(|part| (part.kind, offset + part.offset / 8)).collect(),
    };
    into.push(ScalarRun { scalars, pieces });
    Ok(())
}

fn runs_at(ty: &Type, location: &MemoryOperand) -> Lowered<Vec<ScalarRun>> {
    let (mut all, by_words) =
        (Vec::new(), !matches!(location.access.addressing, AddressForm::Pointer(_)));
    runs(ty, 0, by_words, &mut all)?;
    Ok(all)
}

impl Body<'_, '_> {
    pub fn locate(
        &mut self,
        pointer: &Operand,
        ty: &Type,
        align: Option<u64>,
    ) -> Lowered<MemoryOperand> {
        let align = align.unwrap_or_else(|| layout::align(ty)).max(1);
        self.claim_alignment(align);
        match self.operand(pointer)?[..] {
            [resource, offset] if pointer.ty == FAT_POINTER => {
                self.mark(offset, InputRole::BufferOffset);
                let zero = self.number(0, offset.kind);
                let addressing = AddressForm::Buffer { is_indexed: false, is_formatted: false };
                let operands = vec![self.descriptor(&[resource])?, zero, offset, zero];
                Ok(MemoryOperand::new(addressing, operands, align.max(layout::size(ty).min(4))))
            }
            [single] => {
                Ok(MemoryOperand::new(AddressForm::Pointer(space_of(single)?), vec![single], align))
            }
            _ => Err(malformed()),
        }
    }

    /// For an instruction, as against an intrinsic.
    pub fn locate_access(&mut self, access: &MemoryAccess, ty: &Type) -> Lowered<MemoryOperand> {
        let mut location = self.locate(&access.pointer, ty, access.align)?;
        location.access.is_volatile = access.is_volatile && access.atomic.is_none();
        location.model.is_volatile = access.is_volatile;
        location.model.is_invariant = CONSTANT_POINTERS.contains(&access.pointer.ty);
        if let Some(atomic) = &access.atomic {
            location.access.atomicity = Atomicity::Atomic;
            location.model.order =
                self.memory_order(atomic)?.filter(|_| !location.model.is_invariant);
            let survey = self.builder.survey();
            (survey.is_cooperative, survey.orders_memory) = (true, true);
        }
        Ok(location)
    }

    /// An update is listed with its load.
    fn begin_access(
        &mut self,
        location: &MemoryOperand,
        kind: AccessKind,
        ty: &Type,
    ) -> Option<u32> {
        self.builder.survey().touches_memory = true;
        let kind = match (location.model.kind, kind) {
            (AccessKind::Update, AccessKind::Store) => return None,
            (AccessKind::Update, _) => AccessKind::Update,
            _ => kind,
        };
        let bytes = match ty {
            Type::Array(..) | Type::Struct { .. } => layout::size(ty),
            _ => layout::bits(ty).div_ceil(8),
        };
        let policy = CachePolicy::of_immediate(self.builder.setting.chip, kind, location.policy);
        Some(self.list_access(Access { kind, size: bytes as u32, policy, ..location.model }))
    }

    pub fn load(&mut self, ty: &Type, access: &MemoryAccess) -> Lowered<Vec<ScalarRef>> {
        let location = self.locate_access(access, ty)?;
        self.load_from(&location, ty)
    }

    pub fn store(&mut self, value: &Operand, access: &MemoryAccess) -> Lowered<()> {
        let (location, scalars) = (self.locate_access(access, &value.ty)?, self.operand(value)?);
        self.store_to(&location, &value.ty, &scalars)
    }

    pub fn load_from(&mut self, location: &MemoryOperand, ty: &Type) -> Lowered<Vec<ScalarRef>> {
        let mut first = self.begin_access(location, AccessKind::Load, ty);
        let mut loaded = Vec::new();
        for ScalarRun { scalars, pieces } in runs_at(ty, location)? {
            let load = |&(kind, offset)| {
                self.emit(
                    Primitive::Load(location.at(offset, first.take())),
                    &location.operands,
                    kind,
                )
            };
            let pieces: Vec<_> = pieces.iter().map(load).collect();
            loaded.extend(self.reinterpret(&pieces, scalars)?);
        }
        Ok(loaded)
    }

    pub fn store_to(
        &mut self,
        location: &MemoryOperand,
        ty: &Type,
        mut value: &[ScalarRef],
    ) -> Lowered<()> {
        self.note_outputs(value);
        let mut first = self.begin_access(location, AccessKind::Store, ty);
        for ScalarRun { scalars, pieces } in runs_at(ty, location)? {
            let own = value.split_off(..scalars.len()).ok_or_else(malformed)?;
            let stored = self.reinterpret(own, pieces.iter().map(|&(kind, _)| kind))?;
            for (piece, (kind, offset)) in stored.into_iter().zip(pieces) {
                let operands = [&location.operands[..], &[piece]].concat();
                self.perform(Primitive::Store(location.at(offset, first.take()), kind), &operands);
            }
        }
        Ok(())
    }

    pub fn allocate(
        &mut self,
        ty: &Type,
        count: Option<&Operand>,
        align: Option<u64>,
        space: AddressSpace,
    ) -> Lowered<ScalarRef> {
        if !matches!(space, AddressSpace::Private | AddressSpace::Flat) {
            return Err(Unmodelled::new("an `alloca` outside private memory"));
        }
        let count = match count {
            Some(count) => self.single(count)?,
            None => self.number(1, Kind::Int(32)),
        };
        self.prefer_below(count, 64);
        // llc gives an object at least the alignment of its type, and tests rely on that.
        let align = align.unwrap_or(1).max(layout::align(ty));
        let primitive = Primitive::Allocate { element_size: layout::size(ty), align };
        Ok(self.emit(primitive, &[count], Kind::Pointer(space)))
    }

    pub fn declare_last_alloca(&mut self, name: &str, ty: &Type) {
        let program = &mut self.builder.program;
        if program.sanitized().is_some() {
            let declared = Arc::new(DeclaredObject {
                name: name.to_owned(),
                ty: ty.clone(),
                is_constant: false,
            });
            program.declarations.insert(program.survey.operations as u32, declared);
        }
    }

    /// LangRef, "getelementptr": one addition for each index.
    pub fn element_pointer(
        &mut self,
        source: &Type,
        base: &Operand,
        indices: &[Operand],
        flags: Flags,
    ) -> Lowered<Vec<ScalarRef>> {
        if let Some(displaced) = self.displaced_argument(source, base, indices, flags)? {
            return Ok(vec![displaced]);
        }
        let (mut pointers, mut outer) = (self.operand(base)?, None);
        let producer = pointers.first().and_then(|it| self.producer(it.slot));
        let is_on_stack =
            producer.is_some_and(|it| matches!(it.primitive, Primitive::Allocate { .. }));
        for index in indices {
            let mut numbers = self.operand(index)?;
            if let (Some(&Type::Array(length, _)), &[number], true) =
                (outer, &numbers[..], is_on_stack)
            {
                self.prefer_below(number, length);
            }
            let (ty, scale) = match outer {
                None => (source, layout::size(source)),
                Some(ty @ &Type::Struct { .. }) => {
                    let number = numbers.first().and_then(|&number| self.bits_of(number));
                    let member = number.and_then(|number| layout::members(ty).nth(number as usize));
                    let (member, bits) = member.ok_or_else(malformed)?;
                    numbers.fill(self.number((bits / 8).into(), Kind::Int(64)));
                    (member, 1)
                }
                Some(ty) => {
                    let element = ty.member(0).ok_or_else(malformed)?;
                    (element, layout::size(element))
                }
            };
            outer = Some(ty);
            pointers = match (&base.ty, &pointers[..], &numbers[..]) {
                (&FAT_POINTER, &[resource, offset], &[number]) => {
                    vec![resource, self.buffer_offset(offset, number, scale)]
                }
                (ty, ..) if *ty.element() == FAT_POINTER => {
                    return Err(Unmodelled::new("a vector of fat pointers"));
                }
                _ => elementwise(&[pointers, numbers])
                    .map(|row| self.offset(row[0], row[1], scale, flags))
                    .collect(),
            };
        }
        Ok(pointers)
    }

    /// An argument whose only use adds more than its window has room for. The argument then has to
    /// lie outside, so the sum is taken as an integer's, which may reach any window.
    fn displaced_argument(
        &mut self,
        source: &Type,
        base: &Operand,
        indices: &[Operand],
        flags: Flags,
    ) -> Lowered<Option<ScalarRef>> {
        let (ir::Value::Local(name), [Operand { value: ir::Value::Int(index), ty }]) =
            (&base.value, indices)
        else {
            return Ok(None);
        };
        let index = sign_extend(index.cast_unsigned(), layout::bits(ty).clamp(1, 64) as u32) as i64;
        let by = index.wrapping_mul(layout::size(source).cast_signed());
        // llc may take a global argument for a real address, and a kernel's local one too.
        let is_far = match base.ty {
            Type::Pointer(0 | 1 | 4) => match by.unsigned_abs() {
                ..0x2_0000_0000 => false,
                0x2_0000_0000..=0x8_0000_0000 => true,
                _ => flags.is_empty() && !self.builder.setting.chip.has(Feature::Addr64),
            },
            Type::Pointer(3) => {
                (1 << 15..1 << 24).contains(&by.unsigned_abs())
                    && flags.is_empty()
                    && self.function.convention != Convention::Kernel
            }
            _ => false,
        };
        let function = self.function;
        let operands = || function.instructions().flat_map(|it| it.operation.operands());
        if !(is_far && self.is_entry() && self.builder.setting.host.is_none())
            || function
                .parameters
                .iter()
                .all(|it| it.name != *name || it.attributes.align().is_some())
            || operands().filter(|&it| *it == base.value).count() > 1
        {
            return Ok(None);
        }
        let pointer = self.single(base)?;
        self.mark(pointer, InputRole::Displaced { by });
        let bits = Kind::Int(pointer.kind.bits());
        let start = self.emit(Primitive::CastPointer { from: pointer.kind }, &[pointer], bits);
        let sum = self.with_number(IntOp::Wrapping(OverflowingOp::Add), start, by as u128);
        Ok(Some(self.emit(Primitive::CastPointer { from: bits }, &[sum], pointer.kind)))
    }

    pub fn offset(
        &mut self,
        pointer: ScalarRef,
        index: ScalarRef,
        scale: u64,
        flags: Flags,
    ) -> ScalarRef {
        if self.bits_of(index) == Some(0) {
            return pointer;
        }
        self.builder.survey().computes_addresses |= self.bits_of(index).is_none();
        // The sanitizer needs the address of a stray access, and a stray pointer alone is harmless.
        let flags = if self.builder.program.sanitized().is_some() { Flags::empty() } else { flags };
        let primitive = Primitive::Offset { index_width: index.kind.bits(), scale, flags };
        self.emit(primitive, &[pointer, index], pointer.kind)
    }

    fn buffer_offset(&mut self, offset: ScalarRef, index: ScalarRef, scale: u64) -> ScalarRef {
        self.builder.survey().computes_addresses |= self.bits_of(index).is_none();
        let index = self.resize(index, Sign::Signed, offset.kind);
        let distance = self.with_number(IntOp::Wrapping(OverflowingOp::Mul), index, scale.into());
        self.integer(IntOp::Wrapping(OverflowingOp::Add), &[offset, distance])
    }

    /// Gives a callee a copy of its own of what a `byval` argument points to.
    pub fn copy_for_callee(
        &mut self,
        pointer: ScalarRef,
        ty: &Type,
        align: Option<u64>,
    ) -> Lowered<ScalarRef> {
        let space = space_of(pointer)?;
        let copy = self.allocate(ty, None, align, space)?;
        let size = self.value(&Type::Int(64), &ir::Value::Int(layout::size(ty).into()))?;
        self.perform(
            Primitive::CopyBytes { spaces: [space; 2], may_overlap: false },
            &[copy, pointer, size[0]],
        );
        Ok(copy)
    }
}

pub(super) fn space_of(pointer: ScalarRef) -> Lowered<AddressSpace> {
    pointer.kind.space().filter(|&space| space != AddressSpace::Resource).ok_or_else(malformed)
}
