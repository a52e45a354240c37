//! Inputs that are given instead of drawn, and writing one down so that it can be given again.

use super::pinned::spread;
use super::{Cell, Input};
use crate::judges::numeric::trial::Pair;
use crate::model::{Caller, Hex, Literal, Recording, Region};
use crate::semantics::interpreter::{Kind, Role};
use crate::semantics::launch::Launch;
use crate::semantics::memory::{Address, Space};
use crate::support::bits::ones;

impl Input {
    /// All lanes of a wave get the same arguments. A kernel gets its smallest launch.
    pub fn of_arguments(pair: &Pair, values: impl IntoIterator<Item = u128>) -> Self {
        let (launch, caller) = pair.plainest_start();
        let mut input = Self::new(launch, caller, 0);
        for (mut cell, bits) in pair.argument_cells.iter().copied().zip(values) {
            cell.set(bits);
            input.push_argument([cell]);
        }
        input
    }

    /// From `--inputs`. `None` if they do not suit the parameters.
    pub fn of_numbers(pair: &Pair, numbers: &[Literal]) -> Option<Self> {
        let mut values = Vec::new();
        for own in pair.interface.scalars.chunk_by(|a, b| a.parameter == b.parameter) {
            let kinds: Vec<_> = own.iter().map(|scalar| scalar.kind).collect();
            let bits = spread(std::slice::from_ref(numbers.get(own[0].parameter)?), &kinds)?;
            values.extend(own.iter().zip(bits).map(|(it, bits)| it.fixed.map_or(bits, u128::from)));
        }
        let fits = numbers.len() == pair.subject.function.parameters.len();
        fits.then(|| Self::of_arguments(pair, values))
    }

    /// From `--replay`. `None` if it was recorded for another function.
    pub fn of_recording(pair: &Pair, recording: &Recording) -> Option<Self> {
        let (groups, group_size) = (recording.workgroups, recording.workgroup);
        let launch = Launch { groups, group_size, wave_size: pair.interface.wave_size };
        let caller = match recording.caller {
            Some(Caller { workgroup, wave, lanes }) if workgroup < launch.workgroups() => {
                let mut wave = launch.waves(workgroup).nth(wave as usize)?;
                wave.exec =
                    u64::try_from(lanes.0).ok().filter(|&it| it != 0 && it & !wave.exec == 0)?;
                Some(wave)
            }
            _ => None,
        };
        let suits = (caller.is_some() || pair.interface.is_kernel())
            && pair.shapes.allows(launch)
            && recording.arguments.len() == pair.interface.scalars.len();
        let mut input = Self::new(launch, caller, recording.garbage.0 as u64);
        let described = pair.argument_cells.iter().copied().zip(&pair.interface.scalars);
        for ((cell, scalar), values) in described.zip(&recording.arguments) {
            let filled = |Hex(bits)| {
                let mut cell = cell;
                cell.set(scalar.fixed.map_or(bits, u128::from));
                cell
            };
            match (&values[..], caller) {
                (&[shared], _) => {
                    input.push_argument([filled(shared)]);
                }
                (_, Some(wave)) if values.len() == input.lanes() && !scalar.is_uniform => {
                    let mut cells = vec![cell; 64];
                    ones(wave.exec)
                        .zip(values)
                        .for_each(|(lane, &bits)| cells[lane] = filled(bits));
                    input.push_argument(cells);
                }
                _ => return None,
            }
        }
        for &(region, Hex(offset), Hex(bits)) in &recording.memory {
            let space = match region {
                Region::Global => Space::Global,
                Region::Local(workgroup) => Space::Local { workgroup },
                Region::Private(work_item) => Space::Private { work_item },
            };
            // The load that reads it gives it its type.
            let cell = Cell { bits, ..Cell::new(Kind::Int(128), Role::Number, None) };
            input.push_in_memory(cell, Address::new(space, offset as u64));
        }
        suits.then_some(input)
    }

    /// `read` lists the cells in memory that matter.
    pub fn record(&self, read: &[u32]) -> Recording {
        let mut recording =
            Recording::new(self.launch.groups, self.launch.group_size, self.garbage);
        recording.caller = self.caller.map(|wave| Caller {
            workgroup: wave.workgroup,
            wave: wave.index,
            lanes: Hex(wave.exec.into()),
        });
        for (scalar, cells) in self.arguments.iter().enumerate() {
            let lanes = self.caller.filter(|_| cells.len() > 1).map_or(1, |wave| wave.exec);
            recording
                .arguments
                .push(ones(lanes).map(|lane| Hex(self.argument(scalar, lane))).collect());
        }
        let cells =
            read.iter().map(|&index| self.cells[index as usize]).filter(|cell| cell.bits != 0);
        recording.memory.extend(cells.filter_map(|cell| {
            let (space, offset) = cell.address.map(|it| (it.space(), it.offset))?;
            let region = match space {
                Space::Global => Region::Global,
                Space::Local { workgroup } => Region::Local(workgroup),
                Space::Private { work_item } => Region::Private(work_item),
            };
            Some((region, Hex(offset.into()), Hex(cell.bits)))
        }));
        recording
    }
}
