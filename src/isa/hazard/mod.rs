//! Hazards: sequences of instructions that a chip executes wrongly, unless the code breaks them up.
//!
//! A [`Hazard`] is a row of data. It lists its [`Link`]s, each of which picks instructions by their
//! [`HazardTraits`] and registers, and says what may lie between it and the link before.

mod rows;
mod traits;

pub(crate) use traits::{HazardTraits, OperandRoles, RegisterFiles};

use super::chip::Chip;
use super::feature::Feature;

/// What a hazard's code lacks, with words that describe its last instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mitigation {
    /// As many as the last link's first limit.
    WaitStates,
    Wait(&'static str),
    /// An end to the clause, which the chip issues again after a page fault.
    ClauseBreak(&'static str),
    /// Other instructions, or other registers.
    Workaround(&'static str),
}

#[derive(Debug)]
pub(crate) struct Hazard {
    feature: Feature,
    needs_wave64: bool,
    pub links: Vec<Link>,
    pub mitigation: Mitigation,
    /// A called function has to reckon with a first link in its caller, and a last one after it
    /// has returned.
    pub spans_calls: bool,
    pub source: &'static str,
    /// What has to be true of the hardware, if the source leaves that in doubt.
    pub assumption: Option<&'static str>,
}

/// One instruction of a hazard.
#[derive(Clone, Debug, Default)]
pub(crate) struct Link {
    /// It has all of these, and none of the next.
    pub is: HazardTraits,
    pub is_not: HazardTraits,
    pub operand: Option<OperandPattern>,
    /// Whether it is the same instruction as the link before, apart from its operands.
    pub repeats_opcode: Option<bool>,
    /// Whether its accumulator is in exactly the registers of the result of the link before.
    pub continues_sum: Option<bool>,
    /// The instruction of the link before may be this link too.
    pub may_coincide: bool,
    pub window: HazardWindow,
}

/// It matches a register that has one of the roles and lies in one of the files.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandPattern {
    pub roles: OperandRoles,
    pub files: RegisterFiles,
    pub binding: Binding,
}

/// How a register relates to those that the hazard is about so far. There are at most two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// It is one more of them.
    New,
    /// Each of them has to match, in an operand of its own.
    Same,
    /// It lies in the same aligned pair, and takes the other's place.
    SamePair,
    Unrelated,
}

/// How long a link may be in coming.
#[derive(Clone, Debug, Default)]
pub(crate) struct HazardWindow {
    /// An instruction with any of these closes it.
    pub closed_by: HazardTraits,
    /// So does one that lacks any of these.
    pub only: HazardTraits,
    /// So do this many with any of those traits. `s_nop n` counts as `n + 1`.
    pub limits: [Option<(HazardTraits, u8)>; 2],
    /// The counts go on from the window before.
    pub keeps_counts: bool,
    /// So does a write to one of the hazard's registers.
    pub ends_at_overwrite: bool,
}

impl Hazard {
    pub fn all_on(chip: Chip, wave_size: u32) -> impl Iterator<Item = &'static Self> {
        let applies =
            move |it: &&Self| chip.has(it.feature) && (wave_size == 64 || !it.needs_wave64);
        rows::HAZARDS.iter().filter(applies)
    }
}
