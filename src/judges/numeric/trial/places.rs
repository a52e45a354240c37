//! Names addresses and work-items as a kernel's author thinks of them: `%out[7]`, `(3, 1, 0)`.

use itertools::Itertools;
use num_bigint::BigUint;

use crate::judges::numeric::input::Input;
use crate::judges::numeric::pair::Pair;
use crate::model::{Bits, MEMORY_NAMED, ShownInput};
use crate::semantics::buffer::NULL_STORES;
use crate::semantics::effects::is_answer;
use crate::semantics::interpreter::{AddressSpace, InputRole, Kind};
use crate::semantics::launch::WaveId;
use crate::semantics::memory::{Address, Space};
use crate::support::bits::ones;
use crate::support::text::counted;

/// How far into a variable an address may lie and still be named after it.
const VARIABLE_REACH: u64 = 1 << 26;

pub(in crate::judges::numeric) struct Places<'p> {
    pub pair: &'p Pair<'p>,
    pub input: &'p Input,
    /// The cells in memory that the IR read.
    pub read: &'p [u32],
    /// Whose result differs, if that is known.
    pub work_item: Option<u32>,
}

impl Places<'_> {
    pub fn shown_input(&self) -> ShownInput {
        let is_plain = self.input.caller == self.pair.plainest_start().1 && self.lane() == 0;
        let launch = (self.pair.interface.is_kernel() || !is_plain).then(|| self.launch());
        let (memory, memory_left_out) = self.contents();
        ShownInput { inputs: self.arguments(), memory, memory_left_out, launch }
    }

    fn arguments(&self) -> Vec<(String, Bits)> {
        let parameters = self.pair.subject.function.parameters.iter().enumerate();
        let named = parameters.map(|(index, parameter)| {
            let scalars = self.pair.interface.scalars.iter().enumerate();
            let own = scalars.filter(|(_, scalar)| scalar.parameter == index);
            let values = own.map(|(n, scalar)| (scalar.kind, self.input.argument(n, self.lane())));
            (format!("%{}", parameter.name), shown(&values.collect_vec()))
        });
        named.collect()
    }

    /// The work-item's own reads come first. It also gives how many it leaves out.
    fn contents(&self) -> (Vec<(String, Bits)>, usize) {
        let read = self.read.iter().map(|&index| &self.input.cells[index as usize]);
        let cells = read.filter(|cell| cell.bits != 0);
        let of =
            |is_own| cells.clone().filter(move |it| (it.work_item == self.work_item) == is_own);
        let named = of(true).chain(of(false)).take(MEMORY_NAMED).filter_map(|cell| {
            Some((self.name(cell.address?, cell.kind), shown(&[(cell.kind, cell.bits)])))
        });
        (named.collect(), cells.count().saturating_sub(MEMORY_NAMED))
    }

    fn launch(&self) -> String {
        let launch = self.input.launch;
        let sizes = |sizes: [u32; 3]| sizes.iter().join("x");
        let (groups, group_size) = (sizes(launch.groups), sizes(launch.group_size));
        let whole = format!("{groups} workgroups of {group_size} work-items");
        match self.input.caller {
            None if launch.is_whole() => whole,
            None => format!("{whole}, of which the last {} run", sizes(launch.running())),
            Some(wave) if self.pair.interface.is_kernel() => {
                format!("{whole}, which race, so only {} runs", self.position(wave, self.lane()))
            }
            Some(wave) => {
                let (lanes, own) = (counted(self.input.lanes(), "active lane"), self.lane());
                format!("lane {own}, in a call by {lanes} (exec {:#x})", wave.exec)
            }
        }
    }

    fn lane(&self) -> usize {
        let first = self.input.caller.and_then(|wave| ones(wave.exec).next());
        self.work_item.map(|it| self.input.launch.locate(it).1).or(first).unwrap_or(0)
    }

    /// With the work-item, in a kernel.
    pub fn describe(&self, address: Address, kind: Kind) -> String {
        self.with_work_item(self.name(address, kind))
    }

    pub fn with_work_item(&self, name: String) -> String {
        let Some(work_item) = self.work_item.filter(|_| self.pair.interface.is_kernel()) else {
            return name;
        };
        let (wave, lane) = self.input.launch.locate(work_item);
        format!("{name}, by {}", self.position(wave, lane))
    }

    fn position(&self, wave: WaveId, lane: usize) -> String {
        let launch = self.input.launch;
        let [local, group] =
            [launch.local_id(wave, lane), launch.group_id(wave)].map(|id| id.iter().join(", "));
        format!("work-item ({local}) of workgroup ({group})")
    }

    pub fn name(&self, address: Address, kind: Kind) -> String {
        if address.space() == Space::Global && is_answer(address.offset) {
            return "a made-up result".to_owned();
        }
        if address.space() == Space::Global && NULL_STORES.contains(&address.offset) {
            return format!("the offset {} of a null descriptor", address.offset as u32);
        }
        let Some((name, distance)) = self.base_and_distance(address) else {
            return format!("[{address}]");
        };
        let size = kind.bytes() as i64;
        match distance % size {
            0 => format!("{name}[{}]", distance / size),
            _ => format!("[{name} + {distance} bytes]"),
        }
    }

    /// The name of the argument or variable that leads there, and how many bytes further it is.
    pub fn base_and_distance(&self, address: Address) -> Option<(String, i64)> {
        self.bases_and_distances(address).next()
    }

    /// There are several if arguments alias. The nearest comes first.
    pub fn bases_and_distances(&self, address: Address) -> impl Iterator<Item = (String, i64)> {
        let mut bases = self.arguments_near(address);
        if bases.is_empty() {
            bases.extend(self.variable_before(address));
        }
        let distance = move |base| address.offset.wrapping_sub(base).cast_signed();
        bases.into_iter().map(move |(name, base)| (name, distance(base)))
    }

    /// The arguments that point into the same window.
    fn arguments_near(&self, address: Address) -> Vec<(String, u64)> {
        let Some(window) = self.pair.windows.of(address) else { return Vec::new() };
        let candidates =
            self.pair.interface.scalars.iter().enumerate().filter_map(|(index, scalar)| {
                let cell = self.input.cells[self.input.argument_cell(index, self.lane())];
                let space = match (cell.kind, cell.role) {
                    (Kind::Pointer(space), _) | (_, InputRole::Address(space)) => space,
                    _ => return None,
                };
                let offset = match (space, address.space()) {
                    (AddressSpace::Resource, Space::Global) => cell.bits as u64 & (u64::MAX >> 16),
                    (
                        AddressSpace::Flat | AddressSpace::Global | AddressSpace::Low,
                        Space::Global,
                    ) => cell.bits as u64,
                    (AddressSpace::Flat | AddressSpace::Local, Space::Local { .. })
                    | (AddressSpace::Flat | AddressSpace::Private, Space::Private { .. }) => {
                        u64::from(cell.bits as u32)
                    }
                    _ => return None,
                };
                let name = &self.pair.subject.function.parameters[scalar.parameter].name;
                (self.pair.windows.of(address.at(offset)) == Some(window))
                    .then(|| (format!("%{name}"), offset))
            });
        candidates.sorted_by_key(|&(_, base)| base.abs_diff(address.offset)).collect()
    }

    fn variable_before(&self, address: Address) -> Option<(String, u64)> {
        let is_near =
            |start: u64| address.offset.checked_sub(start).is_some_and(|by| by < VARIABLE_REACH);
        // Only those in local memory lie below 2³².
        let is_in_space = |start: u64| match address.space() {
            Space::Global => start >> 32 != 0,
            Space::Local { .. } => start >> 32 == 0,
            Space::Private { .. } => false,
        };
        let all = self.pair.subject.addresses.iter();
        let all = all.filter(|&(_, &start)| is_in_space(start) && is_near(start));
        all.max_by_key(|&(_, start)| start).map(|(name, &start)| (format!("@{name}"), start))
    }
}

/// The first scalar is in the lowest bits.
pub(in crate::judges::numeric) fn shown(scalars: &[(Kind, u128)]) -> Bits {
    let packed = scalars
        .iter()
        .rev()
        .fold(BigUint::ZERO, |high, &(kind, bits)| high << kind.bits() | BigUint::from(bits));
    let digits = scalars.iter().map(|(kind, _)| kind.bits()).sum::<u32>().div_ceil(4) as usize;
    let decimal = scalars.iter().filter_map(|&(kind, bits)| match kind {
        Kind::Float(format) => Some(format.decimal(bits as u64)),
        Kind::Int(_) => Some(bits.to_string()),
        Kind::Pointer(_) => None,
    });
    Bits { hex: format!("0x{packed:0digits$x}"), decimal: decimal.collect() }
}
