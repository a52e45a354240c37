//! Generic opcodes on addresses and memory.

use itertools::Itertools;

use super::values::{LiftedType, LiftedValue, PassSide, Scalar};
use super::{GenericInstruction, LiftedResults, Lifter, Translated};
use crate::languages::mir::{MirAccess, MirOperand};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::STACK_POINTER;

const PRIVATE: LiftedType = LiftedType { lanes: None, scalar: Scalar::Pointer(5) };

impl Lifter<'_, '_> {
    pub(super) fn allocate_stack(&mut self) {
        for object in &self.function.stack {
            let (id, size, alignment) = (object.id, object.size, object.alignment);
            let address = i64::from(STACK_POINTER) + object.offset;
            self.ir.line(match object.is_fixed {
                true => format!("%fixed.{id} = inttoptr i32 {address} to {PRIVATE}"),
                false => {
                    format!("%stack.{id} = alloca [{size} x i8], align {alignment}, addrspace(5)")
                }
            });
        }
    }

    pub(super) fn memory_access(&mut self, name: &str, it: &GenericInstruction) -> LiftedResults {
        let is_access = ["load", "zextload", "sextload", "store", "amdgpu_atomic_cmpxchg"]
            .contains(&name)
            || name.starts_with("atomic");
        if is_access && !it.sources.iter().any(|it| it.ty.is_pointer()) {
            return Err(Unmodelled::new("the global data share"));
        }
        let value = match (name, &it.sources[..]) {
            ("ptr_add", [base, offset]) if !base.ty.is_pointer() => {
                self.ir.binary("add", base, offset)
            }
            ("amdgpu_s_buffer_load", [resource, offset]) => {
                let policy = LiftedType::int(32).constant(it.immediate(0)?);
                self.ir.call("amdgcn.s.buffer.load", it.result(0)?, &[resource, offset, &policy])
            }
            ("frame_index", []) => match it.mir.operands[..] {
                [MirOperand::Stack { id, is_fixed }] => PRIVATE
                    .constant(format_args!("%{}.{id}", if is_fixed { "fixed" } else { "stack" })),
                _ => return Err(it.malformed()),
            },
            ("ptr_add", [base, offset]) => {
                let flags = self.flags(it.mir, &["inbounds", "nusw", "nuw"]);
                self.ir.value(base.ty, format_args!("getelementptr {flags} i8, {base}, {offset}"))
            }
            ("ptrmask", [pointer, mask]) => {
                let mask = self.ir.resize("zext", mask, pointer.ty.as_int());
                self.ir.call(name, pointer.ty, &[pointer, &mask])
            }
            ("load" | "zextload" | "sextload", [pointer]) => self.load(name, pointer, it)?,
            ("store", [value, pointer]) => {
                return self.store(value, pointer, it).map(|()| Some(Vec::new()));
            }
            (_, [pointer, value]) if let Some(operation) = name.strip_prefix("atomicrmw_") => {
                let ty = if operation.starts_with('f') { value.ty.as_float() } else { value.ty };
                let (value, scope) = (self.ir.cast(value, ty), scope(it)?);
                self.ir.value(
                    ty,
                    format_args!("atomicrmw {operation} {pointer}, {value} {scope} monotonic"),
                )
            }
            ("atomic_cmpxchg" | "atomic_cmpxchg_with_success", [pointer, expected, new]) => {
                return self.compare_exchange(it, [pointer, expected, new]).map(Some);
            }
            ("amdgpu_atomic_cmpxchg", [pointer, both]) => {
                let [new, expected] = &self.ir.split(both, both.ty.width())[..] else {
                    return Err(it.malformed());
                };
                return self.compare_exchange(it, [pointer, expected, new]).map(Some);
            }
            ("memcpy" | "memcpy_inline" | "memmove" | "memset", [to, from, size]) => {
                let name = name.replace('_', ".");
                self.ir
                    .line(format_args!("call void @llvm.{name}({to}, {from}, {size}, i1 false)"));
                return Ok(Some(Vec::new()));
            }
            ("trap", []) => {
                self.ir.line("call void @llvm.trap()");
                return Ok(Some(Vec::new()));
            }
            _ => return self.buffer_access(name, it),
        };
        Ok(Some(vec![value]))
    }

    /// The words before the type, and those after the pointer. A target may split an access into
    /// pieces that claim more than they have, and the hardware does not mind.
    fn qualifiers(&self, access: MirAccess, ty: LiftedType) -> [String; 2] {
        let natural = u64::from(ty.bits().div_ceil(8)).next_power_of_two();
        let is_atomic = !access.atomicity.is_empty();
        let align = match self.ir.side {
            PassSide::Target if !is_atomic => 1,
            _ => access.align.unwrap_or(natural),
        };
        let words = [(is_atomic, "atomic"), (access.is_volatile, "volatile")];
        let before = words.into_iter().filter(|it| it.0).map(|it| it.1).join(" ");
        [before, format!("{}, align {align}", access.atomicity)]
    }

