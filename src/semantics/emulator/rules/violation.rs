//! A broken rule with its evidence, and what no rule could judge.

use std::fmt;

use crate::isa::Chip;
use crate::model::MachineRule;
use crate::semantics::emulator::Gpr;
use crate::semantics::emulator::decode::footprint::Author;
use crate::semantics::emulator::program::MachineProgram;
use crate::semantics::emulator::state::uses::UseKind;
use crate::support::text::join;

impl MachineRule {
    /// Code breaks it whatever it was meant to do.
    pub fn needs_no_ir(self) -> bool {
        use MachineRule::*;
        matches!(
            self,
            MissingWait
                | MissingWaitStates
                | MissingWaitForHazard
                | UnsafeReplay
                | HardwareErratum
                | IllegalClause
                | UndeclaredRegister
        )
    }

    pub fn is_hazard(self) -> bool {
        matches!(self, Self::MissingWaitStates | Self::MissingWaitForHazard)
    }

    fn source(self, chip: Chip) -> &'static str {
        use MachineRule::*;
        match self {
            MissingWait | MissingWaitForLdsLoad => chip.section_on_waits(),
            // Each of their rows cites its own.
            MissingWaitStates | MissingWaitForHazard | UnsafeReplay | HardwareErratum
            | IllegalOffset | MisalignedAccess | OvertakenAccess => "",
            MissingWaitOnEntry
            | MissingWaitOnReturn
            | CalleeSavedRegisterChanged
            | CallersFrameChanged => "AMDGPUUsage, Non-Kernel Functions",
            MissingWaitAtBarrier
            | MissingWaitAtRelease
            | MissingWaitForWriteBack
            | MissingWaitAtAcquire
            | MissingWaitBetweenVolatiles
            | MissingCacheBits
            | MissingInvalidation
            | MissingWriteBack
            | ReorderedAccess
            | LostAtomicity
            | StaleScalarLoad => "AMDGPUUsage, Memory Model",
            VolatileCountChanged => "LangRef, Volatile Memory Accesses",
            DataRace => "LangRef, Memory Model for Concurrent Operations",
            UndeclaredRegister | UndeclaredLds | UndeclaredScratch => {
                "AMDGPUUsage, Kernel Descriptor"
            }
            FlatScratchNotSet => "AMDGPUUsage, Flat Scratch",
            IllegalClause => "RDNA3 5.2",
            WrongVgprBank => "CDNA5 3.3.2.3",
            WrongRoundingMode => "LLVM's SIModeRegister",
            StrayLoad => "LangRef, Pointer Aliasing Rules",
        }
    }
}

/// One missing wait makes many instructions break its rule, and all of those are of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ViolationKind {
    pub rule: MachineRule,
    /// The index of the instruction that was not waited for, or that changed a register.
    earlier: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Violation {
    pub kind: ViolationKind,
    /// A sentence about the code.
    conduct: String,
    /// The one that breaks the rule is the last.
    pub instructions: Vec<String>,
    source: &'static str,
    /// What has to be true of the hardware, if the source leaves that in doubt.
    pub assumption: Option<&'static str>,
    /// Waves that should store one value also race if one of them has it wrong.
    pub may_follow_from_a_value: bool,
    /// It lacks a wait for or before an instruction of inline assembly, which llc does not read.
    pub(super) is_users: bool,
}

impl Violation {
    pub(super) fn new(
        program: &MachineProgram,
        rule: MachineRule,
        (earlier, later): (Option<usize>, usize),
        conduct: String,
    ) -> Self {
        let text = |index: usize| join(program.texts[index].split_whitespace(), " ");
        let instructions = earlier.into_iter().chain([later]).map(text).collect();
        // One lost barrier makes many pairs of instructions race.
        let kind =
            ViolationKind { rule, earlier: earlier.filter(|_| rule != MachineRule::DataRace) };
        let is_users = |index: usize| program.footprints[index].author == Author::User;
        let is_users = match rule {
            // llc waits for a snippet's operands, which its mark stands for.
            MachineRule::MissingWait | MachineRule::MissingWaitOnReturn => {
                earlier.is_some_and(is_users)
            }
            MachineRule::MissingWaitStates
            | MachineRule::MissingWaitForHazard
            | MachineRule::MissingWaitAtBarrier
            | MachineRule::UnsafeReplay
            | MachineRule::IllegalClause
            | MachineRule::HardwareErratum => earlier.into_iter().chain([later]).any(is_users),
            _ => false,
        };
        Self {
            is_users,
            kind,
            conduct,
            instructions,
            source: rule.source(program.chip),
            assumption: None,
            may_follow_from_a_value: false,
        }
    }

    /// Whether it is a hazard that starts with a write to one of these registers.
    pub fn is_hazard_of(&self, registers: &[Gpr], program: &MachineProgram) -> bool {
        let uses = self.kind.earlier.into_iter().flat_map(|it| &program.footprints[it].uses);
        let mut written = uses.filter(|it| it.role == UseKind::Written);
        self.kind.rule.is_hazard() && written.any(|it| registers.contains(&it.place.into()))
    }

    pub(super) fn cited(self, source: &'static str, assumption: Option<&'static str>) -> Self {
        Self { source, assumption, ..self }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let instructions = join(&self.instructions, "`, then `");
        write!(f, "{}: `{instructions}` ({})", self.conduct, self.source)
    }
}

pub(super) type Checked = Result<(), Box<Violation>>;

bitflags::bitflags! {
    /// What some run did that no rule could judge.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct Unchecked: u8 {
        const STRAY_LOAD = 1;
        const VGPR_RELEASE = 1 << 1;
        const RACES = 1 << 2;
        const SNIPPET = 1 << 7;
    }
}
