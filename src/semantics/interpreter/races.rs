//! A happens-before race detector, which also notices when the order of atomics matters.
//!
//! As in FastTrack (Flanagan and Freund, 2009), a byte remembers the epochs of its last read and
//! its last write. Unlike there, a shared epoch does not keep all its work-items, so only a barrier
//! can order it. That may cost an input, but it never gives a wrong verdict.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::choices::Taint;
use super::discard::{AccessEvent, DataRace};
use super::value::StateValue;
use crate::languages::ir::AtomicOp;
use crate::semantics::footprint::ReportedAccess;
use crate::semantics::happens_before::{Clock, Earlier, HappensBefore};
use crate::semantics::memory::Address;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Atomicity {
    #[default]
    Plain,
    /// Part of an `atomicrmw`.
    Update(AtomicOp),
    Atomic,
}

/// How much the order of atomics mattered in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Contention {
    #[default]
    None,
    /// Only for the values that the atomics return.
    Commuting,
    /// The same, if all the [`Updates`] were alike.
    OfOneKind,
    Arbitrary,
}

/// The `atomicrmw`s of a run. Those that are alike leave the same value in any order.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum Updates {
    #[default]
    None,
    Alike {
        site: u32,
        operands: SmallVec<[u128; 2]>,
    },
    Various,
}

impl Updates {
    pub fn note(&mut self, site: u32, operands: &[StateValue]) {
        let is_settled = operands.iter().all(|it| it.is_exact() && it.taint == Taint::NONE);
        let own = Self::Alike { site, operands: operands.iter().map(|it| it.bits).collect() };
        let is_alike = is_settled && (*self == Self::None || *self == own);
        *self = if is_alike { own } else { Self::Various };
    }
}

fn commutes(op: AtomicOp) -> bool {
    use AtomicOp::*;
    matches!(op, Add | And | Or | Xor | Max | Min | Umax | Umin)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// Who accesses a byte, and by which instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Accessor {
    pub work_item: u32,
    pub atomicity: Atomicity,
    pub line: u32,
}

impl Accessor {
    pub fn event(self, direction: Direction) -> AccessEvent {
        let kind = match (self.atomicity, direction) {
            (Atomicity::Plain, Direction::Read) => ReportedAccess::Read,
            (Atomicity::Plain, Direction::Write) => ReportedAccess::Write,
            (Atomicity::Atomic, Direction::Read) => ReportedAccess::AtomicRead,
            (Atomicity::Atomic, Direction::Write) => ReportedAccess::AtomicWrite,
            (Atomicity::Update(_), _) => ReportedAccess::AtomicUpdate,
        };
        AccessEvent { kind, work_item: self.work_item, line: self.line }
    }

    #[inline(always)]
    fn is_plain(self) -> bool {
        self.atomicity == Atomicity::Plain
    }
}

/// Who else made an epoch's kind of access, with nothing to order them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Sharing {
    #[default]
    Nobody,
    /// Only if there are wave barriers. The epoch has the time of the last access then.
    InItsWave,
    InItsPhase,
    InOtherWorkgroups,
}

/// The last read, or the last write, of a byte. At time zero there has been none.
#[derive(Clone, Copy, Debug, Default)]
struct Epoch {
    time: u32,
    /// The low bits, which are unique within a workgroup.
    work_item: u16,
    /// If it is shared, the weakest of all its accesses.
    atomicity: Atomicity,
    sharing: Sharing,
    /// The line of the access or, if it is shared, an index into [`RaceDetector::sharers`].
    source: u32,
}

impl Epoch {
    #[inline(always)]
    fn of(Accessor { work_item, atomicity, line }: Accessor, time: u32) -> Self {
        debug_assert!(time != 0, "time zero stands for no access");
        Self {
            time,
            work_item: work_item as u16,
            atomicity,
            sharing: Sharing::Nobody,
            source: line,
        }
    }

    #[inline(always)]
    fn is_shared(self) -> bool {
        self.sharing != Sharing::Nobody
    }

