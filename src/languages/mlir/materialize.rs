//! Resolves `llvm.intr.fmuladd` into one rounding or two.

use std::collections::HashMap;
use std::fmt::Write;

use super::generic::{extent, operation_name, symbol_name};
use crate::isa::Flushing;
use crate::model::Shape;
use crate::support::text::{join, static_regex};

const FAST: &str = "reassoc, nnan, ninf, nsz, arcp, contract, afn";

/// What each `llvm.intr.fmuladd` becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum FmuladdChoice {
    /// One `math.fma`.
    Fused,
    /// `arith.mulf` and `arith.addf`, which nothing may fuse again.
    Split,
}

impl From<FmuladdChoice> for Shape {
    fn from(choice: FmuladdChoice) -> Self {
        match choice {
            FmuladdChoice::Fused => Self::Fused,
            FmuladdChoice::Split => Self::Split,
        }
    }
}

pub(crate) struct Materialized {
    pub text: String,
    /// One for each function that keeps its `fmuladd`.
    pub notes: Vec<String>,
}

/// A function around the current line.
struct Enclosing {
    end: usize,
    /// Why its `fmuladd` has to stay.
    note: Option<String>,
}

/// `generic` is a module in the generic syntax, and so is the result.
pub(crate) fn materialize(generic: &str, choice: FmuladdChoice) -> Materialized {
    let lines: Vec<_> = generic.lines().collect();
    let mut result = Materialized { text: String::new(), notes: Vec::new() };
    let mut functions: Vec<Enclosing> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        functions.retain(|function| index < function.end);
        let name = operation_name(line).unwrap_or_default();
        if name.ends_with(".func") {
            // Properties stand on an operation's first line, and other attributes on its last.
            let end = extent(&lines, index).end;
            let environment =
                stated_environment(line).or_else(|| stated_environment(lines[end - 1]));
            let note = environment.map(|what| {
                format!(
                    "@{} keeps its fmuladd, because it states {what}",
                    symbol_name(line).unwrap_or_default()
                )
            });
            functions.push(Enclosing { end, note });
        }
        match (
            name == "llvm.intr.fmuladd",
            functions.last().and_then(|function| function.note.as_ref()),
        ) {
            (true, None) if let Some(resolved) = resolve(line, choice, index) => {
                result.text.push_str(&resolved)
            }
            (is_fmuladd, note) => {
                result.notes.extend(
                    note.filter(|note| is_fmuladd && !result.notes.contains(note)).cloned(),
                );
                result.text.extend([line, "\n"]);
            }
        }
    }
    result
}

