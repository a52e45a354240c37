//! The plain data that all layers speak of: targets, cells, suites, outcomes and reports.

mod array;
mod cancellation;
mod cause;
mod cell;
mod change;
mod check;
mod denormal;
mod differential;
mod form;
mod gap;
mod host_launch;
mod judgement;
mod kernel_fault;
mod numeric;
mod outcome;
mod pins;
mod recording;
mod report;
mod resources;
mod search;
pub(crate) mod suite;
mod target;
mod tool_failure;
mod trace;
mod trend;
pub(crate) mod triple;
mod tuning;
mod user_launch;
mod verdict;
mod version;
mod wrong_value;

pub(crate) use array::{ArrayData, ArrayType, ElementType};
pub(crate) use cancellation::Cancellation;
pub(crate) use cause::{Cause, Defect, Fault, MachineRule};
pub(crate) use cell::{Cell, PartialCell, Selector, Spelling};
pub(crate) use change::{Change, ChangeKind};
pub(crate) use check::Check;
pub(crate) use denormal::Denormal;
pub(crate) use differential::{DifferentialResult, Divergence, Freedom, Remedy};
pub(crate) use form::{FAST_MATH_FLAGS, Form, Forms, Found, Item, Shape, Tally};
pub(crate) use gap::{Gap, GapKind};
pub(crate) use host_launch::{BufferPosition, HostLaunch, HostValue};
pub(crate) use judgement::{
    Attachments, FormsShown, GENERATED_FILES, Judgement, Note, Scope, Subject,
};
pub(crate) use kernel_fault::{FaultEvent, KernelFault, KernelFaultKind, KernelFaults};
pub(crate) use numeric::{
    Basis, Bits, Coverage, MEMORY_NAMED, NotAssembled, NumericPass, Refusals, ShownInput, Values,
};
pub(crate) use outcome::{Failure, Outcome, Recorded, Skip, Status, XfailReason};
pub(crate) use pins::{Literal, Pin, Pinned, Pins, names_parameter};
pub(crate) use recording::{Caller, Hex, Recording, Region};
pub(crate) use report::{Gates, Report, Shard, ShardRecord, StopReason, ToolchainInfo};
pub(crate) use resources::{ResourceChange, ResourceKind, Resources};
pub(crate) use search::{DEFAULT_SAMPLES, Exhaustion, ProgressMeter, Replay, Search};
pub(crate) use target::{Fact, Target, Targets};
pub(crate) use tool_failure::{BadOutput, Diagnosis, Exit, MAX_OUTPUT_BYTES, ToolFailure};
pub(crate) use trace::{TraceStep, TraceWrite, WitnessTrace, WrittenKind};
pub(crate) use trend::{SinceBaseline, Trend};
pub(crate) use tuning::Tuning;
pub(crate) use user_launch::{
    ArgumentValue, Closeness, ElementDifference, LaunchAnswer, LaunchArgument, LaunchFindings,
    MAX_BUFFER_BYTES, ReferenceComparison, UserLaunch, ensure_within_limits,
};
pub(crate) use verdict::{Conclusion, RunVerdict};
pub(crate) use version::Version;
pub(crate) use wrong_value::{
    Certainty, Reproduction, SimilarDeviation, Witness, WrongBehaviour, WrongValue,
};
