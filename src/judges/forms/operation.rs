//! Reduces assembly and MIR to what matters for forms: each instruction's role, inputs and outputs.

use crate::languages::assembly::operand::{Bank, Half, Operand, Register, Value};
use crate::languages::assembly::{Instruction, Statement};
use crate::languages::{assembly, mir};
use crate::model::{FAST_MATH_FLAGS, Form};
use crate::support::text::static_regex;

/// The bits of a floating-point type; `None` where the text does not say.
pub(super) type Width = Option<u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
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
pub(super) enum Location<'t> {
    Half(Bank, u16, Half),
    Named(&'t str),
}

pub(super) struct Operation<'t> {
    pub role: Role,
    pub writes: Vec<Location<'t>>,
    pub reads: Vec<Location<'t>>,
    pub flags: Vec<String>,
    pub text: &'t str,
}

pub(super) enum Step<'t> {
    Label(&'t str),
    Branch(&'t str),
    /// Control does not go on to the next step.
    Stop,
    /// Operations that all read before any of them writes.
    Issue(Vec<Operation<'t>>),
}

pub(super) fn of_assembly(body: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for statement in assembly::statements(body) {
        match statement {
            Statement::Label(label) => steps.push(Step::Label(label)),
            Statement::Directive => {}
            Statement::Issue(instructions) => {
                steps.push(Step::Issue(instructions.iter().map(operation_of).collect()));
                steps.extend(instructions.iter().flat_map(control_flow));
            }
        }
    }
    steps
}

fn control_flow<'t>(instruction: &Instruction<'t>) -> Vec<Step<'t>> {
    match (instruction.mnemonic.as_str(), instruction.operands.first().map(|operand| operand.value))
    {
        ("s_branch", Some(Value::Name(label))) => vec![Step::Branch(label), Step::Stop],
        (mnemonic, Some(Value::Name(label))) if mnemonic.starts_with("s_cbranch") => {
            vec![Step::Branch(label)]
        }
        ("s_endpgm" | "s_setpc_b64" | "s_set_pc_i64", _) => vec![Step::Stop],
        _ => Vec::new(),
    }
}

fn operation_of<'t>(instruction: &Instruction<'t>) -> Operation<'t> {
    let mnemonic = instruction.mnemonic.as_str();
    let only_reads =
        static_regex!(r"store|^ds_write|^s_cmp|^s_bitcmp|^v_cmpx|^s_set|^exp").is_match(mnemonic);
    let (destination, sources) =
        instruction.operands.split_at(usize::from(!only_reads).min(instruction.operands.len()));
    let written_half = match mnemonic {
        _ if mnemonic.contains("_mixlo_") => Some(Half::Low),
        _ if mnemonic.contains("_mixhi_") => Some(Half::High),
        _ => None,
    };
    let destination = destination.iter().filter_map(Operand::register);
    Operation {
        role: refine(role_of(mnemonic), mnemonic, sources),
        writes: destination
            .flat_map(|register| {
                halves(Register { half: register.half.or(written_half), ..register })
            })
            .collect(),
        reads: sources.iter().filter_map(Operand::register).flat_map(halves).collect(),
        flags: Vec::new(),
        text: instruction.text,
    }
}

fn halves(register: Register) -> impl Iterator<Item = Location<'static>> {
    let chosen = [Half::Low, Half::High]
        .into_iter()
        .filter(move |half| register.half.is_none_or(|only| only == *half));
    chosen.flat_map(move |half| {
        (register.first..register.first + register.count)
            .map(move |index| Location::Half(register.bank, index, half))
    })
}

/// Most code has no float arithmetic, which is quicker seen than parsed.
pub(super) fn may_multiply_or_add(assembly: &str) -> bool {
    static_regex!(r"(?-u)_(fma|ma[cd]|mul|add|sub)\w*f(16|32|64)").is_match(assembly)
}

fn role_of(mnemonic: &str) -> Role {
    let width = |bits: &str| bits.parse().ok();
    if let Some(parts) =
        static_regex!(r"^[vs]_cvt_(?:pk_)?b?f(16|32|64)_b?f(16|32|64)").captures(mnemonic)
    {
        return Role::Convert { from: width(&parts[2]), to: width(&parts[1]) };
    }
    let arithmetic = static_regex!(
        r"^[vs]_(pk_)?([a-z]+)(?:_legacy|_dx9_zero)?(_mix|_mixlo|_mixhi)?_b?f(16|32|64)"
    );
    let Some(parts) = arithmetic.captures(mnemonic) else {
        let carries = static_regex!(
            r"(?x) ^[vs]_( mov | movk | pk_mov | readfirstlane | accvgpr | cndmask | cselect
              | xor | and | or | and_or | lshl_or | lsh[lr](rev)?
              | pack | perm | alignbit | bfi | bfe )_"
        );
        return if carries.is_match(mnemonic) { Role::Carry } else { Role::Other };
    };
    match (&parts[2], parts.get(1).is_some(), parts.get(3).is_some()) {
        ("fma", _, true) => Role::MultiplyAdd(Form::FmaMix),
        ("mad", _, true) => Role::MultiplyAdd(Form::MadMix),
        ("fma" | "fmac", true, _) => Role::MultiplyAdd(Form::PkFma),
        ("fma" | "fmaak" | "fmamk", ..) => Role::MultiplyAdd(Form::Fma),
        ("fmac", ..) => Role::MultiplyAdd(Form::Fmac),
        ("mad" | "madak" | "madmk", ..) => Role::MultiplyAdd(Form::Mad),
        ("mac", ..) => Role::MultiplyAdd(Form::Mac),
        ("mul", ..) => Role::Multiply(width(&parts[4])),
        ("add" | "sub" | "subrev", ..) => Role::Add(width(&parts[4])),
        _ => Role::Other,
    }
}

