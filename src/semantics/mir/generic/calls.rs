//! Calls, and the addresses of symbols.
//!
//! A call is an effect, and the IR says in which words its callee takes its operands and leaves its
//! results. So it is lifted to a call with one `i32` for each of those words.

use itertools::Itertools;

use super::values::{LiftedType, LiftedValue, Scalar};
use super::{GenericInstruction, Lifter, PRIVATE, Translated, WORD};
use crate::isa::opcode::Pseudo;
use crate::languages::mir::{
    MirInstruction, MirOperand, MirRelocation, MirSymbol, RegisterFile, RegisterOperand,
    RegisterSpan,
};
use crate::semantics::Unmodelled;
use crate::semantics::emulator::{AnswerWord, BoundCallee, EffectWord, Gpr, STACK_POINTER};
use crate::semantics::mir::symbols::address_words;
use crate::semantics::mir::{has_open_calls, moves_stack_pointer, unknown_form};

const ADDRESS: LiftedType = LiftedType::int(64);
const GLOBAL: LiftedType = LiftedType { lanes: None, scalar: Scalar::Pointer(1) };

pub(super) fn span_of(register: Gpr) -> RegisterSpan {
    match register {
        Gpr::Vgpr(index) => RegisterSpan::new(RegisterFile::Vector, 32 * u32::from(index), 32),
        Gpr::Sgpr(index) => RegisterSpan::new(RegisterFile::Scalar, 32 * u32::from(index), 32),
    }
}

/// The one that a call names.
pub(super) fn callee_of<'c>(
    call: &MirInstruction,
    callees: &'c [BoundCallee],
) -> Translated<&'c BoundCallee> {
    let name = call.symbols().next().map(MirSymbol::name);
    let found = callees.iter().find(|it| Some(&*it.name) == name);
    found.ok_or_else(|| Unmodelled::new("a call in generic MIR whose callee no IR describes"))
}

impl Lifter<'_, '_> {
    /// The stack pointer leads to where the arguments of calls go.
    pub(super) fn allocate_outgoing_arguments(&mut self) -> Translated<()> {
        if has_open_calls(self.function) {
            if moves_stack_pointer(self.function) {
                return Err(Unmodelled::new("MIR with both calls and a dynamic `alloca`"));
            }
            let size =
                self.callees.iter().filter_map(|it| it.binding.stack_bytes).fold(4, u32::max);
            let allocation = format_args!("alloca [{size} x i8], align 256, addrspace(5)");
            self.outgoing = Some(self.ir.value(PRIVATE, allocation));
        }
        Ok(())
    }

    /// As a pointer of this type, or a word of one.
    pub(super) fn symbol(&mut self, symbol: MirSymbol, to: LiftedType) -> LiftedValue {
        let own = if to.is_pointer() && symbol.word.is_none() { to } else { GLOBAL };
        let mut pointer = own.constant(format_args!("@{}", symbol.spelling));
        if symbol.relocation == MirRelocation::ToTable {
            let number = self.symbols.table_entry(&pointer.text);
            pointer.text = format!("@got.{number}");
        }
        self.symbols.are_used = true;
        if symbol.offset != 0 {
            let moved = format_args!("getelementptr i8, {pointer}, i64 {}", symbol.offset);
            pointer = self.ir.value(own, moved);
        }
        match symbol.word {
            Some(word) => self.ir.split(&pointer, 32).swap_remove(word as usize),
            None => pointer,
        }
    }

    pub(super) fn symbol_address(&mut self, it: &GenericInstruction) -> Translated<LiftedValue> {
        let is_relative = |it: &MirSymbol| it.relocation != MirRelocation::Absolute;
        let words = address_words(it.mir).filter(|words| words.iter().all(is_relative));
        let words = words.ok_or_else(|| it.malformed())?.map(|word| self.symbol(word, WORD));
        Ok(self.ir.join(&words, it.result(0)?))
    }

