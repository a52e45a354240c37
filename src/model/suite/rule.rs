//! Rules: lines such as `2 fma where full_rate_fma_f32`, of which the first that applies counts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use strum::VariantNames;

use crate::model::{Cell, Fact, Form, Item, Selector, Tally, Targets};
use crate::support::condition::{Condition, Operators};
use crate::support::data::TextFile;
use crate::support::error::FileError;
use crate::support::text::{static_regex, suggestion};
use crate::support::yaml::{Entries, Lines, Place};

const OPERATORS: Operators = Operators { and: "and", or: "or", not: "not" };
const MODE_NAMES: [&str; 2] = ["f32_flushed", "f16_flushed"];
const LEFTOVER_NAMES: [&str; 3] = ["mul", "add", "none"];

/// Something that is true of some cells.
#[derive(Clone, Debug)]
pub(crate) enum Trait {
    Fact(Fact),
    F32Flushed,
    F16Flushed,
    Selector(Selector),
    Target(String),
}

impl Condition<Trait> {
    pub fn holds_in(&self, cell: &Cell) -> bool {
        self.holds(&|atom| match atom {
            Trait::Fact(fact) => cell.target.facts.contains(fact),
            Trait::F32Flushed => cell.denormal.flushes_f32(),
            Trait::F16Flushed => cell.denormal.flushes_f16_and_f64(),
            Trait::Selector(selector) => cell.selector == *selector,
            Trait::Target(name) => cell.target.name == *name,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Rule {
    conditional: Vec<(Condition<Trait>, RuleLine)>,
    otherwise: RuleLine,
}

#[derive(Debug)]
struct RuleLine {
    text: String,
    terms: Vec<(usize, Term)>,
}

#[derive(Debug)]
enum Term {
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
            Term::Item(item) => vec![(*item, *times)],
            Term::Rule(rule) => rule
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
            Term::Rule(rule) => Some(format!(" → {}", rule.reasoning_in(cell))),
            Term::Item(_) => None,
        });
        std::iter::once(line.text.clone()).chain(nested).collect()
    }

    /// Every form that it calls for in some cell.
    pub(super) fn forms(&self) -> BTreeSet<Form> {
        let lines = self.conditional.iter().map(|(_, line)| line).chain([&self.otherwise]);
        let forms = lines.flat_map(|line| &line.terms).flat_map(|(_, term)| match term {
            Term::Item(Item::Form(form)) => [*form].into(),
            Term::Item(_) => BTreeSet::new(),
            Term::Rule(rule) => rule.forms(),
        });
        forms.collect()
    }
}

/// The names that rules and conditions may use. Each has to be defined before it is used.
#[derive(Default)]
pub(super) struct Vocabulary {
    conditions: BTreeMap<String, Condition<Trait>>,
    rules: BTreeMap<String, Arc<Rule>>,
}

impl Vocabulary {
    /// Only known deviations may name selectors and chips; rules come from facts alone.
    pub fn admit_selectors_and_targets(&mut self, targets: &Targets) {
        let selectors = [Selector::Sdag, Selector::Gisel]
            .map(|selector| (selector.to_string(), Trait::Selector(selector)));
        let chips = targets
            .all()
            .iter()
            .map(|target| (target.name.clone(), Trait::Target(target.name.clone())));
        self.conditions.extend(
            selectors.into_iter().chain(chips).map(|(name, atom)| (name, Condition::Atom(atom))),
        );
    }

    pub fn rules(&self) -> &BTreeMap<String, Arc<Rule>> {
        &self.rules
    }

