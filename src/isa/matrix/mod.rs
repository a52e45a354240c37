//! The matrix instructions, with which a whole wave computes D = A × B + C.
//!
//! | Module      | Says                                                                |
//! |-------------|---------------------------------------------------------------------|
//! | `element`   | what the matrices consist of                                        |
//! | `summation` | how a chip adds up the products of one row and one column           |
//! | `dot`       | what a float dot product gives, which is one such step              |
//! | `operation` | what a row of the table knows: shape, types, summation and timing   |
//! | `layout`    | which lane holds an element, and where among its registers          |
//! | `product`   | what one instruction computes, with its modifiers and its wave size |
//! | `enclosure` | what can be said of the results if some inputs are known only roughly |
//!
//! The emulator and the interpreter share all of this. Each fetches the elements in its own way,
//! from registers or from the IR's vectors.

mod dot;
mod element;
mod enclosure;
mod layout;
mod operation;
mod product;
mod summation;
#[cfg(test)]
mod tests;

pub(crate) use dot::DotModifiers;
pub(super) use dot::float_dot;
pub(crate) use element::MatrixElement;
pub(crate) use enclosure::MatrixValue;
pub(crate) use layout::MatrixSlot;
pub(crate) use operation::{
    MatrixControls, MatrixFamily, MatrixOperation, MatrixPipeline, MatrixShape,
};
pub(crate) use product::{MatrixInput, MatrixModifiers, MatrixProduct};
pub(super) use summation::Summation;
