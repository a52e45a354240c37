//! What is kept of a float operation, so that its users can be folded or fused with it.

use super::Scalar;
use crate::languages::ir::Flags;
use crate::semantics::interpreter::floats::Form;

pub(super) type Tree = Form<Scalar>;

/// How a float was computed.
#[derive(Clone)]
pub(super) struct Recipe {
    /// As it is written.
    pub plain: Tree,
    pub forms: Vec<Tree>,
    pub flags: Flags,
    /// Its value, if all its operands are constant.
    pub constant: Option<f64>,
}
