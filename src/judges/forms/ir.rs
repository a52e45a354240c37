//! The multiply-adds of a function, from LLVM IR with one instruction to a line.

use std::collections::HashMap;

use crate::model::{FAST_MATH_FLAGS, Shape};
use crate::support::text::static_regex;

pub(crate) struct MultiplyAdd {
    pub shape: Shape,
    /// `float`, `half` and so on.
    pub element: String,
    pub lanes: usize,
    /// An `llvm.fmuladd`.
    pub is_unresolved: bool,
    /// It has a constant such as 1.0, with which it needs no multiply or no add.
    pub may_fold: bool,
    /// Of all its instructions.
    flags: String,
}

#[derive(Clone, Default)]
struct IrProduct {
    flags: String,
    may_fold: bool,
}

fn has_flag(flags: &str, flag: &str) -> bool {
    flags.split_whitespace().any(|written| written == flag || written == "fast")
}

pub(crate) fn multiply_adds<'l>(lines: impl Iterator<Item = &'l str>) -> Vec<MultiplyAdd> {
    let instruction = static_regex!(
        r"(?x) ^\s* (%\S+) \ =\ (?:tail\ )?                            # 1: the result
          (call|fmul|fadd|fsub|fneg) \x20                           # 2: the operation
          ((?:(?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn)\ )*) # 3: its flags
          (?:<([0-9]+)\ x\ )? (\w+) >? \x20                         # 4, 5: lanes and element
          (.*)                                                      # 6: the operands"
    );
    let trivial_constant = static_regex!(
        r"\b([012]\.000000e\+00|0xH[08]000|0xH[3B]C00|0xH[4C]000|zeroinitializer|undef|poison)\b"
    );
    let mut products = HashMap::<_, IrProduct>::new();
    let mut found = Vec::new();
    for parts in lines.filter_map(|line| instruction.captures(line)) {
        let (operation, flags, operands) = (&parts[2], &parts[3], &parts[6]);
        let product = operands.split(", ").filter_map(|operand| products.get(operand));
        let product = product.max_by_key(|product| has_flag(&product.flags, "contract")).cloned();
        let may_fold = trivial_constant.is_match(operands)
            || (operation == "call" && operands.matches('%').count() < 2);
        let is_unresolved = operands.starts_with("@llvm.fmuladd.");
        let (shape, product) = match (operation, product) {
            ("call", _) if is_unresolved => (Shape::Either, IrProduct::default()),
            ("call", _) if operands.starts_with("@llvm.fma.") => {
                (Shape::Fused, IrProduct::default())
            }
            ("fadd" | "fsub", Some(product)) => {
                let contracts = has_flag(flags, "contract") && has_flag(&product.flags, "contract");
                (if contracts { Shape::Either } else { Shape::Split }, product)
            }
            ("fmul", _) => {
                products
                    .insert(parts[1].to_owned(), IrProduct { flags: flags.to_owned(), may_fold });
                continue;
            }
            ("fneg", Some(product)) => {
                products.insert(parts[1].to_owned(), product);
                continue;
            }
            _ => continue,
        };
        found.push(MultiplyAdd {
            shape,
            element: parts[5].to_owned(),
            lanes: parts.get(4).and_then(|lanes| lanes.as_str().parse().ok()).unwrap_or(1),
            is_unresolved,
            may_fold: may_fold || product.may_fold,
            flags: product.flags + flags,
        });
    }
    found
}

/// How another materializer's function goes beyond what ours permits. Dropping a flag is safe.
pub(crate) fn departure(ours: &[MultiplyAdd], theirs: &[MultiplyAdd]) -> Option<String> {
    let counts = |test: &dyn Fn(&MultiplyAdd) -> bool| {
        [ours, theirs].map(|function| function.iter().filter(|found| test(found)).count())
    };
    let is_added = |flag: &&str| {
        let [ours, theirs] = counts(&|found| has_flag(&found.flags, flag));
        theirs > ours
    };
    let added: Vec<_> = FAST_MATH_FLAGS.into_iter().filter(is_added).collect();
    let fault = match counts(&|found| found.is_unresolved) {
        [ours, theirs] if theirs > ours => "left an fmuladd here".to_owned(),
        [ours, theirs] if theirs < ours => "resolved an fmuladd that has to stay".to_owned(),
        _ if !added.is_empty() => {
            format!("set {}, which the shape and the source do not allow", added.join(" and "))
        }
        _ => return None,
    };
    Some(format!("the materializer {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(flags: &str) -> Vec<MultiplyAdd> {
        let text = format!(
            "%p = fmul contract <2 x half> %a, %b\n\
             %n = fneg <2 x half> %p\n\
             %s = fadd {flags}<2 x half> %n, %c"
        );
        multiply_adds(text.lines())
    }

    #[test]
    fn both_instructions_have_to_permit_contraction() {
        let [split, either] =
            [&found("")[0], &found("fast ")[0]].map(|found| (found.shape, found.lanes));
        assert_eq!([split, either], [(Shape::Split, 2), (Shape::Either, 2)]);
    }

    #[test]
    fn a_materializer_may_drop_a_flag_but_not_add_one() {
        assert_eq!(departure(&found("nnan "), &found("")), None);
        assert!(departure(&found(""), &found("nnan ")).unwrap().contains("set nnan"));
    }
}
