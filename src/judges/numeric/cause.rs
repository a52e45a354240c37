//! Names the likely cause of a failure, so that the failures of one bug read as one.

use strum::VariantArray;

use super::inputs::Input;
use super::trial::{Finding, Trial};
use crate::model::suite::Fault;
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{self, SliceStep};
use crate::semantics::interpreter::{Leniency, Permitted};
use crate::support::text::static_regex;

pub(super) fn leniency_of(fault: &Fault) -> Leniency {
    match fault {
        Fault::ZeroSignLost => Leniency::ZERO_SIGN_LOST,
        Fault::HalfRoundedTwice => Leniency::HALF_ROUNDED_TWICE,
        Fault::FloatRoundingSkipped => Leniency::FLOAT_ROUNDING_SKIPPED,
        Fault::HalfRoundingSkipped => Leniency::HALF_ROUNDING_SKIPPED,
        Fault::HalfFlushed => Leniency::HALF_FLUSHED,
        Fault::HalfNotFlushed => Leniency::HALF_NOT_FLUSHED,
        Fault::Fused => Leniency::FUSED,
        Fault::SumRegrouped => Leniency::SUM_REGROUPED,
    }
}

/// The first fault that would make the value right, if the IR permitted it.
pub(super) fn explaining_fault(trial: &Trial, input: &Input) -> Result<Option<Fault>, Unmodelled> {
    let (pair, granted) = (trial.pair, trial.interpreter.leniency());
    let fixed = |trial: &Trial| {
        trial.interpreter.outputs().iter().filter(|it| it.permitted != Permitted::Anything).count()
    };
    for fault in Fault::VARIANTS {
        let program = pair.lenient(granted | leniency_of(fault))?;
        let mut lenient = Trial::new(pair, &program, trial.code);
        let finding = lenient.run(&mut input.clone(), None)?;
        if matches!(finding, Finding::Agreed) && fixed(&lenient) >= fixed(trial) {
            return Ok(Some(*fault));
        }
    }
    Ok(None)
}

/// The last instruction that computes, rather than moves or packs, on the way to the value.
pub(super) fn suspect(steps: &[SliceStep]) -> Option<String> {
    let moves = static_regex!(
        r"^(global|flat|scratch|t?buffer|ds)_(load|store|read|write)|^s_(buffer_)?load|_mov|_(read|write)(first)?lane|accvgpr"
    );
    let packs = static_regex!(
        r"^[sv]_(dual_)?(and|or|lshl|lshr|lshl_or|lshlrev|lshrrev|perm|pack\w*|cndmask|cselect)_b\d+"
    );
    let encoding = static_regex!(r"_(e32|e64|sdwa|dpp|e64_dpp)$");
    let computing =
        || steps.iter().rev().map(|step| &step.mnemonic).filter(|it| !moves.is_match(it));
    let found = computing().find(|it| !packs.is_match(it)).or_else(|| computing().next());
    let found = found.or_else(|| steps.last().map(|step| &step.mnemonic));
    found.map(|mnemonic| encoding.replace(mnemonic, "").into_owned())
}

pub(super) fn conduct(fault: emulator::Fault) -> &'static str {
    use emulator::Fault::*;
    match fault {
        Trap => "trap",
        WildJump | RunsOffEnd | NoReturn => "lost-control-flow",
        MisalignedAtomic => "misaligned-atomic",
        ForeignScratch => "foreign-scratch",
        UnsignalledBarrier => "unsignalled-barrier",
    }
}
