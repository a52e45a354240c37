//! Runs a listing's code as a chip would: wave by wave, on all lanes, bit for bit.
//!
//! | Step                     | Once for each | Gives                                           |
//! |--------------------------|---------------|-------------------------------------------------|
//! | [`Image::load`]          | listing       | an address for every instruction and datum      |
//! | [`Program::decode`]      | function      | typed instructions, from the rows of `table`    |
//! | [`Program::run`]         | input         | the stores in memory, and the final registers   |
//!
//! Four units decode and execute the instructions: `arithmetic`, `transfer`, `cross_lane` and
//! `control`. Section numbers are those of AMD's instruction set manual that is named with them.

mod alu;
mod arithmetic;
mod assumption;
#[cfg(feature = "benchmarks")]
pub(crate) mod bench;
mod control;
mod cross_lane;
mod descriptor;
mod entry;
mod footprint;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod image;
mod link;
mod machine;
mod mode;
mod operands;
mod program;
mod registers;
mod rules;
mod schedule;
mod slice;
mod table;
#[cfg(test)]
mod tests;
mod trace;
mod transfer;

pub(crate) use arithmetic::{LaneFunction, lane_function};
pub(crate) use assumption::{Assumption, Assumptions};
pub(crate) use descriptor::{Abi, Descriptor, KernelInputs};
pub(crate) use entry::STACK_POINTER;
pub(crate) use image::Image;
pub(crate) use program::Program;
pub(crate) use rules::{
    Contract, Preserved, Reference, Release, Scope, Synchronisation, Violation, ViolationKind,
};
pub(crate) use slice::{Observed, Slice, SliceStep};
pub(crate) use trace::{Comparison, Trace};

use super::Unmodelled;
use super::launch::{Launch, WaveId};
use crate::isa::FloatMode;

/// How a run begins.
#[derive(Clone, Copy)]
pub(crate) struct Start<'a> {
    pub launch: Launch,
    /// Decides the garbage in whatever the ABI leaves undefined.
    pub seed: u64,
    /// How many instructions all waves together may execute.
    pub step_limit: u64,
    /// A kernel that has a descriptor runs under the descriptor's mode instead.
    pub mode: FloatMode,
    pub entry: Entry,
    /// They are placed after the convention's own state.
    pub arguments: &'a [Argument],
    /// With one, the run is held to the machine's rules.
    pub reference: Option<&'a dyn Reference>,
}

#[cfg(any(fuzzing, feature = "benchmarks"))]
impl Start<'_> {
    /// All waves of a kernel, with denormals kept and without the machine's rules.
    fn of_kernel(launch: Launch, step_limit: u64) -> Self {
        let inputs = KernelInputs { dispatch: true, queue: true, kernarg: true, dispatch_id: true };
        let (mode, entry) = (FloatMode::IEEE, Entry::Kernel { inputs, only: None });
        Self { launch, seed: 1, step_limit, mode, entry, arguments: &[], reference: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry {
    /// All waves of the launch, or `only` one, set up from the descriptor. The inputs count only
    /// where the listing does not name them: under the bare triple and PAL.
    Kernel { inputs: KernelInputs, only: Option<WaveId> },
    /// One wave calls the function, with its stack pointer at [`STACK_POINTER`].
    Function { wave: WaveId, implicit_arguments: u64 },
    /// One wave of a shader, which ends at `s_endpgm` or runs on into its epilogue.
    Shader { wave: WaveId, is_compute: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Register {
    Vgpr(u16),
    Sgpr(u16),
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub register: Register,
    /// Only these bits of the active lanes are set.
    pub bits: u32,
    /// An SGPR takes the first active lane's.
    pub lanes: [u32; 64],
}

/// The registers with which the last wave ended.
pub(crate) struct Finish(registers::Registers);

impl Finish {
    #[inline(always)]
    pub fn read(&self, register: Register, lane: usize) -> u32 {
        self.0.word_or_garbage(register.into(), lane)
    }
}

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Unmodelled(Unmodelled),
    StepLimit,
    MemoryLimit,
    Fault { instruction: String, what: Fault },
}

/// What correct code never does on an input for which the IR is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Fault {
    #[strum(to_string = "traps")]
    Trap,
    #[strum(to_string = "jumps to an address that holds no instruction")]
    WildJump,
    #[strum(to_string = "runs past its last instruction")]
    RunsOffEnd,
    #[strum(to_string = "ends the wave instead of returning")]
    NoReturn,
    #[strum(to_string = "makes a misaligned atomic access")]
    MisalignedAtomic,
    #[strum(to_string = "reaches scratch memory that is not its own")]
    ForeignScratch,
    #[strum(to_string = "waits at a barrier that it has not signalled")]
    UnsignalledBarrier,
}

/// What the runs of one program have shown.
#[derive(Default)]
pub(crate) struct Observer {
    executed: Vec<bool>,
    /// Those that decided some value.
    pub assumptions: Assumptions,
    /// Set it to record a run. Each run starts it afresh.
    pub trace: Option<Trace>,
    /// The first of each kind that the last run had, in their order. The run went on.
    pub violations: Vec<Violation>,
    room: Box<schedule::Room>,
}

impl Observer {
    /// Adds what other runs of the same program have shown.
    pub fn absorb(&mut self, other: &Self) {
        self.executed.resize(self.executed.len().max(other.executed.len()), false);
        self.executed.iter_mut().zip(&other.executed).for_each(|(own, other)| *own |= other);
        self.assumptions = self.assumptions.union(other.assumptions);
    }

    /// How many of the program's instructions some run has executed.
    pub fn executed_count(&self) -> usize {
        self.executed.iter().filter(|&&executed| executed).count()
    }
}
