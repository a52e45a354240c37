//! A function and its callees as the interpreter runs them: blocks of operations on scalars.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::faults::{DeclaredObject, Pointee};
use super::floats::{FloatOp, FloatRules, Regrouping, SignChange};
use super::host::{HostSetting, IrForm, SanitizerIntrinsic};
use super::integer::{IntOp, Integer, Sign};
use super::layout::{AddressSpace, Kind};
use super::outline::Outline;
use super::races::Atomicity;
use super::sites::EffectSite;
use super::survey::{InputRole, Survey};
use super::value::StateValue;
use crate::isa::float::Format;
use crate::isa::matrix::MatrixProduct;
use crate::isa::operation::Transposition;
use crate::isa::{Chip, LaneFunction, ModeRegister};
use crate::languages::ir::{Flags, FloatClasses, FloatPredicate, IntPredicate, MemoryHints};
use crate::semantics::dpp::Dpp;
use crate::semantics::effects::EffectOrder;
use crate::semantics::history::{Access, MemoryOrder};
use crate::support::bits::mask;

pub(crate) struct LoweredProgram {
    /// The first is the one that is launched or called.
    pub(super) routines: Vec<Routine>,
    pub(super) constants: Vec<StateValue>,
    pub(super) variables: Vec<Variable>,
    /// Each instruction that loads, stores or updates.
    pub(super) accesses: Vec<(Access, MemoryHints)>,
    pub effects: Vec<Arc<EffectSite>>,
    pub(super) rules: FloatRules,
    pub(super) chip: Chip,
    /// Of each scalar of the first routine's parameters.
    pub parameter_roles: Vec<InputRole>,
    /// Of the loads that have one, by site.
    pub(super) load_roles: FxHashMap<u32, InputRole>,
    pub survey: Survey,
    pub outline: Outline,
    pub(super) host: Option<HostSetting>,
    /// For the sanitizer, the `alloca`s by site.
    pub(super) declarations: FxHashMap<u32, Arc<DeclaredObject>>,
}

impl LoweredProgram {
    /// That in which a wave starts.
    pub(super) fn first_mode(&self) -> ModeRegister {
        ModeRegister::new(self.rules.mode, self.chip)
    }

    /// The variable in global memory that holds an address.
    pub fn variable_at(&self, address: u64) -> Option<Pointee> {
        let Variable { declared, extent, .. } =
            self.variables.iter().find(|it| it.extent.contains(&address))?;
        let (offset, size) = ((address - extent.start).cast_signed(), extent.end - extent.start);
        Some(Pointee::Object { object: declared.clone(), offset, size })
    }

    /// The name and the bytes of each variable in local memory whose address is known.
    pub fn placed_variables(&self) -> impl Iterator<Item = (&str, Range<u64>)> {
        let placed = self.variables.iter().filter(|it| it.is_placed);
        placed.map(|it| (it.declared.name.as_str(), it.extent.clone()))
    }

    pub(super) fn sanitized(&self) -> Option<IrForm> {
        self.host?.sanitized
    }

    /// Whether an ordinary access through a descriptor could conflict with one that converts.
    pub fn may_share_a_buffer_with(&self, site: &EffectSite) -> bool {
        let writes = site.effect.as_ref().is_some_and(|it| it.order != EffectOrder::Pure);
        let blocks = self.routines.iter().flat_map(|routine| &routine.blocks);
        blocks.flat_map(LoweredBlock::ops).any(|op| match op.primitive {
            Primitive::Store(AccessMode { addressing: AddressForm::Buffer { .. }, .. }, _) => true,
            Primitive::Load(AccessMode { addressing: AddressForm::Buffer { .. }, .. }) => writes,
            _ => false,
        })
    }

    pub fn has_accesses(&self) -> bool {
        !self.accesses.is_empty() || self.survey.moves_blocks
    }

    pub(super) fn role(&self, site: u32) -> InputRole {
        self.load_roles.get(&site).copied().unwrap_or_default()
    }
}

/// A global variable, or one in local memory.
pub(super) struct Variable {
    pub declared: Arc<DeclaredObject>,
    pub extent: Range<u64>,
    pub initial: Initial,
    /// It lies in local memory, where the code has it.
    pub is_placed: bool,
}

pub(super) enum Initial {
    Undef,
    /// Whatever the world outside has put there.
    Input,
    /// These bytes, and then zeros. `None` is undefined.
    Bytes(Vec<Option<u8>>),
}

