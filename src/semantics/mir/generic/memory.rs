//! Generic opcodes on addresses and memory.

use itertools::Itertools;

use super::floats::is_float_update;
use super::values::{LiftedType, LiftedValue, Scalar};
use super::{GenericInstruction, LiftedResults, Lifter, PRIVATE, Translated, WORD};
use crate::languages::mir::{MirAccess, MirOperand};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::STACK_POINTER;

impl Lifter<'_, '_> {
    pub(super) fn allocate_stack(&mut self) {
        // A callee leaves whole words in the object that takes its result.
        let mut results = self.callees.iter().flat_map(|it| &it.binding.results);
        let padding = if results.any(|it| it.to.register().is_none()) { 3 } else { 0 };
        for object in &self.function.stack {
            let (id, size, alignment) =
                (object.id, object.size.saturating_add(padding), object.alignment);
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
            ("global_value", []) => match it.mir.operands[..] {
                [MirOperand::Symbol(symbol)] => self.symbol(symbol, it.result(0)?),
                _ => return Err(it.malformed()),
            },
            ("amdgpu_wave_address", [stack]) if Some(stack) == self.outgoing.as_ref() => {
                stack.clone()
            }
            ("dyn_stackalloc", [size]) => {
                let alignment = it.immediate(0)?.max(1);
                self.ir.value(
                    PRIVATE,
                    format_args!("alloca i8, {size}, align {alignment}, addrspace(5)"),
                )
            }
            ("readcyclecounter" | "readsteadycounter", []) => {
                self.ir.call(name, it.result(0)?, &[])
            }
            ("prefetch", [pointer]) => {
                let settings = it.mir.immediates().map(|it| WORD.constant(it));
                let arguments = [pointer.clone()].into_iter().chain(settings).collect_vec();
                self.ir.call_without_result(name, &arguments);
                return Ok(Some(Vec::new()));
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
                let ty = if is_float_update(operation) { value.ty.as_float() } else { value.ty };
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
            // The number of a scope is the module's own. A wider one only rules out more races.
            ("fence", []) => {
                let orderings = ["acquire", "release", "acq_rel", "seq_cst"];
                let ordering = orderings.get(it.immediate(0)?.wrapping_sub(4) as usize);
                self.ir.line(format_args!("fence {}", ordering.ok_or_else(|| it.malformed())?));
                return Ok(Some(Vec::new()));
            }
            ("trap" | "debugtrap", []) => {
                self.ir.call_without_result(name, &[]);
                return Ok(Some(Vec::new()));
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![value]))
    }

    /// The words before the type, and those after the pointer. A target may split an access into
    /// pieces that claim more than they have, and the hardware does not mind.
    fn qualifiers(&self, access: MirAccess, ty: LiftedType) -> [String; 2] {
        let natural = u64::from(ty.bits().div_ceil(8)).next_power_of_two();
        let is_atomic = !access.atomicity.is_empty();
        let align =
            if self.ir.is_source() || is_atomic { access.align.unwrap_or(natural) } else { 1 };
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
        let ty = match self.elements.get(it.mir.results[0].name) {
            Some(&Scalar::Float(width)) if stored.bits() % width == 0 && !to.is_pointer() => {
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
        let is_padded = !self.ir.is_source() && !ty.bits().is_multiple_of(8);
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
}

/// The scope of an atomic update. Its orderings bear only on the machine's rules.
fn scope<'t>(it: &GenericInstruction<'_, 't>) -> Translated<&'t str> {
    let atomicity = it.mir.access().ok_or_else(|| it.malformed())?.atomicity;
    Ok(atomicity.find(')').map_or("", |end| &atomicity[..=end]))
}
