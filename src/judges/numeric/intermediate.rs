//! What sets code that llc has not finished apart from a listing.

use crate::isa::{Chip, Feature};
use crate::languages::arguments::ToolArguments;
use crate::languages::ir::{Function, Module};
use crate::languages::mir::MachineFunction;
use crate::model::MachineRule;
use crate::semantics::emulator::Gpr;

const SELECTOR: &str = "amdgpu-isel";
const COPY_FIXER: &str = "si-fix-sgpr-copies";
const GENERIC_SELECTOR: &str = "instruction-select";
/// The passes of both selectors that come before `finalize-isel`.
const SELECTING_PASSES: [&str; 5] =
    [SELECTOR, COPY_FIXER, "si-i1-copies", GENERIC_SELECTOR, "reset-machine-function"];
const FRAME_BUILDER: &str = "prologepilog";
const MEMORY_LEGALIZER: &str = "si-memory-legalizer";
const WAIT_INSERTER: &str = "si-insert-waitcnts";
const MODE_SETTER: &str = "si-mode-register";
const HAZARD_RECOGNIZER: &str = "post-RA-hazard-rec";
const SGPR_HAZARD_WAITER: &str = "amdgpu-wait-sgpr-hazards";
/// The end of llc's pipeline, in its order.
const LATE_PASSES: [&str; 11] = [
    WAIT_INSERTER,
    MODE_SETTER,
    "si-insert-hard-clauses",
    "si-late-branch-lowering",
    "si-pre-emit-peephole",
    HAZARD_RECOGNIZER,
    SGPR_HAZARD_WAITER,
    "amdgpu-lower-vgpr-encoding",
    "amdgpu-insert-delay-alu",
    "branch-relaxation",
    "livedebugvalues",
];
/// They never delete a write to a physical register, even if nothing reads it. A pass that the new
/// pass manager spells otherwise has both its names.
const KEEPING_PASSES: [&str; 19] = [
    "machine-scheduler",
    "si-form-memory-clauses",
    "si-lower-sgpr-spills",
    FRAME_BUILDER,
    "prolog-epilog",
    "postrapseudos",
    "post-ra-pseudos",
    "si-post-ra-bundler",
    "postmisched",
    "post-RA-sched",
    "gcn-create-vopd",
    MEMORY_LEGALIZER,
    WAIT_INSERTER,
    MODE_SETTER,
    "si-insert-hard-clauses",
    HAZARD_RECOGNIZER,
    SGPR_HAZARD_WAITER,
    "amdgpu-insert-delay-alu",
    "branch-relaxation",
];

/// The function is compared with the output of some passes.
#[derive(Clone, Copy, Default)]
pub(super) struct Intermediate<'a> {
    /// For a function that was lifted from MIR, in place of a calling convention.
    pub registers: Option<RegisterConvention<'a>>,
    /// If that output is IR or generic MIR. The listing then has only the function's declarations.
    pub successor: Option<Successor<'a>>,
    /// The machine's rules that it has to keep already.
    pub rules: &'a [MachineRule],
    /// The registers that stand for virtual ones. No callee changes them, and llc cannot have seen
    /// to their hazards.
    pub borrowed: &'a [Gpr],
    pub helpers: HelperLanes,
}

/// The lanes that complete a pixel shader's quads do not run until `si-wqm` has switched them on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum HelperLanes {
    #[default]
    AsNeeded,
    /// Only the derivatives of its images show it, so those are not compared.
    Absent,
    /// Some instruction may read a value of theirs.
    AbsentButRead,
}

/// The words of each parameter, and of each member of the result.
#[derive(Clone, Copy)]
pub(super) struct RegisterConvention<'a> {
    pub inputs: &'a [Vec<Gpr>],
    pub outputs: &'a [Vec<Gpr>],
}

/// A function of the IR that stands in the machine's place.
#[derive(Clone, Copy)]
pub(super) struct Successor<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub registers: Option<RegisterConvention<'a>>,
    /// It was lifted from MIR, so its variables in local memory are plain addresses.
    pub is_lifted: bool,
}

