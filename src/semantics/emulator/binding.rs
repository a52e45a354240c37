//! Puts effects into a decoded program: at llc's marks for inline assembly, and in place of the
//! functions that lie outside it.

use itertools::Itertools;

use super::Gpr;
use super::decode::footprint::{Author, Footprint, undeclared_register, vector_count};
use super::decode::instruction::Decoded;
use super::program::{MachineProgram, SNIPPET_PREFIX};
use super::rules::is_callee_saved;
use super::state::machine::InputOperand;
use super::state::registers::{PhysReg, VGPRS};
use super::state::uses::{Use, UseKind};
use super::units::control::{Control, JumpTarget};
use super::units::effect::{EffectBinding, EffectInstruction};
use super::units::wait::Wait;
use crate::isa::Mnemonic;
use crate::semantics::Unmodelled;
use crate::semantics::effects::EffectUsage;

const RETURN_ADDRESS: PhysReg = PhysReg::Scalar(30);

#[derive(Clone, Default)]
pub(crate) struct EffectBindings {
    /// By the index of a mark, what it may stand for: calls in the IR, by their numbers.
    pub snippets: Vec<(usize, Vec<(u32, EffectBinding)>)>,
    pub callees: Vec<BoundCallee>,
    /// Those of the IR's inline assembly, if the listing does not show where that is.
    pub unmarked: Vec<Mnemonic>,
}

#[derive(Clone)]
pub(crate) struct BoundCallee {
    pub name: String,
    pub address: u64,
    pub binding: EffectBinding,
    /// It takes the wave over, with another EXEC, and does not return.
    pub is_chained: bool,
}

impl MachineProgram {
    /// The index of each mark, with the text that llc has printed there.
    pub fn snippets(&self) -> impl Iterator<Item = (usize, &str)> {
        let marks = self.instructions.iter().enumerate();
        let marks = marks.filter(|(_, it)| matches!(it, Decoded::Effect(it) if !it.is_call()));
        marks
            .filter_map(|(index, _)| Some((index, self.texts[index].strip_prefix(SNIPPET_PREFIX)?)))
    }

    /// Some mark may stand for several snippets, so a run has to be told the IR's turns.
    pub fn needs_turns(&self) -> bool {
        self.has_ambiguous_marks
    }

    /// Whether it takes the address of a function.
    pub fn mentions(&self, address: u64) -> bool {
        self.external_at(address).is_some() || self.instruction_at(address).is_some()
    }

    /// Whether it is the pointer to the stack or to a function's frame, or part of the descriptor
    /// of scratch memory. llc lets inline assembly have these, and goes on using them.
    pub fn keeps_stack_in(&self, register: Gpr, is_called: bool) -> bool {
        match register {
            Gpr::Sgpr(32) => true,
            Gpr::Sgpr(33) => is_called,
            Gpr::Sgpr(..4) => self.scratch_resources().any(|first| first == 0),
            _ => false,
        }
    }

    /// The first SGPR of each descriptor that may be that of scratch memory.
    fn scratch_resources(&self) -> impl Iterator<Item = u16> {
        self.instructions.iter().filter(|_| !self.has_flat_stack).filter_map(|it| match it {
            Decoded::Transfer(it) if let Some(PhysReg::Scalar(first)) = it.resource() => {
                Some(first)
            }
            _ => None,
        })
    }

    pub fn text_of(&self, instruction: usize) -> &str {
        &self.texts[instruction]
    }

    pub fn bind(&mut self, bindings: &EffectBindings) {
        for (text, footprint) in self.texts.iter().zip(&mut self.footprints) {
            if !bindings.unmarked.is_empty() && bindings.unmarked.contains(&Mnemonic::of_line(text))
            {
                footprint.author = Author::User;
            }
        }
        let reserved = self.reserved_sgprs();
        for (index, candidates) in &bindings.snippets {
            let mut candidates = candidates.clone();
            for (_, binding) in &mut candidates {
                binding.clobbers.retain(|register| !reserved.contains(register));
            }
            self.bind_snippet(*index, EffectInstruction { candidates, ..EffectInstruction::IDLE });
        }
        for callee in &bindings.callees {
            let words = callee.binding.results.iter().map(|it| &it.to);
            self.name_registers(words.chain(&callee.binding.operands).flat_map(|it| it.register()));
        }
        bindings.callees.iter().for_each(|callee| self.add_callee(callee.clone()));
        self.jump_targets.sort_unstable();
    }

