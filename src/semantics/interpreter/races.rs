//! A happens-before race detector, which also notices when the order of atomics matters.
//!
//! As in FastTrack (Flanagan and Freund, 2009), a byte remembers the epochs of its last read and
//! its last write. Unlike there, only a barrier orders two work-items, so one counter stands in
//! for the vector clocks. A program that synchronises through atomics alone looks racy, which
//! costs inputs but never gives a wrong verdict.

use smallvec::SmallVec;

use super::choices::Taint;
use super::discard::{AccessEvent, AccessKind};
use super::value::StateValue;
use crate::languages::ir::AtomicOp;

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

/// Counts the barriers that a launch has passed, and the starts of its workgroups.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    now: u32,
    workgroup_start: u32,
}

impl Clock {
    pub fn pass_barrier(&mut self) {
        self.now += 1;
    }

    pub fn start_workgroup(&mut self) {
        self.now += 1;
        self.workgroup_start = self.now;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// Who accesses a byte, and by which instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accessor {
    pub work_item: u32,
    pub atomicity: Atomicity,
    pub line: u32,
}

impl Accessor {
    pub fn event(self, direction: Direction) -> AccessEvent {
        let kind = match (self.atomicity, direction) {
            (Atomicity::Plain, Direction::Read) => AccessKind::Read,
            (Atomicity::Plain, Direction::Write) => AccessKind::Write,
            (Atomicity::Atomic, Direction::Read) => AccessKind::AtomicRead,
            (Atomicity::Atomic, Direction::Write) => AccessKind::AtomicWrite,
            (Atomicity::Update(_), _) => AccessKind::AtomicUpdate,
        };
        AccessEvent { kind, work_item: self.work_item, line: self.line }
    }

    #[inline(always)]
    fn is_plain(self) -> bool {
        self.atomicity == Atomicity::Plain
    }
}

/// The last read, or the last write, of a byte. At time zero there has been none.
#[derive(Clone, Copy, Debug, Default)]
struct Epoch {
    time: u32,
    work_item: u16,
    /// If it is shared, the weakest of all its accesses.
    atomicity: Atomicity,
    /// Others did the same at that time.
    is_shared: bool,
    /// The line of the access or, if it is shared, an index into [`RaceDetector::sharers`].
    source: u32,
}

impl Epoch {
    #[inline(always)]
    fn is_concurrent_with(self, accessor: Accessor, clock: Clock) -> bool {
        let is_by_other = self.is_shared || u32::from(self.work_item) != accessor.work_item;
        self.time != 0
            && (self.time < clock.workgroup_start || (self.time == clock.now && is_by_other))
    }

