//! What the [sanitizer](super::execute) reports: a kernel's own faults, each with its evidence.

use std::mem::discriminant;
use std::sync::Arc;

use super::discard::AccessEvent;
use super::windows::Window;
use crate::languages::ir::Type;
use crate::semantics::memory::Address;

/// One work-item's execution of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExecutionPoint {
    pub work_item: u32,
    pub line: u32,
}

impl From<AccessEvent> for ExecutionPoint {
    fn from(AccessEvent { work_item, line, .. }: AccessEvent) -> Self {
        Self { work_item, line }
    }
}

/// A variable or an `alloca`, as the IR declares it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct DeclaredObject {
    pub name: String,
    pub ty: Type,
    pub is_constant: bool,
}

/// Where a pointer leads, by what it was derived from. An offset is in bytes, and may lie outside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pointee {
    Object { object: Arc<DeclaredObject>, offset: i64, size: u64 },
    Buffer { window: Window, offset: i64 },
    Nothing(Address),
}

/// What a program does with a value that makes it matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum ValueUse {
    #[strum(to_string = "a store")]
    Store,
    #[strum(to_string = "a branch")]
    Branch,
    #[strum(to_string = "an address")]
    Address,
    #[strum(to_string = "a division")]
    Division,
}

/// An operation that has no defined result for its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadOperands {
    #[error("{a} {operator} {b} overflows {width} bits")]
    Overflow { a: i128, operator: &'static str, b: i128, width: u32 },
    #[error("{0} is divided by zero")]
    ZeroDivisor(i128),
    #[error("a value of {width} bits is shifted by {amount}")]
    Shift { amount: i128, width: u32 },
    #[error("a float is converted to an integer of {0} bits, which cannot hold it")]
    Conversion(u32),
    #[error("a NaN or an infinity occurs where fast math rules it out")]
    FastMath,
    #[error("a vector is indexed by {0}, beyond its end")]
    VectorIndex(i128),
    #[error("an operation on {0} breaks what its flags promise")]
    BrokenFlag(i128),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SanitizerFault {
    Race {
        pointee: Pointee,
        earlier: AccessEvent,
        later: AccessEvent,
    },
    OutOfBounds {
        pointee: Pointee,
        access: AccessEvent,
    },
    /// The scope of the variable has ended.
    Dangling {
        pointee: Pointee,
        access: AccessEvent,
    },
    /// It leaves a row or a member, but not the object.
    Subscript {
        pointee: Pointee,
        index: i64,
        length: u64,
        at: ExecutionPoint,
    },
    Misaligned {
        pointee: Pointee,
        align: u64,
        access: AccessEvent,
    },
    /// Without a pointee, the IR itself has `undef` there.
    Uninitialised {
        pointee: Option<Pointee>,
        read: ExecutionPoint,
        used: (ValueUse, ExecutionPoint),
    },
    /// A division is at fault at once, and any other operation when its poison is used.
    Arithmetic {
        operands: BadOperands,
        at: ExecutionPoint,
        used: Option<(ValueUse, ExecutionPoint)>,
    },
    BarrierDivergence {
        arrived: ExecutionPoint,
        absent: u32,
        /// The line of the barrier at which the absent work-item waits instead.
        elsewhere: Option<u32>,
    },
    Trap(ExecutionPoint),
}

impl SanitizerFault {
    /// Two faults of one kind on the same lines are one mistake.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (discriminant(self), self.lines()) == (discriminant(other), other.lines())
    }

    pub(super) fn lines(&self) -> [u32; 2] {
        match *self {
            Self::Race { earlier, later, .. } => [earlier.line, later.line],
            Self::OutOfBounds { access, .. }
            | Self::Dangling { access, .. }
            | Self::Misaligned { access, .. } => [access.line; 2],
            Self::Subscript { at, .. }
            | Self::Uninitialised { read: at, .. }
            | Self::Arithmetic { at, .. }
            | Self::BarrierDivergence { arrived: at, .. }
            | Self::Trap(at) => [at.line; 2],
        }
    }
}
