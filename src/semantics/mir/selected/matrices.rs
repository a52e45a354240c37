//! The matrix instructions: the dense products of CDNA, and WMMA with and without sparsity.

use itertools::Itertools;

use super::arithmetic::{ABS, NEG, OP_SEL};
use super::code::AsmTerm;
use super::{Lowerer, Translated};
use crate::isa::matrix::{MatrixControls, MatrixOperation};
use crate::isa::opcode::TargetOpcode;
use crate::languages::mir::{MirInstruction, MirOperand};
use crate::semantics::mir::{unknown_form, unknown_opcode};

/// The operands of a WMMA, taken apart.
struct WmmaOperands<'i, 't> {
    /// A, B and C, each with its modifiers.
    sources: [(i64, &'i MirOperand<'t>); 3],
    /// Of a sparse product, with the number of the set to take from them.
    indices: Option<(&'i MirOperand<'t>, i64)>,
}

impl<'i, 't> WmmaOperands<'i, 't> {
    /// `None` unless all that follows is zero: a clamp, formats, scales and hints for reuse.
    fn of(operation: &MatrixOperation, mut rest: &'i [MirOperand<'t>]) -> Option<Self> {
        // A and B are registers, but C may be a number, so only the row tells that from modifiers.
        let is_bare_sum = operation.is_sparse
            || (operation.controls != MatrixControls::Packed && operation.sum.is_integer());
        let mut take = |may_have_modifiers: bool| {
            let bits = rest.first()?.immediate().filter(|_| may_have_modifiers);
            rest = &rest[usize::from(bits.is_some())..];
            Some((bits.unwrap_or(0), rest.split_off_first()?))
        };
        let sources = [take(true)?, take(true)?, take(!is_bare_sum)?];
        let indices = match operation.is_sparse {
            true => Some((rest.split_off_first()?, rest.split_off_first()?.immediate()?)),
            false => None,
        };
        rest.iter().all(|it| it.immediate() == Some(0)).then_some(Self { sources, indices })
    }

    fn modifiers(&self) -> String {
        let lists = [("op_sel", OP_SEL), ("neg_lo", NEG), ("neg_hi", ABS)].map(|(name, bit)| {
            let bits = self.sources.map(|(bits, _)| u8::from(bits & bit != 0));
            bits.contains(&1).then(|| format!(" {name}:[{}]", bits.iter().join(",")))
        });
        let key = self.indices.map(|(_, key)| format!(" index_key:{key}"));
        lists.into_iter().chain([key]).flatten().collect()
    }
}

impl<'t> Lowerer<'_, 't> {
    pub(super) fn matrix(
        &mut self,
        opcode: &TargetOpcode,
        operation: &MatrixOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        match operation.controls {
            MatrixControls::Broadcast if !operation.is_sparse => self.mfma(opcode, mir),
            MatrixControls::Packed | MatrixControls::Named { scale_block: None, .. } => {
                self.wmma(opcode, operation, mir)
            }
            _ => Err(unknown_opcode(mir)),
        }
    }

    fn mfma(&mut self, opcode: &TargetOpcode, mir: &MirInstruction<'t>) -> Translated<()> {
        let controls = mir.operands.iter().skip(3).map(MirOperand::immediate).collect_array();
        let Some([Some(size), Some(block), Some(lanes)]) = controls else {
            return Err(unknown_form(mir));
        };
        let mut written = vec![self.result(mir, 0)?.into()];
        for position in 0..3 {
            written.push(self.operand(mir, position)?);
        }
        self.code.push(opcode, written, format!(" cbsz:{size} abid:{block} blgp:{lanes}"));
        Ok(())
    }

    fn wmma(
        &mut self,
        opcode: &TargetOpcode,
        operation: &MatrixOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        let parts = WmmaOperands::of(operation, &mir.operands).ok_or_else(|| unknown_form(mir))?;
        let [a, b, c] = parts.sources.map(|(_, operand)| self.term(operand));
        let (result, sum) = (self.result(mir, 0)?, c?);
        let last = match parts.indices {
            Some((indices, _)) => {
                if sum != AsmTerm::In(result) {
                    self.in_whole_wave(|lowerer| lowerer.copy(result, sum))?;
                }
                self.term(indices)?
            }
            None => sum,
        };
        self.code.push(opcode, vec![result.into(), a?, b?, last], parts.modifiers());
        Ok(())
    }
}
