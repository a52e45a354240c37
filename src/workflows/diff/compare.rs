//! Compares each result with that of the older toolchain, and groups those that share a cause.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::judges::change;
use crate::model::{
    Cause, Change, ChangeKind, Check, Failure, Judgement, Note, Outcome, ResourceChange,
    SinceBaseline, Status, Subject, ToolFailure, Trend, WrongValue,
};
use crate::support::files::read_text;
use crate::support::text::join;

/// Results that share a cause, as indices into the newer report.
pub(crate) type CauseGroups = IndexMap<String, Vec<usize>>;

#[derive(Default)]
pub(crate) struct ToolchainComparison {
    /// Apart from wrong code that nothing accounts for, which reports list by itself.
    pub worse: CauseGroups,
    /// RUN lines whose check lines match the code of only one side.
    pub stale: CauseGroups,
    /// Verdicts that got better, or changed in another way.
    pub other_verdicts: CauseGroups,
    pub forms: CauseGroups,
    /// Functions, each counted once in each cell.
    pub lesser_changes: HashMap<ChangeKind, usize>,
    /// Results for which the older llc gave no code, and nothing can be said.
    pub without_code: CauseGroups,
}

/// One check with both toolchains.
pub(super) struct ResultPair {
    pub before: Option<Judgement>,
    pub after: Judgement,
    /// By the names of the functions.
    pub changes: Vec<(String, Change)>,
    /// It is a RUN line whose functions have results of their own.
    pub is_counted_by_function: bool,
}

pub(super) fn pair_up(old: Vec<Judgement>, new: Vec<Judgement>) -> Vec<ResultPair> {
    let mut earlier: HashMap<_, _> = old.into_iter().map(|it| (it.subject.clone(), it)).collect();
    // Most cells share their code with others.
    let mut classified = HashMap::<Versions, Vec<_>>::new();
    let pair = |after: Judgement| {
        let before = earlier.remove(&after.subject);
        let changes = before.as_ref().and_then(code_of).zip(code_of(&after)).map(|(old, new)| {
            let classify = |(ir, old, new): &Versions| change::in_each_function(ir, old, new);
            classified.entry((source_of(&after), old, new)).or_insert_with_key(classify).clone()
        });
        ResultPair {
            before,
            after,
            changes: changes.unwrap_or_default(),
            is_counted_by_function: false,
        }
    };
    new.into_iter().map(pair).collect()
}

/// Gives the newer results, each marked by what it was before.
pub(super) fn compare(pairs: Vec<ResultPair>) -> (Vec<Judgement>, ToolchainComparison) {
    let (mut results, mut comparison) = (Vec::new(), ToolchainComparison::default());
    let mut counted = HashSet::new();
    for (index, pair) in pairs.into_iter().enumerate() {
        let subject = &pair.after.subject;
        // The checks of a suite's case share its code.
        let is_first = subject.suite.is_none() && subject.shape().is_none()
            || counted.insert(Subject { check: Check::Run, ..subject.clone() });
        if is_first && !pair.is_counted_by_function {
            comparison.count_changes(pair.changes.iter().map(|(_, change)| change), index);
        }
        let since = pair.since_baseline();
        let (trend, ResultPair { before, mut after, .. }) = (since.trend, pair);
        after.since_baseline = Some(Box::new(since));
        let new_cause = before.as_ref().and_then(|it| new_cause(&it.outcome, &after.outcome));
        let note = new_cause.map(|wrong| Note::NewCause(wrong.cause_name()));
        after.notes.extend(note);
        comparison.count_verdict(before.as_ref(), &after, trend, index);
        results.push(after);
    }
    (results, comparison)
}

impl ResultPair {
    fn since_baseline(&self) -> SinceBaseline {
        let Self { before, after, changes, .. } = self;
        let change = changes.iter().map(|(_, it)| it).max_by_key(|change| change.kind).cloned();
        let (was, is) =
            (before.as_ref().map_or(Status::Skipped, Judgement::status), after.status());
        let trend = match before.as_ref().map(|before| &before.outcome) {
            Some(Outcome::Broken(ToolFailure::Refusal(_)) | Outcome::Error(_))
                if !after.is_unexplained_wrong_code() =>
            {
                Trend::Unreadable
            }
            Some(old) if is.is_failure() && new_cause(old, &after.outcome).is_some() => {
                Trend::Worse
            }
            _ => Trend::between(was, is, after.subject.check),
        };
        let old =
            before.as_ref().filter(|it| it.subject.function().is_some()).map(|it| &it.attachments);
        let resources =
            old.and_then(|it| it.resources.as_ref()).zip(after.attachments.resources.as_ref());
        SinceBaseline {
            previous: (was.of_compiler() != is.of_compiler()).then_some(was),
            trend,
            previous_assembly: old.filter(|_| change.is_some()).and_then(|it| it.assembly.clone()),
            change,
            resources: resources
                .map(|(old, new)| ResourceChange::between(old, new))
                .unwrap_or_default(),
        }
    }
}

