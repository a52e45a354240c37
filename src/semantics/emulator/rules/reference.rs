//! What the rules have to know of the IR.

use std::ops::Range;

use super::convention::Preserved;
use crate::semantics::history::{History, LineUse};
use crate::semantics::memory::{Address, split};

/// What holds whatever the input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contract {
    /// Its attributes let a workgroup have more than one.
    pub has_several_waves: bool,
    /// A wider release by another wave may have to cover what a workgroup's release has.
    pub chains_releases: bool,
    pub has_split_barriers: bool,
    /// Compilers guard against it since LLVM 17. No source says what goes wrong without that.
    pub knows_vgpr_release_hazard: bool,
    /// The hardware checks the range of their loads, so llc widens those as it likes.
    pub has_buffers: bool,
    /// Some pointer may be dereferenceable, by an attribute that is not followed.
    pub vouches_for_pointers: bool,
    /// llc may widen one of its loads to a power of two.
    pub has_odd_loads: bool,
    /// Its loads into LDS may be of the kind for which no fence waits.
    pub has_async_copies: bool,
    pub preserved: Preserved,
    /// One bit for each in which a shader hands on a result.
    pub result_sgprs: u128,
    /// The private offsets that a called function may not write.
    pub callers_frame: [Range<u64>; 2],
    /// A kernel's descriptor cannot say how much of these it takes.
    pub has_dynamic_lds: bool,
    pub has_dynamic_stack: bool,
    pub has_calls: bool,
    /// It is started as a shader, but stands for a function whose caller may not have waited.
    pub inherits_operations: bool,
}

/// The IR's run on the same input.
pub(crate) trait Reference {
    fn contract(&self) -> &Contract;

    /// Whether the code may reach a byte that lies outside its own frame and local variables.
    fn may_reach(&self, address: Address) -> bool;

    fn history(&self) -> &History;

    /// Of the 64 aligned bytes that start there.
    fn line_use(&self, start: Address) -> LineUse;

    /// Whether work-items store the same undefined value to one place.
    fn has_undefined_repeats(&self) -> bool;

    fn path(&self) -> PathCertainty;

    /// Whether nothing outside the launch writes a global address while it runs.
    fn is_exclusive(&self, address: u64) -> bool;

    /// Whether nothing at all does.
    fn is_unchanging(&self, address: u64) -> bool;

    /// Whether the IR writes some of a global word.
    fn is_written(&self, word: u64) -> bool {
        let (line, within) = split(Address::global(word));
        self.line_use(line).written >> within & 0xf != 0
    }
}

/// Stands for an IR that is not at hand, and that may therefore permit anything.
pub(crate) struct NoReference(Contract, History);

impl Default for NoReference {
    fn default() -> Self {
        let contract = Contract {
            has_buffers: true,
            vouches_for_pointers: true,
            has_split_barriers: true,
            has_dynamic_lds: true,
            has_dynamic_stack: true,
            ..Contract::default()
        };
        Self(contract, History::default())
    }
}

impl NoReference {
    pub fn inheriting(mut self, inherits_operations: bool) -> Self {
        self.0.inherits_operations = inherits_operations;
        self
    }
}

impl Reference for NoReference {
    fn contract(&self) -> &Contract {
        &self.0
    }

    fn may_reach(&self, _: Address) -> bool {
        true
    }

    fn history(&self) -> &History {
        &self.1
    }

    fn line_use(&self, _: Address) -> LineUse {
        LineUse::default()
    }

    fn has_undefined_repeats(&self) -> bool {
        true
    }

    fn path(&self) -> PathCertainty {
        PathCertainty::DependsOnChoices
    }

    fn is_exclusive(&self, _: u64) -> bool {
        true
    }

    fn is_unchanging(&self, _: u64) -> bool {
        true
    }
}

/// Whether the code has to take the branches and reach the addresses that the IR's run did.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathCertainty {
    Fixed,
    /// Both sides run their waves in one order, but not always their lanes.
    DependsOnOrder,
    DependsOnChoices,
}

impl PathCertainty {
    pub fn is_fixed(self) -> bool {
        self == Self::Fixed
    }
}
