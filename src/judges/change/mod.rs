//! Sorts a change to a function by how much it matters.

use std::collections::HashMap;

use super::forms::forms_of;
use crate::languages::assembly::operand::{Operand, Value};
use crate::languages::assembly::{Code, Instruction, Language, Statement, split_functions};
use crate::languages::{assembly, mir};
use crate::model::{Change, ChangeKind};
use crate::support::text::{join, static_regex};

pub(crate) fn between(language: Language, before: &str, after: &str) -> Change {
    let forms = |body| forms_of(&Code::new(language, "", body)).tally().forms_only();
    let forms = [before, after].map(forms);
    let kind = if forms[0] != forms[1] {
        ChangeKind::Forms
    } else if essence(language, before) == essence(language, after) {
        ChangeKind::Cosmetic
    } else {
        ChangeKind::Instructions
    };
    Change { kind, forms: Some(forms), diff: unified_diff(before, after) }
}

/// A listing is one function's body, or all that a RUN line's llc printed.
pub(crate) fn in_each_function(before: &str, after: &str) -> Vec<Change> {
    if before == after {
        return Vec::new();
    }
    let after: HashMap<_, _> =
        functions_in(after).into_iter().map(|code| (code.name, code.body)).collect();
    let changes = functions_in(before).into_iter().filter_map(|code| {
        let body = after.get(&code.name).map_or("", String::as_str);
        (code.body != body).then(|| between(code.language, &code.body, body))
    });
    changes.collect()
}

fn functions_in(listing: &str) -> Vec<Code> {
    let functions = split_functions(listing);
    if !functions.is_empty() {
        return functions;
    }
    let language = if listing.contains(" = ") { Language::Mir } else { Language::Assembly };
    vec![Code::new(language, "", listing)]
}

fn unified_diff(before: &str, after: &str) -> String {
    let tidy = |body: &str| -> String {
        body.lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| join(line.split_whitespace(), " ") + "\n")
            .collect()
    };
    let (before, after) = (tidy(before), tidy(after));
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&before, &after);
    diff.unified_diff().context_radius(2).to_string()
}

/// The instructions without all that is cosmetic, sorted.
fn essence(language: Language, body: &str) -> Vec<String> {
    let mut essence: Vec<_> = match language {
        Language::Assembly => {
            let issued = assembly::statements(body).flat_map(|statement| match statement {
                Statement::Issue(instructions) => instructions,
                Statement::Label(_) => Vec::new(),
            });
            issued.filter_map(|instruction| assembly_essence(&instruction)).collect()
        }
        Language::Mir => body
            .lines()
            .filter_map(mir::Instruction::parse)
            .filter_map(|instruction| mir_essence(&instruction))
            .collect(),
    };
    essence.sort_unstable();
    essence
}

fn assembly_essence(instruction: &Instruction) -> Option<String> {
    let mnemonic = instruction.mnemonic.as_str();
    let is_wait = static_regex!(r"^(s_wait|s_delay_alu|[sv]_nop|s_clause)").is_match(mnemonic);
    let is_copy = static_regex!(r"^[sv]_mov_b(16|32|64)$").is_match(mnemonic)
        && instruction.modifiers.is_empty()
        && instruction
            .operands
            .iter()
            .all(|operand| operand.register().is_some() && !operand.neg && !operand.abs);
    if is_wait || is_copy {
        return None;
    }
    // v_fmac, v_fmaak and v_subrev are encodings of v_fma and v_sub.
    let family = static_regex!(r"_(fma)(?:c|ak|mk)_|_(sub)rev_").replace(mnemonic, "_$1${2}_");
    let family = static_regex!(r"_ma(?:c|dak|dmk)_").replace(&family, "_mad_");
    let mut operands: Vec<_> = instruction.operands.iter().filter_map(operand_essence).collect();
    operands.sort_unstable();
    let modifiers = instruction.modifiers.iter().map(|(name, value)| format!("{name}:{value}"));
    Some(join([family.into_owned()].into_iter().chain(operands).chain(modifiers), " "))
}

/// `None` for a plain register or a label.
fn operand_essence(operand: &Operand) -> Option<String> {
    let value = match operand.value {
        Value::Register(_) | Value::Name("vcc" | "vcc_lo" | "vcc_hi" | "null") => String::new(),
        Value::Name(label) if assembly::is_local_label(label) => String::new(),
        Value::Name(name) => name.to_owned(),
        Value::Integer(integer) => integer.to_string(),
        Value::Float(float) => format!("{float:?}"),
    };
    let marks = [(operand.neg, "-"), (operand.abs, "|"), (operand.sext, "sext")];
    let essence: String = marks
        .into_iter()
        .filter(|(is_set, _)| *is_set)
        .map(|(_, mark)| mark)
        .chain([value.as_str()])
        .collect();
    (!essence.is_empty()).then_some(essence)
}

fn mir_essence(instruction: &mir::Instruction) -> Option<String> {
    if static_regex!("^(COPY|KILL|IMPLICIT_DEF|S_WAIT|S_DELAY_ALU|[SV]_NOP|S_CLAUSE)")
        .is_match(instruction.opcode)
    {
        return None;
    }
    let registers =
        static_regex!(r"[%$][\w.]+(:\w+)?|\b(killed|dead|undef|renamable) |_(e32|e64|t16|fake16)");
    Some(join(registers.replace_all(instruction.text, "").split_whitespace(), " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(before: &str, after: &str) -> String {
        between(Language::Assembly, &before.replace(" / ", "\n"), &after.replace(" / ", "\n"))
            .to_string()
    }

    #[test]
    fn registers_encodings_waits_and_order_are_cosmetic() {
        let before = "v_mul_f16_e32 v0, v0, v1 / v_fma_f32 v3, v3, v4, v5";
        let after = "v_fmac_f32_e32 v5, v3, v4 / s_delay_alu instid0(VALU_DEP_1) / \
            v_mov_b32 v3, v5 / v_mul_f16_e64 v0.l, v0.l, v1.l";
        assert_eq!(change(before, after), "cosmetic");
    }

    #[test]
    fn modifiers_constants_and_opcodes_are_not_cosmetic() {
        let before = "v_fma_f32 v0, -v0, 2.0, v2";
        for after in [
            "v_fma_f32 v0, v0, 2.0, v2",
            "v_fma_f32 v0, -v0, 4.0, v2",
            "v_fma_f32 v0, -v0, 2.0, v2 clamp",
            "v_fma_f16 v0, -v0, 2.0, v2",
        ] {
            assert_eq!(change(before, after), "other instructions changed", "{after}");
        }
    }

    #[test]
    fn a_changed_form_is_named() {
        let change =
            change("v_fma_f32 v0, v0, v1, v2", "v_mul_f32 v0, v0, v1 / v_add_f32 v0, v0, v2");
        assert_eq!(change, "multiply-add forms changed: fma → mul_add");
    }
}
