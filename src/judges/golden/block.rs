//! The check lines of one function in a golden.

use crate::languages::assembly::{Code, Language, quoted};
use crate::languages::filecheck::{CheckFile, Options, SyntaxError};
use crate::support::text::{join, static_regex};

/// Block labels hold the function's position in its file, which other cases would change.
const BLOCK_LABEL: &str = "BB{{[0-9]+}}_";
const ESCAPES: [(&str, &str); 2] = [("{{", "{{[{][{]}}"), ("[[", "{{[[][[]}}")];
const BLANK_LINE: &str = "{{ $}}";
const ASSEMBLY_END: &str = ".Lfunc_end{{[0-9]+}}:";

/// Directives without their prefix, such as `-NEXT: v_add_f32 v0, v0, v1`. They pin every line
/// from the function's name to its end, so nothing can be added to a line or between two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GoldenBlock(pub(super) Vec<String>);

impl GoldenBlock {
    pub fn recording(code: &Code) -> Self {
        let name = escaped(&code.name);
        let (mut directives, end) = match code.language {
            Language::Assembly => {
                (vec![format!("-LABEL: {}:", quoted_if_needed(&name))], ASSEMBLY_END)
            }
            Language::Mir => (vec![format!("-LABEL: name: {name}"), ": body: |".to_owned()], "..."),
        };
        directives.extend(code.body.lines().map(|line| match line.trim() {
            _ if line.is_empty() => "-EMPTY:".to_owned(),
            "" => format!("-NEXT: {BLANK_LINE}"),
            text => format!("-NEXT: {}", escaped(&join(text.split_whitespace(), " "))),
        }));
        directives.push(format!("-NEXT: {end}"));
        Self(directives)
    }

    /// For FileCheck on llc's own output, which has escapes in a quoted name.
    pub fn for_listing(code: &Code) -> Self {
        let mut block = Self::recording(code);
        if code.language == Language::Assembly {
            block.0[0] = format!("-LABEL: {}:", escaped(&quoted(&code.name)));
        }
        block
    }

    pub(super) fn function(&self) -> Option<&str> {
        let label = self.0.first()?.strip_prefix("-LABEL:")?.trim();
        label
            .strip_prefix("name:")
            .or_else(|| label.strip_suffix(':'))
            .map(|name| name.trim().trim_matches('"'))
    }

    pub fn lines(&self, prefix: &str) -> String {
        self.0.iter().flat_map(|directive| [prefix, directive, "\n"]).collect()
    }

    /// A block that was cut short matches nothing.
    pub fn matches(&self, code: &Code) -> Result<bool, SyntaxError> {
        let reaches_end =
            self.0.last().is_some_and(|last| last.ends_with(ASSEMBLY_END) || last.ends_with("..."));
        let checks = self.lines("CHECK");
        let input = match code.language {
            Language::Assembly => {
                format!("{}:\n{}.Lfunc_end0:\n", quoted_if_needed(&code.name), code.body)
            }
            Language::Mir => format!("name: {}\nbody: |\n{}...\n", code.name, code.body),
        };
        let options = Options { match_full_lines: true, ..Options::default() };
        Ok(CheckFile::parse(checks.as_bytes(), &options)?.check(input.as_bytes()).passed()
            && reaches_end)
    }

    /// The function's lines as they were recorded.
    pub fn body(&self) -> String {
        let lines =
            self.0.iter().filter_map(|directive| directive.strip_prefix("-NEXT:")).map(str::trim);
        lines
            .filter(|line| ![BLANK_LINE, ASSEMBLY_END, "..."].contains(line))
            .map(|line| unescaped(line) + "\n")
            .collect()
    }
}

fn quoted_if_needed(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$@".contains(c));
    if is_plain { name.to_owned() } else { format!("\"{name}\"") }
}

fn escaped(text: &str) -> String {
    let text =
        ESCAPES.iter().fold(text.to_owned(), |text, (plain, escape)| text.replace(plain, escape));
    static_regex!(r"BB[0-9]+_").replace_all(&text, regex::NoExpand(BLOCK_LABEL)).into_owned()
}

fn unescaped(pattern: &str) -> String {
    ESCAPES.iter().rev().fold(pattern.replace(BLOCK_LABEL, "BB0_"), |text, (plain, escape)| {
        text.replace(escape, plain)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(body: &str) -> Code {
        Code::new(Language::Assembly, "f", body)
    }

    #[test]
    fn a_block_pins_every_line_but_not_the_functions_position() {
        let block = GoldenBlock::recording(&code("\ts_branch .LBB3_1\n\t; [[x]] {{y}}\n"));
        assert!(block.matches(&code("s_branch .LBB7_1\n; [[x]] {{y}}\n")).unwrap());
        for other in
            ["s_branch .LBB3_2\n; [[x]] {{y}}\n", "s_branch .LBB3_1\n; [[x]] {{y}}\nv_nop\n"]
        {
            assert!(!block.matches(&code(other)).unwrap(), "{other}");
        }
        assert_eq!(block.body(), "s_branch .LBB0_1\n; [[x]] {{y}}\n");
    }
}
