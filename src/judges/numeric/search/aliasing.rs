//! Lets two pointer arguments overlap, so that an access that was moved past another one shows.
//!
//! A run with separate buffers says which addresses are reached through each pointer. One pointer
//! is then moved, so that one of its addresses falls on one that is written through another.

use itertools::{Itertools, iproduct};

use super::rounds::lone_work_item;
use super::{Drawing, Searcher};
use crate::judges::numeric::generate::Distribution;
use crate::judges::numeric::input::Input;
use crate::judges::numeric::pair::PointerArgument;
use crate::semantics::Unmodelled;
use crate::semantics::launch::WaveId;
use crate::semantics::memory::Address;

const MAX_DRAWS: usize = 6;
const MAX_OVERLAPS: usize = 24;
/// Of those that one work-item reaches through one pointer.
const MAX_ADDRESSES: usize = 16;
/// In multiples of the search's budget.
const WORK_FACTOR: u64 = 4;

/// A pointer, and how far it moves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Overlap {
    scalar: usize,
    distance: u64,
}

impl Searcher<'_> {
    fn can_alias(&self) -> bool {
        let pair = self.trial.pair;
        pair.has_aliasing_pointers() && !self.is_over() && !pair.has_unchecked_promises()
    }

    /// In the smallest launch, or in a call by one lane.
    pub(super) fn try_small_aliases(&mut self) -> Result<(), Unmodelled> {
        if !self.can_alias() {
            return Ok(());
        }
        (self.trial.records_probes, self.trial.observer.trace) = (false, None);
        let (launch, caller) = self.trial.pair.plainest_start();
        for _ in 0..MAX_DRAWS {
            let alone = caller.map(|_| lone_work_item(launch, &mut self.generator.rng));
            let input = self.generator.input(launch, alone, Distribution::Ordinary);
            if self.try_aliases(input)? {
                break;
            }
        }
        Ok(())
    }

    /// The input has to be the generator's last. Gives whether it led to any overlap.
    pub(super) fn try_aliases(&mut self, mut input: Input) -> Result<bool, Unmodelled> {
        if !self.can_alias() {
            return Ok(false);
        }
        // Work-items that share a buffer mostly race, so one runs by itself if it can.
        let is_crowded = input.launch.items_per_group() * input.launch.workgroups() > 1;
        if input.caller.is_none() && is_crowded && !self.trial.pair.program.survey.is_cooperative {
            input.caller = input.launch.waves(0).next().map(|wave| WaveId { exec: 1, ..wave });
        }
        if self.attempt(&mut input, Drawing::On)?.useful == 0 {
            return Ok(false);
        }
        let end = self.trial.work.saturating_add(self.budget.saturating_mul(WORK_FACTOR));
        let overlaps = self.overlaps(&input);
        for &Overlap { scalar, distance } in &overlaps {
            let Some(mut aliased) = input.for_wave_size(input.launch.wave_size) else { break };
            for cell in aliased.argument_cells_mut(scalar) {
                cell.set((cell.bits as u64).wrapping_add(distance).into());
            }
            self.attempt(&mut aliased, Drawing::On)?;
            if self.is_over() || self.trial.work >= end {
                break;
            }
        }
        Ok(!overlaps.is_empty())
    }

    /// From the last run. Those that make two pointers equal come first.
    fn overlaps(&mut self, input: &Input) -> Vec<Overlap> {
        let (pair, outputs) = (self.trial.pair, self.trial.interpreter.outputs());
        let work_item = outputs.first().map(|output| output.work_item);
        let own = outputs.iter().filter(|it| Some(it.work_item) == work_item);
        let written: Vec<_> = own.filter_map(|it| it.place.address()).collect();
        let cells = self.trial.read.iter().map(|&index| &input.cells[index as usize]);
        let read: Vec<_> =
            cells.filter(|it| it.work_item == work_item).filter_map(|it| it.address).collect();
        let through = |pointer: PointerArgument, addresses: &[&[Address]]| {
            let all = addresses.iter().copied().flatten();
            let own = all.filter(|&&it| pair.windows.of(it) == Some(pointer.window));
            own.map(|it| it.offset).take(MAX_ADDRESSES).collect_vec()
        };
        let pointers =
            pair.pointer_arguments(input).filter(|it| pair.may_alias(it.scalar)).collect_vec();
        let (mut equal, mut shifted) = (Vec::new(), Vec::new());
        for (&writer, &other) in iproduct!(&pointers, &pointers) {
            let (targets, sources) =
                (through(writer, &[&written]), through(other, &[&read, &written]));
            if writer.scalar != other.scalar && writer.address.space() == other.address.space() {
                let moved = |(to, from): (u64, u64)| Overlap {
                    scalar: other.scalar,
                    distance: to.wrapping_sub(from),
                };
                let same = moved((writer.address.offset, other.address.offset));
                equal.extend((!targets.is_empty() && !sources.is_empty()).then_some(same));
                shifted.extend(iproduct!(targets, sources).map(moved));
            }
        }
        self.generator.rng.shuffle(&mut equal);
        self.generator.rng.shuffle(&mut shifted);
        equal.truncate(MAX_OVERLAPS / 2);
        equal
            .into_iter()
            .chain(shifted)
            .unique()
            .take(MAX_OVERLAPS.min(self.search.samples))
            .collect()
    }
}
