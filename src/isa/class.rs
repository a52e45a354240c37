//! The kinds of instruction that matter to those who read code without executing it.

/// How often a multiply-add rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fusion {
    Fused,
    Unfused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Load,
    Store,
    Move,
    /// A move from or to the register or the lane that another register picks.
    IndexedMove,
    Select,
    /// It masks, shifts or permutes, as code does to pack values and to unpack them.
    Pack,
    /// It inserts, extracts or flips bits, as code also does to a float's sign.
    Bitwise,
    IntegerAdd,
    /// Also a subtraction.
    FloatAdd,
    FloatMultiply,
    MultiplyAdd(Fusion),
    /// A conversion from one float format to the nearest value of another.
    FloatResize,
    /// The maximum of two floats, which also serves to canonicalize one.
    FloatMaximum,
    /// Any other function of its sources that has no hazards of its own.
    Arithmetic,
    Comparison,
    /// An approximated function, which the transcendental unit computes. CDNA3, table 12.
    Transcendental,
    /// On CDNA, its result is forwarded only to the addend of the same instruction.
    DotProduct,
    MatrixProduct,
    /// Nothing may be assumed of it.
    Other,
}

impl Class {
    /// It computes nothing, and only brings a value from one place to another.
    pub fn only_moves(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Move | Self::IndexedMove)
    }

    /// It mostly serves to pick among values, or to put them side by side.
    pub fn only_arranges(self) -> bool {
        matches!(self, Self::Pack | Self::Select)
    }
}
