//! The features that REQUIRES, UNSUPPORTED, XFAIL and `%if` ask about.

use crate::support::condition::{Condition, Operators};
use crate::support::text::static_regex;
use crate::tools::Toolchain;

const OPERATORS: Operators = Operators { and: "&&", or: "||", not: "!" };

/// Back ends whose feature is not named after the architectures that `llc --version` lists.
const BACK_ENDS: [(&str, &str); 7] = [
    ("amdgcn", "amdgpu"),
    ("ppc64", "powerpc"),
    ("riscv64", "riscv"),
    ("wasm32", "webassembly"),
    ("loongarch64", "loongarch"),
    ("spirv64", "spirv"),
    ("x86-64", "x86"),
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Features {
    names: Vec<String>,
    has_all: bool,
}

impl Features {
    pub fn of(toolchain: &Toolchain) -> Self {
        let mut features =
            vec![format!("target={}", toolchain.default_triple), "object-emission".to_owned()];
        features.push(format!("system-{}", std::env::consts::OS.replace("macos", "darwin")));
        features.push(format!(
            "host-byteorder-{}-endian",
            if cfg!(target_endian = "big") { "big" } else { "little" }
        ));
        features.extend(toolchain.has_assertions.then(|| "asserts".to_owned()));
        features.extend(toolchain.is_debug_build.then(|| "debug".to_owned()));
        features
            .extend((!toolchain.default_triple.is_empty()).then(|| "default_triple".to_owned()));
        for architecture in &toolchain.architectures {
            let back_end = BACK_ENDS.iter().find(|(listed, _)| listed == architecture);
            features.push(format!(
                "{}-registered-target",
                back_end.map_or(architecture.as_str(), |(_, name)| name)
            ));
        }
        Self { names: features, has_all: false }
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