    fn load(
        &mut self,
        name: &str,
        pointer: &LiftedValue,
        it: &GenericInstruction,
    ) -> Translated<LiftedValue> {
        let (to, access) = (it.result(0)?, it.mir.access().ok_or_else(|| it.malformed())?);
        let stored = LiftedType::from(access.ty);
        let ty = match self.float_widths.get(it.mir.results[0].name) {
            Some(&width) if stored.bits() % width == 0 && !to.is_pointer() => {
                LiftedType::filled(stored.bits(), Scalar::Float(width))
            }
            _ if stored.bits() == to.bits() => to,
            _ => stored,
        };
        let ty = self.in_bytes(ty);
        let [before, after] = self.qualifiers(access, ty);
        let loaded = self.ir.value(ty, format_args!("load {before} {ty}, {pointer} {after}"));
        if stored.bits() == to.bits() {
            return Ok(self.ir.cast(&loaded, to));
        }
        let by_lane = stored.lanes == to.lanes;
        let [narrow, wide] =
            [stored, to].map(|it| if by_lane { it.as_int() } else { LiftedType::int(it.bits()) });
        // A target reads the whole byte of an `s1`, which it takes to be zero or one.
        let narrow = if ty.bits() > narrow.bits() && narrow.lanes.is_none() && name != "sextload" {
            ty
        } else {
            narrow
        };
        let loaded = self.ir.cast(&loaded, narrow);
        Ok(match name {
            "load" => self.ir.any_extend(&loaded, wide),
            _ => self.ir.resize(&name[..4], &loaded, wide),
        })
    }

    /// For a target, with the rest of its last byte.
    fn in_bytes(&self, ty: LiftedType) -> LiftedType {
        let is_padded = self.ir.side == PassSide::Target && !ty.bits().is_multiple_of(8);
        if is_padded { LiftedType::int(ty.bits().next_multiple_of(8)) } else { ty }
    }

    fn store(
        &mut self,
        value: &LiftedValue,
        pointer: &LiftedValue,
        it: &GenericInstruction,
    ) -> Translated<()> {
        let access = it.mir.access().ok_or_else(|| it.malformed())?;
        let stored = LiftedType::from(access.ty);
        let value = match (stored.lanes, value.ty.lanes) {
            _ if stored.bits() == value.ty.bits() => value.clone(),
            (Some(own), Some(lanes)) if own == lanes => {
                self.ir.resize("zext", value, stored.as_int())
            }
            _ => self.ir.cast(value, stored),
        };
        let [before, after] = self.qualifiers(access, value.ty);
        self.ir.line(format_args!("store {before} {value}, {pointer} {after}"));
        Ok(())
    }

    fn compare_exchange(
        &mut self,
        it: &GenericInstruction,
        sources: [&LiftedValue; 3],
    ) -> Translated<Vec<LiftedValue>> {
        let members = [sources[1].ty, LiftedType::int(1)];
        let both = self.ir.named(format_args!(
            "cmpxchg {} {} monotonic monotonic",
            sources.iter().join(", "),
            scope(it)?
        ));
        let ty = format!("{{ {} }}", members.iter().join(", "));
        Ok((0..it.results.len().min(2))
            .map(|index| self.ir.member((&ty, &both), index, members[index]))
            .collect())
    }

    /// Its operands are any data, the resource, the index, three offsets, the cache policy, and
    /// whether the index counts.
    fn buffer_access(&mut self, name: &str, it: &GenericInstruction) -> LiftedResults {
        let Some(operation) = name.strip_prefix("amdgpu_buffer_") else { return Ok(None) };
        let Some((data, [resource, index, offset, scalar_offset])) = it.sources.split_last_chunk()
        else {
            return Ok(None);
        };
        let narrow = match operation.rsplit('_').next() {
            Some("ubyte" | "sbyte" | "byte") => Some(LiftedType::int(8)),
            Some("ushort" | "sshort" | "short") => Some(LiftedType::int(16)),
            Some("load" | "store") => None,
            _ => return Ok(None),
        };
        let immediates = it.mir.operands.iter().filter_map(MirOperand::immediate).collect_vec();
        let [constant, policy, has_index] = immediates[..] else { return Err(it.malformed()) };
        let offset = self.ir.with_number("add", offset, constant.into());
        let (family, index) = if has_index == 0 { ("raw", None) } else { ("struct", Some(index)) };
        let data = data.iter().map(|it| self.ir.cast(it, narrow.unwrap_or(it.ty))).collect_vec();
        let policy = LiftedType::int(32).constant(policy);
        let arguments = data
            .iter()
            .chain([resource])
            .chain(index)
            .chain([&offset, scalar_offset, &policy])
            .collect_vec();
        let Some(&to) = it.results.first() else {
            self.ir.line(format_args!(
                "call void @llvm.amdgcn.{family}.buffer.store({})",
                arguments.iter().join(", ")
            ));
            return Ok(Some(Vec::new()));
        };
        let loaded =
            self.ir.call(&format!("amdgcn.{family}.buffer.load"), narrow.unwrap_or(to), &arguments);
        let extension = if operation.starts_with("load_s") { "sext" } else { "zext" };
        Ok(Some(vec![self.ir.resize(extension, &loaded, to)]))
    }
}

/// The scope of an atomic update. Its orderings bear only on the machine's rules.
fn scope<'t>(it: &GenericInstruction<'_, 't>) -> Translated<&'t str> {
    let atomicity = it.mir.access().ok_or_else(|| it.malformed())?.atomicity;
    Ok(atomicity.find(')').map_or("", |end| &atomicity[..=end]))
}
