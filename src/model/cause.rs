//! The likely cause of a wrong value. Failures of one bug share it, and results store its name.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use serde_with::{DeserializeFromStr, SerializeDisplay};

const UNEXPLAINED: &str = "wrong-value";
const FROM_INSTRUCTION: &str = "wrong-value-from-";

#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) enum Cause {
    /// The value would be right if the IR permitted this.
    Fault(Fault),
    Rule(MachineRule),
    Defect(Defect),
    /// Nothing is known but where the value first went wrong, if that: a mnemonic without its types
    /// and encoding, or an operation of the IR for which the code computes nothing.
    Unexplained(Option<String>),
    /// A name in the results of another release.
    Unknown(String),
}

/// A way in which code is wrong, from the narrowest to the widest. Excusing one widens what is
/// permitted by just that much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Fault {
    /// Half denormals are kept although the mode flushes them.
    HalfNotFlushed,
    /// The same for any type.
    DenormalPassedOn,
    ZeroSignLost,
    /// A half operation is rounded to f32, and then to half.
    HalfRoundedTwice,
    /// An operation and the `fptrunc` of its result round only once.
    FloatRoundingSkipped,
    /// A half operation's result keeps f32's precision.
    HalfRoundingSkipped,
    /// Half denormals are flushed although the mode keeps them.
    HalfFlushed,
    /// As if every operation had `contract`.
    Fused,
    /// As if every operation had `reassoc` and `contract`.
    SumRegrouped,
}

impl Fault {
    /// LangRef has an operation read a denormal as zero if the mode says so. llc's folds treat
    /// that as optional, and its maintainers defend them.
    pub fn is_disputed(self) -> bool {
        matches!(self, Self::HalfNotFlushed | Self::DenormalPassedOn)
    }
}

/// A rule that code has to keep on a real chip. `docs/machine-rules.md` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[cfg_attr(test, derive(strum::VariantArray))]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum MachineRule {
    MissingWait,
    MissingWaitForLdsLoad,
    MissingWaitOnEntry,
    MissingWaitOnReturn,
    MissingWaitAtBarrier,
    MissingWaitAtRelease,
    MissingWaitForWriteBack,
    MissingWaitAtAcquire,
    MissingWaitBetweenVolatiles,
    MissingCacheBits,
    MissingInvalidation,
    MissingWriteBack,
    ReorderedAccess,
    LostAtomicity,
    VolatileCountChanged,
    DataRace,
    OvertakenAccess,
    StaleScalarLoad,
    MissingWaitStates,
    MissingWaitForHazard,
    UnsafeReplay,
    IllegalClause,
    WrongVgprBank,
    WrongRoundingMode,
    HardwareErratum,
    IllegalOffset,
    MisalignedAccess,
    CalleeSavedRegisterChanged,
    CallersFrameChanged,
    UndeclaredRegister,
    UndeclaredLds,
    UndeclaredScratch,
    FlatScratchNotSet,
    StrayLoad,
}

/// What else the code can be seen to do wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[cfg_attr(test, derive(strum::VariantArray))]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Defect {
    NanBitsChanged,
    /// The value is right if each signalling NaN in the input is made quiet.
    SignallingNan,
    MissingStore,
    StrayStore,
    MissingEffect,
    StrayEffect,
    Trap,
    EndlessLoop,
    LostControlFlow,
    MisalignedAtomic,
    ForeignScratch,
    UnsignalledBarrier,
    /// In the output of a pass, as IR or as generic MIR.
    UndefinedBehaviour,
    /// Generic MIR has it where its input has a value, though a chip would compute that value.
    Poison,
    /// The one cause that takes the assembler to find.
    UnsupportedInstruction,
    UndeclaredWaveSize,
    UndeclaredArguments,
    WrongMetadata,
    WrongEntryPoint,
}

impl Cause {
    /// If that is all that is known.
    pub fn operation(&self) -> Option<&str> {
        if let Self::Unexplained(name) = self { name.as_deref() } else { None }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fault(fault) => fault.fmt(f),
            Self::Rule(rule) => rule.fmt(f),
            Self::Defect(defect) => defect.fmt(f),
            Self::Unexplained(None) => f.write_str(UNEXPLAINED),
            Self::Unexplained(Some(mnemonic)) => write!(f, "{FROM_INSTRUCTION}{mnemonic}"),
            Self::Unknown(name) => f.write_str(name),
        }
    }
}

/// For reading a stored cause. Each name gives the cause that has it.
impl FromStr for Cause {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        let named = (name.parse().map(Self::Fault))
            .or_else(|_| name.parse().map(Self::Rule))
            .or_else(|_| name.parse().map(Self::Defect));
        Ok(named.unwrap_or_else(|_| match name.strip_prefix(FROM_INSTRUCTION) {
            Some(mnemonic) => Self::Unexplained(Some(mnemonic.to_owned())),
            None if name == UNEXPLAINED => Self::Unexplained(None),
            None => Self::Unknown(name.to_owned()),
        }))
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn no_two_causes_share_a_name() {
        let faults = Fault::VARIANTS.iter().copied().map(Cause::Fault);
        let rules = MachineRule::VARIANTS.iter().copied().map(Cause::Rule);
        let defects = Defect::VARIANTS.iter().copied().map(Cause::Defect);
        for cause in faults.chain(rules).chain(defects) {
            assert_eq!(cause.to_string().parse(), Ok(cause));
        }
    }

    #[test]
    fn a_stored_name_is_read_and_written_back_unchanged() {
        for (name, cause) in [
            ("zero-sign-lost", Cause::Fault(Fault::ZeroSignLost)),
            ("missing-wait-for-lds-load", Cause::Rule(MachineRule::MissingWaitForLdsLoad)),
            ("nan-bits-changed", Cause::Defect(Defect::NanBitsChanged)),
            ("wrong-value", Cause::Unexplained(None)),
            ("wrong-value-from-v_mad", Cause::Unexplained(Some("v_mad".to_owned()))),
            ("of-a-later-release", Cause::Unknown("of-a-later-release".to_owned())),
        ] {
            assert_eq!(serde_json::from_value::<Cause>(name.into()).unwrap(), cause);
            assert_eq!(serde_json::to_value(&cause).unwrap(), name);
        }
    }
}
