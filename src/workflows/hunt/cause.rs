//! Names a finding so that the failures of one bug get one name, and those of two bugs two.

use itertools::Itertools;

use crate::isa::Class;
use crate::model::{Judgement, WrongValue};
use crate::support::text::{short_digest, static_regex};
use crate::workflows::triage::{FailureMode, Problem};

/// A named cause such as `zero-sign-lost` is shared by many bugs, so its last operation is added.
pub(super) fn cause_of(problem: &Problem, result: &Judgement) -> String {
    let stage = if problem.opt_arguments.is_empty() { "" } else { "opt: " };
    let cause = match (&problem.symptom, result.outcome.wrong_value()) {
        (FailureMode::Crash(signature), _) => format!("crash: {}", without_operands(signature)),
        (_, Some(wrong)) if wrong.stable_cause().is_some() && !wrong.trace.steps().is_empty() => {
            let mut computing =
                wrong.trace.mnemonics().rev().filter(|it| it.class() != Class::Move);
            let last = computing.find_map(|it| it.stem().map(str::to_owned));
            format!("{} in {}", wrong.cause_name(), last.as_deref().unwrap_or("a move"))
        }
        (_, wrong) => wrong.map(WrongValue::cause_name).unwrap_or_default(),
    };
    format!("{stage}{cause}")
}

/// llc describes the operands of what it cannot select, and they differ from program to program.
fn without_operands(signature: &str) -> &str {
    static_regex!(r" (::|#|,|%bb\.)").split(signature).next().unwrap_or_default()
}

/// It is the same in every campaign, so that those of several shards can be compared.
pub(super) fn folder_for(cause: &str) -> String {
    let words =
        cause.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    let name: String = words.take(6).join("-").to_lowercase().chars().take(48).collect();
    format!("{name}-{}", &short_digest(cause)[..6])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_crash_has_one_cause_whatever_its_operands() {
        let operands = [" # D:1 ,", " , ConstantFP:bf16<APFloat(0)>", " %bb.2", " :: (load)", ""];
        for signature in operands.map(|it| format!("Cannot select: : bf16 = fminnum{it}")) {
            assert_eq!(without_operands(&signature), "Cannot select: : bf16 = fminnum");
        }
    }
}
