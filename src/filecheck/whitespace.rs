//! FileCheck's view of whitespace: CRLF is LF, and a run of blanks is one space.

use std::borrow::Cow;

use memchr::{memchr, memmem};

use super::Options;
use crate::text::is_blank;

pub(super) fn canonical_input(input: &[u8], options: &Options) -> Vec<u8> {
    let mut text = input.to_vec();
    if memchr(b'\r', input).is_some() {
        let mut following = input.iter().skip(1);
        text.retain(|&byte| (byte, following.next()) != (b'\r', Some(&b'\n')));
    }
    if !options.strict_whitespace {
        collapse_blanks(&mut text);
    }
    text
}

pub(super) fn canonical_pattern<'t>(pattern: &'t [u8], options: &Options) -> Cow<'t, [u8]> {
    let has_runs = || memchr(b'\t', pattern).is_some() || memmem::find(pattern, b"  ").is_some();
    let mut pattern = Cow::Borrowed(pattern);
    if !options.strict_whitespace && has_runs() {
        collapse_blanks(pattern.to_mut());
    }
    pattern
}

/// Maps an offset in a collapsed pattern back to the pattern as it was written.
pub(super) fn written_offset(written: &[u8], offset: usize, options: &Options) -> usize {
    let is_dropped = |index: usize| index > 0 && is_blank(written[index]) && is_blank(written[index - 1]);
    let mut kept = (0..written.len()).filter(|&index| options.strict_whitespace || !is_dropped(index));
    kept.nth(offset).unwrap_or(written.len())
}

/// Free of branches, because blanks in assembly come too often to predict.
fn collapse_blanks(text: &mut Vec<u8>) {
    let mut length = 0;
    let mut after_blank = false;
    for index in 0..text.len() {
        let byte = text[index];
        let blank = is_blank(byte);
        text[length] = if blank { b' ' } else { byte };
        length += usize::from(!(blank & after_blank));
        after_blank = blank;
    }
    text.truncate(length);
}
