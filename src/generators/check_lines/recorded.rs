//! Reads generated check lines back as the code that they record.

use indexmap::IndexMap;

use super::CheckGenerator;
use crate::judges::change;
use crate::languages::filecheck::directive;
use crate::languages::filecheck::directive::DirectiveKind;
use crate::model::Change;
use crate::support::text::{join, static_regex};

/// Each function's lines, under the prefixes of one RUN line.
pub(crate) fn recorded_functions(text: &str, prefixes: &[&str]) -> IndexMap<String, String> {
    let mut functions = IndexMap::<_, String>::new();
    let mut current = None;
    for directive in directive::scan(text.as_bytes(), prefixes, &["COM", "RUN"]) {
        let pattern = text.get(directive.pattern).unwrap_or_default().trim();
        match (directive.form.map(|form| form.kind), current) {
            (Ok(DirectiveKind::Label), _) => {
                let entry = functions.entry(labelled_function(pattern).to_owned());
                current = Some(entry.index());
                entry.or_default();
            }
            (Ok(DirectiveKind::Plain(_)), _) if is_outside_functions(pattern) => current = None,
            (
                Ok(DirectiveKind::Plain(_) | DirectiveKind::Next | DirectiveKind::Same),
                Some(index),
            ) => functions[index].push_str(&as_code(pattern)),
            _ => {}
        }
    }
    functions
}

fn labelled_function(label: &str) -> &str {
    let in_ir = || Some(static_regex!(r"@([\w.$-]+)").captures(label)?.extract::<1>().1[0]);
    let in_machine_code = label.strip_prefix("name:").or_else(|| label.strip_suffix(':'));
    in_machine_code.or_else(in_ir).unwrap_or(label).trim()
}

/// In IR: a global, attributes or metadata.
fn is_outside_functions(pattern: &str) -> bool {
    static_regex!(r"^(@|attributes #|Function Attrs: |\S+ = (distinct )?!)").is_match(pattern)
}

/// One line with its newline, or nothing for a line that holds no code.
fn as_code(pattern: &str) -> String {
    let is_heading = pattern.starts_with("bb.0")
        || ["{{.*}}", ""].contains(&pattern)
        || pattern.ends_with(" $}}");
    if is_heading {
        return String::new();
    }
    let with_registers = static_regex!(r"%?\[\[(\w+)(?::.*?)?\]\]").replace_all(pattern, "%$1");
    join(with_registers.split_whitespace(), " ") + "\n"
}

/// How `output` differs from a file's generated check lines, in the function where it matters most.
pub(crate) fn greatest_change(
    text: &str,
    prefixes: &[&str],
    output: &str,
) -> Option<(String, Change)> {
    let mut generators = CheckGenerator::all_of(text).ok()?.into_iter();
    let (generator, bodies) = generators.find_map(|generator| {
        generator.machine_functions(output).ok().map(|bodies| (generator, bodies))
    })?;
    let language = generator.script.machine_language()?;
    let definitions = change::definitions_in(text);
    let changes =
        recorded_functions(text, prefixes).into_iter().filter_map(|(function, before)| {
            let after: String = bodies
                .get(&function)
                .into_iter()
                .flat_map(|body| &body.lines)
                .map(|line| as_code(line.trim()))
                .collect();
            let definition = definitions.get(&*function);
            let change = || change::between(language, definition.unwrap_or(&""), &before, &after);
            (before != after).then(|| (function.clone(), change()))
        });
    changes.rev().max_by_key(|(_, change)| change.kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_of_the_given_prefixes_are_read_back() {
        let text = "; A-LABEL: name: f\n; A: [[C:%[0-9]+]]:_ = COPY $vgpr0\n\
                    ; B-NEXT: S_NOP 0\n; A-NEXT: S_ENDPGM 0, implicit [[C]]\n";
        let functions = recorded_functions(text, &["A"]);
        assert_eq!(functions["f"], "%C:_ = COPY $vgpr0\nS_ENDPGM 0, implicit %C\n");
    }
}