/// A floating-point environment that `math` and `arith` operations cannot restate.
fn stated_environment(attributes: &str) -> Option<&'static str> {
    let attributes = static_regex!(r#"sym_name = "(?:[^"\\]|\\.)*""#).replace(attributes, "");
    let denormal_modes =
        static_regex!(r#"\bdenormal[-_]fp[-_]math(?:[-_]f32)?(?:",| =) "([^"]*)"|_mode = (\w+)"#)
            .captures_iter(&attributes);
    let mut denormal_modes = denormal_modes.filter_map(|found| found.get(1).or(found.get(2)));
    if static_regex!(r"\bstrictfp\b").is_match(&attributes) {
        Some("strictfp")
    } else if denormal_modes.any(|mode| Flushing::parse(mode.as_str()) != Ok(Flushing::NONE)) {
        Some("a denormal mode other than IEEE")
    } else {
        static_regex!(r"\breciprocal[-_]estimates\b")
            .is_match(&attributes)
            .then_some("reciprocal estimates")
    }
}

/// `unique` makes the product's name.
fn resolve(line: &str, choice: FmuladdChoice, unique: usize) -> Option<String> {
    let pattern = static_regex!(
        r#"(?x) ^\s* (%\S+) \ =\ "[\w.]+" \( (\S+),\ (\S+),\ (\S+) \)
           \ <\{fastmathFlags\ =\ \#llvm.fastmath<([^>]*)>\}> (.*)
           \ :\ \(.*\)\ ->\ (.+) $"#
    );
    let (_, [result, a, b, c, flags, attributes, ty]) = pattern.captures(line)?.extract();
    let mut text = String::new();
    let mut emit = |result: &str, name: &str, operands: &[&str], flags: &str, attributes: &str| {
        let (types, operands) = (vec![ty; operands.len()].join(", "), operands.join(", "));
        let properties = format!("<{{fastmath = #arith.fastmath<{flags}>}}>");
        let operation = format!(r#""{name}"({operands}) {properties}{attributes}"#);
        writeln!(text, "{result} = {operation} : ({types}) -> {ty}").ok()
    };
    if choice == FmuladdChoice::Fused {
        emit(result, "math.fma", &[a, b, c], flags, attributes)?;
    } else {
        let kept = join(
            flags
                .replace("fast", FAST)
                .split(',')
                .map(str::trim)
                .filter(|flag| *flag != "contract"),
            ",",
        );
        let (flags, product) =
            (if kept.is_empty() { "none" } else { &kept }, format!("%product{unique}"));
        emit(&product, "arith.mulf", &[a, b], flags, "")?;
        emit(result, "arith.addf", &[&product, c], flags, attributes)?;
    }
    Some(text)
}

/// Rewrites `denormal_fpenv`, which came after MLIR 22, as the attributes that it replaced.
pub(crate) fn with_old_denormal_spelling(text: &str) -> String {
    let attribute =
        static_regex!(r#""?\bdenormal_fpenv"?\s*=\s*#llvm\.denormal_fpenv\s*<([^>]*)>"#);
    let text = with_denormal_aliases_resolved(text);
    let rewritten = attribute.replace_all(&text, |found: &regex::Captures| {
        let mode = |field: &str| {
            let mut fields = static_regex!(r"(\w+)\s*=\s*(\w+)").captures_iter(&found[1]);
            let value = fields
                .find(|written| &written[1] == field)
                .map_or("ieee".to_owned(), |written| written[2].to_owned());
            value.replace("preservesign", "preserve-sign").replace("positivezero", "positive-zero")
        };
        let pair = |kind: &str| {
            format!(
                "{},{}",
                mode(&format!("{kind}_output_mode")),
                mode(&format!("{kind}_input_mode"))
            )
        };
        let line_breaks: String = found[0].matches('\n').collect();
        format!(
            r#"denormal_fp_math = "{}", denormal_fp_math_f32 = "{}"{line_breaks}"#,
            pair("default"),
            pair("float")
        )
    });
    rewritten.into_owned()
}

/// Lines keep their numbers.
fn with_denormal_aliases_resolved(text: &str) -> String {
    let definition =
        static_regex!(r"(?m)^[ \t]*(#[\w$.-]+)\s*=\s*(#llvm\.denormal_fpenv\s*<[^>]*>)");
    let aliases: HashMap<_, _> = definition
        .captures_iter(text)
        .map(|found| (found[1].to_owned(), found[2].replace('\n', " ")))
        .collect();
    let text = definition
        .replace_all(text, |found: &regex::Captures| found[0].matches('\n').collect::<String>());
    let resolve = |found: &regex::Captures| {
        aliases.get(&found[0]).cloned().unwrap_or_else(|| found[0].to_owned())
    };
    static_regex!(r"#[\w$.-]+").replace_all(&text, resolve).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(attributes: &str) -> String {
        let fmuladd = r#"%0 = "llvm.intr.fmuladd"(%a, %b, %c)"#;
        format!(
            "\"llvm.func\"() <{{sym_name = \"f\"{attributes}}}> ({{\n  \
             {fmuladd} <{{fastmathFlags = #llvm.fastmath<nnan, contract>}}> \
             : (f32, f32, f32) -> f32\n}}) : () -> ()\n"
        )
    }

    #[test]
    fn a_split_loses_only_the_permission_to_contract() {
        let text = materialize(&module(""), FmuladdChoice::Split).text;
        assert_eq!(text.matches("#arith.fastmath<nnan>").count(), 2, "{text}");
        assert!(materialize(&module(""), FmuladdChoice::Fused).text.contains("<nnan, contract>"));
    }

    #[test]
    fn a_function_that_flushes_keeps_its_fmuladd() {
        let flushing = module(r#", denormal_fp_math = "ieee,preserve-sign""#);
        let Materialized { text, notes } = materialize(&flushing, FmuladdChoice::Fused);
        assert_eq!((text, notes.len()), (flushing, 1));
    }
}
