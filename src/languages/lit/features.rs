//! The features that REQUIRES, UNSUPPORTED, XFAIL and `%if` ask about.

use crate::support::condition::{Condition, Operators};
use crate::support::text::static_regex;

const OPERATORS: Operators = Operators { and: "&&", or: "||", not: "!" };

#[derive(Clone, Debug, Default)]
pub(crate) struct Features {
    names: Vec<String>,
    has_all: bool,
}

impl Features {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, has_all: false }
    }

    /// For looking into the branches of `%if` that no feature would skip.
    pub fn all() -> Self {
        Self { names: Vec::new(), has_all: true }
    }

    pub fn satisfy(&self, expression: &str) -> Result<bool, String> {
        let tokens = static_regex!(r"[()!]|&&|\|\||(?:[-+=._a-zA-Z0-9]+|\{\{.+?\}\})+|\S")
            .find_iter(expression);
        let tokens: Vec<_> = tokens.map(|token| token.as_str()).collect();
        let condition =
            Condition::parse(&tokens, &OPERATORS, &|name| self.has(name).map(Condition::Atom));
        Ok(condition
            .map_err(|error| format!("in `{}`: {error}", expression.trim()))?
            .holds(&|is_true| *is_true))
    }

    /// A name may hold `{{regexes}}`.
    fn has(&self, name: &str) -> Result<bool, String> {
        if !name.contains("{{") {
            let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            let is_present =
                self.has_all || name == "true" || self.names.iter().any(|feature| feature == name);
            return if is_name { Ok(is_present) } else { Err(format!("unexpected `{name}`")) };
        }
        let source =
            static_regex!(r"\{\{(.+?)\}\}|[^{]+").replace_all(name, |piece: &regex::Captures| {
                piece.get(1).map_or_else(
                    || regex::escape(&piece[0]),
                    |inner| format!("(?:{})", inner.as_str()),
                )
            });
        let regex = regex::Regex::new(&format!("^{source}$"))
            .map_err(|_| format!("`{name}` holds an invalid regex"))?;
        Ok(self.has_all || self.names.iter().any(|feature| regex.is_match(feature)))
    }
}

#[cfg(test)]
mod tests {
    use super::Features;

    #[test]
    fn expressions_follow_lits_grammar() {
        let features = Features {
            names: vec!["asserts".into(), "target=x86_64-pc-linux-gnu".into()],
            has_all: false,
        };
        assert_eq!(features.satisfy("asserts && !(zlib || system-windows)"), Ok(true));
        assert_eq!(features.satisfy("zlib || target={{.*}}-linux{{.*}} && true"), Ok(true));
        assert_eq!(features.satisfy("target={{x86}}"), Ok(false));
        for malformed in ["asserts &&", "a b", "(a", "a & b", ""] {
            assert!(features.satisfy(malformed).is_err(), "{malformed}");
        }
    }
}