/// What llc's flags say about the passes between its input and its output.
#[derive(Clone, Debug, Default)]
pub(super) struct PassRange {
    /// Whether the input is SelectionDAG's own MIR, and whether the output is.
    pub are_fresh_from_dag: [bool; 2],
    /// Those of the [`LATE_PASSES`] that run.
    late: Vec<&'static str>,
    /// Only passes run that come after the waits are inserted.
    pub follows_waits: bool,
    /// `finalize-isel` has yet to run on the output.
    pub ends_in_selection: bool,
    /// They include `prologepilog`, unless that has run before.
    reaches_frame: bool,
    /// The last of them is `si-wqm`.
    pub ends_with_quads: bool,
    /// All of them are [`KEEPING_PASSES`].
    pub keeps_writes: bool,
}

impl PassRange {
    pub fn of(arguments: &ToolArguments) -> Self {
        let pass = |flag| arguments.value(flag).and_then(|it| it.split(',').next());
        let listed = arguments.listed_passes();
        let place = |before, after| {
            let position = |flag| LATE_PASSES.iter().position(|&it| Some(it) == pass(flag));
            position(before).or(position(after).map(|it| it + 1)).unwrap_or(0)
        };
        let (start, end) =
            (place("start-before", "start-after"), place("stop-before", "stop-after"));
        let is_run = |(position, name): &(usize, &str)| {
            (start..end).contains(position) || listed.iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        let is_later =
            |name: &&str| LATE_PASSES[1..].iter().any(|it| it.eq_ignore_ascii_case(name));
        let is_keeping =
            |name: &&str| KEEPING_PASSES.iter().any(|it| it.eq_ignore_ascii_case(name));
        let last = pass("stop-after").or(listed.last().copied());
        let selects = |name: Option<&str>| name.is_some_and(|it| SELECTING_PASSES.contains(&it));
        Self {
            ends_in_selection: selects(last)
                || selects(pass("stop-before"))
                || pass("stop-before") == Some("finalize-isel"),
            reaches_frame: end > 0
                || last == Some(FRAME_BUILDER)
                || listed.iter().any(|it| matches!(*it, FRAME_BUILDER | "prolog-epilog")),
            ends_with_quads: last == Some("si-wqm"),
            keeps_writes: !listed.is_empty() && listed.iter().all(is_keeping),
            follows_waits: start > 0 || (!listed.is_empty() && listed.iter().all(is_later)),
            are_fresh_from_dag: [
                listed.first().copied().or(pass("start-before")) == Some(COPY_FIXER)
                    || pass("start-after") == Some(SELECTOR),
                pass("stop-before") == Some(COPY_FIXER) || pass("stop-after") == Some(SELECTOR),
            ],
            late: LATE_PASSES
                .into_iter()
                .enumerate()
                .filter(is_run)
                .map(|(_, name)| name)
                .collect(),
        }
    }

    pub fn builds_frame_of(&self, input: &MachineFunction) -> bool {
        self.reaches_frame && input.switch("isCalleeSavedInfoValid") == Some(false)
    }

    /// Until then, an instruction may get the rounding that it needs whatever MODE says.
    pub fn settles_mode(&self) -> bool {
        self.late.contains(&MODE_SETTER)
    }

    /// Waits and wait states are demanded only after the passes that insert them.
    pub fn rules(&self, chip: Chip) -> Vec<MachineRule> {
        let has_run = |pass| self.late.contains(&pass);
        let has_own_pass = chip.has(Feature::ExtendedWaitCounts);
        let rules = [
            (MachineRule::MissingWait, has_run(WAIT_INSERTER)),
            (MachineRule::MissingWaitOnEntry, has_run(WAIT_INSERTER)),
            (MachineRule::MissingWaitOnReturn, has_run(WAIT_INSERTER)),
            (
                MachineRule::UnsafeReplay,
                has_run(WAIT_INSERTER) && chip.has(Feature::ReplaysUntilTranslated),
            ),
            (MachineRule::WrongRoundingMode, has_run(MODE_SETTER)),
            (MachineRule::MissingWaitStates, has_run(HAZARD_RECOGNIZER)),
            (
                MachineRule::MissingWaitForHazard,
                has_run(HAZARD_RECOGNIZER) && (!has_own_pass || has_run(SGPR_HAZARD_WAITER)),
            ),
        ];
        rules.into_iter().filter(|&(_, is_due)| is_due).map(|(rule, _)| rule).collect()
    }
}

/// From which step of llc on its code has to keep one of the machine's rules.
pub(crate) enum RuleKeeper {
    /// As soon as it has the machine's instructions.
    Selector,
    Pass(&'static str),
    /// The passes for waits and hazards, whose output is always held to it.
    OwnPasses,
    /// It is about what the listing declares.
    Printer,
}

impl RuleKeeper {
    /// `is_run` tells whether this llc has a pass.
    pub fn of(rule: MachineRule, chip: Chip, is_run: impl Fn(&str) -> bool) -> Self {
        use MachineRule::*;
        match rule {
            ReorderedAccess | LostAtomicity | VolatileCountChanged | DataRace | StaleScalarLoad
            | IllegalOffset | MisalignedAccess | StrayLoad => Self::Selector,
            CalleeSavedRegisterChanged | CallersFrameChanged | FlatScratchNotSet => {
                Self::Pass(FRAME_BUILDER)
            }
            MissingWaitAtRelease
            | MissingWaitForWriteBack
            | MissingWaitAtAcquire
            | MissingWaitBetweenVolatiles
            | MissingCacheBits
            | MissingInvalidation
            | MissingWriteBack => Self::Pass(MEMORY_LEGALIZER),
            // There a barrier needs no wait of its own, so only a fence can have asked for one.
            MissingWaitAtBarrier if chip.has(Feature::BackOffBarrier) => {
                Self::Pass(MEMORY_LEGALIZER)
            }
            MissingWaitForLdsLoad
            | MissingWaitOnEntry
            | MissingWaitOnReturn
            | MissingWaitAtBarrier
            | OvertakenAccess => Self::Pass(WAIT_INSERTER),
            WrongRoundingMode => Self::Pass(MODE_SETTER),
            UnsafeReplay | IllegalClause | HardwareErratum => Self::Pass(HAZARD_RECOGNIZER),
            MissingWaitForHazard if !is_run(SGPR_HAZARD_WAITER) => Self::Pass(HAZARD_RECOGNIZER),
            MissingWait | MissingWaitStates | MissingWaitForHazard => Self::OwnPasses,
            UndeclaredRegister | UndeclaredLds | UndeclaredScratch | WrongVgprBank => Self::Printer,
        }
    }

