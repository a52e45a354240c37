//! Finds races between workgroups, from the footprint of each.
//!
//! Vector clocks would grow with the grid. Instead, two accesses count as ordered if the earlier
//! was released, the later follows an acquire, and a chain of atomics on common words links their
//! workgroups. That never accuses a correct kernel. It misses a workgroup that synchronises, but
//! with another one of the chain than it should.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::semantics::footprint::{AccessRun, AccessSite, DeviceOrder, WorkgroupFootprint};

#[derive(Clone, Copy)]
pub(super) struct GridAccess {
    pub workgroup: u32,
    pub work_item: u32,
    pub site: AccessSite,
}

pub(super) struct GridRace {
    pub address: u64,
    pub earlier: GridAccess,
    pub later: GridAccess,
}

#[derive(Default)]
pub(super) struct GridLedger {
    /// By line, each run with its workgroup. A byte keeps the first access of each kind and order.
    lines: FxHashMap<u64, SmallVec<[(AccessRun, u32); 1]>>,
    /// The first workgroup that has synchronised through each word.
    first_users: FxHashMap<u64, u32>,
    /// A union-find structure over the workgroups that synchronise.
    parents: FxHashMap<u32, u32>,
}

impl GridLedger {
    /// Gives one race for each pair of sites. `changed` has the bytes of a line to which the
    /// workgroup gave other values, since two may store the same.
    pub fn add(
        &mut self,
        workgroup: u32,
        footprint: &WorkgroupFootprint,
        changed: impl Fn(u64) -> u64,
    ) -> Vec<GridRace> {
        for &word in &footprint.synchronising_words {
            let first = *self.first_users.entry(word).or_insert(workgroup);
            let [a, b] = [first, workgroup].map(|it| root(&self.parents, it));
            self.parents.extend((a != b).then_some((a.max(b), a.min(b))));
        }
        let (mut races, own_root) = (Vec::<GridRace>::new(), root(&self.parents, workgroup));
        for &(start, run) in &footprint.runs {
            let (line, mut unrecorded) = (self.lines.entry(start).or_default(), run.bytes);
            for &(earlier, owner) in line.iter() {
                if (earlier.site.kind, earlier.site.order) == (run.site.kind, run.site.order) {
                    unrecorded &= !earlier.bytes;
                }
                let mut shared = earlier.bytes & run.bytes;
                if shared == 0 || owner == workgroup || !conflict(earlier.site, run.site) {
                    continue;
                }
                if !(earlier.site.kind.reads() || run.site.kind.reads()) {
                    shared &= changed(start);
                }
                let is_ordered = earlier.site.order.contains(DeviceOrder::RELEASED)
                    && run.site.order.contains(DeviceOrder::ACQUIRED)
                    && root(&self.parents, owner) == own_root;
                let is_known =
                    |it: &GridRace| (it.earlier.site, it.later.site) == (earlier.site, run.site);
                if shared != 0 && !is_ordered && !races.iter().any(is_known) {
                    let byte = shared.trailing_zeros();
                    let access = |run: AccessRun, workgroup| GridAccess {
                        workgroup,
                        work_item: run.work_item_at(byte),
                        site: run.site,
                    };
                    let (earlier, later) = (access(earlier, owner), access(run, workgroup));
                    races.push(GridRace { address: start + u64::from(byte), earlier, later });
                }
            }
            line.extend((unrecorded != 0).then_some((run, workgroup)));
        }
        races
    }

    /// Of the lines within some addresses, the end of the last byte that was accessed.
    pub fn end_within(&self, addresses: std::ops::Range<u64>) -> Option<u64> {
        let lines = self.lines.iter().filter(|(start, _)| addresses.contains(start));
        let (start, runs) = lines.max_by_key(|(start, _)| **start)?;
        Some(
            start
                + u64::from(
                    64 - runs.iter().fold(0, |all, (run, _)| all | run.bytes).leading_zeros(),
                ),
        )
    }
}

fn root(parents: &FxHashMap<u32, u32>, mut workgroup: u32) -> u32 {
    while let Some(&parent) = parents.get(&workgroup) {
        workgroup = parent;
    }
    workgroup
}

fn conflict(a: AccessSite, b: AccessSite) -> bool {
    (a.kind.writes() || b.kind.writes()) && !(a.order & b.order).contains(DeviceOrder::ATOMIC)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::footprint::ReportedAccess::{self, Read, Write};

    fn footprint(kind: ReportedAccess, order: DeviceOrder, words: &[u64]) -> WorkgroupFootprint {
        let mut footprint =
            WorkgroupFootprint { synchronising_words: words.to_vec(), runs: Vec::new() };
        footprint.add(68, 4, AccessSite { kind, order, origin: 1 }, 5);
        footprint
    }

    #[test]
    fn it_takes_a_release_an_acquire_and_a_chain_of_words_to_order_two_workgroups() {
        let (released, acquired, neither) =
            (DeviceOrder::RELEASED, DeviceOrder::ACQUIRED, DeviceOrder::empty());
        for (write, read, word, races) in [
            (released, acquired, 4, 0),
            (neither, acquired, 4, 1),
            (released, neither, 4, 1),
            (released, acquired, 8, 1),
        ] {
            let mut ledger = GridLedger::default();
            ledger.add(0, &footprint(Write, write, &[0]), |_| u64::MAX);
            ledger.add(
                1,
                &WorkgroupFootprint { synchronising_words: vec![0, 4], runs: Vec::new() },
                |_| 0,
            );
            assert_eq!(ledger.add(2, &footprint(Read, read, &[word]), |_| 0).len(), races);
        }
    }

    #[test]
    fn two_workgroups_may_store_the_same_value() {
        let (mut ledger, write) =
            (GridLedger::default(), footprint(Write, DeviceOrder::empty(), &[]));
        assert!(
            ledger.add(0, &write, |_| u64::MAX).is_empty()
                && ledger.add(1, &write, |_| 0).is_empty()
        );
        let race = ledger.add(2, &write, |_| 1 << 6).remove(0);
        assert_eq!((race.address, race.earlier.workgroup, race.earlier.work_item), (70, 0, 5));
    }
}
