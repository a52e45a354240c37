//! Remembers which instruction wrote each register last, to name who changed a caller's register.

use super::Executed;
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::state::registers::{MOST_VECTORS, PhysReg, SCALAR_WORDS};
use crate::semantics::emulator::state::uses::UseKind;

/// An instruction's index for each scalar register, and then for the vector registers.
pub(super) struct LastWriters(Vec<Option<u32>>);

fn slot(place: PhysReg) -> usize {
    match place {
        PhysReg::Scalar(index) => index.into(),
        PhysReg::Vector(index) => SCALAR_WORDS + usize::from(index.min(MOST_VECTORS)),
    }
}

impl LastWriters {
    pub fn new(vector_count: u16) -> Self {
        Self(vec![None; slot(PhysReg::Vector(vector_count))])
    }

    pub fn writer(&self, place: PhysReg) -> Option<usize> {
        Some((*self.0.get(slot(place))?)? as usize)
    }

    #[inline(always)]
    pub fn follow(&mut self, step: &Executed) {
        let uses = match step.instruction {
            Decoded::Effect(effect) => &effect.possible_uses,
            _ => step.uses,
        };
        for used in uses.iter().filter(|it| it.role == UseKind::Written) {
            let slots = slot(used.place)..slot(used.place) + usize::from(used.words);
            // M0 can pick a register that no instruction names.
            if slots.end > self.0.len() {
                self.0.resize(slots.end, None);
            }
            self.0[slots].fill(Some(step.index as u32));
        }
    }
}
