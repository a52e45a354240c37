//! What a run of the IR did to memory, wave by wave and in order. The interpreter writes it down,
//! and the emulator holds its own instructions to it.

use rustc_hash::FxHashMap;

use super::address::Space;
use crate::isa::ModeRegister;
use crate::isa::memory_model::{AccessKind, CachePolicy, MemoryScope};

/// What an atomic or a fence orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemoryOrder {
    pub scope: MemoryScope,
    pub acquires: bool,
    pub releases: bool,
    /// `seq_cst`.
    pub is_sequential: bool,
    /// It orders LDS against global memory: its scope is not `one-as`.
    pub crosses_spaces: bool,
    /// A fence's `!mmra` may leave either out.
    pub orders_global: bool,
    pub orders_local: bool,
    /// It asks for no invalidation and no write-back.
    pub leaves_caches: bool,
}

impl MemoryOrder {
    /// Of an intrinsic, which says nothing of its scope.
    pub const RELAXED: Self = Self {
        scope: MemoryScope::Wavefront,
        acquires: false,
        releases: false,
        is_sequential: false,
        crosses_spaces: false,
        orders_global: true,
        orders_local: true,
        leaves_caches: false,
    };
}

/// One memory instruction of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub kind: AccessKind,
    pub size: u32,
    /// An `unordered` one has none.
    pub order: Option<MemoryOrder>,
    pub is_volatile: bool,
    /// Nothing writes what it reads.
    pub is_invariant: bool,
    /// An update by a constant that changes no value.
    pub is_idempotent: bool,
    /// What an intrinsic asks for by number.
    pub policy: CachePolicy,
}

impl Access {
    pub fn plain(kind: AccessKind, size: u32) -> Self {
        let (is_volatile, is_invariant, is_idempotent, policy) = Default::default();
        Self { kind, size, order: None, is_volatile, is_invariant, is_idempotent, policy }
    }

    /// Some instruction has to stand for it, in its turn.
    pub fn is_ordered(&self) -> bool {
        self.order.is_some() || self.is_volatile
    }

    pub fn has_demands(&self) -> bool {
        self.is_ordered() || !self.policy.is_empty()
    }
}

/// A [`Space`], without whose it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MemoryKind {
    Global,
    Local,
    Private,
}

impl From<Space> for MemoryKind {
    #[inline(always)]
    fn from(space: Space) -> Self {
        match space {
            Space::Global => Self::Global,
            Space::Local { .. } => Self::Local,
            Space::Private { .. } => Self::Private,
        }
    }
}

/// A wave signals that it has arrived, and then waits for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BarrierHalf {
    Signal,
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Access(Access, MemoryKind),
    Fence(MemoryOrder),
    Barrier(BarrierHalf),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryEvent {
    pub action: Action,
    pub lanes: u64,
    pub line: u32,
    /// Where its lanes' addresses start in the wave's list. Only global ones are kept, since the
    /// compiler decides the others.
    first_address: Option<u32>,
}

impl MemoryEvent {
    /// Whether the memory model asks anything of the code for it.
    pub fn has_demands(&self) -> bool {
        match self.action {
            Action::Access(access, _) => access.has_demands(),
            Action::Fence(_) => true,
            Action::Barrier(_) => false,
        }
    }
}

#[derive(Default)]
pub(crate) struct WaveHistory {
    pub events: Vec<MemoryEvent>,
    addresses: Vec<u64>,
    /// Some plain access to global memory is there without its addresses.
    pub lacks_addresses: bool,
    /// Some events are missing.
    pub is_cut_off: bool,
}

impl WaveHistory {
    /// There is one address for each of the lanes, or none at all.
    pub fn add(&mut self, action: Action, lanes: u64, line: u32, addresses: &[u64]) {
        let first_address = (!addresses.is_empty()).then_some(self.addresses.len() as u32);
        let event = MemoryEvent { action, lanes, line, first_address };
        if let (Action::Access(access, region), None) = (action, first_address)
            && !access.is_ordered()
        {
            self.lacks_addresses |= region == MemoryKind::Global;
            if self.events.last().is_some_and(|last| (last.action, last.lanes) == (action, lanes)) {
                return;
            }
        }
        self.addresses.extend(addresses);
        self.events.push(event);
    }

    pub fn address(&self, event: &MemoryEvent, lane: usize) -> Option<u64> {
        let below = (event.lanes & !(u64::MAX << lane)).count_ones();
        Some(self.addresses[(event.first_address? + below) as usize])
    }
}

bitflags::bitflags! {
    /// The atomics on LDS that an ordinary instruction may stand for. The addresses of LDS
    /// variables are the compiler's, so nothing tells that instruction from the others.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct LocalAtomics: u8 {
        const LOADS = 1;
        const STORES = 1 << 1;
        /// A loop around a compare-and-swap starts with a load.
        const UPDATES = 1 << 2;
        /// The code updates the whole word, whoever has the rest of it.
        const NARROW_UPDATES = 1 << 3;
    }
}

/// It stays empty for a function without atomics, fences and volatile accesses.
#[derive(Default)]
pub(crate) struct History {
    /// By the number of their first work-items.
    pub waves: FxHashMap<u32, WaveHistory>,
    pub local_atomics: LocalAtomics,
    /// Some atomic on global memory may become an ordinary load.
    pub has_global_atomic_loads: bool,
    /// If the function sets the mode, that in which it returns.
    pub final_mode: Option<ModeRegister>,
    /// If a shader kills lanes or starts some, those that are live at its end.
    pub final_exec: Option<u64>,
}

/// What a run did to 64 aligned bytes. Each field has a bit for each byte.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LineUse {
    pub read: u64,
    pub written: u64,
    /// An update counts as a read, and not as a write.
    pub read_atomically: u64,
    pub written_atomically: u64,
}
