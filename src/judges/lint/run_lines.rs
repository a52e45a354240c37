//! RUN lines that repeat another, or that compile functions for nothing.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Lint, LintFinding, directives};
use crate::languages::filecheck::directive::DirectiveKind;
use crate::languages::filecheck::flags::FileCheckFlags;
use crate::languages::lit::{RunLine, Script, independent_groups};
use crate::languages::source::{Source, SourceFunction, SourceKind};
use crate::languages::update_note::generated_by;
use crate::support::text::{abridged, join, static_regex};

pub(super) fn duplicates(script: &Script) -> Vec<LintFinding> {
    let lines = &script.run_lines;
    // A line that reads `%t` may see other contents each time, unless nothing ran in between.
    let groups = independent_groups(lines);
    let stands_alone = |index: usize| groups.iter().any(|group| group.members == [index]);
    let findings =
        lines.iter().enumerate().filter(|(_, line)| !line.commands.0.is_empty()).filter_map(
            |(index, line)| {
                let is_repeated = |earlier: &&RunLine| {
                    earlier.commands == line.commands
                        && (stands_alone(index) || earlier.number == index)
                };
                let earlier = lines[..index].iter().find(is_repeated)?;
                Some(LintFinding {
                    line: line.line,
                    lint: Lint::DuplicateRunLine,
                    message: format!("this RUN line repeats line {}", earlier.line),
                })
            },
        );
    findings.collect()
}

pub(super) fn unchecked_functions(
    text: &str,
    kind: SourceKind,
    script: &Script,
) -> Vec<LintFinding> {
    let source = Source::new(kind, text.to_owned());
    let coverage = CheckedFunctions {
        text,
        functions: source.functions(),
        is_generated: generated_by(text).is_some(),
    };
    let findings = script.run_lines.iter().filter_map(|line| {
        let flags = checks_compiled_code(line)?;
        let unchecked = coverage.unchecked_by(&flags);
        let message = format!(
            "no directive of {} checks {} of the {} functions that this RUN line compiles: {}",
            join(flags.options.effective_check_prefixes(), ", "),
            unchecked.len(),
            source.functions().len(),
            abridged(&unchecked, 20),
        );
        (!unchecked.is_empty()).then_some(LintFinding {
            line: line.line,
            lint: Lint::UncheckedFunction,
            message,
        })
    });
    findings.collect()
}

/// FileCheck's flags, if the line checks llc's code for this file rather than its messages.
fn checks_compiled_code(line: &RunLine) -> Option<FileCheckFlags> {
    let calls: Vec<_> = line.calls().collect();
    let [.., llc, filecheck] = &calls[..] else { return None };
    let arguments = llc.llvm_arguments();
    let discards_code = arguments.emits_nothing() || arguments.outputs.contains(&"/dev/null");
    let is_compile =
        llc.program == "llc" && llc.nots.is_empty() && !discards_code && calls[0].reads_source();
    filecheck
        .filecheck_on_source()
        .filter(|flags| is_compile && flags.options.implicit_check_not.is_empty())
}

struct CheckedFunctions<'a> {
    text: &'a str,
    functions: &'a [SourceFunction],
    is_generated: bool,
}

impl<'a> CheckedFunctions<'a> {
    /// A function is checked if a directive names it, or stands in it or just above it.
    fn unchecked_by(&self, flags: &FileCheckFlags) -> Vec<&'a str> {
        let mut is_checked: IndexMap<_, _> =
            self.functions.iter().map(|function| (function.name.as_str(), false)).collect();
        let mut named = HashSet::new();
        for directive in directives(self.text, flags) {
            let pattern = self.text.get(directive.pattern).unwrap_or_default();
            let is_label = directive.form.is_ok_and(|form| form.kind == DirectiveKind::Label);
            if is_label || !self.is_generated {
                let words = static_regex!(r"[\w.$-]+").find_iter(pattern).map(|word| word.as_str());
                named.extend(words.filter(|word| is_checked.contains_key(word)));
            }
            let around =
                self.functions.partition_point(|function| function.last_line < directive.line);
            if let Some(function) = self.functions.get(around) {
                is_checked[function.name.as_str()] = true;
            }
        }
        // Hand-written checks that name no function are about the module as a whole.
        if named.is_empty() && !self.is_generated {
            return Vec::new();
        }
        let matters = |function: &&SourceFunction| self.is_generated || !function.is_referenced;
        let names = self.functions.iter().filter(matters).map(|function| function.name.as_str());
        names.filter(|name| !is_checked[name] && !named.contains(name)).collect()
    }
}
