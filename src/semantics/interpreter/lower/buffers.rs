//! The intrinsics that go through a buffer descriptor. AMDGPUUsage, "Buffer Resource".

use super::atomics::AtomicDenormals;
use super::calls::Intrinsic;
use super::memory::MemoryOperand;
use super::{Body, IntrinsicResults, Lowered, ScalarRef, malformed};
use crate::isa::Feature;
use crate::languages::ir::{AtomicOp, Flags, Operand, Type, Value};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::integer::Sign;
use crate::semantics::interpreter::layout::{self, AddressSpace, FAT_POINTER, Kind};
use crate::semantics::interpreter::program::{AddressForm, AsyncStep, Primitive};
use crate::semantics::interpreter::survey::InputRole;

const RESOURCE: Kind = Kind::Pointer(AddressSpace::Resource);
/// Of an intrinsic's cache policy.
const VOLATILE_BIT: u32 = 31;

fn atomic_op(name: &str) -> Option<AtomicOp> {
    Some(match name {
        "swap" => AtomicOp::Xchg,
        "smin" => AtomicOp::Min,
        "smax" => AtomicOp::Max,
        "inc" => AtomicOp::UincWrap,
        "dec" => AtomicOp::UdecWrap,
        "cond.sub.u32" => AtomicOp::UsubCond,
        "sub.clamp.u32" => AtomicOp::UsubSat,
        other => other.parse().ok()?,
    })
}

impl Body<'_, '_> {
    /// From a `ptr addrspace(8)` or a `<4 x i32>`.
    pub fn descriptor(&mut self, scalars: &[ScalarRef]) -> Lowered<ScalarRef> {
        let descriptor = self.joined(scalars, RESOURCE)?;
        self.builder.survey().computes_addresses = true;
        self.mark(descriptor, InputRole::Descriptor { offset: 0 });
        Ok(descriptor)
    }

    pub fn buffer_intrinsic(
        &mut self,
        name: &str,
        call: &Intrinsic,
    ) -> Lowered<Option<Vec<ScalarRef>>> {
        let (arguments, result) = (&call.arguments[..], call.result);
        match (name, arguments) {
            ("make.buffer.rsrc", _) => return self.make_descriptor(call).map(Some),
            ("s.buffer.load", [descriptor, offset, ..]) => {
                let descriptor = self.descriptor_of(descriptor)?;
                let operands = vec![self.uniform(descriptor), self.buffer_number(offset)?];
                let location =
                    MemoryOperand::new(AddressForm::ScalarBuffer, operands, alignment(result));
                return self.load_from(&location, result).map(Some);
            }
            _ => {}
        }
        let Some((family, operation)) = name.split_once(".buffer.") else { return Ok(None) };
        let is_indexed = match family.trim_end_matches(".atomic").trim_end_matches(".ptr") {
            "raw" => false,
            "struct" => true,
            _ => return Ok(None),
        };
        self.builder.survey().indexes_buffers |= is_indexed;
        if let "load.lds" | "load.async.lds" = operation {
            let is_async = operation != "load.lds";
            return self.buffer_to_local(call, is_indexed, is_async).map(|()| Some(Vec::new()));
        }
        let is_formatted = operation.ends_with(".format");
        let addressing = AddressForm::Buffer { is_indexed, is_formatted };
        let atomic = operation.strip_prefix("atomic.").and_then(atomic_op);
        Ok(Some(match (operation, arguments, atomic) {
            ("load" | "load.format", _, _) => {
                let location = self.locate_in_buffer(addressing, arguments, result)?;
                self.load_from(&location, result)?
            }
            ("store" | "store.format", [value, rest @ ..], _) => {
                let location = self.locate_in_buffer(addressing, rest, &value.ty)?;
                let (scalars, is_null) = (self.operand(value)?, rest[0].value == Value::Zero);
                self.builder.survey().effect_usage.has_null_stores |= is_null;
                self.store_to(&location, &value.ty, &scalars).map(|()| Vec::new())?
            }
            ("atomic.cmpswap", [new, expected, rest @ ..], _) => {
                let location = self.locate_in_buffer(addressing, rest, &new.ty)?;
                self.exchange_if_equal(location, expected, new)?[..1].to_vec()
            }
            (_, [value, rest @ ..], Some(op)) => {
                let location = self.locate_in_buffer(addressing, rest, &value.ty)?;
                self.update(location, op, value, AtomicDenormals::Unspecified)?
            }
            _ => return Ok(None),
        }))
    }

