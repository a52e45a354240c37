//! FileCheck's view of whitespace: CRLF is LF, and a run of blanks is one space.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::{memchr, memmem};

use super::Options;
use crate::support::text::is_blank;

static TWO_SPACES: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new(b"  "));

pub(super) fn canonical_input(mut text: Vec<u8>, options: &Options) -> Vec<u8> {
    if memchr(b'\r', &text).is_some() {
        let mut doomed =
            memmem::find_iter(&text, b"\r\n").collect::<Vec<_>>().into_iter().peekable();
        let mut offsets = 0..;
        text.retain(|_| offsets.next().is_some_and(|offset| doomed.next_if_eq(&offset).is_none()));
    }
    if !options.strict_whitespace {
        collapse_blanks(&mut text);
    }
    text
}

pub(super) fn canonical_pattern<'t>(pattern: &'t [u8], options: &Options) -> Cow<'t, [u8]> {
    let has_runs = || memchr(b'\t', pattern).is_some() || TWO_SPACES.find(pattern).is_some();
    let mut pattern = Cow::Borrowed(pattern);
    if !options.strict_whitespace && has_runs() {
        collapse_blanks(pattern.to_mut());
    }
    pattern
}

/// Maps an offset in a collapsed pattern back to the pattern as it was written.
pub(super) fn written_offset(written: &[u8], offset: usize, options: &Options) -> usize {
    let is_dropped =
        |index: usize| index > 0 && is_blank(written[index]) && is_blank(written[index - 1]);
    let mut kept =
        (0..written.len()).filter(|&index| options.strict_whitespace || !is_dropped(index));
    kept.nth(offset).unwrap_or(written.len())
}

/// In place, and in long strides: fresh memory costs as much as the matching does.
fn collapse_blanks(text: &mut Vec<u8>) {
    text.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
    let (mut read, mut written) = (0, 0);
    while read < text.len() {
        let kept = TWO_SPACES.find(&text[read..]).map_or(text.len() - read, |run| run + 1);
        text.copy_within(read..read + kept, written);
        (read, written) = (read + kept, written + kept);
        read += text[read..].iter().take_while(|&&byte| byte == b' ').count();
    }
    text.truncate(written);
}
