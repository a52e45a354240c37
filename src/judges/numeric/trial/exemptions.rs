//! What a search overlooks because it is already reported, so that one failure hides no other.
//!
//! A failure with a named cause is exempted by granting the code just that freedom. Of any other
//! wrong value nothing is known but its place, so that place is not compared again.

use super::places::Places;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::pair::Pair;
use crate::model::{Defect, MachineRule};
use crate::semantics::emulator::{self, Stop, Violation, ViolationKind};
use crate::semantics::interpreter::{Leniency, Output, OutputPlace};

#[derive(Clone, Debug, PartialEq)]
pub(in crate::judges::numeric) enum Exemption {
    Lenient(Leniency),
    /// Whatever happens only if an input is a signalling NaN.
    SignallingNans,
    /// One NaN in place of another.
    NanBits,
    ValuesAt(Site),
    AllValues,
    StrayStores,
    StrayEffects,
    Stop(Defect),
    Violation(ViolationKind),
    /// llc was told not to keep it.
    Rule(MachineRule),
}

/// A place, in terms that hold for every input.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::judges::numeric) struct Site {
    pub region: SiteRegion,
    /// A scalar of the result, or a byte offset. `None` stands for the whole region.
    pub position: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::judges::numeric) enum SiteRegion {
    Result,
    /// What this argument or variable points into.
    Buffer(String),
    OtherMemory,
    /// The operands of the site with this number.
    Effect(u32),
    /// Which effects there are. Once one is missing, all later ones are out of turn.
    Turns,
}

impl Site {
    pub fn of(pair: &Pair, input: &Input, output: &Output) -> Self {
        Self::all_of(pair, input, output).swap_remove(0)
    }

    /// At least one, and one for each of the pointers that alias there.
    fn all_of(pair: &Pair, input: &Input, output: &Output) -> Vec<Self> {
        let address = match output.place {
            OutputPlace::Result { part, .. } => {
                return vec![Self { region: SiteRegion::Result, position: Some(part as i64) }];
            }
            OutputPlace::Effect { site, operand, .. } => {
                let region = operand.map_or(SiteRegion::Turns, |_| SiteRegion::Effect(site));
                return vec![Self { region, position: operand.map(i64::from) }];
            }
            OutputPlace::Memory(address) | OutputPlace::Overwritten { address, .. } => address,
        };
        let places = Places { pair, input, read: &[], work_item: Some(output.work_item) };
        let in_buffer =
            |(name, distance)| Self { region: SiteRegion::Buffer(name), position: Some(distance) };
        let mut sites: Vec<_> = places.bases_and_distances(address).map(in_buffer).collect();
        if sites.is_empty() {
            sites.push(Self { region: SiteRegion::OtherMemory, position: None });
        }
        sites
    }

    fn covers(&self, other: &Self) -> bool {
        self.region == other.region && self.position.is_none_or(|it| Some(it) == other.position)
    }
}

/// All that the earlier passes of a search have found.
#[derive(Clone, Copy, Default)]
pub(in crate::judges::numeric) struct Exemptions<'e>(pub &'e [Exemption]);

impl Exemptions<'_> {
    pub fn has(self, exemption: &Exemption) -> bool {
        self.0.contains(exemption)
    }

    pub fn leniency(self) -> Leniency {
        let granted = self.0.iter().filter_map(|exemption| match exemption {
            Exemption::Lenient(leniency) => Some(*leniency),
            _ => None,
        });
        granted.collect()
    }

    pub fn cover_violation(self, violation: &Violation) -> bool {
        self.0.iter().any(|exemption| match exemption {
            Exemption::Violation(kind) => *kind == violation.kind,
            Exemption::Rule(rule) => *rule == violation.kind.rule,
            Exemption::ValuesAt(_) | Exemption::AllValues => violation.may_follow_from_a_value,
            _ => false,
        })
    }

    /// `got` is what the machine has there, and is not permitted.
    pub fn cover_value(self, pair: &Pair, input: &Input, (output, got): (&Output, u128)) -> bool {
        self.0.iter().any(|exemption| match exemption {
            Exemption::NanBits => is_another_nan(output, got),
            Exemption::ValuesAt(site) => {
                Site::all_of(pair, input, output).iter().any(|it| site.covers(it))
            }
            Exemption::AllValues => true,
            _ => false,
        })
    }
}

pub(in crate::judges::numeric) fn is_another_nan(output: &Output, got: u128) -> bool {
    let is_nan =
        |bits: u128| output.kind.format().is_some_and(|it| it.decode(bits as u64).is_nan());
    is_nan(got) && output.permitted.examples().into_iter().any(is_nan)
}

pub(in crate::judges::numeric) fn defect_of(stop: &Stop) -> Defect {
    use emulator::MachineFault::*;
    let Stop::Fault { what, .. } = stop else { return Defect::EndlessLoop };
    match what {
        Trap => Defect::Trap,
        WildJump | RunsOffEnd | NoReturn => Defect::LostControlFlow,
        MisalignedAtomic => Defect::MisalignedAtomic,
        ForeignScratch => Defect::ForeignScratch,
        UnsignalledBarrier => Defect::UnsignalledBarrier,
        UndefinedBehaviour => Defect::UndefinedBehaviour,
    }
}
