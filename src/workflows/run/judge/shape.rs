//! Did the multiply-adds become the forms that the rule calls for?

use super::{Subject, mark_fixed, mark_known};
use crate::judges::forms::forms_of;
use crate::languages::assembly::Code;
use crate::model::results::{CheckResult, Status};
use crate::model::suite::{Part, Rule, Symptom};
use crate::model::{Cell, Forms, Item, Tally};
use crate::support::text::join;

pub(super) fn judge(subject: &Subject, code: &Code, result: &mut CheckResult) {
    judge_forms(subject, code, result);
    if let Some(fault) = &subject.unit.file.cases[subject.index].misresolved {
        let forms = result.message.take().filter(|_| result.status == Status::Fail);
        result.deviation = None;
        result.conclude(Status::Fail, join(forms.iter().chain([fault]), "\n"));
    }
}

fn judge_forms(subject: &Subject, code: &Code, result: &mut CheckResult) {
    let (case, forms) = (&subject.unit.file.cases[subject.index], forms_of(code));
    result.show_forms(&forms);
    let (parts, cell) = match (&case.parts, subject.cell) {
        (Ok(parts), Some(cell)) => (parts, cell),
        (Err(reason), _) => return result.conclude(Status::Skipped, reason),
        (_, None) => {
            return result.conclude(
                Status::Skipped,
                "no rule covers the denormal mode that the function states",
            );
        }
    };
    let mut reasons: Vec<_> = parts.iter().map(|part| part.rule.reasoning_in(cell)).collect();
    reasons.dedup();
    result.rule = Some(join(reasons, "; ")).filter(|rule| !rule.is_empty());
    let mut listed = subject.listed.iter().filter_map(|sighting| match &sighting.symptom {
        Symptom::Finds(instead) => Some((
            sighting,
            total(
                parts,
                cell,
                |part| if sighting.names(&part.name) { instead } else { &part.rule },
            ),
        )),
        _ => None,
    });
    match difference(&forms, &total(parts, cell, |part| &part.rule), &case.flags) {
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

fn total<'a>(parts: &'a [Part], cell: &Cell, rule_of: impl Fn(&'a Part) -> &'a Rule) -> Tally {
    let counts = parts.iter().flat_map(|part| {
        rule_of(part)
            .expected_in(cell)
            .iter()
            .map(|(item, count)| (item, count * part.times))
            .collect::<Vec<_>>()
    });
    counts.collect()
}

fn difference(forms: &Forms, expected: &Tally, expected_flags: &[String]) -> Option<String> {
    let found = forms.tally();
    if found.as_compared_with(expected) != *expected {
        return Some(format!("expected {expected}, found {found}"));
    }
    let mut flags = forms
        .0
        .iter()
        .filter(|found| matches!(found.item, Item::Form(_)))
        .flat_map(|found| &found.flags);
    let wrong = flags.find(|flags| *flags != expected_flags)?;
    Some(format!(
        "expected the flags [{}] on every instruction, found [{}]",
        expected_flags.join(" "),
        wrong.join(" ")
    ))
}
