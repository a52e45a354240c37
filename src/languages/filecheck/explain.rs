//! Words a verdict for people, after it has been decided.

use std::fmt::Write;
use std::ops::Range;

use super::Verdict;
use super::check_file::{CheckDirective, DirectiveOrigin};
use super::directive::DirectiveKind;
use super::excerpt::{Excerpt, line_around};
use super::matcher::{CheckMismatch, MismatchReason};
use crate::support::text::{counted, line_number, lossy};

/// How far the search for the closest line goes, and how much of each line it compares.
const CLOSEST_LINE_REACH: usize = 200;
const CLOSEST_LINE_WIDTH: usize = 200;

impl Verdict<'_> {
    /// One message for each failed directive, starting with `file:line:col: error:`, that shows
    /// the expected line beside the closest actual one. Empty if the input passed.
    pub fn explain(&self, check_file_name: &str, input_name: &str) -> String {
        self.mismatches
            .iter()
            .map(|mismatch| self.explain_mismatch(mismatch, check_file_name, input_name))
            .collect()
    }

    pub(super) fn name_of(&self, check: &CheckDirective) -> String {
        match &check.origin {
            DirectiveOrigin::File { name, .. } => lossy(
                self.file.text[*name..].split(|&byte| byte == b':').next().unwrap_or_default(),
            ),
            DirectiveOrigin::CommandLine(_) => "IMPLICIT-CHECK-NOT".to_owned(),
        }
    }

    fn excerpt_of(&self, check: &CheckDirective) -> Excerpt {
        match &check.origin {
            DirectiveOrigin::File { pattern, .. } => Excerpt::of_file(self.file.text, *pattern),
            DirectiveOrigin::CommandLine(index) => Excerpt::of_flag(
                "--implicit-check-not=",
                &self.file.options.implicit_check_not[*index],
            ),
        }
    }

    fn explain_mismatch(
        &self,
        mismatch: &CheckMismatch,
        check_file_name: &str,
        input_name: &str,
    ) -> String {
        let excerpt = self.excerpt_of(mismatch.check);
        let summary = format!("{}: {}", self.name_of(mismatch.check), mismatch.summary());
        let mut message = excerpt.heading(check_file_name, "error", &summary);
        let role = if mismatch.check.kind == DirectiveKind::Not { "excluded" } else { "expected" };
        let _ = writeln!(message, "  {role}: {}", excerpt.after);
        for (label, offset) in self.actual_lines(mismatch, &excerpt.after) {
            let line = lossy(self.input[line_around(&self.input, offset)].trim_ascii());
            let _ = writeln!(
                message,
                "  {label:>8}: {line}    ({input_name}:{})",
                line_number(&self.input, offset)
            );
        }
        for (written, value) in &mismatch.substitutions {
            let _ = writeln!(message, "      with: {written} = {value:?}");
        }
        message
    }

    /// The input lines worth showing, as labels and offsets.
    fn actual_lines(&self, mismatch: &CheckMismatch, expected: &str) -> Vec<(&'static str, usize)> {
        let span = mismatch.span.clone();
        match (&mismatch.problem, mismatch.check.kind) {
            (MismatchReason::Unsearchable(_), _) => Vec::new(),
            (MismatchReason::Excluded, _) => vec![("found", span.start)],
            (
                MismatchReason::WrongLine(lines @ 2..),
                DirectiveKind::Next | DirectiveKind::Empty,
            ) => {
                let mut line_starts = memchr::memrchr_iter(b'\n', &self.input[..span.start]);
                let next_line = line_starts.nth(lines - 1).map(|newline| ("actual", newline + 1));
                next_line.into_iter().chain([("found", span.start)]).collect()
            }
            (MismatchReason::WrongLine(_), _) => vec![("found", span.start)],
            (MismatchReason::NotFound { .. }, DirectiveKind::Same) => vec![("actual", span.start)],
            (MismatchReason::NotFound { .. }, DirectiveKind::Next | DirectiveKind::Empty) => {
                let next_line = line_around(&self.input, span.start).end + 1;
                (next_line < self.input.len())
                    .then_some(("actual", next_line))
                    .into_iter()
                    .collect()
            }
            (MismatchReason::NotFound { .. }, _) => self
                .closest_line(span, expected)
                .map(|offset| ("closest", offset))
                .into_iter()
                .collect(),
        }
    }

    fn closest_line(&self, searched: Range<usize>, expected: &str) -> Option<usize> {
        let clip = |text: &[u8]| lossy(&text[..text.len().min(CLOSEST_LINE_WIDTH)]);
        let expected = clip(expected.as_bytes());
        let mut offset = searched.start;
        let lines =
            self.input[searched].split_inclusive(|&byte| byte == b'\n').take(CLOSEST_LINE_REACH);
        let scored = lines.filter_map(|line| {
            let start = offset;
            offset += line.len();
            let line = line.trim_ascii();
            (!line.is_empty()).then(|| (strsim::sorensen_dice(&expected, &clip(line)), start))
        });
        scored
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .map(|(_, start)| start)
    }
}

impl CheckDirective<'_> {
    pub(super) fn line(&self) -> Option<usize> {
        match &self.origin {
            DirectiveOrigin::File { line, .. } => Some(*line),
            DirectiveOrigin::CommandLine(_) => None,
        }
    }
}

impl CheckMismatch<'_> {
    pub(super) fn summary(&self) -> String {
        match (&self.problem, self.check.kind) {
            (MismatchReason::NotFound { earlier_matches }, DirectiveKind::Plain(count @ 2..)) => {
                format!("expected string not found in input ({earlier_matches} of {count} matched)")
            }
            (MismatchReason::NotFound { .. }, _) => "expected string not found in input".to_owned(),
            (MismatchReason::WrongLine(0), _) => {
                "is on the same line as the previous match".to_owned()
            }
            (MismatchReason::WrongLine(lines), _) => {
                format!("is {} after the previous match", counted(*lines, "line"))
            }
            (MismatchReason::Excluded, _) => "excluded string found in input".to_owned(),
            (MismatchReason::Unsearchable(error), _) => error.to_string(),
        }
    }
}
