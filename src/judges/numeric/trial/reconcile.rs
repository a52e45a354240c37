//! A conflict-driven search for an execution of the IR that agrees with the machine.
//!
//! As in a lazy SMT solver, the IR's choices are Boolean variables, and a run of the interpreter is
//! the theory check. A difference depends on some of the run's choices, so no execution that makes
//! all of those can agree: that set is learnt as a conflict clause. The next run satisfies every
//! clause so far. If none can, the code is wrong.
//!
//! Unlike in CDCL, the clauses are solved afresh for each run, by plain backtracking without unit
//! propagation, and the search is bounded. Past the bound, one run on intervals may still decide.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Difference, End, Finding, Trial};
use crate::judges::numeric::input::Input;
use crate::semantics::emulator::Trace;
use crate::semantics::interpreter::{Choice, ChoiceDependencies, ChoiceId, Strategy};

const MAX_RUNS: u64 = 24;
/// A long run has so many choices that only the machine's guidance can find them. So the runs
/// after that one share this much work.
const MAX_WORK: u64 = 1 << 20;
/// How many answers the search for a way round the failed choices may try, for one run.
const MAX_GUESSES: u32 = 20_000;

type Answers = FxHashMap<ChoiceId, bool>;

/// Choices that cannot all be right, and the difference that shows it.
struct Conflict {
    choices: Vec<Choice>,
    difference: Difference,
}

impl Trial<'_> {
    /// Starts from the interpreter's last run.
    pub fn reconcile(&mut self, input: &Input, end: &End) -> Finding {
        let mut conflicts = Vec::new();
        let (mut answers, mut trace, mut depends_on_order) = (Answers::default(), None, false);
        let runs = (MAX_WORK / self.interpreter.operations().max(1)).clamp(2, MAX_RUNS);
        for run in 1..=runs {
            let differences = self.differences(input, end);
            if differences.is_empty() {
                self.interpreter.save_phases();
                return Finding::Agreed;
            }
            let known = conflicts.len();
            for difference in differences {
                match self.dependencies(&difference) {
                    ChoiceDependencies { includes_order: true, .. } => depends_on_order = true,
                    ChoiceDependencies { choices, .. } if choices.is_empty() => {
                        return Finding::Wrong(difference);
                    }
                    ChoiceDependencies { choices, .. } => {
                        conflicts.push(Conflict { choices, difference })
                    }
                }
            }
            if conflicts.len() == known && trace.is_some() {
                break;
            }
            // The first attempt only lets the machine guide it, which mostly settles all choices.
            match trace.is_some().then(|| solve(&conflicts, &mut answers)) {
                None => trace = Some(self.trace(input)),
                Some(Solution::Found) if run < runs => {}
                Some(Solution::Impossible(last)) => {
                    return Finding::Wrong(with_alternatives(&conflicts, last));
                }
                Some(Solution::Found | Solution::TooHard) => break,
            }
            let guide = |work_item, bits, width| {
                trace.as_ref().is_some_and(|trace| trace.computed(work_item, bits, width))
            };
            let strategy =
                Strategy { decided: Some(&answers), guide: Some(&guide), ..Strategy::default() };
            if let Err(reason) = self.interpret_again(input, strategy) {
                return Finding::Discarded(reason);
            }
        }
        if depends_on_order { Finding::Undecided } else { self.enclose(input, end) }
    }

    fn dependencies(&self, difference: &Difference) -> ChoiceDependencies {
        match difference {
            Difference::Value { output, .. } => self.interpreter.dependencies(Some(output)),
            _ => self.interpreter.dependencies(None),
        }
    }

    /// Which values the machine computes.
    fn trace(&mut self, input: &Input) -> Trace {
        let kept = self.observer.trace.replace(Trace::of_values());
        drop(self.emulate(input));
        std::mem::replace(&mut self.observer.trace, kept).unwrap_or_default()
    }

    /// A run that covers all choices at once proves a value wrong that lies outside its bounds.
    fn enclose(&mut self, input: &Input, end: &End) -> Finding {
        let covers_all =
            self.interpret_again(input, Strategy { encloses: true, ..Strategy::default() });
        let is_proof = |difference: &Difference| {
            covers_all.is_ok() && !self.dependencies(difference).includes_order
        };
        self.differences(input, end)
            .into_iter()
            .find(is_proof)
            .map_or(Finding::Undecided, Finding::Wrong)
    }
}

/// A difference, with what the other runs gave in its place.
fn with_alternatives(conflicts: &[Conflict], chosen: usize) -> Difference {
    let mut difference = conflicts[chosen].difference.clone();
    if let Difference::Value { output, alternatives, .. } = &mut difference {
        for other in conflicts {
            if let Difference::Value { output: other, .. } = &other.difference
                && other.place == output.place
            {
                alternatives.extend(other.permitted.examples());
            }
        }
    }
    difference
}

#[derive(Debug, PartialEq, Eq)]
enum Solution {
    Found,
    /// With the index of the first of the conflicts that leave no way out.
    Impossible(usize),
    TooHard,
}

/// Finds answers that break each conflict. Conflicts that share no choice, as those of two
/// work-items mostly do, are solved apart.
fn solve(conflicts: &[Conflict], answers: &mut Answers) -> Solution {
    let mut by_choice = FxHashMap::<ChoiceId, Vec<usize>>::default();
    for (index, conflict) in conflicts.iter().enumerate() {
        conflict
            .choices
            .iter()
            .for_each(|choice| by_choice.entry(choice.id).or_default().push(index));
    }
    let (mut seen, mut guesses, mut outcome) = (FxHashSet::default(), MAX_GUESSES, Solution::Found);
    answers.clear();
    for first in 0..conflicts.len() {
        let (mut pending, mut linked) = (vec![first], Vec::new());
        while let Some(index) = pending.pop() {
            if seen.insert(index) {
                let choices = &conflicts[index].choices[..];
                linked.push(choices);
                pending.extend(
                    choices.iter().filter_map(|choice| by_choice.remove(&choice.id)).flatten(),
                );
            }
        }
        match break_all(&linked, answers, &mut guesses) {
            Some(true) => debug_assert!(linked.iter().all(|choices| is_broken(choices, answers))),
            Some(false) => return Solution::Impossible(first),
            None => outcome = Solution::TooHard,
        }
    }
    outcome
}

/// Whether some choice of a conflict is now made the other way.
fn is_broken(choices: &[Choice], answers: &Answers) -> bool {
    choices.iter().any(|choice| answers.get(&choice.id) == Some(&!choice.is_taken))
}

/// `None` if the guesses run out.
fn break_all(conflicts: &[&[Choice]], answers: &mut Answers, guesses: &mut u32) -> Option<bool> {
    let Some(next) = conflicts.iter().position(|choices| !is_broken(choices, answers)) else {
        return Some(true);
    };
    let open: Vec<_> =
        conflicts[next].iter().filter(|choice| !answers.contains_key(&choice.id)).collect();
    for choice in &open {
        *guesses = guesses.checked_sub(1)?;
        answers.insert(choice.id, !choice.is_taken);
        if break_all(&conflicts[next + 1..], answers, guesses)? {
            return Some(true);
        }
        answers.insert(choice.id, choice.is_taken);
    }
    for choice in open {
        answers.remove(&choice.id);
    }
    Some(false)
}
