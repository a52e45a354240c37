//! Which registers hold floats. MIR's types do not say, and floats call for other inputs.

use rustc_hash::FxHashMap;

use super::floats::{is_float_intrinsic, reads_floats};
use super::values::LiftedType;
use crate::isa::opcode::{Pseudo, generic_operation};
use crate::languages::mir::{MachineFunction, MirInstruction};

/// They pass bits on, so a float on one side is a float on the other.
const MOVES: [&str; 15] = [
    "trunc",
    "anyext",
    "bitcast",
    "freeze",
    "phi",
    "select",
    "merge_values",
    "unmerge_values",
    "build_vector",
    "build_vector_trunc",
    "concat_vectors",
    "shuffle_vector",
    "extract",
    "insert",
    "lshr",
];

/// The width of the floats in each virtual register that is taken to hold some.
pub(super) fn float_widths<'t>(function: &MachineFunction<'t>) -> FxHashMap<&'t str, u32> {
    let type_of = |name| function.type_of(name).map(LiftedType::from).filter(|it| !it.is_pointer());
    let (mut widths, mut moves) = (FxHashMap::default(), Vec::<&MirInstruction>::new());
    for instruction in function.instructions() {
        let name = generic_operation(instruction.opcode).unwrap_or_default();
        let is_float = super::intrinsic_of(instruction).is_some_and(is_float_intrinsic);
        let floats = if is_float { usize::MAX } else { reads_floats(&name) };
        for source in instruction.sources().take(floats) {
            let width = type_of(source.name).map(LiftedType::width);
            widths
                .extend(width.filter(|it| matches!(it, 16 | 32 | 64)).map(|it| (source.name, it)));
        }
        if MOVES.contains(&&*name) || Pseudo::named(instruction.opcode) == Some(Pseudo::Copy) {
            moves.push(instruction);
        }
    }
    for instruction in moves.into_iter().rev() {
        let Some(&width) = instruction.results.iter().find_map(|it| widths.get(it.name)) else {
            continue;
        };
        for source in instruction.sources() {
            if type_of(source.name).is_some_and(|ty| ty.bits() % width == 0) {
                widths.entry(source.name).or_insert(width);
            }
        }
    }
    widths
}
