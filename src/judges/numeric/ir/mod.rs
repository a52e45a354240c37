//! The IR side: which results a function permits.

mod cursor;
mod evaluate;
mod graph;
mod lower;
mod signature;
mod sums;

pub(super) use evaluate::Evaluator;
pub(super) use graph::{Binary, Graph, Id, Op, Unary};
pub(super) use lower::lower;
pub(super) use signature::{Extension, Parameter, Signature};

use crate::semantics::scalar::Scalar;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Scalar(Scalar),
    Vector(usize, Scalar),
    /// A struct or an array.
    Aggregate(Vec<Type>),
}

impl Type {
    pub fn lanes(&self) -> Vec<Scalar> {
        match self {
            Self::Scalar(scalar) => vec![*scalar],
            Self::Vector(count, scalar) => vec![*scalar; *count],
            Self::Aggregate(members) => members.iter().flat_map(Self::lanes).collect(),
        }
    }
}
