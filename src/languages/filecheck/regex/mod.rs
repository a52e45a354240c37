//! POSIX extended regular expressions over bytes, in LLVM's dialect.
//!
//! The `regex` crate prefers the first alternative, gives `\d` a meaning and has no
//! back-references, so it would change verdicts. Here the leftmost, longest match wins.

mod anchors;
mod backtrack;
mod bracket;
mod error;
mod nfa;
mod search;
mod syntax;

use std::ops::Range;

pub(super) use error::RegexError;
use nfa::Nfa;

/// Whether letters match in either case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CaseSensitivity {
    Sensitive,
    Insensitive,
}

pub(super) struct Regex {
    nfa: Nfa,
}

pub(super) struct RegexMatch {
    pub span: Range<usize>,
    /// Indexed by group number. Only groups outside any repetition or alternation are
    /// meaningful, and FileCheck's variables are always such groups.
    pub groups: Vec<Range<usize>>,
}

/// Matching back-references is NP-hard, so that search has a budget.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct TooComplex;

impl Regex {
    pub fn new(source: &[u8], case: CaseSensitivity) -> Result<Self, RegexError> {
        let nfa = Nfa::compile(&syntax::parse(source, case)?, case)?;
        Ok(Self { nfa })
    }

    pub fn find(&self, text: &[u8]) -> Result<Option<RegexMatch>, TooComplex> {
        if self.nfa.needs_backtracking() {
            backtrack::find(&self.nfa, text)
        } else {
            Ok(search::find(&self.nfa, text))
        }
    }
}

/// Validates `source` and counts its groups.
pub(super) fn count_groups(source: &[u8]) -> Result<usize, RegexError> {
    syntax::parse(source, CaseSensitivity::Sensitive).map(|syntax| syntax.groups)
}

/// The first place in `text` that holds `literal`.
pub(super) fn find_literal(text: &[u8], literal: &[u8]) -> Option<usize> {
    // That is nearly always on the next line, where building a searcher would cost more.
    const NEARBY: usize = 64;
    let is_match =
        |&start: &usize| text.get(start) == literal.first() && text[start..].starts_with(literal);
    (0..NEARBY).find(is_match).or_else(|| memchr::memmem::find(text, literal))
}

/// Appends a regex that matches exactly `text`.
pub(super) fn escape_into(regex: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        if syntax::is_special(byte) {
            regex.push(b'\\');
        }
        regex.push(byte);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captures<'t>(regex: &str, text: &'t str) -> Option<Vec<&'t str>> {
        let regex = Regex::new(regex.as_bytes(), CaseSensitivity::Sensitive).unwrap();
        let found = regex.find(text.as_bytes()).unwrap()?;
        let groups = found.groups.into_iter().skip(1);
        let spans = std::iter::once(found.span).chain(groups);
        Some(spans.map(|span| &text[span]).collect())
    }

    #[test]
    fn the_longest_alternative_wins_in_captures_too() {
        assert_eq!(captures("(:|:=)(=?)", "a := b").unwrap(), [":=", ":=", ""]);
    }

    #[test]
    fn earlier_parts_take_what_later_parts_can_spare() {
        assert_eq!(captures("(a*)(ab)", "caaab").unwrap(), ["aaab", "aa", "ab"]);
    }

    #[test]
    fn backslash_d_is_the_letter() {
        assert_eq!(captures(r"\d+", "12 dd").unwrap(), ["dd"]);
    }

    #[test]
    fn only_an_explicit_class_crosses_lines() {
        assert_eq!(captures("a.b|a[^x]b", "a\nb"), None);
        assert_eq!(captures("a[[:space:]]b$", "a\nb\nc").unwrap(), ["a\nb"]);
    }

    #[test]
    fn a_back_reference_repeats_the_capture() {
        assert_eq!(captures(r"(v[0-9]+), \1$", "v1, v12, v12").unwrap(), ["v12, v12", "v12"]);
    }

    #[test]
    fn copied_anchors_behave_as_in_llvm() {
        assert_eq!(captures(r"(^a)\1", "aa"), None);
        assert_eq!(captures("(^|x){2}b", "b"), None);
        assert_eq!(captures("[[:<:]]^a(x{70})?", "a"), None);
        assert_eq!(captures("(^|x){2}b", "xb").unwrap()[0], "xb");
    }

    #[test]
    fn nested_repetition_finishes() {
        let text = "a".repeat(5000);
        assert_eq!(captures("(a*)*(a|aa)+[bc]", &text), None);
        assert_eq!(captures(r"(x?)(a|aa)*\1[bc]", &text[..200]), None);
    }

    #[test]
    fn hopeless_back_references_give_up() {
        let regex =
            Regex::new(br"(a*)(a*)(a*)(a*)(a*)\1\2\3\4\5[bc]", CaseSensitivity::Sensitive).unwrap();
        assert_eq!(regex.find(&[b'a'; 400]).err(), Some(TooComplex));
    }

    #[test]
    fn malformed_and_oversized_regexes_are_refused() {
        let deep = format!("{}a{}", "(".repeat(5000), ")".repeat(5000));
        let huge = "(((a{255}){255}){255}){255}";
        for source in ["", "a|", "*", "a**", "(", "a)", "[a", "[b-a]", "a{2,1}", r"\1", &deep, huge]
        {
            assert!(Regex::new(source.as_bytes(), CaseSensitivity::Sensitive).is_err(), "{source}");
        }
    }
}
