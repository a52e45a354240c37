//! Finds the directives in a check file.

use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use crate::support::text::{eat, eat_while, parse_ascii};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DirectiveKind {
    /// Matches this many times in a row: once, unless written with `-COUNT-n`.
    Plain(u32),
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
}

pub(crate) const SUFFIXES: [(&str, DirectiveKind); 6] = [
    ("NEXT", DirectiveKind::Next),
    ("SAME", DirectiveKind::Same),
    ("NOT", DirectiveKind::Not),
    ("DAG", DirectiveKind::Dag),
    ("LABEL", DirectiveKind::Label),
    ("EMPTY", DirectiveKind::Empty),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("misspelled directive: use '-', not '_', before the suffix")]
    Underscore,
    #[error("-NOT cannot be combined with another suffix")]
    CombinedNot,
    #[error("-COUNT needs a positive number, as in -COUNT-2:")]
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DirectiveForm {
    pub kind: DirectiveKind,
    /// Written with `{LITERAL}`.
    pub literal: bool,
}

#[derive(Debug)]
pub(crate) struct Directive {
    /// An index into the check prefixes.
    pub prefix: usize,
    pub form: Result<DirectiveForm, Malformed>,
    pub line: usize,
    /// The directive up to its colon, such as `CHECK-NEXT`.
    pub name: Range<usize>,
    /// From the colon to the end of the line.
    pub pattern: Range<usize>,
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// The directives in file order. Comment directives hide the rest of their line.
pub(crate) fn scan<'t>(
    text: &'t [u8],
    check_prefixes: &[&str],
    comment_prefixes: &[&str],
) -> impl Iterator<Item = Directive> + use<'t> {
    let prefixes = check_prefixes.iter().chain(comment_prefixes);
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(prefixes).ok();
    let first_comment_prefix = check_prefixes.len();
    let (mut at, mut line, mut counted_to) = (0, 1, 0);
    std::iter::from_fn(move || {
        while let Some(found) =
            finder.as_ref()?.find(Input::new(text).range(at..)).filter(|found| !found.is_empty())
        {
            let prefix = found.pattern().as_usize();
            let mut rest = &text[found.end()..];
            let starts_word = found.start() == at || !is_word_byte(text[found.start() - 1]);
            let is_comment = prefix >= first_comment_prefix;
            if starts_word && is_comment && rest.starts_with(b":") {
                at = end_of_line(text, found.end());
            } else if let Some(form) =
                (starts_word && !is_comment).then(|| suffix(&mut rest)).flatten()
            {
                let after_colon = text.len() - rest.len();
                // With nothing at all after the colon, LLVM takes the suffix for the pattern.
                let start = if rest.is_empty() { found.end() } else { after_colon };
                at = end_of_line(text, start);
                line += memchr::memchr_iter(b'\n', &text[counted_to..found.start()]).count();
                counted_to = found.start();
                return Some(Directive {
                    prefix,
                    form,
                    line,
                    name: found.start()..after_colon - 1,
                    pattern: start..at,
                });
            } else {
                at = found.end() + eat_while(&mut &text[found.end()..], is_word_byte).len();
            }
        }
        None
    })
}

fn end_of_line(text: &[u8], from: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |length| from + length)
}

/// Reads from the end of a prefix through the colon. `None` if this is no directive.
pub(crate) fn suffix(rest: &mut &[u8]) -> Option<Result<DirectiveForm, Malformed>> {
    if eat(rest, b"_") {
        named_suffix(rest).map(|_| Err(Malformed::Underscore))
    } else if eat(rest, b"-") {
        named_suffix(rest)
    } else {
        modifiers(rest, DirectiveKind::Plain(1)).map(Ok)
    }
}

fn named_suffix(rest: &mut &[u8]) -> Option<Result<DirectiveForm, Malformed>> {
    if eat(rest, b"COUNT-") {
        let count = parse_ascii::<i32>(eat_while(rest, |byte| byte.is_ascii_digit()));
        return match (count, *rest) {
            (Some(count @ 1..), [b':' | b'{', ..]) => {
                modifiers(rest, DirectiveKind::Plain(count.unsigned_abs())).map(Ok)
            }
            _ => Some(Err(Malformed::Count)),
        };
    }
    let kind = eat_kind(rest)?;
    if eat(rest, b"-") {
        let pair = [kind, eat_kind(rest)?];
        let combines_not = pair.contains(&DirectiveKind::Not)
            && pair[0] != pair[1]
            && !pair.contains(&DirectiveKind::Label);
        return (combines_not && eat(rest, b":")).then_some(Err(Malformed::CombinedNot));
    }
    modifiers(rest, kind).map(Ok)
}

fn eat_kind(rest: &mut &[u8]) -> Option<DirectiveKind> {
    SUFFIXES.iter().find(|(name, _)| eat(rest, name.as_bytes())).map(|(_, kind)| *kind)
}

fn modifiers(rest: &mut &[u8], kind: DirectiveKind) -> Option<DirectiveForm> {
    if eat(rest, b":") {
        return Some(DirectiveForm { kind, literal: false });
    }
    let mut separator = b"{";
    while eat(rest, separator) {
        *rest = rest.trim_ascii_start().strip_prefix(b"LITERAL")?.trim_ascii_start();
        if eat(rest, b"}:") {
            return Some(DirectiveForm { kind, literal: true });
        }
        separator = b",";
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forms(text: &str) -> Vec<Result<DirectiveKind, Malformed>> {
        let directives = scan(text.as_bytes(), &["A"], &["COM"]);
        directives.map(|directive| directive.form.map(|form| form.kind)).collect()
    }

    #[test]
    fn a_prefix_counts_at_the_start_of_a_word_outside_comments() {
        let text = "A: x\nXA: x\nCOM: A: x\nA-COUNT-3: x\nA-NEXT{LITERAL}: x\nA-OTHER: x\n";
        assert_eq!(
            forms(text),
            [Ok(DirectiveKind::Plain(1)), Ok(DirectiveKind::Plain(3)), Ok(DirectiveKind::Next)]
        );
    }

    #[test]
    fn near_misses_are_malformed() {
        let expected = [Malformed::Underscore, Malformed::CombinedNot, Malformed::Count];
        assert_eq!(forms("A_NEXT: x\nA-DAG-NOT: x\nA-COUNT-0: x\n"), expected.map(Err));
    }
}
