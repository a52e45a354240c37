//! LLVM IR as the translators print it: one instruction to a line.

use crate::support::text::static_regex;

/// Drops what ties the module to another target or to a newer LLVM,
/// and what lets llc leave a function out.
pub(crate) fn retargeted(ir: &str) -> String {
    let without_target = static_regex!(
        r#"(?mx) ^target\ (triple|datalayout)\ .*
           | \ "(target-cpu|tune-cpu|target-features)"="[^"]*"
           | \bspir_func\x20"#
    );
    let ir = without_target.replace_all(ir, "");
    let ir = static_regex!(r"(?m)^define (internal|private|available_externally|linkonce(_odr)?) ")
        .replace_all(&ir, "define ");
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
pub(crate) fn with_llvm_fma(ir: &str) -> String {
    let replaced =
        static_regex!(r"@_Z3fma(fff|ddd|DhDhDh)\(").replace_all(ir, |call: &regex::Captures| {
            match &call[1] {
                "fff" => "@llvm.fma.f32(",
                "ddd" => "@llvm.fma.f64(",
                _ => "@llvm.fma.f16(",
            }
        });
    static_regex!(r"(?m)(call .*@llvm\.fma.*\)) #[0-9]+$").replace_all(&replaced, "$1").into_owned()
}
