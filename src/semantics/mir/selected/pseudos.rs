//! The pseudos that move and compute values.

use itertools::Itertools;

use super::code::{AsmTerm, Location};
use super::{Lowerer, Translated, step_on};
use crate::isa::Meaning;
use crate::isa::opcode::{Pseudo, PseudoStep, sub_register_words};
use crate::languages::mir::{MirInstruction, MirOperand, RegisterFile, RegisterSpan, WordRange};
use crate::semantics::mir::{reads_other_lanes, unknown_form, unknown_opcode};

const M0: RegisterSpan = RegisterSpan::new(RegisterFile::M0, 0, 32);

impl<'t> Lowerer<'_, 't> {
    /// Any but those that end a block.
    pub(super) fn pseudo(&mut self, pseudo: Pseudo, mir: &MirInstruction<'t>) -> Translated<()> {
        let exec = self.exec();
        match pseudo {
            Pseudo::Remark | Pseudo::Phi | Pseudo::CallFrame => Ok(()),
            Pseudo::Call => self.call(mir),
            Pseudo::SymbolAddress => self.symbol_address(mir),
            Pseudo::StrictCopy if self.lets_lanes_meet() => Err(unknown_opcode(mir)),
            Pseudo::Copy | Pseudo::StrictCopy | Pseudo::ExitWholeWave => {
                self.copy_first_operand(mir)
            }
            Pseudo::WholeWaveCopy => self.in_whole_wave(|lowerer| lowerer.copy_first_operand(mir)),
            // Passes write these only to mark a register as live, and know that it keeps its value.
            Pseudo::ImplicitDef
                if self.options.is_output && mir.results.iter().all(|it| !it.is_virtual()) =>
            {
                Ok(())
            }
            Pseudo::ImplicitDef => self.result(mir, 0).and_then(|it| self.fill(it)),
            Pseudo::RegSequence => {
                let whole = self.result(mir, 0)?;
                self.fill(whole)?;
                mir.operands.iter().tuples().try_for_each(|(value, index)| {
                    let (part, value) = (part_of(whole, Some(index), mir)?, self.term(value)?);
                    self.copy(part, value)
                })
            }
            Pseudo::InsertSubreg => {
                self.copy_first_operand(mir)?;
                let (whole, value) = (self.result(mir, 0)?, self.operand(mir, 1)?);
                self.copy(part_of(whole, mir.operands.get(2), mir)?, value)
            }
            Pseudo::ExtractSubreg => {
                let whole = self.operand(mir, 0)?.location().ok_or_else(|| unknown_form(mir))?;
                let result = self.result(mir, 0)?;
                self.copy(result, part_of(whole, mir.operands.get(1), mir)?.into())
            }
            Pseudo::IfBreak => {
                let [leaving, left] = [self.mask_operand(mir, 0)?, self.mask_operand(mir, 1)?];
                let (active, result) = (self.new_mask(), self.result(mir, 0)?);
                self.step(PseudoStep::And, [active.into(), exec.into(), leaving])?;
                self.step(PseudoStep::Or, [result.into(), active.into(), left])
            }
            Pseudo::EndIf => self.end_if(mir),
            Pseudo::InitM0 => {
                let value = self.operand(mir, 0)?;
                self.copy(M0.into(), value)
            }
            Pseudo::Spill { is_whole_wave: true } | Pseudo::Reload { is_whole_wave: true } => {
                self.in_whole_wave(|lowerer| lowerer.spill(mir))
            }
            Pseudo::Spill { .. } | Pseudo::Reload { .. } => self.spill(mir),
            Pseudo::SpillToLane | Pseudo::ReloadFromLane => {
                let result = self.result(mir, 0)?;
                let operands = [result.into(), self.operand(mir, 0)?, self.operand(mir, 1)?];
                if pseudo == Pseudo::ReloadFromLane {
                    return self.step(PseudoStep::ReadLane, operands);
                }
                self.keep_other_lanes(result, mir.operands.get(2))?;
                self.step(PseudoStep::WriteLane, operands)
            }
            Pseudo::EnterWholeWave => {
                let saved = self.result(mir, 0)?;
                self.copy(saved, exec.into())?;
                self.copy(exec, (-1).into())
            }
            Pseudo::Sum { is_scalar, subtracts } => self.sum(mir, is_scalar, subtracts),
            Pseudo::CarryingSum { subtracts } => self.carrying_sum(mir, subtracts),
            Pseudo::WriteElement | Pseudo::ReadElement => {
                self.element(mir, pseudo == Pseudo::WriteElement)
            }
            Pseudo::Select => {
                let (result, mask) = (self.result(mir, 0)?, self.mask_operand(mir, 2)?);
                let [a, b] = [self.pair_operand(mir, 0)?, self.pair_operand(mir, 1)?];
                (0..2).try_for_each(|index| {
                    let [to, a, b] = [result, a, b].map(|it| AsmTerm::In(it.word(index)));
                    self.step(PseudoStep::SelectVector, [to, a, b, mask.clone()])
                })
            }
            Pseudo::Exit
            | Pseudo::TailCall
            | Pseudo::ChainCall
            | Pseudo::If
            | Pseudo::Else
            | Pseudo::Loop => Err(unknown_form(mir)),
        }
    }

    fn copy_first_operand(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let (value, result) = (self.operand(mir, 0)?, self.result(mir, 0)?);
        self.copy(result, value)
    }

    /// If no lane sees what another has computed, not even in a lane mask, it makes no
    /// difference which further lanes `si-wqm` switches on.
    fn lets_lanes_meet(&self) -> bool {
        let mut opcodes = self.function.instructions().filter_map(|it| self.opcode(it));
        reads_other_lanes(self.function)
            || opcodes.any(|it| match it.row.meaning {
                Meaning::Arithmetic(operation) => operation.has_flag(),
                Meaning::Transfer(_) | Meaning::Control(_) => false,
                Meaning::CrossLane(_) | Meaning::Matrix(_) | Meaning::Effect(_) => true,
            })
    }

    /// Copies all lanes of the operand that is tied to a result.
    pub(super) fn keep_other_lanes(
        &mut self,
        result: Location,
        tied: Option<&MirOperand<'t>>,
    ) -> Translated<()> {
        match tied.and_then(MirOperand::register).map(|it| self.location(it)).transpose()? {
            Some(old) if old != result => {
                self.in_whole_wave(|lowerer| lowerer.copy(result, old.into()))
            }
            _ => Ok(()),
        }
    }

    /// Compares the index, which counts words from the sub-register in the last operand, with each
    /// that the vector has. Any other makes the input of a pass trap.
    fn element(&mut self, mir: &MirInstruction<'t>, writes: bool) -> Translated<()> {
        let (result, vector) = (self.result(mir, 0)?, self.operand(mir, 0)?);
        let vector = vector.location().ok_or_else(|| unknown_form(mir))?;
        let base = mir.operands.last().and_then(MirOperand::immediate).and_then(sub_register_words);
        let base = base.ok_or_else(|| unknown_form(mir))?;
        let words = base.end - base.start;
        let index = match mir.operands.len() - usize::from(writes) {
            3 => self.operand(mir, 1 + usize::from(writes)).and_then(|it| self.uniform(it))?,
            _ => Location::from(M0).into(),
        };
        let value = self.code.register(result.span.file, 32 * words);
        if writes {
            self.operand(mir, 1).and_then(|it| self.copy(value, it))?;
            self.copy(result, vector.into())?;
        }
        let end = format!(".Lelement{}", self.code.line_count());
        self.keeping_scc(|lowerer| {
            for element in 0..(vector.word_count() + 1).saturating_sub(words) {
                let range = WordRange { first_bit: 32 * element, bits: 32 * words };
                let own = if writes { result } else { vector }.part(range);
                let own = own.ok_or_else(|| unknown_form(mir))?;
                let (to, from) = if writes { (own, value) } else { (result, own) };
                let (next, distance) =
                    (format!("{end}_{element}"), element.wrapping_sub(base.start));
                lowerer
                    .step(PseudoStep::ScalarIsNot, [index.clone(), i64::from(distance).into()])?;
                lowerer.step(PseudoStep::BranchIfScc, [next.as_str().into()])?;
                lowerer.copy(to, from.into())?;
                lowerer.step(PseudoStep::Branch, [end.as_str().into()])?;
                lowerer.code.label(&next);
            }
            if !lowerer.options.is_output {
                lowerer.step(PseudoStep::Trap, [2.into()])?;
            }
            lowerer.code.label(&end);
            Ok(())
        })
    }

    fn pair_operand(&mut self, mir: &MirInstruction<'t>, position: usize) -> Translated<Location> {
        match self.operand(mir, position)? {
            AsmTerm::In(location) if location.bits() == 64 => Ok(location),
            AsmTerm::In(_) => Err(unknown_form(mir)),
            other => self.in_file(RegisterFile::Scalar, other, 64),
        }
    }

    fn sum(
        &mut self,
        mir: &MirInstruction<'t>,
        is_scalar: bool,
        subtracts: bool,
    ) -> Translated<()> {
        let (result, carry) = (self.result(mir, 0)?, AsmTerm::In(self.new_mask()));
        let [a, b] = [self.pair_operand(mir, 0)?, self.pair_operand(mir, 1)?];
        for index in 0..2 {
            let step = PseudoStep::Sum { is_scalar, subtracts, is_upper: index == 1 };
            let opcode = step_on(step, self.options.subtarget)?;
            let [to, a, b] = [result, a, b].map(|it| it.word(index));
            if is_scalar {
                self.scalar_instruction(&opcode, Some(to), vec![a.into(), b.into()])?;
            } else {
                let mut operands = vec![to.into(), carry.clone(), a.into(), b.into()];
                operands.extend((index == 1).then(|| carry.clone()));
                self.code.push(&opcode, operands, String::new());
            }
        }
        Ok(())
    }

    /// A third operand is the carry. As in any lane mask, only the bits of active lanes count.
    fn carrying_sum(&mut self, mir: &MirInstruction<'t>, subtracts: bool) -> Translated<()> {
        let [sum, carry] = [self.result(mir, 0)?, self.result(mir, 1)?];
        let operands = [sum.into(), self.operand(mir, 0)?, self.operand(mir, 1)?];
        if carry.is_vector() || operands.iter().any(AsmTerm::is_vector) {
            return Err(unknown_form(mir));
        }
        let takes_carry = mir.operands.len() > 2;
        if takes_carry {
            let (mask, active) = (self.mask_operand(mir, 2)?, self.new_mask());
            self.step(PseudoStep::And, [active.into(), self.exec().into(), mask])?;
        }
        self.spread_scc = None;
        self.step(PseudoStep::Sum { is_scalar: true, subtracts, is_upper: takes_carry }, operands)?;
        self.step(PseudoStep::SelectMask, [carry.into(), (-1).into(), 0.into()])
    }
}

fn part_of(
    whole: Location,
    index: Option<&MirOperand>,
    mir: &MirInstruction,
) -> Translated<Location> {
    let Some(MirOperand::Index(index)) = index else { return Err(unknown_form(mir)) };
    WordRange::of_index(index).and_then(|range| whole.part(range)).ok_or_else(|| unknown_form(mir))
}
