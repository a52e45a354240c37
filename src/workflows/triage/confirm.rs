//! Holds a reduced failure to the known deviation whose signs it has.
//!
//! Signs are a few patterns, which a new bug may match too. The same bug also fails in the same
//! versions of LLVM, and in the same kinds of cell.

use super::{FailureMode, Probe, Problem};
use crate::languages::source::{Source, SourceKind};
use crate::model::suite::FailureContext;
use crate::model::{Cell, Failure, Judgement, Outcome, Selector, Target};
use crate::tools::compile::Compilation;
use crate::tools::session::Session;
use crate::workflows::recognise::{extends_to, similar_deviation_in};

/// The newest release on which the built-in deviations were seen.
const NEWEST_LISTED: u32 = 22;
/// Of two generations, for a deviation that only some generations have.
const OTHER_CHIPS: [&str; 2] = ["gfx900", "gfx1030"];

/// The failure, which no longer names a deviation if that does not explain it.
pub(super) async fn confirmed(
    session: &Session,
    sessions: &[Session],
    problem: &Problem,
    reduced: &str,
    mut failure: Judgement,
) -> Judgement {
    if let (Outcome::Fail(Failure::WrongValue(wrong)), FailureMode::WrongValue(cell)) =
        (&mut failure.outcome, &problem.symptom)
        && let Some(similar) = &wrong.looks_like
    {
        let attribution = Attribution { id: &similar.id, problem, reduced, cell };
        if attribution.is_refuted(session, sessions).await {
            wrong.looks_like = None;
        }
    }
    failure
}

/// That the reduced code fails in the cell by the deviation with this `id`.
struct Attribution<'c> {
    id: &'c str,
    problem: &'c Problem,
    reduced: &'c str,
    cell: &'c Cell,
}

impl Attribution<'_> {
    async fn is_refuted(&self, session: &Session, sessions: &[Session]) -> bool {
        let others = sessions.iter().filter(|it| !it.toolchain.is_same_program(&session.toolchain));
        for other in others {
            let (own, its) = (session.llvm_major(), other.llvm_major());
            // What sets a bug off varies between releases. So only its own release has to show it,
            // and only one that has fixed it must not.
            let is_refutation = match extends_to(self.id, its, self.cell.into()) {
                true if its == own.min(NEWEST_LISTED) => {
                    self.problem.probe(other, self.reduced, &[]).await == Probe::Good
                }
                false if its > own => self.fails_unexplained(other, self.cell).await,
                _ => false,
            };
            if is_refutation {
                return true;
            }
        }
        for cell in self.cells_without_it(session.llvm_major()) {
            if self.fails_unexplained(session, &cell).await {
                return true;
            }
        }
        false
    }

    fn cells_without_it(&self, llvm_major: u32) -> Vec<Cell> {
        let with_selector = |selector| Cell { selector, ..self.cell.clone() };
        let with_chip = |chip| {
            let triple = self.cell.target.triple.clone();
            Cell { target: Target { triple, ..Target::of_chip(chip) }.into(), ..self.cell.clone() }
        };
        let selectors = [Selector::Sdag, Selector::Gisel].map(with_selector);
        let cells = selectors.into_iter().chain(OTHER_CHIPS.map(with_chip));
        cells.filter(|cell| !extends_to(self.id, llvm_major, cell.into())).collect()
    }

    /// With the same fault, and without the signs of any deviation that can occur there.
    async fn fails_unexplained(&self, session: &Session, cell: &Cell) -> bool {
        if session.toolchain.lack_for(cell).is_some() {
            return false;
        }
        let source = &Source::new(SourceKind::Ir, self.reduced.to_owned());
        let problem = Problem {
            symptom: FailureMode::WrongValue(cell.clone()),
            llc_arguments: Compilation { session, source, cell, extra_arguments: &[] }.arguments(),
            ..self.problem.clone()
        };
        let output = problem.output(session, self.reduced).await;
        let outcome = problem.judge_values(session, self.reduced, &output).await;
        let wrong = outcome.as_ref().and_then(|outcome| problem.fault.among(outcome));
        wrong.zip(problem.code_in(&output)).is_some_and(|(wrong, code)| {
            let context = FailureContext {
                wrong,
                ir: self.reduced,
                assembly: &code.body,
                cell_kind: cell.into(),
            };
            similar_deviation_in(context, session.llvm_major()).is_none()
        })
    }
}
