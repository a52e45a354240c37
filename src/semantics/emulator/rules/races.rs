//! A happens-before race detector for waves. The IR's run had no race, so one here is the code's.
//!
//! The lanes of a wave run in step, so the wave is the agent. Every atomic counts as a release and
//! an acquire, since [`super::memory_model`] checks what it takes to be one. Each line of memory
//! keeps a list of accesses, with a bit for each byte, so that one entry serves many lanes.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::overtaking::LateArrivals;
use super::{Checked, Executed, MachineRule, PathCertainty, Violation};
use crate::isa::memory_model::{AccessKind, MemoryScope};
use crate::semantics::emulator::state::machine::LaneAccess;
use crate::semantics::emulator::units::memory::MemoryInstruction;
use crate::semantics::happens_before::{Clock, Earlier, HappensBefore};
use crate::semantics::history::{LineUse, LocalAtomics, MemoryOrder};
use crate::semantics::launch::RUNTIME_ADDRESSES;
use crate::semantics::memory::{Address, LINE_BYTES, Space, split};
use crate::support::bits::ones;

/// No chip has more LDS.
const MAX_LOCAL_LINES: usize = (1 << 19) / LINE_BYTES;
/// A loop makes the same few accesses again and again.
const RECENT_RECORDS: usize = 4;
const FIRST_BYTES_OF_WORDS: u64 = 0x1111_1111_1111_1111;
const SYNCHRONISING: MemoryOrder = MemoryOrder {
    scope: MemoryScope::System,
    acquires: true,
    releases: true,
    ..MemoryOrder::RELAXED
};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Role {
    is_write: bool,
    is_atomic: bool,
}

impl Role {
    const ALL: [Self; 4] = [Self::at(0), Self::at(1), Self::at(2), Self::at(3)];

    const fn at(index: usize) -> Self {
        Self { is_write: index & 1 == 1, is_atomic: index & 2 == 2 }
    }

    fn index(self) -> usize {
        usize::from(self.is_write) | usize::from(self.is_atomic) << 1
    }

    fn conflicts_with(self, other: Self) -> bool {
        (self.is_write || other.is_write) && !(self.is_atomic && other.is_atomic)
    }

    fn verb(self) -> &'static str {
        if self.is_write { "writes" } else { "reads" }
    }
}

#[derive(Clone, Copy)]
struct AccessRecord {
    bytes: u64,
    time: u32,
    instruction: u32,
    /// Counted through the launch.
    wave: u32,
}

#[derive(Default)]
struct LineHistory {
    /// For each role, all the bytes of its records, and those.
    bytes: [u64; 4],
    records: [Vec<AccessRecord>; 4],
    /// When the phase began in which it was last reached.
    phase: u32,
}

impl LineHistory {
    fn add(&mut self, role: Role, new: AccessRecord) {
        let records = &mut self.records[role.index()];
        let key = |it: &AccessRecord| (it.time, it.wave, it.instruction);
        match records.iter_mut().rev().take(RECENT_RECORDS).find(|it| key(it) == key(&new)) {
            Some(same) => same.bytes |= new.bytes,
            None => records.push(new),
        }
        self.bytes[role.index()] |= new.bytes;
    }

    fn revise(&mut self, mut kept_bytes: impl FnMut(&AccessRecord) -> u64) {
        for (all, records) in self.bytes.iter_mut().zip(&mut self.records) {
            *all = 0;
            records.retain_mut(|record| {
                record.bytes &= kept_bytes(record);
                *all |= record.bytes;
                record.bytes != 0
            });
        }
    }
}

/// What one instruction does to one line.
#[derive(Clone, Copy)]
struct LineAccess {
    start: Address,
    is_write: bool,
    bytes: u64,
    changed: u64,
}

impl LineAccess {
    #[inline(always)]
    fn joined(self, other: Self) -> Option<Self> {
        let (bytes, changed) = (self.bytes | other.bytes, self.changed | other.changed);
        let is_alike = (self.start, self.is_write) == (other.start, other.is_write);
        is_alike.then_some(Self { bytes, changed, ..self })
    }
}

#[derive(Default)]
pub(crate) struct WaveRaceDetector {
    order: HappensBefore,
    /// The run has too many atomics to follow.
    pub(super) has_given_up: bool,
    local: Vec<LineHistory>,
    /// With what the IR does there. Where it writes nothing, there is no history.
    global: FxHashMap<Address, (LineUse, Option<Box<LineHistory>>)>,
    /// Those since their waves' signals, which belong to the next phase too.
    late: Vec<(Address, Role, AccessRecord)>,
    pub(super) arrivals: LateArrivals,
    /// The room for one instruction's.
    lines: Vec<LineAccess>,
}

