//! Shrinks a failing input: fewer work-items, and zeros for what does not matter.
//!
//! This is delta debugging by bisection. Unlike ddmin it makes one pass, within a budget, so the
//! result need not be minimal.

use crate::judges::numeric::input::Input;
use crate::judges::numeric::trial::{Difference, Finding, Trial};
use crate::semantics::Unmodelled;
use crate::semantics::launch::Launch;

const MAX_ATTEMPTS: usize = 200;
const MAX_ENDLESS_RUNS: usize = 8;
const MAX_WORK: u64 = 1 << 22;
const MAX_TRACED_WORK: u64 = 1 << 17;

pub(super) struct Shrinker<'s, 't> {
    trial: &'s mut Trial<'t>,
    pub input: Input,
    pub difference: Difference,
    /// The cells in memory that the input's run reads.
    read: Vec<u32>,
    attempts: usize,
    end_of_work: u64,
}

impl<'s, 't> Shrinker<'s, 't> {
    pub fn new(trial: &'s mut Trial<'t>, input: Input, difference: Difference) -> Self {
        let end_of_work = trial.work + MAX_WORK;
        trial.endless_runs = 0;
        Self { trial, input, difference, read: Vec::new(), attempts: MAX_ATTEMPTS, end_of_work }
    }

    /// Keeps the change if the input still fails in the same way.
    fn attempt(&mut self, change: impl FnOnce(&mut Input)) -> Result<bool, Unmodelled> {
        let is_slow =
            self.trial.work > self.end_of_work || self.trial.endless_runs > MAX_ENDLESS_RUNS;
        if self.attempts == 0 || is_slow {
            return Ok(false);
        }
        self.attempts -= 1;
        let mut changed = self.input.clone();
        change(&mut changed);
        match self.trial.run(&mut changed, None)? {
            Finding::Wrong(new)
                if std::mem::discriminant(&new) == std::mem::discriminant(&self.difference) =>
            {
                (self.input, self.difference, self.read) = (changed, new, self.trial.read.clone());
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    pub fn run(&mut self) -> Result<(), Unmodelled> {
        self.attempt(|_| ())?;
        match self.trial.pair.interface.is_kernel() {
            true => self.shrink_launch()?,
            false => self.drop_lanes()?,
        }
        let arguments =
            (0..self.input.cells.len()).filter(|&index| self.input.cells[index].address.is_none());
        let is_active = |work_item: u32| {
            self.input
                .caller
                .is_none_or(|wave| wave.exec >> self.input.launch.locate(work_item).1 & 1 == 1)
        };
        let matters = |index: &usize| {
            let cell = &self.input.cells[*index];
            cell.is_number() && cell.bits != 0 && cell.work_item.is_none_or(is_active)
        };
        let cells = self.read.iter().map(|&index| index as usize).chain(arguments).filter(matters);
        let owner = self.difference.work_item();
        let (own, others): (Vec<_>, Vec<_>) = cells.partition(|&index| {
            self.input.cells[index].work_item.is_none_or(|work_item| Some(work_item) == owner)
        });
        self.zero(&others)?;
        self.zero(&own)
    }

    fn drop_lanes(&mut self) -> Result<(), Unmodelled> {
        let keep = |lanes: u64| {
            move |input: &mut Input| input.caller.iter_mut().for_each(|wave| wave.exec = lanes)
        };
        if let Some(work_item) = self.difference.work_item()
            && self.attempt(keep(1 << self.input.launch.locate(work_item).1))?
        {
            return Ok(());
        }
        for half in [
            0xffff_ffff,
            0xffff_0000_ffff,
            0x00ff_00ff_00ff_00ff,
            0x0f0f_0f0f_0f0f_0f0f,
            0x3333_3333_3333_3333,
            0x5555_5555_5555_5555,
        ] {
            for kept in [half, !half] {
                let all = self.input.caller.map_or(0, |wave| wave.exec);
                if ![0, all].contains(&(all & kept)) {
                    self.attempt(keep(all & kept))?;
                }
            }
        }
        Ok(())
    }

    fn shrink_launch(&mut self) -> Result<(), Unmodelled> {
        let launch = self.input.launch;
        let (wave, lane) = launch.locate(self.difference.work_item().unwrap_or(0));
        let up_to = |id: [u32; 3]| id.map(|index| index + 1);
        let (groups, group_size) =
            (up_to(launch.group_id(wave)), up_to(launch.local_id(wave, lane)));
        let shapes = &self.trial.pair.shapes;
        let candidates = [
            shapes.smallest(),
            Launch { groups, group_size, ..launch },
            Launch { groups, ..launch },
        ];
        for smaller in candidates.into_iter().filter(|&it| it != launch && shapes.allows(it)) {
            if self.attempt(|input| (input.launch, input.caller) = (smaller, None))? {
                break;
            }
        }
        // A trace of all workgroups would be too long to keep.
        let (launch, skipped) = (self.input.launch, launch.group_id(wave));
        let is_long = self.trial.interpreter.operations() > MAX_TRACED_WORK;
        if is_long && launch.groups == groups && launch.workgroups() > 1 {
            self.attempt(|input| input.launch = Launch { skipped, ..launch })?;
        }
        Ok(())
    }

    /// All of them at once, or else each half in turn.
    fn zero(&mut self, cells: &[usize]) -> Result<(), Unmodelled> {
        let clear = |input: &mut Input| cells.iter().for_each(|&index| input.cells[index].set(0));
        if cells.is_empty() || self.attempts == 0 || self.attempt(clear)? || cells.len() == 1 {
            return Ok(());
        }
        let (first, second) = cells.split_at(cells.len() / 2);
        self.zero(first)?;
        self.zero(second)
    }
}
