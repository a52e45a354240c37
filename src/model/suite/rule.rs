//! Rules: lines such as `2 fma where full_rate_fma_f32`, of which the first that applies counts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use strum::VariantNames;

use crate::isa::is_instruction;
use crate::model::{Cell, Fact, Form, Item, Selector, Tally, Target, Targets};
use crate::support::condition::{Condition, Operators};
use crate::support::error::FileError;
use crate::support::folder::TextFile;
use crate::support::text::{static_regex, suggestion};
use crate::support::yaml::{Lines, Spanned};

const OPERATORS: Operators = Operators { and: "and", or: "or", not: "not" };
const MODE_NAMES: [&str; 2] = ["f32_flushed", "f16_flushed"];
const LEFTOVER_NAMES: [&str; 3] = ["mul", "add", "none"];

/// Something that is true of some cells.
#[derive(Clone, Debug)]
pub(crate) enum CellPredicate {
    Fact(Fact),
    F32Flushed,
    F16Flushed,
    Selector(Selector),
    Target(Arc<Target>),
    Unoptimised,
}

impl Condition<CellPredicate> {
    pub fn holds_in(&self, cell: &Cell) -> bool {
        self.holds(&|atom| match atom {
            CellPredicate::Fact(fact) => cell.target.facts.contains(fact),
            CellPredicate::F32Flushed => cell.denormal.flushes_f32(),
            CellPredicate::F16Flushed => cell.denormal.flushes_f16_and_f64(),
            CellPredicate::Selector(selector) => cell.selector == *selector,
            CellPredicate::Target(target) => cell.target.takes_after(target),
            CellPredicate::Unoptimised => cell.tuning.level() == 0,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Rule {
    conditional: Vec<(Condition<CellPredicate>, RuleLine)>,
    otherwise: RuleLine,
}

#[derive(Debug)]
struct RuleLine {
    text: String,
    terms: Vec<(usize, RuleTerm)>,
}

#[derive(Debug)]
enum RuleTerm {
    Item(Item),
    Rule(Arc<Rule>),
}

impl Rule {
    fn line_for(&self, cell: &Cell) -> &RuleLine {
        let applying = self.conditional.iter().find(|(condition, _)| condition.holds_in(cell));
        applying.map_or(&self.otherwise, |(_, line)| line)
    }

    pub fn expected_in(&self, cell: &Cell) -> Tally {
        let counts = self.line_for(cell).terms.iter().flat_map(|(times, term)| match term {
            RuleTerm::Item(item) => vec![(item.clone(), *times)],
            RuleTerm::Rule(rule) => rule
                .expected_in(cell)
                .iter()
                .map(|(item, count)| (item, count.saturating_mul(*times)))
                .collect(),
        });
        counts.collect()
    }

    /// The line that applies, followed by those of the rules that it names.
    pub fn reasoning_in(&self, cell: &Cell) -> String {
        let line = self.line_for(cell);
        let nested = line.terms.iter().filter_map(|(_, term)| match term {
            RuleTerm::Rule(rule) => Some(format!(" → {}", rule.reasoning_in(cell))),
            RuleTerm::Item(_) => None,
        });
        std::iter::once(line.text.clone()).chain(nested).collect()
    }

    /// Every form that it calls for in some cell.
    pub fn forms(&self) -> BTreeSet<Form> {
        let lines = self.conditional.iter().map(|(_, line)| line).chain([&self.otherwise]);
        let forms = lines.flat_map(|line| &line.terms).flat_map(|(_, term)| match term {
            RuleTerm::Item(Item::Form(form)) => [*form].into(),
            RuleTerm::Item(_) => BTreeSet::new(),
            RuleTerm::Rule(rule) => rule.forms(),
        });
        forms.collect()
    }
}

/// The names that rules and conditions may use. Each has to be defined before it is used.
#[derive(Clone, Default)]
pub(crate) struct Vocabulary {
    conditions: BTreeMap<String, Condition<CellPredicate>>,
    rules: BTreeMap<String, Arc<Rule>>,
}

impl Vocabulary {
    /// Only known deviations may name selectors, chips and `-O0`; rules come from facts alone.
    pub fn admit_selectors_and_targets(&mut self, targets: &Targets) {
        let selectors = [Selector::Sdag, Selector::Gisel]
            .map(|selector| (selector.to_string(), CellPredicate::Selector(selector)));
        let chips = targets
            .all()
            .iter()
            .map(|target| (target.name.clone(), CellPredicate::Target(target.clone())));
        let level = ("unoptimised".to_owned(), CellPredicate::Unoptimised);
        self.conditions.extend(
            selectors
                .into_iter()
                .chain(chips)
                .chain([level])
                .map(|(name, atom)| (name, Condition::Atom(atom))),
        );
    }

    pub fn rules(&self) -> &BTreeMap<String, Arc<Rule>> {
        &self.rules
    }

    /// Takes in a file's `conditions` and `rules`.
    pub fn define_all(
        &mut self,
        conditions: IndexMap<String, Spanned<String>>,
        rules: IndexMap<String, Lines>,
        file: &TextFile,
    ) -> Result<(), FileError> {
        let taken = |name| format!("`{name}` already has a meaning");
        for (name, text) in conditions {
            if self.condition_named(&name).is_ok() {
                return Err(file.error_at(&text, taken(name)));
            }
            let condition =
                self.condition(&text.value).map_err(|message| file.error_at(&text, message))?;
            self.conditions.insert(name, condition);
        }
        for (name, lines) in rules {
            if self.rules.contains_key(&name)
                || (!is_instruction(&name) && self.term(&name).is_ok())
            {
                return Err(file.error_at(&lines.0, taken(name)));
            }
            self.rules.insert(name, Arc::new(self.rule(&lines, file)?));
        }
        Ok(())
    }

    pub fn condition(&self, text: &str) -> Result<Condition<CellPredicate>, String> {
        let tokens: Vec<_> =
            static_regex!(r"[()]|[^\s()]+").find_iter(text).map(|token| token.as_str()).collect();
        Condition::parse(&tokens, &OPERATORS, &|name| self.condition_named(name))
            .map_err(|error| error.to_string())
    }

    fn condition_named(&self, name: &str) -> Result<Condition<CellPredicate>, String> {
        match name {
            "f32_flushed" => Ok(Condition::Atom(CellPredicate::F32Flushed)),
            "f16_flushed" => Ok(Condition::Atom(CellPredicate::F16Flushed)),
            _ => {
                name.parse().map(|fact| Condition::Atom(CellPredicate::Fact(fact))).or_else(|_| {
                    self.conditions.get(name).cloned().ok_or_else(|| {
                        let known = Fact::VARIANTS
                            .iter()
                            .copied()
                            .chain(MODE_NAMES)
                            .chain(self.conditions.keys().map(String::as_str));
                        format!(
                            "`{name}` is no known fact, condition or target{}",
                            suggestion(name, known)
                        )
                    })
                })
            }
        }
    }

    pub fn rule(&self, lines: &Lines, file: &TextFile) -> Result<Rule, FileError> {
        let mut conditional = Vec::new();
        let mut items = lines.items().iter();
        while let Some(item) = items.next() {
            match self.line(&item.value).map_err(|message| file.error_at(item, message))? {
                (Some(condition), line) => conditional.push((condition, line)),
                (None, otherwise) => {
                    let Some(unreachable) = items.next() else {
                        return Ok(Rule { conditional, otherwise });
                    };
                    let message = "this line never applies, because the one before has no `where`";
                    return Err(file.error_at(unreachable, message));
                }
            }
        }
        let message = "a rule has to end in a line without `where`, for all other cells";
        Err(match lines.items().last() {
            Some(last) => file.error_at(last, message),
            None => file.error_at(&lines.0, message),
        })
    }

    /// `SUM` or `SUM where CONDITION`.
    fn line(&self, text: &str) -> Result<(Option<Condition<CellPredicate>>, RuleLine), String> {
        let (sum, condition) = text.split_once(" where ").unzip();
        let terms =
            sum.unwrap_or(text).split('+').filter_map(|term| self.counted_term(term).transpose());
        let line = RuleLine { text: text.to_owned(), terms: terms.collect::<Result<_, _>>()? };
        Ok((condition.map(|condition| self.condition(condition)).transpose()?, line))
    }

    fn counted_term(&self, text: &str) -> Result<Option<(usize, RuleTerm)>, String> {
        let (times, name) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name] => (Some(1), name),
            // Only an instruction can be forbidden, since any form that is not named is.
            [times, name] => (times.parse().ok().filter(|&n| n > 0 || is_instruction(name)), name),
            _ => (None, ""),
        };
        let times = times.ok_or_else(|| {
            format!("expected something like `fma` or `2 mul_add`, found `{}`", text.trim())
        })?;
        Ok(self.term(name)?.map(|term| (times, term)))
    }

    fn term(&self, name: &str) -> Result<Option<RuleTerm>, String> {
        let term = match (name, name.parse(), self.rules.get(name)) {
            ("none", ..) => return Ok(None),
            ("mul", ..) => RuleTerm::Item(Item::Mul),
            ("add", ..) => RuleTerm::Item(Item::Add),
            (_, Ok(form), _) => RuleTerm::Item(Item::Form(form)),
            (.., Some(rule)) => RuleTerm::Rule(rule.clone()),
            _ if is_instruction(name) => RuleTerm::Item(Item::Instruction(name.into())),
            _ => {
                let known = Form::VARIANTS
                    .iter()
                    .copied()
                    .chain(LEFTOVER_NAMES)
                    .chain(self.rules.keys().map(String::as_str));
                return Err(format!(
                    "`{name}` is no form, no instruction and no earlier rule{}",
                    suggestion(name, known)
                ));
            }
        };
        Ok(Some(term))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Denormal;

    fn vocabulary(rules: &str) -> Result<Vocabulary, FileError> {
        #[derive(serde::Deserialize)]
        struct Document {
            rules: IndexMap<String, Lines>,
        }
        let file = TextFile { path: "t.yaml".into(), text: format!("version: 1\nrules: {rules}") };
        let mut vocabulary = Vocabulary::default();
        vocabulary.define_all(IndexMap::new(), file.parse_yaml::<Document>(1)?.rules, &file)?;
        Ok(vocabulary)
    }

    #[test]
    fn the_first_line_that_applies_counts_and_rules_nest() {
        let rules = "{one: [mad where f32_flushed, mul_add], two: 2 one + fma}";
        let rule = vocabulary(rules).unwrap().rules()["two"].clone();
        let target = Arc::new(Target::of_chip("gfx900"));
        let cell = Cell::new(target, Denormal::PreserveSign, Selector::Sdag);
        assert_eq!(rule.expected_in(&cell).to_string(), "fma + 2 mad");
        assert_eq!(rule.reasoning_in(&cell), "2 one + fma → mad where f32_flushed");
    }

    #[test]
    fn a_rule_has_to_decide_every_cell_and_use_each_line() {
        for rules in ["{a: [fma where mad_f32]}", "{a: [fma, mad]}", "{a: 0 fma}", "{fma: mad}"] {
            assert!(vocabulary(rules).is_err(), "{rules}");
        }
    }
}
