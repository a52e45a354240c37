//! Keeps one entry for each bug, and tells which failures are repeats of one.
//!
//! A failure is a repeat if it holds all the operations and instructions of a reduced one. Any
//! other is reduced itself, and is a repeat even so if it then has the same cause and the
//! same pass is to blame.
//! The signs of a known deviation count only in a reduced program, since a large one has the signs
//! of many.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use super::batch::FailedProgram;
use super::cause::{cause_of, folder_for};
use super::{CampaignLog, in_order, is_past};
use crate::isa::Class;
use crate::languages::ir::{Module, Operation};
use crate::model::{Cause, Judgement, Outcome};
use crate::tools::session::Session;
use crate::workflows::schedule::Task;
use crate::workflows::triage::{
    FailureMode, Findings, Problem, Reduction, blame, investigate, rejudged, simplify,
};
use crate::workflows::{Error, WorkflowContext};

/// How many failures are reduced side by side.
const REDUCED_AT_ONCE: usize = 6;
/// In one generation of a timed campaign, where what looks known must not hold up the search.
const KNOWN_AT_ONCE: usize = 2;

pub(crate) struct Bug {
    /// That of its bundle.
    pub folder: String,
    pub cause: String,
    /// The known deviation that it is.
    pub deviation: Option<String>,
    pub is_opts: bool,
    /// The pass whose output is wrong though its input is right.
    pass: Option<String>,
    /// The reduced program's.
    pub result: Judgement,
    /// How many programs failed by it.
    pub programs: usize,
    /// Its reduced forms, of which the bundle has the first.
    pub forms: Vec<ReducedCase>,
}

pub(crate) struct ReducedCase {
    pub text: String,
    pub result: Judgement,
    features: FailureFeatures,
}

/// What a failure is made of.
struct FailureFeatures {
    /// It has to be equal. A wrong value that is only known by its last instruction has none.
    kind: Option<FailureKind>,
    operations: BTreeSet<String>,
    instructions: BTreeSet<String>,
}

#[derive(PartialEq)]
enum FailureKind {
    /// With its signature.
    Crash(String),
    Cause(Cause),
}

impl FailureFeatures {
    fn of(problem: &Problem, text: &str, result: &Judgement) -> Self {
        let (operations, instructions) = Default::default();
        let (FailureMode::WrongValue(_), Some(wrong)) =
            (&problem.symptom, result.outcome.wrong_value())
        else {
            return Self {
                kind: Some(FailureKind::Crash(cause_of(problem, result))),
                operations,
                instructions,
            };
        };
        let module = Module::parse(text);
        let function = problem.function.as_deref().and_then(|name| module.function(name));
        let all = function.into_iter().flat_map(|it| it.instructions()).map(|it| &it.operation);
        let computing = wrong.trace.mnemonics().filter(|it| it.class() != Class::Move);
        Self {
            kind: wrong.stable_cause().cloned().map(FailureKind::Cause),
            operations: all
                .filter(|it| !matches!(it, Operation::Ret(_)))
                .map(Operation::stem)
                .collect(),
            instructions: computing.map(|it| it.without_types()).collect(),
        }
    }

    fn are_within(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.operations.is_subset(&other.operations)
            && self.instructions.is_subset(&other.instructions)
    }
}

pub(super) struct FoundBugs<'b> {
    context: &'b WorkflowContext,
    /// The toolchains that a new bug is tried on.
    versions: Arc<[Session]>,
    deadline: Option<Instant>,
    bugs: Vec<Bug>,
    unexamined: usize,
}

impl<'b> FoundBugs<'b> {
    pub fn new(
        context: &'b WorkflowContext,
        versions: Arc<[Session]>,
        deadline: Option<Instant>,
    ) -> Self {
        Self { context, versions, deadline, bugs: Vec::new(), unexamined: 0 }
    }

    pub fn bugs(&self) -> &[Bug] {
        &self.bugs
    }

    pub fn unexamined(&self) -> usize {
        self.unexamined
    }

    pub async fn examine(
        &mut self,
        failures: Vec<FailedProgram>,
        log: &mut impl CampaignLog,
        mut on_repeat: impl FnMut(&FailedProgram),
    ) -> Result<(), Error> {
        let marked = |it: FailedProgram| {
            (FailureFeatures::of(&it.problem, &it.problem.text, &it.result), it)
        };
        let mut waiting = failures.into_iter().map(marked).collect_vec();
        // The shortest are the quickest to reduce, and the likeliest to hold only one bug.
        waiting.sort_by_key(|(_, it)| (it.result.deviation().is_some(), it.problem.text.len()));
        let mut known_left = if self.deadline.is_some() { KNOWN_AT_ONCE } else { usize::MAX };
        loop {
            for (_, repeat) in
                waiting.extract_if(.., |(features, it)| self.count_repeat(features, &it.result))
            {
                on_repeat(&repeat);
            }
            // It must not end as if all were well while a failure waits that may be new.
            if is_past(self.deadline) && self.bugs.iter().any(|bug| bug.deviation.is_none()) {
                known_left = 0;
                self.unexamined +=
                    waiting.extract_if(.., |(_, it)| it.result.deviation().is_none()).count();
            }
            let mut causes = BTreeSet::new();
            let is_next = |(_, it): &mut (_, FailedProgram)| {
                let is_known = it.result.deviation().is_some();
                let is_next = causes.len() < REDUCED_AT_ONCE
                    && (!is_known || known_left > 0)
                    && causes.insert(
                        it.result
                            .deviation()
                            .map_or_else(|| cause_of(&it.problem, &it.result), Into::into),
                    );
                known_left -= usize::from(is_next && is_known);
                is_next
            };
            let session = &self.context.session;
            let reductions = waiting
                .extract_if(.., is_next)
                .map(|(_, it)| ReduceTask {
                    session: session.clone(),
                    versions: self.versions.clone(),
                    failed: it,
                })
                .collect_vec();
            if reductions.is_empty() {
                self.unexamined += waiting.len();
                return Ok(());
            }
            let reduced = in_order(self.context, reductions, None).await?;
            let fresh = reduced.into_iter().filter_map(|it| self.enter(it)).collect();
            for (index, findings) in in_order(self.context, fresh, None).await? {
                log.keep(&self.bugs[index], &findings)?;
            }
        }
    }

