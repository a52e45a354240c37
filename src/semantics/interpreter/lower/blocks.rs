//! Intrinsics that stand for many loads and stores: masked accesses, and blocks in buffers.

use super::calls::Intrinsic;
use super::memory::{MemoryOperand, space_of};
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::languages::ir::{Flags, Type};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::layout::{self, AddressSpace, Kind};
use crate::semantics::interpreter::program::{AddressForm, Primitive};

/// Of a block that is moved through a fat pointer, in bytes.
const MAX_BLOCK: u128 = 1 << 14;

impl Body<'_, '_> {
    /// `llvm.masked.load`, `store`, `gather` and `scatter`. Each element passes through private
    /// memory, by a copy that is empty if its bit of the mask is clear.
    pub fn masked_access(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        let count = call.arguments.len();
        // Before LLVM 22, the alignment is an argument after the pointer.
        let (is_load, at, mask, data) = match name {
            "masked.load" | "masked.gather" if count >= 3 => (true, 0, count - 2, count - 1),
            "masked.store" | "masked.scatter" if count >= 3 => (false, 1, count - 1, 0),
            _ => return Ok(None),
        };
        let element = call.arguments[data].ty.element();
        let (pointers, mask) =
            (self.operand(call.arguments[at])?, self.operand(call.arguments[mask])?);
        let (data, size) = (self.operand(call.arguments[data])?, layout::size(element));
        if layout::bits(element) != 8 * size || data.len() != mask.len() {
            return Err(Unmodelled::new(format!("a masked access to a `{element}`")));
        }
        let align =
            if count == 4 { Some(call.immediate(at + 1)?) } else { call.attributes[at].align() };
        let align = align.filter(|it| it.is_power_of_two()).unwrap_or(1);
        let pointers: Vec<_> = pointers.into_iter().map(|it| self.aligned(it, align)).collect();
        let draft = self.allocate(element, None, None, AddressSpace::Private)?;
        let place = MemoryOperand::new(AddressForm::Pointer(AddressSpace::Private), vec![draft], 1);
        let [size_if_set, zero] = [size, 0].map(|it| self.number(it.into(), Kind::Int(32)));
        let mut loaded = Vec::new();
        for (index, (is_set, value)) in mask.into_iter().zip(data).enumerate() {
            let pointer = match pointers[..] {
                [first] => {
                    let index = self.number(index as u128, Kind::Int(32));
                    self.offset(first, index, size, Flags::empty())
                }
                _ => *pointers.get(index).ok_or_else(malformed)?,
            };
            self.store_to(&place, element, &[value])?;
            let [to, from] = if is_load { [draft, pointer] } else { [pointer, draft] };
            let (spaces, size) =
                ([space_of(to)?, space_of(from)?], self.select(is_set, size_if_set, zero));
            self.perform(Primitive::CopyBytes { spaces, may_overlap: false }, &[to, from, size]);
            if is_load {
                loaded.extend(self.load_from(&place, element)?);
            }
        }
        Ok(Some(loaded))
    }

    /// `memcpy` and its kin through a fat pointer. A buffer checks the range of each word.
    pub fn move_through_buffer(&mut self, name: &str, call: &Intrinsic) -> Lowered<()> {
        let [to, from, size] = call.first()?;
        let size = self.single(size)?;
        let Some(size) = self.bits_of(size).filter(|&size| size <= MAX_BLOCK) else {
            return Err(Unmodelled::new(format!(
                "`llvm.{name}` of this size through a fat pointer"
            )));
        };
        let is_copy = !name.starts_with("memset");
        let align = |index: usize| call.attributes[index].align().unwrap_or(1);
        let has_words = size % 4 == 0 && align(0) >= 4 && (!is_copy || align(1) >= 4);
        let width = if has_words { 4 } else { 1 };
        let (count, unit) = (size as u64 / width, Type::Int(8 * width as u32));
        if count == 0 {
            return Ok(());
        }
        let (kind, block) = (Kind::of(&unit)?, Type::vector(count, unit));
        let values: Vec<ScalarRef> = if is_copy {
            let source = self.locate(from, &block, Some(align(1)))?;
            self.load_from(&source, &block)?
        } else {
            let byte = self.single(from)?;
            vec![self.joined(&vec![byte; width as usize], kind)?; count as usize]
        };
        let target = self.locate(to, &block, Some(align(0)))?;
        self.store_to(&target, &block, &values)
    }
}
