//! `--dump-input`: the input, annotated with what matched and what did not.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Verdict;
use super::check_file::CheckDirective;
use crate::support::text::lossy;

pub(crate) const LEGEND: &str = "\
The input is shown as it was matched, with its line numbers. Notes stand below their line:
  ^~~ CHECK (line N)           the directive on line N of the check file matched here (with -v)
  !~~ CHECK (line N): reason   the directive failed; its match, or its search, starts here
--dump-input=always|fail|never says when to show it, --dump-input-filter=all|annotation-full|
annotation|error which lines, and --dump-input-context=N how many lines around those.
";

/// In rising order: of several flags, the highest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum DumpWhen {
    Never,
    Fail,
    Always,
    Help,
}

/// In rising order: of several flags, the highest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Filter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DumpOptions {
    /// Unlike LLVM's, our messages show the actual line themselves, so the default is never.
    pub when: Option<DumpWhen>,
    pub filter: Option<Filter>,
    pub context: Option<usize>,
    pub verbose: bool,
}

const DEFAULT_CONTEXT: usize = 5;

struct Annotation {
    is_error: bool,
    text: String,
}

impl Verdict<'_> {
    /// Empty unless the options ask for a dump of this outcome.
    pub(crate) fn dump(&self, options: &DumpOptions) -> String {
        let default_filter = match options.when {
            Some(DumpWhen::Always) => Filter::All,
            Some(DumpWhen::Fail) if !self.passed() => Filter::Error,
            None if options.verbose && !self.passed() => Filter::Error,
            _ => return String::new(),
        };
        let filter = options.filter.unwrap_or(default_filter);
        let context = options.context.unwrap_or(DEFAULT_CONTEXT);
        let notes = self.notes_by_line();
        let selects = |notes: &Vec<Annotation>| {
            filter != Filter::Error || notes.iter().any(|note| note.is_error)
        };
        let is_shown = |index: usize| {
            let mut nearby =
                notes.range(index.saturating_sub(context)..=index.saturating_add(context));
            filter == Filter::All || nearby.any(|(_, notes)| selects(notes))
        };
        let mut dump = String::from("Input was:\n");
        let mut after_gap = false;
        for (index, line) in self.input.split(|&byte| byte == b'\n').enumerate() {
            let shown = is_shown(index);
            if shown {
                let _ = writeln!(dump, "{:>6} | {}", index + 1, lossy(line));
                for note in notes.get(&index).into_iter().flatten() {
                    let _ = writeln!(dump, "       | {}", note.text);
                }
            } else if !after_gap {
                dump.push_str("   ...\n");
            }
            after_gap = !shown;
        }
        dump
    }

    fn notes_by_line(&self) -> BTreeMap<usize, Vec<Annotation>> {
        let newlines: Vec<_> = memchr::memchr_iter(b'\n', &self.input).collect();
        let matches = self.matches.iter().flatten().map(|(check, span)| (*check, span, None));
        let mismatches = self
            .mismatches
            .iter()
            .map(|mismatch| (mismatch.check, &mismatch.span, Some(mismatch.summary())));
        let mut notes = BTreeMap::<_, Vec<_>>::new();
        for (check, span, error) in matches.chain(mismatches) {
            let index = newlines.partition_point(|&newline| newline < span.start);
            let line_start = index.checked_sub(1).map_or(0, |previous| newlines[previous] + 1);
            let end = newlines.get(index).map_or(span.end, |&line_end| line_end.min(span.end));
            let marker = format!(
                "{}{}{}",
                " ".repeat(span.start - line_start),
                if error.is_some() { '!' } else { '^' },
                "~".repeat((end - span.start).saturating_sub(1)),
            );
            let reason = error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
            let text = format!("{marker} {}{reason}", self.label_of(check));
            notes.entry(index).or_default().push(Annotation { is_error: error.is_some(), text });
        }
        notes
    }

    fn label_of(&self, check: &CheckDirective) -> String {
        match check.line() {
            Some(line) => format!("{} (line {line})", self.name_of(check)),
            None => self.name_of(check),
        }
    }
}
