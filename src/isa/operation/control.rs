//! A row that steers a wave, waits, or sets a mode.

use crate::isa::counter::Queue;
use crate::isa::memory_model::CacheControl;

/// The register on which a branch depends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BranchCondition {
    Scc,
    Vcc,
    Exec,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ControlOperation {
    /// It changes only when things happen.
    Timing,
    /// A scalar load without a result.
    Prefetch,
    /// It tells the hardware how to issue the instructions that follow.
    IssueHint,
    /// As many of those as its operand says, and one more, are issued together.
    Clause,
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
    /// It jumps by a distance in bytes.
    AddPc,
    SwapPc,
    Call,
    End,
    Trap,
    Message,
    Barrier,
    SignalBarrier {
        /// SCC says whether no other wave has signalled it yet.
        tells_first: bool,
    },
    WaitForBarrier,
    GetRegister,
    SetRegister,
    /// Sets four bits of MODE, from this one on.
    SetMode(u32),
    SetBanks,
    IndexingOn,
    IndexingOff,
    SetIndex,
    SetIndexedOperands,
}
