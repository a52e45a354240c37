//! The instructions by which lanes read each other, apart from DPP.

use super::arithmetic::OP_SEL;
use super::{Lowerer, Translated};
use crate::isa::opcode::TargetOpcode;
use crate::isa::operation::CrossLaneOperation;
use crate::languages::mir::{MirInstruction, MirOperand, RegisterFile};
use crate::semantics::mir::{unknown_form, unknown_opcode};

impl<'t> Lowerer<'_, 't> {
    pub(super) fn cross_lane(
        &mut self,
        opcode: &TargetOpcode,
        operation: CrossLaneOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        use CrossLaneOperation::*;
        let (result, mut modifiers) = (self.result(mir, 0)?, String::new());
        let number = |position: usize| {
            mir.operands
                .get(position)
                .and_then(MirOperand::immediate)
                .ok_or_else(|| unknown_form(mir))
        };
        // For each source, its position and whether it is a vector.
        let sources: &[(usize, bool)] = match operation {
            ReadFirstLane | SwapHalves => &[(0, true)],
            ReadLane => &[(0, true), (1, false)],
            WriteLane => {
                self.keep_other_lanes(result, mir.operands.get(2))?;
                &[(0, false), (1, false)]
            }
            PermuteRow { is_variable, .. } => {
                modifiers = format!(
                    " op_sel:[{},{}]",
                    (number(0)? / OP_SEL) & 1,
                    (number(2)? / OP_SEL) & 1
                );
                let old = self.operand(mir, if is_variable { 4 } else { 6 })?;
                self.copy(result, old)?;
                if is_variable {
                    &[(1, true), (3, true)]
                } else {
                    &[(1, true), (3, false), (5, false)]
                }
            }
            Swizzle => {
                modifiers = format!(" offset:{}", number(1)? & 0xffff);
                &[(0, true)]
            }
            Pull { .. } | Push => {
                modifiers = format!(" offset:{}", number(2)?);
                &[(0, true), (1, true)]
            }
            SwapBlocks(_) => return self.swap_blocks(opcode, mir),
            _ => return Err(unknown_opcode(mir)),
        };
        let mut written = vec![result.into()];
        for &(position, is_vector) in sources {
            let term = self.operand(mir, position)?;
            written.push(if is_vector {
                self.in_file(RegisterFile::Vector, term, 32)?.into()
            } else {
                self.uniform(term)?
            });
        }
        self.code.push(opcode, written, modifiers);
        Ok(())
    }

    /// Each of its two results is tied to a source.
    fn swap_blocks(&mut self, opcode: &TargetOpcode, mir: &MirInstruction<'t>) -> Translated<()> {
        let mut operands = Vec::new();
        for position in 0..2 {
            let (result, old) = (self.result(mir, position)?, self.operand(mir, position)?);
            // The instruction may read the inactive lanes.
            if old != result.into() {
                self.in_whole_wave(|lowerer| lowerer.copy(result, old))?;
            }
            operands.push(result.into());
        }
        let switches = [" fi:1", " bound_ctrl:1"].into_iter().zip(mir.immediates());
        let modifiers = switches.filter(|&(_, value)| value != 0).map(|(name, _)| name);
        self.code.push(opcode, operands, modifiers.collect());
        Ok(())
    }
}
