//! A row that steers a wave, waits, or sets a mode.

use crate::isa::counter::Queue;

/// The register on which a branch depends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BranchCondition {
    Scc,
    Vcc,
    Exec,
}

/// What the memory model does to a vector cache.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CacheControl {
    Invalidate,
    WriteBack,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ControlOperation {
    /// It changes only when things happen, or what a cache holds.
    Timing,
    /// It tells the hardware how to issue the instructions that follow.
    IssueHint,
    /// It says how far ahead instructions are fetched.
    SetPrefetchMode,
    /// These two pass through their unit and do nothing.
    VectorIdle,
    LdsIdle,
    /// It holds the next instruction back for a hazard that the hardware does not check.
    WaitForAlu,
    /// It passes as many wait states as its operand says, and one more.
    Idle,
    /// `s_waitcnt`.
    WaitCombined,
    WaitFor(&'static [Queue]),
    WaitForAll,
    Cache(CacheControl),
    Branch,
    BranchIf {
        on: BranchCondition,
        is_zero: bool,
    },
    GetPc,
    SetPc,
    SwapPc,
    Call,
    End,
    Trap,
    Message,
    Barrier,
    SignalBarrier,
    WaitForBarrier,
    GetRegister,
    SetRegister,
    /// Sets four bits of MODE, from this one on.
    SetMode(u32),
    IndexingOn,
    IndexingOff,
    SetIndex,
    SetIndexedOperands,
}