#[derive(Default)]
pub(super) struct Routine {
    pub address: Option<u64>,
    /// The scalars of its parameters are its first registers.
    pub parameters: Vec<Kind>,
    pub results: Vec<Kind>,
    pub registers: u32,
    pub blocks: Vec<LoweredBlock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ValueSlot {
    Register(u32),
    Constant(u32),
}

pub(super) struct LoweredBlock {
    /// Numbers it within the program.
    pub number: usize,
    pub steps: Vec<BlockStep>,
    pub exit: Terminator,
    pub exit_line: u32,
}

impl LoweredBlock {
    pub fn ops(&self) -> impl DoubleEndedIterator<Item = &Op> {
        self.steps.iter().flat_map(|step| match step {
            BlockStep::Op(op) => std::slice::from_ref(op),
            BlockStep::Serial(ops) | BlockStep::WholeWave(ops) => ops,
            BlockStep::Call { .. } | BlockStep::Barrier | BlockStep::Probe(..) => &[],
        })
    }
}

pub(super) enum Terminator {
    Return(Vec<ValueSlot>),
    /// To the edge of the case that equals the value, or else to the last edge.
    Branch {
        value: ValueSlot,
        cases: Vec<u128>,
        edges: Vec<Edge>,
    },
    Unreachable,
}

/// Lanes that wait at the lowest rank run first, so they meet again as early as they can.
pub(super) type Rank = (u32, u32);

/// Whether lanes wait at this rank to go round a loop.
pub(super) fn is_back_edge((_, within_place): Rank) -> bool {
    within_place != 0
}

pub(super) struct Edge {
    pub target: usize,
    pub rank: Rank,
    /// What each phi's register takes, one after another. None reads the register that it writes.
    pub moves: Vec<(u32, ValueSlot)>,
}

pub(super) enum BlockStep {
    /// For each active lane.
    Op(Op),
    /// All of them for one lane, and then for the next: an atomic update.
    Serial(Vec<Op>),
    /// For the inactive lanes too.
    WholeWave(Vec<Op>),
    Call {
        callee: ValueSlot,
        arguments: Vec<ValueSlot>,
        results: Range<u32>,
        line: u32,
    },
    Barrier,
    /// Tells the search for inputs what these values are. It has no effect on the run.
    Probe(ValueProbe, Vec<ValueSlot>),
}

/// A place where only a few inputs out of billions are interesting.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ValueProbe {
    Compare(Kind),
    /// Two factors and an addend, whether they may be fused or not.
    MultiplyAdd([Format; 3]),
    Rounding {
        from: Kind,
        to: Format,
    },
    Division {
        width: u32,
    },
    FloatDivision(Format),
}

#[derive(Clone)]
pub(super) struct Op {
    pub primitive: Primitive,
    pub operands: SmallVec<[ValueSlot; 4]>,
    /// The register that it writes, and its type.
    pub result: u32,
    pub kind: Kind,
    /// Numbers it within the program.
    pub site: u32,
    /// Of the instruction that it is part of, in the text of the IR.
    pub line: u32,
}

#[derive(Clone)]
pub(super) enum Primitive {
    Integer(Integer),
    Float(Arc<FloatOp>),
    Regroup(Regrouping),
    FromInt(Sign, u32),
    FloatCompare(FloatPredicate, Format, Flags),
    IsClass(Format, FloatClasses),
    Sign(SignChange),
    /// Condition, then, else.
    Select,
    /// The operand that the first one counts to, or poison.
    Pick,
    /// Puts a field of each operand into the result.
    Gather(Arc<[BitField]>),
    Freeze,
    Restrict(Restriction),
    /// One step of `getelementptr`: a pointer plus an index times a size.
    Offset {
        index_width: u32,
        scale: u64,
        flags: Flags,
    },
    ComparePointers(IntPredicate, AddressSpace),
    CastPointer {
        from: Kind,
    },
    /// The operand is the count of elements.
    Allocate {
        element_size: u64,
        align: u64,
    },
    StartLifetime,
    Load(AccessMode),
    /// The value is the last operand.
    Store(AccessMode, Kind),
    /// Destination, source, size.
    CopyBytes {
        spaces: [AddressSpace; 2],
        may_overlap: bool,
    },
    /// Destination, byte, size.
    SetBytes(AddressSpace),
    Fence(MemoryOrder),
    SignalBarrier,
    /// It orders the lanes of one wave.
    WaveBarrier,
    Async(AsyncStep),
    GetMode,
    /// Its operand goes to this many bits of MODE.
    SetMode {
        lowest: u32,
        bits: u32,
    },
    /// Of the operands of an `atomicrmw`.
    NoteUpdate,
    /// Marks what an atomic returns.
    DependOnOrder,
    Dispatch(DispatchValue),
    Across(LaneOp),
    Exec(ExecOp),
    /// Its operands are the items of each input in turn. It has no result of its own.
    Matrix(Arc<MatrixProduct>),
    /// One item of the product that comes right before.
    MatrixResult(u8),
    /// An intrinsic that is defined as an instruction.
    Instruction(LaneFunction),
    /// Records the operands of the site with this number.
    Effect(u32),
    /// One of the made-up results of the effect that is its operand.
    Answer {
        byte: u32,
        is_shared: bool,
    },
    /// A part of a hostcall that a device library has inlined.
    InterruptHost,
    /// Runs the instructions of the site with this number.
    Snippet(u32),
    /// The outputs of the snippet that is its operand, from this bit on.
    SnippetResult(u32),
    Sanitize(SanitizerIntrinsic),
}

