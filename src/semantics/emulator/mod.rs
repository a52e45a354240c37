//! Runs a listing's code as a chip would: wave by wave, on all lanes, bit for bit.
//!
//! | Step       | Once for each | Gives                                                         |
//! |------------|---------------|---------------------------------------------------------------|
//! | [`load`]   | listing       | an [`Image`], with an address for every instruction and datum |
//! | [`decode`] | function      | a [`MachineProgram`] of typed instructions, from `isa`'s rows |
//! | [`run`]    | input         | the stores in memory, and the final registers                 |
//!
//! The [`units`] decode and execute single instructions on a wave's [`state`], and the [`rules`]
//! watch them. Section numbers are those of AMD's instruction set manual that is named with them.

#[cfg(feature = "benchmarks")]
pub(crate) mod bench;
mod binding;
mod decode;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod load;
mod program;
mod rules;
mod run;
mod snippet;
mod state;
#[cfg(test)]
mod tests;
mod units;
mod watch;

pub(crate) use binding::{BoundCallee, EffectBindings};
pub(crate) use load::Abi;
pub(crate) use load::descriptor::{KernelDescriptor, KernelInputs};
pub(crate) use load::image::Image;
pub(crate) use program::MachineProgram;
pub(crate) use rules::{
    Contract, NoReference, PathCertainty, Preserved, Reference, Unchecked, Violation,
    ViolationKind, is_callee_saved,
};
pub(crate) use run::{STACK_POINTER, scratch_resource};
pub(crate) use snippet::{SnippetProgram, SnippetRegisters};
pub(crate) use state::records::{EffectRecord, EffectRecords};
pub(crate) use state::slice::{DynamicSlice, Observed, SliceStep};
pub(crate) use state::trace::{Comparison, Trace};
pub(crate) use units::effect::{AnswerWord, EffectBinding, EffectWord};
pub(crate) use watch::{AccessWatcher, WatchedAccess};

use super::Unmodelled;
use super::effects::EffectTurns;
use super::launch::{ExtraLanes, Launch, WaveId};
use crate::isa::{Assumptions, FloatMode};
use crate::languages::assembly::operand::Bank;
use rules::CheckedLines;
use run::Workspace;
use state::registers::{PhysReg, Registers, SGPRS, VGPRS};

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
    pub entry: EntryPoint,
    /// They are placed after the convention's own state.
    pub arguments: &'a [RegisterArgument],
    /// With one, the run is held to the machine's rules.
    pub reference: Option<&'a dyn Reference>,
    /// Those of the IR's effects, if the program [needs](MachineProgram::needs_turns) them.
    pub expected_turns: Option<&'a EffectTurns>,
}

impl Start<'_> {
    fn has_several_waves(&self) -> bool {
        let launch = self.launch;
        matches!(self.entry, EntryPoint::Kernel { only: None, .. })
            && (launch.workgroups() > 1 || launch.items_per_group() > launch.wave_size)
    }
}

