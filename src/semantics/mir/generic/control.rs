//! Blocks, branches and phis.
//!
//! The interpreter lets each lane take its own path. So where the structurizer's intrinsics and
//! pseudos pass a lane mask, each lane here has only its own bit of it, as zero or one.

use itertools::Itertools;

use super::boundary::ExitBlock;
use super::values::{LiftedType, LiftedValue};
use super::waterfall::waterfall_step;
use super::{GenericInstruction, LiftedResults, Lifter, Translated, name_of};
use crate::isa::Meaning;
use crate::isa::opcode::{Pseudo, TargetOpcode, WaterfallStep, generic_operation};
use crate::isa::operation::ControlOperation;
use crate::languages::mir::{MachineBlock, MirInstruction, MirOperand, RegisterOperand};
use crate::semantics::mir::outputs::{Watcher, is_exit};
use crate::semantics::mir::{OutputName, fallthrough, unknown_form, unknown_opcode};

/// Where a block goes on.
#[derive(Default)]
struct Branches {
    /// With the block for the lanes in which it holds.
    conditional: Option<(LiftedValue, u32)>,
    otherwise: Option<u32>,
}

impl<'t> Lifter<'_, 't> {
    pub(super) fn lift_blocks(&mut self, outputs: &[OutputName]) -> Translated<Vec<ExitBlock>> {
        let (function, mut exits) = (self.function, Vec::new());
        let first = function.blocks.first().map_or(0, |block| block.number);
        self.ir.line(format_args!("br label %bb.{first}"));
        for (index, block) in function.blocks.iter().enumerate() {
            let start = (self.physical.clone(), self.observed.clone());
            self.ir.text += &format!("bb.{}:\n", block.number);
            let mut branches =
                Branches { otherwise: fallthrough(function, index), conditional: None };
            for instruction in &block.instructions {
                if is_exit(instruction) {
                    match Pseudo::named(instruction.opcode) {
                        Some(Pseudo::TailCall) => self.call(instruction)?,
                        Some(Pseudo::ChainCall) => return Err(unknown_opcode(instruction)),
                        _ => self.watch(instruction, Watcher::Exit)?,
                    }
                    branches.otherwise = None;
                    break;
                } else if let Some(step) = waterfall_step(function, instruction) {
                    if step == WaterfallStep::Narrow {
                        branches.conditional = Some((self.has_to_wait(instruction)?, block.number));
                    }
                    continue;
                } else if is_phi(instruction) && self.is_dead_in_waterfall(instruction, block) {
                    continue;
                }
                match instruction.targets().next().filter(|_| !is_phi(instruction)) {
                    Some(target) => self.branch(instruction, target, &mut branches)?,
                    None => self.instruction(instruction)?,
                }
            }
            let label = |next: Option<u32>| {
                next.map_or(format!("exit.{}", block.number), |it| format!("bb.{it}"))
            };
            if branches.otherwise.is_none() {
                exits.push(ExitBlock {
                    number: block.number,
                    values: self.current_outputs(outputs),
                });
            }
            self.ir.line(match &branches.conditional {
                Some((condition, target)) => {
                    format!(
                        "br {condition}, label %bb.{target}, label %{}",
                        label(branches.otherwise)
                    )
                }
                None => format!("br label %{}", label(branches.otherwise)),
            });
            // Only the first block is sure to have run before the others.
            if index > 0 {
                self.physical.leave_block(start.0, branches.otherwise.is_some());
                self.observed = start.1;
            }
        }
        Ok(exits)
    }

    /// Whether the lane is not in the mask to which EXEC is narrowed.
    fn has_to_wait(&mut self, narrow: &MirInstruction) -> Translated<LiftedValue> {
        let mask = self.read(narrow.sources().next().ok_or_else(|| unknown_form(narrow))?)?;
        let is_chosen = match mask.ty.bits() {
            1 => mask,
            _ => self.ir.call("amdgcn.inverse.ballot", LiftedType::int(1), &[&mask]),
        };
        Ok(self.ir.is_zero(&is_chosen))
    }

    /// The header of such a loop may have a phi of EXEC that nothing reads.
    fn is_dead_in_waterfall(&self, phi: &MirInstruction, block: &MachineBlock) -> bool {
        let is_result = |it: &&RegisterOperand| phi.results.iter().any(|own| own.name == it.name);
        let step = block.instructions.last().and_then(|it| waterfall_step(self.function, it));
        step == Some(WaterfallStep::Narrow)
            && self.function.registers().filter(is_result).count() == 1
    }

    fn branch(
        &mut self,
        mir: &MirInstruction,
        target: u32,
        branches: &mut Branches,
    ) -> Translated<()> {
        let source = mir.sources().next().map(|it| self.read(it)).transpose()?;
        let is_jump = TargetOpcode::named(mir.opcode, self.subtarget.chip)
            .is_some_and(|it| matches!(it.row.meaning, Meaning::Control(ControlOperation::Branch)));
        let name = generic_operation(mir.opcode);
        let condition = match (name.as_deref(), Pseudo::named(mir.opcode), source) {
            (name, ..) if is_jump || name == Some("br") => {
                branches.otherwise = Some(target);
                return Ok(());
            }
            (Some("brcond"), _, Some(condition)) => self.truth(&condition),
            // These three jump with the lanes that have nothing to do in what follows.
            (_, Some(Pseudo::If | Pseudo::Else | Pseudo::Loop), Some(bit)) => {
                let is_idle = self.ir.is_zero(&bit);
                if let Some(result) = mir.results.first() {
                    let mask = self.ir.resize("zext", &is_idle, self.type_of(result)?);
                    self.write(result, &mask)?;
                }
                is_idle
            }
            _ => return Err(unknown_opcode(mir)),
        };
        match branches.conditional.replace((condition, target)) {
            Some(_) => Err(unknown_form(mir)),
            None => Ok(()),
        }
    }

    pub(super) fn phi(&mut self, mir: &MirInstruction) -> Translated<()> {
        let [result] = &mir.results[..] else { return Err(unknown_form(mir)) };
        let (ty, mut incoming) = (self.type_of(result)?, Vec::new());
        for (source, block) in mir.operands.iter().tuples() {
            let (MirOperand::Register(source), MirOperand::Block(block)) = (source, block) else {
                return Err(unknown_form(mir));
            };
            if self.type_of(source)? != ty || source.part.is_some() {
                return Err(unknown_form(mir));
            }
            let is_defined = !source.is_undef && self.defined.contains(source.name);
            let value = if is_defined { name_of(source) } else { "undef".to_owned() };
            incoming.push(format!("[ {value}, %bb.{block} ]"));
        }
        self.ir.line(format_args!("{} = phi {ty} {}", name_of(result), incoming.join(", ")));
        self.note_definition(result, LiftedValue { ty, text: name_of(result) });
        Ok(())
    }

    /// A wider register has to hold a truth value as zero or one, since all its bits are compared.
    pub(super) fn truth(&mut self, value: &LiftedValue) -> LiftedValue {
        let to = LiftedType { lanes: value.ty.lanes, ..LiftedType::int(1) };
        match value.ty.width() {
            1 => value.clone(),
            _ if self.ir.makes_poison() => {
                let truth = self.ir.convert("trunc nuw", value, to);
                self.ir.settled(truth)
            }
            _ => self.ir.compare("icmp ne", value, &value.ty.constant(0)),
        }
    }

    pub(super) fn structured_control_flow(
        &mut self,
        name: &str,
        it: &GenericInstruction,
    ) -> LiftedResults {
        Ok(Some(match name.strip_prefix("amdgcn.") {
            Some("if" | "else") => {
                let is_idle = self.ir.is_zero(&it.take::<1>()?[0]);
                vec![self.ir.is_zero(&is_idle), self.ir.resize("zext", &is_idle, it.result(1)?)]
            }
            Some("if.break") => {
                let [leaves, have_left] = it.take()?;
                let leaves = self.ir.resize("zext", leaves, have_left.ty);
                vec![self.ir.binary("or", &leaves, have_left)]
            }
            Some("loop") => {
                let stays = self.ir.is_zero(&it.take::<1>()?[0]);
                vec![self.ir.is_zero(&stays)]
            }
            Some("end.cf") => Vec::new(),
            _ => return Ok(None),
        }))
    }
}

fn is_phi(instruction: &MirInstruction) -> bool {
    Pseudo::named(instruction.opcode) == Some(Pseudo::Phi)
        || generic_operation(instruction.opcode).is_some_and(|name| name == "phi")
}