/// Of a function that was wrong before, too. The operation at which a value went wrong does not
/// count, since two compilers choose different instructions. But a known bug excuses no unknown
/// one.
fn new_cause<'n>(old: &Outcome, new: &'n Outcome) -> Option<&'n WrongValue> {
    fn kind(wrong: &WrongValue) -> Option<&Cause> {
        wrong.cause.as_ref().filter(|cause| !matches!(cause, Cause::Unexplained(_)))
    }
    let covers = |old: &WrongValue, new: &WrongValue| {
        kind(old) == kind(new)
            && (kind(new).is_some() || new.is_accounted_for() || !old.is_accounted_for())
    };
    let old = old.wrong_value()?;
    new.wrong_value()?.causes().find(|new| !old.causes().any(|old| covers(old, new)))
}

/// A source, and the code that each toolchain made of it.
type Versions = (Arc<str>, Arc<str>, Arc<str>);

fn code_of(Judgement { attachments, .. }: &Judgement) -> Option<Arc<str>> {
    let assembly = attachments.assembly.clone()?;
    Some(match attachments.configuration.as_deref() {
        None | Some("") => assembly,
        Some(configuration) => format!("{assembly}{configuration}").into(),
    })
}

/// The function's or, for a RUN line, the definitions in its test.
fn source_of(result: &Judgement) -> Arc<str> {
    result.attachments.source.clone().unwrap_or_else(|| {
        let test = read_text(Path::new(&result.subject.file)).unwrap_or_default();
        join(change::definitions_in(&test).values(), "\n").into()
    })
}

impl ToolchainComparison {
    fn count_changes<'c>(&mut self, changes: impl Iterator<Item = &'c Change>, index: usize) {
        for change in changes {
            match (change.kind, &change.forms) {
                (ChangeKind::Forms, Some([before, after])) => {
                    let [before, after] = [before.kinds(), after.kinds()];
                    let cause = format!("{}: {before} → {after}", change.kind);
                    self.forms.entry(cause).or_default().push(index);
                }
                (kind, _) => *self.lesser_changes.entry(kind).or_default() += 1,
            }
        }
    }

    fn count_verdict(
        &mut self,
        before: Option<&Judgement>,
        after: &Judgement,
        trend: Trend,
        index: usize,
    ) {
        let was = before.map_or(Status::Skipped, Judgement::status).of_compiler();
        let is = after.status().of_compiler();
        let before = before.unwrap_or(after);
        if trend == Trend::Worse && after.is_unexplained_wrong_code() {
            return;
        }
        if was.is_tool_failure() && before.subject.check != after.subject.check {
            // The RUN line's own result says that.
        } else if was.is_tool_failure() && !trend.is_compared() {
            self.without_code.entry(cause(before)).or_default().push(index);
        } else if let (Trend::Worse, Some(new)) =
            (trend, new_cause(&before.outcome, &after.outcome))
        {
            let cause = format!("{was} → {is}, with a new cause: {}", new.cause_name());
            self.worse.entry(cause).or_default().push(index);
        } else if was != is {
            let is_of_text =
                |it: &Judgement| it.status() == Status::Pass || it.outcome.is_mismatch();
            let groups = match trend {
                _ if is_of_text(before) && is_of_text(after) => &mut self.stale,
                Trend::Worse => &mut self.worse,
                _ => &mut self.other_verdicts,
            };
            let cause = cause(if is == Status::Pass { before } else { after });
            groups.entry(format!("{was} → {is}: {cause}")).or_default().push(index);
        }
    }
}

/// The same words for failures that probably have one cause.
fn cause(result: &Judgement) -> String {
    if let Some(id) = result.outcome.deviation() {
        return format!("known deviation {id}");
    }
    match result.outcome.without_excuse() {
        Outcome::Broken(ToolFailure::Crash { signature, .. }) => signature.clone(),
        Outcome::Fail(Failure::WrongValue(wrong)) => {
            format!("wrong value ({})", wrong.cause_name())
        }
        Outcome::Fail(Failure::WrongForms { expected, found }) => {
            Failure::WrongForms { expected: expected.kinds(), found: found.kinds() }.to_string()
        }
        Outcome::Fail(_) if result.subject.check == Check::Run => match result.change() {
            Some(change) => format!("check lines no longer match ({})", change.kind),
            None => "check lines do not match".to_owned(),
        },
        outcome => outcome.headline(),
    }
}
