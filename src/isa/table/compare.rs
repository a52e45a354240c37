//! The comparisons of both units.

use super::*;
use crate::isa::alu::integer::is_in_class;

/// Each one's index has a bit for each outcome that makes it true: less, equal, greater, unordered.
const FLOAT_RELATIONS: [&str; 16] = [
    "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt",
    "tru",
];
const INTEGER_RELATIONS: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];

fn comparison(sources: [ValueType; 2], outcomes: u8) -> AluOperation {
    AluOperation::new(ValueType::Flag, &sources, AluFunction::Comparison(outcomes))
}

pub(super) fn fill(t: &mut Table) {
    vector(t);
    scalar(t);
}

fn vector(t: &mut Table) {
    t.section("RDNA3 16.9");
    let mut both = |relation: &str, kind: ValueType, chips, operation: AluOperation| {
        let chips = chips & if kind.bits() == 16 { Feature::F16Math.chips() } else { ALL };
        let name = format!("{relation}_{}", kind.suffix());
        t.row(&format!("v_cmp_{name}"), chips, operation);
        let into_exec = operation.layout(ComparingIntoExec).intrinsics(&[]);
        t.row(&format!("v_cmpx_{name}"), chips, into_exec);
    };
    for kind in [F16, F32, F64] {
        for (relation, outcomes) in FLOAT_RELATIONS.into_iter().zip(0..) {
            let chips = if matches!(relation, "f" | "tru") { until(GFX11) } else { ALL };
            both(relation, kind, chips, comparison([kind; 2], outcomes));
        }
        both("t", kind, GFX11, comparison([kind; 2], 15));
        let classes = if kind == F16 { U16 } else { U32 };
        let test = int(ValueType::Flag, &[kind, classes], is_in_class).class(Class::Comparison);
        both("class", kind, ALL, test.intrinsics(&["class"]));
    }
    for kind in [I16, U16, I32, U32, I64, U64] {
        for (relation, outcomes) in INTEGER_RELATIONS.into_iter().zip(0..) {
            let chips = match (relation, kind.bits()) {
                ("f" | "t", 16) => until(GFX9),
                ("f" | "t", _) => until(GFX11),
                _ => ALL,
            };
            both(relation, kind, chips, comparison([kind; 2], outcomes));
        }
    }
}

fn scalar(t: &mut Table) {
    for (relation, outcomes) in FLOAT_RELATIONS.into_iter().zip(0..).take(15).skip(1) {
        let mut row = |section, stem: &str, sources: [ValueType; 2], chips| {
            t.section(section);
            let name = format!("{stem}_{relation}_{}", sources[0].suffix());
            t.row(&name, chips, comparison(sources, outcomes).scalar());
        };
        row("RDNA4 16.4", "s_cmp", [F16; 2], since(GFX1150));
        row("RDNA4 16.4", "s_cmp", [F32; 2], since(GFX1150));
        if outcomes < 7 {
            row("RDNA3 16.4", "s_cmp", [I32; 2], ALL);
            row("RDNA3 16.4", "s_cmp", [U32; 2], ALL);
            row("RDNA3 16.2", "s_cmpk", [I32, I16], until(GFX11));
            row("RDNA3 16.2", "s_cmpk", [U32, U16], until(GFX11));
        }
        if matches!(relation, "eq" | "lg") {
            row("RDNA3 16.4", "s_cmp", [U64; 2], since(GFX8));
        }
    }
}
