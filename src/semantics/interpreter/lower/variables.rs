//! Where a module's variables and functions lie, and what the variables hold at the start.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::operands::literal_bits;
use super::{Lowered, ProgramBuilder, malformed};
use crate::languages::ir::{self, CastOp, Convention, Global, Module, Operand, Operation, Type};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::DeclaredObject;
use crate::semantics::interpreter::layout::{self, AddressSpace, Kind};
use crate::semantics::interpreter::program::{Initial, LoweredProgram, Variable};
use crate::semantics::interpreter::value::{Nondet, Provenance, StateValue};
use crate::semantics::launch::IMAGE_ADDRESS;

const FIRST_FUNCTION: u64 = IMAGE_ADDRESS + 0xe000_0000;
const FIRST_VARIABLE: u64 = IMAGE_ADDRESS + (1 << 32);
/// Where the made-up addresses of local variables start, and how far apart they are.
const FIRST_LOCAL_VARIABLE: u64 = 0x4000_0000;
const LOCAL_SPACING: u64 = 1 << 19;
/// Of an array that is declared without a length.
const OPEN_SIZE: u64 = 1 << 14;
const MAX_SIZE: u64 = 1 << 26;
const MAX_INITIALIZER: u64 = 1 << 22;

/// The address of each function and each variable in global memory, which both sides then use.
pub(crate) fn variable_addresses(module: &Module) -> FxHashMap<String, u64> {
    let functions = module.functions.iter().filter(|function| !function.name.starts_with("llvm."));
    // llc itself adds the calls of this one.
    let allocator = module.function("printf").map(|_| "__printf_alloc");
    let mut addresses: FxHashMap<_, _> = (functions.map(|function| function.symbol()))
        .chain(allocator)
        .map(str::to_owned)
        .zip((FIRST_FUNCTION..).step_by(256))
        .collect();
    let mut free = FIRST_VARIABLE;
    for global in module.globals.iter().filter(|global| !global.is_local()) {
        let address = free.next_multiple_of(global.align.unwrap_or(1).clamp(256, MAX_SIZE));
        addresses.insert(global.name.clone(), address);
        // The gap keeps one past the end from being the next variable's start.
        free = address + size(global) + 1;
    }
    addresses
}

/// For the variable with this number, while nobody knows where the code has it.
pub(crate) fn made_up_local_address(number: usize) -> u64 {
    FIRST_LOCAL_VARIABLE + number as u64 * LOCAL_SPACING
}

/// Adds the variables in local memory that a listing leaves to the linker. They go to the end of
/// the first 64 KiB, far from those that llc has placed.
pub(crate) fn link_local_variables(
    module: &Module,
    listing: &str,
    addresses: &mut FxHashMap<String, u64>,
) {
    let (mut end, mut dynamic) = (1_u64 << 16, None);
    let external = module.globals.iter().filter(|it| it.is_local() && it.initializer.is_none());
    for global in external.filter(|it| listing.contains(&format!(" {}@abs32", it.name))) {
        let is_open = layout::size(&global.ty) == 0;
        let align = global.align.unwrap_or(1).max(256);
        let fresh = end.checked_sub(size(global)).map(|start| start - start % align);
        let Some(start) = dynamic.filter(|_| is_open).or(fresh) else { return };
        (end, dynamic) = (end.min(start), dynamic.or(is_open.then_some(start)));
        addresses.insert(global.name.clone(), start);
    }
}

pub(super) fn unknown_alias() -> Unmodelled {
    Unmodelled::new("an alias of an expression")
}

fn size(global: &Global) -> u64 {
    match layout::size(&global.ty) {
        0 => OPEN_SIZE,
        size => size.min(MAX_SIZE),
    }
}

impl LoweredProgram {
    /// The bytes of the variables that have an initializer, each with its address.
    pub fn initial_data(&self) -> Vec<(u64, Vec<u8>)> {
        let data = |Variable { extent, initial, .. }: &Variable| {
            let Initial::Bytes(known) = initial else { return None };
            let mut bytes = Vec::from_iter(known.iter().map(|byte| byte.unwrap_or(0)));
            bytes.resize((extent.end - extent.start) as usize, 0);
            Some((extent.start, bytes))
        };
        self.variables.iter().filter_map(data).collect()
    }
}