    fn count_repeat(&mut self, features: &FailureFeatures, result: &Judgement) -> bool {
        let is_its = |bug: &&mut Bug| {
            bug.deviation.as_deref().is_none_or(|id| Some(id) == result.deviation())
                && bug.forms.iter().any(|form| form.features.are_within(features))
        };
        self.bugs.iter_mut().find(is_its).map(|bug| bug.programs += 1).is_some()
    }

    /// Gives the work that makes its bundle, if it is a bug without one.
    fn enter(
        &mut self,
        Reduced { problem, result, reduction, pass }: Reduced,
    ) -> Option<BundleTask> {
        let (cause, deviation) =
            (cause_of(&problem, &result), result.deviation().map(str::to_owned));
        let cause = pass.as_ref().map_or(cause.clone(), |pass| format!("{pass}: {cause}"));
        let features = FailureFeatures::of(&problem, &reduction.text, &result);
        let form = ReducedCase { text: reduction.text.clone(), result: result.clone(), features };
        let is_same = |bug: &&mut Bug| {
            bug.deviation == deviation
                && bug.pass.as_ref().zip(pass.as_ref()).is_none_or(|(own, new)| own == new)
                && (deviation.is_some()
                    || bug.cause == cause
                    || bug.forms.iter().any(|it| it.features.are_within(&form.features)))
        };
        if let Some(bug) = self.bugs.iter_mut().find(is_same) {
            bug.programs += 1;
            bug.forms.push(form);
            return None;
        }
        let (folder, versions) = match &deviation {
            Some(id) => (format!("known-{id}"), None),
            None => (folder_for(&cause), Some(self.versions.clone())),
        };
        let (forms, index) = (vec![form], self.bugs.len());
        self.bugs.push(Bug {
            folder,
            cause,
            deviation,
            is_opts: !problem.opt_arguments.is_empty(),
            pass: pass.clone(),
            result: result.clone(),
            programs: 1,
            forms,
        });
        let reduced = Reduced { problem, result, reduction, pass };
        Some(BundleTask { index, session: self.context.session.clone(), versions, reduced })
    }
}

struct ReduceTask {
    session: Arc<Session>,
    versions: Arc<[Session]>,
    failed: FailedProgram,
}

struct Reduced {
    problem: Problem,
    result: Judgement,
    reduction: Reduction,
    /// The one at fault, unless a known deviation explains the failure.
    pass: Option<String>,
}

impl Task for ReduceTask {
    type Output = Reduced;

    fn label(&self) -> String {
        self.failed.result.subject.to_string()
    }

    fn weight(&self) -> u64 {
        self.failed.problem.text.len() as u64
    }

    async fn perform(self) -> Reduced {
        let Self { session, versions, failed: FailedProgram { problem, result, .. } } = self;
        let reduction = simplify(&session, &problem, None).await.unwrap_or_else(|| Reduction {
            text: problem.text.clone(),
            account: "Not reduced: the failure did not show a second time.".to_owned(),
        });
        let result = match result.outcome {
            Outcome::Broken(_) => result,
            _ => rejudged(&session, &versions, &problem, &reduction.text, result).await,
        };
        let is_new = problem.is_of_llcs_pipeline() && result.deviation().is_none();
        let blamed = match result.outcome.wrong_value().filter(|_| is_new) {
            Some(wrong) => blame(&session, &problem, &reduction.text, wrong).await.ok(),
            None => None,
        };
        let pass = blamed.and_then(|it| it.pass().map(str::to_owned));
        Reduced { problem, result, reduction, pass }
    }
}

struct BundleTask {
    /// Among the bugs.
    index: usize,
    session: Arc<Session>,
    /// A known deviation is not tried on others.
    versions: Option<Arc<[Session]>>,
    reduced: Reduced,
}

impl Task for BundleTask {
    type Output = (usize, Findings);

    fn label(&self) -> String {
        self.reduced.result.subject.to_string()
    }

    fn weight(&self) -> u64 {
        0
    }

    async fn perform(self) -> (usize, Findings) {
        let Reduced { problem, result, reduction, .. } = self.reduced;
        let versions = self.versions.as_deref().unwrap_or(std::slice::from_ref(&self.session));
        let problem = Problem { text: reduction.text.clone(), ..problem };
        (self.index, investigate(&self.session, versions, problem, result, reduction).await)
    }
}
