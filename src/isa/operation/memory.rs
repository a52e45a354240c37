//! A row that loads, stores or updates memory.

use crate::isa::alu::AtomicUpdate;

/// How an instruction names its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddressMode {
    Scalar,
    ScalarBuffer,
    Buffer,
    /// With the resource's format.
    FormattedBuffer,
    /// With a format of its own.
    TypedBuffer,
    Flat,
    Global,
    Scratch,
    Local,
    /// Two addresses, whose offsets count this many elements.
    LocalPair(u32),
    /// M0, and four bytes for each lane.
    LocalByLane,
}

/// Which bits of its register an element of one or two bytes has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegisterPart {
    Whole,
    Low,
    High,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryElement {
    pub bytes: u32,
    pub is_signed: bool,
    pub part: RegisterPart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryAction {
    Load,
    /// Each lane's element goes to its own slot, from M0 on.
    LoadIntoLds,
    Store,
    /// Outside LDS, a modifier says whether it returns the old value.
    Atomic {
        update: AtomicUpdate,
        returns: bool,
    },
    /// Adds this much for each active lane to one word, and gives all lanes the old value.
    Count(i8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryOperation {
    pub family: AddressMode,
    pub action: MemoryAction,
    pub element: MemoryElement,
}

impl AddressMode {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Local | Self::LocalPair(_) | Self::LocalByLane)
    }
}

impl MemoryElement {
    pub fn words(self) -> u32 {
        self.bytes.div_ceil(4)
    }

    /// How many bytes move at a time. Each piece is checked against the range by itself.
    pub fn piece(self) -> u32 {
        self.bytes.min(4)
    }
}