    /// `None` for a race.
    fn contention(self, accessor: Accessor, clock: Clock) -> Option<Contention> {
        match (self.atomicity, accessor.atomicity) {
            _ if !self.is_concurrent_with(accessor, clock) => Some(Contention::None),
            (Atomicity::Plain, _) | (_, Atomicity::Plain) => None,
            (Atomicity::Update(a), Atomicity::Update(b)) if a == b => {
                Some(if commutes(a) { Contention::Commuting } else { Contention::OfOneKind })
            }
            _ => Some(Contention::Arbitrary),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    read: Epoch,
    written: Epoch,
    has_plain_write: bool,
}

impl History {
    #[inline(always)]
    pub fn is_written(&self) -> bool {
        self.written.time != 0
    }

    #[inline(always)]
    pub fn has_several_readers(&self) -> bool {
        self.read.is_shared
    }

    pub fn is_written_only_atomically(&self) -> bool {
        self.is_written() && !self.has_plain_write
    }
}

/// Its methods fail with the earlier access of a race.
#[derive(Default)]
pub(super) struct RaceDetector {
    pub clock: Clock,
    pub contention: Contention,
    /// For each shared epoch, the accesses that a race may name: the first, the first by another
    /// work-item, and the first plain one if both of those are atomic. They are kept here so that
    /// the history of a byte stays small.
    sharers: Vec<[Accessor; 3]>,
}

impl RaceDetector {
    pub fn clear(&mut self) {
        (self.clock, self.contention) = Default::default();
        self.sharers.clear();
    }

    #[inline(always)]
    pub fn read(&mut self, byte: &mut History, by: Accessor) -> Result<(), AccessEvent> {
        self.check(byte.written, Direction::Write, by)?;
        self.renew(&mut byte.read, by);
        Ok(())
    }

    /// A plain read that cannot race, since a barrier has followed the last write. Gives whether
    /// it is one.
    #[inline(always)]
    pub fn read_settled(&mut self, byte: &mut History, by: impl Fn() -> Accessor) -> bool {
        let (Clock { now, workgroup_start }, read) = (self.clock, &mut byte.read);
        if byte.written.time != 0 && !(workgroup_start..now).contains(&byte.written.time) {
            return false;
        }
        // Once two work-items have read it, a third changes nothing.
        let is_current = read.time == now || read.time < workgroup_start;
        if !(is_current && read.is_shared && matches!(read.atomicity, Atomicity::Plain)) {
            self.renew_apart(read, by());
        }
        true
    }

    #[inline(never)]
    fn renew_apart(&mut self, epoch: &mut Epoch, by: Accessor) {
        self.renew(epoch, by);
    }

    pub fn side_entries(&self) -> usize {
        self.sharers.len()
    }

    /// Two work-items may store the same value, since either order leaves it there.
    #[inline(always)]
    pub fn write(
        &mut self,
        byte: &mut History,
        by: Accessor,
        repeats: bool,
    ) -> Result<(), AccessEvent> {
        if !repeats {
            self.check(byte.written, Direction::Write, by)?;
        }
        self.check(byte.read, Direction::Read, by)?;
        byte.has_plain_write |= by.is_plain();
        self.renew(&mut byte.written, by);
        Ok(())
    }

    #[inline(always)]
    fn check(&mut self, epoch: Epoch, of: Direction, by: Accessor) -> Result<(), AccessEvent> {
        let contention = epoch.contention(by, self.clock);
        let contention = contention.ok_or_else(|| self.rival(epoch, by).event(of))?;
        self.contention = self.contention.max(contention);
        Ok(())
    }

    #[inline(always)]
    fn renew(&mut self, epoch: &mut Epoch, by: Accessor) {
        let (Accessor { work_item, atomicity, line }, time) = (by, self.clock.now);
        debug_assert!(time != 0, "time zero stands for no access");
        if !epoch.is_concurrent_with(by, self.clock) {
            let work_item = work_item as u16;
            *epoch = Epoch { time, work_item, atomicity, is_shared: false, source: line };
            return;
        }
        if !epoch.is_shared || (by.is_plain() && epoch.atomicity != Atomicity::Plain) {
            self.share(epoch, by);
        }
        epoch.atomicity = match (epoch.atomicity, atomicity) {
            (earlier, later) if earlier == later => earlier,
            (Atomicity::Plain, _) | (_, Atomicity::Plain) => Atomicity::Plain,
            _ => Atomicity::Atomic,
        };
    }

    /// It adds an entry, since other bytes may have copies of this epoch.
    #[inline(never)]
    fn share(&mut self, epoch: &mut Epoch, by: Accessor) {
        let [first, second, _] = self.accessors(*epoch);
        self.sharers.push([first, if epoch.is_shared { second } else { by }, by]);
        (epoch.is_shared, epoch.source) = (true, self.sharers.len() as u32 - 1);
    }

    fn accessors(&self, epoch: Epoch) -> [Accessor; 3] {
        let Epoch { work_item, atomicity, is_shared, source, .. } = epoch;
        match is_shared {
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

    fn started() -> (RaceDetector, History) {
        let mut races = RaceDetector::default();
        races.clock.start_workgroup();
        (races, History::default())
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
        assert_eq!(races.write(&mut byte, plain(0, 1), false), Ok(()));
        assert_eq!(races.read(&mut byte, plain(0, 2)), Ok(()));
        assert_eq!(races.read(&mut byte, plain(1, 2)), Err(write));
        races.clock.pass_barrier();
        assert_eq!(races.read(&mut byte, plain(1, 3)), Ok(()));
        let read = plain(1, 3).event(Direction::Read);
        assert_eq!(races.write(&mut byte, plain(0, 4), false), Err(read));
        races.clock.start_workgroup();
        assert_eq!(races.read(&mut byte, plain(64, 5)), Err(write));
        assert_eq!(races.contention, Contention::None);
    }

    #[test]
    fn of_several_readers_a_race_names_one_that_the_writer_races_with() {
        let (mut races, mut byte) = started();
        let readers = [atomic(0, 1), atomic(1, 2), atomic(2, 3), plain(3, 4), plain(4, 5)];
        readers.into_iter().try_for_each(|reader| races.read(&mut byte, reader)).unwrap();
        for (writer, rival) in [(plain(0, 9), 1), (plain(1, 9), 0), (atomic(0, 9), 3)] {
            let expected = readers[rival].event(Direction::Read);
            assert_eq!(races.write(&mut byte, writer, false), Err(expected));
        }
    }

    #[test]
    fn only_atomics_of_one_commuting_kind_leave_a_fixed_result() {
        let (mut races, mut byte) = started();
        let mut update = |work_item, op| {
            let by = Accessor { work_item, atomicity: Atomicity::Update(op), line: 1 };
            races.write(&mut byte, by, false).map(|()| races.contention)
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