impl<'m> ProgramBuilder<'m> {
    /// The value of `@name`. A function whose address is taken becomes part of the program.
    pub fn pointer_to(&mut self, name: &str) -> Lowered<StateValue> {
        let name = self.module.aliasee(name);
        if let Some(&known) = self.variables.get(name) {
            return Ok(known);
        }
        if let Some(function) = self.module.function(name) {
            let address = *self.setting.addresses.get(function.symbol()).ok_or_else(malformed)?;
            if function.place.is_some() && function.convention != Convention::Kernel {
                self.functions.insert(&function.name, function);
            }
            return Ok(StateValue {
                provenance: Provenance::Function,
                ..StateValue::exact(address.into())
            });
        }
        let global = self.module.globals.iter().find(|global| global.name == name);
        self.add_variable(global.ok_or_else(unknown_alias)?)
    }

    fn add_variable(&mut self, global: &'m Global) -> Lowered<StateValue> {
        let index = self.program.variables.len();
        let (space, is_open) =
            (AddressSpace::numbered(global.space)?, layout::size(&global.ty) == 0);
        let is_kernel = self.functions[0].convention == Convention::Kernel;
        let place = self.setting.addresses.get(&global.name).copied();
        let is_placed = space == AddressSpace::Local && place.is_some();
        let (start, size) = match space {
            AddressSpace::Flat | AddressSpace::Global => {
                (place.ok_or_else(malformed)?, size(global))
            }
            // All arrays without a length start at one address.
            AddressSpace::Local if let Some(first) = self.dynamic_lds.filter(|_| is_open) => {
                return Ok(first);
            }
            AddressSpace::Local if !is_kernel && !is_placed => {
                return Err(Unmodelled::UnplacedVariable);
            }
            AddressSpace::Local => {
                self.survey().has_dynamic_local_memory |= is_open;
                let given = self.setting.host.filter(|_| is_open).map(|host| host.dynamic_lds);
                (place.unwrap_or(made_up_local_address(index)), given.unwrap_or(size(global)))
            }
            _ => {
                let space = global.space;
                return Err(Unmodelled::new(format!("a variable in the address space {space}")));
            }
        };
        let (extent, is_constant) = (start..start + size, global.is_constant);
        let declared = Arc::new(DeclaredObject {
            name: global.name.clone(),
            ty: global.ty.clone(),
            is_constant,
        });
        // Other functions, or other stages, may have written it.
        let initial = if is_placed && !is_kernel { Initial::Input } else { Initial::Undef };
        let variable = Variable { declared, extent, initial, is_placed };
        self.program.variables.push(variable);
        // To the sanitizer, one address is as good as another.
        let is_opaque =
            space == AddressSpace::Local && !is_placed && self.program.sanitized().is_none();
        let nondet = if is_opaque { Nondet::OpaqueAddress } else { Nondet::None };
        let provenance = Provenance::Object(index as u32);
        let pointer = StateValue { provenance, ..StateValue::with_nondet(start.into(), nondet) };
        self.variables.insert(&global.name, pointer);
        if space == AddressSpace::Local {
            self.dynamic_lds = self.dynamic_lds.or(is_open.then_some(pointer));
        } else {
            let is_local = ["internal", "private"].iter().any(|it| global.qualifiers.has(it));
            self.survey().shares_variables |= !is_local && !is_constant;
            self.program.variables[index].initial = self.initial(global)?;
        }
        Ok(pointer)
    }

