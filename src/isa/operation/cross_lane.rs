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
    Swizzle,
    Pull {
        fetches_inactive: bool,
    },
    Push,
}
