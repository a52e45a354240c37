//! Check lines for assembly, which stand at the top of each IR function.

use super::filter::Filters;
use super::writer::CheckBlock;
use super::{
    CheckGenerator, Writer, defined_function, ir, keep_all_but_checks, literal, with_switches,
};
use crate::languages::assembly::Code;

pub(super) fn body(code: &Code, filters: &Filters) -> Vec<String> {
    // A kernel's descriptor comes before its end label.
    let mut lines: Vec<_> =
        code.body.lines().take_while(|line| !line.trim_start().starts_with(".section")).collect();
    while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
    filters.apply(&code.name, lines).into_iter().map(|line| scrubbed(&literal(line))).collect()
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

enum AssemblyPosition<'l> {
    Outside,
    /// After `define`. The checks go below any comments here.
    FunctionStart(&'l str),
    Inside,
}

pub(super) fn rewrite(lines: &[&str], generator: &CheckGenerator, writer: &mut Writer) {
    // In a MIR file, the IR is an indented part of a YAML document.
    let comment = if generator.comment == '#' { "  ;" } else { ";" };
    let next = generator.options.filters.next_suffix();
    let mut write =
        |writer: &mut Writer, block: CheckBlock| write_block(block, comment, next, writer);
    if generator.options.includes_generated_functions {
        keep_all_but_checks(lines, writer);
        return writer.write_by_prefix(comment, &mut write);
    }
    let mut position = AssemblyPosition::Outside;
    for (line, is_enabled) in with_switches(lines) {
        if !is_enabled {
            writer.keep(line);
            continue;
        }
        if let AssemblyPosition::FunctionStart(function) = position {
            if writer.keep_above_checks(line) {
                continue;
            }
            for (index, block) in writer.blocks(function).into_iter().enumerate() {
                if index > 0 {
                    writer.generate(comment);
                }
                write(writer, block);
            }
            position = AssemblyPosition::Inside;
        }
        if let AssemblyPosition::Inside = position {
            if line.trim() != ir::SEPARATOR {
                writer.keep_unless_generated(line);
            }
            if line.trim() == "}" {
                position = AssemblyPosition::Outside;
            }
        } else {
            writer.keep(line);
            if let Some(function) =
                defined_function(line).filter(|function| (writer.is_chosen)(function))
            {
                position = AssemblyPosition::FunctionStart(function);
            }
        }
    }
}

fn write_block(block: CheckBlock, comment: &str, next: &str, writer: &mut Writer) {
    let CheckBlock { function, prefix, body, .. } = block;
    writer.generate(&format!("{comment} {prefix}-LABEL: {function}:"));
    for (index, line) in body.lines.iter().enumerate() {
        writer.generate(&match (index, line.as_str()) {
            (_, "") => format!("{comment} {prefix}-EMPTY:"),
            (0, _) => format!("{comment} {prefix}:       {line}"),
            _ => format!("{comment} {prefix}{next}:  {line}"),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::assembly::Language;

    #[test]
    fn blanks_are_scrubbed_and_the_descriptor_is_left_out() {
        let code = "; %bb.0:\n\tv_nop \t ; why \n\n\t.section\t.rodata\n\t.amdhsa_kernel f\n";
        let lines = body(&Code::new(Language::Assembly, "f", code), &Filters::default());
        assert_eq!(lines, ["; %bb.0:", "  v_nop ; why"]);
    }
}
