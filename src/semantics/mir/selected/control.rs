//! Blocks, phis, branches, and the pseudos of divergent control flow.
//!
//! These mean what `PHIElimination.cpp` and `SILowerControlFlow.cpp` make of them. A phi becomes a
//! copy at the end of each predecessor, and another at its own place.

use itertools::Itertools;

use super::code::{AsmTerm, Location};
use super::{Lowerer, Translated};
use crate::isa::Meaning;
use crate::isa::effect::{HardwareField, Message};
use crate::isa::memory_model::{AccessKind, CachePolicy};
use crate::isa::opcode::{OpcodeSuffixes, Pseudo, PseudoStep, TargetOpcode};
use crate::isa::operation::ControlOperation;
use crate::languages::mir::{MachineBlock, MirInstruction, MirOperand};
use crate::semantics::mir::outputs::{Watcher, is_exit};
use crate::semantics::mir::{Subtarget, fallthrough, meaning_of, unknown_form, unknown_opcode};

/// It follows the last instruction.
pub(super) const END_LABEL: &str = ".Lend";

pub(crate) fn label(block: u32) -> String {
    format!(".LBB0_{block}")
}

fn is(instruction: &MirInstruction, pseudo: Pseudo) -> bool {
    Pseudo::named(instruction.opcode) == Some(pseudo)
}