    fn buffer_to_local(
        &mut self,
        call: &Intrinsic,
        is_indexed: bool,
        is_async: bool,
    ) -> Lowered<()> {
        let [descriptor, _, _, rest @ .., _, policy] = &call.arguments[..] else {
            return Err(malformed());
        };
        let arguments = [&[*descriptor], rest, &[*policy]].concat();
        let addressing = AddressForm::Buffer { is_indexed, is_formatted: false };
        let offset = call.immediate(call.arguments.len() - 2)?;
        self.copy_to_local(call, (offset, is_async), |body, ty| {
            body.locate_in_buffer(addressing, &arguments, ty)
        })
    }

    /// AMDGPUUsage, "llvm.amdgcn.load.to.lds": each lane's data goes to a place of its own. The
    /// offset moves both the source and the destination.
    pub fn copy_to_local(
        &mut self,
        call: &Intrinsic,
        (offset, is_async): (u64, bool),
        locate: impl FnOnce(&mut Self, &Type) -> Lowered<MemoryOperand>,
    ) -> Lowered<()> {
        let (loaded, spacing) = match call.immediate(2)? {
            size @ (1 | 2 | 4) => (Type::Int(8 * size as u32), 4),
            size @ (12 | 16) => (Type::vector(size / 4, Type::Int(32)), 16),
            _ => return Err(malformed()),
        };
        let mut source = locate(self, &loaded)?;
        source.access.offset = offset;
        let word = Kind::Int(32);
        let words: Vec<_> = self
            .load_from(&source, &loaded)?
            .into_iter()
            .map(|it| self.resize(it, Sign::Unsigned, word))
            .collect();
        let base = self.single(call.arguments[1])?;
        let (base, lane) = (self.uniform(base), self.lane(word));
        let own = self.offset(base, lane, spacing, Flags::empty());
        let mut target =
            MemoryOperand::new(AddressForm::Pointer(AddressSpace::Local), vec![own], 4);
        target.access.offset = offset;
        self.claim_alignment(spacing);
        let count = words.len() as u64;
        self.store_to(&target, &Type::vector(count, Type::Int(32)), &words)?;
        if is_async {
            let survey = self.builder.survey();
            (survey.has_async_copies, survey.orders_memory) = (true, true);
            self.perform(Primitive::Async(AsyncStep::Start { offset, bytes: 4 * count }), &[own]);
        }
        Ok(())
    }

    /// gfx1250's copies between memory and LDS. Each is a mark of its own for `s.wait.asynccnt`.
    pub fn async_copy(&mut self, name: &str, call: &Intrinsic) -> IntrinsicResults {
        if name == "s.wait.asynccnt" {
            self.perform(
                Primitive::Async(AsyncStep::Wait((call.immediate(0)? as u16).into())),
                &[],
            );
            return Ok(Some(Vec::new()));
        }
        let (is_load, bytes) = match name.rsplit_once(".b") {
            Some(("global.load.async.to.lds" | "cluster.load.async.to.lds", bits)) => (true, bits),
            Some(("global.store.async.from.lds", bits)) => (false, bits),
            _ => return Ok(None),
        };
        let (ty, bytes) = match bytes.parse::<u64>() {
            Ok(8) => (Type::Int(8), 1),
            Ok(bits @ (32 | 64 | 128)) => (Type::vector(bits / 32, Type::Int(32)), bits / 8),
            _ => return Ok(None),
        };
        let ([global, local], offset) = (call.first()?, call.immediate(2)? as i32);
        let displacement = self.number(offset.cast_unsigned().into(), Kind::Int(32));
        let mut locate = |pointer| {
            let mut location = self.locate(pointer, &ty, Some(bytes))?;
            location.operands[0] =
                self.offset(location.operands[0], displacement, 1, Flags::empty());
            Ok::<_, Unmodelled>(location)
        };
        let (global, local) = (locate(global)?, locate(local)?);
        let global = MemoryOperand { policy: call.immediate(3)?, ..global };
        let [from, to] = if is_load { [&global, &local] } else { [&local, &global] };
        let values = self.load_from(from, &ty)?;
        self.store_to(to, &ty, &values)?;
        let survey = self.builder.survey();
        (survey.has_async_copies, survey.orders_memory) = (true, true);
        if is_load {
            self.perform(Primitive::Async(AsyncStep::Start { offset: 0, bytes }), &local.operands);
        }
        self.perform(Primitive::Async(AsyncStep::Mark), &[]);
        Ok(Some(Vec::new()))
    }

