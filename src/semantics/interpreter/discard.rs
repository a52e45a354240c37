//! Why a run says nothing about the code: the IR has undefined behaviour, or reaches a limit.

use std::fmt;

use crate::semantics::address::Address;
use crate::semantics::footprint::ReportedAccess;

/// The evidence is boxed, since every operation of every lane returns room for one of these.
#[derive(Clone, Debug, PartialEq, Eq, strum::EnumDiscriminants)]
#[strum_discriminants(name(DiscardKind), derive(PartialOrd, Ord, strum::Display))]
#[strum_discriminants(doc = "A discard without its evidence, by which inputs are counted.")]
pub(crate) enum Discard {
    #[strum_discriminants(strum(to_string = "an undefined division"))]
    Division,
    #[strum_discriminants(strum(to_string = "an access outside every allocation"))]
    OutOfBounds(Box<OutOfBounds>),
    #[strum_discriminants(strum(to_string = "a misaligned access"))]
    Misaligned,
    #[strum_discriminants(strum(
        to_string = "an address or a branch that rests on an undefined value"
    ))]
    UndefinedUse,
    #[strum_discriminants(strum(to_string = "`unreachable`, a trap or a false assumption"))]
    Unreachable,
    #[strum_discriminants(strum(
        to_string = "a call through a pointer to no function of the module"
    ))]
    UnknownCallee,
    #[strum_discriminants(strum(to_string = "a data race"))]
    Race(Box<DataRace>),
    #[strum_discriminants(strum(to_string = "an overlap of accesses that the IR keeps apart"))]
    Aliasing,
    #[strum_discriminants(strum(
        to_string = "a value that differs between lanes where it must not"
    ))]
    Divergence,
    #[strum_discriminants(strum(to_string = "inactive lanes where a whole wave is needed"))]
    InactiveLanes,
    #[strum_discriminants(strum(to_string = "a buffer descriptor that is not modelled"))]
    Descriptor,
    #[strum_discriminants(strum(
        to_string = "an interrupt of the host, whose reply is not modelled"
    ))]
    Host,
    #[strum_discriminants(strum(to_string = "the step limit"))]
    StepLimit,
    #[strum_discriminants(strum(to_string = "the memory limit"))]
    MemoryLimit,
}

impl Discard {
    pub fn kind(&self) -> DiscardKind {
        self.into()
    }
}

impl fmt::Display for Discard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OutOfBounds(evidence) => write!(f, "{}: {evidence}", self.kind()),
            Self::Race(evidence) => write!(f, "{} {evidence}", self.kind()),
            _ => self.kind().fmt(f),
        }
    }
}

impl std::error::Error for Discard {}

/// One work-item's execution of an instruction that accesses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AccessEvent {
    pub kind: ReportedAccess,
    /// As `Launch::work_item` numbers it.
    pub work_item: u32,
    /// Of the instruction, in the text of the IR.
    pub line: u32,
}

impl fmt::Display for AccessEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} by work-item {} on line {}", self.kind, self.work_item, self.line)
    }
}

/// Two accesses that no barrier orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at {address} between {earlier} and {later}")]
pub(crate) struct DataRace {
    /// The first byte of the later access at which it races.
    pub address: Address,
    /// In the order in which the interpreter ran them.
    pub earlier: AccessEvent,
    pub later: AccessEvent,
}

/// An access that leaves the object of its pointer, or writes to one that is constant.
///
/// A vector, a struct or a `memcpy` is accessed a scalar at a time. This is the first at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{access}, of size {size} at {address}")]
pub(crate) struct OutOfBounds {
    pub address: Address,
    /// In bytes.
    pub size: u64,
    pub access: AccessEvent,
}

impl From<DataRace> for Discard {
    #[cold]
    fn from(race: DataRace) -> Self {
        Self::Race(Box::new(race))
    }
}

impl From<OutOfBounds> for Discard {
    #[cold]
    fn from(access: OutOfBounds) -> Self {
        Self::OutOfBounds(Box::new(access))
    }
}