    /// As far as barriers go.
    #[inline(always)]
    fn is_concurrent_with(self, accessor: Accessor, clock: Clock) -> bool {
        let is_by_another = self.is_shared() || self.work_item != accessor.work_item as u16;
        self.time != 0 && clock.is_concurrent_with(self.time, is_by_another)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ByteHistory {
    read: Epoch,
    written: Epoch,
    pub has_atomic_read: bool,
    pub has_atomic_write: bool,
    /// An atomic write has followed a plain one, which still races with later workgroups.
    hides_plain_write: bool,
}

impl ByteHistory {
    #[inline(always)]
    pub fn is_read(&self) -> bool {
        self.read.time != 0
    }

    #[inline(always)]
    pub fn is_written(&self) -> bool {
        self.written.time != 0
    }

    #[inline(always)]
    pub fn has_several_readers(&self) -> bool {
        self.read.is_shared()
    }
}

/// Its methods fail with the earlier access of a race.
#[derive(Default)]
pub(super) struct RaceDetector {
    pub order: HappensBefore,
    pub contention: Contention,
    /// It is set only if there are wave barriers.
    pub wave_size: Option<u32>,
    /// By a wave's first work-item: when it passed the last of those, and with which lanes.
    wave_barriers: FxHashMap<u16, (u32, u64)>,
    /// Work-items have stored the same undefined value to one place, in no order.
    pub has_undefined_repeats: bool,
    /// For each shared epoch, the accesses that a race may name: the first, the first by another
    /// work-item, and the first plain one if both of those are atomic. They are kept here so that
    /// the history of a byte stays small.
    sharers: Vec<[Accessor; 3]>,
    /// For the sanitizer, which goes on after a race, and must accuse no kernel that has none.
    pub log: Option<RaceLog>,
}

#[derive(Default)]
pub(super) struct RaceLog {
    pub races: Vec<DataRace>,
    /// Some accesses may have raced, but the epochs have not kept enough to be sure.
    pub has_doubt: bool,
}

impl RaceDetector {
    pub fn clear(&mut self) {
        (self.contention, self.has_undefined_repeats) = Default::default();
        self.order.clear();
        self.sharers.clear();
        self.wave_barriers.clear();
    }

    pub fn pass_wave_barrier(&mut self, first_work_item: u32, lanes: u64) {
        self.wave_barriers.insert(first_work_item as u16, (self.order.tick(), lanes));
    }

    /// The first work-item of the wave that made an epoch's accesses, if that is the accessor's.
    fn common_wave(&self, epoch: Epoch, by: Accessor) -> Option<u16> {
        let first = |work_item: u16| Some(work_item & !(self.wave_size? as u16 - 1));
        let is_of_one_wave = matches!(epoch.sharing, Sharing::Nobody | Sharing::InItsWave)
            && epoch.time >= self.order.clock.workgroup_start;
        first(epoch.work_item)
            .filter(|&it| is_of_one_wave && Some(it) == first(by.work_item as u16))
    }

    /// Of a shared epoch, only the first work-item is asked whether it has passed the barrier.
    fn is_ordered_in_wave(&self, epoch: Epoch, by: Accessor) -> bool {
        let Some(first) = self.common_wave(epoch, by) else { return false };
        let passed = |work_item: u16, lanes: u64| lanes >> (work_item - first) & 1 == 1;
        self.wave_barriers.get(&first).is_some_and(|&(time, lanes)| {
            epoch.time < time
                && passed(epoch.work_item, lanes)
                && passed(by.work_item as u16, lanes)
        })
    }

    #[inline(always)]
    pub fn read(
        &mut self,
        byte: &mut ByteHistory,
        at: Address,
        by: Accessor,
    ) -> Result<(), AccessEvent> {
        self.recall_plain_write(byte);
        // Under a lock, one reader follows another.
        if self.check(byte.written, Direction::Write, at, by)? && self.is_ordered(byte.read, at, by)
        {
            byte.read = Epoch::default();
        }
        byte.has_atomic_read |= !by.is_plain();
        self.renew(&mut byte.read, by);
        Ok(())
    }

    /// A plain read that cannot race, since a barrier has followed the last write. Gives whether
    /// it is one.
    #[inline(always)]
    pub fn read_settled(&mut self, byte: &mut ByteHistory, by: impl Fn() -> Accessor) -> bool {
        let (Clock { phase_start, workgroup_start, .. }, read) = (self.order.clock, &mut byte.read);
        if byte.written.time != 0 && !(workgroup_start..phase_start).contains(&byte.written.time) {
            return false;
        }
        // Once two work-items have read it, a third changes nothing.
        let is_saturated = match read.sharing {
            Sharing::Nobody | Sharing::InItsWave => false,
            Sharing::InItsPhase => read.time >= phase_start,
            Sharing::InOtherWorkgroups => true,
        };
        if !(is_saturated && matches!(read.atomicity, Atomicity::Plain)) {
            self.renew_apart(read, by());
        }
        true
    }

    #[inline(never)]
    fn renew_apart(&mut self, epoch: &mut Epoch, by: Accessor) {
        self.renew(epoch, by);
    }

    /// For an access that has raced, so that later ones can race with it too.
    pub fn record(&mut self, byte: &mut ByteHistory, by: Accessor, direction: Direction) {
        self.renew(
            if direction == Direction::Read { &mut byte.read } else { &mut byte.written },
            by,
        );
    }

    pub fn side_entries(&self) -> usize {
        self.sharers.len()
    }

    /// Two work-items may store the same value, since either order leaves it there. `repeated` is
    /// that value.
    #[inline(always)]
    pub fn write(
        &mut self,
        byte: &mut ByteHistory,
        (at, by): (Address, Accessor),
        repeated: Option<&StateValue>,
    ) -> Result<(), AccessEvent> {
        self.recall_plain_write(byte);
        if let Some(value) = repeated {
            self.has_undefined_repeats |=
                !value.is_exact() && byte.written.is_concurrent_with(by, self.order.clock);
        } else if self.check(byte.written, Direction::Write, at, by)? {
            byte.written = Epoch::default();
        }
        self.check(byte.read, Direction::Read, at, by)?;
        byte.has_atomic_write |= by.atomicity == Atomicity::Atomic;
        let earlier = byte.written;
        self.renew(&mut byte.written, by);
        if !by.is_plain() && earlier.time != 0 && earlier.atomicity == Atomicity::Plain {
            byte.hides_plain_write = true;
            if earlier.time >= self.order.clock.phase_start {
                byte.written.atomicity = Atomicity::Plain;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn recall_plain_write(&self, byte: &mut ByteHistory) {
        if byte.hides_plain_write && byte.written.time < self.order.clock.workgroup_start {
            byte.written.atomicity = Atomicity::Plain;
        }
    }

    /// Gives whether it took more than a barrier to order them.
    #[inline(always)]
    fn check(
        &mut self,
        epoch: Epoch,
        of: Direction,
        at: Address,
        by: Accessor,
    ) -> Result<bool, AccessEvent> {
        let contention = match (epoch.atomicity, by.atomicity) {
            _ if !epoch.is_concurrent_with(by, self.order.clock) => return Ok(false),
            (Atomicity::Plain, _) | (_, Atomicity::Plain) => {
                let is_ordered = self.is_ordered(epoch, at, by) || self.is_in_doubt(epoch, by);
                return if is_ordered { Ok(true) } else { Err(self.rival(epoch, by).event(of)) };
            }
            (Atomicity::Update(a), Atomicity::Update(b)) if a == b && commutes(a) => {
                Contention::Commuting
            }
            (Atomicity::Update(a), Atomicity::Update(b)) if a == b => Contention::OfOneKind,
            _ => Contention::Arbitrary,
        };
        self.contention = self.contention.max(contention);
        Ok(false)
    }

    /// By a wave barrier, or by a release and an acquire.
    #[cold]
    fn is_ordered(&mut self, epoch: Epoch, at: Address, by: Accessor) -> bool {
        let earlier =
            Earlier { time: epoch.time, agent: (!epoch.is_shared()).then_some(epoch.work_item) };
        let (agent, is_atomic) = (by.work_item as u16, epoch.atomicity != Atomicity::Plain);
        let is_known = epoch.time != 0 && epoch.sharing != Sharing::InOtherWorkgroups;
        self.is_ordered_in_wave(epoch, by)
            || (is_known && self.order.orders(earlier, agent))
            || (is_atomic && self.order.orders_atomics_on(at, agent))
    }

    /// Whether the sanitizer has to let pass what [`Self::is_ordered`] could not show.
    #[cold]
    fn is_in_doubt(&mut self, epoch: Epoch, by: Accessor) -> bool {
        if self.log.is_none() || !self.order.has_atomics() {
            return false;
        }
        // A sharer came no earlier than the epoch's time.
        let rival =
            Earlier { time: epoch.time, agent: Some(self.rival(epoch, by).work_item as u16) };
        let has_doubt = self.order.is_overrun()
            || (epoch.is_shared() && self.order.orders(rival, by.work_item as u16));
        self.log.iter_mut().for_each(|log| log.has_doubt |= has_doubt);
        has_doubt
    }

    /// The last read and the last write of a byte, each with its time. Of a shared epoch it gives
    /// the weakest access.
    pub fn last_accesses(&self, byte: &ByteHistory) -> impl Iterator<Item = (AccessEvent, u32)> {
        let epochs = [(byte.read, Direction::Read), (byte.written, Direction::Write)];
        epochs.into_iter().filter(|(epoch, _)| epoch.time != 0).map(|(epoch, direction)| {
            let all = self.accessors(epoch);
            let weakest = all.into_iter().find(|it| it.is_plain()).unwrap_or(all[0]);
            (weakest.event(direction), epoch.time)
        })
    }

    #[inline(always)]
    fn renew(&mut self, epoch: &mut Epoch, by: Accessor) {
        let clock = self.order.clock;
        if !epoch.is_concurrent_with(by, clock) {
            *epoch = Epoch::of(by, clock.now);
            return;
        }
        let is_of_one_wave = self.wave_size.is_some() && self.common_wave(*epoch, by).is_some();
        if !epoch.is_shared() || (by.is_plain() && epoch.atomicity != Atomicity::Plain) {
            self.share(epoch, by);
        }
        (epoch.sharing, epoch.time) = match epoch.time < clock.workgroup_start {
            true => (Sharing::InOtherWorkgroups, epoch.time),
            false if is_of_one_wave => (Sharing::InItsWave, clock.now),
            false => (Sharing::InItsPhase, epoch.time),
        };
        epoch.atomicity = match (epoch.atomicity, by.atomicity) {
            (earlier, later) if earlier == later => earlier,
            (Atomicity::Plain, _) | (_, Atomicity::Plain) => Atomicity::Plain,
            _ => Atomicity::Atomic,
        };
    }

    /// Other bytes may have copies of this epoch, so an entry never changes. The bytes of a tile
    /// are mostly shared by the same two, which then need only one entry.
    #[inline(never)]
    fn share(&mut self, epoch: &mut Epoch, by: Accessor) {
        let [first, second, _] = self.accessors(*epoch);
        let entry = [first, if epoch.is_shared() { second } else { by }, by];
        if self.sharers.last() != Some(&entry) {
            self.sharers.push(entry);
        }
        epoch.source = self.sharers.len() as u32 - 1;
    }

    fn accessors(&self, epoch: Epoch) -> [Accessor; 3] {
        let Epoch { work_item, atomicity, source, .. } = epoch;
        match epoch.is_shared() {
            true => self.sharers[source as usize],
            false => [Accessor { work_item: work_item.into(), atomicity, line: source }; 3],
        }
    }

    /// An access of the epoch by another work-item, and a plain one if `by` is atomic. If the one
    /// plain access that is kept is that of `by` itself, it is an atomic one.
    #[cold]
    fn rival(&self, epoch: Epoch, by: Accessor) -> Accessor {
        let all = self.accessors(epoch);
        let mut others = all.into_iter().filter(|other| other.work_item != by.work_item);
        let racing = others.clone().find(|other| other.is_plain() || by.is_plain());
        racing.or_else(|| others.next()).unwrap_or(all[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started() -> (RaceDetector, ByteHistory) {
        let mut races = RaceDetector::default();
        races.order.start_workgroup();
        (races, ByteHistory::default())
    }

    fn at() -> Address {
        Address::global(0)
    }

    fn plain(work_item: u32, line: u32) -> Accessor {
        Accessor { work_item, atomicity: Atomicity::Plain, line }
    }

    fn atomic(work_item: u32, line: u32) -> Accessor {
        Accessor { work_item, atomicity: Atomicity::Atomic, line }
    }

    #[test]
    fn a_barrier_orders_a_workgroup_but_not_two_of_them() {
        let (mut races, mut byte) = started();
        let write = plain(0, 1).event(Direction::Write);
        assert_eq!(races.write(&mut byte, (at(), plain(0, 1)), None), Ok(()));
        assert_eq!(races.read(&mut byte, at(), plain(0, 2)), Ok(()));
        assert_eq!(races.read(&mut byte, at(), plain(1, 2)), Err(write));
        races.order.pass_barrier();
        assert_eq!(races.read(&mut byte, at(), plain(1, 3)), Ok(()));
        let read = plain(1, 3).event(Direction::Read);
        assert_eq!(races.write(&mut byte, (at(), plain(0, 4)), None), Err(read));
        races.order.start_workgroup();
        assert_eq!(races.read(&mut byte, at(), plain(64, 5)), Err(write));
        assert_eq!(races.contention, Contention::None);
    }

    #[test]
    fn of_several_readers_a_race_names_one_that_the_writer_races_with() {
        let (mut races, mut byte) = started();
        let readers = [atomic(0, 1), atomic(1, 2), atomic(2, 3), plain(3, 4), plain(4, 5)];
        readers.into_iter().try_for_each(|reader| races.read(&mut byte, at(), reader)).unwrap();
        for (writer, rival) in [(plain(0, 9), 1), (plain(1, 9), 0), (atomic(0, 9), 3)] {
            let expected = readers[rival].event(Direction::Read);
            assert_eq!(races.write(&mut byte, (at(), writer), None), Err(expected));
        }
    }

    #[test]
    fn an_atomic_does_not_hide_the_plain_write_before_it() {
        for (has_barrier, is_in_next_workgroup) in [(false, false), (true, false), (true, true)] {
            let (mut races, mut byte) = started();
            races.write(&mut byte, (at(), plain(0, 1)), None).unwrap();
            if has_barrier {
                races.order.pass_barrier();
            }
            races.write(&mut byte, (at(), atomic(0, 2)), None).unwrap();
            if is_in_next_workgroup {
                races.order.start_workgroup();
            }
            let is_ordered = races.read(&mut byte, at(), atomic(64, 2)).is_ok();
            assert_eq!(is_ordered, has_barrier && !is_in_next_workgroup);
        }
    }

    #[test]
    fn only_atomics_of_one_commuting_kind_leave_a_fixed_result() {
        let (mut races, mut byte) = started();
        let mut update = |work_item, op| {
            let by = Accessor { work_item, atomicity: Atomicity::Update(op), line: 1 };
            races.write(&mut byte, (at(), by), None).map(|()| races.contention)
        };
        assert_eq!(update(0, AtomicOp::Add), Ok(Contention::None));
        assert_eq!(update(1, AtomicOp::Add), Ok(Contention::Commuting));
        assert_eq!(update(1, AtomicOp::Xor), Ok(Contention::Arbitrary));
    }

    #[test]
    fn the_evidence_keeps_what_every_access_copies_small() {
        assert_eq!((size_of::<Epoch>(), size_of::<super::super::Discard>()), (12, 16));
    }
}
