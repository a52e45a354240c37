//! The commonest float functions, which the host computes for a whole wave at once.

use super::FloatFunction;
use crate::isa::float::{Format, lanes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BasicFloat {
    /// The destination's type does the converting.
    Convert,
    Add,
    Sub,
    Mul,
    Fma,
}

impl BasicFloat {
    /// For one lane, in any mode.
    pub const fn exact(self) -> FloatFunction {
        match self {
            Self::Convert => |_, _, [a, ..]| a,
            Self::Add => |alu, f, [a, b, ..]| alu.add(f, a, b),
            Self::Sub => |alu, f, [a, b, ..]| alu.add(f, a, -b),
            Self::Mul => |alu, f, [a, b, ..]| alu.mul(f, a, b),
            Self::Fma => |alu, f, [a, b, c, _]| alu.fma(f, a, b, c),
        }
    }

    /// For many lanes, if the mode rounds to nearest. The results replace one of the sources.
    pub fn at_once(self, format: Format, [a, b, c]: [&mut [f64]; 3]) -> &[f64] {
        let ([first, second], sums): ([&[f64]; 2], _) = match self {
            Self::Convert => return a,
            Self::Add => ([b, &[1.0; 64]], a),
            Self::Sub => ([b, &[-1.0; 64]], a),
            Self::Mul => {
                // Adding -0 changes nothing, not even the sign of a zero.
                c.fill(-0.0);
                ([a, b], c)
            }
            Self::Fma => ([a, b], c),
        };
        lanes::fma(format, first, second, sums);
        sums
    }
}
