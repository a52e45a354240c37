//! Writes commands that can be pasted into a POSIX shell.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::text::join;

pub(crate) fn line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    join(words.into_iter().map(word), " ")
}

/// Unlike `shlex`, leaves `-flag=a,b` bare, as people write it.
pub(crate) fn word(word: impl AsRef<OsStr>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:@%".contains(c);
    // A terminal or a log does not give back control characters, or what looks like a CI command.
    let is_printable = |text: &&str| !text.contains(char::is_control) && !text.contains("##[");
    match word.as_ref().to_str().filter(is_printable) {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text.to_owned(),
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => through_printf(word.as_ref().as_bytes()),
    }
}

/// `$'…'` would be shorter, but dash lacks it.
fn through_printf(bytes: &[u8]) -> String {
    // `$(…)` drops the newlines at the end, so those follow it.
    let end = bytes.iter().rposition(|&byte| byte != b'\n').map_or(0, |last| last + 1);
    let escape = |&byte: &u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"_./".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let format: String = bytes[..end].iter().map(escape).collect();
    format!("\"$(printf '{format}'){}\"", "\n".repeat(bytes.len() - end))
}

pub(crate) fn looks_like_flag(word: &OsStr) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

/// The path, spelled so that no program takes it for a flag.
pub(crate) fn operand(path: &Path) -> OsString {
    if looks_like_flag(path.as_os_str()) { Path::new(".").join(path).into() } else { path.into() }
}
