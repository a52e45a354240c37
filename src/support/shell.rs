//! Writes commands that can be pasted into a POSIX shell.

use std::ffi::OsStr;

use super::text::join;

pub(crate) fn line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    join(words.into_iter().map(word), " ")
}

/// Unlike `shlex`, leaves `-flag=a,b` bare, as people write it.
pub(crate) fn word(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
