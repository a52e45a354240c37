//! The shape check: did the code get the forms and the instructions that the rule calls for?

use super::expectation::CaseInCell;
use crate::isa::Mnemonic;
use crate::languages::assembly::Code;
use crate::model::suite::{Occurrence, Part, Rule};
use crate::model::{Cell, Failure, Forms, Item, Outcome, Skip, Tally};

pub(super) fn judge(subject: &CaseInCell, code: &Code, forms: &Forms) -> Outcome {
    let outcome = judge_forms(subject, code, forms);
    let Some(fault) = subject.case.misresolved.clone() else { return outcome };
    let forms = match outcome {
        Outcome::Fail(failure) => Some(Box::new(failure)),
        _ => None,
    };
    Outcome::Fail(Failure::Misresolved { fault, forms })
}

fn judge_forms(subject: &CaseInCell, code: &Code, forms: &Forms) -> Outcome {
    let (parts, cell) = match (&subject.case.parts, &subject.effective_cell) {
        (Ok(parts), Some(cell)) => (parts, cell),
        (Err(reason), _) => return Outcome::Skipped(Skip::NoRule(reason.clone())),
        (_, None) => {
            let reason = "no rule covers the denormal mode that the function states";
            return Outcome::Skipped(Skip::NoRule(reason.to_owned()));
        }
    };
    let departure =
        |occurrence| compare(code, forms, expected(parts, cell, occurrence), &subject.case.flags);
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

pub(super) fn named_instructions(subject: &CaseInCell, code: &Code) -> Vec<String> {
    let (Ok(parts), Some(cell)) = (&subject.case.parts, &subject.effective_cell) else {
        return Vec::new();
    };
    let named = expected(parts, cell, None);
    named.instructions().filter(|it| count_of(it, code) > 0).map(|it| it.to_string()).collect()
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

/// A name without an encoding stands for every encoding.
fn count_of(name: &str, code: &Code) -> usize {
    let is_named = |word: &&str| *word == name || Mnemonic::parse(word).0.to_string() == name;
    code.without_comments().split_whitespace().filter(is_named).count()
}

fn compare(
    code: &Code,
    forms: &Forms,
    expected: Tally,
    expected_flags: &[String],
) -> Option<Failure> {
    let named =
        expected.instructions().map(|it| (Item::Instruction(it.clone()), count_of(it, code)));
    let found: Tally = forms.tally().iter().chain(named).collect();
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
    use crate::languages::assembly::Language;
    use crate::model::Form;

    const FMA: Item = Item::Form(Form::Fma);

    fn departure(language: Language, body: &str, expected: &[Item]) -> Option<String> {
        let code = Code::new(language, "f", body);
        let expected = expected.iter().map(|item| (item.clone(), 1)).collect();
        compare(&code, &forms_of(&code), expected, &[]).map(|failure| failure.to_string())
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
    fn an_instruction_is_counted_in_the_encodings_that_its_name_covers() {
        let body = "v_fmac_f32_e32 v0, v1, v2 ; v_and_b32\nv_or_b32_sdwa v0, v0, v3";
        let departure =
            |name: &str| departure(Language::Assembly, body, &[Item::Instruction(name.into())]);
        assert_eq!(["v_or_b32", "v_or_b32_sdwa", "v_fmac_f32"].map(departure), [None, None, None]);
        assert!(departure("v_or_b32_e32").is_some());
        assert_eq!(departure("v_and_b32").unwrap(), "expected v_and_b32, found fma + 0 v_and_b32");
    }

    #[test]
    fn a_flag_that_was_not_asked_for_fails() {
        assert_eq!(
            departure(Language::Mir, "%3:_(s32) = nsz G_FMA %0, %1, %2", &[FMA]).unwrap(),
            "expected the flags [] on every instruction, found [nsz]"
        );
    }
}
