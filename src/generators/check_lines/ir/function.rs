//! Writes the check lines of IR functions.

use std::collections::HashMap;

use super::super::options::{CheckedGlobals, ScriptOptions};
use super::super::writer::{CheckBlock, prefixes_of, split_check_line};
use super::super::{Head, RecordedRun, Writer, literal};
use super::module::{Define, without_comment};
use super::tbaa::Tags;
use super::tokens::{Namespace, TokenContext};
use super::variables::{Defined, Naming};
use crate::support::text::static_regex;

/// What carries over from one function of a file to the next.
pub(super) struct Recorder<'a> {
    pub options: &'a ScriptOptions,
    /// By function and prefix.
    old_patterns: HashMap<(&'a str, &'a str), Vec<&'a str>>,
    tags: HashMap<String, Tags>,
    /// The variables for globals that each prefix has defined.
    globals: HashMap<String, Defined>,
}

impl<'a> Recorder<'a> {
    pub fn new(lines: &[&'a str], options: &'a ScriptOptions, runs: &[RecordedRun]) -> Self {
        let mut tags = HashMap::new();
        for (prefix, run) in prefixes_of(runs) {
            let module = if options.version >= 6 { &run.output.text } else { "" };
            tags.entry(prefix.to_owned()).or_insert_with(|| Tags::of(module));
        }
        Self { options, old_patterns: old_patterns(lines), tags, globals: HashMap::new() }
    }

    /// The variables that a check line of `prefix` can use.
    pub fn visible(&self, outer_prefixes: &[String], prefix: &str) -> Defined {
        let prefixes = outer_prefixes.iter().map(String::as_str).chain([prefix]);
        prefixes.filter_map(|prefix| self.globals.get(prefix)).flat_map(Defined::clone).collect()
    }

    /// Notes the variables for globals that `prefix` has just defined.
    pub fn remember(&mut self, outer_prefixes: &[String], prefix: &str, mut defined: Defined) {
        let earlier = self.visible(outer_prefixes, prefix);
        defined.retain(|key, _| key.0 != Namespace::Local && !earlier.contains_key(key));
        self.globals.entry(prefix.to_owned()).or_default().extend(defined);
    }

    pub fn naming(&self, prefix: &str, context: TokenContext) -> Naming<'_> {
        let (clash_prefix, is_after_llvm_22) =
            (&self.options.ir.clash_prefix, self.options.llvm_major > 22);
        Naming {
            context,
            clash_prefix,
            tags: &self.tags[prefix],
            is_after_llvm_22,
            old_patterns: &[],
        }
    }

    pub fn write(&mut self, block: CheckBlock, writer: &mut Writer) {
        let CheckBlock { function, prefix, outer_prefixes, body } = block;
        let Head::Define(define) = &body.head else { return };
        let ScriptOptions { version, ir, includes_generated_functions, .. } = self.options;
        let mut defined = self.visible(outer_prefixes, prefix);
        let context = if *version >= 5 { TokenContext::CodeWithBlocks } else { TokenContext::Code };
        let mut patterns = |lines: Vec<String>, old_patterns| {
            if ir.preserves_names && !includes_generated_functions {
                return lines;
            }
            Naming { old_patterns, ..self.naming(prefix, context) }.generalise(&lines, &mut defined)
        };
        let signature = patterns(vec![self.signature(define)], &[]).concat();
        self.write_head(block, define, &signature, writer);
        let old = self.old_patterns.get(&(function, prefix)).map_or(&[][..], Vec::as_slice);
        let code = patterns(body.lines.iter().map(|line| self.code_of(line)).collect(), old);
        self.write_code(block, &code, writer);
        self.remember(outer_prefixes, prefix, defined);
    }

    /// Where metadata is not checked, neither is that which is attached to the function.
    fn signature(&self, define: &Define) -> String {
        let signature = literal(without_comment(&define.signature));
        if self.options.checked_globals() != CheckedGlobals::None {
            return signature.into_owned();
        }
        let attachment = static_regex!(r"!([a-zA-Z_]\w*)(\s+![0-9]+)?\s*");
        let hidden = attachment.replace_all(&signature, |found: &regex::Captures| {
            if &found[1] == "dbg" { &found[0] } else { "{{.*}}" }.to_owned()
        });
        static_regex!(r"(\{\{\.\*\}\})+").replace_all(&hidden, "$1").into_owned()
    }

    fn code_of(&self, line: &str) -> String {
        let code = match self.options.ir.checks_comments {
            true => line.split_once("; preds = ").map_or(line, |(code, _)| code.trim_end()),
            false => without_comment(line),
        };
        literal(code).into_owned()
    }

    fn write_head(&self, block: CheckBlock, define: &Define, signature: &str, writer: &mut Writer) {
        let (CheckBlock { function, prefix, .. }, version) = (block, self.options.version);
        if let Some(attributes) = &define.attributes {
            writer.generate(&format!("; {prefix}: Function Attrs: {attributes}"));
        }
        let start = match (self.options.checks_signature(), version) {
            (false, _) => String::new(),
            (true, 1) => "define {{[^@]+}}".to_owned(),
            (true, _) => format!("define {}", literal(&define.result)),
        };
        // A label can define no variable.
        let in_label = match signature.contains("[[") {
            true => usize::from(version >= 3),
            false => signature.len(),
        };
        let (label, rest) = signature.split_at(in_label);
        writer.generate(&format!("; {prefix}-LABEL: {start}@{function}{label}"));
        if !rest.is_empty() {
            writer.generate(&format!("; {prefix}-SAME: {rest}"));
        }
    }

    fn write_code(
        &self,
        CheckBlock { prefix, body, .. }: CheckBlock,
        code: &[String],
        writer: &mut Writer,
    ) {
        let mut follows_gap = false;
        for (pattern, line) in code.iter().zip(&body.lines) {
            if line.is_empty() && self.options.version >= 7 {
                writer.generate(&format!("; {prefix}-EMPTY:"));
            } else if pattern.is_empty() {
                follows_gap = true;
            } else if std::mem::take(&mut follows_gap) {
                writer.generate(&format!("; {prefix}:       {pattern}"));
            } else {
                let next = self.options.filters.next_suffix();
                writer.generate(&format!("; {prefix}{next}:  {pattern}"));
            }
        }
        if !code.is_empty() {
            writer.generate(";");
        }
    }
}

/// The script finds no function in a label that lacks the `(`, so there it reuses no names.
fn old_patterns<'l>(lines: &[&'l str]) -> HashMap<(&'l str, &'l str), Vec<&'l str>> {
    let label = static_regex!(r#"^(?:define [^@]*)?@"?([\w.$-]+)"?\s*\("#);
    let (mut patterns, mut open) = (HashMap::<_, Vec<_>>::new(), None);
    for line in lines {
        open = match (split_check_line(line), open) {
            (Some((prefix, "LABEL", pattern)), _) => {
                label.captures(pattern).map(|found| (found.extract::<1>().1[0], prefix))
            }
            (Some((prefix, suffix, pattern)), Some(block @ (_, own))) if prefix == own => {
                patterns.entry(block).or_default().extend((suffix != "SAME").then_some(pattern));
                open
            }
            _ => None,
        };
    }
    patterns
}
