//! Relates one lane's plain accesses to global memory in the code to those in the IR, word by word.
//!
//! The code may merge, split, widen and drop them. So all that is taken for sure is on which side
//! of a fence the IR has all its accesses to a word.

use std::cell::LazyCell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::log::{Deed, Log, LogPosition};
use crate::isa::memory_model::{AccessKind, CachePolicy};
use crate::semantics::history::{Access, Action, MemoryKind, WaveHistory};

/// The first and the last access to a word: indices into the IR's events, or into the log.
#[derive(Clone, Copy)]
pub(super) struct Occurrences {
    pub first: usize,
    pub last: usize,
    /// Of those that take the word's first byte.
    pub count: usize,
}

impl Occurrences {
    fn extended(span: Option<Self>, index: usize, takes_first_byte: bool) -> Self {
        let Self { first, count, .. } =
            span.unwrap_or(Self { first: index, last: index, count: 0 });
        Self { first, last: index, count: count + usize::from(takes_first_byte) }
    }
}

/// The loads of one word, or the stores.
pub(super) struct WordUse {
    pub address: u64,
    pub is_store: bool,
    pub ir: Occurrences,
    pub code: Occurrences,
    /// None of the IR's is atomic, volatile or invariant.
    pub is_plain: bool,
    pub is_volatile: bool,
    /// What all of them ask for.
    pub policy: CachePolicy,
}

struct WordTally {
    ir: Option<Occurrences>,
    code: Option<Occurrences>,
    is_plain: bool,
    is_volatile: bool,
    policy: CachePolicy,
}

fn words(bytes: Range<u64>) -> impl Iterator<Item = (u64, bool)> {
    (bytes.start & !3..bytes.end).step_by(4).map(move |word| (word, word >= bytes.start))
}

/// Those that both sides reach, in the order of the code.
pub(super) fn word_uses(history: &WaveHistory, log: &Log, lane: usize) -> Vec<WordUse> {
    let mut tallies = FxHashMap::<_, WordTally>::default();
    let is_access =
        |&position: &LogPosition| matches!(log.entries[position].deed, Deed::Access(..));
    let positions = || (0..log.entries.len()).filter(is_access);
    let loaded = LazyCell::new(|| {
        let accesses = positions().flat_map(|it| log.accesses(it, lane, MemoryKind::Global));
        accesses.filter(|it| !it.is_store).flat_map(|it| it.bytes()).collect::<FxHashSet<_>>()
    });
    let events = history.events.iter().enumerate().filter(|_| !history.lacks_addresses);
    for (index, event) in events.filter(|(_, event)| event.lanes >> lane & 1 == 1) {
        let (Action::Access(access, _), Some(start)) = (event.action, history.address(event, lane))
        else {
            continue;
        };
        let Access { kind, size, is_volatile, is_invariant, order, policy, .. } = access;
        // A load that the code leaves out must not pass for that of another part of its word.
        if kind == AccessKind::Load && size < 4 && !loaded.contains(&start) {
            continue;
        }
        for (word, takes_first_byte) in words(start..start.saturating_add(size.into())) {
            for (is_store, other) in [(false, AccessKind::Store), (true, AccessKind::Load)] {
                if kind != other {
                    let blank = WordTally {
                        ir: None,
                        code: None,
                        is_plain: true,
                        is_volatile: true,
                        policy,
                    };
                    let tally = tallies.entry((word, is_store)).or_insert(blank);
                    tally.ir = Some(Occurrences::extended(tally.ir, index, takes_first_byte));
                    tally.is_plain &= !access.is_ordered() && !is_invariant;
                    tally.is_volatile &= is_volatile && order.is_none();
                    tally.policy &= policy;
                }
            }
        }
    }
    for position in positions() {
        for access in log.accesses(position, lane, MemoryKind::Global) {
            for (word, takes_first_byte) in words(access.bytes()) {
                if let Some(tally) = tallies.get_mut(&(word, access.is_store)) {
                    tally.code =
                        Some(Occurrences::extended(tally.code, position, takes_first_byte));
                }
            }
        }
    }
    let uses = tallies.into_iter().filter_map(|((address, is_store), tally)| {
        let WordTally { ir, code, is_plain, is_volatile, policy } = tally;
        Some(WordUse { address, is_store, ir: ir?, code: code?, is_plain, is_volatile, policy })
    });
    let mut uses: Vec<_> = uses.collect();
    uses.sort_unstable_by_key(|it| (it.code.last, it.address, it.is_store));
    uses
}
