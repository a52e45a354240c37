//! Private variables that are used through a pointer after their scope has ended.

use rustc_hash::FxHashMap;

use crate::semantics::interpreter::execute::Executor;
use crate::semantics::interpreter::execute::wave::IrWave;
use crate::semantics::interpreter::faults::SanitizerFault;
use crate::semantics::interpreter::program::{Op, Primitive};
use crate::semantics::interpreter::races::{Atomicity, Direction};
use crate::semantics::interpreter::value::Provenance;
use crate::semantics::memory::Address;
use crate::support::bits::ones;

/// By an object and a wave of the workgroup, the lanes that have left the object's scope.
pub(super) type EndedScopes = FxHashMap<(u32, u32), u64>;

impl Executor<'_> {
    /// The operand of a mark of lifetime is an `alloca`, and so the same object in all lanes.
    pub(super) fn mark_scope(&mut self, wave: &IrWave, op: &Op, lanes: u64) {
        let pointer = self.get(wave, op.operands[0], lanes.trailing_zeros() as usize);
        if let Provenance::Object(object) = pointer.provenance {
            let ended = self.state.sanitizer.ended.entry((object, wave.id.index)).or_default();
            let starts = matches!(op.primitive, Primitive::StartLifetime);
            *ended = if starts { *ended & !lanes } else { *ended | lanes };
        }
    }

    /// Before an operation accesses memory.
    #[inline]
    pub(super) fn check_scopes(&mut self, wave: &IrWave, op: &Op, lanes: u64) {
        let directions: &[_] = match op.primitive {
            _ if self.state.sanitizer.ended.is_empty() => &[],
            Primitive::Load(_) => &[Direction::Read],
            Primitive::CopyBytes { .. } => &[Direction::Write, Direction::Read],
            _ => &[Direction::Write],
        };
        for (&slot, &direction) in op.operands.iter().zip(directions) {
            let pointers = wave.register(self.constants, slot);
            let ended_in = |provenance| match provenance {
                Provenance::Object(object) => {
                    self.state.sanitizer.ended.get(&(object, wave.id.index)).map_or(0, |&it| it)
                }
                _ => 0,
            };
            let (pointing, pointee) = pointers.pointing();
            let others = ones(lanes & !pointers.plain());
            let dangling = others.fold(lanes & pointing & ended_in(pointee), |dangling, lane| {
                dangling | 1 << lane & ended_in(pointers.get(lane).provenance)
            });
            if let Some(lane) = ones(dangling).next() {
                let pointer = pointers.get(lane);
                let pointee =
                    self.pointee(pointer.provenance, Address::global(pointer.bits as u64));
                let access = wave.item(lane).accessor(op, Atomicity::Plain).event(direction);
                self.state.sanitizer.report(SanitizerFault::Dangling { pointee, access });
            }
        }
    }
}
