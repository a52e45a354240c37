//! What either reducer leaves.

pub(crate) struct Reduction {
    /// The smallest code that still fails.
    pub text: String,
    /// A sentence on how far it got.
    pub account: String,
}
