//! Check lines for assembly, which stand at the top of each IR function.

use super::header::{Filter, switch_in};
use super::{Generator, Writer, defined_function};
use crate::languages::assembly::Code;

pub(super) fn body(code: &Code, filters: &[Filter]) -> Vec<String> {
    // A kernel's descriptor comes before its end label.
    let mut lines: Vec<_> =
        code.body.lines().take_while(|line| !line.trim_start().starts_with(".section")).collect();
    while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
    let keeps_by_default = filters.iter().all(|filter| !filter.keeps_matches);
    lines.retain(|line| {
        filters
            .iter()
            .find(|filter| filter.regex.is_match(line))
            .map_or(keeps_by_default, |filter| filter.keeps_matches)
    });
    // The script records only the last line of a function named like llvm-stress's.
    let skipped = if code.name.starts_with("stress") { lines.len().saturating_sub(1) } else { 0 };
    lines[skipped..].iter().map(|line| scrubbed(line)).collect()
}

/// A line's first blank stays, a tab as two spaces. Every other run of blanks becomes one space.
fn scrubbed(line: &str) -> String {
    let line = line.trim_end();
    let (indent, rest) = match line.split_at_checked(1) {
        Some(("\t", rest)) => ("  ", rest),
        Some((" ", rest)) => (" ", rest),
        _ => ("", line),
    };
    let mut text = String::with_capacity(line.len() + 1);
    text.push_str(indent);
    for (index, word) in rest.split([' ', '\t']).enumerate().filter(|(_, word)| !word.is_empty()) {
        text.extend([if index > 0 { " " } else { "" }, word]);
    }
    text
}

enum Position<'l> {
    Outside,
    /// After `define`. The checks go below any comments here.
    FunctionStart(&'l str),
    Inside,
}

pub(super) fn rewrite(lines: &[&str], generator: &Generator, writer: &mut Writer) {
    let (mut position, mut is_enabled) = (Position::Outside, true);
    for &line in lines {
        is_enabled = switch_in(line).unwrap_or(is_enabled);
        if !is_enabled {
            writer.lines.push(line.to_owned());
            continue;
        }
        if let Position::FunctionStart(function) = position {
            if line.is_empty() {
                continue;
            }
            if line.trim_start().starts_with(';') && writer.own_prefix(line).is_none() {
                writer.keep(line);
                continue;
            }
            write_checks(function, generator, writer);
            position = Position::Inside;
        }
        if let Position::Inside = position {
            if line.trim() != ";." {
                writer.keep_unless_generated(line);
            }
            if line.trim() == "}" {
                position = Position::Outside;
            }
        } else {
            writer.keep(line);
            if let Some(function) =
                defined_function(line).filter(|function| (writer.is_chosen)(function))
            {
                position = Position::FunctionStart(function);
            }
        }
    }
}

fn write_checks(function: &str, generator: &Generator, writer: &mut Writer) {
    let next = if generator.filters.is_empty() { "-NEXT" } else { "" };
    for (index, (prefix, body)) in writer.blocks(function).into_iter().enumerate() {
        if index > 0 {
            writer.lines.push(";".to_owned());
        }
        writer.lines.push(format!("; {prefix}-LABEL: {function}:"));
        writer.lines.extend(body.iter().enumerate().map(|(index, line)| {
            match (index, line.as_str()) {
                (_, "") => format!("; {prefix}-EMPTY:"),
                (0, _) => format!("; {prefix}:       {line}"),
                _ => format!("; {prefix}{next}:  {line}"),
            }
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::assembly::Language;

    #[test]
    fn blanks_are_scrubbed_and_the_descriptor_is_left_out() {
        let code = "; %bb.0:\n\tv_nop \t ; why \n\n\t.section\t.rodata\n\t.amdhsa_kernel f\n";
        let lines = body(&Code::new(Language::Assembly, "f", code), &[]);
        assert_eq!(lines, ["; %bb.0:", "  v_nop ; why"]);
    }
}
