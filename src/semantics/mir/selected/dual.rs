//! Dual instructions. MIR has both results first, and then the operands of each half in turn.

use super::arithmetic::{NEG, accumulates};
use super::code::{AsmTerm, Location};
use super::{Lowerer, Translated};
use crate::isa::opcode::{DualOpcode, TargetOpcode};
use crate::isa::operation::ExtraSource;
use crate::languages::mir::{MirInstruction, MirOperand};
use crate::semantics::mir::unknown_form;

impl<'t> Lowerer<'_, 't> {
    pub(super) fn dual(&mut self, opcode: &DualOpcode, mir: &MirInstruction<'t>) -> Translated<()> {
        let (mut rest, [first, second]) = (&mir.operands[..], &opcode.halves);
        let mut half = |own, position| {
            let result = self.result(mir, position)?;
            self.half((own, opcode.is_long), result, &mut rest, mir)
        };
        let (x, y) = (half(first, 0)?, half(second, 1)?);
        if !rest.is_empty() {
            return Err(unknown_form(mir));
        }
        self.code.push(first, x.0, x.1);
        self.code.push(second, y.0, y.1);
        self.code.pair_last_two();
        Ok(())
    }

    /// Takes its operands off `rest`, and gives them with its modifiers.
    fn half(
        &mut self,
        (opcode, is_long): (&TargetOpcode, bool),
        result: Location,
        rest: &mut &[MirOperand<'t>],
        mir: &MirInstruction<'t>,
    ) -> Translated<(Vec<AsmTerm>, String)> {
        let operation = opcode.row.alu().ok_or_else(|| unknown_form(mir))?;
        let mut next = || rest.split_off_first().ok_or_else(|| unknown_form(mir));
        let mut written = vec![result.into()];
        for &kind in &operation.formula.inputs[..operation.named_sources()] {
            let has_modifiers = is_long && kind.format().is_some();
            let bits = if has_modifiers { next()?.immediate() } else { Some(0) };
            let source = self.source(next()?, kind)?;
            written.push(match bits {
                Some(0) => source,
                Some(NEG) => AsmTerm::Modified("neg", source.into()),
                _ => return Err(unknown_form(mir)),
            });
        }
        // Only allocated code has dual instructions, so an addend is in the result's register.
        if accumulates(operation) && self.term(next()?)? != AsmTerm::In(result) {
            return Err(unknown_form(mir));
        }
        let mut modifiers = String::new();
        match operation.extra {
            ExtraSource::LaneMask if is_long => written.push(self.term(next()?)?),
            ExtraSource::TruthTable => {
                let table = next()?.immediate().ok_or_else(|| unknown_form(mir))?;
                modifiers = format!(" bitop3:{}", table & 0xff);
            }
            _ => {}
        }
        Ok((written, modifiers))
    }
}
