//! Reduces assembly and MIR to what matters for forms: each instruction's role, inputs and outputs.

use crate::isa::alu::ValueType;
use crate::isa::operation::{AluOperation, ControlOperation, OperandLayout};
use crate::isa::{Class, Fusion, Opcode, Row};
use crate::languages::assembly::operand::{AsmOperand, AsmValue, Bank, Half, Register};
use crate::languages::assembly::{AsmInstruction, Statement};
use crate::languages::{assembly, mir};
use crate::model::{FAST_MATH_FLAGS, Form};

/// The bits of a floating-point type; `None` where the text does not say.
pub(super) type Width = Option<u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FormRole {
    MultiplyAdd(Form),
    Multiply(Width),
    Add(Width),
    Convert {
        from: Width,
        to: Width,
    },
    /// Moves, packs or negates its inputs, so a product stays a product.
    Carry,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ValueHolder<'t> {
    Half(Bank, u16, Half),
    Named(&'t str),
}

pub(super) struct DataflowNode<'t> {
    pub role: FormRole,
    pub writes: Vec<ValueHolder<'t>>,
    pub reads: Vec<ValueHolder<'t>>,
    pub flags: Vec<String>,
    /// Its mnemonic or opcode.
    pub name: String,
    pub text: &'t str,
}

pub(super) enum FlowStep<'t> {
    Label(&'t str),
    Branch(&'t str),
    /// Control does not go on to the next step.
    Stop,
    /// Operations that all read before any of them writes.
    Issue(Vec<DataflowNode<'t>>),
}

pub(super) fn of_assembly(body: &str) -> Vec<FlowStep<'_>> {
    let mut steps = Vec::new();
    for statement in assembly::statements(body) {
        match statement {
            Statement::Label(label) => steps.push(FlowStep::Label(label)),
            Statement::Directive => {}
            Statement::Issue(instructions) => {
                steps.push(FlowStep::Issue(instructions.iter().map(operation_of).collect()));
                steps.extend(instructions.iter().flat_map(control_flow));
            }
        }
    }
    steps
}

fn control_flow<'t>(instruction: &AsmInstruction<'t>) -> Vec<FlowStep<'t>> {
    use ControlOperation::{Branch, BranchIf, End, SetPc};
    match (instruction.mnemonic.control(), instruction.operands.first().map(|it| it.value)) {
        (Some(Branch), Some(AsmValue::Name(label))) => {
            vec![FlowStep::Branch(label), FlowStep::Stop]
        }
        (Some(BranchIf { .. }), Some(AsmValue::Name(label))) => vec![FlowStep::Branch(label)],
        (Some(End | SetPc), _) => vec![FlowStep::Stop],
        _ => Vec::new(),
    }
}

fn operation_of<'t>(instruction: &AsmInstruction<'t>) -> DataflowNode<'t> {
    let alu = instruction.mnemonic.any_row().and_then(Row::alu);
    let (results, sources) = instruction.results_and_sources();
    let written_half = alu.and_then(|it| match (it.layout, it.formula.output.bits()) {
        (OperandLayout::Mix(0), 16) => Some(Half::Low),
        (OperandLayout::Mix(_), 16) => Some(Half::High),
        _ => None,
    });
    let written =
        |register: Register| Register { half: register.half.or(written_half), ..register };
    let class = instruction.mnemonic.class();
    DataflowNode {
        role: refine(role_of(class, alu), class, sources),
        writes: results
            .iter()
            .filter_map(AsmOperand::register)
            .map(written)
            .flat_map(halves)
            .collect(),
        reads: sources.iter().filter_map(AsmOperand::register).flat_map(halves).collect(),
        flags: Vec::new(),
        name: instruction.mnemonic.as_written(),
        text: instruction.text,
    }
}

fn halves(register: Register) -> impl Iterator<Item = ValueHolder<'static>> {
    let chosen = [Half::Low, Half::High]
        .into_iter()
        .filter(move |half| register.half.is_none_or(|only| only == *half));
    chosen.flat_map(move |half| {
        (register.first..register.first + register.count)
            .map(move |index| ValueHolder::Half(register.bank, index, half))
    })
}

/// Most code has no float arithmetic, which is quicker seen than parsed.
pub(super) fn may_multiply_or_add(assembly: &str) -> bool {
    assembly::mnemonics(assembly).any(|mnemonic| {
        matches!(mnemonic.class(), Class::FloatAdd | Class::FloatMultiply | Class::MultiplyAdd(_))
    })
}

/// A generic opcode has a class, but no operation with types and a layout.
fn role_of(class: Class, operation: Option<&AluOperation>) -> FormRole {
    let to = operation.map(|it| it.formula.output.bits());
    let from = operation.map(|it| it.formula.inputs[0]).map(ValueType::bits);
    match class {
        Class::MultiplyAdd(fusion) => {
            FormRole::MultiplyAdd(form_of(fusion, operation.map(|it| it.layout)))
        }
        Class::FloatMultiply => FormRole::Multiply(to),
        Class::FloatAdd => FormRole::Add(to),
        Class::FloatResize => FormRole::Convert { from, to },
        Class::Move | Class::Select | Class::Pack | Class::Bitwise => FormRole::Carry,
        _ => FormRole::Other,
    }
}

