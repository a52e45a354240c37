//! The verdicts on functions whose code has changed, as `bless` and `diff` list them.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::BOLD;
use crate::model::{Judgement, WrongValue};
use crate::support::text::{abridged, counted};

const LINES_SHOWN: usize = 15;
const FUNCTIONS_NAMED: usize = 12;

/// Results under a few words, such as their file or their reason.
pub(super) struct FunctionIndex<'r> {
    results: Vec<&'r Judgement>,
    words: fn(&Judgement) -> String,
}

impl<'r> FunctionIndex<'r> {
    pub fn by_file(results: impl IntoIterator<Item = &'r Judgement>) -> Self {
        Self { results: results.into_iter().collect(), words: |result| result.subject.path() }
    }

    /// For those that are unverified, or pass with gaps.
    pub fn by_reason(results: impl IntoIterator<Item = &'r Judgement>) -> Self {
        let words = |result: &Judgement| match result.gaps() {
            [] => result.outcome.headline(),
            [gap, ..] => format!("passes with a gap: {}", gap.message),
        };
        Self { words, ..Self::by_file(results) }
    }

    /// For wrong code that is known, or only disputed.
    pub fn by_deviation(results: impl IntoIterator<Item = &'r Judgement>) -> Self {
        let words = |result: &Judgement| {
            let name = |wrong: &WrongValue| match &wrong.looks_like {
                Some(similar) => similar.id.clone(),
                None => format!("{} (disputed)", wrong.cause_name()),
            };
            let causes = result.outcome.wrong_value().into_iter().flat_map(WrongValue::causes);
            result
                .outcome
                .deviation()
                .map_or_else(|| causes.map(name).unique().join(", "), Into::into)
        };
        Self { words, ..Self::by_file(results) }
    }

    pub fn results(&self) -> impl Iterator<Item = &'r Judgement> {
        self.results.iter().copied()
    }

    /// Each counts once, in however many cells.
    pub fn function_count(&self) -> usize {
        self.results().map(|it| (it.subject.path(), it.subject.function())).unique().count()
    }

    /// The words with the most functions come first.
    pub fn lines(&self, shows_all: bool) -> Vec<String> {
        let mut groups = IndexMap::<_, IndexSet<_>>::new();
        for result in self.results() {
            groups.entry((self.words)(result)).or_default().extend(result.subject.function_name());
        }
        groups.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        let most = |usual| if shows_all { usize::MAX } else { usual };
        let line = |(words, names): (&String, &IndexSet<_>)| {
            format!("{words}: {}", abridged(&Vec::from_iter(names), most(FUNCTIONS_NAMED)))
        };
        let rest: usize = groups.values().skip(most(LINES_SHOWN)).map(IndexSet::len).sum();
        let more = (rest > 0).then(|| format!("and {}", counted(rest, "more function")));
        groups.iter().take(most(LINES_SHOWN)).map(line).chain(more).collect()
    }

    /// For the terminal. It is empty if there are no results.
    pub fn section(&self, heading: &str, shows_all: bool) -> String {
        if self.results.is_empty() {
            return String::new();
        }
        let (count, lines) = (counted(self.function_count(), "function"), self.lines(shows_all));
        format!("{BOLD}{heading}{BOLD:#}: {count}\n  {}\n\n", lines.join("\n  "))
    }
}
