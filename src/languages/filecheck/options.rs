//! What FileCheck's matching flags select.

use std::collections::HashSet;

use super::SyntaxError;
use super::directive::is_word_byte;

/// The matching flags. Each field is named after its flag, and the default is no flag given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Empty means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// Empty means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// The text after each `-D`: `NAME=text` or `#NAME=expression`.
    pub definitions: Vec<Vec<u8>>,
    /// Patterns that must not occur between any two matches.
    pub implicit_check_not: Vec<Vec<u8>>,
    /// Tell runs of spaces and tabs apart.
    pub strict_whitespace: bool,
    /// Make each positive pattern cover a whole line.
    pub match_full_lines: bool,
    /// Match ASCII letters in either case.
    pub ignore_case: bool,
    /// At each label, forget the variables whose names lack a `$`.
    pub enable_var_scope: bool,
    /// Accept a check prefix that no directive uses.
    pub allow_unused_prefixes: bool,
    /// Let the matches of a DAG group overlap.
    pub allow_deprecated_dag_overlap: bool,
}

impl Options {
    pub(crate) fn effective_check_prefixes(&self) -> Vec<&str> {
        or_default(&self.check_prefixes, &["CHECK"])
    }

    pub(crate) fn effective_comment_prefixes(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    /// Only with both flags do the blanks around a pattern count.
    pub(super) fn keeps_outer_blanks(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    pub(super) fn validate_prefixes(&self) -> Result<(), SyntaxError> {
        let mut seen = HashSet::new();
        for prefix in
            self.effective_check_prefixes().into_iter().chain(self.effective_comment_prefixes())
        {
            let problem = if prefix.is_empty() {
                "is empty"
            } else if !prefix.bytes().all(is_word_byte) {
                "may hold only letters, digits, hyphens and underscores"
            } else if !seen.insert(prefix) {
                "occurs twice among the check and comment prefixes"
            } else {
                continue;
            };
            return Err(SyntaxError::general(format!("the prefix '{prefix}' {problem}")));
        }
        Ok(())
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}