fn form_of(fusion: Fusion, layout: Option<OperandLayout>) -> Form {
    use OperandLayout::{Accumulating, Mix, Packed, PackedAccumulating};
    match (fusion, layout) {
        (Fusion::Fused, Some(Mix(_))) => Form::FmaMix,
        (Fusion::Fused, Some(Packed | PackedAccumulating)) => Form::PkFma,
        (Fusion::Fused, Some(Accumulating)) => Form::Fmac,
        (Fusion::Fused, _) => Form::Fma,
        (Fusion::Unfused, Some(Mix(_))) => Form::MadMix,
        (Fusion::Unfused, Some(Accumulating)) => Form::Mac,
        (Fusion::Unfused, _) => Form::Mad,
    }
}

/// llc borrows some instructions for simpler jobs, which their constant operands give away.
fn refine(role: FormRole, class: Class, sources: &[AsmOperand]) -> FormRole {
    let is_one = |operand: &AsmOperand| matches!(operand.value, AsmValue::Float(1.0 | -1.0));
    let is_zero =
        |operand: &AsmOperand| matches!(operand.value, AsmValue::Integer(0 | 0x8000_0000));
    match (role, sources) {
        (FormRole::MultiplyAdd(Form::FmaMix | Form::MadMix), [a, b, c]) => {
            match (is_one(a) || is_one(b), is_zero(c)) {
                (true, true) => FormRole::Convert { from: None, to: None },
                (true, false) => FormRole::Add(None),
                (false, true) => FormRole::Multiply(None),
                (false, false) => role,
            }
        }
        // These two canonicalize a value.
        (FormRole::Multiply(_), [a, b]) if is_one(a) || is_one(b) => FormRole::Carry,
        (FormRole::Other, [a, b]) if class == Class::FloatMaximum && a.value == b.value => {
            FormRole::Carry
        }
        _ => role,
    }
}

/// MIR is read in block order, which follows virtual registers exactly.
pub(super) fn of_mir(body: &str) -> Vec<FlowStep<'_>> {
    let operations =
        body.lines().filter_map(mir::MirInstruction::parse).map(|instruction| DataflowNode {
            role: role_of_opcode(instruction.opcode),
            writes: instruction.results.iter().flat_map(|it| mir_locations(it.name)).collect(),
            reads: instruction.sources().flat_map(|it| mir_locations(it.name)).collect(),
            flags: FAST_MATH_FLAGS
                .into_iter()
                .filter(|flag| instruction.flags.contains(flag))
                .map(Into::into)
                .collect(),
            name: instruction.opcode.to_owned(),
            text: instruction.text,
        });
    operations.map(|operation| FlowStep::Issue(vec![operation])).collect()
}

/// `$vgpr0_vgpr1` is two registers.
fn mir_locations(name: &str) -> Vec<ValueHolder<'_>> {
    match name.strip_prefix('$') {
        Some(physical) => physical
            .split('_')
            .filter(|part| !part.ends_with("16") || part.contains("gpr"))
            .map(ValueHolder::Named)
            .collect(),
        None => vec![ValueHolder::Named(name)],
    }
}

fn role_of_opcode(opcode: &str) -> FormRole {
    match Opcode::named(opcode) {
        Opcode::Generic(class) => role_of(class, None),
        Opcode::Target(row) => role_of(row.class(), row.alu()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_tells_the_form() {
        for (opcode, form) in [
            ("v_fmaak_f32", Form::Fma),
            ("v_fmac_dx9_zero_f32", Form::Fmac),
            ("v_pk_fmac_f16", Form::PkFma),
            ("v_fma_mixhi_bf16", Form::FmaMix),
            ("v_mad_legacy_f16", Form::Mad),
            ("V_FMA_MIX_F16_t16", Form::FmaMix),
            ("V_MAC_F32_e32", Form::Mac),
            ("G_FMAD", Form::Mad),
        ] {
            assert_eq!(role_of_opcode(opcode), FormRole::MultiplyAdd(form), "{opcode}");
        }
        assert!(may_multiply_or_add("v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v1, v0, v2"));
        assert!(!may_multiply_or_add("v_mad_u32_u24 v0, v0, v1, v2\nv_max_f32 v0, v0, v1"));
    }

    #[test]
    fn constant_operands_give_a_borrowed_instruction_away() {
        for (line, role) in [
            ("v_fma_mix_f32 v0, v0, v1, v2", FormRole::MultiplyAdd(Form::FmaMix)),
            ("v_fma_mix_f32 v0, v0, 1.0, v2", FormRole::Add(None)),
            ("v_mad_mixlo_f16 v0, v0, v1, 0", FormRole::Multiply(None)),
            ("v_mul_f32_e32 v0, 1.0, v0", FormRole::Carry),
            ("v_mul_f32_e32 v0, 2.0, v0", FormRole::Multiply(Some(32))),
        ] {
            let [FlowStep::Issue(operations)] = &of_assembly(line)[..] else { panic!("{line}") };
            assert_eq!(operations[0].role, role, "{line}");
        }
    }
}
