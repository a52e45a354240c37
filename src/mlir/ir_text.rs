//! LLVM IR as the translators print it: one instruction to a line.

use std::collections::HashMap;

use crate::suite::Shape;
use crate::text::static_regex;

/// Drops what ties the module to another target, or to a newer LLVM than the llc under test.
pub(super) fn retargeted(ir: &str) -> String {
    let without_target = static_regex!(
        r#"(?m)^target (triple|datalayout) .*| "(target-cpu|tune-cpu|target-features)"="[^"]*"|\bspir_func "#
    );
    let ir = without_target.replace_all(ir, "");
    let ir = static_regex!(r"(?m)^(declare .*@llvm\..*) #[0-9]+$").replace_all(&ir, "$1");
    let is_used = |group: &str| {
        ir.matches(&format!("{group} ")).count() + ir.matches(&format!("{group}\n")).count() > 1
    };
    let lines = ir.lines().filter(|line| {
        line.strip_prefix("attributes ").and_then(|rest| rest.split(' ').next()).is_none_or(is_used)
    });
    // llc refuses a group that has become empty.
    lines.map(|line| line.replace("= { }", r#"= { "retargeted" }"#) + "\n").collect()
}

/// Replaces OpenCL's `fma` by LLVM's, which a GPU's device library would do.
pub(super) fn with_llvm_fma(ir: &str) -> String {
    let replaced = static_regex!(r"@_Z3fma(fff|ddd|DhDhDh)\(").replace_all(ir, |call: &regex::Captures| {
        match &call[1] {
            "fff" => "@llvm.fma.f32(",
            "ddd" => "@llvm.fma.f64(",
            _ => "@llvm.fma.f16(",
        }
    });
    static_regex!(r"(?m)(call .*@llvm\.fma.*\)) #[0-9]+$").replace_all(&replaced, "$1").into_owned()
}

pub(crate) struct MultiplyAdd {
    pub shape: Shape,
    /// `float`, `half` and so on.
    pub element: String,
    pub lanes: usize,
    /// An `llvm.fmuladd`.
    pub is_unresolved: bool,
}

/// The multiply-adds among the lines of one function.
pub(crate) fn multiply_adds<'l>(lines: impl Iterator<Item = &'l str>) -> Vec<MultiplyAdd> {
    let instruction = static_regex!(
        r"^\s*(%\S+) = (?:tail )?(call|fmul|fadd|fsub|fneg) ((?:(?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn) )*)(?:<([0-9]+) x )?(\w+)>? (.*)"
    );
    // For each product, whether it may be contracted.
    let mut products = HashMap::new();
    let mut found = Vec::new();
    for parts in lines.filter_map(|line| instruction.captures(line)) {
        let contracts = parts[3].contains("contract") || parts[3].contains("fast");
        let product = parts[6].split(", ").filter_map(|operand| products.get(operand).copied()).max();
        let is_unresolved = parts[6].starts_with("@llvm.fmuladd.");
        let shape = match (&parts[2], product) {
            ("call", _) if is_unresolved => Shape::Either,
            ("call", _) if parts[6].starts_with("@llvm.fma.") => Shape::Fused,
            ("fadd" | "fsub", Some(true)) if contracts => Shape::Either,
            ("fadd" | "fsub", Some(_)) => Shape::Split,
            (operation, _) => {
                let is_product =
                    if operation == "fneg" { product } else { (operation == "fmul").then_some(contracts) };
                products.extend(is_product.map(|contracts| (parts[1].to_owned(), contracts)));
                continue;
            }
        };
        let lanes = parts.get(4).and_then(|lanes| lanes.as_str().parse().ok()).unwrap_or(1);
        found.push(MultiplyAdd { shape, element: parts[5].to_owned(), lanes, is_unresolved });
    }
    found
}
