//! The commonest float functions, which the host computes for a whole wave at once.

use super::FloatFunction;
use crate::semantics::float::{Format, lanes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basic {
    /// The destination's type does the converting.
    Convert,
    Add,
    Sub,
    Mul,
    Fma,
}

impl Basic {
    /// For one lane, in any mode.
    pub const fn exact(self) -> FloatFunction {
        match self {
            Self::Convert => |_, _, [a, ..]| a,
            Self::Add => |alu, f, [a, b, ..]| alu.add(f, a, b),
            Self::Sub => |alu, f, [a, b, ..]| alu.add(f, a, -b),
            Self::Mul => |_, _, [a, b, ..]| a * b,
            Self::Fma => |alu, f, [a, b, c, _]| alu.fma(f, a, b, c),
        }
    }

    /// For the first `width` lanes, if the mode rounds to nearest.
    pub fn at_once<const LANES: usize>(
        self,
        format: Format,
        [a, b, c]: &[[f64; LANES]; 3],
        width: usize,
    ) -> [f64; LANES] {
        let (factors, mut sums) = match self {
            Self::Convert => return *a,
            Self::Add => ([b, &[1.0; LANES]], *a),
            Self::Sub => ([b, &[-1.0; LANES]], *a),
            // Adding -0 changes nothing, not even the sign of a zero.
            Self::Mul => ([a, b], [-0.0; LANES]),
            Self::Fma => ([a, b], *c),
        };
        lanes::fma(format, factors[0], factors[1], &mut sums[..width]);
        sums
    }
}