    /// A variable that may be written holds what earlier launches left, so any value is fair. That
    /// tests more than zeros do. Other initial values are kept, since they may be pointers.
    fn initial(&mut self, global: &Global) -> Lowered<Initial> {
        let is_elsewhere = global.qualifiers.has("available_externally");
        Ok(match &global.initializer {
            None => Initial::Input,
            // An earlier workgroup may have written it.
            Some(_) if self.setting.host.is_some() && !global.is_constant => Initial::Input,
            Some(ir::Value::Zero | ir::Value::Undef | ir::Value::Poison) if !global.is_constant => {
                Initial::Input
            }
            Some(ir::Value::Undef | ir::Value::Poison) => Initial::Undef,
            Some(_) if is_elsewhere => return Err(Unmodelled::new("`available_externally` data")),
            Some(ir::Value::Zero) => Initial::Bytes(Vec::new()),
            Some(_) if size(global) > MAX_INITIALIZER => {
                return Err(Unmodelled::new("an initializer of more than 4 MiB"));
            }
            Some(value) => {
                let mut bytes = vec![None; size(global) as usize];
                self.spell(&global.ty, value, &mut bytes)?;
                let is_zero = bytes.iter().all(|&byte| byte == Some(0));
                if is_zero && !global.is_constant { Initial::Input } else { Initial::Bytes(bytes) }
            }
        })
    }

    /// Writes a constant at the start of `bytes`.
    fn spell(&mut self, ty: &Type, value: &ir::Value, bytes: &mut [Option<u8>]) -> Lowered<()> {
        let length = layout::bits(ty).div_ceil(8) as usize;
        let bytes = bytes.get_mut(..length).ok_or_else(malformed)?;
        match value {
            ir::Value::Undef | ir::Value::Poison => {}
            ir::Value::Zero => bytes.fill(Some(0)),
            ir::Value::Bytes(text) => bytes.iter_mut().zip(text).for_each(|(to, &b)| *to = Some(b)),
            ir::Value::Members(members) => self.spell_members(ty, members.iter(), bytes)?,
            ir::Value::Splat(element) => {
                self.spell_members(ty, std::iter::repeat(&**element), bytes)?;
            }
            scalar => {
                let number = self.evaluate(scalar, Kind::of(ty)?)?.to_le_bytes();
                bytes.iter_mut().zip(number).for_each(|(to, byte)| *to = Some(byte));
            }
        }
        Ok(())
    }

    fn spell_members<'v>(
        &mut self,
        ty: &Type,
        values: impl Iterator<Item = &'v Operand>,
        bytes: &mut [Option<u8>],
    ) -> Lowered<()> {
        for ((member, offset), operand) in layout::members(ty).zip(values) {
            if !offset.is_multiple_of(8) {
                return Err(Unmodelled::new(format!("an initializer of the type `{ty}`")));
            }
            let rest = bytes.get_mut(offset as usize / 8..).ok_or_else(malformed)?;
            self.spell(member, &operand.value, rest)?;
        }
        Ok(())
    }

    fn evaluate(&mut self, value: &ir::Value, kind: Kind) -> Lowered<u128> {
        let unknown = || Unmodelled::new("this expression in an initializer");
        match value {
            ir::Value::Global(name) => {
                let pointer = self.pointer_to(name)?;
                pointer.is_exact().then_some(pointer.bits).ok_or_else(unknown)
            }
            ir::Value::Expression(_, operation) => match &**operation {
                Operation::Cast(
                    CastOp::BitCast | CastOp::AddrSpaceCast | CastOp::PtrToInt | CastOp::IntToPtr,
                    from,
                    _,
                ) if layout::bits(&from.ty) == u64::from(kind.bits()) => {
                    self.evaluate(&from.value, Kind::of(&from.ty)?)
                }
                Operation::GetElementPtr { ty, base, indices } => {
                    let offset = constant_offset(ty, indices).ok_or_else(unknown)?;
                    Ok(self.evaluate(&base.value, kind)?.wrapping_add_signed(offset))
                }
                _ => Err(unknown()),
            },
            literal => literal_bits(literal, kind).ok_or_else(unknown),
        }
    }
}

fn constant_offset(mut ty: &Type, indices: &[Operand]) -> Option<i128> {
    let number = |index: &Operand| match index.value {
        ir::Value::Int(number) => i64::try_from(number).ok(),
        _ => None,
    };
    let (first, others) = indices.split_first()?;
    let mut offset = i128::from(number(first)?) * i128::from(layout::size(ty));
    for index in others {
        let (member, bits) = layout::members(ty).nth(usize::try_from(number(index)?).ok()?)?;
        (ty, offset) = (member, offset.checked_add((bits / 8).into())?);
    }
    Some(offset)
}