    /// Tells the instructions that are compared which effects the IR has.
    pub fn settle(&mut self, usage: &EffectUsage) {
        for instruction in &mut self.instructions {
            match instruction {
                Decoded::Transfer(it) => it.keeps_null_stores = usage.has_null_stores,
                Decoded::Effect(it) => it.has_all_lanes = usage.has_all_lanes,
                Decoded::Compared(it) => {
                    let is_settled = it.settle(usage);
                    if !is_settled {
                        let what = "images whose dimensions only their descriptors tell apart";
                        *instruction = Decoded::Unmodelled(Unmodelled::new(what));
                    }
                }
                _ => {}
            }
        }
    }

    /// llc only warns of a clobber of these, and goes on using them: the pointers to the stack, the
    /// frame and its base, and the descriptor of scratch memory, wherever that is.
    fn reserved_sgprs(&self) -> Vec<Gpr> {
        let resources = self.scratch_resources().chain((!self.has_flat_stack).then_some(0));
        let words = resources.unique().flat_map(|first| first..first + 4);
        words.chain(32..35).map(Gpr::Sgpr).collect()
    }

    fn name_registers(&mut self, registers: impl Iterator<Item = Gpr>) {
        let uses = registers.map(|it| Use::new(it.into(), 1, UseKind::Read)).collect();
        let named = vector_count(&[Footprint { uses, ..Footprint::default() }]);
        self.vector_count = self.vector_count.max(named);
    }

    /// The rules hold llc to the registers that all candidates use.
    fn bind_snippet(&mut self, index: usize, mut instruction: EffectInstruction) {
        let footprint = &mut self.footprints[index];
        instruction.possible_uses = instruction.uses().flatten().collect();
        footprint.uses.clone_from(&instruction.possible_uses);
        self.vector_count = self.vector_count.max(vector_count(std::slice::from_ref(footprint)));
        instruction.uses().for_each(|own| footprint.uses.retain(|it| own.contains(it)));
        // A kernel without a VGPR has its AGPRs in what the hardware adds by rounding up.
        let mut declared = footprint.uses.clone();
        declared.retain(|it| !matches!(it.place, PhysReg::Vector(VGPRS..)));
        footprint.undeclared =
            self.descriptor.as_ref().and_then(|it| undeclared_register(&declared, it, self.chip));
        self.has_ambiguous_marks |= instruction.is_ambiguous();
        self.instructions[index] = Decoded::Effect(instruction);
    }

    /// As a compiled function does, it first waits for all that its caller has left outstanding.
    fn add_callee(&mut self, callee: BoundCallee) {
        let BoundCallee { name, address, mut binding, is_chained } = callee;
        binding.clobbers.retain(|&register| match register {
            Gpr::Vgpr(index) => index < self.vector_count && !is_callee_saved(index, self.chip),
            Gpr::Sgpr(index) => index >= 4 || self.has_flat_stack,
        });
        let stack_unit = if self.has_flat_stack { 1 } else { self.wave_size };
        let back = JumpTarget::Address(InputOperand::Field(RETURN_ADDRESS.low(64)));
        let body = [
            Decoded::Control(Control::Wait(Wait::IDLE)),
            Decoded::Effect(EffectInstruction {
                candidates: vec![(0, binding)],
                stack_unit,
                ignores_exec: is_chained,
                ..EffectInstruction::IDLE
            }),
            Decoded::Control(match is_chained {
                true => Control::End,
                false => Control::Link { saved: None, to: Some(back) },
            }),
            Decoded::End,
        ];
        self.jump_targets.retain(|&(known, _)| known != address);
        self.jump_targets.push((address, self.instructions.len()));
        self.address_taken.push(self.instructions.len());
        let text = Box::from(format!("call {name}"));
        self.texts = self.texts.iter().cloned().chain(vec![text; body.len()]).collect();
        for instruction in body {
            self.instructions.push(instruction);
            self.footprints.push(Footprint { author: Author::Nobody, ..Footprint::default() });
            self.addresses.push(address);
            self.offsets.push(self.offsets[self.entry]);
        }
    }
}