    /// Whether the rule holds the code to the atomics, fences and volatile accesses of the IR, one
    /// of which a pass on IR may have lost.
    pub fn may_be_on_ir(rule: MachineRule) -> bool {
        use MachineRule::*;
        matches!(
            rule,
            ReorderedAccess
                | LostAtomicity
                | VolatileCountChanged
                | DataRace
                | StaleScalarLoad
                | MissingWaitAtRelease
                | MissingWaitAtAcquire
                | MissingWaitBetweenVolatiles
                | MissingCacheBits
                | MissingInvalidation
                | MissingWriteBack
        )
    }

    /// Whether some rule is due from this pass on.
    pub fn is_one(pass: &str) -> bool {
        matches!(
            pass,
            FRAME_BUILDER
                | MEMORY_LEGALIZER
                | WAIT_INSERTER
                | MODE_SETTER
                | HAZARD_RECOGNIZER
                | SGPR_HAZARD_WAITER
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_due_once_its_pass_has_run() {
        use MachineRule::*;
        let chip = Chip::named("gfx1030").unwrap();
        let rules =
            |flags: &str| PassRange::of(&ToolArguments::parse(flags.split(' '))).rules(chip);
        assert_eq!(rules("-stop-before=si-insert-waitcnts"), []);
        let waits = [MissingWait, MissingWaitOnEntry, MissingWaitOnReturn];
        assert_eq!(rules("-run-pass si-memory-legalizer,si-insert-waitcnts"), waits);
        assert_eq!(rules("-stop-before=si-mode-register"), waits);
        let hazards = [MissingWaitStates, MissingWaitForHazard];
        assert_eq!(rules("-start-after=si-mode-register -stop-after=branch-relaxation"), hazards);
    }
}
