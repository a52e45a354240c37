//! Calls, and the addresses of symbols.
//!
//! A function that came from IR really makes its calls, each of which is an effect. In MIR that a
//! person has written, a call only keeps its operands alive and changes what a callee may change.

use itertools::Itertools;

use super::code::{AsmTerm, Location};
use super::{Lowerer, RETURN_ADDRESS, Translated};
use crate::isa::Meaning;
use crate::isa::opcode::{Pseudo, PseudoStep};
use crate::isa::operation::ControlOperation;
use crate::languages::assembly::quoted;
use crate::languages::mir::{
    MachineFunction, MirInstruction, MirOperand, MirRelocation, MirSymbol, RegisterFile,
    RegisterOperand, RegisterSpan,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{Gpr, is_callee_saved};
use crate::semantics::mir::symbols::{LITERAL_DISTANCES, address_words};
use crate::semantics::mir::{
    STACK_POINTER_REGISTER, has_open_calls, meaning_of, moves_stack_pointer, unknown_form, words_of,
};

/// As the assembler spells it.
pub(super) fn relocated(symbol: MirSymbol) -> AsmTerm {
    let specifier = match (symbol.relocation, symbol.word) {
        (MirRelocation::Absolute, None) => "abs64",
        (MirRelocation::Absolute, Some(_)) => "abs32",
        (MirRelocation::Relative, None) => "rel64",
        (MirRelocation::Relative, Some(_)) => "rel32",
        (MirRelocation::ToTable, None) => "gotpcrel",
        (MirRelocation::ToTable, Some(_)) => "gotpcrel32",
    };
    let half = symbol.word.map_or("", |word| if word == 0 { "@lo" } else { "@hi" });
    AsmTerm::Word(format!("{}@{specifier}{half}{:+}", quoted(symbol.name()), symbol.offset))
}

pub(super) fn reads_pc(function: &MachineFunction) -> bool {
    let mut meanings = function.instructions().filter_map(meaning_of);
    meanings.any(|it| matches!(it, Meaning::Control(ControlOperation::GetPc)))
}

impl<'t> Lowerer<'_, 't> {
    /// A distance from the program counter means something only beside that counter's value.
    pub(super) fn symbol(&self, symbol: MirSymbol) -> Translated<AsmTerm> {
        match symbol.relocation == MirRelocation::Absolute || self.reads_pc {
            true => Ok(relocated(symbol)),
            false => Err(Unmodelled::new("a distance from a program counter that nothing reads")),
        }
    }

    pub(super) fn symbol_address(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let words = address_words(mir).ok_or_else(|| unknown_form(mir))?;
        let result = self.result(mir, 0)?;
        self.keeping_scc(|lowerer| {
            lowerer.step(PseudoStep::GetPc, [result.into()])?;
            (0..).zip(words).zip(LITERAL_DISTANCES).try_for_each(|((index, symbol), distance)| {
                let sum =
                    PseudoStep::Sum { is_scalar: true, subtracts: false, is_upper: index == 1 };
                let literal = relocated(MirSymbol { offset: symbol.offset + distance, ..symbol });
                lowerer.step(sum, [result.word(index).into(), result.word(index).into(), literal])
            })
        })
    }

    /// Until `prologepilog` has run, nothing moves the stack pointer above the function's frame.
    pub(super) fn make_room_for_callees(&mut self) -> Translated<()> {
        let options = self.options;
        if !options.makes_calls || !has_open_calls(self.function) {
            return Ok(());
        } else if moves_stack_pointer(self.function) {
            return Err(Unmodelled::new("MIR with both calls and a dynamic `alloca`"));
        }
        let saved = self.code.pinned(RegisterFile::Scalar, 32);
        self.callers_stack = Some(saved);
        self.copy(saved, Location::from(STACK_POINTER_REGISTER).into())?;
        let top = i64::from(options.frame_start) + options.frame.size();
        let unit = i64::from(options.subtarget.stack_unit());
        self.copy(STACK_POINTER_REGISTER.into(), (top * unit).into())
    }

    pub(super) fn call(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        if !self.options.makes_calls {
            return self.forget_what_a_callee_changes(mir);
        }
        let callee = self.callee(mir)?;
        self.step(PseudoStep::Call, [Location::from(RETURN_ADDRESS).into(), callee.into()])
    }

    /// The callee returns in this function's place.
    pub(super) fn tail_call(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let keeps_stack = mir.operands.get(2) == Some(&MirOperand::Immediate(0));
        let address = self.return_address.filter(|_| keeps_stack);
        let (address, callee) = (address.ok_or_else(|| unknown_form(mir))?, self.callee(mir)?);
        if let Some(saved) = self.callers_stack {
            self.copy(STACK_POINTER_REGISTER.into(), saved.into())?;
        }
        self.copy(RETURN_ADDRESS.into(), address.into())?;
        self.step(PseudoStep::Return, [callee.into()])
    }

    pub(super) fn chain_call(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        let (callee, lanes) = (self.callee(mir)?, self.mask_operand(mir, 3)?);
        self.copy(self.exec(), lanes)?;
        self.step(PseudoStep::Return, [callee.into()])
    }

    /// Its address, in registers that the call does not change.
    fn callee(&mut self, mir: &MirInstruction<'t>) -> Translated<Location> {
        let address = self.operand(mir, 0)?;
        if address.is_vector() {
            return Err(Unmodelled::new("a callee that may differ between lanes"));
        }
        let passed = mir.implicit.iter().filter_map(|it| RegisterSpan::of_physical(it.name));
        passed.for_each(|span| self.code.mention(span.into()));
        let own = self.code.register(RegisterFile::Scalar, 64);
        self.copy(own, address).map(|()| own)
    }

    /// Of the SGPRs, only those are known that all versions of the usual convention give up.
    fn forget_what_a_callee_changes(&mut self, mir: &MirInstruction<'t>) -> Translated<()> {
        if self.options.keeps_waits {
            return Err(Unmodelled::new("the waits and hazards around a call in MIR"));
        }
        let mask = mir.operands.iter().find_map(|operand| match operand {
            MirOperand::Other(mask) => mask.strip_prefix("csr_amdgpu"),
            _ => None,
        });
        let Some(mask) = mask else { return Ok(()) };
        let results = mir
            .registers()
            .filter(|it| it.is_written)
            .flat_map(RegisterOperand::physical_words)
            .collect_vec();
        let is_changed = |&word: &RegisterSpan| match words_of(word).as_deref() {
            _ if results.contains(&word) => false,
            Some(&[Gpr::Vgpr(index)]) => !is_callee_saved(index, self.options.subtarget.chip),
            Some(&[Gpr::Sgpr(4..30)]) => !mask.contains("_si_gfx"),
            _ => false,
        };
        let named = self.function.registers().flat_map(RegisterOperand::physical_words).unique();
        named.filter(is_changed).collect_vec().into_iter().try_for_each(|it| self.fill(it.into()))
    }

    /// Whether the function computes an address from the program counter by itself.
    pub(super) fn has_relative_symbols(&self) -> bool {
        let expanded = |it: &&MirInstruction| Pseudo::named(it.opcode).is_none();
        let mut symbols = self.function.instructions().filter(expanded).flat_map(|it| it.symbols());
        symbols.any(|it| it.relocation != MirRelocation::Absolute)
    }
}
