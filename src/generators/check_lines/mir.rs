//! Check lines for MIR, in which virtual registers become FileCheck variables.

use std::collections::HashMap;

use super::options::ScriptOptions;
use super::writer::CheckBlock;
use super::{Head, RecordedRun, Writer, defined_function, literal};
use crate::languages::assembly::Code;
use crate::languages::mir;
use crate::support::text::static_regex;

const SHORT_NAMES: [(&str, &str); 11] = [
    ("CONSTANT", "C"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("FCONSTANT", "C"),
    ("GLOBAL_VALUE", "GV"),
    ("IMPLICIT_DEF", "DEF"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("MERGE_VALUES", "MV"),
    ("SHUFFLE_VECTOR", "SHUF"),
    ("UNMERGE_VALUES", "UV"),
];

pub(super) fn body(code: &Code) -> Vec<String> {
    let mut names = RegisterNames::default();
    let text = code.body.strip_suffix('\n').unwrap_or(&code.body);
    text.lines().map(|line| names.generalise(&literal(line))).collect()
}

/// The lines below each function's `fixedStack:`.
pub(super) fn fixed_stacks(output: &str) -> HashMap<String, Vec<String>> {
    let stacks = mir::documents(output).into_iter().map(|document| {
        let lines = output[document.span].lines();
        let below = lines.skip_while(|line| !line.starts_with("fixedStack:")).skip(1);
        (document.name, below.take_while(|line| line.starts_with(' ')).map(Into::into).collect())
    });
    stacks.collect()
}

pub(super) fn prefer_shared_prefixes(runs: &mut [RecordedRun]) {
    let uses: Vec<_> = runs.iter().flat_map(|run| run.prefixes.clone()).collect();
    for run in runs {
        run.prefixes.sort_by_key(|prefix| {
            std::cmp::Reverse(uses.iter().filter(|used| *used == prefix).count())
        });
    }
}

#[derive(Default)]
struct RegisterNames {
    by_register: HashMap<String, String>,
    uses_of_stem: HashMap<String, usize>,
}

impl RegisterNames {
    /// A register is named where it is defined. A use that comes earlier keeps its number.
    fn generalise(&mut self, line: &str) -> String {
        let (results_end, opcode) = definition(line).unwrap_or_default();
        let mut defined = Vec::new();
        let generalised =
            static_regex!(r"%[0-9]+\b").replace_all(line, |found: &regex::Captures| {
                let register = &found[0];
                if found.get_match().start() < results_end
                    && !defined.iter().any(|earlier| earlier == register)
                {
                    defined.push(register.to_owned());
                    return format!("[[{}:%[0-9]+]]", self.name(register, opcode));
                }
                self.by_register
                    .get(register)
                    .map_or_else(|| register.to_owned(), |name| format!("[[{name}]]"))
            });
        generalised.into_owned()
    }

    fn name(&mut self, register: &str, opcode: &str) -> &str {
        self.by_register.entry(register.to_owned()).or_insert_with(|| {
            let stem = stem(opcode);
            let uses = self.uses_of_stem.entry(stem.clone()).or_default();
            *uses += 1;
            if *uses == 1 { stem } else { format!("{stem}{}", *uses - 1) }
        })
    }
}

/// Where the results end, and the opcode, if all results are numbered virtual registers.
fn definition(line: &str) -> Option<(usize, &str)> {
    let (results, _) = line.split_once(" = ")?;
    let result =
        static_regex!(r"^(dead |undef )*%[0-9]+(\.[a-z0-9_]+)?(:[a-z0-9_]+)?(\([<>a-z0-9 ]+\))?$");
    let are_virtual = results.trim_start().split(", ").all(|written| result.is_match(written));
    are_virtual.then(|| Some((results.len(), mir::opcode(&line[results.len() + 3..])?)))?
}

fn stem(opcode: &str) -> String {
    let mut stem = opcode.strip_prefix("G_").unwrap_or(opcode);
    if opcode.ends_with("_PSEUDO") {
        // The script means to drop the suffix, but keeps as many characters as it has.
        stem = stem.get(.."_PSEUDO".len()).unwrap_or(stem);
    }
    let stem = SHORT_NAMES.iter().find(|(long, _)| *long == stem).map_or(stem, |(_, short)| short);
    if stem.ends_with(|c: char| c.is_ascii_digit()) { format!("{stem}_") } else { stem.to_owned() }
}

#[derive(Clone, Copy)]
enum MirPosition<'l> {
    TopLevel,
    Document,
    Properties(&'l str),
    /// A function of one block gets its checks inside it, below the label and live-ins.
    BlockStart(&'l str),
    IrStart(&'l str),
    /// Up to this closing line.
    Inside(&'static str),
    /// A function that was not chosen, up to this closing line.
    Untouched(&'static str),
}

pub(super) fn rewrite(lines: &[&str], options: &ScriptOptions, writer: &mut Writer) {
    let mut position = MirPosition::TopLevel;
    for (index, &line) in lines.iter().enumerate() {
        match position {
            MirPosition::BlockStart(function)
                if !static_regex!(r"^ *(;|bb.[0-9].*: *$|[a-z]+:( |$)|$)").is_match(line) =>
            {
                write_checks(function, 1, options, writer);
                position = MirPosition::Inside("...");
            }
            MirPosition::IrStart(function)
                if !line.is_empty() && !line.trim_start_matches(' ').starts_with(';') =>
            {
                write_checks(function, 0, options, writer);
                position = MirPosition::Inside("}");
            }
            _ => {}
        }
        match position {
            MirPosition::TopLevel | MirPosition::Untouched(_) => writer.keep(line),
            _ => writer.keep_unless_generated(line),
        }
        position = match position {
            MirPosition::TopLevel if line.trim_end_matches(['|', ' ']) == "---" => {
                MirPosition::Document
            }
            MirPosition::TopLevel => match defined_function(line) {
                Some(function) if (writer.is_chosen)(function) => MirPosition::IrStart(function),
                _ => position,
            },
            MirPosition::Document if line.trim() == "..." => MirPosition::TopLevel,
            MirPosition::Document => match function_name(line) {
                Some(function) if (writer.is_chosen)(function) => MirPosition::Properties(function),
                Some(_) => MirPosition::Untouched("..."),
                None => position,
            },
            MirPosition::Properties(function) if static_regex!(r"^ *body: *\|").is_match(line) => {
                if has_one_block(&lines[index..]) {
                    MirPosition::BlockStart(function)
                } else {
                    write_checks(function, 0, options, writer);
                    MirPosition::Inside("...")
                }
            }
            MirPosition::Inside(end) | MirPosition::Untouched(end) if line.trim() == end => {
                MirPosition::TopLevel
            }
            // YAML lets the next document end this one, which the script overlooks.
            MirPosition::Inside("...") | MirPosition::Untouched(_)
                if line.trim_end_matches(['|', ' ']) == "---" =>
            {
                MirPosition::Document
            }
            _ => position,
        };
    }
}

fn function_name(line: &str) -> Option<&str> {
    let name = line.trim_start_matches(' ').strip_prefix("name:")?.trim_start_matches(' ');
    name.split(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))
        .next()
        .filter(|name| !name.is_empty())
}

fn has_one_block(lines: &[&str]) -> bool {
    let body = lines.iter().take_while(|line| function_name(line).is_none());
    body.filter(|line| line.ends_with(':') && static_regex!(r"^ *bb\.[0-9]").is_match(line)).count()
        == 1
}

fn write_checks(
    function: &str,
    skipped_lines: usize,
    options: &ScriptOptions,
    writer: &mut Writer,
) {
    let indent_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    for (index, CheckBlock { prefix, body, .. }) in writer.blocks(function).into_iter().enumerate()
    {
        if index > 0 {
            let above = indent_of(writer.last_line());
            writer.generate(&format!("{:above$};", ""));
        }
        let lines = body.lines.get(skipped_lines..).unwrap_or_default();
        let Some(indent) = lines.first().map(|line| indent_of(line)) else { continue };
        let directive = format!("{:indent$}; {prefix}", "");
        writer.generate(&format!("{directive}-LABEL: name: {function}"));
        if let (Head::FixedStack(objects), true) = (&body.head, options.prints_fixed_stack) {
            writer.generate(&format!("{directive}: fixedStack:"));
            objects.iter().for_each(|line| writer.generate(&format!("{directive}-NEXT: {line}")));
        }
        let mut suffix = "";
        for line in lines {
            writer.generate(&match line.trim() {
                "" => format!("{directive}-NEXT: {{{{{line}$}}}}"),
                _ => format!(
                    "{directive}{}: {}",
                    std::mem::replace(&mut suffix, "-NEXT"),
                    line.get(indent..).unwrap_or(line).trim_end()
                ),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::assembly::Language;

    #[test]
    fn registers_are_named_after_the_opcode_that_defines_them() {
        let code = "%0:_(s32) = COPY %7\n%1:_(s32) = COPY %0\n%2:_(s32) = G_FCONSTANT float 1.0\n";
        assert_eq!(
            body(&Code::new(Language::Mir, "f", code)),
            [
                "[[COPY:%[0-9]+]]:_(s32) = COPY %7",
                "[[COPY1:%[0-9]+]]:_(s32) = COPY [[COPY]]",
                "[[C:%[0-9]+]]:_(s32) = G_FCONSTANT float 1.0",
            ]
        );
    }
}
