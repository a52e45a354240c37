//! Sorts a change to a function by how much it matters.
//!
//! Reviewers skip what is called cosmetic, so that takes proof: the listings are equal up to
//! spelling, the choice of registers, and the order of independent instructions.

mod definition;
mod effects;
mod flow;
mod mir;
mod spelling;

use std::collections::HashMap;

pub(crate) use definition::definitions_in;
use spelling::CanonicalLine;

use super::forms::forms_of;
use crate::languages::assembly::{Code, Language, split_functions};
use crate::model::{Change, ChangeKind};
use crate::support::text::{join, static_regex};

/// `definition` starts with the function's `define`. Without it, any register may hold a result.
pub(crate) fn between(language: Language, definition: &str, before: &str, after: &str) -> Change {
    let forms = |body| forms_of(&Code::new(language, "", body)).tally().forms_only();
    let forms = [before, after].map(forms);
    let kind = match language {
        _ if forms[0] != forms[1] => ChangeKind::Forms,
        Language::Assembly if is_same_assembly(definition, [before, after]) => ChangeKind::Cosmetic,
        Language::Mir if mir::is_same(before, after) => ChangeKind::Cosmetic,
        _ => ChangeKind::Instructions,
    };
    Change { kind, forms: Some(forms), diff: unified_diff(before, after) }
}

/// IR has no forms. As in MIR, only the names of its values may differ in a cosmetic change.
pub(crate) fn between_ir(before: &str, after: &str) -> Change {
    let is_same = mir::is_same(before, after);
    let kind = if is_same { ChangeKind::Cosmetic } else { ChangeKind::Instructions };
    Change { kind, forms: None, diff: unified_diff(before, after) }
}

fn is_same_assembly(definition: &str, bodies: [&str; 2]) -> bool {
    let numbered = bodies.map(spelling::with_numbered_labels);
    let [before, after] = numbered.each_ref().map(|body| spelling::lines(body));
    // Only chips that keep the other half of a register have names for its halves.
    let names_half = |body: &&str| static_regex!(r"\bv[0-9]+\.[lh]\b").is_match(body);
    let (results, keeps_halves) =
        (definition::result_registers(definition), bodies.iter().any(names_half));
    before.iter().map(CanonicalLine::key).eq(after.iter().map(CanonicalLine::key))
        || flow::is_same([&before, &after], results, keeps_halves)
}