fn whole_words(bytes: u64) -> u64 {
    ((bytes | bytes >> 1 | bytes >> 2 | bytes >> 3) & FIRST_BYTES_OF_WORDS) * 0xf
}

impl WaveRaceDetector {
    pub fn clear(&mut self) {
        self.order.clear();
        self.has_given_up = false;
        self.local.clear();
        self.global.clear();
    }

    pub fn start_workgroup(&mut self) {
        self.order.start_workgroup();
        self.late.clear();
        self.arrivals.clear();
        self.local.iter_mut().for_each(|line| line.revise(|_| 0));
    }

    pub fn pass_barrier(&mut self) {
        self.order.pass_barrier();
        self.arrivals.pass_barrier();
        let clock = self.order.clock;
        for (start, role, record) in self.late.drain(..) {
            if let Some(line) = history_of(start, clock, &mut self.local, &mut self.global) {
                line.add(role, AccessRecord { time: clock.now, ..record });
            }
        }
    }

    pub(super) fn follow(&mut self, step: &Executed, transfer: &MemoryInstruction) -> Checked {
        self.has_given_up |= self.order.is_overrun();
        if self.has_given_up {
            return Ok(());
        }
        let mut lines = std::mem::take(&mut self.lines);
        // Of a load that llc may have widened, only the start is sure to be the IR's.
        if step.reference.contract().has_odd_loads && transfer.kind() == AccessKind::Load {
            let starts = step.accesses.iter().unique_by(|it| (it.lane, it.is_store));
            gather(starts.map(|&it| LaneAccess { size: 1, ..it }), &mut lines);
        } else {
            gather(step.accesses.iter().copied(), &mut lines);
        }
        let checked = lines.drain(..).try_for_each(|it| self.reach(step, transfer.kind(), it));
        self.lines = lines;
        checked
    }

