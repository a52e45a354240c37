//! The shape check: did the multiply-adds become the forms that the rule calls for?

use super::expectation::CaseInCell;
use crate::model::suite::{Occurrence, Part, Rule};
use crate::model::{Cell, Failure, Forms, Item, Outcome, Skip, Tally};

pub(super) fn judge(subject: &CaseInCell, forms: &Forms) -> Outcome {
    let outcome = judge_forms(subject, forms);
    let Some(fault) = subject.case.misresolved.clone() else { return outcome };
    let forms = match outcome {
        Outcome::Fail(failure) => Some(Box::new(failure)),
        _ => None,
    };
    Outcome::Fail(Failure::Misresolved { fault, forms })
}

fn judge_forms(subject: &CaseInCell, forms: &Forms) -> Outcome {
    let (parts, cell) = match (&subject.case.parts, &subject.effective_cell) {
        (Ok(parts), Some(cell)) => (parts, cell),
        (Err(reason), _) => return Outcome::Skipped(Skip::NoRule(reason.clone())),
        (_, None) => {
            let reason = "no rule covers the denormal mode that the function states";
            return Outcome::Skipped(Skip::NoRule(reason.to_owned()));
        }
    };
    let departure =
        |occurrence| compare(forms, expected(parts, cell, occurrence), &subject.case.flags);
    let mut listed =
        subject.listed.iter().copied().filter(|occurrence| occurrence.forms().is_some());
    match departure(None) {
        None => match listed.next() {
            Some(occurrence) => subject.fixed(Outcome::Pass, occurrence),
            None => Outcome::Pass,
        },
        Some(failure) => match listed.find(|occurrence| departure(Some(occurrence)).is_none()) {
            Some(occurrence) => Outcome::Fail(failure).known(occurrence.into()),
            None => Outcome::Fail(failure),
        },
    }
}

/// What the parts add up to. Those that `occurrence` names follow it instead of their rule.
fn expected(parts: &[Part], cell: &Cell, occurrence: Option<&Occurrence>) -> Tally {
    let mut counts = Vec::new();
    for part in parts {
        let instead = occurrence.filter(|occurrence| occurrence.names(&part.name));
        let rule: &Rule = instead.and_then(Occurrence::forms).unwrap_or(&part.rule);
        counts
            .extend(rule.expected_in(cell).iter().map(|(item, count)| (item, count * part.times)));
    }
    counts.into_iter().collect()
}

fn compare(forms: &Forms, expected: Tally, expected_flags: &[String]) -> Option<Failure> {
    let found = forms.tally();
    if found.as_compared_with(&expected) != expected {
        return Some(Failure::WrongForms { expected, found });
    }
    let multiply_adds = forms.0.iter().filter(|found| matches!(found.item, Item::Form(_)));
    let wrong =
        multiply_adds.flat_map(|found| &found.flags).find(|flags| *flags != expected_flags)?;
    Some(Failure::WrongFlags { expected: expected_flags.to_vec(), found: wrong.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judges::forms::forms_of;
    use crate::languages::assembly::{Code, Language};
    use crate::model::Form;

    const FMA: Item = Item::Form(Form::Fma);

    fn departure(language: Language, body: &str, expected: &[Item]) -> Option<String> {
        let forms = forms_of(&Code::new(language, "f", body));
        let expected = expected.iter().map(|&item| (item, 1)).collect();
        compare(&forms, expected, &[]).map(|failure| failure.to_string())
    }

    #[test]
    fn leftovers_count_only_if_the_rule_names_some() {
        let body = "v_fmac_f32 v0, v1, v2\nv_mul_f32 v0, v0, v3";
        assert_eq!(departure(Language::Assembly, body, &[FMA]), None);
        assert_eq!(
            departure(Language::Assembly, body, &[FMA, Item::Add]).unwrap(),
            "expected fma + add, found fma + mul"
        );
    }

    #[test]
    fn a_flag_that_was_not_asked_for_fails() {
        assert_eq!(
            departure(Language::Mir, "%3:_(s32) = nsz G_FMA %0, %1, %2", &[FMA]).unwrap(),
            "expected the flags [] on every instruction, found [nsz]"
        );
    }
}
