//! MLIR as `mlir-opt --mlir-print-op-generic` prints it: one operation to a line, nested by indent.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::support::text::static_regex;

pub(crate) fn operation_name(line: &str) -> Option<&str> {
    Some(static_regex!(r#"^\s*(?:%[^=]+ = )?"([\w.]+)"\("#).captures(line)?.get(1)?.as_str())
}

pub(crate) fn symbol_name(line: &str) -> Option<&str> {
    Some(static_regex!(r#"\bsym_name = "((?:[^"\\]|\\.)*)""#).captures(line)?.get(1)?.as_str())
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The lines of the operation that starts at `start`, with its regions.
pub(crate) fn extent(lines: &[&str], start: usize) -> Range<usize> {
    let closes =
        |line: &&str| indent(line) == indent(lines[start]) && line.trim_start().starts_with("})");
    let length = if lines[start].ends_with("({") {
        lines[start..].iter().position(closes).unwrap_or(0)
    } else {
        0
    };
    start..start + length + 1
}

/// Moves what inner modules hold to the outermost one, since mlir-translate silently drops it.
pub(crate) fn flatten_modules(generic: &str) -> String {
    let lines: Vec<_> = generic.lines().collect();
    let Some(outermost) =
        lines.iter().position(|line| operation_name(line) == Some("builtin.module"))
    else {
        return generic.to_owned();
    };
    let body = outermost + 1..extent(&lines, outermost).end.max(outermost + 2) - 1;
    let mut flat = lines[..body.start].join("\n") + "\n";
    let mut modules = vec![&lines[body.clone()]];
    let written: HashSet<_> = lines.iter().filter_map(|line| symbol_name(line)).collect();
    let mut taken = HashSet::new();
    let mut next = 0;
    while let Some(module) = modules.get(next) {
        let (own, inner) = split_off_inner_modules(module);
        modules.extend(inner);
        flat.push_str(&with_unique_symbols(&own, &written, &mut taken, next));
        next += 1;
    }
    flat + &lines[body.end.min(lines.len())..].join("\n")
}

fn split_off_inner_modules<'l>(lines: &'l [&'l str]) -> (Vec<&'l str>, Vec<&'l [&'l str]>) {
    let (mut own, mut inner, mut index) = (Vec::new(), Vec::new(), 0);
    while let Some(line) = lines.get(index) {
        if matches!(operation_name(line), Some("builtin.module" | "gpu.module")) {
            let module = extent(lines, index);
            inner.extend(
                lines
                    .get(index + 1..module.end - 1)
                    .filter(|body| body.iter().any(|line| operation_name(line).is_some())),
            );
            index = module.end;
        } else {
            own.push(*line);
            index += 1;
        }
    }
    (own, inner)
}

/// A name that another module took gets this module's number, as in `f.2`, or the next free one.
fn with_unique_symbols(
    lines: &[&str],
    written: &HashSet<&str>,
    taken: &mut HashSet<String>,
    number: usize,
) -> String {
    let mut renamed = HashMap::new();
    for name in lines.iter().filter_map(|line| symbol_name(line)) {
        if !taken.insert(name.to_owned()) {
            let mut numbered = (number..).map(|number| format!("{name}.{number}"));
            renamed.extend(
                numbered
                    .find(|new| !written.contains(new.as_str()) && taken.insert(new.clone()))
                    .map(|new| (name, new)),
            );
        }
    }
    let symbol = static_regex!(r#"(sym_name = "|@")((?:[^"\\]|\\.)*)|(@)([\w.$]+)"#);
    let rename = |found: &regex::Captures| {
        let (_, [before, name]) = found.extract();
        format!("{before}{}", renamed.get(name).map_or(name, String::as_str))
    };
    symbol.replace_all(&(lines.join("\n") + "\n"), rename).into_owned()
}

/// How many functions have a body, wherever they stand.
pub(crate) fn count_definitions(generic: &str) -> usize {
    let lines: Vec<_> = generic.lines().collect();
    let is_function =
        |&index: &usize| operation_name(lines[index]).is_some_and(|name| name.ends_with(".func"));
    (0..lines.len()).filter(is_function).filter(|&index| extent(&lines, index).len() > 2).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inner_modules_are_dissolved_and_their_names_kept_apart() {
        let function = r#""llvm.func"() <{sym_name = "f"}> : () -> ()"#;
        let (open, close) = (r#""builtin.module"() ({"#, "}) : () -> ()");
        let flat = flatten_modules(&format!(
            "{open}\n  {function}\n  {open}\n    {function}\n  {close}\n{close}"
        ));
        assert_eq!(Vec::from_iter(flat.lines().filter_map(symbol_name)), ["f", "f.1"]);
        assert_eq!(flat.matches("builtin.module").count(), 1);
    }
}
