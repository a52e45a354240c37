//! `%%`, `%if`, and the substitutions: the standard ones and those of DEFINE and REDEFINE.

use super::{Features, paths};
use crate::support::text::static_regex;

const MAX_LINE_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 100;
/// Keeps an escaped `%` away from the substitutions.
const PERCENT: &str = "\u{f0101}";

/// Those of lit and of LLVM's configuration whose values are not paths of the test.
const CONSTANTS: [(&str, &str); 10] = [
    ("%shlibext", std::env::consts::DLL_SUFFIX),
    ("%pluginext", std::env::consts::DLL_SUFFIX),
    ("%exeext", ""),
    ("%python", "python3"),
    ("%llc_dwarf", "llc"),
    ("%ProtectFileCheckOutput", "env -u FILECHECK_OPTS"),
    ("%{pathsep}", ":"),
    ("%{fs-sep}", "/"),
    ("%{fs-src-root}", "/"),
    ("%{fs-tmp-root}", "/"),
];

/// Applied once each, in order. So a definition can use the earlier ones, which come after it.
pub(super) struct Substitutions(Vec<(String, String)>);

impl Substitutions {
    pub fn standard() -> Self {
        let constants = CONSTANTS.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Self(constants.into_iter().chain(paths::placeholders()).collect())
    }

    pub fn define(&mut self, definition: &str) -> Result<(), String> {
        let (name, value) = split_definition(definition)?;
        if self.0.iter().any(|(known, _)| *known == name) {
            return Err(format!("{name} is already defined; use REDEFINE"));
        }
        self.0.insert(0, (name, value));
        Ok(())
    }

    pub fn redefine(&mut self, definition: &str) -> Result<(), String> {
        let (name, value) = split_definition(definition)?;
        let known = self.0.iter_mut().find(|(known, _)| *known == name);
        known.ok_or_else(|| format!("{name} is not defined; use DEFINE"))?.1 = value;
        Ok(())
    }

    pub fn apply(&self, line: &str, features: &Features) -> Result<String, String> {
        let escaped = line.replace("%%", PERCENT);
        let mut line = Conditionals { rest: &escaped, features }.text(0)?;
        for (name, value) in &self.0 {
            if !line.contains('%') {
                break;
            }
            let uses = line.matches(name).count();
            if line.len() + uses.saturating_mul(value.len()) > MAX_LINE_BYTES {
                return Err(format!(
                    "the line grows past the limit of {} MiB",
                    MAX_LINE_BYTES >> 20
                ));
            }
            if uses > 0 {
                line = line.replace(name, value);
            }
        }
        Ok(line.replace(PERCENT, "%"))
    }
}

fn split_definition(definition: &str) -> Result<(String, String), String> {
    let (name, value) = definition.split_once('=').ok_or("expected `%{name} = value`")?;
    if !static_regex!(r"^%\{[_a-zA-Z][-_:0-9a-zA-Z]*\}$").is_match(name.trim()) {
        return Err(format!("`{}` is not a name like %{{flags}}", name.trim()));
    }
    Ok((name.trim().to_owned(), value.trim().replace("%%", PERCENT)))
}

/// Resolves `%if condition %{ text %} %else %{ text %}`.
struct Conditionals<'a> {
    rest: &'a str,
    features: &'a Features,
}

impl Conditionals<'_> {
    /// Up to the end of the line or, inside a branch, through its `%}`.
    fn text(&mut self, depth: usize) -> Result<String, String> {
        if depth > MAX_NESTING {
            return Err(format!("%if is nested more than {MAX_NESTING} deep"));
        }
        let mut text = String::new();
        while let Some((before, after)) = self.rest.split_once('%') {
            text.push_str(before);
            if let Some(rest) = after.strip_prefix("if ") {
                self.rest = rest;
                text.push_str(&self.conditional(depth + 1)?);
            } else if let Some(rest) = after.strip_prefix('}').filter(|_| depth > 0) {
                self.rest = rest;
                return Ok(text);
            } else {
                text.push('%');
                self.rest = after;
            }
        }
        if depth > 0 {
            Err("a branch of %if has no closing %}".to_owned())
        } else {
            Ok(text + self.rest)
        }
    }

    fn conditional(&mut self, depth: usize) -> Result<String, String> {
        let (condition, rest) = self.rest.split_once("%{").ok_or("%if has no %{")?;
        self.rest = rest;
        let then = self.text(depth)?;
        let mut otherwise = String::new();
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest.trim_start().strip_prefix("%{").ok_or("%else has no %{")?;
            otherwise = self.text(depth)?;
        }
        Ok(if self.features.satisfy(condition)? { then } else { otherwise })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_may_use_an_earlier_one_and_an_escaped_percent() {
        let mut substitutions = Substitutions::standard();
        substitutions.define("%{chip} = gfx900").unwrap();
        substitutions.define("%{flags} = -mcpu=%{chip} 100%%").unwrap();
        substitutions.redefine("%{chip} = gfx803").unwrap();
        let line = substitutions.apply("llc %{flags} %%{chip}", &Features::default());
        assert_eq!(line.unwrap(), "llc -mcpu=gfx803 100% %{chip}");
        assert!(substitutions.define("%{chip} = again").is_err());
    }

    #[test]
    fn a_conditional_takes_one_branch_and_has_to_be_closed() {
        let apply = |line, features| Substitutions::standard().apply(line, &features);
        let line = "%if asserts %{a%} %else %{b%}";
        assert_eq!(apply(line, Features::all()).unwrap(), "a");
        assert_eq!(apply(line, Features::default()).unwrap(), "b");
        assert!(apply("%if asserts %{a", Features::all()).is_err());
    }
}
