//! Lanes that are killed, and helper lanes, which run only so that their quad has derivatives.
//!
//! A helper lane computes and branches like any other, but leaves nothing behind. The compiler has
//! to run it only for the values that are demanded in whole quads. Anywhere else it may be active
//! or not, so what another lane would see of it there is undefined.

use super::wave::IrWave;
use super::{Discarded, Executor};
use crate::semantics::effects::{Audience, EffectOrder};
use crate::semantics::interpreter::Discard;
use crate::semantics::interpreter::layout::AddressSpace;
use crate::semantics::interpreter::program::{
    AccessMode, AddressForm, ExecOp, LaneOp, Op, Primitive,
};
use crate::semantics::interpreter::races::Atomicity;
use crate::semantics::interpreter::value::{KnownBits, StateValue};
use crate::semantics::launch::{ExtraLanes, whole_quads};
use crate::support::bits::ones;

impl Executor<'_> {
    pub(super) fn change_lanes(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        change: ExecOp,
        lanes: u64,
    ) -> Result<(), Discarded> {
        match change {
            ExecOp::Demand => {}
            ExecOp::IsLive | ExecOp::WasActive => {
                let own = if change == ExecOp::IsLive { !wave.helpers } else { wave.id.exec };
                ones(lanes).for_each(|it| {
                    wave.set(op.result, it, StateValue::exact((own >> it & 1).into()))
                });
            }
            ExecOp::End if !self.has_converged(wave) => {
                return self.discard(wave, lanes, Discard::Divergence);
            }
            ExecOp::End => wave.stop(lanes),
            ExecOp::Set => {
                let kept = self.lanes_where(wave, op, lanes, |bits, lane| bits >> lane & 1 == 1)?;
                wave.stop(lanes & !kept);
            }
            ExecOp::Kill | ExecOp::Demote => {
                let ended = self.lanes_where(wave, op, lanes, |bits, _| bits == 0)?;
                let has_helpers = self.program.survey.extra_lanes == ExtraLanes::Helpers;
                if change == ExecOp::Demote && has_helpers {
                    wave.helpers |= ended;
                } else {
                    wave.stop(ended);
                }
                wave.stop(!whole_quads(wave.live()));
                // The wave may end here, or go on without lanes and still send its messages.
                let mut effects = self.program.effects.iter().filter_map(|it| it.effect.as_ref());
                if wave.live() == 0 && effects.any(|it| it.audience == Audience::Wave) {
                    return self.discard(wave, wave.id.exec, Discard::Divergence);
                }
            }
        }
        Ok(())
    }

    /// The operand steers the lanes, as that of a branch does.
    fn lanes_where(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
        holds: fn(u128, usize) -> bool,
    ) -> Result<u64, Discarded> {
        let mut found = 0;
        for lane in ones(lanes) {
            let value = self.get(wave, op.operands[0], lane);
            match self.taint_control(wave.item(lane), value) {
                Ok(_) => found |= u64::from(holds(value.bits, lane)) << lane,
                Err(reason) => self.discard(wave, 1 << lane, reason)?,
            }
        }
        Ok(found)
    }

    /// Those of `lanes` that run an operation, of which some are helpers.
    #[cold]
    pub(super) fn admit_helpers(
        &mut self,
        wave: &mut IrWave,
        op: &Op,
        lanes: u64,
    ) -> Result<u64, Discarded> {
        let is_own = |space| space == AddressSpace::Private;
        let leaves_something = match op.primitive {
            Primitive::Store(AccessMode { addressing, .. }, _) => {
                !matches!(addressing, AddressForm::Pointer(space) if is_own(space))
            }
            Primitive::Load(access) => access.atomicity != Atomicity::Plain,
            Primitive::CopyBytes { spaces: [space, _], .. } | Primitive::SetBytes(space) => {
                !is_own(space)
            }
            Primitive::Effect(site) => match &self.program.effects[site as usize].effect {
                // The code may or may not have lanes active here that were demoted.
                Some(it)
                    if it.audience == Audience::Wave
                        && lanes & wave.helpers & wave.id.exec != 0 =>
                {
                    self.discard(wave, lanes, Discard::Divergence)?;
                    true
                }
                effect => effect.as_ref().is_some_and(|it| it.order != EffectOrder::Pure),
            },
            _ => false,
        };
        if !leaves_something {
            return Ok(lanes);
        }
        ones(lanes & wave.helpers).for_each(|lane| wave.set(op.result, lane, StateValue::UNDEF));
        Ok(lanes & wave.live())
    }

    /// After an operation across lanes: takes back what depends on whether it ran in whole quads.
    #[cold]
    pub(super) fn blur(&mut self, wave: &mut IrWave, op: &Op, across: LaneOp, lanes: u64) {
        let doubtful = whole_quads(lanes) & !(lanes & !wave.helpers);
        if doubtful == 0 || self.program.survey.whole_quad_sites.contains(&op.site) {
            return;
        }
        let first_live = (lanes & !doubtful).trailing_zeros() as usize % 64;
        for lane in ones(lanes) {
            let operand = |index: usize, lane| self.get(wave, op.operands[index], lane);
            let result = wave.result(op, lane);
            let is_sure = match across {
                LaneOp::Ballot => {
                    let (width, nondets) = (op.kind.bits(), &mut self.state.nondets);
                    let KnownBits { bits, unknown } = nondets.known(result, width);
                    let known = KnownBits::new(bits, unknown | u128::from(doubtful));
                    let blurred =
                        StateValue { taint: result.taint, ..nondets.of_known(known, width) };
                    wave.set(op.result, lane, blurred);
                    true
                }
                LaneOp::Read => {
                    doubtful.unbounded_shr(operand(1, lane).bits.min(64) as u32) & 1 == 0
                }
                LaneOp::First => {
                    lanes & !doubtful != 0 && operand(0, first_live).bits == result.bits
                }
                LaneOp::SetInactive => wave.helpers >> lane & 1 == 0,
                LaneOp::Reduce(_) | LaneOp::Send => false,
                _ => true,
            };
            if !is_sure {
                wave.set(op.result, lane, StateValue::UNDEF);
            }
        }
    }
}