    /// Of an access's bytes, those that it takes plainly, and those that it may take atomically.
    fn split_by_role(&mut self, step: &Executed, kind: AccessKind, at: LineAccess) -> [u64; 2] {
        let (plain, atomic) = match at.start.space() {
            Space::Global => {
                let (uses, history) = match self.global.entry(at.start) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => match step.reference.line_use(at.start) {
                        LineUse { read: 0, written: 0, .. } => return [0; 2],
                        uses => new.insert((uses, (uses.written != 0).then(Box::default))),
                    },
                };
                match kind {
                    _ if history.is_none() => (0, 0),
                    AccessKind::Update => (0, uses.read_atomically),
                    AccessKind::Store => (!uses.written_atomically, uses.written_atomically),
                    AccessKind::Load => {
                        let atomic =
                            if step.may_load_atomically() { uses.read_atomically } else { 0 };
                        (uses.read & !whole_words(atomic), atomic)
                    }
                }
            }
            _ => {
                let atomics = step.local_atomics();
                let is_atomic = match (kind, at.is_write) {
                    (AccessKind::Update, _) => true,
                    (_, true) => atomics.contains(LocalAtomics::STORES),
                    (_, false) => atomics.intersects(LocalAtomics::LOADS | LocalAtomics::UPDATES),
                };
                match is_atomic {
                    _ if atomics.contains(LocalAtomics::NARROW_UPDATES) => (0, 0),
                    true => (0, u64::MAX),
                    false => (u64::MAX, 0),
                }
            }
        };
        [at.bytes & plain, at.bytes & atomic]
    }

    fn reach(&mut self, step: &Executed, kind: AccessKind, access: LineAccess) -> Checked {
        let [plain, atomic] = self.split_by_role(step, kind, access);
        let is_write = access.is_write;
        if atomic != 0 && (is_write || kind == AccessKind::Load) {
            // A store that only may be an atomic must not end a release sequence.
            let kind = if is_write { AccessKind::Update } else { AccessKind::Load };
            for first in ones(whole_words(atomic) & FIRST_BYTES_OF_WORDS) {
                let word = access.start.plus(first as u64);
                self.order.atomic(step.wave.id.index as u16, word, kind, SYNCHRONISING);
            }
        }
        for (bytes, is_atomic) in [(plain, false), (atomic, true)] {
            if bytes != 0 && (is_write || kind != AccessKind::Update) {
                self.check(step, Role { is_write, is_atomic }, LineAccess { bytes, ..access })?;
            }
        }
        Ok(())
    }

    fn check(&mut self, step: &Executed, role: Role, access: LineAccess) -> Checked {
        let Self { order, local, global, late, has_given_up, .. } = self;
        let Some(line) = history_of(access.start, order.clock, local, global) else {
            return Ok(());
        };
        let contract = step.reference.contract();
        // Two waves may store the same value.
        let changed = if step.reference.has_undefined_repeats() { 0 } else { access.changed };
        let wave = step.wave.id.workgroup << 16 | step.wave.id.index;
        for other in Role::ALL.into_iter().filter(|&other| role.conflicts_with(other)) {
            let is_overwrite = role == other;
            let bytes = access.bytes & if is_overwrite { changed } else { u64::MAX };
            if line.bytes[other.index()] & bytes == 0 {
                continue;
            }
            for earlier in line.records[other.index()].iter().filter(|it| it.bytes & bytes != 0) {
                let address = access.start.plus((earlier.bytes & bytes).trailing_zeros().into());
                let (time, agent) = (earlier.time, Some(earlier.wave as u16));
                if order.clock.is_concurrent_with(time, earlier.wave != wave)
                    && !order.orders(Earlier { time, agent }, wave as u16)
                    && !(other.is_atomic && order.orders_atomics_on(address, wave as u16))
                    && step.reference.path() != PathCertainty::DependsOnChoices
                {
                    if order.is_saturated() {
                        *has_given_up = true;
                        return Ok(());
                    }
                    let conduct = format!(
                        "races at {address}, which one wave {} and another {} in no order",
                        other.verb(),
                        role.verb()
                    );
                    let pair = (Some(earlier.instruction as usize), step.index);
                    let mut race =
                        Violation::new(step.program, MachineRule::DataRace, pair, conduct);
                    race.may_follow_from_a_value = is_overwrite;
                    return Err(Box::new(race));
                }
            }
        }
        if role.is_write && !role.is_atomic && line.bytes.iter().any(|it| it & access.changed != 0)
        {
            line.revise(|_| !(access.bytes & access.changed));
        }
        // What follows the signal is not ordered by that barrier.
        let is_late = step.wave.has_signalled_barrier && !contract.has_split_barriers;
        let (time, instruction) = (order.clock.now, step.index as u32);
        let record = AccessRecord { bytes: access.bytes, time, instruction, wave };
        line.add(role, record);
        late.extend(is_late.then_some((access.start, role, record)));
        Ok(())
    }
}

fn history_of<'l>(
    start: Address,
    clock: Clock,
    local: &'l mut Vec<LineHistory>,
    global: &'l mut FxHashMap<Address, (LineUse, Option<Box<LineHistory>>)>,
) -> Option<&'l mut LineHistory> {
    if start.space() == Space::Global {
        return global.get_mut(&start)?.1.as_deref_mut();
    }
    let index = Some(start.offset as usize / LINE_BYTES).filter(|&it| it < MAX_LOCAL_LINES)?;
    local.resize_with(local.len().max(index + 1), LineHistory::default);
    let line = &mut local[index];
    if std::mem::replace(&mut line.phase, clock.phase_start) != clock.phase_start {
        line.revise(|record| if record.time >= clock.phase_start { u64::MAX } else { 0 });
    }
    Some(line)
}

/// Joins neighbouring accesses to one line. Scratch and the kernel's arguments cannot race.
#[inline(always)]
fn gather(accesses: impl Iterator<Item = LaneAccess>, into: &mut Vec<LineAccess>) {
    let of_lanes = accesses.map(|LaneAccess { address, size, is_store, changed, .. }| {
        let (start, within) = split(address);
        let [bytes, changed] = [u8::MAX >> (8 - size), changed].map(|it| u64::from(it) << within);
        LineAccess { start, is_write: is_store, bytes, changed }
    });
    // A run of lanes is joined in registers first, which is much faster.
    of_lanes.coalesce(|a, b| a.joined(b).ok_or((a, b))).for_each(|access| {
        match into.iter_mut().rev().take(2).find_map(|it| Some((it.joined(access)?, it))) {
            Some((joined, line)) => *line = joined,
            None if matches!(access.start.space(), Space::Private { .. }) => {}
            None if RUNTIME_ADDRESSES.contains(&access.start.offset) => {}
            None => into.push(access),
        }
    });
}
