//! The functions that one may call, and their instructions.

use crate::languages::ir::{Function, Instruction, Module, Operation, Value};

/// The function first, and then all that it names, and that those name.
pub(in crate::judges::numeric) fn reachable<'a>(
    module: &'a Module,
    root: &'a Function,
) -> Vec<&'a Function> {
    let (mut found, mut next) = (vec![root], 0);
    while let Some(&function) = found.get(next) {
        for instruction in instructions(&[function]) {
            let Operation::Call(call) = &instruction.operation else { continue };
            let is_target = |other: &&Function| match &call.callee {
                Value::Global(name) => module.aliasee(name) == other.name,
                Value::Assembly(_) => false,
                _ => true,
            };
            if callee(&instruction.operation).is_some_and(|name| name.starts_with("llvm.")) {
                continue;
            }
            for target in module.functions.iter().map(AsRef::as_ref).filter(is_target) {
                if !found.iter().any(|known| known.name == target.name) {
                    found.push(target);
                }
            }
        }
        next += 1;
    }
    found
}

pub(super) fn instructions<'a>(
    functions: &[&'a Function],
) -> impl Iterator<Item = &'a Instruction> {
    let blocks = functions.iter().flat_map(|function| function.blocks.iter().flatten());
    blocks.flat_map(|block| &block.instructions)
}

pub(super) fn callee(operation: &Operation) -> Option<&str> {
    match operation {
        Operation::Call(call) => match &call.callee {
            Value::Global(name) => Some(name),
            _ => None,
        },
        _ => None,
    }
}
