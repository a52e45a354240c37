//! A row that moves words between lanes.

#[derive(Clone, Copy, Debug)]
pub(crate) enum CrossLaneOperation {
    ReadFirstLane,
    ReadLane,
    WriteLane,
    /// Within a row, or from the other row of the pair.
    PermuteRow {
        crosses: bool,
        is_variable: bool,
    },
    SwapHalves,
    /// The upper blocks of this many lanes of one register, with the lower blocks of another.
    SwapBlocks(usize),
    /// Within groups of as many lanes as the last operand says.
    InGroups(GroupMove),
    Swizzle,
    Pull {
        fetches_inactive: bool,
    },
    Push,
}

/// CDNA5 15.14.
#[derive(Clone, Copy, Debug)]
pub(crate) enum GroupMove {
    Broadcast,
    Up,
    Down,
    Xor,
}

impl GroupMove {
    /// The lane that a lane of 32 reads. It is undefined unless the width is a power of two.
    pub fn source(self, lane: u64, amount: u64, width: u64) -> u64 {
        let last = width.wrapping_sub(1) % 32;
        match self {
            Self::Broadcast => lane & !last | amount & last,
            Self::Up if amount <= lane & last => lane - amount,
            Self::Down if amount <= !lane & last => lane + amount,
            Self::Xor if lane ^ amount <= lane | last => lane ^ amount,
            _ => lane,
        }
    }
}
