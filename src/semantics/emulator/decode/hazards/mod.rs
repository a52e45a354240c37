//! Finds the hazards that a program could run into, so that a run has to watch only for those.
//!
//! This is a forward search over the control-flow graph, for the pairs of a block and a partial
//! hazard that can be reached. It takes paths that no wave may take, so a run has the last word. In
//! a compiler's correct code it finds next to nothing, and then the runs pay nothing.

mod matcher;
mod profile;

use std::iter::zip;

use rustc_hash::FxHashSet;

pub(crate) use matcher::{HazardMatcher, PartialHazard};
pub(crate) use profile::{HazardProfile, WaveSetting};

use super::footprint::Footprint;
use super::instruction::Decoded;
use crate::isa::Meaning;
use crate::isa::hazard::{Hazard, HazardTraits};
use crate::isa::operation::ControlOperation;
use crate::semantics::emulator::units::control::{Control, JumpTarget};

/// The hazards that some path through a program completes.
#[derive(Default)]
pub(crate) struct PossibleHazards {
    pub hazards: Vec<&'static Hazard>,
    /// One for each instruction, if there are any hazards.
    pub profiles: Vec<HazardProfile>,
}

/// A program's code, as far as the search has to know it.
pub(crate) struct ControlFlow<'a> {
    pub instructions: &'a [Decoded],
    pub entry: usize,
    /// The instructions whose addresses the program takes.
    pub address_taken: &'a [usize],
}

impl PossibleHazards {
    pub fn find(
        code: &ControlFlow,
        footprints: &[Footprint],
        setting: WaveSetting,
        has_unknown_caller: bool,
    ) -> Self {
        let profiles: Vec<_> = zip(code.instructions, footprints)
            .map(|(instruction, footprint)| HazardProfile::new(instruction, footprint, setting))
            .collect();
        let present: HazardTraits = profiles.iter().map(|profile| profile.traits).collect();
        let has_each_link = |hazard: &&Hazard| {
            let in_caller = usize::from(has_unknown_caller && hazard.spans_calls);
            let own = hazard.links.len() - in_caller;
            hazard.links[in_caller..own].iter().all(|link| present.contains(link.is))
        };
        let mut hazards: Vec<_> =
            Hazard::all_on(setting.chip, setting.wave_size).filter(has_each_link).collect();
        // Only a run knows which registers M0 picks.
        if !zip(code.instructions, footprints).any(may_index_registers) {
            let mut is_possible = code.search(&profiles, &hazards, has_unknown_caller).into_iter();
            hazards.retain(|_| is_possible.next() == Some(true));
        }
        if hazards.is_empty() { Self::default() } else { Self { hazards, profiles } }
    }
}

fn may_index_registers((instruction, footprint): (&Decoded, &Footprint)) -> bool {
    let meaning = footprint.row.map(|row| &row.meaning);
    matches!(instruction, Decoded::Arithmetic(it) if it.is_relative())
        || matches!(meaning, Some(Meaning::Control(ControlOperation::IndexingOn)))
}

impl ControlFlow<'_> {
    /// For each hazard, whether some path completes it, or hands it back to the caller.
    fn search(
        &self,
        profiles: &[HazardProfile],
        hazards: &[&'static Hazard],
        has_unknown_caller: bool,
    ) -> Vec<bool> {
        let mut is_possible = vec![false; hazards.len()];
        if hazards.is_empty() {
            return is_possible;
        }
        let (indirect, starts_block) = self.blocks();
        let mut matcher = HazardMatcher::new(hazards, has_unknown_caller);
        let mut pending = vec![(self.entry, std::mem::take(&mut matcher.open))];
        // A block may be entered in ways that are not seen here, such as after preloading.
        let starts = (0..profiles.len()).rev().filter(|&index| starts_block[index]);
        pending.splice(..0, starts.map(|start| (start, Vec::new())));
        let (mut is_visited, mut reached) = (vec![false; profiles.len()], FxHashSet::default());
        while let Some((start, mut open)) = pending.pop() {
            let is_first_visit = !std::mem::replace(&mut is_visited[start], true);
            open.retain(|partial| reached.insert((start, partial.state)));
            matcher.open = open;
            for index in start..profiles.len() {
                if !is_first_visit && matcher.open.is_empty() {
                    break;
                }
                matcher.follow(index, &profiles[index], is_first_visit);
                let may_return = profiles[index].traits.contains(HazardTraits::JUMP)
                    || matches!(self.instructions[index], Decoded::End);
                let handed_back = matcher.open.iter().filter(|partial| {
                    let hazard = hazards[partial.hazard_index()];
                    may_return && hazard.spans_calls && partial.lacks_only_last_link(hazard)
                });
                for partial in matcher.completed.iter().chain(handed_back) {
                    is_possible[partial.hazard_index()] = true;
                }
                if starts_block[index + 1] {
                    let successors = self.successors(index, &indirect);
                    pending.extend(successors.map(|next| (next, matcher.open.clone())));
                    break;
                }
            }
        }
        is_possible
    }

    /// Where a jump to an address may lead, and for each index whether a block starts there.
    fn blocks(&self) -> (Vec<usize>, Vec<bool>) {
        let mut indirect = self.address_taken.to_vec();
        let mut starts_block = vec![false; self.instructions.len() + 1];
        for (index, instruction) in self.instructions.iter().enumerate() {
            if let Decoded::Control(Control::Link { saved: Some(_), to: Some(_) }) = instruction {
                indirect.push(index + 1);
            }
            let (falls_through, target) = exits(instruction);
            starts_block[index + 1] |= !falls_through || target.is_some();
            if let Some(JumpTarget::Label(target)) = target {
                starts_block[target] = true;
            }
        }
        indirect.iter().chain([&self.entry]).for_each(|&index| starts_block[index] = true);
        (indirect, starts_block)
    }

    fn successors(&self, index: usize, indirect: &[usize]) -> impl Iterator<Item = usize> {
        let (falls_through, target) = exits(&self.instructions[index]);
        let (label, addressed) = match target {
            Some(JumpTarget::Label(target)) => (Some(target), &[][..]),
            Some(JumpTarget::Address(_) | JumpTarget::Distance(_)) => (None, indirect),
            None => (None, &[][..]),
        };
        label.into_iter().chain(addressed.iter().copied()).chain(falls_through.then_some(index + 1))
    }
}

/// Whether the next instruction can follow it at once, and where else it leads.
fn exits(instruction: &Decoded) -> (bool, Option<JumpTarget>) {
    match *instruction {
        Decoded::Control(Control::Branch { target, condition }) => {
            (condition.is_some(), Some(JumpTarget::Label(target)))
        }
        Decoded::Control(Control::Link { to, .. }) => (to.is_none(), to),
        Decoded::Control(Control::End | Control::Trap) | Decoded::End => (false, None),
        _ => (true, None),
    }
}
