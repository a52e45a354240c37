//! A recursive-descent parser for Boolean expressions, as in a suite's rules and in lit's REQUIRES
//! lines.

use std::sync::Arc;

const MAX_NESTING: usize = 100;

#[derive(Clone, Debug)]
pub(crate) enum Condition<Atom> {
    Atom(Atom),
    Not(Arc<Self>),
    All(Arc<[Self]>),
    Any(Arc<[Self]>),
}

/// How a language spells its operators.
pub(crate) struct Operators {
    pub and: &'static str,
    pub or: &'static str,
    pub not: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ConditionError {
    #[error("the condition ends too early")]
    Unfinished,
    #[error("unexpected `{0}` in the condition")]
    Unexpected(String),
    #[error("the condition is nested more than {MAX_NESTING} deep")]
    TooDeep,
    #[error("{0}")]
    Atom(String),
}

impl<Atom> Condition<Atom> {
    pub fn always() -> Self {
        Self::All(Arc::new([]))
    }

    /// `resolve` gives the meaning of each token that is no operator or parenthesis.
    pub fn parse(
        tokens: &[&str],
        operators: &Operators,
        resolve: &dyn Fn(&str) -> Result<Self, String>,
    ) -> Result<Self, ConditionError> {
        let mut parser = ConditionParser { tokens, operators, resolve };
        let condition = parser.any(0)?;
        match parser.tokens {
            [] => Ok(condition),
            [extra, ..] => Err(ConditionError::Unexpected((*extra).to_owned())),
        }
    }

    pub fn holds(&self, is_true: &impl Fn(&Atom) -> bool) -> bool {
        match self {
            Self::Atom(atom) => is_true(atom),
            Self::Not(inner) => !inner.holds(is_true),
            Self::All(parts) => parts.iter().all(|part| part.holds(is_true)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(is_true)),
        }
    }
}

struct ConditionParser<'a, Atom> {
    tokens: &'a [&'a str],
    operators: &'a Operators,
    resolve: &'a dyn Fn(&str) -> Result<Condition<Atom>, String>,
}

impl<Atom> ConditionParser<'_, Atom> {
    fn eat(&mut self, token: &str) -> bool {
        self.tokens.first() == Some(&token) && self.tokens.split_off_first().is_some()
    }

    fn any(&mut self, depth: usize) -> Result<Condition<Atom>, ConditionError> {
        let mut parts = vec![self.all(depth)?];
        while self.eat(self.operators.or) {
            parts.push(self.all(depth)?);
        }
        Ok(Condition::Any(parts.into()))
    }

    fn all(&mut self, depth: usize) -> Result<Condition<Atom>, ConditionError> {
        let mut parts = vec![self.operand(depth)?];
        while self.eat(self.operators.and) {
            parts.push(self.operand(depth)?);
        }
        Ok(Condition::All(parts.into()))
    }

    fn operand(&mut self, depth: usize) -> Result<Condition<Atom>, ConditionError> {
        if depth > MAX_NESTING {
            return Err(ConditionError::TooDeep);
        }
        match *self.tokens.split_off_first().ok_or(ConditionError::Unfinished)? {
            "(" => {
                let inner = self.any(depth + 1)?;
                if self.eat(")") { Ok(inner) } else { Err(ConditionError::Unfinished) }
            }
            token if token == self.operators.not => {
                Ok(Condition::Not(self.operand(depth + 1)?.into()))
            }
            token if [")", self.operators.and, self.operators.or].contains(&token) => {
                Err(ConditionError::Unexpected(token.to_owned()))
            }
            token => (self.resolve)(token).map_err(ConditionError::Atom),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPERATORS: Operators = Operators { and: "and", or: "or", not: "not" };

    fn evaluate(text: &str) -> Result<bool, ConditionError> {
        let tokens: Vec<_> = text.split(' ').collect();
        let condition =
            Condition::parse(&tokens, &OPERATORS, &|word| Ok(Condition::Atom(word == "yes")))?;
        Ok(condition.holds(&|is_true| *is_true))
    }

    #[test]
    fn not_binds_tighter_than_and_and_that_tighter_than_or() {
        assert!(evaluate("yes or no and no").unwrap());
        assert!(!evaluate("( yes or no ) and no").unwrap());
        assert!(!evaluate("not no and no").unwrap());
    }

    #[test]
    fn malformed_conditions_are_refused() {
        assert!(matches!(evaluate("yes and"), Err(ConditionError::Unfinished)));
        assert!(matches!(evaluate("yes no"), Err(ConditionError::Unexpected(_))));
        assert!(matches!(evaluate(&"not ".repeat(200)), Err(ConditionError::TooDeep)));
    }
}
