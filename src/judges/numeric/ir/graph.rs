//! A function as scalar operations. Vectors and structs are gone by now.

use crate::semantics::scalar::{Datum, Predicate, Scalar};

/// An index into the graph's nodes. Operands come before their users.
pub(in crate::judges::numeric) type Id = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::judges::numeric) struct Flags {
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
    pub contract: bool,
    pub reassoc: bool,
    /// `afn` or `arcp`.
    pub approximate: bool,
    /// `nuw`, `nsw` and their like.
    pub integer_poison: bool,
}

impl Flags {
    pub const FAST: Self = Self {
        nnan: true,
        ninf: true,
        nsz: true,
        contract: true,
        reassoc: true,
        approximate: true,
        integer_poison: false,
    };

    pub fn union(self, other: Self) -> Self {
        Self {
            nnan: self.nnan || other.nnan,
            ninf: self.ninf || other.ninf,
            nsz: self.nsz || other.nsz,
            contract: self.contract || other.contract,
            reassoc: self.reassoc || other.reassoc,
            approximate: self.approximate || other.approximate,
            integer_poison: self.integer_poison || other.integer_poison,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::judges::numeric) enum Unary {
    Neg,
    Abs,
    /// `fpext` or `fptrunc`.
    Convert,
    Canonicalize,
    /// Arithmetic that LLVM may drop, such as `x * 1.0`: a denormal is flushed, or not.
    Identity,
    ToIntegral(fn(f64) -> f64),
    ToInt {
        signed: bool,
    },
    FromInt {
        signed: bool,
    },
    SignExtend,
    /// The operand's bits from this offset on, as the node's type. Also `trunc` and `zext`.
    Bits(u32),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::judges::numeric) enum Binary {
    Mul,
    Div,
    CopySign,
    MinMax {
        choose: fn(f64, f64) -> f64,
        orders_zeros: bool,
    },
    CompareFloats(Predicate),
    CompareInts {
        predicate: Predicate,
        signed: bool,
    },
    /// Of the operands and their width. `None` is poison.
    Integer(fn(u64, u64, u32) -> Option<u64>),
    /// The second operand's bits above the first's.
    Concatenate,
}

/// One operand of a sum.
#[derive(Clone, Copy, Debug)]
pub(in crate::judges::numeric) struct Term {
    pub is_negated: bool,
    /// The operand as a rounded value. `None` for the product of an `fma`.
    pub value: Option<Id>,
    /// Set if the operand is a product that may be added without rounding.
    pub factors: Option<[Id; 2]>,
}

#[derive(Clone, Debug)]
pub(in crate::judges::numeric) enum Op {
    /// A lane of the arguments, counted through all of them.
    Argument(usize),
    Constant(Datum),
    /// Also `undef`: any result is right.
    Poison,
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    Select {
        condition: Id,
        then: Id,
        otherwise: Id,
    },
    /// The terms added in any order, with a rounding after each add.
    Sum(Vec<Term>),
    /// A sum as it was written, or regrouped.
    Either(Id, Id),
}

#[derive(Clone, Debug)]
pub(in crate::judges::numeric) struct Node {
    pub op: Op,
    pub ty: Scalar,
    pub flags: Flags,
}

#[derive(Clone, Debug, Default)]
pub(in crate::judges::numeric) struct Graph {
    pub nodes: Vec<Node>,
    pub results: Vec<Id>,
    /// A flag that permits results beyond those that can be listed. With one, nothing can fail.
    pub open_ended: Option<&'static str>,
}

impl Graph {
    pub(super) fn push(&mut self, op: Op, ty: Scalar, flags: Flags) -> Id {
        self.nodes.push(Node { op, ty, flags });
        self.nodes.len() - 1
    }

    pub(super) fn unary(&mut self, op: Unary, operand: Id, ty: Scalar) -> Id {
        self.push(Op::Unary(op, operand), ty, Flags::default())
    }

    pub(super) fn constant(&self, id: Id) -> Option<Datum> {
        match self.nodes[id].op {
            Op::Constant(datum) => Some(datum),
            _ => None,
        }
    }
}