    /// Takes in a file's `conditions` and `rules`.
    pub fn define_all(
        &mut self,
        conditions: Entries<String>,
        rules: Entries<Lines>,
        file: &TextFile,
    ) -> Result<(), FileError> {
        let taken =
            |place, name| Err(file.error_at(&place, format!("`{name}` already has a meaning")));
        for (name, text) in conditions.0 {
            let place = Place::top("conditions").key(&name);
            if self.condition_named(&name).is_ok() {
                return taken(place, name);
            }
            let condition =
                self.condition(&text).map_err(|message| file.error_at(&place, message))?;
            self.conditions.insert(name, condition);
        }
        for (name, lines) in rules.0 {
            let place = Place::top("rules").key(&name);
            if self.term(&name).is_ok() {
                return taken(place, name);
            }
            let rule = self.rule(&lines, file, &place)?;
            self.rules.insert(name, Arc::new(rule));
        }
        Ok(())
    }

    pub fn condition(&self, text: &str) -> Result<Condition<Trait>, String> {
        let tokens: Vec<_> =
            static_regex!(r"[()]|[^\s()]+").find_iter(text).map(|token| token.as_str()).collect();
        Condition::parse(&tokens, &OPERATORS, &|name| self.condition_named(name))
            .map_err(|error| error.to_string())
    }

    fn condition_named(&self, name: &str) -> Result<Condition<Trait>, String> {
        match name {
            "f32_flushed" => Ok(Condition::Atom(Trait::F32Flushed)),
            "f16_flushed" => Ok(Condition::Atom(Trait::F16Flushed)),
            _ => name.parse().map(|fact| Condition::Atom(Trait::Fact(fact))).or_else(|_| {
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
            }),
        }
    }

    pub fn rule(&self, lines: &Lines, file: &TextFile, place: &Place) -> Result<Rule, FileError> {
        let error_at = |index, message: &str| file.error_at(&place.index(index), message);
        let mut conditional = Vec::new();
        for (index, text) in lines.0.iter().enumerate() {
            let (sum, condition) = text
                .split_once(" where ")
                .map_or((text.as_str(), None), |(sum, condition)| (sum, Some(condition)));
            let terms =
                sum.split('+').map(|term| self.counted_term(term)).collect::<Result<Vec<_>, _>>();
            let terms =
                terms.map_err(|message| error_at(index, &message))?.into_iter().flatten().collect();
            let line = RuleLine { text: text.clone(), terms };
            match condition {
                Some(condition) => conditional.push((
                    self.condition(condition).map_err(|message| error_at(index, &message))?,
                    line,
                )),
                None if index + 1 == lines.0.len() => {
                    return Ok(Rule { conditional, otherwise: line });
                }
                None => {
                    return Err(error_at(
                        index + 1,
                        "this line never applies, because the one before has no `where`",
                    ));
                }
            }
        }
        Err(error_at(
            lines.0.len().saturating_sub(1),
            "a rule has to end in a line without `where`, for all other cells",
        ))
    }

    fn counted_term(&self, text: &str) -> Result<Option<(usize, Term)>, String> {
        let (times, name) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name] => (Some(1), name),
            [times, name] => (times.parse().ok().filter(|&times| times > 0), name),
            _ => (None, ""),
        };
        let times = times.ok_or_else(|| {
            format!("expected something like `fma` or `2 mul_add`, found `{}`", text.trim())
        })?;
        Ok(self.term(name)?.map(|term| (times, term)))
    }

    fn term(&self, name: &str) -> Result<Option<Term>, String> {
        let term = match (name, name.parse(), self.rules.get(name)) {
            ("none", ..) => return Ok(None),
            ("mul", ..) => Term::Item(Item::Mul),
            ("add", ..) => Term::Item(Item::Add),
            (_, Ok(form), _) => Term::Item(Item::Form(form)),
            (.., Some(rule)) => Term::Rule(rule.clone()),
            _ => {
                let known = Form::VARIANTS
                    .iter()
                    .copied()
                    .chain(LEFTOVER_NAMES)
                    .chain(self.rules.keys().map(String::as_str));
                return Err(format!(
                    "`{name}` is no form and no earlier rule{}",
                    suggestion(name, known)
                ));
            }
        };
        Ok(Some(term))
    }
}
