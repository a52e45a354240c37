//! MLIR as `mlir-opt --mlir-print-op-generic` prints it: one operation to a line, nested by indent.

use std::collections::HashSet;
use std::ops::Range;

use crate::text::static_regex;

pub(super) fn operation_name(line: &str) -> Option<&str> {
    Some(static_regex!(r#"^\s*(?:%[^=]+ = )?"([\w.]+)"\("#).captures(line)?.get(1)?.as_str())
}

pub(super) fn symbol_name(line: &str) -> Option<&str> {
    Some(static_regex!(r#"\bsym_name = "((?:[^"\\]|\\.)*)""#).captures(line)?.get(1)?.as_str())
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The lines of the operation that starts at `start`, with its regions.
pub(super) fn extent(lines: &[&str], start: usize) -> Range<usize> {
    let closes = |line: &&str| indent(line) == indent(lines[start]) && line.trim_start().starts_with("})");
    let length =
        if lines[start].ends_with("({") { lines[start..].iter().position(closes).unwrap_or(0) } else { 0 };
    start..start + length + 1
}

/// Moves what inner modules hold to the outermost one, since mlir-translate silently drops it.
pub(super) fn flatten_modules(generic: &str) -> String {
    let lines: Vec<_> = generic.lines().collect();
    let Some(outermost) = lines.iter().position(|line| operation_name(line) == Some("builtin.module")) else {
        return generic.to_owned();
    };
    let body = outermost + 1..extent(&lines, outermost).end.max(outermost + 2) - 1;
    let mut flat = lines[..body.start].join("\n") + "\n";
    let mut modules = vec![&lines[body.clone()]];
    let mut taken = HashSet::new();
    let mut next = 0;
    while let Some(module) = modules.get(next) {
        let (own, inner) = split_off_inner_modules(module);
        modules.extend(inner);
        flat.push_str(&with_unique_symbols(&own, &mut taken, next));
        next += 1;
    }
    flat + &lines[body.end.min(lines.len())..].join("\n")
}

fn split_off_inner_modules<'l>(lines: &'l [&'l str]) -> (Vec<&'l str>, Vec<&'l [&'l str]>) {
    let (mut own, mut inner, mut index) = (Vec::new(), Vec::new(), 0);
    while let Some(line) = lines.get(index) {
        if operation_name(line) == Some("builtin.module") {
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

/// A name that another module took gets this module's number, as in `f.2`.
fn with_unique_symbols(lines: &[&str], taken: &mut HashSet<String>, number: usize) -> String {
    let names = lines.iter().filter_map(|line| symbol_name(line));
    let clashing: HashSet<_> = names.filter(|name| !taken.insert((*name).to_owned())).collect();
    let text = lines.join("\n") + "\n";
    let renamed =
        static_regex!(r#"(sym_name = "|@)([\w.$]+)"#).replace_all(&text, |found: &regex::Captures| {
            if clashing.contains(&found[2]) { format!("{}.{number}", &found[0]) } else { found[0].to_owned() }
        });
    renamed.into_owned()
}