#[cfg(any(fuzzing, feature = "benchmarks"))]
impl Start<'_> {
    /// All waves of a kernel, with denormals kept and without the machine's rules.
    fn of_kernel(launch: Launch, step_limit: u64) -> Self {
        let inputs = KernelInputs { dispatch: true, queue: true, kernarg: true, dispatch_id: true };
        let (mode, entry) = (FloatMode::IEEE, EntryPoint::Kernel { inputs, only: None });
        Self {
            launch,
            seed: 1,
            step_limit,
            mode,
            entry,
            arguments: &[],
            reference: None,
            expected_turns: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum EntryPoint {
    /// All waves of the launch, or `only` one, set up from the descriptor. The inputs count only
    /// where the listing does not name them: under the bare triple and PAL.
    Kernel { inputs: KernelInputs, only: Option<WaveId> },
    /// One wave calls the function, with its stack pointer at [`STACK_POINTER`].
    Function { wave: WaveId, implicit_arguments: u64 },
    /// One wave of a shader, which ends at `s_endpgm` or runs on into its epilogue. If it
    /// `needs_epilogue` to hand its results on, `s_endpgm` loses them.
    Shader { wave: WaveId, is_compute: bool, needs_epilogue: bool, extra_lanes: ExtraLanes },
}

/// The AGPRs follow the VGPRs, and the special registers follow the SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gpr {
    Vgpr(u16),
    Sgpr(u16),
}

impl From<PhysReg> for Gpr {
    fn from(place: PhysReg) -> Self {
        match place {
            PhysReg::Scalar(index) => Self::Sgpr(index),
            PhysReg::Vector(index) => Self::Vgpr(index),
        }
    }
}

impl Gpr {
    /// As many words of EXEC as a wave of this size has.
    pub fn exec(wave_size: u32) -> impl Iterator<Item = Self> {
        (0..wave_size / 32).map(|word| PhysReg::EXEC.plus(word).into())
    }

    /// `None` beyond the end of the bank.
    pub fn numbered(bank: Bank, index: u16) -> Option<Self> {
        match bank {
            Bank::Scalar => (index < SGPRS).then_some(Self::Sgpr(index)),
            Bank::Vector => (index < VGPRS).then_some(Self::Vgpr(index)),
            Bank::Accumulator => (index < VGPRS).then(|| Self::Vgpr(VGPRS + index)),
        }
    }

    /// The words of the special registers that compiled code keeps values in.
    pub fn named(name: &str) -> Option<Vec<Self>> {
        let places: &[PhysReg] = match name {
            "vcc" => &[PhysReg::VCC, PhysReg::VCC.plus(1)],
            "vcc_lo" => &[PhysReg::VCC],
            "vcc_hi" => &[PhysReg::VCC.plus(1)],
            "m0" => &[PhysReg::M0],
            "scc" => &[PhysReg::SCC],
            _ => return None,
        };
        Some(places.iter().map(|&place| place.into()).collect())
    }

    /// Consecutive ones, as an operand names them.
    pub fn spelled(registers: &[Self]) -> String {
        let Some(&first) = registers.first() else { return String::new() };
        let pair = PhysReg::from(first).low(32 * registers.len().min(2) as u32).to_string();
        match (first, pair.split_once(':')) {
            (Self::Vgpr(index) | Self::Sgpr(index), Some((start, _))) => {
                format!("{start}:{}]", usize::from(index % VGPRS) + registers.len() - 1)
            }
            _ => pair,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RegisterArgument {
    pub register: Gpr,
    /// Only these bits of the active lanes are set.
    pub bits: u32,
    /// An SGPR takes the first active lane's.
    pub lanes: [u32; 64],
}

pub(crate) struct Finish {
    /// Those with which the last wave ended.
    registers: Registers,
    pub effects: EffectRecords,
}

impl Finish {
    #[inline(always)]
    pub fn read(&self, register: Gpr, lane: usize) -> u32 {
        self.registers.word_or_garbage(register.into(), lane)
    }

    /// For results that were computed elsewhere.
    pub fn write(&mut self, register: Gpr, lane: usize, word: u32) {
        *self.registers.named_word_mut(register.into(), lane) = word;
    }
}

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Unmodelled(Unmodelled),
    StepLimit,
    MemoryLimit,
    Fault { instruction: String, what: MachineFault },
}

/// What correct code never does on an input for which the IR is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum MachineFault {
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
    /// Only the output of a pass can, where the interpreter runs that.
    #[strum(to_string = "has undefined behaviour")]
    UndefinedBehaviour,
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
    pub checked_lines: CheckedLines,
    pub unchecked: Unchecked,
    workspace: Box<Workspace>,
}

impl Observer {
    /// Adds what other runs of the same program have shown.
    pub fn absorb(&mut self, other: &Self) {
        self.executed.resize(self.executed.len().max(other.executed.len()), false);
        self.executed.iter_mut().zip(&other.executed).for_each(|(own, other)| *own |= other);
        self.assumptions = self.assumptions.union(other.assumptions);
        self.unchecked |= other.unchecked;
        for (&line, is_checked) in &other.checked_lines {
            *self.checked_lines.entry(line).or_default() |= is_checked;
        }
    }

    /// For each instruction, whether a run since the last call has executed it.
    pub fn take_executed(&mut self) -> Vec<bool> {
        std::mem::take(&mut self.executed)
    }

    /// How many of the program's instructions some run has executed.
    pub fn executed_count(&self) -> usize {
        self.executed.iter().filter(|&&executed| executed).count()
    }
}
