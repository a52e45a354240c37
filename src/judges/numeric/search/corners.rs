//! Gives a small kernel the boundary values of its inputs, in combination.
//!
//! A function gets many such combinations in its lanes. A kernel gets one input in each launch, and
//! one zero among a wave's divisors would make that undefined. So one work-item runs at a time.

use super::rounds::lone_work_item;
use super::{Drawing, Searcher};
use crate::judges::numeric::generate::{CornerRow, Distribution};
use crate::semantics::Unmodelled;

const MAX_OPERATIONS: usize = 256;
const MAX_NUMBERS: usize = 8;

impl Searcher<'_> {
    pub(super) fn try_corners(&mut self) -> Result<(), Unmodelled> {
        let (pair, survey) = (self.trial.pair, &self.trial.pair.program.survey);
        let is_small = survey.operations <= MAX_OPERATIONS && !survey.has_loops;
        let has_room = self.search.samples >= 4 * CornerRow::all().count();
        if self.is_over()
            || !(pair.interface.is_kernel() && is_small && has_room)
            || survey.is_cooperative
        {
            return Ok(());
        }
        (self.trial.records_probes, self.trial.observer.trace) = (false, None);
        let launch = pair.shapes.smallest();
        for row in CornerRow::all() {
            let is_crowded = launch.items_per_group() * launch.workgroups() > 1;
            let alone = is_crowded.then(|| lone_work_item(launch, &mut self.generator.rng));
            let mut input = self.generator.input(launch, alone, Distribution::Corners(row));
            let is_defined = self.attempt(&mut input, Drawing::On)?.discard.is_none();
            let numbers = input.cells.iter().filter(|cell| cell.is_number()).count();
            self.generator.spent = Some(input);
            // One number meets its boundaries soon enough by chance.
            if self.is_over() || (is_defined && !(2..=MAX_NUMBERS).contains(&numbers)) {
                break;
            }
        }
        Ok(())
    }
}
