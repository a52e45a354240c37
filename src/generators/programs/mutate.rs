//! Changes a function a little, so that it stays valid and nearly fits the patterns that it did.

use fastrand::Rng;

use super::constants;
use super::operations::{float_predicate, int_predicate, possible_flags, siblings};
use crate::languages::ir::{
    BinaryOp, CastOp, Flags, Function, Instruction, Operand, Operation, Parameter, Value,
};

/// Intrinsics of one signature, which take any value for each operand.
const INTRINSIC_FAMILIES: [&[&str]; 6] = [
    &["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"],
    &["minnum", "maxnum", "copysign"],
    &["floor", "ceil", "trunc", "rint", "round", "fabs", "canonicalize"],
    &["fma", "fmuladd"],
    &["fshl", "fshr"],
    &["ctpop", "bitreverse"],
];

/// With up to three changes. A function without arithmetic stays as it is.
pub(crate) fn mutated(rng: &mut Rng, original: &Function) -> Function {
    let mut function = original.clone();
    function.name_numbered_values();
    let parameters: Vec<_> = function.parameters.iter().map(Parameter::operand).collect();
    let mut changes = rng.u8(1..4);
    for attempt in 0..64 {
        let Some(block) = function.blocks.as_mut().ok().and_then(|blocks| rng.choice(blocks))
        else {
            break;
        };
        let index = rng.usize(..block.instructions.len().max(1));
        let (earlier, rest) = block.instructions.split_at_mut(index);
        let Some(instruction) = rest.first_mut().filter(|_| changes > 0) else { continue };
        let available = earlier.iter().filter_map(Instruction::result).chain(parameters.clone());
        if rng.bool() && change_operation(rng, instruction) {
            changes -= 1;
        } else if let Some(operand) = rng.choice(free_operands(&mut instruction.operation)) {
            let name = format!("mutation.{attempt}.{}", rng.u32(..));
            let inserted = change_operand(rng, operand, available.collect(), name);
            block.instructions.splice(index..index, inserted);
            changes -= 1;
        }
    }
    function
}

/// The stem of an intrinsic that is among [`INTRINSIC_FAMILIES`], with its family.
fn family_of(callee: &str) -> Option<(&'static str, &'static [&'static str])> {
    let (stem, _) = callee.strip_prefix("llvm.")?.rsplit_once('.')?;
    INTRINSIC_FAMILIES
        .iter()
        .find_map(|&family| Some((*family.iter().find(|&&it| it == stem)?, family)))
}

/// Says whether it has any to change.
fn change_operation(rng: &mut Rng, Instruction { operation, flags, .. }: &mut Instruction) -> bool {
    use CastOp::*;
    let relative = operation.callee().and_then(|callee| {
        let (stem, family) = family_of(callee)?;
        Some(callee.replacen(stem, rng.choice(family)?, 1))
    });
    match (operation, relative) {
        (Operation::Binary(op, operands), _) => {
            match rng.u8(..3) {
                0 => operands.reverse(),
                1 => *op = rng.choice(siblings(*op)).copied().unwrap_or(*op),
                _ => *flags = Flags::from_bits_retain(rng.u16(..)),
            }
            *flags &= possible_flags(*op);
        }
        (Operation::ICmp(predicate, _), _) => *predicate = int_predicate(rng),
        (Operation::FCmp(predicate, _), _) => *predicate = float_predicate(rng),
        (Operation::Select([_, first, second]), _) => std::mem::swap(first, second),
        (Operation::Cast(op, ..), _) => {
            let pairs = [[ZExt, SExt], [UiToFp, SiToFp], [FpToUi, FpToSi]];
            let Some(pair) = pairs.iter().find(|pair| pair.contains(op)) else { return false };
            (*op, *flags) = (pair[usize::from(pair[0] == *op)], Flags::empty());
        }
        (Operation::Call(call), Some(name)) => call.callee = Value::Global(name),
        _ => return false,
    }
    true
}

/// Those numbers that need be no particular constant, as an index into a struct has to.
fn free_operands(operation: &mut Operation) -> Vec<&mut Operand> {
    use Operation::*;
    let is_free = matches!(
        operation,
        Binary(..) | ICmp(..) | FCmp(..) | Select(_) | Cast(..) | FNeg(_) | Store(..) | Ret(_)
    ) || operation.callee().and_then(family_of).is_some();
    let mut operands = operation.typed_operands_mut();
    operands.retain(|it| {
        is_free && (it.ty.is_float() || it.ty.is_integer()) && constants::bits_of(&it.ty) <= 128
    });
    operands
}

/// It becomes a constant, another value, or the result of the instruction that this gives.
fn change_operand(
    rng: &mut Rng,
    operand: &mut Operand,
    mut available: Vec<Operand>,
    name: String,
) -> Option<Instruction> {
    use BinaryOp::*;
    available.retain(|it| it.ty == operand.ty);
    let constant = constants::any(rng, &operand.ty);
    let other = rng.choice(available).filter(|_| rng.bool()).unwrap_or(constant);
    let operation = match (rng.u8(..4), operand.ty.is_float()) {
        (0 | 1, _) => {
            *operand = other;
            return None;
        }
        (2, true) => Operation::FNeg(operand.clone()),
        (_, true) => Operation::Binary(rng.choice([FAdd, FSub, FMul])?, [operand.clone(), other]),
        (_, false) => {
            Operation::Binary(rng.choice([And, Or, Xor, Add, Sub])?, [operand.clone(), other])
        }
    };
    let inserted = Instruction::new(Some(name), operation);
    *operand = inserted.result()?;
    Some(inserted)
}
