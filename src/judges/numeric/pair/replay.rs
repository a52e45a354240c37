//! Inputs that are given instead of drawn: by `--inputs`, by `--replay`, or as plain arguments.

use super::Pair;
use crate::judges::numeric::input::{Input, InputCell};
use crate::judges::numeric::interface::pinned::spread;
use crate::model::{Caller, Hex, Literal, Recording, Region, Replay};
use crate::semantics::Unmodelled;
use crate::semantics::interpreter::{InputRole, Kind};
use crate::semantics::launch::Launch;
use crate::semantics::memory::{Address, Space};
use crate::support::bits::ones;
use crate::support::text::counted;

impl Input {
    pub fn replayed(pair: &Pair, replay: &Replay) -> Result<Self, Unmodelled> {
        let input = match replay {
            Replay::Arguments(numbers) => Self::of_numbers(pair, numbers).ok_or_else(|| {
                let values = counted(pair.subject.function.parameters.len(), "value");
                format!("--inputs needs {values}, each no wider than its parameter")
            }),
            Replay::Launch(recording) => Self::of_recording(pair, recording).ok_or_else(|| {
                "--replay was recorded for another function or wave size".to_owned()
            }),
        };
        input.map_err(Unmodelled::Request)
    }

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
    fn of_numbers(pair: &Pair, numbers: &[Literal]) -> Option<Self> {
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
    fn of_recording(pair: &Pair, recording: &Recording) -> Option<Self> {
        let (groups, group_size) = (recording.workgroups, recording.workgroup);
        let skipped = recording.skipped.unwrap_or_default();
        let launch =
            Launch { skipped, ..Launch::whole(groups, group_size, pair.interface.wave_size) };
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
            let cell =
                InputCell { bits, ..InputCell::new(Kind::Int(128), InputRole::Number, None) };
            input.push_in_memory(cell, Address::new(space, offset as u64));
        }
        suits.then_some(input)
    }
}