    fn descriptor_of(&mut self, operand: &Operand) -> Lowered<ScalarRef> {
        let scalars = self.operand(operand)?;
        self.descriptor(&scalars)
    }

    /// An index or an offset.
    fn buffer_number(&mut self, operand: &Operand) -> Lowered<ScalarRef> {
        let number = self.single(operand)?;
        self.mark(number, InputRole::BufferOffset);
        Ok(number)
    }

    fn locate_in_buffer(
        &mut self,
        addressing: AddressForm,
        arguments: &[&Operand],
        ty: &Type,
    ) -> Lowered<MemoryOperand> {
        let is_formatted = matches!(addressing, AddressForm::Buffer { is_formatted: true, .. });
        if matches!(ty, Type::Struct { .. }) || (is_formatted && layout::bits(ty.element()) != 32) {
            return Err(Unmodelled::new(format!("this buffer access to a `{ty}`")));
        }
        let (descriptor, index, offset, scalar_offset) = match (addressing, arguments) {
            (AddressForm::Buffer { is_indexed: true, .. }, [descriptor, index, a, b, _]) => {
                (descriptor, self.buffer_number(index)?, a, b)
            }
            (_, [descriptor, a, b, _]) => (descriptor, self.number(0, Kind::Int(32)), a, b),
            _ => return Err(malformed()),
        };
        let descriptor = self.descriptor_of(descriptor)?;
        let offsets = [self.buffer_number(offset)?, self.buffer_number(scalar_offset)?];
        let mut location =
            MemoryOperand::new(addressing, [[descriptor, index], offsets].concat(), alignment(ty));
        if let Some(Operand { value: Value::Int(policy), .. }) = arguments.last() {
            location.policy = *policy as u64;
            location.model.is_volatile =
                policy >> VOLATILE_BIT & 1 == 1 && self.builder.setting.llvm_major >= 18;
        }
        Ok(location)
    }

    /// The count of records became an `i64` in LLVM 22, for the 45 bits that gfx1250 has for it.
    fn make_descriptor(&mut self, call: &Intrinsic) -> Lowered<Vec<ScalarRef>> {
        let [base, stride, records, flags] = call.arguments[..] else { return Err(malformed()) };
        let (base, records) = (self.single(base)?, self.single(records)?);
        let (stride, flags) = (self.single(stride)?, self.single(flags)?);
        let is_wide = self.builder.setting.chip.has(Feature::WideResources);
        let base_bits = Kind::Int(if is_wide { 57 } else { 48 });
        let base = self.emit(Primitive::CastPointer { from: base.kind }, &[base], base_bits);
        let fields = if is_wide {
            self.mark(stride, InputRole::Descriptor { offset: 108 });
            self.mark(flags, InputRole::Descriptor { offset: 124 });
            let records = self.restrict_to_ranges(records, &[0, 1 << 45]);
            [base, self.resize(records, Sign::Unsigned, Kind::Int(51)), stride, flags]
        } else {
            for (field, offset) in [(stride, 48), (records, 64), (flags, 96)] {
                self.mark(field, InputRole::Descriptor { offset });
            }
            [base, stride, self.resize(records, Sign::Unsigned, Kind::Int(32)), flags]
        };
        let mut scalars = vec![self.joined(&fields, RESOURCE)?];
        if *call.result == FAT_POINTER {
            scalars.push(self.number(0, Kind::Int(32)));
        }
        Ok(scalars)
    }
}

/// What the hardware does with a misaligned buffer access depends on a setting of the driver's.
fn alignment(ty: &Type) -> u64 {
    layout::size(ty).clamp(1, 4)
}
