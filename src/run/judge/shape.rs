//! Did the multiply-adds become the forms that the rule calls for?

use super::{Subject, mark_fixed, mark_known};
use crate::isa::{Code, Forms, Item, Tally};
use crate::results::{CheckResult, Status};
use crate::suite::Symptom;

pub(super) fn judge(subject: &Subject, code: &Code, result: &mut CheckResult) {
    let (case, cell) = (&subject.unit.file.cases[subject.index], &subject.unit.cell);
    let forms = code.forms();
    result.rule = Some(case.rule.reasoning_in(cell));
    result.show_forms(&forms);
    let mut listed = subject.listed.iter().filter_map(|sighting| match &sighting.symptom {
        Symptom::Finds(rule) => Some((sighting, rule.expected_in(cell))),
        _ => None,
    });
    match difference(&forms, &case.rule.expected_in(cell), &case.flags) {
        None => {
            result.status = Status::Pass;
            listed.take(1).for_each(|(sighting, _)| mark_fixed(result, sighting));
        }
        Some(message) => {
            result.conclude(Status::Fail, message);
            if let Some((sighting, _)) =
                listed.find(|(_, known)| difference(&forms, known, &case.flags).is_none())
            {
                mark_known(result, sighting);
            }
        }
    }
}

fn difference(forms: &Forms, expected: &Tally, expected_flags: &[String]) -> Option<String> {
    let found = forms.tally();
    if found.as_compared_with(expected) != *expected {
        return Some(format!("expected {expected}, found {found}"));
    }
    let mut flags =
        forms.0.iter().filter(|found| matches!(found.item, Item::Form(_))).flat_map(|found| &found.flags);
    let wrong = flags.find(|flags| *flags != expected_flags)?;
    Some(format!(
        "expected the flags [{}] on every instruction, found [{}]",
        expected_flags.join(" "),
        wrong.join(" ")
    ))
}
