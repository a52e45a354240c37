//! What a function's `define` line tells about the registers that its caller reads.

use std::collections::HashMap;

use crate::support::text::static_regex;

/// The start of each `define` in a module or a test, by the function's name.
pub(crate) fn definitions_in(text: &str) -> HashMap<&str, &str> {
    let heads = static_regex!(r#"(?m)^[ \t]*define [^@\n]*@"?([^"(\n]+)"#).captures_iter(text);
    heads.map(|head| head.extract()).map(|(whole, [name])| (name, whole)).collect()
}

/// At most how many VGPRs hold the result. `None` for another calling convention than C's, and for
/// any type but a scalar, a vector or a struct of those.
pub(super) fn result_registers(definition: &str) -> Option<u16> {
    let (head, _) = definition.split_once('@')?;
    if static_regex!(r"\b(amdgpu_|inreg\b|cc ?[0-9])").is_match(head) {
        return None;
    }
    match static_regex!(r" \{(.*)\} +$").captures(head) {
        Some(structure) => {
            let mut members = structure[1].split(',').map(registers_of_last_type);
            members.try_fold(0_u16, |sum, registers| sum.checked_add(registers?))
        }
        None => registers_of_last_type(head),
    }
}

fn registers_of_last_type(text: &str) -> Option<u16> {
    let ty = static_regex!(r" (?:<([0-9]+) x )?(void|half|bfloat|float|double|ptr|i[0-9]+)>? *$");
    let result = ty.captures(text).filter(|_| !text.contains(['{', '[']))?;
    let lanes: u16 = result.get(1).map_or(Some(1), |lanes| lanes.as_str().parse().ok())?;
    let bits: u16 = match &result[2] {
        "void" => 0,
        "half" | "bfloat" | "float" => 32,
        "double" | "ptr" => 64,
        integer => integer[1..].parse().ok()?,
    };
    lanes.checked_mul(bits.div_ceil(32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_results_are_counted() {
        for (head, registers) in [
            ("define noundef float", Some(1)),
            ("define internal <3 x i64>", Some(6)),
            ("define void", Some(0)),
            ("define { float, <2 x i64> }", Some(5)),
            ("define { float, { float, float } }", None),
            ("define <{ i8, float }>", None),
            ("define [2 x float]", None),
            ("define amdgpu_gfx float", None),
        ] {
            assert_eq!(result_registers(&format!("{head} @f(")), registers, "{head}");
        }
    }
}
