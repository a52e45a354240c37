//! Which registers hold floats or packed elements. MIR's types need not say, and those call for
//! other inputs.

use rustc_hash::FxHashMap;

use super::floats::{is_float_intrinsic, reads_floats};
use super::values::{LiftedType, Scalar};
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

/// What each virtual register is taken to be filled with, if its uses tell more than its type.
pub(super) fn elements<'t>(function: &MachineFunction<'t>) -> FxHashMap<&'t str, Scalar> {
    let type_of = |name| function.type_of(name).map(LiftedType::from).filter(|it| !it.is_pointer());
    let (mut elements, mut moves) = (FxHashMap::default(), Vec::<&MirInstruction>::new());
    for instruction in function.instructions() {
        let name = generic_operation(instruction.opcode).unwrap_or_default();
        let is_float = super::intrinsic_of(instruction).is_some_and(is_float_intrinsic);
        let floats = if is_float { usize::MAX } else { reads_floats(&name) };
        for source in instruction.sources().take(floats) {
            let width = type_of(source.name).map(LiftedType::width);
            let float = width.filter(|it| matches!(it, 16 | 32 | 64)).map(Scalar::Float);
            elements.extend(float.map(|it| (source.name, it)));
        }
        if MOVES.contains(&&*name) || Pseudo::named(instruction.opcode) == Some(Pseudo::Copy) {
            moves.push(instruction);
        }
    }
    for instruction in moves.into_iter().rev() {
        let mut results = instruction.results.iter();
        let used = results.clone().find_map(|it| elements.get(it.name).copied());
        let is_packed = |ty: &LiftedType| ty.lanes.is_some() && matches!(ty.width(), 8 | 16);
        let mut packed = || results.find_map(|it| type_of(it.name).filter(is_packed));
        let Some(scalar) = used.or(packed().map(|it| it.scalar)) else { continue };
        let width = LiftedType { lanes: None, scalar }.width();
        for source in instruction.sources() {
            if type_of(source.name).is_some_and(|ty| ty.bits() % width == 0) {
                let known = elements.entry(source.name).or_insert(scalar);
                if matches!(known, Scalar::Int(_)) {
                    *known = scalar;
                }
            }
        }
    }
    elements
}