impl Primitive {
    /// The commonest of those that are there only for what they do have none.
    pub fn has_result(&self) -> bool {
        !matches!(
            self,
            Self::Store(..)
                | Self::Fence(_)
                | Self::SignalBarrier
                | Self::StartLifetime
                | Self::Sanitize(_)
                | Self::Matrix(_)
        )
    }

    /// It reads only its operands, and cannot be undefined, so an inactive lane may run it.
    pub fn is_pure(&self) -> bool {
        match self {
            Self::Integer(integer) => !matches!(integer.op, IntOp::Div(_) | IntOp::Rem(_)),
            Self::Restrict(restriction) => !matches!(
                restriction,
                Restriction::Defined | Restriction::True | Restriction::Callee(_)
            ),
            Self::Dispatch(value) => matches!(value, DispatchValue::Lane),
            Self::Allocate { .. }
            | Self::StartLifetime
            | Self::Load(_)
            | Self::Store(..)
            | Self::CopyBytes { .. }
            | Self::Fence(_)
            | Self::SignalBarrier
            | Self::WaveBarrier
            | Self::Async(_)
            | Self::GetMode
            | Self::SetMode { .. }
            | Self::SetBytes(_)
            | Self::Exec(_)
            | Self::Effect(_)
            | Self::Answer { .. }
            | Self::InterruptHost
            | Self::Snippet(_)
            | Self::SnippetResult(_)
            | Self::Sanitize(_)
            | Self::NoteUpdate
            | Self::Matrix(_)
            | Self::MatrixResult(_)
            | Self::DependOnOrder => false,
            _ => true,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BitField {
    pub operand_width: u32,
    pub from: u32,
    pub width: u32,
    pub to: u32,
}

impl BitField {
    /// Moves it from an operand's bits to its place in the result.
    #[inline(always)]
    pub fn place(self, bits: u128) -> u128 {
        (bits >> self.from & mask(self.width)) << self.to
    }
}

/// What a value has to be, lest it be poison or the behaviour undefined.
#[derive(Clone, Debug)]
pub(super) enum Restriction {
    /// In one of these ranges, each of which may wrap.
    Ranges(Arc<[[u128; 2]]>),
    NotIn(FloatClasses),
    /// `nsz`, which frees the sign of a zero instead.
    NoSignedZero,
    Aligned(u64),
    Defined,
    True,
    /// The address of one of these functions.
    Callee(Arc<[u64]>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct AccessMode {
    pub addressing: AddressForm,
    /// Added to the address, after its alignment was checked.
    pub offset: u64,
    pub align: u64,
    pub atomicity: Atomicity,
    pub is_volatile: bool,
    /// For the first piece of an instruction, its index in [`LoweredProgram::accesses`].
    pub instruction: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AddressForm {
    Pointer(AddressSpace),
    /// The operands are a descriptor, an index, an offset and a scalar offset.
    Buffer {
        is_indexed: bool,
        is_formatted: bool,
    },
    /// A descriptor and an offset.
    ScalarBuffer,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum DispatchValue {
    ItemId(usize),
    GroupId(usize),
    /// Within the workgroup.
    Wave,
    Lane,
}

/// LLVM's "AMDGPU Asynchronous Operations".
#[derive(Clone, Copy, Debug)]
pub(super) enum AsyncStep {
    /// A copy is under way to so many bytes of LDS, at this offset from the operand.
    Start {
        offset: u64,
        bytes: u64,
    },
    Mark,
    /// For all marks but so many of the last.
    Wait(u32),
}

/// What a shader does to the set of its lanes, or asks about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ExecOp {
    /// These two act on the lanes whose operand is false. A lane that is demoted becomes a helper.
    Kill,
    Demote,
    End,
    /// Only the lanes of this mask go on.
    Set,
    IsLive,
    /// Whether the shader was started with this lane.
    WasActive,
    /// Its operands have to be computed in whole quads.
    Demand,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum LaneOp {
    /// The operand, which has to be the same in all lanes.
    Uniform,
    First,
    /// The first operand in the lane that the second one numbers. For a lane that is inactive or
    /// is not there, the third.
    Read,
    /// Sends the first operand to the lane that the second one numbers.
    Send,
    Ballot,
    Reduce(IntOp),
    /// The first operand in active lanes, and the second in the others.
    SetInactive,
    /// The number of the lane that a pattern reads, or one that is not there.
    DppSource(Dpp),
    SwizzleSource(u16),
    /// The result of this index, from the values that a transposing load has read.
    Transpose(Transposition, u8),
}
