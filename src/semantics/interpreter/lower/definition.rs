//! What is kept of a float operation, so that its users can be folded or fused with it.

use super::ScalarRef;
use crate::languages::ir::Flags;
use crate::semantics::interpreter::floats::FloatForm;

pub(super) type Tree = FloatForm<ScalarRef>;

/// How a float was computed.
#[derive(Clone)]
pub(super) struct FloatDefinition {
    /// As it is written.
    pub plain: Tree,
    pub forms: Vec<Tree>,
    pub flags: Flags,
    /// Its value, if all its operands are constant.
    pub constant: Option<f64>,
}