/// A listing is one function's code, or all that a RUN line's llc printed. `ir` is its source.
pub(crate) fn in_each_function(ir: &str, before: &str, after: &str) -> Vec<(String, Change)> {
    if before == after {
        return Vec::new();
    }
    let definitions = definitions_in(ir);
    let text_of = |code: Code| {
        (code.name.clone(), code.without_comments().into_owned() + &code.configuration)
    };
    let after: HashMap<_, _> = functions_in(after).into_iter().map(text_of).collect();
    let changes = functions_in(before).into_iter().filter_map(|code| {
        let (language, (name, old)) = (code.language, text_of(code));
        let new = after.get(&name).map_or("", String::as_str);
        let is_only_one = name.is_empty() && definitions.len() == 1;
        let definition =
            if is_only_one { definitions.values().next() } else { definitions.get(&*name) };
        (old != new)
            .then(|| (name.clone(), between(language, definition.unwrap_or(&""), &old, new)))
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

pub(crate) fn unified_diff(before: &str, after: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    const RETURN: &str = "s_setpc_b64 s[30:31]";

    fn kind(result: &str, before: &str, after: &str) -> ChangeKind {
        let [before, after] =
            [before, after].map(|body| body.replace("RETURN", RETURN).replace(" / ", "\n"));
        between(Language::Assembly, &format!("define {result} @f("), &before, &after).kind
    }

    #[test]
    fn spelling_registers_and_independent_order_are_cosmetic() {
        for (before, after) in [
            (
                "v_mul_f16_e32 v0, v0, v1 / v_odd v0, 16",
                "v_mul_f16_e64 v0.l, v0.l, v1.l / v_odd v0, 0x10",
            ),
            ("v_fma_f32 v0, v1, v2, v0", "v_fmac_f32_e32 v0, v1, v2 ; why"),
            (".LBB0_1: / s_branch .LBB0_1", ".LBB4_2: / s_branch .LBB4_2"),
            (
                "v_min_f32 v0, v0, v1 / v_sub_f32 v0, v0, v2 / RETURN",
                "v_min_f32 v7, v0, v1 / v_sub_f32 v0, v7, v2 / RETURN",
            ),
            (
                "v_add_f16 v3, v3, v4 / v_cvt_f32_f16 v0, v3 / RETURN",
                "v_add_f16 v0.h, v3.l, v4.l / v_cvt_f32_f16 v0, v0.h / RETURN",
            ),
            (
                "s_cbranch_scc1 .L1 / v_not_b32 v1, v2 / v_not_b32 v0, v3 / .L1: / RETURN",
                "s_cbranch_scc1 .L1 / v_not_b32 v0, v3 / v_not_b32 v1, v2 / .L1: / RETURN",
            ),
            (
                "flat_load_dword v2, v[0:1] / s_waitcnt 0 / flat_store_dword v[0:1], v2 / s_endpgm",
                "flat_load_dword v5, v[0:1] / s_waitcnt 0 / flat_store_dword v[0:1], v5 / s_endpgm",
            ),
        ] {
            assert_eq!(kind("float", before, after), ChangeKind::Cosmetic, "{after}");
        }
    }

    #[test]
    fn whatever_may_change_what_the_code_does_is_not_cosmetic() {
        let temporary = "v_min_f32 v1, v0, v1 / v_sub_f32 v0, v1, v2 / RETURN";
        let load =
            "flat_load_dword v2, v[0:1] / v_mov_b32 v3, 0 / s_waitcnt 0 / v_or_b32 v0, v3, v3";
        for (before, from, to) in [
            ("v_fma_f32 v0, -v0, 2.0, v2", "-v0, 2.0, v2", "v0, 2.0, -v2"),
            ("v_fma_f32 v0, -v0, 2.0, v2", "2.0", "4.0"),
            ("v_sub_f32 v0, v0, v1 / RETURN", "v0, v1", "v1, v0"),
            ("v_mov_b32 v0, 1 / RETURN", "v0", "v1"),
            ("v_mov_b32 v0, v1 / RETURN", "v_mov_b32 v0, v1", ""),
            ("v_add_f16 v0.l, v0.l, v1.l / RETURN", "v1.l", "v1.h"),
            ("v_add_f16 v1, v0, v0 / v_not_b32 v0, v1 / RETURN", "v1", "v2"),
            (temporary, "v1, v0, v1 / v_sub_f32 v0, v1", "v40, v0, v1 / v_sub_f32 v0, v40"),
            (temporary, "v1, v0, v1 / v_sub_f32 v0, v1", "v2, v0, v1 / v_sub_f32 v0, v2"),
            ("s_mov_b32 s4, 1 / v_mov_b32 v0, s4 / RETURN", "s4", "s34"),
            (load, "s_waitcnt 0", ""),
            (load, "s_waitcnt 0 / v_or_b32 v0, v3, v3", "v_or_b32 v0, v3, v3 / s_waitcnt 0"),
            (&format!("{load} / RETURN"), "v3", "v2"),
            ("s_endpgm / .amdhsa_float_denorm_mode_32 3", "32 3", "32 0"),
            ("v_odd v3, v0 / v_not_b32 v0, v3 / RETURN", "v3", "v4"),
            ("s_cbranch_scc1 .L1 / v_mov_b32 v3, 0 / .L1: / v_not_b32 v0, v3 / RETURN", "v3", "v4"),
            (".L1: / s_nop 0 / .L2: / s_branch .L1", "branch .L1", "branch .L2"),
            (
                "s_add_u32 s4, s4, 1 / s_addc_u32 s5, s5, 0 / v_mov_b32 v0, s5 / RETURN",
                "s_add_u32 s4, s4, 1 / s_addc_u32 s5, s5, 0",
                "s_addc_u32 s5, s5, 0 / s_add_u32 s4, s4, 1",
            ),
        ] {
            let after = before.replace(from, to);
            assert_eq!(kind("float", before, &after), ChangeKind::Instructions, "{after}");
        }
    }

    #[test]
    fn a_register_that_may_hold_a_result_keeps_its_name() {
        let before = "v_min_f32 v1, v0, v2 / v_sub_f32 v0, v1, v2 / RETURN";
        let kind = |result| kind(result, before, &before.replace("v1", "v5"));
        assert_eq!(kind("float"), ChangeKind::Cosmetic);
        assert_eq!([kind("<2 x float>"), kind("%pair")], [ChangeKind::Instructions; 2]);
    }

    #[test]
    fn mir_may_differ_only_in_the_names_of_virtual_registers() {
        let before = "%0:_ = COPY $vgpr0\n%1:_ = COPY $vgpr1\n%2:_ = G_FSUB %0, %1\n";
        let kind = |from, to| between(Language::Mir, "", before, &before.replace(from, to)).kind;
        assert_eq!(kind("%1", "%7"), ChangeKind::Cosmetic);
        for (from, to) in [("%0, %1", "%1, %0"), ("vgpr1", "vgpr2"), ("G_FSUB", "nsz G_FSUB")] {
            assert_eq!(kind(from, to), ChangeKind::Instructions, "{to}");
        }
    }

    #[test]
    fn a_changed_form_is_named() {
        let (fused, split) =
            ("v_fma_f32 v0, v0, v1, v2", "v_mul_f32 v0, v0, v1\nv_add_f32 v0, v0, v2");
        let change = between(Language::Assembly, "", fused, split);
        assert_eq!(change.to_string(), "multiply-add forms changed: fma → mul_add");
    }
}
