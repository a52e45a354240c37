//! The address that `SI_PC_ADD_REL_OFFSET` computes.

use crate::languages::mir::{MirInstruction, MirOperand, MirRelocation, MirSymbol};

/// How far the two literals of its expansion lie from the program counter that it reads.
pub(super) const LITERAL_DISTANCES: [i64; 2] = [4, 12];

/// Whether one of these pseudos has those distances in its operands, as before LLVM 18.
pub(crate) fn includes_distances(mir: &MirInstruction) -> bool {
    matches!(mir.operands[..], [MirOperand::Symbol(low), MirOperand::Symbol(high)]
        if high.offset - low.offset == 8)
}

/// What the two words of its result are taken from, each relative to its own literal.
pub(super) fn address_words<'t>(mir: &MirInstruction<'t>) -> Option<[MirSymbol<'t>; 2]> {
    match mir.operands[..] {
        [MirOperand::Symbol(low), MirOperand::Symbol(high)] => {
            let distances = if includes_distances(mir) { LITERAL_DISTANCES } else { [0; 2] };
            let moved = |it: MirSymbol<'t>, by| MirSymbol { offset: it.offset - by, ..it };
            Some([moved(low, distances[0]), moved(high, distances[1])])
        }
        [MirOperand::Symbol(whole)] if whole.relocation != MirRelocation::Absolute => {
            Some([0, 1].map(|word| MirSymbol { word: Some(word), ..whole }))
        }
        _ => None,
    }
}
