//! Keeps output from being read as a workflow command of GitHub Actions.
//!
//! The runner (`ActionCommand.cs` in actions/runner) takes two things for a command: a line that
//! starts with `::` after any white space, and `##[` anywhere in a line.

use std::borrow::Cow;

use crate::support::text::static_regex;

/// Puts a space into whatever the runner would take for a command.
pub(super) fn neutralised(text: &str) -> Cow<'_, str> {
    if !text.contains("::") && !text.contains("##[") {
        return text.into();
    }
    static_regex!(r"((?:^|[\r\n])\s*:)(:)|(##)(\[)").replace_all(text, "$1$3 $2$4")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_be_a_command_is_defused() {
        assert_eq!(
            neutralised("a\n  ::error::x\r::add-mask::y"),
            "a\n  : :error::x\r: :add-mask::y"
        );
        assert_eq!(
            neutralised("v_dual_a :: v_dual_b ##[error]"),
            "v_dual_a :: v_dual_b ## [error]"
        );
    }
}
