//! A row that multiplies matrices.

use super::element::MatrixElement;
use super::summation::Summation;
use crate::isa::assumption::Assumption;

/// There are `blocks` separate products. In each, D has `size` rows and as many columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MatrixShape {
    pub size: u8,
    /// How many rows B has.
    pub k: u8,
    pub blocks: u8,
}

/// Each lays its matrices out in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatrixFamily {
    Mfma,
    Rdna3Wmma,
    Rdna4Wmma,
    /// Where it has two blocks, they share B, and the second lies in further registers.
    Cdna5Wmma,
}

/// The classes by which CDNA's manuals give the wait states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatrixPipeline {
    /// The matrix core.
    Xdl,
    /// From gfx942 on, f32 factors go through the vector ALU.
    Sgemm,
    /// f64 factors always do.
    Dgemm,
}

/// What an instruction's modifiers do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MatrixControls {
    /// `cbsz` and `abid` repeat a block of A, and `blgp` permutes the lanes of B. CDNA4 7.1.6.
    Broadcast,
    /// The bits of `blgp` negate A, B and C. They are written as `neg`.
    Negation,
    /// `cbsz` and `blgp` give the formats of A and B. CDNA4 7.1.5.
    Formats,
    /// The same, with two more operands for the scales. CDNA4 7.2.1.
    ScaledFormats,
    /// Unless `cbsz` is set, `abid` picks a set of sparse indices. CDNA4 7.5.
    IndexSet,
    /// WMMA has those of a packed instruction. RDNA4 7.12.
    Packed,
    /// So has gfx1250's. Some also name their formats, or have a scale for each block of so many
    /// factors. CDNA5 7.12.
    Named { has_formats: bool, scale_block: Option<u8> },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixOperation {
    pub family: MatrixFamily,
    pub shape: MatrixShape,
    /// Of A and B, unless modifiers say otherwise.
    pub factors: [MatrixElement; 2],
    /// Of C.
    pub sum: MatrixElement,
    /// Of D.
    pub result: MatrixElement,
    /// A has only two of every four elements, and an operand says which. D is also C.
    pub is_sparse: bool,
    pub controls: MatrixControls,
    /// Most WMMAs have none.
    pub pipeline: Option<MatrixPipeline>,
    /// How long it occupies that, in units of four cycles.
    pub(in crate::isa) passes: u8,
    pub(in crate::isa) summation: Summation,
    /// How many products one step of the summation takes.
    pub(in crate::isa) step: u8,
    /// If the summation is in doubt, with the one that applies otherwise.
    pub(in crate::isa) doubt: Option<(Assumption, Summation)>,
}

impl MatrixOperation {
    /// How many elements a row of A has, and so how many products go into a result.
    pub fn depth(&self) -> usize {
        usize::from(self.shape.k) >> u8::from(self.is_sparse)
    }

    /// Modifiers give the types of A and B.
    pub fn has_formats(&self) -> bool {
        use MatrixControls::{Formats, Named, ScaledFormats};
        matches!(self.controls, Formats | ScaledFormats | Named { has_formats: true, .. })
    }

    /// Each of its 16-bit results takes one half of a register of its own.
    pub fn has_half_results(&self) -> bool {
        self.family == MatrixFamily::Rdna3Wmma && self.sum.bits() == 16
    }
}
