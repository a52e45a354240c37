//! Watches a wave for the hazards that its program could run into.

use std::cmp::Reverse;

use super::{Checked, Executed, MachineRule};
use crate::isa::hazard::{Hazard, Mitigation, OperandRoles};
use crate::semantics::emulator::decode::hazards::{
    HazardMatcher, HazardProfile, PartialHazard, PossibleHazards,
};
use crate::semantics::emulator::state::registers::{PhysReg, SGPRS};
use crate::support::text::counted;

pub(super) struct Pipeline<'a> {
    profiles: &'a [HazardProfile],
    matcher: HazardMatcher<'a>,
    has_unknown_caller: bool,
}

impl<'a> Pipeline<'a> {
    /// `None` if there is nothing to watch for.
    pub fn new(possible: &'a PossibleHazards, has_unknown_caller: bool) -> Option<Box<Self>> {
        let PossibleHazards { hazards, profiles } = possible;
        (!hazards.is_empty()).then(|| {
            let matcher = HazardMatcher::new(hazards, has_unknown_caller);
            Box::new(Self { profiles, matcher, has_unknown_caller })
        })
    }

    /// `is_indexed` if M0 has picked other registers than the instruction names.
    pub fn follow(&mut self, step: &Executed, is_indexed: bool) -> Checked {
        let named = &self.profiles[step.index];
        let indexed = is_indexed.then(|| named.with_vectors(step.uses, step.program.chip));
        self.matcher.follow(step.index, indexed.as_ref().unwrap_or(named), true);
        let completed = self.matcher.completed.iter().map(|it| (it, self.hazard(it)));
        let gravest = completed
            .min_by_key(|(_, hazard)| (hazard.assumption.is_some(), Reverse(wait_states(hazard))));
        let Some((partial, hazard)) = gravest else { return Ok(()) };
        let operand = hazard.links.last().and_then(|link| link.operand);
        let is_write = operand.is_some_and(|operand| operand.roles == OperandRoles::WRITTEN);
        broken(step, partial, hazard, if is_write { "overwrites" } else { "uses" })
    }

    /// A callee that is not there is taken to guard against all that its caller has begun.
    pub fn drain(&mut self) {
        self.matcher.open.clear();
    }

    /// What comes next may at once read a result, or a register that a function has to preserve.
    pub fn check_return(&self, step: &Executed) -> Checked {
        let contract = step.reference.contract();
        let preserved = if self.has_unknown_caller { contract.preserved.sgprs } else { 0 };
        let live = preserved | if step.program.is_compiled { contract.result_sgprs } else { 0 };
        let is_handed_back = |partial: &&PartialHazard| {
            let hazard = self.hazard(partial);
            let is_live = matches!(
                partial.register(),
                Some(PhysReg::Scalar(index @ ..SGPRS)) if live >> index & 1 == 1
            );
            is_live && hazard.spans_calls && partial.lacks_only_last_link(hazard)
        };
        let handed_back = self.matcher.open.iter().find(is_handed_back);
        handed_back.map_or(Ok(()), |it| broken(step, it, self.hazard(it), "hands back"))
    }

    fn hazard(&self, partial: &PartialHazard) -> &'static Hazard {
        self.matcher.hazards[partial.hazard_index()]
    }
}

fn wait_states(hazard: &Hazard) -> u8 {
    hazard.links.last().and_then(|link| link.window.limits[0]).map_or(0, |(_, limit)| limit)
}

fn broken(step: &Executed, partial: &PartialHazard, hazard: &Hazard, verb: &str) -> Checked {
    let (rule, lack) = match hazard.mitigation {
        Mitigation::WaitStates => {
            let passed = counted(partial.passed().into(), "wait state");
            let lack = format!("after {passed} instead of {}", wait_states(hazard));
            (MachineRule::MissingWaitStates, lack)
        }
        Mitigation::Wait(lack) => (MachineRule::MissingWaitForHazard, lack.to_owned()),
        Mitigation::ClauseBreak(lack) => (MachineRule::UnsafeReplay, lack.to_owned()),
        Mitigation::Workaround(lack) => (MachineRule::HardwareErratum, lack.to_owned()),
    };
    let conduct = match (partial.register(), hazard.mitigation) {
        (Some(place), _) => format!("{verb} {} {lack}", step.program.name_of(place)),
        (None, Mitigation::WaitStates) => format!("goes on {lack}"),
        (None, _) => lack,
    };
    let checked = step.breaks(rule, partial.earlier, conduct);
    checked.map_err(|violation| Box::new(violation.cited(hazard.source, hazard.assumption)))
}