/// llc borrows some instructions for simpler jobs, which their constant operands give away.
fn refine(role: Role, mnemonic: &str, sources: &[Operand]) -> Role {
    let is_one = |operand: &Operand| matches!(operand.value, Value::Float(1.0 | -1.0));
    let is_zero = |operand: &Operand| matches!(operand.value, Value::Integer(0 | 0x8000_0000));
    match (role, sources) {
        (Role::MultiplyAdd(Form::FmaMix | Form::MadMix), [a, b, c]) => {
            match (is_one(a) || is_one(b), is_zero(c)) {
                (true, true) => Role::Convert { from: None, to: None },
                (true, false) => Role::Add(None),
                (false, true) => Role::Multiply(None),
                (false, false) => role,
            }
        }
        // These two canonicalize a value.
        (Role::Multiply(_), [a, b]) if is_one(a) || is_one(b) => Role::Carry,
        (Role::Other, [a, b]) if mnemonic.contains("_max_") && a.value == b.value => Role::Carry,
        _ => role,
    }
}

/// MIR is read in block order, which follows virtual registers exactly.
pub(super) fn of_mir(body: &str) -> Vec<Step<'_>> {
    let operations =
        body.lines().filter_map(mir::Instruction::parse).map(|instruction| Operation {
            role: role_of_opcode(instruction.opcode),
            writes: instruction.results.iter().flat_map(|name| mir_locations(name)).collect(),
            reads: instruction.sources.iter().flat_map(|name| mir_locations(name)).collect(),
            flags: FAST_MATH_FLAGS
                .into_iter()
                .filter(|flag| instruction.flags.contains(flag))
                .map(Into::into)
                .collect(),
            text: instruction.text,
        });
    operations.map(|operation| Step::Issue(vec![operation])).collect()
}

/// `$vgpr0_vgpr1` is two registers.
fn mir_locations(name: &str) -> Vec<Location<'_>> {
    match name.strip_prefix('$') {
        Some(physical) => physical
            .split('_')
            .filter(|part| !part.ends_with("16") || part.contains("gpr"))
            .map(Location::Named)
            .collect(),
        None => vec![Location::Named(name)],
    }
}

fn role_of_opcode(opcode: &str) -> Role {
    match opcode {
        "G_FMA" | "G_STRICT_FMA" => Role::MultiplyAdd(Form::Fma),
        "G_FMAD" => Role::MultiplyAdd(Form::Mad),
        "G_FMUL" | "G_STRICT_FMUL" => Role::Multiply(None),
        "G_FADD" | "G_FSUB" | "G_STRICT_FADD" | "G_STRICT_FSUB" => Role::Add(None),
        "COPY"
        | "REG_SEQUENCE"
        | "G_FNEG"
        | "G_FABS"
        | "G_FPEXT"
        | "G_FPTRUNC"
        | "G_FCANONICALIZE"
        | "G_BITCAST"
        | "G_TRUNC"
        | "G_ANYEXT"
        | "G_ZEXT"
        | "G_LSHR"
        | "G_SHL"
        | "G_OR"
        | "G_AND"
        | "G_BUILD_VECTOR"
        | "G_BUILD_VECTOR_TRUNC"
        | "G_CONCAT_VECTORS"
        | "G_MERGE_VALUES"
        | "G_UNMERGE_VALUES" => Role::Carry,
        selected => role_of(&selected.to_ascii_lowercase()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_look_misses_no_multiply_and_no_add() {
        let stems = "fma fmac fmaak fmamk mad madak madmk mac mul add sub subrev".split(' ');
        let infixes = ["", "_legacy", "_dx9_zero", "_mix", "_mixlo", "_mixhi"];
        for (unit, stem, infix, ty) in
            itertools::iproduct!(["v", "v_pk", "s"], stems, infixes, ["f16", "bf16", "f32", "f64"])
        {
            let mnemonic = format!("{unit}_{stem}{infix}_{ty}");
            assert_ne!(role_of(&mnemonic), Role::Other, "{mnemonic}");
            assert!(may_multiply_or_add(&mnemonic), "{mnemonic}");
        }
        assert!(!may_multiply_or_add("v_mad_u32_u24 v0, v0, v1, v2\nv_max_f32 v0, v0, v1"));
    }

    #[test]
    fn constant_operands_give_a_borrowed_instruction_away() {
        for (line, role) in [
            ("v_fma_mix_f32 v0, v0, v1, v2", Role::MultiplyAdd(Form::FmaMix)),
            ("v_fma_mix_f32 v0, v0, 1.0, v2", Role::Add(None)),
            ("v_mad_mixlo_f16 v0, v0, v1, 0", Role::Multiply(None)),
            ("v_mul_f32_e32 v0, 1.0, v0", Role::Carry),
            ("v_mul_f32_e32 v0, 2.0, v0", Role::Multiply(Some(32))),
        ] {
            let [Step::Issue(operations)] = &of_assembly(line)[..] else { panic!("{line}") };
            assert_eq!(operations[0].role, role, "{line}");
        }
    }
}
