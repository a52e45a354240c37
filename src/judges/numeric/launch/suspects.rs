//! The launches of a search in which the kernel itself may have been at fault.

use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::{Finding, Trial};
use crate::semantics::interpreter::{DiscardKind, Kind};

#[derive(Default)]
pub(in crate::judges::numeric) struct Suspects {
    /// For each symptom and size of workgroup, the launch that a host would most likely make.
    launches: Vec<(DiscardKind, Input)>,
    /// The sizes with which several workgroups, each of a wave or more, have run without one.
    sound_sizes: Vec<[u32; 3]>,
}

impl Suspects {
    /// After the trial has run it.
    pub fn consider(&mut self, trial: &Trial, input: &Input, finding: &Finding) {
        use DiscardKind::*;
        let (is_pinned, launch) = (!trial.pair.subject.pins.is_empty(), input.launch);
        let symptom = match *finding {
            _ if input.caller.is_some() || !launch.is_whole() => return,
            // Work-items that cannot tell themselves apart were never meant to run together.
            Finding::Discarded(Race) if !(is_pinned || trial.pair.program.survey.reads_ids()) => {
                return;
            }
            Finding::Discarded(kind @ (Race | Divergence | OutOfBounds)) => kind,
            Finding::Discarded(kind @ (Division | Misaligned | Unreachable | UndefinedUse))
                if is_pinned =>
            {
                kind
            }
            _ if trial.interpreter.has_read_unset() => UndefinedUse,
            _ if trial.interpreter.has_missed_barrier() => Divergence,
            Finding::Agreed if launch.workgroups() > 1 && launch.items_per_group() >= 32 => {
                return self.add_sound_size(launch.group_size);
            }
            _ => return,
        };
        self.add(symptom, input);
    }

    fn add(&mut self, symptom: DiscardKind, input: &Input) {
        let is_alike = |it: &&mut (_, Input)| {
            (it.0, it.1.launch.group_size) == (symptom, input.launch.group_size)
        };
        match self.launches.iter_mut().find(is_alike) {
            Some((_, known)) if oddness(input) < oddness(known) => known.clone_from(input),
            Some(_) => {}
            None => self.launches.push((symptom, input.clone())),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.launches.iter().for_each(|(symptom, input)| self.add(*symptom, input));
        other.sound_sizes.into_iter().for_each(|size| self.add_sound_size(size));
    }

    fn add_sound_size(&mut self, size: [u32; 3]) {
        if !self.sound_sizes.contains(&size) {
            self.sound_sizes.push(size);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.launches.is_empty()
    }

    /// The largest size of workgroup that never had a symptom.
    pub(super) fn sound_size(&self) -> Option<[u32; 3]> {
        let is_sound =
            |size: &[u32; 3]| self.launches.iter().all(|it| it.1.launch.group_size != *size);
        self.sound_sizes.iter().copied().filter(is_sound).max()
    }

    /// `usual` has the likeliest size of workgroup first.
    pub(super) fn likeliest_first(mut self, usual: &[[u32; 3]]) -> impl Iterator<Item = Input> {
        self.launches.sort_by_key(|(symptom, input)| {
            let rank = usual.iter().position(|&size| size == input.launch.group_size);
            (rank.unwrap_or(usual.len()), oddness(input), *symptom)
        });
        self.launches.into_iter().map(|(_, input)| input)
    }
}

/// How many of its integer arguments are no likely size, and how many leave work-items idle.
fn oddness(input: &Input) -> [usize; 2] {
    let arguments = input.cells.iter().take_while(|cell| cell.address.is_none());
    let sizes = arguments.filter(|cell| matches!(cell.kind, Kind::Int(16..)));
    let outside =
        |least: u32| sizes.clone().filter(|it| !(least.into()..=4096).contains(&it.bits)).count();
    [2, input.launch.items_per_group()].map(outside)
}
