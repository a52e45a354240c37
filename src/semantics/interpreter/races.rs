//! Notices when the order of two work-items' accesses to a byte matters.
//!
//! Only a barrier orders two work-items here. A program that synchronises through atomics alone
//! looks racy, which costs inputs but never gives a wrong verdict.

use smallvec::SmallVec;

use super::Discard;
use super::choices::Why;
use super::value::Value;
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
    pub fn note(&mut self, site: u32, operands: &[Value]) {
        let is_settled = operands.iter().all(|it| it.is_exact() && it.why == Why::NONE);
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

#[derive(Clone, Copy, Debug)]
pub(super) struct Accessor {
    pub work_item: u32,
    pub atomicity: Atomicity,
    pub clock: Clock,
}

/// The last read, or the last write, of a byte. At time zero there has been none.
#[derive(Clone, Copy, Debug, Default)]
struct Stamp {
    time: u32,
    work_item: u16,
    atomicity: Atomicity,
    /// Others did the same at that time.
    is_shared: bool,
}

impl Stamp {
    fn is_concurrent_with(self, accessor: Accessor) -> bool {
        let is_by_other = self.is_shared || u32::from(self.work_item) != accessor.work_item;
        self.time != 0
            && (self.time < accessor.clock.workgroup_start
                || (self.time == accessor.clock.now && is_by_other))
    }

    fn renew(&mut self, accessor: Accessor) {
        let Accessor { work_item, atomicity, clock } = accessor;
        if !self.is_concurrent_with(accessor) {
            let work_item = work_item as u16;
            *self = Self { time: clock.now, work_item, atomicity, is_shared: false };
            return;
        }
        self.is_shared = true;
        self.atomicity = match (self.atomicity, atomicity) {
            (earlier, later) if earlier == later => earlier,
            (Atomicity::Plain, _) | (_, Atomicity::Plain) => Atomicity::Plain,
            _ => Atomicity::Atomic,
        };
    }

    fn conflict(self, accessor: Accessor) -> Result<Contention, Discard> {
        match (self.atomicity, accessor.atomicity) {
            _ if !self.is_concurrent_with(accessor) => Ok(Contention::None),
            (Atomicity::Plain, _) | (_, Atomicity::Plain) => Err(Discard::Race),
            (Atomicity::Update(a), Atomicity::Update(b)) if a == b => {
                Ok(if commutes(a) { Contention::Commuting } else { Contention::OfOneKind })
            }
            _ => Ok(Contention::Arbitrary),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    read: Stamp,
    written: Stamp,
    has_plain_write: bool,
}

impl History {
    pub fn is_written(&self) -> bool {
        self.written.time != 0
    }

    pub fn is_written_only_atomically(&self) -> bool {
        self.is_written() && !self.has_plain_write
    }

    #[inline(always)]
    pub fn read(&mut self, accessor: Accessor) -> Result<Contention, Discard> {
        let contention = self.written.conflict(accessor)?;
        self.read.renew(accessor);
        Ok(contention)
    }

    /// Two work-items may store the same value, since either order leaves it there.
    #[inline(always)]
    pub fn write(&mut self, accessor: Accessor, repeats: bool) -> Result<Contention, Discard> {
        let with_writer =
            if repeats { Contention::None } else { self.written.conflict(accessor)? };
        let contention = with_writer.max(self.read.conflict(accessor)?);
        self.has_plain_write |= accessor.atomicity == Atomicity::Plain;
        self.written.renew(accessor);
        Ok(contention)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_barrier_orders_a_workgroup_but_not_two_of_them() {
        let (mut clock, mut byte) = (Clock::default(), History::default());
        let by = |work_item, clock| Accessor { work_item, atomicity: Atomicity::Plain, clock };
        clock.start_workgroup();
        assert_eq!(byte.write(by(0, clock), false), Ok(Contention::None));
        assert_eq!(byte.read(by(0, clock)), Ok(Contention::None));
        assert_eq!(byte.read(by(1, clock)), Err(Discard::Race));
        clock.pass_barrier();
        assert_eq!(byte.read(by(1, clock)), Ok(Contention::None));
        assert_eq!(byte.write(by(0, clock), false), Err(Discard::Race));
        clock.start_workgroup();
        assert_eq!(byte.read(by(64, clock)), Err(Discard::Race));
    }

    #[test]
    fn only_atomics_of_one_commuting_kind_leave_a_fixed_result() {
        let (mut clock, mut byte) = (Clock::default(), History::default());
        clock.start_workgroup();
        let mut update = |work_item, op| {
            byte.write(Accessor { work_item, atomicity: Atomicity::Update(op), clock }, false)
        };
        assert_eq!(update(0, AtomicOp::Add), Ok(Contention::None));
        assert_eq!(update(1, AtomicOp::Add), Ok(Contention::Commuting));
        assert_eq!(update(1, AtomicOp::Xor), Ok(Contention::Arbitrary));
    }
}
