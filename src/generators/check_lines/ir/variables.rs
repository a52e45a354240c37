//! Turns the names in IR into FileCheck variables, each defined where it first stands.

use std::collections::{HashMap, HashSet};

use super::reuse::{LineTemplate, reused_names};
use super::tbaa::Tags;
use super::tokens::{NameToken, Namespace, TokenContext, is_number};
use crate::support::text::static_regex;

pub(super) type VariableKey = (Namespace, String);

/// The variables that are defined so far, by the names in the IR.
pub(super) type Defined = HashMap<VariableKey, CheckVariable>;

#[derive(Clone)]
pub(super) struct CheckVariable {
    name: String,
    /// The text that stands before a local wherever it is met, such as `%`. It is captured too.
    before: String,
    after: String,
}

/// All that decides what a variable is called.
pub(super) struct Naming<'a> {
    pub context: TokenContext,
    pub clash_prefix: &'a str,
    pub tags: &'a Tags,
    pub is_after_llvm_22: bool,
    /// The patterns that these lines replace.
    pub old_patterns: &'a [&'a str],
}

impl Naming<'_> {
    /// The patterns for these lines. Their new variables are added to `defined`.
    pub fn generalise(&self, lines: &[String], defined: &mut Defined) -> Vec<String> {
        let parts_labels =
            matches!(self.context, TokenContext::CodeWithBlocks) && self.parts_dotted_labels();
        let as_before = |line: &String| match line.strip_prefix('.').filter(|_| parts_labels) {
            Some(label) => format!("_{label}"),
            None => line.clone(),
        };
        let lines: Vec<_> = lines.iter().map(as_before).collect();
        let lines: Vec<_> = lines.iter().map(|line| self.context.cut(line)).collect();
        let mut fresh = HashSet::new();
        for token in lines.iter().flat_map(|line| &line.tokens) {
            let variable = defined.entry(key(token)).or_insert_with(|| {
                fresh.insert(key(token));
                self.variable_for(token)
            });
            variable.meet(token);
        }
        let outlines = lines.iter().map(|line| {
            let names = line.tokens.iter().map(|token| defined[&key(token)].name.as_str());
            LineTemplate::new(&line.texts, names.collect())
        });
        // Only the locals that these lines bring in may take an old name.
        let is_fixed = |key: &VariableKey| key.0 != Namespace::Local || !fresh.contains(key);
        let fixed = defined.iter().filter(|(key, _)| is_fixed(key)).map(|(_, it)| &it.name[..]);
        let renamed = reused_names(self.old_patterns, &Vec::from_iter(outlines), fixed);
        let mut pattern_of = |token: &NameToken| {
            let variable = &defined[&key(token)];
            let name = renamed.get(&variable.name[..]).unwrap_or(&variable.name);
            variable.written(token, &self.tags.qualified(name, token), fresh.remove(&key(token)))
        };
        let patterns = lines.iter().map(|line| {
            let variables = line.tokens.iter().map(&mut pattern_of);
            itertools::interleave(line.texts.iter().map(|&text| text.into()), variables).collect()
        });
        patterns.collect()
    }

    /// Up to LLVM 22, the script gave a block such as `.lr.ph` another variable than its uses. Old
    /// checks show which script a function is kept with.
    fn parts_dotted_labels(&self) -> bool {
        let label = static_regex!(r"^\[\[(?:(_\w*:\.\*:\]\])|DOT\w*(?::\.\*:?)?\]\]:?$)");
        let found = self.old_patterns.iter().find_map(|pattern| label.captures(pattern));
        found.map_or(!self.is_after_llvm_22, |found| found.get(1).is_some())
    }

    fn variable_for(&self, token: &NameToken) -> CheckVariable {
        let written = match (token.namespace, token.name.strip_prefix('.')) {
            (Namespace::Local, Some(rest)) => format!("dot{rest}"),
            _ => token.name.trim_start_matches('!').to_owned(),
        };
        let written = written.replace(['.', '-', '$'], "_");
        let clashes = written.to_uppercase().strip_prefix(token.stem).is_some_and(is_number);
        let start = match (token.is_numbered(), clashes) {
            (true, _) => token.stem,
            (false, true) => self.clash_prefix,
            (false, false) => "",
        };
        let captured = |text: &str| match token.namespace {
            Namespace::Local => text.to_owned(),
            _ => String::new(),
        };
        let name = format!("{start}{written}").to_uppercase();
        CheckVariable { name, before: captured(token.before), after: captured(token.after) }
    }
}

fn key(token: &NameToken) -> VariableKey {
    (token.namespace, token.name.to_owned())
}

impl CheckVariable {
    fn meet(&mut self, token: &NameToken) {
        for (captured, here) in [(&mut self.before, token.before), (&mut self.after, token.after)] {
            if captured != here {
                captured.clear();
            }
        }
    }

    fn written(&self, token: &NameToken, name: &str, is_first: bool) -> String {
        let Self { before, after, .. } = self;
        let (lead, tail) = (&token.before[before.len()..], &token.after[after.len()..]);
        match is_first {
            true => format!("{lead}[[{name}:{before}{}{after}]]{tail}", token.pattern()),
            false => format!("{lead}[[{name}]]{tail}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generalised(lines: &[&str], old_patterns: &[&str]) -> Vec<String> {
        let (context, tags) = (TokenContext::CodeWithBlocks, &Tags::default());
        let lines: Vec<_> = lines.iter().map(|&line| line.to_owned()).collect();
        Naming { context, clash_prefix: "", tags, is_after_llvm_22: true, old_patterns }
            .generalise(&lines, &mut Defined::new())
    }

    #[test]
    fn what_always_stands_around_a_name_is_captured_with_it() {
        assert_eq!(
            generalised(&["entry:", "br label %1", "1:", "%.x = call i8 @f() #2"], &[]),
            [
                "[[ENTRY:.*:]]",
                "br label %[[BB1:.*]]",
                "[[BB1]]:",
                "[[DOTX:%.*]] = call i8 @f() #[[ATTR2:[0-9]+]]"
            ]
        );
    }

    #[test]
    fn a_block_with_a_leading_dot_has_one_variable_unless_the_old_checks_have_two() {
        let lines = ["br label %.lr.ph", ".lr.ph:", r#"call void asm "%.x;"()"#];
        assert_eq!(
            generalised(&lines, &[]),
            ["br label %[[DOTLR_PH:.*]]", "[[DOTLR_PH]]:", lines[2]]
        );
        let old = ["br [[DOTLR_PH:label %.*]]", "[[_LR_PH:.*:]]"];
        assert_eq!(generalised(&lines[..2], &old), old);
    }

    #[test]
    fn values_keep_their_old_names_and_a_new_one_gives_way() {
        let old = ["[[TMP1:%.*]] = neg 1", "ret [[TMP1]]"];
        assert_eq!(
            generalised(&["%1 = new", "%2 = neg 1", "ret %2"], &old),
            ["[[TMP2:%.*]] = new", old[0], old[1]]
        );
    }
}
