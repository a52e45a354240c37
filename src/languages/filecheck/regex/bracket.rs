//! Bracket expressions such as `[^a-f[:digit:]]`.

use super::{CaseSensitivity, RegexError};
use crate::support::text::{eat, eat_while};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    /// Neither `.` nor `[^x]` matches a newline.
    pub fn complement_within_line(mut self) -> Self {
        self.insert(b'\n');
        Self(self.0.map(|word| !word))
    }

    fn add_other_case(&mut self) {
        for lower in b'a'..=b'z' {
            let upper = lower.to_ascii_uppercase();
            if self.contains(lower) || self.contains(upper) {
                self.insert(lower);
                self.insert(upper);
            }
        }
    }
}

/// Parses from just after the `[` through the closing `]`.
pub(super) fn parse(rest: &mut &[u8], case: CaseSensitivity) -> Result<ByteSet, RegexError> {
    let mut set = ByteSet::default();
    let negated = eat(rest, b"^");
    if let [first @ (b']' | b'-'), tail @ ..] = *rest {
        set.insert(*first);
        *rest = tail;
    }
    while !matches!(rest, [] | [b']', ..] | [b'-', b']', ..]) {
        term(rest, &mut set)?;
    }
    if eat(rest, b"-") {
        set.insert(b'-');
    }
    if !eat(rest, b"]") {
        return Err(RegexError::Brackets);
    }
    if case == CaseSensitivity::Insensitive {
        set.add_other_case();
    }
    Ok(if negated { set.complement_within_line() } else { set })
}

fn term(rest: &mut &[u8], set: &mut ByteSet) -> Result<(), RegexError> {
    if rest.starts_with(b"-") {
        return Err(RegexError::Range);
    }
    if eat(rest, b"[:") {
        let name = eat_while(rest, |byte| byte.is_ascii_alphabetic());
        let is_member = class(name).filter(|_| eat(rest, b":]")).ok_or(RegexError::Class)?;
        (0..128).filter(is_member).for_each(|byte| set.insert(byte));
    } else if eat(rest, b"[=") {
        if matches!(rest, [b'-' | b']', ..]) {
            return Err(RegexError::CollatingElement);
        }
        set.insert(collating_element(rest, b"=]")?);
    } else {
        let first = symbol(rest)?;
        let last = if matches!(rest, [b'-', next, ..] if *next != b']') {
            eat(rest, b"-");
            symbol(rest)?
        } else {
            first
        };
        // LLVM orders bytes as signed chars.
        let range = first.cast_signed()..=last.cast_signed();
        if range.is_empty() {
            return Err(RegexError::Range);
        }
        range.for_each(|byte| set.insert(byte.cast_unsigned()));
    }
    Ok(())
}

fn symbol(rest: &mut &[u8]) -> Result<u8, RegexError> {
    if eat(rest, b"[.") {
        return collating_element(rest, b".]");
    }
    rest.split_off_first().copied().ok_or(RegexError::Brackets)
}

fn collating_element(rest: &mut &[u8], end: &[u8]) -> Result<u8, RegexError> {
    let length = memchr::memmem::find(rest, end).ok_or(RegexError::Brackets)?;
    let name = &rest[..length];
    *rest = &rest[length + end.len()..];
    if let [byte] = name {
        return Ok(*byte);
    }
    let is_named = |names: &str| names.split('/').any(|known| known.as_bytes() == name);
    let mut named_bytes = (0..128)
        .filter(|byte: &u8| !byte.is_ascii_alphabetic())
        .zip(POSIX_NAMES.split_whitespace());
    named_bytes
        .find(|(_, names)| is_named(names))
        .map(|(byte, _)| byte)
        .ok_or(RegexError::CollatingElement)
}

/// The portable character set's names, in ASCII order and without the letters.
const POSIX_NAMES: &str = "
    NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab
    FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS
    IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign dollar-sign percent-sign
    ampersand apostrophe left-parenthesis right-parenthesis asterisk plus-sign comma
    hyphen/hyphen-minus period/full-stop slash/solidus zero one two three four five six seven eight
    nine colon semicolon less-than-sign equals-sign greater-than-sign question-mark commercial-at
    left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent
    underscore/low-line grave-accent left-brace/left-curly-bracket vertical-line
    right-brace/right-curly-bracket tilde DEL";

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => |byte| *byte != 0 && byte.is_ascii_control(),
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b'\t'..=b'\r' | b' '),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