    pub(super) fn call(&mut self, mir: &MirInstruction) -> Translated<()> {
        let binding = &callee_of(mir, self.callees)?.binding;
        let [MirOperand::Register(address), MirOperand::Symbol(callee), ref rest @ ..] =
            mir.operands[..]
        else {
            return Err(unknown_form(mir));
        };
        let is_tail_call = Pseudo::named(mir.opcode) == Some(Pseudo::TailCall);
        let stack = match (is_tail_call, &self.outgoing) {
            (true, _) if rest.first() == Some(&MirOperand::Immediate(0)) => {
                self.ir.cast(&WORD.constant(STACK_POINTER), PRIVATE)
            }
            (false, Some(outgoing)) => outgoing.clone(),
            _ => return Err(unknown_form(mir)),
        };
        self.demand_address(&address, callee)?;
        let operands = binding.operands.iter().map(|&it| self.passed_word(mir, it, &stack));
        let operands = operands.collect_vec();
        let slot = self.read_physical(span_of(Gpr::Vgpr(0))).ok();
        let ty = match binding.results.len() {
            0 => "void".to_owned(),
            count => format!("{{ {} }}", vec![WORD; count].iter().join(", ")),
        };
        let call = format!("call {ty} @{}({})", callee.spelling, operands.iter().join(", "));
        self.physical.forget_what_a_callee_changes();
        if binding.results.is_empty() {
            self.ir.line(call);
            return Ok(());
        }
        let all = self.ir.named(call);
        for (index, result) in binding.results.iter().enumerate() {
            let word = self.ir.member((&ty, &all), index, WORD);
            self.take_result(result, &word, slot.as_ref())?;
        }
        Ok(())
    }

    /// The symbol only says whom a call is meant for. It goes to the address in its register.
    fn demand_address(&mut self, address: &RegisterOperand, callee: MirSymbol) -> Translated<()> {
        let pointers = [self.read(address)?, self.symbol(callee, GLOBAL)];
        let [own, meant] = pointers.map(|it| self.ir.cast(&it, ADDRESS));
        let agree = self.ir.compare("icmp eq", &own, &meant);
        self.ir.line(format_args!("call void @llvm.assume({agree})"));
        Ok(())
    }

    /// A register holds garbage unless the call names it, since nothing else keeps it alive.
    fn passed_word(
        &mut self,
        call: &MirInstruction,
        word: EffectWord,
        stack: &LiftedValue,
    ) -> LiftedValue {
        let value = match word {
            EffectWord::Stack(offset) => {
                let place = self.displaced(stack, offset);
                Some(self.ir.value(WORD, format_args!("load i32, {place}, align 1")))
            }
            _ => {
                let passed = call.implicit.iter().filter(|it| !it.is_written);
                let mut passed = passed.flat_map(RegisterOperand::physical_words);
                let span = word.register().map(span_of).filter(|it| passed.contains(it));
                span.and_then(|it| self.read_physical(it).ok())
            }
        };
        let value = value.unwrap_or_else(|| self.ir.undefined(WORD));
        let value = self.ir.cast(&value, WORD);
        self.ir.value(WORD, format_args!("freeze {value}"))
    }

    /// `slot` is the address of a result that is too large for the registers.
    fn take_result(
        &mut self,
        result: &AnswerWord,
        word: &LiftedValue,
        slot: Option<&LiftedValue>,
    ) -> Translated<()> {
        let (bits, is_signed) = result.extension.unwrap_or((32, false));
        let narrow = self.ir.cast(word, LiftedType::int(bits));
        let word = self.ir.resize(if is_signed { "sext" } else { "zext" }, &narrow, WORD);
        if let (EffectWord::ResultSlot(offset), Some(slot)) = (result.to, slot) {
            let start = self.ir.cast(slot, PRIVATE);
            let place = self.displaced(&start, offset);
            self.ir.line(format_args!("store {word}, {place}, align 1"));
        }
        result.to.register().map_or(Ok(()), |it| self.write_physical(span_of(it), &word))
    }

    fn displaced(&mut self, pointer: &LiftedValue, bytes: u32) -> LiftedValue {
        self.ir.value(pointer.ty, format_args!("getelementptr i8, {pointer}, i32 {bytes}"))
    }
}

/// What a lifted function needs of its module.
#[derive(Default)]
pub(crate) struct UsedSymbols {
    /// It names some function or variable.
    pub are_used: bool,
    /// Those whose entries in the global offset table it takes the addresses of.
    table: Vec<String>,
}

impl UsedSymbols {
    fn table_entry(&mut self, symbol: &str) -> usize {
        self.table.iter().position(|it| it == symbol).unwrap_or_else(|| {
            self.table.push(symbol.to_owned());
            self.table.len() - 1
        })
    }

    /// One variable of the IR for each entry.
    pub(super) fn table(&self) -> String {
        let entry = |(number, it)| format!("@got.{number} = addrspace(4) constant {GLOBAL} {it}\n");
        self.table.iter().enumerate().map(entry).collect()
    }
}