impl<'t> Lowerer<'_, 't> {
    pub(super) fn block(&mut self, index: usize) -> Translated<()> {
        let block = &self.function.blocks[index];
        self.code.start_block(&label(block.number));
        self.spread_scc = None;
        // Lanes come back before anything else happens, but their mask may be a phi's.
        self.take_phis(block, false)?;
        let (hoisted, before_else) = self.rejoin_lanes(block)?;
        self.take_phis(block, true)?;
        // A pseudo's jump comes after the other terminators that are no branches.
        let (mut has_fed_vectors, mut jump) = (false, None);
        for (position, mir) in block.instructions.iter().enumerate() {
            let is_branch = !is(mir, Pseudo::Phi) && mir.targets().next().is_some();
            let is_terminator =
                self.opcode(mir).is_some_and(|it| it.suffixes.contains(OpcodeSuffixes::TERMINATOR));
            if (is_branch || is_terminator) && !std::mem::replace(&mut has_fed_vectors, true) {
                self.feed_phis(block.number, true)?;
            }
            if is_exit(mir) {
                return self.exit(Some(mir));
            } else if is_branch {
                self.leave(block.number, jump.take())?;
                jump = self.branch(mir, before_else)?;
            } else if !hoisted.contains(&position) {
                self.instruction(mir)?;
            }
        }
        if !has_fed_vectors {
            self.feed_phis(block.number, true)?;
        }
        self.leave(block.number, jump)?;
        fallthrough(self.function, index).map_or_else(|| self.exit(None), |_| Ok(()))
    }

    fn exit(&mut self, mir: Option<&MirInstruction<'t>>) -> Translated<()> {
        self.code.position += 1;
        if let Some(mir) = mir {
            match Pseudo::named(mir.opcode).filter(|_| self.options.makes_calls) {
                Some(Pseudo::TailCall) => return self.tail_call(mir),
                Some(Pseudo::ChainCall) => return self.chain_call(mir),
                _ => self.watch(mir, Watcher::Exit)?,
            }
            if is(mir, Pseudo::ChainCall) {
                self.mask_operand(mir, 3).and_then(|lanes| self.copy(self.exec(), lanes))?;
            }
        }
        match self.return_address {
            Some(address) => self.step(PseudoStep::Return, [address.into()]),
            // The end of a wave would wait for all that is outstanding.
            None if mir.is_some_and(|it| Pseudo::returns(it.opcode)) => {
                self.step(PseudoStep::Branch, [END_LABEL.into()])
            }
            None => self.step(PseudoStep::End, []),
        }
    }

    /// The waits with which the function starts also guard the code that is put before them.
    pub(super) fn wait_on_entry(&mut self) -> Translated<()> {
        use ControlOperation::{WaitCombined, WaitFor, WaitForAll};
        let is_emitted = |it: &&MirInstruction| {
            ![Pseudo::Remark, Pseudo::ImplicitDef, Pseudo::Copy].into_iter().any(|own| is(it, own))
        };
        for mir in self.function.instructions().filter(is_emitted) {
            match meaning_of(mir) {
                Some(Meaning::Control(WaitCombined | WaitFor(_) | WaitForAll)) => {
                    self.instruction(mir)?;
                }
                _ => break,
            }
        }
        Ok(())
    }

    /// Gives the positions of the pseudos that this stands for, and EXEC as it was before an else.
    fn rejoin_lanes(
        &mut self,
        block: &MachineBlock<'t>,
    ) -> Translated<(Vec<usize>, Option<Location>)> {
        let (mut hoisted, mut before_else) = (Vec::new(), None);
        for (position, mir) in block.instructions.iter().enumerate() {
            let computed = block.instructions[..position].iter().filter(|it| !is(it, Pseudo::Phi));
            let is_computed_here = || {
                computed
                    .flat_map(|it| &it.results)
                    .any(|it| mir.sources().any(|own| own.name == it.name))
            };
            if is(mir, Pseudo::Else) {
                let saved = self.new_mask();
                self.copy(saved, self.exec().into())?;
                before_else = Some(saved);
            } else if is(mir, Pseudo::EndIf) && !is_computed_here() {
                hoisted.push(position);
            } else {
                continue;
            }
            self.end_if(mir)?;
        }
        Ok((hoisted, before_else))
    }

    pub(super) fn end_if(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let (exec, lanes) = (self.exec(), self.mask_operand(mir, 0)?);
        self.step(PseudoStep::Or, [exec.into(), exec.into(), lanes])
    }

    pub(super) fn mask_operand(
        &mut self,
        mir: &MirInstruction<'t>,
        position: usize,
    ) -> Translated<AsmTerm> {
        self.operand(mir, position).and_then(|term| self.mask(term))
    }

    fn phi_source(&mut self, phi: &MirInstruction<'t>) -> Translated<Location> {
        let name = phi.results.first().ok_or_else(|| unknown_form(phi))?.name;
        if let Some(&known) = self.phi_sources.get(name) {
            return Ok(known);
        }
        let location = self.new_location(name)?;
        Ok(*self.phi_sources.entry(name).or_insert(location))
    }

    fn take_phis(&mut self, block: &MachineBlock<'t>, of_vectors: bool) -> Translated<()> {
        for phi in block.instructions.iter().filter(|it| is(it, Pseudo::Phi)) {
            let (source, result) = (self.phi_source(phi)?, self.result(phi, 0)?);
            if source.is_vector() == of_vectors {
                self.copy(result, source.into())?;
            }
        }
        Ok(())
    }

    /// Vectors are copied before EXEC changes. Scalars are copied late, since a terminator may
    /// compute them.
    fn feed_phis(&mut self, from: u32, of_vectors: bool) -> Translated<()> {
        self.code.position += 1;
        let blocks = self.function.blocks.iter();
        for phi in
            blocks.flat_map(|block| block.instructions.iter().take_while(|it| is(it, Pseudo::Phi)))
        {
            let mut incoming = phi.operands.iter().tuples();
            let Some((value, _)) = incoming.find(|(_, block)| **block == MirOperand::Block(from))
            else {
                continue;
            };
            let source = self.phi_source(phi)?;
            if source.is_vector() == of_vectors {
                self.term(value).and_then(|value| self.copy(source, value))?;
            }
        }
        Ok(())
    }

    /// Comes before each place at which control may leave a block.
    fn leave(&mut self, block: u32, jump: Option<(PseudoStep, AsmTerm)>) -> Translated<()> {
        self.feed_phis(block, false)?;
        jump.map_or(Ok(()), |(step, target)| self.step(step, [target]))
    }

    /// Gives the jump that a pseudo still has to make.
    fn branch(
        &mut self,
        mir: &MirInstruction<'t>,
        before_else: Option<Location>,
    ) -> Translated<Option<(PseudoStep, AsmTerm)>> {
        use PseudoStep::*;
        self.code.position += 1;
        let exec = self.exec();
        let jump = match (Pseudo::named(mir.opcode), before_else) {
            (Some(Pseudo::If), _) => {
                let (condition, others, taken) =
                    (self.mask_operand(mir, 0)?, self.result(mir, 0)?, self.new_mask());
                self.step(And, [taken.into(), exec.into(), condition])?;
                self.step(Xor, [others.into(), taken.into(), exec.into()])?;
                self.copy(exec, taken.into())?;
                BranchIfNoLanes
            }
            (Some(Pseudo::Else), Some(saved)) => {
                let done = self.result(mir, 0)?;
                self.step(And, [done.into(), exec.into(), saved.into()])?;
                self.step(Xor, [exec.into(), exec.into(), done.into()])?;
                BranchIfNoLanes
            }
            (Some(Pseudo::Loop), _) => {
                let done = self.mask_operand(mir, 0)?;
                self.step(AndNot, [exec.into(), exec.into(), done])?;
                BranchIfLanes
            }
            _ => return self.instruction(mir).map(|()| None),
        };
        Ok(Some((jump, self.operand(mir, 1)?)))
    }

    pub(super) fn control(
        &mut self,
        opcode: &TargetOpcode,
        operation: ControlOperation,
        mir: &MirInstruction<'t>,
    ) -> Translated<()> {
        use ControlOperation::*;
        let operands = match operation {
            Timing | Prefetch | IssueHint | Clause | SetPrefetchMode | VectorIdle | LdsIdle
            | WaitForAlu | Idle | WaitCombined | WaitFor(_) | WaitForAll => {
                if !self.options.keeps_waits {
                    return Ok(());
                }
                mir.immediates().map(AsmTerm::Number).collect()
            }
            Cache(_) => {
                let bits = mir.operands.first().and_then(MirOperand::immediate).unwrap_or(0) as u64;
                let policy =
                    CachePolicy::of_immediate(self.options.subtarget.chip, AccessKind::Load, bits);
                vec![AsmTerm::Word(policy.modifiers())]
            }
            ControlOperation::Message => match mir.immediates().next() {
                Some(bits) if frees_vgprs(bits, self.options.subtarget) => return Ok(()),
                Some(bits) => vec![bits.into()],
                None => return Err(unknown_form(mir)),
            },
            Branch
            | BranchIf { .. }
            | Trap
            | Barrier
            | SignalBarrier { .. }
            | WaitForBarrier
            | SetMode(_)
            | IndexingOn
            | IndexingOff
            | SetIndex
            | SetIndexedOperands => {
                let term = |it| self.term(it).and_then(|it| self.uniform(it));
                mir.operands.iter().map(term).try_collect()?
            }
            // A pass may move the code.
            GetPc if self.options.filling.is_some() && !self.has_relative_symbols() => {
                return self.result(mir, 0).and_then(|it| self.fill(it));
            }
            GetPc => vec![self.result(mir, 0)?.into()],
            GetRegister => vec![self.result(mir, 0)?.into(), hardware_register(mir)?],
            SetRegister => {
                vec![hardware_register(mir)?, self.operand(mir, 0).and_then(|it| self.uniform(it))?]
            }
            _ => return Err(unknown_opcode(mir)),
        };
        self.code.push(opcode, operands, String::new());
        Ok(())
    }
}

fn frees_vgprs(message: i64, Subtarget { chip, .. }: Subtarget) -> bool {
    Message::new(message as u64, chip).frees_vgprs(chip)
}

/// From the last operand.
fn hardware_register(mir: &MirInstruction) -> Translated<AsmTerm> {
    let bits = mir.operands.last().and_then(MirOperand::immediate);
    let field = HardwareField::new(bits.ok_or_else(|| unknown_form(mir))? as u64);
    Ok(AsmTerm::Word(field.to_string()))
}
