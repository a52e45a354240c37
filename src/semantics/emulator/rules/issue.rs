//! The rules on when an instruction may be issued, whatever its registers.

use super::{Checked, Executed, MachineRule, Unchecked};
use crate::isa::effect::{EffectOperation, InterpolationStep, ParameterSource};
use crate::isa::float::{Format, RoundingMode};
use crate::isa::memory_model::AccessKind;
use crate::isa::operation::ControlOperation;
use crate::isa::{Counter, Feature, Meaning};
use crate::semantics::emulator::decode::footprint::Footprint;
use crate::semantics::emulator::decode::instruction::Decoded;
use crate::semantics::emulator::units::control::Control;

const MESSAGE_NEEDS_A_PAUSE: &str =
    "the message that frees a wave's VGPRs must not follow another instruction at once";

/// What all instructions of a clause have to share.
#[derive(PartialEq)]
enum ClauseType {
    Memory(Option<Counter>, Option<AccessKind>),
    Arithmetic,
    Other,
}

/// `None` for an instruction that any clause may hold.
fn clause_type(step: &Executed, index: usize) -> Option<ClauseType> {
    let Footprint { counter, row, .. } = step.program.footprints[index];
    Some(match &step.program.instructions[index] {
        Decoded::Control(Control::Nothing | Control::Idle(_)) | Decoded::Unmodelled(_) => {
            return None;
        }
        _ if matches!(
            row.map(|it| it.meaning),
            Some(Meaning::Control(ControlOperation::SetBanks))
        ) =>
        {
            return None;
        }
        _ if matches!(counter, Some(Counter::Local | Counter::Scalar)) => {
            ClauseType::Memory(counter, None)
        }
        Decoded::Transfer(transfer) => {
            let has_kind = step.program.chip.has(Feature::ClausesByAccessKind);
            ClauseType::Memory(counter, has_kind.then(|| transfer.kind()))
        }
        Decoded::Compared(it) if it.access().is_some() => ClauseType::Memory(counter, it.access()),
        Decoded::Arithmetic(it) if !it.is_scalar() => ClauseType::Arithmetic,
        Decoded::CrossLane(_) | Decoded::Matrix(_) => ClauseType::Arithmetic,
        _ => ClauseType::Other,
    })
}

pub(super) fn check(step: &Executed, control: &Control, unchecked: &mut Unchecked) -> Checked {
    let (program, index) = (step.program, step.index);
    match *control {
        // On gfx10, another type only ends the clause. RDNA1 4.1.1.
        Control::Clause(length) if program.chip.has(Feature::StrictClauses) => {
            let members = (index + 1..program.instructions.len()).take(length.into());
            let mut types = members.filter_map(|it| Some((it, clause_type(step, it)?)));
            let Some((_, first)) = types.clone().next() else { return Ok(()) };
            let Some((stranger, _)) =
                types.find(|(_, it)| *it != first || *it == ClauseType::Other)
            else {
                return Ok(());
            };
            let conduct = "has an instruction of another type in a clause".to_owned();
            Executed { index: stranger, ..*step }.breaks(
                MachineRule::IllegalClause,
                Some(index),
                conduct,
            )
        }
        Control::FreeVgprs if program.chip.has(Feature::VgprReleaseHazard) => {
            let before = index.checked_sub(1).map(|it| &program.instructions[it]);
            if matches!(before, Some(Decoded::Control(Control::Idle(_)))) {
                return Ok(());
            }
            if !step.reference.contract().knows_vgpr_release_hazard {
                *unchecked |= Unchecked::VGPR_RELEASE;
                return Ok(());
            }
            let conduct = "frees its VGPRs without a wait state before".to_owned();
            (step.breaks(MachineRule::MissingWaitStates, None, conduct)).map_err(|it| {
                Box::new(
                    it.cited("LLVM's requiresNopBeforeDeallocVGPRs", Some(MESSAGE_NEEDS_A_PAUSE)),
                )
            })
        }
        _ => Ok(()),
    }
}

/// The first step of an interpolation of halves from LDS has to round toward zero.
pub(super) fn check_rounding(step: &Executed, operation: EffectOperation) -> Checked {
    let EffectOperation::Interpolate(it) = operation else { return Ok(()) };
    let is_concerned =
        it.is_half && it.step == InterpolationStep::First && it.parameters != ParameterSource::Quad;
    if !is_concerned || step.wave.mode().rounding(Format::F16) == RoundingMode::TowardZero {
        return Ok(());
    }
    let conduct = "interpolates halves, though MODE does not round them toward zero".to_owned();
    step.breaks(MachineRule::WrongRoundingMode, None, conduct)
}
