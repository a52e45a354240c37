//! Small helpers for scanning bytes and wording messages.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

/// Removes `prefix` from the front of `rest`, if it is there.
pub(crate) fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|tail| *rest = tail).is_some()
}

/// Removes and returns the leading bytes that satisfy `keep`.
pub(crate) fn eat_while<'t>(rest: &mut &'t [u8], keep: impl Fn(u8) -> bool) -> &'t [u8] {
    let length = rest.iter().position(|&byte| !keep(byte)).unwrap_or(rest.len());
    let (taken, tail) = rest.split_at(length);
    *rest = tail;
    taken
}

pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn skip_blanks(rest: &mut &[u8]) {
    eat_while(rest, is_blank);
}

pub(crate) fn trim_blanks_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}

pub(crate) fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, text).map(|index| (&text[..index], &text[index + 1..]))
}

pub(crate) fn parse_ascii<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

pub(crate) fn lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

/// The trimmed pieces between the separators that stand outside all brackets.
pub(crate) fn split_outside_brackets(
    text: &str,
    is_separator: fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut depth = 0_i32;
    let pieces = text.split(move |c| {
        depth += i32::from(matches!(c, '(' | '[' | '<')) - i32::from(matches!(c, ')' | ']' | '>'));
        depth == 0 && is_separator(c)
    });
    pieces.map(str::trim).filter(|piece| !piece.is_empty())
}

/// The line, from 1, that holds the byte at `offset`.
pub(crate) fn line_number(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset]).count() + 1
}

pub(crate) fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// "1 file", "2 files".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many were left out.
pub(crate) fn abridged<T: Display>(items: &[T], most: usize) -> String {
    with_more(join(items.iter().take(most), ", "), items.len().saturating_sub(most))
}

/// A list, and how many items it leaves out.
pub(crate) fn with_more(shown: String, more: usize) -> String {
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// At most this many characters, and a mark if there were more.
pub(crate) fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    text.char_indices()
        .nth(most)
        .map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// "; did you mean `x`?" for the closest of `known`, else the whole list.
pub(crate) fn suggestion<T: AsRef<str>>(
    unknown: &str,
    known: impl IntoIterator<Item = T>,
) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    let distance = |name: &&&str| strsim::damerau_levenshtein(unknown, name);
    match known.iter().min_by_key(distance).filter(|name| distance(name) <= 2) {
        Some(closest) => format!("; did you mean `{closest}`?"),
        None => format!("; expected one of {}", abridged(&known, 24)),
    }
}

/// Sixteen hex digits that tell texts apart.
pub(crate) fn short_digest(text: impl AsRef<[u8]>) -> String {
    blake3::hash(text.as_ref()).to_hex()[..16].to_owned()
}

/// A regex written in this program, compiled on first use.
macro_rules! static_regex {
    ($source:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the regex is valid"));
        &*REGEX
    }};
}
pub(crate) use static_regex;
